// SPDX-License-Identifier: GPL-2.0-only
#include <linux/fb.h>
#include <sys/ioctl.h>

#include "kms.h"

IGT_TEST_DESCRIPTION("The primary plane and the console, judged by the host's picture.");

#define VGA_RED		0xaa0000
#define ORANGE		0xff8040
#define SQUARE		16

static const struct drm_mode_rect clips[] = { { 17, 9, 60, 31 }, { 70, 40, 101, 53 } };

static struct image create(struct kms *kms, enum image_kind kind, struct drm_neptune_layout layout)
{
	return image_of_kind(kind == IMAGE_DUMB ? kms->fd : kms->render, kind, layout);
}

static void test_formats(enum image_kind kind)
{
	static const uint32_t formats[] = {
		DRM_FORMAT_XRGB8888, DRM_FORMAT_ARGB8888, DRM_FORMAT_XBGR8888, DRM_FORMAT_ABGR8888,
	};
	struct head *head = head_open();
	struct image image = create(head->kms, kind, packed_layout(formats[0], WIDTH, HEIGHT));

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		struct fb fb;

		image.layout.format = formats[i];
		image_paint(&image, i);
		fb = fb_add(head->kms, image);
		head_show(head, &fb);
		assert_shows(head, i);
	}
}

static void test_odd_layout(enum image_kind kind)
{
	static const struct {
		uint32_t padding, offset;
	} cases[] = { { 12, 0 }, { 0, 20 }, { 4, 4096 + 36 } };
	struct head *head = head_open();

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct drm_neptune_layout layout =
			packed_layout(DRM_FORMAT_XRGB8888, WIDTH, HEIGHT);
		struct fb fb;

		layout.pitches[0] += cases[i].padding;
		layout.offsets[0] = cases[i].offset;
		fb = fb_add(head->kms, create(head->kms, kind, layout));
		image_paint(&fb.image, i);
		head_show(head, &fb);
		assert_shows(head, i);
	}
}

static void test_converted(void)
{
	const uint32_t pan_x = 7, pan_y = 3;
	struct drm_neptune_layout layout =
		packed_layout(DRM_FORMAT_ABGR8888, WIDTH + pan_x, HEIGHT + pan_y);
	drmModeClip clip = { pan_x + 10, pan_y + 10, pan_x + 20, pan_y + 20 };
	struct head *head;

	rebind_with("extension=off");
	head = head_open();
	head_set_mode(head, WIDTH, HEIGHT, DEFAULT_HZ);
	layout.pitches[0] += 12;
	layout.offsets[0] = 20;

	for (enum image_kind kind = 0; kind < NUM_IMAGE_KINDS; kind++) {
		struct fb fb = fb_add(head->kms, create(head->kms, kind, layout));

		image_paint_at(&fb.image, kind, pan_x, pan_y);
		head_set_fb(head, &fb, pan_x, pan_y);
		if (kind == IMAGE_HOST_BLOB) {
			igt_assert_eq(__kms_commit(head->kms, DRM_MODE_ATOMIC_TEST_ONLY), -EINVAL);
			continue;
		}
		kms_commit(head->kms);
		assert_shows(head, kind);
		igt_assert_eq_u32(head_get(head, "format"), DRM_FORMAT_XRGB8888);

		image_paint_at(&fb.image, 99, pan_x, pan_y);
		igt_assert_eq(drmModeDirtyFB(head->kms->fd, fb.id, &clip, 1), 0);
		wait_until(head_pixel(head, 19, 19) == test_picture(99, 19, 19));
		igt_assert_eq_u32(head_pixel(head, 20, 19), test_picture(kind, 20, 19));
	}
}

static void test_any_timing(void)
{
	struct head *head = head_open();
	drmModeModeInfo modes[5];

	head_set_mode(head, WIDTH, HEIGHT, DEFAULT_HZ);
	for (size_t i = 0; i < ARRAY_SIZE(modes); i++)
		modes[i] = head->mode;
	modes[0].flags |= DRM_MODE_FLAG_DBLSCAN;
	modes[1].flags |= DRM_MODE_FLAG_INTERLACE;
	modes[2].vscan = 2;
	modes[3].clock *= 100;
	modes[4].clock /= 100;

	for (size_t i = 0; i < ARRAY_SIZE(modes); i++) {
		struct fb fb = fb_create(head->kms, IMAGE_DUMB, i);

		kms_set_blob(head->kms, head->crtc, "MODE_ID", &modes[i], sizeof(modes[i]));
		head_set_fb(head, &fb, 0, 0);
		kms_commit(head->kms);
		assert_shows(head, i);
	}
}

