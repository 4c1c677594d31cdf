// SPDX-License-Identifier: GPL-2.0-only
#include "fault.h"

IGT_TEST_DESCRIPTION("DRM_IOCTL_VIRTGPU_EXECBUFFER: rings, fences, syncobjs and events.");

#define EXECBUFFER	DRM_IOCTL_VIRTGPU_EXECBUFFER

enum { FIRST = 1, SECOND, THIRD };

static int open_plain_context(uint64_t poll_rings)
{
	const struct drm_virtgpu_context_set_param params[] = {
		{ VIRTGPU_CONTEXT_PARAM_CAPSET_ID, TESTDEV_CAPSET_PLAIN },
		{ VIRTGPU_CONTEXT_PARAM_NUM_RINGS, NUM_RINGS },
		{ VIRTGPU_CONTEXT_PARAM_POLL_RINGS_MASK, poll_rings },
	};
	int fd = neptune_open();

	igt_assert_eq(__virtgpu_context_init(fd, params, ARRAY_SIZE(params)), 0);
	return fd;
}

static void read_event(int fd)
{
	struct drm_event event;

	igt_assert(is_readable(fd, PATIENCE_MS));
	igt_assert_eq(read(fd, &event, sizeof(event)), sizeof(event));
	igt_assert_eq_u32(event.type, VIRTGPU_EVENT_FENCE_SIGNALED);
	igt_assert_eq(event.length, sizeof(event));
}

static void test_unfenced(int fd)
{
	struct job ringless = marked_job(RINGLESS, FIRST), on_ring = marked_job(1, SECOND);

	job_exec(fd, &ringless);
	job_exec(fd, &on_ring);
	igt_assert_eq(host_wait_finish(FIRST).ring, HOSTCTL_UNFENCED);
	igt_assert_eq(host_wait_finish(SECOND).ring, HOSTCTL_UNFENCED);
}

static void test_fence_out(int fd, int ring)
{
	struct job job = gated_job(ring, FIRST);
	int fence = job_exec_fenced(fd, &job);

	igt_assert_eq(fcntl(fence, F_GETFD), FD_CLOEXEC);
	igt_assert_eq(host_wait_arrival(FIRST).ring, ring == RINGLESS ? HOSTCTL_RINGLESS : ring);
	igt_assert(fence_pending(fence));
	host_do("open %d", FIRST);
	assert_fence_ok(fence);
}

static void test_all_rings(int fd)
{
	int fences[NUM_RINGS];

	/* Halves, because one context may hold only so many slots. */
	for (int base = 0; base < NUM_RINGS; base += NUM_RINGS / 2) {
		int last = base + NUM_RINGS / 2 - 1;

		for (int ring = base; ring <= last; ring++) {
			struct job job = gated_job(ring, ring + 1);

			fences[ring] = job_exec_fenced(fd, &job);
		}
		for (int ring = last; ring >= base; ring--) {
			igt_assert(fence_pending(fences[ring]));
			host_do("open %d", ring + 1);
			assert_fence_ok(fences[ring]);
			igt_assert_eq(host_wait_finish(ring + 1).ring, ring);
		}
	}
}

static void test_large_stream(int fd)
{
	struct testdev_mark mark = { NPT_HEADER(TESTDEV_MARK, mark), .tag = FIRST };
	struct drm_virtgpu_execbuffer args = { .size = MIB + sizeof(uint32_t) };
	struct npt_header *nop = subtest_alloc(args.size);

	*nop = (struct npt_header){ .type = TESTDEV_NOP, .size = args.size - sizeof(mark) };
	memcpy((char *)nop + nop->size, &mark, sizeof(mark));
	args.command = to_user_pointer(nop);
	assert_ioctl(fd, EXECBUFFER, &args, 0);
	host_wait_finish(FIRST);
}

static void test_stream_copied(int fd)
{
	struct gate gate = gate_create();
	struct job job = marked_job(0, FIRST);
	int fence;

	job_hold(&job, fd, gate.fence);
	fence = job_exec_fenced(fd, &job);
	memset(job.stream, 0xff, job.stream_size);
	gate_open(&gate);
	assert_fence_ok(fence);
	igt_assert(host_has_seen(FIRST));
}

/* Makes the call in a child, and checks that the file's other jobs pass it while it sleeps. */
static struct client *exec_asleep(int fd, const struct job *job, int in_fence)
{
	struct client *client = client_alloc();

	client_fork(client)
		fence_finish(job_exec_after(fd, job, in_fence));
	client_wait_blocked(client);
	job_exec_run(fd, &(struct job){ .ring = 2 });
	return client;
}

