// SPDX-License-Identifier: GPL-2.0-only
#include "buffer.h"
#include "cleanup.h"
#include "deadline.h"
#include "host.h"
#include "subtest.h"

static const char *const balanced[] = { "jobs", "contexts", "resources", "window_used" };

static struct {
	bool begun;
	bool allow_leftovers;
	uint64_t counters[ARRAY_SIZE(balanced)];
	int64_t violations;
} subtest;

void subtest_allow_leftovers(void)
{
	subtest.allow_leftovers = true;
}

static void clean_up(void)
{
	if (!subtest.begun)
		return;
	subtest.begun = false;

	cleanup_run_deferred();
	host_restore();
	neptune_munmap_all();
	cleanup_close_files();
}

static void clean_up_at_exit(int signal)
{
	clean_up();
}

static void begin(void)
{
	igt_install_exit_handler(clean_up_at_exit);
	cleanup_begin();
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
