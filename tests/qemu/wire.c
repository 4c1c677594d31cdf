// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: wire --list
 *        wire DEVICE CASE
 *
 * Checks a host against Documentation/wire-extension.rst, as a guest that keeps to
 * no rule. DEVICE is the PCI device's directory in sysfs.
 */
#include <drm_fourcc.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "switches.h"
#include "wire.h"

static const struct virtio_neptune_image linear = {
	.modifier = DRM_FORMAT_MOD_LINEAR,
	.format = DRM_FORMAT_XRGB8888,
	.width = SIDE,
	.height = SIDE,
};

const void *receive(uint32_t type, int line)
{
	const struct virtio_gpu_ctrl_hdr *response = raw_receive(PATIENCE_MS);

	if (!response)
		errx(EXIT_FAILURE, "line %d: no answer", line);
	if (response->type != type)
		errx(EXIT_FAILURE, "line %d: answer %#x, not %#x", line, response->type, type);
	return response;
}

const void *answer(const void *command, size_t size, uint32_t type, int line)
{
	raw_send(command, size);
	return receive(type, line);
}

/* Only @pages of it are backed. Every pixel is @colour. */
static void create_blob_of(uint32_t id, uint32_t colour, int pages)
{
	struct {
		struct virtio_gpu_resource_create_blob create;
		struct virtio_gpu_mem_entry entries[BLOB_PAGES];
	} command = {
		.create = {
			.hdr.type = VIRTIO_GPU_CMD_RESOURCE_CREATE_BLOB,
			.resource_id = id,
			.blob_mem = VIRTIO_GPU_BLOB_MEM_GUEST,
			.blob_flags = VIRTIO_GPU_BLOB_FLAG_USE_SHAREABLE,
			.nr_entries = pages,
			.size = BLOB_SIZE,
		},
	};
	uint32_t *pixels = raw_alloc(BLOB_SIZE);

	for (int i = 0; i < SIDE * SIDE; i++)
		pixels[i] = colour;
	for (int i = 0; i < pages; i++) {
		command.entries[i].addr = raw_physical((char *)pixels + i * RAW_PAGE);
		command.entries[i].length = RAW_PAGE;
	}
	raw_send(&command, sizeof(command));
	EXPECT(raw_receive(PATIENCE_MS));
}

void create_blob(uint32_t id, uint32_t colour)
{
	create_blob_of(id, colour, BLOB_PAGES);
}

struct virtio_neptune_set_scanout set_scanout(uint32_t id)
{
	return (struct virtio_neptune_set_scanout){
		.hdr.type = VIRTIO_NEPTUNE_CMD_SET_SCANOUT,
		.r = { .width = SIDE, .height = SIDE },
		.resource_id = id,
		.image = linear,
		.planes = { .num_planes = 1, .pitches = { PITCH } },
	};
}

struct virtio_gpu_resource_flush fenced_flush(uint32_t id)
{
	static uint64_t fence_id;

	return (struct virtio_gpu_resource_flush){
		.hdr.type = VIRTIO_GPU_CMD_RESOURCE_FLUSH,
		.hdr.flags = VIRTIO_GPU_FLAG_FENCE,
		.hdr.fence_id = ++fence_id,
		.r = { .width = SIDE, .height = SIDE },
		.resource_id = id,
	};
}

uint32_t crc(void)
{
	struct virtio_neptune_get_crc get = { .hdr.type = VIRTIO_NEPTUNE_CMD_GET_CRC };
	const struct virtio_neptune_resp_crc *response = ANSWER(get, VIRTIO_NEPTUNE_RESP_OK_CRC);

	return response->crc;
}

/* Returns the picture's CRC. */
uint32_t show(struct virtio_neptune_set_scanout set)
{
	ANSWER(set, OK);
	ANSWER(fenced_flush(set.resource_id), OK);
	return crc();
}

/* Returns the capset's size, or 0 if there is none. */
static uint32_t find_capset(void)
{
	struct virtio_gpu_get_capset_info get = { .hdr.type = VIRTIO_GPU_CMD_GET_CAPSET_INFO };
	const struct virtio_gpu_resp_capset_info *info;

	EXPECT(raw_num_capsets());
	for (; get.capset_index < raw_num_capsets(); get.capset_index++) {
		info = ANSWER(get, VIRTIO_GPU_RESP_OK_CAPSET_INFO);
		if (info->capset_id == VIRTIO_NEPTUNE_CAPSET_ID) {
			EXPECT(!info->capset_max_version);
			return info->capset_max_size;
		}
	}
	return 0;
}

static void test_absent(void)
{
	EXPECT(!find_capset());
	create_blob(FIRST, 0);
	ANSWER(set_scanout(FIRST), VIRTIO_GPU_RESP_ERR_UNSPEC);
}