static void test_fence_in(int signaller, int fd, int ring)
{
	struct job first = gated_job(0, FIRST), second = marked_job(ring, SECOND);
	struct client *client;

	job_expect(&second, FIRST, true);
	client = exec_asleep(fd, &second, job_exec_fenced(signaller, &first));
	assert_held_back(SECOND);

	host_do("open %d", FIRST);
	client_finish(client);
}

static void test_fence_in_interrupted(int fd)
{
	struct job job = marked_job(0, FIRST);
	struct gate gate = gate_create();
	struct drm_virtgpu_execbuffer args;

	job_wait(&job, syncobj_from_fence(fd, gate.fence), 0);
	job.waits[0].flags = VIRTGPU_EXECBUF_SYNCOBJ_RESET;
	args = execbuffer_args(&job);
	igt_assert_eq(__interrupted_ioctl(fd, EXECBUFFER, &args), -EINTR);
	igt_assert(syncobj_has_fence(fd, job.waits[0].handle));

	gate_open(&gate);
	assert_held_back(FIRST);
	assert_ioctl(fd, EXECBUFFER, &args, 0);
	host_wait_finish(FIRST);
}

static void test_fence_in_same_timeline(int signaller, int fd, int ring)
{
	struct job first = gated_job(ring, FIRST), second = marked_job(ring, SECOND);
	int out = job_exec_after(fd, &second, job_exec_fenced(signaller, &first));

	host_wait_arrival(SECOND);
	igt_assert(fence_pending(out));
	host_do("open %d", FIRST);
	assert_fence_ok(out);
}

static void test_fence_in_merged(int fd)
{
	struct job same = gated_job(0, FIRST), other = gated_job(1, SECOND);
	struct job job = marked_job(0, THIRD);
	struct gate gate = gate_create();
	int in = sync_fence_merge(job_exec_fenced(fd, &same), job_exec_fenced(fd, &other));
	struct client *client = exec_asleep(fd, &job, sync_fence_merge(in, gate.fence));

	gate_open(&gate);
	assert_held_back(THIRD);
	host_do("open %d", SECOND);
	host_wait_arrival(THIRD);
	host_do("open %d", FIRST);
	client_finish(client);
}

static void test_syncobj(int fd, uint64_t point)
{
	struct job first = gated_job(0, FIRST), second = marked_job(1, SECOND);
	uint32_t between = syncobj_create(fd, 0), also = syncobj_create(fd, 0);
	uint32_t done = syncobj_create(fd, 0);
	struct client *client;

	job_signal(&first, also, 0);
	job_signal(&first, between, point);
	job_exec(fd, &first);
	job_wait(&second, between, point);
	job_signal(&second, done, point);
	client = exec_asleep(fd, &second, -1);

	assert_held_back(SECOND);
	igt_assert(fence_pending(syncobj_to_fence(fd, also, 0)));
	host_do("open %d", FIRST);
	client_finish(client);
	syncobj_finish(fd, done, point);
	igt_assert_eq_u64(syncobj_point(fd, done), point);
	igt_assert(host_has_seen(SECOND));
}

static void test_syncobj_reset(int fd)
{
	uint32_t kept = syncobj_create(fd, DRM_SYNCOBJ_CREATE_SIGNALED);
	uint32_t reset = syncobj_create(fd, DRM_SYNCOBJ_CREATE_SIGNALED);
	struct job job = {}, bad;

	job_wait(&job, kept, 0);
	job_wait(&job, reset, 0);
	job.waits[1].flags = VIRTGPU_EXECBUF_SYNCOBJ_RESET;

	bad = job;
	job_wait(&bad, BAD_HANDLE, 0);
	igt_assert_eq(__job_exec(fd, &bad), -ENOENT);
	igt_assert(syncobj_has_fence(fd, reset));

	job_exec(fd, &job);
	igt_assert(syncobj_has_fence(fd, kept));
	igt_assert(!syncobj_has_fence(fd, reset));
}

static void test_syncobj_stride(int fd)
{
	/* A short stride leaves out the point, and a long one has bytes to skip. */
	static const uint32_t strides[] = { 8, 16, 40 };

	for (size_t i = 0; i < ARRAY_SIZE(strides); i++) {
		struct drm_virtgpu_execbuffer args = execbuffer_args(&(struct job){});
		uint32_t *array = subtest_alloc(2 * strides[i]);
		uint32_t *second = array + strides[i] / sizeof(*array);

		*array = syncobj_create(fd, 0);
		*second = syncobj_create(fd, 0);
		args.syncobj_stride = strides[i];
		args.out_syncobjs = to_user_pointer(array);
		args.num_out_syncobjs = 2;
		assert_ioctl(fd, EXECBUFFER, &args, 0);
		syncobj_finish(fd, *array, 0);
		syncobj_finish(fd, *second, 0);
	}
}

