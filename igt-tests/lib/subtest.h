/* SPDX-License-Identifier: GPL-2.0-only */
/* Subtests that clean up after themselves. */
#ifndef NEPTUNE_SUBTEST_H
#define NEPTUNE_SUBTEST_H

#include "common.h"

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

/* For a subtest that leaves something behind on purpose, such as a picture. */
void subtest_allow_leftovers(void);

#endif
