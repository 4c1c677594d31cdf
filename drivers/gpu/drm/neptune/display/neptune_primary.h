/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_PRIMARY_H
#define NEPTUNE_PRIMARY_H

#include "compat/neptune_compat.h"

struct neptune_damage;

void neptune_plane_reset(struct drm_plane *plane);
struct drm_plane_state *neptune_plane_duplicate_state(struct drm_plane *plane);
void neptune_plane_destroy_state(struct drm_plane *plane, struct drm_plane_state *state);
struct drm_rect neptune_plane_source(const struct drm_plane_state *state);
bool neptune_plane_damage(struct drm_plane *plane, struct neptune_commit *commit,
			  struct neptune_damage *damage);

int neptune_primary_check_conversion(struct drm_plane_state *state,
				     const struct drm_crtc_state *crtc_state);
int neptune_primary_begin_fb_access(struct drm_plane *plane, struct drm_plane_state *state);
void neptune_primary_end_fb_access(struct drm_plane *plane, struct drm_plane_state *state);
void neptune_primary_convert(struct drm_plane *plane, struct neptune_commit *commit);
void neptune_primary_atomic_update(struct drm_plane *plane, struct neptune_commit *commit);
int neptune_primary_get_scanout_buffer(struct drm_plane *plane, struct drm_scanout_buffer *sb);
void neptune_primary_panic_flush(struct drm_plane *plane);

#endif
