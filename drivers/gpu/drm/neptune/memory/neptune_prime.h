/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_PRIME_H
#define NEPTUNE_PRIME_H

struct dma_buf;
struct drm_device;
struct drm_gem_object;

struct dma_buf *neptune_prime_export(struct drm_gem_object *obj, int flags);
struct drm_gem_object *neptune_prime_import(struct drm_device *drm, struct dma_buf *dmabuf);

#endif
