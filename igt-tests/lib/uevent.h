/* SPDX-License-Identifier: GPL-2.0-only */
/* What the kernel tells udev. */
#ifndef NEPTUNE_UEVENT_H
#define NEPTUNE_UEVENT_H

/* The uevents from now on. */
int uevents_open(void);
/* Waits for the two that follow a reset or a resume. */
void assert_reset_announced(int uevents);

#endif
