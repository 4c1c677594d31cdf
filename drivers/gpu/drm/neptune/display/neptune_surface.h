/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_SURFACE_H
#define NEPTUNE_SURFACE_H

#include <linux/kref.h>

#include <drm/drm_framebuffer.h>

#include "compat/neptune_compat.h"
#include "memory/neptune_resource.h"

struct neptune_bo;

/**
 * enum neptune_show - How the host is made to show a surface
 * @NEPTUNE_SHOW_NEVER: It cannot be.
 * @NEPTUNE_SHOW_SHADOW: The guest converts it, and shows the shadow that results.
 * @NEPTUNE_SHOW_COPY: A transfer to a 2D resource, and SET_SCANOUT.
 * @NEPTUNE_SHOW_TEXTURE: SET_SCANOUT of what the renderer has drawn.
 * @NEPTUNE_SHOW_BLOB: SET_SCANOUT_BLOB, which carries no modifier.
 * @NEPTUNE_SHOW_IMAGE: The extension's SET_SCANOUT.
 */
enum neptune_show {
	NEPTUNE_SHOW_NEVER,
	NEPTUNE_SHOW_SHADOW,
	NEPTUNE_SHOW_COPY,
	NEPTUNE_SHOW_TEXTURE,
	NEPTUNE_SHOW_BLOB,
	NEPTUNE_SHOW_IMAGE,
};

/**
 * struct neptune_surface - A buffer seen as one image: a framebuffer to the host
 * @ref: Dropping it never sleeps, unlike a framebuffer's.
 * @bo: The buffer.
 * @layout: The image.
 * @show: How a scanout shows it.
 * @res: What a scanout shows: the buffer's resource, @alias, or NULL if neither.
 * @cursor_res: What a cursor shows; NULL if it cannot be one.
 * @alias: A second resource over the buffer's pages, or over a texture's copy of them.
 */
struct neptune_surface {
	struct kref ref;
	struct neptune_bo *bo;
	struct drm_neptune_layout layout;
	enum neptune_show show;
	struct neptune_resource *res;
	struct neptune_resource *cursor_res;
	struct neptune_resource alias;
};

/**
 * struct neptune_fb - A framebuffer
 * @base: The DRM framebuffer.
 * @surface: Its image, and how the host shows it.
 */
struct neptune_fb {
	struct drm_framebuffer base;
	struct neptune_surface *surface;
};

static inline struct neptune_surface *neptune_fb_surface(struct drm_framebuffer *fb)
{
	return fb ? container_of(fb, struct neptune_fb, base)->surface : NULL;
}

struct drm_framebuffer *neptune_fb_create(struct drm_device *drm, struct drm_file *file,
					  NEPTUNE_FB_CREATE_ARGS);
struct neptune_surface *neptune_surface_create_copy(struct neptune_bo *bo,
						    const struct drm_neptune_layout *layout);
void neptune_surface_put(struct neptune_surface *surface);
bool neptune_surface_can_convert(const struct neptune_surface *surface);
u32 neptune_cursor_max_size(struct neptune_device *ndev);

/* How many rows a scanout can show. The copy of a cursor's image may lack the last ones. */
static inline u32 neptune_surface_rows(const struct neptune_surface *surface)
{
	if (surface->show == NEPTUNE_SHOW_NEVER)
		return 0;
	if (surface->show == NEPTUNE_SHOW_COPY && surface->cursor_res)
		return surface->cursor_res->desc.texture.height;

	return surface->layout.height;
}

/* Makes *@slot hold @surface, and not what it held. Either may be NULL. */
static inline void neptune_surface_assign(struct neptune_surface **slot,
					  struct neptune_surface *surface)
{
	if (surface)
		kref_get(&surface->ref);
	neptune_surface_put(*slot);
	*slot = surface;
}

#endif
