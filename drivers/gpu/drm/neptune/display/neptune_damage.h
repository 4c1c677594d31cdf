/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_DAMAGE_H
#define NEPTUNE_DAMAGE_H

#include <drm/drm_rect.h>

#define NEPTUNE_DAMAGE_RECTS	8
/* Compositors take turns among four buffers at most. */
#define NEPTUNE_DAMAGE_FRAMES	4

/**
 * struct neptune_damage - A part of a picture; it may take in more than was added
 * @count: Entries in @rects.
 * @rects: None is empty.
 */
struct neptune_damage {
	unsigned int count;
	struct drm_rect rects[NEPTUNE_DAMAGE_RECTS];
};

/**
 * struct neptune_damage_history - How the last frames of a plane differ
 * @frame: The number of the newest frame. No other history uses the same numbers.
 * @known: For how many frames, up to that one, @changes holds.
 * @changes: How each differs from the one before it, by its number.
 */
struct neptune_damage_history {
	u64 frame;
	unsigned int known;
	struct neptune_damage changes[NEPTUNE_DAMAGE_FRAMES];
};

#define neptune_for_each_rect(rect, damage) \
	for ((rect) = (damage)->rects; (rect) != (damage)->rects + (damage)->count; (rect)++)

void neptune_damage_add(struct neptune_damage *damage, const struct drm_rect *rect);
void neptune_damage_merge(struct neptune_damage *damage, const struct neptune_damage *more);
struct drm_rect neptune_damage_bounds(const struct neptune_damage *damage);

void neptune_damage_history_init(struct neptune_damage_history *history, unsigned int index);
void neptune_damage_history_add(struct neptune_damage_history *history,
				const struct neptune_damage *change);
bool neptune_damage_since(const struct neptune_damage_history *history, u64 frame,
			  struct neptune_damage *damage);

static inline void neptune_damage_set(struct neptune_damage *damage, const struct drm_rect *rect)
{
	damage->count = 0;
	neptune_damage_add(damage, rect);
}

#endif
