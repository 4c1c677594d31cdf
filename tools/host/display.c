// SPDX-License-Identifier: GPL-2.0-only
#include "display.h"

#include "context.h"

#define MIN_SCANOUT_SIDE	16
#define FRAME_SAMPLES		32

struct head {
	struct source source;
	struct hostctl_frame frame;
};

/* A flush, from its arrival until it is shown. */
struct flip {
	u64 number;
	bool held;
	u32 count;
	struct head heads[];
};

struct scanout scanouts[VIRTIO_GPU_MAX_SCANOUTS];
static u64 last_change;

static struct memory *source_memory(const struct source *source)
{
	struct resource *resource = resource_find(source->resource);

	return resource && resource->serial == source->serial ? resource->memory : NULL;
}

/* Returns the number of bytes read. */
static u64 source_read(const struct source *source, struct virtio_gpu_rect rect, u32 *pixels)
{
	struct memory *memory = source_memory(source);

	rect.x += source->rect.x;
	rect.y += source->rect.y;
	return memory ? image_read(&source->image, memory, &rect, pixels) : 0;
}

static u32 blend(u32 over, u32 under)
{
	u32 transparency = 255 - (over >> 24), result = 0;

	for (int shift = 0; shift < 24; shift += 8) {
		u32 behind = ((u8)(under >> shift) * transparency + 127) / 255;

		result |= MIN((u8)(over >> shift) + behind, 255) << shift;
	}
	return result;
}

u32 *scanout_read(const struct scanout *scanout, const struct virtio_gpu_rect *rect)
{
	u32 *pixels = zalloc((size_t)rect->width * rect->height * sizeof(*pixels));

	counters.bytes_scanned += source_read(&scanout->shown, *rect, pixels);
	for (int i = 0; scanout->cursor.resource && i < CURSOR_SIDE * CURSOR_SIDE; i++) {
		u64 x = (int64_t)scanout->cursor.x + i % CURSOR_SIDE - rect->x;
		u64 y = (int64_t)scanout->cursor.y + i / CURSOR_SIDE - rect->y;

		if (x < rect->width && y < rect->height)
			pixels[y * rect->width + x] = blend(scanout->cursor.pixels[i],
							    pixels[y * rect->width + x]);
	}
	return pixels;
}

u32 *scanout_read_all(const struct scanout *scanout)
{
	struct virtio_gpu_rect all = scanout->shown.rect;

	all.x = 0;
	all.y = 0;
	return scanout_read(scanout, &all);
}

u32 scanout_sum(const struct scanout *scanout)
{
	u32 *pixels = scanout_read_all(scanout);
	u32 sum = testdev_sum(pixels, scanout->shown.rect.width * scanout->shown.rect.height);

	free(pixels);
	return sum;
}

static void show(struct scanout *scanout, const struct source *source, u64 number)
{
	struct source *old = &scanout->shown;
	struct memory *memory = source_memory(old);

	/* Drawing into the one buffer that is shown is a choice, not a race. */
	if (memory && old->watched && old->serial != source->serial)
		counters.overwrites += memory_sum(memory, 0, memory->size) != old->sum;
	*old = *source;
	scanout->shown_at = number;
}

static void switch_off(struct scanout *scanout)
{
	scanout->next = (struct source){};
	show(scanout, &scanout->next, ++last_change);
}

static u32 set_source(struct request *request, u32 index, const struct virtio_gpu_rect *rect,
		      const struct image *image)
{
	struct resource *resource = resource_find(request->resource_id);
	const char *error = image_check(image, resource->memory ? resource->memory->size : 0);

	if (error)
		return violation(RULE_STRICT, "resource %u: %s", resource->id, error);
	if (rect->width < MIN_SCANOUT_SIDE || rect->height < MIN_SCANOUT_SIDE ||
	    !range_fits(rect->x, rect->width, image->width) ||
	    !range_fits(rect->y, rect->height, image->height))
		return violation(RULE_STRICT, "%ux%u+%u+%u is too small or leaves the image",
				 rect->width, rect->height, rect->x, rect->y);
	scanouts[index].next = (struct source){
		.resource = resource->id, .serial = resource->serial, .image = *image,
		.rect = *rect,
	};
	return RESP_OK;
}

