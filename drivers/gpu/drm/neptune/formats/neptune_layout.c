// SPDX-License-Identifier: GPL-2.0-only

#include <kunit/visibility.h>
#include <linux/align.h>
#include <linux/bitfield.h>
#include <linux/errno.h>
#include <linux/export.h>
#include <linux/log2.h>
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/sizes.h>
#include <linux/string.h>

#include <drm/drm_fourcc.h>

#include "compat/neptune_compat.h"
#include "formats/neptune_layout.h"

/**
 * DOC: Image layouts
 *
 * Each family of modifiers has one function that describes a plane, after
 * ``drm_fourcc.h``. Computing a layout and checking one both walk over those
 * descriptions, so the two cannot disagree.
 *
 * Nothing here can overflow: a size is at most a 32-bit pitch times a padded
 * height of little more than NEPTUNE_LAYOUT_MAX_DIM, and is kept in 64 bits.
 */

#define MODIFIER_VALUE		GENMASK_ULL(55, 0)

/* Host GPUs import linear images with such pitches, and planes at such offsets. */
#define LINEAR_PITCH_ALIGN	256
#define PLANE_OFFSET_ALIGN	SZ_4K
/* NVIDIA's driver gives each plane of a YUV image whole pages of this size. */
#define NVIDIA_PLANE_ALIGN	SZ_64K

#define F(name) DRM_FORMAT_##name

/* drm_format_info() warns about any other value, and has no quiet twin for modules. */
static const u32 core_formats[] = {
	F(XRGB8888), F(XBGR8888), F(RGBX8888), F(BGRX8888),
	F(ARGB8888), F(ABGR8888), F(RGBA8888), F(BGRA8888),
	F(XRGB2101010), F(XBGR2101010), F(RGBX1010102), F(BGRX1010102),
	F(ARGB2101010), F(ABGR2101010), F(RGBA1010102), F(BGRA1010102),
	F(XRGB16161616F), F(XBGR16161616F), F(ARGB16161616F), F(ABGR16161616F),
	F(XRGB16161616), F(XBGR16161616), F(ARGB16161616), F(ABGR16161616),
	F(AXBXGXRX106106106106), F(RGB888), F(BGR888), F(RGB565), F(BGR565), F(RGB332), F(BGR233),
	F(XRGB4444), F(XBGR4444), F(RGBX4444), F(BGRX4444),
	F(ARGB4444), F(ABGR4444), F(RGBA4444), F(BGRA4444),
	F(XRGB1555), F(XBGR1555), F(RGBX5551), F(BGRX5551),
	F(ARGB1555), F(ABGR1555), F(RGBA5551), F(BGRA5551),
	F(RGB565_A8), F(BGR565_A8), F(RGB888_A8), F(BGR888_A8),
	F(XRGB8888_A8), F(XBGR8888_A8), F(RGBX8888_A8), F(BGRX8888_A8),
	F(C1), F(C2), F(C4), F(C8), F(D1), F(D2), F(D4), F(D8),
	F(R1), F(R2), F(R4), F(R8), F(R10), F(R12),
	F(NV12), F(NV21), F(NV16), F(NV61), F(NV24), F(NV42), F(NV15), F(NV20), F(NV30),
	F(P010), F(P012), F(P016), F(P030), F(P210), F(Q410), F(Q401),
	F(YUV410), F(YVU410), F(YUV411), F(YVU411), F(YUV420), F(YVU420),
	F(YUV422), F(YVU422), F(YUV444), F(YVU444),
	F(YUYV), F(YVYU), F(UYVY), F(VYUY), F(XYUV8888), F(VUY888), F(AYUV),
	F(Y210), F(Y212), F(Y216), F(Y410), F(Y412), F(Y416),
	F(XVYU2101010), F(XVYU12_16161616), F(XVYU16161616),
	F(Y0L0), F(X0L0), F(Y0L2), F(X0L2), F(VUY101010), F(YUV420_8BIT), F(YUV420_10BIT),
	NEPTUNE_NEWER_FORMATS(F)
};

