// SPDX-License-Identifier: GPL-2.0-only
/* What only this driver does, on QEMU's GL device: nothing here can be compared. */
#include "buffers.h"

#define RESETS		5

#define WINDOWS		4
#define BLOBS_A_WINDOW	8

/* QEMU takes 16384 pieces. */
#define SCATTERED_SIDE	5120
#define SCATTERED_SIZE	(SCATTERED_SIDE * SCATTERED_SIDE * 4)
#define NUM_SCATTERED	3

HOST_BLOB_CASE(eviction)
{
	struct bo blobs[WINDOWS * BLOBS_A_WINDOW];
	size_t size = window_size() / BLOBS_A_WINDOW;
	int fd = open_for(kind), count = ARRAY_SIZE(blobs);
	uint64_t before = neptune_window(fd).evictions, evictions;
	void *memory[ARRAY_SIZE(blobs)];
	struct stream copy;

	for (int i = 0; i < count; i++) {
		blobs[i] = create_buffer(fd, kind, size);
		memory[i] = virtgpu_map(&blobs[i]);
		fill(memory[i], size, i);
	}
	for (int i = 0; i < count; i++)
		igt_assert(holds(memory[i], size, i));
	evictions = neptune_window(fd).evictions - before;
	fact("%lu evictions", evictions);
	igt_assert(evictions >= 2 * ARRAY_SIZE(blobs) - 2 * BLOBS_A_WINDOW);
	if (kind != VIRGL_BLOB)
		return;

	/* The host can use blobs that are out of the window, as these two are. */
	copy = stream_copy(&blobs[0], &blobs[1], size, 1);
	fence_finish(virtgpu_exec_fenced(fd, (struct drm_virtgpu_execbuffer){
		.command = (uintptr_t)copy.words,
		.size = copy.size,
	}));
	igt_assert(holds(memory[0], size, 1));
}

/* QEMU would never answer, since virglrenderer cannot make the fence. */
CASE(virgl_has_no_ring_1, VIRGL)
{
	int fd = virtgpu_open_capset(VIRTGPU_DRM_CAPSET_VIRGL2, 2);

	REFUSES(EINVAL, VIRTGPU(fd, EXECBUFFER, execbuffer, .ring_idx = 1,
				.flags = VIRTGPU_EXECBUF_RING_IDX | VIRTGPU_EXECBUF_FENCE_FD_OUT));
	fence_finish(virtgpu_exec_fenced(fd, (struct drm_virtgpu_execbuffer){
		.flags = VIRTGPU_EXECBUF_RING_IDX,
	}));
}

static int try_map_new_blob(int fd, enum kind kind)
{
	struct bo blob = create_buffer(fd, kind, PAGE);

	return try_map(&blob) == MAP_FAILED ? -1 : 0;
}

/* The host ends the context without a word, so only its next blob tells. */
CASE(venus_ring_needs_a_queue, VENUS)
{
	int fd = virtgpu_open_capset(VIRTGPU_DRM_CAPSET_VENUS, 2);

	do_or_die(try_map_new_blob(fd, VENUS_BLOB));
	fence_finish(virtgpu_exec_fenced(fd, (struct drm_virtgpu_execbuffer){
		.flags = VIRTGPU_EXECBUF_RING_IDX,
		.ring_idx = 1,
	}));
	REFUSES(EIO, try_map_new_blob(fd, VENUS_BLOB));
}

static int __create_plain_memory(int fd, uint32_t flags)
{
	struct bo bo;

	return __bo_create(fd, DRM_NEPTUNE_BO_HOST, flags, PAGE, &bo);
}

/* Of blobs with blob_id 0, virgl takes none, and Venus only those that are just mappable. */
HOST_BLOB_CASE(plain_host_memory)
{
	int fd = kind == VENUS_BLOB ? open_for(kind) : open_virgl();

	igt_assert_eq(__create_plain_memory(fd, BO_MAP_SHARE), -EIO);
	igt_assert_eq(__create_plain_memory(fd, DRM_NEPTUNE_BO_MAPPABLE),
		      kind == VENUS_BLOB ? 0 : -EIO);
	do_or_die(try_map_new_blob(fd, kind));
}

/* Leaves every other page free, among pages that cannot move, as a pipe's cannot. */
static void fragment_memory(size_t size)
{
	static const char page[PAGE];
	int pipes[2][2];

	for (int i = 0; i < 2; i++) {
		do_or_die(pipe(pipes[i]));
		checked(fcntl(pipes[i][1], F_SETPIPE_SZ, size));
	}
	for (size_t i = 0; i < 2 * size / PAGE; i++)
		checked(write(pipes[i % 2][1], page, PAGE));
	close(pipes[0][0]);
	close(pipes[0][1]);
}

CASE(large_texture_in_scattered_memory, VIRGL)
{
	int fd = open_virgl();
	struct bo texture;

	/* Which pages a buffer gets is up to the kernel. Each texture uses up some long runs. */
	for (int i = 0; i < NUM_SCATTERED; i++) {
		fragment_memory(SCATTERED_SIZE);
		texture = create_texture(fd, SCATTERED_SIDE, SCATTERED_SIDE, FORMAT_B8G8R8A8);
		round_trip(fd);
		virtgpu_upload(&texture, 1, 1);
	}
}

/* QEMU drops a kick that comes while it unmaps them. Last, since a failure ends the device. */
CASE(reset_with_blobs_mapped, VENUS)
{
	neptune_set_param("fence_kicks", 0);
	for (int i = 0; i < RESETS; i++) {
		int fd = open_for(VENUS_BLOB), idle = virtgpu_open();

		do_or_die(try_map_new_blob(fd, VENUS_BLOB));
		do_or_die(try_map_new_blob(fd, VENUS_BLOB));
		neptune_reset();
		round_trip(idle);
	}
	neptune_set_param("fence_kicks", -1);
}
