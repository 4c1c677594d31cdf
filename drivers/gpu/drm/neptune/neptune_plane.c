// SPDX-License-Identifier: GPL-2.0-only
/* The primary and cursor plane of each scanout. */

#include <drm/drm_atomic_helper.h>
#include <drm/drm_blend.h>
#include <drm/drm_damage_helper.h>
#include <drm/drm_gem_atomic_helper.h>
#include <drm/drm_modeset_helper_vtables.h>

#include "neptune_bo.h"
#include "neptune_compat.h"
#include "neptune_crtc.h"
#include "neptune_device.h"
#include "neptune_fb.h"
#include "neptune_format.h"
#include "neptune_image.h"
#include "neptune_plane.h"
#include "neptune_surface.h"

/* A plane belongs to one CRTC, whether or not its state says so. */
static struct neptune_crtc *neptune_plane_crtc(struct drm_plane *plane)
{
	return to_neptune_crtc(drm_crtc_from_index(plane->dev, __ffs(plane->possible_crtcs)));
}

static bool neptune_plane_is_cursor(struct drm_plane *plane)
{
	return plane->type == DRM_PLANE_TYPE_CURSOR;
}

static int neptune_plane_check_surface(const struct drm_plane_state *state)
{
	struct neptune_surface *surface = neptune_fb_surface(state->fb);
	const struct drm_neptune_layout *attached = neptune_bo_layout(surface->bo);

	/* The layout may have been attached after the framebuffer was made. */
	if (attached && !neptune_image_agrees(&surface->layout, attached))
		return -EINVAL;

	if (!neptune_plane_is_cursor(state->plane))
		return state->src_y + state->src_h > neptune_surface_rows(surface) << 16 ?
		       -EINVAL : 0;

	/* The host shows a cursor's first rows, whole. */
	if (!surface->cursor_res || state->src_y || state->src_w != NEPTUNE_CURSOR_SIZE << 16 ||
	    state->src_h != NEPTUNE_CURSOR_SIZE << 16)
		return -EINVAL;

	return 0;
}

static int neptune_plane_atomic_check(struct drm_plane *plane, struct neptune_commit *commit)
{
	struct drm_plane_state *state = drm_atomic_get_new_plane_state(commit, plane);
	struct drm_crtc_state *crtc_state = NULL;
	int ret;

	/* The core lets IN_FENCE_FD through for a plane that is off, and warns later. */
	if (!state->fb) {
		dma_fence_put(state->fence);
		state->fence = NULL;
	}

	if (state->crtc)
		crtc_state = drm_atomic_get_new_crtc_state(commit, state->crtc);

	ret = drm_atomic_helper_check_plane_state(state, crtc_state, DRM_PLANE_NO_SCALING,
						  DRM_PLANE_NO_SCALING,
						  neptune_plane_is_cursor(plane), true);

	return ret || !state->fb ? ret : neptune_plane_check_surface(state);
}

/* What a plane should show after a commit: nothing if its CRTC is off. */
static struct neptune_surface *neptune_plane_surface(struct neptune_commit *commit,
						     struct drm_plane_state *state)
{
	if (!state->crtc || !drm_atomic_get_new_crtc_state(commit, state->crtc)->active)
		return NULL;

	return neptune_fb_surface(state->fb);
}

static void neptune_primary_atomic_update(struct drm_plane *plane, struct neptune_commit *commit)
{
	struct drm_plane_state *old = drm_atomic_get_old_plane_state(commit, plane);
	struct drm_plane_state *new = drm_atomic_get_new_plane_state(commit, plane);
	struct neptune_surface *surface = new->visible ? neptune_plane_surface(commit, new) : NULL;
	struct drm_rect src, damage;

	drm_rect_init(&src, new->src.x1 >> 16, new->src.y1 >> 16, drm_rect_width(&new->dst),
		      drm_rect_height(&new->dst));

	/* Clips that all miss the plane leave nothing to send, unless the picture is another. */
	if (!drm_atomic_helper_damage_merged(old, new, &damage) ||
	    !drm_rect_intersect(&damage, &src)) {
		if (surface && new->fb == old->fb && drm_rect_equals(&new->src, &old->src))
			return;
		damage = src;
	}

	neptune_scanout_post(&neptune_plane_crtc(plane)->scanout, surface, &src, &damage);
}

