/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_FB_H
#define NEPTUNE_FB_H

#include <drm/drm_framebuffer.h>

#include "compat/neptune_compat.h"

struct neptune_surface;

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

#endif
