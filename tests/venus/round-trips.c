// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: round-trips [--waits]
 *
 * For tools/bench/venus. Prints the median time of some operations, in microseconds.
 * With --waits it times only waits for a fence, which need no dma-bufs on the host.
 */
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "gpu.h"

#define FEW_SAMPLES	101
/* The kernel gives its idle time in steps of 10 ms. */
#define JOB_RUN_US	1500000

static struct gpu gpu, other;
static VkFence plain, exported;
static struct job job;

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1e6 + time.tv_nsec / 1e3;
}

/* Of the whole guest, and so with interrupts and the kernel's threads. */
static double cpu_time(void)
{
	FILE *file = fopen("/proc/uptime", "r");
	double idle;

	EXPECT(file && fscanf(file, "%*f %lf", &idle) == 1 && !fclose(file));
	return now() * sysconf(_SC_NPROCESSORS_ONLN) - idle * 1e6;
}

static double submit_and_wait(void)
{
	double start = now();

	VK(gpu_submit(&gpu, (struct work){ .job = job.commands ? &job : NULL, .fence = plain }));
	VK(gpu_wait_fence(&gpu, plain));
	VK(vkResetFences(gpu.device, 1, &plain));
	return now() - start - job.microseconds;
}

static double submit_and_poll(void)
{
	struct pollfd file = { .events = POLLIN };
	double start = now();

	VK(gpu_submit(&gpu, (struct work){ .fence = exported }));
	file.fd = gpu_export_fence(&gpu, exported);
	MUST(poll(&file, 1, -1));
	close(file.fd);
	return now() - start;
}

static double submit_behind_sync_file(void)
{
	struct work work = {};
	double start, time;

	VK(gpu_submit(&gpu, (struct work){ .job = &job, .fence = exported }));
	work.wait = gpu_import_semaphore(&other, gpu_export_fence(&gpu, exported));
	start = now();
	VK(gpu_submit(&other, work));
	time = now() - start;
	VK(vkQueueWaitIdle(other.queue));
	return time;
}

static double allocate_and_map(void)
{
	VkMemoryAllocateInfo info = { STYPE(MEMORY_ALLOCATE_INFO), .allocationSize = 65536 };
	double start = now();
	VkDeviceMemory memory;
	void *map;

	VK(vkAllocateMemory(gpu.device, &info, NULL, &memory));
	VK(vkMapMemory(gpu.device, memory, 0, VK_WHOLE_SIZE, 0, &map));
	return now() - start;
}

static int compare(const void *a, const void *b)
{
	const double *left = a, *right = b;

	return (*left > *right) - (*left < *right);
}

static double median(double (*operation)(void), int count)
{
	double samples[count];

	for (int i = 0; i < count; i++)
		samples[i] = operation();
	qsort(samples, count, sizeof(*samples), compare);
	return samples[count / 2];
}

static void measure(const char *name, double (*operation)(void), int count)
{
	printf("%s, us\t%.0f\n", name, median(operation, count));
}

static void measure_job(int ms)
{
	int count = JOB_RUN_US / 1000 / ms;
	double start, lateness;

	job = gpu_job(&gpu, ms * 1000);
	start = cpu_time();
	lateness = median(submit_and_wait, count);
	printf("Job of %d ms: guest CPU, us\t%.0f\n", ms, (cpu_time() - start) / count);
	printf("Job of %d ms: lateness, us\t%.0f\n", ms, lateness);
}

int main(int argc, char **argv)
{
	if (argc > 1 && strcmp(argv[1], "--waits"))
		errx(2, "usage: round-trips [--waits]");

	gpu = gpu_open();
	plain = gpu_plain_fence(&gpu);
	measure("Empty job", submit_and_wait, 10 * FEW_SAMPLES);
	measure_job(1);
	measure_job(12);
	if (argc > 1)
		return EXIT_SUCCESS;

	exported = gpu_fence(&gpu);
	other = gpu_open();
	measure("Submit behind a job of 12 ms", submit_behind_sync_file, FEW_SAMPLES);
	measure("Submit, and wait for a sync file", submit_and_poll, FEW_SAMPLES);
	measure("Allocate and map 64 KiB", allocate_and_map, FEW_SAMPLES);
	return EXIT_SUCCESS;
}
