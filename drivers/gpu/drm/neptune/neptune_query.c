// SPDX-License-Identifier: GPL-2.0-only
/* DRM_IOCTL_NEPTUNE_DEV_QUERY. */

#include <linux/uaccess.h>

#include "core/neptune_device.h"
#include "core/neptune_limits.h"
#include "core/neptune_log.h"
#include "formats/neptune_format.h"
#include "memory/neptune_window.h"
#include "transport/neptune_capset.h"
#include "neptune_host.h"
#include "neptune_ioctl.h"

static int neptune_query_answer(struct drm_neptune_dev_query *args, const void *answer, u32 size)
{
	if (copy_to_user(u64_to_user_ptr(args->pointer), answer, min(args->size, size)))
		return -EFAULT;

	args->size = size;

	return 0;
}

static int neptune_query_device(struct neptune_device *ndev, struct drm_neptune_dev_query *args)
{
	const struct neptune_formats *formats = ndev->formats;
	struct drm_neptune_device device = {
		.num_scanouts = ndev->num_scanouts,
		.blob_alignment = neptune_blob_alignment(ndev),
		.extension_version = formats->version,
		.resets = READ_ONCE(ndev->resets),
	};

	if (ndev->host.has_3d)
		device.features |= DRM_NEPTUNE_FEATURE_3D;
	if (ndev->host.has_context_init)
		device.features |= DRM_NEPTUNE_FEATURE_CONTEXT_INIT;
	if (ndev->host.has_blob)
		device.features |= DRM_NEPTUNE_FEATURE_BLOB;
	if (ndev->window)
		device.features |= DRM_NEPTUNE_FEATURE_WINDOW;
	if (ndev->host.has_uuid)
		device.features |= DRM_NEPTUNE_FEATURE_CROSS_DEVICE;
	if (ndev->host.has_edid)
		device.features |= DRM_NEPTUNE_FEATURE_EDID;
	if (neptune_formats_are_explicit(ndev))
		device.features |= DRM_NEPTUNE_FEATURE_MODIFIERS;
	if (ndev->host.has_crc)
		device.features |= DRM_NEPTUNE_FEATURE_CRC;
	if (ndev->host.has_images)
		device.features |= DRM_NEPTUNE_FEATURE_IMAGES;

	return neptune_query_answer(args, &device, sizeof(device));
}

static int neptune_query_limits(struct drm_neptune_dev_query *args)
{
	struct drm_neptune_limits limits = {
		.max_bo_size = NEPTUNE_MAX_BO_SIZE,
		.max_queued_bytes = NEPTUNE_MAX_QUEUED_BYTES,
		.max_queued_jobs = NEPTUNE_MAX_QUEUED_JOBS,
		.max_command_size = NEPTUNE_MAX_COMMAND_SIZE,
		.max_submit_jobs = NEPTUNE_MAX_SUBMIT_JOBS,
		.max_submit_bos = NEPTUNE_MAX_SUBMIT_BOS,
		.max_submit_syncs = NEPTUNE_MAX_SUBMIT_SYNCS,
		.max_bos = neptune_limit(&neptune_max_buffers),
		.max_rings = NEPTUNE_MAX_RINGS,
		.max_modifiers = NEPTUNE_MAX_MODIFIERS,
		.job_timeout_ms = neptune_limit(&neptune_job_timeout_ms),
	};

	return neptune_query_answer(args, &limits, sizeof(limits));
}

static int neptune_query_host(struct neptune_device *ndev, struct drm_neptune_dev_query *args)
{
	char __user *answer = u64_to_user_ptr(args->pointer);
	struct drm_neptune_trait trait;
	u32 size = 0;

	while (neptune_host_get_trait(ndev, size / sizeof(trait), &trait)) {
		if (size < args->size &&
		    copy_to_user(answer + size, &trait, umin(args->size - size, sizeof(trait))))
			return -EFAULT;
		size += sizeof(trait);
	}

	args->size = size;

	return 0;
}

int neptune_ioctl_dev_query(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct neptune_device *ndev = to_neptune(drm);
	const struct neptune_formats *formats = ndev->formats;
	const struct neptune_capsets *capsets = ndev->capsets;
	struct drm_neptune_dev_query *args = data;
	struct drm_neptune_window window;

	switch (args->type) {
	case DRM_NEPTUNE_QUERY_DEVICE:
		return neptune_query_device(ndev, args);
	case DRM_NEPTUNE_QUERY_LIMITS:
		return neptune_query_limits(args);
	case DRM_NEPTUNE_QUERY_CAPSETS:
		return neptune_query_answer(args, capsets->info,
					    capsets->count * sizeof(*capsets->info));
	case DRM_NEPTUNE_QUERY_WINDOW:
		neptune_window_usage(ndev, &window);
		return neptune_query_answer(args, &window, sizeof(window));
	case DRM_NEPTUNE_QUERY_FORMATS:
		if (!neptune_formats_are_explicit(ndev))
			return neptune_query_answer(args, formats->pairs, 0);
		return neptune_query_answer(args, formats->pairs,
					    formats->count * sizeof(*formats->pairs));
	case DRM_NEPTUNE_QUERY_HOST:
		return neptune_query_host(ndev, args);
	default:
		return neptune_refuse(drm, EINVAL, "unknown query %u\n", args->type);
	}
}
