// SPDX-License-Identifier: GPL-2.0-only
/* Sharing buffers: between files, and with other drivers. */
#include <linux/dma-buf.h>
#include <sys/ioctl.h>

#include "virtgpu.h"

#define SIZE	(4 * PAGE)

BUFFER_CASE(prime_between_files)
{
	struct buffer own = create_buffer(open_for(kind), kind, SIZE);
	int dmabuf = export_buffer(&own);
	struct buffer shared = import_buffer(open_render(), dmabuf);

	EXPECT(lseek(dmabuf, 0, SEEK_END) == SIZE);
	EXPECT(import_buffer(own.fd, dmabuf).handle == own.handle);
	EXPECT(import_buffer(shared.fd, dmabuf).handle == shared.handle);
	EXPECT(shared.resource == own.resource && shared.size == SIZE);
	fill(map(&own), SIZE, 1);
	EXPECT(holds(map(&shared), SIZE, 1));
}

/* The buffer is first mapped when the context that made it has gone. */
BUFFER_CASE(prime_outlives_creator)
{
	struct buffer own = create_buffer(open_for(kind), kind, SIZE), shared;
	int dmabuf = export_buffer(&own);

	MUST(close(own.fd));
	usleep(100000);
	shared = import_buffer(open_render(), dmabuf);
	fill(map(&shared), SIZE, 1);
	EXPECT(holds(map(&shared), SIZE, 1));
}

BUFFER_CASE(prime_dmabuf_ioctls)
{
	struct buffer buffer = create_buffer(open_for(kind), kind, SIZE);
	struct dma_buf_export_sync_file export = { .flags = DMA_BUF_SYNC_RW };
	struct dma_buf_sync sync = { DMA_BUF_SYNC_START | DMA_BUF_SYNC_RW };
	int dmabuf = export_buffer(&buffer);

	MUST(ioctl(dmabuf, DMA_BUF_IOCTL_SYNC, &sync));
	sync.flags |= DMA_BUF_SYNC_END;
	MUST(ioctl(dmabuf, DMA_BUF_IOCTL_SYNC, &sync));
	MUST(ioctl(dmabuf, DMA_BUF_IOCTL_EXPORT_SYNC_FILE, &export));
	finish(export.fd);
	EXPECT(is_readable(dmabuf, PATIENCE_MS));
}

BUFFER_CASE(prime_to_another_driver)
{
	struct buffer buffer = create_buffer(open_for(kind), kind, SIZE);
	int vgem = MUST(drmOpen("vgem", NULL));
	uint32_t handle;

	MUST(drmPrimeFDToHandle(vgem, export_buffer(&buffer), &handle));
	fill(map(&buffer), SIZE, 1);
	MUST(drmCloseBufferHandle(vgem, handle));
}

/* virglrenderer would end the context when it met the buffer, so Mesa needs the refusal. */
CASE(prime_foreign_refused_for_virgl, VIRGL)
{
	uint32_t handle;

	REFUSES(ENODEV, drmPrimeFDToHandle(open_virgl(), create_udmabuf(SIZE), &handle));
}

CASE(prime_texture_between_contexts, VIRGL)
{
	struct buffer own = create_buffer(open_virgl(), RESOURCE, SIZE);
	struct buffer shared = import_buffer(open_virgl(), export_buffer(&own));
	void *memory = map(&own);

	fill(memory, SIZE, 1);
	upload(&own, PAGE / 4, SIZE / PAGE);
	memset(memory, 0, SIZE);
	MUST(close(own.fd));
	download(&shared, PAGE / 4, SIZE / PAGE);
	EXPECT(holds(memory, SIZE, 1));
}

CASE(prime_refusals, ANY)
{
	int fd = open_render(), dmabuf;
	uint32_t handle;

	REFUSES(ENOENT, drmPrimeHandleToFD(fd, BAD_HANDLE, 0, &dmabuf));
	REFUSES(EINVAL, drmPrimeFDToHandle(fd, fd, &handle));
	REFUSES(EBADF, drmPrimeFDToHandle(fd, -1, &handle));
}

CASE(flink, ANY)
{
	struct buffer own = create_buffer(open_for(DUMB), DUMB, SIZE), shared = own;
	struct drm_gem_flink name = { .handle = own.handle };
	struct drm_gem_open open = {};

	MUST(drmIoctl(own.fd, DRM_IOCTL_GEM_FLINK, &name));
	open.name = name.name;
	MUST(drmIoctl(own.fd, DRM_IOCTL_GEM_OPEN, &open));
	shared.handle = open.handle;
	fill(map(&own), SIZE, 1);
	MUST(drmCloseBufferHandle(own.fd, own.handle));
	EXPECT(holds(map(&shared), SIZE, 1));
}
