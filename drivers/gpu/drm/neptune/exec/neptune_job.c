// SPDX-License-Identifier: GPL-2.0-only
/* A job's memory, its fence and its dependencies. */

#include <linux/dma-fence-unwrap.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include <drm/drm_print.h>

#include "compat/neptune_compat.h"
#include "core/neptune_device.h"
#include "core/neptune_limits.h"
#include "core/neptune_trace.h"
#include "exec/neptune_job.h"
#include "memory/neptune_bo.h"
#include "transport/neptune_queue.h"

/* A job with its commands inline. Longer ones go apart, so that old fences stay small. */
#define JOB_MAX_INLINE		(SZ_1K - sizeof(struct neptune_job))
/* How far back a dependency looks for one that it replaces. A duplicate does no harm. */
#define JOB_DEP_LOOKBACK	64U

static_assert(offsetof(struct neptune_job, fence) == 0);

static struct neptune_job *to_neptune_job(struct dma_fence *fence)
{
	return container_of(fence, struct neptune_job, fence);
}

static const char *neptune_fence_driver_name(struct dma_fence *fence)
{
	return KBUILD_MODNAME;
}

static const char *neptune_fence_timeline_name(struct dma_fence *fence)
{
	return "ring";
}

static void neptune_job_note_waiter(struct neptune_job *job)
{
	if (in_task() && !(current->flags & PF_KTHREAD) && task_tgid(current) != job->owner)
		WRITE_ONCE(job->wanted, true);
}

/* The dma-fence core calls this for a fence's first waiter, and for no other. */
static bool neptune_fence_enable_signaling(struct dma_fence *fence)
{
	struct neptune_job *job = to_neptune_job(fence);

	neptune_wait_timing_note_waiter(&job->timing);
	neptune_job_note_waiter(job);
	neptune_queue_await(job->ndev->control, &job->req);

	return true;
}

static const struct dma_fence_ops neptune_job_fence_ops = {
	NEPTUNE_FENCE_OPS_SEQNO64
	.get_driver_name = neptune_fence_driver_name,
	.get_timeline_name = neptune_fence_timeline_name,
	.enable_signaling = neptune_fence_enable_signaling,
};

/* The job of this device that a fence belongs to. May be NULL for one that has signalled. */
static struct neptune_job *neptune_fence_job(struct neptune_device *ndev, struct dma_fence *fence)
{
	if (neptune_fence_ops(fence) != &neptune_job_fence_ops)
		return NULL;

	return to_neptune_job(fence)->ndev == ndev ? to_neptune_job(fence) : NULL;
}

/* Notes that the calling process depends on a fence, even if it is not the first to. */
void neptune_fence_note_waiter(struct neptune_device *ndev, struct dma_fence *fence)
{
	struct dma_fence_unwrap cursor;
	struct dma_fence *part;

	dma_fence_unwrap_for_each(part, &cursor, fence) {
		struct neptune_job *job = neptune_fence_job(ndev, part);

		if (job)
			neptune_job_note_waiter(job);
	}
}

/**
 * neptune_fence_name() - Find out how the host could wait for a fence
 * @ndev: The device.
 * @fence: The fence, which may be a container.
 * @names: Its unfinished parts are added to these.
 *
 * Return: False if only the guest can wait for it.
 */
bool neptune_fence_name(struct neptune_device *ndev, struct dma_fence *fence,
			struct neptune_fence_names *names)
{
	/* A held command that cannot be mapped is given up, and the host would hold the next. */
	bool named = ndev->host.has_waits && !ndev->uses_dma_api;
	struct dma_fence_unwrap cursor;
	struct dma_fence *part;

	dma_fence_unwrap_for_each(part, &cursor, fence) {
		struct neptune_job *job = neptune_fence_job(ndev, part);

		if (named && dma_fence_get_status(part) <= 0)
			named = job && neptune_queue_name_fence(ndev->control, &job->req, names);
	}

	return named;
}

/**
 * neptune_job_create() - Make a job
 * @ring: Its ring.
 * @fenced: Whether it gets a fence.
 * @commands: Its payload.
 * @size: Bytes at @commands; may be 0.
 * @gfp: For the job itself. A long payload is always charged to the caller.
 *
 * Return: A job whose request still needs its command, or an ERR_PTR.
 */