/* Every pair is listed once, and its layout has the listed planes. */
static void test_capset(void)
{
	struct virtio_gpu_get_capset get = {
		.hdr.type = VIRTIO_GPU_CMD_GET_CAPSET,
		.capset_id = VIRTIO_NEPTUNE_CAPSET_ID,
	};
	struct virtio_neptune_get_layout ask = { .hdr.type = VIRTIO_NEPTUNE_CMD_GET_LAYOUT };
	struct virtio_neptune_capset *capset = raw_alloc(RAW_PAGE);
	const struct virtio_neptune_resp_layout *layout;
	const struct virtio_gpu_resp_capset *response;
	const struct virtio_neptune_format *pairs;
	uint32_t size = find_capset();

	EXPECT(size && size <= RAW_PAGE - sizeof(*response));
	response = ANSWER(get, VIRTIO_GPU_RESP_OK_CAPSET);
	memcpy(capset, response->capset_data, size);
	EXPECT(capset->magic == VIRTIO_NEPTUNE_MAGIC && capset->version == VIRTIO_NEPTUNE_VERSION);
	EXPECT(!capset->padding);
	EXPECT(capset->num_formats && capset->formats_offset >= sizeof(*capset));
	EXPECT(capset->formats_offset + capset->num_formats * sizeof(*pairs) <= size);

	pairs = (void *)capset + capset->formats_offset;
	for (uint32_t i = 0; i < capset->num_formats; i++) {
		for (uint32_t j = 0; j < i; j++)
			EXPECT(pairs[i].format != pairs[j].format ||
			       pairs[i].modifier != pairs[j].modifier);
		ask.image = linear;
		ask.image.format = pairs[i].format;
		ask.image.modifier = pairs[i].modifier;
		layout = ANSWER(ask, VIRTIO_NEPTUNE_RESP_OK_LAYOUT);
		EXPECT(layout->planes.num_planes == pairs[i].num_planes);
		EXPECT(layout->size >= (uint64_t)layout->planes.pitches[0] * SIDE);
		EXPECT(layout->planes.pitches[0] >= PITCH);
	}
}

uint32_t capset_flags(void)
{
	struct virtio_gpu_get_capset get = {
		.hdr.type = VIRTIO_GPU_CMD_GET_CAPSET,
		.capset_id = VIRTIO_NEPTUNE_CAPSET_ID,
	};
	const struct virtio_gpu_resp_capset *response = ANSWER(get, VIRTIO_GPU_RESP_OK_CAPSET);
	const struct virtio_neptune_capset *capset = (const void *)response->capset_data;

	return capset->flags;
}

static void test_no_context(void)
{
	struct virtio_gpu_ctx_create create = {
		.hdr = { .type = VIRTIO_GPU_CMD_CTX_CREATE, .ctx_id = 1 },
		.context_init = VIRTIO_NEPTUNE_CAPSET_ID,
	};

	ANSWER(create, BAD_PARAMETER);
}

static void test_bad_images(void)
{
	struct virtio_neptune_get_layout ask = { .hdr.type = VIRTIO_NEPTUNE_CMD_GET_LAYOUT };
	struct virtio_neptune_set_scanout set = set_scanout(FIRST);
	struct virtio_neptune_image images[7];

	for (size_t i = 0; i < ARRAY_SIZE(images); i++)
		images[i] = linear;
	images[0].format = DRM_FORMAT_C8;
	images[1].modifier = DRM_FORMAT_MOD_VIVANTE_TILED;
	images[2].modifier = DRM_FORMAT_MOD_INVALID;
	images[3].width = 0;
	images[4].height = 0;
	images[5].width = UINT32_MAX;
	images[6].height = UINT32_MAX;

	create_blob(FIRST, 0);
	for (size_t i = 0; i < ARRAY_SIZE(images); i++) {
		ask.image = images[i];
		ANSWER(ask, BAD_PARAMETER);
		set.image = images[i];
		ANSWER(set, BAD_PARAMETER);
	}
}

/* With that field changed, a good command is refused and the picture stays. */
#define REFUSES(field, value, error) do {					\
		struct virtio_neptune_set_scanout set = set_scanout(SECOND);	\
		set.field = value;						\
		ANSWER(set, error);						\
		EXPECT(crc() == shown);						\
	} while (0)

