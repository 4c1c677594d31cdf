// SPDX-License-Identifier: GPL-2.0-only
#include <linux/fb.h>
#include <poll.h>
#include <sys/ioctl.h>

#include "screen.h"

/* The pixel that is looked at: clear of the console's cursor. */
#define PROBE_X		300
#define PROBE_Y		200
#define REFRESH_HZ	60
#define DEPTH		24
#define BPP		32

struct screen screen_open(void)
{
	struct screen screen = { .fd = neptune_open_primary() };
	drmModeRes *resources = drmModeGetResources(screen.fd);

	igt_device_set_master(screen.fd);
	igt_assert(resources && resources->count_crtcs && resources->count_connectors);
	screen.crtc = resources->crtcs[0];
	screen.connector = resources->connectors[0];
	drmModeFreeResources(resources);
	return screen;
}

drmModeModeInfo screen_mode(void)
{
	return (drmModeModeInfo){
		.clock = SCREEN_WIDTH * SCREEN_HEIGHT * REFRESH_HZ / 1000,
		.hdisplay = SCREEN_WIDTH,
		.hsync_start = SCREEN_WIDTH,
		.hsync_end = SCREEN_WIDTH,
		.htotal = SCREEN_WIDTH,
		.vdisplay = SCREEN_HEIGHT,
		.vsync_start = SCREEN_HEIGHT,
		.vsync_end = SCREEN_HEIGHT,
		.vtotal = SCREEN_HEIGHT,
	};
}

uint32_t screen_framebuffer(const struct screen *screen, uint32_t colour)
{
	uint32_t handle, pitch, framebuffer;
	uint64_t size, offset;
	void *map;

	igt_assert_eq(drmModeCreateDumbBuffer(screen->fd, SCREEN_WIDTH, SCREEN_HEIGHT, BPP, 0,
					      &handle, &pitch, &size), 0);
	igt_assert_eq(drmModeMapDumbBuffer(screen->fd, handle, &offset), 0);
	map = neptune_mmap(screen->fd, offset, size);
	fill_words(map, size, colour);
	neptune_munmap(map);
	igt_assert_eq(drmModeAddFB(screen->fd, SCREEN_WIDTH, SCREEN_HEIGHT, DEPTH, BPP, pitch,
				   handle, &framebuffer), 0);
	return framebuffer;
}

int __screen_set(const struct screen *screen, uint32_t framebuffer)
{
	drmModeModeInfo mode = screen_mode();
	uint32_t connector = screen->connector;

	return drmModeSetCrtc(screen->fd, screen->crtc, framebuffer, 0, 0, &connector, 1, &mode);
}

uint32_t screen_show(const struct screen *screen, uint32_t colour)
{
	uint32_t framebuffer = screen_framebuffer(screen, colour);

	igt_assert_eq(__screen_set(screen, framebuffer), 0);
	screen_expect(colour);
	return framebuffer;
}

void screen_flip(const struct screen *screen, uint32_t framebuffer)
{
	igt_assert_eq(drmModePageFlip(screen->fd, screen->crtc, framebuffer,
				      DRM_MODE_PAGE_FLIP_EVENT, NULL), 0);
}

void screen_wait_flip(const struct screen *screen)
{
	struct pollfd readable = { .fd = screen->fd, .events = POLLIN };
	struct drm_event_vblank event;

	igt_assert_f(poll(&readable, 1, PATIENCE_MS) == 1, "no flip event\n");
	igt_assert_eq(read(screen->fd, &event, sizeof(event)), sizeof(event));
	igt_assert_eq(event.base.type, DRM_EVENT_FLIP_COMPLETE);
}

void console_paint(uint32_t colour)
{
	struct fb_fix_screeninfo info;
	int fd;

	wait_until((fd = open("/dev/fb0", O_RDWR | O_CLOEXEC)) >= 0);
	igt_assert_eq(ioctl(fd, FBIOGET_FSCREENINFO, &info), 0);
	igt_assert_eq(pwrite(fd, &colour, sizeof(colour),
			     PROBE_Y * info.line_length + PROBE_X * sizeof(colour)),
		      sizeof(colour));
	close(fd);
}

static int64_t qemu_pixel(void)
{
	unsigned int colour;
	char command[64];
	FILE *answer;
	bool found;

	snprintf(command, sizeof(command), "vmctl pixel %d %d", PROBE_X, PROBE_Y);
	answer = popen(command, "re");
	igt_assert(answer);
	found = fscanf(answer, "%x", &colour) == 1;
	return !pclose(answer) && found ? (int64_t)colour : -1;
}

static int64_t shown_colour(void)
{
	return host_present() ? hostctl_get("value", "pixel 0 %d %d", PROBE_X, PROBE_Y) :
				qemu_pixel();
}

void screen_expect(uint32_t colour)
{
	igt_assert_f(poll_until(shown_colour() == colour, PATIENCE_MS),
		     "the host shows %#" PRIx64 ", not %#x\n", shown_colour(), colour);
}
