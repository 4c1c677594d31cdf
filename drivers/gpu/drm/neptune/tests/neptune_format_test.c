// SPDX-License-Identifier: GPL-2.0-only

#include <kunit/test.h>
#include <linux/slab.h>
#include <linux/virtio_neptune.h>

#include <drm/drm_fourcc.h>

#include "formats/neptune_format.h"

#define XRGB		DRM_FORMAT_XRGB8888
#define NV12		DRM_FORMAT_NV12
#define LINEAR		DRM_FORMAT_MOD_LINEAR
#define X_TILED		I915_FORMAT_MOD_X_TILED
#define Y_TILED		I915_FORMAT_MOD_Y_TILED
#define CCS		I915_FORMAT_MOD_Y_TILED_GEN12_RC_CCS
#define UNKNOWN		0x0c00000000000003ULL

/* XRGB, ARGB, XBGR and ABGR8888, which are always there as LINEAR. */
#define NUM_STANDARD	4
#define HEADER_SIZE	24
#define PAIR_SIZE	16
#define SIZE_OF(count)	(HEADER_SIZE + (count) * PAIR_SIZE)

KUNIT_DEFINE_ACTION_WRAPPER(free_formats, kfree, const void *);

static struct neptune_formats *keep(struct kunit *test, struct neptune_formats *formats)
{
	if (!IS_ERR(formats))
		KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, free_formats, formats), 0);

	return formats;
}

/* Every entry of the list is a copy of @pair, unless @pairs gives them one by one. */
struct capset_case {
	const char *name;
	struct {
		u32 magic, version, count, offset;
		u32 size;	/* 0 for just enough */
	};
	struct drm_neptune_format pair;
	int listed;
	const struct drm_neptune_format *pairs;
};

/* The capset gets no byte beyond its size, so KASAN sees any overrun. */
static struct neptune_formats *parse(struct kunit *test, const struct capset_case *c)
{
	const struct virtio_neptune_capset header = {
		.magic = cpu_to_le32(c->magic),
		.version = cpu_to_le32(c->version),
		.flags = cpu_to_le32(VIRTIO_NEPTUNE_F_CRC | BIT(31)),
		.num_formats = cpu_to_le32(c->count),
		.formats_offset = cpu_to_le32(c->offset),
	};
	size_t size = c->size ?: SIZE_OF(c->count);
	void *bytes = kunit_kzalloc(test, size, GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, bytes);
	for (u64 i = 0, at = c->offset; i < c->count && at + PAIR_SIZE <= size; i++) {
		const struct drm_neptune_format *pair = c->pairs ? &c->pairs[i] : &c->pair;
		const struct virtio_neptune_format wire = {
			cpu_to_le64(pair->modifier), cpu_to_le32(pair->format),
			cpu_to_le32(pair->num_planes),
		};

		memcpy(bytes + at, &wire, sizeof(wire));
		at += PAIR_SIZE;
	}
	memcpy(bytes, &header, min_t(size_t, sizeof(header), size));

	return keep(test, neptune_formats_from_capset(bytes, size));
}

#define MAGIC			VIRTIO_NEPTUNE_MAGIC
#define LIST_OF(count)		{ MAGIC, 1, count, HEADER_SIZE }
#define GOOD_PAIR		{ X_TILED, XRGB, 1 }

