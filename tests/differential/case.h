/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A case is a function that runs in a process of its own, and passes by
 * returning. What it prints is its facts, which both drivers must agree on.
 */
#ifndef CASE_H
#define CASE_H

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "must.h"

/* Only a failure waits this long. */
#define PATIENCE_MS	30000

enum needs {
	ANY = 0,
	ONLY_2D = 1 << 0,
	VIRGL = 1 << 1,
	VENUS = 1 << 2,
	/* Left out unless NEPTUNE_SLOW is set. */
	SLOW = 1 << 3,
};

struct test_case {
	const char *name;
	unsigned int needs;
	void (*run)(long variant);
	long variant;
	struct test_case *next;
};

void case_register(struct test_case *test);

#define REGISTER(name, run, needs, variant)						\
	static void __attribute__((constructor)) register_##name(void)			\
	{										\
		static struct test_case test = { #name, needs, run, variant, NULL };	\
											\
		case_register(&test);							\
	}

/* One of several cases that share a function. */
#define VARIANT(name, suffix, needs, variant) REGISTER(name##suffix, name, needs, variant)

#define CASE(name, needs)			\
	static void name(long variant);		\
	REGISTER(name, name, needs, 0)		\
	static void name(long variant)

/* Fails unless a call returns a negative number with that errno. */
#define REFUSES(error, call) refuses(error, call, #call, __func__)

static inline void refuses(int error, long result, const char *call, const char *function)
{
	if (result >= 0 || errno != error)
		errx(EXIT_FAILURE, "%s: %s gave %s, not %s", function, call,
		     result < 0 ? strerrorname_np(errno) : "success", strerrorname_np(error));
}

#endif
