// SPDX-License-Identifier: GPL-2.0-only
/*
 * Shadow buffers, for pictures that the host cannot be given as they are: those with
 * a gamma table, or in a format or layout that it may not take. XRGB8888 without padding
 * works everywhere. The core's format helpers only convert away from it, so the
 * conversions are here.
 */

#include <linux/dma-direction.h>
#include <linux/iosys-map.h>
#include <linux/swab.h>
#include <linux/unaligned.h>
#include <linux/vmalloc.h>

#include <drm/drm_color_mgmt.h>
#include <drm/drm_fourcc.h>
#include <drm/drm_framebuffer.h>
#include <drm/drm_gem_framebuffer_helper.h>

#include "core/neptune_device.h"
#include "display/neptune_damage.h"
#include "display/neptune_shadow.h"
#include "display/neptune_surface.h"
#include "formats/neptune_format.h"
#include "memory/neptune_bo.h"

/* An imported buffer may be I/O memory, so it is read through the stack. */
#define SHADOW_RUN_PIXELS	128

/* Programs spell the identity as i << 8, as i * 257, and in between. */
bool neptune_gamma_is_identity(const struct drm_property_blob *blob)
{
	const struct drm_color_lut *lut = blob ? blob->data : NULL;
	unsigned int i;

	for (i = 0; lut && i < NEPTUNE_GAMMA_SIZE; i++)
		if (lut[i].red >> 8 != i || lut[i].green >> 8 != i || lut[i].blue >> 8 != i)
			return false;

	return true;
}

/* Runs under modeset locks, which others wait for unkillably: it must not wait for room. */
static struct neptune_surface *neptune_shadow_create_surface(struct neptune_device *ndev,
							     u32 width, u32 height)
{
	const struct drm_neptune_layout layout = {
		.width = width,
		.height = height,
		.format = DRM_FORMAT_XRGB8888,
		.num_planes = 1,
		.pitches[0] = width * sizeof(u32),
	};
	struct neptune_bo_args args = {
		.size = (u64)layout.pitches[0] * height,
		.unthrottled = true,
	};
	struct neptune_bo *bo __free(neptune_bo) = NULL;

	neptune_2d_desc(&args.desc, neptune_format_to_virtio(layout.format), width, height);
	bo = neptune_bo_create(ndev, &args);
	if (IS_ERR(bo))
		return ERR_CAST(bo);

	return neptune_surface_create_copy(bo, &layout);
}

/* Returns the shadow or an ERR_PTR, which fails the commit. */
struct neptune_shadow *neptune_shadow_create(struct neptune_device *ndev, u32 width, u32 height)
{
	struct neptune_shadow *shadow __free(kfree) = kzalloc(sizeof(*shadow), GFP_KERNEL_ACCOUNT);
	struct drm_gem_shmem_object *shmem;

	if (!shadow)
		return ERR_PTR(-ENOMEM);

	shadow->surface = neptune_shadow_create_surface(ndev, width, height);
	if (IS_ERR(shadow->surface))
		return ERR_CAST(shadow->surface);

	shmem = &shadow->surface->bo->shmem;
	shadow->pixels = vmap(shmem->pages, shmem->base.size >> PAGE_SHIFT, VM_MAP, PAGE_KERNEL);
	if (!shadow->pixels) {
		neptune_surface_put(shadow->surface);
		return ERR_PTR(-ENOMEM);
	}

	kref_init(&shadow->ref);

	return_ptr(shadow);
}

static void neptune_shadow_release(struct kref *ref)
{
	struct neptune_shadow *shadow = container_of(ref, struct neptune_shadow, ref);

	vunmap(shadow->pixels);
	neptune_surface_put(shadow->surface);
	kfree(shadow);
}

void neptune_shadow_put(struct neptune_shadow *shadow)
{
	if (shadow)
		kref_put(&shadow->ref, neptune_shadow_release);
}

