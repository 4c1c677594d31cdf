// SPDX-License-Identifier: GPL-2.0-only
/* Sharing buffers: between files, and with other drivers. */
#include <sys/ioctl.h>

#include "buffers.h"

#define SIZE	(4 * PAGE)

BUFFER_CASE(prime_between_files)
{
	struct bo own = create_buffer(open_for(kind), kind, SIZE);
	int dmabuf = bo_export(&own);
	struct bo shared = virtgpu_import(virtgpu_open(), dmabuf);

	igt_assert(lseek(dmabuf, 0, SEEK_END) == SIZE);
	igt_assert(virtgpu_import(own.fd, dmabuf).handle == own.handle);
	igt_assert(virtgpu_import(shared.fd, dmabuf).handle == shared.handle);
	igt_assert(shared.resource == own.resource && shared.size == SIZE);
	fill(virtgpu_map(&own), SIZE, 1);
	igt_assert(holds(virtgpu_map(&shared), SIZE, 1));
}

/* The buffer is first mapped when the context that made it has gone. */
BUFFER_CASE(prime_outlives_creator)
{
	struct bo own = create_buffer(open_for(kind), kind, SIZE), shared;
	int dmabuf = bo_export(&own);

	do_or_die(close(own.fd));
	usleep(100000);
	shared = virtgpu_import(virtgpu_open(), dmabuf);
	fill(virtgpu_map(&shared), SIZE, 1);
	igt_assert(holds(virtgpu_map(&shared), SIZE, 1));
}

BUFFER_CASE(prime_dmabuf_ioctls)
{
	struct bo buffer = create_buffer(open_for(kind), kind, SIZE);
	struct dma_buf_export_sync_file export = { .flags = DMA_BUF_SYNC_RW };
	struct dma_buf_sync sync = { DMA_BUF_SYNC_START | DMA_BUF_SYNC_RW };
	int dmabuf = bo_export(&buffer);

	do_or_die(ioctl(dmabuf, DMA_BUF_IOCTL_SYNC, &sync));
	sync.flags |= DMA_BUF_SYNC_END;
	do_or_die(ioctl(dmabuf, DMA_BUF_IOCTL_SYNC, &sync));
	do_or_die(ioctl(dmabuf, DMA_BUF_IOCTL_EXPORT_SYNC_FILE, &export));
	fence_finish(export.fd);
	igt_assert(is_readable(dmabuf, PATIENCE_MS));
}

BUFFER_CASE(prime_to_another_driver)
{
	struct bo buffer = create_buffer(open_for(kind), kind, SIZE);
	int vgem = vgem_open();
	uint32_t handle;

	do_or_die(drmPrimeFDToHandle(vgem, bo_export(&buffer), &handle));
	fill(virtgpu_map(&buffer), SIZE, 1);
	gem_close(vgem, handle);
}

/* virglrenderer would end the context when it met the buffer, so Mesa needs the refusal. */
CASE(prime_foreign_refused_for_virgl, VIRGL)
{
	uint32_t handle;

	REFUSES(ENODEV, drmPrimeFDToHandle(open_virgl(), udmabuf_of_size(SIZE, 0), &handle));
}

CASE(prime_texture_between_contexts, VIRGL)
{
	struct bo own = create_buffer(open_virgl(), RESOURCE, SIZE);
	struct bo shared = virtgpu_import(open_virgl(), bo_export(&own));
	void *memory = virtgpu_map(&own);

	fill(memory, SIZE, 1);
	virtgpu_upload(&own, PAGE / 4, SIZE / PAGE);
	memset(memory, 0, SIZE);
	do_or_die(close(own.fd));
	virtgpu_download(&shared, PAGE / 4, SIZE / PAGE);
	igt_assert(holds(memory, SIZE, 1));
}

CASE(prime_refusals, ANY)
{
	int fd = virtgpu_open(), dmabuf;
	uint32_t handle;

	REFUSES(ENOENT, drmPrimeHandleToFD(fd, BAD_HANDLE, 0, &dmabuf));
	REFUSES(EINVAL, drmPrimeFDToHandle(fd, fd, &handle));
	REFUSES(EBADF, drmPrimeFDToHandle(fd, -1, &handle));
}

CASE(flink, ANY)
{
	struct bo own = create_buffer(open_for(DUMB), DUMB, SIZE), shared = own;
	struct drm_gem_flink name = { .handle = own.handle };
	struct drm_gem_open open = {};

	do_or_die(drmIoctl(own.fd, DRM_IOCTL_GEM_FLINK, &name));
	open.name = name.name;
	do_or_die(drmIoctl(own.fd, DRM_IOCTL_GEM_OPEN, &open));
	shared.handle = open.handle;
	fill(virtgpu_map(&own), SIZE, 1);
	bo_close(&own);
	igt_assert(holds(virtgpu_map(&shared), SIZE, 1));
}
