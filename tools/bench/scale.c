// SPDX-License-Identifier: GPL-2.0-only
/* How cost grows with the number of objects, and the kernel memory of each. */
#include <stdio.h>

#include "gpu.h"

#define OPERATIONS	500
#define MAX_CLIENTS	64
#define MAX_FENCES	1000

static void add_blobs(int fd, int count)
{
	while (count--)
		gpu_create_blob(fd, 4 * KIB);
	gpu_sync(fd);
}

/* A new buffer is listed by a job, which is awaited, and is closed. */
static void time_with_buffers(int live)
{
	int fd = gpu_open_context();

	add_blobs(fd, live);
	row_begin("buffers-%d", live);
	for (int i = 0; i < OPERATIONS; i++) {
		struct drm_virtgpu_execbuffer job = gpu_job(0);
		int64_t start = now_ns();
		uint32_t handle = gpu_create_blob(fd, 4 * KIB).handle;

		job.bo_handles = (uintptr_t)&handle;
		job.num_bo_handles = 1;
		gpu_await(virtgpu_exec_fenced(fd, job));
		MUST(drmCloseBufferHandle(fd, handle));
		row_lap(start, 1);
	}
	row_end(OPERATIONS);
	close(fd);
}

static void time_syncs(const char *name, int count, const int *fds, int num_fds)
{
	row_begin("%s-%d", name, count);
	for (int i = 0; i < OPERATIONS; i++) {
		int64_t start = now_ns();

		gpu_sync(fds[i % num_fds]);
		row_lap(start, 1);
	}
	row_end(OPERATIONS);
}

static void time_with_fences(int pending)
{
	int fd = gpu_open_context(), fences[MAX_FENCES];

	for (int i = 0; i < pending; i++)
		fences[i] = gpu_add_event_fence(fd, i);
	time_syncs("fences", pending, &fd, 1);
	gpu_release_fences(fences, pending);
	close(fd);
}

static void time_with_clients(int clients)
{
	int fds[MAX_CLIENTS];

	for (int i = 0; i < clients; i++)
		fds[i] = gpu_open_context();
	time_syncs("clients", clients, fds, clients);
	for (int i = 0; i < clients; i++)
		close(fds[i]);
}

/* Objects that were closed end in the background. */
static void let_settle(void)
{
	sleep_ns(NS_PER_S);
}

void bench_scaling(void)
{
	time_with_clients(1);
	time_with_clients(MAX_CLIENTS);
	time_with_fences(10);
	time_with_fences(MAX_FENCES);
	time_with_buffers(100);
	time_with_buffers(10000);
	let_settle();
}

/* The kernel memory that is charged to this process's own cgroup. */
static long charged_bytes(void)
{
	FILE *file = fopen("/sys/fs/cgroup/bench/memory.stat", "r");
	char line[128];
	long bytes = -1;

	let_settle();
	EXPECT(file);
	while (fgets(line, sizeof(line), file))
		if (sscanf(line, "slab %ld", &bytes) == 1)
			break;
	fclose(file);
	EXPECT(bytes >= 0);
	return bytes;
}

void bench_memory(void)
{
	const int buffers = 5000;
	int fds[MAX_CLIENTS * 4], fences[MAX_FENCES];
	const int contexts = ARRAY_SIZE(fds);
	long before = charged_bytes(), after;

	for (int i = 0; i < contexts; i++)
		fds[i] = gpu_open_context();
	after = charged_bytes();
	row_value((after - before) / contexts, "memory-context");

	add_blobs(fds[0], buffers);
	before = charged_bytes();
	row_value((before - after) / buffers, "memory-buffer");

	for (int i = 0; i < MAX_FENCES; i++)
		fences[i] = gpu_add_event_fence(fds[0], i);
	row_value((charged_bytes() - before) / MAX_FENCES, "memory-job");

	gpu_release_fences(fences, MAX_FENCES);
	for (int i = 0; i < contexts; i++)
		close(fds[i]);
	let_settle();
}
