/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_CRTC_H
#define NEPTUNE_CRTC_H

#include <drm/drm_crtc.h>

#include "display/neptune_cursor.h"
#include "display/neptune_scanout.h"
#include "display/neptune_vblank.h"

/**
 * struct neptune_crc - Fetches the host's checksum of each frame of one CRTC
 * @crtc: The CRTC.
 * @lock: Guards the rest.
 * @enabled: Userspace is reading checksums.
 * @busy: @req is at the host.
 * @stale: @req was sent for an earlier reader.
 * @asked: The frame that @req is about.
 * @reported: The last frame given to userspace.
 * @req: The question.
 */
struct neptune_crc {
	struct drm_crtc *crtc;
	spinlock_t lock; /* guards the rest */
	bool enabled;
	bool busy;
	bool stale;
	u64 asked;
	u64 reported;
	struct neptune_request req;
};

/**
 * struct neptune_crtc - One of the host's scanouts
 * @base: The DRM CRTC; its index is the scanout's.
 * @scanout: Its picture.
 * @cursor: Its cursor.
 * @vblank: Its clock.
 * @crc: Its checksums.
 * @events: Flip events not yet sent, oldest first. The sequence field of each
 *	is the post that it waits for, and each holds a vblank reference.
 * @target: The vblank that the newest of them waits for.
 *
 * The DRM event lock guards @events and @target.
 */
struct neptune_crtc {
	struct drm_crtc base;
	struct neptune_scanout scanout;
	struct neptune_cursor cursor;
	struct neptune_vblank vblank;
	struct neptune_crc crc;
	struct list_head events;
	u64 target;
};

static inline struct neptune_crtc *to_neptune_crtc(struct drm_crtc *crtc)
{
	return container_of(crtc, struct neptune_crtc, base);
}

/* A plane belongs to one CRTC, whether or not its state says so. */
static inline struct neptune_crtc *neptune_plane_crtc(struct drm_plane *plane)
{
	return to_neptune_crtc(drm_crtc_from_index(plane->dev, __ffs(plane->possible_crtcs)));
}

struct neptune_crtc *neptune_crtc_create(struct neptune_device *ndev, struct drm_plane *primary,
					 struct drm_plane *cursor);
enum drm_mode_status neptune_mode_valid(struct drm_device *drm,
					const struct drm_display_mode *mode);

#endif