static int neptune_primary_get_scanout_buffer(struct drm_plane *plane,
					      struct drm_scanout_buffer *sb)
{
	struct drm_plane_state *state = plane->state;
	struct drm_framebuffer *fb = state && state->visible ? state->fb : NULL;
	struct neptune_surface *surface = neptune_fb_surface(fb);
	struct drm_gem_shmem_object *shmem;

	/* The handler draws linear pixels, into pages that the host must read as they are. */
	if (!surface || !surface->bo->shmem.pages || surface->show == NEPTUNE_SHOW_TEXTURE ||
	    surface->layout.modifier != DRM_FORMAT_MOD_LINEAR || fb->offsets[0])
		return -ENODEV;

	sb->format = fb->format;
	sb->width = fb->width;
	sb->height = fb->height;
	sb->pitch[0] = fb->pitches[0];

	shmem = &surface->bo->shmem;
	if (!shmem->vaddr)
		return neptune_panic_use_pages(sb, shmem->pages);

	iosys_map_set_vaddr(&sb->map[0], shmem->vaddr);

	return 0;
}

static void neptune_primary_panic_flush(struct drm_plane *plane)
{
	neptune_scanout_panic(&neptune_plane_crtc(plane)->scanout,
			      neptune_fb_surface(plane->state->fb));
}

static const struct drm_plane_helper_funcs neptune_primary_helper_funcs = {
	.prepare_fb = drm_gem_plane_helper_prepare_fb,
	.atomic_check = neptune_plane_atomic_check,
	.atomic_update = neptune_primary_atomic_update,
	.get_scanout_buffer = neptune_primary_get_scanout_buffer,
	.panic_flush = neptune_primary_panic_flush,
};

static void neptune_cursor_atomic_update(struct drm_plane *plane, struct neptune_commit *commit)
{
	struct drm_plane_state *state = drm_atomic_get_new_plane_state(commit, plane);
	const struct neptune_pointer pointer = {
		.x = state->crtc_x,
		.y = state->crtc_y,
		.hot_x = state->hotspot_x,
		.hot_y = state->hotspot_y,
	};

	neptune_cursor_post(&neptune_plane_crtc(plane)->cursor,
			    neptune_plane_surface(commit, state), &pointer, state->fb_damage_clips);
}

/* Lets the legacy cursor ioctls overtake a flip that is waiting for its vblank. */
static int neptune_cursor_async_check(struct drm_plane *plane, NEPTUNE_ASYNC_CHECK_ARGS)
{
	struct drm_plane_state *state = drm_atomic_get_new_plane_state(commit, plane);
	struct drm_crtc_state *crtc_state;

	if (NEPTUNE_ASYNC_CHECK_IS_FLIP || !state->fb || !plane->state->fb)
		return -EINVAL;

	/* An async update waits for no fence, and must not race with a modeset. */
	crtc_state = drm_atomic_get_old_crtc_state(commit, state->crtc);
	if (!crtc_state || !crtc_state->active ||
	    !dma_resv_test_signaled(state->fb->obj[0]->resv, DMA_RESV_USAGE_WRITE))
		return -EINVAL;

	return 0;
}

static void neptune_cursor_async_update(struct drm_plane *plane, struct neptune_commit *commit)
{
	struct drm_plane_state *new = drm_atomic_get_new_plane_state(commit, plane);
	struct drm_plane_state *state = plane->state;

	neptune_cursor_atomic_update(plane, commit);

	/* The core frees the new state, and with it what should be the old framebuffer. */
	swap(state->fb, new->fb);
	state->crtc_x = new->crtc_x;
	state->crtc_y = new->crtc_y;
	state->hotspot_x = new->hotspot_x;
	state->hotspot_y = new->hotspot_y;
	state->src = new->src;
	state->dst = new->dst;
	state->visible = new->visible;
}

static const struct drm_plane_helper_funcs neptune_cursor_helper_funcs = {
	.prepare_fb = drm_gem_plane_helper_prepare_fb,
	.atomic_check = neptune_plane_atomic_check,
	.atomic_update = neptune_cursor_atomic_update,
	.atomic_async_check = neptune_cursor_async_check,
	.atomic_async_update = neptune_cursor_async_update,
};

