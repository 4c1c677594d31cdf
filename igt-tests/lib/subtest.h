/* SPDX-License-Identifier: GPL-2.0-only */
/* Subtests that clean up after themselves, and waiting for conditions. */
#ifndef NEPTUNE_SUBTEST_H
#define NEPTUNE_SUBTEST_H

#include "igt_standin.h"

#define KIB	1024ULL
#define MIB	(1024 * KIB)

/* How long anything may take on a loaded, emulated machine. */
#define PATIENCE_MS	20000

/*
 * igt_subtest() that cleans up, however its body ends: it runs what
 * subtest_defer() was given, restores the host's defaults and the module
 * parameters, undoes neptune_mmap() and closes the files that the body opened.
 * A body that passes must also have caused no violation on the host, and must
 * leave the driver with no more contexts, resources, jobs or window space than
 * it found. Do not leave the body with break, goto or return.
 *
 * Subtests end with longjmp(), so make the variable of a loop around one static.
 */
#define neptune_subtest(name) \
	while (subtest_outer_loop()) \
		igt_subtest(name) \
			while (subtest_inner_loop())
#define neptune_subtest_f(...) \
	while (subtest_outer_loop()) \
		igt_subtest_f(__VA_ARGS__) \
			while (subtest_inner_loop())

bool subtest_outer_loop(void);
bool subtest_inner_loop(void);

/* Runs @undo, which must not assert, when the subtest ends; newest first. */
void subtest_defer(void (*undo)(void *data), void *data);

/* Zeroed memory that is freed when the subtest ends. */
void *subtest_alloc(size_t size);

/* For a subtest that leaves something behind on purpose, such as a picture. */
void subtest_allow_leftovers(void);

/* Moves @fd to where the end of a subtest does not close it. */
int keep_open(int fd);

int64_t now_ns(void);
int64_t deadline_in(int64_t ms);
bool nap_before(int64_t deadline, unsigned int *naps);

/* Polls until @condition holds. Evaluates to false if time runs out. */
#define poll_until(condition, ms) ({						\
	int64_t deadline_ = deadline_in(ms);					\
	unsigned int naps_ = 0;							\
	bool met_;								\
										\
	do {									\
		met_ = (condition);						\
	} while (!met_ && nap_before(deadline_, &naps_));			\
	met_;									\
})

#define wait_until(condition) \
	igt_assert_f(poll_until(condition, PATIENCE_MS), "never true: %s\n", #condition)

#endif
