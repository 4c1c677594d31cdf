/* SPDX-License-Identifier: GPL-2.0-only */
/* Pixel formats, and the description of an image. */
#ifndef FORMAT_H
#define FORMAT_H

#include <drm_fourcc.h>
#include <linux/virtio_neptune.h>

#include "base.h"

#define MAX_DIMENSION	16384
/* Stands for pixels in an encoding that the host cannot decode. */
#define UNDECODABLE	0xff00ffu

struct image {
	u64 modifier;
	u32 format, width, height, num_planes;
	u32 pitches[VIRTIO_NEPTUNE_MAX_PLANES];
	u32 offsets[VIRTIO_NEPTUNE_MAX_PLANES];
};

struct format {
	u32 fourcc;
	u8 cpp;
	u8 bits;		/* of a channel; 16 is a half float */
	u8 red, green, blue;	/* position of each channel's lowest bit */
	bool listed;		/* in the extension's capset */
	u32 virtio;		/* VIRTIO_GPU_FORMAT_*, or 0 */
};

/* Ends with a zeroed entry. */
extern const struct format formats[];

const struct format *format_find(u32 fourcc);
/* The fourcc of a VIRTIO_GPU_FORMAT_*, or 0. */
u32 format_from_virtio(u32 virtio);
/* Pixels are 0xRRGGBB, and are packed as opaque. Not for NV12. */
void format_pack(const struct format *format, const u32 *pixels, void *bytes, u32 count);
void format_unpack(const struct format *format, const void *bytes, u32 *pixels, u32 count);
void rgb_to_yuv(u32 rgb, u8 yuv[3]);
u32 yuv_to_rgb(u8 y, u8 u, u8 v);

#endif
