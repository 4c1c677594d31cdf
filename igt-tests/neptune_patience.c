// SPDX-License-Identifier: GPL-2.0-only
#include <poll.h>
#include <pthread.h>
#include <signal.h>

#include "channel.h"
#include "screen.h"
#include "workload.h"

IGT_TEST_DESCRIPTION("Limits slow a virtgpu caller down, and never drop its work.");

#define THREADS		8
#define STREAM_SIZE	(256 * KIB)
#define STREAMS_EACH	50
#define STALL_MS	3000

/* The driver's rules scale with job_timeout_ms, so most tests shorten that. */
#define TIMEOUT_MS	1000
#define LONG_FACTOR	10
#define HEALTHY_JOB_MS	130000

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

/* A slow virtgpu job of another process, which lives on and does not wait for it. */
struct stranger {
	struct client *client;
	int fence, dmabuf;
};

static struct stranger stranger_start(int ring)
{
	struct stranger stranger = { .client = client_alloc() };
	struct channel channel = channel_create();

	client_fork(stranger.client) {
		int fd = virtgpu_open_context(0);
		struct bo bo = blob_create(fd, VIRTGPU_BLOB_MEM_GUEST, PAGE);
		struct job job = gated_job(ring, 1);

		job_write(&job, &bo);
		channel_send_fd(channel.child, job_exec_fenced(fd, &job));
		channel_send_fd(channel.child, bo_export(&bo));
		pause();
	}
	stranger.fence = channel_receive_fd(channel.parent);
	stranger.dmabuf = channel_receive_fd(channel.parent);
	return stranger;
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

/* A context that has timed out is destroyed with its fences pending, which loses their slots. */
static void expect_lost_slots(void)
{
	subtest_allow_leftovers();
	rebind_at_end();
}

static int start_own_job(void)
{
	struct job job = gated_job(1, 1);

	return job_exec_fenced(virtgpu_open_context(0), &job);
}

static int64_t ms_between(int earlier, int later)
{
	return (int64_t)(sync_fence_timestamp(later) - sync_fence_timestamp(earlier)) / 1000000;
}

/* @own is the youngest job, so only a longer limit can make it end much later. */
static void assert_ended_early(const int *fences, size_t count, int own)
{
	assert_fence_error(own, ETIMEDOUT);
	for (size_t i = 0; i < count; i++) {
		assert_fence_error(fences[i], ETIMEDOUT);
		igt_assert_f(ms_between(fences[i], own) > LONG_FACTOR / 2 * TIMEOUT_MS,
			     "job %zu had the long limit\n", i);
	}
}

static void start_waiting(int fd)
{
	igt_assert_eq(poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, 0), 0);
}

static void test_waiters(void)
{
	enum { SYNC_FILE, SYNCOBJ, DMA_BUF, JOB, FLIP, TIMELINE, CLOSED, COUNT };
	struct job ringless = { .ring = RINGLESS }, dependent = { .ring = 1 };
	struct job slow = gated_job(1, 1);
	struct stranger strangers[CLOSED];
	int fences[COUNT], fd, behind, closed, own;
	struct screen screen;
	uint32_t syncobj;

	for (int i = 0; i < CLOSED; i++) {
		strangers[i] = stranger_start(i == TIMELINE ? RINGLESS : 1);
		fences[i] = strangers[i].fence;
	}
	expect_lost_slots();
	fd = neptune_open_context();
	screen = screen_open();
	screen_show(&screen, SCREEN_ORANGE);

	start_waiting(fences[SYNC_FILE]);
	syncobj = syncobj_from_fence(fd, fences[SYNCOBJ]);
	igt_assert_eq(drmSyncobjWait(fd, &syncobj, 1, deadline_in(100), 0, NULL), -ETIME);
	start_waiting(strangers[DMA_BUF].dmabuf);
	job_wait(&dependent, syncobj_from_fence(fd, fences[JOB]), 0);
	job_submit(fd, &dependent);
	flip_after(&screen, fences[FLIP]);

	/* For a file that stayed open behind the banned job, the device would be reset. */
	behind = virtgpu_open_context(0);
	job_exec_fenced(behind, &ringless);
	close(behind);

	closed = virtgpu_open_context(0);
	fences[CLOSED] = job_exec_fenced(closed, &slow);
	close(closed);

	/* Waiting for one's own job changes nothing. */
	own = start_own_job();
	start_waiting(own);

	neptune_set_param("job_timeout_ms", TIMEOUT_MS);
	assert_ended_early(fences, COUNT, own);
	screen_wait_flip(&screen);
}

