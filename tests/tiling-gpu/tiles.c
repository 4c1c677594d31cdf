// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <sys/param.h>

#include "must.h"
#include "tiles.h"

#define TILE_BYTES	4096
#define PITCH_ALIGNMENT	512
/* The second plane has so many bytes for each tile, and an eighth of the pitch. */
#define SECOND_BYTES	16
#define SECOND_SHARE	8

static uint32_t tile_rows(uint64_t modifier)
{
	return modifier == TILED ? 8 : 32;
}

/* A tile of the first kind is one strip, and one of the second kind is eight. */
static uint32_t strip_bytes(uint64_t modifier)
{
	return modifier == TILED ? 512 : 16;
}

bool fourcc_can_be_tiled(uint32_t fourcc)
{
	switch (fourcc) {
	case DRM_FORMAT_XRGB8888:
	case DRM_FORMAT_ARGB8888:
	case DRM_FORMAT_XBGR8888:
	case DRM_FORMAT_ABGR8888:
	case DRM_FORMAT_XRGB2101010:
	case DRM_FORMAT_ARGB2101010:
	case DRM_FORMAT_XBGR2101010:
	case DRM_FORMAT_ABGR2101010:
		return true;
	default:
		return false;
	}
}

uint64_t best_modifier(const uint64_t *allowed, uint32_t count)
{
	for (size_t i = 0; i < ARRAY_SIZE(gpu_modifiers); i++)
		for (uint32_t j = 0; j < count; j++)
			if (allowed[j] == gpu_modifiers[i])
				return allowed[j];
	return DRM_FORMAT_MOD_INVALID;
}

uint32_t least_pitch(const struct layout *layout)
{
	return roundup(layout->width * PIXEL_BYTES, PITCH_ALIGNMENT);
}

struct layout lay_out(uint64_t modifier, uint32_t width, uint32_t height)
{
	struct layout layout = { .modifier = modifier, width, height, count_planes(modifier) };

	layout.pitches[0] = least_pitch(&layout) + PITCH_ALIGNMENT;
	if (layout.planes > 1) {
		layout.pitches[1] = layout.pitches[0] / SECOND_SHARE;
		layout.offsets[1] = layout.pitches[0] * roundup(height, tile_rows(modifier));
	}
	return layout;
}

uint64_t layout_size(const struct layout *layout)
{
	uint64_t bands = howmany(layout->height, tile_rows(layout->modifier));
	uint64_t end = layout->offsets[0] +
		       bands * tile_rows(layout->modifier) * layout->pitches[0];

	if (layout->pitches[0] < least_pitch(layout) || layout->pitches[0] % PITCH_ALIGNMENT ||
	    layout->planes > count_planes(layout->modifier))
		return 0;
	if (layout->planes > 1) {
		if (layout->pitches[1] < least_pitch(layout) / SECOND_SHARE)
			return 0;
		end = MAX(end, layout->offsets[1] + bands * layout->pitches[1]);
	}
	return roundup(end, TILE_BYTES);
}

struct piece *list_pieces(const struct layout *layout, size_t *count)
{
	uint32_t rows = tile_rows(layout->modifier), pitch = strip_bytes(layout->modifier);
	uint32_t columns = pitch / PIXEL_BYTES, tile_columns = TILE_BYTES / rows / PIXEL_BYTES;
	size_t strips = (size_t)howmany(layout->width, columns) * howmany(layout->height, rows);
	struct piece *pieces = calloc(2 * strips, sizeof(*pieces)), *next = pieces;

	EXPECT(pieces);
	for (uint32_t y = 0; y < layout->height; y += rows) {
		for (uint32_t x = 0; x < layout->width; x += columns) {
			struct piece strip = {
				x, y,
				MIN(columns, layout->width - x), MIN(rows, layout->height - y),
				layout->offsets[0] + y * layout->pitches[0] +
					x * PIXEL_BYTES * rows,
				pitch,
			};

			if (layout->modifier == TWO_PLANES && x % tile_columns == 0) {
				*next = strip;
				next->height = 1;
				next->offset = layout->offsets[1] + y / rows * layout->pitches[1] +
					       x / tile_columns * SECOND_BYTES;
				next += layout->planes > 1;
				strip.y++;
				strip.height--;
				strip.offset += pitch;
			}
			if (strip.height)
				*next++ = strip;
		}
	}
	*count = next - pieces;
	return pieces;
}
