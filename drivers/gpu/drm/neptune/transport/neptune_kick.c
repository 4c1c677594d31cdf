// SPDX-License-Identifier: GPL-2.0-only
/**
 * DOC: Fence kicks
 *
 * Without a callback from its renderer, QEMU looks for finished fences only every
 * 10 ms and after each kick. Kicking it while somebody waits for a fence hides the
 * 10 ms. The first such kick comes after 0.1 ms, later ones up to 2 ms apart, and
 * none after 100 ms.
 *
 * QEMU does not say whether it has that callback, so the driver starts without
 * fence kicks. It turns them on for 1,024 waits once more than one fence in
 * seventeen comes 8 ms or longer after the last kick. Long jobs look the same, but
 * their fences do not follow the kicks. When the driver sees that, it stops at
 * once, and overlooks 64 late fences before it tries again. If that try fails too,
 * it overlooks 256. A host that polls fails a try whenever it is busy, so no
 * number of failures proves that it does not.
 */

#include <kunit/visibility.h>
#include <linux/minmax.h>
#include <linux/moduleparam.h>
#include <linux/random.h>
#include <linux/time64.h>

#include "transport/neptune_kick.h"

#define MIN_INTERVAL_NS		(100 * NSEC_PER_USEC)
#define MAX_INTERVAL_NS		(2 * NSEC_PER_MSEC)
/* From here on, the host's own timer adds less than a tenth to the wait. */
#define GIVE_UP_NS		(100 * NSEC_PER_MSEC)
/* So long a time may be that of the host's timer. */
#define LATE_NS			(8 * NSEC_PER_MSEC)
/* A fence that comes so soon after a kick is taken for its effect. */
#define ANSWER_NS		(MAX_INTERVAL_NS / 8 * 3)

#define LEASE			1024
#define MAX_FAILURES		2U
/* What a late fence counts for, where any other counts 1. */
#define LATE_SCORE		16
/* How much evidence either way is remembered. */
#define MAX_SCORE		(8 * LATE_SCORE)

static int neptune_fence_kicks = -1;
module_param_named(fence_kicks, neptune_fence_kicks, int, 0644);
MODULE_PARM_DESC(fence_kicks,
		 "Kick the host while a fence is awaited (-1 = if it helps (default), 0 = never, 1 = always)");

bool neptune_fence_kicks_wanted(const struct neptune_kick_policy *policy, bool host_may_poll)
{
	int setting = READ_ONCE(neptune_fence_kicks);

	return setting < 0 ? host_may_poll && policy->lease : setting;
}
EXPORT_SYMBOL_IF_KUNIT(neptune_fence_kicks_wanted);

/**
 * neptune_fence_kick_interval() - Time until the next fence kick
 * @waited_ns: How long the wait has lasted.
 *
 * It varies, or jobs of one length could always happen to end just after a kick.
 *
 * Return: Nanoseconds, or 0 if it is not worth another kick.
 */
u32 neptune_fence_kick_interval(u64 waited_ns)
{
	u32 interval = min_t(u32, (u32)waited_ns / 3, MAX_INTERVAL_NS);

	if (waited_ns >= GIVE_UP_NS)
		return 0;
	if (interval <= MIN_INTERVAL_NS)
		return MIN_INTERVAL_NS;

	return interval - get_random_u32_below(interval / 2) + interval / 4;
}
EXPORT_SYMBOL_IF_KUNIT(neptune_fence_kick_interval);

static void neptune_kick_policy_observe_unkicked(struct neptune_kick_policy *policy, bool late)
{
	if (late)
		policy->score += LATE_SCORE;
	else if (policy->score > -MAX_SCORE)
		policy->score--;

	/* A single late fence is no evidence. */
	if (policy->score > LATE_SCORE) {
		policy->score = MAX_SCORE / 2;
		policy->lease = LEASE;
	}
}

/**
 * neptune_kick_policy_observe() - Learn from the arrival of a fence that was awaited
 * @policy: The policy.
 * @waited_ns: How long the wait has lasted.
 * @since_kick_ns: Time since the last kick of any kind.
 */
void neptune_kick_policy_observe(struct neptune_kick_policy *policy, u64 waited_ns,
				 u64 since_kick_ns)
{
	/* These waits were not kicked as the policy wanted, and so say nothing about it. */
	if (waited_ns >= GIVE_UP_NS || READ_ONCE(neptune_fence_kicks) >= 0)
		return;

	if (!policy->lease) {
		neptune_kick_policy_observe_unkicked(policy, since_kick_ns >= LATE_NS);
		return;
	}

	/* A host that signals by itself mostly does so long after a kick. */
	if (waited_ns < LATE_NS)
		policy->score++;
	else
		policy->score += since_kick_ns < ANSWER_NS ? LATE_SCORE : -3 * LATE_SCORE;
	if (policy->score >= MAX_SCORE) {
		policy->score = MAX_SCORE;
		policy->failures = 0;
	}

	if (policy->score < 0) {
		policy->failures = min(policy->failures + 1, MAX_FAILURES);
		policy->score = -(16 * LATE_SCORE << 2 * policy->failures);
		policy->lease = 0;
	} else if (!--policy->lease) {
		/* One late fence is then enough. */
		policy->score = LATE_SCORE;
	}
}
EXPORT_SYMBOL_IF_KUNIT(neptune_kick_policy_observe);
