// SPDX-License-Identifier: GPL-2.0-only
/* Framebuffers, modes and flips, as the host shows them. */
#include <linux/fb.h>
#include <sys/ioctl.h>

#include "scene.h"
#include "screen.h"

#define FLIPS	10

#define FRAME_CASE(name)				\
	static void name(long kind);			\
	VARIANT(name, _dumb, ANY, DUMB)			\
	VARIANT(name, _resource, ANY, RESOURCE)		\
	static void name(long kind)

#define SEVERAL_REFRESHES_US	300000

static struct screen screen;

static struct frame open_and_show(enum kind kind)
{
	struct frame frame;

	screen_open(&screen);
	frame = frame_for_screen(&screen, kind);
	set_crtc(&screen, &frame, 0);
	return frame;
}

static uint32_t create_blob(const void *data, size_t size)
{
	uint32_t id;

	MUST(drmModeCreatePropertyBlob(screen.fd, data, size, &id));
	return id;
}

CASE(kms_connector, ANY)
{
	drmModeConnector *connector;
	drmModeRes *resources;
	uint32_t sum = 0;

	screen_open(&screen);
	resources = drmModeGetResources(screen.fd);
	connector = drmModeGetConnector(screen.fd, screen.output.connector);
	EXPECT(resources && connector);
	property_id(&screen, connector->connector_id, "EDID");
	for (int i = 0; i < connector->count_modes; i++) {
		drmModeModeInfo *mode = &connector->modes[i];

		sum = (sum * 31 + mode->hdisplay) * 31 + mode->vdisplay + mode->clock;
	}
	printf("%d CRTCs up to %ux%u; type %u, %ux%u mm, %s@%u first of %d modes (%08x)",
	       resources->count_crtcs, resources->max_width, resources->max_height,
	       connector->connector_type, connector->mmWidth, connector->mmHeight,
	       connector->modes[0].name, connector->modes[0].vrefresh, connector->count_modes, sum);
}

/* Each driver answers for the 32-bit formats that it lists. clients-2d tests the others. */
FRAME_CASE(kms_every_format)
{
	drmModePlane *plane;
	struct frame frame;

	screen_open(&screen);
	plane = drmModeGetPlane(screen.fd, screen.primary);
	EXPECT(plane && plane->count_formats && plane->formats[0] == DRM_FORMAT_XRGB8888);
	for (uint32_t i = 0; i < plane->count_formats; i++) {
		if (plane->formats[i] == DRM_FORMAT_RGB565)
			break;
		fprintf(stderr, "%.4s\n", (char *)&plane->formats[i]);
		frame = frame_create(&screen, kind, screen.width, screen.height, plane->formats[i]);
		set_crtc(&screen, &frame, 0);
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
		flip(&screen, &frames[i % 2]);
		await_flip(&screen);
	}
	expect_shown(&frames[FLIPS % 2]);
}

FRAME_CASE(kms_dirty)
{
	struct frame frame = open_and_show(kind);

	frame_draw(&frame);
	MUST(drmModeDirtyFB(screen.fd, frame.fb, NULL, 0));
	expect_shown(&frame);
}

/* The first picture has a hole, and only that is sent again. */
CASE(kms_damage, ANY)
{
	struct drm_mode_rect hole = { 17, 9, 50, 40 };
	drmModeAtomicReq *request = drmModeAtomicAlloc();
	struct frame frame;
	uint32_t *pixels;

	screen_open(&screen);
	frame = frame_for_screen(&screen, DUMB);
	pixels = map(&frame.buffer);
	for (int shown = 0; shown < 2; shown++) {
		for (int y = hole.y1; y < hole.y2; y++)
			for (int x = hole.x1; x < hole.x2; x++)
				pixels[y * frame.width + x] = shown * card_pixel(x + frame.card, y);
		if (!shown)
			set_crtc(&screen, &frame, 0);
	}
	property_add(&screen, request, screen.primary, "FB_DAMAGE_CLIPS",
		     create_blob(&hole, sizeof(hole)));
	MUST(drmModeAtomicCommit(screen.fd, request, 0, NULL));
	expect_shown(&frame);
}

/* With either driver, QEMU's GL device squeezes the whole buffer into its window. */
CASE(kms_pan, ONLY_2D)
{
	struct frame frame;

	screen_open(&screen);
	frame = frame_create(&screen, DUMB, screen.width + 51, screen.height + 3,
			     DRM_FORMAT_XRGB8888);
	set_crtc(&screen, &frame, 0);
	set_crtc(&screen, &frame, 51);
	expect_card(screen.width, screen.height, frame.card + 51);
}