static void test_buffers(int fd)
{
	struct bo first = blob_create(fd, VIRTGPU_BLOB_MEM_GUEST, BO_SIZE);
	struct bo second = blob_create(fd, VIRTGPU_BLOB_MEM_HOST3D, BO_SIZE);
	struct job job = gated_job(0, FIRST);

	job_write(&job, &first);
	job_write(&job, &second);
	job_exec(fd, &job);
	igt_assert_eq(host_wait_arrival(FIRST).ring, 0);
	igt_assert(dmabuf_busy(bo_export(&first), DMA_BUF_SYNC_READ));
	igt_assert(dmabuf_busy(bo_export(&second), DMA_BUF_SYNC_READ));

	host_do("open %d", FIRST);
	igt_assert_eq(__virtgpu_wait(&first, 0), 0);
	igt_assert_eq(__virtgpu_wait(&second, VIRTGPU_WAIT_NOWAIT), 0);
}

static void test_poll_events(void)
{
	int fd = open_plain_context(1 << 1 | 1ULL << (NUM_RINGS - 1));
	struct job job = gated_job(1, FIRST);

	job_exec_run(fd, &(struct job){ .ring = 0 });
	job_exec_run(fd, &(struct job){ .ring = RINGLESS });
	job_exec(fd, &job);
	job_exec(fd, &(struct job){ .ring = 1 });
	igt_assert_eq(host_wait_arrival(FIRST).ring, 1);
	igt_assert(!is_readable(fd, 0));

	job_exec(fd, &(struct job){ .ring = NUM_RINGS - 1 });
	read_event(fd);
	igt_assert(!is_readable(fd, 0));

	host_do("open %d", FIRST);
	read_event(fd);
	read_event(fd);
	host_sync();
	igt_assert(!is_readable(fd, 0));
}

static void test_poll_unread(void)
{
	/* DRM gives a file 4 KiB for events that it has not read. */
	const int room = 4 * KIB / sizeof(struct drm_event);
	int fd = open_plain_context(1 << 0);
	struct job job = {}, bad = {};

	job_wait(&bad, BAD_HANDLE, 0);
	igt_assert_eq(__job_exec(fd, &bad), -ENOENT);
	for (int i = 0; i < room; i++)
		job_exec(fd, &job);
	igt_assert_eq(__job_exec(fd, &job), -ENOMEM);
	read_event(fd);
	job_exec(fd, &job);
}

static void test_poll_closed(void)
{
	int fd = open_plain_context(1 << 0);
	struct job job = gated_job(0, FIRST);
	int fence = job_exec_fenced(fd, &job);

	close(fd);
	host_do("open %d", FIRST);
	assert_fence_ok(fence);
}

static void test_invalid(int fd)
{
	struct bo bo = blob_create(fd, VIRTGPU_BLOB_MEM_GUEST, BO_SIZE);
	uint32_t out = syncobj_create(fd, 0), empty = syncobj_create(fd, 0);
	struct job job = gated_job(0, FIRST), bad;
	struct drm_virtgpu_execbuffer args;
	int free_fd = dup(fd);

	close(free_fd);
	job_write(&job, &bo);
	job_wait(&job, syncobj_create(fd, DRM_SYNCOBJ_CREATE_SIGNALED), 0);
	job_signal(&job, out, 0);
	args = execbuffer_args(&job);
	args.flags |= VIRTGPU_EXECBUF_FENCE_FD_OUT;

	assert_ioctl_with(fd, EXECBUFFER, args, .flags |= VIRTGPU_EXECBUF_RING_IDX << 1, EINVAL);
	assert_ioctl_with(fd, EXECBUFFER, args, .ring_idx = NUM_RINGS, EINVAL);
	assert_ioctl_with(fd, EXECBUFFER, args, .ring_idx = UINT32_MAX, EINVAL);
	assert_ioctl_with(fd, EXECBUFFER, args, .command = BAD_POINTER, EFAULT);
	assert_ioctl_with(fd, EXECBUFFER, args, .bo_handles = BAD_POINTER, EFAULT);
	assert_ioctl_with(fd, EXECBUFFER, args, .in_syncobjs = BAD_POINTER, EFAULT);
	assert_ioctl_with(fd, EXECBUFFER, args, .out_syncobjs = BAD_POINTER, EFAULT);
	args.flags |= VIRTGPU_EXECBUF_FENCE_FD_IN;
	assert_ioctl_with(fd, EXECBUFFER, args, .fence_fd = -1, EINVAL);
	assert_ioctl_with(fd, EXECBUFFER, args, .fence_fd = fd, EINVAL);

#define assert_job_with(change, error) \
	igt_assert_eq((bad = job, bad change, __job_exec(fd, &bad)), -(error))

	assert_job_with(.handles[0] = BAD_HANDLE, ENOENT);
	assert_job_with(.waits[0].handle = BAD_HANDLE, ENOENT);
	assert_job_with(.waits[0].handle = empty, EINVAL);
	assert_job_with(.waits[0].point = 1, EINVAL);
	assert_job_with(.waits[0].flags = VIRTGPU_EXECBUF_SYNCOBJ_RESET << 1, EINVAL);
	assert_job_with(.signals[0].handle = BAD_HANDLE, ENOENT);
	assert_job_with(.signals[0].flags = VIRTGPU_EXECBUF_SYNCOBJ_RESET, EINVAL);

	igt_assert_eq(dup(fd), free_fd);
	igt_assert(!syncobj_has_fence(fd, out));
	igt_assert_eq(__virtgpu_wait(&bo, VIRTGPU_WAIT_NOWAIT), 0);
	assert_held_back(FIRST);

	host_do("open %d", FIRST);
	job_exec_run(fd, &job);
}

