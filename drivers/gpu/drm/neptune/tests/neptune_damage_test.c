// SPDX-License-Identifier: GPL-2.0-only

#include <kunit/test.h>
#include <linux/prandom.h>

#include "display/neptune_damage.h"

#define SIDE	2048

static bool covers(const struct neptune_damage *damage, const struct drm_rect *part)
{
	const struct drm_rect *rect;

	neptune_for_each_rect(rect, damage)
		if (rect->x1 <= part->x1 && rect->y1 <= part->y1 &&
		    rect->x2 >= part->x2 && rect->y2 >= part->y2)
			return true;

	return false;
}

static void nothing_is_lost(struct kunit *test)
{
	struct drm_rect added[4 * NEPTUNE_DAMAGE_RECTS];
	struct neptune_damage damage = {};
	struct rnd_state rnd;

	prandom_seed_state(&rnd, 1);
	for (int i = 0; i < ARRAY_SIZE(added); i++) {
		drm_rect_init(&added[i], prandom_u32_state(&rnd) % SIDE,
			      prandom_u32_state(&rnd) % SIDE, 1 + i, 1 + 3 * i);
		neptune_damage_add(&damage, &added[i]);
		KUNIT_ASSERT_LE(test, damage.count, NEPTUNE_DAMAGE_RECTS);
		for (int j = 0; j <= i; j++)
			KUNIT_ASSERT_TRUE(test, covers(&damage, &added[j]));
	}
}

static void only_near_rectangles_are_joined(struct kunit *test)
{
	struct neptune_damage damage = {};

	neptune_damage_add(&damage, &DRM_RECT_INIT(0, 0, 100, 100));
	neptune_damage_add(&damage, &DRM_RECT_INIT(1000, 1000, 100, 100));
	neptune_damage_add(&damage, &DRM_RECT_INIT(500, 500, 0, 0));
	neptune_damage_add(&damage, &DRM_RECT_INIT(2, 2, 100, 100));
	KUNIT_EXPECT_EQ(test, damage.count, 2);

	neptune_damage_add(&damage, &DRM_RECT_INIT(0, 0, SIDE, SIDE));
	KUNIT_EXPECT_EQ(test, damage.count, 1);
}

static void history_knows_its_own_last_frames(struct kunit *test)
{
	struct neptune_damage_history *history = kunit_kzalloc(test, 2 * sizeof(*history),
							       GFP_KERNEL);
	struct neptune_damage damage;

	KUNIT_ASSERT_NOT_NULL(test, history);
	neptune_damage_history_init(&history[0], 0);
	neptune_damage_history_init(&history[1], 1);
	for (int i = 0; i < 2 * NEPTUNE_DAMAGE_FRAMES; i++) {
		neptune_damage_set(&damage, &DRM_RECT_INIT(200 * i, 200 * i, 50, 50));
		neptune_damage_history_add(&history[0], &damage);
		neptune_damage_history_add(&history[1], &damage);
	}

	for (int age = 0; age <= NEPTUNE_DAMAGE_FRAMES; age++) {
		KUNIT_ASSERT_TRUE(test, neptune_damage_since(history, history->frame - age,
							     &damage));
		KUNIT_EXPECT_EQ(test, damage.count, age);
	}
	KUNIT_EXPECT_FALSE(test, neptune_damage_since(history, history->frame -
						      NEPTUNE_DAMAGE_FRAMES - 1, &damage));
	KUNIT_EXPECT_FALSE(test, neptune_damage_since(history, history[1].frame, &damage));
	KUNIT_EXPECT_FALSE(test, neptune_damage_since(history, 0, &damage));

	neptune_damage_history_add(history, NULL);
	KUNIT_EXPECT_FALSE(test, neptune_damage_since(history, history->frame - 1, &damage));
}

static struct kunit_case neptune_damage_cases[] = {
	KUNIT_CASE(nothing_is_lost),
	KUNIT_CASE(only_near_rectangles_are_joined),
	KUNIT_CASE(history_knows_its_own_last_frames),
	{}
};

static struct kunit_suite neptune_damage_suite = {
	.name = "neptune-damage",
	.test_cases = neptune_damage_cases,
};

kunit_test_suite(neptune_damage_suite);
