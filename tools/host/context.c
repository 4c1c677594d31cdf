// SPDX-License-Identifier: GPL-2.0-only
#include "context.h"

struct attachment {
	struct link link;	/* in the resource's list */
	struct context *context;
	bool implicit;
};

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

static struct attachment *attach(struct context *context, struct resource *resource)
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

static void detach(struct attachment *attachment, u32 resource)
{
	struct context *context = attachment->context;

	if (rings_lose(context, resource))
		context->lost_resource = resource;
	map_remove(&context->attachments, resource);
	attachment_free(attachment);
}

void context_adopt(struct context *context, struct resource *resource)
{
	attach(context, resource)->implicit = true;
}

void contexts_forget(struct resource *resource)
{
	list_for_each(attachment, &resource->attachments, struct attachment, link) {
		if (!attachment->implicit)
			violation(RULE_DRIVER, "resource %u is still attached to context %u",
				  resource->id, attachment->context->id);
		detach(attachment, resource->id);
	}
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

void context_crash(struct context *context)
{
	context->dead = true;
	rings_crash(context);
	jobs_abort(context, true);
}

static void context_free(void *value)
{
	struct context *context = value;

	jobs_abort(context, false);
	rings_destroy(context);
	events_destroy(context);
	map_clear(&context->attachments, attachment_free);
	map_clear(&context->exports, export_free);
	map_clear(&context->textures, texture_free);
	free(context);
	counters.contexts--;
}

void contexts_reset(void)
{
	map_clear(&contexts, context_free);
}

u32 cmd_ctx_create(struct request *request)
{
	const struct virtio_gpu_ctx_create *create = &request->command->ctx_create;
	u32 id = request->hdr.ctx_id;
	struct context *context;

	if (!id || map_get(&contexts, id))
		return violation(RULE_DRIVER, "the id is in use");
	if (create->nlen > CONTEXT_NAME_BYTES)
		return violation(RULE_DRIVER, "the name has %u bytes", create->nlen);
	if (create->context_init && !has_feature(VIRTIO_GPU_F_CONTEXT_INIT))
		return violation(RULE_DRIVER, "CONTEXT_INIT is off");
	if (!capset_makes_contexts(create->context_init))
		return violation(RULE_USER, "capset %u has no contexts", create->context_init);

	context = zalloc(sizeof(*context));
	context->id = id;
	context->capset = create->context_init;
	memcpy(context->name, create->debug_name, create->nlen);
	map_set(&contexts, id, context);
	counters.contexts++;
	return RESP_OK;
}

u32 cmd_ctx_destroy(struct request *request)
{
	struct context *context = context_lookup(request->hdr.ctx_id);

	if (!context)
		return RESP_NO_CONTEXT;
	if (context->fences)
		violation(RULE_STRICT, "%ju fences are pending, and will never be answered",
			  (uintmax_t)context->fences);
	map_remove(&contexts, context->id);
	context_free(context);
	return RESP_OK;
}

u32 cmd_ctx_attach_resource(struct request *request)
{
	struct context *context = context_lookup(request->hdr.ctx_id);
	struct resource *resource = resource_lookup(request->resource_id, RULE_DRIVER);
	struct attachment *attachment;

	if (!context || !resource)
		return context ? RESP_NO_RESOURCE : RESP_NO_CONTEXT;
	attachment = map_get(&context->attachments, resource->id);
	if (!attachment)
		attach(context, resource);
	else if (attachment->implicit)
		attachment->implicit = false;
	else
		violation(RULE_STRICT, "resource %u is attached already", resource->id);
	return RESP_OK;
}

u32 cmd_ctx_detach_resource(struct request *request)
{
	struct context *context = context_lookup(request->hdr.ctx_id);
	struct attachment *attachment;

	if (!context)
		return RESP_NO_CONTEXT;
	attachment = map_get(&context->attachments, request->resource_id);
	if (attachment)
		detach(attachment, request->resource_id);
	else
		violation(RULE_STRICT, "resource %u is not attached", request->resource_id);
	return RESP_OK;
}
