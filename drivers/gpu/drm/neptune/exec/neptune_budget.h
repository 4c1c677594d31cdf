/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_BUDGET_H
#define NEPTUNE_BUDGET_H

#include <linux/types.h>

/* Unfenced jobs that a context may have at the host whatever the others do. */
#define NEPTUNE_BUDGET_MIN_UNFENCED	2

/**
 * enum neptune_slot - Why a job wants a queue slot
 * @NEPTUNE_SLOT_UNFENCED: It has no fence, so the slot comes back at once.
 * @NEPTUNE_SLOT_RING0_HEAD: It is the only fence at the host of ring 0, or of no ring.
 * @NEPTUNE_SLOT_RING_HEAD: It is the only fence at the host of another ring.
 * @NEPTUNE_SLOT_POLL: It is the only fence at the host of a polled ring.
 * @NEPTUNE_SLOT_PIPELINED: Its ring has a fence at the host already.
 * @NEPTUNE_NUM_SLOT_KINDS: Number of kinds.
 */
enum neptune_slot {
	NEPTUNE_SLOT_UNFENCED,
	NEPTUNE_SLOT_RING0_HEAD,
	NEPTUNE_SLOT_RING_HEAD,
	NEPTUNE_SLOT_POLL,
	NEPTUNE_SLOT_PIPELINED,
	NEPTUNE_NUM_SLOT_KINDS
};

/**
 * struct neptune_slots - The slots that a context, a process or all of them hold
 * @held: Their number, by &enum neptune_slot.
 */
struct neptune_slots {
	unsigned int held[NEPTUNE_NUM_SLOT_KINDS];
};

bool neptune_budget_allows_fence(unsigned int size, const struct neptune_slots *all,
				 const struct neptune_slots *client,
				 const struct neptune_slots *own, enum neptune_slot kind);
bool neptune_budget_is_hog(unsigned int size, const struct neptune_slots *all,
			   const struct neptune_slots *client);

/* The fences that stand for work, which a poll does not. */
static inline unsigned int neptune_slots_working(const struct neptune_slots *slots)
{
	return slots->held[NEPTUNE_SLOT_RING0_HEAD] + slots->held[NEPTUNE_SLOT_RING_HEAD] +
	       slots->held[NEPTUNE_SLOT_PIPELINED];
}

static inline unsigned int neptune_slots_fenced(const struct neptune_slots *slots)
{
	return neptune_slots_working(slots) + slots->held[NEPTUNE_SLOT_POLL];
}

/* The host works in order, so unfenced jobs stand between a flip and the screen. */
static inline bool neptune_budget_is_tight(unsigned int size, const struct neptune_slots *all,
					   const struct neptune_slots *own)
{
	return own->held[NEPTUNE_SLOT_UNFENCED] >= size / 4 ||
	       all->held[NEPTUNE_SLOT_UNFENCED] >= size / 2;
}

/**
 * neptune_budget_allows() - May a job go to the host now?
 * @size: Slots in the queue.
 * @all: What all contexts hold.
 * @client: What the job's process holds.
 * @own: What the job's context holds.
 * @kind: What the job wants.
 *
 * Return: True if so. Giving a slot back never turns that into false.
 */
static inline bool neptune_budget_allows(unsigned int size, const struct neptune_slots *all,
					 const struct neptune_slots *client,
					 const struct neptune_slots *own, enum neptune_slot kind)
{
	if (kind != NEPTUNE_SLOT_UNFENCED)
		return neptune_budget_allows_fence(size, all, client, own, kind);

	return own->held[kind] < NEPTUNE_BUDGET_MIN_UNFENCED ||
	       !neptune_budget_is_tight(size, all, own);
}

#endif
