// SPDX-License-Identifier: GPL-2.0-only
#include <linux/virtio_gpu.h>
#include <pthread.h>

#include "buffer.h"

/* Gallium's values, which RESOURCE_CREATE passes on. */
#define TARGET_TEXTURE_2D	2
#define BIND_RENDER_TARGET	2

struct mapping {
	struct mapping *next;
	void *address;
	size_t size;
};

static struct mapping *mappings;
static pthread_mutex_t mappings_lock = PTHREAD_MUTEX_INITIALIZER;

int __bo_create_from(int fd, struct drm_neptune_bo_create *args, struct bo *bo)
{
	int error = __neptune_ioctl(fd, DRM_IOCTL_NEPTUNE_BO_CREATE, args);

	*bo = (struct bo){ fd, args->handle, args->resource_id, args->size };
	return error;
}

int __bo_create(int fd, uint32_t memory, uint32_t flags, uint64_t size, struct bo *bo)
{
	struct drm_neptune_bo_create args = { .size = size, .memory = memory, .flags = flags };

	return __bo_create_from(fd, &args, bo);
}

struct bo bo_create(int fd, uint32_t memory, uint64_t size)
{
	struct bo bo;

	igt_assert_eq(__bo_create(fd, memory, BO_MAP_SHARE, size, &bo), 0);
	return bo;
}

int __blob_create_from(int fd, struct drm_virtgpu_resource_create_blob *args, struct bo *bo)
{
	int error = __neptune_ioctl(fd, DRM_IOCTL_VIRTGPU_RESOURCE_CREATE_BLOB, args);

	*bo = (struct bo){ fd, args->bo_handle, args->res_handle, args->size };
	return error;
}

int __blob_create(int fd, uint32_t blob_mem, uint32_t flags, uint64_t size, struct bo *bo)
{
	struct drm_virtgpu_resource_create_blob args = {
		.blob_mem = blob_mem,
		.blob_flags = flags,
		.size = size,
	};

	return __blob_create_from(fd, &args, bo);
}

struct bo blob_create(int fd, uint32_t blob_mem, uint64_t size)
{
	struct bo bo;

	igt_assert_eq(__blob_create(fd, blob_mem, BLOB_MAP_SHARE, size, &bo), 0);
	return bo;
}

struct drm_virtgpu_resource_create texture_args(uint32_t width, uint32_t height)
{
	return (struct drm_virtgpu_resource_create){
		.target = TARGET_TEXTURE_2D,
		.format = VIRTIO_GPU_FORMAT_B8G8R8X8_UNORM,
		.bind = BIND_RENDER_TARGET,
		.width = width,
		.height = height,
		.depth = 1,
		.array_size = 1,
		.size = width * height * sizeof(uint32_t),
		.stride = width * sizeof(uint32_t),
	};
}

struct bo texture_create(int fd, uint32_t width, uint32_t height)
{
	struct drm_virtgpu_resource_create args = texture_args(width, height);

	assert_ioctl(fd, DRM_IOCTL_VIRTGPU_RESOURCE_CREATE, &args, 0);
	return (struct bo){ fd, args.bo_handle, args.res_handle, args.size };
}

int __bo_transfer(const struct bo *bo, unsigned long request, uint32_t width, uint32_t height)
{
	struct drm_virtgpu_3d_transfer_to_host args = {
		.bo_handle = bo->handle,
		.box = { .w = width, .h = height, .d = 1 },
	};

	return __neptune_ioctl(bo->fd, request, &args);
}

int __virtgpu_wait(const struct bo *bo, uint32_t flags)
{
	struct drm_virtgpu_3d_wait args = { bo->handle, flags };

	return __neptune_ioctl(bo->fd, DRM_IOCTL_VIRTGPU_WAIT, &args);
}

struct drm_neptune_bo_info bo_info(const struct bo *bo)
{
	struct drm_neptune_bo_info info = { .handle = bo->handle };

	assert_ioctl(bo->fd, DRM_IOCTL_NEPTUNE_BO_INFO, &info, 0);
	return info;
}

