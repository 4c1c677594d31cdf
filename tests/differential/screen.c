// SPDX-License-Identifier: GPL-2.0-only
#include "scene.h"
#include "screen.h"

#define PICTURE		"build/clients/picture"
#define SCREENSHOT	"/run/screenshot.ppm"
#define CARDS_A_CASE	8
/* The card repeats after so many pixels. */
#define CARD_PERIOD	4096

static drmModePropertyRes *find_property(int fd, uint32_t object, const char *name, uint64_t *value)
{
	drmModeObjectProperties *all = drmModeObjectGetProperties(fd, object, DRM_MODE_OBJECT_ANY);

	EXPECT(all);
	for (uint32_t i = 0; i < all->count_props; i++) {
		drmModePropertyRes *property = drmModeGetProperty(fd, all->props[i]);

		*value = all->prop_values[i];
		if (property && !strcmp(property->name, name))
			return property;
	}
	errx(EXIT_FAILURE, "object %u has no property %s", object, name);
}

uint32_t property_id(const struct screen *screen, uint32_t object, const char *name)
{
	uint64_t value;

	return find_property(screen->fd, object, name, &value)->prop_id;
}

void property_add(const struct screen *screen, drmModeAtomicReq *request, uint32_t object,
		  const char *name, uint64_t value)
{
	MUST(drmModeAtomicAddProperty(request, object, property_id(screen, object, name), value));
}

void screen_open(struct screen *screen)
{
	drmModePlaneRes *planes;
	uint64_t type;

	output_open(&screen->output, PRIMARY_NODE);
	screen->fd = screen->output.fd;
	screen->width = screen->output.mode.hdisplay;
	screen->height = screen->output.mode.vdisplay;

	MUST(drmSetClientCap(screen->fd, DRM_CLIENT_CAP_ATOMIC, 1));
	MUST(drmSetClientCap(screen->fd, DRM_CLIENT_CAP_CURSOR_PLANE_HOTSPOT, 1));
	planes = drmModeGetPlaneResources(screen->fd);
	EXPECT(planes && planes->count_planes == 2);
	find_property(screen->fd, planes->planes[0], "type", &type);
	screen->primary = planes->planes[type != DRM_PLANE_TYPE_PRIMARY];
	screen->cursor = planes->planes[type == DRM_PLANE_TYPE_PRIMARY];
}

static uint32_t pack(uint32_t colour, uint32_t format)
{
	switch (format) {
	case DRM_FORMAT_XRGB8888:
		return colour;
	case DRM_FORMAT_ARGB8888:
		return 0xff000000 | colour;
	case DRM_FORMAT_XBGR8888:
		return rgb(blue(colour), green(colour), red(colour));
	case DRM_FORMAT_ABGR8888:
		return 0xff000000 | rgb(blue(colour), green(colour), red(colour));
	default:
		errx(EXIT_FAILURE, "cannot draw in %.4s", (char *)&format);
	}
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
	char *memory = map(&frame->buffer);
	static int drawn;

	frame->card = (getpid() * CARDS_A_CASE + drawn++) % CARD_PERIOD;
	for (int y = 0; y < frame->height; y++) {
		uint32_t *row = (uint32_t *)(memory + frame->offset + y * frame->buffer.pitch);

		for (int x = 0; x < frame->width; x++)
			row[x] = pack(card_pixel(x + frame->card, y), frame->format);
	}
	MUST(munmap(memory, frame->buffer.size));
	if (frame->kind == RESOURCE)
		upload(&frame->buffer, frame->width, frame->height);
}

void frame_add_fb(struct frame *frame)
{
	uint32_t handles[4] = { frame->buffer.handle }, pitches[4] = { frame->buffer.pitch };
	uint32_t offsets[4] = { frame->offset };

	MUST(drmModeAddFB2(frame->buffer.fd, frame->width, frame->height, frame->format, handles,
			   pitches, offsets, &frame->fb, 0));
}

struct frame frame_create(const struct screen *screen, enum kind kind, int width, int height,
			  uint32_t format)
{
	struct frame frame = { .width = width, .height = height, .format = format, .kind = kind };

	if (kind == DUMB)
		frame.buffer = create_dumb(screen->fd, width, height);
	else
		frame.buffer = create_texture(screen->fd, width, height, virgl_format(format));
	frame_draw(&frame);
	frame_add_fb(&frame);
	return frame;
}

struct frame frame_for_screen(const struct screen *screen, enum kind kind)
{
	return frame_create(screen, kind, screen->width, screen->height, DRM_FORMAT_XRGB8888);
}

void set_crtc(struct screen *screen, const struct frame *frame, int x)
{
	struct output *output = &screen->output;

	MUST(drmModeSetCrtc(screen->fd, output->crtc, frame->fb, x, 0, &output->connector, 1,
			    &output->mode));
}

void flip(const struct screen *screen, const struct frame *frame)
{
	MUST(drmModePageFlip(screen->fd, screen->output.crtc, frame->fb, DRM_MODE_PAGE_FLIP_EVENT,
			     NULL));
}

void await_flip(const struct screen *screen)
{
	struct drm_event_vblank event;

	EXPECT(is_readable(screen->fd, PATIENCE_MS));
	EXPECT(read(screen->fd, &event, sizeof(event)) == sizeof(event));
	EXPECT(event.base.type == DRM_EVENT_FLIP_COMPLETE && event.crtc_id == screen->output.crtc);
}

static void await_command(const char *command)
{
	long deadline = now_ms() + PATIENCE_MS;
	char *quiet;

	MUST(asprintf(&quiet, "exec 2>/dev/null; %s", command));
	while (now_ms() < deadline) {
		if (!system(quiet))
			return;
		usleep(50000);
	}
	if (system(command))
		errx(EXIT_FAILURE, "the host shows something else");
}

void expect_card(int width, int height, int card)
{
	char *command;

	MUST(asprintf(&command, "vmctl screenshot %s && %s check %dx%d card:%d <%s", SCREENSHOT,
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

	MUST(asprintf(&command, "%s check %dx%d card:%d <\"$CURSOR\"", PICTURE, frame->width,
		      frame->height, frame->card));
	await_command(command);
}
