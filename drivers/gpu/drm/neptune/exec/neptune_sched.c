// SPDX-License-Identifier: GPL-2.0-only
/**
 * DOC: Scheduling
 *
 * A job goes to the host once four things hold:
 *
 * - the earlier jobs of its ring have gone;
 * - its dependencies are met;
 * - if it is in order, as a virtgpu job is, every earlier item of its context
 *   has gone;
 * - the budget has a slot for it.
 *
 * Whoever makes the last of them true sends it there and then: the submitter, a
 * fence callback or the interrupt handler. drm_sched would put a worker between
 * the ioctl and the virtqueue, and that path carries the wake-up that every
 * synchronous Direct3D call waits for. Here a worker takes over only when one
 * event sets more than 32 steps going, since they run with interrupts off.
 *
 * A job without commands that lacks only a slot is *parked*: it leaves its
 * context's order but keeps its place in its ring. So a backlog of slow event
 * fences never holds up the command that would complete them.
 *
 * A virgl job that waits only for fences which the host has is *offered*: it goes
 * there at once, behind a WAIT. It counts as unsent until the host has started it.
 * The host may drop it instead, and it is then sent as if it had never been offered.
 */

#include <linux/pid.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include <drm/drm_managed.h>
#include <drm/drm_print.h>

#include "core/neptune_device.h"
#include "core/neptune_limits.h"
#include "core/neptune_log.h"
#include "core/neptune_trace.h"
#include "exec/neptune_job.h"
#include "exec/neptune_sched.h"
#include "memory/neptune_bo.h"
#include "transport/neptune_queue.h"

#define PRINT_MAX_DEPS	8
/* Of the queue's slots, there is one offer for each so many. */
#define OFFER_SHARE	64

/**
 * struct neptune_client - A process that has contexts
 * @link: In &neptune_sched.clients.
 * @pid: The process, which may have ended.
 * @num_contexts: Its contexts.
 * @slots: What they hold together.
 * @blamed_until: Up to this round of the watchdog, all of its jobs hold up others.
 */
struct neptune_client {
	struct list_head link;
	struct pid *pid;
	unsigned int num_contexts;
	struct neptune_slots slots;
	u64 blamed_until;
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
 * @jammed_until: Up to this round, whoever holds a slot holds up others.
 * @slots: What all contexts hold.
 * @num_abandoned: Slots of fences that were failed while the host still has them.
 * @num_abandoned_ringless: Those of them that block the timeline of all ringless jobs.
 * @ringless_progressed: The host has answered one of those since the last round.
 * @num_offered: Jobs that are offered. They hold slots outside the budget.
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
	u64 jammed_until;
	struct neptune_slots slots;
	unsigned int num_abandoned;
	unsigned int num_abandoned_ringless;
	bool ringless_progressed;
	unsigned int num_offered;
	u64 num_sent;
	unsigned int num_jobs;
};

/* Records the status of an entity's request, if that is the host's refusal. */
static void __neptune_entity_note_status(struct neptune_sched *sched,
					 struct neptune_entity *entity, int status)
{
	lockdep_assert_held(&sched->lock);

	if (!status || !entity->on_host)
		return;

	entity->refusals++;
	entity->state = max_t(u32, entity->state, DRM_NEPTUNE_CTX_REFUSED);
}

/* From here on no job of the entity is accepted or sent. neptune_sched_cancel() follows. */
static void __neptune_entity_stop(struct neptune_sched *sched, struct neptune_entity *entity,
				  enum drm_neptune_ctx_state state, int error)
{
	lockdep_assert_held(&sched->lock);

	entity->state = max(entity->state, state);
	WRITE_ONCE(entity->error, error == -ENODEV ? -ENODEV : -EIO);
}

static void neptune_sched_wake(struct neptune_sched *sched, struct neptune_ring *ring)
{
	if (list_empty(&ring->wake_link))
		list_add_tail(&ring->wake_link, &sched->runnable);
}

static void neptune_entity_progressed(struct neptune_entity *entity)
{
	/* Waiters test their condition under the scheduler's lock, which orders this. */
	if (waitqueue_active(&entity->progress))
		wake_up_all(&entity->progress);
}

static void neptune_sched_new_front(struct neptune_sched *sched, struct neptune_entity *entity)
{
	if (list_empty(&entity->order))
		list_del_init(&entity->advance_link);
	else
		list_move_tail(&entity->advance_link, &sched->unfinished);

	neptune_entity_progressed(entity);
}

static void neptune_sched_leave_order(struct neptune_sched *sched, struct neptune_entity *entity,
				      struct neptune_sched_item *item)
{
	bool first = list_is_first(&item->link, &entity->order);

