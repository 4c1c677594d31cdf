// SPDX-License-Identifier: GPL-2.0-only
/* The modes that a connector lists beyond its EDID's. A host shows any size at any rate. */

#include <drm/drm_connector.h>
#include <drm/drm_modes.h>

#include "display/neptune_modes.h"

#define DEFAULT_REFRESH		60
/* No host's display is slower, but the EDIDs that hosts make up have said 17 Hz. */
#define MIN_PREFERRED_REFRESH	48
/* CVT timings are in cells of so many pixels. */
#define CVT_CELL		8

static const u16 neptune_usual_rates[] = { 60, 90, 120, 144, 165, 240 };

/* Monitors, and the panels of laptops. */
static const struct {
	u16 width, height;
} neptune_usual_sizes[] = {
	{ 1366, 768 }, { 1920, 1080 }, { 1920, 1200 }, { 2256, 1504 }, { 2560, 1440 },
	{ 2560, 1600 }, { 2560, 1664 }, { 2880, 1800 }, { 2880, 1864 }, { 2880, 1920 },
	{ 3024, 1964 }, { 3440, 1440 }, { 3456, 2234 }, { 3840, 2160 },
};

/* The host's window can have any width, so the picture gets just that. */
static struct drm_display_mode *neptune_mode_add(struct drm_connector *connector, u32 width,
						 u32 height, u32 rate, bool reduced)
{
	struct drm_display_mode *mode;

	mode = drm_cvt_mode(connector->dev, round_up(width, CVT_CELL), height, rate, reduced,
			    false, false);
	if (!mode)
		return NULL;

	mode->hdisplay = width;
	mode->type |= DRM_MODE_TYPE_DRIVER;
	drm_mode_set_name(mode);
	drm_mode_probed_add(connector, mode);

	return mode;
}

int neptune_modes_add_preferred(struct drm_connector *connector, u32 width, u32 height)
{
	struct drm_display_mode *mode;

	mode = neptune_mode_add(connector, width, height, DEFAULT_REFRESH, false);
	if (mode)
		mode->type |= DRM_MODE_TYPE_PREFERRED;

	return !!mode;
}

/* The mode paces flips, so a slow one stays on offer, but is not preferred. */
int neptune_modes_replace_slow_preferred(struct drm_connector *connector)
{
	struct drm_display_mode *mode;

	list_for_each_entry(mode, &connector->probed_modes, head) {
		if (!(mode->type & DRM_MODE_TYPE_PREFERRED) ||
		    drm_mode_vrefresh(mode) >= MIN_PREFERRED_REFRESH)
			continue;

		mode->type &= ~DRM_MODE_TYPE_PREFERRED;
		return neptune_modes_add_preferred(connector, mode->hdisplay, mode->vdisplay);
	}

	return 0;
}

static bool neptune_modes_have(struct drm_connector *connector, u32 width, u32 height, u32 rate)
{
	struct drm_display_mode *mode;

	list_for_each_entry(mode, &connector->probed_modes, head)
		if (mode->hdisplay == width && mode->vdisplay == height &&
		    drm_mode_vrefresh(mode) == rate)
			return true;

	return false;
}

static int neptune_modes_add_size(struct drm_connector *connector, u32 width, u32 height)
{
	struct drm_display_mode *mode;
	int i, count = 0;

	for (i = 0; i < ARRAY_SIZE(neptune_usual_rates); i++) {
		u32 rate = neptune_usual_rates[i];

		if (neptune_modes_have(connector, width, height, rate))
			continue;

		mode = neptune_mode_add(connector, width, height, rate, true);
		if (!mode)
			break;

		/* CVT rounds the clock down to 250 kHz, which a small mode's rate would show. */
		mode->clock = DIV_ROUND_CLOSEST_ULL((u64)mode->htotal * mode->vtotal * rate, 1000);
		count++;
	}

	return count;
}

/* The host's own size and the usual ones, each at the usual rates. */
int neptune_modes_add_usual(struct drm_connector *connector, u32 width, u32 height)
{
	int i, count = neptune_modes_add_size(connector, width, height);

	for (i = 0; i < ARRAY_SIZE(neptune_usual_sizes); i++)
		count += neptune_modes_add_size(connector, neptune_usual_sizes[i].width,
						neptune_usual_sizes[i].height);

	return count;
}
