// SPDX-License-Identifier: GPL-2.0-only
#include <drm/vgem_drm.h>

#include "cleanup.h"
#include "deadline.h"
#include "device.h"
#include "fence.h"

int fence_result(int fence)
{
	int status;

	igt_assert_f(!sync_fence_wait(fence, PATIENCE_MS), "the fence never signalled\n");
	status = sync_fence_status(fence);
	return status > 0 ? 0 : status;
}

bool fence_pending(int fence)
{
	return sync_fence_status(fence) == 0;
}

void fence_finish(int fence)
{
	assert_fence_ok(fence);
	close(fence);
}

int syncobj_to_fence(int fd, uint32_t syncobj, uint64_t point)
{
	uint32_t binary;
	int fence;

	if (!point)
		return syncobj_handle_to_fd(fd, syncobj,
					    DRM_SYNCOBJ_HANDLE_TO_FD_FLAGS_EXPORT_SYNC_FILE);

	binary = syncobj_create(fd, 0);
	syncobj_timeline_to_binary(fd, binary, syncobj, point, 0);
	fence = syncobj_to_fence(fd, binary, 0);
	syncobj_destroy(fd, binary);
	return fence;
}

uint32_t syncobj_from_fence(int fd, int fence)
{
	uint32_t syncobj = syncobj_create(fd, 0);

	syncobj_import_sync_file(fd, syncobj, fence);
	return syncobj;
}

bool syncobj_has_fence(int fd, uint32_t syncobj)
{
	int error = syncobj_wait_err(fd, &syncobj, 1, 0, 0);

	igt_assert(!error || error == -ETIME || error == -EINVAL);
	return error != -EINVAL;
}

uint64_t syncobj_point(int fd, uint32_t syncobj)
{
	uint64_t point;

	syncobj_timeline_query(fd, &syncobj, &point, 1);
	return point;
}

void syncobj_finish(int fd, uint32_t syncobj, uint64_t point)
{
	int64_t deadline = deadline_in(PATIENCE_MS);

	igt_assert_eq(syncobj_timeline_wait_err(fd, &syncobj, &point, 1, deadline, 0), 0);
}

int vgem_open(void)
{
	static int first = -1;

	/* Searching for the device is slow, and reopening it is not. */
	if (first < 0)
		first = keep_open(drm_open_driver(DRIVER_VGEM));
	return drm_reopen_driver(first);
}

struct gate gate_create(void)
{
	struct gate gate = {
		.vgem = vgem_open(),
		.bo = { .width = 32, .height = 32, .bpp = 32 },
	};

	vgem_create(gate.vgem, &gate.bo);
	gate.dmabuf = prime_handle_to_fd_for_mmap(gate.vgem, gate.bo.handle);
	gate.id = vgem_fence_attach(gate.vgem, &gate.bo, VGEM_FENCE_WRITE);
	gate.fence = dmabuf_export_sync_file(gate.dmabuf, DMA_BUF_SYNC_READ);
	return gate;
}

void gate_open(const struct gate *gate)
{
	vgem_fence_signal(gate->vgem, gate->id);
}
