// SPDX-License-Identifier: GPL-2.0-only
#include "neptune_test.h"

IGT_TEST_DESCRIPTION("DRM_IOCTL_NEPTUNE_SUBMIT: arguments, batches and syncobjs.");

#define SUBMIT		DRM_IOCTL_NEPTUNE_SUBMIT
#define MAX_STRIDE	4096
#define BATCH		32

enum { FIRST = 1, SECOND, THIRD };

/* Two jobs that use every array. The tests spoil the second. */
struct pair {
	int fd;
	struct bo bo;
	uint32_t binary, timeline;
	struct job jobs[2];
	struct drm_neptune_job args[2];
	struct drm_neptune_submit submit;
};

static void pair_restore(struct pair *pair)
{
	pair->jobs[0] = gated_job(0, FIRST);
	job_write(&pair->jobs[0], &pair->bo);
	job_signal(&pair->jobs[0], pair->binary, 0);
	job_signal(&pair->jobs[0], pair->timeline, 1);

	pair->jobs[1] = marked_job(1, SECOND);
	job_read(&pair->jobs[1], &pair->bo);
	job_wait(&pair->jobs[1], pair->binary, 0);
	job_signal(&pair->jobs[1], pair->timeline, 2);

	pair->args[0] = job_args(&pair->jobs[0]);
	pair->args[1] = job_args(&pair->jobs[1]);
	pair->submit = (struct drm_neptune_submit){ .jobs = neptune_array(pair->args, 2) };
}

static struct pair *pair_create(void)
{
	struct pair *pair = subtest_alloc(sizeof(*pair));

	pair->fd = neptune_open_context();
	pair->bo = bo_create(pair->fd, DRM_NEPTUNE_BO_GUEST, BO_SIZE);
	pair->binary = syncobj_create(pair->fd, 0);
	pair->timeline = syncobj_create(pair->fd, 0);
	pair_restore(pair);
	return pair;
}

static void assert_refused(struct pair *pair, int error)
{
	assert_ioctl(pair->fd, SUBMIT, &pair->submit, error);
	pair_restore(pair);
}

/* @change is an assignment that spoils the pair in scope. */
#define assert_refused_with(change, error)	\
	do {					\
		(change);			\
		assert_refused(pair, error);	\
	} while (0)

/* The refused calls have left no trace, and the unspoilt pair runs. */
static void assert_nothing_accepted(struct pair *pair)
{
	igt_assert(!syncobj_has_fence(pair->fd, pair->binary));
	igt_assert(!syncobj_has_fence(pair->fd, pair->timeline));
	igt_assert_eq(__bo_wait(&pair->bo, 0, 0), 0);
	assert_held_back(FIRST);

	host_do("open %d", FIRST);
	assert_ioctl(pair->fd, SUBMIT, &pair->submit, 0);
	syncobj_finish(pair->fd, pair->timeline, 2);
}

static void test_invalid_call(struct pair *pair)
{
	assert_refused_with(pair->submit.flags = 2, EINVAL);
	assert_refused_with(pair->submit.pad = 1, EINVAL);
	assert_refused_with(pair->submit.jobs.pointer = BAD_POINTER, EFAULT);
	assert_refused_with(pair->submit.jobs.count = UINT32_MAX, E2BIG);
	igt_assert_eq(__jobs_submit(neptune_open(), &(struct job){}, 1), -EINVAL);
	assert_nothing_accepted(pair);
}

static void test_invalid_job(struct pair *pair)
{
	assert_refused_with(pair->args[1].ring = NUM_RINGS, EINVAL);
	assert_refused_with(pair->args[1].ring = UINT32_MAX, EINVAL);
	assert_refused_with(pair->args[1].flags = 1, EINVAL);
	assert_refused_with(pair->args[1].pad = 1, EINVAL);
	assert_refused_with(pair->args[1].command = BAD_POINTER, EFAULT);
	assert_refused_with(pair->args[1].command_size -= 2, EINVAL);
	assert_refused_with(pair->args[1].command_size = UINT32_MAX - 3, E2BIG);
	assert_nothing_accepted(pair);
}