	list_del_init(&item->link);
	if (first)
		neptune_sched_new_front(sched, entity);
}

/* Takes the front of a context's order one step on, short of sending a job. */
static void neptune_sched_advance(struct neptune_sched *sched, struct neptune_entity *entity)
{
	struct neptune_sched_item *item = list_first_entry(&entity->order, typeof(*item), link);
	struct neptune_job *job;

	list_del_init(&entity->advance_link);

	if (item->run) {
		neptune_sched_leave_order(sched, entity, item);
		item->run(item, entity->on_host);
		return;
	}

	job = container_of(item, struct neptune_job, item);
	if (job->unmet)
		return;

	/* Anything ahead of it in its ring has left the order, so it is parked. */
	if (job->fence_only && job != neptune_first_job(&job->ring->waiting)) {
		neptune_sched_leave_order(sched, entity, item);
		return;
	}

	/* A starved ring too: the job may have to be parked now. */
	list_move_tail(&job->ring->wake_link, &sched->runnable);
}

static void neptune_sched_meet(struct neptune_sched *sched, struct neptune_job *job)
{
	lockdep_assert_held(&sched->lock);

	if (drm_WARN_ON(&sched->ndev->drm, !job->unmet))
		return;
	if (--job->unmet || job->state != NEPTUNE_JOB_WAITING)
		return;

	neptune_sched_wake(sched, job->ring);
	if (list_is_first(&job->item.link, &job->ring->entity->order))
		neptune_sched_new_front(sched, job->ring->entity);
}

/* For a job that is about to be sent or dropped. neptune_sched_run() follows. */
static void neptune_sched_unqueue(struct neptune_sched *sched, struct neptune_job *job)
{
	lockdep_assert_held(&sched->lock);

	list_del(&job->link);
	list_splice_tail_init(&job->followers, &sched->met);
	neptune_sched_leave_order(sched, job->ring->entity, &job->item);
}

static enum neptune_slot neptune_job_slot(struct neptune_job *job)
{
	if (!job->fenced)
		return NEPTUNE_SLOT_UNFENCED;
	if (!list_empty(&job->ring->running))
		return NEPTUNE_SLOT_PIPELINED;
	if (neptune_entity_polls(job->ring->entity, job->ring->index))
		return NEPTUNE_SLOT_POLL;

	return job->ring->index <= 0 ? NEPTUNE_SLOT_RING0_HEAD : NEPTUNE_SLOT_RING_HEAD;
}

static bool neptune_sched_has_slot(struct neptune_sched *sched, struct neptune_job *job)
{
	struct neptune_entity *entity = job->ring->entity;

	return neptune_budget_allows(sched->ndev->control->slots, &sched->slots,
				     &entity->client->slots, &entity->slots, neptune_job_slot(job));
}

/* For a job that is on no list. */
static void neptune_sched_count_sent(struct neptune_sched *sched, struct neptune_job *job)
{
	struct neptune_queue *q = sched->ndev->control;
	struct neptune_ring *ring = job->ring;
	struct neptune_entity *entity = ring->entity;

	lockdep_assert_held(&sched->lock);

	if (job->fenced && !neptune_slots_working(&entity->slots))
		entity->busy_since = ktime_get();

	job->state = NEPTUNE_JOB_SENT;
	job->sent_as = ++sched->num_sent;
	job->slot = neptune_job_slot(job);
	sched->slots.held[job->slot]++;
	entity->client->slots.held[job->slot]++;
	entity->slots.held[job->slot]++;

	if (job->fenced) {
		if (list_empty(&ring->running)) {
			list_add_tail(&ring->busy_link, &sched->busy);
			ring->progressed = true;
		}
		list_add_tail(&job->link, &ring->running);
		ring->last_sent = job->fence.seqno;
	} else {
		/* Once slots run short, the jobs behind this one depend on its reply. */
		job->req.lazy = !neptune_budget_is_tight(q->slots, &sched->slots, &entity->slots);
		ring->progressed |= list_empty(&ring->running);
	}

	trace_neptune_job(send, job, job->req.payload_size);
}

static void neptune_sched_dispatch(struct neptune_sched *sched, struct neptune_job *job)
{
	drm_WARN_ON(&sched->ndev->drm, job->unmet || job->ring->entity->error);

	neptune_sched_count_sent(sched, job);
	neptune_queue_add(sched->ndev->control, &job->req);
}

