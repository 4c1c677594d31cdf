// SPDX-License-Identifier: GPL-2.0-only
/* Framebuffers, modes and flips, as the host shows them. */
#include <linux/fb.h>
#include <sys/ioctl.h>

#include "frame.h"
#include "kms.h"

#define FLIPS	10

#define FRAME_CASE(name)				\
	static void name(long kind);			\
	VARIANT(name, _dumb, ANY, DUMB)			\
	VARIANT(name, _resource, ANY, RESOURCE)		\
	static void name(long kind)

#define SEVERAL_REFRESHES_US	300000

static struct screen screen;
static struct kms *kms;

static void open_kms(void)
{
	screen = open_screen();
	kms = kms_of(screen.fd);
}

static struct frame open_and_show(enum kind kind)
{
	struct frame frame;

	open_kms();
	frame = frame_for_screen(&screen, kind);
	screen_set(&screen, frame.fb);
	return frame;
}

CASE(kms_connector, ANY)
{
	drmModeConnector *connector;
	drmModeRes *resources;
	uint32_t sum = 0;

	open_kms();
	resources = drmModeGetResources(screen.fd);
	connector = drmModeGetConnector(screen.fd, screen.connector);
	igt_assert(resources && connector);
	igt_assert(kms_has_property(kms, screen.connector, "EDID"));
	for (int i = 0; i < connector->count_modes; i++) {
		drmModeModeInfo *mode = &connector->modes[i];

		sum = (sum * 31 + mode->hdisplay) * 31 + mode->vdisplay + mode->clock;
	}
	fact("%d CRTCs up to %ux%u; type %u, %ux%u mm, %s@%u first of %d modes (%08x)",
	     resources->count_crtcs, resources->max_width, resources->max_height,
	     connector->connector_type, connector->mmWidth, connector->mmHeight,
	     connector->modes[0].name, connector->modes[0].vrefresh, connector->count_modes, sum);
}

/* Each driver answers for the 32-bit formats that it lists. clients-2d tests the others. */
FRAME_CASE(kms_every_format)
{
	drmModePlane *plane;
	struct frame frame;

	open_kms();
	plane = drmModeGetPlane(screen.fd, kms->heads->primary);
	igt_assert(plane && plane->count_formats && plane->formats[0] == DRM_FORMAT_XRGB8888);
	for (uint32_t i = 0; i < plane->count_formats; i++) {
		if (plane->formats[i] == DRM_FORMAT_RGB565)
			break;
		igt_info("%.4s\n", (char *)&plane->formats[i]);
		frame = frame_create(&screen, kind, screen.mode.hdisplay, screen.mode.vdisplay,
				     plane->formats[i]);
		screen_set(&screen, frame.fb);
		expect_shown(&frame);
	}
}

FRAME_CASE(kms_flips)
{
	struct frame frames[2] = { open_and_show(kind) };

	frames[1] = frame_for_screen(&screen, kind);
	for (int i = 1; i <= FLIPS; i++) {
		if (i == FLIPS)
			frame_draw(&frames[i % 2]);
		screen_flip(&screen, frames[i % 2].fb);
		screen_wait_flip(&screen);
	}
	expect_shown(&frames[FLIPS % 2]);
}

FRAME_CASE(kms_dirty)
{
	struct frame frame = open_and_show(kind);

	frame_draw(&frame);
	do_or_die(drmModeDirtyFB(screen.fd, frame.fb, NULL, 0));
	expect_shown(&frame);
}

/* The first picture has a hole, and only that is sent again. */
CASE(kms_damage, ANY)
{
	struct drm_mode_rect hole = { 17, 9, 50, 40 };
	struct frame frame;
	uint32_t *pixels;

	open_kms();
	frame = frame_for_screen(&screen, DUMB);
	pixels = virtgpu_map(&frame.buffer);
	for (int shown = 0; shown < 2; shown++) {
		for (int y = hole.y1; y < hole.y2; y++)
			for (int x = hole.x1; x < hole.x2; x++)
				pixels[y * frame.width + x] = shown * card_colour(frame.card, x, y);
		if (!shown)
			screen_set(&screen, frame.fb);
	}
	kms_set_blob(kms, kms->heads->primary, "FB_DAMAGE_CLIPS", &hole, sizeof(hole));
	igt_assert_eq(__kms_commit(kms, 0), 0);
	expect_shown(&frame);
}

