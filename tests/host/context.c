// SPDX-License-Identifier: GPL-2.0-only
#include "context.h"

struct map contexts;

struct context *context_lookup(u32 id)
{
	struct context *context = map_get(&contexts, id);

	if (!context)
		violation(RULE_DRIVER, "unknown context");
	return context;
}

bool context_has(const struct context *context, u32 resource)
{
	return map_get(&context->attachments, resource);
}

struct attachment *context_attach(struct context *context, struct resource *resource)
{
	struct attachment *attachment = zalloc(sizeof(*attachment));

	attachment->context = context;
	list_append(&resource->attachments, &attachment->link);
	map_set(&context->attachments, resource->id, attachment);
	return attachment;
}

static void attachment_free(void *value)
{
	struct attachment *attachment = value;

	list_remove(&attachment->link);
	free(attachment);
}

void context_detach(struct attachment *attachment, u32 resource)
{
	map_remove(&attachment->context->attachments, resource);
	attachment_free(attachment);
}

void context_adopt(struct context *context, struct resource *resource)
{
	context_attach(context, resource)->implicit = true;
}

static void texture_free(void *value)
{
	struct texture *texture = value;

	if (texture)
		memory_put(texture->memory);
	free(texture);
}

void context_add_texture(struct context *context, u64 id, const struct image *image, u64 size)
{
	struct texture *texture = zalloc(sizeof(*texture));

	texture->image = *image;
	texture->memory = memory_create(size, 0);
	texture_free(map_get(&context->textures, id));
	map_set(&context->textures, id, texture);
}

static void export_free(void *memory)
{
	memory_put(memory);
}

void context_export(struct context *context, u64 blob_id, struct texture *texture)
{
	memory_put(map_get(&context->exports, blob_id));
	map_set(&context->exports, blob_id, memory_get(texture->memory));
}

struct memory *context_claim(struct context *context, u64 blob_id, u64 size)
{
	struct memory *memory = map_get(&context->exports, blob_id);

	if (!memory || size > memory->size || memory->claimed)
		return NULL;
	map_remove(&context->exports, blob_id);
	memory->claimed = true;
	memory->size = size;
	return memory;
}

void context_free(struct context *context)
{
	events_destroy(&context->events);
	map_clear(&context->attachments, attachment_free);
	map_clear(&context->exports, export_free);
	map_clear(&context->textures, texture_free);
	free(context);
	counters.contexts--;
}
