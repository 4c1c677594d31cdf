// SPDX-License-Identifier: GPL-2.0-only
/* The planes of each scanout: what they take, and their hooks. */

#include <drm/drm_atomic_helper.h>
#include <drm/drm_blend.h>
#include <drm/drm_damage_helper.h>
#include <drm/drm_gem_atomic_helper.h>
#include <drm/drm_modeset_helper_vtables.h>

#include "compat/neptune_compat.h"
#include "core/neptune_device.h"
#include "core/neptune_log.h"
#include "display/neptune_crtc.h"
#include "display/neptune_fb.h"
#include "display/neptune_overlay.h"
#include "display/neptune_plane.h"
#include "display/neptune_primary.h"
#include "display/neptune_surface.h"
#include "exec/neptune_job.h"
#include "formats/neptune_format.h"
#include "formats/neptune_negotiate.h"
#include "memory/neptune_bo.h"

enum neptune_zpos {
	NEPTUNE_ZPOS_PRIMARY,
	NEPTUNE_ZPOS_OVERLAY,
	NEPTUNE_ZPOS_CURSOR,
};

static bool neptune_plane_is_cursor(struct drm_plane *plane)
{
	return plane->type == DRM_PLANE_TYPE_CURSOR;
}

/* The host shows a cursor's first rows, whole. */
static int neptune_cursor_check(const struct drm_plane_state *state)
{
	struct neptune_surface *surface = neptune_fb_surface(state->fb);
	struct neptune_device *ndev = to_neptune(state->plane->dev);
	u32 max = neptune_cursor_max_size(ndev);
	u32 min = max == NEPTUNE_CURSOR_SIZE ? max : 1;

	if (!surface->cursor_res || state->src_y || state->crtc_w != state->fb->width ||
	    state->crtc_h < min || state->crtc_h > max)
		return neptune_refuse(&ndev->drm, EINVAL,
				      "a cursor is linear and unpadded, with sides of %u to %u\n",
				      min, max);

	return 0;
}

static int neptune_plane_check_surface(const struct drm_plane_state *state)
{
	struct neptune_surface *surface = neptune_fb_surface(state->fb);
	const struct drm_neptune_layout *attached = neptune_bo_layout(surface->bo);
	struct drm_device *drm = state->plane->dev;

	/* The layout may have been attached after the framebuffer was made. */
	if (attached && !neptune_layout_agrees(&surface->layout, attached))
		return neptune_refuse(drm, EINVAL, "the buffer has another layout\n");

	if (neptune_plane_is_cursor(state->plane))
		return neptune_cursor_check(state);

	if (state->src_y + state->src_h > neptune_surface_rows(surface) << 16)
		return neptune_refuse(drm, EINVAL, "the host cannot show this\n");

	return 0;
}

/* What the host has refused since the framebuffer was made would leave the old picture. */
static int neptune_plane_check_refusals(const struct drm_plane_state *state)
{
	struct neptune_surface *surface = neptune_fb_surface(state->fb);
	struct neptune_resource *res =
		neptune_plane_is_cursor(state->plane) ? surface->cursor_res : surface->res;

	if (res && (neptune_resource_error(res) || READ_ONCE(res->scanout_credit) < 0))
		return neptune_refuse(state->plane->dev, EINVAL, "the host has refused the buffer\n");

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

	if (plane->type == DRM_PLANE_TYPE_OVERLAY)
		ret = neptune_overlay_check(state, crtc_state);
	else
		ret = drm_atomic_helper_check_plane_state(state, crtc_state, DRM_PLANE_NO_SCALING,
							  DRM_PLANE_NO_SCALING,
							  neptune_plane_is_cursor(plane), true);
	if (!ret && plane->type == DRM_PLANE_TYPE_PRIMARY)
		ret = neptune_primary_check_conversion(state, crtc_state);
	if (ret || !state->fb)
		return ret;

	/* Neither switching a display off nor a resume has anything to fall back to. */
	ret = neptune_plane_check_surface(state);
	if (ret || !crtc_state->active || commit->duplicated)
		return ret;

	return neptune_plane_check_refusals(state);
}

