/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_CAPSET_H
#define NEPTUNE_CAPSET_H

#include <linux/mutex.h>

#include <drm/neptune_drm.h>

#include "transport/neptune_request.h"

#define NEPTUNE_MAX_CAPSET_ID	63

/**
 * struct neptune_capsets - The protocols that the host speaks
 * @count: Entries in @info.
 * @info: The capsets, in the host's order. Constant after probing.
 * @lock: Guards @cache.
 * @cache: For each entry of @info, the last read of its contents, or NULL.
 */
struct neptune_capsets {
	unsigned int count;
	struct drm_neptune_capset info[NEPTUNE_MAX_CAPSET_ID];
	struct mutex lock; /* guards cache */
	struct neptune_rpc *cache[NEPTUNE_MAX_CAPSET_ID];
};

int neptune_capsets_init(struct neptune_device *ndev);
const struct drm_neptune_capset *neptune_capset_find(struct neptune_device *ndev, u64 id);
struct neptune_rpc *neptune_capset_read(struct neptune_device *ndev,
					const struct drm_neptune_capset *capset, u32 version,
					 long timeout);

static inline const void *neptune_capset_data(struct neptune_rpc *rpc)
{
	const struct virtio_gpu_resp_capset *reply = neptune_rpc_reply(rpc);

	return reply->capset_data;
}

#endif
