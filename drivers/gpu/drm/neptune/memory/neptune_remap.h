/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_REMAP_H
#define NEPTUNE_REMAP_H

#include <linux/types.h>

struct neptune_device;

u64 neptune_remap_probe_size(struct neptune_device *ndev);
bool neptune_remap_probe(struct neptune_device *ndev, phys_addr_t window, u64 offset);

#endif
