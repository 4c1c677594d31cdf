/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_VBLANK_H
#define NEPTUNE_VBLANK_H

#include <linux/hrtimer.h>
#include <linux/spinlock.h>

/**
 * struct neptune_vblank - A clock that stands in for the vertical blank
 * @timer: Fires at each tick while @enabled.
 * @tick: Called then, in interrupt context.
 * @lock: Guards the rest. Nests inside the DRM core's vblank locks.
 * @enabled: Somebody wants the ticks.
 * @epoch: The time of one tick. The others are whole periods from it.
 * @period_ns: The length of a frame.
 */
struct neptune_vblank {
	struct hrtimer timer;
	void (*tick)(struct neptune_vblank *vblank);

	spinlock_t lock; /* guards the rest */
	bool enabled;
	ktime_t epoch;
	u32 period_ns;
};

void neptune_vblank_init(struct neptune_vblank *vblank, void (*tick)(struct neptune_vblank *));
void neptune_vblank_set_period(struct neptune_vblank *vblank, u32 period_ns);
void neptune_vblank_enable(struct neptune_vblank *vblank, bool enable);
ktime_t neptune_vblank_last(struct neptune_vblank *vblank);

#endif
