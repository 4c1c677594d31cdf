/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_OVERLAY_H
#define NEPTUNE_OVERLAY_H

#include "compat/neptune_compat.h"

int neptune_overlay_check(struct drm_plane_state *state, const struct drm_crtc_state *crtc_state);
void neptune_overlay_atomic_update(struct drm_plane *plane, struct neptune_commit *commit);

#endif
