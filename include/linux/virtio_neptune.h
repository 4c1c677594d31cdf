/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The Neptune scanout extension to virtio-gpu, shared between guests and hosts.
 * Documentation/wire-extension.rst is its specification.
 */
#ifndef _LINUX_VIRTIO_NEPTUNE_H
#define _LINUX_VIRTIO_NEPTUNE_H

#include <linux/types.h>
#include <linux/virtio_gpu.h>

#define VIRTIO_NEPTUNE_CAPSET_ID	27
#define VIRTIO_NEPTUNE_MAGIC		0x5854504e	/* "NPTX" */
#define VIRTIO_NEPTUNE_VERSION		2

#define VIRTIO_NEPTUNE_MAX_FORMATS	1024
#define VIRTIO_NEPTUNE_MAX_PLANES	4
#define VIRTIO_NEPTUNE_MAX_CURSOR	256
#define VIRTIO_NEPTUNE_GAMMA_SIZE	256
#define VIRTIO_NEPTUNE_WAIT_FENCES	4
#define VIRTIO_NEPTUNE_WAIT_MS		250

/* The host answers VIRTIO_NEPTUNE_CMD_GET_CRC. */
#define VIRTIO_NEPTUNE_F_CRC		0x1
/* The host reports every fence when it retires, without being notified again. */
#define VIRTIO_NEPTUNE_F_PROMPT_FENCES	0x2

/* The host answers VIRTIO_NEPTUNE_CMD_PRESENT. The rest need this, and it needs version 2. */
#define VIRTIO_NEPTUNE_F_PRESENT	0x4
/* The display shows a frame when it comes, and not at a fixed rate. */
#define VIRTIO_NEPTUNE_F_ON_DEMAND	0x8
/* The host answers VIRTIO_NEPTUNE_CMD_SET_GAMMA. */
#define VIRTIO_NEPTUNE_F_GAMMA		0x10
/* The host reads the size in &struct virtio_neptune_update_cursor. */
#define VIRTIO_NEPTUNE_F_CURSOR_SIZE	0x20
/* The host answers VIRTIO_NEPTUNE_CMD_SET_OVERLAY. */
#define VIRTIO_NEPTUNE_F_OVERLAY	0x40
/* The host answers VIRTIO_NEPTUNE_CMD_CREATE_IMAGE, and its renderers import the listed layouts. */
#define VIRTIO_NEPTUNE_F_IMAGES		0x80
/* The host answers VIRTIO_NEPTUNE_CMD_WAIT. */
#define VIRTIO_NEPTUNE_F_WAIT		0x100

#define VIRTIO_NEPTUNE_CMD_GET_LAYOUT	0x4e00
#define VIRTIO_NEPTUNE_CMD_SET_SCANOUT	0x4e01
#define VIRTIO_NEPTUNE_CMD_GET_CRC	0x4e02
#define VIRTIO_NEPTUNE_CMD_PRESENT	0x4e03
#define VIRTIO_NEPTUNE_CMD_SET_GAMMA	0x4e04
#define VIRTIO_NEPTUNE_CMD_SET_OVERLAY	0x4e05
#define VIRTIO_NEPTUNE_CMD_CREATE_IMAGE	0x4e06
#define VIRTIO_NEPTUNE_CMD_WAIT		0x4e07

#define VIRTIO_NEPTUNE_RESP_OK_LAYOUT	0x4f00
#define VIRTIO_NEPTUNE_RESP_OK_CRC	0x4f01
#define VIRTIO_NEPTUNE_RESP_OK_PRESENT	0x4f02

/* To VIRTIO_NEPTUNE_CMD_WAIT: a fence is not pending, or has ended in an error. */
#define VIRTIO_NEPTUNE_RESP_ERR_NO_FENCE	0x4f80
#define VIRTIO_NEPTUNE_RESP_ERR_FENCE_FAILED	0x4f81
/* The host has given up a wait, or has not carried out a command that waited. */
#define VIRTIO_NEPTUNE_RESP_ERR_DROPPED		0x4f82

/**
 * struct virtio_neptune_capset - Start of the capset, read at capset version 0
 * @magic: VIRTIO_NEPTUNE_MAGIC.
 * @version: The host's newest version, at least 1. Later ones only add.
 * @flags: A mask of ``VIRTIO_NEPTUNE_F_*``. The guest ignores unknown bits.
 * @num_formats: Entries in the format list, up to VIRTIO_NEPTUNE_MAX_FORMATS. With 0,
 *	the host withdraws the extension.
 * @formats_offset: Where the list of &struct virtio_neptune_format starts, from
 *	the start of this structure: behind it, and a multiple of 8.
 * @padding: Zero.
 */
