// SPDX-License-Identifier: GPL-2.0-only
#include <glob.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "kms.h"
#include "screen.h"
#include "uevent.h"
#include "workload.h"

IGT_TEST_DESCRIPTION("Hung rings, lost interrupts, a broken device and clients that vanish.");

#define COREDUMPS	"/sys/class/devcoredump/devcd*/data"
/* Long enough for a watchdog that was going to ban a context to have done so. */
#define OVERDUE_US	(4 * SHORT_TIMEOUT_MS * USEC_PER_MSEC)
#define EVENT_RINGS	(NUM_RINGS - FIRST_EVENT_RING)
/* The lines of one kind that the driver logs in five seconds. */
#define LOG_BURST	10
#define RESET_NICE	12

/* Reads and dismisses the oldest dump. The caller frees it. */
static char *take_coredump(void)
{
	char *text = NULL;
	glob_t found;

	if (glob(COREDUMPS, 0, NULL, &found))
		return NULL;
	text = igt_sysfs_get(AT_FDCWD, found.gl_pathv[0]);
	igt_sysfs_set(AT_FDCWD, found.gl_pathv[0], "1");
	globfree(&found);
	return text;
}

/* A device has one dump at a time, and dismissing it takes a moment. */
static bool no_coredump_left(void)
{
	char *text = take_coredump();
	bool none = !text;

	free(text);
	return none;
}

static int submit_hang(int fd, int ring)
{
	struct job job = { .ring = ring };

	job_hang(&job);
	return ring == RINGLESS ? job_exec_fenced(fd, &job) : job_submit_fenced(fd, &job);
}

static void test_timeout(void)
{
	int guilty = neptune_open(), innocent = neptune_open_context();
	struct job behind = { .ring = 1 }, dependent = { .ring = 1 };
	uint64_t resets = neptune_counter("resets");
	int hung, queued, waiting;
	char *dump;

	wait_until(no_coredump_left());
	igt_assert_eq(__neptune_ctx_create(guilty, TESTDEV_CAPSET_NEPTUNE, NUM_RINGS, "guilty"), 0);
	neptune_set_param("job_timeout_ms", SHORT_TIMEOUT_MS);
	igt_assert_eq(neptune_limits(guilty).job_timeout_ms, SHORT_TIMEOUT_MS);

	host_do("stall");
	hung = submit_hang(guilty, 1);
	queued = job_submit_fenced(guilty, &behind);
	job_wait(&dependent, syncobj_from_fence(innocent, hung), 0);
	waiting = job_submit_fenced(innocent, &dependent);
	host_do("resume");

	assert_fence_error(hung, ETIMEDOUT);
	assert_fence_error(queued, ETIMEDOUT);
	igt_assert_eq(neptune_ctx_state(guilty).state, DRM_NEPTUNE_CTX_TIMED_OUT);
	igt_assert_eq(__jobs_submit(guilty, &behind, 1), -EIO);
	igt_assert_eq(__job_exec(guilty, &behind), -EIO);

	assert_fence_ok(waiting);
	igt_assert_eq(neptune_ctx_state(innocent).state, DRM_NEPTUNE_CTX_HEALTHY);
	igt_assert_eq_u64(neptune_counter("resets"), resets);

	wait_until((dump = take_coredump()));
	igt_assert_f(strstr(dump, "guilty"), "the dump does not name the context:\n%s\n", dump);
	free(dump);

	/* A late answer changes nothing. */
	host_do("release");
	host_wait_counter("fences", 0);
	assert_device_works();
	assert_fence_error(hung, ETIMEDOUT);
}

static void test_timeout_ringless(bool host_recovers)
{
	int guilty = virtgpu_open_context(0), innocent = virtgpu_open_context(0);
	struct job job = { .ring = RINGLESS };
	int hung, behind;

	neptune_set_param("job_timeout_ms", SHORT_TIMEOUT_MS);
	hung = submit_hang(guilty, RINGLESS);
	behind = job_exec_fenced(innocent, &job);
	assert_fence_error(hung, ETIMEDOUT);

	if (host_recovers) {
		neptune_set_param("job_timeout_ms", 0);
		host_do("release");
	}
	assert_fence_error(behind, (host_recovers ? 0 : ECANCELED));
	igt_assert_eq(neptune_ctx_state(innocent).state,
		      host_recovers ? DRM_NEPTUNE_CTX_HEALTHY : DRM_NEPTUNE_CTX_LOST);
	job_exec_run(virtgpu_open_context(0), &job);
}