/* What all three commands share. Returns 0 if there is a resource to show. */
static u32 begin_scanout(const struct request *request, u32 index, bool blob)
{
	struct resource *resource;

	if (!scanout_exists(index))
		return RESP_NO_SCANOUT;
	if (!request->resource_id) {
		switch_off(&scanouts[index]);
		return RESP_OK;
	}
	resource = resource_lookup(request->resource_id, RULE_DRIVER);
	if (!resource)
		return RESP_NO_RESOURCE;
	if (blob != !!resource->blob_mem)
		return violation(RULE_DRIVER, "resource %u is of the wrong kind", resource->id);
	return 0;
}

u32 cmd_set_scanout(struct request *request)
{
	const struct virtio_gpu_set_scanout *set = &request->command->set_scanout;
	u32 response = begin_scanout(request, set->scanout_id, false);
	struct resource *resource = resource_find(set->resource_id);
	struct image image = { .num_planes = 1 };

	if (response)
		return response;
	image.format = resource->format;
	image.width = resource->width;
	image.height = resource->height;
	image.pitches[0] = resource->width * resource->cpp;
	return set_source(request, set->scanout_id, &set->r, &image);
}

u32 cmd_set_scanout_blob(struct request *request)
{
	const struct virtio_gpu_set_scanout_blob *set = &request->command->set_scanout_blob;
	struct image image = {
		.format = format_from_virtio(set->format), .width = set->width,
		.height = set->height, .num_planes = 1, .pitches = { set->strides[0] },
		.offsets = { set->offsets[0] },
	};

	return begin_scanout(request, set->scanout_id, true) ?:
	       set_source(request, set->scanout_id, &set->r, &image);
}

u32 cmd_neptune_set_scanout(struct request *request)
{
	const struct virtio_neptune_set_scanout *set = &request->command->set_image;
	struct image image = {
		.modifier = set->image.modifier, .format = set->image.format,
		.width = set->image.width, .height = set->image.height,
		.num_planes = extension_planes(&set->image),
	};

	if (!image.num_planes)
		return RESP_INVALID;
	if (!set->resource_id || set->planes.num_planes != image.num_planes || set->planes.padding)
		return violation(RULE_DRIVER, "no resource, or not the listed planes");
	memcpy(image.pitches, set->planes.pitches, sizeof(image.pitches));
	memcpy(image.offsets, set->planes.offsets, sizeof(image.offsets));
	return begin_scanout(request, set->scanout_id, true) ?:
	       set_source(request, set->scanout_id, &set->r, &image);
}

static struct hostctl_frame sample_frame(const struct source *source)
{
	struct hostctl_frame frame = { .resource = source->resource, .whole = true };

	for (u32 i = 0; i < FRAME_SAMPLES && frame.whole; i++) {
		struct virtio_gpu_rect at = {
			i % 2 * (source->rect.width - 1),
			i * (source->rect.height - 1) / (FRAME_SAMPLES - 1), 1, 1,
		};
		u32 pixel = 0;

		source_read(source, at, &pixel);
		if (!i)
			frame.number = pixel;
		frame.whole = pixel == frame.number;
	}
	return frame;
}

static struct flip *flip_create(const struct resource *resource)
{
	u32 count = MIN(scanouts_claimed(), VIRTIO_GPU_MAX_SCANOUTS);
	struct flip *flip = zalloc(sizeof(*flip) + count * sizeof(flip->heads[0]));

	flip->number = ++last_change;
	for (u32 i = 0; i < count; i++) {
		struct head *head = &flip->heads[flip->count];

		if (scanouts[i].next.serial != resource->serial)
			continue;
		head->source = scanouts[i].next;
		head->source.watched = settings.watch && resource->blob_mem && resource->memory;
		if (head->source.watched)
			head->source.sum = memory_sum(resource->memory, 0, resource->memory->size);
		head->frame = sample_frame(&head->source);
		head->frame.scanout = i;
		flip->count++;
	}
	return flip;
}