static void test_pan(enum image_kind kind)
{
	const uint32_t max_x = 37, max_y = 21;
	struct drm_neptune_layout layout =
		packed_layout(DRM_FORMAT_XRGB8888, WIDTH + max_x, HEIGHT + max_y);
	struct head *head = head_open();
	struct fb fb = fb_add(head->kms, create(head->kms, kind, layout));

	head_set_mode(head, WIDTH, HEIGHT, DEFAULT_HZ);
	for (int corner = 0; corner < 4; corner++) {
		uint32_t x = corner & 1 ? 0 : max_x, y = corner & 2 ? 0 : max_y;

		image_paint_at(&fb.image, corner, x, y);
		head_set_fb(head, &fb, x, y);
		kms_commit(head->kms);
		assert_shows(head, corner);
	}
}

static void test_texture(void)
{
	struct head *head = head_open();
	struct image image = {
		.bo = texture_create(head->kms->render, WIDTH, HEIGHT),
		.layout = packed_layout(DRM_FORMAT_XRGB8888, WIDTH, HEIGHT),
	};
	struct fb fb = fb_add(head->kms, image);

	image_draw(&image, 1);
	head_show(head, &fb);
	assert_shows(head, 1);
}

/* Only what the clips name may cross to the host, though all of the buffer has changed. */
static void assert_damage(const struct head *head, int count, int64_t copied_before)
{
	const struct drm_mode_rect *last = &clips[count - 1];
	int bounds = (last->x2 - clips->x1) * (last->y2 - clips->y1) * PIXEL_SIZE;

	for (const struct drm_mode_rect *clip = clips; clip <= last; clip++) {
		int x = clip->x2 - 1, y = clip->y2 - 1;

		wait_until(head_pixel(head, x, y) == test_picture(2, x, y));
		igt_assert_eq_u32(head_pixel(head, clip->x1, clip->y1),
				  test_picture(2, clip->x1, clip->y1));
	}

	/* The models of other hosts get the whole picture. */
	if (!host_get("value", "has identity=qemu"))
		return;
	igt_assert_eq_u32(head_pixel(head, last->x2, last->y2),
			  test_picture(1, last->x2, last->y2));
	igt_assert_lte(host_counter("bytes_copied") - copied_before, bounds);
}

static void test_damage(int count, bool atomic)
{
	struct head *head = head_open();
	struct fb fb = fb_create(head->kms, IMAGE_DUMB, 1);
	drmModeClip dirty = { clips->x1, clips->y1, clips->x2, clips->y2 };
	int64_t copied;

	head_show(head, &fb);
	image_paint(&fb.image, 2);
	copied = host_counter("bytes_copied");
	if (atomic) {
		kms_set_blob(head->kms, head->primary, "FB_DAMAGE_CLIPS", clips,
			     count * sizeof(*clips));
		head_flip(head, &fb);
	} else {
		igt_assert_eq(drmModeDirtyFB(head->kms->fd, fb.id, &dirty, count), 0);
	}
	assert_damage(head, count, copied);
}

static void test_damage_new_buffer(void)
{
	struct head *head = head_open();
	struct fb first = fb_create(head->kms, IMAGE_DUMB, 1);
	struct fb second = fb_create(head->kms, IMAGE_DUMB, 2);

	head_show(head, &first);
	kms_set_blob(head->kms, head->primary, "FB_DAMAGE_CLIPS", clips, sizeof(*clips));
	head_flip(head, &second);
	assert_shows(head, 2);
}

/* Two squares in opposite corners, which move on a step with each frame. */
static void place_squares(struct drm_mode_rect *squares, int frame)
{
	int x = frame * SQUARE, far_x = WIDTH - x - SQUARE;

	squares[0] = (struct drm_mode_rect){ x, 0, x + SQUARE, SQUARE };
	squares[1] = (struct drm_mode_rect){ far_x, HEIGHT - SQUARE, far_x + SQUARE, HEIGHT };
}

/* Each frame keeps the squares of those before it, as a compositor's would. */
static uint32_t draw_squares(const struct fb *fb, int last_frame)
{
	uint32_t *pixels = bo_map(&fb->image.bo), sum;
	struct drm_mode_rect squares[2];

	for (int frame = 0; frame <= last_frame; frame++) {
		place_squares(squares, frame);
		for (int i = 0; i < 2 * SQUARE * SQUARE; i++) {
			const struct drm_mode_rect *square = &squares[i % 2];
			int x = square->x1 + i / 2 % SQUARE, y = square->y1 + i / 2 / SQUARE;

			pixels[y * WIDTH + x] = ORANGE + frame;
		}
	}
	for (int i = 0; i < WIDTH * HEIGHT; i++)
		pixels[i] &= 0xffffff;
	sum = testdev_sum(pixels, WIDTH * HEIGHT);
	neptune_munmap(pixels);
	return sum;
}