/**
 * struct plane - One plane of an image, and what its family demands of it
 * @layout: The image. Pitches of earlier planes are valid.
 * @info: Its format.
 * @index: The plane; auxiliary ones follow the format's own.
 * @width: Samples in a row; for an auxiliary plane, pixels.
 * @height: Rows of samples; for an auxiliary plane, of pixels.
 * @cpp: Bytes in a sample; for an auxiliary plane, in a pixel.
 * @pitch: The plane's pitch.
 * @min_pitch: Out: the smallest pitch, before alignment.
 * @max_pitch: Out: the largest pitch.
 * @pitch_align: Out: a power of two that divides the pitch.
 * @offset_align: Out: a power of two that divides the offset.
 * @buffer_align: Out: a power of two that divides the size of the buffer.
 * @size: Out: bytes that the plane takes with @pitch.
 * @padded_size: Out: bytes to give a new one, where some driver wants more than @size.
 */
struct plane {
	const struct drm_neptune_layout *layout;
	const struct drm_format_info *info;
	unsigned int index;
	u32 width, height, cpp, pitch;
	u32 min_pitch, max_pitch;
	u32 pitch_align, offset_align, buffer_align;
	u64 size, padded_size;
};

/**
 * struct family - Modifiers that share their arithmetic
 * @knows: Whether a modifier belongs to the family.
 * @planes: Number of planes, or -EINVAL if the modifier cannot hold the format.
 * @describe: Fills in what differs from a plane with no rules.
 * @chip_dependent: @describe gives only lower bounds.
 */
struct family {
	bool (*knows)(u64 modifier);
	int (*planes)(const struct drm_format_info *info, u64 modifier);
	void (*describe)(struct plane *plane);
	bool chip_dependent;
};

/* Tiles are counted in bytes, so they hold only samples that divide them. */
static int tiled_planes(const struct drm_format_info *info, u64 modifier)
{
	for (int i = 0; i < info->num_planes; i++)
		if (!is_power_of_2(info->cpp[i]) || info->block_w[i] > 1)
			return -EINVAL;

	return info->num_planes;
}

static void describe_tiles(struct plane *plane, u32 tile_bytes, u32 tile_rows)
{
	plane->pitch_align = tile_bytes;
	plane->offset_align = tile_bytes * tile_rows;
	plane->size = (u64)plane->pitch * ALIGN(plane->height, tile_rows);
}

/* Rows in a tile of so many bytes that is square, or else twice as wide as high. */
static u32 square_tile_rows(u32 tile_size, u32 cpp)
{
	return 1U << (ilog2(tile_size / cpp) / 2);
}

static bool linear_knows(u64 modifier)
{
	return modifier == DRM_FORMAT_MOD_LINEAR;
}

static int linear_planes(const struct drm_format_info *info, u64 modifier)
{
	return info->char_per_block[0] ? info->num_planes : -EINVAL;
}

static void linear_describe(struct plane *plane)
{
	u32 block_w = drm_format_info_block_width(plane->info, plane->index);
	u32 block_h = drm_format_info_block_height(plane->info, plane->index);

	plane->min_pitch = drm_format_info_min_pitch(plane->info, plane->index,
						     roundup(plane->width, block_w));
	plane->size = (u64)plane->pitch * rounddown(plane->height - 1, block_h) +
		      plane->min_pitch * block_h;

	plane->padded_size = (u64)plane->pitch * roundup(plane->height, block_h);
	if (plane->info->num_planes > 1)
		plane->padded_size = ALIGN(plane->padded_size, NVIDIA_PLANE_ALIGN);
}

