// SPDX-License-Identifier: GPL-2.0-only
/*
 * When the host is notified. A kick exits to the host, and costs more than all
 * the rest of a submit. New requests get one at once, unless they come in a
 * flood that nobody waits for.
 *
 * A "fence kick" carries no request. Without a callback from its renderer, QEMU
 * looks for finished fences every 10 ms and after each kick, so kicking while
 * somebody waits hides the 10 ms. Hosts do not say whether they poll, so the
 * policy judges that from when their fences arrive.
 */

#include <kunit/visibility.h>
#include <linux/moduleparam.h>
#include <linux/virtio.h>

#include "compat/neptune_compat.h"
#include "core/neptune_trace.h"
#include "transport/neptune_kick.h"

/* So many kicks for lazy requests, each so soon after the last, are a flood. */
#define FLOOD_KICKS		16
#define FLOOD_GAP_NS		(100 * NSEC_PER_USEC)
#define FLOOD_END_NS		NSEC_PER_MSEC
/* How long a request of a flood may wait for its kick. */
#define FLOOD_DELAY_NS		(200 * NSEC_PER_USEC)
/* A timer costs more exits than a kick, so in a long flood it only backs the count up. */
#define LONG_FLOOD_KICKS	(2 * FLOOD_KICKS)
#define LONG_FLOOD_DELAY_NS	NSEC_PER_MSEC
#define FLOOD_REQUESTS		16

#define FENCE_KICK_MIN_INTERVAL_NS	(100 * NSEC_PER_USEC)
#define FENCE_KICK_MAX_INTERVAL_NS	(2 * NSEC_PER_MSEC)
/* From here on, the host's own poll adds less than a tenth to the wait. */
#define FENCE_KICK_GIVE_UP_NS		(100 * NSEC_PER_MSEC)
/* Below this, a slow answer to a kick cannot be told from a spontaneous one. */
#define FENCE_KICK_TELLING_NS		NSEC_PER_MSEC

#define FENCE_KICK_LONG_CALM	256U
#define FENCE_KICK_DOUBT_STEP	3
#define FENCE_KICK_DOUBT_LIMIT	24
#define FENCE_KICK_MIN_HOLDOFF	32U
#define FENCE_KICK_MAX_HOLDOFF	4096U

static int neptune_fence_kicks = -1;
module_param_named(fence_kicks, neptune_fence_kicks, int, 0644);
MODULE_PARM_DESC(fence_kicks,
		 "Kick the host while a fence is awaited (-1 = if it helps (default), 0 = never, 1 = always)");

void neptune_kick_policy_init(struct neptune_kick_policy *policy)
{
	*policy = (struct neptune_kick_policy) {
		.lease = NEPTUNE_FENCE_KICK_TRIAL,
		.next_holdoff = FENCE_KICK_MIN_HOLDOFF,
	};
}
EXPORT_SYMBOL_IF_KUNIT(neptune_kick_policy_init);

/**
 * neptune_fence_kick_interval() - Time until the next fence kick
 * @waited_ns: How long the wait has lasted.
 *
 * Return: Nanoseconds, or 0 if it is not worth another kick.
 */
u64 neptune_fence_kick_interval(u64 waited_ns)
{
	if (waited_ns >= FENCE_KICK_GIVE_UP_NS)
		return 0;

	return clamp_t(u32, (u32)waited_ns / 3, FENCE_KICK_MIN_INTERVAL_NS,
		       FENCE_KICK_MAX_INTERVAL_NS);
}
EXPORT_SYMBOL_IF_KUNIT(neptune_fence_kick_interval);

/**
 * neptune_kick_policy_observe() - Learn from the arrival of a fence that was awaited
 * @policy: The policy.
 * @since_kick_ns: Time since the last kick of any kind.
 * @interval_ns: Time between fence kicks just then, or 0 if none were being made.
 */