struct neptune_job *neptune_job_create(struct neptune_ring *ring, bool fenced,
				       const void __user *commands, u32 size, gfp_t gfp)
{
	struct neptune_entity *entity = ring->entity;
	bool is_inline = size <= JOB_MAX_INLINE;
	struct neptune_job *job;
	int ret;

	job = kzalloc(struct_size(job, commands, is_inline ? size : 0), gfp);
	if (!job)
		return ERR_PTR(-ENOMEM);

	job->ndev = entity->ndev;
	job->ring = ring;
	job->fenced = fenced;
	refcount_set(&job->users, 1);
	INIT_LIST_HEAD(&job->followers);
	neptune_entity_get(entity);

	if (is_inline) {
		job->req.payload = job->commands;
		job->req.payload_size = size;
		ret = size && copy_from_user(job->commands, commands, size) ? -EFAULT : 0;
	} else {
		ret = neptune_request_copy_payload(&job->req, commands, size,
						   &entity->ndev->control->limits);
	}

	if (ret) {
		neptune_job_put(job);
		return ERR_PTR(ret);
	}

	return job;
}

/* Lets go of the buffers and commands of a job that neither its submitter nor the host has. */
void neptune_job_release_memory(struct neptune_job *job)
{
	while (job->num_bos)
		neptune_bo_put(job->bos[--job->num_bos].bo);

	if (job->req.payload != job->commands)
		neptune_request_free_payload(&job->req);
}

static void neptune_job_release(struct neptune_job *job)
{
	struct neptune_entity *entity = job->ring->entity;
	unsigned int i;

	for (i = 0; i < job->num_deps; i++)
		dma_fence_put(job->deps[i].fence);
	if (job->deps)
		kvfree_atomic(job->deps);

	kfree(job->offer);
	neptune_job_release_memory(job);
	if (job->bos)
		kvfree_atomic(job->bos);

	/* Only a job that was never accepted still has its event. */
	if (job->event)
		drm_event_cancel_free(&entity->ndev->drm, job->event);

	if (job->fence_made)
		dma_fence_put(&job->fence);
	else
		kfree(job);

	neptune_entity_put(entity);
}

static void neptune_job_release_work(struct work_struct *work)
{
	neptune_job_release(container_of(work, struct neptune_job, work));
}

void __neptune_job_free(struct neptune_job *job)
{
	/* One that was never accepted ends with its submitter, whose file its event needs. */
	if (job->state == NEPTUNE_JOB_NEW || job->num_bos + job->num_deps <= NEPTUNE_IRQ_BUDGET) {
		neptune_job_release(job);
		return;
	}

	INIT_WORK(&job->work, neptune_job_release_work);
	queue_work(job->ndev->teardown_wq, &job->work);
}

void neptune_job_make_fence(struct neptune_job *job)
{
	struct neptune_ring *ring = job->ring;

	lockdep_assert_held(&ring->entity->submit_lock);

	dma_fence_init64(&job->fence, &neptune_job_fence_ops, neptune_fence_lock(&job->fence_lock),
			 ring->fence_context, ++ring->last_seqno);
	job->fence_made = true;
	job->owner = task_tgid(current);

	/*
	 * On a buffer this fence replaces the ring's earlier ones. If one of those is
	 * unfinished and not host-ordered, following this job would skip the wait for it.
	 */
	if (!job->rules->host_ordered)
		ring->last_unordered = ring->last_seqno;
	job->followable = READ_ONCE(ring->last_signalled) >= ring->last_unordered;

	neptune_cmd_fence(&job->req, ring->index);
	job->req.awaited = job->event || job->polled;
	job->req.lazy = job->polled;
}

/* Without the completion lock, two CPUs could signal a ring's fences out of order. */
void neptune_job_signal(struct neptune_job *job, int error)
{
	lockdep_assert_held(&job->ndev->control->complete_lock);

	drm_WARN_ON(&job->ndev->drm, !job->fence_made || job->state < NEPTUNE_JOB_ABANDONED);
	trace_neptune_job(signal, job, error);

	if (error)
		dma_fence_set_error(&job->fence, error);

	neptune_wait_timing_end(&job->timing, &job->ring->poller);
	dma_fence_signal(&job->fence);
	neptune_fence_detach(&job->fence);

	if (job->event) {
		drm_send_event(&job->ndev->drm, job->event);
		job->event = NULL;
	}
}

/*
 * Host-ordered jobs need no more than to be sent in order: all ringless ones, and
 * those that merely list the same buffer. Waiting for them to finish would add a
 * round trip to every frame.
 */
