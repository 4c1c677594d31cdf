// SPDX-License-Identifier: GPL-2.0-only
/* Submits and fences, and the floors under them. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "gpu.h"

#define CAPSET_VIRGL	1
#define BATCH		32
#define SHORT_JOB_US	1300
#define SLOW_JOB_US	15000

/* Asking for another version each time defeats the driver's cache of capsets. */
static void round_trip(int fd, int turn)
{
	uint32_t word;
	struct drm_virtgpu_get_caps caps = {
		.cap_set_id = gpu.reference ? TESTDEV_CAPSET_PLAIN : CAPSET_VIRGL,
		.cap_set_ver = turn % 2,
		.addr = (uintptr_t)&word,
		.size = sizeof(word),
	};

	MUST(drmIoctl(fd, DRM_IOCTL_VIRTGPU_GET_CAPS, &caps));
}

void bench_floors(void)
{
	const int count = 1000;
	int fd = gpu_open_context();
	uint64_t value;

	row_begin("bare-ioctl");
	for (int i = 0; i < count; i++) {
		int64_t start = now_ns();

		MUST(drmGetCap(fd, DRM_CAP_SYNCOBJ, &value));
		row_lap(start, 1);
	}
	row_end(count);

	if (gpu.neptune) {
		row_begin("round-trip");
		for (int i = 0; i < count; i++) {
			int64_t start = now_ns();

			round_trip(fd, i);
			row_lap(start, 1);
		}
		row_end(count);
	}
	close(fd);
}

void bench_fence(void)
{
	int fd = gpu_open_context();

	row_repeat("fence", gpu_sync, fd);
	close(fd);
}

static void submit_batch(int fd)
{
	struct drm_neptune_job jobs[BATCH];
	struct drm_neptune_submit submit = { .jobs = { (uintptr_t)jobs, BATCH, sizeof(*jobs) } };

	for (int i = 0; i < BATCH; i++) {
		jobs[i] = (struct drm_neptune_job){
			.command = gpu.command,
			.command_size = gpu.command_size,
		};
		if (!gpu.neptune)
			gpu_submit(fd);
	}
	if (gpu.neptune)
		MUST(drmIoctl(fd, DRM_IOCTL_NEPTUNE_SUBMIT, &submit));
}

/* Each call meets an idle host, as a wake-up does; then the calls come back to back. */
static void time_unfenced(const char *name, void (*submit)(int fd), int jobs)
{
	const int calls = 300, runs = 12, run_calls = 4096 / jobs;
	int fd = gpu_open_context();

	/* A context keeps the memory of its first jobs for later ones. */
	for (int i = 0; i < calls; i++)
		gpu_submit(fd);
	gpu_sync(fd);

	row_begin("%s", name);
	for (int i = 0; i < calls; i++) {
		int64_t start = now_ns();

		submit(fd);
		row_lap(start, jobs);
		for (start = now_ns(); now_ns() - start < 200 * NS_PER_US + jobs * 10 * NS_PER_US;)
			;
	}
	row_end(calls * jobs);
	gpu_sync(fd);

	cpu_begin();
	row_begin("%s-sustained", name);
	for (int run = 0; run < runs; run++) {
		int64_t start = now_ns();

		for (int i = 0; i < run_calls; i++)
			submit(fd);
		gpu_sync(fd);
		row_lap(start, run_calls * jobs);
	}
	row_end(runs * run_calls * jobs);
	row_value(cpu_end() / (runs * run_calls * jobs), "%s-cpu", name);
	close(fd);
}

void bench_unfenced(void)
{
	time_unfenced("unfenced", gpu_submit, 1);
}

void bench_batch(void)
{
	time_unfenced("batch", submit_batch, BATCH);
}

static void time_delays(int fd, const char *name, uint32_t us, int count)
{
	struct testdev_delay delay = { NPT_HEADER(TESTDEV_DELAY, delay), .min_us = us };
	struct drm_virtgpu_execbuffer job = gpu_job(0);

	job.command = (uintptr_t)&delay;
	job.size = sizeof(delay);

	cpu_begin();
	row_begin("%s", name);
	for (int i = 0; i < count; i++) {
		int64_t start = now_ns();

		gpu_await(virtgpu_exec_fenced(fd, job));
		row_lap(start, 1);
	}
	row_end(count);
	row_value(cpu_end() / count, "%s-cpu", name);
}

/* The driver learns at a bind whether the host promises prompt fences. */
static void rebind_with(const char *setting)
{
	MUST(hostctl("set %s", setting));
	EXPECT(!system("rmmod neptune && vmctl bind neptune"));
}

/* What fence kicks gain and cost, on a host that polls as QEMU does. */
void bench_slow_fence(void)
{
	int fd;

	rebind_with("poll_ms=10");
	fd = gpu_open_context();
	time_delays(fd, "short-job", SHORT_JOB_US, 3000);
	neptune_set_param("fence_kicks", 0);
	time_delays(fd, "slow-fence-kicks-0", SLOW_JOB_US, 40);
	neptune_set_param("fence_kicks", 1);
	time_delays(fd, "slow-fence-kicks-1", SLOW_JOB_US, 40);
	neptune_set_param("fence_kicks", -1);
	close(fd);
	rebind_with("poll_ms=0");
}
