/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef COMMANDS_H
#define COMMANDS_H

#include <stdbool.h>

/* Describe the device. False if there is none, or it cannot be asked. */
bool report(void);

/* The routes that a name stands for, as a mask of enum route. 0 for an unknown name. */
unsigned int routes_by_name(const char *name);

/* Go through what those routes need, and give advice. True if one of them is open. */
bool check(unsigned int asked);

#endif
