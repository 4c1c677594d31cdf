// SPDX-License-Identifier: GPL-2.0-only
/* The life of a context: one for each open file, created on the host when first needed. */

#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/virtio_neptune.h>

#include "compat/neptune_compat.h"
#include "core/neptune_device.h"
#include "core/neptune_log.h"
#include "exec/neptune_context.h"
#include "exec/neptune_sched.h"
#include "formats/neptune_format.h"
#include "memory/neptune_bo.h"
#include "transport/neptune_capset.h"
#include "transport/neptune_queue.h"
#include "transport/neptune_request.h"

/* Gives back the id and the rings of a context that the host does not have. */
static void neptune_context_unregister(struct neptune_context *ctx)
{
	if (ctx->entity.id) {
		/* A reset walks all contexts under this lock, with no reference to them. */
		guard(rwsem_read)(&ctx->entity.ndev->reset_lock);
		xa_erase(&ctx->entity.ndev->contexts, ctx->entity.id);
	}

	neptune_entity_remove_rings(&ctx->entity);
	ctx->entity.id = 0;
}

static void neptune_context_free_work(struct work_struct *work)
{
	struct neptune_context *ctx = container_of(work, struct neptune_context, work);

	neptune_context_unregister(ctx);
	neptune_attachments_fini(&ctx->attachments);
	neptune_entity_fini(&ctx->entity);
	mutex_destroy(&ctx->create_lock);
	kfree(ctx);
}

static void neptune_context_destroyed(struct neptune_request *req)
{
	struct neptune_context *ctx = container_of(req, struct neptune_context, req);

	INIT_WORK(&ctx->work, neptune_context_free_work);
	queue_work(ctx->entity.ndev->teardown_wq, &ctx->work);
}

static void neptune_context_destroy_work(struct work_struct *work)
{
	struct neptune_context *ctx = container_of(work, struct neptune_context, work);
	struct neptune_device *ndev = ctx->entity.ndev;

	/* Without the lock, the destroy could reach a host that a reset has made forget the id. */
	scoped_guard(rwsem_read, &ndev->reset_lock) {
		if (neptune_entity_status(&ctx->entity).on_host) {
			ctx->req.done = neptune_context_destroyed;
			neptune_cmd_ctx_destroy(&ctx->req, ctx->entity.id);
			neptune_queue_send(ndev->control, &ctx->req);
			return;
		}
	}

	neptune_context_free_work(work);
}

static void neptune_context_release(struct kref *ref)
{
	struct neptune_context *ctx = container_of(ref, struct neptune_context, entity.ref);

	INIT_WORK(&ctx->work, neptune_context_destroy_work);
	queue_work(ctx->entity.ndev->teardown_wq, &ctx->work);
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

	neptune_entity_init(&ctx->entity, to_neptune(drm), neptune_context_release);
	neptune_attachments_init(&ctx->attachments, &ctx->entity);
	mutex_init(&ctx->create_lock);
	init_completion(&ctx->answered);
	file->driver_priv = ctx;

	return 0;
}

static void neptune_context_destroyed_early(struct neptune_request *req)
{
	neptune_entity_put(&container_of(req, struct neptune_context, early_destroy)->entity);
}

/* For a closed context that has no unsent jobs. Those at the host may never be answered. */
static void neptune_context_destroy_early(struct neptune_context *ctx)
{
	neptune_entity_get(&ctx->entity);
	if (neptune_entity_queue_last(&ctx->entity, &ctx->early_destroy))
		neptune_queue_kick(ctx->entity.ndev->control);
	else
		neptune_entity_put(&ctx->entity);
}

/*
 * Ending a hung program frees what the host holds for it, as with the
 * in-tree driver. The price is the same too: QEMU keeps the fences' slots.
 */
void neptune_context_end_if_hung(struct neptune_context *ctx)
{
	struct neptune_entity_status status = neptune_entity_status(&ctx->entity);

	if (status.closed && status.state == DRM_NEPTUNE_CTX_TIMED_OUT)
		neptune_context_destroy_early(ctx);
}

static void neptune_cross_domain_end_work(struct work_struct *work)
{
	struct neptune_context *ctx = container_of(work, struct neptune_context, work);

	neptune_sched_drop_unsent(&ctx->entity);
	neptune_context_destroy_early(ctx);
	neptune_entity_put(&ctx->entity);
}

/* A cross-domain context always has a poll pending, and it is the destroy that answers it. */
static void neptune_cross_domain_end(struct neptune_sched_item *item, bool on_host)
{
	struct neptune_context *ctx = container_of(item, struct neptune_context, close_item);

	INIT_WORK(&ctx->work, neptune_cross_domain_end_work);
	queue_work(ctx->entity.ndev->teardown_wq, &ctx->work);
}

static void neptune_context_wind_down(struct neptune_context *ctx)
{
	ctx->early_destroy.done = neptune_context_destroyed_early;
	neptune_cmd_ctx_destroy(&ctx->early_destroy, ctx->entity.id);
	neptune_entity_close(&ctx->entity);

	if (ctx->params.capset == VIRTIO_GPU_CAPSET_CROSS_DOMAIN) {
		neptune_entity_get(&ctx->entity);
		ctx->close_item.run = neptune_cross_domain_end;
		neptune_sched_defer(&ctx->entity, &ctx->close_item);
	}

	if (READ_ONCE(ctx->killed))
		neptune_sched_drop_unsent(&ctx->entity);
	neptune_context_end_if_hung(ctx);
	neptune_queue_expedite(ctx->entity.ndev->control);
}