CASE(kms_legacy_fb_smaller_than_buffer, ONLY_2D)
{
	struct frame frame;

	screen_open(&screen);
	frame = frame_create(&screen, DUMB, screen.width + 8, screen.height + 8,
			     DRM_FORMAT_XRGB8888);
	MUST(drmModeAddFB(screen.fd, screen.width, screen.height, 24, 32, frame.buffer.pitch,
			  frame.buffer.handle, &frame.fb));
	MUST(drmCloseBufferHandle(screen.fd, frame.buffer.handle));
	set_crtc(&screen, &frame, 0);
	expect_card(screen.width, screen.height, frame.card);
}

/* Mesa gives a texture that it need not map a single page. */
CASE(kms_texture_without_pages, VIRGL)
{
	struct frame source, frame;
	struct stream copy;

	screen_open(&screen);
	source = frame_for_screen(&screen, RESOURCE);
	frame = source;
	frame.buffer = create_resource(screen.fd, (struct drm_virtgpu_resource_create){
		.target = TARGET_2D,
		.format = FORMAT_B8G8R8X8,
		.bind = BIND_RENDER_TARGET,
		.width = frame.width,
		.height = frame.height,
	});
	copy = stream_copy(&frame.buffer, &source.buffer, frame.width, frame.height);
	MUST(VIRTGPU(screen.fd, EXECBUFFER, execbuffer, .command = (uintptr_t)copy.words,
		     .size = copy.size, .bo_handles = (uintptr_t)&frame.buffer.handle,
		     .num_bo_handles = 1));
	frame_add_fb(&frame);
	set_crtc(&screen, &frame, 0);
	expect_shown(&frame);
}

CASE(kms_fb_of_host_blob, VENUS)
{
	struct buffer blob = create_buffer(open_for(VENUS_BLOB), VENUS_BLOB, MIB);
	struct frame frame = { .width = 256, .height = 256, .format = DRM_FORMAT_XRGB8888 };

	screen_open(&screen);
	frame.buffer = import_buffer(screen.fd, export_buffer(&blob));
	frame.buffer.pitch = PAGE;
	frame_add_fb(&frame);
	MUST(drmModeRmFB(screen.fd, frame.fb));
}

/* The last row ends with the buffer, short of a whole pitch. */
CASE(kms_fb_with_short_last_row, ANY)
{
	struct frame frame = { .width = 1024, .height = 32, .format = DRM_FORMAT_XRGB8888 };

	screen_open(&screen);
	frame.buffer = create_buffer(screen.fd, DUMB, (2 * frame.height - 1) * PAGE);
	frame.buffer.pitch = 2 * PAGE;
	frame_add_fb(&frame);
}

/* Only this driver has modifiers. */
CASE(kms_fb_read_back, ANY)
{
	struct frame frame = open_and_show(DUMB);
	drmModeFB2 *fb = drmModeGetFB2(screen.fd, frame.fb);

	EXPECT(fb && fb->handles[0]);
	printf("%ux%u %.4s, pitch %u, flags %#x", fb->width, fb->height, (char *)&fb->pixel_format,
	       fb->pitches[0], fb->flags & ~DRM_MODE_FB_MODIFIERS);
}

CASE(kms_refusals, ANY)
{
	struct frame frame = open_and_show(DUMB);
	struct frame small = frame_create(&screen, DUMB, 32, 32, DRM_FORMAT_XRGB8888);
	uint32_t handle = frame.buffer.handle, crtc = screen.output.crtc, fb;

	REFUSES(EINVAL, drmModeAddFB(screen.fd, 32, 32, 24, 32, 4, handle, &fb));
	REFUSES(EINVAL, drmModeAddFB(screen.fd, 8200, 32, 24, 32, 32800, handle, &fb));
	/* The drivers give this one different errnos. */
	EXPECT(drmModeAddFB(screen.fd, 32, 32, 24, 32, 128, BAD_HANDLE, &fb));
	REFUSES(ENOSPC, drmModePageFlip(screen.fd, crtc, small.fb, 0, NULL));
	REFUSES(ERANGE, drmModeSetPlane(screen.fd, screen.primary, crtc, small.fb, 0, 0, 0,
					screen.width, screen.height, 0, 0, 32 << 16, 32 << 16));
}

