// SPDX-License-Identifier: GPL-2.0-only
/* The displays as a whole: setting them up, checks, hotplug, and resets. */

#include <linux/virtio_config.h>

#include <drm/drm_atomic_helper.h>
#include <drm/drm_drv.h>
#include <drm/drm_managed.h>
#include <drm/drm_modeset_helper_vtables.h>
#include <drm/drm_probe_helper.h>
#include <drm/drm_vblank.h>

#include "core/neptune_device.h"
#include "core/neptune_log.h"
#include "display/neptune_commit.h"
#include "display/neptune_connector.h"
#include "display/neptune_crtc.h"
#include "display/neptune_kms.h"
#include "display/neptune_plane.h"
#include "display/neptune_shadow.h"
#include "display/neptune_surface.h"
#include "formats/neptune_format.h"
#include "transport/neptune_request.h"

/**
 * struct neptune_kms - The displays of a device
 * @ndev: The device.
 * @hotplug_work: Asks the host what has changed, and tells userspace.
 * @crtcs: One for each scanout.
 * @connectors: Likewise.
 */
struct neptune_kms {
	struct neptune_device *ndev;
	struct work_struct hotplug_work;
	struct neptune_crtc *crtcs[VIRTIO_GPU_MAX_SCANOUTS];
	struct neptune_connector *connectors[VIRTIO_GPU_MAX_SCANOUTS];
};

#define MAX_PLANES	32

#define for_each_scanout(ndev, i) \
	for ((i) = 0; (ndev)->kms && (i) < (ndev)->num_scanouts; (i)++)

static const struct drm_mode_config_helper_funcs neptune_mode_config_helper_funcs = {
	.atomic_commit_tail = neptune_atomic_commit_tail,
};

static const struct drm_format_info *neptune_kms_format_info(NEPTUNE_FORMAT_INFO_ARGS)
{
	return neptune_format_info(NEPTUNE_FORMAT_INFO_PAIR);
}

static int neptune_kms_atomic_check(struct drm_device *drm, struct neptune_commit *commit)
{
	struct drm_crtc_state *state;
	struct drm_crtc *crtc;
	int i, ret;

	for_each_new_crtc_in_state(commit, crtc, state, i) {
		if (!state->color_mgmt_changed)
			continue;
		if (state->gamma_lut && drm_color_lut_size(state->gamma_lut) != NEPTUNE_GAMMA_SIZE)
			return neptune_refuse(drm, EINVAL, "the gamma table has the wrong size\n");
		if (to_neptune(drm)->host.has_gamma)
			continue;

		/* It is the primary plane that applies the table. */
		ret = PTR_ERR_OR_ZERO(drm_atomic_get_plane_state(commit, crtc->primary));
		if (ret)
			return ret;
	}

	return drm_atomic_helper_check(drm, commit);
}

static const struct drm_mode_config_funcs neptune_mode_config_funcs = {
	.fb_create = neptune_fb_create,
	.get_format_info = neptune_kms_format_info,
	.mode_valid = neptune_mode_valid,
	.atomic_check = neptune_kms_atomic_check,
	.atomic_commit = neptune_atomic_commit,
};

static void neptune_kms_hotplug_work(struct work_struct *work)
{
	struct neptune_kms *kms = container_of(work, struct neptune_kms, hotplug_work);
	struct neptune_device *ndev = kms->ndev;
	u32 event = VIRTIO_GPU_EVENT_DISPLAY;

	/* Cleared before asking, so that a change made meanwhile raises it again. */
	scoped_guard(rwsem_read, &ndev->reset_lock) {
		if (!ndev->online)
			return;
		virtio_cwrite_le(ndev->vdev, struct virtio_gpu_config, events_clear, &event);
	}

	/* A stalled host answers in the end, or the device goes offline. */
	if (!neptune_connectors_refresh(ndev, kms->connectors, MAX_SCHEDULE_TIMEOUT))
		drm_kms_helper_hotplug_event(&ndev->drm);
}

void neptune_kms_queue_hotplug(struct neptune_device *ndev)
{
	if (ndev->kms)
		queue_work(ndev->wq, &ndev->kms->hotplug_work);
}

void neptune_kms_flush_hotplug(struct neptune_device *ndev)
{
	if (ndev->kms)
		flush_work(&ndev->kms->hotplug_work);
}

void neptune_kms_pause(struct neptune_device *ndev)
{
	unsigned int i;

	for_each_scanout(ndev, i) {
		neptune_scanout_pause(&ndev->kms->crtcs[i]->scanout);
		neptune_cursor_set_paused(&ndev->kms->crtcs[i]->cursor, true);
	}
}

/* The host has its resources again, and gets its pictures back. */
void neptune_kms_resume(struct neptune_device *ndev)
{
	unsigned int i;

	for_each_scanout(ndev, i) {
		neptune_scanout_resume(&ndev->kms->crtcs[i]->scanout);
		neptune_cursor_set_paused(&ndev->kms->crtcs[i]->cursor, false);
	}

	neptune_kms_queue_hotplug(ndev);
}

/* Says whether a job blocks the host's ringless timeline, which fenced flushes share. */
void neptune_kms_set_unfenced(struct neptune_device *ndev, bool unfenced)
{
	unsigned int i;

	for_each_scanout(ndev, i)
		neptune_scanout_set_unfenced(&ndev->kms->crtcs[i]->scanout, unfenced);
}

