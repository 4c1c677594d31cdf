/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_LAYOUT_H
#define NEPTUNE_LAYOUT_H

#include <linux/types.h>

#include <drm/neptune_drm.h>

/* No side of an image is longer. */
#define NEPTUNE_LAYOUT_MAX_DIM	16384

int neptune_layout_planes(u32 format, u64 modifier);
int neptune_layout_compute(struct drm_neptune_layout *layout, u64 *size);
int neptune_layout_check(const struct drm_neptune_layout *layout, u64 size);
bool neptune_layout_is_exact(u64 modifier);

#endif
