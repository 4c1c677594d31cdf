// SPDX-License-Identifier: GPL-2.0-only
/*
 * Behind swiotlb, buffers and commands draw on one small pool. If buffers took
 * all of it, the commands that free them could never be sent. So some of it is
 * held back, and no buffer is made unless that can be held beside it.
 */

#include <linux/dma-mapping.h>
#include <linux/sizes.h>

#include <drm/drm_device.h>
#include <drm/drm_managed.h>

#include "transport/neptune_bounce.h"

#define BOUNCE_RESERVE_SIZE	SZ_32K

int neptune_bounce_reserve_init(struct neptune_bounce_reserve *reserve, struct drm_device *drm)
{
	reserve->dev = drm->dev;
	reserve->memory = drmm_kzalloc(drm, BOUNCE_RESERVE_SIZE, GFP_KERNEL);

	return reserve->memory ? 0 : -ENOMEM;
}

/* Returns 0 or -ENOMEM. Never sleeps. */
int neptune_bounce_reserve_hold(struct neptune_bounce_reserve *reserve)
{
	if (!reserve->memory || reserve->held)
		return 0;

	reserve->address = dma_map_single_attrs(reserve->dev, reserve->memory, BOUNCE_RESERVE_SIZE,
						DMA_TO_DEVICE, DMA_ATTR_NO_WARN);
	reserve->held = !dma_mapping_error(reserve->dev, reserve->address);

	return reserve->held ? 0 : -ENOMEM;
}

/* Returns whether that made any room. */
bool neptune_bounce_reserve_release(struct neptune_bounce_reserve *reserve)
{
	if (!reserve->held)
		return false;

	dma_unmap_single_attrs(reserve->dev, reserve->address, BOUNCE_RESERVE_SIZE, DMA_TO_DEVICE,
			       DMA_ATTR_NO_WARN);
	reserve->held = false;

	return true;
}