static bool neptune_job_is_ready(struct neptune_job *job)
{
	struct neptune_entity *entity = job->ring->entity;

	if (job->unmet || entity->error || entity->dropping || entity->offered == job)
		return false;

	return !job->in_order || list_empty(&job->item.link) ||
	       list_is_first(&job->item.link, &entity->order);
}

static void neptune_sched_run_ring(struct neptune_sched *sched, struct neptune_ring *ring)
{
	struct neptune_job *job;

	while ((job = neptune_first_job(&ring->waiting)) && neptune_job_is_ready(job)) {
		if (neptune_sched_has_slot(sched, job)) {
			neptune_sched_unqueue(sched, job);
			neptune_sched_dispatch(sched, job);
			continue;
		}

		if (job->fence_only)
			neptune_sched_leave_order(sched, ring->entity, &job->item);
		list_move_tail(&ring->wake_link, &sched->starved[job->fenced]);
		return;
	}

	list_del_init(&ring->wake_link);
}

/* Returns false if there was nothing to do. A step sends no more jobs than there are slots. */
static bool neptune_sched_step(struct neptune_sched *sched)
{
	struct neptune_entity *entity;
	struct neptune_ring *ring;
	struct neptune_dep *dep;

	dep = list_first_entry_or_null(&sched->met, typeof(*dep), follow_link);
	if (dep) {
		list_del_init(&dep->follow_link);
		neptune_sched_meet(sched, dep->job);
		return true;
	}

	entity = list_first_entry_or_null(&sched->unfinished, typeof(*entity), advance_link);
	if (entity) {
		neptune_sched_advance(sched, entity);
		return true;
	}

	ring = list_first_entry_or_null(&sched->runnable, typeof(*ring), wake_link);
	if (!ring)
		ring = list_first_entry_or_null(&sched->retrying, typeof(*ring), wake_link);
	if (ring)
		neptune_sched_run_ring(sched, ring);

	return ring;
}

/* Sends all that can go, or has the worker finish that. The caller kicks once it has unlocked. */
static void neptune_sched_run(struct neptune_sched *sched)
{
	unsigned int steps;

	lockdep_assert_held(&sched->lock);

	for (steps = 0; steps < NEPTUNE_IRQ_BUDGET; steps++)
		if (!neptune_sched_step(sched))
			return;

	queue_work(sched->ndev->fence_wq, &sched->work);
}

static void neptune_sched_uncharge(struct neptune_sched *sched, struct neptune_job *job)
{
	struct neptune_entity *entity = job->ring->entity;

	drm_WARN_ON(&sched->ndev->drm, job->state == NEPTUNE_JOB_OVER || !entity->num_jobs);

	job->state = NEPTUNE_JOB_OVER;
	sched->num_jobs--;
	if (!--entity->num_jobs)
		list_del_init(&entity->active_link);
	entity->num_bytes -= job->req.payload_size;
	neptune_entity_progressed(entity);
}

/* An error comes back ahead of older fences, so only the front of a ring can signal. */
static void neptune_ring_take_finished(struct neptune_ring *ring, struct list_head *finished)
{
	struct neptune_device *ndev = ring->entity->ndev;
	unsigned int count = 0;
	struct neptune_job *job;

	while ((job = neptune_first_job(&ring->running)) && job->state == NEPTUNE_JOB_OVER) {
		if (count++ == NEPTUNE_IRQ_BUDGET) {
			queue_work(ndev->fence_wq, &ndev->sched->work);
			return;
		}

		list_move_tail(&job->link, finished);
		WRITE_ONCE(ring->last_signalled, job->fence.seqno);
		ring->progressed = true;
	}

	if (!job)
		list_del_init(&ring->busy_link);
}

static void neptune_jobs_signal(struct list_head *finished)
{
	struct neptune_job *job, *next;

	list_for_each_entry_safe(job, next, finished, link) {
		neptune_job_signal(job, job->req.status);
		neptune_job_put(job);
	}
}

static void neptune_sched_take_leftovers(struct neptune_sched *sched, struct list_head *finished)
{
	struct neptune_ring *ring;

	list_for_each_entry(ring, &sched->busy, busy_link) {
		if (neptune_first_job(&ring->running)->state != NEPTUNE_JOB_OVER)
			continue;

		neptune_ring_take_finished(ring, finished);
		queue_work(sched->ndev->fence_wq, &sched->work);
		return;
	}
}

