// SPDX-License-Identifier: GPL-2.0-only
/*
 * No expected value comes from the driver. They are worked out from drm_fourcc.h,
 * drm_gem_fb_afbc_init() and Mesa's Panfrost and Asahi, or measured on an NVIDIA GPU.
 */

#include <kunit/test.h>
#include <linux/module.h>
#include <linux/sizes.h>

#include <drm/drm_fourcc.h>

#include "formats/neptune_layout.h"

#define LINEAR			DRM_FORMAT_MOD_LINEAR
#define INVALID			DRM_FORMAT_MOD_INVALID
#define INTEL(name)		I915_FORMAT_MOD_##name
#define INTEL_YF		fourcc_mod_code(INTEL, 3)
#define INTEL_YF_CCS		fourcc_mod_code(INTEL, 5)
#define GEN12(name)		I915_FORMAT_MOD_Y_TILED_GEN12_##name
#define DG2(name)		I915_FORMAT_MOD_4_TILED_DG2_##name
#define MTL(name)		I915_FORMAT_MOD_4_TILED_MTL_##name
#define AFBC(size, flags)	DRM_FORMAT_MOD_ARM_AFBC(AFBC_FORMAT_MOD_BLOCK_SIZE_##size | (flags))
#define AFBC_PLAIN		AFBC(16x16, AFBC_FORMAT_MOD_SPARSE)
#define AFBC_TILED		AFBC(16x16, AFBC_FORMAT_MOD_TILED | AFBC_FORMAT_MOD_SC)
#define APPLE_TILED		0x0c00000000000001ULL
#define APPLE_COMPRESSED	0x0c00000000000002ULL
#define APPLE_INTERCHANGE	0x0c00000000000003ULL
#define NVIDIA(gen, log2_gobs)	DRM_FORMAT_MOD_NVIDIA_BLOCK_LINEAR_2D(0, 1, gen, 0x06, log2_gobs)
#define AMD(version, tile)	(AMD_FMT_MOD | AMD_FMT_MOD_SET(TILE, tile) | \
				 AMD_FMT_MOD_SET(TILE_VERSION, AMD_FMT_MOD_TILE_VER_##version))
#define AMD_64K			AMD(GFX10, AMD_FMT_MOD_TILE_GFX9_64K_R_X)
#define AMD_256K		AMD(GFX11, AMD_FMT_MOD_TILE_GFX11_256K_R_X)
#define AMD_GFX12_4K		AMD(GFX12, AMD_FMT_MOD_TILE_GFX12_4K_2D)
#define DCC			AMD_FMT_MOD_SET(DCC, 1)
#define RETILE			(DCC | AMD_FMT_MOD_SET(DCC_RETILE, 1))

#define XRGB			DRM_FORMAT_XRGB8888
#define XRGB10			DRM_FORMAT_XRGB2101010
#define FP16			DRM_FORMAT_ABGR16161616F
#define NV12			DRM_FORMAT_NV12
#define NO_FORMAT		fourcc_code('n', 'o', 'n', 'e')

struct planes_case {
	const char *name;
	u64 modifier;
	u32 format;
	int planes;
};

static const struct planes_case planes_cases[] = {
	{ "linear",			LINEAR, XRGB, 1 },
	{ "linear NV12",		LINEAR, NV12, 2 },
	{ "linear, AFBC-only format",	LINEAR, DRM_FORMAT_YUV420_8BIT, -EINVAL },
	{ "unknown format",		LINEAR, NO_FORMAT, -EINVAL },
	{ "format 0",			LINEAR, 0, -EINVAL },
	{ "both unknown",		APPLE_INTERCHANGE, NO_FORMAT, -EINVAL },
	{ "invalid modifier",		INVALID, XRGB, -EINVAL },
	{ "vendor none",		1, XRGB, -EOPNOTSUPP },
	{ "Qualcomm",			DRM_FORMAT_MOD_QCOM_COMPRESSED, XRGB, -EOPNOTSUPP },
	{ "Intel 0",			fourcc_mod_code(INTEL, 0), XRGB, -EOPNOTSUPP },
	{ "Intel 18",			fourcc_mod_code(INTEL, 18), XRGB, -EOPNOTSUPP },
	{ "Intel, high bits",		INTEL(X_TILED) | BIT_ULL(32), XRGB, -EOPNOTSUPP },
	{ "Intel, 24 bits",		INTEL(X_TILED), DRM_FORMAT_RGB888, -EINVAL },
	{ "Intel, packed samples",	INTEL(Y_TILED), DRM_FORMAT_P030, -EINVAL },
	{ "Gen9 CCS",			INTEL_YF_CCS, XRGB, 2 },
	{ "Gen9 CCS, 10 bits",		INTEL(Y_TILED_CCS), XRGB10, -EINVAL },
	{ "Gen9 CCS, FP16",		INTEL(Y_TILED_CCS), FP16, -EINVAL },
	{ "render CCS, NV12",		GEN12(RC_CCS), NV12, -EINVAL },
	{ "media CCS, NV12",		MTL(MC_CCS), NV12, 4 },
	{ "media CCS, three planes",	MTL(MC_CCS), DRM_FORMAT_YUV420, -EINVAL },
	{ "flat media CCS, NV12",	DG2(MC_CCS), NV12, 2 },
	{ "AMD",			AMD_64K, XRGB, 1 },
	{ "AMD DCC",			AMD_64K | DCC, XRGB, 2 },
	{ "AMD retiled DCC",		AMD_64K | RETILE, XRGB, 3 },
	{ "AMD DCC, NV12",		AMD_64K | RETILE, NV12, 2 },
	{ "AMD GFX12 DCC",		AMD_GFX12_4K | DCC, XRGB, 1 },
	{ "AMD GFX12 3D",		AMD(GFX12, 5), XRGB, -EOPNOTSUPP },
	{ "AMD, future chip",		AMD_64K | 0x80, XRGB, -EOPNOTSUPP },
	{ "AMD, reserved bit",		AMD_64K | BIT_ULL(36), XRGB, -EOPNOTSUPP },
	{ "AFBC, no block size",	DRM_FORMAT_MOD_ARM_AFBC(0), XRGB, -EOPNOTSUPP },
	{ "AFBC, future flag",		AFBC(16x16, BIT_ULL(13)), XRGB, -EOPNOTSUPP },
	{ "AFBC, two sizes for RGB",	AFBC(32x8_64x4, 0), XRGB, -EINVAL },
	{ "AFBC, transform of YUV",	AFBC(16x16, AFBC_FORMAT_MOD_YTR), NV12, -EINVAL },
	{ "AFBC, packed samples",	AFBC_PLAIN, DRM_FORMAT_C1, -EINVAL },
	{ "Arm, not AFBC",		DRM_FORMAT_MOD_ARM_16X16_BLOCK_U_INTERLEAVED, XRGB,
					-EOPNOTSUPP },
	{ "Apple compressed",		APPLE_COMPRESSED, XRGB, 1 },
	{ "Apple interchange",		APPLE_INTERCHANGE, XRGB, -EOPNOTSUPP },
	{ "NVIDIA, 64 GOBs",		NVIDIA(2, 6), XRGB, -EOPNOTSUPP },
	{ "NVIDIA, future chip",	NVIDIA(3, 0), XRGB, -EOPNOTSUPP },
	{ "NVIDIA, reserved bit",	NVIDIA(2, 0) | BIT_ULL(5), XRGB, -EOPNOTSUPP },
	{ "Tegra tiles",		DRM_FORMAT_MOD_NVIDIA_TEGRA_TILED, XRGB, -EOPNOTSUPP },
};

KUNIT_ARRAY_PARAM_DESC(planes, planes_cases, name);

static void counts_planes(struct kunit *test)
{
	const struct planes_case *c = test->param_value;

	KUNIT_EXPECT_EQ(test, neptune_layout_planes(c->format, c->modifier), c->planes);
}

/* A layout reads: modifier, width, height, format, planes, pitches, offsets. */
struct layout_case {
	const char *name;
	struct drm_neptune_layout layout;
	u64 size;
	u64 least;	/* what another driver may get by with, if that is less */
};

static const struct layout_case compute_cases[] = {
	{ "linear", { LINEAR, 1920, 1080, XRGB, 1, { 7680 } }, 7680 * 1080 },
	{ "linear, padded", { LINEAR, 1366, 768, XRGB, 1, { 5632 } }, 5632 * 768 },
	{ "linear, smallest", { LINEAR, 1, 1, XRGB, 1, { 256 } }, 256 },
	{ "linear, largest", { LINEAR, 16384, 16384, FP16, 1, { SZ_128K } }, SZ_2G },
	{ "linear, 1 bit", { LINEAR, 2049, 2, DRM_FORMAT_C1, 1, { 512 } }, 512 * 2 },
	{ "linear, 24 bits", { LINEAR, 100, 10, DRM_FORMAT_RGB888, 1, { 512 } }, 512 * 10 },
	{ "linear, 10 bits", { LINEAR, 65, 3, XRGB10, 1, { 512 } }, 512 * 3 },
	{ "linear, 2x2 blocks", { LINEAR, 6, 3, DRM_FORMAT_X0L2, 1, { 256 } }, 256 * 4 },
	{ "linear NV12", { LINEAR, 1920, 1080, NV12, 2, { 2048, 2048 }, { 0, 34 * SZ_64K } },
	  (34 + 17) * SZ_64K },
	{ "linear NV12, odd", { LINEAR, 255, 3, NV12, 2, { 256, 256 }, { 0, SZ_64K } }, SZ_128K },
	{ "NV12 as on H100", { LINEAR, 3840, 2160, NV12, 2, { 3840, 3840 }, { 0, 8323072 } },
	  12517376 },
	{ "linear, three planes",
	  { LINEAR, 640, 480, DRM_FORMAT_YUV420, 3, { 768, 512, 512 }, { 0, 6 * SZ_64K, SZ_512K } },
	  (6 + 2 + 2) * SZ_64K },

	{ "X", { INTEL(X_TILED), 1366, 770, XRGB, 1, { 11 * 512 } }, 11 * 97 * SZ_4K },
	{ "Y", { INTEL(Y_TILED), 1366, 770, XRGB, 1, { 43 * 128 } }, 43 * 25 * SZ_4K },
	{ "4", { INTEL(4_TILED), 1366, 770, XRGB, 1, { 43 * 128 } }, 43 * 25 * SZ_4K },
	{ "Y NV12", { INTEL(Y_TILED), 1920, 1080, NV12, 2, { 1920, 1920 }, { 0, 15 * 34 * SZ_4K } },
	  15 * (34 + 17) * SZ_4K },
	{ "Yf, 8 bits", { INTEL_YF, 130, 70, DRM_FORMAT_C8, 1, { 3 * 64 } }, 3 * 2 * SZ_4K },
	{ "Yf, FP16", { INTEL_YF, 100, 100, FP16, 1, { 4 * 256 } }, 4 * 7 * SZ_4K },
	{ "Gen9 CCS", { INTEL(Y_TILED_CCS), 1920, 1080, XRGB, 2, { 7680, 256 }, { 0, 8355840 } },
	  (60 * 34 + 2 * 3) * SZ_4K },
	{ "Gen12 CCS", { GEN12(RC_CCS), 1920, 1080, XRGB, 2, { 7680, 960 }, { 0, 8355840 } },
	  60 * 34 * SZ_4K + 15 * 34 * 64 },
	{ "MTL CCS, clear colour",
	  { MTL(RC_CCS_CC), 1920, 1080, XRGB, 3, { 7680, 960, 64 }, { 0, 8355840, SZ_8M } },
	  SZ_8M + 32 },
	{ "media CCS, NV12",
	  { GEN12(MC_CCS), 1920, 1080, NV12, 4, { 2048, 2048, 256, 256 },
	    { 0, 16 * 34 * SZ_4K, 16 * 51 * SZ_4K, (16 * 51 + 3) * SZ_4K } },
	  (16 * 51 + 3) * SZ_4K + 4 * 17 * 64 },
	{ "DG2", { DG2(RC_CCS), 1366, 768, XRGB, 1, { 44 * 128 } }, 44 * 24 * SZ_4K },
	{ "DG2, clear colour",
	  { DG2(RC_CCS_CC), 1366, 768, XRGB, 2, { 44 * 128, 64 }, { 0, 44 * 24 * SZ_4K } },
	  44 * 24 * SZ_4K + 32 },
	{ "LNL", { INTEL(4_TILED_LNL_CCS), 1366, 768, XRGB, 1, { 43 * 128 } }, 43 * 24 * SZ_4K },
	{ "BMG", { INTEL(4_TILED_BMG_CCS), 1366, 768, XRGB, 1, { 43 * 128 } }, 65 * SZ_64K },

	{ "AFBC 16x16", { AFBC_PLAIN, 1920, 1080, XRGB, 1, { 7680 } }, 120 * 68 * (16 + 1024) },
	{ "AFBC 32x8", { AFBC(32x8, 0), 1920, 1080, XRGB, 1, { 7680 } }, 8160 * (16 + 1024),
	  60 * 135 * (16 + 1024) },
	{ "AFBC 64x4", { AFBC(64x4, 0), 64, 4, XRGB, 1, { 256 } }, 128 + 4 * 1024, 64 + 1024 },
	{ "AFBC, one block", { AFBC_PLAIN, 1, 1, XRGB, 1, { 64 } }, 128 + 1024, 64 + 1024 },
	{ "AFBC tiled", { AFBC_TILED, 1920, 1080, XRGB, 1, { 7680 } },
	  34 * SZ_4K + 120 * 72 * 1024 },
	{ "AFBC tiled, FP16", { AFBC_TILED, 130, 60, FP16, 1, { 192 * 8 } },
	  SZ_4K + 12 * 4 * 2048 },
	{ "AFBC, 15 bits", { AFBC_PLAIN, 16, 16, DRM_FORMAT_YUV420_10BIT, 1, { 30 } }, 128 + 512,
	  64 + 512 },
	{ "AFBC NV12", { AFBC(32x8_64x4, 0), 64, 16, NV12, 2, { 64, 128 }, { 0, SZ_4K } },
	  SZ_4K + 128 + 4 * 512, SZ_4K + 64 + 2 * 512 },

	{ "Apple", { APPLE_TILED, 1920, 1080, XRGB, 1, { 7680 } }, 30 * 17 * SZ_16K },
	{ "Apple, 8 bits", { APPLE_TILED, 128, 129, DRM_FORMAT_C8, 1, { 128 } }, 2 * SZ_16K },
	{ "Apple, 16 bits", { APPLE_TILED, 129, 64, DRM_FORMAT_RGB565, 1, { 258 } }, 2 * SZ_16K },
	{ "Apple, FP16", { APPLE_TILED, 65, 33, FP16, 1, { 520 } }, 4 * SZ_16K },
	{ "Apple, half a tile high", { APPLE_TILED, 1920, 32, XRGB, 1, { 7680 } }, 262144 },
	{ "Apple, low", { APPLE_TILED, 1100, 40, XRGB, 1, { 4400 } }, 524288 },
	{ "Apple, narrow", { APPLE_TILED, 63, 129, XRGB, 1, { 252 } }, 64 * 256 * 4 },
	{ "Apple, one pixel", { APPLE_TILED, 1, 1, XRGB, 1, { 4 } }, 128 },
	{ "Apple compressed, low", { APPLE_COMPRESSED, 1100, 40, XRGB, 1, { 4400 } },
	  524288 + (2048 / 16) * (64 / 16) * 8 },
	{ "Apple compressed", { APPLE_COMPRESSED, 1920, 1080, XRGB, 1, { 7680 } },
	  30 * 17 * SZ_16K + (2048 / 16) * (2048 / 16) * 8 },

	{ "NVIDIA, 16 GOBs", { NVIDIA(2, 4), 1920, 1080, XRGB, 1, { 7680 } }, 120 * 9 * 16 * 512 },
	{ "NVIDIA, one GOB", { DRM_FORMAT_MOD_NVIDIA_16BX2_BLOCK_ONE_GOB, 17, 9, XRGB, 1, { 128 } },
	  2 * 2 * 512 },
	{ "NVIDIA G80", { NVIDIA(1, 1), 16, 17, XRGB, 1, { 64 } }, 3 * 2 * 256 },
	{ "NVIDIA, low", { NVIDIA(2, 4), 64, 64, XRGB, 1, { 256 } }, 256 * 128, 256 * 64 },
	{ "NVIDIA NV12", { NVIDIA(2, 0), 64, 64, NV12, 2, { 64, 64 }, { 0, SZ_64K } }, SZ_128K,
	  SZ_64K + 64 * 32 },
};

KUNIT_ARRAY_PARAM_DESC(compute, compute_cases, name);

static void computes_layout(struct kunit *test)
{
	const struct layout_case *c = test->param_value;
	struct drm_neptune_layout layout = c->layout;
	u64 size = 0, least = c->least ?: c->size;

	layout.num_planes = U32_MAX;
	memset(layout.pitches, 0xff, sizeof(layout.pitches));
	memset(layout.offsets, 0xff, sizeof(layout.offsets));

	KUNIT_ASSERT_EQ(test, neptune_layout_compute(&layout, &size), 0);
	KUNIT_EXPECT_MEMEQ(test, &layout, &c->layout, sizeof(layout));
	KUNIT_EXPECT_EQ(test, size, c->size);
	KUNIT_EXPECT_TRUE(test, neptune_layout_is_exact(layout.modifier));
	KUNIT_EXPECT_EQ(test, neptune_layout_check(&layout, least), 0);
	if (layout.modifier != LINEAR)
		KUNIT_EXPECT_EQ(test, neptune_layout_check(&layout, least - 1), -EINVAL);
}

struct refusal_case {
	const char *name;
	struct drm_neptune_layout layout;
	int error;
};

static const struct refusal_case refusal_cases[] = {
	{ "no width",		{ LINEAR, 0, 64, XRGB }, -EINVAL },
	{ "no height",		{ LINEAR, 64, 0, XRGB }, -EINVAL },
	{ "too wide",		{ LINEAR, 16385, 64, XRGB }, -EINVAL },
	{ "too high",		{ LINEAR, 64, U32_MAX, XRGB }, -EINVAL },
	{ "unknown format",	{ LINEAR, 64, 64, NO_FORMAT }, -EINVAL },
	{ "invalid modifier",	{ INVALID, 64, 64, XRGB }, -EINVAL },
	{ "wrong format",	{ GEN12(RC_CCS), 64, 64, NV12 }, -EINVAL },
	{ "chip-dependent",	{ AMD_64K, 64, 64, XRGB }, -EOPNOTSUPP },
	{ "unknown modifier",	{ APPLE_INTERCHANGE, 64, 64, XRGB }, -EOPNOTSUPP },
	{ "unknown and empty",	{ APPLE_INTERCHANGE, 0, 64, XRGB }, -EINVAL },
};

KUNIT_ARRAY_PARAM_DESC(refusal, refusal_cases, name);

static void refuses_to_compute(struct kunit *test)
{
	const struct refusal_case *c = test->param_value;
	struct drm_neptune_layout layout = c->layout;
	u64 size = 1;

	KUNIT_EXPECT_EQ(test, neptune_layout_compute(&layout, &size), c->error);
	KUNIT_EXPECT_MEMEQ(test, &layout, &c->layout, sizeof(layout));
	KUNIT_EXPECT_EQ(test, size, 1);
	if (c->error == -EOPNOTSUPP)
		KUNIT_EXPECT_FALSE(test, neptune_layout_is_exact(layout.modifier));
}

/* Layouts that the driver would not choose, each with the least size that holds it. */
static const struct layout_case foreign_cases[] = {
	{ "linear, odd", { LINEAR, 10, 3, XRGB, 1, { 41 }, { 7 } }, 7 + 2 * 41 + 40 },
	{ "linear, past 4 GiB", { LINEAR, 1, 3, XRGB, 1, { U32_MAX }, { U32_MAX } },
	  3ULL * U32_MAX + 4 },
	{ "linear, chroma first", { LINEAR, 4, 4, NV12, 2, { 4, 4 }, { 8, 0 } }, 24 },
	{ "linear, 2x2 blocks", { LINEAR, 3, 3, DRM_FORMAT_X0L2, 1, { 10 } }, 2 * 10 + 2 * 8 },
	{ "X, wide", { INTEL(X_TILED), 1, 1, XRGB, 1, { 1024 }, { SZ_4K } }, 3 * SZ_4K },
	{ "CCS first", { GEN12(RC_CCS), 64, 64, XRGB, 2, { 1024, 128 }, { SZ_4K, 0 } },
	  17 * SZ_4K },
	{ "MTL ignores a pitch",
	  { MTL(RC_CCS_CC), 64, 32, XRGB, 3, { 512, 64, 3 }, { 0, SZ_16K, SZ_16K + 64 } },
	  SZ_16K + 64 + 32 },
	{ "AMD 64 KiB", { AMD_64K, 1920, 1080, XRGB, 1, { 7680 } }, 15 * 9 * SZ_64K },
	{ "AMD 64 KiB, FP16", { AMD_64K, 129, 65, FP16, 1, { 2048 } }, 2 * 2 * SZ_64K },
	{ "AMD 256 KiB", { AMD_256K, 1920, 1080, XRGB, 1, { 8192 } }, 8 * 5 * SZ_256K },
	{ "AMD GFX12", { AMD_GFX12_4K | DCC, 33, 33, XRGB, 1, { 256 } }, 2 * 2 * SZ_4K },
	{ "AMD DCC", { AMD_64K | DCC, 128, 128, XRGB, 2, { 512, 128 }, { 0, SZ_64K } },
	  SZ_64K + SZ_64K / 256 },
	{ "AFBC, wide", { AFBC_PLAIN, 16, 16, XRGB, 1, { 128 }, { 64 } }, 64 + 64 + 2 * 1024 },
	{ "Apple, offset", { APPLE_TILED, 64, 64, XRGB, 1, { 256 }, { 128 } }, 128 + SZ_16K },
	{ "NVIDIA, wide", { NVIDIA(2, 0), 16, 8, XRGB, 1, { 128 }, { 512 } }, 3 * 512 },
	{ "unknown", { APPLE_INTERCHANGE, 64, 64, XRGB, 2, { 256, 0 }, { 0, 99 } }, 100 },
};

KUNIT_ARRAY_PARAM_DESC(foreign, foreign_cases, name);

static void accepts_foreign_layout(struct kunit *test)
{
	const struct layout_case *c = test->param_value;

	KUNIT_EXPECT_EQ(test, neptune_layout_check(&c->layout, c->size), 0);
	KUNIT_EXPECT_EQ(test, neptune_layout_check(&c->layout, c->size - 1), -EINVAL);
}

/* What NVIDIA's driver 580 allocates on an H100 for ARGB8888, in blocks of 1 to 32 GOBs. */
static const struct {
	u32 width, height, pitch, sizes[6];
} nvidia_images[] = {
	{ 2, 2, 64, { 512, 512, 512, 512, 512, 512 } },
	{ 18, 10, 128, { 2048, 2048, 2048, 2048, 2048, 2048 } },
	{ 64, 64, 256, { 16384, 16384, 16384, 16384, 16384, 16384 } },
	{ 100, 100, 448, { 46592, 50176, 57344, 57344, 57344, 57344 } },
	{ 1024, 20, 4096, { 98304, 131072, 131072, 131072, 131072, 131072 } },
	{ 1366, 768, 5504, { 4227072, 4227072, 4227072, 4227072, 4227072, 4227072 } },
	{ 1920, 1080, 7680, { 8294400, 8355840, 8355840, 8355840, 8847360, 9830400 } },
	{ 3840, 2160, 15360, { 33177600, 33177600, 33423360, 33423360, 33423360, 35389440 } },
};

static void agrees_with_nvidia(struct kunit *test)
{
	for (size_t i = 0; i < ARRAY_SIZE(nvidia_images); i++) {
		for (int gobs = 0; gobs < ARRAY_SIZE(nvidia_images[i].sizes); gobs++) {
			struct drm_neptune_layout layout = {
				NVIDIA(2, gobs), nvidia_images[i].width, nvidia_images[i].height,
				DRM_FORMAT_ARGB8888, 1, { nvidia_images[i].pitch },
			};
			u64 ours, size = nvidia_images[i].sizes[gobs];

			KUNIT_EXPECT_EQ(test, neptune_layout_check(&layout, size), 0);
			KUNIT_EXPECT_EQ(test, neptune_layout_check(&layout, size - 1), -EINVAL);

			KUNIT_ASSERT_EQ(test, neptune_layout_compute(&layout, &ours), 0);
			KUNIT_EXPECT_EQ(test, layout.pitches[0], nvidia_images[i].pitch);
			KUNIT_EXPECT_GE(test, ours, size);
		}
	}
}

/* Each breaks one rule, in a buffer that is large enough. */
static const struct layout_case broken_cases[] = {
	{ "no width", { LINEAR, 0, 64, XRGB, 1, { 256 } } },
	{ "too high", { LINEAR, 64, 16385, XRGB, 1, { 256 } } },
	{ "unknown format", { LINEAR, 64, 64, NO_FORMAT, 1, { 256 } } },
	{ "invalid modifier", { INVALID, 64, 64, XRGB, 1, { 256 } } },
	{ "no planes", { LINEAR, 64, 64, XRGB, 0 } },
	{ "extra plane", { LINEAR, 64, 64, XRGB, 2, { 256, 256 }, { 0, SZ_1M } } },
	{ "unused pitch", { LINEAR, 64, 64, XRGB, 1, { 256, 0, 0, 1 } } },
	{ "unused offset", { LINEAR, 64, 64, XRGB, 1, { 256 }, { 0, 1 } } },
	{ "short pitch", { LINEAR, 64, 64, XRGB, 1, { 255 } } },
	{ "pitch wraps 32 bits", { LINEAR, 64, 17, XRGB, 1, { SZ_256M } } },
	{ "offset wraps 32 bits", { LINEAR, 64, 64, XRGB, 1, { 256 }, { U32_MAX } } },
	{ "short chroma pitch", { LINEAR, 63, 64, NV12, 2, { 63, 63 }, { 0, SZ_1M } } },
	{ "chroma in luma", { LINEAR, 64, 64, NV12, 2, { 64, 64 }, { 0, 4095 } } },
	{ "luma in chroma", { LINEAR, 64, 64, NV12, 2, { 64, 64 }, { 2047, 0 } } },
	{ "X pitch", { INTEL(X_TILED), 64, 64, XRGB, 1, { 256 } } },
	{ "Y pitch", { INTEL(Y_TILED), 64, 64, XRGB, 1, { 320 } } },
	{ "4 offset", { INTEL(4_TILED), 64, 64, XRGB, 1, { 256 }, { SZ_2K } } },
	{ "CCS missing", { GEN12(RC_CCS), 64, 64, XRGB, 1, { 512 } } },
	{ "CCS main pitch", { GEN12(RC_CCS), 64, 64, XRGB, 2, { 640, 64 }, { 0, SZ_1M } } },
	{ "CCS pitch", { GEN12(RC_CCS), 64, 64, XRGB, 2, { 512, 128 }, { 0, SZ_1M } } },
	{ "CCS offset", { GEN12(RC_CCS), 64, 64, XRGB, 2, { 512, 64 }, { 0, SZ_1M + 32 } } },
	{ "CCS in padding", { GEN12(RC_CCS), 64, 33, XRGB, 2, { 512, 64 }, { 0, 7 * SZ_4K } } },
	{ "Gen9 CCS pitch",
	  { INTEL(Y_TILED_CCS), 1025, 8, XRGB, 2, { 4224, 128 }, { 0, SZ_1M } } },
	{ "colour pitch", { DG2(RC_CCS_CC), 64, 64, XRGB, 2, { 512, 32 }, { 0, SZ_1M } } },
	{ "colour in CCS",
	  { GEN12(RC_CCS_CC), 64, 64, XRGB, 3, { 512, 64, 64 }, { 0, SZ_1M, SZ_1M + 64 } } },
	{ "DG2 pitch", { DG2(RC_CCS), 64, 64, XRGB, 1, { 256 } } },
	{ "AMD pitch", { AMD_64K, 64, 64, XRGB, 1, { 256 } } },
	{ "AMD offset", { AMD_64K, 64, 64, XRGB, 1, { 512 }, { SZ_32K } } },
	{ "DCC missing", { AMD_64K | RETILE, 64, 64, XRGB, 2, { 512, 128 }, { 0, SZ_1M } } },
	{ "DCC pitch", { AMD_64K | DCC, 64, 64, XRGB, 2, { 512, 63 }, { 0, SZ_1M } } },
	{ "DCC offset", { AMD_64K | DCC, 64, 64, XRGB, 2, { 512, 128 }, { 0, SZ_1M + 256 } } },
	{ "AFBC pitch", { AFBC_PLAIN, 64, 64, XRGB, 1, { 192 } } },
	{ "AFBC offset", { AFBC_PLAIN, 64, 64, XRGB, 1, { 256 }, { 32 } } },
	{ "AFBC tiled offset", { AFBC_TILED, 128, 128, XRGB, 1, { 512 }, { 64 } } },
	{ "Apple padded pitch", { APPLE_TILED, 60, 64, XRGB, 1, { 256 } } },
	{ "Apple offset", { APPLE_COMPRESSED, 64, 64, XRGB, 1, { 256 }, { 64 } } },
	{ "NVIDIA pitch", { NVIDIA(2, 0), 64, 64, XRGB, 1, { 288 } } },
	{ "NVIDIA offset", { NVIDIA(2, 0), 64, 64, XRGB, 1, { 256 }, { 256 } } },
	{ "unknown, no planes", { APPLE_INTERCHANGE, 64, 64, XRGB, 0 } },
	{ "unknown, five planes", { APPLE_INTERCHANGE, 64, 64, XRGB, 5, { 256 }, { 0, 1, 2, 3 } } },
	{ "unknown, no chroma", { APPLE_INTERCHANGE, 64, 64, NV12, 1, { 64 } } },
	{ "unknown, one offset", { APPLE_INTERCHANGE, 64, 64, XRGB, 2, { 256, 64 } } },
};

KUNIT_ARRAY_PARAM_DESC(broken, broken_cases, name);

static void refuses_broken_layout(struct kunit *test)
{
	const struct layout_case *c = test->param_value;

	KUNIT_EXPECT_EQ(test, neptune_layout_check(&c->layout, SZ_2G), -EINVAL);
}

static struct kunit_case neptune_layout_cases[] = {
	KUNIT_CASE_PARAM(counts_planes, planes_gen_params),
	KUNIT_CASE_PARAM(computes_layout, compute_gen_params),
	KUNIT_CASE_PARAM(refuses_to_compute, refusal_gen_params),
	KUNIT_CASE_PARAM(accepts_foreign_layout, foreign_gen_params),
	KUNIT_CASE(agrees_with_nvidia),
	KUNIT_CASE_PARAM(refuses_broken_layout, broken_gen_params),
	{}
};

static struct kunit_suite neptune_layout_suite = {
	.name = "neptune-layout",
	.test_cases = neptune_layout_cases,
};

kunit_test_suite(neptune_layout_suite);

/* The macro quotes its argument before Linux 6.13, and wants it quoted since. */
MODULE_INFO(import_ns, "EXPORTED_FOR_KUNIT_TESTING");
MODULE_DESCRIPTION("KUnit tests for the Neptune DRM driver");
MODULE_LICENSE("GPL");
