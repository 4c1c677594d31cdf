// SPDX-License-Identifier: GPL-2.0-only
#include "blob.h"

#include <drm_fourcc.h>

#include "capset.h"
#include "context.h"
#include "reply.h"
#include "settings.h"

#define BLOB_FLAGS	(VIRTIO_GPU_BLOB_FLAG_USE_MAPPABLE | VIRTIO_GPU_BLOB_FLAG_USE_SHAREABLE | \
			 VIRTIO_GPU_BLOB_FLAG_USE_CROSS_DEVICE)
#define MAX_ALIGNMENT	(2 << 20)

u32 blob_alignment(void)
{
	bool sane = powerof2(bound.alignment) && bound.alignment > PAGE_BYTES &&
		    bound.alignment <= MAX_ALIGNMENT;

	return sane && has_feature(VIRTIO_GPU_F_BLOB_ALIGNMENT) ? bound.alignment : PAGE_BYTES;
}

static u32 take_guest_blob(const struct request *request, struct resource *model)
{
	const struct virtio_gpu_resource_create_blob *create = &request->command->create_blob;

	model->memory = resource_take_pages(request, sizeof(*create), create->nr_entries);
	if (!model->memory)
		return VIRTIO_GPU_RESP_ERR_UNSPEC;
	if (model->memory->size < create->size) {
		memory_put(model->memory);
		return violation(RULE_DRIVER, "the pages are fewer than the size");
	}
	model->memory->size = create->size;
	model->backing = memory_get(model->memory);
	return RESP_OK;
}

static u32 take_host_blob(const struct request *request, struct context *context,
			  struct resource *model)
{
	const struct virtio_gpu_resource_create_blob *create = &request->command->create_blob;

	if (create->nr_entries)
		return violation(RULE_DRIVER, "a host blob has guest pages");
	if (create->size % blob_alignment())
		return violation(RULE_DRIVER, "size %#llx is misaligned", create->size);
	if (create->size > MAX_RESOURCE_BYTES)
		return RESP_NO_MEMORY;
	model->memory = create->blob_id ? context_claim(context, create->blob_id, create->size) :
					  memory_create(create->size, 0);
	return model->memory ? RESP_OK : RESP_INVALID;
}

u32 cmd_resource_create_blob(struct request *request)
{
	const struct virtio_gpu_resource_create_blob *create = &request->command->create_blob;
	struct resource model = {
		.id = create->resource_id, .blob_mem = create->blob_mem,
		.blob_flags = create->blob_flags,
	}, *resource;
	struct context *context = NULL;
	u32 response;

	if (!resource_id_is_free(model.id))
		return RESP_NO_RESOURCE;
	if (!model.blob_mem || model.blob_mem > VIRTIO_GPU_BLOB_MEM_HOST3D_GUEST ||
	    model.blob_flags & ~BLOB_FLAGS)
		return violation(RULE_DRIVER, "unknown memory or flags");
	if (!create->size)
		return violation(RULE_STRICT, "the size is 0");
	if (model.blob_mem != VIRTIO_GPU_BLOB_MEM_GUEST) {
		context = context_lookup(request->hdr.ctx_id);
		if (!context || context->dead)
			return RESP_NO_CONTEXT;
	}

	if (model.blob_mem == VIRTIO_GPU_BLOB_MEM_HOST3D)
		response = take_host_blob(request, context, &model);
	else
		response = take_guest_blob(request, &model);
	if (response != RESP_OK)
		return response;
	resource = resource_add(&model);
	if (context)
		context_adopt(context, resource);
	return RESP_OK;
}

u32 cmd_create_image(struct request *request)
{
	const struct virtio_neptune_create_image *create = &request->command->create_image;
	struct resource model = {
		.id = create->resource_id, .blob_mem = VIRTIO_GPU_BLOB_MEM_HOST3D,
		.blob_flags = VIRTIO_GPU_BLOB_FLAG_USE_SHAREABLE,
	};
	struct image image;
	u64 size = extension_lay_out(&create->image, &image);

	if (!resource_id_is_free(model.id))
		return RESP_NO_RESOURCE;
	if (create->padding || image.modifier == DRM_FORMAT_MOD_LINEAR)
		return violation(RULE_DRIVER, "padding is not zero, or the image is linear");
	if (!size)
		return RESP_INVALID;
	model.memory = memory_create(roundup(size, blob_alignment()), 0);
	if (!model.memory)
		return RESP_NO_MEMORY;
	resource_add(&model);
	return RESP_OK;
}

u32 cmd_resource_map_blob(struct request *request)
{
	struct resource *resource = resource_lookup(request->resource_id, RULE_DRIVER);
	unsigned long long offset = request->command->map.offset;
	struct virtio_gpu_resp_map_info *reply;

	if (!resource)
		return RESP_NO_RESOURCE;
	if (resource->blob_mem != VIRTIO_GPU_BLOB_MEM_HOST3D ||
	    !(resource->blob_flags & VIRTIO_GPU_BLOB_FLAG_USE_MAPPABLE))
		return violation(RULE_DRIVER, "resource %u is not mappable", resource->id);
	if (resource->mapped || resource->hollow)
		return violation(RULE_DRIVER, "resource %u is mapped already", resource->id);
	if (offset % blob_alignment())
		return violation(offset % PAGE_BYTES ? RULE_DRIVER : RULE_STRICT,
				 "offset %#llx is misaligned", offset);
	if (!window_is_free(offset, resource->memory->size))
		return violation(RULE_DRIVER, "offset %#llx overlaps a mapping or the window's end",
				 offset);
	if (offset % settings.page || resource->memory->size % settings.page)
		return VIRTIO_GPU_RESP_ERR_UNSPEC;

	if (settings.remap == REMAP_YES || !resource->was_mapped ||
	    resource->blob_flags & VIRTIO_GPU_BLOB_FLAG_USE_SHAREABLE) {
		window_enter(resource->memory, offset);
		resource->mapped = true;
		resource->was_mapped = true;
	} else if (settings.remap == REMAP_EMPTY) {
		resource->hollow = true;
	} else {
		return VIRTIO_GPU_RESP_ERR_UNSPEC;
	}
	reply = reply_create(request, sizeof(*reply));
	reply->map_info = VIRTIO_GPU_MAP_CACHE_CACHED;
	return VIRTIO_GPU_RESP_OK_MAP_INFO;
}

u32 cmd_resource_unmap_blob(struct request *request)
{
	struct resource *resource = resource_lookup(request->resource_id, RULE_DRIVER);

	if (!resource)
		return RESP_NO_RESOURCE;
	if (resource->mapped)
		window_leave(resource->memory, true);
	else if (!resource->hollow)
		return violation(RULE_DRIVER, "resource %u is not mapped", resource->id);
	resource->mapped = false;
	resource->hollow = false;
	return RESP_OK;
}
