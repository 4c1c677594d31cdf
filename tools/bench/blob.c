// SPDX-License-Identifier: GPL-2.0-only
/* The life of a mapped host blob. */
#include <sys/mman.h>
#include <unistd.h>

#include "gpu.h"

#define PAGE	(4 * KIB)

/* Writes a word every @step bytes. */
static void blob_cycle(int fd, size_t size, size_t step)
{
	struct drm_virtgpu_map map = { .handle = gpu_create_blob(fd, size) };
	uint32_t *words;

	MUST(drmIoctl(fd, DRM_IOCTL_VIRTGPU_MAP, &map));
	words = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, map.offset);
	EXPECT(words != MAP_FAILED);
	for (size_t offset = 0; offset < size; offset += step)
		__atomic_store_n(&words[offset / sizeof(*words)], 1, __ATOMIC_RELAXED);
	MUST(munmap(words, size));
	MUST(drmCloseBufferHandle(fd, map.handle));
}

static void time_burst(int fd, const char *name, size_t size, size_t step, int count)
{
	int64_t start;

	row_begin("%s", name);
	start = now_ns();
	for (int i = 0; i < count; i++)
		blob_cycle(fd, size, step);
	row_lap(start, count);
	row_end(count);
	gpu_settle(fd);
}

/* The clock runs until the host has unmapped the last of them. */
static void time_sustained(int fd, const char *name, size_t size, size_t step, int count)
{
	int64_t start;

	row_begin("%s-sustained", name);
	start = now_ns();
	for (int i = 0; i < count; i++)
		blob_cycle(fd, size, step);
	gpu_settle(fd);
	row_lap(start, count);
	row_end(count);
}

void bench_small_blobs(void)
{
	int fd = gpu_open_context();

	time_burst(fd, "blob-64k", 64 * KIB, PAGE, 100);
	time_sustained(fd, "blob-64k", 64 * KIB, PAGE, 400);
	close(fd);
}

void bench_large_blobs(void)
{
	int fd = gpu_open_context();

	time_burst(fd, "blob-64m", 64 * MIB, MIB, 8);
	time_sustained(fd, "blob-64m", 64 * MIB, MIB, 32);
	time_burst(fd, "blob-64m-all-pages", 64 * MIB, PAGE, 8);
	close(fd);
}
