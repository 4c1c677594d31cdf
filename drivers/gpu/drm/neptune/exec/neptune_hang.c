// SPDX-License-Identifier: GPL-2.0-only
/**
 * DOC: Hangs
 *
 * The watchdog keeps two clocks for a ring, and progress sets both back. When either
 * runs out, the ring's context is banned and all of its fences fail.
 *
 * The long clock runs for ten times ``job_timeout_ms``. It runs whenever the ring's
 * oldest job is at the host or waits for a slot, so every fence ends. The only
 * exception is a polled ring of an open file, whose fence means "there is an event".
 *
 * The short clock runs for ``job_timeout_ms``, and only while the host answers other
 * requests. It always runs for a job of the Neptune ioctls, whose caller can ask what
 * happened. A virtgpu caller would take the failed fence for a finished job, so for
 * its job the short clock runs only while
 *
 * - its file is closed, or its process is trying to exit;
 * - another process wants its fence, or that of a job which may wait for it;
 * - another process has a job behind it on the host's ringless timeline; or
 * - another context gets no queue slot.
 *
 * A ban takes nothing back from the host. Only a reset does, and that ends every
 * context. So the short clock of a ring that is stuck behind what banned contexts
 * hold ends in a reset, and it does not run on a host that may not survive one.
 */

#include <linux/pid.h>
#include <linux/sched/signal.h>

#include <drm/drm_print.h>

#include "core/neptune_device.h"
#include "core/neptune_limits.h"
#include "exec/neptune_hang.h"
#include "exec/neptune_job.h"
#include "exec/neptune_state.h"
#include "transport/neptune_queue.h"

#define PRINT_MAX_DEPS	8

/* All ringless jobs share one timeline at the host, so only the oldest can be at fault. */
void neptune_sched_begin_round(struct neptune_device *ndev, struct neptune_round *round)
{
	struct neptune_sched *sched = ndev->sched;
	struct neptune_client *client = NULL;
	struct neptune_ring *ring;

	guard(spinlock_irq)(&sched->lock);

	sched->round++;
	round->ringless_abandoned = sched->num_abandoned_ringless;
	round->ringless_blocked = round->ringless_abandoned;
	round->oldest_ringless = U64_MAX;

	list_for_each_entry(ring, &sched->busy, busy_link) {
		if (ring->index != NEPTUNE_RINGLESS)
			continue;

		ring->progressed |= sched->ringless_progressed;
		round->ringless_shared |= client && client != ring->entity->client;
		round->oldest_ringless = min(round->oldest_ringless,
					     neptune_first_job(&ring->running)->sent_as);
		client = ring->entity->client;
	}

	sched->ringless_progressed = false;
}

/* Of the jobs that wait and their followers, which may be thousands, this sees the first few. */
static bool neptune_ring_is_wanted(struct neptune_ring *ring)
{
	unsigned int count = 0;
	struct neptune_job *job;
	struct neptune_dep *dep;

	list_for_each_entry(job, &ring->running, link)
		if (READ_ONCE(job->wanted))
			return true;

	list_for_each_entry(job, &ring->waiting, link) {
		if (READ_ONCE(job->wanted))
			return true;

		list_for_each_entry(dep, &job->followers, follow_link) {
			if (dep->job->ring->entity->client != ring->entity->client)
				return true;
			if (++count >= NEPTUNE_IRQ_BUDGET)
				return false;
		}

		if (++count >= NEPTUNE_IRQ_BUDGET)
			return false;
	}

	return false;
}

/* The DRM core holds such a process, with its files, until its last flip has its fences. */
static bool neptune_client_is_exiting(struct neptune_client *client)
{
	struct task_struct *task;

	guard(rcu)();
	task = pid_task(client->pid, PIDTYPE_TGID);

	/* A zombie has no files. Whoever has inherited one is not exiting. */
	if (!task || (READ_ONCE(task->exit_state) && thread_group_empty(task)))
		return false;

	return READ_ONCE(task->signal->flags) & SIGNAL_GROUP_EXIT;
}

