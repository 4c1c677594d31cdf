/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_IMAGE_H
#define NEPTUNE_IMAGE_H

#include <drm/neptune_drm.h>

struct neptune_device;

int neptune_image_choose(struct neptune_device *ndev, struct drm_neptune_layout *layout,
			 const u64 *modifiers, unsigned int count, u64 *size);
int neptune_image_check(struct neptune_device *ndev, const struct drm_neptune_layout *layout,
			u64 size);
int neptune_image_confirm(struct neptune_device *ndev, const struct drm_neptune_layout *layout,
			  u64 size);
bool neptune_image_agrees(const struct drm_neptune_layout *view,
			  const struct drm_neptune_layout *attached);

#endif
