// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <signal.h>
#include <sys/wait.h>

#include "fault.h"

#define KMEMLEAK		"/sys/kernel/debug/kmemleak"
#define KMEMLEAK_MIN_AGE_S	5

/* A sleep this long is no passing one, such as for a page of the program. */
#define BLOCKED_MS		50
/* Longer than the driver puts off the unmapping of a closed blob. */
#define REST_US			80000
#define VICTIM_GATE		(TESTDEV_NUM_GATES - 1)

static const char *const driver_counters[] = {
	"contexts", "resources", "jobs", "window_used",
	"slots_used", "fence_slots_used", "backlog", "timers",
};

static const char *const host_counters[] = {
	"contexts", "resources", "window_used", "fences", "slots",
};

void *shared_alloc(size_t size)
{
	int memory = memfd_create("shared", MFD_CLOEXEC);
	void *map;

	igt_assert_fd(memory);
	igt_assert_eq(ftruncate(memory, size), 0);
	map = neptune_mmap(memory, 0, size);
	close(memory);
	return map;
}

static void end_clients(void *data)
{
	igt_kill_children(SIGKILL);
	__igt_waitchildren();
}

struct client *client_alloc(void)
{
	subtest_defer(end_clients, NULL);
	return shared_alloc(sizeof(struct client));
}

bool __client_fork(struct client *client)
{
	if (__igt_fork()) {
		__atomic_store_n(&client->pid, getpid(), __ATOMIC_RELEASE);
		return true;
	}
	wait_until(__atomic_load_n(&client->pid, __ATOMIC_ACQUIRE));
	return false;
}

/* Leaves the child for IGT to reap. */
static bool has_ended(const struct client *client, siginfo_t *info)
{
	info->si_pid = 0;
	igt_assert_eq(waitid(P_PID, client->pid, info, WEXITED | WNOHANG | WNOWAIT), 0);
	return info->si_pid;
}

static bool stays_asleep(const struct client *client)
{
	char path[PATH_MAX], state = 'R';
	int64_t switches;
	siginfo_t info;

	snprintf(path, sizeof(path), "/proc/%d/status", client->pid);
	switches = file_field(path, "voluntary_ctxt_switches:");
	usleep(BLOCKED_MS * USEC_PER_MSEC);
	igt_assert_f(!has_ended(client, &info), "the client did not wait\n");
	if (switches != file_field(path, "voluntary_ctxt_switches:"))
		return false;

	snprintf(path, sizeof(path), "/proc/%d/stat", client->pid);
	igt_assert_eq(igt_sysfs_scanf(AT_FDCWD, path, "%*d (%*[^)]) %c", &state), 1);
	return state == 'S' || state == 'D';
}

void client_wait_blocked(const struct client *client)
{
	wait_until(stays_asleep(client));
}

void client_kill(const struct client *client)
{
	siginfo_t info;

	igt_assert_eq(kill(client->pid, SIGKILL), 0);
	wait_until(has_ended(client, &info));
	igt_assert_eq(info.si_code, CLD_KILLED);
	igt_assert_eq(info.si_status, SIGKILL);
}

void client_finish(const struct client *client)
{
	siginfo_t info;

	igt_assert_f(poll_until(has_ended(client, &info), 6 * PATIENCE_MS), "the client hangs\n");
	igt_assert_eq(info.si_code, CLD_EXITED);
	igt_assert_eq(info.si_status, 0);
}

static struct usage read_usage(void)
{
	struct usage usage = {};
	char answer[HOSTCTL_LINE_MAX];

	_Static_assert(ARRAY_SIZE(driver_counters) == ARRAY_SIZE(usage.driver), "one name each");
	_Static_assert(ARRAY_SIZE(host_counters) == ARRAY_SIZE(usage.host), "one name each");

	for (size_t i = 0; i < ARRAY_SIZE(driver_counters); i++)
		usage.driver[i] = neptune_counter(driver_counters[i]);
	igt_assert_eq(hostctl_ask(answer, sizeof(answer), "counters"), 0);
	for (size_t i = 0; i < ARRAY_SIZE(host_counters); i++)
		usage.host[i] = host_checked(hostctl_field(answer, host_counters[i]));
	igt_assert_eq(igt_sysfs_scanf(AT_FDCWD, "/sys/module/neptune/refcnt", "%ld",
				      &usage.module_references), 1);
	return usage;
}

static bool is_at_rest(struct usage *usage)
{
	struct usage earlier = read_usage();

	usleep(REST_US);
	*usage = read_usage();
	return !memcmp(&earlier, usage, sizeof(earlier));
}

struct usage usage_now(void)
{
	struct usage usage;

	wait_until(is_at_rest(&usage));
	return usage;
}

/* Names something of which more is in use than before. */
static bool find_growth(const struct usage *before, char *text, size_t size)
{
	struct usage now = read_usage();

	for (size_t i = 0; i < ARRAY_SIZE(driver_counters); i++)
		if (now.driver[i] > before->driver[i])
			return snprintf(text, size, "%s went from %" PRId64 " to %" PRId64,
					driver_counters[i], before->driver[i], now.driver[i]);
	for (size_t i = 0; i < ARRAY_SIZE(host_counters); i++)
		if (now.host[i] > before->host[i])
			return snprintf(text, size, "host's %s went from %" PRId64 " to %" PRId64,
					host_counters[i], before->host[i], now.host[i]);
	if (now.module_references > before->module_references)
		return snprintf(text, size, "module references went from %ld to %ld",
				before->module_references, now.module_references);
	return false;
}

