// SPDX-License-Identifier: GPL-2.0-only
/* Where the bytes of an image lie. */
#include "image.h"

#include "afbc.h"
#include "testdev.h"

#define LINEAR_PITCH_ALIGN	256

#define INTEL_X		"vvvuuuuuuuuu"
#define INTEL_Y		"uuuvvvvvuuuu"
#define INTEL_4		"vvuvuuvvuuuu"
#define APPLE		"vuvuvuvuvuvuuu"
#define NVIDIA		"vvvvuvvuvuuuu"
#define ROWS_64K	"vvvvvvvuuuuuuuuu"
#define ROWS_16X16	"vvvvuuuuuu"

/* Intel's Gen12 control surface has 64 bytes for every four tiles in a row. */
#define CCS_PITCH_RATIO	8
#define CCS_TILE_BYTES	16
#define DCC_RATIO	256
#define NVIDIA_ROWS	128
#define APPLE_TILE	64
#define APPLE_ALIGN	128
#define APPLE_SUBTILE	16
#define APPLE_SUBTILE_BYTES	8

enum extra {
	EXTRA_NONE,
	EXTRA_AFBC,
	EXTRA_CCS,
	EXTRA_DCC,
	EXTRA_APPLE_METADATA,
};

/**
 * struct layout - How a modifier arranges an image
 * @modifier: The modifier.
 * @bits: A byte's address within its tile, highest bit first. Each 'u' is a bit of
 *	its column and each 'v' a bit of its row. Tiles lie in rows.
 * @pitch_align: What the pitch is a multiple of; 0 if it is exactly a row of pixels.
 * @offset_align: What the offset is a multiple of.
 * @extra: What there is besides tiles.
 */
struct layout {
	u64 modifier;
	const char *bits;
	u32 pitch_align, offset_align;
	enum extra extra;
};

static const struct layout layouts[] = {
	{ DRM_FORMAT_MOD_LINEAR, "", 1, 1, EXTRA_NONE },
	{ I915_FORMAT_MOD_X_TILED, INTEL_X, 512, PAGE_BYTES, EXTRA_NONE },
	{ I915_FORMAT_MOD_Y_TILED, INTEL_Y, 128, PAGE_BYTES, EXTRA_NONE },
	{ I915_FORMAT_MOD_4_TILED, INTEL_4, 128, PAGE_BYTES, EXTRA_NONE },
	{ I915_FORMAT_MOD_Y_TILED_GEN12_RC_CCS, INTEL_Y, 512, PAGE_BYTES, EXTRA_CCS },
	{ TESTDEV_MOD_AFBC, "", 1, PAGE_BYTES, EXTRA_AFBC },
	{ TESTDEV_MOD_APPLE_TILED, APPLE, 0, APPLE_ALIGN, EXTRA_NONE },
	{ TESTDEV_MOD_NVIDIA, NVIDIA, 64, 512, EXTRA_NONE },
	/* These have plausible sizes, and contents that only this host understands. */
	{ TESTDEV_MOD_APPLE_COMPRESSED, APPLE, 0, APPLE_ALIGN, EXTRA_APPLE_METADATA },
	{ TESTDEV_MOD_APPLE_INTERCHANGE, ROWS_16X16, 64, APPLE_ALIGN, EXTRA_APPLE_METADATA },
	{ TESTDEV_MOD_AMD_DCC, ROWS_64K, 512, PAGE_BYTES, EXTRA_DCC },
};

static const struct layout any_other = { 0, ROWS_64K, 512, PAGE_BYTES, EXTRA_NONE };

/* A layout's tiles, as applied to the first plane of one image. */
struct tiling {
	u32 column_mask, row_mask;	/* address bits */
	u32 width, height;		/* bytes and rows */
	u32 run;			/* bytes of a row that lie together */
	u64 pitch;
};

static const struct layout *find_layout(u64 modifier)
{
	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++)
		if (layouts[i].modifier == modifier)
			return &layouts[i];
	return &any_other;
}

u32 image_planes(u32 format, u64 modifier)
{
	enum extra extra = find_layout(modifier)->extra;

	return format == DRM_FORMAT_NV12 || extra == EXTRA_CCS || extra == EXTRA_DCC ? 2 : 1;
}