/* Returns the bytes that the last flip has copied. */
static int64_t flip_squares(int num_fbs)
{
	struct head *head = head_open();
	struct drm_mode_rect squares[2];
	struct fb fbs[num_fbs];
	int64_t copied = 0;

	for (int i = 0; i < num_fbs; i++)
		fbs[i] = fb_create(head->kms, IMAGE_DUMB, 1);
	head_show(head, &fbs[num_fbs - 1]);

	for (int frame = 0; frame < 2 * num_fbs; frame++) {
		uint32_t sum = draw_squares(&fbs[frame % num_fbs], frame);

		copied = host_counter("bytes_copied");
		place_squares(squares, frame);
		kms_set_blob(head->kms, head->primary, "FB_DAMAGE_CLIPS", squares, sizeof(squares));
		head_flip(head, &fbs[frame % num_fbs]);
		igt_assert_eq_u32(head_checksum(head), sum);
		copied = host_counter("bytes_copied") - copied;
	}
	kms_close(head->kms);
	return copied;
}

static void test_damage_across_flips(void)
{
	for (int num_fbs = 2; num_fbs <= 4; num_fbs++)
		igt_assert_eq(flip_squares(num_fbs), num_fbs * 2 * SQUARE * SQUARE * PIXEL_SIZE);
	igt_assert_eq(flip_squares(5), WIDTH * HEIGHT * PIXEL_SIZE);
}

static void test_off(void)
{
	struct head *head = head_open();
	struct fb fb = fb_create(head->kms, IMAGE_DUMB, 1);

	head_show(head, &fb);
	kms_set(head->kms, head->crtc, "ACTIVE", 0);
	kms_commit(head->kms);
	wait_until(!head_get(head, "enabled"));

	kms_set(head->kms, head->crtc, "ACTIVE", 1);
	kms_commit(head->kms);
	wait_until(head_shows(head, 1));

	igt_assert_eq(drmModeRmFB(head->kms->fd, fb.id), 0);
	wait_until(!head_get(head, "enabled"));
}

static int count_blankings(void)
{
	struct host_log log = host_log_read();
	int count = 0;

	for (int i = 0; i < log.count; i++)
		count += log.commands[i].type == VIRTIO_GPU_CMD_SET_SCANOUT &&
			 !log.commands[i].resource;
	return count;
}

static void test_change_mode(bool blanks)
{
	struct head *head = head_open();
	struct fb fb = fb_create(head->kms, IMAGE_DUMB, 1);
	int before;

	head_show(head, &fb);
	before = count_blankings();
	head_set_mode(head, WIDTH / 2, HEIGHT / 2, DEFAULT_HZ);
	head_set_fb(head, &fb, 0, 0);
	kms_commit(head->kms);
	wait_until(head_shows(head, 1));

	image_paint(&fb.image, 2);
	head_show(head, &fb);
	assert_shows(head, 2);
	igt_assert_eq(count_blankings() > before, blanks);
}

static void test_no_scaling(void)
{
	struct head *head = head_open();
	struct fb fb = fb_create(head->kms, IMAGE_DUMB, 1);

	head_show(head, &fb);
	kms_set(head->kms, head->primary, "SRC_W", WIDTH / 2 << 16);
	igt_assert_eq(__kms_commit(head->kms, DRM_MODE_ATOMIC_TEST_ONLY), -ERANGE);
	kms_set(head->kms, head->primary, "CRTC_X", 1);
	igt_assert_eq(__kms_commit(head->kms, DRM_MODE_ATOMIC_TEST_ONLY), -EINVAL);
	assert_shows(head, 1);
}

static void test_fence_on_unused_plane(void)
{
	struct head *head = head_open();
	struct fb fb = fb_create(head->kms, IMAGE_DUMB, 1);

	head_show(head, &fb);
	kms_set(head->kms, head->cursor, "IN_FENCE_FD", gate_create().fence);
	kms_commit(head->kms);
	assert_shows(head, 1);
}

static void write_console(const char *text)
{
	int tty = open("/dev/tty0", O_WRONLY | O_NOCTTY);

	igt_assert_fd(tty);
	igt_assert_eq(write(tty, text, strlen(text)), strlen(text));
}

