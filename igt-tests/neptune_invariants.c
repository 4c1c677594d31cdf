// SPDX-License-Identifier: GPL-2.0-only
#include "event.h"
#include "kms.h"
#include "neptune_test.h"

IGT_TEST_DESCRIPTION("The ordering rules that the driver keeps, numbered as in its manual.");

/* More than the control queue has slots. */
#define QUEUE_SIZE	256
#define OVERFLOW	300

#define SIDE		32

enum { FIRST = 1, SECOND, THIRD, FOURTH };

static void assert_rising(const int *positions, size_t count)
{
	for (size_t i = 1; i < count; i++)
		igt_assert_f(positions[i - 1] < positions[i], "command %zu came too early\n", i);
}

#define assert_in_order(...) \
	assert_rising((int[]){ __VA_ARGS__ }, ARRAY_SIZE(((int[]){ __VA_ARGS__ })))

static void test_context_order(int fd)
{
	struct bo texture = texture_create(fd, SIDE, SIDE);
	struct gate gate = gate_create();
	struct job first = marked_job(0, FIRST), second = marked_job(1, SECOND);
	struct job third = marked_job(RINGLESS, THIRD), fourth = marked_job(2, FOURTH);
	struct host_log log;
	int fence;

	job_hold(&first, fd, gate.fence);
	job_exec(fd, &first);
	job_exec(fd, &second);
	igt_assert_eq(__bo_transfer(&texture, DRM_IOCTL_VIRTGPU_TRANSFER_TO_HOST, SIDE, SIDE), 0);
	job_exec(fd, &third);
	igt_assert_eq(__bo_transfer(&texture, DRM_IOCTL_VIRTGPU_TRANSFER_FROM_HOST, SIDE, SIDE), 0);
	fence = job_exec_fenced(fd, &fourth);
	assert_held_back(SECOND);

	gate_open(&gate);
	assert_fence_ok(fence);
	log = host_log_read();
	assert_in_order(host_log_find(&log, .tag = FIRST),
			host_log_find(&log, .tag = SECOND),
			host_log_find(&log, .type = VIRTIO_GPU_CMD_TRANSFER_TO_HOST_3D),
			host_log_find(&log, .tag = THIRD),
			host_log_find(&log, .type = VIRTIO_GPU_CMD_TRANSFER_FROM_HOST_3D),
			host_log_find(&log, .tag = FOURTH));
}

static void test_behind_submit(int fd)
{
	struct gate gate = gate_create();
	struct job first = blocked_job(fd, 3, FIRST, gate.fence), second = marked_job(0, SECOND);
	int fence;

	job_submit(fd, &first);
	job_expect(&second, FIRST, false);
	fence = job_exec_fenced(fd, &second);
	assert_held_back(SECOND);
	gate_open(&gate);
	assert_fence_ok(fence);
}

/* Jobs with commands keep their place even when they have to wait for a slot. */
static void test_order_without_slots(int fd)
{
	struct job gated = gated_job(1, 1);
	int fence;

	job_exec_fenced(fd, &gated);
	for (int tag = 2; tag <= OVERFLOW; tag++) {
		struct job job = marked_job(tag % 3, tag);

		job_expect(&job, tag - 1, false);
		fence = job_exec_fenced(fd, &job);
	}
	host_do("open 1");
	assert_fence_ok(fence);
}

static void test_fence_only_overtaken(int fd)
{
	struct events events = events_create(fd, OVERFLOW, 1, job_exec_fenced);
	struct job unfenced = marked_job(0, FIRST), ringless = marked_job(RINGLESS, SECOND);

	job_exec(fd, &unfenced);
	job_expect(&ringless, FIRST, false);
	job_exec_run(fd, &ringless);
	igt_assert_eq(events_pending(&events), OVERFLOW);
	events_finish(fd, &events);
}

static void test_other_context_follows(int producer, int consumer)
{
	struct bo bo = blob_create(producer, VIRTGPU_BLOB_MEM_HOST3D, BO_SIZE);
	struct bo shared = bo_share(&bo, consumer);
	struct job first = gated_job(0, FIRST), second = marked_job(0, SECOND);
	struct gate gate = gate_create();
	int fence;

	job_write(&first, &bo);
	job_hold(&first, producer, gate.fence);
	fence = job_exec_fenced(producer, &first);
	job_write(&second, &shared);
	job_expect(&second, FIRST, false);
	job_exec(consumer, &second);
	assert_held_back(SECOND);

	/* Being sent is enough: from there on the host keeps the order. */
	gate_open(&gate);
	host_wait_arrival(SECOND);
	igt_assert(fence_pending(fence));
}

