// SPDX-License-Identifier: GPL-2.0-only
#include <pthread.h>

#include "screen.h"
#include "workload.h"

IGT_TEST_DESCRIPTION("Limits slow a virtgpu caller down, and never drop its work.");

#define THREADS		8
#define STREAM_SIZE	(256 * KIB)
#define STREAMS_EACH	50
#define STALL_MS	3000

struct streamer {
	pthread_t thread;
	int fd;
	int error;
	struct drm_virtgpu_execbuffer args;
};

static struct drm_virtgpu_execbuffer nop_stream(uint32_t size)
{
	struct npt_header *nop = subtest_alloc(size);

	*nop = (struct npt_header){ .type = TESTDEV_NOP, .size = size };
	return (struct drm_virtgpu_execbuffer){ .command = to_user_pointer(nop), .size = size };
}

static void *stream(void *data)
{
	struct streamer *streamer = data;

	for (int i = 0; i < STREAMS_EACH && !streamer->error; i++)
		streamer->error = __neptune_ioctl(streamer->fd, DRM_IOCTL_VIRTGPU_EXECBUFFER,
						  &streamer->args);
	return NULL;
}

static void test_threads(void)
{
	int fd = virtgpu_open_context(0);
	struct drm_virtgpu_execbuffer args = nop_stream(STREAM_SIZE);
	uint64_t fit = neptune_limits(fd).max_queued_bytes / STREAM_SIZE;
	int64_t submits = host_counter("submit_3d");
	struct streamer *streamers = subtest_alloc(THREADS * sizeof(*streamers));

	igt_assert_lt_u64(fit + THREADS, THREADS * STREAMS_EACH);
	host_do("stall");
	for (int i = 0; i < THREADS; i++) {
		streamers[i] = (struct streamer){ .fd = fd, .args = args };
		igt_assert_eq(pthread_create(&streamers[i].thread, NULL, stream, &streamers[i]), 0);
	}
	wait_until(neptune_counter("jobs") >= fit);
	usleep(STALL_MS * USEC_PER_MSEC);
	igt_assert_lte_u64(neptune_counter("jobs"), fit + THREADS);
	host_do("resume");

	for (int i = 0; i < THREADS; i++)
		pthread_join(streamers[i].thread, NULL);
	for (int i = 0; i < THREADS; i++)
		igt_assert_eq(streamers[i].error, 0);
	host_wait_counter("submit_3d", submits + THREADS * STREAMS_EACH);
}

static void test_many_buffers(void)
{
	int fd = virtgpu_open_context(0);
	struct bo bo;

	for (uint32_t i = neptune_limits(fd).max_bos + 1; i; i--)
		blob_create(fd, VIRTGPU_BLOB_MEM_HOST3D, PAGE);
	igt_assert_eq(__bo_create(fd, DRM_NEPTUNE_BO_HOST, 0, PAGE, &bo), -ENOSPC);
}

static void test_polled_ring(void)
{
	int fd = virtgpu_open_context(1 << 1), other = virtgpu_open_context(1 << 1);
	struct job polled = gated_job(1, 1), plain = gated_job(2, 1);
	int idle = job_exec_fenced(fd, &polled);

	neptune_set_param("job_timeout_ms", SHORT_TIMEOUT_MS);
	assert_fence_error(job_exec_fenced(other, &plain), ETIMEDOUT);
	igt_assert(fence_pending(idle));
	host_do("open 1");
	assert_fence_ok(idle);
}

/* A job on a context that another process has made. */
static int slow_job_of_child(int fd, int ring)
{
	const struct drm_virtgpu_context_set_param rings = {
		VIRTGPU_CONTEXT_PARAM_NUM_RINGS, NUM_RINGS,
	};
	struct job job = gated_job(ring, 1);

	igt_fork(child, 1)
		igt_assert_eq(__virtgpu_context_init(fd, &rings, 1), 0);
	igt_waitchildren();
	return job_exec_fenced(fd, &job);
}

static void flip_after(const struct screen *screen, int fence)
{
	uint32_t next = screen_framebuffer(screen, SCREEN_TEAL);
	drmModeFBPtr fb = drmModeGetFB(screen->fd, next);

	igt_assert(fb);
	dmabuf_import_sync_file(prime_handle_to_fd(screen->fd, fb->handle), DMA_BUF_SYNC_WRITE,
				fence);
	drmModeFreeFB(fb);
	screen_flip(screen, next);
}

/* One wait of a minute serves all the cases. */
static void test_default_timeout(void)
{
	struct job slow = gated_job(1, 1), on_ring = { .ring = 1 }, ringless = { .ring = RINGLESS };
	struct screen screen = screen_open();
	int closed = virtgpu_open_context(0);
	int timeout_ms = neptune_limits(closed).job_timeout_ms;
	int alone, own, own_waiter, job_waiter, behind, banned[5];
	int64_t destroys;

	screen_show(&screen, SCREEN_ORANGE);
	alone = slow_job_of_child(neptune_open(), 1);
	own = job_exec_fenced(virtgpu_open_context(0), &slow);
	own_waiter = job_exec_after(virtgpu_open_context(0), &on_ring, own);

	banned[0] = slow_job_of_child(neptune_open(), 1);
	job_waiter = job_exec_after(virtgpu_open_context(0), &on_ring, banned[0]);
	banned[1] = slow_job_of_child(neptune_open(), 1);
	flip_after(&screen, banned[1]);
	banned[2] = slow_job_of_child(neptune_open(), RINGLESS);
	behind = job_exec_fenced(virtgpu_open_context(0), &ringless);
	banned[3] = job_submit_fenced(neptune_open_context(), &slow);
	banned[4] = job_exec_fenced(closed, &slow);

	/* As with the in-tree driver, this context is destroyed with a fence pending. */
	host_do("set lenient=1");
	subtest_allow_leftovers();
	rebind_at_end();
	destroys = host_counter("ctx_destroy");
	close(closed);

	sync_fence_wait(banned[3], 3 * timeout_ms);
	for (size_t i = 0; i < ARRAY_SIZE(banned); i++)
		assert_fence_error(banned[i], ETIMEDOUT);
	assert_fence_ok(job_waiter);
	screen_wait_flip(&screen);
	host_wait_counter("ctx_destroy", destroys + 1);

	usleep(STALL_MS * USEC_PER_MSEC);
	igt_assert(fence_pending(alone) && fence_pending(own) && fence_pending(own_waiter));
	host_do("open 1");
	assert_fence_ok(alone);
	assert_fence_ok(own_waiter);
	assert_fence_ok(behind);
}

int igt_main()
{
	igt_fixture()
		host_require();

	igt_describe("Threads that fill a context while the host stalls wait, and lose no stream.");
	neptune_subtest("threads")
		test_threads();

	igt_describe("The default limit on buffers binds only the Neptune ioctls.");
	neptune_subtest("many-buffers")
		test_many_buffers();

	igt_describe("A polled ring never times out, even if the operator has set a timeout.");
	neptune_subtest("polled-ring")
		test_polled_ring();

	igt_describe("A slow virtgpu job is banned only if it holds others up, or is left.");
	neptune_subtest("default-timeout")
		test_default_timeout();
}
