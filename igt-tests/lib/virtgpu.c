// SPDX-License-Identifier: GPL-2.0-only
#include <linux/udmabuf.h>
#include <sys/ioctl.h>
#include <xf86drmMode.h>

#include "virtgpu.h"

int virtgpu_open_capset(uint32_t capset, uint32_t rings)
{
	const struct drm_virtgpu_context_set_param params[] = {
		{ VIRTGPU_CONTEXT_PARAM_CAPSET_ID, capset },
		{ VIRTGPU_CONTEXT_PARAM_NUM_RINGS, rings },
	};
	int fd = virtgpu_open();

	igt_assert_eq(__virtgpu_context_init(fd, params, rings ? 2 : 1), 0);
	return fd;
}

uint32_t virtgpu_param(int fd, uint64_t param)
{
	int value;

	igt_assert_eq(__virtgpu_getparam(fd, param, &value), 0);
	return value;
}

struct drm_virtgpu_resource_info virtgpu_info(const struct bo *bo)
{
	struct drm_virtgpu_resource_info info = { .bo_handle = bo->handle };

	do_or_die(drmIoctl(bo->fd, DRM_IOCTL_VIRTGPU_RESOURCE_INFO, &info));
	return info;
}

static struct bo describe(int fd, uint32_t handle)
{
	struct bo bo = { .fd = fd, .handle = handle };
	struct drm_virtgpu_resource_info info = virtgpu_info(&bo);

	bo.resource = info.res_handle;
	bo.size = info.size;
	return bo;
}

struct bo virtgpu_resource(int fd, struct drm_virtgpu_resource_create args)
{
	struct bo bo;

	args.depth = args.depth ?: 1;
	args.array_size = args.array_size ?: 1;
	do_or_die(drmIoctl(fd, DRM_IOCTL_VIRTGPU_RESOURCE_CREATE, &args));
	bo = describe(fd, args.bo_handle);
	igt_assert_eq_u32(bo.resource, args.res_handle);
	return bo;
}

struct bo virtgpu_import(int fd, int dmabuf)
{
	return describe(fd, prime_fd_to_handle(fd, dmabuf));
}

struct bo virtgpu_blob(int fd, struct drm_virtgpu_resource_create_blob args)
{
	struct bo bo;

	igt_assert_eq(__blob_create_from(fd, &args, &bo), 0);
	return bo;
}

struct bo virtgpu_dumb(int fd, uint32_t width, uint32_t height, uint32_t bpp, uint32_t *pitch)
{
	uint32_t handle;
	uint64_t size;

	do_or_die(drmModeCreateDumbBuffer(fd, width, height, bpp, 0, &handle, pitch, &size));
	igt_assert(*pitch >= width * bpp / 8 && size >= *pitch * height);
	return describe(fd, handle);
}

uint64_t virtgpu_map_offset(const struct bo *bo)
{
	struct drm_virtgpu_map args = { .handle = bo->handle };

	do_or_die(drmIoctl(bo->fd, DRM_IOCTL_VIRTGPU_MAP, &args));
	return args.offset;
}

void *virtgpu_map(const struct bo *bo)
{
	return neptune_mmap(bo->fd, virtgpu_map_offset(bo), bo->size);
}

void *virtgpu_map_dumb(const struct bo *bo)
{
	uint64_t offset;

	do_or_die(drmModeMapDumbBuffer(bo->fd, bo->handle, &offset));
	return neptune_mmap(bo->fd, offset, bo->size);
}

void virtgpu_wait(const struct bo *bo)
{
	igt_assert_eq(__virtgpu_wait(bo, 0), 0);
}

void virtgpu_upload(const struct bo *bo, uint32_t width, uint32_t height)
{
	igt_assert_eq(__bo_transfer(bo, DRM_IOCTL_VIRTGPU_TRANSFER_TO_HOST, width, height), 0);
	virtgpu_wait(bo);
}

void virtgpu_download(const struct bo *bo, uint32_t width, uint32_t height)
{
	igt_assert_eq(__bo_transfer(bo, DRM_IOCTL_VIRTGPU_TRANSFER_FROM_HOST, width, height), 0);
	virtgpu_wait(bo);
}

void virtgpu_exec(int fd, struct drm_virtgpu_execbuffer job)
{
	do_or_die(drmIoctl(fd, DRM_IOCTL_VIRTGPU_EXECBUFFER, &job));
}

int virtgpu_exec_fenced(int fd, struct drm_virtgpu_execbuffer job)
{
	job.flags |= VIRTGPU_EXECBUF_FENCE_FD_OUT;
	do_or_die(drmIoctl(fd, DRM_IOCTL_VIRTGPU_EXECBUFFER, &job));
	return job.fence_fd;
}

int udmabuf_of_size(size_t size, off_t offset)
{
	int device = open("/dev/udmabuf", O_RDWR | O_CLOEXEC), dmabuf;
	struct udmabuf_create args = {
		.memfd = memfd_create("udmabuf", MFD_ALLOW_SEALING),
		.offset = offset,
		.size = size,
	};

	igt_require(device >= 0);
	do_or_die(ftruncate(args.memfd, offset + size));
	do_or_die(fcntl(args.memfd, F_ADD_SEALS, F_SEAL_SHRINK));
	dmabuf = ioctl(device, UDMABUF_CREATE, &args);
	igt_assert_fd(dmabuf);
	close(args.memfd);
	close(device);
	return dmabuf;
}
