// SPDX-License-Identifier: GPL-2.0-only
/*
 * CRTCs, their checksums, and when a flip is complete.
 *
 * Its event releases the old buffer, so it is sent once the host has taken in the
 * new one and the first vblank after the commit has passed, whichever is later.
 * Waiting for a further vblank after a late host would halve the frame rate on
 * hosts that pace by a clock of their own.
 */

#include <drm/drm_atomic_helper.h>
#include <drm/drm_debugfs_crc.h>
#include <drm/drm_managed.h>
#include <drm/drm_modeset_helper_vtables.h>
#include <drm/drm_vblank.h>

#include "compat/neptune_compat.h"
#include "core/neptune_device.h"
#include "display/neptune_connector.h"
#include "display/neptune_crtc.h"
#include "display/neptune_shadow.h"
#include "transport/neptune_cmd.h"
#include "transport/neptune_queue.h"

/* What the timer can run at, whatever the mode says. */
#define MIN_PERIOD_NS		NSEC_PER_MSEC
#define MAX_PERIOD_NS		NSEC_PER_SEC
/* QEMU refuses a smaller picture. */
#define MODE_MIN_SIDE		16
/* 8192x8192 at 240 Hz, with room for blanking. */
#define MODE_MAX_CLOCK_KHZ	20000000
/* Frames that one late answer may stand for. */
#define CRC_MAX_CATCH_UP	32

/* A host sees only the size of a mode, so any timing will do. */
enum drm_mode_status neptune_mode_valid(struct drm_device *drm,
					const struct drm_display_mode *mode)
{
	if (mode->hdisplay < MODE_MIN_SIDE)
		return MODE_BAD_HVALUE;
	if (mode->vdisplay < MODE_MIN_SIDE)
		return MODE_BAD_VVALUE;
	if (mode->clock <= 0 || !drm_mode_vrefresh(mode))
		return MODE_CLOCK_LOW;
	if (mode->clock > MODE_MAX_CLOCK_KHZ)
		return MODE_CLOCK_HIGH;

	return MODE_OK;
}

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

