// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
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
		sleep_ns(NS_PER_MS);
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

void gpu_write_blob(int fd, uint32_t handle, size_t size, size_t step)
{
	struct drm_virtgpu_map map = { .handle = handle };
	uint32_t *words;

	MUST(drmIoctl(fd, DRM_IOCTL_VIRTGPU_MAP, &map));
	words = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, map.offset);
	EXPECT(words != MAP_FAILED);
	for (size_t offset = 0; offset < size; offset += step)
		__atomic_store_n(&words[offset / sizeof(*words)], 1, __ATOMIC_RELAXED);
	MUST(munmap(words, size));
}

int gpu_add_event_fence(int fd, int index)
{
	struct drm_virtgpu_execbuffer job = gpu_job(NPT_FIRST_EVENT_RING + index % NUM_EVENT_RINGS);

	job.size = 0;
	return gpu_submit_fenced(fd, job);
}

void gpu_release_fences(const int *fences, int count)
{
	for (int i = 0; i < count; i++) {
		while (!MUST(poll(&(struct pollfd){ .fd = fences[i], .events = POLLIN }, 1, 1)))
			MUST(hostctl("release"));
		close(fences[i]);
	}
}
