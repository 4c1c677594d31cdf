// SPDX-License-Identifier: GPL-2.0-only
/*
 * Arm's frame buffer compression, for 32-bit pixels: 16x16 superblocks with tiled
 * headers and a sparse body. A superblock is one colour, or sixteen raw 4x4 blocks.
 */
#include "afbc.h"

#include "testdev.h"

#define SIDE		16
#define PIXELS		(SIDE * SIDE)
#define PAYLOAD_BYTES	(PIXELS * sizeof(u32))
#define TILE		8	/* superblocks along the side of a tile of headers */
#define SIZE_MASK	0x3f

struct header {
	u32 payload;	/* offset from the first header */
	u32 sizes[3];	/* sixteen of 6 bits; if the first is 0, sizes[1] is the colour */
};

/* A size of 1 stands for a raw block. */
static const u32 all_raw[3] = { 0x41041041, 0x10410410, 0x04104104 };

static u64 tiles_across(const struct image *image)
{
	return DIV_ROUND_UP(image->pitches[0] / sizeof(u32), SIDE * TILE);
}

static u64 num_superblocks(const struct image *image)
{
	return tiles_across(image) * DIV_ROUND_UP(image->height, SIDE * TILE) * TILE * TILE;
}

static u64 body_offset(const struct image *image)
{
	return ALIGN(num_superblocks(image) * sizeof(struct header), PAGE_BYTES);
}

u64 afbc_size(const struct image *image)
{
	return body_offset(image) + num_superblocks(image) * PAYLOAD_BYTES;
}

/* Of the superblock that holds a pixel: tiles in rows, Morton order inside. */
static u64 superblock_index(const struct image *image, u32 x, u32 y)
{
	u64 index = y / (SIDE * TILE) * tiles_across(image) + x / (SIDE * TILE);

	for (u32 bit = SIDE * TILE / 2; bit >= SIDE; bit /= 2)
		index = index << 2 | !!(y & bit) << 1 | !!(x & bit);
	return index;
}

/* Blocks, and the pixels in each, are taken to lie in rows. */
static u32 payload_index(u32 x, u32 y)
{
	return (y % SIDE / 4 * 4 + x % SIDE / 4) * 16 + y % 4 * 4 + x % 4;
}

static void draw_superblock(const struct image *image, struct memory *memory, u32 picture,
			    u32 seed, u32 left, u32 top)
{
	u64 index = superblock_index(image, left, top);
	u32 pixels[PIXELS], packed[PIXELS];
	struct header header = {};

	for (u32 y = top; y < top + SIDE; y++)
		for (u32 x = left; x < left + SIDE; x++)
			pixels[payload_index(x, y)] =
				testdev_pixel(picture, seed, MIN(x, image->width - 1),
					      MIN(y, image->height - 1));
	format_pack(format_find(image->format), pixels, packed, PIXELS);

	if (!memcmp(packed, packed + 1, PAYLOAD_BYTES - sizeof(u32))) {
		header.sizes[1] = packed[0];
	} else {
		header.payload = body_offset(image) + index * PAYLOAD_BYTES;
		memcpy(header.sizes, all_raw, sizeof(all_raw));
		memory_write(memory, (u64)image->offsets[0] + header.payload, packed,
			     PAYLOAD_BYTES);
	}
	memory_write(memory, image->offsets[0] + index * sizeof(header), &header, sizeof(header));
}

void afbc_draw(const struct image *image, struct memory *memory, u32 picture, u32 seed,
	       u32 top, u32 bottom)
{
	for (u32 y = top; y < bottom; y += SIDE)
		for (u32 x = 0; x < image->width; x += SIDE)
			draw_superblock(image, memory, picture, seed, x, y);
}

static u64 read_superblock(const struct image *image, const struct memory *memory, u64 index,
			   u32 *pixels)
{
	const struct format *format = format_find(image->format);
	u32 packed[PIXELS], colour = UNDECODABLE;
	struct header header;

	memory_read(memory, image->offsets[0] + index * sizeof(header), &header, sizeof(header));
	if (!memcmp(header.sizes, all_raw, sizeof(all_raw))) {
		memory_read(memory, (u64)image->offsets[0] + header.payload, packed, PAYLOAD_BYTES);
		format_unpack(format, packed, pixels, PIXELS);
		return sizeof(header) + PAYLOAD_BYTES;
	}
	if (!(header.sizes[0] & SIZE_MASK))
		format_unpack(format, &header.sizes[1], &colour, 1);
	for (u32 i = 0; i < PIXELS; i++)
		pixels[i] = colour;
	return sizeof(header);
}

u64 afbc_read(const struct image *image, const struct memory *memory,
	      const struct virtio_gpu_rect *rect, u32 *pixels)
{
	u32 right = rect->x + rect->width, bottom = rect->y + rect->height, block[PIXELS];
	u64 bytes = 0;

	for (u32 top = rect->y; top < bottom; top = ALIGN(top + 1, SIDE)) {
		for (u32 left = rect->x; left < right; left = ALIGN(left + 1, SIDE)) {
			u32 x_end = MIN(right, ALIGN(left + 1, SIDE));
			u32 y_end = MIN(bottom, ALIGN(top + 1, SIDE));

			bytes += read_superblock(image, memory, superblock_index(image, left, top),
						 block);
			for (u32 y = top; y < y_end; y++)
				for (u32 x = left; x < x_end; x++)
					pixels[(y - rect->y) * rect->width + x - rect->x] =
						block[payload_index(x, y)];
		}
	}
	return bytes;
}
