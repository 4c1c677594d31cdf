/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_QUEUE_H
#define NEPTUNE_QUEUE_H

#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/spinlock.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "neptune_nudge.h"

struct neptune_device;
struct neptune_request;
struct virtqueue;

/* How long a reply can lie uncollected; the period of the watchdog. */
#define NEPTUNE_QUEUE_WATCH_MS	500

/**
 * enum neptune_queue_state - What becomes of a new request
 * @NEPTUNE_QUEUE_DEAD: It fails. The host has forgotten all earlier ones.
 * @NEPTUNE_QUEUE_RUNNING: It goes to the host.
 * @NEPTUNE_QUEUE_HALTED: It waits, while the device is being reset.
 */
enum neptune_queue_state {
	NEPTUNE_QUEUE_DEAD,
	NEPTUNE_QUEUE_RUNNING,
	NEPTUNE_QUEUE_HALTED,
};

/**
 * struct neptune_queue - A virtqueue that always has room
 * @ndev: The device.
 * @slots: Requests that can be at the host at once.
 * @max_payload_segments: Most pieces that a payload may be in.
 * @max_segment_size: Largest such piece.
 * @prompt_fences: The host has promised that it needs no extra kicks.
 * @watchdog: Scheduled whenever the queue holds a request.
 * @complete_lock: Held around the &neptune_request.done callbacks, so that
 *	they run in the order of the replies. Nests outside fence locks.
 * @collect_work: Collects replies for callers that cannot take @complete_lock.
 * @room: Woken when the backlog gets short.
 * @lock: Guards all below and the virtqueue. No lock of the driver nests inside it.
 * @vq: The virtqueue, unless the queue is dead.
 * @state: What becomes of a new request.
 * @error: What requests fail with while the queue is dead.
 * @backlog: Requests that wait for a slot, oldest first.
 * @num_backlog: Their number.
 * @in_flight: Requests at the host.
 * @num_in_flight: Their number.
 * @num_urgent: Requests on either list that are not lazy.
 * @num_awaited: Requests on either list that are awaited.
 * @irq_armed: The host will interrupt when it next replies.
 * @unkicked: Requests were added since the last kick.
 * @kick_at_once: One of them is not lazy.
 * @last_lazy_kick: When a kick was last asked for, for lazy requests alone.
 * @flood_length: How many of those have come close together.
 * @flood_timer: Makes the kicks of a flood.
 * @next_fence_id: The next fence id on the wire, on any timeline.
 * @last_ringless_id: The last id given to a fence without a ring.
 * @num_ringless: Such fences at the host.
 * @nudge: Whether to make extra kicks.
 * @nudge_timer: Makes them.
 * @nudge_interval: The period of @nudge_timer, or 0 while it is off.
 * @wait_start: When the newest wait began.
 * @last_kick: When the host was last kicked.
 * @stats: Counts for debugfs.
 * @stats.commands: Requests sent.
 * @stats.replies: Replies collected.
 * @stats.kicks: Notifications for new requests.
 * @stats.extra_kicks: Notifications for waiters.
 * @stats.interrupts: Interrupts taken.
 */
struct neptune_queue {
	struct neptune_device *ndev;
	unsigned int slots;
	unsigned int max_payload_segments;
	size_t max_segment_size;
	bool prompt_fences;
	struct delayed_work *watchdog;

	spinlock_t complete_lock; /* orders completions */
	struct irq_work collect_work;
	wait_queue_head_t room;

	spinlock_t lock; /* guards the rest */
	struct virtqueue *vq;
	enum neptune_queue_state state;
	int error;

	struct list_head backlog;
	unsigned int num_backlog;
	struct list_head in_flight;
	unsigned int num_in_flight;
	unsigned int num_urgent;
	unsigned int num_awaited;
	bool irq_armed;

	bool unkicked;
	bool kick_at_once;
	ktime_t last_lazy_kick;
	int flood_length;
	struct hrtimer flood_timer;

	u64 next_fence_id;
	u32 last_ringless_id;
	unsigned int num_ringless;

	struct neptune_nudge nudge;
	struct hrtimer nudge_timer;
	u64 nudge_interval;
	ktime_t wait_start;
	ktime_t last_kick;

	struct {
		u64 commands;
		u64 replies;
		u64 kicks;
		u64 extra_kicks;
		u64 interrupts;
	} stats;
};

int neptune_queues_init(struct neptune_device *ndev);
int neptune_queues_start(struct neptune_device *ndev);
void neptune_queues_halt(struct neptune_device *ndev);
void neptune_queues_fail(struct neptune_device *ndev, int error);

void neptune_queue_add(struct neptune_queue *q, struct neptune_request *req);
bool neptune_queue_add_panic(struct neptune_queue *q, struct neptune_request *req);
void neptune_queue_kick(struct neptune_queue *q);
void neptune_queue_collect(struct neptune_queue *q);
void neptune_queue_hurry(struct neptune_queue *q);
void neptune_queue_await(struct neptune_queue *q, struct neptune_request *req);
int neptune_queue_throttle(struct neptune_queue *q);

bool neptune_queue_is_busy(struct neptune_queue *q);
bool neptune_queue_is_broken(struct neptune_queue *q);
bool neptune_queue_interrupt_due(struct neptune_queue *q);

static inline void neptune_queue_send(struct neptune_queue *q, struct neptune_request *req)
{
	neptune_queue_add(q, req);
	neptune_queue_kick(q);
}

#endif
