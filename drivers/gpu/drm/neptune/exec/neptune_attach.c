// SPDX-License-Identifier: GPL-2.0-only
/*
 * Which buffers a context may name: those that its file has a handle to. The
 * kernel cannot see which of them a job uses, so a detach waits for all of the
 * context's earlier jobs to be sent.
 */

#include <linux/slab.h>

#include <drm/drm_print.h>

#include "core/neptune_device.h"
#include "exec/neptune_attach.h"
#include "exec/neptune_sched.h"
#include "memory/neptune_bo.h"
#include "transport/neptune_queue.h"

/**
 * struct neptune_attachment - A buffer in a context
 * @attach: The attach. While it is at the host, it holds the context's entity.
 * @detach: The detach; it is here so that closing a handle cannot fail.
 * @ref: One until @detach is answered or found needless, and one for @attach at the host.
 * @attached: @attach was sent, and has not been refused.
 * @item: The place of @detach in the context's order.
 * @set: The context's attachments.
 * @bo: The buffer. It and the entity are held until @item runs.
 * @set_link: In &neptune_attachments.list, while there are @handles.
 * @handles: The file's handles to the buffer. Guarded by the lock of @set.
 */
struct neptune_attachment {
	struct neptune_request attach;
	struct neptune_request detach;
	refcount_t ref;
	bool attached;
	struct neptune_sched_item item;
	struct neptune_attachments *set;
	struct neptune_bo *bo;
	struct list_head set_link;
	unsigned int handles;
};

static bool neptune_bo_is_attachable(struct neptune_bo *bo)
{
	return bo->res.ndev->host.has_3d && bo->res.id;
}

static void neptune_attachment_put(struct neptune_attachment *at)
{
	if (at && refcount_dec_and_test(&at->ref))
		kfree(at);
}

DEFINE_FREE(neptune_attachment, struct neptune_attachment *, neptune_attachment_put(_T))

static struct neptune_attachment *neptune_attachment_lookup(struct neptune_attachments *set,
							    struct neptune_bo *bo)
{
	struct neptune_attachment *at;

	xa_lock_irq(&set->by_id);
	at = xa_load(&set->by_id, bo->res.id);
	if (at)
		refcount_inc(&at->ref);
	xa_unlock_irq(&set->by_id);

	return at;
}

static void neptune_attach_done(struct neptune_request *req)
{
	struct neptune_attachment *at = container_of(req, struct neptune_attachment, attach);
	struct neptune_attachments *set = at->set;

	if (req->refused) {
		/* A buffer that the host does not have is no fault of the context's. */
		bool retry = !neptune_request_has_bad_resource_id(req);

		if (retry)
			neptune_entity_note_status(set->entity, req->status);
		/* Pairs with neptune_attachment_send(), which then uses the request again. */
		smp_store_release(&at->attached, false);
		if (retry)
			WRITE_ONCE(set->refused, true);
	}

	neptune_attachment_put(at);
	neptune_entity_put(set->entity);
}

static void neptune_attachment_send(struct neptune_attachment *at)
{
	struct neptune_entity *entity = at->set->entity;

	lockdep_assert_held(&at->set->lock);

	/* Pairs with neptune_attach_done(). */
	if (smp_load_acquire(&at->attached) || neptune_resource_error(&at->bo->res))
		return;

	WRITE_ONCE(at->attached, true);
	refcount_inc(&at->ref);
	neptune_entity_get(entity);
	neptune_cmd_ctx_attach(&at->attach, entity->id, at->bo->res.id);
	if (neptune_entity_queue(entity, &at->attach))
		return;

	WRITE_ONCE(at->attached, false);
	refcount_dec(&at->ref);
	neptune_entity_put(entity);
}

static void neptune_detach_done(struct neptune_request *req)
{
	neptune_attachment_put(container_of(req, struct neptune_attachment, detach));
}

