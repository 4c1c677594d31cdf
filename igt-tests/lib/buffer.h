/* SPDX-License-Identifier: GPL-2.0-only */
/* Buffers, made through either uAPI. */
#ifndef NEPTUNE_BUFFER_H
#define NEPTUNE_BUFFER_H

#include "device.h"

#define BO_SIZE		(64 * KIB)
#define BO_MAP_SHARE	(DRM_NEPTUNE_BO_MAPPABLE | DRM_NEPTUNE_BO_SHAREABLE)
#define BLOB_MAP_SHARE	(VIRTGPU_BLOB_FLAG_USE_MAPPABLE | VIRTGPU_BLOB_FLAG_USE_SHAREABLE)

/* A buffer as one file sees it. */
struct bo {
	int fd;
	uint32_t handle;
	uint32_t resource;
	uint64_t size;
};

int __bo_create_from(int fd, struct drm_neptune_bo_create *args, struct bo *bo);
int __bo_create(int fd, uint32_t memory, uint32_t flags, uint64_t size, struct bo *bo);
/* Mappable and shareable. */
struct bo bo_create(int fd, uint32_t memory, uint64_t size);

int __blob_create_from(int fd, struct drm_virtgpu_resource_create_blob *args, struct bo *bo);
int __blob_create(int fd, uint32_t blob_mem, uint32_t flags, uint64_t size, struct bo *bo);
/* Mappable and shareable. */
struct bo blob_create(int fd, uint32_t blob_mem, uint64_t size);

/* A classic B8G8R8X8 texture with guest backing. */
struct drm_virtgpu_resource_create texture_args(uint32_t width, uint32_t height);
struct bo texture_create(int fd, uint32_t width, uint32_t height);

/* TRANSFER_TO_HOST or _FROM_HOST of the top left @width by @height pixels. */
int __bo_transfer(const struct bo *bo, unsigned long request, uint32_t width, uint32_t height);
int __virtgpu_wait(const struct bo *bo, uint32_t flags);

struct drm_neptune_bo_info bo_info(const struct bo *bo);
int __bo_wait(const struct bo *bo, uint32_t flags, int64_t deadline_ns);
void bo_close(const struct bo *bo);

int bo_export(const struct bo *bo);
struct bo bo_import(int fd, int dmabuf);
/* The same buffer in another file. */
struct bo bo_share(const struct bo *bo, int fd);

/* Shared, writable mappings that the end of the subtest undoes. */
int __neptune_mmap(int fd, uint64_t offset, size_t size, void **map);
void *neptune_mmap(int fd, uint64_t offset, size_t size);
void neptune_munmap(void *map);
void neptune_munmap_all(void);

uint64_t bo_mmap_offset(const struct bo *bo);
int __bo_map(const struct bo *bo, void **map);
void *bo_map(const struct bo *bo);

/* Word i becomes @seed + i. */
void fill_pattern(void *memory, size_t size, uint32_t seed);
void fill_words(void *memory, size_t size, uint32_t value);
void assert_words(const void *memory, size_t size, uint32_t value);

#endif