#define INTEL_TILE_SIZE		SZ_4K
#define INTEL_Y_TILE_BYTES	128
#define INTEL_Y_TILE_ROWS	32
#define INTEL_CACHE_LINE	64
#define INTEL_CCS_SPAN		(4 * INTEL_Y_TILE_BYTES)
#define INTEL_GEN9_CCS_WIDTH	1024
#define INTEL_GEN9_CCS_HEIGHT	512
#define INTEL_CLEAR_COLOR_SIZE	32

enum intel_trait {
	INTEL_X		= BIT(0),	/* 512 bytes by 8 rows */
	INTEL_Y		= BIT(1),	/* 128 bytes by 32 rows, as Tile 4 is too */
	INTEL_YF	= BIT(2),	/* the shape depends on the sample size */
	INTEL_GEN9_CCS	= BIT(3),	/* a tiled control plane */
	INTEL_GEN12_CCS	= BIT(4),	/* a linear control plane for each plane */
	INTEL_SPAN	= BIT(5),	/* rows are whole groups of four tiles */
	INTEL_RGB	= BIT(6),	/* render compression */
	INTEL_CC	= BIT(7),	/* the last plane holds the clear colour */
	INTEL_CC_PITCH	= BIT(8),	/* and its pitch is not ignored */
	INTEL_64K	= BIT(9),	/* the buffer is whole 64 KiB pages */
};

#define INTEL(name)	(I915_FORMAT_MOD_##name & MODIFIER_VALUE)
#define INTEL_VALUE_YF		3
#define INTEL_VALUE_YF_CCS	5
#define INTEL_FLAT	(INTEL_Y | INTEL_SPAN)
#define INTEL_AUX	(INTEL_Y | INTEL_SPAN | INTEL_GEN12_CCS)

static const u16 intel_traits[] = {
	[INTEL(X_TILED)] = INTEL_X,
	[INTEL(Y_TILED)] = INTEL_Y,
	[INTEL_VALUE_YF] = INTEL_YF,
	[INTEL(Y_TILED_CCS)] = INTEL_Y | INTEL_GEN9_CCS | INTEL_RGB,
	[INTEL_VALUE_YF_CCS] = INTEL_YF | INTEL_GEN9_CCS | INTEL_RGB,
	[INTEL(Y_TILED_GEN12_RC_CCS)] = INTEL_AUX | INTEL_RGB,
	[INTEL(Y_TILED_GEN12_MC_CCS)] = INTEL_AUX,
	[INTEL(Y_TILED_GEN12_RC_CCS_CC)] = INTEL_AUX | INTEL_RGB | INTEL_CC | INTEL_CC_PITCH,
	[INTEL(4_TILED)] = INTEL_Y,
	[INTEL(4_TILED_DG2_RC_CCS)] = INTEL_FLAT | INTEL_RGB,
	[INTEL(4_TILED_DG2_MC_CCS)] = INTEL_FLAT,
	[INTEL(4_TILED_DG2_RC_CCS_CC)] = INTEL_FLAT | INTEL_RGB | INTEL_CC | INTEL_CC_PITCH,
	[INTEL(4_TILED_MTL_RC_CCS)] = INTEL_AUX | INTEL_RGB,
	[INTEL(4_TILED_MTL_MC_CCS)] = INTEL_AUX,
	[INTEL(4_TILED_MTL_RC_CCS_CC)] = INTEL_AUX | INTEL_RGB | INTEL_CC,
	[INTEL(4_TILED_LNL_CCS)] = INTEL_Y,
	[INTEL(4_TILED_BMG_CCS)] = INTEL_Y | INTEL_64K,
};

static bool intel_knows(u64 modifier)
{
	u64 value = modifier & MODIFIER_VALUE;

	return fourcc_mod_is_vendor(modifier, INTEL) && value && value < ARRAY_SIZE(intel_traits);
}