static void neptune_sched_work(struct work_struct *work)
{
	struct neptune_sched *sched = container_of(work, struct neptune_sched, work);
	struct neptune_queue *q = sched->ndev->control;
	LIST_HEAD(finished);

	scoped_guard(spinlock_irq, &q->complete_lock) {
		scoped_guard(spinlock, &sched->lock) {
			neptune_sched_take_leftovers(sched, &finished);
			neptune_sched_run(sched);
		}
		neptune_jobs_signal(&finished);
	}

	neptune_queue_kick(q);
}

static void neptune_sched_end_job(struct neptune_job *job)
{
	struct neptune_sched *sched = job->ndev->sched;
	struct neptune_entity *entity = job->ring->entity;
	LIST_HEAD(finished);
	bool signals;

	spin_lock(&sched->lock);
	signals = job->fenced && job->state == NEPTUNE_JOB_SENT;
	if (job->state == NEPTUNE_JOB_ABANDONED) {
		sched->num_abandoned--;
		if (job->ring->index == NEPTUNE_RINGLESS) {
			sched->num_abandoned_ringless--;
			sched->ringless_progressed = true;
		}
	}
	sched->slots.held[job->slot]--;
	entity->client->slots.held[job->slot]--;
	entity->slots.held[job->slot]--;
	if (job->fenced && job->slot != NEPTUNE_SLOT_POLL && !neptune_slots_working(&entity->slots))
		entity->busy_ns += ktime_sub(ktime_get(), entity->busy_since);

	neptune_sched_uncharge(sched, job);
	__neptune_entity_note_status(sched, entity, job->req.status);
	if (signals)
		neptune_ring_take_finished(job->ring, &finished);

	/* The rings that have waited longest go first. */
	if (!list_empty(&sched->starved[job->fenced])) {
		list_splice_tail_init(&sched->starved[job->fenced], &sched->retrying);
		neptune_sched_run(sched);
	}
	spin_unlock(&sched->lock);

	if (!signals)
		neptune_job_put(job);

	neptune_jobs_signal(&finished);
}

static void neptune_sched_read_back_work(struct work_struct *work)
{
	struct neptune_job *job = container_of(work, struct neptune_job, work);
	struct neptune_queue *q = job->ndev->control;

	neptune_resource_sync(&job->bos[0].bo->res, false);

	scoped_guard(spinlock_irq, &q->complete_lock)
		neptune_sched_end_job(job);
	neptune_queue_kick(q);
}

static void neptune_job_unwatch_deps(struct neptune_job *job)
{
	struct neptune_dep *dep;

	for (dep = job->deps; dep != job->deps + job->num_deps; dep++) {
		if (dep->until_sent) {
			guard(spinlock_irqsave)(&job->ndev->sched->lock);
			list_del_init(&dep->follow_link);
		} else {
			dma_fence_remove_callback(dep->fence, &dep->cb);
		}
	}
}

/* The completion lock guards the end of an offer, as the scheduler's lock does its start. */
static bool neptune_job_is_offered(struct neptune_job *job)
{
	lockdep_assert_held(&job->ndev->control->complete_lock);

	return job->offer && READ_ONCE(job->ring->entity->offered) == job;
}

/* The job counts as sent from here on, or else waits in the guest like any other. */
static void neptune_sched_end_offer(struct neptune_job *job, bool sent)
{
	struct neptune_sched *sched = job->ndev->sched;

	if (sent)
		neptune_job_unwatch_deps(job);

	guard(spinlock)(&sched->lock);

	WRITE_ONCE(job->ring->entity->offered, NULL);
	sched->num_offered--;
	if (sent) {
		job->unmet = 0;
		neptune_sched_unqueue(sched, job);
		neptune_sched_count_sent(sched, job);
	} else {
		job->req.held = false;
	}

	neptune_sched_wake(sched, job->ring);
	neptune_sched_run(sched);
}

static void neptune_sched_offer_answered(struct neptune_request *req)
{
	struct neptune_job *job = container_of(req, struct neptune_offer, wait)->job;

	if (!req->status && neptune_job_is_offered(job))
		neptune_sched_end_offer(job, true);
	neptune_job_put(job);
}

static void neptune_sched_job_done(struct neptune_request *req)
{
	struct neptune_job *job = container_of(req, struct neptune_job, req);
	bool dropped = req->status == -EAGAIN;

	if (neptune_job_is_offered(job)) {
		neptune_sched_end_offer(job, !dropped);
		if (dropped)
			return;
	} else if (dropped) {
		req->status = -ECANCELED;
	}

	trace_neptune_job(reply, job, req->status);

	/* Out of bounce buffers, that is a copy of the whole buffer. */
	if (job->reads_back && job->ndev->uses_dma_api && !req->status &&
	    READ_ONCE(job->state) == NEPTUNE_JOB_SENT) {
		INIT_WORK(&job->work, neptune_sched_read_back_work);
		queue_work(job->ndev->fence_wq, &job->work);
		return;
	}

	neptune_sched_end_job(job);
}