/* With either driver, QEMU's GL device squeezes the whole buffer into its window. */
CASE(kms_pan, ONLY_2D)
{
	struct frame frame;

	open_kms();
	frame = frame_create(&screen, DUMB, screen.mode.hdisplay + 51, screen.mode.vdisplay + 3,
			     DRM_FORMAT_XRGB8888);
	screen_set(&screen, frame.fb);
	do_or_die(drmModeSetCrtc(screen.fd, screen.crtc, frame.fb, 51, 0, &screen.connector, 1,
				 &screen.mode));
	expect_card(screen.mode.hdisplay, screen.mode.vdisplay, frame.card + 51);
}

CASE(kms_legacy_fb_smaller_than_buffer, ONLY_2D)
{
	struct frame frame;

	open_kms();
	frame = frame_create(&screen, DUMB, screen.mode.hdisplay + 8, screen.mode.vdisplay + 8,
			     DRM_FORMAT_XRGB8888);
	do_or_die(drmModeAddFB(screen.fd, screen.mode.hdisplay, screen.mode.vdisplay, 24, 32,
			       frame.pitch, frame.buffer.handle, &frame.fb));
	bo_close(&frame.buffer);
	screen_set(&screen, frame.fb);
	expect_card(screen.mode.hdisplay, screen.mode.vdisplay, frame.card);
}

/* Mesa gives a texture that it need not map a single page. */
CASE(kms_texture_without_pages, VIRGL)
{
	struct frame source, frame;
	struct stream copy;

	open_kms();
	source = frame_for_screen(&screen, RESOURCE);
	frame = source;
	frame.buffer = virtgpu_resource(screen.fd, (struct drm_virtgpu_resource_create){
		.target = TARGET_2D,
		.format = FORMAT_B8G8R8X8,
		.bind = BIND_RENDER_TARGET,
		.width = frame.width,
		.height = frame.height,
	});
	copy = stream_copy(&frame.buffer, &source.buffer, frame.width, frame.height);
	do_or_die(VIRTGPU(screen.fd, EXECBUFFER, execbuffer, .command = (uintptr_t)copy.words,
			  .size = copy.size, .bo_handles = (uintptr_t)&frame.buffer.handle,
			  .num_bo_handles = 1));
	frame_add_fb(&frame);
	screen_set(&screen, frame.fb);
	expect_shown(&frame);
}

CASE(kms_fb_of_host_blob, VENUS)
{
	struct bo blob = create_buffer(open_for(VENUS_BLOB), VENUS_BLOB, MIB);
	struct frame frame = { .width = 256, .height = 256, .format = DRM_FORMAT_XRGB8888 };

	open_kms();
	frame.buffer = virtgpu_import(screen.fd, bo_export(&blob));
	frame.pitch = PAGE;
	frame_add_fb(&frame);
	do_or_die(drmModeRmFB(screen.fd, frame.fb));
}

/* The last row ends with the buffer, short of a whole pitch. */
CASE(kms_fb_with_short_last_row, ANY)
{
	struct frame frame = { .width = 1024, .height = 32, .format = DRM_FORMAT_XRGB8888 };

	open_kms();
	frame.buffer = create_buffer(screen.fd, DUMB, (2 * frame.height - 1) * PAGE);
	frame.pitch = 2 * PAGE;
	frame_add_fb(&frame);
}

/* Only this driver has modifiers. */
CASE(kms_fb_read_back, ANY)
{
	struct frame frame = open_and_show(DUMB);
	drmModeFB2 *fb = drmModeGetFB2(screen.fd, frame.fb);

	igt_assert(fb && fb->handles[0]);
	fact("%ux%u %.4s, pitch %u, flags %#x", fb->width, fb->height, (char *)&fb->pixel_format,
	     fb->pitches[0], fb->flags & ~DRM_MODE_FB_MODIFIERS);
}

CASE(kms_refusals, ANY)
{
	struct frame frame = open_and_show(DUMB);
	struct frame small = frame_create(&screen, DUMB, 32, 32, DRM_FORMAT_XRGB8888);
	uint32_t handle = frame.buffer.handle, crtc = screen.crtc, fb;

	REFUSES(EINVAL, drmModeAddFB(screen.fd, 32, 32, 24, 32, 4, handle, &fb));
	REFUSES(EINVAL, drmModeAddFB(screen.fd, 8200, 32, 24, 32, 32800, handle, &fb));
	/* The drivers give this one different errnos. */
	igt_assert(drmModeAddFB(screen.fd, 32, 32, 24, 32, 128, BAD_HANDLE, &fb));
	REFUSES(ENOSPC, drmModePageFlip(screen.fd, crtc, small.fb, 0, NULL));
	REFUSES(ERANGE, drmModeSetPlane(screen.fd, kms->heads->primary, crtc, small.fb, 0, 0, 0,
					frame.width, frame.height, 0, 0, 32 << 16, 32 << 16));
}