static int intel_planes(const struct drm_format_info *info, u64 modifier)
{
	u32 traits = intel_traits[modifier & MODIFIER_VALUE];
	int planes = tiled_planes(info, modifier);

	if (planes < 0 || (traits & INTEL_RGB && (info->is_yuv || planes > 1)))
		return -EINVAL;
	if (traits & INTEL_GEN9_CCS && (info->cpp[0] != 4 || info->depth == 30))
		return -EINVAL;

	if (traits & (INTEL_GEN9_CCS | INTEL_GEN12_CCS))
		planes *= 2;
	if (traits & INTEL_CC)
		planes++;

	return planes <= DRM_NEPTUNE_MAX_PLANES ? planes : -EINVAL;
}

static void intel_describe_main(struct plane *plane, u32 traits)
{
	u32 tile_bytes = INTEL_Y_TILE_BYTES;

	if (traits & INTEL_X)
		tile_bytes = 512;
	else if (traits & INTEL_YF)
		tile_bytes = INTEL_TILE_SIZE / square_tile_rows(INTEL_TILE_SIZE, plane->cpp);

	describe_tiles(plane, tile_bytes, INTEL_TILE_SIZE / tile_bytes);
	if (traits & INTEL_SPAN)
		plane->pitch_align = INTEL_CCS_SPAN;
	if (traits & INTEL_64K)
		plane->buffer_align = SZ_64K;
}

static void intel_describe(struct plane *plane)
{
	const struct drm_neptune_layout *layout = plane->layout;
	u32 traits = intel_traits[layout->modifier & MODIFIER_VALUE];

	if (plane->index < plane->info->num_planes) {
		intel_describe_main(plane, traits);
	} else if (traits & INTEL_CC && plane->index == layout->num_planes - 1) {
		plane->min_pitch = 0;
		plane->pitch_align = traits & INTEL_CC_PITCH ? INTEL_CACHE_LINE : 1;
		plane->offset_align = INTEL_CACHE_LINE;
		plane->size = INTEL_CLEAR_COLOR_SIZE;
	} else if (traits & INTEL_GEN9_CCS) {
		plane->min_pitch = DIV_ROUND_UP(plane->width, INTEL_GEN9_CCS_WIDTH) *
				   INTEL_Y_TILE_BYTES;
		plane->height = DIV_ROUND_UP(plane->height, INTEL_GEN9_CCS_HEIGHT) *
				INTEL_Y_TILE_ROWS;
		describe_tiles(plane, INTEL_Y_TILE_BYTES, INTEL_Y_TILE_ROWS);
	} else {
		unsigned int covered = plane->index - plane->info->num_planes;
		u32 rows = drm_format_info_plane_height(plane->info, layout->height, covered);

		plane->min_pitch = layout->pitches[covered] / INTEL_CCS_SPAN * INTEL_CACHE_LINE;
		plane->max_pitch = plane->min_pitch;
		plane->offset_align = INTEL_CACHE_LINE;
		plane->size = (u64)plane->pitch * DIV_ROUND_UP(rows, INTEL_Y_TILE_ROWS);
	}
}

#define AMD_RESERVED		GENMASK_ULL(55, 36)
#define AMD_DCC_RATIO		256

/* Bytes in a swizzle block, or 0 if the mode is not one of a 2D image. */
static u32 amd_block_size(u64 modifier)
{
	static const u32 gfx9[] = { SZ_256, SZ_4K, SZ_64K, 0, SZ_64K, SZ_4K, SZ_64K, SZ_256K };
	static const u32 gfx12[] = { 0, SZ_256, SZ_4K, SZ_64K, SZ_256K };
	u32 tile = AMD_FMT_MOD_GET(TILE, modifier);

	switch (AMD_FMT_MOD_GET(TILE_VERSION, modifier)) {
	case AMD_FMT_MOD_TILE_VER_GFX9 ... AMD_FMT_MOD_TILE_VER_GFX11:
		/* The two low bits choose the order within the block. */
		return tile ? gfx9[tile / 4] : 0;
	case AMD_FMT_MOD_TILE_VER_GFX12:
		return tile < ARRAY_SIZE(gfx12) ? gfx12[tile] : 0;
	default:
		return 0;
	}
}