void assert_usage_returns(const struct usage *before)
{
	char growth[128];

	igt_assert_f(poll_until(!find_growth(before, growth, sizeof(growth)), PATIENCE_MS),
		     "%s\n", growth);
}

void release_all_jobs(void)
{
	wait_until(!hostctl("release") && !neptune_counter("jobs"));
}

struct victim victim_create(void)
{
	struct victim victim = { .fd = neptune_open_context() };
	struct job running = gated_job(1, VICTIM_GATE), waiting = { .ring = 2 };
	struct bo untouched = bo_create(victim.fd, DRM_NEPTUNE_BO_HOST, BO_SIZE);

	victim.guest = bo_create(victim.fd, DRM_NEPTUNE_BO_GUEST, BO_SIZE);
	victim.host = bo_create(victim.fd, DRM_NEPTUNE_BO_HOST, BO_SIZE);
	victim.dmabuf = bo_export(&victim.host);
	victim.guest_map = bo_map(&victim.guest);
	victim.host_map = bo_map(&victim.host);
	victim.dmabuf_map = neptune_mmap(victim.dmabuf, 0, BO_SIZE);
	victim.untouched_map = bo_map(&untouched);
	fill_words(victim.guest_map, BO_SIZE, PATTERN);
	fill_words(victim.host_map, BO_SIZE, PATTERN);
	assert_words(victim.dmabuf_map, BO_SIZE, PATTERN);

	job_write(&running, &victim.host);
	job_read(&waiting, &victim.host);
	victim.running = job_submit_fenced(victim.fd, &running);
	victim.waiting = job_submit_fenced(victim.fd, &waiting);
	host_wait_arrival(VICTIM_GATE);
	return victim;
}

void victim_assert_safe(const struct victim *victim, int error)
{
	uint32_t *const lost[] = { victim->host_map, victim->dmabuf_map, victim->untouched_map };

	assert_fence_error(victim->running, error);
	assert_fence_error(victim->waiting, error);
	igt_assert(!dmabuf_busy(victim->dmabuf, DMA_BUF_SYNC_RW));
	for (size_t i = 0; i < ARRAY_SIZE(lost); i++)
		fill_words(lost[i], BO_SIZE, ~PATTERN);
	assert_words(victim->guest_map, BO_SIZE, PATTERN);
}

void victim_assert_lost(const struct victim *victim)
{
	struct job job = {};

	victim_assert_safe(victim, ECANCELED);
	igt_assert_eq(neptune_ctx_state(victim->fd).state, DRM_NEPTUNE_CTX_LOST);
	igt_assert(bo_info(&victim->host).flags & DRM_NEPTUNE_BO_LOST);
	igt_assert(!(bo_info(&victim->guest).flags & DRM_NEPTUNE_BO_LOST));
	igt_assert_eq(__jobs_submit(victim->fd, &job, 1), -EIO);
}

static void rebind(void *data)
{
	host_restore();
	__neptune_unbind();
	__neptune_bind();
}

void rebind_at_end(void)
{
	subtest_defer(rebind, NULL);
}

int kernel_log_open(void)
{
	int log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	igt_assert_fd(log);
	lseek(log, 0, SEEK_END);
	return log;
}

int kernel_log_count(int log, const char *text)
{
	char line[8 * KIB];
	ssize_t length;
	int count = 0;

	while ((length = read(log, line, sizeof(line))) > 0)
		count += !!memmem(line, length, text, strlen(text));
	igt_assert_eq(errno, EAGAIN);
	return count;
}

int64_t file_field(const char *path, const char *key)
{
	FILE *file = fopen(path, "re");
	int64_t value = -1;
	char line[256];

	igt_assert_f(file, "cannot open %s\n", path);
	while (value < 0 && fgets(line, sizeof(line), file))
		if (!strncmp(line, key, strlen(key)))
			value = strtoll(line + strlen(key), NULL, 10);
	fclose(file);
	igt_assert_f(value >= 0, "no %s in %s\n", key, path);
	return value;
}

int count_threads(void)
{
	int threads;

	igt_assert_eq(igt_sysfs_scanf(AT_FDCWD, "/proc/loadavg", "%*[^/]/%d", &threads), 1);
	return threads;
}

void assert_no_kernel_leaks(void)
{
	int64_t old_enough = deadline_in(KMEMLEAK_MIN_AGE_S * MSEC_PER_SEC);
	char *report;

	/* An object is reported once it is old enough and has not changed between scans. */
	igt_require(!access(KMEMLEAK, W_OK));
	igt_assert(igt_sysfs_set(AT_FDCWD, KMEMLEAK, "scan"));
	wait_until(now_ns() > old_enough);
	igt_assert(igt_sysfs_set(AT_FDCWD, KMEMLEAK, "scan"));

	report = igt_sysfs_get(AT_FDCWD, KMEMLEAK);
	igt_assert_f(report && !report[0], "%s\n", report);
	free(report);
}
