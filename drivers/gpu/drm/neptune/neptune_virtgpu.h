/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_VIRTGPU_H
#define NEPTUNE_VIRTGPU_H

#include <drm/drm_ioctl.h>

struct neptune_bo;

drm_ioctl_t neptune_virtgpu_map;
drm_ioctl_t neptune_virtgpu_getparam;
drm_ioctl_t neptune_virtgpu_resource_create;
drm_ioctl_t neptune_virtgpu_resource_info;
drm_ioctl_t neptune_virtgpu_wait;
drm_ioctl_t neptune_virtgpu_get_caps;
drm_ioctl_t neptune_virtgpu_resource_create_blob;
drm_ioctl_t neptune_virtgpu_context_init;

/* neptune_execbuffer.c */
drm_ioctl_t neptune_virtgpu_execbuffer;
drm_ioctl_t neptune_virtgpu_transfer_to_host;
drm_ioctl_t neptune_virtgpu_transfer_from_host;
int neptune_execbuffer_fence_bo(struct drm_file *file, struct neptune_bo *bo);

#endif
