// SPDX-License-Identifier: GPL-2.0-only
/* CRTC checksums, from hosts that have them in the extension. */

#include <drm/drm_crtc.h>
#include <drm/drm_debugfs_crc.h>
#include <drm/drm_vblank.h>

#include "core/neptune_device.h"
#include "display/neptune_crc.h"
#include "transport/neptune_cmd.h"
#include "transport/neptune_queue.h"

/* Frames that one late answer may stand for. */
#define CRC_MAX_CATCH_UP	32

static void neptune_crc_answered(struct neptune_request *req)
{
	struct neptune_crc *crc = container_of(req, struct neptune_crc, req);
	u32 value = le32_to_cpu(req->short_reply.crc.crc);

	guard(spinlock)(&crc->lock);

	crc->busy = false;
	if (req->status || crc->stale)
		return;

	if (crc->asked - crc->reported > CRC_MAX_CATCH_UP)
		crc->reported = crc->asked - CRC_MAX_CATCH_UP;
	while (crc->reported != crc->asked)
		drm_crtc_add_crc_entry(crc->crtc, true, ++crc->reported, &value);
}

void neptune_crc_vblank(struct neptune_crc *crc)
{
	struct neptune_queue *q = to_neptune(crc->crtc->dev)->control;
	u64 frame = drm_crtc_vblank_count(crc->crtc);

	scoped_guard(spinlock_irqsave, &crc->lock) {
		if (!crc->enabled || crc->busy || frame <= crc->reported)
			return;

		crc->busy = true;
		crc->stale = false;
		crc->asked = frame;
		neptune_cmd_get_crc(&crc->req, drm_crtc_index(crc->crtc));
		neptune_queue_add(q, &crc->req);
	}

	neptune_queue_kick(q);
}

/* The DRM core calls this once at a time, and may switch off what is off. */
int neptune_crc_enable(struct neptune_crc *crc, bool enable)
{
	u64 frame = 0;
	int ret;

	if (enable == crc->enabled)
		return 0;

	if (enable) {
		ret = drm_crtc_vblank_get(crc->crtc);
		if (ret)
			return ret;
		frame = drm_crtc_accurate_vblank_count(crc->crtc);
	} else {
		drm_crtc_vblank_put(crc->crtc);
	}

	guard(spinlock_irq)(&crc->lock);
	crc->enabled = enable;
	crc->stale = true;
	crc->reported = frame;

	return 0;
}

int neptune_crc_verify_source(struct drm_crtc *crtc, const char *source, size_t *num_values)
{
	*num_values = 1;

	return !source || !strcmp(source, "auto") ? 0 : -EINVAL;
}

void neptune_crc_init(struct neptune_crc *crc, struct drm_crtc *crtc)
{
	crc->crtc = crtc;
	crc->req.done = neptune_crc_answered;
	spin_lock_init(&crc->lock);
}
