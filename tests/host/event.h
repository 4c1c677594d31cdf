/* SPDX-License-Identifier: GPL-2.0-only */
/* Direct3D events, and the fences that wait for them. */
#ifndef EVENT_H
#define EVENT_H

#include "testdev.h"
#include "wait.h"

struct event_ring {
	struct list arms;	/* without a fence */
	struct list fences;	/* without an ARM */
};

/* Those of one context. */
struct events {
	struct map by_token;
	struct list firings;
	struct event_ring rings[NPT_NUM_RINGS - NPT_FIRST_EVENT_RING];
};

struct event_fence {
	struct link link;	/* in its ring, until it has an ARM */
	struct arm *arm;
	struct wait *wait;	/* ends when the fence may retire */
};

void event_register(struct events *events, u64 token);
bool event_release(struct events *events, u64 token);
bool event_arm(struct events *events, u64 token, u32 ring);
bool event_fire(struct events *events, u64 token, u64 delay_ns);
void event_pair_fence(struct events *events, struct event_fence *fence, u32 ring);
void event_drop_fence(struct event_fence *fence);
void events_destroy(struct events *events);

#endif
