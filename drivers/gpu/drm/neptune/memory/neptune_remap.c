// SPDX-License-Identifier: GPL-2.0-only
/*
 * Can the host map a blob for a second time? Eviction depends on it, and no feature
 * bit tells. QEMU can with virglrenderer. But it also has a device on rutabaga, which
 * refuses the second map, or answers OK and maps nothing. So this tries it on a blob
 * of its own, and reads the contents back.
 */

#include <linux/io.h>
#include <linux/random.h>
#include <linux/sizes.h>

#include "compat/neptune_compat.h"
#include "core/neptune_device.h"
#include "memory/neptune_remap.h"
#include "transport/neptune_capset.h"
#include "transport/neptune_cmd.h"
#include "transport/neptune_queue.h"

/* From the virgl protocol. */
#define VIRGL_CMD_RESOURCE_CREATE	48
#define VIRGL_FORMAT_R8			64
#define VIRGL_BIND_VERTEX_BUFFER	BIT(4)
#define VIRGL_MAP_PERSISTENT		BIT(1)
#define VIRGL_MAP_COHERENT		BIT(2)

/* The one stream that the kernel writes: virgl has no blob without an object behind it. */
struct virgl_resource_create {
	__le16 command;
	__le16 num_words;
	__le32 target;
	__le32 format;
	__le32 bind;
	__le32 width;
	__le32 height;
	__le32 depth;
	__le32 array_size;
	__le32 last_level;
	__le32 nr_samples;
	__le32 flags;
	__le32 blob_id;
};

/**
 * struct neptune_probe - One attempt
 * @ndev: The device.
 * @resets: &neptune_device.resets at the start. After a reset nothing more is sent.
 * @window: Physical address of the window.
 * @resource_id: The blob's id.
 * @blob: The blob.
 * @rpc: The request, used for one command after another.
 */
struct neptune_probe {
	struct neptune_device *ndev;
	u32 resets;
	phys_addr_t window;
	u32 resource_id;
	struct neptune_blob blob;
	struct neptune_rpc *rpc;
};

/* Hosts with 16 and 64 KiB pages do not all say so. */
static u64 neptune_probe_blob_size(struct neptune_device *ndev)
{
	return max_t(u64, neptune_blob_alignment(ndev), SZ_64K);
}

/* The second map is at another address, where the first cannot have left its pages. */
u64 neptune_remap_probe_size(struct neptune_device *ndev)
{
	return 2 * neptune_probe_blob_size(ndev);
}

static int neptune_probe_run(struct neptune_probe *probe)
{
	struct neptune_rpc *rpc = probe->rpc;

	scoped_guard(rwsem_read, &probe->ndev->reset_lock) {
		if (probe->ndev->resets != probe->resets)
			return -ECANCELED;

		reinit_completion(&rpc->answered);
		neptune_queue_start_rpc(probe->ndev->control, rpc);
	}

	return neptune_rpc_wait(rpc, MAX_SCHEDULE_TIMEOUT);
}

/* Maps the blob, swaps its first word with *@word, and unmaps it. */
static int neptune_probe_exchange(struct neptune_probe *probe, u64 offset, u32 *word)
{
	struct neptune_request *req = &probe->rpc->req;
	bool cached;
	u32 *map;
	int ret;

	neptune_cmd_map_blob(req, probe->resource_id, offset);
	ret = neptune_probe_run(probe);
	if (req->refused)
		return ret;

	cached = neptune_cmd_map_caching(req) <= VIRTIO_GPU_MAP_CACHE_CACHED;
	map = ret ? NULL : memremap(probe->window + offset, PAGE_SIZE,
				    (cached ? MEMREMAP_WB : MEMREMAP_WC) | MEMREMAP_DEC);
	if (map) {
		/* A reset would take the memory from under this access. */
		scoped_guard(rwsem_read, &probe->ndev->reset_lock) {
			if (probe->ndev->resets == probe->resets)
				swap(*map, *word);
		}
		memunmap(map);
	}

	neptune_cmd_unmap_blob(req, probe->resource_id);
	ret = neptune_probe_run(probe);

	return map ? ret : -EIO;
}