static void neptune_sched_dep_signalled(struct dma_fence *fence, struct dma_fence_cb *cb)
{
	struct neptune_job *job = container_of(cb, struct neptune_dep, cb)->job;
	struct neptune_device *ndev = job->ndev;

	/*
	 * Once the lock is dropped the job may end, and with it the last thing that
	 * keeps the device from being unbound and freed before the kick. An unbind
	 * waits for an RCU grace period, in neptune_queues_halt().
	 */
	guard(rcu)();

	scoped_guard(spinlock_irqsave, &ndev->sched->lock) {
		neptune_sched_meet(ndev->sched, job);
		neptune_sched_run(ndev->sched);
	}

	neptune_queue_kick(ndev->control);
}

static void neptune_job_watch_dep(struct neptune_sched *sched, struct neptune_dep *dep)
{
	if (!dep->until_sent &&
	    !dma_fence_add_callback(dep->fence, &dep->cb, neptune_sched_dep_signalled))
		return;

	guard(spinlock_irq)(&sched->lock);

	if (dep->until_sent && neptune_dep_leader(dep)->state <= NEPTUNE_JOB_WAITING) {
		list_add_tail(&dep->follow_link, &neptune_dep_leader(dep)->followers);
		return;
	}

	if (dep->until_sent)
		INIT_LIST_HEAD(&dep->follow_link);
	dep->job->unmet--;
}

/* Takes fence locks, so this is done before the scheduler's lock is taken. */
static void neptune_job_watch_deps(struct neptune_job *job)
{
	unsigned int i;

	job->unmet = job->num_deps;
	for (i = 0; i < job->num_deps; i++)
		neptune_job_watch_dep(job->ndev->sched, &job->deps[i]);
}

/* For the only job that its entity has yet to send. */
static void neptune_sched_offer(struct neptune_sched *sched, struct neptune_job *job)
{
	struct neptune_queue *q = sched->ndev->control;
	struct neptune_dep *dep;
	LIST_HEAD(held);

	if (!job->offer || sched->num_offered >= q->slots / OFFER_SHARE ||
	    !neptune_sched_has_slot(sched, job))
		return;

	for (dep = job->deps; dep != job->deps + job->num_deps; dep++)
		if (dep->until_sent && !neptune_dep_is_met(dep))
			return;

	WRITE_ONCE(job->ring->entity->offered, job);
	sched->num_offered++;
	refcount_inc(&job->users);
	job->offer->wait.done = neptune_sched_offer_answered;
	job->req.lazy = false;
	list_add(&job->req.link, &held);
	neptune_queue_add_held(q, &job->offer->wait, &held);
}

static void neptune_sched_enqueue(struct neptune_sched *sched, struct neptune_job *job)
{
	struct neptune_ring *ring = job->ring;
	struct neptune_entity *entity = ring->entity;
	unsigned int i;

	/* So far only its submitter has it. */
	refcount_set(&job->users, 2);
	job->req.done = neptune_sched_job_done;
	job->state = NEPTUNE_JOB_WAITING;
	job->item.serial = ++entity->last_serial;
	if (job->fenced)
		ring->last_queued = job->fence.seqno;

	trace_neptune_job(queue, job, job->req.payload_size);

	for (i = 0; trace_neptune_job_wait_enabled() && i < job->num_deps; i++)
		trace_neptune_job_wait(entity->id, ring->index, job->item.serial,
				       job->deps[i].fence->context, job->deps[i].fence->seqno);

	/* Most jobs have nothing to wait for. */
	if (!job->unmet && list_empty(&entity->order) && list_empty(&ring->waiting) &&
	    neptune_sched_has_slot(sched, job)) {
		neptune_sched_dispatch(sched, job);
		return;
	}

	if (job->unmet && list_empty(&entity->order) && list_empty(&ring->waiting) &&
	    !entity->dropping)
		neptune_sched_offer(sched, job);

	list_add_tail(&job->item.link, &entity->order);
	list_add_tail(&job->link, &ring->waiting);

	if (list_is_first(&job->item.link, &entity->order))
		neptune_sched_new_front(sched, entity);
	else
		neptune_sched_wake(sched, ring);
	neptune_sched_run(sched);
}

