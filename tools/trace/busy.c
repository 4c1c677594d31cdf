// SPDX-License-Identifier: GPL-2.0-only
/*
 * A client for monitors to look at. It holds one buffer and keeps the reference
 * host busy, until it is killed.
 */
#include <stdio.h>
#include <sys/mman.h>
#include <xf86drm.h>

#include "must.h"
#include "neptune_drm.h"
#include "testdev.h"

#define BUFFER_SIZE	(8 << 20)
#define JOB_US		100000

static uint32_t map_buffer(int fd)
{
	struct drm_neptune_bo_create create = {
		.size = BUFFER_SIZE,
		.memory = DRM_NEPTUNE_BO_HOST,
		.flags = DRM_NEPTUNE_BO_MAPPABLE,
	};
	struct drm_neptune_bo_mmap_offset map = {};
	char *memory;

	MUST(drmIoctl(fd, DRM_IOCTL_NEPTUNE_BO_CREATE, &create));
	map.handle = create.handle;
	MUST(drmIoctl(fd, DRM_IOCTL_NEPTUNE_BO_MMAP_OFFSET, &map));
	memory = mmap(NULL, BUFFER_SIZE, PROT_READ, MAP_SHARED, fd, map.offset);
	EXPECT(memory != MAP_FAILED && !*memory);
	return create.handle;
}

static void run_job(int fd, uint32_t handle)
{
	struct testdev_delay delay = { NPT_HEADER(TESTDEV_DELAY, delay), .min_us = JOB_US };
	struct drm_neptune_bo_ref target = { handle, DRM_NEPTUNE_ACCESS_WRITE };
	struct drm_neptune_job job = {
		.command = (uintptr_t)&delay,
		.command_size = sizeof(delay),
		.bos = { .pointer = (uintptr_t)&target, .count = 1, .stride = sizeof(target) },
	};
	struct drm_neptune_submit submit = {
		.jobs = { .pointer = (uintptr_t)&job, .count = 1, .stride = sizeof(job) },
	};
	struct drm_neptune_bo_wait wait = { .handle = handle, .deadline_ns = INT64_MAX };

	MUST(drmIoctl(fd, DRM_IOCTL_NEPTUNE_SUBMIT, &submit));
	MUST(drmIoctl(fd, DRM_IOCTL_NEPTUNE_BO_WAIT, &wait));
}

int main(void)
{
	struct drm_neptune_ctx_create context = { .capset = TESTDEV_CAPSET_PLAIN, .num_rings = 1 };
	int fd = MUST(drmOpenWithType("virtio_gpu", NULL, DRM_NODE_RENDER));
	uint32_t handle;

	MUST(drmIoctl(fd, DRM_IOCTL_NEPTUNE_CTX_CREATE, &context));
	handle = map_buffer(fd);
	run_job(fd, handle);
	puts("ready");
	fflush(stdout);
	for (;;)
		run_job(fd, handle);
}
