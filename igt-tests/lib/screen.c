// SPDX-License-Identifier: GPL-2.0-only
#include <linux/fb.h>
#include <sys/ioctl.h>

#include "image.h"
#include "screen.h"
#include "virtgpu.h"

/* The pixel that is looked at: clear of the console's cursor. */
#define PROBE_X		300
#define PROBE_Y		200
#define REFRESH_HZ	60
#define BPP		32

/* Blanking that makes the pixel clock a whole number of kHz. */
#define HTOTAL_STEP	100
#define VTOTAL_STEP	10

struct screen screen_of(int fd)
{
	drmModeRes *resources = drmModeGetResources(fd);
	struct screen screen = { .fd = fd };

	igt_assert(resources);
	for (int i = 0; i < resources->count_connectors && !screen.crtc; i++) {
		drmModeConnector *connector = drmModeGetConnector(fd, resources->connectors[i]);

		igt_assert(connector);
		if (connector->connection == DRM_MODE_CONNECTED && connector->count_modes) {
			drmModeEncoder *encoder = drmModeGetEncoder(fd, connector->encoders[0]);

			igt_assert(encoder && encoder->possible_crtcs);
			screen.crtc = resources->crtcs[__builtin_ctz(encoder->possible_crtcs)];
			screen.connector = connector->connector_id;
			screen.mode = connector->modes[0];
			drmModeFreeEncoder(encoder);
		}
		drmModeFreeConnector(connector);
	}
	drmModeFreeResources(resources);
	igt_assert_f(screen.crtc, "no output is connected\n");
	return screen;
}

struct screen screen_open(void)
{
	struct screen screen = { .fd = neptune_open_primary(), .mode = screen_mode() };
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

drmModeModeInfo display_mode(uint32_t width, uint32_t height, uint32_t hz)
{
	drmModeModeInfo mode = {
		.hdisplay = width,
		.hsync_start = width + 1,
		.hsync_end = width + 2,
		.htotal = (width / HTOTAL_STEP + 2) * HTOTAL_STEP,
		.vdisplay = height,
		.vsync_start = height + 1,
		.vsync_end = height + 2,
		.vtotal = (height / VTOTAL_STEP + 2) * VTOTAL_STEP,
		.vrefresh = hz,
	};

	mode.clock = mode.htotal * mode.vtotal / 1000 * hz;
	return mode;
}

int __framebuffer_add(int fd, uint32_t handle, const struct drm_neptune_layout *layout,
		      uint32_t *framebuffer)
{
	bool explicit = layout->modifier != DRM_FORMAT_MOD_INVALID;
	struct drm_mode_fb_cmd2 args = {
		.width = layout->width,
		.height = layout->height,
		.pixel_format = layout->format,
		.flags = explicit ? DRM_MODE_FB_MODIFIERS : 0,
	};
	int error;

	for (uint32_t i = 0; i < layout->num_planes; i++) {
		args.handles[i] = handle;
		args.pitches[i] = layout->pitches[i];
		args.offsets[i] = layout->offsets[i];
		args.modifier[i] = explicit ? layout->modifier : 0;
	}
	error = __neptune_ioctl(fd, DRM_IOCTL_MODE_ADDFB2, &args);
	*framebuffer = args.fb_id;
	return error;
}

uint32_t framebuffer_add(int fd, uint32_t handle, const struct drm_neptune_layout *layout)
{
	uint32_t framebuffer;

	igt_assert_eq(__framebuffer_add(fd, handle, layout, &framebuffer), 0);
	return framebuffer;
}

uint32_t screen_add(const struct screen *screen, uint32_t handle, uint32_t format, uint32_t pitch)
{
	struct drm_neptune_layout layout = packed_layout(format, screen->mode.hdisplay,
							 screen->mode.vdisplay);

	layout.pitches[0] = pitch;
	return framebuffer_add(screen->fd, handle, &layout);
}

uint32_t screen_framebuffer(const struct screen *screen, uint32_t colour)
{
	const drmModeModeInfo *mode = &screen->mode;
	uint32_t pitch;
	struct bo bo = virtgpu_dumb(screen->fd, mode->hdisplay, mode->vdisplay, BPP, &pitch);
	void *map = virtgpu_map_dumb(&bo);

	fill_words(map, bo.size, colour);
	neptune_munmap(map);
	return screen_add(screen, bo.handle, DRM_FORMAT_XRGB8888, pitch);
}

int __screen_set(const struct screen *screen, uint32_t framebuffer)
{
	drmModeModeInfo mode = screen->mode;
	uint32_t connector = screen->connector;

	return drmModeSetCrtc(screen->fd, screen->crtc, framebuffer, 0, 0, &connector, 1, &mode);
}

void screen_set(const struct screen *screen, uint32_t framebuffer)
{
	igt_assert_eq(__screen_set(screen, framebuffer), 0);
}

uint32_t screen_set_dmabuf(const struct screen *screen, int dmabuf, uint32_t pitch)
{
	uint32_t handle = prime_fd_to_handle(screen->fd, dmabuf);
	uint32_t framebuffer = screen_add(screen, handle, DRM_FORMAT_XRGB8888, pitch);

	gem_close(screen->fd, handle);
	screen_set(screen, framebuffer);
	return framebuffer;
}

uint32_t screen_show(const struct screen *screen, uint32_t colour)
{
	uint32_t framebuffer = screen_framebuffer(screen, colour);

	screen_set(screen, framebuffer);
	screen_expect(colour);
	return framebuffer;
}

void screen_flip(const struct screen *screen, uint32_t framebuffer)
{
	igt_assert_eq(drmModePageFlip(screen->fd, screen->crtc, framebuffer,
				      DRM_MODE_PAGE_FLIP_EVENT, NULL), 0);
}

struct drm_event_vblank flip_event_read(int fd)
{
	struct drm_event_vblank event;

	igt_assert_f(is_readable(fd, PATIENCE_MS), "no flip event\n");
	igt_assert_eq(read(fd, &event, sizeof(event)), sizeof(event));
	igt_assert_eq(event.base.type, DRM_EVENT_FLIP_COMPLETE);
	return event;
}

struct drm_event_vblank screen_wait_flip(const struct screen *screen)
{
	struct drm_event_vblank event = flip_event_read(screen->fd);

	igt_assert_eq_u32(event.crtc_id, screen->crtc);
	return event;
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