static void test_timeout_off(void)
{
	int fd = neptune_open_context(), fence;

	neptune_set_param("job_timeout_ms", 0);
	fence = submit_hang(fd, 1);
	usleep(OVERDUE_US);
	igt_assert(fence_pending(fence));
	host_do("release");
	assert_fence_ok(fence);
}

/* The host keeps the time here, so a slow guest cannot make a job overdue. */
static void test_timeout_progress(void)
{
	const int timeout_ms = 1000, job_ms = 100;
	struct job slow = { .ring = 1 }, dependent = { .ring = 2 };
	int fd = neptune_open_context();
	uint32_t syncobj = syncobj_create(fd, 0);

	neptune_set_param("job_timeout_ms", timeout_ms);
	job_delay(&slow, job_ms * USEC_PER_MSEC, 0);
	job_signal(&slow, syncobj, 0);
	for (int ms = 0; ms < 2 * timeout_ms; ms += job_ms)
		job_submit(fd, &slow);
	job_wait(&dependent, syncobj, 0);
	job_run(fd, &dependent);
	igt_assert_eq(neptune_ctx_state(fd).state, DRM_NEPTUNE_CTX_HEALTHY);
}

static void time_out_contexts(int count)
{
	int *fences = subtest_alloc(count * sizeof(*fences));

	neptune_set_param("job_timeout_ms", 0);
	for (int i = 0; i < count; i++)
		fences[i] = submit_hang(neptune_open_context(), 1);
	neptune_set_param("job_timeout_ms", SHORT_TIMEOUT_MS);
	for (int i = 0; i < count; i++)
		assert_fence_error(fences[i], ETIMEDOUT);
	release_all_jobs();
}

static bool timeout_is_logged(int log)
{
	time_out_contexts(1);
	return kernel_log_count(log, "timed out");
}

static void test_timeout_log(void)
{
	int log = kernel_log_open(), warnings = kernel_log_open();

	/* These may straddle two of the rate limit's periods. */
	time_out_contexts(3 * LOG_BURST);
	igt_assert_lte(kernel_log_count(log, "timed out"), 2 * LOG_BURST);

	wait_until(timeout_is_logged(log));
	igt_assert_eq(kernel_log_count(warnings, "suppressed"), 0);
}

static void test_lost_interrupt(void)
{
	struct job job = {};
	int log, fd;

	/* The line is logged once for each bind. */
	neptune_rebind();
	fd = neptune_open_context();
	log = kernel_log_open();
	job_delay(&job, USEC_PER_MSEC, 0);

	host_do("drop-interrupts all");
	job_run(fd, &job);
	job_run(fd, &job);
	host_do("drop-interrupts 0");

	igt_assert_neq_u64(neptune_counter("lost_interrupts"), 0);
	igt_assert_eq(kernel_log_count(log, "lost interrupt"), 1);
	igt_assert_eq(neptune_ctx_state(fd).state, DRM_NEPTUNE_CTX_HEALTHY);
}

static void break_virtqueue(void)
{
	igt_emit_ignore_dmesg_regex("id [0-9]+ (out of range|is not a head)");
	host_do("bad-used-id");
}

static void test_reset(void (*cause)(void))
{
	struct victim victim = victim_create();
	uint32_t resets = neptune_device(victim.fd).resets;
	struct job job = {};
	int fd, uevents = uevents_open();
	struct bo shared;

	console_paint(SCREEN_ORANGE);
	screen_expect(SCREEN_ORANGE);
	cause();
	wait_until(neptune_device(victim.fd).resets == resets + 1);

	victim_assert_lost(&victim);
	assert_reset_announced(uevents);
	screen_expect(SCREEN_ORANGE);
	console_paint(SCREEN_TEAL);
	screen_expect(SCREEN_TEAL);
	assert_device_works();

	/* The host knows the guest's pages again. */
	fd = neptune_open_context();
	shared = bo_share(&victim.guest, fd);
	job_fill(&job, &shared, ~PATTERN);
	job_run(fd, &job);
	assert_words(victim.guest_map, BO_SIZE, ~PATTERN);
}

