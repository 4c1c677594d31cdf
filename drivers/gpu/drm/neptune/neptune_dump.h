/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_DUMP_H
#define NEPTUNE_DUMP_H

struct drm_printer;
struct neptune_context;
struct neptune_device;

void neptune_dump_contexts(struct neptune_device *ndev, struct drm_printer *p);
void neptune_dump_hang(struct neptune_context *ctx, int ring, unsigned int stalled_ms);

#endif
