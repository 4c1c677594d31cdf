// SPDX-License-Identifier: GPL-2.0-only
/*
 * Screen capture. What a renderer draws stays on the host, so a program that maps a
 * framebuffer's dma-buf would find its pages empty.
 */

#include "core/neptune_device.h"
#include "memory/neptune_bo.h"
#include "memory/neptune_capture.h"
#include "transport/neptune_queue.h"

#define CAPTURE_PROBE_TIMEOUT	(2 * HZ)

/* For a texture that has become a framebuffer with that pitch. */
void neptune_capture_allow(struct neptune_bo *bo, u32 pitch)
{
	if ((u64)pitch * bo->res.desc.texture.height <= neptune_bo_gem(bo)->size)
		WRITE_ONCE(bo->capture_pitch, pitch);
}

/*
 * libkrun dies of a read-back, and is the one host that does not serve the cursor
 * queue. Before that queue's first request there is no cursor, so moving it does no harm.
 */
static int neptune_host_can_read_back(struct neptune_device *ndev)
{
	if (neptune_queue_is_served(ndev->cursor))
		return 1;

	struct neptune_rpc *rpc __free(neptune_rpc) = neptune_rpc_alloc(0);

	if (!rpc)
		return -ENOMEM;

	neptune_cmd_cursor(&rpc->req, 0, &(struct neptune_pointer) {}, true);

	return neptune_queue_probe(ndev->cursor, rpc, CAPTURE_PROBE_TIMEOUT);
}

static int neptune_capture_read_back(struct neptune_resource *res, u32 pitch)
{
	struct neptune_rpc *rpc __free(neptune_rpc) = neptune_rpc_alloc(0);
	const struct neptune_transfer all = {
		.box = { .w = res->desc.texture.width, .h = res->desc.texture.height, .d = 1 },
		.stride = pitch,
	};
	int ret;

	if (!rpc)
		return -ENOMEM;

	ret = neptune_queue_throttle(res->ndev->control);
	if (ret)
		return ret;

	neptune_cmd_transfer_3d(&rpc->req, 0, res->id, &all);
	scoped_guard(rwsem_read, &res->ndev->reset_lock) {
		/* The pages are then all there is. */
		if (!res->on_host || neptune_resource_error(res) || READ_ONCE(res->backing_error))
			return 0;
		neptune_queue_start_rpc(res->ndev->control, rpc);
	}

	ret = neptune_rpc_wait(rpc, MAX_SCHEDULE_TIMEOUT);
	if (!ret)
		neptune_resource_sync(res, false);

	return ret;
}

/* Brings the pages of a framebuffer's texture up to date, and leaves other buffers alone. */
int neptune_capture(struct neptune_bo *bo)
{
	u32 pitch = READ_ONCE(bo->capture_pitch);
	int ret;

	if (!pitch)
		return 0;

	ret = neptune_host_can_read_back(bo->res.ndev);
	if (ret <= 0)
		return ret;

	ret = neptune_bo_wait(bo, DMA_RESV_USAGE_WRITE, MAX_SCHEDULE_TIMEOUT);

	return ret ?: neptune_capture_read_back(&bo->res, pitch);
}
