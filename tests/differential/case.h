/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A case is an IGT subtest that runs in a process of its own, so it need not clean
 * up. Both drivers must pass it, and must agree on its facts.
 */
#ifndef CASE_H
#define CASE_H

#include "neptune_test.h"
#include "virtgpu.h"

enum needs {
	ANY = 0,
	ONLY_2D = 1 << 0,
	VIRGL = 1 << 1,
	VENUS = 1 << 2,
	/* Skipped unless NEPTUNE_SLOW is set. */
	SLOW = 1 << 3,
	/* A plain device follows the GL one. */
	TWO_GPUS = 1 << 4,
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

#define fact(format, ...)	igt_info("fact: " format "\n", __VA_ARGS__)

/* The result of a call that must not be negative. */
#define checked(call)						\
	({							\
		long result_ = (long)(call);			\
								\
		igt_assert_f(result_ >= 0, "%s\n", #call);	\
		result_;					\
	})

/* Fails unless a call returns a negative number with that errno. */
#define REFUSES(error, call) \
	igt_assert_f((long)(call) < 0 && errno == (error), "expected %s\n", strerrorname_np(error))

#endif
