/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_ATTACH_H
#define NEPTUNE_ATTACH_H

struct drm_file;
struct drm_gem_object;
struct neptune_context;

int neptune_attach_open(struct drm_gem_object *obj, struct drm_file *file);
void neptune_attach_close(struct drm_gem_object *obj, struct drm_file *file);
void neptune_attach_all(struct neptune_context *ctx);

#endif