static void test_invalid_buffer(struct pair *pair)
{
	assert_refused_with(pair->args[1].bos.pointer = BAD_POINTER, EFAULT);
	assert_refused_with(pair->args[1].bos.count = UINT32_MAX, E2BIG);
	assert_refused_with(pair->jobs[1].bos[0].handle = 0, ENOENT);
	assert_refused_with(pair->jobs[1].bos[0].handle = BAD_HANDLE, ENOENT);
	assert_refused_with(pair->jobs[1].bos[0].access = 0, EINVAL);
	assert_refused_with(pair->jobs[1].bos[0].access = DRM_NEPTUNE_ACCESS_NO_WAIT, EINVAL);
	assert_refused_with(pair->jobs[1].bos[0].access |= DRM_NEPTUNE_ACCESS_NO_WAIT << 1, EINVAL);
	assert_nothing_accepted(pair);
}

static void test_invalid_sync(struct pair *pair)
{
	struct drm_neptune_sync own_point = { .handle = pair->timeline, .point = 2 };

	assert_refused_with(pair->args[1].waits.pointer = BAD_POINTER, EFAULT);
	assert_refused_with(pair->args[1].waits.count = UINT32_MAX, E2BIG);
	assert_refused_with(pair->jobs[1].waits[0].handle = BAD_HANDLE, ENOENT);
	assert_refused_with(pair->jobs[1].waits[0].flags = 1, EINVAL);
	assert_refused_with(pair->jobs[1].waits[0].handle = syncobj_create(pair->fd, 0), EINVAL);
	assert_refused_with(pair->jobs[1].waits[0].point = 1, EINVAL);
	assert_refused_with(pair->jobs[1].waits[0] = own_point, EINVAL);
	assert_refused_with(pair->args[0].waits = pair->args[1].signals, EINVAL);

	assert_refused_with(pair->args[1].signals.pointer = BAD_POINTER, EFAULT);
	assert_refused_with(pair->args[1].signals.count = UINT32_MAX, E2BIG);
	assert_refused_with(pair->jobs[1].signals[0].handle = BAD_HANDLE, ENOENT);
	assert_refused_with(pair->jobs[1].signals[0].flags = 1, EINVAL);
	assert_nothing_accepted(pair);
}

/* Moves the elements to a zeroed array with a longer stride. */
static char *widen(struct drm_neptune_array *array, uint32_t stride)
{
	char *wide = subtest_alloc(array->count * stride + 1);

	for (uint32_t i = 0; i < array->count; i++)
		memcpy(wide + i * stride, (char *)(uintptr_t)array->pointer + i * array->stride,
		       array->stride);
	array->pointer = to_user_pointer(wide);
	array->stride = stride;
	return wide;
}

static void test_invalid_stride(struct pair *pair)
{
	struct drm_neptune_array *arrays[] = {
		&pair->submit.jobs, &pair->args[1].bos, &pair->args[1].waits,
		&pair->args[0].signals,
	};

	for (size_t i = 0; i < ARRAY_SIZE(arrays); i++) {
		struct drm_neptune_array *array = arrays[i];
		uint32_t longer = array->stride + sizeof(uint64_t);

		array->stride = 0;
		assert_refused(pair, EINVAL);
		array->stride--;
		assert_refused(pair, EINVAL);
		widen(array, MAX_STRIDE + sizeof(uint64_t));
		assert_refused(pair, EINVAL);
		widen(array, longer)[array->count * longer - 1] = 1;
		assert_refused(pair, E2BIG);
	}
	assert_nothing_accepted(pair);
}

static void test_long_stride(struct pair *pair)
{
	widen(&pair->args[0].bos, 12);
	widen(&pair->args[0].signals, MAX_STRIDE);
	widen(&pair->args[1].waits, 17);
	widen(&pair->submit.jobs, sizeof(pair->args[0]) + sizeof(uint64_t));
	assert_ioctl(pair->fd, SUBMIT, &pair->submit, 0);

	assert_held_back(SECOND);
	igt_assert_eq(__bo_wait(&pair->bo, DRM_NEPTUNE_BO_WAIT_WRITERS, 0), -ETIMEDOUT);
	igt_assert(fence_pending(syncobj_to_fence(pair->fd, pair->timeline, 1)));
	host_do("open %d", FIRST);
	syncobj_finish(pair->fd, pair->timeline, 2);
}

static void test_empty(int fd)
{
	struct drm_neptune_array ignored = { .pointer = BAD_POINTER, .stride = 1 };
	struct drm_neptune_submit nothing = { .jobs = ignored };
	uint32_t done = syncobj_create(fd, 0);
	struct drm_neptune_job args;
	struct job job = { .ring = 1 };
	struct host_log log;

	assert_ioctl(fd, SUBMIT, &nothing, 0);

	job_signal(&job, done, 0);
	args = job_args(&job);
	args.command = 0;
	args.bos = ignored;
	args.waits = ignored;
	igt_assert_eq(__submit_args(fd, &args, 1), 0);
	syncobj_finish(fd, done, 0);

	log = host_log_read();
	igt_assert_eq(host_log_count(&log, &(struct hostctl_command){
					.type = VIRTIO_GPU_CMD_SUBMIT_3D }), 1);
	igt_assert_eq(log.commands[host_log_find(&log, .ring = 1)].size, 0);
}