static void test_bad_scanouts(void)
{
	struct virtio_gpu_resource_create_2d create = {
		.hdr.type = VIRTIO_GPU_CMD_RESOURCE_CREATE_2D,
		.resource_id = THIRD,
		.format = VIRTIO_GPU_FORMAT_B8G8R8X8_UNORM,
		.width = SIDE,
		.height = SIDE,
	};
	uint32_t shown;

	create_blob(FIRST, 0x102030);
	create_blob(SECOND, 0x405060);
	ANSWER(create, OK);
	shown = show(set_scanout(FIRST));

	REFUSES(scanout_id, NO_SCANOUT, BAD_SCANOUT);
	REFUSES(scanout_id, UINT32_MAX, BAD_SCANOUT);
	REFUSES(resource_id, 0, BAD_RESOURCE);
	REFUSES(resource_id, NO_RESOURCE, BAD_RESOURCE);
	REFUSES(resource_id, THIRD, BAD_PARAMETER);
	REFUSES(planes.num_planes, 0, BAD_PARAMETER);
	REFUSES(planes.num_planes, 2, BAD_PARAMETER);
	REFUSES(planes.num_planes, UINT32_MAX, BAD_PARAMETER);
	REFUSES(r.x, 1, BAD_PARAMETER);
	REFUSES(r.y, UINT32_MAX, BAD_PARAMETER);
	REFUSES(r.width, 0, BAD_PARAMETER);
	REFUSES(r.height, SIDE + 1, BAD_PARAMETER);
	REFUSES(image.height, SIDE + 1, BAD_PARAMETER);
	REFUSES(planes.pitches[0], PITCH - 4, BAD_PARAMETER);
	REFUSES(planes.pitches[0], PITCH + 4, BAD_PARAMETER);
	REFUSES(planes.pitches[0], 1U << 31, BAD_PARAMETER);
	REFUSES(planes.offsets[0], 4, BAD_PARAMETER);
	REFUSES(planes.offsets[0], BLOB_SIZE, BAD_PARAMETER);
	REFUSES(planes.offsets[0], -PITCH, BAD_PARAMETER);
	EXPECT(show(set_scanout(SECOND)) != shown);
}

/* The host may refuse the blob itself, or else must refuse to show it. */
static void test_short_backing(void)
{
	struct virtio_neptune_set_scanout set = set_scanout(FIRST);
	const struct virtio_gpu_ctrl_hdr *response;

	create_blob_of(FIRST, 0, BLOB_PAGES - 1);
	raw_send(&set, sizeof(set));
	response = raw_receive(PATIENCE_MS);
	EXPECT(response && (response->type == BAD_PARAMETER || response->type == BAD_RESOURCE));
}

static void test_short_commands(void)
{
	struct virtio_neptune_get_layout layout = {
		.hdr.type = VIRTIO_NEPTUNE_CMD_GET_LAYOUT,
		.image = linear,
	};
	struct virtio_neptune_get_crc get = { .hdr.type = VIRTIO_NEPTUNE_CMD_GET_CRC };
	struct virtio_neptune_set_scanout set = set_scanout(FIRST);

	create_blob(FIRST, 0);
	answer(&layout, sizeof(layout) - 1, BAD_PARAMETER, __LINE__);
	answer(&set, sizeof(set) - 1, BAD_PARAMETER, __LINE__);
	answer(&get, sizeof(get) - 1, BAD_PARAMETER, __LINE__);
	show(set);
}

void test_crc(void)
{
	struct virtio_neptune_get_crc get = {
		.hdr.type = VIRTIO_NEPTUNE_CMD_GET_CRC,
		.scanout_id = NO_SCANOUT,
	};
	struct virtio_neptune_set_scanout swapped = set_scanout(SECOND);
	uint32_t off = crc(), shown;

	ANSWER(get, BAD_SCANOUT);
	create_blob(FIRST, 0x102030);
	create_blob(SECOND, 0xff302010);
	shown = show(set_scanout(FIRST));
	EXPECT(shown != off && show(swapped) != shown);
	swapped.image.format = DRM_FORMAT_XBGR8888;
	EXPECT(show(swapped) == shown);
}

static void test_standard_commands(void)
{
	struct virtio_gpu_set_scanout_blob blob = {
		.hdr.type = VIRTIO_GPU_CMD_SET_SCANOUT_BLOB,
		.r = { .width = SIDE, .height = SIDE },
		.resource_id = FIRST,
		.width = SIDE,
		.height = SIDE,
		.format = VIRTIO_GPU_FORMAT_B8G8R8X8_UNORM,
		.strides = { PITCH },
	};
	struct virtio_gpu_set_scanout none = { .hdr.type = VIRTIO_GPU_CMD_SET_SCANOUT };
	uint32_t off = crc(), shown;

	create_blob(FIRST, 0x102030);
	create_blob(SECOND, 0x405060);
	shown = show(set_scanout(FIRST));
	EXPECT(shown != off && show(set_scanout(SECOND)) != shown);
	ANSWER(blob, OK);
	ANSWER(fenced_flush(FIRST), OK);
	EXPECT(crc() == shown);
	ANSWER(none, OK);
	EXPECT(crc() == off);
}