static int neptune_plane_prepare_fb(struct drm_plane *plane, struct drm_plane_state *state)
{
	int ret = drm_gem_plane_helper_prepare_fb(plane, state);

	if (!ret && state->fence)
		neptune_fence_note_waiter(to_neptune(plane->dev), state->fence);

	return ret;
}

static const struct drm_plane_helper_funcs neptune_primary_helper_funcs = {
	.prepare_fb = neptune_plane_prepare_fb,
	.begin_fb_access = neptune_primary_begin_fb_access,
	.end_fb_access = neptune_primary_end_fb_access,
	.atomic_check = neptune_plane_atomic_check,
	.atomic_update = neptune_primary_atomic_update,
	.get_scanout_buffer = neptune_primary_get_scanout_buffer,
	.panic_flush = neptune_primary_panic_flush,
};

static const struct drm_plane_helper_funcs neptune_overlay_helper_funcs = {
	.prepare_fb = neptune_plane_prepare_fb,
	.atomic_check = neptune_plane_atomic_check,
	.atomic_update = neptune_overlay_atomic_update,
};

static void neptune_cursor_atomic_update(struct drm_plane *plane, struct neptune_commit *commit)
{
	struct drm_plane_state *state = drm_atomic_get_new_plane_state(commit, plane);
	bool on = state->crtc && drm_atomic_get_new_crtc_state(commit, state->crtc)->active;
	struct neptune_pointer pointer = { .x = state->crtc_x, .y = state->crtc_y };

	if (on) {
		pointer.width = state->crtc_w;
		pointer.height = state->crtc_h;
		/* QEMU's GTK display exits if the hotspot lies outside the image. */
		pointer.hot_x = clamp_t(s32, state->hotspot_x, 0, state->crtc_w - 1);
		pointer.hot_y = clamp_t(s32, state->hotspot_y, 0, state->crtc_h - 1);
	}

	neptune_cursor_post(&neptune_plane_crtc(plane)->cursor,
			    on ? neptune_fb_surface(state->fb) : NULL, &pointer,
			    state->fb_damage_clips);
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
	state->crtc_w = new->crtc_w;
	state->crtc_h = new->crtc_h;
	state->src_w = new->src_w;
	state->src_h = new->src_h;
	state->hotspot_x = new->hotspot_x;
	state->hotspot_y = new->hotspot_y;
	state->src = new->src;
	state->dst = new->dst;
	state->visible = new->visible;
}

static const struct drm_plane_helper_funcs neptune_cursor_helper_funcs = {
	.prepare_fb = neptune_plane_prepare_fb,
	.atomic_check = neptune_plane_atomic_check,
	.atomic_update = neptune_cursor_atomic_update,
	.atomic_async_check = neptune_cursor_async_check,
	.atomic_async_update = neptune_cursor_async_update,
};

static bool neptune_plane_has_pair(struct drm_plane *plane, u32 format, u64 modifier)
{
	const struct neptune_formats *formats = to_neptune(plane->dev)->formats;

	if (neptune_plane_is_cursor(plane) || neptune_format_is_small(format))
		return modifier == DRM_FORMAT_MOD_LINEAR;

	return neptune_format_find(formats, format, modifier);
}

#define NEPTUNE_PLANE_FUNCS							\
	.update_plane = drm_atomic_helper_update_plane,				\
	.disable_plane = drm_atomic_helper_disable_plane,			\
	.reset = neptune_plane_reset,						\
	.atomic_duplicate_state = neptune_plane_duplicate_state,		\
	.atomic_destroy_state = neptune_plane_destroy_state,			\
	.format_mod_supported = neptune_plane_has_pair

static const struct drm_plane_funcs neptune_implicit_funcs = {
	NEPTUNE_PLANE_FUNCS,
};

static __maybe_unused bool neptune_plane_flips_pair(struct drm_plane *plane, u32 format,
						    u64 modifier)
{
	return plane->type == DRM_PLANE_TYPE_PRIMARY &&
	       neptune_plane_has_pair(plane, format, modifier);
}

/* The core makes IN_FORMATS_ASYNC from this hook even where there is no IN_FORMATS. */
static const struct drm_plane_funcs neptune_explicit_funcs = {
	NEPTUNE_PLANE_FUNCS,
	NEPTUNE_PLANE_ASYNC_FORMATS(neptune_plane_flips_pair)
};

