/* SPDX-License-Identifier: GPL-2.0-only */
/* Neptune's command ring: a circular buffer in a blob, which the host polls for a while. */
#ifndef RING_H
#define RING_H

#include "stream.h"

enum step {
	STEP_DONE,	/* though the runner may have to wait now */
	STEP_AGAIN,	/* the command has to be tried again later */
	STEP_FAILED,
};

/* Runs a command of any stream, be it about a ring, in a ring, or neither. */
enum step runner_step(struct runner *runner, const union stream_command *command);
/* Makes rings that depend on the resource fatal. Returns whether there were any. */
bool rings_lose(struct context *context, u32 resource);
void rings_crash(struct context *context);
void rings_destroy(struct context *context);

#endif
