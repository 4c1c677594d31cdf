/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef STAMP_H
#define STAMP_H

#include <stdio.h>
#include <time.h>

/* By the clock that QEMU's trace has. */
static inline double seconds_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return now.tv_sec + now.tv_nsec / 1e9;
}

static inline void stamp(const char *event)
{
	fprintf(stderr, "%.6f %s\n", seconds_now(), event);
}

#endif
