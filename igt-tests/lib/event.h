/* SPDX-License-Identifier: GPL-2.0-only */
/* Event fences as Wine makes them: an ARM on the host, and a job that is only a fence. */
#ifndef NEPTUNE_EVENT_H
#define NEPTUNE_EVENT_H

#include "job.h"

/* Fence i is on ring FIRST_EVENT_RING + i % num_rings, and waits for event i. */
struct events {
	int count;
	int num_rings;
	uint64_t first_token;
	int *fences;
};

/* @submit is job_submit_fenced() or job_exec_fenced(). */
struct events events_create(int fd, int count, int num_rings,
			    int (*submit)(int fd, const struct job *job));
void events_fire(const struct events *events, int index);
/* Through ring 0 of @fd. */
void events_fire_all(int fd, const struct events *events);
/* All must succeed. */
void events_wait(const struct events *events);
/* Both of the above. */
void events_finish(int fd, const struct events *events);
int events_pending(const struct events *events);

#endif
