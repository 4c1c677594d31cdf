/* SPDX-License-Identifier: GPL-2.0-only */
/* Pixel formats and layouts. Documentation/reference-host.rst says which. */
#ifndef IMAGE_H
#define IMAGE_H

#include <drm_fourcc.h>
#include <linux/virtio_neptune.h>

#include "memory.h"

/* Stands for pixels in an encoding that the host cannot decode. */
#define UNDECODABLE	0xff00ffu

struct image {
	u64 modifier;
	u32 format, width, height, num_planes;
	u32 pitches[VIRTIO_NEPTUNE_MAX_PLANES];
	u32 offsets[VIRTIO_NEPTUNE_MAX_PLANES];
};

struct format {
	u32 fourcc;
	u8 cpp;
	u8 bits;		/* of a channel; 16 is a half float */
	u8 red, green, blue;	/* position of each channel's lowest bit */
	bool listed;		/* in the extension's capset */
	u32 virtio;		/* VIRTIO_GPU_FORMAT_*, or 0 */
};

/* Ends with a zeroed entry. */
extern const struct format formats[];

const struct format *format_find(u32 fourcc);
/* The fourcc of a VIRTIO_GPU_FORMAT_*, or 0. */
u32 format_from_virtio(u32 virtio);
/* Pixels are 0xRRGGBB, and are packed as opaque. Not for NV12. */
void format_pack(const struct format *format, const u32 *pixels, void *bytes, u32 count);
void format_unpack(const struct format *format, const void *bytes, u32 *pixels, u32 count);
void rgb_to_yuv(u32 rgb, u8 yuv[3]);
u32 yuv_to_rgb(u8 y, u8 u, u8 v);

bool modifier_by_name(const char *name, u64 *modifier);
u32 image_planes(u32 format, u64 modifier);

/*
 * Fills in the pitches and offsets, and the number of planes if that is 0.
 * Returns the size, or 0 if the host cannot hold such an image.
 */
u64 image_lay_out(struct image *image);
/* Returns what is wrong, or NULL. The functions below need a checked image. */
const char *image_check(const struct image *image, u64 size);

/* Drawing starts at a multiple of this row, and ends at one or at the bottom. */
#define IMAGE_BAND	16

void image_draw(const struct image *image, struct memory *memory, u32 picture, u32 seed,
		u32 top, u32 bottom);
/* Decodes a rectangle into 0xRRGGBB. Returns the number of bytes read. */
u64 image_read(const struct image *image, const struct memory *memory,
	       const struct virtio_gpu_rect *rect, u32 *pixels);

/* AFBC, for image.c. */
u64 afbc_size(const struct image *image);
void afbc_draw(const struct image *image, struct memory *memory, u32 picture, u32 seed,
	       u32 top, u32 bottom);
u64 afbc_read(const struct image *image, const struct memory *memory,
	      const struct virtio_gpu_rect *rect, u32 *pixels);

#endif
