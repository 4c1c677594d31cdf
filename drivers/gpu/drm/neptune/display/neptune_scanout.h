/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_SCANOUT_H
#define NEPTUNE_SCANOUT_H

#include <linux/dma-fence.h>
#include <linux/spinlock.h>

#include "display/neptune_damage.h"
#include "display/neptune_vblank.h"
#include "transport/neptune_cmd.h"

struct drm_color_lut;
struct neptune_device;
struct neptune_scanout;
struct neptune_surface;

/**
 * struct neptune_layer - A plane's picture, and how far the host has followed it
 * @surface: What should be shown, or NULL.
 * @src: The part of @surface.
 * @changed: The next update must send something.
 * @damage: What has changed in the picture since the last update was sent.
 * @unrelated: All of it has, and the host's copies of earlier ones are of no use.
 * @history: The changes that the last updates brought.
 * @rebind: @surface or @src has changed since the last update.
 * @bound: What the host was last told to show.
 * @replaced: What it showed before, until it has answered.
 *
 * The lock of its scanout guards all of it.
 */
struct neptune_layer {
	struct neptune_surface *surface;
	struct drm_rect src;
	bool changed;
	struct neptune_damage damage;
	bool unrelated;
	struct neptune_damage_history history;
	bool rebind;
	struct neptune_surface *bound;
	struct neptune_surface *replaced;
};

/**
 * struct neptune_scanout_request - A request that knows what it is about
 * @req: The request.
 * @scanout: The scanout.
 * @layer: The picture, or NULL.
 */
struct neptune_scanout_request {
	struct neptune_request req;
	struct neptune_scanout *scanout;
	struct neptune_layer *layer;
};

/**
 * struct neptune_scanout_plane - A picture, and the requests that send it
 * @layer: The picture.
 * @transfers: Bring the host's copy of its surface up to date.
 * @set: Binds that surface.
 */
struct neptune_scanout_plane {
	struct neptune_layer layer;
	struct neptune_scanout_request transfers[NEPTUNE_DAMAGE_RECTS];
	struct neptune_scanout_request set;
};

/**
 * struct neptune_scanout_gamma - The table that the host applies
 * @changed: The next update must send it.
 * @size: Bytes of @wanted in use; 0 for the identity.
 * @wanted: The table.
 * @sent: A copy of it that the host may be reading.
 * @set: The request that carries @sent.
 */
struct neptune_scanout_gamma {
	bool changed;
	u32 size;
	struct virtio_neptune_gamma_entry wanted[VIRTIO_NEPTUNE_GAMMA_SIZE];
	struct virtio_neptune_gamma_entry sent[VIRTIO_NEPTUNE_GAMMA_SIZE];
	struct neptune_scanout_request set;
};

/**
 * struct neptune_scanout_hold - Keeps a frame from the screen until it is drawn
 * @fence: What draws it, or NULL. Only the commit of that frame uses this and @cb.
 * @cb: The callback on @fence.
 * @active: That has not run yet.
 * @names: How the host could wait for @fence, until it has been asked to; or none.
 * @wait: Asks it to.
 * @dropped: The host has not carried out the update that it was to hold.
 * @post: The frame's last post.
 * @tick: The vblank count when @fence signalled.
 * @failed: That frame's fence has failed, so that post is done without being shown.
 */
struct neptune_scanout_hold {
	struct dma_fence *fence;
	struct dma_fence_cb cb;
	bool active;
	struct neptune_fence_names names;
	struct neptune_scanout_request wait;
	bool dropped;
	u64 post;
	u32 tick;
	bool failed;
};

/**
 * struct neptune_scanout - Keeps one of the host's displays up to date
 * @ndev: The device.
 * @index: Its number on the wire.
 * @vblank: The clock that learns when its frames were shown.
 * @caught_up: Called, with no lock of the scanout held, when @done has risen.
 * @lock: Guards the rest. Nests inside the DRM event lock.
 * @primary: The picture.
 * @overlay: The one above it.
 * @placement: Where that is.
 * @gamma: What becomes of their colours.
 * @hold: What the last post waits for.
 * @committing: A commit has posted only a part of its frame.
 * @skipping: That frame is not to be shown.
 * @async: The last commit is not to wait for a refresh.
 * @paused: The device is offline.
 * @unfenced: The host's ringless timeline is stuck behind a job, so flushes stay off it.
 * @fence_busy: @fenced_flush is at the host.
 * @fence_pending: It counts among @pending.
 * @posted: Numbers the changes that were asked for.
 * @sent: The last of them that went to the host.
 * @done: The last of them that the host has taken in.
 * @batch: The requests of an update, while it is put together.
 * @pending: Requests of the update that is at the host.
 * @sent_at: When that was sent, in jiffies.
 * @flush: Shows @primary.
 * @fenced_flush: Likewise, and is answered when the host has let go of the last one.
 * @present: Ends an update, and is answered when it is on the host's display.
 * @presented: That answer.
 * @report: The same, for @vblank.
 * @panic: The requests of the panic screen.
 */
struct neptune_scanout {
	struct neptune_device *ndev;
	unsigned int index;
	struct neptune_vblank *vblank;
	void (*caught_up)(struct neptune_scanout *scanout);

	spinlock_t lock; /* guards the rest */
	struct neptune_scanout_plane primary;
	struct neptune_scanout_plane overlay;
	struct neptune_placement placement;
	struct neptune_scanout_gamma gamma;
	struct neptune_scanout_hold hold;
	bool committing;
	bool skipping;
	bool async;
	bool paused;
	bool unfenced;
	bool fence_busy;
	bool fence_pending;

	u64 posted;
	u64 sent;
	u64 done;
	struct list_head batch;
	unsigned int pending;
	unsigned long sent_at;

	struct neptune_scanout_request flush;
	struct neptune_scanout_request fenced_flush;
	struct neptune_scanout_request present;
	struct virtio_neptune_resp_present presented;
	struct neptune_frame_report report;
	struct neptune_request panic[4];
};

void neptune_scanout_init(struct neptune_scanout *scanout, struct neptune_device *ndev,
			  unsigned int index, struct neptune_vblank *vblank,
			  void (*caught_up)(struct neptune_scanout *));

bool neptune_scanout_hold(struct neptune_scanout *scanout, struct dma_fence *fence);
void neptune_scanout_end_hold(struct neptune_scanout *scanout);
void neptune_scanout_begin(struct neptune_scanout *scanout);
void neptune_scanout_post(struct neptune_scanout *scanout, struct neptune_surface *surface,
			  const struct drm_rect *src, const struct neptune_damage *damage);
void neptune_scanout_post_overlay(struct neptune_scanout *scanout, struct neptune_surface *surface,
				  const struct drm_rect *src, const struct neptune_damage *damage,
				  const struct neptune_placement *placement);
void neptune_scanout_post_gamma(struct neptune_scanout *scanout, const struct drm_color_lut *lut);
void neptune_scanout_skip(struct neptune_scanout *scanout);
u64 neptune_scanout_commit(struct neptune_scanout *scanout, bool async);

u64 neptune_scanout_done(struct neptune_scanout *scanout, bool *overdue);
void neptune_scanout_set_unfenced(struct neptune_scanout *scanout, bool unfenced);
void neptune_scanout_pause(struct neptune_scanout *scanout);
void neptune_scanout_resume(struct neptune_scanout *scanout);
void neptune_scanout_panic(struct neptune_scanout *scanout, struct neptune_surface *surface);

#endif
