// SPDX-License-Identifier: GPL-2.0-only
#include <linux/virtio_neptune.h>

#include "kms.h"

IGT_TEST_DESCRIPTION("The cursor plane, judged by the host's picture.");

#define CURSOR_SIZE	64
#define BACKGROUND	1
#define UPLOAD		0x12345678

/* Where the cursor is, what it looks like, and where its hotspot is. */
struct cursor {
	struct fb fb;
	uint32_t seed;
	int x, y;
	int hot_x, hot_y;
};

/* A slanted wedge: any flip, turn or swap of channels changes it. */
static uint32_t cursor_pixel(const struct cursor *cursor, int x, int y)
{
	const struct drm_neptune_layout *layout = &cursor->fb.image.layout;
	bool opaque = x >= 0 && x < (int)layout->width && y < (int)layout->height && 2 * x <= y;

	return opaque ? 0xff000000 | test_picture(cursor->seed, x, y) : 0;
}

static void paint(struct cursor *cursor, uint32_t seed)
{
	const struct image *image = &cursor->fb.image;
	uint32_t *pixels = bo_map(&image->bo);

	cursor->seed = seed;
	for (uint32_t y = 0; y < image->layout.height; y++)
		for (uint32_t x = 0; x < image->layout.width; x++)
			*pixels++ = cursor_pixel(cursor, x, y);
}

static struct cursor cursor_from(struct kms *kms, struct image image)
{
	struct cursor cursor = { fb_add(kms, image), .x = 41, .y = 23, .hot_x = 5, .hot_y = 30 };

	paint(&cursor, 2);
	return cursor;
}

static struct drm_neptune_layout cursor_layout(void)
{
	return packed_layout(DRM_FORMAT_ARGB8888, CURSOR_SIZE, CURSOR_SIZE);
}

static struct cursor cursor_create(struct kms *kms, enum image_kind kind)
{
	return cursor_from(kms, image_of_kind(kms->fd, kind, cursor_layout()));
}

static struct head *show_background(struct head *head)
{
	struct fb fb = fb_create(head->kms, IMAGE_DUMB, BACKGROUND);

	head_show(head, &fb);
	return head;
}

static void assert_cursor(const struct head *head, const struct cursor *cursor)
{
	uint32_t sum = TESTDEV_SUM_START;

	for (int y = 0; y < HEIGHT; y++) {
		for (int x = 0; x < WIDTH; x++) {
			uint32_t pixel = cursor_pixel(cursor, x - cursor->x, y - cursor->y);

			sum = testdev_sum_add(sum, pixel ? pixel & 0xffffff :
						   test_picture(BACKGROUND, x, y));
		}
	}

	/* The cursor has a queue of its own, so no event tells when it has arrived. */
	wait_until(head_checksum(head) == sum);
	wait_until(head_get(head, "hot_x") == cursor->hot_x);
	wait_until(head_get(head, "hot_y") == cursor->hot_y);
}

static void update(struct head *head, const struct cursor *cursor)
{
	head_set_cursor(head, &cursor->fb, cursor->x, cursor->y);
	kms_set(head->kms, head->cursor, "HOTSPOT_X", cursor->hot_x);
	kms_set(head->kms, head->cursor, "HOTSPOT_Y", cursor->hot_y);
	kms_commit(head->kms);
	assert_cursor(head, cursor);
}

static void test_shape(enum image_kind kind)
{
	struct head *head = show_background(head_open());
	struct cursor cursor = cursor_create(head->kms, kind);

	update(head, &cursor);

	head_set_cursor(head, NULL, 0, 0);
	kms_commit(head->kms);
	wait_until(head_shows(head, BACKGROUND));

	paint(&cursor, 3);
	update(head, &cursor);
}

static struct image argb_image(struct kms *kms, enum image_kind kind, uint32_t width,
			       uint32_t height)
{
	return image_of_kind(kind == IMAGE_DUMB ? kms->fd : kms->render, kind,
			     packed_layout(DRM_FORMAT_ARGB8888, width, height));
}

static void test_sizes(enum image_kind kind)
{
	static const uint32_t sizes[][2] = { { 256, 256 }, { 24, 40 }, { 128, 85 }, { 64, 64 } };
	struct head *head = show_background(head_open());

	igt_assert_eq(kms_cap(head->kms, DRM_CAP_CURSOR_WIDTH), VIRTIO_NEPTUNE_MAX_CURSOR);
	igt_assert_eq(kms_cap(head->kms, DRM_CAP_CURSOR_HEIGHT), VIRTIO_NEPTUNE_MAX_CURSOR);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct image image = argb_image(head->kms, kind, sizes[i][0], sizes[i][1]);
		struct cursor cursor = cursor_from(head->kms, image);

		cursor.y = -60 * !i;
		update(head, &cursor);
	}
}

