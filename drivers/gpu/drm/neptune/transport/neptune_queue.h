/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_QUEUE_H
#define NEPTUNE_QUEUE_H

#include <linux/hrtimer.h>
#include <linux/sched/signal.h>
#include <linux/spinlock.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "transport/neptune_bounce.h"
#include "transport/neptune_kick.h"
#include "transport/neptune_request.h"

struct drm_printer;
struct neptune_device;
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
 * @limits: What payloads it can carry.
 * @watchdog: Scheduled whenever the queue holds a request.
 * @complete_lock: Held around the &neptune_request.done callbacks, so that
 *	they run in the order of the replies. Nests outside fence locks.
 * @collect_work: Collects what is past one batch, or was found by a caller that
 *	cannot take @complete_lock. It runs as a softirq, which needs no memory.
 * @room: Woken by replies, once the backlog is short.
 * @num_kicks: Notifications for new requests, for debugfs.
 * @num_fence_kicks: The other notifications.
 * @num_polls: Waits that have polled.
 * @poll_ns: The time that they have spun.
 * @lock: Guards all below and the virtqueue. No lock of the driver nests inside it.
 * @vq: The virtqueue, unless the queue is dead. It is freed only after an RCU grace period.
 * @state: What becomes of a new request.
 * @error: What requests fail with while the queue is dead.
 * @backlog: Requests that wait for a slot, oldest first.
 * @num_backlog: Their number.
 * @unmappable: The oldest of them could not be mapped for DMA.
 * @unmappable_since: When that was first found, in jiffies.
 * @reserve: Bounce buffer space for such a time.
 * @answered: The host has answered since the queue started.
 * @in_flight: Requests at the host.
 * @num_in_flight: Their number.
 * @last_serial: Numbers the requests.
 * @expedited: Up to this number, none counts as lazy.
 * @num_need_irq: Requests on either list that do not.
 * @irq_armed: The host will interrupt when it next replies.
 * @kick_due: The host wants a kick for a new request. Whoever kicks clears it, with no lock.
 * @num_awaited: Queued fences that somebody waits for.
 * @wait_start: When the newest of those waits began.
 * @last_kick: When the host was last kicked during them. A kick notes that with no lock.
 * @kick_policy: Whether to make fence kicks.
 * @kick_timer: Makes them.
 * @next_fence_id: Counts the fences of all timelines. Their ids come from it.
 * @num_commands: Requests sent, for debugfs.
 * @num_interrupts: Interrupts taken.
 */
struct neptune_queue {
	struct neptune_device *ndev;
	unsigned int slots;
	struct neptune_payload_limits limits;
	struct delayed_work *watchdog;

	spinlock_t complete_lock; /* orders completions */
	struct work_struct collect_work;
	wait_queue_head_t room;
	atomic64_t num_kicks;
	atomic64_t num_fence_kicks;
	atomic64_t num_polls;
	atomic64_t poll_ns;

	spinlock_t lock; /* guards the rest */
	struct virtqueue *vq;
	enum neptune_queue_state state;
	int error;

	struct list_head backlog;
	unsigned int num_backlog;
	bool unmappable;
	unsigned long unmappable_since;
	struct neptune_bounce_reserve reserve;
	bool answered;
	struct list_head in_flight;
	unsigned int num_in_flight;
	u64 last_serial;
	u64 expedited;
	unsigned int num_need_irq;
	bool irq_armed;
	bool kick_due;

	unsigned int num_awaited;
	ktime_t wait_start;
	ktime_t last_kick;
	struct neptune_kick_policy kick_policy;
	struct hrtimer kick_timer;

	u64 next_fence_id;
	u64 num_commands;
	u64 num_interrupts;
};

int neptune_queues_init(struct neptune_device *ndev);
int neptune_queues_start(struct neptune_device *ndev);
void neptune_queues_halt(struct neptune_device *ndev);
void neptune_queues_fail(struct neptune_device *ndev, int error);

void neptune_queue_add(struct neptune_queue *q, struct neptune_request *req);
void neptune_queue_kick(struct neptune_queue *q);
void neptune_queue_add_list(struct neptune_queue *q, struct list_head *requests);
void neptune_queue_add_held(struct neptune_queue *q, struct neptune_request *wait,
			    struct list_head *requests);
bool neptune_queue_name_fence(struct neptune_queue *q, struct neptune_request *req,
			      struct neptune_fence_names *names);
bool neptune_queue_add_panic(struct neptune_queue *q, struct neptune_request *req);
void neptune_queue_start_rpc(struct neptune_queue *q, struct neptune_rpc *rpc);
int neptune_queue_run_rpc(struct neptune_queue *q, struct neptune_rpc *rpc, long timeout);
void neptune_queue_collect(struct neptune_queue *q);
void neptune_queue_expedite(struct neptune_queue *q);
bool neptune_queue_hasten(struct neptune_queue *q, struct neptune_request *req);
struct virtqueue *neptune_queue_mark_replies(struct neptune_queue *q, struct neptune_request *req,
					     unsigned int *mark);
void neptune_queue_await(struct neptune_queue *q, struct neptune_request *req);
int neptune_queue_throttle(struct neptune_queue *q);
int neptune_queue_reserve_bounce(struct neptune_queue *q);
void neptune_queue_repeat_first_kick(struct neptune_queue *q);

bool neptune_queue_is_busy(struct neptune_queue *q);
bool neptune_queue_is_broken(struct neptune_queue *q);
bool neptune_queue_interrupt_due(struct neptune_queue *q);

unsigned int neptune_queue_count_timers(struct neptune_queue *q);
void neptune_queue_print_counters(struct neptune_queue *q, struct drm_printer *p);

static inline void neptune_queue_send(struct neptune_queue *q, struct neptune_request *req)
{
	neptune_queue_add(q, req);
	neptune_queue_kick(q);
}

#endif
