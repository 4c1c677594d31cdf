/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_CAPTURE_H
#define NEPTUNE_CAPTURE_H

#include <linux/types.h>

struct neptune_bo;
struct neptune_pages;
struct sg_table;

/**
 * struct neptune_capture - What readers of a texture's dma-buf see
 * @drawn: A job may have written the texture since the CPU last did through the dma-buf.
 * @pitch: That of the texture's framebuffer, or 0 for the texture's own.
 * @copy: Where the host puts the pixels, or NULL. Set once.
 * @readers: Reads that have begun and not ended.
 * @shown: Mappings of the dma-buf show @copy.
 *
 * The last three are guarded by the lock of the buffer's page-table entries.
 */
struct neptune_capture {
	bool drawn;
	u32 pitch;
	struct neptune_pages *copy;
	unsigned int readers;
	bool shown;
};

void neptune_capture_allow(struct neptune_bo *bo, u32 pitch);
bool neptune_capture_applies(struct neptune_bo *bo);
struct sg_table *neptune_capture_get_copy(struct neptune_bo *bo);
int neptune_capture_begin(struct neptune_bo *bo);
void neptune_capture_end(struct neptune_bo *bo);
void neptune_capture_cancel(struct neptune_bo *bo);

#endif