static bool is_small_apple(const struct image *image)
{
	return !strcmp(find_layout(image->modifier)->bits, APPLE) &&
	       MIN(image->width, image->height) < APPLE_TILE;
}

/* Apple's and NVIDIA's tiles lose their top address bits while the image fits in half. */
static const char *tile_bits(const struct image *image)
{
	const char *bits = find_layout(image->modifier)->bits;

	if (is_small_apple(image))
		for (u32 half = APPLE_TILE / 2; half >= MIN(image->width, image->height); half /= 2)
			bits += 2;
	if (image->modifier == TESTDEV_MOD_NVIDIA)
		for (u32 half = NVIDIA_ROWS / 2; *bits == 'v' && half >= image->height; half /= 2)
			bits++;
	return bits;
}

static struct tiling tiling_of(const struct image *image)
{
	struct tiling tiling = {};

	for (const char *bit = tile_bits(image); *bit; bit++) {
		tiling.column_mask = tiling.column_mask << 1 | (*bit == 'u');
		tiling.row_mask = tiling.row_mask << 1 | (*bit == 'v');
	}
	tiling.width = 1u << __builtin_popcount(tiling.column_mask);
	tiling.height = 1u << __builtin_popcount(tiling.row_mask);
	tiling.run = tiling.row_mask & -tiling.row_mask;
	tiling.pitch = ALIGN(image->pitches[0], tiling.width);
	return tiling;
}

static bool is_supported(const struct image *image)
{
	const struct format *format = format_find(image->format);

	if (!format || !image->width || image->width > MAX_DIMENSION || !image->height ||
	    image->height > MAX_DIMENSION || image->modifier == DRM_FORMAT_MOD_INVALID)
		return false;
	return image->modifier == DRM_FORMAT_MOD_LINEAR || format->cpp == sizeof(u32);
}

static u32 min_pitch(const struct image *image, u32 plane)
{
	enum extra extra = find_layout(image->modifier)->extra;
	u32 cpp = format_find(image->format)->cpp;

	if (!plane)
		return ALIGN(image->width, extra == EXTRA_AFBC ? 128 : 1) * cpp;
	if (image->format == DRM_FORMAT_NV12)
		return ALIGN(image->width, 2);
	/* The pitch of DCC is in pixels. */
	return image->pitches[0] / (extra == EXTRA_DCC ? cpp : CCS_PITCH_RATIO);
}

static u64 power_of_two_above(u32 value)
{
	u64 power = 1;

	while (power < value)
		power *= 2;
	return power;
}

static u64 apple_subtiles(u32 pixels)
{
	return power_of_two_above(DIV_ROUND_UP(pixels, APPLE_SUBTILE));
}

static u64 plane_size(const struct image *image, u32 plane)
{
	enum extra extra = find_layout(image->modifier)->extra;
	struct tiling tiling = tiling_of(image);
	u64 pitch = image->pitches[plane], rows = ALIGN(image->height, tiling.height);
	u64 body = tiling.pitch * rows;

	if (image->modifier == DRM_FORMAT_MOD_LINEAR)
		return pitch * ((image->height - 1) / (plane ? 2 : 1)) + min_pitch(image, plane);
	if (extra == EXTRA_AFBC)
		return afbc_size(image);
	if (plane && extra == EXTRA_DCC)
		return DIV_ROUND_UP(pitch * rows * sizeof(u32), DCC_RATIO);
	if (plane)
		return pitch * rows / (extra == EXTRA_CCS ? tiling.height : 1);
	if (is_small_apple(image))
		body = ALIGN(power_of_two_above(pitch) * power_of_two_above(image->height),
			     APPLE_ALIGN);
	if (extra == EXTRA_APPLE_METADATA)
		return body + apple_subtiles(image->width) * apple_subtiles(image->height) *
			      APPLE_SUBTILE_BYTES;
	return body;
}

