// SPDX-License-Identifier: GPL-2.0-only
#include "capset.h"

#include "image.h"
#include "reply.h"
#include "report.h"
#include "settings.h"
#include "testdev.h"

#define MAX_PAIRS		(VIRTIO_NEPTUNE_MAX_FORMATS + 1)
#define NPT_FLAG_DXIL		0x40
#define FUTURE_HEADER_BYTES	40
#define MAX_CAPSETS		8

enum capset_kind { CAPSET_NEPTUNE, CAPSET_PLAIN, CAPSET_EXTENSION, CAPSET_OTHER };

struct offer {
	enum capset_kind kind;
	u32 id, version;
};

union capset {
	struct npt_capset neptune;
	struct virtio_neptune_capset extension;
	u8 bytes[sizeof(struct virtio_neptune_capset) + FUTURE_HEADER_BYTES +
		 MAX_PAIRS * sizeof(struct virtio_neptune_format)];
};

static u32 list_pairs(struct virtio_neptune_format *pairs)
{
	u32 count = 0;

	for (u32 i = 0; i < bound.num_modifiers; i++) {
		u64 modifier = bound.modifiers[i];

		for (const struct format *format = formats; format->fourcc; format++)
			if (format->listed && (format->virtio || modifier == DRM_FORMAT_MOD_LINEAR))
				pairs[count++] = (struct virtio_neptune_format){
					.modifier = modifier,
					.format = format->fourcc,
					.num_planes = image_planes(format->fourcc, modifier),
				};
	}
	memcpy(pairs + count, bound.pairs, bound.num_pairs * sizeof(*pairs));
	return count + bound.num_pairs;
}

static void malform(struct virtio_neptune_capset *header, struct virtio_neptune_format *last)
{
	switch (bound.extension) {
	case EXTENSION_BAD_MAGIC:
		header->magic++;
		break;
	case EXTENSION_BAD_VERSION:
		header->version = 0;
		break;
	case EXTENSION_NO_FORMATS:
		header->num_formats = 0;
		break;
	case EXTENSION_BAD_OFFSET:
		header->formats_offset = UINT32_MAX - sizeof(*last) + 1;
		break;
	case EXTENSION_OVERLAP:
		header->formats_offset -= sizeof(*last);
		break;
	case EXTENSION_OVERRUN:
		header->num_formats++;
		break;
	case EXTENSION_BAD_MODIFIER:
		last->modifier = DRM_FORMAT_MOD_INVALID;
		break;
	case EXTENSION_NO_PLANES:
		last->num_planes = 0;
		break;
	case EXTENSION_MANY_PLANES:
		last->num_planes = VIRTIO_NEPTUNE_MAX_PLANES + 1;
		break;
	}
}

static u32 make_extension(union capset *capset)
{
	struct virtio_neptune_capset *header = &capset->extension;
	struct virtio_neptune_format pairs[MAX_PAIRS];
	u32 count = list_pairs(pairs), offset = sizeof(*header);

	for (; bound.extension == EXTENSION_TOO_MANY && count < MAX_PAIRS; count++)
		pairs[count] = pairs[0];
	*header = (struct virtio_neptune_capset){
		.magic = VIRTIO_NEPTUNE_MAGIC,
		.version = VIRTIO_NEPTUNE_VERSION,
		.flags = (bound.extension == EXTENSION_NO_CRC ? 0 : VIRTIO_NEPTUNE_F_CRC) |
			 (bound.poll_ms ? 0 : VIRTIO_NEPTUNE_F_PROMPT_FENCES),
		.num_formats = count,
	};
	if (bound.extension == EXTENSION_V1)
		header->version = 1;
	else
		header->flags |= VIRTIO_NEPTUNE_F_PRESENT | VIRTIO_NEPTUNE_F_GAMMA |
				 VIRTIO_NEPTUNE_F_CURSOR_SIZE | VIRTIO_NEPTUNE_F_OVERLAY |
				 VIRTIO_NEPTUNE_F_IMAGES | VIRTIO_NEPTUNE_F_WAIT |
				 (bound.display_mhz ? 0 : VIRTIO_NEPTUNE_F_ON_DEMAND);
	if (bound.extension == EXTENSION_FUTURE) {
		header->version++;
		header->flags |= BIT(31);
		memset(header + 1, 0xff, FUTURE_HEADER_BYTES);
		offset += FUTURE_HEADER_BYTES;
	} else if (bound.extension == EXTENSION_ODD_OFFSET) {
		offset += sizeof(u32);
	}
	header->formats_offset = offset;
	malform(header, &pairs[count - 1]);
	memcpy(capset->bytes + offset, pairs, count * sizeof(*pairs));
	if (bound.extension == EXTENSION_TRUNCATED)
		return offsetof(struct virtio_neptune_capset, num_formats);
	return offset + count * sizeof(*pairs);
}

/* Returns its size. */
static u32 make_capset(enum capset_kind kind, u32 version, union capset *capset)
{
	memset(capset, 0, sizeof(*capset));
	if (kind == CAPSET_EXTENSION)
		return make_extension(capset);
	if (kind == CAPSET_NEPTUNE) {
		capset->neptune.wire_version = NPT_WIRE_VERSION;
		capset->neptune.flags = NPT_FLAG_DXIL;
		return sizeof(capset->neptune);
	}
	for (u32 i = 0; i < TESTDEV_CAPSET_PLAIN_SIZE; i++)
		capset->bytes[i] = i + version;
	return TESTDEV_CAPSET_PLAIN_SIZE;
}