static const struct capset_case capset_cases[] = {
	{ "smallest",		LIST_OF(1), GOOD_PAIR, 1 },
	{ "largest, repeated",	LIST_OF(1024), GOOD_PAIR, 1 },
	{ "later version",	{ MAGIC, 7, 1, 64, 128 }, GOOD_PAIR, 1 },
	{ "auxiliary plane",	LIST_OF(1), { CCS, XRGB, 2 }, 1 },
	{ "unknown modifier",	LIST_OF(1), { UNKNOWN, XRGB, 4 }, 1 },
	{ "unknown format",	LIST_OF(1), { LINEAR, fourcc_code('n', 'o', 'n', 'e'), 1 }, 0 },
	{ "unused format",	LIST_OF(1), { LINEAR, DRM_FORMAT_RGB565, 1 }, 0 },
	{ "impossible pair",	LIST_OF(1), { CCS, NV12, 4 }, 0 },

	{ "short header",	{ MAGIC, 1, 1, HEADER_SIZE, HEADER_SIZE - 1 }, GOOD_PAIR, -EINVAL },
	{ "short list",		{ MAGIC, 1, 2, HEADER_SIZE, SIZE_OF(2) - 1 }, GOOD_PAIR, -EINVAL },
	{ "magic",		{ ~MAGIC, 1, 1, HEADER_SIZE }, GOOD_PAIR, -EINVAL },
	{ "version 0",		{ MAGIC, 0, 1, HEADER_SIZE }, GOOD_PAIR, -EINVAL },
	{ "no pairs",		LIST_OF(0), GOOD_PAIR, -EINVAL },
	{ "too many",		LIST_OF(1025), GOOD_PAIR, -EINVAL },
	{ "count wraps",	{ MAGIC, 1, BIT(28), HEADER_SIZE, 128 }, GOOD_PAIR, -EINVAL },
	{ "list in header",	{ MAGIC, 1, 1, 16, 128 }, GOOD_PAIR, -EINVAL },
	{ "list misaligned",	{ MAGIC, 1, 1, 28, 128 }, GOOD_PAIR, -EINVAL },
	{ "offset wraps",	{ MAGIC, 1, 1, U32_MAX - 7, 128 }, GOOD_PAIR, -EINVAL },
	{ "invalid modifier",	LIST_OF(1), { DRM_FORMAT_MOD_INVALID, XRGB, 1 }, -EINVAL },
	{ "no planes",		LIST_OF(1), { UNKNOWN, XRGB, 0 }, -EINVAL },
	{ "five planes",	LIST_OF(1), { UNKNOWN, XRGB, 5 }, -EINVAL },
	{ "no auxiliary plane",	LIST_OF(1), { CCS, XRGB, 1 }, -EINVAL },
	{ "no chroma plane",	LIST_OF(1), { UNKNOWN, NV12, 1 }, -EINVAL },
};

KUNIT_ARRAY_PARAM_DESC(capset, capset_cases, name);

static void parses_capset(struct kunit *test)
{
	const struct capset_case *c = test->param_value;
	struct neptune_formats *formats = parse(test, c);

	if (c->listed < 0) {
		KUNIT_EXPECT_EQ(test, PTR_ERR_OR_ZERO(formats), c->listed);
		return;
	}

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, formats);
	KUNIT_EXPECT_TRUE(test, formats->version && formats->version <= VIRTIO_NEPTUNE_VERSION);
	KUNIT_EXPECT_TRUE(test, formats->flags & VIRTIO_NEPTUNE_F_CRC);
	KUNIT_EXPECT_EQ(test, formats->num_from_host, c->listed);
	KUNIT_EXPECT_EQ(test, formats->count, c->listed + NUM_STANDARD);
	if (c->listed)
		KUNIT_EXPECT_MEMEQ(test, formats->pairs, &c->pair, sizeof(c->pair));
}

static void keeps_the_hosts_order(struct kunit *test)
{
	static const struct drm_neptune_format pairs[] = {
		{ Y_TILED, NV12, 2 }, { LINEAR, XRGB, 1 }, { CCS, XRGB, 2 },
	};
	const struct capset_case c = { "", LIST_OF(ARRAY_SIZE(pairs)), .pairs = pairs };
	struct neptune_formats *formats = parse(test, &c);
	const struct drm_neptune_format *added;

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, formats);
	KUNIT_ASSERT_EQ(test, formats->count, ARRAY_SIZE(pairs) + NUM_STANDARD - 1);
	KUNIT_EXPECT_MEMEQ(test, formats->pairs, pairs, sizeof(pairs));
	KUNIT_EXPECT_NULL(test, neptune_format_find(formats, XRGB, Y_TILED));
	KUNIT_EXPECT_TRUE(test, neptune_format_is_hosts(formats, &formats->pairs[2]));

	added = neptune_format_find(formats, DRM_FORMAT_ABGR8888, LINEAR);
	KUNIT_EXPECT_NOT_NULL(test, added);
	KUNIT_EXPECT_FALSE(test, neptune_format_is_hosts(formats, added));
}

struct text_case {
	const char *name, *text;
	int result;		/* the number of modifiers, or an error */
	u64 modifiers[2];
	const char *bad;	/* the rest of the text, from the item at fault */
};

