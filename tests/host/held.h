/* SPDX-License-Identifier: GPL-2.0-only */
/* WAIT: commands that are held until earlier fences have ended. */
#ifndef HELD_H
#define HELD_H

#include "virtqueue.h"

/* For each command of the control queue. Calls @execute for it now, later or never. */
void held_admit(struct request *request, void (*execute)(struct request *request));
u32 cmd_wait(struct request *request);
/* With the response to a WAIT that cmd_wait() has not accepted, or has never seen. */
void held_refuse(struct request *request);
void held_reset(void);

#endif
