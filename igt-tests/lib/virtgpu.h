/* SPDX-License-Identifier: GPL-2.0-only */
/* The virtgpu ioctls and dumb buffers, for programs that run under the in-tree driver too. */
#ifndef NEPTUNE_VIRTGPU_H
#define NEPTUNE_VIRTGPU_H

#include "buffer.h"

/* Returns what drmIoctl() does. The arguments after @type initialize that structure. */
#define VIRTGPU(fd, name, type, ...) \
	drmIoctl(fd, DRM_IOCTL_VIRTGPU_##name, &(struct drm_virtgpu_##type){ __VA_ARGS__ })

/* A render node with a context. With no @rings, the driver is not told of any. */
int virtgpu_open_capset(uint32_t capset, uint32_t rings);
uint32_t virtgpu_param(int fd, uint64_t param);

/* The first two take the buffer's size from the driver. */
struct bo virtgpu_resource(int fd, struct drm_virtgpu_resource_create args);
struct bo virtgpu_import(int fd, int dmabuf);
struct bo virtgpu_blob(int fd, struct drm_virtgpu_resource_create_blob args);
struct bo virtgpu_dumb(int fd, uint32_t width, uint32_t height, uint32_t bpp, uint32_t *pitch);
struct drm_virtgpu_resource_info virtgpu_info(const struct bo *bo);

uint64_t virtgpu_map_offset(const struct bo *bo);
void *virtgpu_map(const struct bo *bo);
/* Through the generic ioctl. */
void *virtgpu_map_dumb(const struct bo *bo);

void virtgpu_wait(const struct bo *bo);
/* Each transfers the top left @width by @height pixels, and waits for that. */
void virtgpu_upload(const struct bo *bo, uint32_t width, uint32_t height);
void virtgpu_download(const struct bo *bo, uint32_t width, uint32_t height);

void virtgpu_exec(int fd, struct drm_virtgpu_execbuffer job);
/* Returns the job's fence as a sync file. */
int virtgpu_exec_fenced(int fd, struct drm_virtgpu_execbuffer job);

/* A dma-buf of the udmabuf driver, whose pages start at @offset in their memfd. */
int udmabuf_of_size(size_t size, off_t offset);

#endif