/* The driver hears only of a fence's first waiter, so here the long limit must do. */
static void test_second_waiter(void)
{
	struct client *client = client_alloc();
	int fence = start_own_job();

	expect_lost_slots();
	start_waiting(fence);
	neptune_set_param("job_timeout_ms", SHORT_TIMEOUT_MS);
	client_fork(client)
		assert_fence_error(fence, ETIMEDOUT);
	client_finish(client);
}

static void test_killed_compositor(void)
{
	struct channel channel = channel_create();
	struct client *compositor = client_alloc();
	int fence, own;

	expect_lost_slots();
	client_fork(compositor) {
		struct screen screen = screen_open();
		struct job job = gated_job(1, 1);
		const struct drm_virtgpu_context_set_param rings = {
			VIRTGPU_CONTEXT_PARAM_NUM_RINGS, NUM_RINGS,
		};

		/* The job's file is the one whose release waits for the flip. */
		igt_assert_eq(__virtgpu_context_init(screen.fd, &rings, 1), 0);
		screen_show(&screen, SCREEN_ORANGE);
		fence = job_exec_fenced(screen.fd, &job);
		start_waiting(fence);
		flip_after(&screen, fence);
		channel_send_fd(channel.child, fence);
		pause();
	}
	fence = channel_receive_fd(channel.parent);
	own = start_own_job();

	kill(compositor->pid, SIGKILL);
	neptune_set_param("job_timeout_ms", TIMEOUT_MS);
	client_kill(compositor);
	assert_ended_early(&fence, 1, own);
}

static void test_closed(int fd, int (*submit)(int fd, const struct job *job))
{
	int64_t destroys = host_counter("ctx_destroy");
	struct job job = gated_job(1, 1);
	int fence = submit(fd, &job);

	expect_lost_slots();
	host_wait_arrival(1);
	close(fd);
	neptune_set_param("job_timeout_ms", SHORT_TIMEOUT_MS);
	assert_fence_error(fence, ETIMEDOUT);
	wait_until(host_counter("ctx_destroy") > destroys);
}

static void test_dead_host(void)
{
	int fd = neptune_open_context(), flooded = neptune_open_context(), behind;

	host_do("stall");
	for (uint64_t i = neptune_counter("slots") / 2; i; i--)
		job_submit(flooded, &(struct job){});
	behind = job_submit_fenced(flooded, &(struct job){});

	neptune_set_param("job_timeout_ms", SHORT_TIMEOUT_MS);
	assert_fence_error(job_submit_fenced(fd, &(struct job){}), ETIMEDOUT);
	assert_fence_error(behind, ETIMEDOUT);
	host_do("resume");
	assert_device_works();
}

/* The only test of these rules that leaves job_timeout_ms alone. */
static void test_default_timeout(void)
{
	struct stranger stranger = stranger_start(1);
	struct job healthy = { .ring = 1 };
	int fd = virtgpu_open_context(0), fence;

	expect_lost_slots();
	igt_assert_eq(neptune_limits(fd).job_timeout_ms, 60000);
	job_delay(&healthy, HEALTHY_JOB_MS * USEC_PER_MSEC, 0);
	fence = job_exec_fenced(fd, &healthy);

	igt_assert_eq(sync_fence_wait(stranger.fence, 50000), -ETIME);
	sync_fence_wait(stranger.fence, 60000);
	assert_fence_error(stranger.fence, ETIMEDOUT);
	sync_fence_wait(fence, HEALTHY_JOB_MS);
	assert_fence_ok(fence);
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

	igt_describe("A polled ring outlasts even the long limit.");
	neptune_subtest("polled-ring")
		test_polled_ring();

	igt_describe("However another process waits for a job, that gets the short limit.");
	neptune_subtest("waiters")
		test_waiters();

	igt_describe("A waiter that the driver cannot see is set free by the long limit.");
	neptune_subtest("second-waiter")
		test_second_waiter();

	igt_describe("A killed compositor whose flip waits for its own hung job ends soon.");
	neptune_subtest("killed-compositor")
		test_killed_compositor();

	igt_describe("A closed context times out, even on a polled ring, and is destroyed.");
	neptune_subtest("closed-execbuffer")
		test_closed(virtgpu_open_context(1 << 1), job_exec_fenced);

	igt_describe("The same for a context of the Neptune ioctls.");
	neptune_subtest("closed-submit")
		test_closed(neptune_open_context(), job_submit_fenced);

	igt_describe("Fences end even on a host that answers nothing.");
	neptune_subtest("dead-host")
		test_dead_host();

	igt_describe("By default a job that holds up another has 60 s, and one of 130 s finishes.");
	neptune_subtest("default-timeout")
		test_default_timeout();
}
