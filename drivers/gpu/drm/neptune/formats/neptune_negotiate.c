// SPDX-License-Identifier: GPL-2.0-only
/* Agreeing on a layout with the host: the arithmetic of neptune_layout.c, and the host's word. */

#include <linux/string.h>

#include <drm/drm_fourcc.h>

#include "core/neptune_device.h"
#include "core/neptune_log.h"
#include "formats/neptune_format.h"
#include "formats/neptune_layout.h"
#include "formats/neptune_negotiate.h"
#include "transport/neptune_cmd.h"
#include "transport/neptune_queue.h"
#include "transport/neptune_request.h"

static bool neptune_layout_is_hosts(struct neptune_device *ndev,
				    const struct drm_neptune_layout *layout)
{
	return neptune_format_is_hosts(ndev->formats,
				       neptune_format_find(ndev->formats, layout->format,
							   layout->modifier));
}

static bool neptune_layout_same_planes(const struct drm_neptune_layout *a,
				       const struct drm_neptune_layout *b)
{
	return a->num_planes == b->num_planes &&
	       !memcmp(a->pitches, b->pitches, sizeof(a->pitches)) &&
	       !memcmp(a->offsets, b->offsets, sizeof(a->offsets));
}

/* Does a layout obey its modifier, as far as the guest can tell, and fit in @size bytes? */
int neptune_layout_validate(struct neptune_device *ndev, const struct drm_neptune_layout *layout,
			    u64 size)
{
	const struct drm_neptune_format *pair;

	pair = neptune_format_find(ndev->formats, layout->format, layout->modifier);
	if (pair && pair->num_planes != layout->num_planes)
		return neptune_refuse(&ndev->drm, EINVAL, "the pair has %u planes\n",
				      pair->num_planes);
	if (neptune_layout_check(layout, size))
		return neptune_refuse(&ndev->drm, EINVAL,
				      "the layout breaks its modifier's rules or leaves %llu bytes\n",
				      size);

	return 0;
}

/* Fills in the planes of @layout. */
static int neptune_layout_ask_host(struct neptune_device *ndev, struct drm_neptune_layout *layout,
				   u64 *size)
{
	struct virtio_neptune_resp_layout reply;
	struct neptune_rpc *rpc __free(neptune_rpc) = neptune_rpc_alloc(sizeof(reply));
	unsigned int i;
	int ret;

	if (!rpc)
		return -ENOMEM;

	neptune_cmd_get_layout(&rpc->req, layout, neptune_rpc_reply(rpc));
	rpc->req.may_fail = true;
	ret = neptune_queue_run_rpc(ndev->control, rpc, MAX_SCHEDULE_TIMEOUT);
	if (ret)
		return neptune_refuse(&ndev->drm, -ret, "the host has no layout for %#llx\n",
				      layout->modifier);

	memcpy(&reply, neptune_rpc_reply(rpc), sizeof(reply));
	*size = le64_to_cpu(reply.size);
	layout->num_planes = le32_to_cpu(reply.planes.num_planes);
	for (i = 0; i < DRM_NEPTUNE_MAX_PLANES; i++) {
		layout->pitches[i] = le32_to_cpu(reply.planes.pitches[i]);
		layout->offsets[i] = le32_to_cpu(reply.planes.offsets[i]);
	}

	if (neptune_layout_validate(ndev, layout, *size))
		return neptune_refuse(&ndev->drm, EIO, "the host's layout is wrong\n");

	return 0;
}

/**
 * neptune_layout_choose() - Lay out a new image in the best way that its user accepts
 * @ndev: The device.
 * @layout: Width, height and format; receives the rest.
 * @modifiers: What the user accepts.
 * @count: Entries in @modifiers.
 * @size: Receives the bytes needed.
 *
 * Return: 0, -EOPNOTSUPP if no modifier will do, or another negative errno.
 */
int neptune_layout_choose(struct neptune_device *ndev, struct drm_neptune_layout *layout,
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
		return neptune_refuse(&ndev->drm, -ret, "bad format or size\n");

	for (i = 0; i < formats->count; i++) {
		const struct drm_neptune_format *pair = &formats->pairs[i];

		if (pair->format != layout->format ||
		    !neptune_modifier_is_among(pair->modifier, modifiers, count))
			continue;
		if (pair->modifier == DRM_FORMAT_MOD_LINEAR)
			break;

		layout->modifier = pair->modifier;
		if (neptune_format_is_hosts(formats, pair)) {
			/* EINVAL says that the host cannot show this pair at this size. */
			ret = neptune_layout_ask_host(ndev, layout, size);
			if (ret != -EINVAL)
				return ret;
		} else if (!neptune_layout_compute(layout, size)) {
			return 0;
		}
	}

	if (!neptune_modifier_is_among(DRM_FORMAT_MOD_LINEAR, modifiers, count))
		return neptune_refuse(&ndev->drm, EOPNOTSUPP, "none of the modifiers will do\n");

	*layout = linear;
	*size = linear_size;

	return 0;
}

/* As neptune_layout_validate(); and where only the host knows the size, it must be the host's. */
int neptune_layout_confirm(struct neptune_device *ndev, const struct drm_neptune_layout *layout,
			   u64 size)
{
	struct drm_neptune_layout hosts = *layout;
	u64 needed;
	int ret;

	ret = neptune_layout_validate(ndev, layout, size);
	if (ret || neptune_layout_is_exact(layout->modifier) ||
	    !neptune_layout_is_hosts(ndev, layout))
		return ret;

	ret = neptune_layout_ask_host(ndev, &hosts, &needed);
	if (ret)
		return ret;
	if (needed > size || !neptune_layout_same_planes(layout, &hosts))
		return neptune_refuse(&ndev->drm, EINVAL, "the layout is not the host's\n");

	return 0;
}

/* May a buffer that has a layout attached be shown as @layout? */
bool neptune_layout_agrees(const struct drm_neptune_layout *layout,
			   const struct drm_neptune_layout *attached)
{
	/* Compositors drop the alpha channel for scanout. */
	if (neptune_format_opaque(layout->format) != neptune_format_opaque(attached->format) ||
	    layout->modifier != attached->modifier || !neptune_layout_same_planes(layout, attached))
		return false;

	if (layout->modifier == DRM_FORMAT_MOD_LINEAR)
		return layout->width <= attached->width && layout->height <= attached->height;

	return layout->width == attached->width && layout->height == attached->height;
}
