// SPDX-License-Identifier: GPL-2.0-only
/*
 * A mailbox between atomic commits and the host. A commit posts what it wants
 * shown, and neither sleeps nor allocates. One update is at the host at a time,
 * and whatever is posted meanwhile merges into the next, so a host that stalls
 * costs no memory and blocks no commit.
 */

#include "neptune_bo.h"
#include "neptune_device.h"
#include "neptune_format.h"
#include "neptune_queue.h"
#include "neptune_scanout.h"
#include "neptune_surface.h"
#include "neptune_trace.h"

/* After this long without an answer, commits stop waiting for one. */
#define SCANOUT_OVERDUE_JIFFIES	msecs_to_jiffies(500)

static u32 neptune_surface_id(const struct neptune_surface *surface)
{
	return surface ? surface->res->id : 0;
}

static void neptune_scanout_add(struct neptune_scanout_request *sreq)
{
	sreq->scanout->pending++;
	neptune_queue_add(sreq->scanout->ndev->control, &sreq->req);
}

static void neptune_scanout_fill_transfer(struct neptune_request *req,
					  struct neptune_surface *surface,
					  const struct drm_rect *rect)
{
	const struct drm_neptune_layout *layout = &surface->layout;

	neptune_cmd_transfer_2d(req, surface->res->id, rect,
				layout->offsets[0] + (u64)rect->y1 * layout->pitches[0] +
				rect->x1 * sizeof(u32));
}

static void neptune_scanout_bind(struct neptune_scanout *scanout, struct neptune_surface *surface)
{
	struct neptune_request *req = &scanout->set.req;
	u32 id = neptune_surface_id(surface);

	if (!surface)
		neptune_cmd_set_scanout(req, scanout->index, 0, &(struct drm_rect) {});
	else if (surface->show == NEPTUNE_SHOW_IMAGE)
		neptune_cmd_set_scanout_image(req, scanout->index, id, &scanout->src,
					      &surface->layout);
	else if (surface->show == NEPTUNE_SHOW_BLOB)
		neptune_cmd_set_scanout_blob(req, scanout->index, id, &scanout->src,
					     &surface->layout,
					     neptune_format_to_virtio(surface->layout.format));
	else
		neptune_cmd_set_scanout(req, scanout->index, id, &scanout->src);

	neptune_scanout_add(&scanout->set);

	/* The host may read the old surface until it has answered the whole update. */
	neptune_surface_assign(&scanout->replaced, scanout->bound);
	neptune_surface_assign(&scanout->bound, surface);
}

static void neptune_scanout_flush(struct neptune_scanout *scanout, struct neptune_surface *surface)
{
	struct neptune_request *req = &scanout->flush.req;

	neptune_cmd_flush(req, surface->res->id, &scanout->damage);

	/* The host reads a blob in place. The fence says when it has let go of the last one. */
	req->awaited = surface->res->desc.kind == NEPTUNE_RESOURCE_BLOB;
	if (req->awaited)
		neptune_cmd_fence(req, NEPTUNE_RINGLESS);

	neptune_scanout_add(&scanout->flush);
}

/* Sends what was posted, unless an update is at the host. The caller kicks the queue. */
static void neptune_scanout_update(struct neptune_scanout *scanout)
{
	struct neptune_surface *surface = scanout->surface;

	lockdep_assert_held(&scanout->lock);

	if (scanout->pending || scanout->sent == scanout->posted)
		return;

	scanout->sent = scanout->posted;
	scanout->sent_at = jiffies;
	if (scanout->paused) {
		scanout->done = scanout->sent;
		return;
	}

	if (surface && neptune_resource_error(surface->res))
		surface = NULL;

	trace_neptune_flip_send(scanout->index, neptune_surface_id(surface), scanout->sent);

	if (surface && surface->show == NEPTUNE_SHOW_COPY) {
		neptune_scanout_fill_transfer(&scanout->transfer.req, surface, &scanout->damage);
		neptune_scanout_add(&scanout->transfer);
	}
	if (scanout->rebind || !surface)
		neptune_scanout_bind(scanout, surface);
	if (surface)
		neptune_scanout_flush(scanout, surface);

	scanout->rebind = false;
	scanout->damage = (struct drm_rect) {};
}

static void neptune_scanout_answered(struct neptune_request *req)
{
	struct neptune_scanout *scanout =
		container_of(req, struct neptune_scanout_request, req)->scanout;

	scoped_guard(spinlock, &scanout->lock) {
		if (--scanout->pending)
			return;

		scanout->done = scanout->sent;
		neptune_surface_assign(&scanout->replaced, NULL);
		trace_neptune_flip_done(scanout->index, neptune_surface_id(scanout->bound),
					scanout->done);
		neptune_scanout_update(scanout);
	}

	scanout->caught_up(scanout);
}