static void test_fenced_if_needed(int fd)
{
	struct bo bo = bo_create(fd, DRM_NEPTUNE_BO_GUEST, BO_SIZE);
	struct job jobs[] = { marked_job(1, FIRST), marked_job(2, SECOND), marked_job(3, THIRD) };

	job_wait(&jobs[0], syncobj_create(fd, DRM_SYNCOBJ_CREATE_SIGNALED), 0);
	job_read(&jobs[1], &bo);
	job_signal(&jobs[2], syncobj_create(fd, 0), 0);
	jobs_submit(fd, jobs, ARRAY_SIZE(jobs));

	igt_assert_eq(host_wait_finish(FIRST).ring, HOSTCTL_UNFENCED);
	igt_assert_eq(host_wait_finish(SECOND).ring, 2);
	igt_assert_eq(host_wait_finish(THIRD).ring, 3);
}

static void test_wait_in_call(int fd, uint64_t signalled, uint64_t awaited)
{
	struct job jobs[] = { gated_job(0, FIRST), marked_job(1, SECOND) };
	uint32_t between = syncobj_create(fd, 0), done = syncobj_create(fd, 0);

	job_signal(&jobs[0], between, signalled);
	job_wait(&jobs[1], between, awaited);
	job_expect(&jobs[1], FIRST, true);
	job_signal(&jobs[1], done, 0);
	jobs_submit(fd, jobs, ARRAY_SIZE(jobs));

	assert_held_back(SECOND);
	host_do("open %d", FIRST);
	syncobj_finish(fd, done, 0);
}

static void test_binary_reused(int fd)
{
	struct job jobs[] = { gated_job(0, FIRST), gated_job(1, SECOND), marked_job(2, THIRD) };
	uint32_t syncobj = syncobj_create(fd, DRM_SYNCOBJ_CREATE_SIGNALED);

	for (size_t i = 0; i < ARRAY_SIZE(jobs); i++) {
		job_wait(&jobs[i], syncobj, 0);
		job_signal(&jobs[i], syncobj, 0);
	}
	jobs_submit(fd, jobs, ARRAY_SIZE(jobs));

	assert_held_back(SECOND);
	host_do("open %d", FIRST);
	host_wait_arrival(SECOND);
	assert_held_back(THIRD);
	host_do("open %d", SECOND);
	syncobj_finish(fd, syncobj, 0);
	igt_assert(host_has_seen(THIRD));
}

/* A point stands for all the points before it, in this call or an earlier one. */
static void test_timeline_order(int fd, uint32_t submitted_before)
{
	struct job jobs[] = { gated_job(0, FIRST), marked_job(1, SECOND), marked_job(2, THIRD) };
	uint32_t timeline = syncobj_create(fd, 0);

	job_signal(&jobs[0], timeline, 1);
	job_signal(&jobs[1], timeline, 2);
	job_wait(&jobs[2], timeline, 2);
	job_signal(&jobs[2], timeline, 3);
	jobs_submit(fd, jobs, submitted_before);
	jobs_submit(fd, jobs + submitted_before, ARRAY_SIZE(jobs) - submitted_before);

	host_wait_finish(SECOND);
	assert_held_back(THIRD);
	igt_assert_eq_u64(syncobj_point(fd, timeline), 0);
	host_do("open %d", FIRST);
	syncobj_finish(fd, timeline, 3);
}

/* A wait for an early point must not pick up a later one of the same call. */
static void test_timeline_early_point(int fd)
{
	struct job jobs[] = { marked_job(0, FIRST), gated_job(1, SECOND), marked_job(2, THIRD) };
	uint32_t timeline = syncobj_create(fd, 0);

	job_signal(&jobs[0], timeline, 1);
	job_signal(&jobs[1], timeline, 2);
	job_wait(&jobs[2], timeline, 1);
	job_expect(&jobs[2], FIRST, true);
	jobs_submit(fd, jobs, ARRAY_SIZE(jobs));

	host_wait_finish(THIRD);
	igt_assert_eq_u64(syncobj_point(fd, timeline), 1);
}

