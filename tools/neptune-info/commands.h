/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef COMMANDS_H
#define COMMANDS_H

#include <stdbool.h>

/* Describe the device. False if there is none, or it cannot be asked. */
bool report(void);

/* Go through what Neptune's Wine driver needs. True if it is all there. */
bool check(void);

#endif