static bool neptune_job_may_follow(struct neptune_job *job, struct dma_fence *fence, bool implicit)
{
	struct neptune_job *leader = neptune_fence_job(job->ndev, fence);

	if (!job->rules->host_ordered || !leader || !leader->followable)
		return false;

	return implicit || (job->ring->index == NEPTUNE_RINGLESS &&
			    neptune_request_is_ringless(&leader->req));
}

static int neptune_job_grow_deps(struct neptune_job *job)
{
	unsigned int max = max(2 * job->max_deps, 2U);
	struct neptune_dep *deps;

	deps = kvmalloc_array(max, sizeof(*deps), GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!deps)
		return -ENOMEM;

	if (job->deps)
		memcpy(deps, job->deps, job->num_deps * sizeof(*deps));
	kvfree(job->deps);
	job->deps = deps;
	job->max_deps = max;

	return 0;
}

static int neptune_job_add_plain_dep(struct neptune_job *job, struct dma_fence *fence,
				     bool implicit)
{
	struct neptune_dep *dep;
	unsigned int i;
	bool until_sent;

	/* The host keeps a ring in order, but it learns a job's ring only from its fence. */
	if (fence->context == job->ring->fence_context && (job->fenced || job->rules->host_ordered))
		return 0;
	if (dma_fence_is_signaled(fence))
		return 0;

	until_sent = neptune_job_may_follow(job, fence, implicit);
	if (!until_sent)
		neptune_fence_note_waiter(job->ndev, fence);

	for (i = job->num_deps - min(job->num_deps, JOB_DEP_LOOKBACK); i < job->num_deps; i++) {
		dep = &job->deps[i];
		if (dep->fence->context != fence->context || dep->until_sent != until_sent)
			continue;

		if (dma_fence_is_later(fence, dep->fence)) {
			dma_fence_put(dep->fence);
			dep->fence = dma_fence_get(fence);
		}
		return 0;
	}

	if (job->num_deps == job->max_deps && neptune_job_grow_deps(job))
		return -ENOMEM;

	job->deps[job->num_deps++] = (struct neptune_dep) {
		.fence = dma_fence_get(fence),
		.job = job,
		.until_sent = until_sent,
	};

	return 0;
}

/**
 * neptune_job_add_dep() - Make a new job wait for a fence
 * @job: The job.
 * @fence: The fence, which may be a container. The caller keeps its reference.
 * @implicit: The fence was found on a buffer, and not named by userspace.
 *
 * Return: 0 or -ENOMEM.
 */
int neptune_job_add_dep(struct neptune_job *job, struct dma_fence *fence, bool implicit)
{
	struct dma_fence_unwrap cursor;
	struct dma_fence *part;
	int ret = 0;

	/* Leaving the loop early would leak the cursor's reference. */
	dma_fence_unwrap_for_each(part, &cursor, fence)
		if (!ret)
			ret = neptune_job_add_plain_dep(job, part, implicit);

	return ret;
}

static bool neptune_entity_has_fence(struct neptune_entity *entity, struct dma_fence *fence)
{
	int i;

	neptune_for_each_ring(entity, i)
		if (neptune_entity_ring(entity, i)->fence_context == fence->context)
			return true;

	return false;
}

static bool neptune_job_name_deps(struct neptune_job *job, struct neptune_fence_names *names)
{
	struct neptune_dep *dep;

	if (job->ring->index != NEPTUNE_RINGLESS || !job->fenced || job->fence_only)
		return false;

	/* It is the interrupt that ends an offer, and with it each of these. */
	if (job->num_deps > NEPTUNE_IRQ_BUDGET)
		return false;

	names->count = 0;
	for (dep = job->deps; dep != job->deps + job->num_deps; dep++) {
		if (dep->until_sent)
			continue;
		if (!neptune_fence_name(job->ndev, dep->fence, names) ||
		    neptune_entity_has_fence(job->ring->entity, dep->fence))
			return false;
	}

	return names->count;
}

/* Is it one of virgl's, which so far needs only jobs that other contexts have at the host? */
bool neptune_job_can_offer(struct neptune_job *job)
{
	struct neptune_fence_names names;

	return neptune_job_name_deps(job, &names);
}

/* Gives such a job its offer. Without memory for that, it waits in the guest. */
void neptune_job_prepare_offer(struct neptune_job *job)
{
	struct neptune_fence_names names;

	if (!neptune_job_name_deps(job, &names))
		return;

	job->offer = kzalloc(sizeof(*job->offer), GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (job->offer) {
		job->offer->job = job;
		neptune_cmd_wait(&job->offer->wait, &names);
	}
}
