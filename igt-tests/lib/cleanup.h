/* SPDX-License-Identifier: GPL-2.0-only */
/* What the end of a subtest undoes. */
#ifndef NEPTUNE_CLEANUP_H
#define NEPTUNE_CLEANUP_H

#include "common.h"

/* Runs @undo, which must not assert, when the subtest ends; newest first. */
void subtest_defer(void (*undo)(void *data), void *data);

/* Zeroed memory that is freed when the subtest ends. */
void *subtest_alloc(size_t size);

/* Moves @fd to where the end of a subtest does not close it. */
int keep_open(int fd);

/* For neptune_subtest(). */
void cleanup_begin(void);
void cleanup_run_deferred(void);
void cleanup_close_files(void);

#endif
