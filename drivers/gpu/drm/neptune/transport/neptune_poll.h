/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_POLL_H
#define NEPTUNE_POLL_H

#include <linux/ktime.h>

struct completion;
struct neptune_queue;
struct neptune_request;

/**
 * struct neptune_poller - Whether polling pays for one kind of request
 * @turns: Waits that poll before the next one is timed.
 * @reward: @turns after the next wait that could have polled.
 *
 * No lock guards these. A lost update costs one poll, or one sleep.
 */
struct neptune_poller {
	unsigned int turns;
	unsigned int reward;
};

/**
 * struct neptune_wait_timing - How a fence that was not polled for is awaited
 * @submitter: The task that may be about to wait, or NULL. Only ever compared.
 * @submitted: When its submit ended.
 * @awaited: When it asked for the fence, or 0.
 */
struct neptune_wait_timing {
	const void *submitter;
	ktime_t submitted;
	ktime_t awaited;
};

bool neptune_poller_take_turn(struct neptune_poller *poller);
void neptune_poller_learn(struct neptune_poller *poller, bool pays);
void neptune_poll(struct neptune_poller *poller, struct neptune_queue *q,
		  struct neptune_request *req);
int neptune_poll_or_sleep(struct neptune_poller *poller, struct neptune_queue *q,
			  struct neptune_request *req, struct completion *answered);

void neptune_wait_timing_start(struct neptune_wait_timing *timing);
void neptune_wait_timing_note_waiter(struct neptune_wait_timing *timing);
void neptune_wait_timing_end(struct neptune_wait_timing *timing, struct neptune_poller *poller);

#endif