u64 image_lay_out(struct image *image)
{
	const struct layout *layout = find_layout(image->modifier);
	bool linear = image->modifier == DRM_FORMAT_MOD_LINEAR;
	u64 end = 0;

	if (!is_supported(image))
		return 0;
	image->num_planes = image->num_planes ?: image_planes(image->format, image->modifier);
	memset(image->pitches, 0, sizeof(image->pitches));
	memset(image->offsets, 0, sizeof(image->offsets));

	for (u32 plane = 0; plane < image->num_planes; plane++) {
		u32 align = linear ? LINEAR_PITCH_ALIGN : plane ? 1 : layout->pitch_align ?: 1;

		image->pitches[plane] = ALIGN(min_pitch(image, plane), align);
		image->offsets[plane] = ALIGN(end, PAGE_BYTES);
		end = image->offsets[plane] + plane_size(image, plane);
		if (linear)
			end += image->pitches[plane] - min_pitch(image, plane);
	}
	return end;
}

const char *image_check(const struct image *image, u64 size)
{
	const struct layout *layout = find_layout(image->modifier);
	u64 ends[VIRTIO_NEPTUNE_MAX_PLANES];

	if (!is_supported(image))
		return "the format, modifier or size is not supported";
	if (image->num_planes < image_planes(image->format, image->modifier) ||
	    image->num_planes > VIRTIO_NEPTUNE_MAX_PLANES)
		return "the number of planes is wrong";
	if (layout->pitch_align ? image->pitches[0] % layout->pitch_align :
				  image->pitches[0] != min_pitch(image, 0))
		return "the pitch does not suit the modifier";
	if (image->offsets[0] % layout->offset_align)
		return "the offset is misaligned";

	for (u32 plane = 0; plane < VIRTIO_NEPTUNE_MAX_PLANES; plane++) {
		if (plane >= image->num_planes) {
			if (image->pitches[plane] || image->offsets[plane])
				return "an unused plane is not zero";
			continue;
		}
		if (image->pitches[plane] < min_pitch(image, plane))
			return "a pitch is too small";
		ends[plane] = image->offsets[plane] + plane_size(image, plane);
		if (ends[plane] > size)
			return "a plane does not fit in the resource";
		for (u32 other = 0; other < plane; other++)
			if (image->offsets[plane] < ends[other] &&
			    image->offsets[other] < ends[plane])
				return "planes overlap";
	}
	return NULL;
}

/* Spreads the low bits of @value over the set bits of @mask. */
static u32 deposit(u32 value, u32 mask)
{
	u32 result = 0;

	for (; mask; mask &= mask - 1, value >>= 1)
		if (value & 1)
			result |= mask & -mask;
	return result;
}

static void access_bytes(struct memory *memory, u64 offset, u8 *bytes, u32 size, bool write)
{
	if (write)
		memory_write(memory, offset, bytes, size);
	else
		memory_read(memory, offset, bytes, size);
}

/* Reads or writes @size bytes of a row of the first plane, from byte @column on. */
static void access_row(const struct image *image, const struct tiling *tiling,
		       struct memory *memory, u32 column, u32 y, void *row, u32 size, bool write)
{
	u64 tile_size = tiling->width * tiling->height;
	u64 tile = image->offsets[0] + y / tiling->height * tiling->height * tiling->pitch +
		   column / tiling->width * tile_size + deposit(y, tiling->row_mask);
	u32 inside = deposit(column, tiling->column_mask);
	u8 *bytes = row;

	while (size) {
		u32 length = tiling->run ? MIN(size, tiling->run - (inside & (tiling->run - 1))) :
					   size;

		access_bytes(memory, tile + inside, bytes, length, write);
		bytes += length;
		size -= length;
		/* With the row bits set, a carry ripples through them. */
		inside = ((inside | tiling->row_mask) + length) & tiling->column_mask;
		if (!inside)
			tile += tile_size;
	}
}

static u64 chroma_row(const struct image *image, u32 y)
{
	return image->offsets[1] + (u64)image->pitches[1] * (y / 2);
}

/* Each pair of chroma samples comes from the top left pixel of its four. */
static void draw_nv12_row(const struct image *image, struct memory *memory, u32 y,
			  const u32 *pixels)
{
	u8 luma[MAX_DIMENSION], chroma[MAX_DIMENSION], yuv[3];

	for (u32 x = 0; x < image->width; x++) {
		rgb_to_yuv(pixels[x], yuv);
		luma[x] = yuv[0];
		if (x % 2 == 0)
			memcpy(chroma + x, yuv + 1, 2);
	}
	memory_write(memory, image->offsets[0] + (u64)image->pitches[0] * y, luma, image->width);
	if (y % 2 == 0)
		memory_write(memory, chroma_row(image, y), chroma, ALIGN(image->width, 2));
}