static bool amd_knows(u64 modifier)
{
	return IS_AMD_FMT_MOD(modifier) && !(modifier & AMD_RESERVED) && amd_block_size(modifier);
}

static int amd_planes(const struct drm_format_info *info, u64 modifier)
{
	int planes = tiled_planes(info, modifier);

	/* GFX12 keeps DCC out of sight; planar formats fold it into each plane. */
	if (planes != 1 || !AMD_FMT_MOD_GET(DCC, modifier) ||
	    AMD_FMT_MOD_GET(TILE_VERSION, modifier) == AMD_FMT_MOD_TILE_VER_GFX12)
		return planes;

	return AMD_FMT_MOD_GET(DCC_RETILE, modifier) ? 3 : 2;
}

static void amd_describe(struct plane *plane)
{
	u32 block_size = amd_block_size(plane->layout->modifier);
	u32 rows = square_tile_rows(block_size, plane->cpp);

	if (plane->index < plane->info->num_planes) {
		describe_tiles(plane, block_size / rows, rows);
		return;
	}

	/* DCC has a pitch in pixels, and blocks of at least a page. */
	plane->min_pitch = plane->width;
	plane->offset_align = SZ_4K;
	plane->size = DIV_ROUND_UP_ULL((u64)plane->pitch * plane->height * plane->cpp,
				       AMD_DCC_RATIO);
}

#define AFBC_KNOWN_BITS		GENMASK_ULL(12, 0)
#define AFBC_BLOCK_PIXELS	256
#define AFBC_HEADER_SIZE	16
#define AFBC_HEADER_ALIGN	64
#define AFBC_PAYLOAD_ALIGN	128
/* Mali GPUs render so many rows at a time, whatever the shape of a superblock. */
#define AFBC_RENDER_ROWS	16U

static bool afbc_knows(u64 modifier)
{
	u32 shape = modifier & AFBC_FORMAT_MOD_BLOCK_SIZE_MASK;

	return (modifier & ~AFBC_KNOWN_BITS) == DRM_FORMAT_MOD_ARM_AFBC(0) &&
	       shape && shape <= AFBC_FORMAT_MOD_BLOCK_SIZE_32x8_64x4;
}

/* Bits in a sample, or 0 if AFBC cannot hold the format. */
static u32 afbc_bpp(const struct drm_format_info *info, int plane)
{
	switch (info->format) {
	case DRM_FORMAT_YUV420_8BIT:
		return 12;
	case DRM_FORMAT_YUV420_10BIT:
		return 15;
	case DRM_FORMAT_VUY101010:
		return 30;
	default:
		return info->block_w[plane] > 1 ? 0 : info->cpp[plane] * BITS_PER_BYTE;
	}
}

static int afbc_planes(const struct drm_format_info *info, u64 modifier)
{
	if ((modifier & AFBC_FORMAT_MOD_BLOCK_SIZE_MASK) == AFBC_FORMAT_MOD_BLOCK_SIZE_32x8_64x4 &&
	    (!info->is_yuv || info->num_planes == 1))
		return -EINVAL;
	if (modifier & AFBC_FORMAT_MOD_YTR && info->is_yuv)
		return -EINVAL;

	return afbc_bpp(info, 0) ? info->num_planes : -EINVAL;
}

static u64 afbc_size(u64 pixels, u32 bpp, u32 body_align)
{
	u64 blocks = pixels / AFBC_BLOCK_PIXELS;

	return ALIGN(blocks * AFBC_HEADER_SIZE, body_align) +
	       blocks * ALIGN(AFBC_BLOCK_PIXELS / BITS_PER_BYTE * bpp, AFBC_PAYLOAD_ALIGN);
}

