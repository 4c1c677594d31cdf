// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <sys/resource.h>

#include "neptune_test.h"

/* The end of a subtest closes new files below this number. */
#define FIRST_KEPT_FD	8000
#define MAX_FDS		8192

struct deferred {
	struct deferred *next;
	void (*undo)(void *data);
	void *data;
};

static const char *const balanced[] = { "jobs", "contexts", "resources", "window_used" };

static struct {
	bool begun;
	bool allow_leftovers;
	bool was_open[FIRST_KEPT_FD];
	uint64_t counters[ARRAY_SIZE(balanced)];
	int64_t violations;
	struct deferred *deferred;
} subtest;

int64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

int64_t deadline_in(int64_t ms)
{
	return now_ns() + ms * NSEC_PER_MSEC;
}

bool nap_before(int64_t deadline, unsigned int *naps)
{
	if (now_ns() > deadline)
		return false;
	if (*naps < 20)
		++*naps;
	usleep(*naps * USEC_PER_MSEC);
	return true;
}

static void allow_many_files(void)
{
	struct rlimit limit;

	igt_assert_eq(getrlimit(RLIMIT_NOFILE, &limit), 0);
	if (limit.rlim_cur >= MAX_FDS)
		return;
	limit.rlim_cur = MAX_FDS;
	if (limit.rlim_max < MAX_FDS)
		limit.rlim_max = MAX_FDS;
	igt_assert_eq(setrlimit(RLIMIT_NOFILE, &limit), 0);
}

int keep_open(int fd)
{
	int kept;

	allow_many_files();
	kept = fcntl(fd, F_DUPFD_CLOEXEC, FIRST_KEPT_FD);
	igt_assert_fd(kept);
	close(fd);
	return kept;
}

static void note_open_files(void)
{
	DIR *dir = opendir("/proc/self/fd");
	struct dirent *entry;

	igt_assert(dir);
	memset(subtest.was_open, 0, sizeof(subtest.was_open));
	while ((entry = readdir(dir))) {
		int fd = atoi(entry->d_name);

		if (fd < FIRST_KEPT_FD && fd != dirfd(dir))
			subtest.was_open[fd] = true;
	}
	closedir(dir);
}

static void close_new_files(void)
{
	int first = 0;

	for (int fd = 0; fd <= FIRST_KEPT_FD; fd++) {
		if (fd < FIRST_KEPT_FD && !subtest.was_open[fd])
			continue;
		if (first < fd)
			close_range(first, fd - 1, 0);
		first = fd + 1;
	}
}

void subtest_defer(void (*undo)(void *data), void *data)
{
	struct deferred *entry = malloc(sizeof(*entry));

	igt_assert(entry);
	entry->undo = undo;
	entry->data = data;
	entry->next = __atomic_exchange_n(&subtest.deferred, entry, __ATOMIC_ACQ_REL);
}

void *subtest_alloc(size_t size)
{
	void *memory = calloc(1, size);

	igt_assert(memory);
	subtest_defer(free, memory);
	return memory;
}

void subtest_allow_leftovers(void)
{
	subtest.allow_leftovers = true;
}

static void clean_up(void)
{
	if (!subtest.begun)
		return;
	subtest.begun = false;

	while (subtest.deferred) {
		struct deferred *entry = subtest.deferred;

		subtest.deferred = entry->next;
		entry->undo(entry->data);
		free(entry);
	}
	host_restore();
	neptune_munmap_all();
	close_new_files();
}

static void clean_up_at_exit(int signal)
{
	clean_up();
}

static void begin(void)
{
	igt_install_exit_handler(clean_up_at_exit);
	allow_many_files();
	note_open_files();
	subtest.allow_leftovers = false;
	subtest.begun = true;
	if (host_present())
		subtest.violations = host_begin();
	for (size_t i = 0; i < ARRAY_SIZE(balanced); i++)
		subtest.counters[i] = neptune_counter(balanced[i]);
}

static bool is_balanced(size_t i)
{
	if (neptune_counter(balanced[i]) <= subtest.counters[i])
		return true;
	/* Jobs that were waiting in the guest may have reached a gate since. */
	if (host_present())
		host_do("release");
	return false;
}

static void end(void)
{
	clean_up();
	for (size_t i = 0; i < ARRAY_SIZE(balanced) && !subtest.allow_leftovers; i++)
		igt_assert_f(poll_until(is_balanced(i), PATIENCE_MS),
			     "%s went from %" PRIu64 " to %" PRIu64 "\n", balanced[i],
			     subtest.counters[i], neptune_counter(balanced[i]));
	if (host_present())
		host_assert_violations(subtest.violations);
}

/* Cleans up after a body that failed or skipped, and so never came back. */
bool subtest_outer_loop(void)
{
	static bool entered;

	clean_up();
	entered = !entered;
	return entered;
}

bool subtest_inner_loop(void)
{
	if (subtest.begun)
		end();
	else
		begin();
	return subtest.begun;
}
