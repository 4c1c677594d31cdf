/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_CONTEXT_H
#define NEPTUNE_CONTEXT_H

#include <linux/completion.h>
#include <linux/mutex.h>
#include <linux/workqueue.h>

#include <drm/drm_file.h>

#include "exec/neptune_attach.h"
#include "exec/neptune_entity.h"

struct neptune_quota;
struct neptune_resource_desc;

/**
 * struct neptune_context_params - What a context is created with
 * @capset: Its protocol, or 0 for the host's default.
 * @num_rings: Its rings; it always has a ringless timeline as well.
 * @poll_rings: Rings whose fences also send a DRM event.
 * @in_order: Neptune jobs keep one order across rings, as virtgpu jobs always do.
 * @name: For debugging; empty for the caller's name.
 */
struct neptune_context_params {
	u32 capset;
	u32 num_rings;
	u64 poll_rings;
	bool in_order;
	char name[DRM_NEPTUNE_CTX_NAME_LEN + 1];
};

/**
 * struct neptune_context - An open file, and its context on the host if it has one
 * @entity: Its jobs. The file holds a reference, and the last one sends the destroy:
 *	a stock QEMU never answers the fences of a destroyed context, nor frees their slots.
 * @attachments: The buffers that the file has handles to.
 * @quota: Counts the buffers that the file has created.
 * @killed: The last descriptor of the file was closed by a fatal signal.
 * @create_lock: Serializes attempts to create the context.
 * @created: @resets, @params and the entity's id and rings are valid, and now constant.
 * @resets: &neptune_device.resets when it was created.
 * @params: What it was created with.
 * @answered: Completed by the reply to the create.
 * @req: The create, and later the destroy.
 * @early_destroy: A destroy that does not wait for the fences.
 * @close_item: The place of a cross-domain context's close in its order.
 * @work: Sends either destroy, and later frees the context.
 */
struct neptune_context {
	struct neptune_entity entity;
	struct neptune_attachments attachments;
	struct neptune_quota *quota;
	bool killed;

	struct mutex create_lock; /* one create at a time */
	bool created;
	u32 resets;
	struct neptune_context_params params;

	struct completion answered;
	struct neptune_request req;
	struct neptune_request early_destroy;
	struct neptune_sched_item close_item;
	struct work_struct work;
};

static inline struct neptune_context *to_neptune_context(struct neptune_entity *entity)
{
	return container_of(entity, struct neptune_context, entity);
}

static inline struct neptune_context *neptune_file_context(struct drm_file *file)
{
	return file->driver_priv;
}

static inline bool neptune_context_is_created(struct neptune_context *ctx)
{
	/* Pairs with the release in __neptune_context_create(). */
	return smp_load_acquire(&ctx->created);
}

int neptune_context_open(struct drm_device *drm, struct drm_file *file);
void neptune_context_close(struct drm_device *drm, struct drm_file *file);
void neptune_context_end_if_hung(struct neptune_context *ctx);
int neptune_context_create(struct neptune_context *ctx,
			   const struct neptune_context_params *params, bool wait);
int neptune_context_ensure(struct neptune_context *ctx);
bool neptune_context_is_virgl(struct neptune_context *ctx);
int neptune_context_own_blob(struct neptune_context *ctx, struct neptune_resource_desc *desc);
void neptune_contexts_lose(struct neptune_device *ndev, int error);

#endif
