// SPDX-License-Identifier: GPL-2.0-only
#include <glob.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "fuzz.h"
#include "screen.h"

IGT_TEST_DESCRIPTION("The fuzzer, many clients, kills and faults, for a long time.");

#define CLIENTS		64
#define FUZZER		CLIENTS
#define FUZZ_CALLS	500
/* Below the process that kills them and the fuzzer, which would otherwise starve. */
#define CLIENT_NICE	10
#define RETRY_US	500000

#define ROUND_S		40
#define KILL_EVERY_US	250000
#define FAULT_MS	2000
#define LIE_PERCENT	5

/* What caches that cannot be emptied may account for. */
#define SLACK_KIB	4096

static unsigned int seconds = 60;
static uint32_t seed = 1;

static struct tally {
	bool stop, host_lies;
	unsigned int client_rounds, fuzz_runs, kills;
} *tally;

static pid_t children[CLIENTS + 1];

static const char *const memory_kinds[] = {
	"SUnreclaim:", "VmallocUsed:", "Shmem:", "Unevictable:",
};

static const struct option long_options[] = {
	{ "seed", required_argument, NULL, 's' },
	{ "seconds", required_argument, NULL, 't' },
	{}
};

static const char help[] =
	"  --seed NUMBER     start of the random numbers\n"
	"  --seconds NUMBER  how long to keep the load up\n";

static int parse_option(int option, int index, void *data)
{
	*(option == 's' ? &seed : &seconds) = strtoul(optarg, NULL, 0);
	return 0;
}

static uint32_t draw(void)
{
	return hars_petruska_f54_1_random(&seed);
}

static bool stopped(void)
{
	return __atomic_load_n(&tally->stop, __ATOMIC_RELAXED);
}

static void run_client(void)
{
	setpriority(PRIO_PROCESS, 0, CLIENT_NICE);
	while (!stopped()) {
		int error = __workload_round();

		igt_assert_neq(error, WORKLOAD_HUNG);
		igt_assert(error != WORKLOAD_CORRUPTED || tally->host_lies);
		if (error)
			usleep(RETRY_US);
		else
			__atomic_fetch_add(&tally->client_rounds, 1, __ATOMIC_RELAXED);
	}
}

static void run_fuzzer(void)
{
	while (!stopped()) {
		fuzz_run(&(struct fuzz_options){ .seed = draw(), .calls = FUZZ_CALLS });
		tally->fuzz_runs++;
	}
}

static void start_child(int index)
{
	draw();
	children[index] = fork();
	igt_assert(children[index] >= 0);
	if (children[index])
		return;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (index == FUZZER)
		run_fuzzer();
	else
		run_client();
	_exit(0);
}

static int reap_child(int index)
{
	int status;

	igt_assert_f(poll_until(waitpid(children[index], &status, WNOHANG) > 0, 9 * PATIENCE_MS),
		     "process %d hangs\n", children[index]);
	return status;
}

