// SPDX-License-Identifier: GPL-2.0-only

#include <kunit/test.h>

#include "transport/neptune_kick.h"
#include "transport/neptune_poll.h"

#define QEMU_POLL_NS	(10 * NSEC_PER_MSEC)
#define ANSWER_NS	(50 * NSEC_PER_USEC)
#define LONG_JOB_NS	(12 * NSEC_PER_MSEC)
#define GPU_JOB_NS	(1300 * NSEC_PER_USEC)
#define WAITS		20000

/* One wait for a job, on a host that polls or on one that does not. Returns whether it kicked. */
static bool wait_for(struct neptune_kick_policy *policy, bool host_polls, u32 job_ns)
{
	bool kicks = neptune_fence_kicks_wanted(policy, true);
	u32 last = 0, next = 0;

	if (!kicks) {
		u32 waited = host_polls ? roundup(job_ns, QEMU_POLL_NS) : job_ns;

		neptune_kick_policy_observe(policy, waited, waited);
		return false;
	}

	while (next < job_ns) {
		last = next;
		next += neptune_fence_kick_interval(next);
	}

	if (host_polls)
		neptune_kick_policy_observe(policy, next + ANSWER_NS, ANSWER_NS);
	else
		neptune_kick_policy_observe(policy, job_ns, job_ns - last);

	return true;
}

/* Returns how many of the waits had fence kicks. One job in @period is a long one. */
static unsigned int run(struct neptune_kick_policy *policy, bool host_polls, u32 period)
{
	unsigned int kicked = 0;

	for (u32 i = 1; i <= WAITS; i++)
		kicked += wait_for(policy, host_polls, i % period ? GPU_JOB_NS : LONG_JOB_NS);

	return kicked;
}

static void intervals_back_off_and_end(struct kunit *test)
{
	unsigned int kicks = 0;
	u64 waited = 0;
	u32 interval;

	KUNIT_EXPECT_LE(test, neptune_fence_kick_interval(0), QEMU_POLL_NS / 50);
	while ((interval = neptune_fence_kick_interval(waited))) {
		KUNIT_EXPECT_LE(test, interval, QEMU_POLL_NS / 4);
		KUNIT_ASSERT_LT(test, ++kicks, 100);
		waited += interval;
	}

	KUNIT_EXPECT_GE(test, waited, 10 * QEMU_POLL_NS);
	KUNIT_EXPECT_EQ(test, neptune_fence_kick_interval(BIT_ULL(32)), 0);
}

static void polling_host_keeps_its_kicks(struct kunit *test)
{
	struct neptune_kick_policy policy = {};

	KUNIT_EXPECT_GE(test, run(&policy, true, U32_MAX), WAITS * 99 / 100);
	KUNIT_EXPECT_GE(test, run(&policy, true, 1), WAITS * 99 / 100);
	KUNIT_EXPECT_FALSE(test, neptune_fence_kicks_wanted(&policy, false));
}

static void prompt_host_gets_none_for_the_odd_long_job(struct kunit *test)
{
	struct neptune_kick_policy policy = {};

	KUNIT_EXPECT_EQ(test, run(&policy, false, U32_MAX), 0);
	KUNIT_EXPECT_EQ(test, run(&policy, false, 20), 0);
}

/* One wait in a hundred finds the host's main loop busy, and ends at no particular time. */
static void busy_polling_host_keeps_its_kicks(struct kunit *test)
{
	struct neptune_kick_policy policy = {};
	unsigned int kicked = 0;

	for (u32 i = 1; i <= WAITS; i++)
		kicked += wait_for(&policy, i % 100, i % 100 ? GPU_JOB_NS : LONG_JOB_NS);

	KUNIT_EXPECT_GE(test, kicked, WAITS * 99 / 100);
}

/* A game that compiles shaders now and then keeps the host's main loop busy for a few waits. */
static void polling_host_with_hitches_loses_few_kicks(struct kunit *test)
{
	struct neptune_kick_policy policy = {};
	unsigned int kicked = 0;

	for (u32 i = 1; i <= WAITS; i++) {
		bool busy = i % 600 < 10;

		kicked += wait_for(&policy, !busy, busy ? LONG_JOB_NS : GPU_JOB_NS);
	}

	KUNIT_EXPECT_GE(test, kicked, WAITS * 85 / 100);
}

static void prompt_host_with_long_jobs_is_rarely_tried(struct kunit *test)
{
	for (u32 period = 1; period <= 4; period++) {
		struct neptune_kick_policy policy = {};

		KUNIT_EXPECT_LE(test, run(&policy, false, period), WAITS / 25);
	}
}

static void host_that_starts_to_poll_gets_them_back(struct kunit *test)
{
	struct neptune_kick_policy policy = {};

	run(&policy, false, 1);
	KUNIT_EXPECT_GE(test, run(&policy, true, 1), WAITS - 300);
}

/* Polling would pay for all waits but one in @period. */
static unsigned int count_polls(struct neptune_poller *poller, u32 period)
{
	unsigned int polls = 0;

	for (u32 i = 1; i <= WAITS; i++) {
		if (neptune_poller_take_turn(poller))
			polls++;
		else
			neptune_poller_learn(poller, i % period);
	}

	return polls;
}

static void polling_stops_where_it_does_not_pay(struct kunit *test)
{
	struct neptune_poller poller = {};

	KUNIT_EXPECT_EQ(test, count_polls(&poller, 2), 0);
	KUNIT_EXPECT_GE(test, count_polls(&poller, U32_MAX), WAITS * 95 / 100);
	KUNIT_EXPECT_LE(test, count_polls(&poller, 1), 31);
}

static struct kunit_case neptune_kick_policy_cases[] = {
	KUNIT_CASE(intervals_back_off_and_end),
	KUNIT_CASE(polling_host_keeps_its_kicks),
	KUNIT_CASE(busy_polling_host_keeps_its_kicks),
	KUNIT_CASE(prompt_host_gets_none_for_the_odd_long_job),
	KUNIT_CASE(polling_host_with_hitches_loses_few_kicks),
	KUNIT_CASE(prompt_host_with_long_jobs_is_rarely_tried),
	KUNIT_CASE(host_that_starts_to_poll_gets_them_back),
	KUNIT_CASE(polling_stops_where_it_does_not_pay),
	{}
};

static struct kunit_suite neptune_kick_policy_suite = {
	.name = "neptune-kick",
	.test_cases = neptune_kick_policy_cases,
};

kunit_test_suite(neptune_kick_policy_suite);
