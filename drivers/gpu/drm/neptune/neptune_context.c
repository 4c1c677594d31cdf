// SPDX-License-Identifier: GPL-2.0-only
/* The life of a context: one for each open file, created on the host when first needed. */

#include <linux/dma-fence.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "neptune_attach.h"
#include "neptune_bo.h"
#include "neptune_call.h"
#include "neptune_context.h"
#include "neptune_device.h"
#include "neptune_job.h"
#include "neptune_queue.h"
#include "neptune_sched.h"

static void neptune_ring_init(struct neptune_context *ctx, int index)
{
	struct neptune_ring *ring = neptune_context_ring(ctx, index);

	ring->ctx = ctx;
	ring->index = index;
	ring->fence_context = dma_fence_context_alloc(1);
	INIT_LIST_HEAD(&ring->waiting);
	INIT_LIST_HEAD(&ring->running);
	INIT_LIST_HEAD(&ring->wake_link);
	INIT_LIST_HEAD(&ring->busy_link);
}

/* Gives back the id and the rings of a context that the host does not have. */
static void neptune_context_unregister(struct neptune_context *ctx)
{
	if (ctx->id) {
		/* Keeps the context from vanishing under a walk of all of them. */
		guard(rwsem_read)(&ctx->ndev->reset_lock);
		xa_erase(&ctx->ndev->contexts, ctx->id);
	}

	kfree(ctx->rings);
	ctx->rings = NULL;
	ctx->id = 0;
}

static void neptune_context_free_work(struct work_struct *work)
{
	struct neptune_context *ctx = container_of(work, struct neptune_context, work);

	neptune_context_unregister(ctx);
	neptune_job_free_spares(ctx);
	mutex_destroy(&ctx->submit_lock);
	mutex_destroy(&ctx->create_lock);
	kfree(ctx);
}

static void neptune_context_destroyed(struct neptune_request *req)
{
	struct neptune_context *ctx = container_of(req, struct neptune_context, req);

	INIT_WORK(&ctx->work, neptune_context_free_work);
	queue_work(ctx->ndev->teardown_wq, &ctx->work);
}

static void neptune_context_destroy_work(struct work_struct *work)
{
	struct neptune_context *ctx = container_of(work, struct neptune_context, work);
	struct neptune_device *ndev = ctx->ndev;

	/* Only a reset could still change on_host. */
	scoped_guard(rwsem_read, &ndev->reset_lock) {
		if (ctx->on_host) {
			ctx->req.done = neptune_context_destroyed;
			neptune_cmd_ctx_destroy(&ctx->req, ctx->id);
			neptune_queue_send(ndev->control, &ctx->req);
			return;
		}
	}

	neptune_context_free_work(work);
}

static void neptune_context_release(struct kref *ref)
{
	struct neptune_context *ctx = container_of(ref, struct neptune_context, ref);

	INIT_WORK(&ctx->work, neptune_context_destroy_work);
	queue_work(ctx->ndev->teardown_wq, &ctx->work);
}

/* Never sleeps. */
void neptune_context_put(struct neptune_context *ctx)
{
	kref_put(&ctx->ref, neptune_context_release);
}

int neptune_context_open(struct drm_device *drm, struct drm_file *file)
{
	struct neptune_context *ctx;

	ctx = kzalloc(sizeof(*ctx), GFP_KERNEL_ACCOUNT);
	if (!ctx)
		return -ENOMEM;

	ctx->quota = neptune_quota_create();
	if (!ctx->quota) {
		kfree(ctx);
		return -ENOMEM;
	}

	ctx->ndev = to_neptune(drm);
	kref_init(&ctx->ref);
	mutex_init(&ctx->create_lock);
	mutex_init(&ctx->submit_lock);
	init_completion(&ctx->answered);
	init_waitqueue_head(&ctx->progress);
	INIT_LIST_HEAD(&ctx->attachments);
	INIT_LIST_HEAD(&ctx->order);
	INIT_LIST_HEAD(&ctx->spare_jobs);
	file->driver_priv = ctx;

	return 0;
}

/* Does not wait: the context's jobs run on, and the last of them ends it. */
void neptune_context_close(struct drm_device *drm, struct drm_file *file)
{
	struct neptune_context *ctx = neptune_file_context(file);

	if (ctx->created)
		neptune_queue_hurry(ctx->ndev->control);

	neptune_quota_put(ctx->quota);
	neptune_context_put(ctx);
}

static void neptune_context_answered(struct neptune_request *req)
{
	struct neptune_context *ctx = container_of(req, struct neptune_context, req);

	scoped_guard(spinlock, &ctx->ndev->sched->lock)
		neptune_sched_note_status(ctx, req->status);

	complete(&ctx->answered);
	neptune_context_put(ctx);
}

