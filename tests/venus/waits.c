// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: waits fence|timeline|sync-file|shorter|longer|shrinking|deadline|import
 *
 * Checks how Venus waits, by the lengths of the sleeps that it asks for.
 */
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <sys/syscall.h>

#include "gpu.h"

#define NAP_US		160
#define SLEEP_US	1000
#define LONG_WAIT_US	20000
#define JOB_US		100000
/* Venus remembers so many. */
#define WAITS		4

static struct gpu gpu;
static VkSemaphore timeline;
static uint64_t point;
static long first_sleep_us, signal_in_us, short_naps;

/* It also signals the timeline, once the sleeps add up. */
int clock_nanosleep(clockid_t clock, int flags, const struct timespec *time, struct timespec *left)
{
	VkSemaphoreSignalInfo signal = {
		STYPE(SEMAPHORE_SIGNAL_INFO), .semaphore = timeline, .value = point,
	};
	long us = time->tv_nsec / 1000;

	first_sleep_us = first_sleep_us ?: us;
	short_naps += us == 1;
	if (signal_in_us > 0) {
		signal_in_us -= us;
		if (signal_in_us <= 0)
			VK(vkSignalSemaphore(gpu.device, &signal));
	}
	return syscall(SYS_clock_nanosleep, clock, flags, time, left) ? EINTR : 0;
}

/* Returns the first sleep. */
static long wait_for_timeline(long us)
{
	first_sleep_us = 0;
	signal_in_us = us;
	VK(gpu_wait_timeline(&gpu, timeline, ++point));
	EXPECT(signal_in_us <= 0);
	return first_sleep_us;
}

static void get_used_to_long_waits(void)
{
	for (int i = 0; i < WAITS; i++)
		wait_for_timeline(LONG_WAIT_US);
}

static void submit_seconds_of_work(VkFence fence)
{
	struct job job = gpu_job(&gpu, JOB_US);

	for (int i = 0; i < 20; i++)
		VK(gpu_submit(&gpu, (struct work){ .job = &job }));
	VK(gpu_submit(&gpu, (struct work){ .fence = fence }));
}

static void test_fence(void)
{
	VkFence fence = gpu_plain_fence(&gpu);

	submit_seconds_of_work(fence);
	get_used_to_long_waits();
	first_sleep_us = 0;
	VK(gpu_wait_fence(&gpu, fence));
	EXPECT(first_sleep_us == SLEEP_US);
}

static void test_timeline(void)
{
	EXPECT(wait_for_timeline(LONG_WAIT_US) == NAP_US);
	get_used_to_long_waits();
	EXPECT(wait_for_timeline(LONG_WAIT_US) == SLEEP_US);
}

static void test_sync_file(void)
{
	VkFence fence = gpu_fence(&gpu);

	submit_seconds_of_work(fence);
	fence = gpu_import_fence(&gpu, gpu_export_fence(&gpu, fence));
	first_sleep_us = 0;
	EXPECT(vkWaitForFences(gpu.device, 1, &fence, VK_TRUE, LONG_WAIT_US * 1000) == VK_TIMEOUT);
	EXPECT(!first_sleep_us);
	VK(gpu_wait_fence(&gpu, fence));
}

static void test_shorter(void)
{
	get_used_to_long_waits();
	EXPECT(wait_for_timeline(1) == SLEEP_US);
	EXPECT(wait_for_timeline(1) == NAP_US);
}

static void test_longer(void)
{
	get_used_to_long_waits();
	short_naps = 0;
	wait_for_timeline(10 * LONG_WAIT_US);
	EXPECT(short_naps == 2);
}

/* A waiter that sleeps in one go never sees by how much it has overslept. */
static void test_shrinking(void)
{
	for (int i = 0; i < WAITS; i++)
		wait_for_timeline(4 * NAP_US);
	for (int i = 0; i < 8; i++)
		wait_for_timeline(1);
	EXPECT(wait_for_timeline(1) == NAP_US);
}

static void test_deadline(void)
{
	VkFence never = gpu_plain_fence(&gpu);

	get_used_to_long_waits();
	for (int us = 0; us < SLEEP_US; us += 300) {
		first_sleep_us = 0;
		EXPECT(vkWaitForFences(gpu.device, 1, &never, VK_TRUE, us * 1000) == VK_TIMEOUT);
		EXPECT(first_sleep_us <= us);
	}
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

static const struct {
	const char *name;
	void (*run)(void);
} cases[] = {
	{ "fence", test_fence }, { "timeline", test_timeline }, { "sync-file", test_sync_file },
	{ "shorter", test_shorter }, { "longer", test_longer }, { "shrinking", test_shrinking },
	{ "deadline", test_deadline }, { "import", test_import },
};

int main(int argc, char **argv)
{
	for (size_t i = 0; argc == 2 && i < ARRAY_SIZE(cases); i++) {
		if (!strcmp(argv[1], cases[i].name)) {
			gpu = gpu_open();
			timeline = gpu_semaphore(&gpu, VK_SEMAPHORE_TYPE_TIMELINE);
			cases[i].run();
			return EXIT_SUCCESS;
		}
	}
	errx(2, "usage: waits fence|timeline|sync-file|shorter|longer|shrinking|deadline|import");
}
