// SPDX-License-Identifier: GPL-2.0-only
/* RESOURCE_CREATE_BLOB, and the window. */
#include "virtgpu.h"

#define CREATE(fd, ...)	VIRTGPU(fd, RESOURCE_CREATE_BLOB, resource_create_blob, __VA_ARGS__)
#define GUEST		VIRTGPU_BLOB_MEM_GUEST
#define HOST3D		VIRTGPU_BLOB_MEM_HOST3D
#define MAPPABLE	VIRTGPU_BLOB_FLAG_USE_MAPPABLE

/* libdrm's header lacks the hints. */
struct blob_with_hints {
	struct drm_virtgpu_resource_create_blob base;
	uint32_t hints, pad;
};

#define CREATE_WITH_HINTS \
	DRM_IOWR(DRM_COMMAND_BASE + DRM_VIRTGPU_RESOURCE_CREATE_BLOB, struct blob_with_hints)
#define HINT_DEFER_MAPPING	1

static struct buffer create(int fd, struct drm_virtgpu_resource_create_blob args)
{
	MUST(drmIoctl(fd, DRM_IOCTL_VIRTGPU_RESOURCE_CREATE_BLOB, &args));
	return (struct buffer){ fd, args.bo_handle, args.res_handle, .size = args.size };
}

static struct buffer create_virgl(int fd, uint32_t memory, uint32_t flags)
{
	struct stream stream = stream_create_blob(PAGE, 1000);

	return create(fd, (struct drm_virtgpu_resource_create_blob){
		.blob_mem = memory,
		.blob_flags = flags,
		.size = PAGE,
		.blob_id = 1000,
		.cmd = (uintptr_t)stream.words,
		.cmd_size = stream.size,
	});
}

CASE(blob_refusals, VIRGL)
{
	int fd = open_virgl();

	REFUSES(EINVAL, CREATE(fd, .blob_mem = 0, .size = PAGE));
	REFUSES(EINVAL, CREATE(fd, .blob_mem = 100, .size = PAGE));
	REFUSES(EINVAL, CREATE(fd, .blob_mem = GUEST, .size = PAGE, .blob_flags = 1 << 20));
	REFUSES(EINVAL, CREATE(fd, .blob_mem = GUEST, .size = PAGE,
			       .blob_flags = VIRTGPU_BLOB_FLAG_USE_CROSS_DEVICE));
	REFUSES(EINVAL, CREATE(fd, .blob_mem = GUEST, .size = PAGE, .blob_id = 1));
	REFUSES(EINVAL, CREATE(fd, .blob_mem = GUEST, .size = PAGE, .cmd_size = 4));
	REFUSES(EINVAL, CREATE(fd, .blob_mem = HOST3D, .size = PAGE, .cmd_size = 3));
	REFUSES(EFAULT, CREATE(fd, .blob_mem = HOST3D, .size = PAGE, .cmd_size = 4,
			       .cmd = BAD_POINTER));
	EXPECT(CREATE(fd, .blob_mem = HOST3D, .size = 0));
}

CASE(blob_rounds_sizes, VENUS)
{
	int fd = open_for(VENUS_BLOB);
	struct buffer host = create_buffer(fd, VENUS_BLOB, PAGE + 1);

	fill(map(&host), host.size, 1);
	printf("%zu %zu", host.size, create_buffer(fd, GUEST_BLOB, 1).size);
}

CASE(blob_guest_maps_without_flag, VIRGL)
{
	struct buffer blob = create(open_virgl(), (struct drm_virtgpu_resource_create_blob){
		.blob_mem = GUEST,
		.size = PAGE,
	});

	fill(map(&blob), blob.size, 1);
	export_buffer(&blob);
}

CASE(blob_host_needs_flag_to_map, VIRGL)
{
	struct buffer blob = create_virgl(open_virgl(), HOST3D, 0);

	REFUSES(EINVAL, (long)try_map(&blob));
	export_buffer(&blob);
}

/* With either driver, QEMU moves no data for these transfers. */
CASE(blob_host_with_guest_pages, VIRGL)
{
	struct buffer blob = create_virgl(open_virgl(), VIRTGPU_BLOB_MEM_HOST3D_GUEST, 0);
	struct drm_virtgpu_resource_info info = { .bo_handle = blob.handle };

	MUST(drmIoctl(blob.fd, DRM_IOCTL_VIRTGPU_RESOURCE_INFO, &info));
	EXPECT(info.blob_mem == VIRTGPU_BLOB_MEM_HOST3D_GUEST);
	fill(map(&blob), PAGE, 1);
	upload(&blob, PAGE, 1);
	download(&blob, PAGE, 1);
}

