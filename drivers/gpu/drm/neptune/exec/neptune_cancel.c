// SPDX-License-Identifier: GPL-2.0-only
/* Ending the jobs of a context that is banned, lost or closed, without the host's help. */

#include "core/neptune_device.h"
#include "exec/neptune_job.h"
#include "exec/neptune_sched.h"
#include "exec/neptune_state.h"
#include "transport/neptune_queue.h"

/*
 * Fails the ring's oldest fence, if it has one. A job that the host still has
 * keeps its slot and its buffers until it is answered.
 */
static bool neptune_ring_abandon_one(struct neptune_ring *ring, int error)
{
	struct neptune_device *ndev = ring->entity->ndev;
	struct neptune_sched *sched = ndev->sched;
	struct neptune_job *job;

	guard(spinlock_irq)(&ndev->control->complete_lock);

	scoped_guard(spinlock, &sched->lock) {
		job = neptune_first_job(&ring->running);
		if (!job)
			return false;

		list_del(&job->link);
		if (list_empty(&ring->running))
			list_del_init(&ring->busy_link);
		WRITE_ONCE(ring->last_signalled, job->fence.seqno);

		if (job->state == NEPTUNE_JOB_SENT) {
			job->state = NEPTUNE_JOB_ABANDONED;
			sched->num_abandoned++;
			sched->num_abandoned_ringless += ring->index == NEPTUNE_RINGLESS;
			refcount_inc(&job->users);
		}
	}

	neptune_job_signal(job, error);
	neptune_job_put(job);

	return true;
}

/*
 * Returns the ring's oldest unsent job with a reference, or NULL. Its fence fails,
 * but not before the earlier ones of the ring.
 */
static struct neptune_job *neptune_ring_drop_one(struct neptune_ring *ring, int error)
{
	struct neptune_device *ndev = ring->entity->ndev;
	struct neptune_sched *sched = ndev->sched;
	struct neptune_job *job;
	LIST_HEAD(finished);

	guard(spinlock_irq)(&ndev->control->complete_lock);

	scoped_guard(spinlock, &sched->lock) {
		job = neptune_first_job(&ring->waiting);
		if (!job)
			return NULL;

		list_del_init(&ring->wake_link);
		neptune_sched_unqueue(sched, job);
		neptune_sched_uncharge(sched, job);
		neptune_sched_run(sched);

		if (job->fenced) {
			refcount_inc(&job->users);
			job->req.status = error;
			list_add_tail(&job->link, &ring->running);
			neptune_ring_take_finished(ring, &finished);
		}
	}

	neptune_jobs_signal(&finished);

	return job;
}

static void neptune_sched_drop_work(struct work_struct *work)
{
	struct neptune_job *job = container_of(work, struct neptune_offer, work)->job;

	neptune_sched_drop_unsent(job->ring->entity);
	neptune_job_put(job);
}

/* There may be thousands of jobs, so interrupts get in between them. */
static void __neptune_sched_cancel(struct neptune_entity *entity, int error, bool sent_too)
{
	struct neptune_job *job;
	bool closed;
	int i;

	scoped_guard(spinlock_irq, &entity->ndev->sched->lock) {
		closed = entity->closed;
		if (entity->offered && !entity->dropping)
			INIT_WORK(&entity->offered->offer->work, neptune_sched_drop_work);
		entity->dropping = true;
		if (sent_too)
			list_del_init(&entity->active_link);
	}

	/* An offer cannot be taken back. If its job may yet count, its end comes back here. */
	scoped_guard(spinlock_irq, &entity->ndev->control->complete_lock) {
		if (entity->offered && !sent_too)
			return;
		if (entity->offered)
			neptune_sched_end_offer(entity->offered, true);
	}

	neptune_for_each_ring(entity, i) {
		struct neptune_ring *ring = neptune_entity_ring(entity, i);

		while (sent_too && neptune_ring_abandon_one(ring, error))
			;

		while ((job = neptune_ring_drop_one(ring, error))) {
			neptune_job_unwatch_deps(job);
			/* While the file is open, the submitter may still be using the job. */
			if (closed)
				neptune_job_release_memory(job);
			neptune_job_put(job);
		}
	}

	neptune_queue_kick(entity->ndev->control);
}

/**
 * neptune_sched_cancel() - Fail all of a stopped context's fences
 * @entity: Its entity, which the caller keeps from being freed.
 * @error: What the fences carry.
 */
void neptune_sched_cancel(struct neptune_entity *entity, int error)
{
	__neptune_sched_cancel(entity, error, true);
}

/* Ends the jobs that a closed context has not sent. Those at the host run on. */
void neptune_sched_drop_unsent(struct neptune_entity *entity)
{
	__neptune_sched_cancel(entity, -ECANCELED, false);
}

/* Stops and cancels every context that has jobs. Takes only spinlocks. */
void neptune_sched_cancel_all(struct neptune_device *ndev, int error)
{
	struct neptune_entity *entity;

	for (;;) {
		scoped_guard(spinlock_irq, &ndev->sched->lock) {
			entity = list_first_entry_or_null(&ndev->sched->active, typeof(*entity),
							  active_link);
			if (!entity)
				return;

			neptune_entity_get(entity);
			__neptune_entity_stop(ndev->sched, entity, DRM_NEPTUNE_CTX_LOST, error);
		}

		neptune_sched_cancel(entity, error);
		neptune_entity_put(entity);
	}
}
