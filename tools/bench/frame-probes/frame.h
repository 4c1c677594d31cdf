/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef FRAME_H
#define FRAME_H

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

/* How long the stand-in GPU takes for a frame, if they come one at a time. */
#define FRAME_US	25000

static inline bool frames_are_spaced(void)
{
	return !access(getenv("SPACED"), F_OK);
}

/* For the thread that ends frames, or a busy machine would make that seem later than it was. */
static inline void hurry(void)
{
	pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param) { 1 });
}

#endif
