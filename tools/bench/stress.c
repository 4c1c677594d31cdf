// SPDX-License-Identifier: GPL-2.0-only
/*
 * The loads of tools/bench/load, on the reference host. The first ones make as much
 * work as they can hang on one event. The last two are clients that run at once.
 */
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "gpu.h"

/* Lockdep counts no more than 2047 locks of a kind. */
#define BUFFERS		2000
#define JOBS		4000
#define CONTEXTS	32
#define CLIENTS		2
#define TOGETHER_NS	(2 * NS_PER_S)

/* Holds the context's next jobs back until the fence that it returns is released. */
static int hold_back(int fd)
{
	int fence = gpu_add_event_fence(gpu_open_context(), 0);
	struct job job = {};

	job_wait(&job, syncobj_from_fence(fd, fence), 0);
	job_submit(fd, &job);
	return fence;
}

/* A job lists them all, and their detaches queue up behind it. */
void stress_buffers(void)
{
	static uint32_t handles[BUFFERS];
	struct drm_virtgpu_execbuffer job = gpu_job(0);
	int fd = gpu_open_context(), fence;

	for (int i = 0; i < BUFFERS; i++)
		handles[i] = gpu_create_blob(fd, 4 * KIB).handle;
	fence = hold_back(fd);
	job.bo_handles = (uintptr_t)handles;
	job.num_bo_handles = BUFFERS;
	close(virtgpu_exec_fenced(fd, job));
	for (int i = 0; i < BUFFERS; i++)
		MUST(drmCloseBufferHandle(fd, handles[i]));
	gpu_release_fences(&fence, 1);
	gpu_sync(fd);
}

/* The unsent jobs of a killed client fail behind the fence that it has at the host. */
void stress_killed(void)
{
	int status;

	if (!MUST(fork())) {
		int fd = gpu_open_context();

		for (int i = 0; i < JOBS; i++)
			close(gpu_add_event_fence(fd, 0));
		raise(SIGKILL);
	}
	MUST(wait(&status));
	EXPECT(WIFSIGNALED(status));
	do {
		MUST(hostctl("release"));
		sleep_ns(10 * NS_PER_MS);
	} while (MUST(hostctl_counter("fences")));
}

/* Every ring of many contexts waits for a slot. */
void stress_starved(void)
{
	static int fences[CONTEXTS * NUM_EVENT_RINGS];

	for (int i = 0; i < CONTEXTS; i++) {
		int fd = gpu_open_context();

		for (int ring = 0; ring < NUM_EVENT_RINGS; ring++)
			fences[i * NUM_EVENT_RINGS + ring] = gpu_add_event_fence(fd, ring);
	}
	gpu_release_fences(fences, ARRAY_SIZE(fences));
}

static void run_together(void (*client)(int fd, int64_t end))
{
	int64_t end = now_ns() + TOGETHER_NS;
	int status;

	for (int i = 0; i < CLIENTS; i++) {
		if (!MUST(fork())) {
			client(gpu_open_context(), end);
			_exit(EXIT_SUCCESS);
		}
	}
	for (int i = 0; i < CLIENTS; i++) {
		MUST(wait(&status));
		EXPECT(!status);
	}
}

static void keep_submitting(int fd, int64_t end)
{
	while (now_ns() < end)
		gpu_submit(fd);
	gpu_sync(fd);
}

void stress_submits(void)
{
	run_together(keep_submitting);
}

static void keep_faulting(int fd, int64_t end)
{
	struct bo blob = gpu_create_blob(fd, MIB);

	while (now_ns() < end)
		gpu_write_blob(&blob, 4 * KIB);
}

void stress_faults(void)
{
	run_together(keep_faulting);
}
