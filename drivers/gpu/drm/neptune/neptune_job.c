// SPDX-License-Identifier: GPL-2.0-only
/* A job's memory, its fence and its dependencies. */

#include <linux/dma-fence-unwrap.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "neptune_bo.h"
#include "neptune_compat.h"
#include "neptune_context.h"
#include "neptune_device.h"
#include "neptune_job.h"
#include "neptune_queue.h"
#include "neptune_trace.h"

/* A job with its commands inline. Longer ones go apart, so that old fences stay small. */
#define JOB_MAX_BYTES		SZ_1K
#define JOB_MAX_INLINE		(JOB_MAX_BYTES - sizeof(struct neptune_job))
#define JOB_MAX_SPARES		64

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

static bool neptune_fence_enable_signaling(struct dma_fence *fence)
{
	struct neptune_job *job = to_neptune_job(fence);

	neptune_queue_await(job->ndev->control, &job->req);

	return true;
}

static const struct dma_fence_ops neptune_job_fence_ops = {
	NEPTUNE_FENCE_OPS_SEQNO64
	.get_driver_name = neptune_fence_driver_name,
	.get_timeline_name = neptune_fence_timeline_name,
	.enable_signaling = neptune_fence_enable_signaling,
};

static struct neptune_job *neptune_job_take_spare(struct neptune_context *ctx)
{
	struct neptune_job *job;

	guard(spinlock_irq)(&ctx->ndev->sched->lock);

	job = neptune_first_job(&ctx->spare_jobs);
	if (job) {
		list_del(&job->link);
		ctx->num_spare_jobs--;
	}

	return job;
}

static bool neptune_job_keep_spare(struct neptune_context *ctx, struct neptune_job *job)
{
	guard(spinlock_irqsave)(&ctx->ndev->sched->lock);

	if (ctx->num_spare_jobs == JOB_MAX_SPARES)
		return false;

	list_add(&job->link, &ctx->spare_jobs);
	ctx->num_spare_jobs++;

	return true;
}

void neptune_job_free_spares(struct neptune_context *ctx)
{
	struct neptune_job *job, *next;

	list_for_each_entry_safe(job, next, &ctx->spare_jobs, link)
		kfree(job);
}

/* Nothing outside the driver ever sees an unfenced job, so its memory can be used again. */
static struct neptune_job *neptune_job_alloc(struct neptune_context *ctx, bool fenced,
					     size_t inline_size)
{
	struct neptune_job *job = fenced ? NULL : neptune_job_take_spare(ctx);

	if (!job)
		job = kmalloc(fenced ? struct_size(job, commands, inline_size) : JOB_MAX_BYTES,
			      GFP_KERNEL_ACCOUNT);
	if (job)
		memset(job, 0, sizeof(*job));

	return job;
}

/**
 * neptune_job_create() - Make a job
 * @ring: Its ring.
 * @fenced: Whether it gets a fence.
 * @commands: Its payload.
 * @size: Bytes at @commands; may be 0.
 *
 * Return: A job whose request still needs its command, or an ERR_PTR.
 */
struct neptune_job *neptune_job_create(struct neptune_ring *ring, bool fenced,
				       const void __user *commands, u32 size)
{
	struct neptune_context *ctx = ring->ctx;
	bool is_inline = size <= JOB_MAX_INLINE;
	struct neptune_job *job;
	int ret;

	job = neptune_job_alloc(ctx, fenced, is_inline ? size : 0);
	if (!job)
		return ERR_PTR(-ENOMEM);

	job->ndev = ctx->ndev;
	job->ring = ring;
	job->fenced = fenced;
	refcount_set(&job->users, 1);
	INIT_LIST_HEAD(&job->followers);
	neptune_context_get(ctx);

	if (is_inline) {
		job->req.payload = job->commands;
		job->req.payload_size = size;
		ret = copy_from_user(job->commands, commands, size) ? -EFAULT : 0;
	} else {
		ret = neptune_request_copy_payload(ctx->ndev->control, &job->req, commands, size);
	}

	if (ret) {
		neptune_job_put(job);
		return ERR_PTR(ret);
	}

	return job;
}

/* Never sleeps. The caller does not hold the scheduler's lock. */
void neptune_job_put(struct neptune_job *job)
{
	struct neptune_context *ctx = job->ring->ctx;
	unsigned int i;

	if (!refcount_dec_and_test(&job->users))
		return;

	for (i = 0; i < job->num_deps; i++)
		dma_fence_put(job->deps[i].fence);
	if (job->deps)
		neptune_kvfree_atomic(job->deps);

	for (i = 0; i < job->num_bos; i++)
		neptune_bo_put(job->bos[i].bo);
	if (job->bos)
		neptune_kvfree_atomic(job->bos);

	if (job->req.payload != job->commands)
		neptune_request_free_payload(&job->req);

	/* Only a job that was never accepted still has its event. */
	if (job->event)
		drm_event_cancel_free(&ctx->ndev->drm, job->event);

	if (job->fence_made)
		dma_fence_put(&job->fence);
	else if (job->fenced || !neptune_job_keep_spare(ctx, job))
		kfree(job);

	neptune_context_put(ctx);
}

void neptune_job_make_fence(struct neptune_job *job)
{
	struct neptune_ring *ring = job->ring;

	lockdep_assert_held(&ring->ctx->submit_lock);

	dma_fence_init64(&job->fence, &neptune_job_fence_ops, neptune_fence_lock(&job->fence_lock),
			 ring->fence_context, ++ring->last_seqno);
	job->fence_made = true;

	/* On a buffer, this fence takes the place of the ring's earlier ones. */
	if (!job->ordered)
		ring->last_unordered = ring->last_seqno;
	job->followable = job->ordered && READ_ONCE(ring->last_signalled) >= ring->last_unordered;

	neptune_cmd_fence(&job->req, ring->index);
	job->req.awaited = job->event;
}

/* The completion lock is what keeps a ring's fences in order. */
void neptune_job_signal(struct neptune_job *job, int error)
{
	lockdep_assert_held(&job->ndev->control->complete_lock);

	trace_neptune_job(signal, job, error);

	if (error)
		dma_fence_set_error(&job->fence, error);
	else if (job->reads_back)
		neptune_resource_sync(&job->bos[0].bo->res, false);

	dma_fence_signal(&job->fence);
	neptune_fence_detach(&job->fence);

	if (job->event) {
		drm_send_event(&job->ndev->drm, job->event);
		job->event = NULL;
	}
}

/*
 * virtgpu userspace counts on the host to run what it is sent in order: among all
 * ringless jobs, and among jobs that merely list the same buffer. Waiting for
 * those to finish would add a round trip to every frame.
 */
static bool neptune_job_may_follow(struct neptune_job *job, struct dma_fence *fence, bool implicit)
{
	struct neptune_job *leader;

	if (!job->ordered || neptune_fence_ops(fence) != &neptune_job_fence_ops)
		return false;

	leader = to_neptune_job(fence);
	if (leader->ndev != job->ndev || !leader->followable)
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
	if (fence->context == job->ring->fence_context && (job->fenced || job->ordered))
		return 0;
	if (dma_fence_is_signaled(fence))
		return 0;

	until_sent = neptune_job_may_follow(job, fence, implicit);

	for (i = 0; i < job->num_deps; i++) {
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
