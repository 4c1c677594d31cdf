/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_PLANE_H
#define NEPTUNE_PLANE_H

#include "compat/neptune_compat.h"

struct drm_plane_state;
struct neptune_device;

struct drm_plane *neptune_primary_plane_create(struct neptune_device *ndev, unsigned int index);
struct drm_plane *neptune_overlay_plane_create(struct neptune_device *ndev, unsigned int index);
struct drm_plane *neptune_cursor_plane_create(struct neptune_device *ndev, unsigned int index);
bool neptune_plane_posts_at_once(struct drm_plane_state *state, bool unready);
void neptune_primary_convert(struct drm_plane *plane, struct neptune_commit *commit);

#endif
