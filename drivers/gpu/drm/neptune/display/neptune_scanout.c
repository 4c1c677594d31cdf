// SPDX-License-Identifier: GPL-2.0-only
/*
 * A mailbox between atomic commits and the host. A commit posts what it wants
 * shown, and neither sleeps nor allocates. One update is at the host at a time,
 * and whatever is posted meanwhile merges into the next, so a host that stalls
 * costs no memory and blocks no commit.
 *
 * A frame that is still being drawn is sent by its fence's callback. A host that can
 * wait gets it at once. If that host drops it, the callback sends it after all.
 */

#include <drm/drm_mode.h>
#include <drm/drm_print.h>

#include "core/neptune_device.h"
#include "core/neptune_trace.h"
#include "display/neptune_scanout.h"
#include "display/neptune_surface.h"
#include "exec/neptune_job.h"
#include "formats/neptune_format.h"
#include "memory/neptune_bo.h"
#include "transport/neptune_queue.h"

/* After this long without an answer, commits stop waiting for one. */
#define SCANOUT_OVERDUE_JIFFIES	msecs_to_jiffies(500)

/* @damage is NULL if the picture differs in every way. Returns false if it stays off. */
static bool neptune_layer_post(struct neptune_layer *layer, struct neptune_surface *surface,
			       const struct drm_rect *src, const struct neptune_damage *damage)
{
	if (!surface && !layer->surface && !layer->bound)
		return false;

	if (surface && layer->surface && damage && drm_rect_equals(src, &layer->src))
		neptune_damage_merge(&layer->damage, damage);
	else
		layer->unrelated = true;

	layer->changed = true;
	layer->rebind |= surface != layer->surface || layer->unrelated;
	neptune_surface_assign(&layer->surface, surface);
	layer->src = surface ? *src : (struct drm_rect) {};

	return true;
}

/* Has the next update send the whole picture. */
static void neptune_layer_invalidate(struct neptune_layer *layer)
{
	layer->changed = true;
	layer->unrelated = true;
	layer->rebind = true;
}

/* Returns what to show, or NULL. @stale receives what the host's copy of it lacks. */
static struct neptune_surface *neptune_layer_begin_update(struct neptune_layer *layer,
							  struct neptune_damage *stale)
{
	struct neptune_surface *surface = layer->surface;
	u64 held;

	neptune_damage_history_add(&layer->history, layer->unrelated ? NULL : &layer->damage);

	stale->count = 0;
	if (!surface || neptune_resource_error(surface->res))
		return NULL;
	if (surface->show != NEPTUNE_SHOW_COPY)
		return surface;

	/* Where planes share a buffer, it has the other's number. */
	held = atomic64_xchg(&surface->res->frame, layer->history.frame);
	if (!layer->rebind)
		*stale = layer->damage;
	else if (!neptune_damage_since(&layer->history, held, stale))
		neptune_damage_set(stale, &layer->src);

	return surface;
}

/* The host may read the old surface until it has answered the whole update. */
static void neptune_layer_bind(struct neptune_layer *layer, struct neptune_surface *surface)
{
	neptune_surface_assign(&layer->replaced, layer->bound);
	neptune_surface_assign(&layer->bound, surface);
}

static void neptune_layer_end_update(struct neptune_layer *layer)
{
	layer->changed = false;
	layer->rebind = false;
	layer->unrelated = false;
	layer->damage.count = 0;
}

static u32 neptune_surface_id(const struct neptune_surface *surface)
{
	return surface ? surface->res->id : 0;
}

