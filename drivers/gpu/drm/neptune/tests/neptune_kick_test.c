// SPDX-License-Identifier: GPL-2.0-only

#include <kunit/test.h>

#include "transport/neptune_kick.h"
#include "transport/neptune_poll.h"

#define QEMU_POLL_NS	(10 * NSEC_PER_MSEC)
#define ANSWER_NS	(50 * NSEC_PER_USEC)
#define JOB_NS		(20 * NSEC_PER_MSEC)
#define GPU_JOB_NS	(1300 * NSEC_PER_USEC)
#define WAITS		20000

/* Returns how many of the waits had fence kicks. */
static unsigned int run(struct neptune_kick_policy *policy, bool host_polls, u32 job_ns)
{
	u32 interval = neptune_fence_kick_interval(job_ns);
	unsigned int kicked = 0;

	for (u32 i = 0; i < WAITS; i++) {
		if (!neptune_kick_policy_is_on(policy)) {
			neptune_kick_policy_observe(policy, host_polls ? QEMU_POLL_NS : job_ns, 0);
			continue;
		}

		/* A host that signals by itself does so anywhere between two kicks. */
		kicked++;
		neptune_kick_policy_observe(policy,
					    host_polls ? ANSWER_NS : interval / 10 * (i * 7 % 10),
					    interval);
	}

	return kicked;
}

static void intervals_back_off_and_end(struct kunit *test)
{
	u64 waited = 0, last = 0, interval;
	unsigned int kicks = 0;

	KUNIT_EXPECT_LE(test, neptune_fence_kick_interval(0), QEMU_POLL_NS / 50);
	while ((interval = neptune_fence_kick_interval(waited))) {
		KUNIT_EXPECT_GE(test, interval, last);
		KUNIT_EXPECT_LE(test, interval, QEMU_POLL_NS / 4);
		KUNIT_ASSERT_LT(test, ++kicks, 100);
		waited += interval;
		last = interval;
	}

	KUNIT_EXPECT_GE(test, waited, 10 * QEMU_POLL_NS);
	KUNIT_EXPECT_EQ(test, neptune_fence_kick_interval(BIT_ULL(32)), 0);
}

static void polling_host_keeps_its_kicks(struct kunit *test)
{
	struct neptune_kick_policy policy;

	neptune_kick_policy_init(&policy);
	KUNIT_EXPECT_GE(test, run(&policy, true, ANSWER_NS), WAITS * 99 / 100);
	KUNIT_EXPECT_GE(test, run(&policy, true, JOB_NS), WAITS * 99 / 100);
}

static void quick_prompt_host_loses_them_for_good(struct kunit *test)
{
	struct neptune_kick_policy policy;

	neptune_kick_policy_init(&policy);
	KUNIT_EXPECT_LE(test, run(&policy, false, ANSWER_NS), NEPTUNE_FENCE_KICK_TRIAL);
	KUNIT_EXPECT_EQ(test, run(&policy, false, ANSWER_NS), 0);

	/* Nor does the odd long job bring them back for long. */
	neptune_kick_policy_observe(&policy, JOB_NS, 0);
	KUNIT_EXPECT_LE(test, run(&policy, false, ANSWER_NS), NEPTUNE_FENCE_KICK_TRIAL);
}

/* One wait in twenty finds the host's main loop busy, and ends at no particular time. */
static void busy_polling_host_keeps_its_kicks(struct kunit *test)
{
	u32 usual = neptune_fence_kick_interval(GPU_JOB_NS);
	u32 stalled = neptune_fence_kick_interval(3 * GPU_JOB_NS);
	struct neptune_kick_policy policy;
	unsigned int missed = 0;

	neptune_kick_policy_init(&policy);
	for (u32 i = 0; i < WAITS; i++) {
		if (!neptune_kick_policy_is_on(&policy)) {
			neptune_kick_policy_observe(&policy, QEMU_POLL_NS, 0);
			missed++;
		} else if (i % 20) {
			neptune_kick_policy_observe(&policy, ANSWER_NS, usual);
		} else {
			neptune_kick_policy_observe(&policy, stalled / 10 * (i / 20 * 7 % 10),
						    stalled);
		}
	}

	KUNIT_EXPECT_LE(test, missed, WAITS / 500);
}

static void slow_prompt_host_is_tried_ever_more_rarely(struct kunit *test)
{
	struct neptune_kick_policy policy;
	unsigned int at_first;

	neptune_kick_policy_init(&policy);
	at_first = run(&policy, false, JOB_NS);
	KUNIT_EXPECT_LE(test, at_first, WAITS / 20);
	KUNIT_EXPECT_LT(test, run(&policy, false, JOB_NS), at_first);
}

static void host_that_starts_to_poll_gets_them_back(struct kunit *test)
{
	struct neptune_kick_policy policy;

	neptune_kick_policy_init(&policy);
	run(&policy, false, JOB_NS);
	KUNIT_EXPECT_GE(test, run(&policy, true, JOB_NS), WAITS * 3 / 4);
}

static unsigned int count_polls(struct neptune_poller *poller, bool answered)
{
	unsigned int polls = 0;

	for (u32 i = 0; i < WAITS; i++) {
		if (neptune_poller_take_turn(poller)) {
			neptune_poller_learn(poller, answered);
			polls++;
		}
	}

	return polls;
}

static void polling_stops_where_it_does_not_pay(struct kunit *test)
{
	struct neptune_poller poller = {};

	KUNIT_EXPECT_EQ(test, count_polls(&poller, true), WAITS);
	KUNIT_EXPECT_LE(test, count_polls(&poller, false), WAITS / 200);
	KUNIT_EXPECT_GE(test, count_polls(&poller, true), WAITS * 98 / 100);
}

static struct kunit_case neptune_kick_policy_cases[] = {
	KUNIT_CASE(intervals_back_off_and_end),
	KUNIT_CASE(polling_host_keeps_its_kicks),
	KUNIT_CASE(busy_polling_host_keeps_its_kicks),
	KUNIT_CASE(quick_prompt_host_loses_them_for_good),
	KUNIT_CASE(slow_prompt_host_is_tried_ever_more_rarely),
	KUNIT_CASE(host_that_starts_to_poll_gets_them_back),
	KUNIT_CASE(polling_stops_where_it_does_not_pay),
	{}
};

static struct kunit_suite neptune_kick_policy_suite = {
	.name = "neptune-kick",
	.test_cases = neptune_kick_policy_cases,
};

kunit_test_suite(neptune_kick_policy_suite);