static void afbc_describe(struct plane *plane)
{
	u64 modifier = plane->layout->modifier;
	u32 shape = modifier & AFBC_FORMAT_MOD_BLOCK_SIZE_MASK;
	u32 bpp = afbc_bpp(plane->info, plane->index);
	u32 block_w, block_h, rows, group = 1;
	u64 columns;

	if (shape == AFBC_FORMAT_MOD_BLOCK_SIZE_32x8_64x4)
		shape = plane->index ? AFBC_FORMAT_MOD_BLOCK_SIZE_64x4 :
				       AFBC_FORMAT_MOD_BLOCK_SIZE_32x8;
	block_w = 8 << shape;
	block_h = AFBC_BLOCK_PIXELS / block_w;

	plane->offset_align = AFBC_HEADER_ALIGN;
	if (modifier & AFBC_FORMAT_MOD_TILED) {
		group = bpp <= 32 ? 8 : 4;
		plane->offset_align = SZ_4K;
	}

	/* Some decoders take the width from the pitch, so count all that it spans. */
	columns = ALIGN(div_u64((u64)plane->pitch * BITS_PER_BYTE, bpp), block_w * group);
	rows = ALIGN(plane->height, block_h * group);

	plane->min_pitch = ALIGN(plane->width, block_w * group) * bpp / BITS_PER_BYTE;
	plane->size = afbc_size(columns * rows, bpp, plane->offset_align);
	plane->padded_size = afbc_size(columns * ALIGN(rows, AFBC_RENDER_ROWS), bpp,
				       max_t(u32, plane->offset_align, AFBC_PAYLOAD_ALIGN));
}

#define APPLE_TILE_SIZE		SZ_16K
#define APPLE_ALIGN		128
#define APPLE_SUBTILE		16
#define APPLE_SUBTILE_METADATA	8

static bool apple_knows(u64 modifier)
{
	return modifier == DRM_FORMAT_MOD_APPLE_GPU_TILED ||
	       modifier == DRM_FORMAT_MOD_APPLE_GPU_TILED_COMPRESSED;
}

static u32 apple_subtiles(u32 samples)
{
	return roundup_pow_of_two(DIV_ROUND_UP(samples, APPLE_SUBTILE));
}

static void apple_describe(struct plane *plane)
{
	u32 rows = square_tile_rows(APPLE_TILE_SIZE, plane->cpp);

	plane->max_pitch = plane->min_pitch;
	plane->offset_align = APPLE_ALIGN;

	/* An image that is narrower or lower than a tile has smaller tiles. */
	if (plane->min_pitch < APPLE_TILE_SIZE / rows || plane->height < rows)
		plane->size = ALIGN(roundup_pow_of_two(plane->min_pitch) *
				    roundup_pow_of_two(plane->height), APPLE_ALIGN);
	else
		plane->size = (u64)ALIGN(plane->min_pitch, APPLE_TILE_SIZE / rows) *
			      ALIGN(plane->height, rows);

	if (plane->layout->modifier == DRM_FORMAT_MOD_APPLE_GPU_TILED_COMPRESSED)
		plane->size += apple_subtiles(plane->width) * apple_subtiles(plane->height) *
			       APPLE_SUBTILE_METADATA;
}

#define NVIDIA_LOG2_GOBS	GENMASK_ULL(3, 0)
#define NVIDIA_MAX_LOG2_GOBS	5
#define NVIDIA_GENERATION	GENMASK_ULL(21, 20)
#define NVIDIA_GENERATION_G80	1
#define NVIDIA_GENERATION_LAST	2
#define NVIDIA_PARAMETERS	(NVIDIA_LOG2_GOBS | GENMASK_ULL(27, 12))
#define NVIDIA_GOB_BYTES	64

static bool nvidia_knows(u64 modifier)
{
	return (modifier & ~NVIDIA_PARAMETERS) == DRM_FORMAT_MOD_NVIDIA_16BX2_BLOCK(0) &&
	       FIELD_GET(NVIDIA_LOG2_GOBS, modifier) <= NVIDIA_MAX_LOG2_GOBS &&
	       FIELD_GET(NVIDIA_GENERATION, modifier) <= NVIDIA_GENERATION_LAST;
}

