/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_CRC_H
#define NEPTUNE_CRC_H

#include <linux/spinlock.h>

#include "transport/neptune_request.h"

struct drm_crtc;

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

void neptune_crc_init(struct neptune_crc *crc, struct drm_crtc *crtc);
int neptune_crc_verify_source(struct drm_crtc *crtc, const char *source, size_t *num_values);
int neptune_crc_enable(struct neptune_crc *crc, bool enable);
void neptune_crc_vblank(struct neptune_crc *crc);

#endif
