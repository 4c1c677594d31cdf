// SPDX-License-Identifier: GPL-2.0-only
/**
 * DOC: Scheduling
 *
 * A job goes to the host once four things hold:
 *
 * - the earlier jobs of its ring have gone;
 * - its dependencies are met;
 * - if it is a virtgpu job, every earlier step of its context has gone;
 * - the budget has a slot for it.
 *
 * Whoever makes the last of them true sends it there and then: the submitter, a
 * fence callback or the interrupt handler. There is no thread. drm_sched would
 * put a worker between the ioctl and the virtqueue, and that path carries the
 * wake-up that every synchronous Direct3D call waits for.
 *
 * A job without commands that lacks only a slot is *parked*: it leaves its
 * context's order but keeps its place in its ring. So a backlog of slow event
 * fences never holds up the command that would complete them.
 */

#include <drm/drm_managed.h>

#include "neptune_context.h"
#include "neptune_device.h"
#include "neptune_job.h"
#include "neptune_limits.h"
#include "neptune_queue.h"
#include "neptune_sched.h"
#include "neptune_trace.h"

static void neptune_sched_wake(struct neptune_sched *sched, struct neptune_ring *ring)
{
	if (list_empty(&ring->wake_link))
		list_add_tail(&ring->wake_link, &sched->runnable);
}

static void neptune_context_progressed(struct neptune_context *ctx)
{
	/* Waiters test their condition under the scheduler's lock, which orders this. */
	if (waitqueue_active(&ctx->progress))
		wake_up_all(&ctx->progress);
}

/* Moves the front of a context's order on, as far as it goes without sending a job. */
static void neptune_sched_advance(struct neptune_sched *sched, struct neptune_context *ctx)
{
	struct neptune_step *step;

	while ((step = list_first_entry_or_null(&ctx->order, struct neptune_step, link))) {
		struct neptune_job *job;

		if (step->run) {
			list_del_init(&step->link);
			step->run(step);
			continue;
		}

		job = container_of(step, struct neptune_job, step);
		if (job->unmet)
			break;

		/* Anything ahead of it in its ring has left the order, so it is parked. */
		if (job->fence_only && job != neptune_first_job(&job->ring->waiting)) {
			list_del_init(&step->link);
			continue;
		}

		/* A starved ring too: the job may have to be parked now. */
		list_move_tail(&job->ring->wake_link, &sched->runnable);
		break;
	}

	neptune_context_progressed(ctx);
}

static void neptune_sched_leave_order(struct neptune_sched *sched, struct neptune_job *job)
{
	struct neptune_context *ctx = job->ring->ctx;
	bool first = list_is_first(&job->step.link, &ctx->order);

	list_del_init(&job->step.link);
	if (first)
		neptune_sched_advance(sched, ctx);
}

static void neptune_sched_meet(struct neptune_sched *sched, struct neptune_job *job)
{
	lockdep_assert_held(&sched->lock);

	if (--job->unmet || job->state != NEPTUNE_JOB_WAITING)
		return;

	neptune_sched_wake(sched, job->ring);
	if (list_is_first(&job->step.link, &job->ring->ctx->order))
		neptune_sched_advance(sched, job->ring->ctx);
}

static void neptune_sched_release_followers(struct neptune_sched *sched, struct neptune_job *job)
{
	struct neptune_dep *dep, *next;

	list_for_each_entry_safe(dep, next, &job->followers, follow_link) {
		list_del_init(&dep->follow_link);
		neptune_sched_meet(sched, dep->job);
	}
}

static enum neptune_slot neptune_job_slot(struct neptune_job *job)
{
	if (!job->fenced)
		return NEPTUNE_SLOT_UNFENCED;
	if (!list_empty(&job->ring->running))
		return NEPTUNE_SLOT_EXTRA;

	return job->ring->index <= 0 ? NEPTUNE_SLOT_URGENT : NEPTUNE_SLOT_OLDEST;
}

static bool neptune_sched_has_slot(struct neptune_sched *sched, struct neptune_job *job)
{
	return neptune_budget_allows(sched->ndev->control->slots, &sched->slots,
				     &job->ring->ctx->slots, neptune_job_slot(job));
}

