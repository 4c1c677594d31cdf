// SPDX-License-Identifier: GPL-2.0-only

#include <kunit/test.h>

#include "../neptune_nudge.h"

#define QEMU_POLL_NS	(10 * NSEC_PER_MSEC)
#define ANSWER_NS	(50 * NSEC_PER_USEC)
#define JOB_NS		(20 * NSEC_PER_MSEC)
#define WAITS		20000

/* Returns how many of the waits had extra kicks. */
static unsigned int run(struct neptune_nudge *nudge, bool host_polls, u32 job_ns)
{
	u32 interval = neptune_nudge_interval(job_ns);
	unsigned int nudged = 0;

	for (u32 i = 0; i < WAITS; i++) {
		if (!neptune_nudge_wanted(nudge)) {
			neptune_nudge_observe(nudge, host_polls ? QEMU_POLL_NS : job_ns, 0);
			continue;
		}

		/* A host that signals by itself does so anywhere between two kicks. */
		nudged++;
		neptune_nudge_observe(nudge, host_polls ? ANSWER_NS : interval / 10 * (i * 7 % 10),
				      interval);
	}

	return nudged;
}

static void intervals_back_off_and_end(struct kunit *test)
{
	u64 waited = 0, last = 0, interval;
	unsigned int kicks = 0;

	KUNIT_EXPECT_LE(test, neptune_nudge_interval(0), QEMU_POLL_NS / 50);
	while ((interval = neptune_nudge_interval(waited))) {
		KUNIT_EXPECT_GE(test, interval, last);
		KUNIT_EXPECT_LE(test, interval, QEMU_POLL_NS / 4);
		KUNIT_ASSERT_LT(test, ++kicks, 100);
		waited += interval;
		last = interval;
	}

	KUNIT_EXPECT_GE(test, waited, 10 * QEMU_POLL_NS);
	KUNIT_EXPECT_EQ(test, neptune_nudge_interval(BIT_ULL(32)), 0);
}

static void polling_host_keeps_its_kicks(struct kunit *test)
{
	struct neptune_nudge nudge;

	neptune_nudge_init(&nudge);
	KUNIT_EXPECT_GE(test, run(&nudge, true, ANSWER_NS), WAITS * 99 / 100);
	KUNIT_EXPECT_GE(test, run(&nudge, true, JOB_NS), WAITS * 99 / 100);
}

static void quick_prompt_host_loses_them_for_good(struct kunit *test)
{
	struct neptune_nudge nudge;

	neptune_nudge_init(&nudge);
	KUNIT_EXPECT_LE(test, run(&nudge, false, ANSWER_NS), NEPTUNE_NUDGE_LEASE);
	KUNIT_EXPECT_EQ(test, run(&nudge, false, ANSWER_NS), 0);
}

static void slow_prompt_host_is_tried_ever_more_rarely(struct kunit *test)
{
	struct neptune_nudge nudge;
	unsigned int at_first;

	neptune_nudge_init(&nudge);
	at_first = run(&nudge, false, JOB_NS);
	KUNIT_EXPECT_LE(test, at_first, WAITS / 20);
	KUNIT_EXPECT_LT(test, run(&nudge, false, JOB_NS), at_first);
}

static void host_that_starts_to_poll_gets_them_back(struct kunit *test)
{
	struct neptune_nudge nudge;

	neptune_nudge_init(&nudge);
	run(&nudge, false, JOB_NS);
	KUNIT_EXPECT_GE(test, run(&nudge, true, JOB_NS), WAITS * 3 / 4);
}

static struct kunit_case neptune_nudge_cases[] = {
	KUNIT_CASE(intervals_back_off_and_end),
	KUNIT_CASE(polling_host_keeps_its_kicks),
	KUNIT_CASE(quick_prompt_host_loses_them_for_good),
	KUNIT_CASE(slow_prompt_host_is_tried_ever_more_rarely),
	KUNIT_CASE(host_that_starts_to_poll_gets_them_back),
	{}
};

static struct kunit_suite neptune_nudge_suite = {
	.name = "neptune-nudge",
	.test_cases = neptune_nudge_cases,
};

kunit_test_suite(neptune_nudge_suite);