static const struct drm_plane_funcs *neptune_plane_funcs(struct neptune_device *ndev)
{
	return neptune_formats_are_explicit(ndev) ? &neptune_explicit_funcs :
						    &neptune_implicit_funcs;
}

static struct drm_plane *neptune_plane_finish(struct drm_plane *plane,
					      const struct drm_plane_helper_funcs *funcs,
					      enum neptune_zpos zpos)
{
	int ret;

	if (IS_ERR(plane))
		return plane;

	drm_plane_helper_add(plane, funcs);
	drm_plane_enable_fb_damage_clips(plane);
	ret = drm_plane_create_blend_mode_property(plane, BIT(DRM_MODE_BLEND_PREMULTI));
	if (!ret && to_neptune(plane->dev)->host.has_overlay)
		ret = drm_plane_create_zpos_immutable_property(plane, zpos);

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
	u32 fourccs[NEPTUNE_NUM_FOURCCS + NEPTUNE_NUM_SMALL_FOURCCS];
	unsigned int count = neptune_formats_list_fourccs(ndev->formats, fourccs);
	struct drm_plane *plane;

	if (!modifiers)
		return ERR_PTR(-ENOMEM);

	/* With 3D, a program might draw in these on the host, where no shadow can follow. */
	if (!ndev->host.has_3d) {
		memcpy(&fourccs[count], neptune_small_fourccs, sizeof(neptune_small_fourccs));
		count += NEPTUNE_NUM_SMALL_FOURCCS;
	}

	plane = drmm_universal_plane_alloc(&ndev->drm, struct drm_plane, dev, BIT(index),
					   neptune_plane_funcs(ndev), fourccs, count,
					   neptune_formats_are_explicit(ndev) ? modifiers : NULL,
					   DRM_PLANE_TYPE_PRIMARY, NULL);

	return neptune_plane_finish(plane, &neptune_primary_helper_funcs, NEPTUNE_ZPOS_PRIMARY);
}

struct drm_plane *neptune_overlay_plane_create(struct neptune_device *ndev, unsigned int index)
{
	u64 *modifiers __free(kfree) = neptune_plane_list_modifiers(ndev->formats);
	u32 fourccs[NEPTUNE_NUM_FOURCCS];
	unsigned int i, count = 0, all = neptune_formats_list_fourccs(ndev->formats, fourccs);
	struct drm_plane *plane;

	if (!modifiers)
		return ERR_PTR(-ENOMEM);

	/* The host does not blend. */
	for (i = 0; i < all; i++)
		if (neptune_format_opaque(fourccs[i]) == fourccs[i])
			fourccs[count++] = fourccs[i];

	plane = drmm_universal_plane_alloc(&ndev->drm, struct drm_plane, dev, BIT(index),
					   neptune_plane_funcs(ndev), fourccs, count, modifiers,
					   DRM_PLANE_TYPE_OVERLAY, NULL);

	return neptune_plane_finish(plane, &neptune_overlay_helper_funcs, NEPTUNE_ZPOS_OVERLAY);
}

struct drm_plane *neptune_cursor_plane_create(struct neptune_device *ndev, unsigned int index)
{
	static const struct drm_plane_size_hint sizes[] = {
		{ 64, 64 }, { 128, 128 }, { 256, 256 },
	};
	static const u32 fourcc = DRM_FORMAT_ARGB8888;
	struct drm_plane *plane;
	int ret;

	plane = drmm_universal_plane_alloc(&ndev->drm, struct drm_plane, dev, BIT(index),
					   neptune_plane_funcs(ndev), &fourcc, 1, NULL,
					   DRM_PLANE_TYPE_CURSOR, NULL);
	plane = neptune_plane_finish(plane, &neptune_cursor_helper_funcs, NEPTUNE_ZPOS_CURSOR);
	if (IS_ERR(plane) || neptune_cursor_max_size(ndev) == NEPTUNE_CURSOR_SIZE)
		return plane;

	/* Without them, compositors would send the largest size for any cursor. */
	ret = drm_plane_add_size_hints_property(plane, sizes, ARRAY_SIZE(sizes));

	return ret ? ERR_PTR(ret) : plane;
}