static const struct text_case text_cases[] = {
	{ "unset",		NULL, 0 },
	{ "empty",		"", 0 },
	{ "in order",		"0x0100000000000002,100000000000001", 2, { Y_TILED, X_TILED } },
	{ "blanks",		" 0X0C00000000000003 , 0\n", 2, { UNKNOWN, LINEAR } },
	{ "repeated",		"100000000000001,0x100000000000001", 1, { X_TILED } },
	{ "word",		"0,tiled,0", -EINVAL, .bad = "tiled,0" },
	{ "suffix",		"0x1ULL", -EINVAL, .bad = "0x1ULL" },
	{ "negative",		"-1", -EINVAL, .bad = "-1" },
	{ "65 bits",		"10000000000000000", -EINVAL, .bad = "10000000000000000" },
	{ "empty item",		"0,,0", -EINVAL, .bad = ",0" },
	{ "last comma",		"0,", -EINVAL, .bad = "" },
	{ "too long",		"0123456789abcdef0123456789abcdef", -EINVAL,
				.bad = "0123456789abcdef0123456789abcdef" },
	{ "invalid modifier",	"ffffffffffffff", -EOPNOTSUPP, .bad = "ffffffffffffff" },
	{ "two planes",		"0,100000000000006", -EOPNOTSUPP, .bad = "100000000000006" },
};

KUNIT_ARRAY_PARAM_DESC(text, text_cases, name);

static void parses_parameter(struct kunit *test)
{
	const struct text_case *c = test->param_value;
	struct neptune_named_modifiers named = { .count = 1 };
	const char *bad;

	KUNIT_ASSERT_EQ(test, neptune_modifiers_parse(c->text, &named, &bad), min(c->result, 0));
	if (c->result < 0) {
		KUNIT_EXPECT_STREQ(test, bad, c->bad);
		return;
	}

	KUNIT_EXPECT_EQ(test, named.count, c->result);
	KUNIT_EXPECT_MEMEQ(test, named.modifiers, c->modifiers, c->result * sizeof(u64));
}

static void limits_parameter(struct kunit *test)
{
	struct neptune_named_modifiers named;
	char text[4 * NEPTUNE_MAX_NAMED_MODIFIERS] = "0";
	const char *bad;

	for (int i = 1; i < NEPTUNE_MAX_NAMED_MODIFIERS; i++)
		sprintf(text + strlen(text), ",%x", i);
	KUNIT_EXPECT_EQ(test, neptune_modifiers_parse(text, &named, &bad), 0);
	KUNIT_EXPECT_EQ(test, named.count, NEPTUNE_MAX_NAMED_MODIFIERS);

	sprintf(text + strlen(text), ",abc");
	KUNIT_ASSERT_EQ(test, neptune_modifiers_parse(text, &named, &bad), -E2BIG);
	KUNIT_EXPECT_STREQ(test, bad, "abc");
}

static void lists_named_modifiers(struct kunit *test)
{
	const struct neptune_named_modifiers none = {}, two = { 2, { Y_TILED, X_TILED } };
	struct neptune_formats *formats = keep(test, neptune_formats_from_names(&none));

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, formats);
	KUNIT_EXPECT_FALSE(test, formats->vouched);
	KUNIT_EXPECT_EQ(test, formats->count, NUM_STANDARD);

	formats = keep(test, neptune_formats_from_names(&two));
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, formats);
	KUNIT_EXPECT_TRUE(test, formats->vouched);
	KUNIT_EXPECT_EQ(test, formats->version, 0);
	KUNIT_EXPECT_EQ(test, formats->num_from_host, 0);
	KUNIT_ASSERT_EQ(test, formats->count, 3 * NUM_STANDARD);
	KUNIT_EXPECT_EQ(test, formats->pairs[0].modifier, Y_TILED);
	KUNIT_EXPECT_EQ(test, formats->pairs[formats->count - 1].modifier, LINEAR);
}

static struct kunit_case neptune_format_cases[] = {
	KUNIT_CASE_PARAM(parses_capset, capset_gen_params),
	KUNIT_CASE(keeps_the_hosts_order),
	KUNIT_CASE_PARAM(parses_parameter, text_gen_params),
	KUNIT_CASE(limits_parameter),
	KUNIT_CASE(lists_named_modifiers),
	{}
};

static struct kunit_suite neptune_format_suite = {
	.name = "neptune-format",
	.test_cases = neptune_format_cases,
};

kunit_test_suite(neptune_format_suite);