static int neptune_probe_create_virgl_buffer(struct neptune_probe *probe)
{
	struct virgl_resource_create *stream = neptune_rpc_reply(probe->rpc);
	struct neptune_request *req = &probe->rpc->req;
	int ret;

	probe->blob.id = 1;
	*stream = (struct virgl_resource_create) {
		.command = cpu_to_le16(VIRGL_CMD_RESOURCE_CREATE),
		.num_words = cpu_to_le16(sizeof(*stream) / sizeof(u32) - 1),
		.format = cpu_to_le32(VIRGL_FORMAT_R8),
		.bind = cpu_to_le32(VIRGL_BIND_VERTEX_BUFFER),
		.width = cpu_to_le32(probe->blob.size),
		.height = cpu_to_le32(1),
		.depth = cpu_to_le32(1),
		.array_size = cpu_to_le32(1),
		.flags = cpu_to_le32(VIRGL_MAP_PERSISTENT | VIRGL_MAP_COHERENT),
		.blob_id = cpu_to_le32(probe->blob.id),
	};

	req->payload = stream;
	req->payload_size = sizeof(*stream);
	neptune_cmd_submit(req, probe->blob.ctx_id);
	ret = neptune_probe_run(probe);
	req->payload_size = 0;

	return ret;
}

/* Returns 1 for yes, 0 for no, or a negative errno if the blob could not be mapped even once. */
static int neptune_probe_blob(struct neptune_probe *probe, u64 offset)
{
	struct neptune_request *req = &probe->rpc->req;
	u32 mark = get_random_u32() | 1, word = mark;
	int ret;

	neptune_cmd_create_blob(req, probe->resource_id, &probe->blob);
	ret = neptune_probe_run(probe);
	if (req->refused)
		return ret;

	if (!ret)
		ret = neptune_probe_exchange(probe, offset, &word);
	if (!ret) {
		word = 0;
		ret = !neptune_probe_exchange(probe, offset + probe->blob.size, &word) &&
		      word == mark;
	}

	neptune_cmd_unref(req, probe->resource_id);
	neptune_probe_run(probe);

	return ret;
}

/* Returns as neptune_probe_blob() does. */
static int neptune_probe_capset(struct neptune_probe *probe, u32 capset, u64 offset)
{
	struct neptune_request *req = &probe->rpc->req;
	struct neptune_device *ndev = probe->ndev;
	bool virgl = capset == VIRTIO_GPU_CAPSET_VIRGL2;
	int ret;

	if (!neptune_capset_find(ndev, capset) || (!virgl && !ndev->host.has_context_init))
		return -EOPNOTSUPP;

	neptune_cmd_ctx_create(req, probe->blob.ctx_id, ndev->host.has_context_init ? capset : 0,
			       "remap probe");
	ret = neptune_probe_run(probe);
	if (req->refused)
		return ret;

	if (!ret && virgl)
		ret = neptune_probe_create_virgl_buffer(probe);
	if (!ret)
		ret = neptune_probe_blob(probe, offset);

	neptune_cmd_ctx_destroy(req, probe->blob.ctx_id);
	neptune_probe_run(probe);

	return ret;
}

/**
 * neptune_remap_probe() - Find out whether a blob comes back after it was unmapped
 * @ndev: The device.
 * @window: Physical address of the window.
 * @offset: Where neptune_remap_probe_size() bytes of it are free, aligned to that size.
 *
 * Context: A worker. This waits for the host for as long as that takes.
 * Return: True only if the host has shown that it does.
 */
bool neptune_remap_probe(struct neptune_device *ndev, phys_addr_t window, u64 offset)
{
	/* In the first two, blob id 0 stands for plain shared memory. */
	static const u32 capsets[] = {
		VIRTIO_GPU_CAPSET_VENUS, DRM_NEPTUNE_CAPSET_NEPTUNE, VIRTIO_GPU_CAPSET_VIRGL2,
	};
	struct neptune_rpc *rpc __free(neptune_rpc) =
		neptune_rpc_alloc(sizeof(struct virgl_resource_create));
	struct neptune_probe probe = {
		.ndev = ndev,
		.resets = READ_ONCE(ndev->resets),
		.window = window,
		.blob.size = neptune_probe_blob_size(ndev),
		.blob.memory = VIRTIO_GPU_BLOB_MEM_HOST3D,
		.blob.flags = VIRTIO_GPU_BLOB_FLAG_USE_MAPPABLE,
		.rpc = rpc,
	};
	int i, ret = -ENOMEM;

	if (!rpc || neptune_alloc_context_id(ndev, NULL, &probe.blob.ctx_id))
		return false;

	rpc->req.may_fail = true;
	if (!neptune_alloc_resource_id(ndev, NULL, &probe.resource_id)) {
		for (i = 0; ret < 0 && i < ARRAY_SIZE(capsets); i++)
			ret = neptune_probe_capset(&probe, capsets[i], offset);
		xa_erase(&ndev->resources, probe.resource_id);
	}
	xa_erase(&ndev->contexts, probe.blob.ctx_id);

	return ret > 0;
}