struct virtio_neptune_capset {
	__le32 magic;
	__le32 version;
	__le32 flags;
	__le32 num_formats;
	__le32 formats_offset;
	__le32 padding;
};

/**
 * struct virtio_neptune_format - A pair that every scanout can show, best first
 * @modifier: A ``DRM_FORMAT_MOD_*`` value other than INVALID.
 * @format: A ``DRM_FORMAT_*`` value.
 * @num_planes: Planes of such an image, auxiliary ones included.
 */
struct virtio_neptune_format {
	__le64 modifier;
	__le32 format;
	__le32 num_planes;
};

/**
 * struct virtio_neptune_image - An image, apart from where its planes lie
 * @modifier: With @format, a pair from the capset.
 * @format: A ``DRM_FORMAT_*`` value.
 * @width: Width in pixels.
 * @height: Height in pixels.
 * @padding: Zero.
 */
struct virtio_neptune_image {
	__le64 modifier;
	__le32 format;
	__le32 width;
	__le32 height;
	__le32 padding;
};

/**
 * struct virtio_neptune_planes - Where the planes of an image lie in one blob
 * @num_planes: As the capset lists it for the pair.
 * @padding: Zero.
 * @pitches: Pitch of each plane, as its modifier defines it; 0 for the rest.
 * @offsets: Start of each plane in bytes; 0 for the rest.
 */
struct virtio_neptune_planes {
	__le32 num_planes;
	__le32 padding;
	__le32 pitches[VIRTIO_NEPTUNE_MAX_PLANES];
	__le32 offsets[VIRTIO_NEPTUNE_MAX_PLANES];
};

/**
 * struct virtio_neptune_get_layout - VIRTIO_NEPTUNE_CMD_GET_LAYOUT
 * @hdr: The command header.
 * @image: The image that the guest wants to allocate or to check.
 */
struct virtio_neptune_get_layout {
	struct virtio_gpu_ctrl_hdr hdr;
	struct virtio_neptune_image image;
};

/**
 * struct virtio_neptune_resp_layout - VIRTIO_NEPTUNE_RESP_OK_LAYOUT
 * @hdr: The response header.
 * @size: Bytes that the blob needs.
 * @planes: The layout. The same question always gets the same answer.
 */
struct virtio_neptune_resp_layout {
	struct virtio_gpu_ctrl_hdr hdr;
	__le64 size;
	struct virtio_neptune_planes planes;
};

/**
 * struct virtio_neptune_create_image - VIRTIO_NEPTUNE_CMD_CREATE_IMAGE
 * @hdr: The command header.
 * @resource_id: The new blob, which belongs to no context and cannot be mapped.
 * @padding: Zero.
 * @image: What the host's GPU is to allocate, as VIRTIO_NEPTUNE_CMD_GET_LAYOUT lays it out.
 */
struct virtio_neptune_create_image {
	struct virtio_gpu_ctrl_hdr hdr;
	__le32 resource_id;
	__le32 padding;
	struct virtio_neptune_image image;
};

/**
 * struct virtio_neptune_set_scanout - VIRTIO_NEPTUNE_CMD_SET_SCANOUT
 * @hdr: The command header.
 * @r: The part of the image to show.
 * @scanout_id: The scanout.
 * @resource_id: The blob that holds all planes; not 0.
 * @image: The image.
 * @planes: Its planes.
 */
struct virtio_neptune_set_scanout {
	struct virtio_gpu_ctrl_hdr hdr;
	struct virtio_gpu_rect r;
	__le32 scanout_id;
	__le32 resource_id;
	struct virtio_neptune_image image;
	struct virtio_neptune_planes planes;
};

/**
 * struct virtio_neptune_get_crc - VIRTIO_NEPTUNE_CMD_GET_CRC
 * @hdr: The command header.
 * @scanout_id: The scanout.
 * @padding: Zero.
 */
struct virtio_neptune_get_crc {
	struct virtio_gpu_ctrl_hdr hdr;
	__le32 scanout_id;
	__le32 padding;
};

/**
 * struct virtio_neptune_resp_crc - VIRTIO_NEPTUNE_RESP_OK_CRC
 * @hdr: The response header.
 * @crc: A checksum of what the scanout shows, cursor included, after every
 *	earlier command. Equal pictures give equal values, whatever their layout.
 * @padding: Zero.
 */
