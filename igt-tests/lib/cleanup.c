// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <sys/resource.h>

#include "cleanup.h"

/* The end of a subtest closes new files below this number. */
#define FIRST_KEPT_FD	8000
#define MAX_FDS		8192

struct deferred {
	struct deferred *next;
	void (*undo)(void *data);
	void *data;
};

static struct deferred *deferred;
static bool was_open[FIRST_KEPT_FD];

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

void cleanup_begin(void)
{
	struct dirent *entry;
	DIR *dir;

	allow_many_files();
	dir = opendir("/proc/self/fd");
	igt_assert(dir);
	memset(was_open, 0, sizeof(was_open));
	while ((entry = readdir(dir))) {
		int fd = atoi(entry->d_name);

		if (fd < FIRST_KEPT_FD && fd != dirfd(dir))
			was_open[fd] = true;
	}
	closedir(dir);
}

void cleanup_close_files(void)
{
	int first = 0;

	for (int fd = 0; fd <= FIRST_KEPT_FD; fd++) {
		if (fd < FIRST_KEPT_FD && !was_open[fd])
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
	entry->next = __atomic_exchange_n(&deferred, entry, __ATOMIC_ACQ_REL);
}

void *subtest_alloc(size_t size)
{
	void *memory = calloc(1, size);

	igt_assert(memory);
	subtest_defer(free, memory);
	return memory;
}

void cleanup_run_deferred(void)
{
	while (deferred) {
		struct deferred *entry = deferred;

		deferred = entry->next;
		entry->undo(entry->data);
		free(entry);
	}
}