/* Gives the host a job that is on no list. */
static void neptune_sched_dispatch(struct neptune_sched *sched, struct neptune_job *job)
{
	struct neptune_queue *q = sched->ndev->control;
	struct neptune_ring *ring = job->ring;
	struct neptune_context *ctx = ring->ctx;

	if (job->fenced && !neptune_slots_fenced(&ctx->slots))
		ctx->busy_since = ktime_get();

	job->state = NEPTUNE_JOB_SENT;
	job->sent_as = ++sched->num_sent;
	job->slot = neptune_job_slot(job);
	sched->slots.held[job->slot]++;
	ctx->slots.held[job->slot]++;

	if (job->fenced) {
		if (list_empty(&ring->running)) {
			list_add_tail(&ring->busy_link, &sched->busy);
			ring->progressed = true;
		}
		list_add_tail(&job->link, &ring->running);
		ring->last_sent = job->fence.seqno;
	} else {
		/* Once slots run short, the jobs behind this one depend on its reply. */
		job->req.lazy = !neptune_budget_is_tight(q->slots, &sched->slots, &ctx->slots);
	}

	trace_neptune_job(send, job, job->req.payload_size);
	neptune_queue_add(q, &job->req);
}

static void neptune_sched_send(struct neptune_sched *sched, struct neptune_job *job)
{
	list_del(&job->link);
	neptune_sched_dispatch(sched, job);
	neptune_sched_release_followers(sched, job);
	neptune_sched_leave_order(sched, job);
}

static bool neptune_job_is_ready(struct neptune_job *job)
{
	struct neptune_context *ctx = job->ring->ctx;

	if (job->unmet || ctx->error)
		return false;

	return !job->ordered || list_empty(&job->step.link) ||
	       list_is_first(&job->step.link, &ctx->order);
}

static void neptune_sched_run_ring(struct neptune_sched *sched, struct neptune_ring *ring)
{
	struct neptune_job *job;

	while ((job = neptune_first_job(&ring->waiting)) && neptune_job_is_ready(job)) {
		if (neptune_sched_has_slot(sched, job)) {
			neptune_sched_send(sched, job);
			continue;
		}

		if (job->fence_only)
			neptune_sched_leave_order(sched, job);
		list_move_tail(&ring->wake_link, &sched->starved[job->fenced]);
		return;
	}

	list_del_init(&ring->wake_link);
}

/* Sends all that can go. The caller kicks the queue once it has unlocked. */
static void neptune_sched_run(struct neptune_sched *sched)
{
	struct neptune_ring *ring;

	lockdep_assert_held(&sched->lock);

	while ((ring = list_first_entry_or_null(&sched->runnable, struct neptune_ring, wake_link)))
		neptune_sched_run_ring(sched, ring);
}

/* The rings that have waited longest go first. */
static void neptune_sched_feed_starved(struct neptune_sched *sched, bool fenced)
{
	struct neptune_ring *ring, *next;

	list_for_each_entry_safe(ring, next, &sched->starved[fenced], wake_link)
		if (neptune_sched_has_slot(sched, neptune_first_job(&ring->waiting)))
			list_move_tail(&ring->wake_link, &sched->runnable);

	neptune_sched_run(sched);
}

static void neptune_sched_uncharge(struct neptune_sched *sched, struct neptune_job *job)
{
	struct neptune_context *ctx = job->ring->ctx;

	job->state = NEPTUNE_JOB_OVER;
	sched->num_jobs--;
	ctx->num_jobs--;
	ctx->num_bytes -= job->req.payload_size;
	neptune_context_progressed(ctx);
}

/* Records the status of a context's request, if that is the host's refusal. */
void neptune_sched_note_status(struct neptune_context *ctx, int status)
{
	lockdep_assert_held(&ctx->ndev->sched->lock);

	if (!status || !ctx->on_host)
		return;

	ctx->refusals++;
	ctx->state = max_t(u32, ctx->state, DRM_NEPTUNE_CTX_REFUSED);
}

/* An error comes back ahead of older fences, so only the front of a ring can signal. */
static void neptune_ring_take_finished(struct neptune_ring *ring, struct list_head *finished)
{
	struct neptune_job *job;

	while ((job = neptune_first_job(&ring->running)) && job->state == NEPTUNE_JOB_OVER) {
		list_move_tail(&job->link, finished);
		WRITE_ONCE(ring->last_signalled, job->fence.seqno);
		ring->progressed = true;
	}

	if (!job)
		list_del_init(&ring->busy_link);
}

