/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_MODES_H
#define NEPTUNE_MODES_H

#include <linux/types.h>

struct drm_connector;

/* For a connector that is being probed. Each returns how many modes it has added. */
int neptune_modes_add_preferred(struct drm_connector *connector, u32 width, u32 height);
int neptune_modes_replace_slow_preferred(struct drm_connector *connector);
int neptune_modes_add_usual(struct drm_connector *connector, u32 width, u32 height);

#endif