static bool console_has(uint32_t rgb, int x, int y)
{
	return hostctl_get("value", "pixel 0 %d %d", x, y) == rgb;
}

static void test_console(void)
{
	struct head *head;
	struct fb fb;

	host_require();
	/* IGT unbinds the console while a test runs. */
	bind_fbcon(true);
	write_console("\033[41m\033[2J\033[0m");
	wait_until(console_has(VGA_RED, WIDTH, HEIGHT));

	head = head_open();
	fb = fb_create(head->kms, IMAGE_DUMB, 1);
	head_show(head, &fb);
	assert_shows(head, 1);
	kms_close(head->kms);
	wait_until(console_has(VGA_RED, WIDTH, HEIGHT));

	write_console("\033[2J");
	wait_until(console_has(0, WIDTH, HEIGHT));
	bind_fbcon(false);
}

static void test_fbdev(void)
{
	int fd = open("/dev/fb0", O_RDWR);
	struct fb_fix_screeninfo info;
	uint32_t *pixel, *below;

	host_require();
	igt_assert_fd(fd);
	igt_assert_eq(ioctl(fd, FBIOGET_FSCREENINFO, &info), 0);
	pixel = neptune_mmap(fd, 0, info.smem_len);
	pixel += HEIGHT * info.line_length / PIXEL_SIZE + WIDTH;
	/* Linux 6.12 takes one dirty page that is exactly a line for no damage. */
	below = pixel + info.line_length / PIXEL_SIZE;

	*pixel = ORANGE;
	*below = ORANGE;
	wait_until(console_has(ORANGE, WIDTH, HEIGHT));
	*pixel = 0;
	*below = 0;
	wait_until(console_has(0, WIDTH, HEIGHT));
}

static void subtests_of(enum image_kind kind)
{
	igt_describe("One buffer is shown as XRGB, ARGB, XBGR and ABGR in turn.");
	neptune_subtest_f("formats-%s", image_kind_names[kind])
		test_formats(kind);

	igt_describe("Pitches and offsets that are only a multiple of a pixel work.");
	neptune_subtest_f("odd-layout-%s", image_kind_names[kind])
		test_odd_layout(kind);

	igt_describe("The screen pans to each corner of a larger framebuffer.");
	neptune_subtest_f("pan-%s", image_kind_names[kind])
		test_pan(kind);
}

int igt_main()
{
	for (enum image_kind kind = 0; kind < NUM_IMAGE_KINDS; kind++)
		subtests_of(kind);

	igt_describe("A classic 3D resource is shown as the host rendered it.");
	neptune_subtest("texture")
		test_texture();

	igt_describe("A plain host gets ABGR in guest pages as XRGB; a host blob is refused.");
	neptune_subtest("converted")
		test_converted();

	igt_describe("Modes that are interlaced, scanned twice, very fast or very slow are shown.");
	neptune_subtest("any-timing")
		test_any_timing();

	igt_describe("A damage clip is all that is copied.");
	neptune_subtest("damage-clip")
		test_damage(1, true);

	igt_describe("Two damage clips are both copied, and nothing beyond their bounds.");
	neptune_subtest("damage-clips")
		test_damage(2, true);

	igt_describe("DIRTYFB copies its rectangle alone.");
	neptune_subtest("damage-dirtyfb")
		test_damage(1, false);

	igt_describe("Damage does not limit the copy of a buffer that was not on screen.");
	neptune_subtest("damage-new-buffer")
		test_damage_new_buffer();

	igt_describe("A flip copies only what has changed since its buffer was last shown.");
	neptune_subtest("damage-across-flips")
		test_damage_across_flips();

	igt_describe("The scanout follows DPMS, and ends with its framebuffer.");
	neptune_subtest("off")
		test_off();

	igt_describe("The scanout stays on through a change of mode.");
	neptune_subtest("change-mode")
		test_change_mode(false);

	igt_describe("An unknown host has it switched off on the way, as with the in-tree driver.");
	neptune_subtest("change-mode-on-unknown-host") {
		rebind_with("extension=off identity=unknown");
		test_change_mode(true);
	}

	igt_describe("A test commit refuses to scale or move the primary plane.");
	neptune_subtest("no-scaling")
		test_no_scaling();

	igt_describe("An in-fence on a plane that is off makes the kernel warn of nothing.");
	neptune_subtest("fence-on-unused-plane")
		test_fence_on_unused_plane();

	igt_describe("The text console is shown, gives way to a master, and comes back.");
	neptune_subtest("console")
		test_console();

	igt_describe("A write through a mapping of /dev/fb0 is shown.");
	neptune_subtest("fbdev")
		test_fbdev();
}
