// SPDX-License-Identifier: GPL-2.0-only
#include "stream.h"

#include "blob.h"
#include "image.h"
#include "settings.h"

enum place { ANYWHERE, SUBMIT_ONLY, RING_ONLY };

struct stream_type {
	u32 type;
	u32 size;
	/* Returns false after a failure. The ring's own commands have none. */
	bool (*run)(struct runner *runner, const union stream_command *command, u64 *value);
	enum place place;
};

/* The bottom half of a frame. */
struct drawing {
	struct link link;
	struct image image;
	u32 seed, top;
	u32 resource;
	u64 texture;
};

static bool complain(const char *text)
{
	violation(RULE_USER, "%s", text);
	return false;
}

struct memory *stream_memory(u32 id, u32 offset, u64 *size)
{
	struct resource *resource = resource_find(id);
	struct memory *memory = resource ? resource->memory : NULL;

	/* It was there when the job arrived. */
	if (!memory) {
		counters.late_uses++;
		return NULL;
	}
	if (!*size && offset <= memory->size)
		*size = memory->size - offset;
	if (range_fits(offset, *size, memory->size))
		return memory;
	violation(RULE_USER, "a range leaves resource %u", id);
	return NULL;
}

static bool run_nothing(struct runner *runner, const union stream_command *command, u64 *value)
{
	return true;
}

static bool run_delay(struct runner *runner, const union stream_command *command, u64 *value)
{
	u64 us = command->delay.min_us;

	if (command->delay.max_us > us)
		us += random_next(&delay_random) % (command->delay.max_us - us + 1);
	if (us)
		wait_until(&runner->wait, now_ns() + us * NS_PER_US);
	return true;
}

static bool run_gate(struct runner *runner, const union stream_command *command, u64 *value)
{
	if (command->gate.gate >= TESTDEV_NUM_GATES)
		return complain("there is no such gate");
	wait_for_gate(&runner->wait, command->gate.gate);
	return true;
}

static bool run_hang(struct runner *runner, const union stream_command *command, u64 *value)
{
	wait_begin(&runner->wait, WAIT_OTHER);
	return true;
}

static bool run_use(struct runner *runner, const union stream_command *command, u64 *value)
{
	u64 size = 0;

	return stream_memory(command->use.resource, 0, &size);
}

static bool run_fill(struct runner *runner, const union stream_command *command, u64 *value)
{
	const struct testdev_fill *fill = &command->fill;
	u64 size = fill->size;
	struct memory *memory = stream_memory(fill->resource, fill->offset, &size);

	if (memory)
		memory_fill(memory, fill->offset, size, fill->value);
	return memory;
}

static bool run_copy(struct runner *runner, const union stream_command *command, u64 *value)
{
	const struct testdev_copy *copy = &command->copy;
	u64 size = copy->size;
	struct memory *from = stream_memory(copy->src, copy->src_offset, &size);
	struct memory *to = from ? stream_memory(copy->dst, copy->dst_offset, &size) : NULL;

	if (to)
		memory_copy(to, copy->dst_offset, from, copy->src_offset, size);
	return to;
}

static bool run_checksum(struct runner *runner, const union stream_command *command, u64 *value)
{
	const struct testdev_checksum *checksum = &command->checksum;
	struct hostctl_mark *mark = mark_find(checksum->tag);
	u64 size = checksum->size;
	struct memory *memory = stream_memory(checksum->resource, checksum->offset, &size);

	if (!memory)
		return false;
	*value = memory_sum(memory, checksum->offset, size);
	if (mark)
		mark->value = *value;
	return true;
}

static bool run_echo(struct runner *runner, const union stream_command *command, u64 *value)
{
	*value = command->echo.value;
	return true;
}

static bool run_create_texture(struct runner *runner, const union stream_command *command,
			       u64 *value)
{
	const struct testdev_create_texture *create = &command->texture;
	struct image image = {
		.modifier = create->modifier, .format = create->format, .width = create->width,
		.height = create->height,
	};
	u64 size = create->format ? image_lay_out(&image) : create->width;
	struct context *context = runner->context;

	if (!size || !create->id)
		return complain("the host cannot make such a texture");
	context_add_texture(context, create->id, &image, ALIGN(size, blob_alignment()));
	if (create->flags & TESTDEV_TEXTURE_EXPORTED)
		context_export(context, create->id, map_get(&context->textures, create->id));
	return true;
}

