// SPDX-License-Identifier: GPL-2.0-only
/*
 * A preload that shows neptune-info a capset 7 which is not Neptune's. With
 * CAPSET_7=empty it has no contents, as crosvm's Magma; otherwise it has those of
 * the reference host's plain capset.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include <virtgpu_drm.h>
#include <xf86drm.h>

#define CAPSET_NEPTUNE	7
#define CAPSET_PLAIN	28

int drmIoctl(int fd, unsigned long request, void *arg)
{
	struct drm_virtgpu_get_caps *caps = arg;

	if (request == DRM_IOCTL_VIRTGPU_GET_CAPS && caps->cap_set_id == CAPSET_NEPTUNE) {
		if (!strcmp(getenv("CAPSET_7") ?: "", "empty"))
			return 0;
		caps->cap_set_id = CAPSET_PLAIN;
	}
	return ioctl(fd, request, arg);
}
