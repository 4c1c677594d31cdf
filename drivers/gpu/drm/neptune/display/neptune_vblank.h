/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_VBLANK_H
#define NEPTUNE_VBLANK_H

#include <linux/hrtimer.h>
#include <linux/spinlock.h>

/* With variable refresh, the rate of the ticks while no frame comes. */
#define NEPTUNE_VARIABLE_MIN_HZ	40

/**
 * struct neptune_frame_report - What the host has said of a frame. None of it is trusted.
 * @asked: When the question was sent.
 * @waited: The host was to wait for its refresh.
 * @shown_ns: When it showed the frame, by its own clock.
 * @now_ns: When it answered, by that clock.
 * @period_ns: Its refresh period, or 0.
 */
struct neptune_frame_report {
	ktime_t asked;
	bool waited;
	u64 shown_ns;
	u64 now_ns;
	u32 period_ns;
};

/**
 * struct neptune_vblank - A clock that stands in for the vertical blank
 * @timer: Fires at each tick while @enabled.
 * @tick: Called then, in interrupt context.
 * @lock: Guards the rest. Nests inside the DRM core's vblank locks and the scanout's.
 * @enabled: Somebody wants the ticks.
 * @variable: A frame brings the next tick forward.
 * @mode_ns: The length of a frame of the mode.
 * @host_ns: That of the host's display if the ticks follow it, or 0.
 * @count: Numbers the ticks.
 * @last: The time of the latest that has been counted.
 * @next: The time of the one after it. Later ones are whole periods from it.
 * @clock_offset: The guest's clock less the host's, plus the least delay of an answer.
 * @clock_read: When that was last corrected.
 */
struct neptune_vblank {
	struct hrtimer timer;
	void (*tick)(struct neptune_vblank *vblank);

	spinlock_t lock; /* guards the rest */
	bool enabled;
	bool variable;
	u32 mode_ns;
	u32 host_ns;
	u32 count;
	ktime_t last;
	ktime_t next;
	u64 clock_offset;
	ktime_t clock_read;
};

void neptune_vblank_init(struct neptune_vblank *vblank, void (*tick)(struct neptune_vblank *));
void neptune_vblank_set_mode(struct neptune_vblank *vblank, u32 period_ns);
void neptune_vblank_set_variable(struct neptune_vblank *vblank, bool variable);
void neptune_vblank_enable(struct neptune_vblank *vblank, bool enable);
ktime_t neptune_vblank_last(struct neptune_vblank *vblank);
u32 neptune_vblank_count(struct neptune_vblank *vblank);

bool neptune_vblank_follows_host(struct neptune_vblank *vblank);
void neptune_vblank_report(struct neptune_vblank *vblank,
			   const struct neptune_frame_report *report);
void neptune_vblank_demand(struct neptune_vblank *vblank);

#endif