int igt_main()
{
	igt_fixture()
		host_require();

	igt_describe("A job that nobody can wait for has no fence on the host.");
	neptune_subtest("unfenced")
		test_unfenced(virtgpu_open_context(0));

	igt_describe("FENCE_FD_OUT gives a fence that signals when the host has finished.");
	neptune_subtest("fence-out")
		test_fence_out(virtgpu_open_context(0), 1);

	igt_describe("The same without a ring, in a context made on first use.");
	neptune_subtest("fence-out-ringless")
		test_fence_out(neptune_open(), RINGLESS);

	igt_describe("Each of 64 rings is a timeline of its own.");
	neptune_subtest("all-rings")
		test_all_rings(open_plain_context(0));

	igt_describe("A stream of many pages arrives whole.");
	neptune_subtest("large-stream")
		test_large_stream(neptune_open());

	igt_describe("The caller may reuse its stream while the job still waits.");
	neptune_subtest("stream-copied")
		test_stream_copied(virtgpu_open_context(0));

	igt_describe("The call waits for another context's fence, and later jobs need not.");
	neptune_subtest("fence-in")
		test_fence_in(virtgpu_open_context(0), virtgpu_open_context(0), 0);

	igt_describe("A signal ends that wait, and the call can be made again.");
	neptune_subtest("fence-in-interrupted")
		test_fence_in_interrupted(virtgpu_open_context(0));

	igt_describe("A job waits for a fence of another of its context's rings.");
	neptune_subtest("fence-in-other-ring") {
		int fd = virtgpu_open_context(0);

		test_fence_in(fd, fd, 1);
	}

	igt_describe("A ringless job waits for a fence of its context's ring 0.");
	neptune_subtest("fence-in-ring-to-ringless") {
		int fd = virtgpu_open_context(0);

		test_fence_in(fd, fd, RINGLESS);
	}

	igt_describe("A job does not wait in the guest for a fence of its own ring.");
	neptune_subtest("fence-in-same-ring") {
		int fd = virtgpu_open_context(0);

		test_fence_in_same_timeline(fd, fd, 1);
	}

	igt_describe("A ringless job does not wait in the guest for a ringless fence.");
	neptune_subtest("fence-in-ringless")
		test_fence_in_same_timeline(neptune_open(), neptune_open(), RINGLESS);

	igt_describe("A job waits for the foreign parts of a merged fence, and no others.");
	neptune_subtest("fence-in-merged")
		test_fence_in_merged(virtgpu_open_context(0));

	igt_describe("Jobs wait for and signal binary syncobjs.");
	neptune_subtest("syncobj-binary")
		test_syncobj(virtgpu_open_context(0), 0);

	igt_describe("Jobs wait for and signal timeline points.");
	neptune_subtest("syncobj-timeline")
		test_syncobj(virtgpu_open_context(0), 1ULL << 40);

	igt_describe("SYNCOBJ_RESET empties a syncobj, but only if the call succeeds.");
	neptune_subtest("syncobj-reset")
		test_syncobj_reset(virtgpu_open_context(0));

	igt_describe("Syncobj arrays may have a shorter or longer stride.");
	neptune_subtest("syncobj-stride")
		test_syncobj_stride(virtgpu_open_context(0));

	igt_describe("Listing buffers fences the job, and marks them all as written.");
	neptune_subtest("buffers")
		test_buffers(virtgpu_open_context(0));

	igt_describe("Each job on a polled ring sends one event, and no other job does.");
	neptune_subtest("poll-events")
		test_poll_events();

	igt_describe("Unread events use up the file's room for them; failed calls use none.");
	neptune_subtest("poll-unread")
		test_poll_unread();

	igt_describe("A file can close while an event is still to come.");
	neptune_subtest("poll-closed")
		test_poll_closed();

	igt_describe("Bad input gets the right errno, and touches no fd, syncobj or buffer.");
	neptune_subtest("invalid")
		test_invalid(virtgpu_open_context(0));
}
