// SPDX-License-Identifier: GPL-2.0-only
/* The planes of each scanout: what they take, and what they hand to it. */

#include <drm/drm_atomic_helper.h>
#include <drm/drm_atomic_state_helper.h>
#include <drm/drm_blend.h>
#include <drm/drm_damage_helper.h>
#include <drm/drm_gem_atomic_helper.h>
#include <drm/drm_gem_framebuffer_helper.h>
#include <drm/drm_modeset_helper_vtables.h>

#include "compat/neptune_compat.h"
#include "core/neptune_device.h"
#include "core/neptune_log.h"
#include "display/neptune_crtc.h"
#include "display/neptune_plane.h"
#include "display/neptune_shadow.h"
#include "display/neptune_surface.h"
#include "exec/neptune_job.h"
#include "formats/neptune_format.h"
#include "formats/neptune_negotiate.h"
#include "memory/neptune_bo.h"

/* Hosts filter between neighbouring pixels, which does for no more than halving. */
#define OVERLAY_MIN_SCALE	(DRM_PLANE_NO_SCALING / 16)
#define OVERLAY_MAX_SCALE	(DRM_PLANE_NO_SCALING * 2)

enum neptune_zpos {
	NEPTUNE_ZPOS_PRIMARY,
	NEPTUNE_ZPOS_OVERLAY,
	NEPTUNE_ZPOS_CURSOR,
};

/**
 * struct neptune_plane_state - The state of a plane
 * @base: The core's.
 * @converts: The picture goes through @shadow.
 * @has_gamma: It gets the CRTC's gamma table on the way.
 * @shadow: The last state's, until the commit is prepared; then this one's, or NULL.
 * @map: The framebuffer's buffer, during a commit that converts.
 * @source: Its first pixel.
 * @drawing: What draws the picture, or NULL. The core drops its own reference after the wait.
 */
struct neptune_plane_state {
	struct drm_plane_state base;
	bool converts;
	bool has_gamma;
	struct neptune_shadow *shadow;
	struct iosys_map map[DRM_FORMAT_MAX_PLANES];
	struct iosys_map source[DRM_FORMAT_MAX_PLANES];
	struct dma_fence *drawing;
};

static struct neptune_plane_state *to_neptune_plane_state(struct drm_plane_state *state)
{
	return container_of(state, struct neptune_plane_state, base);
}

static void neptune_plane_destroy_state(struct drm_plane *plane, struct drm_plane_state *state)
{
	neptune_shadow_put(to_neptune_plane_state(state)->shadow);
	dma_fence_put(to_neptune_plane_state(state)->drawing);
	__drm_atomic_helper_plane_destroy_state(state);
	kfree(to_neptune_plane_state(state));
}

static void neptune_plane_reset(struct drm_plane *plane)
{
	struct neptune_plane_state *state = kzalloc(sizeof(*state), GFP_KERNEL);

	if (plane->state)
		neptune_plane_destroy_state(plane, plane->state);
	__drm_atomic_helper_plane_reset(plane, state ? &state->base : NULL);
}

static struct drm_plane_state *neptune_plane_duplicate_state(struct drm_plane *plane)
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
static int neptune_primary_check_conversion(struct drm_plane_state *state,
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
static struct drm_rect neptune_plane_source(const struct drm_plane_state *state)
{
	return DRM_RECT_INIT(state->src.x1 >> 16, state->src.y1 >> 16,
			     max(drm_rect_width(&state->src) >> 16, 1),
			     max(drm_rect_height(&state->src) >> 16, 1));
}

static int neptune_primary_begin_fb_access(struct drm_plane *plane, struct drm_plane_state *state)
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

static void neptune_primary_end_fb_access(struct drm_plane *plane, struct drm_plane_state *state)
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
static bool neptune_plane_damage(struct drm_plane *plane, struct neptune_commit *commit,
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

/* Keeps the last picture if this one's fence has failed. A modeset has none to keep. */
static void neptune_plane_skip_failed(struct drm_plane_state *state, struct neptune_commit *commit)
{
	struct dma_fence *fence = to_neptune_plane_state(state)->drawing;
	struct drm_crtc_state *crtc_state;

	if (!fence || dma_fence_get_status(fence) >= 0)
		return;

	crtc_state = drm_atomic_get_new_crtc_state(commit, state->crtc);
	if (crtc_state->active && !drm_atomic_crtc_needs_modeset(crtc_state))
		neptune_scanout_skip(&to_neptune_crtc(state->crtc)->scanout);
}

static void neptune_primary_atomic_update(struct drm_plane *plane, struct neptune_commit *commit)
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

	neptune_plane_skip_failed(new, commit);
	if (!surface || !neptune_plane_damage(plane, commit, &damage))
		neptune_scanout_post(scanout, surface, &src, NULL);
	else if (damage.count || surface != neptune_primary_surface(old))
		neptune_scanout_post(scanout, surface, &src, &damage);
}

static int neptune_primary_get_scanout_buffer(struct drm_plane *plane,
					      struct drm_scanout_buffer *sb)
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

static void neptune_primary_panic_flush(struct drm_plane *plane)
{
	neptune_scanout_panic(&neptune_plane_crtc(plane)->scanout,
			      neptune_primary_surface(plane->state));
}

static int neptune_overlay_check(struct drm_plane_state *state,
				 const struct drm_crtc_state *crtc_state)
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

static void neptune_overlay_atomic_update(struct drm_plane *plane, struct neptune_commit *commit)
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

	neptune_plane_skip_failed(state, commit);
	placement.dst = state->dst;
	placement.screen_width = crtc_state->mode.hdisplay;
	placement.screen_height = crtc_state->mode.vdisplay;
	neptune_scanout_post_overlay(&ncrtc->scanout, neptune_fb_surface(state->fb), &src,
				     neptune_plane_damage(plane, commit, &damage) ? &damage : NULL,
				     &placement);
}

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
		return neptune_refuse(state->plane->dev, EINVAL, "the host refused the buffer\n");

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

/*
 * Can a prepared state be posted by the committing task, and if @unready, before its picture
 * is finished? A conversion takes too long. It also reads the picture, as bouncing does.
 */
bool neptune_plane_posts_at_once(struct drm_plane_state *state, bool unready)
{
	struct neptune_surface *surface = neptune_fb_surface(state->fb);

	if (to_neptune_plane_state(state)->converts)
		return false;
	if (!unready)
		return true;

	return !neptune_plane_is_cursor(state->plane) &&
	       (surface->show == NEPTUNE_SHOW_TEXTURE || !surface->bo->res.backing_is_dma);
}

static int neptune_plane_prepare_fb(struct drm_plane *plane, struct drm_plane_state *state)
{
	int ret = drm_gem_plane_helper_prepare_fb(plane, state);

	if (!ret && state->fence) {
		neptune_fence_note_waiter(to_neptune(plane->dev), state->fence);
		to_neptune_plane_state(state)->drawing = dma_fence_get(state->fence);
	}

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
