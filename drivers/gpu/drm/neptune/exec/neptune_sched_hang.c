// SPDX-License-Identifier: GPL-2.0-only
/**
 * DOC: Hangs
 *
 * A ring whose oldest job stays at an answering host for ``job_timeout_ms`` gets
 * its context banned. That is all for a job of the Neptune ioctls, whose caller
 * can ask what happened. A virtgpu caller cannot, and would take the failed fence
 * for a finished job. So the clock runs for its job only while
 *
 * - the operator has set the timeout, or
 * - its file is closed, or
 * - its process holds up another: that one has a job or a flip that waits for
 *   one of its fences, a job behind it on the host's ringless timeline, or a job
 *   that gets no queue slot.
 *
 * It never runs for a polled ring, whose fence means "there is an event".
 *
 * A ban takes nothing back from the host. Only a reset does, and that ends every
 * context. So it comes only when what banned contexts hold has kept a live one
 * from any progress, for a whole timeout.
 */

#include <linux/dma-fence-unwrap.h>

#include "core/neptune_device.h"
#include "core/neptune_limits.h"
#include "exec/neptune_job.h"
#include "exec/neptune_sched.h"
#include "exec/neptune_sched_internal.h"
#include "transport/neptune_queue.h"

/* The ring that will signal a job's fence, or NULL if that is settled. */
static struct neptune_ring *neptune_hang_pending_ring(struct neptune_sched *sched,
						      struct neptune_job *job)
{
	lockdep_assert_held(&sched->lock);

	if (!job || (job->state != NEPTUNE_JOB_WAITING && job->state != NEPTUNE_JOB_SENT))
		return NULL;

	return job->ring;
}

/* Notes that the calling process's flip waits for a fence. A commit cannot be taken back. */
void neptune_sched_note_flip(struct neptune_device *ndev, struct dma_fence *fence)
{
	struct dma_fence_unwrap cursor;
	struct neptune_ring *ring;
	struct dma_fence *part;

	dma_fence_unwrap_for_each(part, &cursor, fence) {
		guard(spinlock_irq)(&ndev->sched->lock);

		ring = neptune_hang_pending_ring(ndev->sched, neptune_fence_job(ndev, part));
		if (ring && ring->entity->client->pid != task_tgid(current))
			ring->last_flipped = max(ring->last_flipped, part->seqno);
	}
}

static void neptune_hang_blame_deps(struct neptune_sched *sched, struct neptune_job *job)
{
	struct neptune_ring *ring;
	unsigned int i, end;

	/* A busy process nearly always has some job that another waits for, for a moment. */
	if (!job->seen_waiting) {
		job->seen_waiting = true;
		return;
	}

	end = min(job->num_deps, job->first_unmet + NEPTUNE_IRQ_BUDGET);
	for (i = job->first_unmet; i < end; i++) {
		struct neptune_dep *dep = &job->deps[i];

		if (neptune_dep_is_met(dep)) {
			job->first_unmet += i == job->first_unmet;
			continue;
		}

		ring = neptune_hang_pending_ring(sched, neptune_fence_job(sched->ndev, dep->fence));
		if (ring && ring->entity->client != job->ring->entity->client)
			ring->entity->client->blamed_in = sched->round;
	}
}

/**
 * struct neptune_survey - What the watchdog finds among the jobs that wait
 * @starved: A fenced one has no slot.
 * @starved_ms: How long a live context has had no fence at the host and no slot for one.
 */
struct neptune_survey {
	bool starved;
	unsigned int starved_ms;
};

static void neptune_hang_survey_ring(struct neptune_sched *sched, struct neptune_ring *ring,
				     unsigned int elapsed_ms, struct neptune_survey *survey)
{
	struct neptune_job *job = neptune_first_job(&ring->waiting);
	struct neptune_entity *entity = ring->entity;

	if (job && job->unmet)
		neptune_hang_blame_deps(sched, job);
	if (!job || job->unmet || !job->fenced || list_empty(&ring->wake_link))
		return;

	survey->starved = true;
	if (entity->closed || neptune_slots_fenced(&entity->slots) ||
	    neptune_budget_is_hog(sched->ndev->control->slots, &entity->client->slots))
		return;

	ring->starved_ms += elapsed_ms;
	survey->starved_ms = max(survey->starved_ms, ring->starved_ms);
}

