// SPDX-License-Identifier: GPL-2.0-only
/*
 * When the host is notified. A kick exits to the host, and costs more than all
 * the rest of a submit. New requests get one at once, unless they come in a
 * flood that nobody waits for. Waiters may get extra ones: see neptune_nudge.c.
 */
#include <linux/moduleparam.h>
#include <linux/virtio.h>

#include "neptune_compat.h"
#include "neptune_kick.h"
#include "neptune_queue.h"
#include "neptune_trace.h"

/* So many kicks for lazy requests, each so soon after the last, are a flood. */
#define FLOOD_KICKS		16
#define FLOOD_GAP_NS		(50 * NSEC_PER_USEC)
/* How long a request of a flood may wait for its kick. */
#define FLOOD_DELAY_NS		(200 * NSEC_PER_USEC)

static int neptune_fence_kicks = -1;
module_param_named(fence_kicks, neptune_fence_kicks, int, 0644);
MODULE_PARM_DESC(fence_kicks,
		 "Kick the host while a fence is awaited (-1 = if it helps (default), 0 = never, 1 = always)");

static bool neptune_queue_wants_nudges(struct neptune_queue *q)
{
	int setting = READ_ONCE(neptune_fence_kicks);

	if (setting >= 0)
		return setting;

	return !q->prompt_fences && neptune_nudge_wanted(&q->nudge);
}

static void neptune_queue_schedule_nudge(struct neptune_queue *q, u64 waited_ns)
{
	lockdep_assert_held(&q->lock);

	q->nudge_interval = neptune_nudge_interval(waited_ns);
	if (q->nudge_interval)
		hrtimer_start(&q->nudge_timer, ns_to_ktime(q->nudge_interval), HRTIMER_MODE_REL);
}

static enum hrtimer_restart neptune_queue_nudge(struct hrtimer *timer)
{
	struct neptune_queue *q = container_of(timer, struct neptune_queue, nudge_timer);
	struct virtqueue *vq;

	scoped_guard(spinlock_irqsave, &q->lock) {
		if (q->state != NEPTUNE_QUEUE_RUNNING || !q->num_awaited)
			return HRTIMER_NORESTART;

		vq = q->vq;
		q->stats.extra_kicks++;
		q->last_kick = ktime_get();
		neptune_queue_schedule_nudge(q, ktime_sub(q->last_kick, q->wait_start));
	}

	trace_neptune_kick(true);
	virtqueue_notify(vq);

	return HRTIMER_NORESTART;
}

void neptune_kicks_begin_wait(struct neptune_queue *q)
{
	lockdep_assert_held(&q->lock);

	q->num_awaited++;
	if (q->state == NEPTUNE_QUEUE_RUNNING && neptune_queue_wants_nudges(q)) {
		q->wait_start = ktime_get();
		neptune_queue_schedule_nudge(q, 0);
	}
}

void neptune_kicks_end_waits(struct neptune_queue *q, unsigned int count)
{
	lockdep_assert_held(&q->lock);

	if (!q->prompt_fences)
		neptune_nudge_observe(&q->nudge, ktime_sub(ktime_get(), q->last_kick),
				      q->nudge_interval);

	q->num_awaited -= count;
	if (!q->num_awaited && q->nudge_interval) {
		q->nudge_interval = 0;
		hrtimer_try_to_cancel(&q->nudge_timer);
	}
}

/* Returns true if the flood timer will make the kick. */
static bool neptune_kick_can_wait(struct neptune_queue *q, ktime_t now)
{
	s64 gap = ktime_sub(now, q->last_lazy_kick);

	lockdep_assert_held(&q->lock);

	if (q->kick_at_once)
		return false;

	/* A flood outlasts the odd short pause, such as for collecting its replies. */
	if (gap < FLOOD_GAP_NS)
		q->flood_length = min(q->flood_length + 1, 4 * FLOOD_KICKS);
	else
		q->flood_length = gap < FLOOD_DELAY_NS ? q->flood_length / 2 : 0;

	q->last_lazy_kick = now;
	if (q->flood_length < FLOOD_KICKS)
		return false;

	if (!hrtimer_is_queued(&q->flood_timer))
		hrtimer_start(&q->flood_timer, FLOOD_DELAY_NS, HRTIMER_MODE_REL);

	return true;
}

static void __neptune_queue_kick(struct neptune_queue *q, bool may_wait)
{
	struct virtqueue *vq;
	ktime_t now;

	if (!READ_ONCE(q->unkicked))
		return;

	/* The notification is made unlocked; RCU keeps @vq. */
	guard(rcu)();

	now = ktime_get();
	scoped_guard(spinlock_irqsave, &q->lock) {
		if (q->state != NEPTUNE_QUEUE_RUNNING)
			return;
		if (may_wait && neptune_kick_can_wait(q, now))
			return;

		WRITE_ONCE(q->unkicked, false);
		q->kick_at_once = false;
		q->last_kick = now;
		if (!virtqueue_kick_prepare(q->vq))
			return;

		vq = q->vq;
		q->stats.kicks++;
	}

	trace_neptune_kick(false);
	virtqueue_notify(vq);
}

/* Tells the host of the requests added so far, unless it has said that it will look anyway. */
void neptune_queue_kick(struct neptune_queue *q)
{
	__neptune_queue_kick(q, true);
}

static enum hrtimer_restart neptune_kick_flood(struct hrtimer *timer)
{
	__neptune_queue_kick(container_of(timer, struct neptune_queue, flood_timer), false);

	return HRTIMER_NORESTART;
}

/* For a queue that no longer runs. */
void neptune_kicks_cancel(struct neptune_queue *q)
{
	hrtimer_cancel(&q->nudge_timer);
	hrtimer_cancel(&q->flood_timer);
}

void neptune_kicks_init(struct neptune_queue *q)
{
	neptune_nudge_init(&q->nudge);
	hrtimer_setup(&q->nudge_timer, neptune_queue_nudge, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
	hrtimer_setup(&q->flood_timer, neptune_kick_flood, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
}
