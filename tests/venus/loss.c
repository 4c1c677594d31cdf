// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: loss reset|timeout|refusal WAIT
 *        loss --list
 *
 * Loses the device under a program that waits in one of Vulkan's ways, which must
 * end in VK_ERROR_DEVICE_LOST, and prints how long that took. "timeout" needs a
 * short job_timeout_ms. For "refusal", the program names an object of the wrong type.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "gpu.h"

#define RESET_FILE	"/sys/kernel/debug/dri/0/reset"
#define RUN_UP_US	500000
/* After so many, which take seconds, Venus looks for a dead renderer. */
#define WATCHDOG_NAPS	1000

static struct gpu gpu, other;
static VkSemaphore gate, timeline;
static VkQueryPool queries;
static VkFence fence, exported;
static VkEvent event;
static int sync_file;
static bool reset;
static _Atomic double lost_at;

static double now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

/* Nothing opens the gate, so none of the work's results may ever be seen. */
static void submit_stuck_work(void)
{
	VkQueryPoolCreateInfo pool = {
		STYPE(QUERY_POOL_CREATE_INFO), .queryType = VK_QUERY_TYPE_TIMESTAMP,
		.queryCount = 1,
	};
	VkEventCreateInfo event_info = { STYPE(EVENT_CREATE_INFO) };
	VkCommandBuffer commands = gpu_record(&gpu);

	VK(vkCreateEvent(gpu.device, &event_info, NULL, &event));
	VK(vkCreateQueryPool(gpu.device, &pool, NULL, &queries));
	vkCmdResetQueryPool(commands, queries, 0, 1);
	vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, queries, 0);
	vkCmdSetEvent(commands, event, VK_PIPELINE_STAGE_TRANSFER_BIT);
	VK(gpu_submit(&gpu, (struct work){
		.commands = commands, .wait = gate, .wait_value = 1,
		.signals = { timeline }, .signal_value = 1, .fence = fence,
	}));
	VK(gpu_submit(&gpu, (struct work){ .fence = exported }));
	sync_file = gpu_export_fence(&gpu, exported);
}

static VkResult wait_fence(void)
{
	return gpu_wait_fence(&gpu, fence);
}

static VkResult wait_timeline(void)
{
	return gpu_wait_timeline(&gpu, timeline, 1);
}

static VkResult wait_idle(void)
{
	return vkDeviceWaitIdle(gpu.device);
}

static VkResult wait_query(void)
{
	uint32_t result;

	return vkGetQueryPoolResults(gpu.device, queries, 0, 1, sizeof(result), &result,
				     sizeof(result), VK_QUERY_RESULT_WAIT_BIT);
}

static VkResult poll_event(void)
{
	VkResult result;

	while ((result = vkGetEventStatus(gpu.device, event)) == VK_EVENT_RESET)
		usleep(1000);
	return result;
}

static VkResult wait_sync_file(void)
{
	return gpu_wait_fence(&gpu, gpu_import_fence(&gpu, sync_file));
}

static VkResult wait_semaphore(void)
{
	struct work work = {
		.wait = gpu_import_semaphore(&gpu, sync_file), .fence = gpu_plain_fence(&gpu),
	};

	return gpu_submit(&gpu, work) ?: gpu_wait_fence(&gpu, work.fence);
}

/* The fence fails, but only a reset takes the other device too. */
static VkResult wait_in_other_device(void)
{
	VkResult expected = reset ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
	struct work work = {
		.wait = gpu_import_semaphore(&other, MUST(dup(sync_file))),
		.fence = gpu_fence(&other),
	};

	EXPECT(gpu_wait_fence(&other, gpu_import_fence(&other, sync_file)) == expected);
	EXPECT(gpu_submit(&other, work) == expected);
	EXPECT(gpu_wait_fence(&other, work.fence) == expected);
	return wait_fence();
}

/* Each call is answered by the host. It has to fail, but may not say why. */
static VkResult keep_calling(void)
{
	VkPipelineCacheCreateInfo info = { STYPE(PIPELINE_CACHE_CREATE_INFO) };
	VkPipelineCache cache;
	VkResult result;
	size_t size;

	VK(vkCreatePipelineCache(gpu.device, &info, NULL, &cache));
	while (!(result = vkGetPipelineCacheData(gpu.device, cache, &size, NULL)))
		usleep(1000);
	EXPECT(result == VK_ERROR_OUT_OF_HOST_MEMORY);
	return wait_fence();
}