static void test_move(void)
{
	static const struct {
		int x, y;
	} places[] = {
		{ 100, 50 }, { -9, -30 }, { WIDTH - 10, HEIGHT - 40 }, { WIDTH + 5, 0 }, { 0, 0 },
	};
	struct head *head = show_background(head_open());
	struct cursor cursor = cursor_create(head->kms, IMAGE_DUMB);
	int64_t copied;

	update(head, &cursor);
	copied = host_counter("bytes_copied");
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		cursor.x = places[i].x;
		cursor.y = places[i].y;
		igt_assert(!drmModeMoveCursor(head->kms->fd, head->crtc, cursor.x, cursor.y));
		if (cursor.x < WIDTH)
			assert_cursor(head, &cursor);
		else
			wait_until(head_shows(head, BACKGROUND));
		if (i == 0)
			igt_assert_eq(host_counter("bytes_copied") - copied, 0);
	}
}

static void test_hotspot_only(void)
{
	struct head *head = show_background(head_open());
	struct cursor cursor = cursor_create(head->kms, IMAGE_DUMB);

	update(head, &cursor);
	cursor.hot_x = 31;
	kms_set(head->kms, head->cursor, "HOTSPOT_X", cursor.hot_x);
	kms_commit(head->kms);
	assert_cursor(head, &cursor);
}

static void test_hotspot_outside(void)
{
	struct head *head = show_background(head_open());
	struct cursor cursor = cursor_create(head->kms, IMAGE_DUMB);

	/* Where the legacy ioctls start. */
	cursor.x = 0;
	cursor.y = 0;
	update(head, &cursor);
	kms_set(head->kms, head->cursor, "HOTSPOT_X", CURSOR_SIZE);
	kms_set(head->kms, head->cursor, "HOTSPOT_Y", -1);
	kms_commit(head->kms);
	cursor.hot_x = CURSOR_SIZE - 1;
	cursor.hot_y = 0;
	assert_cursor(head, &cursor);

	igt_assert_eq(drmModeSetCursor2(head->kms->fd, head->crtc, cursor.fb.image.bo.handle,
					CURSOR_SIZE, CURSOR_SIZE, INT32_MIN, INT32_MAX), 0);
	cursor.hot_x = 0;
	cursor.hot_y = CURSOR_SIZE - 1;
	assert_cursor(head, &cursor);
}

static void test_legacy(void)
{
	struct head *head = show_background(head_open());
	struct cursor cursor = cursor_create(head->kms, IMAGE_DUMB);
	int fd = head->kms->fd;

	igt_assert_eq(drmModeMoveCursor(fd, head->crtc, cursor.x, cursor.y), 0);
	for (uint32_t seed = 3; seed < 5; seed++) {
		paint(&cursor, seed);
		cursor.hot_y = seed;
		igt_assert_eq(drmModeSetCursor2(fd, head->crtc, cursor.fb.image.bo.handle,
						CURSOR_SIZE, CURSOR_SIZE,
						cursor.hot_x, cursor.hot_y), 0);
		assert_cursor(head, &cursor);
	}

	igt_assert_eq(drmModeSetCursor(fd, head->crtc, 0, 0, 0), 0);
	wait_until(head_shows(head, BACKGROUND));
}

static void test_second_head(void)
{
	struct cursor cursor;
	struct kms *kms;

	rebind_with("scanouts=2");
	kms = kms_open();
	cursor = cursor_create(kms, IMAGE_DUMB);
	show_background(&kms->heads[0]);
	update(show_background(&kms->heads[1]), &cursor);
	assert_shows(&kms->heads[0], BACKGROUND);
}

static struct cursor texture_cursor(struct kms *kms)
{
	struct image image = {
		.bo = texture_create(kms->fd, CURSOR_SIZE, CURSOR_SIZE),
		.layout = cursor_layout(),
	};
	struct cursor cursor = cursor_from(kms, image);

	igt_assert_eq(__bo_transfer(&image.bo, DRM_IOCTL_VIRTGPU_TRANSFER_TO_HOST, CURSOR_SIZE,
				    CURSOR_SIZE), 0);
	igt_assert_eq(__virtgpu_wait(&image.bo, 0), 0);
	return cursor;
}

static void test_pending_upload(void)
{
	struct head *head = show_background(head_open());
	struct cursor cursor = texture_cursor(head->kms);
	const struct bo *bo = &cursor.fb.image.bo;

	fill_words(bo_map(bo), bo->size, UPLOAD);
	update(head, &cursor);
	assert_words(bo_map(bo), bo->size, UPLOAD);
}

