/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_CURSOR_H
#define NEPTUNE_CURSOR_H

#include <linux/spinlock.h>

#include "transport/neptune_cmd.h"

struct neptune_device;
struct neptune_surface;

/**
 * enum neptune_cursor_work - What the host must still be told, from least to most
 * @NEPTUNE_CURSOR_IDLE: Nothing.
 * @NEPTUNE_CURSOR_MOVE: The position.
 * @NEPTUNE_CURSOR_DEFINE: Which resource is the cursor, and its hotspot.
 * @NEPTUNE_CURSOR_UPLOAD: That resource's pixels.
 * @NEPTUNE_CURSOR_READ_BACK: To put those pixels in guest memory first.
 */
enum neptune_cursor_work {
	NEPTUNE_CURSOR_IDLE,
	NEPTUNE_CURSOR_MOVE,
	NEPTUNE_CURSOR_DEFINE,
	NEPTUNE_CURSOR_UPLOAD,
	NEPTUNE_CURSOR_READ_BACK,
};

/**
 * struct neptune_cursor - Keeps the cursor of one scanout up to date
 * @ndev: The device.
 * @index: The scanout.
 * @lock: Guards the rest.
 * @surface: The image that should be shown, or NULL.
 * @pointer: Where, and its hotspot.
 * @work: What is left to do.
 * @stale: The host has refused a part of the image, which is sent again at the next post.
 * @paused: The device is offline.
 * @busy: @req is at the host.
 * @in_use: What @req names, or NULL.
 * @req: The one request.
 */
struct neptune_cursor {
	struct neptune_device *ndev;
	unsigned int index;

	spinlock_t lock; /* guards the rest */
	struct neptune_surface *surface;
	struct neptune_pointer pointer;
	enum neptune_cursor_work work;
	bool stale;
	bool paused;
	bool busy;
	struct neptune_surface *in_use;
	struct neptune_request req;
};

void neptune_cursor_init(struct neptune_cursor *cursor, struct neptune_device *ndev,
			 unsigned int index);
void neptune_cursor_post(struct neptune_cursor *cursor, struct neptune_surface *surface,
			 const struct neptune_pointer *pointer, bool redrawn);
void neptune_cursor_set_paused(struct neptune_cursor *cursor, bool paused);

#endif