int __bo_wait(const struct bo *bo, uint32_t flags, int64_t deadline_ns)
{
	struct drm_neptune_bo_wait args = { bo->handle, flags, deadline_ns };

	return __neptune_ioctl(bo->fd, DRM_IOCTL_NEPTUNE_BO_WAIT, &args);
}

void bo_close(const struct bo *bo)
{
	gem_close(bo->fd, bo->handle);
}

int bo_export(const struct bo *bo)
{
	struct drm_prime_handle args = { .handle = bo->handle, .flags = DRM_CLOEXEC | DRM_RDWR };

	assert_ioctl(bo->fd, DRM_IOCTL_PRIME_HANDLE_TO_FD, &args, 0);
	return args.fd;
}

struct bo bo_import(int fd, int dmabuf)
{
	struct bo bo = { .fd = fd, .handle = prime_fd_to_handle(fd, dmabuf) };
	struct drm_neptune_bo_info info = bo_info(&bo);

	bo.resource = info.resource_id;
	bo.size = info.size;
	return bo;
}

struct bo bo_share(const struct bo *bo, int fd)
{
	int dmabuf = bo_export(bo);
	struct bo shared = bo_import(fd, dmabuf);

	close(dmabuf);
	return shared;
}

int __neptune_mmap(int fd, uint64_t offset, size_t size, void **map)
{
	struct mapping *mapping;

	*map = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, offset);
	if (*map == MAP_FAILED)
		return -errno;

	mapping = malloc(sizeof(*mapping));
	igt_assert(mapping);
	pthread_mutex_lock(&mappings_lock);
	*mapping = (struct mapping){ mappings, *map, size };
	mappings = mapping;
	pthread_mutex_unlock(&mappings_lock);
	return 0;
}

void *neptune_mmap(int fd, uint64_t offset, size_t size)
{
	void *map;

	igt_assert_eq(__neptune_mmap(fd, offset, size, &map), 0);
	return map;
}

void neptune_munmap(void *map)
{
	struct mapping **link = &mappings, *mapping;

	pthread_mutex_lock(&mappings_lock);
	while (*link && (*link)->address != map)
		link = &(*link)->next;
	mapping = *link;
	if (mapping)
		*link = mapping->next;
	pthread_mutex_unlock(&mappings_lock);

	igt_assert(mapping);
	munmap(map, mapping->size);
	free(mapping);
}

void neptune_munmap_all(void)
{
	while (mappings)
		neptune_munmap(mappings->address);
}

uint64_t bo_mmap_offset(const struct bo *bo)
{
	struct drm_neptune_bo_mmap_offset args = { .handle = bo->handle };

	assert_ioctl(bo->fd, DRM_IOCTL_NEPTUNE_BO_MMAP_OFFSET, &args, 0);
	return args.offset;
}

int __bo_map(const struct bo *bo, void **map)
{
	struct drm_neptune_bo_mmap_offset args = { .handle = bo->handle };

	return __neptune_ioctl(bo->fd, DRM_IOCTL_NEPTUNE_BO_MMAP_OFFSET, &args) ?:
	       __neptune_mmap(bo->fd, args.offset, bo->size, map);
}

void *bo_map(const struct bo *bo)
{
	return neptune_mmap(bo->fd, bo_mmap_offset(bo), bo->size);
}

void fill_pattern(void *memory, size_t size, uint32_t seed)
{
	uint32_t *words = memory;

	for (size_t i = 0; i < size / sizeof(*words); i++)
		words[i] = seed + i;
}

void fill_words(void *memory, size_t size, uint32_t value)
{
	uint32_t *words = memory;

	for (size_t i = 0; i < size / sizeof(*words); i++)
		words[i] = value;
}

void assert_words(const void *memory, size_t size, uint32_t value)
{
	const uint32_t *words = memory;

	for (size_t i = 0; i < size / sizeof(*words); i++)
		igt_assert_f(words[i] == value, "word %zu is %#x, not %#x\n", i, words[i], value);
}
