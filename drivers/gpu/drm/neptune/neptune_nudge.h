/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_NUDGE_H
#define NEPTUNE_NUDGE_H

#include <linux/time64.h>
#include <linux/types.h>

/* A fence that comes this long after the last kick may have waited for a timer. */
#define NEPTUNE_NUDGE_SUSPECT_NS	(8 * NSEC_PER_MSEC)
/* Waits for which extra kicks stay on before the host must show its need again. */
#define NEPTUNE_NUDGE_LEASE		1024

/**
 * struct neptune_nudge - What is known about the host's need for extra kicks
 * @lease: Waits left with extra kicks on; 0 while they are off.
 * @doubt: Rises when fences come at times that no kick explains.
 * @holdoff: Slow waits to ignore before extra kicks are tried again.
 * @next_holdoff: @holdoff for the next time that they prove useless.
 */
struct neptune_nudge {
	unsigned int lease;
	unsigned int doubt;
	unsigned int holdoff;
	unsigned int next_holdoff;
};

void neptune_nudge_init(struct neptune_nudge *nudge);
u64 neptune_nudge_interval(u64 waited_ns);
void neptune_nudge_observe(struct neptune_nudge *nudge, u64 since_kick_ns, u64 interval_ns);

static inline bool neptune_nudge_wanted(const struct neptune_nudge *nudge)
{
	return nudge->lease;
}

#endif