void neptune_kick_policy_observe(struct neptune_kick_policy *policy, u64 since_kick_ns,
				 u64 interval_ns)
{
	if (!policy->lease) {
		if (since_kick_ns < NEPTUNE_FENCE_KICK_SUSPECT_NS) {
			policy->calm = min(policy->calm + 1, FENCE_KICK_LONG_CALM);
			return;
		}

		if (policy->holdoff)
			policy->holdoff--;
		else if (policy->calm == FENCE_KICK_LONG_CALM)
			policy->lease = NEPTUNE_FENCE_KICK_TRIAL;
		else
			policy->lease = NEPTUNE_FENCE_KICK_LEASE;
		policy->calm = 0;
		return;
	}

	/*
	 * A host that polls answers just after a kick. One that signals by itself
	 * answers late in the interval half of the time. But so does one that polls
	 * and was busy, and among short jobs only such waits get long enough to tell.
	 * The short ones must count against them, or the doubt could only grow.
	 */
	if (interval_ns >= FENCE_KICK_TELLING_NS && since_kick_ns > interval_ns / 2)
		policy->doubt += FENCE_KICK_DOUBT_STEP;
	else if (policy->doubt)
		policy->doubt--;

	if (policy->doubt >= FENCE_KICK_DOUBT_LIMIT) {
		policy->lease = 0;
		policy->doubt = 0;
		policy->holdoff = policy->next_holdoff;
		policy->next_holdoff = min(2 * policy->next_holdoff, FENCE_KICK_MAX_HOLDOFF);
	} else if (!--policy->lease) {
		policy->next_holdoff = FENCE_KICK_MIN_HOLDOFF;
	}
}
EXPORT_SYMBOL_IF_KUNIT(neptune_kick_policy_observe);

static bool neptune_kicker_wants_fence_kicks(struct neptune_kicker *kicker)
{
	int setting = READ_ONCE(neptune_fence_kicks);

	if (setting >= 0)
		return setting;

	return !kicker->prompt_fences && neptune_kick_policy_is_on(&kicker->policy);
}

static void neptune_kicker_arm_fence_timer(struct neptune_kicker *kicker, u64 waited_ns)
{
	lockdep_assert_held(kicker->lock);

	kicker->fence_interval = neptune_fence_kick_interval(waited_ns);
	if (kicker->fence_interval)
		hrtimer_start(&kicker->fence_timer, ns_to_ktime(kicker->fence_interval),
			      HRTIMER_MODE_REL);
}

static enum hrtimer_restart neptune_kicker_fence_timer(struct hrtimer *timer)
{
	struct neptune_kicker *kicker = container_of(timer, struct neptune_kicker, fence_timer);
	struct virtqueue *vq;

	scoped_guard(spinlock_irqsave, kicker->lock) {
		vq = kicker->vq;
		if (!vq || !kicker->num_awaited)
			return HRTIMER_NORESTART;

		kicker->num_empty_kicks++;
		kicker->last_kick = ktime_get();
		neptune_kicker_arm_fence_timer(kicker,
					       ktime_sub(kicker->last_kick, kicker->wait_start));
	}

	trace_neptune_kick(true);
	virtqueue_notify(vq);

	return HRTIMER_NORESTART;
}

void neptune_kicker_begin_wait(struct neptune_kicker *kicker)
{
	lockdep_assert_held(kicker->lock);

	kicker->num_awaited++;
	if (kicker->vq && neptune_kicker_wants_fence_kicks(kicker)) {
		kicker->wait_start = ktime_get();
		neptune_kicker_arm_fence_timer(kicker, 0);
	}
}

void neptune_kicker_end_waits(struct neptune_kicker *kicker, unsigned int count)
{
	lockdep_assert_held(kicker->lock);

	/* Fences that fail with their virtqueue say nothing about the host. */
	if (kicker->vq && !kicker->prompt_fences)
		neptune_kick_policy_observe(&kicker->policy,
					    ktime_sub(ktime_get(), kicker->last_kick),
					    kicker->fence_interval);

	kicker->num_awaited -= count;
	if (!kicker->num_awaited && kicker->fence_interval) {
		kicker->fence_interval = 0;
		hrtimer_try_to_cancel(&kicker->fence_timer);
	}
}

