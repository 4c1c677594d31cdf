// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: flip COUNT
 *
 * Flips between two blobs in the preferred mode. Once the timing has settled, it
 * prints the nanoseconds and the vblanks that so many flips take, by their events.
 */
#include "screen.h"
#include "must.h"

#define SETTLING_FLIPS	120

static uint32_t show_new_blob(const struct screen *screen)
{
	uint32_t pitch = screen->mode.hdisplay * sizeof(uint32_t);
	struct bo bo;

	igt_assert_eq(__bo_create(screen->fd, DRM_NEPTUNE_BO_GUEST, DRM_NEPTUNE_BO_SHAREABLE,
				  pitch * screen->mode.vdisplay, &bo), 0);
	return screen_set_dmabuf(screen, bo_export(&bo), pitch);
}

/* Returns the last event. */
static struct drm_event_vblank flip(const struct screen *screen, const uint32_t fbs[2], int count)
{
	struct drm_event_vblank event = {};

	while (count--) {
		screen_flip(screen, fbs[count % 2]);
		event = screen_wait_flip(screen);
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
	struct screen screen;
	uint32_t fbs[2];

	if (argc != 2)
		errx(2, "usage: flip COUNT");

	screen = screen_of(neptune_open_primary());
	fbs[0] = show_new_blob(&screen);
	fbs[1] = show_new_blob(&screen);
	first = flip(&screen, fbs, SETTLING_FLIPS);
	last = flip(&screen, fbs, atoi(argv[1]));
	printf("%" PRId64 " %u\n", time_ns(&last) - time_ns(&first),
	       last.sequence - first.sequence);
	fflush(stdout);
	return pause();
}