static void nvidia_describe(struct plane *plane)
{
	u64 modifier = plane->layout->modifier;
	u32 gob_rows = FIELD_GET(NVIDIA_GENERATION, modifier) == NVIDIA_GENERATION_G80 ? 4 : 8;
	u32 rows = gob_rows << FIELD_GET(NVIDIA_LOG2_GOBS, modifier);

	plane->padded_size = (u64)plane->pitch * ALIGN(plane->height, rows);
	if (plane->info->num_planes > 1)
		plane->padded_size = ALIGN(plane->padded_size, NVIDIA_PLANE_ALIGN);

	/* NVIDIA's driver shrinks the block of a low image, and keeps the modifier. */
	while (rows > gob_rows && plane->height <= rows / 2)
		rows /= 2;

	describe_tiles(plane, NVIDIA_GOB_BYTES, rows);
	plane->offset_align = NVIDIA_GOB_BYTES * gob_rows;
}

static const struct family families[] = {
	{ linear_knows,	linear_planes,	linear_describe },
	{ intel_knows,	intel_planes,	intel_describe },
	{ amd_knows,	amd_planes,	amd_describe, .chip_dependent = true },
	{ afbc_knows,	afbc_planes,	afbc_describe },
	{ apple_knows,	tiled_planes,	apple_describe },
	{ nvidia_knows,	tiled_planes,	nvidia_describe },
};

static const struct family *find_family(u64 modifier)
{
	for (size_t i = 0; i < ARRAY_SIZE(families); i++)
		if (families[i].knows(modifier))
			return &families[i];

	return NULL;
}

static const struct drm_format_info *find_format(u32 format)
{
	for (size_t i = 0; i < ARRAY_SIZE(core_formats); i++)
		if (core_formats[i] == format)
			return drm_format_info(format);

	return NULL;
}

static struct plane describe_plane(const struct drm_neptune_layout *layout, unsigned int index)
{
	const struct family *family = find_family(layout->modifier);
	const struct drm_format_info *info = drm_format_info(layout->format);
	unsigned int sampled = index < info->num_planes ? index : 0;
	struct plane plane = {
		.layout = layout,
		.info = info,
		.index = index,
		.width = drm_format_info_plane_width(info, layout->width, sampled),
		.height = drm_format_info_plane_height(info, layout->height, sampled),
		.cpp = info->cpp[sampled],
		.pitch = layout->pitches[index],
		.max_pitch = U32_MAX,
		.pitch_align = 1,
		.offset_align = 1,
		.buffer_align = 1,
		.size = 1,
	};

	if (family) {
		plane.min_pitch = plane.width * plane.cpp;
		family->describe(&plane);
	}

	return plane;
}

static bool dimensions_valid(const struct drm_neptune_layout *layout)
{
	return in_range(layout->width, 1, NEPTUNE_LAYOUT_MAX_DIM) &&
	       in_range(layout->height, 1, NEPTUNE_LAYOUT_MAX_DIM);
}

/**
 * neptune_layout_planes() - Count the planes of an image
 * @format: Any 32-bit value.
 * @modifier: Any 64-bit value.
 *
 * Return: The number of planes, auxiliary ones included; -EOPNOTSUPP for an
 * unknown modifier; or -EINVAL for an unknown format, DRM_FORMAT_MOD_INVALID, or
 * a format that the modifier cannot hold.
 */
int neptune_layout_planes(u32 format, u64 modifier)
{
	const struct drm_format_info *info = find_format(format);
	const struct family *family = find_family(modifier);

	if (!info || modifier == DRM_FORMAT_MOD_INVALID)
		return -EINVAL;

	return family ? family->planes(info, modifier) : -EOPNOTSUPP;
}
EXPORT_SYMBOL_IF_KUNIT(neptune_layout_planes);

