// SPDX-License-Identifier: GPL-2.0-only
/*
 * Which buffers a context may name: those that its file has a handle to. The
 * kernel cannot see which of them a job uses, so a detach waits for all of the
 * context's earlier jobs to be sent.
 */

#include <linux/slab.h>

#include "neptune_attach.h"
#include "neptune_bo.h"
#include "neptune_context.h"
#include "neptune_device.h"
#include "neptune_queue.h"
#include "neptune_sched.h"

/**
 * struct neptune_attachment - A buffer in a context
 * @detach: The detach; it is here so that closing a handle cannot fail.
 * @attach: The attach, until it is sent.
 * @step: The place of @detach in the context's order.
 * @ctx: The context.
 * @bo: The buffer, which is not destroyed before it is detached.
 * @ctx_link: In &neptune_context.attachments.
 * @bo_link: In &neptune_bo.attachments.
 * @handles: The file's handles to the buffer; 0 while @step waits.
 *
 * The scheduler's lock guards all of it.
 */
struct neptune_attachment {
	struct neptune_request detach;
	struct neptune_request *attach;
	struct neptune_step step;
	struct neptune_context *ctx;
	struct neptune_bo *bo;
	struct list_head ctx_link;
	struct list_head bo_link;
	unsigned int handles;
};

static bool neptune_bo_is_attachable(struct neptune_bo *bo)
{
	return bo->res.ndev->has_3d && bo->res.id;
}

static struct neptune_attachment *neptune_attachment_find(struct neptune_context *ctx,
							  struct neptune_bo *bo)
{
	struct neptune_attachment *at;

	lockdep_assert_held(&ctx->ndev->sched->lock);

	list_for_each_entry(at, &bo->attachments, bo_link)
		if (at->ctx == ctx)
			return at;

	return NULL;
}

static void neptune_attachment_free(struct neptune_request *detach)
{
	struct neptune_attachment *at = container_of(detach, struct neptune_attachment, detach);

	neptune_request_free(at->attach);
	kfree(at);
}

static void neptune_attachment_send(struct neptune_attachment *at)
{
	struct neptune_context *ctx = at->ctx;

	if (!ctx->on_host || neptune_resource_error(&at->bo->res))
		return;

	at->attach->lazy = true;
	neptune_cmd_ctx_attach(at->attach, ctx->id, at->bo->res.id);
	neptune_queue_add(ctx->ndev->control, at->attach);
	at->attach = NULL;
}

/* No kick: nothing waits for a detach but the unref or destroy that is queued behind it. */
static void neptune_attachment_end(struct neptune_step *step)
{
	struct neptune_attachment *at = container_of(step, struct neptune_attachment, step);
	struct neptune_context *ctx = at->ctx;
	struct neptune_bo *bo = at->bo;

	list_del(&at->ctx_link);
	list_del(&at->bo_link);

	if (!at->attach && ctx->on_host) {
		at->detach.lazy = true;
		at->detach.done = neptune_attachment_free;
		neptune_cmd_ctx_detach(&at->detach, ctx->id, bo->res.id);
		neptune_queue_add(ctx->ndev->control, &at->detach);
	} else {
		neptune_attachment_free(&at->detach);
	}

	neptune_bo_put(bo);
	neptune_context_put(ctx);
}

/* Attaches the buffers that a file held before its context was created. */
void neptune_attach_all(struct neptune_context *ctx)
{
	struct neptune_attachment *at;

	lockdep_assert_held(&ctx->ndev->sched->lock);

	list_for_each_entry(at, &ctx->attachments, ctx_link)
		neptune_attachment_send(at);
}

/* Returns false if the context has the buffer already, and @new is not needed. */
static bool neptune_attachment_add(struct neptune_attachment *new, struct neptune_context *ctx,
				   struct neptune_bo *bo)
{
	struct neptune_attachment *at;

	guard(spinlock_irq)(&ctx->ndev->sched->lock);

	at = neptune_attachment_find(ctx, bo);
	if (at) {
		if (!at->handles++)
			neptune_sched_remove_step(&at->step);
		return false;
	}

	new->ctx = neptune_context_get(ctx);
	new->bo = neptune_bo_get(bo);
	new->handles = 1;
	new->step.run = neptune_attachment_end;
	list_add_tail(&new->ctx_link, &ctx->attachments);
	list_add(&new->bo_link, &bo->attachments);

	if (ctx->created)
		neptune_attachment_send(new);

	return true;
}

int neptune_attach_open(struct drm_gem_object *obj, struct drm_file *file)
{
	struct neptune_context *ctx = neptune_file_context(file);
	struct neptune_bo *bo = to_neptune_bo(obj);
	struct neptune_attachment *at;
	int ret;

	if (!neptune_bo_is_attachable(bo))
		return 0;

	/* A new buffer has had its wait, and its create could not be taken back. */
	if (!list_empty_careful(&bo->attachments) || obj->dma_buf) {
		ret = neptune_queue_throttle(ctx->ndev->control);
		if (ret)
			return ret;
	}

	at = kzalloc(sizeof(*at), GFP_KERNEL_ACCOUNT);
	if (!at)
		return -ENOMEM;

	at->attach = neptune_request_alloc();
	ret = at->attach ? 0 : -ENOMEM;
	if (ret || !neptune_attachment_add(at, ctx, bo))
		neptune_attachment_free(&at->detach);

	neptune_queue_kick(ctx->ndev->control);

	return ret;
}

void neptune_attach_close(struct drm_gem_object *obj, struct drm_file *file)
{
	struct neptune_context *ctx = neptune_file_context(file);
	struct neptune_bo *bo = to_neptune_bo(obj);
	struct neptune_attachment *at;

	if (!neptune_bo_is_attachable(bo))
		return;

	guard(spinlock_irq)(&ctx->ndev->sched->lock);

	at = neptune_attachment_find(ctx, bo);
	if (!--at->handles)
		neptune_sched_add_step(ctx, &at->step);
}
