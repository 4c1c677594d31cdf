// SPDX-License-Identifier: GPL-2.0-only
#include "resource.h"

#include "context.h"
#include "display.h"
#include "settings.h"

#define BLOB_FLAGS	(VIRTIO_GPU_BLOB_FLAG_USE_MAPPABLE | VIRTIO_GPU_BLOB_FLAG_USE_SHAREABLE | \
			 VIRTIO_GPU_BLOB_FLAG_USE_CROSS_DEVICE)

/* From virgl's protocol. Every other format counts as 32 bits. */
#define VIRGL_TARGET_BUFFER	0
#define VIRGL_FORMAT_B5G6R5	7
#define VIRGL_FORMAT_R8		64

static struct map resources;

struct resource *resource_find(u32 id)
{
	return map_get(&resources, id);
}

struct resource *resource_lookup(u32 id, enum rule rule)
{
	struct resource *resource = resource_find(id);

	if (!resource && !resource_is_suspect(id))
		violation(rule, "unknown resource %u", id);
	return resource;
}

static bool id_is_free(u32 id)
{
	if (id && !resource_find(id))
		return true;
	violation(RULE_DRIVER, "resource id %u is in use", id);
	return false;
}

static struct resource *resource_add(const struct resource *model)
{
	struct resource *resource = zalloc(sizeof(*resource));
	static u64 last_serial;

	*resource = *model;
	resource->serial = ++last_serial;
	map_set(&resources, resource->id, resource);
	counters.resources++;
	return resource;
}

static void resource_free(void *value)
{
	struct resource *resource = value;

	/* A texture may still share the memory. */
	if (resource->mapped)
		window_leave(resource->memory, resource->memory->refs > 1);
	memory_put(resource->memory);
	memory_put(resource->backing);
	free(resource);
	counters.resources--;
}

void resources_reset(void)
{
	map_clear(&resources, resource_free);
}

static u32 create_classic(struct resource *model)
{
	u64 size;

	if (!id_is_free(model->id))
		return RESP_NO_RESOURCE;
	if (__builtin_mul_overflow((u64)model->width * model->height,
				   (u64)model->layers * model->cpp, &size) ||
	    size > MAX_RESOURCE_BYTES)
		return RESP_NO_MEMORY;
	model->memory = memory_create(size, 0);
	resource_add(model);
	return RESP_OK;
}

u32 cmd_resource_create_2d(struct request *request)
{
	const struct virtio_gpu_resource_create_2d *create = &request->command->create_2d;
	struct resource model = {
		.id = create->resource_id, .format = format_from_virtio(create->format),
		.width = create->width, .height = create->height, .layers = 1, .cpp = sizeof(u32),
	};

	if (!model.format)
		return violation(RULE_USER, "unknown format %u", create->format);
	return create_classic(&model);
}

u32 cmd_resource_create_3d(struct request *request)
{
	const struct virtio_gpu_resource_create_3d *create = &request->command->create_3d;
	struct resource model = {
		.id = create->resource_id, .format = format_from_virtio(create->format),
		.width = create->width, .height = create->height ?: 1,
		.layers = MAX(MAX(create->depth, create->array_size), 1), .cpp = sizeof(u32),
		.is_3d = true,
	};

	if (create->target == VIRGL_TARGET_BUFFER || create->format == VIRGL_FORMAT_R8) {
		model.cpp = 1;
		model.format = 0;
	} else if (create->format == VIRGL_FORMAT_B5G6R5) {
		model.cpp = 2;
	}
	return create_classic(&model);
}

/* The guest pages listed behind a command of @size bytes, or NULL. */
static struct memory *take_entries(const struct request *request, size_t size, u32 count)
{
	const struct virtio_gpu_mem_entry *entries = (const void *)((u8 *)request->command + size);
	struct memory *memory;

