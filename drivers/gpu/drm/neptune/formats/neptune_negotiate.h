/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_NEGOTIATE_H
#define NEPTUNE_NEGOTIATE_H

#include <drm/neptune_drm.h>

struct neptune_device;

int neptune_layout_choose(struct neptune_device *ndev, struct drm_neptune_layout *layout,
			  const u64 *modifiers, unsigned int count, u64 *size);
int neptune_layout_validate(struct neptune_device *ndev, const struct drm_neptune_layout *layout,
			    u64 size);
int neptune_layout_confirm(struct neptune_device *ndev, const struct drm_neptune_layout *layout,
			   u64 size);
bool neptune_layout_agrees(const struct drm_neptune_layout *layout,
			   const struct drm_neptune_layout *attached);

#endif
