// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: round-trips
 *
 * For tools/bench/venus. Prints the median time of some operations, in microseconds.
 */
#include <poll.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "gpu.h"

#define SAMPLES	101

static struct gpu gpu;
static VkFence plain, exported;

static void submit_and_wait(void)
{
	VK(gpu_submit(&gpu, (struct work){ .fence = plain }));
	VK(gpu_wait_fence(&gpu, plain));
	VK(vkResetFences(gpu.device, 1, &plain));
}

static void submit_and_poll(void)
{
	struct pollfd file = { .events = POLLIN };

	VK(gpu_submit(&gpu, (struct work){ .fence = exported }));
	file.fd = gpu_export_fence(&gpu, exported);
	MUST(poll(&file, 1, -1));
	close(file.fd);
}

static void allocate_and_map(void)
{
	VkMemoryAllocateInfo info = { STYPE(MEMORY_ALLOCATE_INFO), .allocationSize = 65536 };
	VkDeviceMemory memory;
	void *map;

	VK(vkAllocateMemory(gpu.device, &info, NULL, &memory));
	VK(vkMapMemory(gpu.device, memory, 0, VK_WHOLE_SIZE, 0, &map));
}

static int compare(const void *a, const void *b)
{
	const double *left = a, *right = b;

	return (*left > *right) - (*left < *right);
}

static void measure(const char *name, void (*operation)(void))
{
	struct timespec start, end;
	double samples[SAMPLES];

	for (int i = 0; i < SAMPLES; i++) {
		clock_gettime(CLOCK_MONOTONIC, &start);
		operation();
		clock_gettime(CLOCK_MONOTONIC, &end);
		samples[i] = (end.tv_sec - start.tv_sec) * 1e6 +
			     (end.tv_nsec - start.tv_nsec) / 1e3;
	}
	qsort(samples, SAMPLES, sizeof(*samples), compare);
	printf("%s, us\t%.0f\n", name, samples[SAMPLES / 2]);
}

int main(void)
{
	VkFenceCreateInfo unexported = { STYPE(FENCE_CREATE_INFO) };

	gpu = gpu_open();
	exported = gpu_fence(&gpu);
	VK(vkCreateFence(gpu.device, &unexported, NULL, &plain));

	measure("Submit, and wait for the fence", submit_and_wait);
	measure("Submit, and wait for a sync file", submit_and_poll);
	measure("Allocate and map 64 KiB", allocate_and_map);
	return EXIT_SUCCESS;
}
