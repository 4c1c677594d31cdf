// SPDX-License-Identifier: GPL-2.0-only
#include "display.h"

#include "capset.h"
#include "monitor.h"
#include "reply.h"
#include "settings.h"
#include "testdev.h"

#define MIN_SCANOUT_SIDE	16
#define FRAME_SAMPLES		32

struct head {
	struct source source;
	struct hostctl_frame frame;
};

struct flip {
	u64 number;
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

/* Scaling takes the nearest pixel. */
static void draw_overlay(const struct effects *effects, const struct virtio_gpu_rect *rect,
			 u32 *pixels)
{
	const struct virtio_gpu_rect *src = &effects->overlay.rect, *dst = &effects->overlay_dst;
	u32 *line = zalloc(src->width * sizeof(*line));

	for (u32 row = 0; row < rect->height; row++) {
		struct virtio_gpu_rect from = { .width = src->width, .height = 1 };
		u64 y = (u64)rect->y + row - dst->y;

		if (y >= dst->height)
			continue;
		from.y = (2 * y + 1) * src->height / (2 * dst->height);
		counters.bytes_scanned += source_read(&effects->overlay, from, line);
		for (u32 column = 0; column < rect->width; column++) {
			u64 x = (u64)rect->x + column - dst->x;

			if (x < dst->width)
				pixels[row * rect->width + column] =
					line[(2 * x + 1) * src->width / (2 * dst->width)];
		}
	}
	free(line);
}

static u32 apply_gamma(const struct virtio_neptune_gamma_entry *table, u32 pixel)
{
	return (table[(u8)(pixel >> 16)].red >> 8) << 16 |
	       (table[(u8)(pixel >> 8)].green >> 8) << 8 | table[(u8)pixel].blue >> 8;
}

static void draw_cursor(const struct cursor *cursor, const struct virtio_gpu_rect *rect,
			u32 *pixels)
{
	for (u32 i = 0; i < cursor->width * cursor->height; i++) {
		u64 x = (int64_t)cursor->x + i % cursor->width - rect->x;
		u64 y = (int64_t)cursor->y + i / cursor->width - rect->y;

		if (x < rect->width && y < rect->height)
			pixels[y * rect->width + x] = blend(cursor->pixels[i],
							    pixels[y * rect->width + x]);
	}
}

u32 *scanout_read(const struct scanout *scanout, const struct virtio_gpu_rect *rect)
{
	const struct effects *effects = &scanout->effects;
	size_t count = (size_t)rect->width * rect->height;
	u32 *pixels = zalloc(count * sizeof(*pixels));

	counters.bytes_scanned += source_read(&scanout->shown, *rect, pixels);
	if (effects->overlay.resource)
		draw_overlay(effects, rect, pixels);
	for (size_t i = 0; effects->has_gamma && i < count; i++)
		pixels[i] = apply_gamma(effects->gamma, pixels[i]);
	if (scanout->cursor.resource)
		draw_cursor(&scanout->cursor, rect, pixels);
	return pixels;
}

struct virtio_gpu_rect scanout_size(const struct scanout *scanout)
{
	if (!scanout->shown.resource && scanout->effects.overlay.resource)
		return scanout->effects.screen;
	return (struct virtio_gpu_rect){
		.width = scanout->shown.rect.width, .height = scanout->shown.rect.height,
	};
}

u32 *scanout_read_all(const struct scanout *scanout)
{
	struct virtio_gpu_rect all = scanout_size(scanout);

	return scanout_read(scanout, &all);
}

u32 scanout_sum(const struct scanout *scanout)
{
	struct virtio_gpu_rect all = scanout_size(scanout);
	u32 *pixels = scanout_read(scanout, &all);
	u32 sum = testdev_sum(pixels, all.width * all.height);

	free(pixels);
	return sum;
}

u64 display_period_ns(void)
{
	return settings.display_mhz ? NS_PER_S * 1000 / settings.display_mhz : 0;
}

/* A frame appears at the next refresh, unless another replaces it before. */
static void begin_frame(struct scanout *scanout)
{
	u64 period = display_period_ns(), last = scanout->due_ns;

	scanout->effects = scanout->next_effects;
	scanout->unpresented = true;
	scanout->due_ns = period ? ALIGN(now_ns(), period) : 0;
	if (!period || !last)
		return;
	if (scanout->due_ns <= last)
		counters.dropped++;
	else
		counters.doubled += (scanout->due_ns - last) / period > 1;
}

void scanout_finish_frame(struct scanout *scanout)
{
	if (!scanout->unpresented)
		begin_frame(scanout);
	scanout->unpresented = false;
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
	scanout->unpresented = false;
	scanout->due_ns = 0;
}

static u32 make_source(struct source *source, u32 id, const struct virtio_gpu_rect *rect,
		       const struct image *image, u32 min_side)
{
	struct resource *resource = resource_find(id);
	const char *error = image_check(image, resource->memory ? resource->memory->size : 0);

	if (error)
		return violation(RULE_STRICT, "resource %u: %s", resource->id, error);
	if (rect->width < min_side || rect->height < min_side ||
	    !range_fits(rect->x, rect->width, image->width) ||
	    !range_fits(rect->y, rect->height, image->height))
		return violation(RULE_STRICT, "%ux%u+%u+%u is too small or leaves the image",
				 rect->width, rect->height, rect->x, rect->y);
	*source = (struct source){
		.resource = resource->id, .serial = resource->serial, .image = *image,
		.rect = *rect,
	};
	return RESP_OK;
}

static u32 set_source(struct request *request, u32 index, const struct virtio_gpu_rect *rect,
		      const struct image *image)
{
	return make_source(&scanouts[index].next, request->resource_id, rect, image,
			   MIN_SCANOUT_SIDE);
}

static struct image classic_image(const struct resource *resource)
{
	struct image image = {
		.format = resource->format, .width = resource->width, .height = resource->height,
		.num_planes = 1, .pitches = { resource->width * resource->cpp },
	};

