/* SPDX-License-Identifier: GPL-2.0-only */
/* Who runs where, for tests of races. */
#ifndef NEPTUNE_CPU_H
#define NEPTUNE_CPU_H

void pin_to_cpu(int cpu);

/* Until the subtest ends, the caller preempts any unbound worker that wakes it. */
void preempt_workers(void);

#endif
