// SPDX-License-Identifier: GPL-2.0-only
#include "resource.h"

#include "format.h"
#include "reply.h"
#include "settings.h"

/* From virgl's protocol. Every other format counts as 32 bits. */
#define VIRGL_TARGET_BUFFER	0
#define VIRGL_FORMAT_B5G6R5	7
#define VIRGL_FORMAT_R8		64

static struct map resources;
struct map suspect_resources;

bool resource_is_suspect(u32 id)
{
	return map_get(&suspect_resources, id);
}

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

bool resource_id_is_free(u32 id)
{
	struct resource *resource = resource_find(id);

	if (id && !resource)
		return true;
	if (!resource || !resource->kept)
		violation(RULE_DRIVER, "resource id %u is in use", id);
	return false;
}

struct resource *resource_add(const struct resource *model)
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

void resource_remove(struct resource *resource)
{
	map_remove(&resources, resource->id);
	resource_free(resource);
}

static void keep_or_free(void *value)
{
	struct resource *resource = value;

	if (resource->blob_mem == VIRTIO_GPU_BLOB_MEM_HOST3D) {
		resource_free(resource);
		return;
	}
	resource->kept = true;
	map_set(&resources, resource->id, resource);
}

void resources_reset(bool keep)
{
	map_clear(&resources, keep ? keep_or_free : resource_free);
}

static u32 create_classic(struct resource *model)
{
	u64 size;

	if (!resource_id_is_free(model->id))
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

struct memory *resource_take_pages(const struct request *request, size_t size, u32 count)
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

u32 cmd_resource_attach_backing(struct request *request)
{
	const struct virtio_gpu_resource_attach_backing *attach = &request->command->attach_backing;
	struct resource *resource = resource_lookup(request->resource_id, RULE_DRIVER);

	if (!resource)
		return RESP_NO_RESOURCE;
	if (resource->backing || resource->blob_mem == VIRTIO_GPU_BLOB_MEM_HOST3D)
		return violation(RULE_DRIVER, "resource %u has its memory", resource->id);
	resource->backing = resource_take_pages(request, sizeof(*attach), attach->nr_entries);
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
