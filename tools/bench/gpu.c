// SPDX-License-Identifier: GPL-2.0-only
#include "gpu.h"

struct gpu gpu;

void gpu_detect(void)
{
	static const struct npt_header nop = { .type = TESTDEV_NOP, .size = sizeof(nop) };

	gpu.neptune = !strcmp(virtgpu_driver(), "neptune");
	gpu.reference = hostctl_present();
	gpu.command = (uintptr_t)&nop;
	gpu.command_size = gpu.reference ? sizeof(nop) : 0;
}

int gpu_open_context(void)
{
	uint32_t capset = gpu.reference ? TESTDEV_CAPSET_NEPTUNE : VIRTGPU_DRM_CAPSET_VENUS;
	int fd = virtgpu_open_capset(capset, NUM_RINGS);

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
	virtgpu_exec(fd, gpu_job(0));
}

void gpu_await(int fence)
{
	is_readable(fence, -1);
	close(fence);
}

void gpu_sync(int fd)
{
	gpu_await(virtgpu_exec_fenced(fd, gpu_job(0)));
}

void gpu_settle(int fd)
{
	while (gpu.neptune && neptune_window(fd).used)
		sleep_ns(NS_PER_MS);
	gpu_sync(fd);
}

struct bo gpu_create_blob(int fd, uint64_t size)
{
	struct bo blob;

	igt_assert_eq(__blob_create(fd, VIRTGPU_BLOB_MEM_HOST3D, VIRTGPU_BLOB_FLAG_USE_MAPPABLE,
				    size, &blob), 0);
	return blob;
}

void gpu_write_blob(const struct bo *blob, size_t step)
{
	uint32_t *words = virtgpu_map(blob);

	for (size_t offset = 0; offset < blob->size; offset += step)
		__atomic_store_n(&words[offset / sizeof(*words)], 1, __ATOMIC_RELAXED);
	neptune_munmap(words);
}

int gpu_add_event_fence(int fd, int index)
{
	struct drm_virtgpu_execbuffer job = gpu_job(NPT_FIRST_EVENT_RING + index % NUM_EVENT_RINGS);

	job.size = 0;
	return virtgpu_exec_fenced(fd, job);
}

void gpu_release_fences(const int *fences, int count)
{
	for (int i = 0; i < count; i++) {
		while (!is_readable(fences[i], 1))
			MUST(hostctl("release"));
		close(fences[i]);
	}
}