unsigned int neptune_kms_count_timers(struct neptune_device *ndev)
{
	unsigned int i, count = 0;

	for_each_scanout(ndev, i)
		count += hrtimer_active(&ndev->kms->crtcs[i]->vblank.timer);

	return count;
}

/* The guest can apply a table only to what passes through it, and then to one plane. */
static bool neptune_kms_has_gamma(struct neptune_device *ndev)
{
	if (ndev->host.has_gamma)
		return true;

	return !ndev->host.has_3d && !ndev->host.has_overlay;
}

static int neptune_kms_add_output(struct neptune_kms *kms, unsigned int index)
{
	struct drm_plane *primary, *cursor;
	int ret;

	primary = neptune_primary_plane_create(kms->ndev, index);
	if (IS_ERR(primary))
		return PTR_ERR(primary);

	cursor = neptune_cursor_plane_create(kms->ndev, index);
	if (IS_ERR(cursor))
		return PTR_ERR(cursor);

	kms->crtcs[index] = neptune_crtc_create(kms->ndev, primary, cursor);
	if (IS_ERR(kms->crtcs[index]))
		return PTR_ERR(kms->crtcs[index]);

	if (neptune_kms_has_gamma(kms->ndev)) {
		drm_crtc_enable_color_mgmt(&kms->crtcs[index]->base, 0, false, NEPTUNE_GAMMA_SIZE);
		ret = drm_mode_crtc_set_gamma_size(&kms->crtcs[index]->base, NEPTUNE_GAMMA_SIZE);
		if (ret)
			return ret;
	}

	kms->connectors[index] = neptune_connector_create(kms->ndev, index);

	return PTR_ERR_OR_ZERO(kms->connectors[index]);
}

/* The core limits the number of planes, so the last of many scanouts go without. */
static int neptune_kms_add_overlays(struct neptune_device *ndev)
{
	const struct drm_mode_config *config = &ndev->drm.mode_config;
	unsigned int i;
	int ret = 0;

	for (i = 0; !ret && i < ndev->num_scanouts && config->num_total_plane < MAX_PLANES; i++)
		ret = PTR_ERR_OR_ZERO(neptune_overlay_plane_create(ndev, i));

	return ret;
}

/* drm_mode_config_reset() does not say when it runs out of memory. */
static int neptune_kms_reset_state(struct neptune_kms *kms)
{
	struct drm_plane *plane;
	unsigned int i;

	drm_mode_config_reset(&kms->ndev->drm);

	drm_for_each_plane(plane, &kms->ndev->drm)
		if (!plane->state)
			return -ENOMEM;

	for (i = 0; i < kms->ndev->num_scanouts; i++)
		if (!kms->crtcs[i]->base.state || !kms->connectors[i]->base.state)
			return -ENOMEM;

	return 0;
}

static void neptune_kms_configure(struct neptune_device *ndev)
{
	struct drm_mode_config *config = &ndev->drm.mode_config;

	config->funcs = &neptune_mode_config_funcs;
	config->helper_private = &neptune_mode_config_helper_funcs;
	config->min_width = 1;
	config->min_height = 1;
	config->max_width = NEPTUNE_MAX_DIM;
	config->max_height = NEPTUNE_MAX_DIM;
	config->cursor_width = neptune_cursor_max_size(ndev);
	config->cursor_height = neptune_cursor_max_size(ndev);
	config->preferred_depth = 24;
	config->async_page_flip = true;
	config->fb_modifiers_not_supported = !neptune_formats_are_explicit(ndev);
	ndev->drm.max_vblank_count = U32_MAX;
}

int neptune_kms_init(struct neptune_device *ndev)
{
	struct drm_device *drm = &ndev->drm;
	struct neptune_kms *kms;
	unsigned int i;
	int ret;

	if (!ndev->num_scanouts) {
		drm->driver_features &= ~(DRIVER_MODESET | DRIVER_ATOMIC);
		return 0;
	}

	kms = drmm_kzalloc(drm, sizeof(*kms), GFP_KERNEL);
	if (!kms)
		return -ENOMEM;

	kms->ndev = ndev;
	INIT_WORK(&kms->hotplug_work, neptune_kms_hotplug_work);

	ret = drmm_mode_config_init(drm);
	if (ret)
		return ret;

	neptune_kms_configure(ndev);
	for (i = 0; !ret && i < ndev->num_scanouts; i++)
		ret = neptune_kms_add_output(kms, i);

	if (!ret && ndev->host.has_overlay)
		ret = neptune_kms_add_overlays(ndev);
	if (!ret)
		ret = drm_vblank_init(drm, ndev->num_scanouts);
	if (!ret)
		ret = neptune_kms_reset_state(kms);
	if (ret)
		return ret;

	/* A host that talks nonsense gets the default display; one that is silent, no driver. */
	ret = neptune_connectors_refresh(ndev, kms->connectors, NEPTUNE_PROBE_TIMEOUT);
	if (ret == -ETIMEDOUT || ret == -ERESTARTSYS)
		return ret;

	guard(rwsem_write)(&ndev->reset_lock);
	ndev->kms = kms;

	return 0;
}
