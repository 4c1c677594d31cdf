/* SPDX-License-Identifier: GPL-2.0-only */
/* For neptune_sched*.c alone, which "make lint" checks. */
#ifndef NEPTUNE_SCHED_INTERNAL_H
#define NEPTUNE_SCHED_INTERNAL_H

#include <linux/workqueue.h>

#include "exec/neptune_entity.h"

struct neptune_job;

/**
 * struct neptune_client - A process that has contexts
 * @link: In &neptune_sched.clients.
 * @pid: The process, which may have ended.
 * @num_contexts: Its contexts.
 * @slots: What they hold together.
 * @blamed_in: The last round of the watchdog in which another process waited for it.
 */
struct neptune_client {
	struct list_head link;
	struct pid *pid;
	unsigned int num_contexts;
	struct neptune_slots slots;
	u64 blamed_in;
};

/**
 * struct neptune_sched - Decides when jobs go to the host
 * @ndev: The device.
 * @work: Goes on where a batch of steps has ended.
 * @clients_lock: Guards @clients, and how many contexts each has.
 * @clients: Processes with contexts.
 * @lock: Guards the rest, and the queues and state of all entities. Nests inside
 *	fence locks and outside the queue's lock, so no fence signals under it.
 * @met: Dependencies on a job being sent, which it has been.
 * @unfinished: Entities whose order has a new front.
 * @runnable: Rings whose oldest waiting job may be able to go.
 * @retrying: Starved rings that have yet to see the slots that came back. While it or
 *	one of the last three is not empty, the lock is held or @work is queued.
 * @starved: Rings whose oldest waiting job lacks only a slot: unfenced, then fenced.
 * @busy: Rings with a fence at the host.
 * @active: Entities with jobs, unless those have been cancelled.
 * @round: Counts the rounds of the watchdog.
 * @slots: What all contexts hold.
 * @num_abandoned: Slots of fences that were failed while the host still has them.
 * @num_abandoned_ringless: Those of them that block the timeline of all ringless jobs.
 * @num_sent: Jobs sent so far.
 * @num_jobs: Jobs accepted and not yet answered.
 */
struct neptune_sched {
	struct neptune_device *ndev;
	struct work_struct work;
	struct mutex clients_lock; /* guards clients */
	struct list_head clients;

	spinlock_t lock; /* guards the rest */
	struct list_head met;
	struct list_head unfinished;
	struct list_head runnable;
	struct list_head retrying;
	struct list_head starved[2];
	struct list_head busy;
	struct list_head active;
	u64 round;
	struct neptune_slots slots;
	unsigned int num_abandoned;
	unsigned int num_abandoned_ringless;
	u64 num_sent;
	unsigned int num_jobs;
};

/* These need the scheduler's lock. */
void neptune_sched_run(struct neptune_sched *sched);
void neptune_sched_unqueue(struct neptune_sched *sched, struct neptune_job *job);
void neptune_sched_uncharge(struct neptune_sched *sched, struct neptune_job *job);
void neptune_ring_take_finished(struct neptune_ring *ring, struct list_head *finished);

/* These must not have it. */
void neptune_jobs_signal(struct list_head *finished);
void neptune_job_unwatch_deps(struct neptune_job *job);

/* Records the status of an entity's request, if that is the host's refusal. */
static inline void __neptune_entity_note_status(struct neptune_sched *sched,
						struct neptune_entity *entity, int status)
{
	lockdep_assert_held(&sched->lock);

	if (!status || !entity->on_host)
		return;

	entity->refusals++;
	entity->state = max_t(u32, entity->state, DRM_NEPTUNE_CTX_REFUSED);
}

/* From here on no job of the entity is accepted or sent. neptune_sched_cancel() follows. */
static inline void __neptune_entity_stop(struct neptune_sched *sched, struct neptune_entity *entity,
					 enum drm_neptune_ctx_state state, int error)
{
	lockdep_assert_held(&sched->lock);

	entity->state = max(entity->state, state);
	WRITE_ONCE(entity->error, error == -ENODEV ? -ENODEV : -EIO);
}

#endif
