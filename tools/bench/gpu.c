// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "gpu.h"
#include "hostctl.h"

#define CAPSET_VENUS	4
#define RENDER_NODE	"/dev/dri/renderD128"

struct gpu gpu;

static int query_window(int fd, struct drm_neptune_window *window)
{
	struct drm_neptune_dev_query query = {
		.type = DRM_NEPTUNE_QUERY_WINDOW,
		.size = sizeof(*window),
		.pointer = (uintptr_t)window,
	};

	return drmIoctl(fd, DRM_IOCTL_NEPTUNE_DEV_QUERY, &query);
}

void gpu_detect(void)
{
	static const struct npt_header nop = { .type = TESTDEV_NOP, .size = sizeof(nop) };
	int fd = MUST(open(RENDER_NODE, O_RDWR | O_CLOEXEC));
	struct drm_neptune_window window;

	gpu.neptune = !query_window(fd, &window);
	gpu.reference = hostctl_present();
	gpu.primary_node = drmGetPrimaryDeviceNameFromFd(fd);
	gpu.command = (uintptr_t)&nop;
	gpu.command_size = gpu.reference ? sizeof(nop) : 0;
	close(fd);
}

int gpu_open_context(void)
{
	struct drm_virtgpu_context_set_param params[] = {
		{ VIRTGPU_CONTEXT_PARAM_CAPSET_ID,
		  gpu.reference ? TESTDEV_CAPSET_NEPTUNE : CAPSET_VENUS },
		{ VIRTGPU_CONTEXT_PARAM_NUM_RINGS, NPT_NUM_RINGS },
	};
	struct drm_virtgpu_context_init init = {
		.num_params = ARRAY_SIZE(params),
		.ctx_set_params = (uintptr_t)params,
	};
	int fd = MUST(open(RENDER_NODE, O_RDWR | O_CLOEXEC));

	MUST(drmIoctl(fd, DRM_IOCTL_VIRTGPU_CONTEXT_INIT, &init));
	gpu_sync(fd);
	return fd;
}

struct drm_virtgpu_execbuffer gpu_job(uint32_t ring)
{
	return (struct drm_virtgpu_execbuffer){
		.flags = VIRTGPU_EXECBUF_RING_IDX,
		.ring_idx = ring,
		.command = gpu.command,
		.size = gpu.command_size,
	};
}

void gpu_submit(int fd)
{
	struct drm_virtgpu_execbuffer job = gpu_job(0);

	MUST(drmIoctl(fd, DRM_IOCTL_VIRTGPU_EXECBUFFER, &job));
}

int gpu_submit_fenced(int fd, struct drm_virtgpu_execbuffer job)
{
	job.flags |= VIRTGPU_EXECBUF_FENCE_FD_OUT;
	MUST(drmIoctl(fd, DRM_IOCTL_VIRTGPU_EXECBUFFER, &job));
	return job.fence_fd;
}

void fence_finish(int fence)
{
	MUST(poll(&(struct pollfd){ .fd = fence, .events = POLLIN }, 1, -1));
	close(fence);
}

void gpu_sync(int fd)
{
	fence_finish(gpu_submit_fenced(fd, gpu_job(0)));
}

void gpu_settle(int fd)
{
	struct drm_neptune_window window = {};

	while (gpu.neptune && !MUST(query_window(fd, &window)) && window.used)
		sleep_ns(5 * NS_PER_MS);
	gpu_sync(fd);
}

uint32_t gpu_create_blob(int fd, uint64_t size)
{
	struct drm_virtgpu_resource_create_blob blob = {
		.blob_mem = VIRTGPU_BLOB_MEM_HOST3D,
		.blob_flags = VIRTGPU_BLOB_FLAG_USE_MAPPABLE,
		.size = size,
	};

	MUST(drmIoctl(fd, DRM_IOCTL_VIRTGPU_RESOURCE_CREATE_BLOB, &blob));
	return blob.bo_handle;
}
