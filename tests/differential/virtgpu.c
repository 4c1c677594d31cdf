// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sync_file.h>
#include <linux/udmabuf.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <time.h>
#include <xf86drmMode.h>

#include "virtgpu.h"

#define VIRGL_COPY_REGION	17
#define VIRGL_CREATE_RESOURCE	48
#define VIRGL_MAP_PERSISTENT	(1 << 1)
#define VIRGL_MAP_COHERENT	(1 << 2)

/* Buffers that need a shape have rows of one page. */
#define ROW_PIXELS		(PAGE / 4)

long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

bool is_readable(int fd, int timeout_ms)
{
	return MUST(poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, timeout_ms));
}

int open_render(void)
{
	return MUST(open(RENDER_NODE, O_RDWR | O_CLOEXEC));
}

int open_context(uint32_t capset, uint32_t rings)
{
	struct drm_virtgpu_context_set_param params[] = {
		{ VIRTGPU_CONTEXT_PARAM_CAPSET_ID, capset },
		{ VIRTGPU_CONTEXT_PARAM_NUM_RINGS, rings },
	};
	int fd = open_render();

	MUST(VIRTGPU(fd, CONTEXT_INIT, context_init, .num_params = rings ? 2 : 1,
		     .ctx_set_params = (uintptr_t)params));
	return fd;
}

int open_virgl(void)
{
	return open_context(VIRTGPU_DRM_CAPSET_VIRGL2, 0);
}

int open_for(enum kind kind)
{
	if (kind == DUMB)
		return MUST(open(PRIMARY_NODE, O_RDWR | O_CLOEXEC));
	if (kind == VENUS_BLOB)
		return open_context(VIRTGPU_DRM_CAPSET_VENUS, 1);
	return open_render();
}

uint32_t get_param(int fd, uint64_t param)
{
	uint32_t value;

	MUST(VIRTGPU(fd, GETPARAM, getparam, .param = param, .value = (uintptr_t)&value));
	return value;
}

/* QEMU gives the window a BAR of its own. */
size_t window_size(void)
{
	struct stat bar;

	MUST(stat(SYSFS_DEVICE "/resource4", &bar));
	return bar.st_size;
}

static struct buffer describe(int fd, uint32_t handle, uint32_t pitch)
{
	struct drm_virtgpu_resource_info info = { .bo_handle = handle };

	MUST(drmIoctl(fd, DRM_IOCTL_VIRTGPU_RESOURCE_INFO, &info));
	return (struct buffer){ fd, handle, info.res_handle, pitch, info.size };
}

struct buffer create_resource(int fd, struct drm_virtgpu_resource_create args)
{
	struct buffer buffer;

	args.depth = 1;
	args.array_size = 1;
	MUST(drmIoctl(fd, DRM_IOCTL_VIRTGPU_RESOURCE_CREATE, &args));
	buffer = describe(fd, args.bo_handle, args.width * 4);
	EXPECT(buffer.resource == args.res_handle);
	return buffer;
}

struct buffer create_texture(int fd, uint32_t width, uint32_t height, uint32_t format)
{
	return create_resource(fd, (struct drm_virtgpu_resource_create){
		.target = TARGET_2D,
		.format = format,
		.bind = BIND_RENDER_TARGET,
		.width = width,
		.height = height,
		.size = width * height * 4,
	});
}

struct buffer create_dumb(int fd, uint32_t width, uint32_t height)
{
	uint32_t handle, pitch;
	uint64_t size;

	MUST(drmModeCreateDumbBuffer(fd, width, height, 32, 0, &handle, &pitch, &size));
	EXPECT(pitch >= width * 4 && size >= pitch * height);
	return describe(fd, handle, pitch);
}

int try_create_blob(int fd, enum kind kind, size_t size, struct buffer *buffer)
{
	struct drm_virtgpu_resource_create_blob args = {
		.blob_mem = kind == GUEST_BLOB ? VIRTGPU_BLOB_MEM_GUEST : VIRTGPU_BLOB_MEM_HOST3D,
		.blob_flags = VIRTGPU_BLOB_FLAG_USE_MAPPABLE,
		.size = size,
	};
	static uint32_t last_blob_id;
	struct stream create;

	if (kind == VIRGL_BLOB) {
		args.blob_id = ++last_blob_id;
		create = stream_create_blob(size, args.blob_id);
		args.cmd = (uintptr_t)create.words;
		args.cmd_size = create.size;
	}
	if (drmIoctl(fd, DRM_IOCTL_VIRTGPU_RESOURCE_CREATE_BLOB, &args))
		return -1;

	*buffer = describe(fd, args.bo_handle, 0);
	EXPECT(buffer->resource == args.res_handle);
	return 0;
}