/**
 * neptune_layout_is_exact() - Tell whether a modifier alone fixes an image's size
 * @modifier: Any 64-bit value.
 *
 * Return: True if neptune_layout_check() bounds every byte of such an image;
 * false if the host has to be asked.
 */
bool neptune_layout_is_exact(u64 modifier)
{
	const struct family *family = find_family(modifier);

	return family && !family->chip_dependent;
}
EXPORT_SYMBOL_IF_KUNIT(neptune_layout_is_exact);

/**
 * neptune_layout_compute() - Lay out a new image
 * @layout: In: width, height, format and modifier. Out: the other fields.
 * @size: Out: bytes that the image needs.
 *
 * Return: 0; -EOPNOTSUPP if only the host can know the layout; or -EINVAL for bad
 * input. A failure changes nothing.
 */
int neptune_layout_compute(struct drm_neptune_layout *layout, u64 *size)
{
	int planes = neptune_layout_planes(layout->format, layout->modifier);
	bool linear = linear_knows(layout->modifier);
	u64 end = 0;

	if (planes == -EINVAL || !dimensions_valid(layout))
		return -EINVAL;
	if (!neptune_layout_is_exact(layout->modifier))
		return -EOPNOTSUPP;

	layout->num_planes = planes;
	memset(layout->pitches, 0, sizeof(layout->pitches));
	memset(layout->offsets, 0, sizeof(layout->offsets));

	for (int i = 0; i < planes; i++) {
		struct plane plane = describe_plane(layout, i);

		/* A clear colour needs no pitch, but importers take 0 for no plane. */
		layout->pitches[i] = ALIGN(plane.min_pitch ?: INTEL_CACHE_LINE,
					   linear ? LINEAR_PITCH_ALIGN : plane.pitch_align);
		layout->offsets[i] = ALIGN(end, PLANE_OFFSET_ALIGN);

		plane = describe_plane(layout, i);
		end = layout->offsets[i] + max(plane.size, plane.padded_size);
		end = ALIGN(end, plane.buffer_align);
	}

	*size = end;
	return 0;
}
EXPORT_SYMBOL_IF_KUNIT(neptune_layout_compute);

/**
 * neptune_layout_check() - Check a layout that came from userspace or the host
 * @layout: The layout.
 * @size: Bytes in the buffer.
 *
 * Unless neptune_layout_is_exact(), a layout that passes may still be too small.
 *
 * Return: 0, or -EINVAL if the layout breaks a rule or does not fit.
 */
int neptune_layout_check(const struct drm_neptune_layout *layout, u64 size)
{
	int planes = neptune_layout_planes(layout->format, layout->modifier);
	u64 ends[DRM_NEPTUNE_MAX_PLANES];

	if (planes == -EOPNOTSUPP)
		planes = clamp_t(u32, layout->num_planes,
				 drm_format_info(layout->format)->num_planes,
				 DRM_NEPTUNE_MAX_PLANES);
	if (planes < 0 || layout->num_planes != (u32)planes || !dimensions_valid(layout))
		return -EINVAL;

	for (int i = planes; i < DRM_NEPTUNE_MAX_PLANES; i++)
		if (layout->pitches[i] || layout->offsets[i])
			return -EINVAL;

	for (int i = 0; i < planes; i++) {
		struct plane plane = describe_plane(layout, i);

		ends[i] = layout->offsets[i] + plane.size;
		if (plane.pitch < plane.min_pitch || plane.pitch > plane.max_pitch ||
		    !IS_ALIGNED(plane.pitch, plane.pitch_align) ||
		    !IS_ALIGNED(layout->offsets[i], plane.offset_align) ||
		    !IS_ALIGNED(size, plane.buffer_align) || ends[i] > size)
			return -EINVAL;

		for (int j = 0; j < i; j++)
			if (layout->offsets[i] < ends[j] && layout->offsets[j] < ends[i])
				return -EINVAL;
	}

	return 0;
}
EXPORT_SYMBOL_IF_KUNIT(neptune_layout_check);
