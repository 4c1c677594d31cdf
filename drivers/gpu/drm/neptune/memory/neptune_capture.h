/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_CAPTURE_H
#define NEPTUNE_CAPTURE_H

#include <linux/types.h>

struct neptune_bo;

void neptune_capture_allow(struct neptune_bo *bo, u32 pitch);
int neptune_capture(struct neptune_bo *bo);

#endif