static void neptune_sched_job_done(struct neptune_request *req)
{
	struct neptune_job *next, *job = container_of(req, struct neptune_job, req);
	struct neptune_sched *sched = job->ndev->sched;
	struct neptune_context *ctx = job->ring->ctx;
	LIST_HEAD(finished);
	bool signals;

	trace_neptune_job(reply, job, req->status);

	spin_lock(&sched->lock);
	signals = job->fenced && job->state == NEPTUNE_JOB_SENT;
	if (job->state == NEPTUNE_JOB_ABANDONED) {
		sched->num_abandoned--;
		sched->num_abandoned_ringless -= job->ring->index == NEPTUNE_RINGLESS;
	}
	sched->slots.held[job->slot]--;
	ctx->slots.held[job->slot]--;
	if (job->fenced && !neptune_slots_fenced(&ctx->slots))
		ctx->busy_ns += ktime_sub(ktime_get(), ctx->busy_since);

	neptune_sched_uncharge(sched, job);
	neptune_sched_note_status(ctx, req->status);
	if (signals)
		neptune_ring_take_finished(job->ring, &finished);

	if (!list_empty(&sched->starved[job->fenced]))
		neptune_sched_feed_starved(sched, job->fenced);
	spin_unlock(&sched->lock);

	if (!signals)
		neptune_job_put(job);

	list_for_each_entry_safe(job, next, &finished, link) {
		neptune_job_signal(job, job->req.status);
		neptune_job_put(job);
	}
}

static void neptune_sched_dep_signalled(struct dma_fence *fence, struct dma_fence_cb *cb)
{
	struct neptune_job *job = container_of(cb, struct neptune_dep, cb)->job;
	struct neptune_device *ndev = job->ndev;

	/* Once it is sent the job may end, but the device halts no sooner than this does. */
	guard(rcu)();

	scoped_guard(spinlock_irqsave, &ndev->sched->lock) {
		neptune_sched_meet(ndev->sched, job);
		neptune_sched_run(ndev->sched);
	}

	neptune_queue_kick(ndev->control);
}

/* Takes fence locks, so this is done before the scheduler's lock is taken. */
static void neptune_job_watch_deps(struct neptune_job *job)
{
	struct neptune_sched *sched = job->ndev->sched;
	unsigned int i;

	job->unmet = job->num_deps;

	for (i = 0; i < job->num_deps; i++) {
		struct neptune_dep *dep = &job->deps[i];

		if (dep->until_sent) {
			INIT_LIST_HEAD(&dep->follow_link);
		} else if (dma_fence_add_callback(dep->fence, &dep->cb,
						  neptune_sched_dep_signalled)) {
			guard(spinlock_irq)(&sched->lock);
			job->unmet--;
		}
	}
}

static void neptune_job_unwatch_deps(struct neptune_job *job)
{
	unsigned int i;

	for (i = 0; i < job->num_deps; i++)
		if (!job->deps[i].until_sent)
			dma_fence_remove_callback(job->deps[i].fence, &job->deps[i].cb);
}

static void neptune_sched_enqueue(struct neptune_sched *sched, struct neptune_job *job)
{
	struct neptune_ring *ring = job->ring;
	struct neptune_context *ctx = ring->ctx;
	unsigned int i;

	refcount_inc(&job->users);
	job->req.done = neptune_sched_job_done;
	job->state = NEPTUNE_JOB_WAITING;
	job->step.serial = ++ctx->last_serial;
	if (job->fenced)
		ring->last_queued = job->fence.seqno;

	trace_neptune_job(queue, job, job->req.payload_size);

	/* Most jobs have nothing to wait for. */
	if (!job->num_deps && list_empty(&ctx->order) && list_empty(&ring->waiting) &&
	    neptune_sched_has_slot(sched, job)) {
		neptune_sched_dispatch(sched, job);
		return;
	}

	list_add_tail(&job->step.link, &ctx->order);
	list_add_tail(&job->link, &ring->waiting);

	for (i = 0; i < job->num_deps; i++) {
		struct neptune_dep *dep = &job->deps[i];

		trace_neptune_job_wait(ctx->id, ring->index, job->step.serial, dep->fence->context,
				       dep->fence->seqno);
		if (!dep->until_sent)
			continue;

		if (neptune_dep_leader(dep)->state <= NEPTUNE_JOB_WAITING)
			list_add_tail(&dep->follow_link, &neptune_dep_leader(dep)->followers);
		else
			job->unmet--;
	}

	if (list_is_first(&job->step.link, &ctx->order))
		neptune_sched_advance(sched, ctx);
	else
		neptune_sched_wake(sched, ring);
	neptune_sched_run(sched);
}

