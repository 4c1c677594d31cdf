// SPDX-License-Identifier: GPL-2.0-only
/*
 * virtio-gpu has no vertical blank, so a timer paces flips. Its ticks are worked out
 * from the time, whether it runs or not, so it can stop whenever nobody needs it.
 *
 * They come at the mode's rate, unless the host reports a display of nearly that
 * rate: they then take its period, and are drawn towards its refreshes. Only ticks
 * that are still to come ever move.
 */

#include <linux/math64.h>

#include "compat/neptune_compat.h"
#include "display/neptune_vblank.h"

/* Userspace plans by the mode, so a display may differ from it by only this part. */
#define VBLANK_RATE_TOLERANCE	64
/* The part of a period by which one report can move the ticks. */
#define VBLANK_MAX_STEP		16
/* The two clocks drift apart by no more than this part, as NTP's slewing does. */
#define VBLANK_MAX_DRIFT	2000

static u32 neptune_vblank_period(struct neptune_vblank *vblank)
{
	if (vblank->variable)
		return max_t(u32, vblank->mode_ns, NSEC_PER_SEC / NEPTUNE_VARIABLE_MIN_HZ);

	return vblank->host_ns ?: vblank->mode_ns;
}

/* Counts the ticks that have passed, and returns the time. */
static ktime_t neptune_vblank_catch_up(struct neptune_vblank *vblank)
{
	u32 into_frame, period = neptune_vblank_period(vblank);
	ktime_t now = ktime_get();

	lockdep_assert_held(&vblank->lock);

	if (ktime_before(now, vblank->next))
		return now;

	vblank->count += 1 + div_u64_rem(ktime_sub(now, vblank->next), period, &into_frame);
	vblank->last = ktime_sub_ns(now, into_frame);
	vblank->next = ktime_add_ns(vblank->last, period);

	return now;
}

/* The timer may be due already, for a tick that has been counted but not yet handled. */
static void neptune_vblank_move_next(struct neptune_vblank *vblank, ktime_t next)
{
	bool armed_for_next = hrtimer_get_expires(&vblank->timer) == vblank->next;

	vblank->next = next;
	if (vblank->enabled && armed_for_next)
		hrtimer_start(&vblank->timer, next, HRTIMER_MODE_ABS);
}

/* The time of the latest tick. */
ktime_t neptune_vblank_last(struct neptune_vblank *vblank)
{
	guard(spinlock_irqsave)(&vblank->lock);

	neptune_vblank_catch_up(vblank);

	return vblank->last;
}

u32 neptune_vblank_count(struct neptune_vblank *vblank)
{
	guard(spinlock_irqsave)(&vblank->lock);

	neptune_vblank_catch_up(vblank);

	return vblank->count;
}

static enum hrtimer_restart neptune_vblank_fire(struct hrtimer *timer)
{
	struct neptune_vblank *vblank = container_of(timer, struct neptune_vblank, timer);
	u32 handled = neptune_vblank_count(vblank);

	vblank->tick(vblank);

	guard(spinlock_irqsave)(&vblank->lock);
	if (vblank->enabled)
		hrtimer_start(timer, vblank->count == handled ? vblank->next : vblank->last,
			      HRTIMER_MODE_ABS);

	return HRTIMER_NORESTART;
}

/* Called under locks that a tick takes, so one that is under way is left to finish. */
void neptune_vblank_enable(struct neptune_vblank *vblank, bool enable)
{
	guard(spinlock_irqsave)(&vblank->lock);

	neptune_vblank_catch_up(vblank);
	vblank->enabled = enable;
	if (enable)
		hrtimer_start(&vblank->timer, vblank->next, HRTIMER_MODE_ABS);
	else
		hrtimer_try_to_cancel(&vblank->timer);
}

