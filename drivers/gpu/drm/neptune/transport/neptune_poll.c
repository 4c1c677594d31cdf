// SPDX-License-Identifier: GPL-2.0-only
/*
 * Polling for a reply that is about to come. Sleeping for one costs an interrupt,
 * two context switches and, once the virtual CPU has halted, a wake-up in the
 * host's scheduler. That is as much as a quick host needs for the command itself.
 */

#include <kunit/visibility.h>
#include <linux/moduleparam.h>
#include <linux/sched/signal.h>
#include <linux/sched/stat.h>
#include <linux/virtio.h>

#include "transport/neptune_poll.h"
#include "transport/neptune_queue.h"

#define POLL_MAX_US		1000U
#define POLL_MAX_BACKOFF	255U

static unsigned int neptune_poll_us = 500;
module_param_named(poll_us, neptune_poll_us, uint, 0644);
MODULE_PARM_DESC(poll_us,
		 "Poll this long for a reply before sleeping, where that has paid (0 = never; default: 500; at most 1000)");

u64 neptune_poll_limit_ns(void)
{
	return min(READ_ONCE(neptune_poll_us), POLL_MAX_US) * NSEC_PER_USEC;
}

/* Should the next wait poll? */
bool neptune_poller_take_turn(struct neptune_poller *poller)
{
	unsigned int skip = READ_ONCE(poller->skip);

	if (skip)
		WRITE_ONCE(poller->skip, skip - 1);

	return !skip && neptune_poll_limit_ns();
}
EXPORT_SYMBOL_IF_KUNIT(neptune_poller_take_turn);

void neptune_poller_learn(struct neptune_poller *poller, bool answered)
{
	unsigned int backoff = READ_ONCE(poller->backoff);

	if (answered) {
		WRITE_ONCE(poller->backoff, backoff / 2);
	} else {
		WRITE_ONCE(poller->skip, backoff);
		WRITE_ONCE(poller->backoff, min(2 * backoff + 1, POLL_MAX_BACKOFF));
	}
}
EXPORT_SYMBOL_IF_KUNIT(neptune_poller_learn);

static bool neptune_poll_may_go_on(ktime_t end)
{
	return ktime_get() < end && !need_resched() && single_task_running() &&
	       !signal_pending(current);
}

/* Returns true once the host has replied to anything, and false to give up. */
static bool neptune_poll_used_ring(struct neptune_queue *q, struct neptune_request *req,
				   ktime_t end)
{
	struct virtqueue *vq;
	unsigned int seen;

	guard(rcu)();

	vq = neptune_queue_mark_replies(q, req, &seen);
	while (vq && neptune_poll_may_go_on(end)) {
		if (virtqueue_poll(vq, seen))
			return true;
		cpu_relax();
	}

	return false;
}

/**
 * neptune_poll() - Spin until a request is answered, for a short time at most
 * @poller: Learns from the outcome.
 * @q: The queue.
 * @req: A request that the caller holds. While it is lazy, it raises no interrupt.
 *
 * If it is still out on return, its reply will raise one.
 */
void neptune_poll(struct neptune_poller *poller, struct neptune_queue *q,
		  struct neptune_request *req)
{
	ktime_t start = ktime_get(), end = start + neptune_poll_limit_ns(), now;
	bool answered;

	while (READ_ONCE(req->queued) && neptune_poll_used_ring(q, req, end))
		neptune_queue_collect(q);

	answered = !neptune_queue_hasten(q, req);
	now = ktime_get();

	/* Giving way to another task says nothing about the host. */
	if (answered || now >= end)
		neptune_poller_learn(poller, answered);

	atomic64_inc(&q->num_polls);
	atomic64_add(now - start, &q->poll_ns);
}
