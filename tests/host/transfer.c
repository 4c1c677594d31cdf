// SPDX-License-Identifier: GPL-2.0-only
#include "transfer.h"

#include "context.h"
#include "reply.h"
#include "settings.h"

static u32 transfer(struct resource *resource, const struct virtio_gpu_transfer_host_3d *args,
		    bool to_host, enum rule rule)
{
	const struct virtio_gpu_box *box = &args->box;
	u64 pitch = (u64)resource->width * resource->cpp, length = (u64)box->w * resource->cpp;
	u64 stride = args->stride ?: pitch;
	u64 layer_stride = args->layer_stride ?: stride * resource->height;

	counters.transfers++;
	/* A blob has only one copy, and smaller levels are not kept. */
	if (resource->blob_mem || args->level || !box->w || !box->h || !box->d)
		return RESP_OK;
	if (!resource->backing)
		return violation(RULE_DRIVER, "resource %u has no backing", resource->id);
	if (!range_fits(box->x, box->w, resource->width) ||
	    !range_fits(box->y, box->h, resource->height) ||
	    !range_fits(box->z, box->d, resource->layers) ||
	    !range_fits(args->offset, (box->d - 1) * layer_stride + (box->h - 1) * stride + length,
			resource->backing->size))
		return violation(rule, "the box leaves resource %u or its backing", resource->id);

	for (u64 z = 0; z < box->d; z++) {
		for (u64 y = 0; y < box->h; y++) {
			u64 guest = args->offset + z * layer_stride + y * stride;
			u8 *host = memory_flat(resource->memory) + (u64)box->x * resource->cpp +
				   ((box->z + z) * resource->height + box->y + y) * pitch;

			if (to_host)
				memory_read(resource->backing, guest, host, length);
			else
				memory_write(resource->backing, guest, host, length);
		}
	}
	counters.bytes_copied += length * box->h * box->d;
	return RESP_OK;
}

u32 cmd_transfer_to_host_2d(struct request *request)
{
	const struct virtio_gpu_transfer_to_host_2d *args = &request->command->transfer_2d;
	struct resource *resource = resource_lookup(request->resource_id, RULE_DRIVER);
	struct virtio_gpu_transfer_host_3d as_3d = {
		.box = { args->r.x, args->r.y, 0, args->r.width, args->r.height, 1 },
		.offset = settings.offset_2d == OFFSET_2D_DROPPED ? 0 : args->offset,
	};

	if (!resource)
		return RESP_NO_RESOURCE;
	/* Without 3D, userspace passes its own boxes through this command. */
	return transfer(resource, &as_3d, true,
			has_feature(VIRTIO_GPU_F_VIRGL) ? RULE_STRICT : RULE_USER);
}

static u32 transfer_3d(struct request *request, bool to_host)
{
	struct resource *resource = resource_lookup(request->resource_id, RULE_DRIVER);
	struct context *context;

	if (!resource)
		return RESP_NO_RESOURCE;
	if (request->hdr.ctx_id) {
		context = context_lookup(request->hdr.ctx_id);
		if (!context)
			return RESP_NO_CONTEXT;
		/* A fuzzer's thread may close the handle while another is transferring. */
		if (!context_has(context, resource->id))
			violation(settings.garbage ? RULE_USER : RULE_STRICT,
				  "resource %u is not attached", resource->id);
	}
	return transfer(resource, &request->command->transfer_3d, to_host, RULE_USER);
}

u32 cmd_transfer_to_host_3d(struct request *request)
{
	return transfer_3d(request, true);
}

u32 cmd_transfer_from_host_3d(struct request *request)
{
	if (settings.readback == READBACK_FATAL)
		return faults_die("this host cannot read back");
	return transfer_3d(request, false);
}