static void neptune_crc_vblank(struct neptune_crc *crc)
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
static int neptune_crc_set_source(struct drm_crtc *crtc, const char *source)
{
	struct neptune_crc *crc = &to_neptune_crtc(crtc)->crc;
	bool enable = source;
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

static int neptune_crc_verify_source(struct drm_crtc *crtc, const char *source, size_t *num_values)
{
	*num_values = 1;

	return !source || !strcmp(source, "auto") ? 0 : -EINVAL;
}

static void neptune_crtc_send_event(struct neptune_crtc *ncrtc, struct drm_pending_vblank_event *e)
{
	list_del(&e->base.link);
	drm_crtc_send_vblank_event(&ncrtc->base, e);
	drm_crtc_vblank_put(&ncrtc->base);
}

/* Lets the commit finish without the host. Userspace is still told only the truth. */
static void neptune_crtc_release_commit(struct drm_pending_event *e)
{
	if (!e->completion)
		return;

	complete_all(e->completion);
	e->completion_release(e->completion);
	e->completion = NULL;
}

static void neptune_crtc_deliver_locked(struct neptune_crtc *ncrtc)
{
	struct drm_pending_vblank_event *e, *next;
	bool overdue;
	u64 done;

	lockdep_assert_held(&ncrtc->base.dev->event_lock);

	done = neptune_scanout_done(&ncrtc->scanout, &overdue);

	list_for_each_entry_safe(e, next, &ncrtc->events, base.link) {
		/* Also brings the count and timestamp that the event carries up to date. */
		u64 now = drm_crtc_accurate_vblank_count(&ncrtc->base);
		bool watched = e->base.file_priv || e->base.fence;

		if (list_is_last(&e->base.link, &ncrtc->events) && now < ncrtc->target)
			break;

		if (e->sequence <= done || (overdue && !watched))
			neptune_crtc_send_event(ncrtc, e);
		else if (overdue)
			neptune_crtc_release_commit(&e->base);
	}
}

static void neptune_crtc_deliver(struct neptune_crtc *ncrtc)
{
	guard(spinlock_irqsave)(&ncrtc->base.dev->event_lock);

	neptune_crtc_deliver_locked(ncrtc);
}

static void neptune_crtc_host_caught_up(struct neptune_scanout *scanout)
{
	neptune_crtc_deliver(container_of(scanout, struct neptune_crtc, scanout));
}

static void neptune_crtc_tick(struct neptune_vblank *vblank)
{
	struct neptune_crtc *ncrtc = container_of(vblank, struct neptune_crtc, vblank);

	/* Events first: with the last of them gone, the core stops the timer at once. */
	neptune_crtc_deliver(ncrtc);
	drm_crtc_handle_vblank(&ncrtc->base);
	neptune_crc_vblank(&ncrtc->crc);
}

static void neptune_crtc_atomic_begin(struct drm_crtc *crtc, struct neptune_commit *commit)
{
	struct drm_crtc_state *state = drm_atomic_get_new_crtc_state(commit, crtc);
	const struct neptune_traits *host = &to_neptune(crtc->dev)->host;
	struct neptune_crtc *ncrtc = to_neptune_crtc(crtc);
	struct drm_property_blob *lut = state->gamma_lut;

	neptune_scanout_begin(&ncrtc->scanout);
	if (host->shows_on_demand)
		neptune_vblank_set_variable(&ncrtc->vblank, state->vrr_enabled);
	if (host->has_gamma && state->color_mgmt_changed)
		neptune_scanout_post_gamma(&ncrtc->scanout,
					   neptune_gamma_is_identity(lut) ? NULL : lut->data);
}

static void neptune_crtc_atomic_flush(struct drm_crtc *crtc, struct neptune_commit *commit)
{
	struct drm_crtc_state *state = drm_atomic_get_new_crtc_state(commit, crtc);
	struct neptune_crtc *ncrtc = to_neptune_crtc(crtc);
	struct drm_pending_vblank_event *e = state->event;
	bool waits = e && state->active && !drm_crtc_vblank_get(crtc);
	u64 target = 0, posted;

	/* Before the host can answer, which with variable refresh brings that vblank on. */
	if (waits && !state->async_flip)
		target = drm_crtc_accurate_vblank_count(crtc) + 1;

	posted = neptune_scanout_commit(&ncrtc->scanout, state->async_flip);
	if (!e)
		return;

	guard(spinlock_irq)(&crtc->dev->event_lock);
	state->event = NULL;

	if (!waits) {
		drm_crtc_send_vblank_event(crtc, e);
		return;
	}

	e->sequence = posted;
	ncrtc->target = target;
	list_add_tail(&e->base.link, &ncrtc->events);
	neptune_crtc_deliver_locked(ncrtc);
}

static void neptune_crtc_atomic_enable(struct drm_crtc *crtc, struct neptune_commit *commit)
{
	/* The timestamps stay right while the timer is off, so it can stop at once. */
	static const struct drm_vblank_crtc_config config = {
		.offdelay_ms = 1,
		.disable_immediate = true,
	};
	long period_ns = drm_crtc_vblank_crtc(crtc)->framedur_ns;

	neptune_vblank_set_mode(&to_neptune_crtc(crtc)->vblank,
				clamp(period_ns, MIN_PERIOD_NS, MAX_PERIOD_NS));
	drm_crtc_vblank_on_config(crtc, &config);
}

static void neptune_crtc_blank(struct neptune_crtc *ncrtc)
{
	neptune_scanout_begin(&ncrtc->scanout);
	neptune_scanout_post(&ncrtc->scanout, NULL, NULL, NULL);
	neptune_scanout_post_overlay(&ncrtc->scanout, NULL, NULL, NULL, NULL);
	neptune_scanout_commit(&ncrtc->scanout, true);
	neptune_cursor_post(&ncrtc->cursor, NULL, &(struct neptune_pointer) {}, false);
}

static void neptune_crtc_atomic_disable(struct drm_crtc *crtc, struct neptune_commit *commit)
{
	struct neptune_crtc *ncrtc = to_neptune_crtc(crtc);
	struct drm_pending_vblank_event *e, *next;

	/* In a change of mode, the planes bring the new size, and the window need not go blank. */
	if (!drm_atomic_get_new_crtc_state(commit, crtc)->active ||
	    !to_neptune(crtc->dev)->host.resizes_scanout)
		neptune_crtc_blank(ncrtc);

	scoped_guard(spinlock_irq, &crtc->dev->event_lock)
		list_for_each_entry_safe(e, next, &ncrtc->events, base.link)
			neptune_crtc_send_event(ncrtc, e);

	drm_crtc_vblank_off(crtc);
	hrtimer_cancel(&ncrtc->vblank.timer);
}

static const struct drm_crtc_helper_funcs neptune_crtc_helper_funcs = {
	.atomic_enable = neptune_crtc_atomic_enable,
	.atomic_disable = neptune_crtc_atomic_disable,
	.atomic_begin = neptune_crtc_atomic_begin,
	.atomic_flush = neptune_crtc_atomic_flush,
};

static int neptune_crtc_enable_vblank(struct drm_crtc *crtc)
{
	neptune_vblank_enable(&to_neptune_crtc(crtc)->vblank, true);

	return 0;
}

static void neptune_crtc_disable_vblank(struct drm_crtc *crtc)
{
	neptune_vblank_enable(&to_neptune_crtc(crtc)->vblank, false);
}

static u32 neptune_crtc_get_vblank_counter(struct drm_crtc *crtc)
{
	return neptune_vblank_count(&to_neptune_crtc(crtc)->vblank);
}

static bool neptune_crtc_get_vblank_timestamp(struct drm_crtc *crtc, int *max_error,
					      ktime_t *time, bool in_vblank_irq)
{
	*time = neptune_vblank_last(&to_neptune_crtc(crtc)->vblank);

	return true;
}

#define NEPTUNE_CRTC_FUNCS							\
	.set_config = drm_atomic_helper_set_config,				\
	.page_flip = drm_atomic_helper_page_flip,				\
	.reset = drm_atomic_helper_crtc_reset,					\
	.atomic_duplicate_state = drm_atomic_helper_crtc_duplicate_state,	\
	.atomic_destroy_state = drm_atomic_helper_crtc_destroy_state,		\
	.enable_vblank = neptune_crtc_enable_vblank,				\
	.disable_vblank = neptune_crtc_disable_vblank,				\
	.get_vblank_counter = neptune_crtc_get_vblank_counter,			\
	.get_vblank_timestamp = neptune_crtc_get_vblank_timestamp

static const struct drm_crtc_funcs neptune_crtc_funcs = {
	NEPTUNE_CRTC_FUNCS,
};

/* The core makes the debugfs files for checksums only if these two exist. */
static const struct drm_crtc_funcs neptune_crtc_funcs_with_crc = {
	NEPTUNE_CRTC_FUNCS,
	.set_crc_source = neptune_crc_set_source,
	.verify_crc_source = neptune_crc_verify_source,
};

struct neptune_crtc *neptune_crtc_create(struct neptune_device *ndev, struct drm_plane *primary,
					 struct drm_plane *cursor)
{
	bool has_crc = ndev->host.has_crc;
	struct neptune_crtc *ncrtc;
	unsigned int index;

	ncrtc = drmm_crtc_alloc_with_planes(&ndev->drm, struct neptune_crtc, base, primary, cursor,
					    has_crc ? &neptune_crtc_funcs_with_crc :
						      &neptune_crtc_funcs, NULL);
	if (IS_ERR(ncrtc))
		return ncrtc;

	index = drm_crtc_index(&ncrtc->base);
	drm_crtc_helper_add(&ncrtc->base, &neptune_crtc_helper_funcs);
	neptune_scanout_init(&ncrtc->scanout, ndev, index, &ncrtc->vblank,
			     neptune_crtc_host_caught_up);
	neptune_cursor_init(&ncrtc->cursor, ndev, index);
	neptune_vblank_init(&ncrtc->vblank, neptune_crtc_tick);
	ncrtc->crc.crtc = &ncrtc->base;
	ncrtc->crc.req.done = neptune_crc_answered;
	spin_lock_init(&ncrtc->crc.lock);
	INIT_LIST_HEAD(&ncrtc->events);

	return ncrtc;
}