/* The stream that makes the object need not come with the blob. */
CASE(blob_of_earlier_job, VIRGL)
{
	struct stream stream = stream_create_blob(PAGE, 1000);
	int fd = open_virgl();
	struct buffer blob;

	MUST(VIRTGPU(fd, EXECBUFFER, execbuffer, .command = (uintptr_t)stream.words,
		     .size = stream.size));
	blob = create(fd, (struct drm_virtgpu_resource_create_blob){
		.blob_mem = HOST3D,
		.blob_flags = MAPPABLE,
		.size = PAGE,
		.blob_id = 1000,
	});
	fill(map(&blob), PAGE, 1);
}

CASE(blob_written_by_host, VIRGL)
{
	int fd = open_virgl();
	struct buffer from = create_buffer(fd, VIRGL_BLOB, MIB);
	struct buffer to = create_buffer(fd, VIRGL_BLOB, MIB);
	struct stream copy = stream_copy(&to, &from, MIB, 1);
	void *result = map(&to);

	fill(map(&from), MIB, 1);
	finish(submit_fenced(fd, (struct drm_virtgpu_execbuffer){
		.command = (uintptr_t)copy.words,
		.size = copy.size,
	}));
	EXPECT(holds(result, MIB, 1));
}

CASE(blob_refused_by_host, VIRGL)
{
	struct buffer blob = create(open_virgl(), (struct drm_virtgpu_resource_create_blob){
		.blob_mem = HOST3D,
		.blob_flags = MAPPABLE,
		.size = PAGE,
		.blob_id = 1000,
	});

	EXPECT(try_map(&blob) == MAP_FAILED);
	MUST(drmCloseBufferHandle(blob.fd, blob.handle));
	round_trip(blob.fd);
}

/* The host only reserves addresses for it. */
CASE(blob_of_17_gib, VENUS)
{
	struct blob_with_hints args = {
		.base = { .blob_mem = HOST3D, .blob_flags = MAPPABLE, .size = 17ULL * 1024 * MIB },
		.hints = HINT_DEFER_MAPPING,
	};
	int fd = open_for(VENUS_BLOB);

	MUST(drmIoctl(fd, CREATE_WITH_HINTS, &args));
	round_trip(fd);
}

/* The drivers run out of window at different calls. Returns NULL after either. */
static char *map_if_room(int fd, enum kind kind, size_t size)
{
	struct buffer blob;
	char *memory = try_create_blob(fd, kind, size, &blob) ? MAP_FAILED : try_map(&blob);

	EXPECT(memory != MAP_FAILED || errno == ENOSPC);
	return memory == MAP_FAILED ? NULL : memory;
}

/* Blobs of the last case may still be on their way out. */
static char *map_once_room(int fd, enum kind kind, size_t size)
{
	long deadline = now_ms() + PATIENCE_MS;
	char *memory;

	while (!(memory = map_if_room(fd, kind, size))) {
		EXPECT(now_ms() < deadline);
		round_trip(fd);
	}
	return memory;
}

HOST_BLOB_CASE(window_fills)
{
	size_t size = window_size() / 8;
	int fd = open_for(kind), count;
	char *blobs[10];

	for (count = 0; count < (int)ARRAY_SIZE(blobs); count++) {
		blobs[count] = (count < 6 ? map_once_room : map_if_room)(fd, kind, size);
		if (!blobs[count])
			break;
		fill(blobs[count] + size - PAGE, PAGE, count);
	}
	while (count--)
		EXPECT(holds(blobs[count] + size - PAGE, PAGE, count));
}

/* What memcpy() does on real processors, but not on the emulated one. */
static void copy_in_one_instruction(void *to, const void *from, size_t size)
{
	asm volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}

/* A copy needs both in the window at once, so the second is refused or the copy ends. */
CASE(window_too_small_for_two, VENUS)
{
	size_t size = window_size() / 8 * 5;
	int fd = open_for(VENUS_BLOB);
	char *first = map_once_room(fd, VENUS_BLOB, size);
	char *second = map_if_room(fd, VENUS_BLOB, size);

	if (!second)
		return;

	alarm(PATIENCE_MS / 1000);
	fill(first, PAGE, 1);
	copy_in_one_instruction(second, first, PAGE);
	EXPECT(holds(second, PAGE, 1));
}
