// SPDX-License-Identifier: GPL-2.0-only
/**
 * DOC: Polling
 *
 * Sleeping for a reply costs an interrupt, two context switches and, once the
 * virtual CPU has halted, a wake-up in the host's scheduler. That is as much as a
 * quick host needs for the command itself. So a task may poll for ``poll_us`` first.
 * It gives way to any other task that wants its CPU.
 *
 * ``mmap()`` does so for its blob's MAP. A wait for a sync file or a syncobj never
 * enters the driver, so for a fence it is the submit that polls. That pays only if
 * the submitter would have waited at once.
 *
 * Each ring, and the window, therefore times a wait that sleeps. If that began at
 * once and ended in time, some waits poll before the next is timed: none, 1, 3 and
 * so on up to 31. Any other wait, or a poll that runs out, starts that afresh.
 */

#include <kunit/visibility.h>
#include <linux/completion.h>
#include <linux/moduleparam.h>
#include <linux/sched/signal.h>
#include <linux/sched/stat.h>
#include <linux/virtio.h>

#include "transport/neptune_poll.h"
#include "transport/neptune_queue.h"

#define POLL_MAX_US		1000U
#define POLL_MAX_TURNS		31U

static unsigned int neptune_poll_us = 500;
module_param_named(poll_us, neptune_poll_us, uint, 0644);
MODULE_PARM_DESC(poll_us,
		 "Poll this long for a reply before sleeping, where that has paid (0 = never; default: 500; at most 1000)");

static s64 neptune_poll_limit_ns(void)
{
	return min(READ_ONCE(neptune_poll_us), POLL_MAX_US) * NSEC_PER_USEC;
}

/* Should the next wait poll? If not, it is to be timed. */
bool neptune_poller_take_turn(struct neptune_poller *poller)
{
	unsigned int turns = READ_ONCE(poller->turns);

	if (turns)
		WRITE_ONCE(poller->turns, turns - 1);

	return turns;
}
EXPORT_SYMBOL_IF_KUNIT(neptune_poller_take_turn);

void neptune_poller_learn(struct neptune_poller *poller, bool pays)
{
	unsigned int reward = READ_ONCE(poller->reward);

	WRITE_ONCE(poller->turns, pays ? reward : 0);
	WRITE_ONCE(poller->reward, pays ? min(2 * reward + 1, POLL_MAX_TURNS) : 0);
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

	/*
	 * No cpu_relax(): a hypervisor takes that for a wait on another virtual CPU. An
	 * emulating QEMU then sleeps on the very lock under which it serves the request.
	 */
	while (vq && neptune_poll_may_go_on(end))
		if (virtqueue_poll(vq, seen))
			return true;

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
	if (!answered && now >= end)
		neptune_poller_learn(poller, false);

	atomic64_inc(&q->num_polls);
	atomic64_add(now - start, &q->poll_ns);
}

/* Waits for a lazy request, whose callback completes @answered. Returns 0 or -ERESTARTSYS. */
int neptune_poll_or_sleep(struct neptune_poller *poller, struct neptune_queue *q,
			  struct neptune_request *req, struct completion *answered)
{
	ktime_t start;
	int ret;

	if (neptune_poller_take_turn(poller)) {
		neptune_poll(poller, q, req);
		return wait_for_completion_killable(answered);
	}

	start = ktime_get();
	neptune_queue_hasten(q, req);
	ret = wait_for_completion_killable(answered);
	/* Waking up may have taken as long as the host. */
	neptune_poller_learn(poller, ktime_get() - start < 2 * neptune_poll_limit_ns());

	return ret;
}

/* At the end of a submit that has not polled. */
void neptune_wait_timing_start(struct neptune_wait_timing *timing)
{
	timing->submitted = ktime_get();
	/* Pairs with neptune_wait_timing_end(). */
	smp_store_release(&timing->submitter, current);
}

void neptune_wait_timing_note_waiter(struct neptune_wait_timing *timing)
{
	if (in_task() && READ_ONCE(timing->submitter) == current)
		WRITE_ONCE(timing->awaited, ktime_get());
}

/* As the fence signals: would its submitter have lost nothing by polling? */
void neptune_wait_timing_end(struct neptune_wait_timing *timing, struct neptune_poller *poller)
{
	ktime_t awaited = READ_ONCE(timing->awaited);
	s64 duration;

	/* Pairs with neptune_wait_timing_start(). */
	if (!smp_load_acquire(&timing->submitter))
		return;

	duration = ktime_get() - timing->submitted;
	neptune_poller_learn(poller, awaited && duration < neptune_poll_limit_ns() &&
			     awaited - timing->submitted <= duration / 4);
}
