/* SPDX-License-Identifier: GPL-2.0-only */
/* Scanouts with their overlays, gamma and cursors. */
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
	u32 resource, hot_x, hot_y, width, height;
	int32_t x, y;
	u32 pixels[VIRTIO_NEPTUNE_MAX_CURSOR * VIRTIO_NEPTUNE_MAX_CURSOR];
};

/* What is done to a scanout's source. */
struct effects {
	struct source overlay;
	struct virtio_gpu_rect overlay_dst, screen;
	bool has_gamma;
	struct virtio_neptune_gamma_entry gamma[VIRTIO_NEPTUNE_GAMMA_SIZE];
};

struct scanout {
	struct source next, shown;
	u64 shown_at;		/* the flush or switch-off that was last acted on */
	struct effects next_effects, effects;
	u32 held;		/* flushes that wait to be shown */
	struct timer *when_unheld;
	u64 frames;
	u64 due_ns;		/* the refresh that shows the last frame */
	bool unpresented;	/* no PRESENT has followed that frame */
	struct cursor cursor;
};

extern struct scanout scanouts[VIRTIO_GPU_MAX_SCANOUTS];

/* A flush, from its arrival until it is shown. */
struct flip;

struct flip *flip_create(const struct resource *resource);
void flip_show(struct flip *flip);
void flip_destroy(struct flip *flip);
/* 0 if frames are shown as they come. */
u64 display_period_ns(void);
/* Shows what no flush has, and sets due_ns. */
void scanout_finish_frame(struct scanout *scanout);
/* Empty if there is no picture. */
struct virtio_gpu_rect scanout_size(const struct scanout *scanout);
/* Decodes part of the picture, with the cursor, into 0xRRGGBB. The caller frees it. */
u32 *scanout_read(const struct scanout *scanout, const struct virtio_gpu_rect *rect);
u32 *scanout_read_all(const struct scanout *scanout);
u32 scanout_sum(const struct scanout *scanout);
void display_forget(const struct resource *resource);
void display_reset(void);
u32 cmd_set_scanout(struct request *request);
u32 cmd_set_scanout_blob(struct request *request);
u32 cmd_neptune_set_scanout(struct request *request);
u32 cmd_set_overlay(struct request *request);
u32 cmd_set_gamma(struct request *request);
u32 cmd_update_cursor(struct request *request);
u32 cmd_move_cursor(struct request *request);
u32 cmd_get_crc(struct request *request);

#endif
