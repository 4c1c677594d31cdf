// SPDX-License-Identifier: GPL-2.0-only
/* What a primary plane hands to its scanout: its framebuffer or a shadow, and the damage. */

#include <drm/drm_atomic_state_helper.h>
#include <drm/drm_damage_helper.h>
#include <drm/drm_gem_framebuffer_helper.h>

#include "core/neptune_device.h"
#include "core/neptune_log.h"
#include "display/neptune_crtc.h"
#include "display/neptune_fb.h"
#include "display/neptune_primary.h"
#include "display/neptune_shadow.h"
#include "display/neptune_surface.h"
#include "formats/neptune_format.h"
#include "memory/neptune_bo.h"

/**
 * struct neptune_plane_state - The state of a plane
 * @base: The core's.
 * @converts: The picture goes through @shadow.
 * @has_gamma: It gets the CRTC's gamma table on the way.
 * @shadow: The last state's, until the commit is prepared; then this one's, or NULL.
 * @map: The framebuffer's buffer, during a commit that converts.
 * @source: Its first pixel.
 */
struct neptune_plane_state {
	struct drm_plane_state base;
	bool converts;
	bool has_gamma;
	struct neptune_shadow *shadow;
	struct iosys_map map[DRM_FORMAT_MAX_PLANES];
	struct iosys_map source[DRM_FORMAT_MAX_PLANES];
};

static struct neptune_plane_state *to_neptune_plane_state(struct drm_plane_state *state)
{
	return container_of(state, struct neptune_plane_state, base);
}

void neptune_plane_destroy_state(struct drm_plane *plane, struct drm_plane_state *state)
{
	neptune_shadow_put(to_neptune_plane_state(state)->shadow);
	__drm_atomic_helper_plane_destroy_state(state);
	kfree(to_neptune_plane_state(state));
}

void neptune_plane_reset(struct drm_plane *plane)
{
	struct neptune_plane_state *state = kzalloc(sizeof(*state), GFP_KERNEL);

	if (plane->state)
		neptune_plane_destroy_state(plane, plane->state);
	__drm_atomic_helper_plane_reset(plane, state ? &state->base : NULL);
}

struct drm_plane_state *neptune_plane_duplicate_state(struct drm_plane *plane)
{
	struct neptune_plane_state *state = kzalloc(sizeof(*state), GFP_KERNEL);

	if (!state)
		return NULL;

	__drm_atomic_helper_plane_duplicate_state(plane, &state->base);
	state->shadow = to_neptune_plane_state(plane->state)->shadow;
	if (state->shadow)
		kref_get(&state->shadow->ref);

	return &state->base;
}

/* Decides whether a state needs a shadow, once the core has found what is visible. */
int neptune_primary_check_conversion(struct drm_plane_state *state,
				     const struct drm_crtc_state *crtc_state)
{
	struct neptune_plane_state *nstate = to_neptune_plane_state(state);
	struct neptune_surface *surface = neptune_fb_surface(state->fb);

	nstate->has_gamma = state->visible && !to_neptune(state->plane->dev)->host.has_gamma &&
			    !neptune_gamma_is_identity(crtc_state->gamma_lut);
	nstate->converts = nstate->has_gamma ||
			   (state->visible && surface->show == NEPTUNE_SHOW_SHADOW);

	if (nstate->has_gamma && !neptune_surface_can_convert(surface))
		return neptune_refuse(state->plane->dev, EINVAL,
				      "gamma needs linear pixels of 8 bits a colour at most\n");

	return 0;
}

/* The visible part of the framebuffer, in whole pixels. */
struct drm_rect neptune_plane_source(const struct drm_plane_state *state)
{
	return DRM_RECT_INIT(state->src.x1 >> 16, state->src.y1 >> 16,
			     max(drm_rect_width(&state->src) >> 16, 1),
			     max(drm_rect_height(&state->src) >> 16, 1));
}

int neptune_primary_begin_fb_access(struct drm_plane *plane, struct drm_plane_state *state)
{
	struct neptune_plane_state *nstate = to_neptune_plane_state(state);
	u32 width = drm_rect_width(&state->dst), height = drm_rect_height(&state->dst);
	struct neptune_shadow *shadow = nstate->shadow;

	if (shadow && !(nstate->converts && neptune_shadow_suits(shadow, width, height))) {
		neptune_shadow_put(shadow);
		nstate->shadow = NULL;
	}
	if (!nstate->converts)
		return 0;

	shadow = nstate->shadow ?: neptune_shadow_create(to_neptune(plane->dev), width, height);
	if (IS_ERR(shadow))
		return PTR_ERR(shadow);
	nstate->shadow = shadow;

	return drm_gem_fb_vmap(state->fb, nstate->map, nstate->source);
}

void neptune_primary_end_fb_access(struct drm_plane *plane, struct drm_plane_state *state)
{
	struct neptune_plane_state *nstate = to_neptune_plane_state(state);

	if (iosys_map_is_set(&nstate->map[0]))
		drm_gem_fb_vunmap(state->fb, nstate->map);
	iosys_map_clear(&nstate->map[0]);
}

