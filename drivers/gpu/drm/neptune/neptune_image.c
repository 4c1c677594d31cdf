// SPDX-License-Identifier: GPL-2.0-only
/* Image layouts on one device: the arithmetic of neptune_layout.c, and the host's word. */

#include <linux/string.h>

#include <drm/drm_fourcc.h>

#include "neptune_call.h"
#include "neptune_cmd.h"
#include "neptune_device.h"
#include "neptune_format.h"
#include "neptune_image.h"
#include "neptune_layout.h"

static bool neptune_image_is_hosts(struct neptune_device *ndev,
				   const struct drm_neptune_layout *layout)
{
	return neptune_format_is_hosts(ndev->formats,
				       neptune_format_find(ndev->formats, layout->format,
							   layout->modifier));
}

static bool neptune_image_same_planes(const struct drm_neptune_layout *a,
				      const struct drm_neptune_layout *b)
{
	return a->num_planes == b->num_planes &&
	       !memcmp(a->pitches, b->pitches, sizeof(a->pitches)) &&
	       !memcmp(a->offsets, b->offsets, sizeof(a->offsets));
}

/* Does a layout obey its modifier, as far as the guest can tell, and fit in @size bytes? */
int neptune_image_check(struct neptune_device *ndev, const struct drm_neptune_layout *layout,
			u64 size)
{
	const struct drm_neptune_format *pair;

	pair = neptune_format_find(ndev->formats, layout->format, layout->modifier);
	if (pair && pair->num_planes != layout->num_planes)
		return -EINVAL;

	return neptune_layout_check(layout, size);
}

/* Fills in the planes of @layout. */
static int neptune_image_ask_host(struct neptune_device *ndev, struct drm_neptune_layout *layout,
				  u64 *size)
{
	struct virtio_neptune_resp_layout reply;
	struct neptune_call *call __free(neptune_call) = neptune_call_alloc(sizeof(reply));
	unsigned int i;
	int ret;

	if (!call)
		return -ENOMEM;

	neptune_cmd_get_layout(&call->req, layout, neptune_call_reply(call));
	ret = neptune_call_run(ndev, call, MAX_SCHEDULE_TIMEOUT);
	if (ret)
		return ret;

	memcpy(&reply, neptune_call_reply(call), sizeof(reply));
	*size = le64_to_cpu(reply.size);
	layout->num_planes = le32_to_cpu(reply.planes.num_planes);
	for (i = 0; i < DRM_NEPTUNE_MAX_PLANES; i++) {
		layout->pitches[i] = le32_to_cpu(reply.planes.pitches[i]);
		layout->offsets[i] = le32_to_cpu(reply.planes.offsets[i]);
	}

	return neptune_image_check(ndev, layout, *size) ? -EIO : 0;
}

/**
 * neptune_image_choose() - Lay out a new image in the best way that its user accepts
 * @ndev: The device.
 * @layout: Width, height and format; receives the rest.
 * @modifiers: What the user accepts.
 * @count: Entries in @modifiers.
 * @size: Receives the bytes needed.
 *
 * Return: 0, -EOPNOTSUPP if no modifier will do, or another negative errno.
 */
int neptune_image_choose(struct neptune_device *ndev, struct drm_neptune_layout *layout,
			 const u64 *modifiers, unsigned int count, u64 *size)
{
	const struct neptune_formats *formats = ndev->formats;
	struct drm_neptune_layout linear = *layout;
	u64 linear_size;
	unsigned int i;
	int ret;

	/* Whatever can be an image at all can be a linear one. */
	linear.modifier = DRM_FORMAT_MOD_LINEAR;
	ret = neptune_layout_compute(&linear, &linear_size);
	if (ret)
		return ret;

	for (i = 0; i < formats->count; i++) {
		const struct drm_neptune_format *pair = &formats->pairs[i];

		if (pair->format != layout->format ||
		    !neptune_modifier_is_among(pair->modifier, modifiers, count))
			continue;
		if (pair->modifier == DRM_FORMAT_MOD_LINEAR)
			break;

		layout->modifier = pair->modifier;
		if (neptune_format_is_hosts(formats, pair))
			return neptune_image_ask_host(ndev, layout, size);
		if (!neptune_layout_compute(layout, size))
			return 0;
	}

	if (!neptune_modifier_is_among(DRM_FORMAT_MOD_LINEAR, modifiers, count))
		return -EOPNOTSUPP;

	*layout = linear;
	*size = linear_size;

	return 0;
}

/* As neptune_image_check(); and where only the host knows the size, it must be the host's. */
int neptune_image_confirm(struct neptune_device *ndev, const struct drm_neptune_layout *layout,
			  u64 size)
{
	struct drm_neptune_layout hosts = *layout;
	u64 needed;
	int ret;

	ret = neptune_image_check(ndev, layout, size);
	if (ret || neptune_layout_is_exact(layout->modifier) ||
	    !neptune_image_is_hosts(ndev, layout))
		return ret;

	ret = neptune_image_ask_host(ndev, &hosts, &needed);
	if (ret)
		return ret;

	return needed <= size && neptune_image_same_planes(layout, &hosts) ? 0 : -EINVAL;
}

/* May a buffer that has a layout attached be shown as @view? */
bool neptune_image_agrees(const struct drm_neptune_layout *view,
			  const struct drm_neptune_layout *attached)
{
	/* Compositors drop the alpha channel for scanout. */
	if (neptune_format_opaque(view->format) != neptune_format_opaque(attached->format) ||
	    view->modifier != attached->modifier || !neptune_image_same_planes(view, attached))
		return false;

	if (view->modifier == DRM_FORMAT_MOD_LINEAR)
		return view->width <= attached->width && view->height <= attached->height;

	return view->width == attached->width && view->height == attached->height;
}