static int neptune_sched_check_room(struct neptune_context *ctx, unsigned int num_jobs,
				    size_t num_bytes)
{
	lockdep_assert_held(&ctx->ndev->sched->lock);

	if (ctx->error)
		return ctx->error;
	if (ctx->num_jobs + num_jobs > NEPTUNE_MAX_QUEUED_JOBS ||
	    ctx->num_bytes + num_bytes > NEPTUNE_MAX_QUEUED_BYTES)
		return -EBUSY;

	return 0;
}

/**
 * neptune_sched_accept() - Take all the jobs of a call, and send those that can go
 * @ctx: Their context.
 * @jobs: New jobs, by their submit links.
 * @num_jobs: Their number.
 * @num_bytes: Their command bytes.
 *
 * Return: 0; or, with none taken, -EBUSY or the context's error.
 */
int neptune_sched_accept(struct neptune_context *ctx, struct list_head *jobs,
			 unsigned int num_jobs, size_t num_bytes)
{
	struct neptune_sched *sched = ctx->ndev->sched;
	struct neptune_job *job;
	int ret;

	list_for_each_entry(job, jobs, submit_link)
		neptune_job_watch_deps(job);

	spin_lock_irq(&sched->lock);
	ret = neptune_sched_check_room(ctx, num_jobs, num_bytes);
	if (!ret) {
		sched->num_jobs += num_jobs;
		ctx->num_jobs += num_jobs;
		ctx->num_bytes += num_bytes;
		list_for_each_entry(job, jobs, submit_link)
			neptune_sched_enqueue(sched, job);
	}
	spin_unlock_irq(&sched->lock);

	if (ret) {
		list_for_each_entry(job, jobs, submit_link)
			neptune_job_unwatch_deps(job);
		return ret;
	}

	neptune_queue_kick(ctx->ndev->control);

	return 0;
}

static bool neptune_sched_is_full(struct neptune_context *ctx, size_t num_bytes)
{
	guard(spinlock_irq)(&ctx->ndev->sched->lock);

	return neptune_sched_check_room(ctx, 1, num_bytes) == -EBUSY;
}

/* Returns 0 once there is room for a job, -EBUSY after @timeout jiffies, or -ERESTARTSYS. */
int neptune_sched_wait_room(struct neptune_context *ctx, size_t num_bytes, long timeout)
{
	long left = wait_event_interruptible_timeout(ctx->progress,
						     !neptune_sched_is_full(ctx, num_bytes),
						     timeout);

	return left > 0 ? 0 : left ?: -EBUSY;
}

static bool neptune_sched_has_sent(struct neptune_context *ctx, u64 serial)
{
	struct neptune_step *step;

	guard(spinlock_irq)(&ctx->ndev->sched->lock);

	step = list_first_entry_or_null(&ctx->order, struct neptune_step, link);

	return !step || step->serial > serial;
}

/* Waits until a context's jobs so far are sent or parked. Returns 0 or -ERESTARTSYS. */
int neptune_sched_wait_sent(struct neptune_context *ctx)
{
	u64 serial;

	scoped_guard(spinlock_irq, &ctx->ndev->sched->lock)
		serial = ctx->last_serial;

	return wait_event_interruptible(ctx->progress, neptune_sched_has_sent(ctx, serial));
}

/* Runs a step once the context's jobs so far are sent or parked, which may be now. */
void neptune_sched_add_step(struct neptune_context *ctx, struct neptune_step *step)
{
	lockdep_assert_held(&ctx->ndev->sched->lock);

	if (list_empty(&ctx->order)) {
		step->run(step);
		return;
	}

	step->serial = ++ctx->last_serial;
	list_add_tail(&step->link, &ctx->order);
}

