/* SPDX-License-Identifier: GPL-2.0-only */
/* What is plugged into each scanout, and its EDID. */
#ifndef MONITOR_H
#define MONITOR_H

#include "virtqueue.h"

extern bool display_changed;
extern u64 display_changes;

u32 scanouts_claimed(void);
/* If not, that is a violation. */
bool scanout_exists(u32 index);
/* A size of 0 unplugs it. */
void monitor_plug(u32 index, u32 width, u32 height);
void monitors_restore(void);
u32 cmd_get_display_info(struct request *request);
u32 cmd_get_edid(struct request *request);

#endif
