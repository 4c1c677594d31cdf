// SPDX-License-Identifier: GPL-2.0-only
/* How the time of one SUBMIT grows with what it lists, up to the limits. */
#include <stdlib.h>

#include "gpu.h"

#define CALLS		9
#define MAX_JOBS	256
#define MAX_BOS		16384
#define MAX_SYNCS	4096
#define RINGS		4

static struct drm_neptune_job jobs[MAX_JOBS];
static struct drm_neptune_bo_ref refs[MAX_BOS];
static struct drm_neptune_sync syncs[MAX_SYNCS];

static void make_jobs(int count)
{
	for (int i = 0; i < count; i++)
		jobs[i] = (struct drm_neptune_job){
			.ring = i % RINGS,
			.command = gpu.command,
			.command_size = gpu.command_size,
		};
}

/* Each sample is for one of @items. */
static void time_calls(int fd, const char *name, int num_jobs, int items)
{
	struct drm_neptune_submit submit = { .jobs = neptune_array(jobs, num_jobs) };

	row_begin("call-%s-%d", name, items);
	for (int i = 0; i < CALLS; i++) {
		int64_t start = now_ns();

		MUST(drmIoctl(fd, DRM_IOCTL_NEPTUNE_SUBMIT, &submit));
		row_lap(start, items);
		for (int ring = 0; ring < RINGS; ring++)
			gpu_await(virtgpu_exec_fenced(fd, gpu_job(ring)));
	}
	row_end(CALLS * items);
}

static void time_buffers(int fd, int count)
{
	make_jobs(1);
	jobs[0].bos = neptune_array(refs, count);
	time_calls(fd, "buffers", 1, count);
}

/* Every job writes the same buffers. */
static void time_jobs(int fd, int count)
{
	make_jobs(count);
	for (int i = 0; i < count; i++)
		jobs[i].bos = neptune_array(refs, MAX_BOS / MAX_JOBS);
	time_calls(fd, "jobs", count, count);
}

/* One job signals half of them, and the next waits for as many. */
static void time_syncs(int fd, int count)
{
	make_jobs(2);
	jobs[0].signals = neptune_array(syncs, count / 2);
	jobs[1].waits = neptune_array(syncs, count / 2);
	time_calls(fd, "syncs", 2, count);
}

void bench_calls(void)
{
	int fd = gpu_open_context();

	for (int i = 0; i < MAX_BOS; i++)
		refs[i] = (struct drm_neptune_bo_ref){
			.handle = gpu_create_blob(fd, 4 * KIB).handle,
			.access = DRM_NEPTUNE_ACCESS_WRITE,
		};
	for (int i = 0; i < MAX_SYNCS / 2; i++)
		MUST(drmSyncobjCreate(fd, 0, &syncs[i].handle));
	gpu_sync(fd);

	for (int part = 16; part; part /= 4)
		time_buffers(fd, MAX_BOS / part);
	for (int part = 16; part; part /= 4)
		time_jobs(fd, MAX_JOBS / part);
	for (int part = 16; part; part /= 4)
		time_syncs(fd, MAX_SYNCS / part);
	close(fd);
}