struct virtio_neptune_resp_crc {
	struct virtio_gpu_ctrl_hdr hdr;
	__le32 crc;
	__le32 padding;
};

/* The guest does not keep to the display's rate: do not wait for a refresh. */
#define VIRTIO_NEPTUNE_PRESENT_NO_WAIT	0x1

/**
 * struct virtio_neptune_present - VIRTIO_NEPTUNE_CMD_PRESENT
 * @hdr: The command header.
 * @scanout_id: The scanout.
 * @flags: A mask of ``VIRTIO_NEPTUNE_PRESENT_*``.
 */
struct virtio_neptune_present {
	struct virtio_gpu_ctrl_hdr hdr;
	__le32 scanout_id;
	__le32 flags;
};

/**
 * struct virtio_neptune_resp_present - VIRTIO_NEPTUNE_RESP_OK_PRESENT
 * @hdr: The response header.
 * @shown_ns: When the frame was shown, by a monotonic clock of the host's.
 * @now_ns: When this was written, by the same clock.
 * @period_ns: The time between the display's refreshes, or 0 if it has no fixed rate.
 * @padding: Zero.
 */
struct virtio_neptune_resp_present {
	struct virtio_gpu_ctrl_hdr hdr;
	__le64 shown_ns;
	__le64 now_ns;
	__le32 period_ns;
	__le32 padding;
};

/**
 * struct virtio_neptune_gamma_entry - What one input level becomes, from 0 to 0xffff
 * @red: Of the red channel.
 * @green: Of the green channel.
 * @blue: Of the blue channel.
 * @padding: Zero.
 */
struct virtio_neptune_gamma_entry {
	__le16 red;
	__le16 green;
	__le16 blue;
	__le16 padding;
};

/**
 * struct virtio_neptune_set_gamma - VIRTIO_NEPTUNE_CMD_SET_GAMMA
 * @hdr: The command header.
 * @scanout_id: The scanout.
 * @num_entries: VIRTIO_NEPTUNE_GAMMA_SIZE, or 0 for the identity. So many
 *	&struct virtio_neptune_gamma_entry follow.
 */
struct virtio_neptune_set_gamma {
	struct virtio_gpu_ctrl_hdr hdr;
	__le32 scanout_id;
	__le32 num_entries;
};

/**
 * struct virtio_neptune_set_overlay - VIRTIO_NEPTUNE_CMD_SET_OVERLAY
 * @source: What to show. Resource 0 takes the overlay away. For a resource that is
 *	no blob, the image and its planes are zero.
 * @dst: Where to show it, within the screen.
 * @screen_width: The screen is black and of this size while the scanout is off.
 * @screen_height: Likewise.
 */
struct virtio_neptune_set_overlay {
	struct virtio_neptune_set_scanout source;
	struct virtio_gpu_rect dst;
	__le32 screen_width;
	__le32 screen_height;
};

/**
 * struct virtio_neptune_wait - VIRTIO_NEPTUNE_CMD_WAIT
 * @hdr: The command header, with no fence.
 * @num_commands: So many of the commands that follow are held until the fences have ended,
 *	but for no longer than VIRTIO_NEPTUNE_WAIT_MS.
 * @num_fences: From 1 to VIRTIO_NEPTUNE_WAIT_FENCES.
 * @fences: The headers of earlier fenced commands; the rest are zero.
 */
struct virtio_neptune_wait {
	struct virtio_gpu_ctrl_hdr hdr;
	__le32 num_commands;
	__le32 num_fences;
	struct virtio_gpu_ctrl_hdr fences[VIRTIO_NEPTUNE_WAIT_FENCES];
};

/**
 * struct virtio_neptune_update_cursor - VIRTIO_GPU_CMD_UPDATE_CURSOR, with a size
 * @hdr: As in &struct virtio_gpu_update_cursor.
 * @pos: Likewise.
 * @resource_id: Likewise.
 * @hot_x: Likewise.
 * @hot_y: Likewise.
 * @width: From 1 to VIRTIO_NEPTUNE_MAX_CURSOR. With @height, it lies in the standard
 *	command's padding, and 0 in both means 64x64.
 * @height: Likewise.
 */
struct virtio_neptune_update_cursor {
	struct virtio_gpu_ctrl_hdr hdr;
	struct virtio_gpu_cursor_pos pos;
	__le32 resource_id;
	__le32 hot_x;
	__le32 hot_y;
	__le16 width;
	__le16 height;
};

#endif /* _LINUX_VIRTIO_NEPTUNE_H */