static bool run_export(struct runner *runner, const union stream_command *command, u64 *value)
{
	const struct npt_export_blob *export = &command->export;
	struct texture *texture = map_get(&runner->context->textures,
					  export->hdr.object ?: export->blob_id);
	struct npt_export_info info = {};
	u64 size = sizeof(info);
	struct memory *result;

	if (!texture)
		return complain("EXPORT_BLOB names an unknown texture");
	result = stream_memory(export->result_resource, export->result_offset, &size);
	if (!result)
		return false;
	info.modifier = texture->image.modifier;
	info.size = texture->memory->size;
	info.num_planes = texture->image.num_planes;
	for (u32 i = 0; i < info.num_planes; i++) {
		info.planes[i].offset = texture->image.offsets[i];
		info.planes[i].pitch = texture->image.pitches[i];
	}
	memory_write(result, export->result_offset, &info, sizeof(info));
	context_export(runner->context, export->blob_id, texture);
	return true;
}

static struct memory *drawing_memory(struct runner *runner, const struct drawing *drawing)
{
	struct texture *texture = map_get(&runner->context->textures, drawing->texture);
	u64 size = 0;

	if (drawing->resource)
		return stream_memory(drawing->resource, 0, &size);
	return texture ? texture->memory : NULL;
}

static struct image image_to_draw(const struct testdev_draw *draw)
{
	struct image image = {
		.modifier = draw->modifier, .format = draw->format, .width = draw->width,
		.height = draw->height,
	};

	memcpy(image.pitches, draw->pitches, sizeof(image.pitches));
	memcpy(image.offsets, draw->offsets, sizeof(image.offsets));
	while (image.num_planes < ARRAY_SIZE(image.pitches) && image.pitches[image.num_planes])
		image.num_planes++;
	if (!image.num_planes)
		image_lay_out(&image);
	return image;
}

static bool run_draw(struct runner *runner, const union stream_command *command, u64 *value)
{
	const struct testdev_draw *draw = &command->draw;
	struct texture *texture = map_get(&runner->context->textures, draw->hdr.object);
	struct drawing drawing = {
		.seed = draw->seed, .resource = draw->resource, .texture = draw->hdr.object,
	}, *rest;
	struct memory *memory;
	const char *error;

	if (!draw->resource && !texture)
		return complain("DRAW names an unknown texture");
	drawing.image = draw->resource ? image_to_draw(draw) : texture->image;
	memory = drawing_memory(runner, &drawing);
	if (!memory)
		return false;
	error = image_check(&drawing.image, memory->size);
	if (error)
		return complain(error);

	drawing.top = drawing.image.height;
	if (draw->picture == TESTDEV_PICTURE_FRAME) {
		drawing.top = drawing.image.height / 2 / IMAGE_BAND * IMAGE_BAND;
		rest = zalloc(sizeof(*rest));
		*rest = drawing;
		list_append(&runner->drawings, &rest->link);
	}
	image_draw(&drawing.image, memory, draw->picture, draw->seed, 0, drawing.top);
	return true;
}

void stream_finish(struct runner *runner, bool abandon)
{
	list_for_each(drawing, &runner->drawings, struct drawing, link) {
		struct memory *memory = abandon ? NULL : drawing_memory(runner, drawing);

		if (memory)
			image_draw(&drawing->image, memory, TESTDEV_PICTURE_FRAME, drawing->seed,
				   drawing->top, drawing->image.height);
		list_remove(&drawing->link);
		free(drawing);
	}
}

static bool run_event(struct runner *runner, const union stream_command *command, u64 *value)
{
	struct events *events = &runner->context->events;
	u64 token = command->event.token;
	bool known;

	switch (command->hdr.type) {
	case NPT_EVENT_REGISTER:
		event_register(events, token);
		return true;
	case NPT_EVENT_RELEASE:
		known = event_release(events, token);
		break;
	case NPT_ARM_FENCE:
		known = event_arm(events, token, command->arm.ring_idx);
		break;
	default:
		known = event_fire(events, token, command->signal.delay_us * NS_PER_US);
	}
	return known || complain("an event or its ring is unknown");
}

#define TYPE(code, layout)	.type = code, .size = sizeof(struct layout)

