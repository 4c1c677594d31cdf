/* SPDX-License-Identifier: GPL-2.0-only */
/* A record of the kinds of thing that a driver sends, to compare two drivers by. */
#ifndef RECORD_H
#define RECORD_H

#include "virtqueue.h"

/* Ends the last record, and starts one in @path unless that is NULL. */
bool record_to(const char *path);
/* Call this before the request is carried out. */
void record_request(const char *name, const struct request *request);
void record_reset(void);

#endif
