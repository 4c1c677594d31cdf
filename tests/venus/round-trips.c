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

static struct gpu gpu, other;
static VkFence plain, exported;
/* Each submission takes one of the first few at random. */
static struct job jobs[4];
static int num_jobs;
/* Something to do before each wait for one. */
static void (*before_wait)(void);
static double nap_us;

static double read_clock(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1e6 + time.tv_nsec / 1e3;
}

static double now(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

/* Returns how much longer that takes than the job does. */
static double submit_and_wait(void)
{
	const struct job *job = num_jobs ? &jobs[rand() % num_jobs] : NULL;
	double start = now();

	VK(gpu_submit(&gpu, (struct work){ .job = job, .fence = plain }));
	if (before_wait)
		before_wait();
	VK(gpu_wait_fence(&gpu, plain));
	VK(vkResetFences(gpu.device, 1, &plain));
	return now() - start - (job ? job->microseconds : 0);
}

static void spin(void)
{
	while (vkGetFenceStatus(gpu.device, plain) == VK_NOT_READY)
		;
}

static void nap(void)
{
	usleep(nap_us);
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

	VK(gpu_submit(&gpu, (struct work){ .job = jobs, .fence = exported }));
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

static double measure_jobs(const char *name, int count)
{
	double start = read_clock(CLOCK_PROCESS_CPUTIME_ID);
	double lateness = median(submit_and_wait, count);

	printf("%s: CPU, us\t%.0f\n", name, (read_clock(CLOCK_PROCESS_CPUTIME_ID) - start) / count);
	printf("%s: lateness, us\t%.0f\n", name, lateness);
	return lateness;
}

/* No waiter is earlier than one that spins, nor cheaper than one that knows when to wake up. */
static void measure_floors(int count)
{
	before_wait = spin;
	nap_us = jobs[0].microseconds + measure_jobs("The same, spinning", count);
	before_wait = nap;
	measure_jobs("The same, in one nap", count);
	before_wait = NULL;
}

int main(int argc, char **argv)
{
	if (argc > 1 && strcmp(argv[1], "--waits"))
		errx(2, "usage: round-trips [--waits]");

	gpu = gpu_open();
	plain = gpu_plain_fence(&gpu);
	measure("Empty job", submit_and_wait, 10 * FEW_SAMPLES);
	jobs[num_jobs++] = gpu_job(&gpu, 1000);
	measure_jobs("Job of 1 ms", 4 * FEW_SAMPLES);
	measure_floors(2 * FEW_SAMPLES);
	jobs[0] = gpu_job(&gpu, 12000);
	measure_jobs("Job of 12 ms", FEW_SAMPLES / 2);
	for (int ms = 1; ms < 8; ms += 3)
		jobs[num_jobs++] = gpu_job(&gpu, ms * 1000);
	measure_jobs("Jobs of 1 to 12 ms", FEW_SAMPLES);
	if (argc > 1)
		return EXIT_SUCCESS;

	exported = gpu_fence(&gpu);
	other = gpu_open();
	measure("Submit behind a job of 12 ms", submit_behind_sync_file, FEW_SAMPLES);
	measure("Submit, and wait for a sync file", submit_and_poll, FEW_SAMPLES);
	measure("Allocate and map 64 KiB", allocate_and_map, FEW_SAMPLES);
	return EXIT_SUCCESS;
}
