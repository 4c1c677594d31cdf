// SPDX-License-Identifier: GPL-2.0-only
/*
 * virtio-gpu has no vertical blank, so a timer paces flips. Its ticks lie on a
 * fixed grid, whether it runs or not: the DRM core counts missed frames from the
 * timestamps, and the timer can stop whenever nobody needs it.
 */

#include <linux/math64.h>

#include "neptune_compat.h"
#include "neptune_vblank.h"

static ktime_t __neptune_vblank_last(struct neptune_vblank *vblank)
{
	ktime_t now = ktime_get();
	u32 into_frame;

	lockdep_assert_held(&vblank->lock);

	div_u64_rem(ktime_sub(now, vblank->epoch), vblank->period_ns, &into_frame);

	return ktime_sub_ns(now, into_frame);
}

static void neptune_vblank_arm(struct neptune_vblank *vblank, ktime_t last)
{
	hrtimer_start(&vblank->timer, ktime_add_ns(last, vblank->period_ns), HRTIMER_MODE_ABS);
}

/* The time of the latest tick. */
ktime_t neptune_vblank_last(struct neptune_vblank *vblank)
{
	guard(spinlock_irqsave)(&vblank->lock);

	return __neptune_vblank_last(vblank);
}

static enum hrtimer_restart neptune_vblank_fire(struct hrtimer *timer)
{
	struct neptune_vblank *vblank = container_of(timer, struct neptune_vblank, timer);
	ktime_t last = neptune_vblank_last(vblank);

	vblank->tick(vblank);

	guard(spinlock_irqsave)(&vblank->lock);
	if (vblank->enabled)
		neptune_vblank_arm(vblank, last);

	return HRTIMER_NORESTART;
}

/* Called under locks that a tick takes, so one that is under way is left to finish. */
void neptune_vblank_enable(struct neptune_vblank *vblank, bool enable)
{
	guard(spinlock_irqsave)(&vblank->lock);

	vblank->enabled = enable;
	if (enable)
		neptune_vblank_arm(vblank, __neptune_vblank_last(vblank));
	else
		hrtimer_try_to_cancel(&vblank->timer);
}

/* Starts a new grid, with a tick now. */
void neptune_vblank_set_period(struct neptune_vblank *vblank, u32 period_ns)
{
	guard(spinlock_irqsave)(&vblank->lock);

	vblank->epoch = ktime_get();
	vblank->period_ns = period_ns;
}

void neptune_vblank_init(struct neptune_vblank *vblank, void (*tick)(struct neptune_vblank *))
{
	vblank->tick = tick;
	vblank->period_ns = NSEC_PER_SEC;
	spin_lock_init(&vblank->lock);
	hrtimer_setup(&vblank->timer, neptune_vblank_fire, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
}