static uint32_t *draw_pattern(uint32_t *pixels, uint32_t seed)
{
	for (int i = 0; i < SIDE * SIDE; i++)
		pixels[i] = (i + seed) * 2654435761U;
	return pixels;
}

/* Sends a command that ends in a list of entries: for @pixels, in pieces of that size. */
static void send_with_entries(const void *head, size_t head_size, const void *pixels,
			      uint32_t count, uint32_t piece)
{
	size_t size = head_size + count * sizeof(struct virtio_gpu_mem_entry);
	char *command = memcpy(raw_alloc(size), head, head_size);
	struct virtio_gpu_mem_entry *entries = (void *)(command + head_size);
	uint32_t distinct = BLOB_SIZE / piece;

	for (uint32_t i = 0; i < count; i++) {
		entries[i].addr = i < distinct ? raw_physical((const char *)pixels + i * piece) :
						 entries[i % distinct].addr;
		entries[i].length = piece;
	}
	answer(command, size, OK, __LINE__);
}

static void create_blob_in_pieces(uint32_t id, const uint32_t *pixels, uint32_t piece)
{
	struct virtio_gpu_resource_create_blob create = {
		.hdr.type = VIRTIO_GPU_CMD_RESOURCE_CREATE_BLOB,
		.resource_id = id,
		.blob_mem = VIRTIO_GPU_BLOB_MEM_GUEST,
		.blob_flags = VIRTIO_GPU_BLOB_FLAG_USE_SHAREABLE,
		.nr_entries = BLOB_SIZE / piece,
		.size = BLOB_SIZE,
	};

	send_with_entries(&create, sizeof(create), pixels, create.nr_entries, piece);
}

void attach_backing(uint32_t id, const void *pixels, uint32_t pages)
{
	struct virtio_gpu_resource_attach_backing attach = {
		.hdr.type = VIRTIO_GPU_CMD_RESOURCE_ATTACH_BACKING,
		.resource_id = id,
		.nr_entries = pages,
	};

	send_with_entries(&attach, sizeof(attach), pixels, pages, RAW_PAGE);
}

/* @pixels fill the last of its @pages, over and over. */
void create_texture(uint32_t id, uint32_t format, const uint32_t *pixels, uint32_t pages)
{
	struct virtio_gpu_resource_create_2d create = {
		.hdr.type = VIRTIO_GPU_CMD_RESOURCE_CREATE_2D,
		.resource_id = id,
		.format = format,
		.width = SIDE,
		.height = SIDE,
	};
	struct virtio_gpu_transfer_to_host_2d transfer = {
		.hdr.type = VIRTIO_GPU_CMD_TRANSFER_TO_HOST_2D,
		.r = { .width = SIDE, .height = SIDE },
		.offset = (pages - BLOB_PAGES) * RAW_PAGE,
		.resource_id = id,
	};

	ANSWER(create, OK);
	attach_backing(id, pixels, pages);
	ANSWER(transfer, OK);
}

/* Returns the picture's CRC. */
static uint32_t show_texture(uint32_t id, struct virtio_gpu_rect part)
{
	struct virtio_gpu_set_scanout set = {
		.hdr.type = VIRTIO_GPU_CMD_SET_SCANOUT,
		.r = part,
		.resource_id = id,
	};

	ANSWER(set, OK);
	ANSWER(fenced_flush(id), OK);
	return crc();
}

/* A blob looks like a texture with the same pixels, also after they have changed. */
static void compare_with_textures(uint32_t piece)
{
	struct virtio_neptune_set_scanout set = set_scanout(FIRST);
	uint32_t *pixels = draw_pattern(raw_alloc(BLOB_SIZE), 0), lower, shown;
	const struct virtio_gpu_rect whole = set.r, part = { 3, 5, 32, 16 };

	create_blob_in_pieces(FIRST, pixels, piece);
	create_texture(SECOND, VIRTIO_GPU_FORMAT_B8G8R8X8_UNORM, pixels, BLOB_PAGES);
	shown = show(set);
	EXPECT(shown == show_texture(SECOND, whole));

	lower = show_texture(SECOND, (struct virtio_gpu_rect){ 3, 13, 32, 16 });
	set.r = part;
	set.image.width = SIDE - 8;
	set.image.height = SIDE - 8;
	set.planes.offsets[0] = 8 * PITCH;
	EXPECT(show(set) == lower && lower != shown);

	set = set_scanout(FIRST);
	set.image.format = DRM_FORMAT_XBGR8888;
	show(set);
	create_texture(THIRD, VIRTIO_GPU_FORMAT_R8G8B8X8_UNORM, draw_pattern(pixels, 1),
		       BLOB_PAGES);
	ANSWER(fenced_flush(FIRST), OK);
	shown = crc();
	EXPECT(shown == show_texture(THIRD, whole));
}