static bool neptune_ring_holds_up_others(struct neptune_sched *sched, struct neptune_ring *ring,
					 const struct neptune_round *round)
{
	struct neptune_client *client = ring->entity->client;

	return ring->entity->closed || neptune_client_is_exiting(client) ||
	       neptune_ring_is_wanted(ring) || client->blamed_until >= sched->round ||
	       (ring->index == NEPTUNE_RINGLESS && round->ringless_shared) ||
	       sched->jammed_until >= sched->round;
}

static bool neptune_entity_has_unsent_work(struct neptune_entity *entity)
{
	int i;

	neptune_for_each_ring(entity, i)
		if (!neptune_entity_polls(entity, i) &&
		    !list_empty(&neptune_entity_ring(entity, i)->waiting))
			return true;

	return false;
}

/* Is it for the host to end the ring's oldest job, or to give back a slot for it? */
static bool neptune_ring_awaits_host(struct neptune_ring *ring, const struct neptune_round *round)
{
	struct neptune_job *job = neptune_first_job(&ring->running);
	struct neptune_entity *entity = ring->entity;
	bool listens = neptune_entity_polls(entity, ring->index) && !entity->closed;

	if (!job) {
		job = neptune_first_job(&ring->waiting);
		return job && !job->unmet &&
		       (entity->offered == job || !list_empty(&ring->wake_link)) &&
		       (!listens || neptune_entity_has_unsent_work(entity));
	}

	if (ring->index == NEPTUNE_RINGLESS)
		return round->ringless_abandoned || job->sent_as == round->oldest_ringless;

	return !listens;
}

/* Has a live context no work at the host, although its process has not had its share? */
static bool neptune_entity_is_shut_out(struct neptune_sched *sched, struct neptune_entity *entity)
{
	return !entity->closed && !neptune_slots_working(&entity->slots) &&
	       !neptune_budget_is_hog(sched->ndev->control->slots, &sched->slots,
				      &entity->client->slots);
}

/* Returns whether the short clock has run out. */
static bool neptune_ring_tick(struct neptune_ring *ring, const struct neptune_round *round,
			      bool runs)
{
	if (!runs)
		ring->overdue_ms = 0;
	else if (round->answered)
		ring->overdue_ms += NEPTUNE_QUEUE_WATCH_MS;

	return round->timeout_ms && ring->overdue_ms >= round->timeout_ms;
}

/* Counts one round for a ring. Returns whether its context must be banned. */
static bool neptune_ring_age(struct neptune_sched *sched, struct neptune_ring *ring,
			     struct neptune_round *round)
{
	struct neptune_job *job = neptune_first_job(&ring->running);
	struct neptune_entity *entity = ring->entity;
	bool may_reset = sched->ndev->host.survives_reset && !entity->closed;
	bool ringless = ring->index == NEPTUNE_RINGLESS;

	/* A job that waits in the guest may do so for any other of its process. */
	if (!job && !ring->progressed && neptune_ring_is_wanted(ring))
		entity->client->blamed_until = sched->round + 1;

	if (ring->progressed || !neptune_ring_awaits_host(ring, round)) {
		ring->progressed = false;
		ring->slow = false;
		ring->stalled_ms = 0;
		ring->overdue_ms = 0;
		return false;
	}

	round->stalled = true;
	ring->slow |= round->answered;
	ring->stalled_ms += NEPTUNE_QUEUE_WATCH_MS;
	round->ringless_blocked |= job && ringless && ring->slow;

	if (!job) {
		bool shut_out = neptune_first_job(&ring->waiting)->fenced &&
				neptune_entity_is_shut_out(sched, entity);

		/* Jobs that have the few slots which polls leave are not to blame. */
		if (shut_out &&
		    sched->slots.held[NEPTUNE_SLOT_POLL] < neptune_slots_working(&sched->slots))
			sched->jammed_until = sched->round + 1;
		if (neptune_ring_tick(ring, round, may_reset && shut_out &&
				      sched->num_abandoned >= sched->ndev->control->slots / 8))
			round->reset_reason = "banned contexts hold the slots that others wait for";
	} else if (ringless && round->ringless_abandoned) {
		if (neptune_ring_tick(ring, round, may_reset))
			round->reset_reason = "a banned context blocks all ringless jobs";
	} else if (neptune_ring_tick(ring, round, !job->rules->patient ||
				     neptune_ring_holds_up_others(sched, ring, round))) {
		return true;
	}