static int neptune_context_register(struct neptune_context *ctx,
				    const struct neptune_context_params *params)
{
	struct neptune_device *ndev = ctx->ndev;
	int i, ret;

	ctx->params = *params;
	if (!params->name[0])
		strscpy(ctx->params.name, current->comm, TASK_COMM_LEN);

	ctx->rings = kcalloc(params->num_rings, sizeof(*ctx->rings), GFP_KERNEL_ACCOUNT);
	if (!ctx->rings)
		return -ENOMEM;

	neptune_for_each_ring(ctx, i)
		neptune_ring_init(ctx, i);

	/* Cyclic, because hosts remember a context's last fences under its id. */
	ret = xa_alloc_cyclic(&ndev->contexts, &ctx->id, ctx, xa_limit_31b,
			      &ndev->next_context_id, GFP_KERNEL);
	if (ret < 0) {
		ctx->id = 0;
		return ret;
	}

	return 0;
}

static int neptune_context_send_create(struct neptune_context *ctx)
{
	struct neptune_device *ndev = ctx->ndev;

	guard(rwsem_read)(&ndev->reset_lock);

	if (!ndev->online)
		return -ENODEV;

	ctx->resets = ndev->resets;
	scoped_guard(spinlock_irq, &ndev->sched->lock)
		ctx->on_host = true;

	neptune_context_get(ctx);
	reinit_completion(&ctx->answered);
	ctx->req.done = neptune_context_answered;
	neptune_cmd_ctx_create(&ctx->req, ctx->id, ctx->params.capset, ctx->params.name);
	neptune_queue_send(ndev->control, &ctx->req);

	return 0;
}

/* The host said no to a context that nobody has seen yet: the file may try again. */
static void neptune_context_forget(struct neptune_context *ctx)
{
	guard(rwsem_read)(&ctx->ndev->reset_lock);
	guard(spinlock_irq)(&ctx->ndev->sched->lock);

	ctx->on_host = false;
	ctx->state = DRM_NEPTUNE_CTX_HEALTHY;
	ctx->error = 0;
	ctx->refusals = 0;
}

static int __neptune_context_create(struct neptune_context *ctx,
				    const struct neptune_context_params *params, bool wait)
{
	int ret;

	lockdep_assert_held(&ctx->create_lock);

	if (ctx->created)
		return -EEXIST;

	ret = neptune_queue_throttle(ctx->ndev->control) ?:
	      neptune_context_register(ctx, params) ?:
	      neptune_context_send_create(ctx);
	if (ret)
		goto err_unregister;

	/* A task that is killed here leaves a context, which its file then destroys. */
	if (wait && !wait_for_completion_killable(&ctx->answered) && ctx->req.status) {
		ret = neptune_errno(ctx->req.status);
		neptune_context_forget(ctx);
		goto err_unregister;
	}

	scoped_guard(spinlock_irq, &ctx->ndev->sched->lock) {
		neptune_attach_all(ctx);
		/* Pairs with neptune_context_is_created(). */
		smp_store_release(&ctx->created, true);
	}
	neptune_queue_kick(ctx->ndev->control);

	return 0;

err_unregister:
	neptune_context_unregister(ctx);
	return ret;
}

/**
 * neptune_context_create() - Create a file's context on the host
 * @ctx: The file's context.
 * @params: Checked parameters.
 * @wait: Whether to wait for the host's verdict.
 *
 * Return: 0, or a negative errno with the file as it was.
 */
int neptune_context_create(struct neptune_context *ctx,
			   const struct neptune_context_params *params, bool wait)
{
	int ret;

	if (mutex_lock_interruptible(&ctx->create_lock))
		return -ERESTARTSYS;

	ret = __neptune_context_create(ctx, params, wait);
	mutex_unlock(&ctx->create_lock);

	return ret;
}

/* Gives a file that never asked for a context the host's default kind. */
int neptune_context_ensure(struct neptune_context *ctx)
{
	static const struct neptune_context_params defaults;
	int ret;

	if (neptune_context_is_created(ctx))
		return 0;

	ret = neptune_context_create(ctx, &defaults, false);

	return ret == -EEXIST ? 0 : ret;
}

/* Marks a blob as an object of this context, if the context can still have any. */
int neptune_context_own_blob(struct neptune_context *ctx, struct neptune_resource_desc *desc)
{
	if (!neptune_context_is_created(ctx))
		return -EINVAL;

	desc->blob.ctx_id = ctx->id;
	desc->resets = ctx->resets;

	return READ_ONCE(ctx->error);
}

/* The host is about to forget everything. From here on contexts say so, and send nothing. */
void neptune_contexts_lose(struct neptune_device *ndev, int error)
{
	struct neptune_context *ctx;
	unsigned long id;

	lockdep_assert_held_write(&ndev->reset_lock);

	xa_for_each(&ndev->contexts, id, ctx) {
		guard(spinlock_irq)(&ndev->sched->lock);

		if (ctx->on_host) {
			ctx->on_host = false;
			neptune_sched_stop(ctx, DRM_NEPTUNE_CTX_LOST, error);
		}
	}
}

/* The host has been reset: fails the fences of all lost contexts with @error. */
void neptune_contexts_cancel(struct neptune_device *ndev, int error)
{
	struct neptune_context *ctx;
	unsigned long id;

	lockdep_assert_held_write(&ndev->reset_lock);

	xa_for_each(&ndev->contexts, id, ctx)
		if (ctx->state == DRM_NEPTUNE_CTX_LOST && neptune_context_is_created(ctx))
			neptune_sched_cancel(ctx, error);
}