static bool neptune_plane_has_pair(struct drm_plane *plane, u32 format, u64 modifier)
{
	const struct neptune_formats *formats = to_neptune(plane->dev)->formats;

	if (neptune_plane_is_cursor(plane))
		return modifier == DRM_FORMAT_MOD_LINEAR;

	return neptune_format_find(formats, format, modifier);
}

#define NEPTUNE_PLANE_FUNCS							\
	.update_plane = drm_atomic_helper_update_plane,				\
	.disable_plane = drm_atomic_helper_disable_plane,			\
	.reset = drm_atomic_helper_plane_reset,					\
	.atomic_duplicate_state = drm_atomic_helper_plane_duplicate_state,	\
	.atomic_destroy_state = drm_atomic_helper_plane_destroy_state,		\
	.format_mod_supported = neptune_plane_has_pair

static const struct drm_plane_funcs neptune_implicit_funcs = {
	NEPTUNE_PLANE_FUNCS,
};

static __maybe_unused bool neptune_plane_flips_pair(struct drm_plane *plane, u32 format,
						    u64 modifier)
{
	return !neptune_plane_is_cursor(plane) && neptune_plane_has_pair(plane, format, modifier);
}

/* The core makes IN_FORMATS_ASYNC from this hook even where there is no IN_FORMATS. */
static const struct drm_plane_funcs neptune_explicit_funcs = {
	NEPTUNE_PLANE_FUNCS,
	NEPTUNE_PLANE_ASYNC_FORMATS(neptune_plane_flips_pair)
};

static const struct drm_plane_funcs *neptune_plane_funcs(struct neptune_device *ndev)
{
	return ndev->formats->explicit ? &neptune_explicit_funcs : &neptune_implicit_funcs;
}

static struct drm_plane *neptune_plane_finish(struct drm_plane *plane,
					      const struct drm_plane_helper_funcs *funcs)
{
	int ret;

	if (IS_ERR(plane))
		return plane;

	drm_plane_helper_add(plane, funcs);
	drm_plane_enable_fb_damage_clips(plane);
	ret = drm_plane_create_blend_mode_property(plane, BIT(DRM_MODE_BLEND_PREMULTI));

	return ret ? ERR_PTR(ret) : plane;
}

/* Each modifier once, and then the end mark. */
static u64 *neptune_plane_list_modifiers(const struct neptune_formats *formats)
{
	u64 *modifiers = kmalloc_array(formats->count + 1, sizeof(*modifiers), GFP_KERNEL);
	unsigned int i, count = 0;

	if (!modifiers)
		return NULL;

	for (i = 0; i < formats->count; i++)
		if (!neptune_modifier_is_among(formats->pairs[i].modifier, modifiers, count))
			modifiers[count++] = formats->pairs[i].modifier;
	modifiers[count] = DRM_FORMAT_MOD_INVALID;

	return modifiers;
}

struct drm_plane *neptune_primary_plane_create(struct neptune_device *ndev, unsigned int index)
{
	u64 *modifiers __free(kfree) = neptune_plane_list_modifiers(ndev->formats);
	u32 fourccs[NEPTUNE_NUM_FOURCCS];
	unsigned int count = neptune_formats_list_fourccs(ndev->formats, fourccs);
	struct drm_plane *plane;

	if (!modifiers)
		return ERR_PTR(-ENOMEM);

	plane = drmm_universal_plane_alloc(&ndev->drm, struct drm_plane, dev, BIT(index),
					   neptune_plane_funcs(ndev), fourccs, count,
					   ndev->formats->explicit ? modifiers : NULL,
					   DRM_PLANE_TYPE_PRIMARY, NULL);

	return neptune_plane_finish(plane, &neptune_primary_helper_funcs);
}

struct drm_plane *neptune_cursor_plane_create(struct neptune_device *ndev, unsigned int index)
{
	static const u32 fourcc = DRM_FORMAT_ARGB8888;
	struct drm_plane *plane;

	plane = drmm_universal_plane_alloc(&ndev->drm, struct drm_plane, dev, BIT(index),
					   neptune_plane_funcs(ndev), &fourcc, 1, NULL,
					   DRM_PLANE_TYPE_CURSOR, NULL);

	return neptune_plane_finish(plane, &neptune_cursor_helper_funcs);
}