	if ((resource->is_3d ? settings.bgr_3d : settings.bgr_2d) == BGR_SWAPPED && image.format)
		image.format = DRM_FORMAT_XRGB8888;
	return image;
}

/* Returns 0 or a refusal. */
static u32 blob_image(const struct virtio_neptune_set_scanout *set, struct image *image)
{
	*image = (struct image){
		.modifier = set->image.modifier, .format = set->image.format,
		.width = set->image.width, .height = set->image.height,
		.num_planes = extension_planes(&set->image),
	};
	if (!image->num_planes)
		return RESP_INVALID;
	if (!set->resource_id || set->planes.num_planes != image->num_planes || set->planes.padding)
		return violation(RULE_DRIVER, "no resource, or not the listed planes");
	memcpy(image->pitches, set->planes.pitches, sizeof(image->pitches));
	memcpy(image->offsets, set->planes.offsets, sizeof(image->offsets));
	return 0;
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
	struct image image;

	if (response)
		return response;
	image = classic_image(resource_find(set->resource_id));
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

	if (settings.blob_scanout == BLOB_SCANOUT_FATAL)
		return faults_die("this host cannot show a blob");
	if (settings.blob_scanout == BLOB_SCANOUT_NO_XBGR && image.format == DRM_FORMAT_XBGR8888)
		return VIRTIO_GPU_RESP_ERR_UNSPEC;
	return begin_scanout(request, set->scanout_id, true) ?:
	       set_source(request, set->scanout_id, &set->r, &image);
}

u32 cmd_neptune_set_scanout(struct request *request)
{
	const struct virtio_neptune_set_scanout *set = &request->command->set_image;
	struct image image;

	return blob_image(set, &image) ?: begin_scanout(request, set->scanout_id, true) ?:
	       set_source(request, set->scanout_id, &set->r, &image);
}

u32 cmd_set_overlay(struct request *request)
{
	const struct virtio_neptune_set_overlay *set = &request->command->set_overlay;
	const struct virtio_gpu_rect *dst = &set->dst;
	struct resource *resource;
	struct effects *effects;
	struct image image;
	u32 response;

	if (!scanout_exists(set->source.scanout_id))
		return RESP_NO_SCANOUT;
	effects = &scanouts[set->source.scanout_id].next_effects;
	if (!request->resource_id) {
		effects->overlay = (struct source){};
		return RESP_OK;
	}

	resource = resource_lookup(request->resource_id, RULE_DRIVER);
	if (!resource)
		return RESP_NO_RESOURCE;
	if (MIN(set->screen_width, set->screen_height) < MIN_SCANOUT_SIDE ||
	    MAX(set->screen_width, set->screen_height) > MAX_DIMENSION ||
	    !dst->width || !range_fits(dst->x, dst->width, set->screen_width) ||
	    !dst->height || !range_fits(dst->y, dst->height, set->screen_height))
		return violation(RULE_DRIVER, "the overlay leaves the screen, or that is no size");

	image = classic_image(resource);
	response = resource->blob_mem ? blob_image(&set->source, &image) : 0;
	if (!response)
		response = make_source(&effects->overlay, resource->id, &set->source.r, &image, 1);
	if (response == RESP_OK) {
		effects->overlay_dst = *dst;
		effects->screen.width = set->screen_width;
		effects->screen.height = set->screen_height;
	}
	return response;
}

u32 cmd_set_gamma(struct request *request)
{
	const struct virtio_neptune_set_gamma *set = &request->command->set_gamma;
	struct effects *effects;

	if (!scanout_exists(set->scanout_id))
		return RESP_NO_SCANOUT;
	effects = &scanouts[set->scanout_id].next_effects;
	if (set->num_entries && (set->num_entries != ARRAY_SIZE(effects->gamma) ||
				 request->size < sizeof(*set) + sizeof(effects->gamma)))
		return violation(RULE_DRIVER, "%u entries in %zu bytes", set->num_entries,
				 request->size);
	effects->has_gamma = set->num_entries;
	memcpy(effects->gamma, set + 1, set->num_entries * sizeof(effects->gamma[0]));
	return RESP_OK;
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

struct flip *flip_create(const struct resource *resource)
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
		scanouts[i].held++;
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
		begin_frame(scanout);
		frame->time_us = now_ns() / NS_PER_US;
		*(struct hostctl_frame *)log_append(&frame_log) = *frame;
		scanout->frames++;
		counters.frames++;
		counters.torn += !frame->whole;
		if (settings.eager)
			free(scanout_read_all(scanout));
	}
}