static void neptune_scanout_add(struct neptune_scanout_request *sreq)
{
	sreq->scanout->pending++;
	list_add_tail(&sreq->req.link, &sreq->scanout->batch);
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

/* Sends the pixels that the host lacks. Returns what the plane is to show, or NULL. */
static struct neptune_surface *neptune_scanout_transfer(struct neptune_scanout_plane *plane)
{
	struct neptune_scanout_request *transfer = plane->transfers;
	const struct drm_rect *src = &plane->layer.src;
	struct neptune_surface *surface;
	struct neptune_damage stale;
	struct drm_rect *rect;

	surface = neptune_layer_begin_update(&plane->layer, &stale);

	/* From the buffer's first pixel on, which is right on a host that drops the offset. */
	if (stale.count && !plane->set.scanout->ndev->host.partial_transfers)
		neptune_damage_set(&stale, &DRM_RECT_INIT(0, 0, src->x2, src->y2));

	neptune_for_each_rect(rect, &stale) {
		neptune_scanout_fill_transfer(&transfer->req, surface, rect);
		neptune_scanout_add(transfer++);
	}

	return surface;
}

static void neptune_scanout_bind(struct neptune_scanout *scanout, struct neptune_surface *surface)
{
	const struct drm_neptune_layout *layout = surface ? &surface->layout : NULL;
	struct neptune_request *req = &scanout->primary.set.req;
	const struct drm_rect *src = &scanout->primary.layer.src;
	u32 id = neptune_surface_id(surface);

	if (!surface)
		neptune_cmd_set_scanout(req, scanout->index, 0, &(struct drm_rect) {});
	else if (surface->show == NEPTUNE_SHOW_IMAGE)
		neptune_cmd_set_scanout_image(req, scanout->index, id, src, layout);
	else if (surface->show == NEPTUNE_SHOW_BLOB)
		neptune_cmd_set_scanout_blob(req, scanout->index, id, src, layout,
					     neptune_format_to_opaque_virtio(layout->format));
	else
		neptune_cmd_set_scanout(req, scanout->index, id, src);

	neptune_scanout_add(&scanout->primary.set);
	neptune_layer_bind(&scanout->primary.layer, surface);
}

/* The in-tree driver fences a flush only without 3D. Ringless fences are virgl's. */
static bool neptune_host_fences_flushes(const struct neptune_traits *host)
{
	return !host->has_3d || (host->fenced_flushes && (host->has_virgl || host->has_extension));
}

static void neptune_scanout_flush(struct neptune_scanout *scanout, struct neptune_surface *surface)
{
	/* The host reads a blob in place. The fence says when it has let go of the last one. */
	bool fenced = surface->res->desc.kind == NEPTUNE_RESOURCE_BLOB && !scanout->unfenced &&
		      !scanout->fence_busy && neptune_host_fences_flushes(&scanout->ndev->host);
	struct neptune_scanout_request *flush = fenced ? &scanout->fenced_flush : &scanout->flush;
	const struct neptune_layer *layer = &scanout->primary.layer;
	bool whole = layer->rebind || !scanout->ndev->host.partial_transfers;
	struct drm_rect changed = whole ? layer->src : neptune_damage_bounds(&layer->damage);

	neptune_cmd_flush(&flush->req, surface->res->id, &changed);
	if (fenced) {
		neptune_cmd_fence(&flush->req, NEPTUNE_RINGLESS);
		scanout->fence_busy = true;
		scanout->fence_pending = true;
	}

	neptune_scanout_add(flush);
}

static void neptune_scanout_send_primary(struct neptune_scanout *scanout)
{
	struct neptune_surface *surface = neptune_scanout_transfer(&scanout->primary);

	if (scanout->primary.layer.rebind || !surface)
		neptune_scanout_bind(scanout, surface);
	if (surface)
		neptune_scanout_flush(scanout, surface);
	neptune_layer_end_update(&scanout->primary.layer);
}

/* An overlay has no flush: it is set again for new pixels too. */
static void neptune_scanout_send_overlay(struct neptune_scanout *scanout)
{
	struct neptune_scanout_plane *overlay = &scanout->overlay;
	struct neptune_surface *surface = neptune_scanout_transfer(overlay);
	bool blob = surface && surface->res->desc.kind == NEPTUNE_RESOURCE_BLOB;

	neptune_cmd_set_overlay(&overlay->set.req, scanout->index, neptune_surface_id(surface),
				&overlay->layer.src, blob ? &surface->layout : NULL,
				&scanout->placement);
	neptune_scanout_add(&overlay->set);
	neptune_layer_bind(&overlay->layer, surface);
	neptune_layer_end_update(&overlay->layer);
}

static void neptune_scanout_send_gamma(struct neptune_scanout *scanout)
{
	struct neptune_scanout_gamma *gamma = &scanout->gamma;

	gamma->set.req.payload = memcpy(gamma->sent, gamma->wanted, gamma->size);
	gamma->set.req.payload_size = gamma->size;
	neptune_cmd_set_gamma(&gamma->set.req, scanout->index);
	neptune_scanout_add(&gamma->set);
	gamma->changed = false;
}

static void neptune_scanout_present(struct neptune_scanout *scanout)
{
	scanout->report.asked = ktime_get();
	scanout->report.waited = !scanout->async && neptune_vblank_follows_host(scanout->vblank);
	neptune_cmd_present(&scanout->present.req, scanout->index, scanout->report.waited,
			    &scanout->presented);
	neptune_scanout_add(&scanout->present);
}

static void neptune_scanout_queue_batch(struct neptune_scanout *scanout)
{
	struct neptune_queue *q = scanout->ndev->control;
	struct neptune_scanout_hold *hold = &scanout->hold;

	if (!hold->active) {
		neptune_queue_add_list(q, &scanout->batch);
		return;
	}

	neptune_cmd_wait(&hold->wait.req, &hold->names);
	hold->names.count = 0;
	scanout->pending++;
	neptune_queue_add_held(q, &hold->wait.req, &scanout->batch);
}

/* Other hosts also fail jobs whose frames the in-tree driver shows. */
static bool neptune_scanout_skips(struct neptune_scanout *scanout)
{
	return scanout->hold.failed && scanout->hold.post == scanout->posted &&
	       scanout->ndev->host.has_waits;
}

/* Sends what was posted, unless an update is at the host. The caller kicks the queue. */
static void neptune_scanout_update(struct neptune_scanout *scanout)
{
	struct neptune_scanout_hold *hold = &scanout->hold;

	lockdep_assert_held(&scanout->lock);

	if (scanout->pending || scanout->committing || scanout->sent == scanout->posted)
		return;
	if (hold->active && (!hold->names.count || scanout->paused))
		return;

	scanout->sent = scanout->posted;
	scanout->sent_at = jiffies;
	if (scanout->paused || neptune_scanout_skips(scanout)) {
		scanout->done = scanout->sent;
		return;
	}

	trace_neptune_flip_send(scanout->index, neptune_surface_id(scanout->primary.layer.surface),
				scanout->sent);

	/* The flush shows what comes before it, so that all of a frame appears at once. */
	if (scanout->gamma.changed)
		neptune_scanout_send_gamma(scanout);
	if (scanout->overlay.layer.changed)
		neptune_scanout_send_overlay(scanout);
	if (scanout->primary.layer.changed)
		neptune_scanout_send_primary(scanout);
	if (scanout->ndev->host.has_present)
		neptune_scanout_present(scanout);

	if (scanout->pending)
		neptune_scanout_queue_batch(scanout);
	else
		scanout->done = scanout->sent;
}

/* Returns true if that was the last request of the update. */
static bool neptune_scanout_end_request(struct neptune_scanout *scanout)
{
	lockdep_assert_held(&scanout->lock);

	if (drm_WARN_ON(&scanout->ndev->drm, !scanout->pending) || --scanout->pending)
		return false;

	if (scanout->hold.dropped) {
		scanout->hold.dropped = false;
		scanout->sent = scanout->done;
	} else {
		scanout->done = scanout->sent;
		trace_neptune_flip_done(scanout->index,
					neptune_surface_id(scanout->primary.layer.bound),
					scanout->done);
	}

	neptune_surface_assign(&scanout->primary.layer.replaced, NULL);
	neptune_surface_assign(&scanout->overlay.layer.replaced, NULL);
	neptune_scanout_update(scanout);

	return true;
}

static bool neptune_scanout_is_set(const struct neptune_scanout_request *sreq)
{
	return sreq == &sreq->scanout->primary.set || sreq == &sreq->scanout->overlay.set;
}

/*
 * A compositor shows a client's blob only if a test commit passes, so the next one must fail.
 * Buffers in guest pages are its own or the console's: they have no fallback, and are tried again.
 */
static void neptune_scanout_judge(struct neptune_surface *surface, bool shown)
{
	struct neptune_resource *res = surface ? surface->res : NULL;

	if (res && neptune_resource_is_host_object(res))
		WRITE_ONCE(res->scanout_credit, shown ? 1 : max(res->scanout_credit - 1, -1));
}

/* The flip still completes, or no next frame would come. That one is then sent whole. */
static void neptune_scanout_failed(struct neptune_scanout_request *sreq)
{
	struct neptune_scanout *scanout = sreq->scanout;
	struct neptune_layer *layer = sreq->layer;
	bool dropped = sreq->req.status == -EAGAIN;

	scanout->hold.dropped |= dropped && scanout->pending;
	scanout->gamma.changed |= sreq == &scanout->gamma.set;
	if (!layer)
		return;

	neptune_layer_invalidate(layer);

	if (!neptune_scanout_is_set(sreq) || !sreq->req.refused || scanout->paused)
		return;

	if (!dropped)
		neptune_scanout_judge(layer->bound, false);
	/* The host goes on showing the old surface, so its memory must stay. */
	swap(layer->bound, layer->replaced);
}

static void neptune_scanout_report(struct neptune_scanout *scanout)
{
	scanout->report.shown_ns = le64_to_cpu(scanout->presented.shown_ns);
	scanout->report.now_ns = le64_to_cpu(scanout->presented.now_ns);
	scanout->report.period_ns = le32_to_cpu(scanout->presented.period_ns);
	neptune_vblank_report(scanout->vblank, &scanout->report);
}

static void neptune_scanout_answered(struct neptune_request *req)
{
	struct neptune_scanout_request *sreq = container_of(req, typeof(*sreq), req);
	struct neptune_scanout *scanout = sreq->scanout;

	scoped_guard(spinlock, &scanout->lock) {
		if (req->status)
			neptune_scanout_failed(sreq);
		else if (sreq == &scanout->present)
			neptune_scanout_report(scanout);
		else if (neptune_scanout_is_set(sreq))
			neptune_scanout_judge(sreq->layer->bound, true);

		if (req == &scanout->fenced_flush.req) {
			scanout->fence_busy = false;
			if (!scanout->fence_pending)
				return;
			scanout->fence_pending = false;
		}

		if (!neptune_scanout_end_request(scanout))
			return;
	}

	scanout->caught_up(scanout);
}

/* A flush that is behind a stuck job has been carried out. Only its fence has to wait. */
void neptune_scanout_set_unfenced(struct neptune_scanout *scanout, bool unfenced)
{
	scoped_guard(spinlock_irq, &scanout->lock) {
		scanout->unfenced = unfenced;
		if (!unfenced || !scanout->fence_pending)
			return;

		scanout->fence_pending = false;
		if (!neptune_scanout_end_request(scanout))
			return;
	}

	neptune_queue_kick(scanout->ndev->control);
	scanout->caught_up(scanout);
}

static void neptune_scanout_drawn(struct dma_fence *fence, struct dma_fence_cb *cb)
{
	struct neptune_scanout *scanout = container_of(cb, struct neptune_scanout, hold.cb);

	scoped_guard(spinlock_irqsave, &scanout->lock) {
		scanout->hold.active = false;
		scanout->hold.tick = neptune_vblank_count(scanout->vblank);
		scanout->hold.failed = fence->error;
		neptune_scanout_update(scanout);
	}

	neptune_queue_kick(scanout->ndev->control);
}

/*
 * The frame that is about to be posted is not shown, nor done, before @fence has signalled.
 * Returns false if an earlier one would be held with it, whose out-fence @fence may need.
 */
bool neptune_scanout_hold(struct neptune_scanout *scanout, struct dma_fence *fence)
{
	struct neptune_scanout_hold *hold = &scanout->hold;
	struct neptune_fence_names names = {};

	if (!neptune_fence_name(scanout->ndev, fence, &names))
		names.count = 0;

	scoped_guard(spinlock_irq, &scanout->lock) {
		if (scanout->done != scanout->posted)
			return false;

		scanout->committing = true;
		scanout->posted++;
		hold->active = true;
		hold->failed = false;
		hold->names = names;
	}

	hold->fence = dma_fence_get(fence);
	if (dma_fence_add_callback(fence, &hold->cb, neptune_scanout_drawn))
		neptune_scanout_drawn(fence, &hold->cb);

	return true;
}

/* Once that fence, if there was one, has signalled. */
void neptune_scanout_end_hold(struct neptune_scanout *scanout)
{
	struct dma_fence *fence = scanout->hold.fence;

	if (!fence)
		return;

	/* The callback may still be running. */
	drm_WARN_ON(&scanout->ndev->drm, dma_fence_remove_callback(fence, &scanout->hold.cb));
	scanout->hold.fence = NULL;
	dma_fence_put(fence);
}

/* What is posted from here to neptune_scanout_commit() makes one frame. */
void neptune_scanout_begin(struct neptune_scanout *scanout)
{
	guard(spinlock_irq)(&scanout->lock);

	scanout->committing = true;
}

static void neptune_scanout_sync(struct neptune_surface *surface)
{
	if (surface && surface->show != NEPTUNE_SHOW_TEXTURE)
		neptune_resource_sync(surface->res, true);
}

/**
 * neptune_scanout_post() - Say what a scanout should show
 * @scanout: The scanout.
 * @surface: The picture, or NULL to switch the scanout off.
 * @src: The part of @surface.
 * @damage: How that differs from the picture posted before, or NULL if in every way.
 */
void neptune_scanout_post(struct neptune_scanout *scanout, struct neptune_surface *surface,
			  const struct drm_rect *src, const struct neptune_damage *damage)
{
	neptune_scanout_sync(surface);

	guard(spinlock_irq)(&scanout->lock);
	if (!neptune_layer_post(&scanout->primary.layer, surface, src, damage))
		return;

	scanout->posted++;
	trace_neptune_flip_commit(scanout->index, neptune_surface_id(surface), scanout->posted);
}

/* The same for the overlay. */
void neptune_scanout_post_overlay(struct neptune_scanout *scanout, struct neptune_surface *surface,
				  const struct drm_rect *src, const struct neptune_damage *damage,
				  const struct neptune_placement *placement)
{
	neptune_scanout_sync(surface);

	guard(spinlock_irq)(&scanout->lock);
	if (neptune_layer_post(&scanout->overlay.layer, surface, src, damage))
		scanout->posted++;
	if (surface)
		scanout->placement = *placement;
}

/* @lut has VIRTIO_NEPTUNE_GAMMA_SIZE entries, or is NULL for the identity. */
void neptune_scanout_post_gamma(struct neptune_scanout *scanout, const struct drm_color_lut *lut)
{
	struct neptune_scanout_gamma *gamma = &scanout->gamma;
	unsigned int i;

	guard(spinlock_irq)(&scanout->lock);

	if (!lut && !gamma->size)
		return;

	for (i = 0; lut && i < VIRTIO_NEPTUNE_GAMMA_SIZE; i++) {
		gamma->wanted[i].red = cpu_to_le16(lut[i].red);
		gamma->wanted[i].green = cpu_to_le16(lut[i].green);
		gamma->wanted[i].blue = cpu_to_le16(lut[i].blue);
	}
	gamma->size = lut ? sizeof(gamma->wanted) : 0;
	gamma->changed = true;
	scanout->posted++;
}

/* The frame that is being posted has a fence that has failed. */
void neptune_scanout_skip(struct neptune_scanout *scanout)
{
	guard(spinlock_irq)(&scanout->lock);

	scanout->hold.failed = true;
	scanout->skipping = true;
}

/* Lets the frame go to the host, and returns the number of the last post. */
u64 neptune_scanout_commit(struct neptune_scanout *scanout, bool async)
{
	u64 posted;

	scoped_guard(spinlock_irq, &scanout->lock) {
		scanout->committing = false;
		scanout->async = async;
		posted = scanout->posted;
		if (scanout->hold.fence || scanout->skipping)
			scanout->hold.post = posted;
		scanout->skipping = false;
		if (scanout->done == posted)
			neptune_vblank_demand(scanout->vblank);
		neptune_scanout_update(scanout);
	}

	neptune_queue_kick(scanout->ndev->control);

	return posted;
}

/* The number of the last post that the host has taken in, and whether it seems stuck. */
u64 neptune_scanout_done(struct neptune_scanout *scanout, bool *overdue)
{
	const struct neptune_scanout_hold *hold = &scanout->hold;

	guard(spinlock_irqsave)(&scanout->lock);

	*overdue = scanout->pending &&
		   time_after(jiffies, scanout->sent_at + SCANOUT_OVERDUE_JIFFIES);

	/* An event's time is the last vblank's, which must not be before the frame was drawn. */
	if (hold->post && scanout->done == hold->post && !scanout->async &&
	    neptune_vblank_count(scanout->vblank) == hold->tick)
		return hold->post - 1;

	return scanout->done;
}

/* The host is about to forget its picture. Posts count as done until it is back. */
void neptune_scanout_pause(struct neptune_scanout *scanout)
{
	guard(spinlock_irq)(&scanout->lock);

	scanout->paused = true;
	neptune_surface_assign(&scanout->primary.layer.bound, NULL);
	neptune_surface_assign(&scanout->overlay.layer.bound, NULL);
}

void neptune_scanout_resume(struct neptune_scanout *scanout)
{
	scoped_guard(spinlock_irq, &scanout->lock) {
		scanout->paused = false;
		scanout->unfenced = false;
		if (scanout->primary.layer.surface)
			neptune_layer_invalidate(&scanout->primary.layer);
		if (scanout->overlay.layer.surface)
			neptune_layer_invalidate(&scanout->overlay.layer);
		scanout->gamma.changed = scanout->gamma.size;
		if (!scanout->primary.layer.surface && !scanout->overlay.layer.surface)
			return;

		scanout->posted++;
		neptune_scanout_update(scanout);
	}

	neptune_queue_kick(scanout->ndev->control);
}

static void neptune_scanout_ignore(struct neptune_request *req)
{
}

/* For a chain of two, the virtqueue would allocate. Nobody is left to read a reply. */
static bool neptune_scanout_add_panic(struct neptune_scanout *scanout, struct neptune_request *req)
{
	req->reply = NULL;

	return neptune_queue_add_panic(scanout->ndev->control, req);
}

/* Shows what the panic handler has drawn. It takes no lock that it would have to wait for. */
void neptune_scanout_panic(struct neptune_scanout *scanout, struct neptune_surface *surface)
{
	struct drm_rect all = DRM_RECT_INIT(0, 0, surface->layout.width,
					    neptune_surface_rows(surface));
	struct neptune_request *req = scanout->panic;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(scanout->panic); i++)
		if (scanout->panic[i].queued)
			return;

	/* Either could hide the message. */
	if (READ_ONCE(scanout->overlay.layer.bound)) {
		neptune_cmd_set_overlay(req, scanout->index, 0, &all, NULL, &scanout->placement);
		neptune_scanout_add_panic(scanout, req++);
	}
	if (READ_ONCE(scanout->gamma.size)) {
		neptune_cmd_set_gamma(req, scanout->index);
		neptune_scanout_add_panic(scanout, req++);
	}

	neptune_resource_sync(surface->res, true);
	if (surface->show == NEPTUNE_SHOW_COPY) {
		neptune_scanout_fill_transfer(req, surface, &all);
		if (!neptune_scanout_add_panic(scanout, req++))
			return;
	}

	neptune_cmd_flush(req, surface->res->id, &all);
	neptune_scanout_add_panic(scanout, req);
}

