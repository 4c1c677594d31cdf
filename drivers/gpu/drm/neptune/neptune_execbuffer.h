/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_EXECBUFFER_H
#define NEPTUNE_EXECBUFFER_H

#include <drm/drm_ioctl.h>

struct neptune_bo;

drm_ioctl_t neptune_virtgpu_execbuffer;
drm_ioctl_t neptune_virtgpu_transfer_to_host;
drm_ioctl_t neptune_virtgpu_transfer_from_host;

int neptune_execbuffer_fence_bo(struct drm_file *file, struct neptune_bo *bo);

#endif
