/* SPDX-License-Identifier: GPL-2.0-only */
/* PRESENT, which waits for the display. */
#ifndef PRESENT_H
#define PRESENT_H

#include "virtqueue.h"

u32 cmd_present(struct request *request);
void presents_reset(void);

#endif
