// SPDX-License-Identifier: GPL-2.0-only
/*
 * When to make extra kicks, or nudges.
 *
 * Without a callback from its renderer, QEMU looks for finished fences every
 * 10 ms and after each kick, even an empty one. Kicking while somebody waits
 * therefore hides the 10 ms. Hosts do not say whether they poll, so this file
 * judges from when their fences arrive.
 */

#include <kunit/visibility.h>
#include <linux/export.h>
#include <linux/minmax.h>

#include "neptune_nudge.h"

#define NUDGE_MIN_INTERVAL_NS	(100 * NSEC_PER_USEC)
#define NUDGE_MAX_INTERVAL_NS	(2 * NSEC_PER_MSEC)
/* From here on, the host's own poll adds less than a tenth to the wait. */
#define NUDGE_GIVE_UP_NS	(100 * NSEC_PER_MSEC)
/* Below this, a slow answer to a kick cannot be told from a spontaneous one. */
#define NUDGE_TELLING_NS	NSEC_PER_MSEC

#define NUDGE_DOUBT_STEP	3
#define NUDGE_DOUBT_LIMIT	24
#define NUDGE_MIN_HOLDOFF	32U
#define NUDGE_MAX_HOLDOFF	4096U

void neptune_nudge_init(struct neptune_nudge *nudge)
{
	*nudge = (struct neptune_nudge) {
		.lease = NEPTUNE_NUDGE_LEASE,
		.next_holdoff = NUDGE_MIN_HOLDOFF,
	};
}
EXPORT_SYMBOL_IF_KUNIT(neptune_nudge_init);

/**
 * neptune_nudge_interval() - Time until the next extra kick
 * @waited_ns: How long the wait has lasted.
 *
 * Return: Nanoseconds, or 0 if it is not worth another kick.
 */
u64 neptune_nudge_interval(u64 waited_ns)
{
	if (waited_ns >= NUDGE_GIVE_UP_NS)
		return 0;

	return clamp_t(u32, (u32)waited_ns / 3, NUDGE_MIN_INTERVAL_NS, NUDGE_MAX_INTERVAL_NS);
}
EXPORT_SYMBOL_IF_KUNIT(neptune_nudge_interval);

/**
 * neptune_nudge_observe() - Learn from the arrival of a fence that was awaited
 * @nudge: The policy.
 * @since_kick_ns: Time since the last kick of any kind.
 * @interval_ns: Time between extra kicks just then, or 0 if none were being made.
 */
void neptune_nudge_observe(struct neptune_nudge *nudge, u64 since_kick_ns, u64 interval_ns)
{
	if (!nudge->lease) {
		if (since_kick_ns < NEPTUNE_NUDGE_SUSPECT_NS)
			return;

		if (nudge->holdoff)
			nudge->holdoff--;
		else
			nudge->lease = NEPTUNE_NUDGE_LEASE;
		return;
	}

	/*
	 * A host that polls answers just after a kick. One that signals by itself
	 * answers late in the interval half of the time.
	 */
	if (interval_ns >= NUDGE_TELLING_NS) {
		if (since_kick_ns > interval_ns / 2)
			nudge->doubt += NUDGE_DOUBT_STEP;
		else if (nudge->doubt)
			nudge->doubt--;
	}

	if (nudge->doubt >= NUDGE_DOUBT_LIMIT) {
		nudge->lease = 0;
		nudge->doubt = 0;
		nudge->holdoff = nudge->next_holdoff;
		nudge->next_holdoff = min(2 * nudge->next_holdoff, NUDGE_MAX_HOLDOFF);
	} else if (!--nudge->lease) {
		nudge->next_holdoff = NUDGE_MIN_HOLDOFF;
	}
}
EXPORT_SYMBOL_IF_KUNIT(neptune_nudge_observe);
