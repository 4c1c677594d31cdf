/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_PLANE_H
#define NEPTUNE_PLANE_H

#include "compat/neptune_compat.h"

struct neptune_device;

struct drm_plane *neptune_primary_plane_create(struct neptune_device *ndev, unsigned int index);
struct drm_plane *neptune_overlay_plane_create(struct neptune_device *ndev, unsigned int index);
struct drm_plane *neptune_cursor_plane_create(struct neptune_device *ndev, unsigned int index);
void neptune_primary_convert(struct drm_plane *plane, struct neptune_commit *commit);

#endif
