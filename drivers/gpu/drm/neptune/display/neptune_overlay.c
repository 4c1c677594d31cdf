// SPDX-License-Identifier: GPL-2.0-only
/* What an overlay plane can show, and what it hands to its scanout. */

#include <drm/drm_atomic_helper.h>

#include "core/neptune_log.h"
#include "display/neptune_crtc.h"
#include "display/neptune_fb.h"
#include "display/neptune_overlay.h"
#include "display/neptune_primary.h"
#include "display/neptune_surface.h"

/* Hosts filter between neighbouring pixels, which does for no more than halving. */
#define OVERLAY_MIN_SCALE	(DRM_PLANE_NO_SCALING / 16)
#define OVERLAY_MAX_SCALE	(DRM_PLANE_NO_SCALING * 2)

int neptune_overlay_check(struct drm_plane_state *state, const struct drm_crtc_state *crtc_state)
{
	struct neptune_surface *surface = neptune_fb_surface(state->fb);
	struct drm_device *drm = state->plane->dev;

	if (surface && surface->show == NEPTUNE_SHOW_SHADOW)
		return neptune_refuse(drm, EINVAL, "an overlay is not converted\n");

	/* The command always names a layout, and only the host knows this one. */
	if (surface && surface->show == NEPTUNE_SHOW_BLOB &&
	    neptune_resource_is_host_object(surface->res))
		return neptune_refuse(drm, EINVAL, "a host blob on an overlay needs a modifier\n");

	return drm_atomic_helper_check_plane_state(state, crtc_state, OVERLAY_MIN_SCALE,
						   OVERLAY_MAX_SCALE, true, true);
}

void neptune_overlay_atomic_update(struct drm_plane *plane, struct neptune_commit *commit)
{
	struct drm_plane_state *state = drm_atomic_get_new_plane_state(commit, plane);
	struct neptune_crtc *ncrtc = neptune_plane_crtc(plane);
	struct drm_rect src = neptune_plane_source(state);
	struct neptune_placement placement;
	struct drm_crtc_state *crtc_state;
	struct neptune_damage damage;

	crtc_state = drm_atomic_get_new_crtc_state(commit, &ncrtc->base);
	if (!state->visible || !crtc_state->active) {
		neptune_scanout_post_overlay(&ncrtc->scanout, NULL, NULL, NULL, NULL);
		return;
	}

	placement.dst = state->dst;
	placement.screen_width = crtc_state->mode.hdisplay;
	placement.screen_height = crtc_state->mode.vdisplay;
	neptune_scanout_post_overlay(&ncrtc->scanout, neptune_fb_surface(state->fb), &src,
				     neptune_plane_damage(plane, commit, &damage) ? &damage : NULL,
				     &placement);
}