void flip_show(struct flip *flip)
{
	for (u32 i = 0; i < flip->count; i++) {
		struct hostctl_frame *frame = &flip->heads[i].frame;
		struct scanout *scanout = &scanouts[frame->scanout];

		if (flip->number < scanout->shown_at)
			continue;
		show(scanout, &flip->heads[i].source, flip->number);
		frame->time_us = now_ns() / NS_PER_US;
		*(struct hostctl_frame *)log_append(&frame_log) = *frame;
		scanout->frames++;
		counters.frames++;
		counters.torn += !frame->whole;
		if (settings.eager)
			free(scanout_read_all(scanout));
	}
}

void flip_free(struct flip *flip)
{
	if (flip && flip->held)
		counters.flushes--;
	free(flip);
}

u32 cmd_resource_flush(struct request *request)
{
	struct resource *resource = resource_lookup(request->resource_id, RULE_DRIVER);
	const struct virtio_gpu_rect *rect = &request->command->flush.r;
	struct job *job = request->job;
	struct flip *flip;

	if (!resource)
		return RESP_NO_RESOURCE;
	if (!resource->blob_mem && (!range_fits(rect->x, rect->width, resource->width) ||
				    !range_fits(rect->y, rect->height, resource->height)))
		return violation(RULE_STRICT, "the rectangle leaves resource %u", resource->id);

	flip = flip_create(resource);
	if (!job || !settings.pace) {
		flip_show(flip);
		flip_free(flip);
		return RESP_OK;
	}
	flip->held = true;
	counters.flushes++;
	job->flip = flip;
	if (settings.pace == PACE_HOLD)
		wait_begin(&job->hold, WAIT_PRESENT);
	else
		wait_until(&job->hold, ALIGN(now_ns(), NS_PER_S / settings.pace));
	return RESP_OK;
}

u32 cmd_move_cursor(struct request *request)
{
	const struct virtio_gpu_cursor_pos *pos = &request->command->cursor.pos;

	if (!scanout_exists(pos->scanout_id))
		return RESP_NO_SCANOUT;
	scanouts[pos->scanout_id].cursor.x = pos->x;
	scanouts[pos->scanout_id].cursor.y = pos->y;
	return RESP_OK;
}

u32 cmd_update_cursor(struct request *request)
{
	const struct virtio_gpu_update_cursor *update = &request->command->cursor;
	struct cursor *cursor;
	struct resource *resource;

	if (cmd_move_cursor(request) != RESP_OK)
		return RESP_NO_SCANOUT;
	cursor = &scanouts[update->pos.scanout_id].cursor;
	cursor->resource = update->resource_id;
	cursor->hot_x = update->hot_x;
	cursor->hot_y = update->hot_y;
	if (!update->resource_id)
		return RESP_OK;

	resource = resource_lookup(update->resource_id, RULE_STRICT);
	if (!resource)
		return RESP_NO_RESOURCE;
	if (!resource->memory || resource->memory->size < sizeof(cursor->pixels) ||
	    (!resource->blob_mem &&
	     (resource->width != CURSOR_SIDE || resource->height != CURSOR_SIDE)))
		return violation(RULE_STRICT, "resource %u is not 64x64", resource->id);
	memory_read(resource->memory, 0, cursor->pixels, sizeof(cursor->pixels));
	return RESP_OK;
}

u32 cmd_get_crc(struct request *request)
{
	const struct virtio_neptune_get_crc *get = &request->command->get_crc;
	struct virtio_neptune_resp_crc *reply;

	if (bound.extension == EXTENSION_NO_CRC || get->padding)
		return violation(RULE_DRIVER, "CRCs are not offered, or padding is not zero");
	if (!scanout_exists(get->scanout_id))
		return RESP_NO_SCANOUT;
	reply = reply_create(request, sizeof(*reply));
	reply->crc = scanout_sum(&scanouts[get->scanout_id]);
	return VIRTIO_NEPTUNE_RESP_OK_CRC;
}

void display_forget(const struct resource *resource)
{
	for (size_t i = 0; i < ARRAY_SIZE(scanouts); i++) {
		if (scanouts[i].next.serial == resource->serial)
			scanouts[i].next = (struct source){};
		if (scanouts[i].shown.serial == resource->serial)
			show(&scanouts[i], &(struct source){}, scanouts[i].shown_at);
	}
}

void display_reset(void)
{
	memset(scanouts, 0, sizeof(scanouts));
	display_changed = false;
}
