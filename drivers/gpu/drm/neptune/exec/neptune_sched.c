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

#include <drm/drm_managed.h>
#include <drm/drm_print.h>

#include "core/neptune_device.h"
#include "core/neptune_limits.h"
#include "core/neptune_log.h"
#include "core/neptune_trace.h"
#include "exec/neptune_job.h"
#include "exec/neptune_sched.h"
#include "exec/neptune_state.h"
#include "memory/neptune_bo.h"
#include "transport/neptune_queue.h"

/* Of the queue's slots, there is one offer for each so many. */
#define OFFER_SHARE	64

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
void neptune_sched_unqueue(struct neptune_sched *sched, struct neptune_job *job)
{
	lockdep_assert_held(&sched->lock);

	list_del(&job->link);
	list_splice_tail_init(&job->followers, &sched->met);
	neptune_sched_leave_order(sched, job->ring->entity, &job->item);
}

static inline enum neptune_slot neptune_job_slot(struct neptune_job *job)
{
	if (!job->fenced)
		return NEPTUNE_SLOT_UNFENCED;
	if (!list_empty(&job->ring->running))
		return NEPTUNE_SLOT_PIPELINED;
	if (neptune_entity_polls(job->ring->entity, job->ring->index))
		return NEPTUNE_SLOT_POLL;

	return job->ring->index <= 0 ? NEPTUNE_SLOT_RING0_HEAD : NEPTUNE_SLOT_RING_HEAD;
}

static inline bool neptune_sched_has_slot(struct neptune_sched *sched, struct neptune_job *job)
{
	struct neptune_entity *entity = job->ring->entity;

	return neptune_budget_allows(sched->ndev->control->slots, &sched->slots,
				     &entity->client->slots, &entity->slots, neptune_job_slot(job));
}

/* For a job that is on no list. */
static __always_inline void neptune_sched_count_sent(struct neptune_sched *sched,
						     struct neptune_job *job)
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
		/* Once slots or room run short, the jobs behind this one depend on its reply. */
		job->req.lazy = !entity->room_waiters &&
				!neptune_budget_is_tight(q->slots, &sched->slots, &entity->slots);
		ring->progressed |= list_empty(&ring->running);
	}

	trace_neptune_job(send, job, job->req.payload_size);
}

static inline void neptune_sched_dispatch(struct neptune_sched *sched, struct neptune_job *job)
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
void neptune_sched_run(struct neptune_sched *sched)
{
	unsigned int steps;

	lockdep_assert_held(&sched->lock);

	for (steps = 0; steps < NEPTUNE_IRQ_BUDGET; steps++)
		if (!neptune_sched_step(sched))
			return;

	queue_work(sched->ndev->fence_wq, &sched->work);
}

void neptune_sched_uncharge(struct neptune_sched *sched, struct neptune_job *job)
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
void neptune_ring_take_finished(struct neptune_ring *ring, struct list_head *finished)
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

void neptune_jobs_signal(struct list_head *finished)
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

void neptune_job_unwatch_deps(struct neptune_job *job)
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
void neptune_sched_end_offer(struct neptune_job *job, bool sent)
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

	if (job->ring->entity->dropping && !job->ring->entity->error) {
		refcount_inc(&job->users);
		queue_work(job->ndev->teardown_wq, &job->offer->work);
	}

	/* Only its waiting jobs keep a listed ring from being freed. */
	if (!list_empty(&job->ring->waiting))
		neptune_sched_wake(sched, job->ring);
	else
		list_del_init(&job->ring->wake_link);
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
		if (!job->num_deps)
			continue;

		neptune_job_prepare_offer(job);
		neptune_job_watch_deps(job);
	}

	spin_lock_irq(&sched->lock);
	ret = entity->error;
	if (!ret && !neptune_entity_has_room(entity, num_jobs, num_bytes) &&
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

	return !entity->error && !neptune_entity_has_room(entity, num_jobs, num_bytes);
}

/* Waits until a context has room for jobs, or is stopped. Returns 0 or -ERESTARTSYS. */
int neptune_sched_wait_room(struct neptune_entity *entity, unsigned int num_jobs, size_t num_bytes)
{
	struct neptune_sched *sched = entity->ndev->sched;
	int ret;

	/* The room may be held by jobs whose replies would raise no interrupt. */
	scoped_guard(spinlock_irq, &sched->lock)
		entity->room_waiters++;
	neptune_queue_expedite(entity->ndev->control);

	ret = wait_event_interruptible(entity->progress,
				       !neptune_sched_is_full(entity, num_jobs, num_bytes));

	scoped_guard(spinlock_irq, &sched->lock)
		entity->room_waiters--;

	return ret;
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
