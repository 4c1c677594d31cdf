/* SPDX-License-Identifier: GPL-2.0-only */
/* Arm's frame buffer compression. */
#ifndef AFBC_H
#define AFBC_H

#include "format.h"
#include "memory.h"

u64 afbc_size(const struct image *image);
void afbc_draw(const struct image *image, struct memory *memory, u32 picture, u32 seed,
	       u32 top, u32 bottom);
u64 afbc_read(const struct image *image, const struct memory *memory,
	      const struct virtio_gpu_rect *rect, u32 *pixels);

#endif
