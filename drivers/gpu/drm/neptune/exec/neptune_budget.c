// SPDX-License-Identifier: GPL-2.0-only
/*
 * Who gets a queue slot.
 *
 * A fence keeps its slot until it retires, which may take 30 s, and a slot
 * cannot be taken back. If slow fences took them all, the ring 0 job that ends
 * those fences could not be sent, nor could a flip. So a ring's further fences
 * stop at half of the budget, and first fences of other rings before the end of
 * it. A context's share shrinks with what is left, so a newcomer finds some.
 *
 * A Wayland proxy keeps a poll at the host for each connection, however idle, and
 * the connection is deaf without it. So polls are not rationed. They come off the
 * top, and the others share what remains as if the queue were that much shorter.
 */

#include <kunit/visibility.h>
#include <linux/export.h>
#include <linux/math.h>

#include "exec/neptune_budget.h"

/* A context may take this many parts of what its rings could have, to one left. */
#define BUDGET_RING_HEAD_SHARE	4
/* What a process keeps of ring 0, whose jobs end its other fences. */
#define BUDGET_MIN_RING0_HEADS	2

/* Of the slots that @polls leave, work gets this many. The rest serve resources and display. */
static int neptune_budget(int size, int polls)
{
	return size - polls - 1 - (size - polls - 1) / 8;
}

/* Has a process more than its share? */
bool neptune_budget_is_hog(unsigned int size, const struct neptune_slots *all,
			   const struct neptune_slots *client)
{
	return neptune_slots_working(client) >
	       neptune_budget(size, all->held[NEPTUNE_SLOT_POLL]) / 2;
}

bool neptune_budget_allows_fence(unsigned int size, const struct neptune_slots *all,
				 const struct neptune_slots *client,
				 const struct neptune_slots *own, enum neptune_slot kind)
{
	int budget, left, held = own->held[kind];
	bool shut_out;

	budget = neptune_budget(size, all->held[NEPTUNE_SLOT_POLL] + (kind == NEPTUNE_SLOT_POLL));
	left = budget - neptune_slots_working(all);

	/* However many contexts it opens, a process's work leaves others some slots. */
	shut_out = neptune_budget_is_hog(size, all, client) && left <= budget * 3 / 16;

	if (kind == NEPTUNE_SLOT_RING0_HEAD)
		return left > 0 && (!shut_out || client->held[kind] < BUDGET_MIN_RING0_HEADS);

	/* The last eighth is for ring 0. */
	if (shut_out || left <= DIV_ROUND_UP(budget, 8))
		return false;

	if (kind == NEPTUNE_SLOT_PIPELINED)
		return held < left - budget / 2;

	return kind == NEPTUNE_SLOT_POLL || !held ||
	       held < BUDGET_RING_HEAD_SHARE * (left - budget / 4);
}
EXPORT_SYMBOL_IF_KUNIT(neptune_budget_allows_fence);