static void test_many_syncs(int fd)
{
	enum { COUNT = JOB_MAX_REFS, JOIN = COUNT + 1 };
	struct job *jobs = subtest_alloc((COUNT + 1) * sizeof(*jobs)), *join = &jobs[COUNT];

	*join = marked_job(COUNT, JOIN);
	for (int i = 0; i < COUNT; i++) {
		uint32_t syncobj = syncobj_create(fd, 0);

		jobs[i] = gated_job(i, i + 1);
		job_signal(&jobs[i], syncobj, i % 2);
		job_wait(join, syncobj, i % 2);
		job_expect(join, i + 1, true);
		if (i < COUNT / 2)
			job_signal(join, syncobj_create(fd, 0), i % 2);
	}
	jobs_submit(fd, jobs, COUNT + 1);

	host_do("open 1 %d", COUNT / 2 - 1);
	host_do("open %d %d", COUNT / 2 + 1, COUNT);
	assert_held_back(JOIN);
	host_do("open %d", COUNT / 2);
	for (uint32_t i = 0; i < join->num_signals; i++)
		syncobj_finish(fd, join->signals[i].handle, join->signals[i].point);
}

static void test_same_ring(int fd)
{
	struct job first = gated_job(1, FIRST), second = marked_job(1, SECOND);
	uint32_t syncobj = syncobj_create(fd, 0);

	job_signal(&first, syncobj, 1);
	job_submit(fd, &first);
	job_wait(&second, syncobj, 1);
	job_signal(&second, syncobj, 2);
	job_submit(fd, &second);

	igt_assert_eq(host_wait_arrival(SECOND).finished, 0);
	host_do("open %d", FIRST);
	syncobj_finish(fd, syncobj, 2);
}

static void test_other_context(int producer, int consumer)
{
	struct job first = gated_job(0, FIRST), second = marked_job(0, SECOND);
	uint32_t timeline = syncobj_create(producer, 0), imported;

	imported = syncobj_fd_to_handle(consumer, syncobj_handle_to_fd(producer, timeline, 0), 0);
	job_signal(&first, timeline, 1);
	job_submit(producer, &first);
	job_wait(&second, imported, 1);
	job_signal(&second, imported, 2);
	job_submit(consumer, &second);
	syncobj_destroy(consumer, imported);

	assert_held_back(SECOND);
	host_do("open %d", FIRST);
	syncobj_finish(producer, timeline, 2);
}

static void test_one_kick(int fd)
{
	enum { ROUNDS = 9 };
	struct job *jobs = subtest_alloc(BATCH * sizeof(*jobs));
	uint32_t timeline = syncobj_create(fd, 0);
	int single = 0;

	neptune_set_param("fence_kicks", 0);
	for (int round = 0; round < ROUNDS; round++) {
		int64_t heard = host_counter("kicks");
		uint64_t made = neptune_counter("kicks");

		for (int i = 0; i < BATCH; i++) {
			jobs[i] = marked_job(i % 4, i + 1);
			if (i % 2)
				job_signal(&jobs[i], timeline, round * BATCH + i + 1);
		}
		jobs_submit(fd, jobs, BATCH);
		syncobj_finish(fd, timeline, (round + 1) * BATCH);
		single += neptune_counter("kicks") == made + 1 &&
			  host_counter("kicks") == heard + 1;
	}
	/* The console shares the queue, and kicks when its cursor blinks. */
	igt_assert_lt(ROUNDS / 2, single);
}

static void submit_through_signals(const struct bo *shared, uint32_t first_tag, int count)
{
	int fd = neptune_open_context();
	struct bo bo = bo_share(shared, fd);
	uint32_t timeline = syncobj_create(fd, 0);

	for (int i = 0; i < count; i += 2) {
		uint32_t tag = first_tag + i;
		struct job jobs[] = { marked_job(0, tag), marked_job(1, tag + 1) };

		job_read(&jobs[0], &bo);
		job_signal(&jobs[0], timeline, i + 1);
		job_wait(&jobs[1], timeline, i + 1);
		job_signal(&jobs[1], timeline, i + 2);
		signal_storm(200);
		jobs_submit(fd, jobs, ARRAY_SIZE(jobs));
		signal_storm(0);
	}
	syncobj_finish(fd, timeline, count);
}