	return round->timeout_ms &&
	       ring->stalled_ms / NEPTUNE_LONG_TIMEOUT_FACTOR >= round->timeout_ms;
}

/**
 * neptune_sched_next_hung() - Go on with a round, as far as the next hung context
 * @ndev: The device.
 * @round: The round.
 * @stalled_ms: Receives how long the ring has been stuck.
 *
 * A client can open any number of contexts, so the lock is dropped after each.
 *
 * Return: The hung ring, with its entity stopped and held; or NULL at the round's end.
 */
struct neptune_ring *neptune_sched_next_hung(struct neptune_device *ndev,
					     struct neptune_round *round, unsigned int *stalled_ms)
{
	struct neptune_sched *sched = ndev->sched;
	struct neptune_entity *entity;
	int i;

	for (;;) {
		guard(spinlock_irq)(&sched->lock);

		entity = list_first_entry_or_null(&sched->active, typeof(*entity), active_link);
		if (!entity || entity->aged_in == sched->round)
			return NULL;

		entity->aged_in = sched->round;
		list_move_tail(&entity->active_link, &sched->active);

		neptune_for_each_ring(entity, i) {
			struct neptune_ring *ring = neptune_entity_ring(entity, i);

			if (!neptune_ring_age(sched, ring, round))
				continue;

			neptune_entity_get(entity);
			__neptune_entity_stop(sched, entity, DRM_NEPTUNE_CTX_TIMED_OUT, -ETIMEDOUT);
			*stalled_ms = ring->stalled_ms;
			return ring;
		}
	}
}

static void neptune_print_wait(struct neptune_job *job, struct drm_printer *p)
{
	unsigned int i, shown = 0, end = min(job->num_deps, NEPTUNE_IRQ_BUDGET);

	drm_printf(p, "    job %llu waits for", job->item.serial);

	if (!job->unmet && job->ring->entity->offered == job)
		drm_puts(p, " the host to start it");
	else if (!job->unmet && list_empty(&job->ring->wake_link))
		drm_puts(p, " an earlier job of its context");
	else if (!job->unmet)
		drm_puts(p, " a queue slot");

	for (i = 0; i < end && shown < PRINT_MAX_DEPS; i++) {
		struct neptune_dep *dep = &job->deps[i];

		if (neptune_dep_is_met(dep))
			continue;

		drm_printf(p, " fence %llu:%llu%s", dep->fence->context, dep->fence->seqno,
			   dep->until_sent ? " to be sent" : "");
		shown++;
	}

	drm_puts(p, "\n");
}

static void neptune_print_ring(struct neptune_ring *ring, struct drm_printer *p)
{
	if (!ring->last_queued && list_empty(&ring->waiting))
		return;

	drm_printf(p, "  ring %d: timeline %llu queued %llu sent %llu signalled %llu\n",
		   ring->index, ring->fence_context, ring->last_queued, ring->last_sent,
		   ring->last_signalled);

	if (!list_empty(&ring->running))
		drm_printf(p, "    job %llu waits for the host, stalled %u ms\n",
			   neptune_first_job(&ring->running)->item.serial,
			   ring->progressed ? 0 : ring->stalled_ms);
	if (!list_empty(&ring->waiting))
		neptune_print_wait(neptune_first_job(&ring->waiting), p);
}

void neptune_sched_print_rings(struct neptune_entity *entity, struct drm_printer *p)
{
	int i;

	guard(spinlock_irq)(&entity->ndev->sched->lock);

	neptune_for_each_ring(entity, i)
		neptune_print_ring(neptune_entity_ring(entity, i), p);
}
