// SPDX-License-Identifier: GPL-2.0-only
/*
 * Makes a context and a buffer, then submits two jobs in one call.
 *
 *   cc submit.c -I../../uapi/drm $(pkg-config --cflags --libs libdrm)
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <xf86drm.h>

#include "neptune_drm.h"

#define ONE(element)	{ (uintptr_t)&(element), 1, sizeof(element) }
#define CAPSET_VIRGL2	2
#define CAPSET_VENUS	4

/* A real driver speaks one protocol. Jobs without commands suit them all. */
static __u32 create_context(int fd)
{
	static const __u32 capsets[] = { CAPSET_VENUS, CAPSET_VIRGL2, DRM_NEPTUNE_CAPSET_NEPTUNE };
	struct drm_neptune_ctx_create context = { .num_rings = 1, .name = "example" };

	for (size_t i = 0; i < sizeof(capsets) / sizeof(*capsets); i++) {
		context.capset = capsets[i];
		if (!drmIoctl(fd, DRM_IOCTL_NEPTUNE_CTX_CREATE, &context))
			return context.capset;
		if (errno != EINVAL)
			break;
	}
	err(1, "CTX_CREATE");
}

int main(int argc, char **argv)
{
	int fd = open(argc > 1 ? argv[1] : "/dev/dri/renderD128", O_RDWR | O_CLOEXEC);
	struct drm_neptune_device device = {};
	struct drm_neptune_dev_query query = {
		.type = DRM_NEPTUNE_QUERY_DEVICE,
		.size = sizeof(device),
		.pointer = (uintptr_t)&device,
	};
	struct drm_neptune_bo_create bo = { .size = 4096, .flags = DRM_NEPTUNE_BO_MAPPABLE };
	struct drm_neptune_bo_mmap_offset offset = {};
	struct drm_neptune_bo_ref input = { .access = DRM_NEPTUNE_ACCESS_READ };
	struct drm_neptune_sync first = { .point = 1 }, second = { .point = 2 };
	/* A real job also has a .command, in the protocol of the capset. */
	struct drm_neptune_job jobs[] = {
		{ .bos = ONE(input), .signals = ONE(first) },
		{ .waits = ONE(first), .signals = ONE(second) },
	};
	struct drm_neptune_submit submit = { .jobs = { (uintptr_t)jobs, 2, sizeof(jobs[0]) } };
	struct drm_neptune_ctx_get_state state = {};
	uint64_t point = second.point;
	void *memory;
	__u32 capset;

	if (fd < 0 || drmIoctl(fd, DRM_IOCTL_NEPTUNE_DEV_QUERY, &query))
		err(1, "no device with the Neptune ioctls");
	if (!(device.features & DRM_NEPTUNE_FEATURE_3D))
		errx(1, "the device has no 3D; use virtio-gpu-gl-pci");
	capset = create_context(fd);

	/* virgl has no plain host memory. */
	bo.memory = capset == CAPSET_VIRGL2 ? DRM_NEPTUNE_BO_GUEST : DRM_NEPTUNE_BO_HOST;
	if (drmIoctl(fd, DRM_IOCTL_NEPTUNE_BO_CREATE, &bo))
		err(1, "BO_CREATE");
	offset.handle = bo.handle;
	if (drmIoctl(fd, DRM_IOCTL_NEPTUNE_BO_MMAP_OFFSET, &offset))
		err(1, "BO_MMAP_OFFSET");
	memory = mmap(NULL, bo.size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, offset.offset);
	if (memory == MAP_FAILED)
		err(1, "mmap");
	memset(memory, 0xff, bo.size);

	if (drmSyncobjCreate(fd, 0, &first.handle))
		err(1, "drmSyncobjCreate");
	second.handle = first.handle;
	input.handle = bo.handle;
	/* Returns at once. A job may wait for a point that an earlier one will signal. */
	if (drmIoctl(fd, DRM_IOCTL_NEPTUNE_SUBMIT, &submit))
		err(1, "SUBMIT");
	if (drmSyncobjTimelineWait(fd, &second.handle, &point, 1, INT64_MAX, 0, NULL))
		err(1, "drmSyncobjTimelineWait");

	/* A fence signals after a failure too. */
	if (drmIoctl(fd, DRM_IOCTL_NEPTUNE_CTX_GET_STATE, &state))
		err(1, "CTX_GET_STATE");
	if (state.state != DRM_NEPTUNE_CTX_HEALTHY)
		errx(1, "the context is in state %u", state.state);
	printf("Both jobs have run, on capset %u.\n", capset);
	return 0;
}
