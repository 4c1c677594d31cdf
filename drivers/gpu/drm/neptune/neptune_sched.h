/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_SCHED_H
#define NEPTUNE_SCHED_H

#include <linux/list.h>
#include <linux/spinlock.h>

#include <drm/neptune_drm.h>

#include "neptune_budget.h"

struct neptune_context;
struct neptune_device;

/**
 * struct neptune_step - A place in the order of a context
 * @link: In &neptune_context.order, or empty.
 * @serial: Rises with each step of the context.
 * @run: NULL for a job. Otherwise called, under the scheduler's lock, once all
 *	earlier steps are sent.
 */
struct neptune_step {
	struct list_head link;
	u64 serial;
	void (*run)(struct neptune_step *step);
};

/**
 * struct neptune_sched - Decides when jobs go to the host
 * @ndev: The device.
 * @lock: Guards the rest, and the queues and state of all contexts. Nests inside
 *	fence locks and outside the queue's lock, so no fence signals under it.
 * @runnable: Rings whose oldest waiting job may be able to go. Empty when unlocked.
 * @starved: Rings whose oldest waiting job lacks only a slot: unfenced, then fenced.
 * @busy: Rings with a fence at the host.
 * @slots: What all contexts hold.
 * @num_abandoned: Slots of fences that were failed while the host still has them.
 * @num_abandoned_ringless: Those of them that block the timeline of all ringless jobs.
 * @num_sent: Jobs sent so far.
 * @num_jobs: Jobs accepted and not yet answered.
 */
struct neptune_sched {
	struct neptune_device *ndev;
	spinlock_t lock; /* guards the rest */
	struct list_head runnable;
	struct list_head starved[2];
	struct list_head busy;
	struct neptune_slots slots;
	unsigned int num_abandoned;
	unsigned int num_abandoned_ringless;
	u64 num_sent;
	unsigned int num_jobs;
};

int neptune_sched_init(struct neptune_device *ndev);
int neptune_sched_accept(struct neptune_context *ctx, struct list_head *jobs,
			 unsigned int num_jobs, size_t num_bytes);
int neptune_sched_wait_room(struct neptune_context *ctx, size_t num_bytes, long timeout);
int neptune_sched_wait_sent(struct neptune_context *ctx);
void neptune_sched_add_step(struct neptune_context *ctx, struct neptune_step *step);
void neptune_sched_note_status(struct neptune_context *ctx, int status);
void neptune_sched_stop(struct neptune_context *ctx, enum drm_neptune_ctx_state state, int error);
void neptune_sched_cancel(struct neptune_context *ctx, int error);
u64 neptune_sched_busy_ns(struct neptune_context *ctx);

/* A step that still waits is behind a job, so taking it out lets nothing else go. */
static inline void neptune_sched_remove_step(struct neptune_step *step)
{
	list_del_init(&step->link);
}

#endif
