/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A stand-in for a GPU that tiles, in front of Mesa's software renderers. Those draw into
 * linear memory of their own, and the dma-bufs that processes share hold only tiles.
 *
 * It has two layouts for pixels of 32 bits. Both have the tiles and the sizes of Intel's
 * modifier. The second plane compresses nothing: it holds the first four pixels of each tile,
 * which the first plane then lacks.
 */
#ifndef TILES_H
#define TILES_H

#include <drm_fourcc.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TILED		I915_FORMAT_MOD_X_TILED
#define TWO_PLANES	I915_FORMAT_MOD_Y_TILED_GEN12_RC_CCS
#define PIXEL_BYTES	4

/* Best first. */
static const uint64_t gpu_modifiers[] = { TWO_PLANES, TILED, DRM_FORMAT_MOD_LINEAR };

struct layout {
	uint64_t modifier;
	uint32_t width, height;
	uint32_t planes, pitches[2], offsets[2];
};

/* A rectangle of the picture, whose rows lie evenly spaced in the buffer. */
struct piece {
	uint32_t x, y, width, height;
	uint32_t offset, pitch;
};

static inline bool is_tiled(uint64_t modifier)
{
	return modifier == TILED || modifier == TWO_PLANES;
}

static inline uint32_t count_planes(uint64_t modifier)
{
	return modifier == TWO_PLANES ? 2 : 1;
}

bool fourcc_can_be_tiled(uint32_t fourcc);
/* The best of those, or DRM_FORMAT_MOD_INVALID. */
uint64_t best_modifier(const uint64_t *allowed, uint32_t count);

/* Its pitch is wider than it has to be, so that nobody can have guessed it. */
struct layout lay_out(uint64_t modifier, uint32_t width, uint32_t height);
uint32_t least_pitch(const struct layout *layout);
/* The bytes that the buffer needs, or 0 if there can be no such image. */
uint64_t layout_size(const struct layout *layout);

/* Returns an array to free(), which leaves out what lies in planes that @layout lacks. */
struct piece *list_pieces(const struct layout *layout, size_t *count);

#endif
