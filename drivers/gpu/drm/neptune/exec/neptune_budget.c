// SPDX-License-Identifier: GPL-2.0-only
/*
 * Who gets a queue slot.
 *
 * A fence keeps its slot until it retires, which may take 30 s, and a slot
 * cannot be taken back. If slow fences took them all, the ring 0 job that ends
 * those fences could not be sent, nor could a flip. So a ring's further fences
 * stop at half of the budget, and first fences of other rings before the end of
 * it. A context's share shrinks with what is left, so a newcomer finds some.
 */

#include <kunit/visibility.h>
#include <linux/export.h>

#include "exec/neptune_budget.h"

/* What a context may have at the host whatever the others do. */
#define BUDGET_MIN_UNFENCED	2
/* A context may take this many parts of what its rings could have, to one left. */
#define BUDGET_RING_HEAD_SHARE	4
/* What a process keeps of ring 0, whose jobs end its other fences. */
#define BUDGET_MIN_RING0_HEADS	2

/**
 * neptune_budget_allows() - May a job go to the host now?
 * @size: Slots in the queue.
 * @all: What all contexts hold.
 * @own: What the job's context holds.
 * @kind: What the job wants.
 *
 * Return: True if so. Giving a slot back never turns that into false.
 */
bool neptune_budget_allows(unsigned int size, const struct neptune_slots *all,
			   const struct neptune_slots *own, enum neptune_slot kind)
{
	int budget = neptune_budget_for_fences(size);
	int left = budget - neptune_slots_fenced(all);
	int held = own->held[kind];

	switch (kind) {
	case NEPTUNE_SLOT_UNFENCED:
		return held < BUDGET_MIN_UNFENCED || !neptune_budget_is_tight(size, all, own);
	case NEPTUNE_SLOT_RING0_HEAD:
		return left > 0;
	case NEPTUNE_SLOT_RING_HEAD:
		if (!held)
			return left > budget / 8;
		return held < BUDGET_RING_HEAD_SHARE * (left - budget / 4);
	default:
		return held < left - budget / 2;
	}
}
EXPORT_SYMBOL_IF_KUNIT(neptune_budget_allows);

/* However many contexts it opens, a process leaves others slots for any ring's first fence. */
bool neptune_budget_allows_client(unsigned int size, const struct neptune_slots *all,
				  const struct neptune_slots *client, enum neptune_slot kind)
{
	unsigned int budget = neptune_budget_for_fences(size);

	if (kind == NEPTUNE_SLOT_UNFENCED || !neptune_budget_is_hog(size, client))
		return true;
	if (kind == NEPTUNE_SLOT_RING0_HEAD && client->held[kind] < BUDGET_MIN_RING0_HEADS)
		return true;

	return neptune_slots_fenced(all) + budget * 3 / 16 < budget;
}
