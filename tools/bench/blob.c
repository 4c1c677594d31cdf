// SPDX-License-Identifier: GPL-2.0-only
/* The life of a mapped host blob. */
#include "gpu.h"

#define PAGE	(4 * KIB)

static void blob_cycle(int fd, size_t size, size_t step)
{
	struct bo blob = gpu_create_blob(fd, size);

	gpu_write_blob(&blob, step);
	bo_close(&blob);
}

/* The emulator translates code when it first runs. */
static void warm_up(int fd, size_t size)
{
	for (int i = 0; i < 8; i++)
		blob_cycle(fd, size, size);
	gpu_settle(fd);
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

	warm_up(fd, 64 * KIB);
	time_burst(fd, "blob-64k", 64 * KIB, PAGE, 100);
	time_sustained(fd, "blob-64k", 64 * KIB, PAGE, 400);
	close(fd);
}

void bench_large_blobs(void)
{
	int fd = gpu_open_context();

	warm_up(fd, 64 * MIB);
	time_burst(fd, "blob-64m", 64 * MIB, MIB, 8);
	time_sustained(fd, "blob-64m", 64 * MIB, MIB, 32);
	time_burst(fd, "blob-64m-all-pages", 64 * MIB, PAGE, 8);
	close(fd);
}
