/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_KICK_H
#define NEPTUNE_KICK_H

#include <linux/types.h>

/**
 * struct neptune_kick_policy - What is known about the host's need for fence kicks
 * @score: The evidence for them, less that against.
 * @lease: Waits left with fence kicks on; 0 while they are off.
 * @failures: How often in a row they have proved useless.
 *
 * All zeros is a host of which nothing is known.
 */
struct neptune_kick_policy {
	int score;
	unsigned int lease;
	unsigned int failures;
};

bool neptune_fence_kicks_wanted(const struct neptune_kick_policy *policy, bool host_may_poll);
u32 neptune_fence_kick_interval(u64 waited_ns);
void neptune_kick_policy_observe(struct neptune_kick_policy *policy, u64 waited_ns,
				 u64 since_kick_ns);

#endif
