// SPDX-License-Identifier: GPL-2.0-only
/* Cursors, as QEMU's window shows them. */
#include "screen.h"

#define SIDE	64

static struct screen screen;

static struct frame create_cursor(enum kind kind, int side)
{
	struct frame background, cursor;

	screen_open(&screen);
	cursor = frame_create(&screen, kind, side, side, DRM_FORMAT_ARGB8888);
	background = frame_for_screen(&screen, DUMB);
	set_crtc(&screen, &background, 0);
	/* The in-tree driver lets a cursor overtake the upload of its pixels. */
	if (kind == RESOURCE)
		expect_shown(&background);
	return cursor;
}

static void set_legacy(const struct frame *cursor)
{
	MUST(drmModeSetCursor2(screen.fd, screen.output.crtc, cursor->buffer.handle, cursor->width,
			       cursor->height, 5, 7));
}

static void set_atomic(const struct frame *cursor, int x, int y)
{
	const struct {
		const char *name;
		int64_t value;
	} properties[] = {
		{ "FB_ID", cursor->fb }, { "CRTC_ID", screen.output.crtc },
		{ "CRTC_X", x }, { "CRTC_Y", y }, { "CRTC_W", SIDE }, { "CRTC_H", SIDE },
		{ "SRC_W", SIDE << 16 }, { "SRC_H", SIDE << 16 },
		{ "HOTSPOT_X", 5 }, { "HOTSPOT_Y", 7 },
	};
	drmModeAtomicReq *request = drmModeAtomicAlloc();

	for (size_t i = 0; i < ARRAY_SIZE(properties); i++)
		property_add(&screen, request, screen.cursor, properties[i].name,
			     properties[i].value);
	MUST(drmModeAtomicCommit(screen.fd, request, 0, NULL));
}

CASE(cursor_legacy, ANY)
{
	struct frame cursor = create_cursor(DUMB, SIDE);

	set_legacy(&cursor);
	MUST(drmModeMoveCursor(screen.fd, screen.output.crtc, 100, 50));
	expect_cursor(&cursor);

	frame_draw(&cursor);
	set_legacy(&cursor);
	MUST(drmModeMoveCursor(screen.fd, screen.output.crtc, -10, screen.height - 10));
	expect_cursor(&cursor);

	/* The window keeps the image of a hidden cursor. */
	MUST(drmModeSetCursor(screen.fd, screen.output.crtc, 0, 0, 0));
}

CASE(cursor_atomic, ANY)
{
	struct frame first = create_cursor(DUMB, SIDE);
	struct frame second = frame_create(&screen, DUMB, SIDE, SIDE, DRM_FORMAT_ARGB8888);

	set_atomic(&first, -10, -10);
	expect_cursor(&first);
	set_atomic(&second, 5000, 5000);
	set_atomic(&second, 20, 30);
	expect_cursor(&second);
}

CASE(cursor_of_2d_resource, ONLY_2D)
{
	struct frame cursor = create_cursor(RESOURCE, SIDE);

	set_legacy(&cursor);
	expect_cursor(&cursor);
}

/* The host lays a texture out, so the framebuffer's pitch means nothing. */
static void cursor_of_texture(long pitch)
{
	struct frame cursor = create_cursor(RESOURCE, SIDE);

	cursor.buffer = create_resource(screen.fd, (struct drm_virtgpu_resource_create){
		.target = TARGET_2D,
		.format = FORMAT_B8G8R8A8,
		.bind = BIND_RENDER_TARGET,
		.width = SIDE,
		.height = SIDE,
		.flags = RESOURCE_Y_0_TOP,
		.size = SIDE * pitch,
	});
	frame_draw(&cursor);
	cursor.buffer.pitch = pitch;
	frame_add_fb(&cursor);
	set_atomic(&cursor, 0, 0);
	expect_cursor(&cursor);
}

VARIANT(cursor_of_texture, _with_tight_pitch, VIRGL, SIDE * 4)
VARIANT(cursor_of_texture, _with_wide_pitch, VIRGL, SIDE * 8)
