/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_BUDGET_H
#define NEPTUNE_BUDGET_H

#include <linux/types.h>

/**
 * enum neptune_slot - Why a job wants a queue slot
 * @NEPTUNE_SLOT_UNFENCED: It has no fence, so the slot comes back at once.
 * @NEPTUNE_SLOT_RING0_HEAD: It is the only fence at the host of ring 0, or of no ring.
 * @NEPTUNE_SLOT_RING_HEAD: It is the only fence at the host of another ring.
 * @NEPTUNE_SLOT_PIPELINED: Its ring has a fence at the host already.
 * @NEPTUNE_NUM_SLOT_KINDS: Number of kinds.
 */
enum neptune_slot {
	NEPTUNE_SLOT_UNFENCED,
	NEPTUNE_SLOT_RING0_HEAD,
	NEPTUNE_SLOT_RING_HEAD,
	NEPTUNE_SLOT_PIPELINED,
	NEPTUNE_NUM_SLOT_KINDS
};

/**
 * struct neptune_slots - The slots that a context, or all of them, hold
 * @held: Their number, by &enum neptune_slot.
 */
struct neptune_slots {
	unsigned int held[NEPTUNE_NUM_SLOT_KINDS];
};

bool neptune_budget_allows(unsigned int size, const struct neptune_slots *all,
			   const struct neptune_slots *own, enum neptune_slot kind);
bool neptune_budget_allows_client(unsigned int size, const struct neptune_slots *all,
				  const struct neptune_slots *client, enum neptune_slot kind);

/* Of @size slots, fences get this many. The rest serve resources and the display. */
static inline unsigned int neptune_budget_for_fences(unsigned int size)
{
	return size - 1 - (size - 1) / 8;
}

static inline unsigned int neptune_slots_fenced(const struct neptune_slots *slots)
{
	return slots->held[NEPTUNE_SLOT_RING0_HEAD] + slots->held[NEPTUNE_SLOT_RING_HEAD] +
	       slots->held[NEPTUNE_SLOT_PIPELINED];
}

/* Has a process that holds these slots more than its share? */
static inline bool neptune_budget_is_hog(unsigned int size, const struct neptune_slots *client)
{
	return neptune_slots_fenced(client) > neptune_budget_for_fences(size) / 2;
}

/* The host works in order, so unfenced jobs stand between a flip and the screen. */
static inline bool neptune_budget_is_tight(unsigned int size, const struct neptune_slots *all,
					   const struct neptune_slots *own)
{
	return own->held[NEPTUNE_SLOT_UNFENCED] >= size / 4 ||
	       all->held[NEPTUNE_SLOT_UNFENCED] >= size / 2;
}

#endif