/* One that the host has refused is replaced, so the display recovers with the next frame. */
bool neptune_shadow_suits(const struct neptune_shadow *shadow, u32 width, u32 height)
{
	return shadow->surface->layout.width == width && shadow->surface->layout.height == height &&
	       !neptune_resource_error(shadow->surface->res);
}

/* Repeats the top bits below, so that full intensity stays full. */
static u32 neptune_widen(u32 pixel, unsigned int shift, unsigned int bits)
{
	u32 value = (pixel >> shift & (BIT(bits) - 1)) << (8 - bits);

	return value | value >> bits;
}

static u32 neptune_read_pixel(const u8 *at, u32 format)
{
	u32 pixel;

	switch (format) {
	case DRM_FORMAT_RGB565:
		pixel = get_unaligned_le16(at);
		return neptune_widen(pixel, 11, 5) << 16 | neptune_widen(pixel, 5, 6) << 8 |
		       neptune_widen(pixel, 0, 5);
	case DRM_FORMAT_XRGB1555:
		pixel = get_unaligned_le16(at);
		return neptune_widen(pixel, 10, 5) << 16 | neptune_widen(pixel, 5, 5) << 8 |
		       neptune_widen(pixel, 0, 5);
	case DRM_FORMAT_RGB888:
		return get_unaligned_le24(at);
	case DRM_FORMAT_BGR888:
		return get_unaligned_be24(at);
	case DRM_FORMAT_XBGR8888:
	case DRM_FORMAT_ABGR8888:
		return swab32(get_unaligned_le32(at) << 8);
	default:
		return get_unaligned_le32(at);
	}
}

static u32 neptune_apply_gamma(u32 pixel, const struct drm_color_lut *lut)
{
	return (lut[(u8)(pixel >> 16)].red >> 8) << 16 | (lut[(u8)(pixel >> 8)].green & 0xff00) |
	       lut[(u8)pixel].blue >> 8;
}

static void neptune_convert_row(u32 *to, const struct iosys_map *map, size_t offset,
				unsigned int width, const struct drm_format_info *format,
				const struct drm_color_lut *lut)
{
	unsigned int i, count, cpp = format->cpp[0];
	u8 run[SHADOW_RUN_PIXELS * sizeof(u32)];

	if (!lut && neptune_format_opaque(format->format) == DRM_FORMAT_XRGB8888) {
		iosys_map_memcpy_from(to, map, offset, width * cpp);
		return;
	}

	for (; width; width -= count, offset += count * cpp) {
		count = min(width, SHADOW_RUN_PIXELS);
		iosys_map_memcpy_from(run, map, offset, count * cpp);

		for (i = 0; i < count; i++) {
			u32 pixel = neptune_read_pixel(&run[i * cpp], format->format);

			*to++ = lut ? neptune_apply_gamma(pixel, lut) : pixel;
		}
	}
}

/**
 * neptune_shadow_update() - Convert what has changed
 * @shadow: The shadow.
 * @fb: The framebuffer.
 * @map: Its first pixel.
 * @src: The part of it that the shadow stands for.
 * @damage: What to convert, as a part of the shadow.
 * @lut: The gamma table, or NULL.
 *
 * Context: May allocate, and wait for fences.
 */
void neptune_shadow_update(struct neptune_shadow *shadow, struct drm_framebuffer *fb,
			   const struct iosys_map *map, const struct drm_rect *src,
			   const struct neptune_damage *damage, const struct drm_color_lut *lut)
{
	const struct drm_rect *rect;
	size_t y;

	if (drm_gem_fb_begin_cpu_access(fb, DMA_FROM_DEVICE))
		return;

	neptune_for_each_rect(rect, damage)
		for (y = rect->y1; y < rect->y2; y++)
			neptune_convert_row(shadow->pixels + y * drm_rect_width(src) + rect->x1,
					    map, (src->y1 + y) * fb->pitches[0] +
					    (src->x1 + rect->x1) * fb->format->cpp[0],
					    drm_rect_width(rect), fb->format, lut);

	drm_gem_fb_end_cpu_access(fb, DMA_FROM_DEVICE);
}
