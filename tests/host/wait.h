/* SPDX-License-Identifier: GPL-2.0-only */
/* Something that a job or a ring has stopped for. */
#ifndef WAIT_H
#define WAIT_H

#include "base.h"

enum wait_kind {
	WAIT_NONE,
	WAIT_OTHER,	/* only its owner or "release" ends it */
	WAIT_GATE,
	WAIT_PRESENT,
};

struct wait {
	enum wait_kind kind;
	u32 gate;
	struct link link;
	struct timer timer;
	void (*ended)(struct wait *wait);	/* called from the main loop */
};

void wait_begin(struct wait *wait, enum wait_kind kind);
void wait_until(struct wait *wait, u64 due);
void wait_for_gate(struct wait *wait, u32 gate);
void wait_end(struct wait *wait);
/* Ends it without calling its owner. */
void wait_cancel(struct wait *wait);
void gates_set(u32 first, u32 last, bool open);
void waits_release(void);
/* Ends the oldest waits for "present", and returns how many. */
u64 waits_present(u64 count);

#endif