static void test_lost_texture(void)
{
	struct head *head = show_background(head_open());
	struct cursor cursor = texture_cursor(head->kms);

	update(head, &cursor);

	host_do("refuse resource_create_3d 1");
	for (int i = 0; i < 2; i++) {
		neptune_reset();
		assert_cursor(head, &cursor);
	}
}

static int test_commit(struct head *head, struct image image)
{
	struct fb fb = fb_add(head->kms, image);

	head_set_cursor(head, &fb, 0, 0);
	return __kms_commit(head->kms, DRM_MODE_ATOMIC_TEST_ONLY);
}

static void test_refusals(void)
{
	static const uint64_t tiled = I915_FORMAT_MOD_Y_TILED;
	struct drm_neptune_bo_create args =
		image_args(DRM_NEPTUNE_BO_GUEST, DRM_FORMAT_ARGB8888, &tiled, 1);
	struct head *head = show_background(head_open());
	struct kms *kms = head->kms;
	struct image image = image_of_kind(kms->fd, IMAGE_DUMB,
					   packed_layout(DRM_FORMAT_ARGB8888, WIDTH, HEIGHT));

	igt_assert_eq(test_commit(head, image), -EINVAL);
	igt_assert_eq(test_commit(head, argb_image(kms, IMAGE_DUMB, 64, 257)), -EINVAL);

	image.layout = cursor_layout();
	igt_assert_eq(test_commit(head, image), 0);
	image.layout.format = DRM_FORMAT_XBGR8888;
	igt_assert_eq(test_commit(head, image), -EINVAL);

	args.layout.width = CURSOR_SIZE;
	args.layout.height = CURSOR_SIZE;
	igt_assert_eq(test_commit(head, image_create_from(kms->fd, args)), -EINVAL);
}

static void test_old_host(void)
{
	struct cursor cursor;
	struct head *head;

	rebind_with("extension=v1");
	head = show_background(head_open());
	igt_assert_eq(kms_cap(head->kms, DRM_CAP_CURSOR_WIDTH), CURSOR_SIZE);
	igt_assert_eq(kms_cap(head->kms, DRM_CAP_CURSOR_HEIGHT), CURSOR_SIZE);
	igt_assert_eq(test_commit(head, argb_image(head->kms, IMAGE_DUMB, 128, 128)), -EINVAL);
	igt_assert_eq(test_commit(head, argb_image(head->kms, IMAGE_DUMB, 64, 32)), -EINVAL);
	cursor = cursor_create(head->kms, IMAGE_DUMB);
	update(head, &cursor);
}

int igt_main()
{
	igt_describe("An asymmetric cursor with a hotspot is shown, hidden, and shown anew.");
	neptune_subtest("shape-dumb")
		test_shape(IMAGE_DUMB);

	igt_describe("The same from a guest blob.");
	neptune_subtest("shape-guest-blob")
		test_shape(IMAGE_GUEST_BLOB);

	igt_describe("A host with the extension takes any size up to 256x256.");
	neptune_subtest("sizes-dumb")
		test_sizes(IMAGE_DUMB);

	igt_describe("The same from a host blob.");
	neptune_subtest("sizes-host-blob")
		test_sizes(IMAGE_HOST_BLOB);

	igt_describe("A host with version 1 of it gets 64x64 and nothing else.");
	neptune_subtest("old-host")
		test_old_host();

	igt_describe("The cursor moves without a copy, over every edge, and off the screen.");
	neptune_subtest("move")
		test_move();

	igt_describe("A commit that changes nothing but the hotspot reaches the host.");
	neptune_subtest("hotspot-only")
		test_hotspot_only();

	igt_describe("A hotspot outside the image reaches the host as the nearest pixel in it.");
	neptune_subtest("hotspot-outside")
		test_hotspot_outside();

	igt_describe("The legacy ioctls set the hotspot, and show new contents of one buffer.");
	neptune_subtest("legacy")
		test_legacy();

	igt_describe("A cursor appears on its own head alone.");
	neptune_subtest("second-head")
		test_second_head();

	igt_describe("Showing a texture leaves alone what its owner has put in its pages since.");
	neptune_subtest("pending-upload")
		test_pending_upload();

	igt_describe("A cursor whose texture the host refuses after a reset keeps its picture.");
	neptune_subtest("lost-texture")
		test_lost_texture();

	igt_describe("A test commit refuses a cursor of another size, format or modifier.");
	neptune_subtest("refusals")
		test_refusals();
}
