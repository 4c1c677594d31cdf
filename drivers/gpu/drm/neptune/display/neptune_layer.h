/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_LAYER_H
#define NEPTUNE_LAYER_H

#include "display/neptune_damage.h"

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

bool neptune_layer_post(struct neptune_layer *layer, struct neptune_surface *surface,
			const struct drm_rect *src, const struct neptune_damage *damage);
void neptune_layer_invalidate(struct neptune_layer *layer);
struct neptune_surface *neptune_layer_begin_update(struct neptune_layer *layer,
						   struct neptune_damage *stale);
void neptune_layer_bind(struct neptune_layer *layer, struct neptune_surface *surface);
void neptune_layer_end_update(struct neptune_layer *layer);

#endif