CASE(kms_atomic_with_fences, ANY)
{
	struct frame frame;
	int fence, next;

	open_and_show(DUMB);
	frame = frame_for_screen(&screen, DUMB);
	kms_set(kms, kms->heads->primary, "FB_ID", frame.fb);
	head_want_out_fence(kms->heads, &fence);
	kms_commit_flip(kms, 0);
	screen_wait_flip(&screen);

	frame_draw(&frame);
	kms_set(kms, kms->heads->primary, "FB_ID", frame.fb);
	kms_set(kms, kms->heads->primary, "IN_FENCE_FD", fence);
	head_want_out_fence(kms->heads, &next);
	igt_assert_eq(__kms_commit(kms, 0), 0);
	fence_finish(fence);
	fence_finish(next);
	expect_shown(&frame);
}

CASE(kms_off_and_on, ANY)
{
	struct frame frame = open_and_show(DUMB);
	uint32_t connector = screen.connector;
	uint32_t dpms = kms_property(kms, connector, "DPMS");

	do_or_die(drmModeRmFB(screen.fd, frame.fb));
	frame_add_fb(&frame);
	screen_set(&screen, frame.fb);
	do_or_die(drmModeConnectorSetProperty(screen.fd, connector, dpms, DRM_MODE_DPMS_OFF));
	do_or_die(drmModeConnectorSetProperty(screen.fd, connector, dpms, DRM_MODE_DPMS_ON));
	/* QEMU's GL window draws its blank picture up to a refresh late, over the guest's. */
	usleep(SEVERAL_REFRESHES_US);
	frame = frame_for_screen(&screen, DUMB);
	screen_flip(&screen, frame.fb);
	expect_shown(&frame);
}

CASE(kms_wait_vblank, ANY)
{
	drmVBlank vblank = { .request = { .type = DRM_VBLANK_RELATIVE, .sequence = 2 } };

	open_and_show(DUMB);
	do_or_die(drmWaitVBlank(screen.fd, &vblank));
}

CASE(kms_mode_of_odd_size, ANY)
{
	struct frame frame;

	open_and_show(DUMB);
	screen.mode.hdisplay -= 51;
	screen.mode.vdisplay -= 27;
	frame = frame_for_screen(&screen, DUMB);
	screen_set(&screen, frame.fb);
	expect_shown(&frame);
}

enum odd_mode { INTERLACED, DOUBLE_SCAN, FAST, TINY };

/* Such as "xrandr --newmode" makes. */
static void kms_user_mode(long kind)
{
	drmModeModeInfo *mode = &screen.mode;
	struct frame frame = open_and_show(DUMB);

	if (kind == INTERLACED)
		mode->flags |= DRM_MODE_FLAG_INTERLACE;
	if (kind == DOUBLE_SCAN)
		mode->flags |= DRM_MODE_FLAG_DBLSCAN;
	if (kind == FAST)
		mode->clock = mode->htotal * mode->vtotal * 2;
	if (kind == TINY)
		mode->vdisplay = 16;
	screen_set(&screen, frame.fb);
	screen_flip(&screen, frame.fb);
	screen_wait_flip(&screen);
}

VARIANT(kms_user_mode, _interlaced, ANY, INTERLACED)
VARIANT(kms_user_mode, _double_scan, ANY, DOUBLE_SCAN)
VARIANT(kms_user_mode, _of_2000_hz, ANY, FAST)
VARIANT(kms_user_mode, _of_16_rows, ANY, TINY)

CASE(fbdev, ANY)
{
	int fd = checked(open("/dev/fb0", O_RDWR)), card = getpid();
	struct fb_var_screeninfo mode;
	struct fb_fix_screeninfo fixed;
	char *memory;

	do_or_die(ioctl(fd, FBIOGET_VSCREENINFO, &mode));
	mode.activate = FB_ACTIVATE_FORCE;
	do_or_die(ioctl(fd, FBIOPUT_VSCREENINFO, &mode));
	do_or_die(ioctl(fd, FBIOGET_FSCREENINFO, &fixed));
	memory = (char *)checked(mmap(NULL, fixed.smem_len, READ_WRITE, MAP_SHARED, fd, 0));
	for (uint32_t y = 0; y < mode.yres; y++)
		for (uint32_t x = 0; x < mode.xres; x++)
			((uint32_t *)(memory + y * fixed.line_length))[x] = card_colour(card, x, y);
	expect_card(mode.xres, mode.yres, card);
	fact("%s, %ux%u, %u bits", fixed.id, mode.xres, mode.yres, mode.bits_per_pixel);
}
