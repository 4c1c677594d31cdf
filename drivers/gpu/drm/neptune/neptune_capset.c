// SPDX-License-Identifier: GPL-2.0-only
/* The host's capsets and their contents. */

#include <linux/sizes.h>
#include <linux/virtio_config.h>

#include <drm/drm_managed.h>
#include <drm/drm_print.h>

#include "neptune_capset.h"
#include "neptune_cmd.h"
#include "neptune_device.h"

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

static struct neptune_call *neptune_capset_cached(struct neptune_capsets *capsets,
						  unsigned int index, u32 version)
{
	struct neptune_call *call;

	guard(mutex)(&capsets->lock);

	call = capsets->cache[index];
	if (!call || call->req.cmd.get_capset.capset_version != cpu_to_le32(version))
		return NULL;

	kref_get(&call->ref);

	return call;
}

/**
 * neptune_capset_read() - Get the contents of a capset
 * @ndev: The device.
 * @capset: From neptune_capset_find().
 * @version: The version to read.
 * @timeout: In jiffies.
 *
 * Return: A call for neptune_capset_data() and neptune_call_put(), or an ERR_PTR.
 */
struct neptune_call *neptune_capset_read(struct neptune_device *ndev,
					 const struct drm_neptune_capset *capset, u32 version,
					 long timeout)
{
	struct neptune_capsets *capsets = ndev->capsets;
	unsigned int index = capset - capsets->info;
	struct neptune_call *call;
	int ret;

	call = neptune_capset_cached(capsets, index, version);
	if (call)
		return call;

	call = neptune_call_alloc(sizeof(struct virtio_gpu_resp_capset) + capset->max_size);
	if (!call)
		return ERR_PTR(-ENOMEM);

	neptune_cmd_get_capset(&call->req, capset->id, version, neptune_call_reply(call),
			       capset->max_size);
	ret = neptune_call_run(ndev, call, timeout);
	if (ret) {
		neptune_call_put(call);
		return ERR_PTR(ret);
	}

	guard(mutex)(&capsets->lock);
	neptune_call_put(capsets->cache[index]);
	capsets->cache[index] = call;
	kref_get(&call->ref);

	return call;
}

/* An entry that makes no sense is left out; the others are of use without it. */
static int neptune_capset_probe(struct neptune_device *ndev, u32 index)
{
	struct virtio_gpu_resp_capset_info *reply;
	struct neptune_call *call __free(neptune_call) = neptune_call_alloc(sizeof(*reply));
	struct drm_neptune_capset info = {};
	int ret;

	if (!call)
		return -ENOMEM;

	reply = neptune_call_reply(call);
	neptune_cmd_get_capset_info(&call->req, index, reply);
	ret = neptune_call_run(ndev, call, NEPTUNE_PROBE_TIMEOUT);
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
		neptune_call_put(capsets->cache[i]);
}

int neptune_capsets_init(struct neptune_device *ndev)
{
	struct drm_device *drm = &ndev->drm;
	u32 i, count;
	int ret;

	ndev->capsets = drmm_kzalloc(drm, sizeof(*ndev->capsets), GFP_KERNEL);
	if (!ndev->capsets)
		return -ENOMEM;

	ret = drmm_mutex_init(drm, &ndev->capsets->lock) ?:
	      drmm_add_action(drm, neptune_capsets_release, ndev->capsets);

	virtio_cread_le(ndev->vdev, struct virtio_gpu_config, num_capsets, &count);
	for (i = 0; !ret && i < min_t(u32, count, NEPTUNE_MAX_CAPSET_ID); i++)
		ret = neptune_capset_probe(ndev, i);

	return ret;
}