/* Without the scheduler's lock, the answer is only a hint. */
static bool neptune_sched_has_room(struct neptune_entity *entity, unsigned int num_jobs,
				   size_t num_bytes)
{
	return READ_ONCE(entity->num_jobs) + num_jobs <= NEPTUNE_MAX_QUEUED_JOBS &&
	       READ_ONCE(entity->num_bytes) + num_bytes <= NEPTUNE_MAX_QUEUED_BYTES;
}

/*
 * Unfenced jobs are answered without an interrupt. Before a submit, their slots are
 * collected here: in batches, and at once if a fence is about to need the interrupt.
 */
void neptune_sched_collect(struct neptune_entity *entity, unsigned int num_jobs, bool has_fences)
{
	unsigned int held = READ_ONCE(entity->slots.held[NEPTUNE_SLOT_UNFENCED]);
	struct neptune_queue *q = entity->ndev->control;

	if (held && (has_fences || held + num_jobs > q->slots / 8))
		neptune_queue_collect(q);
}

/**
 * neptune_sched_accept() - Take all the jobs of a submit, and send those that can go
 * @entity: Their entity.
 * @jobs: New jobs, by their submit links.
 * @num_jobs: Their number.
 * @num_bytes: Their command bytes.
 *
 * A job that has waited for room already is taken even if another thread
 * has used that room since, so the limits can be passed by one job for each thread.
 *
 * Return: 0; or, with none taken, -EBUSY or the context's error.
 */
int neptune_sched_accept(struct neptune_entity *entity, struct list_head *jobs,
			 unsigned int num_jobs, size_t num_bytes)
{
	struct neptune_sched *sched = entity->ndev->sched;
	struct neptune_job *job;
	int ret;

	list_for_each_entry(job, jobs, submit_link) {
		neptune_job_prepare_offer(job);
		neptune_job_watch_deps(job);
	}

	spin_lock_irq(&sched->lock);
	ret = entity->error;
	if (!ret && !neptune_sched_has_room(entity, num_jobs, num_bytes) &&
	    !list_first_entry(jobs, struct neptune_job, submit_link)->rules->waits_for_room)
		ret = -EBUSY;
	if (!ret) {
		if (!entity->num_jobs)
			list_add_tail(&entity->active_link, &sched->active);
		sched->num_jobs += num_jobs;
		entity->num_jobs += num_jobs;
		entity->num_bytes += num_bytes;
		list_for_each_entry(job, jobs, submit_link)
			neptune_sched_enqueue(sched, job);
	}
	spin_unlock_irq(&sched->lock);

	if (ret) {
		list_for_each_entry(job, jobs, submit_link)
			neptune_job_unwatch_deps(job);
		return neptune_refuse(&sched->ndev->drm, -ret, "the context is %s\n",
				      ret == -EBUSY ? "full" : "banned or lost");
	}

	neptune_queue_kick(entity->ndev->control);

	return 0;
}

static bool neptune_sched_is_full(struct neptune_entity *entity, unsigned int num_jobs,
				  size_t num_bytes)
{
	guard(spinlock_irq)(&entity->ndev->sched->lock);

	return !entity->error && !neptune_sched_has_room(entity, num_jobs, num_bytes);
}

/* Waits until a context has room for jobs, or is stopped. Returns 0 or -ERESTARTSYS. */
int neptune_sched_wait_room(struct neptune_entity *entity, unsigned int num_jobs, size_t num_bytes)
{
	if (neptune_sched_has_room(entity, num_jobs, num_bytes))
		return 0;

	return wait_event_interruptible(entity->progress,
					!neptune_sched_is_full(entity, num_jobs, num_bytes));
}

static bool neptune_sched_has_sent(struct neptune_entity *entity, u64 serial)
{
	struct neptune_sched_item *item;

	guard(spinlock_irq)(&entity->ndev->sched->lock);

	item = list_first_entry_or_null(&entity->order, struct neptune_sched_item, link);

	return !item || item->serial > serial;
}

/* Waits until a context's jobs so far are sent or parked. Returns 0 or -ERESTARTSYS. */
int neptune_sched_wait_sent(struct neptune_entity *entity)
{
	u64 serial;

	scoped_guard(spinlock_irq, &entity->ndev->sched->lock)
		serial = entity->last_serial;

	return wait_event_interruptible(entity->progress, neptune_sched_has_sent(entity, serial));
}

/* Runs an item once the entity's jobs so far are sent or parked, which may be now. */
void neptune_sched_defer(struct neptune_entity *entity, struct neptune_sched_item *item)
{
	guard(spinlock_irq)(&entity->ndev->sched->lock);

	if (list_empty(&entity->order)) {
		INIT_LIST_HEAD(&item->link);
		item->run(item, entity->on_host);
		return;
	}

	item->serial = ++entity->last_serial;
	list_add_tail(&item->link, &entity->order);
}

