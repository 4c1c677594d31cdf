/* SPDX-License-Identifier: GPL-2.0-only */
/* The jobs and blobs that the benchmarks time. Both drivers have these calls. */
#ifndef GPU_H
#define GPU_H

#include "meter.h"
#include "neptune_test.h"
#include "virtgpu.h"
#include "must.h"

struct gpu {
	bool neptune;		/* the driver is this project's */
	bool reference;		/* the host is the reference host */
	/* The shortest job: a no-op, or for Venus nothing at all. */
	uint64_t command;
	uint32_t command_size;
};

extern struct gpu gpu;

void gpu_detect(void);
/* A Neptune context on the reference host, and a Venus context on QEMU. */
int gpu_open_context(void);

struct drm_virtgpu_execbuffer gpu_job(uint32_t ring);
void gpu_submit(int fd);
/* Waits for a sync file and closes it. fence_finish() would add an ioctl to the time. */
void gpu_await(int fence);
/* Returns once the host has finished ring 0. */
void gpu_sync(int fd);
/* Also waits for the unmaps that the driver has put off. */
void gpu_settle(int fd);

struct bo gpu_create_blob(int fd, uint64_t size);
/* Maps it, writes a word every @step bytes, and unmaps it. */
void gpu_write_blob(const struct bo *blob, size_t step);

/* On the reference host, a fence that stays pending until it is released. */
int gpu_add_event_fence(int fd, int index);
void gpu_release_fences(const int *fences, int count);

/* The benchmarks, by file. */
void bench_floors(void);
void bench_fence(void);
void bench_unfenced(void);
void bench_batch(void);
void bench_slow_fence(void);

void bench_small_blobs(void);
void bench_large_blobs(void);

void bench_gl(void);

void bench_flips(void);
void bench_desktop(void);
void bench_scanout_bytes(void);

void bench_scaling(void);
void bench_memory(void);

void bench_calls(void);

void stress_buffers(void);
void stress_killed(void);
void stress_starved(void);
void stress_submits(void);
void stress_faults(void);

#endif
