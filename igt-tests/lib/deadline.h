/* SPDX-License-Identifier: GPL-2.0-only */
/* Waiting for conditions. */
#ifndef NEPTUNE_DEADLINE_H
#define NEPTUNE_DEADLINE_H

#include "common.h"

/* How long anything may take on a loaded, emulated machine. */
#define PATIENCE_MS	20000

int64_t now_ns(void);
int64_t deadline_in(int64_t ms);
bool nap_before(int64_t deadline, unsigned int *naps);
/* Waits that long for poll() to say so; for ever if @timeout_ms is negative. */
bool is_readable(int fd, int timeout_ms);

/* Polls until @condition holds. Evaluates to false if time runs out. */
#define poll_until(condition, ms) ({						\
	int64_t deadline_ = deadline_in(ms);					\
	unsigned int naps_ = 0;							\
	bool met_;								\
										\
	do {									\
		met_ = (condition);						\
	} while (!met_ && nap_before(deadline_, &naps_));			\
	met_;									\
})

#define wait_until(condition) \
	igt_assert_f(poll_until(condition, PATIENCE_MS), "never true: %s\n", #condition)

#endif
