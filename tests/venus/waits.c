// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: waits CASE
 *
 * Waits sleep, and end neither before their work nor behind later work. "gate" needs a
 * job_timeout_ms of 400 at most.
 */
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "gpu.h"

#define JOB_US		100000
/* Venus's naps come to over 100 in such a job. */
#define MAX_SLEEPS	40
#define MAX_ROUNDS	30
#define DEVICES		4
#define FRAMES_AHEAD	2

static struct gpu gpu;
static struct job job;
static VkSemaphore timeline;
static uint64_t point;

static void wait_for(VkFence fence)
{
	VK(gpu_submit(&gpu, (struct work){ .job = &job, .fence = fence }));
	VK(gpu_wait_fence(&gpu, fence));
}

static void wait_fence(void)
{
	wait_for(gpu_plain_fence(&gpu));
}

static void wait_exported(void)
{
	wait_for(gpu_fence(&gpu));
}

static void submit_point(void)
{
	VK(gpu_submit(&gpu, (struct work){
		.job = &job, .signals = { timeline }, .signal_value = ++point,
	}));
}

static void wait_point(uint64_t wanted)
{
	uint64_t value;

	VK(gpu_wait_timeline(&gpu, timeline, wanted));
	VK(vkGetSemaphoreCounterValue(gpu.device, timeline, &value));
	EXPECT(value >= wanted);
}

static void wait_timeline(void)
{
	submit_point();
	wait_point(point);
}

static void wait_idle(void)
{
	VK(gpu_submit(&gpu, (struct work){ .job = &job }));
	VK(vkQueueWaitIdle(gpu.queue));
}

static void wait_sync_file(void)
{
	VkFence fence = gpu_fence(&gpu);

	VK(gpu_submit(&gpu, (struct work){ .job = &job, .fence = fence }));
	VK(gpu_wait_fence(&gpu, gpu_import_fence(&gpu, gpu_export_fence(&gpu, fence))));
}

static void wait_while_ahead(void)
{
	while (point < FRAMES_AHEAD)
		submit_point();
	submit_point();
	wait_point(point - FRAMES_AHEAD);
}

/* Venus naps for some rounds after the host has been late with a fence. */
static void expect_sleep(void (*round)(void))
{
	long sleeps = 0;

	for (int i = 0; i < MAX_ROUNDS && (!sleeps || sleeps > MAX_SLEEPS); i++) {
		long before = count_sleeps();

		round();
		sleeps = count_sleeps() - before;
		printf("slept %ld times\n", sleeps);
	}
	EXPECT(sleeps && sleeps <= MAX_SLEEPS);
}

/* From here on, each submission gets a kernel fence. */
static void get_used_to_sleeping(void)
{
	for (int i = 0; i < 3; i++)
		wait_fence();
}

/* The work goes on only when the program says so, later than a job would time out. */
static void test_gate(void)
{
	VkFence before = gpu_plain_fence(&gpu), behind = gpu_plain_fence(&gpu);
	VkSemaphoreSignalInfo open = {
		STYPE(SEMAPHORE_SIGNAL_INFO), .semaphore = timeline, .value = 1,
	};

	get_used_to_sleeping();
	VK(gpu_submit(&gpu, (struct work){ .job = &job, .fence = before }));
	VK(gpu_submit(&gpu, (struct work){ .wait = timeline, .wait_value = 1, .fence = behind }));
	VK(gpu_wait_fence(&gpu, before));
	EXPECT(vkWaitForFences(gpu.device, 1, &behind, VK_TRUE, 6e9) == VK_TIMEOUT);
	VK(vkSignalSemaphore(gpu.device, &open));
	VK(gpu_wait_fence(&gpu, behind));
}

static void submit_seconds_of_work(VkFence fence)
{
	for (int i = 0; i < 20; i++)
		VK(gpu_submit(&gpu, (struct work){ .job = &job }));
	VK(gpu_submit(&gpu, (struct work){ .fence = fence }));
}

static void test_import(void)
{
	struct gpu other = gpu_open();
	VkFence exported = gpu_fence(&gpu), done = gpu_plain_fence(&other);
	struct pollfd file = { .events = POLLIN };

	submit_seconds_of_work(exported);
	file.fd = gpu_export_fence(&gpu, exported);
	VK(gpu_submit(&other, (struct work){
		.wait = gpu_import_semaphore(&other, MUST(dup(file.fd))), .fence = done,
	}));
	EXPECT(!poll(&file, 1, 0));
	VK(gpu_wait_fence(&other, done));
	EXPECT(poll(&file, 1, 0) == 1);
}

static void test_deadline(void)
{
	VkFence fences[] = { gpu_plain_fence(&gpu), gpu_plain_fence(&gpu) };

	submit_seconds_of_work(fences[1]);
	EXPECT(vkWaitForFences(gpu.device, 1, &fences[1], VK_TRUE, 0) == VK_TIMEOUT);
	EXPECT(vkWaitForFences(gpu.device, 1, &fences[1], VK_TRUE, 5e6) == VK_TIMEOUT);

	/* The first is never submitted. */
	VK(vkWaitForFences(gpu.device, 2, fences, VK_FALSE, UINT64_MAX));
	EXPECT(vkWaitForFences(gpu.device, 2, fences, VK_TRUE, 5e6) == VK_TIMEOUT);
}

/* The host ends a context that asks for a fence on a queue which has gone. */
static void test_destroy(void)
{
	for (int i = 0; i < DEVICES; i++) {
		VkFence fence = gpu_plain_fence(&gpu);

		get_used_to_sleeping();
		VK(gpu_submit(&gpu, (struct work){ .fence = fence }));
		while (vkGetFenceStatus(gpu.device, fence) == VK_NOT_READY)
			;
		gpu_renew_device(&gpu);
		job = gpu_job(&gpu, JOB_US / 10);
	}
}

static const struct {
	const char *name;
	void (*run)(void);
	bool must_sleep;
} cases[] = {
	{ "fence", wait_fence, true }, { "exported", wait_exported, true },
	{ "timeline", wait_timeline, true }, { "idle", wait_idle, true },
	{ "sync-file", wait_sync_file, true }, { "ahead", wait_while_ahead, true },
	{ "gate", test_gate, false }, { "import", test_import, false },
	{ "deadline", test_deadline, false }, { "destroy", test_destroy, false },
};

int main(int argc, char **argv)
{
	for (size_t i = 0; argc == 2 && i < ARRAY_SIZE(cases); i++) {
		if (strcmp(argv[1], cases[i].name))
			continue;

		gpu = gpu_open();
		job = gpu_job(&gpu, JOB_US);
		timeline = gpu_semaphore(&gpu, VK_SEMAPHORE_TYPE_TIMELINE);
		if (cases[i].must_sleep)
			expect_sleep(cases[i].run);
		else
			cases[i].run();
		return EXIT_SUCCESS;
	}
	errx(2, "usage: waits CASE");
}
