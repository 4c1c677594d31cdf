/* SPDX-License-Identifier: GPL-2.0-only */
/* The layouts of images. Documentation/reference-host.rst says which. */
#ifndef IMAGE_H
#define IMAGE_H

#include "format.h"
#include "memory.h"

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

#endif
