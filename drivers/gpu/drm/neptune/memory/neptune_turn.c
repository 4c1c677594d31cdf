// SPDX-License-Identifier: GPL-2.0-only
/* Which task may evict from the window, and for how long. The window's lock guards a turn. */

#include <linux/jiffies.h>
#include <linux/minmax.h>
#include <linux/sched.h>

#include "memory/neptune_turn.h"

/* One instruction can need two blobs, and the first may have to move for the second. */
#define TURN_MAPS		3
/* A turn lasts so many times as long as its last MAP took, within these bounds. */
#define TURN_FACTOR		4
#define TURN_MIN_NS		(25 * NSEC_PER_MSEC)
#define TURN_MAX_NS		NSEC_PER_SEC

/* Returns 0 if the task may evict now, or else how many jiffies to wait at most. */
long neptune_turn_take(struct neptune_turn *turn, struct list_head *ticket)
{
	s64 left = turn->end - ktime_get();
	bool own = turn->task == current;

	if (list_empty(ticket)) {
		if (own && left > 0)
			list_add(ticket, &turn->tickets);
		else
			list_add_tail(ticket, &turn->tickets);
	}

	if (!list_is_first(ticket, &turn->tickets))
		return MAX_SCHEDULE_TIMEOUT;
	if (left > 0)
		return own ? 0 : nsecs_to_jiffies(left) + 1;

	turn->task = current;
	turn->maps = 0;
	if (!own)
		turn->last_id = 0;

	return 0;
}

void neptune_turn_note_eviction(struct neptune_turn *turn, u32 for_id)
{
	turn->last_id = for_id;
	turn->evicted_at = ktime_get();
}

/* Once a blob is mapped: if the task has evicted for it, it gets time to use it. */
void neptune_turn_prolong(struct neptune_turn *turn, u32 id)
{
	ktime_t now = ktime_get();
	s64 stay = TURN_FACTOR * (now - turn->evicted_at);

	if (turn->task == current && turn->last_id == id && turn->maps++ < TURN_MAPS)
		turn->end = now + clamp_t(s64, stay, TURN_MIN_NS, TURN_MAX_NS);
}