static void test_picture(void)
{
	compare_with_textures(RAW_PAGE);
}

/* No udmabuf can be made of this. */
static void test_scattered_blob(void)
{
	compare_with_textures(RAW_PAGE / 32);
}

/* The pages of an 81 MB texture, in a guest whose memory is fully fragmented. */
static void test_many_entries(void)
{
	const uint32_t *pixels = draw_pattern(raw_alloc(BLOB_SIZE), 0);
	uint32_t shown;

	create_blob_in_pieces(FIRST, pixels, RAW_PAGE);
	create_texture(SECOND, VIRTIO_GPU_FORMAT_B8G8R8X8_UNORM, pixels, 20000);
	shown = show(set_scanout(FIRST));
	EXPECT(show_texture(SECOND, set_scanout(FIRST).r) == shown);
}

/* A new size makes the display redraw, which must not touch the blob. */
static void test_late_flush(void)
{
	struct virtio_neptune_set_scanout half = set_scanout(SECOND);
	uint32_t shown;

	create_blob(FIRST, 0x102030);
	create_blob(SECOND, 0x102030);
	shown = show(set_scanout(FIRST));
	half.r.height /= 2;
	ANSWER(half, OK);
	usleep(HELD_MS * 1000);
	EXPECT(show(set_scanout(SECOND)) == shown);
}

static void take_away_while_shown(uint32_t command)
{
	/* Both commands have this form. */
	struct virtio_gpu_resource_unref take = { .hdr.type = command, .resource_id = FIRST };
	uint32_t off = crc();

	create_blob(FIRST, 0x102030);
	EXPECT(show(set_scanout(FIRST)) != off);
	ANSWER(take, OK);
	EXPECT(crc() == off);
}

static void test_unref_while_shown(void)
{
	take_away_while_shown(VIRTIO_GPU_CMD_RESOURCE_UNREF);
	ANSWER(set_scanout(FIRST), BAD_RESOURCE);
}

static void test_detach_while_shown(void)
{
	take_away_while_shown(VIRTIO_GPU_CMD_RESOURCE_DETACH_BACKING);
	ANSWER(set_scanout(FIRST), BAD_PARAMETER);
}

static void test_reset_while_shown(void)
{
	uint32_t off = crc(), shown;

	create_blob(FIRST, 0x102030);
	shown = show(set_scanout(FIRST));
	raw_reset();
	EXPECT(shown != off && crc() == off);
	ANSWER(set_scanout(FIRST), BAD_RESOURCE);
	create_blob(FIRST, 0x405060);
	EXPECT(show(set_scanout(FIRST)) != shown);
}

struct virtio_neptune_set_overlay set_overlay(uint32_t id)
{
	struct virtio_neptune_set_overlay set = {
		.source = set_scanout(id),
		.dst = { .width = SIDE, .height = SIDE },
		.screen_width = SIDE,
		.screen_height = SIDE,
	};

	set.source.hdr.type = VIRTIO_NEPTUNE_CMD_SET_OVERLAY;
	return set;
}

/* Returns the picture's CRC. */
uint32_t present(void)
{
	struct virtio_neptune_present command = { .hdr.type = VIRTIO_NEPTUNE_CMD_PRESENT };

	ANSWER(command, VIRTIO_NEPTUNE_RESP_OK_PRESENT);
	return crc();
}

static void test_present(void)
{
	struct virtio_neptune_present command = { .hdr.type = VIRTIO_NEPTUNE_CMD_PRESENT };
	const struct virtio_neptune_resp_present *response;
	uint64_t before;

	response = ANSWER(command, VIRTIO_NEPTUNE_RESP_OK_PRESENT);
	before = response->now_ns;
	response = ANSWER(command, VIRTIO_NEPTUNE_RESP_OK_PRESENT);
	EXPECT(before < response->shown_ns && response->shown_ns <= response->now_ns);
	EXPECT(!response->period_ns && !response->padding);

	answer(&command, sizeof(command) - 1, BAD_PARAMETER, __LINE__);
	command.flags = 2;
	ANSWER(command, BAD_PARAMETER);
	command.flags = 0;
	command.scanout_id = NO_SCANOUT;
	ANSWER(command, BAD_SCANOUT);
}