static void test_signals(int fd)
{
	enum { CLIENTS = 3, JOBS = 64 };
	struct bo bo = bo_create(fd, DRM_NEPTUNE_BO_GUEST, BO_SIZE);
	struct host_log log;

	igt_fork(child, CLIENTS)
		submit_through_signals(&bo, child * JOBS + 1, JOBS);
	igt_waitchildren();

	log = host_log_read();
	for (int tag = 1; tag <= CLIENTS * JOBS; tag++)
		igt_assert_eq(host_log_count(&log, &(struct hostctl_command){ .tag = tag }), 1);
}

static void test_stalled_host(int fd)
{
	enum { CALLS = 12 };
	struct job *jobs = subtest_alloc(BATCH * sizeof(*jobs));
	uint32_t timeline = syncobj_create(fd, 0);
	int point = 0;

	host_do("stall");
	for (int call = 0; call < CALLS; call++) {
		for (int i = 0; i < BATCH; i++) {
			jobs[i] = marked_job(i % 4, ++point);
			job_signal(&jobs[i], timeline, point);
		}
		jobs_submit(fd, jobs, BATCH);
	}
	igt_assert_eq_u64(syncobj_point(fd, timeline), 0);
	host_do("resume");
	syncobj_finish(fd, timeline, point);
}

int igt_main()
{
	static uint32_t before;

	igt_fixture()
		host_require();

	igt_describe("An empty call does nothing, and an empty job is a fence.");
	neptune_subtest("empty")
		test_empty(neptune_open_context());

	igt_describe("A job has a fence on the host only if it lists a buffer or a signal.");
	neptune_subtest("fenced-if-needed")
		test_fenced_if_needed(neptune_open_context());

	igt_describe("A bad call is refused, and none of its jobs is accepted.");
	neptune_subtest("all-or-nothing-call")
		test_invalid_call(pair_create());

	igt_describe("A bad job takes the good one before it down too.");
	neptune_subtest("all-or-nothing-job")
		test_invalid_job(pair_create());

	igt_describe("So does a bad buffer reference.");
	neptune_subtest("all-or-nothing-buffer")
		test_invalid_buffer(pair_create());

	igt_describe("So does a bad wait or signal, or a wait that nothing earlier signals.");
	neptune_subtest("all-or-nothing-sync")
		test_invalid_sync(pair_create());

	igt_describe("So does a bad stride, or an element with bytes that the kernel lacks.");
	neptune_subtest("all-or-nothing-stride")
		test_invalid_stride(pair_create());

	igt_describe("Every array may have a longer stride, if the extra bytes are zero.");
	neptune_subtest("long-stride")
		test_long_stride(pair_create());

	igt_describe("A job waits for a binary syncobj that an earlier job of the call signals.");
	neptune_subtest("wait-in-call-binary")
		test_wait_in_call(neptune_open_context(), 0, 0);

	igt_describe("The same for a timeline point.");
	neptune_subtest("wait-in-call-timeline")
		test_wait_in_call(neptune_open_context(), 1ULL << 40, 1ULL << 40);

	igt_describe("The same for a point below the one that is signalled.");
	neptune_subtest("wait-in-call-lower-point")
		test_wait_in_call(neptune_open_context(), 5, 3);

	igt_describe("Jobs that wait for and signal one binary syncobj form a chain.");
	neptune_subtest("binary-reused")
		test_binary_reused(neptune_open_context());

	for (before = 0; before < 3; before++) {
		igt_describe("A wait for a point is a wait for the earlier points, from any call.");
		neptune_subtest_f("timeline-order-%u", before)
			test_timeline_order(neptune_open_context(), before);
	}

	igt_describe("A wait for a point is no wait for later points.");
	neptune_subtest("timeline-early-point")
		test_timeline_early_point(neptune_open_context());

	igt_describe("A job waits for all of many syncobjs, and signals all of many.");
	neptune_subtest("many-syncs")
		test_many_syncs(neptune_open_context());

	igt_describe("A job does not wait in the guest for a fence of its own ring.");
	neptune_subtest("same-ring")
		test_same_ring(neptune_open_context());

	igt_describe("Two contexts order their jobs through a shared timeline.");
	neptune_subtest("other-context")
		test_other_context(neptune_open_context(), neptune_open_context());

	igt_describe("A call of 32 jobs notifies the host once.");
	neptune_subtest("one-kick")
		test_one_kick(neptune_open_context());

	igt_describe("Under a rain of signals, every job reaches the host exactly once.");
	neptune_subtest("signals")
		test_signals(neptune_open_context());

	igt_describe("SUBMIT returns though the host takes nothing and the queue is full.");
	neptune_subtest("stalled-host")
		test_stalled_host(neptune_open_context());
}