static void assume_unknown_host(void)
{
	rebind_with("identity=unknown extension=off");
	subtest_allow_leftovers();
}

static void test_unknown_host_hang(void)
{
	struct job job = { .ring = RINGLESS };
	int64_t pings;
	int hung, behind;

	assume_unknown_host();
	pings = host_counter("get_display_info");
	hung = submit_hang(virtgpu_open_context(0), RINGLESS);
	behind = job_exec_fenced(virtgpu_open_context(0), &job);
	neptune_set_param("job_timeout_ms", SHORT_TIMEOUT_MS);

	assert_fence_error(submit_hang(neptune_open_context(), 1), ETIMEDOUT);
	igt_assert_eq(host_counter("get_display_info"), pings);
	assert_fence_error(hung, ETIMEDOUT);
	assert_fence_error(behind, ETIMEDOUT);
	igt_assert_eq_u64(neptune_counter("resets"), 0);
	release_all_jobs();
	assert_device_works();
}

static void test_unknown_host_stall(void)
{
	const int timeout_ms = 1500;
	int fd, fence;

	assume_unknown_host();
	fd = neptune_open_context();
	neptune_set_param("job_timeout_ms", timeout_ms);
	host_do("stall");
	job_submit(fd, &(struct job){});
	fence = job_submit_fenced(fd, &(struct job){});
	usleep(3 * timeout_ms * USEC_PER_MSEC);
	host_do("resume");
	assert_fence_ok(fence);
}

static void test_unknown_host_broken_queue(void)
{
	int fence;

	assume_unknown_host();
	fence = submit_hang(neptune_open_context(), 1);
	host_sync();
	break_virtqueue();
	neptune_set_param("job_timeout_ms", SHORT_TIMEOUT_MS);
	assert_fence_error(fence, ETIMEDOUT);
	igt_assert_eq_u64(neptune_counter("resets"), 0);
	neptune_reset();
}

static void test_reset_under_load(void)
{
	const int resets = 4;
	struct screen screen = screen_open();
	uint32_t framebuffers[] = {
		screen_show(&screen, SCREEN_ORANGE), screen_framebuffer(&screen, SCREEN_TEAL),
	};
	struct load *load = load_start(3);

	for (int i = 0; i < resets; i++) {
		screen_flip(&screen, framebuffers[i % 2]);
		neptune_reset();
		screen_wait_flip(&screen);
		load_wait_progress(load);
	}
	load_stop(load);
	screen_expect(SCREEN_TEAL);
}

static void reset_on_busy_cpus(void)
{
	struct client *resetter = client_alloc();
	bool *done = shared_alloc(sizeof(*done));

	igt_fork(spinner, sysconf(_SC_NPROCESSORS_ONLN))
		while (!__atomic_load_n(done, __ATOMIC_RELAXED))
			;
	client_fork(resetter) {
		setpriority(PRIO_PROCESS, 0, RESET_NICE);
		neptune_reset();
		__atomic_store_n(done, true, __ATOMIC_RELAXED);
	}
	igt_waitchildren();
}

/* A reset ends all these buffers at once, and their workers have to wait for it. */
static void test_reset_many_buffers(void)
{
	const unsigned int buffers = 200;
	struct usage before = usage_now();
	int fd = neptune_open_context(), kept = neptune_open_context(), threads;

	/* Creating the guest's buffers again makes the reset last. */
	for (unsigned int i = 0; i < buffers; i++) {
		blob_create(fd, VIRTGPU_BLOB_MEM_HOST3D, PAGE);
		blob_create(kept, VIRTGPU_BLOB_MEM_GUEST, PAGE);
	}
	host_sync();
	threads = count_threads();

	host_do("stall");
	close(fd);
	wait_until(neptune_counter("backlog") + neptune_counter("slots_used") >= 2 * buffers);
	reset_on_busy_cpus();
	host_do("resume");
	close(kept);
	assert_usage_returns(&before);
	igt_assert_lte(count_threads(), threads + SPARE_THREADS);
}

