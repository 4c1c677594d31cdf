// SPDX-License-Identifier: GPL-2.0-only
/* The host's capsets and their contents. */

#include <linux/sizes.h>
#include <linux/virtio_config.h>

#include <drm/drm_managed.h>
#include <drm/drm_print.h>

#include "core/neptune_device.h"
#include "transport/neptune_capset.h"
#include "transport/neptune_cmd.h"
#include "transport/neptune_queue.h"

/* The largest known capset is below 20 KiB. */
#define CAPSET_MAX_SIZE		SZ_128K

const struct drm_neptune_capset *neptune_capset_find(struct neptune_device *ndev, u64 id)
{
	struct neptune_capsets *capsets = ndev->capsets;
	unsigned int i;

	for (i = 0; i < capsets->count; i++)
		if (capsets->info[i].id == id)
			return &capsets->info[i];

	return NULL;
}

static struct neptune_rpc *neptune_capset_cached(struct neptune_capsets *capsets,
						 unsigned int index, u32 version)
{
	struct neptune_rpc *rpc;

	guard(mutex)(&capsets->lock);

	rpc = capsets->cache[index];
	if (!rpc || rpc->req.cmd.get_capset.capset_version != cpu_to_le32(version))
		return NULL;

	kref_get(&rpc->ref);

	return rpc;
}

/**
 * neptune_capset_read() - Get the contents of a capset
 * @ndev: The device.
 * @capset: From neptune_capset_find().
 * @version: The version to read.
 * @timeout: In jiffies.
 *
 * Return: An RPC for neptune_capset_data() and neptune_rpc_put(), or an ERR_PTR.
 */
struct neptune_rpc *neptune_capset_read(struct neptune_device *ndev,
					const struct drm_neptune_capset *capset, u32 version,
					 long timeout)
{
	struct neptune_capsets *capsets = ndev->capsets;
	unsigned int index = capset - capsets->info;
	struct neptune_rpc *rpc;
	int ret;

	rpc = neptune_capset_cached(capsets, index, version);
	if (rpc)
		return rpc;

	rpc = neptune_rpc_alloc(sizeof(struct virtio_gpu_resp_capset) + capset->max_size);
	if (!rpc)
		return ERR_PTR(-ENOMEM);

	neptune_cmd_get_capset(&rpc->req, capset->id, version, neptune_rpc_reply(rpc),
			       capset->max_size);
	ret = neptune_queue_run_rpc(ndev->control, rpc, timeout);
	if (ret) {
		neptune_rpc_put(rpc);
		return ERR_PTR(ret);
	}

	guard(mutex)(&capsets->lock);
	neptune_rpc_put(capsets->cache[index]);
	capsets->cache[index] = rpc;
	kref_get(&rpc->ref);

	return rpc;
}

/* An entry that makes no sense is left out; the others are of use without it. */
static int neptune_capset_probe(struct neptune_device *ndev, u32 index)
{
	struct virtio_gpu_resp_capset_info *reply;
	struct neptune_rpc *rpc __free(neptune_rpc) = neptune_rpc_alloc(sizeof(*reply));
	struct drm_neptune_capset info = {};
	int ret;

	if (!rpc)
		return -ENOMEM;

	reply = neptune_rpc_reply(rpc);
	neptune_cmd_get_capset_info(&rpc->req, index, reply);
	ret = neptune_queue_run_rpc(ndev->control, rpc, NEPTUNE_PROBE_TIMEOUT);
	if (ret == -ETIMEDOUT || ret == -ERESTARTSYS)
		return ret;

	info.id = le32_to_cpu(READ_ONCE(reply->capset_id));
	info.max_version = le32_to_cpu(READ_ONCE(reply->capset_max_version));
	info.max_size = le32_to_cpu(READ_ONCE(reply->capset_max_size));

	if (ret || !info.id || info.id > NEPTUNE_MAX_CAPSET_ID ||
	    info.max_size > CAPSET_MAX_SIZE || neptune_capset_find(ndev, info.id))
		drm_dbg_driver(&ndev->drm, "ignoring capset entry %u\n", index);
	else
		ndev->capsets->info[ndev->capsets->count++] = info;

	return 0;
}

static void neptune_capsets_release(struct drm_device *drm, void *data)
{
	struct neptune_capsets *capsets = data;
	unsigned int i;

	for (i = 0; i < capsets->count; i++)
		neptune_rpc_put(capsets->cache[i]);
}

int neptune_capsets_init(struct neptune_device *ndev)
{
	struct drm_device *drm = &ndev->drm;
	u32 i, count;
	int ret;

	ndev->capsets = drmm_kzalloc(drm, sizeof(*ndev->capsets), GFP_KERNEL);
	if (!ndev->capsets)
		return -ENOMEM;

	ret = drmm_mutex_init(drm, &ndev->capsets->lock);
	if (!ret)
		ret = drmm_add_action(drm, neptune_capsets_release, ndev->capsets);

	virtio_cread_le(ndev->vdev, struct virtio_gpu_config, num_capsets, &count);
	for (i = 0; !ret && i < min_t(u32, count, NEPTUNE_MAX_CAPSET_ID); i++)
		ret = neptune_capset_probe(ndev, i);

	return ret;
}
