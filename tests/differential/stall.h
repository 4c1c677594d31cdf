/* SPDX-License-Identifier: GPL-2.0-only */
/* A host that does not read its queues, and a way out for whoever waits for it. */
#ifndef STALL_H
#define STALL_H

#include <pthread.h>
#include <stdatomic.h>

/* The host must owe no answer: one that it gave while stalled would be lost. */
void host_stall(void);
void host_resume(void);

/*
 * Calls @release from a thread, once *@progress has all but stopped rising. Either
 * driver may make a caller wait at any point, so the caller cannot do it.
 */
pthread_t release_when_stuck(atomic_int *progress, void (*release)(void));

#endif