static const struct stream_type types[] = {
	{ TYPE(TESTDEV_NOP, npt_header), .run = run_nothing },
	{ TYPE(TESTDEV_MARK, testdev_mark), .run = run_nothing },
	{ TYPE(TESTDEV_EXPECT, testdev_expect), .run = run_nothing },
	{ TYPE(TESTDEV_DELAY, testdev_delay), .run = run_delay },
	{ TYPE(TESTDEV_GATE, testdev_gate), .run = run_gate },
	{ TYPE(TESTDEV_HANG, npt_header), .run = run_hang },
	{ TYPE(TESTDEV_FAIL, testdev_fail), .run = run_nothing, .place = SUBMIT_ONLY },
	{ TYPE(TESTDEV_USE, testdev_use), .run = run_use },
	{ TYPE(TESTDEV_FILL, testdev_fill), .run = run_fill },
	{ TYPE(TESTDEV_COPY, testdev_copy), .run = run_copy },
	{ TYPE(TESTDEV_CHECKSUM, testdev_checksum), .run = run_checksum },
	{ TYPE(TESTDEV_CREATE_TEXTURE, testdev_create_texture), .run = run_create_texture },
	{ TYPE(TESTDEV_DRAW, testdev_draw), .run = run_draw },
	{ TYPE(TESTDEV_SIGNAL, testdev_signal), .run = run_event },
	{ TYPE(TESTDEV_ECHO, testdev_echo), .run = run_echo },
	{ TYPE(NPT_EXPORT_BLOB, npt_export_blob), .run = run_export },
	{ TYPE(NPT_EVENT_REGISTER, npt_event), .run = run_event },
	{ TYPE(NPT_EVENT_RELEASE, npt_event), .run = run_event },
	{ TYPE(NPT_ARM_FENCE, npt_arm_fence), .run = run_event },
	{ TYPE(NPT_RING_CREATE, npt_ring_create), .place = SUBMIT_ONLY },
	{ TYPE(NPT_RING_DESTROY, npt_ring_id), .place = SUBMIT_ONLY },
	{ TYPE(NPT_RING_NOTIFY, npt_ring_id), .place = SUBMIT_ONLY },
	{ TYPE(NPT_SUBMIT_VQ_SEQNO, npt_seqno), .place = SUBMIT_ONLY },
	{ TYPE(NPT_SET_REPLY_STREAM, npt_stream), .place = RING_ONLY },
	{ TYPE(NPT_WAIT_VQ_SEQNO, npt_seqno), .place = RING_ONLY },
	{ TYPE(NPT_WAIT_PEER, npt_seqno), .place = RING_ONLY },
	{ TYPE(NPT_EXECUTE_STREAM, npt_stream), .place = RING_ONLY },
};

static const struct stream_type *find_type(u32 code)
{
	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (types[i].type == code)
			return &types[i];
	return NULL;
}

bool stream_parse(const struct runner *runner, const void *bytes, u64 size,
		  union stream_command *command)
{
	const struct stream_type *type;

	if (size < sizeof(command->hdr))
		return complain("the stream ends inside a header");
	memcpy(command, bytes, MIN(size, sizeof(*command)));
	type = find_type(command->hdr.type);
	if (!type || type->place == (runner->ring ? SUBMIT_ONLY : RING_ONLY)) {
		violation(RULE_USER, "stream command %#x is unknown here", command->hdr.type);
		return false;
	}
	if (command->hdr.size < type->size || command->hdr.size > size ||
	    command->hdr.size % sizeof(u32)) {
		violation(RULE_USER, "stream command %#x has size %u", type->type,
			  command->hdr.size);
		return false;
	}
	return true;
}

static bool is_attached(const struct runner *runner, u32 id)
{
	if (context_has(runner->context, id))
		return true;
	if (!resource_is_suspect(id))
		violation(RULE_USER, "resource %u is used but not attached", id);
	return false;
}

static void check_expectation(const struct testdev_expect *expect)
{
	const struct hostctl_mark *mark = mark_find(expect->tag);

	if (!mark || (expect->finished && !mark->finished))
		violation(RULE_USER, "the job came before mark %u had %s", expect->tag,
			  mark ? "finished" : "arrived");
}

bool stream_arrive(struct runner *runner, const union stream_command *command, int ring)
{
	switch (command->hdr.type) {
	case TESTDEV_MARK:
		mark_arrive(command->mark.tag, runner->context->id, ring);
		return true;
	case TESTDEV_EXPECT:
		check_expectation(&command->expect);
		return true;
	case TESTDEV_CHECKSUM:
		if (command->checksum.tag)
			mark_arrive(command->checksum.tag, runner->context->id, ring);
		return is_attached(runner, command->checksum.resource);
	case TESTDEV_USE:
		return is_attached(runner, command->use.resource);
	case TESTDEV_FILL:
		return is_attached(runner, command->fill.resource);
	case TESTDEV_COPY:
		return is_attached(runner, command->copy.src) &&
		       is_attached(runner, command->copy.dst);
	case TESTDEV_DRAW:
		return !command->draw.resource || is_attached(runner, command->draw.resource);
	case NPT_EXPORT_BLOB:
		return is_attached(runner, command->export.result_resource);
	case NPT_RING_CREATE:
		return is_attached(runner, command->ring_create.resource);
	case NPT_SET_REPLY_STREAM:
	case NPT_EXECUTE_STREAM:
		return is_attached(runner, command->stream.resource);
	default:
		return true;
	}
}

bool stream_is_ring_command(const union stream_command *command)
{
	return !find_type(command->hdr.type)->run;
}

bool stream_run(struct runner *runner, const union stream_command *command, u64 *value)
{
	return find_type(command->hdr.type)->run(runner, command, value);
}
