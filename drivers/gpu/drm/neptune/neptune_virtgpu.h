/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_VIRTGPU_H
#define NEPTUNE_VIRTGPU_H

#include <drm/drm_ioctl.h>

drm_ioctl_t neptune_virtgpu_map;
drm_ioctl_t neptune_virtgpu_getparam;
drm_ioctl_t neptune_virtgpu_resource_create;
drm_ioctl_t neptune_virtgpu_resource_info;
drm_ioctl_t neptune_virtgpu_wait;
drm_ioctl_t neptune_virtgpu_get_caps;
drm_ioctl_t neptune_virtgpu_resource_create_blob;
drm_ioctl_t neptune_virtgpu_context_init;

#endif