/* Returns true if the flood timer will make the kick. */
static bool neptune_kicker_can_wait(struct neptune_kicker *kicker, ktime_t now)
{
	s64 gap = ktime_sub(now, READ_ONCE(kicker->last_lazy_kick));

	lockdep_assert_held(kicker->lock);

	if (kicker->at_once || kicker->unkicked >= FLOOD_REQUESTS)
		return false;

	/* A flood outlasts the odd short pause, such as for collecting its replies. */
	if (gap < FLOOD_GAP_NS)
		kicker->flood_length = min(kicker->flood_length + 1, 4 * FLOOD_KICKS);
	else if (gap < FLOOD_END_NS)
		kicker->flood_length = max(kicker->flood_length - FLOOD_KICKS / 4, 0);
	else
		kicker->flood_length = 0;

	WRITE_ONCE(kicker->last_lazy_kick, now);
	if (kicker->flood_length < FLOOD_KICKS)
		return false;

	if (!hrtimer_is_queued(&kicker->flood_timer))
		hrtimer_start(&kicker->flood_timer, kicker->flood_length < LONG_FLOOD_KICKS ?
			      FLOOD_DELAY_NS : LONG_FLOOD_DELAY_NS, HRTIMER_MODE_REL);

	return true;
}

static void __neptune_kicker_kick(struct neptune_kicker *kicker, bool may_wait)
{
	struct virtqueue *vq;
	ktime_t now;
	bool lazy, needed;

	guard(rcu)();

	now = ktime_get();
	scoped_guard(spinlock_irqsave, kicker->lock) {
		vq = kicker->vq;
		if (!vq || !kicker->unkicked || (may_wait && neptune_kicker_can_wait(kicker, now)))
			return;

		/* A wait for the timer that gathered no second request was no flood. */
		lazy = !kicker->at_once && (may_wait || kicker->unkicked > 1);
		WRITE_ONCE(kicker->unkicked, 0);
		WRITE_ONCE(kicker->at_once, false);
		kicker->last_kick = now;
		needed = virtqueue_kick_prepare(vq);
		kicker->num_kicks += needed;
	}

	if (needed) {
		trace_neptune_kick(false);
		virtqueue_notify(vq);
	}

	/* The dearer a kick is, the more a flood gains, so its own time is no gap. */
	if (lazy)
		WRITE_ONCE(kicker->last_lazy_kick, ktime_get());
}

/* Tells the host of the requests added so far, unless it has said that it will look anyway. */
void neptune_kicker_kick(struct neptune_kicker *kicker)
{
	unsigned int unkicked = READ_ONCE(kicker->unkicked);

	/* The timer takes the lock after it is dequeued, so it will see what has been added. */
	if (READ_ONCE(kicker->at_once) || unkicked >= FLOOD_REQUESTS ||
	    (unkicked && !hrtimer_is_queued(&kicker->flood_timer)))
		__neptune_kicker_kick(kicker, true);
}

/* Notifies the host whatever it has said. */
void neptune_kicker_repeat(struct neptune_kicker *kicker)
{
	struct virtqueue *vq;

	guard(rcu)();

	scoped_guard(spinlock_irqsave, kicker->lock) {
		vq = kicker->vq;
		if (!vq)
			return;

		kicker->num_empty_kicks++;
	}

	trace_neptune_kick(true);
	virtqueue_notify(vq);
}

static enum hrtimer_restart neptune_kicker_flood_timer(struct hrtimer *timer)
{
	__neptune_kicker_kick(container_of(timer, struct neptune_kicker, flood_timer), false);

	return HRTIMER_NORESTART;
}

/* NULL stops all kicks. neptune_kicker_cancel_timers() then follows. */
void neptune_kicker_set_vq(struct neptune_kicker *kicker, struct virtqueue *vq)
{
	lockdep_assert_held(kicker->lock);

	kicker->vq = vq;
	kicker->fence_interval = 0;
}

void neptune_kicker_cancel_timers(struct neptune_kicker *kicker)
{
	hrtimer_cancel(&kicker->fence_timer);
	hrtimer_cancel(&kicker->flood_timer);
}

void neptune_kicker_init(struct neptune_kicker *kicker, spinlock_t *lock)
{
	kicker->lock = lock;
	neptune_kick_policy_init(&kicker->policy);
	hrtimer_setup(&kicker->fence_timer, neptune_kicker_fence_timer, CLOCK_MONOTONIC,
		      HRTIMER_MODE_REL);
	hrtimer_setup(&kicker->flood_timer, neptune_kicker_flood_timer, CLOCK_MONOTONIC,
		      HRTIMER_MODE_REL);
}
