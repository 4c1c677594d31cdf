/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_DUMP_H
#define NEPTUNE_DUMP_H

struct drm_minor;
struct drm_printer;
struct neptune_context;
struct neptune_device;

int neptune_dump_init(struct neptune_device *ndev);
void neptune_dump_contexts(struct neptune_device *ndev, struct drm_printer *p);
void neptune_dump_hang(struct neptune_context *ctx, int ring, unsigned int stalled_ms);

/* neptune_debugfs.c */
void neptune_debugfs_init(struct drm_minor *minor);

#endif
