// SPDX-License-Identifier: GPL-2.0-only
#include "frame.h"
#include "scene.h"

#define PICTURE		"build/clients/picture"
#define SCREENSHOT	"/run/screenshot.ppm"
#define CARDS_A_CASE	8
/* The card repeats after so many pixels. */
#define CARD_PERIOD	4096

struct screen open_screen(void)
{
	struct screen screen = screen_of(virtgpu_open_primary());
	drmModePlaneRes *planes;

	do_or_die(drmSetClientCap(screen.fd, DRM_CLIENT_CAP_ATOMIC, 1));
	do_or_die(drmSetClientCap(screen.fd, DRM_CLIENT_CAP_CURSOR_PLANE_HOTSPOT, 1));
	planes = drmModeGetPlaneResources(screen.fd);
	igt_assert(planes && planes->count_planes == 2);
	return screen;
}

uint32_t card_colour(int card, int x, int y)
{
	return card_pixel(x + card, y);
}

static uint32_t pack(uint32_t colour, uint32_t format)
{
	bool bgr = format == DRM_FORMAT_XBGR8888 || format == DRM_FORMAT_ABGR8888;
	bool alpha = format == DRM_FORMAT_ARGB8888 || format == DRM_FORMAT_ABGR8888;

	igt_assert_f(bgr || alpha || format == DRM_FORMAT_XRGB8888, "cannot draw in %.4s\n",
		     (char *)&format);
	if (bgr)
		colour = rgb(blue(colour), green(colour), red(colour));
	return alpha ? 0xff000000 | colour : colour;
}

static uint32_t virgl_format(uint32_t format)
{
	switch (format) {
	case DRM_FORMAT_ARGB8888:
		return FORMAT_B8G8R8A8;
	case DRM_FORMAT_XBGR8888:
		return FORMAT_R8G8B8X8;
	case DRM_FORMAT_ABGR8888:
		return FORMAT_R8G8B8A8;
	default:
		return FORMAT_B8G8R8X8;
	}
}

void frame_draw(struct frame *frame)
{
	char *memory = virtgpu_map(&frame->buffer);
	static int drawn;

	frame->card = (getpid() * CARDS_A_CASE + drawn++) % CARD_PERIOD;
	for (int y = 0; y < frame->height; y++) {
		uint32_t *row = (uint32_t *)(memory + y * frame->pitch);

		for (int x = 0; x < frame->width; x++)
			row[x] = pack(card_colour(frame->card, x, y), frame->format);
	}
	neptune_munmap(memory);
	if (frame->kind == RESOURCE)
		virtgpu_upload(&frame->buffer, frame->width, frame->height);
}

void frame_add_fb(struct frame *frame)
{
	struct drm_neptune_layout layout = {
		.modifier = DRM_FORMAT_MOD_INVALID,
		.width = frame->width,
		.height = frame->height,
		.format = frame->format,
		.num_planes = 1,
		.pitches = { frame->pitch },
	};

	frame->fb = framebuffer_add(frame->buffer.fd, frame->buffer.handle, &layout);
}

struct frame frame_create(const struct screen *screen, enum kind kind, int width, int height,
			  uint32_t format)
{
	struct frame frame = { .width = width, .height = height, .format = format, .kind = kind };

	frame.pitch = width * 4;
	if (kind == DUMB)
		frame.buffer = virtgpu_dumb(screen->fd, width, height, 32, &frame.pitch);
	else
		frame.buffer = create_texture(screen->fd, width, height, virgl_format(format));
	frame_draw(&frame);
	frame_add_fb(&frame);
	return frame;
}

struct frame frame_for_screen(const struct screen *screen, enum kind kind)
{
	return frame_create(screen, kind, screen->mode.hdisplay, screen->mode.vdisplay,
			    DRM_FORMAT_XRGB8888);
}

static void await_command(const char *command)
{
	char *quiet;

	/* The reference host runs no virgl and has no window. It only records commands. */
	if (!strcmp(getenv("NEPTUNE_DEVICE") ?: "", "ref"))
		return;

	checked(asprintf(&quiet, "exec 2>/dev/null; %s", command));
	/* One more try shows what is wrong. */
	igt_assert_f(poll_until(!system(quiet), PATIENCE_MS) || !system(command),
		     "the host shows something else\n");
}

void expect_card(int width, int height, int card)
{
	char *command;

	checked(asprintf(&command, "vmctl screenshot %s && %s check %dx%d card:%d <%s", SCREENSHOT,
			 PICTURE, width, height, card, SCREENSHOT));
	await_command(command);
}

void expect_shown(const struct frame *frame)
{
	expect_card(frame->width, frame->height, frame->card);
}

/* Only QEMU's window has a cursor, which x-cursor keeps in the file $CURSOR. */
void expect_cursor(const struct frame *frame)
{
	char *command;

	checked(asprintf(&command, "%s check %dx%d card:%d <\"$CURSOR\"", PICTURE, frame->width,
			 frame->height, frame->card));
	await_command(command);
}