static void test_flip_follows(void)
{
	struct head *head = head_open();
	struct fb shown = fb_create(head->kms, IMAGE_HOST_BLOB, 1);
	struct fb next = fb_create(head->kms, IMAGE_HOST_BLOB, 2);
	struct gate gate = gate_create();
	struct job job = marked_job(0, FIRST);
	struct host_log log;

	subtest_allow_leftovers();
	head_show(head, &shown);
	host_do("clear");
	job_write(&job, &next.image.bo);
	job_hold(&job, next.image.bo.fd, gate.fence);
	job_exec(next.image.bo.fd, &job);
	head_start_flip(head, &next);
	assert_held_back(FIRST);
	igt_assert_eq(head_get(head, "resource"), shown.image.bo.resource);

	gate_open(&gate);
	kms_wait_flip(head->kms);
	log = host_log_read();
	assert_in_order(host_log_find(&log, .tag = FIRST),
			host_log_find(&log, .type = VIRTIO_GPU_CMD_RESOURCE_FLUSH,
				      .resource = next.image.bo.resource));
}

static void test_ring_order(int fd)
{
	struct gate gate = gate_create();
	struct job jobs[] = {
		blocked_job(fd, 1, FIRST, gate.fence), marked_job(1, SECOND), marked_job(1, THIRD),
	};
	int fence;

	job_expect(&jobs[1], FIRST, false);
	job_expect(&jobs[2], SECOND, false);
	jobs_submit(fd, jobs, 2);
	fence = job_submit_fenced(fd, &jobs[2]);
	assert_held_back(SECOND);
	igt_assert(!host_has_seen(THIRD));

	gate_open(&gate);
	assert_fence_ok(fence);
}

static void test_blocked_ring(int fd)
{
	struct gate gate = gate_create();
	struct job in_guest = blocked_job(fd, 0, FIRST, gate.fence), on_host = gated_job(1, SECOND);
	int fences[] = { job_submit_fenced(fd, &in_guest), job_submit_fenced(fd, &on_host) };

	for (int ring = 2; ring < NUM_RINGS; ring++)
		job_run(fd, &(struct job){ .ring = ring });
	igt_assert(fence_pending(fences[0]) && fence_pending(fences[1]));

	gate_open(&gate);
	assert_fence_ok(fences[0]);
	igt_assert(fence_pending(fences[1]));
}

/* The host counts the use of a context or resource that it lacks as a violation. */
static void test_create_first(void)
{
	int fd, other = neptune_open_context(), fences[2];
	struct job own = {}, foreign = {};
	struct bo bo, shared;

	host_do("stall");
	fd = virtgpu_open_context(0);
	while (!neptune_counter("backlog"))
		blob_create(fd, VIRTGPU_BLOB_MEM_HOST3D, getpagesize());
	bo = blob_create(fd, VIRTGPU_BLOB_MEM_HOST3D, getpagesize());
	shared = bo_share(&bo, other);
	job_use(&own, &bo);
	job_use(&foreign, &shared);
	fences[0] = job_exec_fenced(fd, &own);
	fences[1] = job_submit_fenced(other, &foreign);

	host_do("resume");
	assert_fence_ok(fences[0]);
	assert_fence_ok(fences[1]);
}

