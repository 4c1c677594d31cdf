// SPDX-License-Identifier: GPL-2.0-only
/*
 * Damage. Clips tell how a frame differs from the last, but the host's copy of a
 * buffer holds the frame that the buffer last showed. It needs all changes since.
 */

#include <kunit/visibility.h>
#include <linux/export.h>
#include <linux/limits.h>
#include <linux/minmax.h>

#include "display/neptune_damage.h"

/* Copying this many pixels costs about as much as one more command. */
#define DAMAGE_SPARE_PIXELS	4096
#define HISTORY_INDEX_SHIFT	56

static struct drm_rect neptune_rect_union(const struct drm_rect *a, const struct drm_rect *b)
{
	return (struct drm_rect) {
		.x1 = min(a->x1, b->x1),
		.y1 = min(a->y1, b->y1),
		.x2 = max(a->x2, b->x2),
		.y2 = max(a->y2, b->y2),
	};
}

static int neptune_rect_area(const struct drm_rect *rect)
{
	return drm_rect_width(rect) * drm_rect_height(rect);
}

/* Returns the entry that @rect should be joined with, or NULL if it is better kept apart. */
static struct drm_rect *neptune_damage_find_partner(struct neptune_damage *damage,
						    const struct drm_rect *rect)
{
	int least = damage->count == NEPTUNE_DAMAGE_RECTS ? INT_MAX : DAMAGE_SPARE_PIXELS;
	struct drm_rect *other, *best = NULL;

	neptune_for_each_rect(other, damage) {
		struct drm_rect both = neptune_rect_union(rect, other);
		int waste = neptune_rect_area(&both) - neptune_rect_area(rect) -
			    neptune_rect_area(other);

		if (waste < least) {
			least = waste;
			best = other;
		}
	}

	return best;
}

void neptune_damage_add(struct neptune_damage *damage, const struct drm_rect *rect)
{
	struct drm_rect *partner, joined = *rect;

	if (!drm_rect_visible(rect))
		return;

	while ((partner = neptune_damage_find_partner(damage, &joined))) {
		joined = neptune_rect_union(&joined, partner);
		*partner = damage->rects[--damage->count];
	}

	damage->rects[damage->count++] = joined;
}
EXPORT_SYMBOL_IF_KUNIT(neptune_damage_add);

void neptune_damage_merge(struct neptune_damage *damage, const struct neptune_damage *more)
{
	const struct drm_rect *rect;

	neptune_for_each_rect(rect, more)
		neptune_damage_add(damage, rect);
}

struct drm_rect neptune_damage_bounds(const struct neptune_damage *damage)
{
	struct drm_rect bounds = damage->count ? damage->rects[0] : (struct drm_rect) {};
	const struct drm_rect *rect;

	neptune_for_each_rect(rect, damage)
		bounds = neptune_rect_union(&bounds, rect);

	return bounds;
}

/* Frame 0 is in no history. */
void neptune_damage_history_init(struct neptune_damage_history *history, unsigned int index)
{
	history->frame = (u64)(index + 1) << HISTORY_INDEX_SHIFT;
	history->known = 0;
}
EXPORT_SYMBOL_IF_KUNIT(neptune_damage_history_init);

/* Starts a frame. With no @change, it has nothing in common with those before it. */
void neptune_damage_history_add(struct neptune_damage_history *history,
				const struct neptune_damage *change)
{
	history->frame++;
	history->known = change ? min(history->known + 1, NEPTUNE_DAMAGE_FRAMES) : 0;
	if (change)
		history->changes[history->frame % NEPTUNE_DAMAGE_FRAMES] = *change;
}
EXPORT_SYMBOL_IF_KUNIT(neptune_damage_history_add);

/* Finds how the newest frame differs from @frame. Returns false if that is not known. */
bool neptune_damage_since(const struct neptune_damage_history *history, u64 frame,
			  struct neptune_damage *damage)
{
	if (history->frame - frame > history->known)
		return false;

	damage->count = 0;
	while (frame != history->frame)
		neptune_damage_merge(damage, &history->changes[++frame % NEPTUNE_DAMAGE_FRAMES]);

	return true;
}
EXPORT_SYMBOL_IF_KUNIT(neptune_damage_since);
