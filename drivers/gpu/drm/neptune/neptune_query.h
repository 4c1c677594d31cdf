/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_QUERY_H
#define NEPTUNE_QUERY_H

#include <drm/drm_ioctl.h>

drm_ioctl_t neptune_ioctl_dev_query;

#endif
