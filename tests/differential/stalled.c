// SPDX-License-Identifier: GPL-2.0-only
/* A host that does not answer for a while costs time, and nothing else. */
#include "frame.h"
#include "stall.h"

#define STREAM_SIZE	(256 * 1024)
#define THREADS		4
#define JOBS_A_THREAD	100
#define BUFFERS		1000

/* A virgl command that does nothing, with so many words of arguments. */
#define NOP(words)	((words) << 16)

static struct bo from, to;
static atomic_int progress;

/* Each job copies a pixel of its own, so none can be lost unseen. */
static void *submit_streams(void *row)
{
	struct stream copy = stream_copy(&to, &from, 1, 1);
	uint32_t *stream = calloc(1, STREAM_SIZE);

	igt_assert(stream);
	stream[copy.size / 4] = NOP((STREAM_SIZE - copy.size) / 4 - 1);
	for (int x = 0; x < JOBS_A_THREAD; x++) {
		stream_place_copy(&copy, x, (intptr_t)row);
		memcpy(stream, copy.words, copy.size);
		do_or_die(VIRTGPU(to.fd, EXECBUFFER, execbuffer, .command = (uintptr_t)stream,
				  .size = STREAM_SIZE));
		progress++;
	}
	return NULL;
}

CASE(stalled_streams_from_threads, VIRGL)
{
	size_t size = THREADS * JOBS_A_THREAD * 4;
	pthread_t threads[THREADS + 1];
	int fd = open_virgl();

	from = create_texture(fd, JOBS_A_THREAD, THREADS, FORMAT_B8G8R8A8);
	to = create_texture(fd, JOBS_A_THREAD, THREADS, FORMAT_B8G8R8A8);
	fill(virtgpu_map(&from), size, 1);
	virtgpu_upload(&from, JOBS_A_THREAD, THREADS);

	host_stall();
	for (intptr_t i = 0; i < THREADS; i++)
		igt_assert(!pthread_create(&threads[i], NULL, submit_streams, (void *)i));
	threads[THREADS] = release_when_stuck(&progress, host_resume);
	for (int i = 0; i <= THREADS; i++)
		pthread_join(threads[i], NULL);

	virtgpu_download(&to, JOBS_A_THREAD, THREADS);
	igt_assert(holds(virtgpu_map(&to), size, 1));
}

CASE(stalled_creates_and_transfers, ANY)
{
	int fd = virtgpu_open();
	pthread_t thread;

	host_stall();
	thread = release_when_stuck(&progress, host_resume);
	for (; progress < BUFFERS; progress++) {
		to = create_texture(fd, 8, 8, FORMAT_B8G8R8A8);
		do_or_die(VIRTGPU(fd, TRANSFER_TO_HOST, 3d_transfer_to_host, .bo_handle = to.handle,
				  .box = { .w = 8, .h = 8, .d = 1 }));
		gem_close(fd, to.handle);
	}
	pthread_join(thread, NULL);
	to = create_texture(fd, 8, 8, FORMAT_B8G8R8A8);
	virtgpu_upload(&to, 8, 8);
}

static void expect_busy_until_resumed(const struct bo *buffer)
{
	usleep(300000);
	REFUSES(EBUSY, VIRTGPU(buffer->fd, WAIT, 3d_wait, .handle = buffer->handle,
			       .flags = VIRTGPU_WAIT_NOWAIT));
	host_resume();
	virtgpu_wait(buffer);
}

CASE(stalled_job_keeps_buffer_busy, VIRGL)
{
	int fd = open_virgl(), fence;

	to = create_buffer(fd, RESOURCE, PAGE);
	round_trip(fd);
	host_stall();
	fence = virtgpu_exec_fenced(fd, (struct drm_virtgpu_execbuffer){
		.bo_handles = (uintptr_t)&to.handle,
		.num_bo_handles = 1,
	});
	igt_assert(!is_readable(fence, 0) && !is_readable(bo_export(&to), 0));
	expect_busy_until_resumed(&to);
	fence_finish(fence);
}

/* Waiting for a new buffer tells that the host has done all that came before. */
static void stalled_new_buffer_is_busy(long bind)
{
	bool buffer = bind == BIND_CUSTOM;

	host_stall();
	to = virtgpu_resource(virtgpu_open(), (struct drm_virtgpu_resource_create){
		.target = buffer ? TARGET_BUFFER : TARGET_2D,
		.format = buffer ? FORMAT_R8 : FORMAT_B8G8R8A8,
		.bind = bind,
		.width = 8,
		.height = 1,
	});
	expect_busy_until_resumed(&to);
}

VARIANT(stalled_new_buffer_is_busy, _as_mesa_fence, VIRGL, BIND_CUSTOM)
VARIANT(stalled_new_buffer_is_busy, _as_texture, ANY, BIND_RENDER_TARGET)

static struct frame stall_and_flip(struct screen *screen)
{
	struct frame first, second;

	*screen = open_screen();
	first = frame_for_screen(screen, DUMB);
	second = frame_for_screen(screen, DUMB);
	screen_set(screen, first.fb);
	host_stall();
	screen_flip(screen, second.fb);
	return second;
}

CASE(stalled_flip_is_shown_later, ANY)
{
	struct screen screen;
	struct frame frame = stall_and_flip(&screen);

	sleep(1);
	host_resume();
	screen_wait_flip(&screen);
	expect_shown(&frame);
}

CASE(stalled_flip_completes, ANY)
{
	struct screen screen;

	stall_and_flip(&screen);
	igt_assert(is_readable(screen.fd, 2000));
}
