/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_SCANOUT_H
#define NEPTUNE_SCANOUT_H

#include <linux/spinlock.h>

#include <drm/drm_rect.h>

#include "neptune_request.h"

struct neptune_device;
struct neptune_scanout;
struct neptune_surface;

/**
 * struct neptune_scanout_request - A request that knows its scanout
 * @req: The request.
 * @scanout: The scanout.
 */
struct neptune_scanout_request {
	struct neptune_request req;
	struct neptune_scanout *scanout;
};

/**
 * struct neptune_scanout - Keeps one of the host's displays up to date
 * @ndev: The device.
 * @index: Its number on the wire.
 * @caught_up: Called, with no lock of the scanout held, when @done has risen.
 * @lock: Guards the rest. Nests inside the DRM event lock.
 * @surface: What should be shown, or NULL.
 * @src: The part of @surface.
 * @damage: What has changed in it since the last update was sent.
 * @rebind: @surface or @src has changed since then.
 * @bound: What the host was last told to show.
 * @replaced: What it showed before, until it has answered.
 * @paused: The device is offline.
 * @posted: Numbers the changes that were asked for.
 * @sent: The last of them that went to the host.
 * @done: The last of them that the host has taken in.
 * @pending: Requests of the update that is at the host.
 * @sent_at: When that was sent, in jiffies.
 * @transfer: Copies @damage to the host.
 * @set: Binds @surface.
 * @flush: Shows it.
 * @panic: A transfer and a flush for the panic screen.
 */
struct neptune_scanout {
	struct neptune_device *ndev;
	unsigned int index;
	void (*caught_up)(struct neptune_scanout *scanout);

	spinlock_t lock; /* guards the rest */
	struct neptune_surface *surface;
	struct drm_rect src;
	struct drm_rect damage;
	bool rebind;
	struct neptune_surface *bound;
	struct neptune_surface *replaced;
	bool paused;

	u64 posted;
	u64 sent;
	u64 done;
	unsigned int pending;
	unsigned long sent_at;

	struct neptune_scanout_request transfer;
	struct neptune_scanout_request set;
	struct neptune_scanout_request flush;
	struct neptune_request panic[2];
};

void neptune_scanout_init(struct neptune_scanout *scanout, struct neptune_device *ndev,
			  unsigned int index, void (*caught_up)(struct neptune_scanout *));
void neptune_scanout_post(struct neptune_scanout *scanout, struct neptune_surface *surface,
			  const struct drm_rect *src, const struct drm_rect *damage);
u64 neptune_scanout_posted(struct neptune_scanout *scanout);
u64 neptune_scanout_done(struct neptune_scanout *scanout, bool *overdue);
void neptune_scanout_pause(struct neptune_scanout *scanout);
void neptune_scanout_resume(struct neptune_scanout *scanout);
void neptune_scanout_panic(struct neptune_scanout *scanout, struct neptune_surface *surface);

#endif