void flip_destroy(struct flip *flip)
{
	for (u32 i = 0; flip && i < flip->count; i++) {
		struct scanout *scanout = &scanouts[flip->heads[i].frame.scanout];

		if (!--scanout->held && scanout->when_unheld)
			timer_start(scanout->when_unheld, 0);
	}
	free(flip);
}

/* A host that reads the size lets the resource have more rows. */
static bool suits_cursor(const struct resource *resource, u32 width, u32 height, bool sized)
{
	if (!width || !height || MAX(width, height) > VIRTIO_NEPTUNE_MAX_CURSOR ||
	    !resource->memory || resource->memory->size < width * height * sizeof(u32))
		return false;
	if (resource->blob_mem)
		return true;
	return resource->width == width &&
	       (sized ? resource->height >= height : resource->height == height);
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
	const struct virtio_neptune_update_cursor *update = &request->command->cursor;
	u32 width = update->width, height = update->height;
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
	if (!width && !height) {
		width = CURSOR_SIDE;
		height = CURSOR_SIDE;
	} else if (!extension_has_version_2()) {
		return violation(RULE_DRIVER, "padding is not zero");
	}
	if (!suits_cursor(resource, width, height, extension_has_version_2()))
		return violation(RULE_STRICT, "resource %u is not %ux%u", resource->id, width,
				 height);
	cursor->width = width;
	cursor->height = height;
	memory_read(resource->memory, 0, cursor->pixels, width * height * sizeof(u32));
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
		if (scanouts[i].next_effects.overlay.serial == resource->serial)
			scanouts[i].next_effects.overlay = (struct source){};
		if (scanouts[i].effects.overlay.serial == resource->serial)
			scanouts[i].effects.overlay = (struct source){};
		if (scanouts[i].shown.serial == resource->serial)
			show(&scanouts[i], &(struct source){}, scanouts[i].shown_at);
	}
}

void display_reset(void)
{
	memset(scanouts, 0, sizeof(scanouts));
	display_changed = false;
}
