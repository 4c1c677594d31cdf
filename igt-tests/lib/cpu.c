// SPDX-License-Identifier: GPL-2.0-only
#include <sched.h>
#include <stdlib.h>

#include "cleanup.h"
#include "cpu.h"

#define WORKER_CPUS	"/sys/devices/virtual/workqueue/cpumask"

struct placement {
	cpu_set_t own_cpus;
	char *worker_cpus;
};

void pin_to_cpu(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	igt_assert_eq(sched_setaffinity(0, sizeof(set), &set), 0);
}

static void restore_placement(void *data)
{
	struct placement *saved = data;

	sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){});
	sched_setaffinity(0, sizeof(saved->own_cpus), &saved->own_cpus);
	igt_sysfs_set(AT_FDCWD, WORKER_CPUS, saved->worker_cpus);
	free(saved->worker_cpus);
}

void preempt_workers(void)
{
	struct placement *saved = subtest_alloc(sizeof(*saved));
	struct sched_param lowest = { .sched_priority = 1 };

	igt_assert_eq(sched_getaffinity(0, sizeof(saved->own_cpus), &saved->own_cpus), 0);
	saved->worker_cpus = igt_sysfs_get(AT_FDCWD, WORKER_CPUS);
	igt_assert(saved->worker_cpus);
	subtest_defer(restore_placement, saved);

	igt_assert(igt_sysfs_set(AT_FDCWD, WORKER_CPUS, "1"));
	pin_to_cpu(0);
	igt_assert_eq(sched_setscheduler(0, SCHED_FIFO, &lowest), 0);
}
