// SPDX-License-Identifier: GPL-2.0-only
/* RESOURCE_CREATE_BLOB, and the window. */
#include "buffers.h"

#define CREATE(fd, ...)	VIRTGPU(fd, RESOURCE_CREATE_BLOB, resource_create_blob, __VA_ARGS__)
#define GUEST		VIRTGPU_BLOB_MEM_GUEST
#define HOST3D		VIRTGPU_BLOB_MEM_HOST3D
#define MAPPABLE	VIRTGPU_BLOB_FLAG_USE_MAPPABLE

static struct bo create_virgl(int fd, uint32_t memory, uint32_t flags)
{
	struct stream stream = stream_create_blob(PAGE, 1000);

	return virtgpu_blob(fd, (struct drm_virtgpu_resource_create_blob){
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
	igt_assert(CREATE(fd, .blob_mem = HOST3D, .size = 0));
}

CASE(blob_rounds_sizes, VENUS)
{
	int fd = open_for(VENUS_BLOB);
	struct bo host = create_buffer(fd, VENUS_BLOB, PAGE + 1);

	fill(virtgpu_map(&host), host.size, 1);
	fact("%zu %zu", host.size, create_buffer(fd, GUEST_BLOB, 1).size);
}

CASE(blob_guest_maps_without_flag, VIRGL)
{
	struct bo blob = virtgpu_blob(open_virgl(), (struct drm_virtgpu_resource_create_blob){
		.blob_mem = GUEST,
		.size = PAGE,
	});

	fill(virtgpu_map(&blob), blob.size, 1);
	bo_export(&blob);
}

CASE(blob_host_needs_flag_to_map, VIRGL)
{
	struct bo blob = create_virgl(open_virgl(), HOST3D, 0);

	REFUSES(EINVAL, try_map(&blob));
	bo_export(&blob);
}

/* With either driver, QEMU moves no data for these transfers. */
CASE(blob_host_with_guest_pages, VIRGL)
{
	struct bo blob = create_virgl(open_virgl(), VIRTGPU_BLOB_MEM_HOST3D_GUEST, 0);

	igt_assert_eq(virtgpu_info(&blob).blob_mem, VIRTGPU_BLOB_MEM_HOST3D_GUEST);
	fill(virtgpu_map(&blob), PAGE, 1);
	virtgpu_upload(&blob, PAGE, 1);
	virtgpu_download(&blob, PAGE, 1);
}

/* The stream that makes the object need not come with the blob. */
CASE(blob_of_earlier_job, VIRGL)
{
	struct stream stream = stream_create_blob(PAGE, 1000);
	int fd = open_virgl();
	struct bo blob;

	do_or_die(VIRTGPU(fd, EXECBUFFER, execbuffer, .command = (uintptr_t)stream.words,
			  .size = stream.size));
	blob = virtgpu_blob(fd, (struct drm_virtgpu_resource_create_blob){
		.blob_mem = HOST3D,
		.blob_flags = MAPPABLE,
		.size = PAGE,
		.blob_id = 1000,
	});
	fill(virtgpu_map(&blob), PAGE, 1);
}

CASE(blob_written_by_host, VIRGL)
{
	int fd = open_virgl();
	struct bo from = create_buffer(fd, VIRGL_BLOB, MIB);
	struct bo to = create_buffer(fd, VIRGL_BLOB, MIB);
	struct stream copy = stream_copy(&to, &from, MIB, 1);
	void *result = virtgpu_map(&to);

	fill(virtgpu_map(&from), MIB, 1);
	fence_finish(virtgpu_exec_fenced(fd, (struct drm_virtgpu_execbuffer){
		.command = (uintptr_t)copy.words,
		.size = copy.size,
	}));
	igt_assert(holds(result, MIB, 1));
}

CASE(blob_refused_by_host, VIRGL)
{
	struct bo blob = virtgpu_blob(open_virgl(), (struct drm_virtgpu_resource_create_blob){
		.blob_mem = HOST3D,
		.blob_flags = MAPPABLE,
		.size = PAGE,
		.blob_id = 1000,
	});

	igt_assert(try_map(&blob) == MAP_FAILED);
	bo_close(&blob);
	round_trip(blob.fd);
}

/* The host only reserves addresses for it. */
CASE(blob_of_17_gib, VENUS)
{
	int fd = open_for(VENUS_BLOB);

	do_or_die(CREATE(fd, .blob_mem = HOST3D, .blob_flags = MAPPABLE, .size = 17 * 1024 * MIB,
			 .blob_hints = DRM_VIRTGPU_BLOB_FLAG_HINT_DEFER_MAPPING));
	round_trip(fd);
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
		igt_assert(holds(blobs[count] + size - PAGE, PAGE, count));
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
	igt_assert(holds(second, PAGE, 1));
}
