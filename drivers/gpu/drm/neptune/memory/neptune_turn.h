/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_TURN_H
#define NEPTUNE_TURN_H

#include <linux/ktime.h>
#include <linux/list.h>

/**
 * struct neptune_turn - The right to evict
 * @tickets: One for each task that has to evict, in the order in which they may.
 * @task: Whose turn it is, or last was. Only ever compared.
 * @maps: How many blobs that task has brought in during this turn.
 * @last_id: The resource that it brought in last. It may be copying from there.
 * @evicted_at: When it evicted for that.
 * @end: Until then no other task evicts.
 *
 * Tasks whose blobs do not fit the window together would otherwise evict each
 * other's before they are used. Whoever evicts gets time to use what it brought in.
 */
struct neptune_turn {
	struct list_head tickets;
	const void *task;
	unsigned int maps;
	u32 last_id;
	ktime_t evicted_at;
	ktime_t end;
};

long neptune_turn_take(struct neptune_turn *turn, struct list_head *ticket);
void neptune_turn_note_eviction(struct neptune_turn *turn, u32 for_id);
void neptune_turn_prolong(struct neptune_turn *turn, u32 id);

#endif