CASE(kms_atomic_with_fences, ANY)
{
	drmModeAtomicReq *request = drmModeAtomicAlloc();
	struct frame frame;
	int fence, next;

	open_and_show(DUMB);
	frame = frame_for_screen(&screen, DUMB);
	property_add(&screen, request, screen.primary, "FB_ID", frame.fb);
	property_add(&screen, request, screen.output.crtc, "OUT_FENCE_PTR", (uintptr_t)&next);
	MUST(drmModeAtomicCommit(screen.fd, request,
				 DRM_MODE_ATOMIC_NONBLOCK | DRM_MODE_PAGE_FLIP_EVENT, NULL));
	await_flip(&screen);

	fence = next;
	frame_draw(&frame);
	property_add(&screen, request, screen.primary, "IN_FENCE_FD", fence);
	MUST(drmModeAtomicCommit(screen.fd, request, 0, NULL));
	finish(fence);
	finish(next);
	expect_shown(&frame);
}

CASE(kms_off_and_on, ANY)
{
	struct frame frame = open_and_show(DUMB);
	uint32_t connector = screen.output.connector;
	uint32_t dpms = property_id(&screen, connector, "DPMS");

	MUST(drmModeRmFB(screen.fd, frame.fb));
	frame_add_fb(&frame);
	set_crtc(&screen, &frame, 0);
	MUST(drmModeConnectorSetProperty(screen.fd, connector, dpms, DRM_MODE_DPMS_OFF));
	MUST(drmModeConnectorSetProperty(screen.fd, connector, dpms, DRM_MODE_DPMS_ON));
	/* QEMU's GL window draws its blank picture up to a refresh late, over the guest's. */
	usleep(SEVERAL_REFRESHES_US);
	frame = frame_for_screen(&screen, DUMB);
	flip(&screen, &frame);
	expect_shown(&frame);
}

CASE(kms_wait_vblank, ANY)
{
	drmVBlank vblank = { .request = { .type = DRM_VBLANK_RELATIVE, .sequence = 2 } };

	open_and_show(DUMB);
	MUST(drmWaitVBlank(screen.fd, &vblank));
}

CASE(kms_mode_of_odd_size, ANY)
{
	struct frame frame;

	open_and_show(DUMB);
	screen.width -= 51;
	screen.height -= 27;
	screen.output.mode.hdisplay = screen.width;
	screen.output.mode.vdisplay = screen.height;
	frame = frame_for_screen(&screen, DUMB);
	set_crtc(&screen, &frame, 0);
	expect_shown(&frame);
}

enum odd_mode { INTERLACED, DOUBLE_SCAN, FAST, TINY };

/* Such as "xrandr --newmode" makes. */
static void kms_user_mode(long kind)
{
	drmModeModeInfo *mode = &screen.output.mode;
	struct frame frame = open_and_show(DUMB);

	if (kind == INTERLACED)
		mode->flags |= DRM_MODE_FLAG_INTERLACE;
	if (kind == DOUBLE_SCAN)
		mode->flags |= DRM_MODE_FLAG_DBLSCAN;
	if (kind == FAST)
		mode->clock = mode->htotal * mode->vtotal * 2;
	if (kind == TINY)
		mode->vdisplay = 16;
	set_crtc(&screen, &frame, 0);
	flip(&screen, &frame);
	await_flip(&screen);
}

VARIANT(kms_user_mode, _interlaced, ANY, INTERLACED)
VARIANT(kms_user_mode, _double_scan, ANY, DOUBLE_SCAN)
VARIANT(kms_user_mode, _of_2000_hz, ANY, FAST)
VARIANT(kms_user_mode, _of_16_rows, ANY, TINY)

CASE(fbdev, ANY)
{
	int fd = MUST(open("/dev/fb0", O_RDWR)), card = getpid();
	struct fb_var_screeninfo mode;
	struct fb_fix_screeninfo fixed;
	char *memory;

	MUST(ioctl(fd, FBIOGET_VSCREENINFO, &mode));
	mode.activate = FB_ACTIVATE_FORCE;
	MUST(ioctl(fd, FBIOPUT_VSCREENINFO, &mode));
	MUST(ioctl(fd, FBIOGET_FSCREENINFO, &fixed));
	memory = (char *)MUST((long)mmap(NULL, fixed.smem_len, READ_WRITE, MAP_SHARED, fd, 0));
	for (uint32_t y = 0; y < mode.yres; y++)
		for (uint32_t x = 0; x < mode.xres; x++)
			((uint32_t *)(memory + y * fixed.line_length))[x] = card_pixel(x + card, y);
	expect_card(mode.xres, mode.yres, card);
	printf("%s, %ux%u, %u bits", fixed.id, mode.xres, mode.yres, mode.bits_per_pixel);
}
