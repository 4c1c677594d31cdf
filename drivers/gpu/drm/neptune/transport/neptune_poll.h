/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_POLL_H
#define NEPTUNE_POLL_H

#include <linux/types.h>

struct neptune_queue;
struct neptune_request;

/**
 * struct neptune_poller - Whether polling pays for one kind of request
 * @skip: Waits that sleep before the next one polls.
 * @backoff: @skip after the next poll that runs out.
 *
 * No lock guards these. A lost update costs one poll, or one sleep.
 */
struct neptune_poller {
	unsigned int skip;
	unsigned int backoff;
};

u64 neptune_poll_limit_ns(void);
bool neptune_poller_take_turn(struct neptune_poller *poller);
void neptune_poller_learn(struct neptune_poller *poller, bool answered);
void neptune_poll(struct neptune_poller *poller, struct neptune_queue *q,
		  struct neptune_request *req);

#endif
