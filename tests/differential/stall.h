/* SPDX-License-Identifier: GPL-2.0-only */
/* Ways to hold work up: a host that does not read its queues, and another driver's fence. */
#ifndef STALL_H
#define STALL_H

#include <pthread.h>
#include <stdatomic.h>

/* The host must owe no answer: one that it gave while stalled would be lost. */
void host_stall(void);
void host_resume(void);

/* Returns a sync file. vgem signals it after ten seconds, if nobody has by then. */
int foreign_fence_create(void);
void foreign_fence_signal(void);

/*
 * Calls @release from a thread, once *@progress has all but stopped rising. Either
 * driver may make a caller wait at any point, so the caller cannot do it.
 */
pthread_t release_when_stuck(atomic_int *progress, void (*release)(void));

#endif