/* Wine's jobs do not list the buffers that they use. */
static void test_teardown_last(int fd)
{
	struct bo bo = bo_create(fd, DRM_NEPTUNE_BO_HOST, BO_SIZE);
	struct gate gate = gate_create();
	struct job job = blocked_job(fd, 1, FIRST, gate.fence);
	int64_t context = host_get("id", "context torn-down");
	struct host_log log;
	int newcomer;

	job_use(&job, &bo);
	job_submit(fd, &job);
	bo_close(&bo);
	close(fd);

	newcomer = neptune_open_plain_context("newcomer");
	igt_assert_neq(host_get("id", "context newcomer"), context);
	igt_assert_neq(bo_create(newcomer, DRM_NEPTUNE_BO_HOST, BO_SIZE).resource, bo.resource);
	assert_held_back(FIRST);
	igt_assert_eq(host_get("contexts", "resource %u", bo.resource), 1);

	gate_open(&gate);
	wait_until(!host_has_resource(bo.resource));
	wait_until(hostctl_get("id", "context torn-down") == -EINVAL);
	log = host_log_read();
	assert_in_order(host_log_find(&log, .tag = FIRST),
			host_log_find(&log, .type = VIRTIO_GPU_CMD_RESOURCE_UNREF,
				      .resource = bo.resource));
	assert_in_order(host_log_find(&log, .tag = FIRST),
			host_log_find(&log, .type = VIRTIO_GPU_CMD_CTX_DESTROY,
				      .context = context));
}

static void test_unref_after_job(int fd)
{
	struct bo bo = bo_create(fd, DRM_NEPTUNE_BO_GUEST, BO_SIZE);
	int64_t late_uses = host_counter("late_uses");
	struct job job = gated_job(0, FIRST);

	job_fill(&job, &bo, 1);
	job_write(&job, &bo);
	job_submit(fd, &job);
	bo_close(&bo);
	host_sync();
	igt_assert(host_has_resource(bo.resource));

	host_do("open %d", FIRST);
	wait_until(!host_has_resource(bo.resource));
	igt_assert_eq(host_counter("late_uses"), late_uses);
}

