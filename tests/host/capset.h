/* SPDX-License-Identifier: GPL-2.0-only */
/* Capsets, and the questions that the scanout extension answers. */
#ifndef CAPSET_H
#define CAPSET_H

#include "image.h"
#include "settings.h"
#include "virtqueue.h"

u32 capsets_count(void);
bool capset_makes_contexts(u32 id);
/* The planes of a listed pair; otherwise 0, and a violation. */
u32 extension_planes(const struct virtio_neptune_image *image);
/* The bytes that such an image takes, or 0 if there can be none. */
u64 extension_lay_out(const struct virtio_neptune_image *wanted, struct image *image);
u32 cmd_get_capset_info(struct request *request);
u32 cmd_get_capset(struct request *request);
u32 cmd_get_layout(struct request *request);

static inline bool extension_has_version_2(void)
{
	return bound.extension < EXTENSION_V1;
}

#endif
