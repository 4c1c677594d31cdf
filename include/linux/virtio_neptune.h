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
#define VIRTIO_NEPTUNE_VERSION		1

#define VIRTIO_NEPTUNE_MAX_FORMATS	1024
#define VIRTIO_NEPTUNE_MAX_PLANES	4

/* The host answers VIRTIO_NEPTUNE_CMD_GET_CRC. */
#define VIRTIO_NEPTUNE_F_CRC		0x1
/* The host reports a fence when it retires, without being notified again. */
#define VIRTIO_NEPTUNE_F_PROMPT_FENCES	0x2

#define VIRTIO_NEPTUNE_CMD_GET_LAYOUT	0x4e00
#define VIRTIO_NEPTUNE_CMD_SET_SCANOUT	0x4e01
#define VIRTIO_NEPTUNE_CMD_GET_CRC	0x4e02

#define VIRTIO_NEPTUNE_RESP_OK_LAYOUT	0x4f00
#define VIRTIO_NEPTUNE_RESP_OK_CRC	0x4f01

/**
 * struct virtio_neptune_capset - Start of the capset, read at capset version 0
 * @magic: VIRTIO_NEPTUNE_MAGIC.
 * @version: The host's newest version, at least 1. Later ones only add.
 * @flags: A mask of ``VIRTIO_NEPTUNE_F_*``. The guest ignores unknown bits.
 * @num_formats: Entries in the format list, from 1 to VIRTIO_NEPTUNE_MAX_FORMATS.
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

#endif /* _LINUX_VIRTIO_NEPTUNE_H */
