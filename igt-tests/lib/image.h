/* SPDX-License-Identifier: GPL-2.0-only */
/* Buffers that hold pictures. */
#ifndef NEPTUNE_IMAGE_H
#define NEPTUNE_IMAGE_H

#include <drm_fourcc.h>

#include "neptune_test.h"

/* Small, for speed, and no multiple of any tile. */
#define WIDTH	330
#define HEIGHT	202

/* Every pixel depends on its place and on the seed. */
#define PICTURE	TESTDEV_PICTURE_NOISE
#define test_picture(seed, x, y)	(testdev_pixel(PICTURE, seed, x, y) & 0xffffff)

#define PIXEL_SIZE	4

enum image_kind {
	IMAGE_DUMB,
	IMAGE_GUEST_BLOB,
	IMAGE_HOST_BLOB,
	IMAGE_IMPORTED,		/* vgem's */
	NUM_IMAGE_KINDS
};

extern const char *const image_kind_names[NUM_IMAGE_KINDS];

/* With DRM_FORMAT_MOD_INVALID, the image is linear but does not say so. */
struct image {
	struct bo bo;
	struct drm_neptune_layout layout;
};

/* A 32-bit format with no padding and no modifier. */
struct drm_neptune_layout packed_layout(uint32_t format, uint32_t width, uint32_t height);
/* A buffer that is large enough for such a layout, and has none attached. */
struct image image_of_kind(int fd, enum image_kind kind, struct drm_neptune_layout layout);

/* For DRM_IOCTL_NEPTUNE_BO_CREATE of an image of the default size. */
struct drm_neptune_bo_create image_args(uint32_t memory, uint32_t format,
					const uint64_t *modifiers, uint32_t count);
struct image image_create_from(int fd, struct drm_neptune_bo_create args);
struct image image_create(int fd, uint32_t memory, uint32_t format, uint64_t modifier);
/* Knows nothing but the dma-buf. */
struct image image_import(int fd, int dmabuf);
int __image_set_layout(const struct image *image);

/* The CPU writes test_picture(@seed), with its corner at (@x, @y), in 8-bit RGB. */
void image_paint_at(const struct image *image, uint32_t seed, uint32_t x, uint32_t y);
void image_paint(const struct image *image, uint32_t seed);

/* The host renders, in any layout. */
void job_draw(struct job *job, const struct image *image, uint32_t picture, uint32_t seed);
void image_draw(const struct image *image, uint32_t seed);

#endif
