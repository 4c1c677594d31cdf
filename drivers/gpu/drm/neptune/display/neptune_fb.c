// SPDX-License-Identifier: GPL-2.0-only
/*
 * Framebuffers. The GEM helper's size check assumes linear rows, which is too lax
 * for padded tiles and too strict for auxiliary planes, so it is not used.
 */

#include <drm/drm_damage_helper.h>
#include <drm/drm_gem_framebuffer_helper.h>
#include <drm/drm_modeset_helper.h>

#include "core/neptune_log.h"
#include "display/neptune_fb.h"
#include "display/neptune_surface.h"
#include "formats/neptune_negotiate.h"
#include "memory/neptune_bo.h"

static void neptune_fb_destroy(struct drm_framebuffer *fb)
{
	neptune_surface_put(neptune_fb_surface(fb));
	drm_gem_fb_destroy(fb);
}

static const struct drm_framebuffer_funcs neptune_fb_funcs = {
	.create_handle = drm_gem_fb_create_handle,
	.dirty = drm_atomic_helper_dirtyfb,
	.destroy = neptune_fb_destroy,
};

/* All planes lie in one buffer, since that is what carries the layout. */
static struct neptune_bo *neptune_fb_lookup(struct drm_file *file, const u32 *handles,
					    unsigned int count)
{
	struct neptune_bo *bo __free(neptune_bo) = neptune_bo_lookup(file, handles[0]);
	unsigned int i;

	if (!bo)
		return ERR_PTR(-ENOENT);

	for (i = 1; i < count; i++) {
		struct neptune_bo *other __free(neptune_bo) = neptune_bo_lookup(file, handles[i]);

		if (!other)
			return ERR_PTR(-ENOENT);
		if (other != bo)
			return ERR_PTR(neptune_refuse(neptune_bo_gem(bo)->dev, EINVAL,
						      "the planes are in different buffers\n"));
	}

	return_ptr(bo);
}

static struct neptune_surface *neptune_fb_make_surface(struct drm_framebuffer *fb,
						       struct neptune_bo *bo)
{
	const struct drm_neptune_layout *attached = neptune_bo_layout(bo);
	bool explicit = fb->flags & DRM_MODE_FB_MODIFIERS;
	struct drm_neptune_layout layout = {
		.modifier = explicit || !attached ? fb->modifier : attached->modifier,
		.width = fb->width,
		.height = fb->height,
		.format = fb->format->format,
		.num_planes = fb->format->num_planes,
	};
	unsigned int i;

	for (i = 0; i < layout.num_planes; i++) {
		layout.pitches[i] = fb->pitches[i];
		layout.offsets[i] = fb->offsets[i];
	}

	if (attached && !neptune_layout_agrees(&layout, attached))
		return ERR_PTR(neptune_refuse(fb->dev, EINVAL, "the buffer has another layout\n"));

	return neptune_surface_create(bo, &layout, explicit || attached);
}

static int neptune_fb_init(struct neptune_fb *nfb, struct drm_file *file, const u32 *handles)
{
	struct drm_framebuffer *fb = &nfb->base;
	unsigned int i, planes = fb->format->num_planes;
	struct neptune_bo *bo __free(neptune_bo) = neptune_fb_lookup(file, handles, planes);
	int ret;

	if (IS_ERR(bo))
		return PTR_ERR(bo);

	for (i = 0; i < planes; i++)
		fb->obj[i] = neptune_bo_gem(neptune_bo_get(bo));

	nfb->surface = neptune_fb_make_surface(fb, bo);
	if (IS_ERR(nfb->surface)) {
		ret = PTR_ERR(nfb->surface);
		goto err_put_planes;
	}

	ret = drm_framebuffer_init(fb->dev, fb, &neptune_fb_funcs);
	if (!ret)
		return 0;

	neptune_surface_put(nfb->surface);
err_put_planes:
	for (i = 0; i < planes; i++)
		neptune_bo_put(bo);
	return ret;
}

struct drm_framebuffer *neptune_fb_create(struct drm_device *drm, struct drm_file *file,
					  NEPTUNE_FB_CREATE_ARGS)
{
	struct neptune_fb *nfb = kzalloc(sizeof(*nfb), GFP_KERNEL_ACCOUNT);
	int ret;

	if (!nfb)
		return ERR_PTR(-ENOMEM);

	neptune_fb_fill(drm, &nfb->base);

	ret = neptune_fb_init(nfb, file, cmd->handles);
	if (ret) {
		kfree(nfb);
		return ERR_PTR(ret);
	}

	return &nfb->base;
}