/*
 * The queue is not kicked. Nothing depends on a detach but the buffer's unref and
 * the context's destroy, which are queued behind it and bring their own kick.
 */
static void neptune_attachment_end(struct neptune_sched_item *item, bool on_host)
{
	struct neptune_attachment *at = container_of(item, struct neptune_attachment, item);
	struct neptune_entity *entity = at->set->entity;
	struct neptune_bo *bo = at->bo;

	xa_erase(&at->set->by_id, bo->res.id);

	if (on_host && READ_ONCE(at->attached)) {
		neptune_cmd_ctx_detach(&at->detach, entity->id, bo->res.id);
		neptune_queue_add(entity->ndev->control, &at->detach);
	} else {
		neptune_attachment_put(at);
	}

	neptune_bo_put(bo);
	neptune_entity_put(entity);
}

static int neptune_attachment_create(struct neptune_attachments *set, struct neptune_bo *bo)
{
	struct neptune_attachment *at = kzalloc(sizeof(*at), GFP_KERNEL_ACCOUNT);

	if (!at || xa_insert_irq(&set->by_id, bo->res.id, at, GFP_KERNEL)) {
		kfree(at);
		return -ENOMEM;
	}

	at->attach.done = neptune_attach_done;
	at->attach.lazy = true;
	at->detach.done = neptune_detach_done;
	at->detach.lazy = true;
	refcount_set(&at->ref, 1);
	at->item.run = neptune_attachment_end;
	at->set = set;
	at->bo = neptune_bo_get(bo);
	at->handles = 1;
	neptune_entity_get(set->entity);

	list_add_tail(&at->set_link, &set->list);

	if (set->started)
		neptune_attachment_send(at);

	return 0;
}

/* For a new handle. Returns 0 or -ENOMEM. */
int neptune_attach(struct neptune_attachments *set, struct neptune_bo *bo)
{
	struct neptune_attachment *at __free(neptune_attachment) = NULL;
	int ret = 0;

	if (!neptune_bo_is_attachable(bo))
		return 0;

	scoped_guard(mutex, &set->lock) {
		at = neptune_attachment_lookup(set, bo);

		/* A detach that still waits behind a job would undo a second attach. */
		if (!at || (!at->handles && !neptune_sched_undefer(set->entity, &at->item)))
			ret = neptune_attachment_create(set, bo);
		else if (!at->handles++)
			list_add_tail(&at->set_link, &set->list);
	}

	neptune_queue_kick(set->entity->ndev->control);

	return ret;
}

void neptune_detach(struct neptune_attachments *set, struct neptune_bo *bo)
{
	struct neptune_attachment *at __free(neptune_attachment) = NULL;

	if (!neptune_bo_is_attachable(bo))
		return;

	guard(mutex)(&set->lock);

	at = neptune_attachment_lookup(set, bo);
	if (drm_WARN_ON(&set->entity->ndev->drm, !at || !at->handles) || --at->handles)
		return;

	list_del(&at->set_link);
	neptune_sched_defer(set->entity, &at->item);
}

/* Attaches the buffers that the file held before its context was created. The caller kicks. */
void neptune_attachments_start(struct neptune_attachments *set)
{
	struct neptune_attachment *at;

	guard(mutex)(&set->lock);

	set->started = true;
	list_for_each_entry(at, &set->list, set_link)
		neptune_attachment_send(at);
}

void neptune_attachments_init(struct neptune_attachments *set, struct neptune_entity *entity)
{
	set->entity = entity;
	xa_init_flags(&set->by_id, XA_FLAGS_LOCK_IRQ | XA_FLAGS_ACCOUNT);
	mutex_init(&set->lock);
	INIT_LIST_HEAD(&set->list);
}

void neptune_attachments_fini(struct neptune_attachments *set)
{
	drm_WARN_ON(&set->entity->ndev->drm, !xa_empty(&set->by_id));
	mutex_destroy(&set->lock);
}