static void test_overlay(void)
{
	struct virtio_gpu_resource_unref unref = {
		.hdr.type = VIRTIO_GPU_CMD_RESOURCE_UNREF,
		.resource_id = SECOND,
	};
	struct virtio_gpu_set_scanout none = { .hdr.type = VIRTIO_GPU_CMD_SET_SCANOUT };
	struct virtio_neptune_set_overlay stretched = set_overlay(SECOND);
	uint32_t off = crc(), first, second;

	create_blob(FIRST, 0x102030);
	create_blob(SECOND, 0x405060);
	second = show(set_scanout(SECOND));
	first = show(set_scanout(FIRST));

	stretched.source.r = (struct virtio_gpu_rect){ 8, 8, 4, 4 };
	ANSWER(stretched, OK);
	EXPECT(crc() == first && present() == second);
	ANSWER(set_overlay(0), OK);
	EXPECT(present() == first);

	ANSWER(set_overlay(SECOND), OK);
	ANSWER(none, OK);
	EXPECT(present() == second);
	ANSWER(unref, OK);
	EXPECT(present() == off);
}

static void test_detach_texture_overlay(void)
{
	struct virtio_gpu_resource_detach_backing detach = {
		.hdr.type = VIRTIO_GPU_CMD_RESOURCE_DETACH_BACKING,
		.resource_id = FIRST,
	};
	uint32_t off = crc(), shown;

	create_texture(FIRST, VIRTIO_GPU_FORMAT_B8G8R8X8_UNORM,
		       draw_pattern(raw_alloc(BLOB_SIZE), 0), BLOB_PAGES);
	ANSWER(set_overlay(FIRST), OK);
	shown = present();
	ANSWER(detach, OK);
	EXPECT(shown != off && present() == shown);
}

void create_3d(uint32_t id, uint32_t target, uint32_t format, uint32_t bind, uint32_t height,
	       uint32_t layers)
{
	struct virtio_gpu_resource_create_3d create = {
		.hdr.type = VIRTIO_GPU_CMD_RESOURCE_CREATE_3D,
		.resource_id = id,
		.target = target,
		.format = format,
		.bind = bind,
		.width = SIDE,
		.height = height,
		.depth = 1,
		.array_size = layers,
	};

	ANSWER(create, OK);
}

/* The name of a GL buffer may also be that of somebody's texture. */
static void test_resource_kinds(void)
{
	const uint32_t format = VIRTIO_GPU_FORMAT_B8G8R8A8_UNORM;
	struct virtio_neptune_set_overlay row = set_overlay(FIRST);
	struct virtio_gpu_set_scanout array = {
		.hdr.type = VIRTIO_GPU_CMD_SET_SCANOUT,
		.r = row.source.r,
		.resource_id = SECOND,
	};

	create_3d(FIRST, VIRGL_BUFFER, VIRGL_FORMAT_R8, VIRGL_BIND_VERTICES, 1, 1);
	create_3d(SECOND, VIRGL_TEXTURE_2D_ARRAY, format, VIRGL_BIND_SAMPLER, SIDE, 2);
	create_3d(THIRD, VIRGL_TEXTURE_2D, format, VIRGL_BIND_SAMPLER, SIDE, 1);
	row.source.r.height = 1;
	ANSWER(row, BAD_PARAMETER);
	ANSWER(set_overlay(SECOND), BAD_PARAMETER);
	ANSWER(array, BAD_PARAMETER);
	ANSWER(set_overlay(THIRD), OK);
}

#define REFUSES_OVERLAY(field, value, error) do {				\
		struct virtio_neptune_set_overlay set = set_overlay(SECOND);	\
		set.field = value;						\
		ANSWER(set, error);						\
		EXPECT(present() == shown);					\
	} while (0)

static void test_bad_overlays(void)
{
	struct virtio_gpu_resource_create_2d small = {
		.hdr.type = VIRTIO_GPU_CMD_RESOURCE_CREATE_2D,
		.resource_id = THIRD,
		.format = VIRTIO_GPU_FORMAT_B8G8R8X8_UNORM,
		.width = SIDE,
		.height = SIDE - 1,
	};
	struct virtio_neptune_set_overlay good = set_overlay(SECOND);
	uint32_t shown;

	create_blob(FIRST, 0x102030);
	create_blob(SECOND, 0x405060);
	ANSWER(small, OK);
	ANSWER(set_overlay(FIRST), OK);
	shown = present();

	REFUSES_OVERLAY(source.scanout_id, NO_SCANOUT, BAD_SCANOUT);
	REFUSES_OVERLAY(source.resource_id, NO_RESOURCE, BAD_RESOURCE);
	REFUSES_OVERLAY(source.resource_id, THIRD, BAD_PARAMETER);
	REFUSES_OVERLAY(source.image.format, DRM_FORMAT_C8, BAD_PARAMETER);
	REFUSES_OVERLAY(source.planes.num_planes, 2, BAD_PARAMETER);
	REFUSES_OVERLAY(source.planes.offsets[0], 4, BAD_PARAMETER);
	REFUSES_OVERLAY(source.r.x, UINT32_MAX, BAD_PARAMETER);
	REFUSES_OVERLAY(source.r.height, 0, BAD_PARAMETER);
	REFUSES_OVERLAY(dst.x, 1, BAD_PARAMETER);
	REFUSES_OVERLAY(dst.y, UINT32_MAX, BAD_PARAMETER);
	REFUSES_OVERLAY(dst.width, 0, BAD_PARAMETER);
	REFUSES_OVERLAY(screen_width, 0, BAD_PARAMETER);
	REFUSES_OVERLAY(screen_height, UINT32_MAX, BAD_PARAMETER);
	answer(&good, sizeof(good) - 1, BAD_PARAMETER, __LINE__);
	ANSWER(good, OK);
	EXPECT(present() != shown);
}

