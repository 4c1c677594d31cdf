/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_BOUNCE_H
#define NEPTUNE_BOUNCE_H

#include <linux/types.h>

struct device;
struct drm_device;

/**
 * struct neptune_bounce_reserve - Bounce buffer space that is kept back for commands
 * @dev: The device that does the DMA.
 * @memory: What is mapped to take up the space; NULL if the device does not bounce.
 * @address: Its DMA address, while @held.
 * @held: The space is taken up.
 *
 * Its user serializes all calls.
 */
struct neptune_bounce_reserve {
	struct device *dev;
	void *memory;
	dma_addr_t address;
	bool held;
};

int neptune_bounce_reserve_init(struct neptune_bounce_reserve *reserve, struct drm_device *drm);
int neptune_bounce_reserve_hold(struct neptune_bounce_reserve *reserve);
bool neptune_bounce_reserve_release(struct neptune_bounce_reserve *reserve);

#endif