static struct neptune_surface *neptune_primary_surface(struct drm_plane_state *state)
{
	struct neptune_shadow *shadow = to_neptune_plane_state(state)->shadow;

	if (!state->visible)
		return NULL;

	return shadow ? shadow->surface : neptune_fb_surface(state->fb);
}

/*
 * Finds how a visible plane's picture differs from its last, as a part of the surface
 * that shows it. Returns false if it may differ in every way.
 */
bool neptune_plane_damage(struct drm_plane *plane, struct neptune_commit *commit,
			  struct neptune_damage *damage)
{
	struct drm_plane_state *old = drm_atomic_get_old_plane_state(commit, plane);
	struct drm_plane_state *new = drm_atomic_get_new_plane_state(commit, plane);
	struct drm_crtc_state *crtc_state = drm_atomic_get_new_crtc_state(commit, new->crtc);
	struct neptune_shadow *shadow = to_neptune_plane_state(new)->shadow;
	struct drm_rect clip, src = neptune_plane_source(new);
	struct drm_atomic_helper_damage_iter iter;

	if (!old->fb || old->fb->format != new->fb->format ||
	    drm_atomic_crtc_needs_modeset(crtc_state) ||
	    to_neptune_plane_state(old)->shadow != shadow ||
	    (shadow && crtc_state->color_mgmt_changed))
		return false;

	damage->count = 0;
	drm_atomic_helper_damage_iter_init(&iter, old, new);
	drm_atomic_for_each_plane_damage(&iter, &clip) {
		if (!drm_rect_intersect(&clip, &src))
			continue;
		if (shadow)
			drm_rect_translate(&clip, -src.x1, -src.y1);
		neptune_damage_add(damage, &clip);
	}

	return true;
}

/* Comes before the part of the commit that fences wait for. */
void neptune_primary_convert(struct drm_plane *plane, struct neptune_commit *commit)
{
	struct drm_plane_state *state = drm_atomic_get_new_plane_state(commit, plane);
	struct neptune_plane_state *nstate = to_neptune_plane_state(state);
	struct drm_rect src = neptune_plane_source(state);
	const struct drm_color_lut *lut = NULL;
	struct neptune_damage damage;

	if (!nstate->converts)
		return;

	if (nstate->has_gamma)
		lut = drm_atomic_get_new_crtc_state(commit, state->crtc)->gamma_lut->data;
	if (!neptune_plane_damage(plane, commit, &damage))
		neptune_damage_set(&damage, &state->dst);

	neptune_shadow_update(nstate->shadow, state->fb, nstate->source, &src, &damage, lut);

	/* Unmapping takes the reservation lock, and the core would do it in that part. */
	neptune_primary_end_fb_access(plane, state);
}

void neptune_primary_atomic_update(struct drm_plane *plane, struct neptune_commit *commit)
{
	struct drm_plane_state *old = drm_atomic_get_old_plane_state(commit, plane);
	struct drm_plane_state *new = drm_atomic_get_new_plane_state(commit, plane);
	struct neptune_scanout *scanout = &neptune_plane_crtc(plane)->scanout;
	struct neptune_surface *surface = neptune_primary_surface(new);
	struct neptune_damage damage;
	struct drm_rect src;

	if (surface && !drm_atomic_get_new_crtc_state(commit, new->crtc)->active)
		surface = NULL;
	src = to_neptune_plane_state(new)->shadow ? new->dst : neptune_plane_source(new);

	if (!surface || !neptune_plane_damage(plane, commit, &damage))
		neptune_scanout_post(scanout, surface, &src, NULL);
	else if (damage.count || surface != neptune_primary_surface(old))
		neptune_scanout_post(scanout, surface, &src, &damage);
}

int neptune_primary_get_scanout_buffer(struct drm_plane *plane, struct drm_scanout_buffer *sb)
{
	struct drm_plane_state *state = plane->state;
	struct neptune_surface *surface = state ? neptune_primary_surface(state) : NULL;
	struct drm_gem_shmem_object *shmem;

	/* The handler draws linear pixels, into pages that the host must read as they are. */
	if (!surface || !surface->bo->shmem.pages || surface->show == NEPTUNE_SHOW_TEXTURE ||
	    surface->layout.modifier != DRM_FORMAT_MOD_LINEAR || surface->layout.offsets[0])
		return -ENODEV;

	sb->format = drm_format_info(surface->layout.format);
	sb->width = surface->layout.width;
	sb->height = surface->layout.height;
	sb->pitch[0] = surface->layout.pitches[0];

	shmem = &surface->bo->shmem;
	if (!shmem->vaddr)
		return neptune_panic_use_pages(sb, shmem->pages);

	iosys_map_set_vaddr(&sb->map[0], shmem->vaddr);

	return 0;
}

void neptune_primary_panic_flush(struct drm_plane *plane)
{
	neptune_scanout_panic(&neptune_plane_crtc(plane)->scanout,
			      neptune_primary_surface(plane->state));
}