/* Starts afresh, with a tick now. */
void neptune_vblank_set_mode(struct neptune_vblank *vblank, u32 period_ns)
{
	guard(spinlock_irqsave)(&vblank->lock);

	vblank->mode_ns = period_ns;
	vblank->host_ns = 0;
	vblank->last = ktime_get();
	vblank->next = ktime_add_ns(vblank->last, neptune_vblank_period(vblank));
}

void neptune_vblank_set_variable(struct neptune_vblank *vblank, bool variable)
{
	guard(spinlock_irqsave)(&vblank->lock);

	neptune_vblank_catch_up(vblank);
	vblank->variable = variable;
}

bool neptune_vblank_follows_host(struct neptune_vblank *vblank)
{
	guard(spinlock_irqsave)(&vblank->lock);

	return vblank->host_ns && !vblank->variable;
}

/* The mode's rate stays the highest. */
static void neptune_vblank_tick_at(struct neptune_vblank *vblank, ktime_t time)
{
	time = max(time, ktime_add_ns(vblank->last, vblank->mode_ns));
	if (ktime_before(time, vblank->next))
		neptune_vblank_move_next(vblank, time);
}

/* With variable refresh, asks for a tick as soon as there can be one. */
void neptune_vblank_demand(struct neptune_vblank *vblank)
{
	guard(spinlock_irqsave)(&vblank->lock);

	if (vblank->variable)
		neptune_vblank_tick_at(vblank, neptune_vblank_catch_up(vblank));
}

/*
 * An answer is only ever late, so the quickest says most about how the clocks relate.
 * The offset creeps up in between, to follow drift. If it has the host answer before
 * it was asked, a clock has jumped.
 */
static ktime_t neptune_vblank_shown_time(struct neptune_vblank *vblank, ktime_t now,
					 const struct neptune_frame_report *report)
{
	u64 delay;

	vblank->clock_offset += div_u64(ktime_sub(now, vblank->clock_read), VBLANK_MAX_DRIFT);
	vblank->clock_read = now;

	delay = ktime_to_ns(now) - report->now_ns - vblank->clock_offset;
	if (delay > ktime_sub(now, report->asked)) {
		vblank->clock_offset += delay;
		delay = 0;
	}

	return ktime_sub_ns(now, delay + min_t(u64, report->now_ns - report->shown_ns,
					       NSEC_PER_SEC));
}

/* Half of the way at a time, since the host's times have jitter too. */
static void neptune_vblank_pull(struct neptune_vblank *vblank, ktime_t refresh)
{
	s32 behind, period = vblank->host_ns, step = period / VBLANK_MAX_STEP;
	ktime_t next;

	div_s64_rem(ktime_sub(vblank->next, refresh), period, &behind);
	if (behind > period / 2)
		behind -= period;

	next = vblank->next - clamp(behind / 2, -step, step);
	neptune_vblank_move_next(vblank, clamp(next, vblank->last + period / 2,
					       vblank->last + period + period / 2));
}

void neptune_vblank_report(struct neptune_vblank *vblank, const struct neptune_frame_report *report)
{
	ktime_t shown;

	guard(spinlock_irqsave)(&vblank->lock);

	shown = neptune_vblank_shown_time(vblank, neptune_vblank_catch_up(vblank), report);

	vblank->host_ns = 0;
	if (abs_diff(report->period_ns, vblank->mode_ns) <= vblank->mode_ns / VBLANK_RATE_TOLERANCE)
		vblank->host_ns = report->period_ns;

	if (vblank->variable)
		neptune_vblank_tick_at(vblank, shown);
	else if (vblank->host_ns && report->waited)
		neptune_vblank_pull(vblank, shown);
}

void neptune_vblank_init(struct neptune_vblank *vblank, void (*tick)(struct neptune_vblank *))
{
	vblank->tick = tick;
	vblank->mode_ns = NSEC_PER_SEC;
	spin_lock_init(&vblank->lock);
	hrtimer_setup(&vblank->timer, neptune_vblank_fire, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
}