/* It turns 0x102030 into 0x405060, and all other levels into 0. */
static const struct gamma_command {
	struct virtio_neptune_set_gamma set;
	struct virtio_neptune_gamma_entry table[VIRTIO_NEPTUNE_GAMMA_SIZE];
} gamma_command = {
	.set = { { .type = VIRTIO_NEPTUNE_CMD_SET_GAMMA }, 0, VIRTIO_NEPTUNE_GAMMA_SIZE },
	.table = { [0x10].red = 0x4040, [0x20].green = 0x5050, [0x30].blue = 0x6060 },
};

static void test_gamma(void)
{
	struct gamma_command command = gamma_command;
	uint32_t first, second;

	create_blob(FIRST, 0x102030);
	create_blob(SECOND, 0x405060);
	second = show(set_scanout(SECOND));
	first = show(set_scanout(FIRST));

	answer(&command, sizeof(command) - 1, BAD_PARAMETER, __LINE__);
	command.set.num_entries--;
	ANSWER(command, BAD_PARAMETER);
	command.set.num_entries++;
	command.set.scanout_id = NO_SCANOUT;
	ANSWER(command, BAD_SCANOUT);
	EXPECT(present() == first);

	command.set.scanout_id = 0;
	ANSWER(command, OK);
	EXPECT(present() == second);
	EXPECT(show(set_scanout(FIRST)) == second);
	command.set.num_entries = 0;
	ANSWER(command.set, OK);
	EXPECT(present() == first);

	command.set.num_entries = VIRTIO_NEPTUNE_GAMMA_SIZE;
	ANSWER(command, OK);
	ANSWER(set_overlay(SECOND), OK);
	present();
	raw_reset();
	create_blob(FIRST, 0x102030);
	create_blob(SECOND, 0x405060);
	EXPECT(show(set_scanout(FIRST)) == first);
}

/* The suite sees from QEMU's trace that the viewer never gets the texture itself. */
static void test_gamma_on_textures(void)
{
	const struct virtio_gpu_rect whole = set_scanout(FIRST).r;
	uint32_t *pixels = raw_alloc(BLOB_SIZE), shown;

	create_texture(FIRST, VIRTIO_GPU_FORMAT_B8G8R8X8_UNORM, pixels, BLOB_PAGES);
	create_texture(SECOND, VIRTIO_GPU_FORMAT_B8G8R8X8_UNORM, memset(pixels, 0xff, BLOB_SIZE),
		       BLOB_PAGES);
	ANSWER(gamma_command, OK);
	shown = show_texture(FIRST, whole);
	EXPECT(show_texture(SECOND, whole) == shown);
}

/* The suite sees what the viewer gets. */
static void test_hotspot(void)
{
	struct virtio_gpu_update_cursor update = {
		.hdr.type = VIRTIO_GPU_CMD_UPDATE_CURSOR,
		.resource_id = FIRST,
		.hot_x = SIDE,
		.hot_y = -1,
	};

	create_blob(FIRST, 0xff405060);
	ANSWER(update, 0);
}

/* Returns the picture's CRC. */
static uint32_t show_cursor(uint32_t id, uint16_t width, uint16_t height)
{
	struct virtio_neptune_update_cursor update = {
		.hdr.type = VIRTIO_GPU_CMD_UPDATE_CURSOR,
		.resource_id = id,
		.width = width,
		.height = height,
	};

	ANSWER(update, 0);
	return crc();
}