static u64 read_nv12_row(const struct image *image, const struct memory *memory, u32 left, u32 y,
			 u32 width, u32 *pixels)
{
	u32 start = left & ~1, size = ALIGN(left + width, 2) - start;
	u8 luma[MAX_DIMENSION], chroma[MAX_DIMENSION];

	memory_read(memory, image->offsets[0] + (u64)image->pitches[0] * y + left, luma, width);
	memory_read(memory, chroma_row(image, y) + start, chroma, size);
	for (u32 x = 0; x < width; x++) {
		const u8 *pair = chroma + ((left + x) & ~1) - start;

		pixels[x] = yuv_to_rgb(luma[x], pair[0], pair[1]);
	}
	return width + (y % 2 ? 0 : size);
}

/* Only zero is taken to mean that a tile is not compressed. */
static u64 apply_ccs(const struct image *image, const struct memory *memory,
		     const struct tiling *tiling, u32 left, u32 y, u32 width, u32 *pixels)
{
	static const u8 uncompressed[CCS_TILE_BYTES];
	u64 row = image->offsets[1] + (u64)image->pitches[1] * (y / tiling->height), bytes = 0;
	u32 tile_pixels = tiling->width / sizeof(u32);

	for (u32 x = left, end; x < left + width; x = end) {
		u8 state[CCS_TILE_BYTES];

		end = MIN(left + width, ALIGN(x + 1, tile_pixels));
		memory_read(memory, row + x / tile_pixels * sizeof(state), state, sizeof(state));
		bytes += sizeof(state);
		if (memcmp(state, uncompressed, sizeof(state)))
			while (x < end)
				pixels[x++ - left] = UNDECODABLE;
	}
	return y % tiling->height ? 0 : bytes;
}

void image_draw(const struct image *image, struct memory *memory, u32 picture, u32 seed,
		u32 top, u32 bottom)
{
	const struct format *format = format_find(image->format);
	enum extra extra = find_layout(image->modifier)->extra;
	struct tiling tiling = tiling_of(image);
	u64 bytes[MAX_DIMENSION];
	u32 pixels[MAX_DIMENSION];

	if (extra == EXTRA_AFBC) {
		afbc_draw(image, memory, picture, seed, top, bottom);
		return;
	}
	if (extra == EXTRA_CCS)
		memory_fill(memory, image->offsets[1], plane_size(image, 1), 0);

	for (u32 y = top; y < bottom; y++) {
		bool changed = y == top || picture != TESTDEV_PICTURE_FRAME;

		for (u32 x = 0; changed && x < image->width; x++)
			pixels[x] = testdev_pixel(picture, seed, x, y);
		if (image->format == DRM_FORMAT_NV12) {
			draw_nv12_row(image, memory, y, pixels);
			continue;
		}
		if (changed)
			format_pack(format, pixels, bytes, image->width);
		access_row(image, &tiling, memory, 0, y, bytes, image->width * format->cpp, true);
	}
}

u64 image_read(const struct image *image, const struct memory *memory,
	       const struct virtio_gpu_rect *rect, u32 *pixels)
{
	const struct format *format = format_find(image->format);
	enum extra extra = find_layout(image->modifier)->extra;
	struct tiling tiling = tiling_of(image);
	u64 bytes[MAX_DIMENSION];
	u64 total = 0;

	if (extra == EXTRA_AFBC)
		return afbc_read(image, memory, rect, pixels);

	for (u32 y = rect->y; y < rect->y + rect->height; y++, pixels += rect->width) {
		if (image->format == DRM_FORMAT_NV12) {
			total += read_nv12_row(image, memory, rect->x, y, rect->width, pixels);
			continue;
		}
		access_row(image, &tiling, (struct memory *)memory, rect->x * format->cpp, y, bytes,
			   rect->width * format->cpp, false);
		format_unpack(format, bytes, pixels, rect->width);
		total += rect->width * format->cpp;
		if (extra == EXTRA_CCS)
			total += apply_ccs(image, memory, &tiling, rect->x, y, rect->width, pixels);
	}
	return total;
}
