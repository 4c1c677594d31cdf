/* SPDX-License-Identifier: GPL-2.0-only */
/* For programs that are not IGT tests. Include it after the headers of igt-tests/lib. */
#ifndef MUST_H
#define MUST_H

#include <err.h>
#include <stdlib.h>

#ifndef ARRAY_SIZE
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#endif

/* Exits, with errno's message, if a call returns a negative number. */
#define MUST(call) must(call, #call, __func__)

/* Exits if a condition does not hold. */
#define EXPECT(condition) expect(condition, #condition, __func__)

static inline long must(long result, const char *call, const char *function)
{
	if (result < 0)
		err(EXIT_FAILURE, "%s: %s", function, call);
	return result;
}

static inline void expect(_Bool holds, const char *condition, const char *function)
{
	if (!holds)
		errx(EXIT_FAILURE, "%s: expected %s", function, condition);
}

#endif