static VkResult keep_submitting(void)
{
	VkResult result;

	while (!(result = gpu_submit(&gpu, (struct work){ .wait = gate })))
		usleep(10000);
	return result;
}

/* Vulkan does not list VK_ERROR_DEVICE_LOST for any of these. */
static void make_other_calls(VkCommandBuffer recording)
{
	VkMemoryAllocateInfo allocation = { STYPE(MEMORY_ALLOCATE_INFO), .allocationSize = 4096 };
	VkFenceGetFdInfoKHR export = {
		STYPE(FENCE_GET_FD_INFO_KHR), .fence = exported,
		.handleType = VK_EXTERNAL_FENCE_HANDLE_TYPE_SYNC_FD_BIT,
	};
	VkDeviceMemory memory;
	VkResult result;
	void *mapping;
	int fd;

	EXPECT(vkEndCommandBuffer(recording) != VK_ERROR_DEVICE_LOST);
	EXPECT(DEVICE_CALL(&gpu, vkGetFenceFdKHR)(gpu.device, &export, &fd) !=
	       VK_ERROR_DEVICE_LOST);
	result = vkAllocateMemory(gpu.device, &allocation, NULL, &memory) ?:
		 vkMapMemory(gpu.device, memory, 0, VK_WHOLE_SIZE, 0, &mapping);
	EXPECT(result != VK_ERROR_DEVICE_LOST);
}

static const struct {
	const char *name;
	VkResult (*wait)(void);
} waits[] = {
	{ "fence", wait_fence }, { "timeline", wait_timeline }, { "idle", wait_idle },
	{ "query", wait_query }, { "event", poll_event }, { "sync-file", wait_sync_file },
	{ "semaphore", wait_semaphore }, { "other-device", wait_in_other_device },
	{ "calls", keep_calling }, { "submits", keep_submitting },
};

static void *reset_soon(void *unused)
{
	int fd = MUST(open(RESET_FILE, O_WRONLY));

	usleep(RUN_UP_US);
	lost_at = now_ms();
	MUST(write(fd, "1", 1));
	return NULL;
}

static void send_bad_command(void)
{
	VkCommandBuffer commands = gpu_record(&gpu);

	vkCmdFillBuffer(commands, (VkBuffer)gate, 0, 4, 0);
	gpu_submit(&gpu, (struct work){ .commands = commands, .fence = fence });
}

static void lose(const char *cause, VkResult (*wait)(void))
{
	VkCommandBuffer recording;
	pthread_t thread;
	VkResult result;
	long naps;

	reset = !strcmp(cause, "reset");
	gpu = gpu_open();
	recording = gpu_record(&gpu);
	if (wait == wait_in_other_device)
		other = gpu_open();
	gate = gpu_semaphore(&gpu, VK_SEMAPHORE_TYPE_TIMELINE);
	timeline = gpu_semaphore(&gpu, VK_SEMAPHORE_TYPE_TIMELINE);
	fence = gpu_plain_fence(&gpu);
	exported = gpu_fence(&gpu);
	if (strcmp(cause, "refusal"))
		submit_stuck_work();
	else
		send_bad_command();

	if (reset)
		EXPECT(!pthread_create(&thread, NULL, reset_soon, NULL));
	else
		lost_at = now_ms();
	naps = count_sleeps();
	result = wait();
	naps = count_sleeps() - naps;
	printf("result %d, %.0f ms after the %s\n", result, now_ms() - lost_at,
	       reset ? "reset began" : "submit");
	EXPECT(result == VK_ERROR_DEVICE_LOST && lost_at);
	EXPECT(strcmp(cause, "refusal") || naps < WATCHDOG_NAPS);

	EXPECT(wait_fence() == VK_ERROR_DEVICE_LOST);
	EXPECT(gpu_submit(&gpu, (struct work){ .wait = gate }) == VK_ERROR_DEVICE_LOST);
	make_other_calls(recording);
	gpu_close(&gpu);
	EXPECT(!reset || !pthread_join(thread, NULL));
}

int main(int argc, char **argv)
{
	for (size_t i = 0; i < ARRAY_SIZE(waits); i++) {
		if (argc == 2)
			puts(waits[i].name);
		if (argc == 3 && !strcmp(argv[2], waits[i].name)) {
			lose(argv[1], waits[i].wait);
			return EXIT_SUCCESS;
		}
	}
	if (argc != 2)
		errx(2, "usage: loss reset|timeout|refusal WAIT | loss --list");
	return EXIT_SUCCESS;
}
