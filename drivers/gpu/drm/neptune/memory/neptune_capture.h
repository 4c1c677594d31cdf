/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_CAPTURE_H
#define NEPTUNE_CAPTURE_H

#include <linux/types.h>

struct neptune_bo;
struct neptune_pages;
struct sg_table;

void neptune_capture_allow(struct neptune_bo *bo, u32 pitch);
bool neptune_capture_applies(struct neptune_bo *bo);
struct sg_table *neptune_capture_get_copy(struct neptune_bo *bo);
int neptune_capture_begin(struct neptune_bo *bo);
struct neptune_pages *neptune_capture_for_driver(struct neptune_bo *bo);
void neptune_capture_cancel(struct neptune_bo *bo);

#endif