	/* QEMU refuses more; only fragmentation decides whether a guest needs them. */
	if (count > MAX_ENTRIES)
		return NULL;
	if (!count || request->size < size + count * sizeof(*entries)) {
		violation(RULE_DRIVER, "%u entries in %zu bytes", count, request->size);
		return NULL;
	}
	memory = memory_create(0, count);
	for (u32 i = 0; i < count; i++) {
		u8 *data = guest_memory(entries[i].addr, entries[i].length);

		if (!data || !entries[i].length) {
			violation(RULE_DRIVER, "entry %u is empty or outside guest memory", i);
			memory_put(memory);
			return NULL;
		}
		memory->spans[i] = (struct span){ memory->size, entries[i].length, data };
		memory->size += entries[i].length;
	}
	return memory;
}

static u32 take_guest_blob(const struct request *request, struct resource *model)
{
	const struct virtio_gpu_resource_create_blob *create = &request->command->create_blob;

	model->memory = take_entries(request, sizeof(*create), create->nr_entries);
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

	if (!id_is_free(model.id))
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

u32 cmd_resource_unref(struct request *request)
{
	struct resource *resource = resource_lookup(request->resource_id, RULE_DRIVER);

	if (!resource)
		return RESP_NO_RESOURCE;
	contexts_forget(resource);
	display_forget(resource);
	map_remove(&resources, resource->id);
	resource_free(resource);
	return RESP_OK;
}

u32 cmd_resource_attach_backing(struct request *request)
{
	const struct virtio_gpu_resource_attach_backing *attach = &request->command->attach_backing;
	struct resource *resource = resource_lookup(request->resource_id, RULE_DRIVER);

	if (!resource)
		return RESP_NO_RESOURCE;
	if (resource->backing || resource->blob_mem == VIRTIO_GPU_BLOB_MEM_HOST3D)
		return violation(RULE_DRIVER, "resource %u has its memory", resource->id);
	resource->backing = take_entries(request, sizeof(*attach), attach->nr_entries);
	if (!resource->backing)
		return VIRTIO_GPU_RESP_ERR_UNSPEC;
	if (resource->blob_mem)
		resource->memory = memory_get(resource->backing);
	return RESP_OK;
}

u32 cmd_resource_detach_backing(struct request *request)
{
	struct resource *resource = resource_lookup(request->resource_id, RULE_DRIVER);

	if (!resource)
		return RESP_NO_RESOURCE;
	if (!resource->backing)
		return violation(RULE_DRIVER, "resource %u has no backing", resource->id);
	memory_put(resource->backing);
	resource->backing = NULL;
	if (resource->blob_mem) {
		memory_put(resource->memory);
		resource->memory = NULL;
	}
	return RESP_OK;
}

u32 cmd_resource_assign_uuid(struct request *request)
{
	struct resource *resource = resource_lookup(request->resource_id, RULE_DRIVER);
	struct virtio_gpu_resp_resource_uuid *reply;
	u64 state;

	if (!resource)
		return RESP_NO_RESOURCE;
	state = resource->serial;
	reply = reply_create(request, sizeof(*reply));
	random_fill(&state, reply->uuid, sizeof(reply->uuid));
	return VIRTIO_GPU_RESP_OK_RESOURCE_UUID;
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
	if (resource->mapped)
		return violation(RULE_DRIVER, "resource %u is mapped already", resource->id);
	if (offset % blob_alignment())
		return violation(offset % PAGE_BYTES ? RULE_DRIVER : RULE_STRICT,
				 "offset %#llx is misaligned", offset);
	if (!window_is_free(offset, resource->memory->size))
		return violation(RULE_DRIVER, "offset %#llx overlaps a mapping or the window's end",
				 offset);

	window_enter(resource->memory, offset);
	resource->mapped = true;
	reply = reply_create(request, sizeof(*reply));
	reply->map_info = VIRTIO_GPU_MAP_CACHE_CACHED;
	return VIRTIO_GPU_RESP_OK_MAP_INFO;
}

u32 cmd_resource_unmap_blob(struct request *request)
{
	struct resource *resource = resource_lookup(request->resource_id, RULE_DRIVER);

	if (!resource)
		return RESP_NO_RESOURCE;
	if (!resource->mapped)
		return violation(RULE_DRIVER, "resource %u is not mapped", resource->id);
	window_leave(resource->memory, true);
	resource->mapped = false;
	return RESP_OK;
}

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
		.offset = args->offset,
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
	return transfer_3d(request, false);
}
