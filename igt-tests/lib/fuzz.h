/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A fuzzer of the driver's ioctls. Its threads share a few files, build calls
 * that are valid or nearly so, and then damage some of them. A seed fixes what
 * each thread draws, but not how the threads interleave.
 */
#ifndef NEPTUNE_FUZZ_H
#define NEPTUNE_FUZZ_H

#include "fuzzer.h"

struct fuzz_options {
	uint32_t seed;
	unsigned int calls;	/* for each thread */
	bool honest_host;	/* then every kind of call has to succeed at least once */
	struct fuzz_audit *audit;
};

/* Closes all that it opened. The host must be set to excuse garbage. */
void fuzz_run(const struct fuzz_options *options);

#endif
