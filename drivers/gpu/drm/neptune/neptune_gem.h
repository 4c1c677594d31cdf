/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_GEM_H
#define NEPTUNE_GEM_H

struct drm_device;
struct drm_file;
struct drm_mode_create_dumb;
struct neptune_device;

void neptune_gem_init(struct neptune_device *ndev);
int neptune_dumb_create(struct drm_file *file, struct drm_device *drm,
			struct drm_mode_create_dumb *args);

#endif
