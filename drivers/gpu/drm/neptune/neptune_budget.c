// SPDX-License-Identifier: GPL-2.0-only
/*
 * Who gets a queue slot.
 *
 * A fence keeps its slot until it retires, which may take 30 s, and a slot
 * cannot be taken back. So each kind of job leaves some for the kinds that
 * matter more, and a context's share shrinks with what is left: a newcomer
 * always finds some.
 */

#include <kunit/visibility.h>
#include <linux/export.h>

#include "neptune_budget.h"

/* What a context may have at the host whatever the others do. */
#define BUDGET_MIN_UNFENCED	2
/* A context may take this many parts of what its rings could have, to one left. */
#define BUDGET_OLDEST_SHARE	4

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
	case NEPTUNE_SLOT_URGENT:
		return left > 0;
	case NEPTUNE_SLOT_OLDEST:
		if (!held)
			return left > budget / 8;
		return held < BUDGET_OLDEST_SHARE * (left - budget / 4);
	default:
		return held < left - budget / 2;
	}
}
EXPORT_SYMBOL_IF_KUNIT(neptune_budget_allows);