/* From here on no job of the context is accepted or sent. neptune_sched_cancel() follows. */
void neptune_sched_stop(struct neptune_context *ctx, enum drm_neptune_ctx_state state, int error)
{
	lockdep_assert_held(&ctx->ndev->sched->lock);

	ctx->state = max(ctx->state, state);
	WRITE_ONCE(ctx->error, error == -ENODEV ? -ENODEV : -EIO);
}

static void neptune_ring_drop_waiting(struct neptune_sched *sched, struct neptune_ring *ring,
				      struct list_head *dropped)
{
	struct neptune_job *job;
	unsigned int i;

	list_for_each_entry(job, &ring->waiting, link) {
		list_del_init(&job->step.link);
		neptune_sched_uncharge(sched, job);

		for (i = 0; i < job->num_deps; i++)
			if (job->deps[i].until_sent)
				list_del_init(&job->deps[i].follow_link);
	}

	list_splice_tail_init(&ring->waiting, dropped);
	list_del_init(&ring->wake_link);
}

/* A job that the host still has keeps its slot and its buffers until it is answered. */
static void neptune_ring_abandon_running(struct neptune_sched *sched, struct neptune_ring *ring,
					 struct list_head *abandoned)
{
	struct neptune_job *job;

	list_for_each_entry(job, &ring->running, link) {
		if (job->state == NEPTUNE_JOB_SENT) {
			job->state = NEPTUNE_JOB_ABANDONED;
			sched->num_abandoned++;
			sched->num_abandoned_ringless += ring->index == NEPTUNE_RINGLESS;
			refcount_inc(&job->users);
		}
	}

	list_splice_tail_init(&ring->running, abandoned);
	list_del_init(&ring->busy_link);
	WRITE_ONCE(ring->last_signalled, ring->last_queued);
}

/**
 * neptune_sched_cancel() - Fail all of a stopped context's fences
 * @ctx: The context, which the caller keeps from being freed.
 * @error: What the fences carry.
 */
void neptune_sched_cancel(struct neptune_context *ctx, int error)
{
	struct neptune_queue *q = ctx->ndev->control;
	struct neptune_sched *sched = ctx->ndev->sched;
	struct neptune_job *job, *next;
	LIST_HEAD(abandoned);
	LIST_HEAD(dropped);
	int i;

	spin_lock_irq(&q->complete_lock);

	spin_lock(&sched->lock);
	neptune_for_each_ring(ctx, i) {
		neptune_ring_abandon_running(sched, neptune_context_ring(ctx, i), &abandoned);
		neptune_ring_drop_waiting(sched, neptune_context_ring(ctx, i), &dropped);
	}
	list_for_each_entry(job, &dropped, link)
		neptune_sched_release_followers(sched, job);
	neptune_sched_advance(sched, ctx);
	neptune_sched_run(sched);
	spin_unlock(&sched->lock);

	list_for_each_entry_safe(job, next, &abandoned, link) {
		neptune_job_signal(job, error);
		neptune_job_put(job);
	}

	spin_unlock_irq(&q->complete_lock);

	/* There may be thousands, and no reply can overtake them: let interrupts in. */
	list_for_each_entry_safe(job, next, &dropped, link) {
		neptune_job_unwatch_deps(job);
		if (job->fenced) {
			guard(spinlock_irq)(&q->complete_lock);
			neptune_job_signal(job, error);
		}
		neptune_job_put(job);
	}

	neptune_queue_kick(q);
}

/* How long the context has had a fence at the host. */
u64 neptune_sched_busy_ns(struct neptune_context *ctx)
{
	guard(spinlock_irq)(&ctx->ndev->sched->lock);

	if (!neptune_slots_fenced(&ctx->slots))
		return ctx->busy_ns;

	return ctx->busy_ns + ktime_sub(ktime_get(), ctx->busy_since);
}

int neptune_sched_init(struct neptune_device *ndev)
{
	struct neptune_sched *sched = drmm_kzalloc(&ndev->drm, sizeof(*sched), GFP_KERNEL);

	if (!sched)
		return -ENOMEM;

	sched->ndev = ndev;
	spin_lock_init(&sched->lock);
	INIT_LIST_HEAD(&sched->runnable);
	INIT_LIST_HEAD(&sched->starved[false]);
	INIT_LIST_HEAD(&sched->starved[true]);
	INIT_LIST_HEAD(&sched->busy);
	ndev->sched = sched;

	return 0;
}
