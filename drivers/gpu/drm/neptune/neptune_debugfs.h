/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_DEBUGFS_H
#define NEPTUNE_DEBUGFS_H

struct drm_file;
struct drm_minor;
struct drm_printer;

void neptune_debugfs_init(struct drm_minor *minor);
void neptune_show_fdinfo(struct drm_printer *p, struct drm_file *file);

#endif