static void neptune_scanout_init_request(struct neptune_scanout *scanout,
					 struct neptune_scanout_request *sreq,
					 struct neptune_layer *layer)
{
	sreq->req.done = neptune_scanout_answered;
	sreq->scanout = scanout;
	sreq->layer = layer;
}

static void neptune_scanout_init_plane(struct neptune_scanout *scanout,
				       struct neptune_scanout_plane *plane, unsigned int number)
{
	unsigned int i;

	neptune_damage_history_init(&plane->layer.history, number);
	for (i = 0; i < ARRAY_SIZE(plane->transfers); i++)
		neptune_scanout_init_request(scanout, &plane->transfers[i], &plane->layer);
	neptune_scanout_init_request(scanout, &plane->set, &plane->layer);
}

void neptune_scanout_init(struct neptune_scanout *scanout, struct neptune_device *ndev,
			  unsigned int index, struct neptune_vblank *vblank,
			  void (*caught_up)(struct neptune_scanout *))
{
	unsigned int i;

	scanout->ndev = ndev;
	scanout->index = index;
	scanout->vblank = vblank;
	scanout->caught_up = caught_up;
	spin_lock_init(&scanout->lock);
	INIT_LIST_HEAD(&scanout->batch);

	neptune_scanout_init_plane(scanout, &scanout->primary, index);
	neptune_scanout_init_plane(scanout, &scanout->overlay, VIRTIO_GPU_MAX_SCANOUTS + index);
	neptune_scanout_init_request(scanout, &scanout->gamma.set, NULL);
	neptune_scanout_init_request(scanout, &scanout->present, NULL);
	neptune_scanout_init_request(scanout, &scanout->hold.wait, NULL);
	neptune_scanout_init_request(scanout, &scanout->flush, &scanout->primary.layer);
	neptune_scanout_init_request(scanout, &scanout->fenced_flush, &scanout->primary.layer);
	scanout->fenced_flush.req.awaited = true;

	for (i = 0; i < ARRAY_SIZE(scanout->panic); i++) {
		scanout->panic[i].done = neptune_scanout_ignore;
		scanout->panic[i].lazy = true;
	}
}
