// SPDX-License-Identifier: GPL-2.0-only
/* What only this driver does, on QEMU's GL device: nothing here can be compared. */
#include "neptune_drm.h"
#include "virtgpu.h"

#define RESET		"/sys/kernel/debug/dri/0/reset"
#define FENCE_KICKS	"/sys/module/neptune/parameters/fence_kicks"
#define RESETS		5

#define WINDOWS		4
#define BLOBS_A_WINDOW	8

/* QEMU takes 16384 pieces. */
#define SCATTERED_SIDE	5120
#define SCATTERED_SIZE	(SCATTERED_SIDE * SCATTERED_SIDE * 4)
#define NUM_SCATTERED	3

static void write_file(const char *path, const char *text)
{
	int fd = MUST(open(path, O_WRONLY));

	MUST(write(fd, text, strlen(text)));
	close(fd);
}

static uint64_t count_evictions(int fd)
{
	struct drm_neptune_window window;
	struct drm_neptune_dev_query query = {
		.type = DRM_NEPTUNE_QUERY_WINDOW,
		.size = sizeof(window),
		.pointer = (uintptr_t)&window,
	};

	MUST(drmIoctl(fd, DRM_IOCTL_NEPTUNE_DEV_QUERY, &query));
	return window.evictions;
}

HOST_BLOB_CASE(eviction)
{
	struct buffer blobs[WINDOWS * BLOBS_A_WINDOW];
	size_t size = window_size() / BLOBS_A_WINDOW;
	int fd = open_for(kind), count = ARRAY_SIZE(blobs);
	uint64_t before = count_evictions(fd);
	void *memory[ARRAY_SIZE(blobs)];
	struct stream copy;

	for (int i = 0; i < count; i++) {
		blobs[i] = create_buffer(fd, kind, size);
		memory[i] = map(&blobs[i]);
		fill(memory[i], size, i);
	}
	for (int i = 0; i < count; i++)
		EXPECT(holds(memory[i], size, i));
	printf("%lu evictions", count_evictions(fd) - before);
	EXPECT(count_evictions(fd) - before >= 2 * ARRAY_SIZE(blobs) - 2 * BLOBS_A_WINDOW);
	if (kind != VIRGL_BLOB)
		return;

	/* The host can use blobs that are out of the window, as these two are. */
	copy = stream_copy(&blobs[0], &blobs[1], size, 1);
	finish(submit_fenced(fd, (struct drm_virtgpu_execbuffer){
		.command = (uintptr_t)copy.words,
		.size = copy.size,
	}));
	EXPECT(holds(memory[0], size, 1));
}

/* QEMU would never answer, since virglrenderer cannot make the fence. */
CASE(virgl_has_no_ring_1, VIRGL)
{
	int fd = open_context(VIRTGPU_DRM_CAPSET_VIRGL2, 2);

	REFUSES(EINVAL, VIRTGPU(fd, EXECBUFFER, execbuffer, .ring_idx = 1,
				.flags = VIRTGPU_EXECBUF_RING_IDX | VIRTGPU_EXECBUF_FENCE_FD_OUT));
	finish(submit_fenced(fd, (struct drm_virtgpu_execbuffer){
		.flags = VIRTGPU_EXECBUF_RING_IDX,
	}));
}

static int try_map_new_blob(int fd, enum kind kind)
{
	struct buffer blob = create_buffer(fd, kind, PAGE);

	return try_map(&blob) == MAP_FAILED ? -1 : 0;
}

/* The host ends the context without a word, so only its next blob tells. */
CASE(venus_ring_needs_a_queue, VENUS)
{
	int fd = open_context(VIRTGPU_DRM_CAPSET_VENUS, 2);

	MUST(try_map_new_blob(fd, VENUS_BLOB));
	finish(submit_fenced(fd, (struct drm_virtgpu_execbuffer){
		.flags = VIRTGPU_EXECBUF_RING_IDX,
		.ring_idx = 1,
	}));
	REFUSES(EIO, try_map_new_blob(fd, VENUS_BLOB));
}

static int create_plain_memory(int fd, uint32_t flags)
{
	return drmIoctl(fd, DRM_IOCTL_NEPTUNE_BO_CREATE, &(struct drm_neptune_bo_create){
		.size = PAGE,
		.memory = DRM_NEPTUNE_BO_HOST,
		.flags = flags,
	});
}

/* Of blobs with blob_id 0, virgl takes none, and Venus only those that are just mappable. */
HOST_BLOB_CASE(plain_host_memory)
{
	int fd = kind == VENUS_BLOB ? open_for(kind) : open_virgl();

	REFUSES(EIO, create_plain_memory(fd, DRM_NEPTUNE_BO_MAPPABLE | DRM_NEPTUNE_BO_SHAREABLE));
	if (kind == VENUS_BLOB)
		MUST(create_plain_memory(fd, DRM_NEPTUNE_BO_MAPPABLE));
	else
		REFUSES(EIO, create_plain_memory(fd, DRM_NEPTUNE_BO_MAPPABLE));
	MUST(try_map_new_blob(fd, kind));
}

/* Leaves every other page free, among pages that cannot move, as a pipe's cannot. */
static void fragment_memory(size_t size)
{
	static const char page[PAGE];
	int pipes[2][2];

	for (int i = 0; i < 2; i++) {
		MUST(pipe(pipes[i]));
		MUST(fcntl(pipes[i][1], F_SETPIPE_SZ, size));
	}
	for (size_t i = 0; i < 2 * size / PAGE; i++)
		MUST(write(pipes[i % 2][1], page, PAGE));
	close(pipes[0][0]);
	close(pipes[0][1]);
}

CASE(large_texture_in_scattered_memory, VIRGL)
{
	int fd = open_virgl();
	struct buffer texture;

	/* Which pages a buffer gets is up to the kernel. Each texture uses up some long runs. */
	for (int i = 0; i < NUM_SCATTERED; i++) {
		fragment_memory(SCATTERED_SIZE);
		texture = create_texture(fd, SCATTERED_SIDE, SCATTERED_SIDE, FORMAT_B8G8R8A8);
		round_trip(fd);
		MUST(VIRTGPU(fd, TRANSFER_TO_HOST, 3d_transfer_to_host, .bo_handle = texture.handle,
			     .box = { .w = 1, .h = 1, .d = 1 }));
	}
}

/* QEMU drops a kick that comes while it unmaps them. Last, since a failure ends the device. */
CASE(reset_with_blobs_mapped, VENUS)
{
	write_file(FENCE_KICKS, "0");
	for (int i = 0; i < RESETS; i++) {
		int fd = open_for(VENUS_BLOB), idle = open_render();

		MUST(try_map_new_blob(fd, VENUS_BLOB));
		MUST(try_map_new_blob(fd, VENUS_BLOB));
		write_file(RESET, "1");
		round_trip(idle);
	}
	write_file(FENCE_KICKS, "-1");
}
