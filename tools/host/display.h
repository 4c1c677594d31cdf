/* SPDX-License-Identifier: GPL-2.0-only */
/* Scanouts, their cursors and their monitors. */
#ifndef DISPLAY_H
#define DISPLAY_H

#include "image.h"
#include "resource.h"

#define CURSOR_SIDE	64

/* What a scanout reads. */
struct source {
	u32 resource;		/* 0 for nothing */
	u64 serial;		/* of the resource */
	struct image image;
	struct virtio_gpu_rect rect;
	bool watched;
	u32 sum;		/* of the blob at its flush, if it is watched */
};

struct cursor {
	u32 resource, hot_x, hot_y;
	int32_t x, y;
	u32 pixels[CURSOR_SIDE * CURSOR_SIDE];
};

struct scanout {
	struct source next, shown;
	u64 shown_at;		/* the flush or switch-off that was last acted on */
	u64 frames;
	struct cursor cursor;
};

extern struct scanout scanouts[VIRTIO_GPU_MAX_SCANOUTS];

/* display.c */
struct flip;

void flip_show(struct flip *flip);
void flip_free(struct flip *flip);
/* Decodes part of the picture, with the cursor, into 0xRRGGBB. The caller frees it. */
u32 *scanout_read(const struct scanout *scanout, const struct virtio_gpu_rect *rect);
u32 *scanout_read_all(const struct scanout *scanout);
u32 scanout_sum(const struct scanout *scanout);
void display_forget(const struct resource *resource);
void display_reset(void);
u32 cmd_set_scanout(struct request *request);
u32 cmd_set_scanout_blob(struct request *request);
u32 cmd_neptune_set_scanout(struct request *request);
u32 cmd_resource_flush(struct request *request);
u32 cmd_update_cursor(struct request *request);
u32 cmd_move_cursor(struct request *request);
u32 cmd_get_crc(struct request *request);

/* monitor.c */
extern bool display_changed;

u32 scanouts_claimed(void);
/* If not, that is a violation. */
bool scanout_exists(u32 index);
/* A size of 0 unplugs it. */
void monitor_plug(u32 index, u32 width, u32 height);
void monitors_restore(void);
u32 cmd_get_display_info(struct request *request);
u32 cmd_get_edid(struct request *request);

#endif