static void neptune_rect_extend(struct drm_rect *rect, const struct drm_rect *more)
{
	if (!drm_rect_visible(rect)) {
		*rect = *more;
		return;
	}

	rect->x1 = min(rect->x1, more->x1);
	rect->y1 = min(rect->y1, more->y1);
	rect->x2 = max(rect->x2, more->x2);
	rect->y2 = max(rect->y2, more->y2);
}

/**
 * neptune_scanout_post() - Say what a scanout should show
 * @scanout: The scanout.
 * @surface: The picture, or NULL to switch the scanout off.
 * @src: The part of @surface.
 * @damage: What has changed in it, if it is the one posted before.
 */
void neptune_scanout_post(struct neptune_scanout *scanout, struct neptune_surface *surface,
			  const struct drm_rect *src, const struct drm_rect *damage)
{
	if (surface && surface->show != NEPTUNE_SHOW_TEXTURE)
		neptune_resource_sync(surface->res, true);

	scoped_guard(spinlock_irq, &scanout->lock) {
		if (!surface && !scanout->surface)
			return;

		if (surface && surface == scanout->surface && drm_rect_equals(src, &scanout->src)) {
			neptune_rect_extend(&scanout->damage, damage);
		} else {
			neptune_surface_assign(&scanout->surface, surface);
			scanout->src = surface ? *src : (struct drm_rect) {};
			scanout->damage = scanout->src;
			scanout->rebind = true;
		}

		scanout->posted++;
		trace_neptune_flip_commit(scanout->index, neptune_surface_id(surface),
					  scanout->posted);
		neptune_scanout_update(scanout);
	}

	neptune_queue_kick(scanout->ndev->control);
}

/* The number of the last post. */
u64 neptune_scanout_posted(struct neptune_scanout *scanout)
{
	guard(spinlock_irqsave)(&scanout->lock);

	return scanout->posted;
}

/* The number of the last post that the host has taken in, and whether it seems stuck. */
u64 neptune_scanout_done(struct neptune_scanout *scanout, bool *overdue)
{
	guard(spinlock_irqsave)(&scanout->lock);

	*overdue = scanout->pending &&
		   time_after(jiffies, scanout->sent_at + SCANOUT_OVERDUE_JIFFIES);

	return scanout->done;
}

/* The host is about to forget its picture. Posts count as done until it is back. */
void neptune_scanout_pause(struct neptune_scanout *scanout)
{
	guard(spinlock_irq)(&scanout->lock);

	scanout->paused = true;
	neptune_surface_assign(&scanout->bound, NULL);
}

void neptune_scanout_resume(struct neptune_scanout *scanout)
{
	scoped_guard(spinlock_irq, &scanout->lock) {
		scanout->paused = false;
		if (!scanout->surface)
			return;

		scanout->damage = scanout->src;
		scanout->rebind = true;
		scanout->posted++;
		neptune_scanout_update(scanout);
	}

	neptune_queue_kick(scanout->ndev->control);
}

static void neptune_scanout_ignore(struct neptune_request *req)
{
}

/* Shows what the panic handler has drawn. It takes no lock that it would have to wait for. */
void neptune_scanout_panic(struct neptune_scanout *scanout, struct neptune_surface *surface)
{
	struct drm_rect all = DRM_RECT_INIT(0, 0, surface->layout.width,
					    neptune_surface_rows(surface));
	struct neptune_request *transfer = &scanout->panic[0], *flush = &scanout->panic[1];
	struct neptune_queue *q = scanout->ndev->control;

	if (transfer->queued || flush->queued)
		return;

	neptune_resource_sync(surface->res, true);
	neptune_scanout_fill_transfer(transfer, surface, &all);
	neptune_cmd_flush(flush, surface->res->id, &all);

	/* For a chain of two, the virtqueue would allocate. Nobody is left to read a reply. */
	transfer->reply = NULL;
	flush->reply = NULL;

	if (surface->show != NEPTUNE_SHOW_COPY || neptune_queue_add_panic(q, transfer))
		neptune_queue_add_panic(q, flush);
}

void neptune_scanout_init(struct neptune_scanout *scanout, struct neptune_device *ndev,
			  unsigned int index, void (*caught_up)(struct neptune_scanout *))
{
	const struct neptune_scanout_request part = {
		.req.done = neptune_scanout_answered,
		.scanout = scanout,
	};
	unsigned int i;

	scanout->ndev = ndev;
	scanout->index = index;
	scanout->caught_up = caught_up;
	spin_lock_init(&scanout->lock);

	scanout->transfer = part;
	scanout->set = part;
	scanout->flush = part;

	for (i = 0; i < ARRAY_SIZE(scanout->panic); i++) {
		scanout->panic[i].done = neptune_scanout_ignore;
		scanout->panic[i].lazy = true;
	}
}