/* A client that had failed before its turn came shows in the status. */
static void kill_at_random(int64_t ms)
{
	for (int64_t end = deadline_in(ms); now_ns() < end; tally->kills++) {
		int index = draw() % ARRAY_SIZE(children), status;

		usleep(KILL_EVERY_US);
		kill(children[index], SIGKILL);
		status = reap_child(index);
		igt_assert(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
		start_child(index);
	}
}

static void stall(void)
{
	host_do("stall");
	kill_at_random(FAULT_MS);
	host_do("resume");
}

static void lose_interrupts(void)
{
	host_do("drop-interrupts all");
	kill_at_random(FAULT_MS);
	host_do("drop-interrupts 0");
}

static void lie(void)
{
	tally->host_lies = true;
	host_do("fuzz %u %d", draw(), LIE_PERCENT);
	kill_at_random(FAULT_MS);
	host_do("fuzz 0 0");
	neptune_reset();
}

static void (*const faults[])(void) = { stall, lie, neptune_reset, lose_interrupts };

/* The bind comes first, so that the counters afterwards cover most of the round. */
static void supervise(unsigned int round, int64_t ms)
{
	for (size_t i = 0; i < ARRAY_SIZE(children); i++)
		start_child(i);
	kill_at_random(ms / 4);
	neptune_rebind();
	kill_at_random(ms / 4);
	faults[round % ARRAY_SIZE(faults)]();
	kill_at_random(ms / 2);

	__atomic_store_n(&tally->stop, true, __ATOMIC_RELAXED);
	for (int i = FUZZER; i >= 0; i--)
		igt_assert_eq(reap_child(i), 0);
}

static void run_round(unsigned int round, int64_t ms, const struct usage *idle)
{
	unsigned int client_rounds = tally->client_rounds;

	tally->stop = false;
	tally->host_lies = false;
	draw();
	/* IGT would end all of its own children as soon as one was killed. */
	igt_fork(supervisor, 1)
		supervise(round, ms);
	igt_waitchildren();

	igt_assert_f(tally->client_rounds > client_rounds, "no client got anywhere\n");
	release_all_jobs();
	assert_usage_returns(idle);
	assert_device_works();
}

/* Shrinking a cache also takes its objects out of KASAN's quarantine. */
static void empty_caches(void)
{
	glob_t found;

	igt_assert(igt_sysfs_set(AT_FDCWD, "/proc/sys/vm/drop_caches", "3"));
	if (glob("/sys/kernel/slab/*/shrink", 0, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++)
		igt_sysfs_set(AT_FDCWD, found.gl_pathv[i], "1");
	globfree(&found);
}

static void measure_memory(int64_t kib[ARRAY_SIZE(memory_kinds)])
{
	empty_caches();
	for (size_t i = 0; i < ARRAY_SIZE(memory_kinds); i++) {
		kib[i] = file_field("/proc/meminfo", memory_kinds[i]);
		igt_info("  %s %" PRId64 " KiB", memory_kinds[i], kib[i]);
	}
	igt_info("  threads: %d\n", count_threads());
}

static void test_soak(void)
{
	int64_t before[ARRAY_SIZE(memory_kinds)], after[ARRAY_SIZE(memory_kinds)];
	int64_t round_ms = (seconds / 2 < ROUND_S ? seconds / 2 : ROUND_S) * MSEC_PER_SEC;
	int64_t start = now_ns(), end = deadline_in(seconds * MSEC_PER_SEC);
	int64_t violations = host_counter("violations");
	struct usage idle = usage_now();
	int threads = count_threads();

	tally = shared_alloc(sizeof(*tally));
	host_do("set garbage=1");
	for (unsigned int round = 0; round < 2 || now_ns() < end; round++) {
		run_round(round, round_ms, &idle);
		host_assert_violations(violations);
		igt_info("%u s: %u bind cycles, %u client rounds, %u kills, %u fuzzer runs\n",
			 (unsigned int)((now_ns() - start) / NSEC_PER_SEC), round + 1,
			 tally->client_rounds, tally->kills, tally->fuzz_runs);
		/* The first round fills the pools that the kernel never gives back. */
		measure_memory(round ? after : before);
		igt_assert_lte(count_threads(), threads + SPARE_THREADS);
	}
	console_paint(SCREEN_TEAL);
	screen_expect(SCREEN_TEAL);

	measure_memory(after);
	assert_no_kernel_leaks();
	for (size_t i = 0; i < ARRAY_SIZE(memory_kinds); i++)
		igt_assert_f(after[i] <= before[i] + SLACK_KIB, "%s grew\n", memory_kinds[i]);
}

int igt_main_args("", long_options, help, parse_option, NULL)
{
	igt_fixture()
		host_require();

	igt_describe("Memory, threads, ids, slots and window space return to where they began.");
	neptune_subtest("soak")
		test_soak();
}
