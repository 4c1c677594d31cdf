/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The linear memory that llvmpipe gets in place of a tiled dma-buf. GL does not say when
 * a shared image changes hands, so a change on either side is found by comparing.
 */
#ifndef SHADOW_H
#define SHADOW_H

#include "tiles.h"

struct shadow {
	/* What llvmpipe imports. */
	int fd;
	uint32_t pitch;

	/* Each side, and what it held when the two last agreed. */
	uint8_t *linear, *old_linear, *tiled, *old_tiled;
	size_t linear_size, tiled_size;
	struct layout written, read;
};

/* Returns NULL if the layout is impossible, or leaves the dma-buf. */
struct shadow *shadow_create(int dmabuf, const struct layout *layout);
void shadow_destroy(struct shadow *shadow);

/* These copy only if that side has changed. llvmpipe must be idle. */
void shadow_from_tiles(struct shadow *shadow);
void shadow_to_tiles(struct shadow *shadow);

#endif
