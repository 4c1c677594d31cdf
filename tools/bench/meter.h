/* SPDX-License-Identifier: GPL-2.0-only */
/* Times and counts, printed as lines of JSON for summary.jq. */
#ifndef METER_H
#define METER_H

#include "deadline.h"

#define NS_PER_US	1000
#define NS_PER_MS	1000000
#define NS_PER_S	1000000000LL

void sleep_ns(int64_t ns);

/* From here on, rows report counts and not times: counting slows the kernel down. */
void meter_count(void);

/* A row is a stretch of work, with a sample for each part of it that is timed. */
void row_begin(const char *format, ...) __attribute__((format(printf, 1, 2)));
void row_sample(double microseconds);
void row_end(long operations);

/* A sample of the time since @start, for each of @operations. */
static inline void row_lap(int64_t start, long operations)
{
	row_sample((double)(now_ns() - start) / NS_PER_US / operations);
}

/* Calls @work for a second or so, after a warm-up. A second row has the CPU time of a call. */
void row_repeat(const char *name, void (*work)(int arg), int arg);

/* How often a kernel function is called within @ns. */
long count_calls(const char *function, int64_t ns);

/* Microseconds that QEMU, with the guest's CPUs, and the reference host have run in between. */
void cpu_begin(void);
/* The same for their main threads alone. */
void cpu_begin_main(void);
double cpu_end(void);

/* A result that is not a time. */
void row_value(double value, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