/* Returns how many there are. */
static u32 list_capsets(struct offer offers[MAX_CAPSETS])
{
	u32 plain = bound.capset_id == SETTING_AUTO ? TESTDEV_CAPSET_PLAIN : bound.capset_id;
	u32 count = 0;

	offers[count++] = (struct offer){ CAPSET_NEPTUNE, TESTDEV_CAPSET_NEPTUNE, 0 };
	offers[count++] = (struct offer){ CAPSET_PLAIN, plain, TESTDEV_CAPSET_PLAIN_VERSION };
	if (bound.extension != EXTENSION_OFF)
		offers[count++] = (struct offer){ CAPSET_EXTENSION, VIRTIO_NEPTUNE_CAPSET_ID, 0 };
	if (bound.virgl) {
		offers[count++] = (struct offer){ CAPSET_OTHER, VIRTIO_GPU_CAPSET_VIRGL, 1 };
		offers[count++] = (struct offer){ CAPSET_OTHER, VIRTIO_GPU_CAPSET_VIRGL2, 2 };
	}
	if (bound.cross_domain)
		offers[count++] = (struct offer){ CAPSET_OTHER, TESTDEV_CAPSET_CROSS_DOMAIN, 0 };
	return count;
}

u32 capsets_count(void)
{
	struct offer offers[MAX_CAPSETS];

	return list_capsets(offers);
}

bool capset_makes_contexts(u32 id)
{
	struct offer offers[MAX_CAPSETS];
	u32 count = list_capsets(offers);

	for (u32 i = 0; i < count; i++)
		if (offers[i].id == id && offers[i].kind != CAPSET_EXTENSION)
			return true;
	return !id;
}

u32 cmd_get_capset_info(struct request *request)
{
	u32 index = request->command->capset_info.capset_index;
	struct virtio_gpu_resp_capset_info *info;
	struct offer offers[MAX_CAPSETS];
	u32 count = list_capsets(offers);
	union capset capset;

	if (index >= (bound.num_capsets == SETTING_AUTO ? count : bound.num_capsets))
		return violation(RULE_DRIVER, "no capset has index %u", index);
	info = reply_create(request, sizeof(*info));
	if (index >= count)
		return VIRTIO_GPU_RESP_OK_CAPSET_INFO;

	info->capset_id = offers[index].id;
	info->capset_max_version = offers[index].version;
	info->capset_max_size = make_capset(offers[index].kind, 0, &capset);
	if (offers[index].kind == CAPSET_PLAIN && bound.capset_size != SETTING_AUTO)
		info->capset_max_size = bound.capset_size;
	return VIRTIO_GPU_RESP_OK_CAPSET_INFO;
}

u32 cmd_get_capset(struct request *request)
{
	const struct virtio_gpu_get_capset *wanted = &request->command->capset;
	struct virtio_gpu_resp_capset *reply;
	struct offer offers[MAX_CAPSETS];
	u32 count = list_capsets(offers), size;
	union capset capset;

	for (u32 i = 0; i < count; i++) {
		if (offers[i].id != wanted->capset_id || offers[i].version < wanted->capset_version)
			continue;
		size = make_capset(offers[i].kind, wanted->capset_version, &capset);
		reply = reply_create(request, sizeof(*reply) + size);
		memcpy(reply->capset_data, &capset, size);
		return VIRTIO_GPU_RESP_OK_CAPSET;
	}
	return violation(RULE_DRIVER, "no capset %u of version %u", wanted->capset_id,
			 wanted->capset_version);
}

u32 extension_planes(const struct virtio_neptune_image *image)
{
	struct virtio_neptune_format pairs[MAX_PAIRS];
	u32 count = list_pairs(pairs);

	if (image->padding) {
		violation(RULE_DRIVER, "padding is not zero");
		return 0;
	}
	for (u32 i = 0; i < count; i++)
		if (pairs[i].format == image->format && pairs[i].modifier == image->modifier)
			return pairs[i].num_planes;
	for (const struct format *format = formats; format->fourcc; format++)
		if (format->fourcc == image->format && format->listed && format->virtio &&
		    image->modifier == DRM_FORMAT_MOD_LINEAR)
			return 1;
	violation(RULE_DRIVER, "format %#x with modifier %#llx is not listed", image->format,
		  image->modifier);
	return 0;
}

static void spoil_layout(struct virtio_neptune_resp_layout *layout)
{
	switch (settings.layout) {
	case LAYOUT_SMALL:
		layout->size /= 2;
		break;
	case LAYOUT_PITCH:
		layout->planes.pitches[0] = 1;
		break;
	case LAYOUT_PLANES:
		layout->planes.num_planes = VIRTIO_NEPTUNE_MAX_PLANES + 1;
		break;
	case LAYOUT_OVERLAP:
		layout->planes.offsets[1] = layout->planes.offsets[0];
		break;
	case LAYOUT_HUGE:
		layout->size = UINT64_MAX;
		break;
	}
}

u64 extension_lay_out(const struct virtio_neptune_image *wanted, struct image *image)
{
	*image = (struct image){
		.modifier = wanted->modifier, .format = wanted->format, .width = wanted->width,
		.height = wanted->height, .num_planes = extension_planes(wanted),
	};
	return image->num_planes ? image_lay_out(image) : 0;
}

u32 cmd_get_layout(struct request *request)
{
	struct virtio_neptune_resp_layout *layout;
	struct image image;
	u64 size = extension_lay_out(&request->command->get_layout.image, &image);

	if (!size)
		return RESP_INVALID;
	layout = reply_create(request, sizeof(*layout));
	layout->size = size;
	layout->planes.num_planes = image.num_planes;
	memcpy(layout->planes.pitches, image.pitches, sizeof(image.pitches));
	memcpy(layout->planes.offsets, image.offsets, sizeof(image.offsets));
	spoil_layout(layout);
	return VIRTIO_NEPTUNE_RESP_OK_LAYOUT;
}
