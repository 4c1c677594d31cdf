/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_SHADOW_H
#define NEPTUNE_SHADOW_H

#include <linux/kref.h>
#include <linux/virtio_neptune.h>

struct drm_color_lut;
struct drm_framebuffer;
struct drm_property_blob;
struct drm_rect;
struct iosys_map;
struct neptune_damage;
struct neptune_device;
struct neptune_surface;

#define NEPTUNE_GAMMA_SIZE	VIRTIO_NEPTUNE_GAMMA_SIZE

/**
 * struct neptune_shadow - An XRGB8888 copy of a plane's picture, which the host shows instead
 * @ref: Held by plane states. Dropping it may sleep.
 * @surface: The copy, as the host sees it.
 * @pixels: The same, for the CPU.
 */
struct neptune_shadow {
	struct kref ref;
	struct neptune_surface *surface;
	u32 *pixels;
};

bool neptune_gamma_is_identity(const struct drm_property_blob *lut);

struct neptune_shadow *neptune_shadow_create(struct neptune_device *ndev, u32 width, u32 height);
void neptune_shadow_put(struct neptune_shadow *shadow);
bool neptune_shadow_suits(const struct neptune_shadow *shadow, u32 width, u32 height);
void neptune_shadow_update(struct neptune_shadow *shadow, struct drm_framebuffer *fb,
			   const struct iosys_map *map, const struct drm_rect *src,
			   const struct neptune_damage *damage, const struct drm_color_lut *lut);

#endif
