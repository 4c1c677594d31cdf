// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: flip COUNT
 *
 * Flips between two blobs in the preferred mode. Once the timing has settled, it
 * prints the nanoseconds and the vblanks that so many flips take, by their events.
 */
#include <drm_fourcc.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>
#include <xf86drm.h>

#include "must.h"
#include "neptune_drm.h"
#include "output.h"

#define SETTLING_FLIPS	120

static uint32_t show_new_blob(const struct output *output)
{
	uint32_t pitch = output->mode.hdisplay * sizeof(uint32_t);
	struct drm_neptune_bo_create create = {
		.memory = DRM_NEPTUNE_BO_GUEST,
		.flags = DRM_NEPTUNE_BO_SHAREABLE,
		.size = pitch * output->mode.vdisplay,
	};
	int dmabuf;

	MUST(drmIoctl(output->fd, DRM_IOCTL_NEPTUNE_BO_CREATE, &create));
	MUST(drmPrimeHandleToFD(output->fd, create.handle, 0, &dmabuf));
	return output_show(output, dmabuf, pitch);
}

/* Returns the last event. */
static struct drm_event_vblank flip(const struct output *output, const uint32_t fbs[2], int count)
{
	struct drm_event_vblank event = {};

	while (count--) {
		MUST(drmModePageFlip(output->fd, output->crtc, fbs[count % 2],
				     DRM_MODE_PAGE_FLIP_EVENT, NULL));
		MUST(read(output->fd, &event, sizeof(event)));
	}
	return event;
}

static int64_t time_ns(const struct drm_event_vblank *event)
{
	return (event->tv_sec * INT64_C(1000000) + event->tv_usec) * 1000;
}

int main(int argc, char **argv)
{
	struct drm_event_vblank first, last;
	struct output output;
	uint32_t fbs[2];

	if (argc != 2)
		errx(2, "usage: flip COUNT");

	output_open(&output, "/dev/dri/card0");
	fbs[0] = show_new_blob(&output);
	fbs[1] = show_new_blob(&output);
	first = flip(&output, fbs, SETTLING_FLIPS);
	last = flip(&output, fbs, atoi(argv[1]));
	printf("%" PRId64 " %u\n", time_ns(&last) - time_ns(&first),
	       last.sequence - first.sequence);
	fflush(stdout);
	return pause();
}
