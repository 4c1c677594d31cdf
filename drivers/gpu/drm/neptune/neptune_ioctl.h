/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_IOCTL_H
#define NEPTUNE_IOCTL_H

#include <drm/drm_ioctl.h>

drm_ioctl_t neptune_ioctl_dev_query;
drm_ioctl_t neptune_ioctl_ctx_create;
drm_ioctl_t neptune_ioctl_ctx_get_state;
drm_ioctl_t neptune_ioctl_bo_create;
drm_ioctl_t neptune_ioctl_bo_info;
drm_ioctl_t neptune_ioctl_bo_mmap_offset;
drm_ioctl_t neptune_ioctl_bo_wait;
drm_ioctl_t neptune_ioctl_bo_set_layout;
drm_ioctl_t neptune_ioctl_submit;

#endif