static void test_cursor_sizes(void)
{
	struct virtio_gpu_resource_create_2d wide = {
		.hdr.type = VIRTIO_GPU_CMD_RESOURCE_CREATE_2D,
		.resource_id = THIRD,
		.format = VIRTIO_GPU_FORMAT_B8G8R8A8_UNORM,
		.width = 2 * SIDE,
		.height = SIDE,
	};
	uint32_t bare, covered, strip;

	ANSWER(wide, OK);
	create_blob(FIRST, 0x102030);
	create_blob(SECOND, 0xff405060);
	covered = show(set_scanout(SECOND));
	bare = show(set_scanout(FIRST));

	EXPECT(show_cursor(SECOND, 0, 0) == covered);
	strip = show_cursor(SECOND, 4 * SIDE, SIDE / 4);
	EXPECT(strip != covered && strip != bare);

	EXPECT(show_cursor(SECOND, SIDE, SIDE + 1) == strip);
	EXPECT(show_cursor(SECOND, VIRTIO_NEPTUNE_MAX_CURSOR + 1, 1) == strip);
	EXPECT(show_cursor(SECOND, SIDE, 0) == strip);
	EXPECT(show_cursor(THIRD, SIDE, SIDE) == strip);
	EXPECT(show_cursor(NO_RESOURCE, SIDE, SIDE) == strip);
	EXPECT(show_cursor(0, 0, 0) == bare);
}

/* A new image is black, in the layout that GET_LAYOUT gives. */
static void test_create_image(void)
{
	struct virtio_neptune_get_layout ask = { .hdr.type = VIRTIO_NEPTUNE_CMD_GET_LAYOUT };
	struct virtio_neptune_create_image create = {
		.hdr.type = VIRTIO_NEPTUNE_CMD_CREATE_IMAGE,
		.resource_id = SECOND,
		.image = linear,
	};
	struct virtio_neptune_set_scanout set = set_scanout(SECOND);
	const struct virtio_neptune_resp_layout *layout;
	uint32_t black;

	EXPECT(capset_flags() & VIRTIO_NEPTUNE_F_IMAGES);
	create_blob(FIRST, 0);
	black = show(set_scanout(FIRST));

	ANSWER(create, BAD_PARAMETER);
	create.image.modifier = DRM_FORMAT_MOD_VIVANTE_TILED;
	ANSWER(create, BAD_PARAMETER);
	create.image.modifier = I915_FORMAT_MOD_Y_TILED_GEN12_RC_CCS;
	create.image.width = UINT32_MAX;
	ANSWER(create, BAD_PARAMETER);
	create.image.width = SIDE;
	answer(&create, sizeof(create) - 1, BAD_PARAMETER, __LINE__);
	ANSWER(create, OK);
	ANSWER(create, BAD_RESOURCE);
	create.resource_id = 0;
	ANSWER(create, BAD_RESOURCE);

	ask.image = create.image;
	layout = ANSWER(ask, VIRTIO_NEPTUNE_RESP_OK_LAYOUT);
	set.image = create.image;
	set.planes = layout->planes;
	EXPECT(show(set) == black);
}

static const struct wire_case scanout_cases[] = {
	{ "capset", test_capset, false },
	{ "no-context", test_no_context, false },
	{ "bad-images", test_bad_images, false },
	{ "bad-scanouts", test_bad_scanouts, false },
	{ "short-backing", test_short_backing, false },
	{ "short-commands", test_short_commands, false },
	{ "crc", test_crc, false },
	{ "standard-commands", test_standard_commands, false },
	{ "picture", test_picture, false },
	{ "scattered-blob", test_scattered_blob, false },
	{ "many-entries", test_many_entries, false },
	{ "late-flush", test_late_flush, false },
	{ "unref-while-shown", test_unref_while_shown, false },
	{ "detach-while-shown", test_detach_while_shown, false },
	{ "reset-while-shown", test_reset_while_shown, false },
	{ "present", test_present, false },
	{ "overlay", test_overlay, false },
	{ "detach-texture-overlay", test_detach_texture_overlay, false },
	{ "resource-kinds", test_resource_kinds, false },
	{ "bad-overlays", test_bad_overlays, false },
	{ "gamma", test_gamma, false },
	{ "cursor-sizes", test_cursor_sizes, false },
	{ "absent", test_absent, true },
	{ "gamma-on-textures", test_gamma_on_textures, true },
	{ "create-image", test_create_image, true },
	{ "hotspot", test_hotspot, true },
	{},
};

/* Otherwise the host would keep pages that this process frees, or wait for ever. */
static void clean_up(void)
{
	switch_off(HOLD);
	raw_reset();
}

int main(int argc, char **argv)
{
	const struct wire_case *tables[] = { scanout_cases, fence_cases, wait_cases };
	bool list = argc == 2 && !strcmp(argv[1], "--list");

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		for (const struct wire_case *test = tables[i]; test->name; test++) {
			if (list && !test->special)
				puts(test->name);
			if (argc == 3 && !strcmp(argv[2], test->name)) {
				raw_open(argv[1]);
				atexit(clean_up);
				test->run();
				return EXIT_SUCCESS;
			}
		}
	}
	if (!list)
		errx(2, "usage: wire --list | wire DEVICE CASE");
	return EXIT_SUCCESS;
}