/* Takes a deferred item back. Returns false if it has run. */
bool neptune_sched_undefer(struct neptune_entity *entity, struct neptune_sched_item *item)
{
	guard(spinlock_irq)(&entity->ndev->sched->lock);

	if (list_empty(&item->link))
		return false;

	/* If it is at the front, the worker is queued and will see to the next. */
	neptune_sched_leave_order(entity->ndev->sched, entity, item);

	return true;
}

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

/* There may be thousands of jobs, so interrupts get in between them. */
static void __neptune_sched_cancel(struct neptune_entity *entity, int error, bool sent_too)
{
	struct neptune_job *job;
	bool closed;
	int i;

	scoped_guard(spinlock_irq, &entity->ndev->sched->lock) {
		closed = entity->closed;
		entity->dropping = true;
		if (sent_too)
			list_del_init(&entity->active_link);
	}

	/* An offer cannot be taken back. */
	scoped_guard(spinlock_irq, &entity->ndev->control->complete_lock)
		if (entity->offered)
			neptune_sched_end_offer(entity->offered, true);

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

/* The caller has the first reference. */
void neptune_entity_init(struct neptune_entity *entity, struct neptune_device *ndev,
			 void (*release)(struct kref *ref))
{
	entity->ndev = ndev;
	entity->release = release;
	kref_init(&entity->ref);
	mutex_init(&entity->submit_lock);
	init_waitqueue_head(&entity->progress);
	INIT_LIST_HEAD(&entity->active_link);
	INIT_LIST_HEAD(&entity->advance_link);
	INIT_LIST_HEAD(&entity->order);
}

void neptune_entity_fini(struct neptune_entity *entity)
{
	/* Each job and each deferred item holds a reference. */
	drm_WARN_ON(&entity->ndev->drm, entity->num_jobs || !list_empty(&entity->order));

	mutex_destroy(&entity->submit_lock);
}

static int neptune_entity_join_client(struct neptune_entity *entity)
{
	struct neptune_client *new __free(kfree) = kzalloc(sizeof(*new), GFP_KERNEL_ACCOUNT);
	struct neptune_sched *sched = entity->ndev->sched;
	struct neptune_client *client;

	if (!new)
		return -ENOMEM;

	guard(mutex)(&sched->clients_lock);

	list_for_each_entry(client, &sched->clients, link)
		if (client->pid == task_tgid(current))
			entity->client = client;

	if (!entity->client) {
		entity->client = no_free_ptr(new);
		entity->client->pid = get_pid(task_tgid(current));
		list_add(&entity->client->link, &sched->clients);
	}
	entity->client->num_contexts++;

	return 0;
}

static void neptune_entity_leave_client(struct neptune_entity *entity)
{
	struct neptune_client *client = entity->client;

	scoped_guard(mutex, &entity->ndev->sched->clients_lock) {
		entity->client = NULL;
		if (--client->num_contexts)
			return;
		list_del(&client->link);
	}

	drm_WARN_ON(&entity->ndev->drm, neptune_slots_fenced(&client->slots));
	put_pid(client->pid);
	kfree(client);
}

/* Makes the entity the calling process's. Whatever the result, the next function undoes it. */
int neptune_entity_add_rings(struct neptune_entity *entity, u32 num_rings, u64 poll_rings)
{
	int i;

	entity->rings = kcalloc(num_rings, sizeof(*entity->rings), GFP_KERNEL_ACCOUNT);
	if (!entity->rings)
		return -ENOMEM;

	entity->num_rings = num_rings;
	entity->poll_rings = poll_rings;
	neptune_for_each_ring(entity, i) {
		struct neptune_ring *ring = neptune_entity_ring(entity, i);

		ring->entity = entity;
		ring->index = i;
		ring->fence_context = dma_fence_context_alloc(1);
		INIT_LIST_HEAD(&ring->waiting);
		INIT_LIST_HEAD(&ring->running);
		INIT_LIST_HEAD(&ring->wake_link);
		INIT_LIST_HEAD(&ring->busy_link);
	}

	return neptune_entity_join_client(entity);
}

void neptune_entity_remove_rings(struct neptune_entity *entity)
{
	if (entity->client)
		neptune_entity_leave_client(entity);

	kfree(entity->rings);
	entity->rings = NULL;
	entity->num_rings = 0;
}

/* The context's create is about to be queued. */
void neptune_entity_start(struct neptune_entity *entity)
{
	guard(spinlock_irq)(&entity->ndev->sched->lock);

	entity->on_host = true;
}

/* The host has refused that create, so the entity is as new. */
void neptune_entity_rewind(struct neptune_entity *entity)
{
	guard(spinlock_irq)(&entity->ndev->sched->lock);

	entity->on_host = false;
	entity->state = DRM_NEPTUNE_CTX_HEALTHY;
	entity->error = 0;
	entity->refusals = 0;
}

/* No more jobs will come. */
void neptune_entity_close(struct neptune_entity *entity)
{
	guard(spinlock_irq)(&entity->ndev->sched->lock);

	entity->closed = true;
}

/* The host is about to forget the context. neptune_sched_cancel_all() follows. */
void neptune_entity_lose(struct neptune_entity *entity, int error)
{
	struct neptune_sched *sched = entity->ndev->sched;

	guard(spinlock_irq)(&sched->lock);

	if (entity->on_host) {
		entity->on_host = false;
		__neptune_entity_stop(sched, entity, DRM_NEPTUNE_CTX_LOST, error);
	}
}

/* Queues a request that names the context, if the host has that. The caller kicks the queue. */
bool neptune_entity_queue(struct neptune_entity *entity, struct neptune_request *req)
{
	guard(spinlock_irq)(&entity->ndev->sched->lock);

	if (entity->on_host)
		neptune_queue_add(entity->ndev->control, req);

	return entity->on_host;
}

/* The same for a destroy that overtakes fences. It is not queued if there are none. */
bool neptune_entity_queue_last(struct neptune_entity *entity, struct neptune_request *req)
{
	guard(spinlock_irq)(&entity->ndev->sched->lock);

	if (!entity->on_host || !entity->num_jobs)
		return false;

	entity->on_host = false;
	neptune_queue_add(entity->ndev->control, req);

	return true;
}

/* Counts the status of a request that names the context, if it is a refusal. */
void neptune_entity_note_status(struct neptune_entity *entity, int status)
{
	guard(spinlock_irqsave)(&entity->ndev->sched->lock);

	__neptune_entity_note_status(entity->ndev->sched, entity, status);
}

/* What a submit would fail with just now, or 0. */
int neptune_entity_error(struct neptune_entity *entity)
{
	return READ_ONCE(entity->error);
}

struct neptune_entity_status neptune_entity_status(struct neptune_entity *entity)
{
	struct neptune_entity_status status;

	guard(spinlock_irq)(&entity->ndev->sched->lock);

	status = (struct neptune_entity_status) {
		.state = entity->state,
		.refusals = entity->refusals,
		.on_host = entity->on_host,
		.closed = entity->closed,
		.num_jobs = entity->num_jobs,
		.num_fences = neptune_slots_fenced(&entity->slots),
		.busy_ns = entity->busy_ns,
	};
	if (neptune_slots_working(&entity->slots))
		status.busy_ns += ktime_sub(ktime_get(), entity->busy_since);

	return status;
}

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

void neptune_sched_print_counters(struct neptune_device *ndev, struct drm_printer *p)
{
	guard(spinlock_irq)(&ndev->sched->lock);

	drm_printf(p, "fence_slots_used %u\n", neptune_slots_fenced(&ndev->sched->slots));
	drm_printf(p, "jobs %u\n", ndev->sched->num_jobs);
}

static void neptune_sched_release(struct drm_device *drm, void *data)
{
	struct neptune_sched *sched = data;

	cancel_work_sync(&sched->work);
	mutex_destroy(&sched->clients_lock);
}

int neptune_sched_init(struct neptune_device *ndev)
{
	struct neptune_sched *sched = drmm_kzalloc(&ndev->drm, sizeof(*sched), GFP_KERNEL);

	if (!sched)
		return -ENOMEM;

	sched->ndev = ndev;
	spin_lock_init(&sched->lock);
	mutex_init(&sched->clients_lock);
	INIT_WORK(&sched->work, neptune_sched_work);
	INIT_LIST_HEAD(&sched->met);
	INIT_LIST_HEAD(&sched->unfinished);
	INIT_LIST_HEAD(&sched->runnable);
	INIT_LIST_HEAD(&sched->retrying);
	INIT_LIST_HEAD(&sched->starved[false]);
	INIT_LIST_HEAD(&sched->starved[true]);
	INIT_LIST_HEAD(&sched->busy);
	INIT_LIST_HEAD(&sched->active);
	INIT_LIST_HEAD(&sched->clients);
	ndev->sched = sched;

	return drmm_add_action_or_reset(&ndev->drm, neptune_sched_release, sched);
}
