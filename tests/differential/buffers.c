// SPDX-License-Identifier: GPL-2.0-only
#include <sys/stat.h>

#include "buffers.h"

#define VIRGL_COPY_REGION	17
#define VIRGL_CREATE_RESOURCE	48
#define VIRGL_MAP_PERSISTENT	(1 << 1)
#define VIRGL_MAP_COHERENT	(1 << 2)

/* Buffers that need a shape have rows of one page. */
#define ROW_PIXELS		(PAGE / 4)

int open_virgl(void)
{
	return virtgpu_open_capset(VIRTGPU_DRM_CAPSET_VIRGL2, 0);
}

int open_for(enum kind kind)
{
	if (kind == DUMB)
		return virtgpu_open_primary();
	if (kind == VENUS_BLOB)
		return virtgpu_open_capset(VIRTGPU_DRM_CAPSET_VENUS, 1);
	return virtgpu_open();
}

/* QEMU gives the window a BAR of its own. */
size_t window_size(void)
{
	struct stat bar;

	do_or_die(stat(SYSFS_DEVICE "/resource4", &bar));
	return bar.st_size;
}

struct bo create_texture(int fd, uint32_t width, uint32_t height, uint32_t format)
{
	return virtgpu_resource(fd, (struct drm_virtgpu_resource_create){
		.target = TARGET_2D,
		.format = format,
		.bind = BIND_RENDER_TARGET,
		.width = width,
		.height = height,
		.size = width * height * 4,
	});
}

int __create_blob(int fd, enum kind kind, size_t size, struct bo *bo)
{
	struct drm_virtgpu_resource_create_blob args = {
		.blob_mem = kind == GUEST_BLOB ? VIRTGPU_BLOB_MEM_GUEST : VIRTGPU_BLOB_MEM_HOST3D,
		.blob_flags = VIRTGPU_BLOB_FLAG_USE_MAPPABLE,
		.size = size,
	};
	static uint32_t last_blob_id;
	struct drm_virtgpu_resource_info info;
	struct stream create;
	int error;

	if (kind == VIRGL_BLOB) {
		args.blob_id = ++last_blob_id;
		create = stream_create_blob(size, args.blob_id);
		args.cmd = (uintptr_t)create.words;
		args.cmd_size = create.size;
	}
	error = __blob_create_from(fd, &args, bo);
	if (error)
		return error;

	info = virtgpu_info(bo);
	igt_assert_eq_u32(info.res_handle, bo->resource);
	bo->size = info.size;
	return 0;
}

struct bo create_buffer(int fd, enum kind kind, size_t size)
{
	uint32_t pitch;
	struct bo bo;

	if (kind == DUMB)
		return virtgpu_dumb(fd, ROW_PIXELS, size / PAGE, 32, &pitch);
	if (kind == RESOURCE)
		return create_texture(fd, ROW_PIXELS, size / PAGE, FORMAT_B8G8R8A8);

	igt_assert_eq(__create_blob(fd, kind, size, &bo), 0);
	return bo;
}

void *try_map(const struct bo *bo)
{
	return mmap(NULL, bo->size, READ_WRITE, MAP_SHARED, bo->fd, virtgpu_map_offset(bo));
}

char *map_if_room(int fd, enum kind kind, size_t size)
{
	struct bo blob;
	int error = __create_blob(fd, kind, size, &blob);
	char *memory = error ? MAP_FAILED : try_map(&blob);

	if (memory == MAP_FAILED)
		igt_assert_eq(error ?: -errno, -ENOSPC);
	return memory == MAP_FAILED ? NULL : memory;
}

char *map_once_room(int fd, enum kind kind, size_t size)
{
	int64_t deadline = deadline_in(PATIENCE_MS);
	char *memory;

	while (!(memory = map_if_room(fd, kind, size))) {
		igt_assert(now_ns() < deadline);
		round_trip(fd);
	}
	return memory;
}

static uint32_t pattern(uint32_t seed, size_t index)
{
	return (seed << 24) + index * 0x010305;
}

void fill(void *memory, size_t size, uint32_t seed)
{
	uint32_t *words = memory;

	for (size_t i = 0; i < size / sizeof(*words); i++)
		words[i] = pattern(seed, i);
}

bool holds(const void *memory, size_t size, uint32_t seed)
{
	const uint32_t *words = memory;

	for (size_t i = 0; i < size / sizeof(*words); i++)
		if (words[i] != pattern(seed, i))
			return false;
	return true;
}

/* A command is its number and its length in one word, and then its arguments. */
static struct stream make_stream(uint32_t command, const uint32_t *args, uint32_t count)
{
	struct stream stream = { { command | count << 16 }, (count + 1) * sizeof(*args) };

	memcpy(&stream.words[1], args, count * sizeof(*args));
	return stream;
}

struct stream stream_copy(const struct bo *to, const struct bo *from, uint32_t width,
			  uint32_t height)
{
	/* Each resource is followed by a level and a corner. */
	uint32_t args[] = {
		to->resource, 0, 0, 0, 0,
		from->resource, 0, 0, 0, 0,
		width, height, 1,
	};

	return make_stream(VIRGL_COPY_REGION, args, ARRAY_SIZE(args));
}

void stream_place_copy(struct stream *copy, uint32_t x, uint32_t y)
{
	uint32_t *to = &copy->words[3], *from = &copy->words[8];

	to[0] = x;
	to[1] = y;
	from[0] = x;
	from[1] = y;
}

/* What glBufferStorage() makes for a persistent mapping. */
struct stream stream_create_blob(uint32_t size, uint32_t blob_id)
{
	uint32_t args[] = {
		TARGET_BUFFER, FORMAT_R8, BIND_VERTEX_BUFFER,
		/* Width, height, depth, layers, last level and samples. */
		size, 1, 1, 1, 0, 0,
		VIRGL_MAP_PERSISTENT | VIRGL_MAP_COHERENT, blob_id,
	};

	return make_stream(VIRGL_CREATE_RESOURCE, args, ARRAY_SIZE(args));
}

void round_trip(int fd)
{
	fence_finish(virtgpu_exec_fenced(fd, (struct drm_virtgpu_execbuffer){}));
}
