// SPDX-License-Identifier: GPL-2.0-only
/*
 * The cursor's mailbox. Its pixels go over the control queue and the rest over
 * the cursor queue, which the host serves independently. So each step is sent
 * when the one before it is answered, and no commit waits for any of them.
 */

#include "core/neptune_device.h"
#include "display/neptune_cursor.h"
#include "display/neptune_surface.h"
#include "memory/neptune_bo.h"
#include "transport/neptune_queue.h"

static enum neptune_cursor_work neptune_cursor_full_work(struct neptune_surface *surface)
{
	if (!surface || surface->cursor_res->desc.kind != NEPTUNE_RESOURCE_2D)
		return NEPTUNE_CURSOR_DEFINE;

	if (surface->show == NEPTUNE_SHOW_TEXTURE)
		return NEPTUNE_CURSOR_READ_BACK;

	return NEPTUNE_CURSOR_UPLOAD;
}

/* Queues the next step, unless one is at the host. The caller kicks both queues. */
static void neptune_cursor_send_next(struct neptune_cursor *cursor)
{
	const struct drm_rect all = DRM_RECT_INIT(0, 0, cursor->pointer.width,
						  cursor->pointer.height);
	struct neptune_transfer read_back = { .box = { .w = all.x2, .h = all.y2, .d = 1 } };
	struct neptune_surface *surface = cursor->surface;
	struct neptune_queue *q = cursor->ndev->control;

	lockdep_assert_held(&cursor->lock);

	if (cursor->busy || cursor->paused || cursor->work == NEPTUNE_CURSOR_IDLE)
		return;

	if (surface && neptune_resource_error(surface->cursor_res)) {
		surface = NULL;
		cursor->work = NEPTUNE_CURSOR_DEFINE;
	}

	/* Of a texture that the host does not have, the last copy is all there is. */
	if (cursor->work == NEPTUNE_CURSOR_READ_BACK && neptune_resource_error(&surface->bo->res))
		cursor->work = NEPTUNE_CURSOR_UPLOAD;

	if (cursor->work == NEPTUNE_CURSOR_READ_BACK) {
		/* The alias has the pages that follow the texture's own. */
		read_back.offset = neptune_bo_gem(surface->bo)->size;
		neptune_cmd_transfer_3d(&cursor->req, 0, surface->bo->res.id, &read_back);
		cursor->work = NEPTUNE_CURSOR_UPLOAD;
	} else if (cursor->work == NEPTUNE_CURSOR_UPLOAD) {
		neptune_cmd_transfer_2d(&cursor->req, surface->cursor_res->id, &all,
					surface->layout.offsets[0]);
		cursor->work = NEPTUNE_CURSOR_DEFINE;
	} else {
		cursor->pointer.resource_id = surface ? surface->cursor_res->id : 0;
		neptune_cmd_cursor(&cursor->req, cursor->index, &cursor->pointer,
				   cursor->work == NEPTUNE_CURSOR_MOVE);
		cursor->work = NEPTUNE_CURSOR_IDLE;
		q = cursor->ndev->cursor;
	}

	cursor->busy = true;
	neptune_surface_assign(&cursor->in_use, surface);
	neptune_queue_add(q, &cursor->req);
}

static void neptune_cursor_kick(struct neptune_cursor *cursor)
{
	neptune_queue_kick(cursor->ndev->control);
	neptune_queue_kick(cursor->ndev->cursor);
}

static void neptune_cursor_answered(struct neptune_request *req)
{
	struct neptune_cursor *cursor = container_of(req, struct neptune_cursor, req);

	scoped_guard(spinlock, &cursor->lock) {
		cursor->busy = false;
		cursor->stale |= req->refused;
		neptune_surface_assign(&cursor->in_use, NULL);
		neptune_cursor_send_next(cursor);
	}

	neptune_cursor_kick(cursor);
}

/**
 * neptune_cursor_post() - Say what a scanout's cursor should be
 * @cursor: The cursor.
 * @surface: Its image, or NULL to hide it.
 * @pointer: Its position, hotspot and size.
 * @redrawn: The pixels have changed, even if @surface has not.
 */
void neptune_cursor_post(struct neptune_cursor *cursor, struct neptune_surface *surface,
			 const struct neptune_pointer *pointer, bool redrawn)
{
	if (surface && surface->show != NEPTUNE_SHOW_TEXTURE)
		neptune_resource_sync(surface->cursor_res, true);

	scoped_guard(spinlock_irq, &cursor->lock) {
		if (!surface && !cursor->surface)
			return;

		if (surface != cursor->surface || redrawn || cursor->stale ||
		    pointer->hot_x != cursor->pointer.hot_x ||
		    pointer->hot_y != cursor->pointer.hot_y ||
		    pointer->height != cursor->pointer.height)
			cursor->work = neptune_cursor_full_work(surface);
		else if (pointer->x != cursor->pointer.x || pointer->y != cursor->pointer.y)
			cursor->work = max_t(int, cursor->work, NEPTUNE_CURSOR_MOVE);

		neptune_surface_assign(&cursor->surface, surface);
		cursor->pointer = *pointer;
		cursor->stale = false;
		neptune_cursor_send_next(cursor);
	}

	neptune_cursor_kick(cursor);
}

void neptune_cursor_set_paused(struct neptune_cursor *cursor, bool paused)
{
	scoped_guard(spinlock_irq, &cursor->lock) {
		cursor->paused = paused;
		cursor->work = NEPTUNE_CURSOR_IDLE;
		if (cursor->surface)
			cursor->work = neptune_cursor_full_work(cursor->surface);
		neptune_cursor_send_next(cursor);
	}

	neptune_cursor_kick(cursor);
}

void neptune_cursor_init(struct neptune_cursor *cursor, struct neptune_device *ndev,
			 unsigned int index)
{
	cursor->ndev = ndev;
	cursor->index = index;
	cursor->req.done = neptune_cursor_answered;
	spin_lock_init(&cursor->lock);
}