/* Does not wait: the context's jobs run on, and the last of them ends it. */
void neptune_context_close(struct drm_device *drm, struct drm_file *file)
{
	struct neptune_context *ctx = neptune_file_context(file);

	if (ctx->created)
		neptune_context_wind_down(ctx);

	neptune_quota_put(ctx->quota);
	neptune_entity_put(&ctx->entity);
}

static void neptune_context_answered(struct neptune_request *req)
{
	struct neptune_context *ctx = container_of(req, struct neptune_context, req);

	neptune_entity_note_status(&ctx->entity, req->status);
	complete(&ctx->answered);
	neptune_entity_put(&ctx->entity);
}

static int neptune_context_register(struct neptune_context *ctx,
				    const struct neptune_context_params *params)
{
	int ret;

	ctx->params = *params;
	if (!params->name[0])
		strscpy(ctx->params.name, current->comm, TASK_COMM_LEN);

	ret = neptune_entity_add_rings(&ctx->entity, params->num_rings, params->poll_rings);
	if (ret)
		return ret;

	return neptune_alloc_context_id(ctx->entity.ndev, ctx, &ctx->entity.id);
}

static int neptune_context_send_create(struct neptune_context *ctx)
{
	struct neptune_device *ndev = ctx->entity.ndev;

	guard(rwsem_read)(&ndev->reset_lock);

	if (!ndev->online)
		return neptune_refuse(&ndev->drm, ENODEV, "the device is offline\n");

	ctx->resets = ndev->resets;
	neptune_entity_start(&ctx->entity);

	neptune_entity_get(&ctx->entity);
	reinit_completion(&ctx->answered);
	ctx->req.done = neptune_context_answered;
	neptune_cmd_ctx_create(&ctx->req, ctx->entity.id, ctx->params.capset, ctx->params.name);
	neptune_queue_send(ndev->control, &ctx->req);

	return 0;
}

static int __neptune_context_create(struct neptune_context *ctx,
				    const struct neptune_context_params *params, bool wait)
{
	struct neptune_device *ndev = ctx->entity.ndev;
	int ret;

	lockdep_assert_held(&ctx->create_lock);

	if (ctx->created)
		return neptune_refuse(&ndev->drm, EEXIST, "the file has a context\n");
	/* QEMU answers OK even so, and would leave the caller a context that does nothing. */
	if (params->capset == VIRTIO_NEPTUNE_CAPSET_ID && ndev->host.has_extension)
		return neptune_refuse(&ndev->drm, EINVAL, "capset %u takes no contexts\n",
				      params->capset);

	ret = neptune_queue_throttle(ndev->control);
	if (ret)
		return ret;

	ret = neptune_context_register(ctx, params);
	if (ret)
		goto err_unregister;

	ret = neptune_context_send_create(ctx);
	if (ret)
		goto err_unregister;

	/* A task that is killed here leaves a context, which its file then destroys. */
	if (wait && !wait_for_completion_killable(&ctx->answered) && ctx->req.status) {
		ret = neptune_refuse(&ndev->drm, -neptune_errno(ctx->req.status),
				     "the host did not create the context\n");
		neptune_entity_rewind(&ctx->entity);
		goto err_unregister;
	}

	neptune_attachments_start(&ctx->attachments);
	/* Pairs with neptune_context_is_created(). */
	smp_store_release(&ctx->created, true);
	neptune_queue_kick(ndev->control);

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

bool neptune_context_is_virgl(struct neptune_context *ctx)
{
	if (!neptune_context_is_created(ctx))
		return false;

	/* Where a host has virgl, that is its default. */
	if (!ctx->params.capset)
		return ctx->entity.ndev->host.has_virgl;

	return ctx->params.capset == VIRTIO_GPU_CAPSET_VIRGL ||
	       ctx->params.capset == VIRTIO_GPU_CAPSET_VIRGL2;
}

/* Marks a blob as an object of this context, if the context can still have any. */
int neptune_context_own_blob(struct neptune_context *ctx, struct neptune_resource_desc *desc)
{
	struct drm_device *drm = &ctx->entity.ndev->drm;
	int error = neptune_entity_error(&ctx->entity);

	if (!neptune_context_is_created(ctx))
		return neptune_refuse(drm, EINVAL, "a host blob needs a context\n");
	if (error)
		return neptune_refuse(drm, -error, "the context is banned or lost\n");

	desc->blob.ctx_id = ctx->entity.id;
	desc->resets = ctx->resets;

	return 0;
}

/* The host is about to forget everything. From here on contexts say so, and send nothing. */
void neptune_contexts_lose(struct neptune_device *ndev, int error)
{
	struct neptune_context *ctx;
	unsigned long id;

	lockdep_assert_held_write(&ndev->reset_lock);

	xa_for_each(&ndev->contexts, id, ctx)
		neptune_entity_lose(&ctx->entity, error);
}