static void test_ids_across_bind(void)
{
	int fd = neptune_open_context();
	struct bo before = bo_create(fd, DRM_NEPTUNE_BO_HOST, PAGE);

	neptune_rebind();
	igt_assert_lt(before.resource,
		      bo_create(neptune_open_context(), DRM_NEPTUNE_BO_HOST, PAGE).resource);
}

/* Leaves a fence on each event ring, which the host parks for want of an ARM. */
static void abandon_fences(bool killed)
{
	struct client *client = client_alloc();

	client_fork(client) {
		int fd = neptune_open_context();

		for (int ring = FIRST_EVENT_RING; ring < NUM_RINGS; ring++)
			job_exec_fenced(fd, &(struct job){ .ring = ring });
		if (killed)
			raise(SIGSTOP);
	}
	if (killed) {
		siginfo_t info;

		igt_assert_eq(waitid(P_PID, client->pid, &info, WSTOPPED | WEXITED | WNOWAIT), 0);
		client_kill(client);
	} else {
		client_finish(client);
	}
}

static void test_exit_with_fences(void)
{
	uint64_t slots = neptune_counter("slots"), resets = neptune_counter("resets");
	struct usage before = usage_now();

	for (uint64_t i = 0; i <= slots / EVENT_RINGS; i++)
		abandon_fences(i % 2);
	assert_device_works();

	release_all_jobs();
	assert_usage_returns(&before);
	igt_assert_eq_u64(neptune_counter("resets"), resets);
}

int igt_main()
{
	igt_fixture()
		host_require();

	igt_describe("A hung ring fails with ETIMEDOUT, bans its context alone and leaves a dump.");
	neptune_subtest("timeout")
		test_timeout();

	igt_describe("A context that is stuck behind another's ringless job is not blamed.");
	neptune_subtest("timeout-ringless")
		test_timeout_ringless(true);

	igt_describe("If that job never ends, a reset frees the timeline for new clients.");
	neptune_subtest("timeout-ringless-for-good")
		test_timeout_ringless(false);

	igt_describe("A job timeout of 0 lets a job take its time.");
	neptune_subtest("timeout-off")
		test_timeout_off();

	igt_describe("Neither a long queue that moves nor waiting in the guest counts as a hang.");
	neptune_subtest("timeout-progress")
		test_timeout_progress();

	igt_describe("Many timeouts cause few log lines and no warning; later ones are logged.");
	neptune_subtest("timeout-log")
		test_timeout_log();

	igt_describe("Replies without an interrupt are found, and logged once.");
	neptune_subtest("lost-interrupt")
		test_lost_interrupt();

	igt_describe("A reset loses old contexts, brings the console back and admits new clients.");
	neptune_subtest("reset")
		test_reset(neptune_reset);

	igt_describe("A host that breaks the virtqueue gets such a reset.");
	neptune_subtest("broken-queue")
		test_reset(break_virtqueue);

	igt_describe("An unknown host gets no ping and no reset, yet its hung fences end.");
	neptune_subtest("unknown-host-hang")
		test_unknown_host_hang();

	igt_describe("Without pings, an unanswered request shows that the whole host has stalled.");
	neptune_subtest("unknown-host-stall")
		test_unknown_host_stall();

	igt_describe("An unknown host that breaks the virtqueue is not reset, and its fences end.");
	neptune_subtest("unknown-host-broken-queue")
		test_unknown_host_broken_queue();

	igt_describe("Resets among working clients and flips hang and corrupt nothing.");
	neptune_subtest("reset-under-load")
		test_reset_under_load();

	igt_describe("Freeing many buffers at a reset does not start a kernel thread for each.");
	neptune_subtest("reset-many-buffers")
		test_reset_many_buffers();

	igt_describe("Resource ids are not used again after a bind, which aborts QEMU 10.0.");
	neptune_subtest("ids-across-bind")
		test_ids_across_bind();

	igt_describe("Clients that end with more fences pending than there are slots lose none.");
	neptune_subtest("exit-with-fences")
		test_exit_with_fences();
}
