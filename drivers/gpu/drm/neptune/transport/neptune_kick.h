/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_KICK_H
#define NEPTUNE_KICK_H

#include <linux/hrtimer.h>
#include <linux/spinlock.h>

struct virtqueue;

/* A fence that comes this long after the last kick may have waited for a timer. */
#define NEPTUNE_FENCE_KICK_SUSPECT_NS	(8 * NSEC_PER_MSEC)
/* Waits for which fence kicks stay on before the host must show its need again. */
#define NEPTUNE_FENCE_KICK_LEASE	1024
/* The same for a host that has not shown it, or not for long. */
#define NEPTUNE_FENCE_KICK_TRIAL	16

/**
 * struct neptune_kick_policy - What is known about the host's need for fence kicks
 * @lease: Waits left with fence kicks on; 0 while they are off.
 * @calm: Waits since they went off in which nothing was slow.
 * @doubt: Rises when fences come at times that no kick explains.
 * @holdoff: Slow waits to ignore before fence kicks are tried again.
 * @next_holdoff: @holdoff for the next time that they prove useless.
 */
struct neptune_kick_policy {
	unsigned int lease;
	unsigned int calm;
	unsigned int doubt;
	unsigned int holdoff;
	unsigned int next_holdoff;
};

/**
 * struct neptune_kicker - Decides when the host is notified of a virtqueue
 * @lock: The lock of the virtqueue, which also guards the rest.
 * @vq: The virtqueue while it runs, or NULL. Its owner waits for an RCU grace period
 *	before freeing it, so a notification can be made with the lock dropped.
 * @prompt_fences: The host has promised that it needs no fence kicks.
 * @unkicked: Requests that were added since the last kick.
 * @at_once: One of them is not lazy.
 * @last_kick: When the host was last kicked.
 * @last_lazy_kick: When a kick for lazy requests alone was last put off, or was over.
 * @flood_length: How many of those have come close together.
 * @flood_timer: Makes the kicks of a flood.
 * @num_awaited: Queued fences that somebody waits for.
 * @wait_start: When the newest wait began.
 * @policy: Whether to make fence kicks.
 * @fence_timer: Makes them.
 * @fence_interval: The period of @fence_timer, or 0 while it is off.
 * @num_kicks: Notifications for new requests, for debugfs.
 * @num_empty_kicks: The other notifications, likewise.
 */
struct neptune_kicker {
	spinlock_t *lock; /* guards the rest */
	struct virtqueue *vq;
	bool prompt_fences;

	unsigned int unkicked;
	bool at_once;
	ktime_t last_kick;
	ktime_t last_lazy_kick;
	int flood_length;
	struct hrtimer flood_timer;

	unsigned int num_awaited;
	ktime_t wait_start;
	struct neptune_kick_policy policy;
	struct hrtimer fence_timer;
	u64 fence_interval;

	u64 num_kicks;
	u64 num_empty_kicks;
};

void neptune_kick_policy_init(struct neptune_kick_policy *policy);
u64 neptune_fence_kick_interval(u64 waited_ns);
void neptune_kick_policy_observe(struct neptune_kick_policy *policy, u64 since_kick_ns,
				 u64 interval_ns);

static inline bool neptune_kick_policy_is_on(const struct neptune_kick_policy *policy)
{
	return policy->lease;
}

/* These take the lock. */
void neptune_kicker_init(struct neptune_kicker *kicker, spinlock_t *lock);
void neptune_kicker_kick(struct neptune_kicker *kicker);
void neptune_kicker_repeat(struct neptune_kicker *kicker);
void neptune_kicker_cancel_timers(struct neptune_kicker *kicker);

/* These need it held. */
void neptune_kicker_set_vq(struct neptune_kicker *kicker, struct virtqueue *vq);
void neptune_kicker_begin_wait(struct neptune_kicker *kicker);
void neptune_kicker_end_waits(struct neptune_kicker *kicker, unsigned int count);

static inline void neptune_kicker_note_request(struct neptune_kicker *kicker, bool lazy)
{
	if (!lazy)
		WRITE_ONCE(kicker->at_once, true);
	WRITE_ONCE(kicker->unkicked, kicker->unkicked + 1);
}

#endif