struct buffer create_buffer(int fd, enum kind kind, size_t size)
{
	struct buffer buffer;

	if (kind == DUMB)
		return create_dumb(fd, ROW_PIXELS, size / PAGE);
	if (kind == RESOURCE)
		return create_texture(fd, ROW_PIXELS, size / PAGE, FORMAT_B8G8R8A8);

	MUST(try_create_blob(fd, kind, size, &buffer));
	return buffer;
}

int export_buffer(const struct buffer *buffer)
{
	int dmabuf;

	MUST(drmPrimeHandleToFD(buffer->fd, buffer->handle, DRM_CLOEXEC | DRM_RDWR, &dmabuf));
	return dmabuf;
}

struct buffer import_buffer(int fd, int dmabuf)
{
	uint32_t handle;

	MUST(drmPrimeFDToHandle(fd, dmabuf, &handle));
	return describe(fd, handle, 0);
}

int create_udmabuf(size_t size)
{
	struct udmabuf_create args = {
		.memfd = MUST(memfd_create("pages", MFD_ALLOW_SEALING)),
		.size = size,
	};

	MUST(ftruncate(args.memfd, size));
	MUST(fcntl(args.memfd, F_ADD_SEALS, F_SEAL_SHRINK));
	return MUST(ioctl(MUST(open("/dev/udmabuf", O_RDWR)), UDMABUF_CREATE, &args));
}

uint64_t map_offset(const struct buffer *buffer)
{
	struct drm_virtgpu_map args = { .handle = buffer->handle };

	MUST(drmIoctl(buffer->fd, DRM_IOCTL_VIRTGPU_MAP, &args));
	return args.offset;
}

void *try_map(const struct buffer *buffer)
{
	return mmap(NULL, buffer->size, READ_WRITE, MAP_SHARED, buffer->fd, map_offset(buffer));
}

void *map(const struct buffer *buffer)
{
	return (void *)MUST((long)try_map(buffer));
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

void wait_idle(const struct buffer *buffer)
{
	MUST(VIRTGPU(buffer->fd, WAIT, 3d_wait, .handle = buffer->handle));
}

void upload(const struct buffer *buffer, uint32_t width, uint32_t height)
{
	MUST(VIRTGPU(buffer->fd, TRANSFER_TO_HOST, 3d_transfer_to_host, .bo_handle = buffer->handle,
		     .box = { .w = width, .h = height, .d = 1 }));
	wait_idle(buffer);
}

void download(const struct buffer *buffer, uint32_t width, uint32_t height)
{
	MUST(VIRTGPU(buffer->fd, TRANSFER_FROM_HOST, 3d_transfer_from_host,
		     .bo_handle = buffer->handle, .box = { .w = width, .h = height, .d = 1 }));
	wait_idle(buffer);
}

/* A command is its number and its length in one word, and then its arguments. */
static struct stream make_stream(uint32_t command, const uint32_t *args, uint32_t count)
{
	struct stream stream = { { command | count << 16 }, (count + 1) * sizeof(*args) };

	memcpy(&stream.words[1], args, count * sizeof(*args));
	return stream;
}

struct stream stream_copy(const struct buffer *to, const struct buffer *from, uint32_t width,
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

int submit_fenced(int fd, struct drm_virtgpu_execbuffer job)
{
	job.flags |= VIRTGPU_EXECBUF_FENCE_FD_OUT;
	MUST(drmIoctl(fd, DRM_IOCTL_VIRTGPU_EXECBUFFER, &job));
	return job.fence_fd;
}

void finish(int fence)
{
	struct sync_file_info info = {};

	EXPECT(is_readable(fence, PATIENCE_MS));
	MUST(ioctl(fence, SYNC_IOC_FILE_INFO, &info));
	if (info.status != 1)
		errx(EXIT_FAILURE, "a fence has status %d", info.status);
	close(fence);
}

void round_trip(int fd)
{
	finish(submit_fenced(fd, (struct drm_virtgpu_execbuffer){}));
}