static void test_mmap_waits(int fd)
{
	bool *returned = mmap(NULL, sizeof(*returned), PROT_READ | PROT_WRITE,
			      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct bo bo;

	host_do("stall");
	bo = blob_create(fd, VIRTGPU_BLOB_MEM_HOST3D, BO_SIZE);
	igt_fork(child, 1) {
		bo_map(&bo);
		*returned = true;
		igt_assert_eq(host_get("mapped", "resource %u", bo.resource), 1);
	}
	igt_assert(!poll_until(*returned, 200));
	host_do("resume");
	igt_waitchildren();
	munmap(returned, sizeof(*returned));
}

/* The host's log has the events' fences and no others: each once, in order. */
static void assert_fences_paired(const struct events *events)
{
	int64_t newest[NUM_RINGS] = {};
	struct host_log log = host_log_read();
	int count = 0;

	for (struct hostctl_command *cmd = log.commands; cmd < log.commands + log.count; cmd++) {
		if (cmd->ring < FIRST_EVENT_RING)
			continue;
		igt_assert_lt_u64(newest[cmd->ring], cmd->fence);
		newest[cmd->ring] = cmd->fence;
		count++;
	}
	igt_assert_eq(count, events->count);
}

static void test_events_pair(int fd, int (*submit)(int fd, const struct job *job))
{
	/* Enough that the later ones wait for a slot. */
	enum { COUNT = 80, RINGS = 2 };
	struct events events = events_create(fd, COUNT, RINGS, submit);

	for (int ring = RINGS - 1; ring >= 0; ring--) {
		for (int i = ring; i < COUNT; i += RINGS) {
			igt_assert_f(fence_pending(events.fences[i]), "fence %d is early\n", i);
			events_fire(&events, i);
			assert_fence_ok(events.fences[i]);
		}
	}
	assert_fences_paired(&events);
}

static void test_events_none_added(int fd)
{
	struct events events = events_create(fd, 4, 1, job_submit_fenced);
	struct bo bo = bo_create(fd, DRM_NEPTUNE_BO_HOST, BO_SIZE);
	struct job unfenced = marked_job(FIRST_EVENT_RING, FIRST);
	int64_t contexts = host_counter("contexts");

	job_submit(fd, &unfenced);
	job_exec(fd, &unfenced);
	bo_close(&bo);
	close(fd);
	for (int i = 0; i < events.count; i++) {
		events_fire(&events, i);
		assert_fence_ok(events.fences[i]);
	}
	wait_until(host_counter("contexts") < contexts);
	assert_fences_paired(&events);
}

static void test_events_unwatched(int fd)
{
	struct events events = events_create(fd, OVERFLOW, 2, job_exec_fenced);

	/* Nobody holds these fences now, and still each must use up its event. */
	for (int i = 0; i < events.count - 2; i++) {
		close(events.fences[i]);
		events.fences[i] = events.fences[events.count - 1 - i % 2];
	}
	igt_assert_eq(events_pending(&events), events.count);
	events_finish(fd, &events);
	assert_fences_paired(&events);
}

static void assert_client_works(int fd)
{
	struct bo bo = bo_create(fd, DRM_NEPTUNE_BO_HOST, BO_SIZE);
	struct job job = { .ring = 0 };

	job_fill(&job, &bo, 1);
	job_run(fd, &job);
	assert_words(bo_map(&bo), bo.size, 1);
}

static void test_slot_budget(void)
{
	enum { CLIENTS = 12 };
	struct events events[CLIENTS];
	int fds[CLIENTS];

	for (int i = 0; i < CLIENTS; i++) {
		fds[i] = neptune_open_context();
		events[i] = events_create(fds[i], 2 * NUM_EVENT_RINGS, NUM_EVENT_RINGS,
					  job_submit_fenced);
	}
	host_sync();
	igt_assert_lt(host_counter("slots"), QUEUE_SIZE);

	assert_client_works(neptune_open_context());
	for (int i = 0; i < CLIENTS; i++) {
		assert_client_works(fds[i]);
		igt_assert_eq(events_pending(&events[i]), events[i].count);
	}
	for (int i = 0; i < CLIENTS; i++)
		events_fire_all(fds[i], &events[i]);
	for (int i = 0; i < CLIENTS; i++)
		events_wait(&events[i]);
}

static void test_oldest_first(int fd)
{
	struct events flood = events_create(fd, OVERFLOW, 1, job_submit_fenced);

	for (int ring = FIRST_EVENT_RING + 1; ring < NUM_RINGS; ring++) {
		struct job arm = {};
		uint64_t token = ~0ULL - ring;
		int fence;

		job_register_event(&arm, token);
		job_arm_event(&arm, token, ring);
		job_run(fd, &arm);
		fence = job_submit_fenced(fd, &(struct job){ .ring = ring });
		host_do("fire %#" PRIx64, token);
		assert_fence_ok(fence);
	}
	igt_assert_eq(events_pending(&flood), OVERFLOW);
	events_finish(fd, &flood);
}

static void test_signal_order(void)
{
	enum { COUNT = 16, BAD = 5 };
	int fd = virtgpu_open_context(1 << 1), fences[COUNT];
	struct drm_event events[2 * COUNT];

	host_do("reorder %d", COUNT);
	for (int i = 0; i < COUNT; i++) {
		struct job job = { .ring = 1 };

		if (i == BAD)
			job_fail(&job, 0);
		fences[i] = job_exec_fenced(fd, &job);
	}

	for (int i = 0; i < COUNT; i++) {
		assert_fence_error(fences[i], i == BAD ? EIO : 0);
		if (i)
			igt_assert_lte_u64(sync_fence_timestamp(fences[i - 1]),
					   sync_fence_timestamp(fences[i]));
	}
	host_sync();
	igt_assert_eq(read(fd, events, sizeof(events)), COUNT * sizeof(events[0]));
}

/* Nobody waits in the driver, and the host looks at its fences only now and then. */
static void test_signal_unattended(int fd)
{
	struct job job = {};
	int fence;

	host_do("set poll_ms=50");
	job_delay(&job, 10 * USEC_PER_MSEC, 0);
	fence = job_submit_fenced(fd, &job);
	wait_until(!fence_pending(fence));
	assert_fence_ok(fence);
}

static void test_drain(int fd)
{
	struct events events = events_create(fd, 1, 1, job_submit_fenced);
	struct job job = gated_job(1, FIRST);
	int fence = job_submit_fenced(fd, &job);
	int64_t context = host_wait_arrival(FIRST).context;

	close(fd);
	host_sync();
	igt_assert_eq(host_get("fences", "context %" PRId64, context), 2);

	host_do("open %d", FIRST);
	assert_fence_ok(fence);
	host_sync();
	igt_assert_eq(host_get("fences", "context %" PRId64, context), 1);

	events_fire(&events, 0);
	assert_fence_ok(events.fences[0]);
	wait_until(hostctl_get("id", "context %" PRId64, context) == -EINVAL);
}

static void test_drain_many(void)
{
	enum { CLIENTS = 10, FENCES = OVERFLOW / CLIENTS };
	int64_t contexts = host_counter("contexts");

	igt_fork(child, CLIENTS) {
		int fd = neptune_open_context();
		struct job job = gated_job(1, FIRST);

		for (int i = 0; i < FENCES; i++)
			job_submit_fenced(fd, &job);
	}
	igt_waitchildren();
	igt_assert_lte(CLIENTS, host_counter("contexts"));

	host_do("open %d", FIRST);
	wait_until(host_counter("contexts") <= contexts);
	host_wait_counter("fences", 0);
	host_wait_counter("slots", 0);
	neptune_wait_counter("fence_slots_used", 0);
}

int igt_main()
{
	igt_fixture()
		host_require();

	igt_describe("A virtgpu client's jobs and transfers keep their order across rings.");
	neptune_subtest("1-context-order")
		test_context_order(virtgpu_open_context(0));

	igt_describe("EXECBUFFER follows the context's earlier Neptune jobs too.");
	neptune_subtest("1-behind-submit")
		test_behind_submit(neptune_open_context());

	igt_describe("A virtgpu client's jobs keep their order when slots run out.");
	neptune_subtest("1-order-without-slots")
		test_order_without_slots(virtgpu_open_context(0));

	igt_describe("Other rings overtake a fence-only job that waits for a slot.");
	neptune_subtest("1-fence-only-overtaken")
		test_fence_only_overtaken(virtgpu_open_context(0));

	igt_describe("Another context follows the unsent jobs that list its buffer.");
	neptune_subtest("1-other-context-follows")
		test_other_context_follows(virtgpu_open_context(0), virtgpu_open_context(0));

	igt_describe("A flip follows the unsent jobs that list its buffer.");
	neptune_subtest("1-flip-follows")
		test_flip_follows();

	igt_describe("A Neptune job stays behind a blocked one of its ring.");
	neptune_subtest("2-ring-order")
		test_ring_order(neptune_open_context());

	igt_describe("A ring that is blocked, in the guest or on the host, blocks no other.");
	neptune_subtest("2-blocked-ring")
		test_blocked_ring(neptune_open_plain_context(""));

	igt_describe("Creates and attaches go before later jobs, even through a full queue.");
	neptune_subtest("3-create-first")
		test_create_first();

	igt_describe("Detach, unref, context destroy and id reuse follow an unsent job.");
	neptune_subtest("3-teardown-last")
		test_teardown_last(neptune_open_plain_context("torn-down"));

	igt_describe("A closed buffer stays on the host while a job that lists it runs.");
	neptune_subtest("3-unref-after-job")
		test_unref_after_job(neptune_open_context());

	igt_describe("mmap() returns only once the host has the blob.");
	neptune_subtest("3-mmap-waits")
		test_mmap_waits(virtgpu_open_context(0));

	igt_describe("Each event signals its own fence, and no other.");
	neptune_subtest("4-events-pair")
		test_events_pair(neptune_open_context(), job_submit_fenced);

	igt_describe("The same through EXECBUFFER.");
	neptune_subtest("4-events-pair-execbuffer")
		test_events_pair(virtgpu_open_context(0), job_exec_fenced);

	igt_describe("Unfenced jobs and teardown add no fence to an event ring.");
	neptune_subtest("4-none-added")
		test_events_none_added(neptune_open_context());

	igt_describe("Event fences that nobody holds any more still reach the host.");
	neptune_subtest("4-none-dropped")
		test_events_unwatched(virtgpu_open_context(0));

	igt_describe("Many clients' slow fences leave slots for ring 0, resources and newcomers.");
	neptune_subtest("5-slot-budget")
		test_slot_budget();

	igt_describe("The oldest fence of each ring gets past another ring's backlog.");
	neptune_subtest("5-oldest-first")
		test_oldest_first(neptune_open_context());

	igt_describe("Fences signal once, in ring order, with their error, however replies come.");
	neptune_subtest("6-signal-order")
		test_signal_order();

	igt_describe("A fence signals though nobody waits for it.");
	neptune_subtest("6-signal-unattended")
		test_signal_unattended(neptune_open_context());

	igt_describe("close() returns at once, and the context goes after its last fence.");
	neptune_subtest("7-drain")
		test_drain(neptune_open_context());

	igt_describe("Clients that exit with fences pending lose no slot.");
	neptune_subtest("7-no-slot-lost")
		test_drain_many();
}
