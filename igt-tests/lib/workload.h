/* SPDX-License-Identifier: GPL-2.0-only */
/* An ordinary client's work, for a device that may fail or vanish at any point. */
#ifndef NEPTUNE_WORKLOAD_H
#define NEPTUNE_WORKLOAD_H

#include "fault.h"

/* The errors that are a failure whatever happened to the device. */
#define WORKLOAD_HUNG		(-ETIME)
#define WORKLOAD_CORRUPTED	(-EILSEQ)

/* Returns the file, or a negative errno. @prefix is "card" or "renderD". */
int __neptune_open_node(const char *prefix);

/* Writes a word through the kernel, so that a bad page is an error and no SIGBUS. */
int __touch(void *address);

/*
 * Opens a context, makes each kind of buffer, has the host write to them through
 * both uAPIs, checks the result and closes it all. Stops at the first error.
 */
int __workload_round(void);

#define assert_device_works()	igt_assert_eq(__workload_round(), 0)

/* Clients that repeat that until they are stopped, and fail on the errors above. */
struct load;

struct load *load_start(int clients);
/* Returns once another round has succeeded. */
void load_wait_progress(const struct load *load);
void load_stop(struct load *load);

#endif
