// SPDX-License-Identifier: GPL-2.0-only
#include "lifetime.h"

#include "capset.h"
#include "display.h"
#include "job.h"
#include "reply.h"
#include "ring.h"

static void detach(struct attachment *attachment, u32 resource)
{
	struct context *context = attachment->context;

	if (rings_lose(context, resource))
		context->lost_resource = resource;
	context_detach(attachment, resource);
}

static void contexts_forget(struct resource *resource)
{
	list_for_each(attachment, &resource->attachments, struct attachment, link) {
		if (!attachment->implicit)
			violation(RULE_DRIVER, "resource %u is still attached to context %u",
				  resource->id, attachment->context->id);
		detach(attachment, resource->id);
	}
}

static void destroy(void *value)
{
	struct context *context = value;

	jobs_abort(context, false);
	rings_destroy(context);
	context_free(context);
}

void contexts_reset(void)
{
	map_clear(&contexts, destroy);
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
	if (context->capset == TESTDEV_CAPSET_CROSS_DOMAIN)
		jobs_abort(context, true);
	/* Nothing else can end a job that hangs. */
	if (context->fences && !jobs_are_overdue(context))
		violation(RULE_STRICT, "%ju fences are pending, and will never be answered",
			  (uintmax_t)context->fences);
	map_remove(&contexts, context->id);
	destroy(context);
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
		context_attach(context, resource);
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

u32 cmd_resource_unref(struct request *request)
{
	struct resource *resource = resource_lookup(request->resource_id, RULE_DRIVER);

	if (!resource)
		return RESP_NO_RESOURCE;
	contexts_forget(resource);
	display_forget(resource);
	resource_remove(resource);
	return RESP_OK;
}
