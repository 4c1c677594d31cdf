// SPDX-License-Identifier: GPL-2.0-only
/* Cursors, as QEMU's window shows them. */
#include "frame.h"
#include "kms.h"

#define SIDE	64

static struct screen screen;
static struct head *head;

static struct frame create_cursor(enum kind kind, int side)
{
	struct frame background, cursor;

	screen = open_screen();
	head = kms_of(screen.fd)->heads;
	cursor = frame_create(&screen, kind, side, side, DRM_FORMAT_ARGB8888);
	background = frame_for_screen(&screen, DUMB);
	screen_set(&screen, background.fb);
	/* The in-tree driver lets a cursor overtake the upload of its pixels. */
	if (kind == RESOURCE)
		expect_shown(&background);
	return cursor;
}

static void set_legacy(const struct frame *cursor)
{
	do_or_die(drmModeSetCursor2(screen.fd, screen.crtc, cursor->buffer.handle, cursor->width,
				    cursor->height, 5, 7));
}

static void set_atomic(const struct frame *cursor, int x, int y)
{
	struct fb fb = { .image.layout = { .width = SIDE, .height = SIDE }, .id = cursor->fb };

	head_set_cursor(head, &fb, x, y);
	kms_set(head->kms, head->cursor, "HOTSPOT_X", 5);
	kms_set(head->kms, head->cursor, "HOTSPOT_Y", 7);
	igt_assert_eq(__kms_commit(head->kms, 0), 0);
}

CASE(cursor_legacy, ANY)
{
	struct frame cursor = create_cursor(DUMB, SIDE);

	set_legacy(&cursor);
	do_or_die(drmModeMoveCursor(screen.fd, screen.crtc, 100, 50));
	expect_cursor(&cursor);

	frame_draw(&cursor);
	set_legacy(&cursor);
	do_or_die(drmModeMoveCursor(screen.fd, screen.crtc, -10, screen.mode.vdisplay - 10));
	expect_cursor(&cursor);

	/* The window keeps the image of a hidden cursor. */
	do_or_die(drmModeSetCursor(screen.fd, screen.crtc, 0, 0, 0));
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

	cursor.buffer = virtgpu_resource(screen.fd, (struct drm_virtgpu_resource_create){
		.target = TARGET_2D,
		.format = FORMAT_B8G8R8A8,
		.bind = BIND_RENDER_TARGET,
		.width = SIDE,
		.height = SIDE,
		.flags = RESOURCE_Y_0_TOP,
		.size = SIDE * pitch,
	});
	frame_draw(&cursor);
	cursor.pitch = pitch;
	frame_add_fb(&cursor);
	set_atomic(&cursor, 0, 0);
	expect_cursor(&cursor);
}

VARIANT(cursor_of_texture, _with_tight_pitch, VIRGL, SIDE * 4)
VARIANT(cursor_of_texture, _with_wide_pitch, VIRGL, SIDE * 8)