/* A client can open any number of contexts, so the lock is dropped after each. */
static struct neptune_survey neptune_hang_survey(struct neptune_sched *sched,
						 unsigned int elapsed_ms)
{
	struct neptune_survey survey = {};
	struct neptune_entity *entity;
	int i;

	scoped_guard(spinlock_irq, &sched->lock)
		sched->round++;

	for (;;) {
		guard(spinlock_irq)(&sched->lock);

		entity = list_first_entry_or_null(&sched->active, typeof(*entity), active_link);
		if (!entity || entity->surveyed_in == sched->round)
			return survey;

		entity->surveyed_in = sched->round;
		list_move_tail(&entity->active_link, &sched->active);
		neptune_for_each_ring(entity, i)
			neptune_hang_survey_ring(sched, neptune_entity_ring(entity, i), elapsed_ms,
						 &survey);
	}
}

/* All ringless jobs share one timeline at the host, so only the oldest can be at fault. */
static struct neptune_ring *neptune_hang_oldest_ringless(struct neptune_sched *sched, bool *live)
{
	struct neptune_ring *ring, *oldest = NULL;
	bool shared = false;

	*live = false;
	list_for_each_entry(ring, &sched->busy, busy_link) {
		if (ring->index != NEPTUNE_RINGLESS)
			continue;

		*live |= !ring->entity->closed;
		shared |= oldest && oldest->entity->client != ring->entity->client;
		if (!oldest || neptune_first_job(&ring->running)->sent_as <
			       neptune_first_job(&oldest->running)->sent_as)
			oldest = ring;
	}

	if (oldest)
		oldest->blocks_others = shared;

	return oldest;
}

static bool neptune_ring_clock_runs(struct neptune_ring *ring, bool slots_jammed)
{
	if (!neptune_first_job(&ring->running)->virtgpu || ring->entity->closed ||
	    neptune_limit_is_chosen(&neptune_job_timeout_ms))
		return true;

	return slots_jammed || ring->blocks_others || ring->last_flipped > ring->last_signalled ||
	       ring->entity->client->blamed_in == ring->entity->ndev->sched->round;
}

/**
 * neptune_sched_age() - Count one round of the watchdog
 * @ndev: The device.
 * @elapsed_ms: The length of the round, or 0 if the host did not answer in it.
 * @report: Receives the findings.
 */
void neptune_sched_age(struct neptune_device *ndev, unsigned int elapsed_ms,
		       struct neptune_hang_report *report)
{
	unsigned int timeout_ms = neptune_limit(&neptune_job_timeout_ms);
	struct neptune_sched *sched = ndev->sched;
	struct neptune_survey survey = neptune_hang_survey(sched, elapsed_ms);
	struct neptune_ring *ring, *oldest;
	bool live;

	guard(spinlock_irq)(&sched->lock);

	oldest = neptune_hang_oldest_ringless(sched, &live);
	*report = (struct neptune_hang_report) { .stalled = survey.starved };

	list_for_each_entry(ring, &sched->busy, busy_link) {
		bool ringless = ring->index == NEPTUNE_RINGLESS;

		if (ring->progressed || neptune_entity_polls(ring->entity, ring->index)) {
			ring->progressed = false;
			ring->stalled_ms = 0;
			ring->overdue_ms = 0;
			continue;
		}

		report->stalled = true;
		if (ringless && ring != oldest)
			continue;

		ring->stalled_ms += elapsed_ms;
		if ((ringless && sched->num_abandoned_ringless) ||
		    !neptune_ring_clock_runs(ring, survey.starved_ms > NEPTUNE_QUEUE_WATCH_MS))
			ring->overdue_ms = 0;
		else
			ring->overdue_ms += elapsed_ms;
	}

	report->ringless_blocked = sched->num_abandoned_ringless || (oldest && oldest->stalled_ms);
	if (!timeout_ms)
		return;

	if (live && sched->num_abandoned_ringless && oldest->stalled_ms >= timeout_ms)
		report->reset_reason = "a banned context blocks all ringless jobs";
	if (survey.starved_ms >= timeout_ms && sched->num_abandoned >= ndev->control->slots / 8)
		report->reset_reason = "banned contexts hold the slots that others wait for";
}

/* Stops the entity of an overdue ring, and returns the ring with a reference to it; or NULL. */
struct neptune_ring *neptune_sched_stop_hung(struct neptune_device *ndev, unsigned int *stalled_ms)
{
	unsigned int timeout_ms = neptune_limit(&neptune_job_timeout_ms);
	struct neptune_sched *sched = ndev->sched;
	struct neptune_ring *ring;

	guard(spinlock_irq)(&sched->lock);

	list_for_each_entry(ring, &sched->busy, busy_link) {
		if (!timeout_ms || ring->progressed || ring->overdue_ms < timeout_ms)
			continue;

		neptune_entity_get(ring->entity);
		__neptune_entity_stop(sched, ring->entity, DRM_NEPTUNE_CTX_TIMED_OUT, -ETIMEDOUT);
		*stalled_ms = ring->stalled_ms;
		return ring;
	}

	return NULL;
}
