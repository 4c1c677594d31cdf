// SPDX-License-Identifier: GPL-2.0-only
#include "kms.h"

IGT_TEST_DESCRIPTION("What the host cannot show fails while a compositor can still fall back.");

static int test_commit(struct head *head, const struct fb *fb)
{
	head_set_fb(head, fb, 0, 0);
	return __kms_commit(head->kms, DRM_MODE_ATOMIC_TEST_ONLY);
}

static struct image dumb_image(struct kms *kms, uint32_t format)
{
	return image_of_kind(kms->fd, IMAGE_DUMB, packed_layout(format, WIDTH, HEIGHT));
}

/* The host has a picture on screen, and from then on no room for another. */
static struct head *full_host(void)
{
	struct head *head = head_open();
	struct fb fb = fb_create(head->kms, IMAGE_DUMB, 1);

	head_show(head, &fb);
	host_do("refuse resource_create_2d all");
	return head;
}

static void test_no_room(uint32_t format)
{
	struct head *head = full_host();
	struct image image;
	struct fb fb;

	/* The refusal is then still on its way at ADDFB2. */
	host_do("stall 100");
	image = dumb_image(head->kms, format);
	igt_assert_eq(__fb_add(head->kms, &image, &fb), -ENOMEM);
	assert_shows(head, 1);

	host_do("refuse resource_create_2d 0");
	image_paint(&image, 2);
	fb = fb_add(head->kms, image);
	head_show(head, &fb);
	assert_shows(head, 2);
}

static void test_late_refusal(void)
{
	struct head *head = full_host();
	struct fb fb;

	host_do("stall");
	fb = fb_add(head->kms, dumb_image(head->kms, DRM_FORMAT_XRGB8888));
	host_do("resume");
	host_sync();
	igt_assert_eq(test_commit(head, &fb), -EINVAL);
}

static void test_no_room_for_shadow(void)
{
	struct head *head;
	struct fb fb;

	rebind_with("extension=off");
	head = full_host();
	fb = fb_add(head->kms, dumb_image(head->kms, DRM_FORMAT_XBGR8888));
	head_set_fb(head, &fb, 0, 0);
	igt_assert_eq(__kms_commit(head->kms, 0), -ENOMEM);
	assert_shows(head, 1);
}

int igt_main()
{
	igt_describe("ADDFB2 fails while the host has no room for the buffer, and then works.");
	neptune_subtest("no-room")
		test_no_room(DRM_FORMAT_XRGB8888);

	igt_describe("The same in ARGB, which a legacy cursor has too.");
	neptune_subtest("no-room-argb")
		test_no_room(DRM_FORMAT_ARGB8888);

	igt_describe("If the host refuses a buffer only after ADDFB2, the test commit fails.");
	neptune_subtest("late-refusal")
		test_late_refusal();

	igt_describe("A commit fails if the host has no room for its converted picture.");
	neptune_subtest("no-room-for-shadow")
		test_no_room_for_shadow();
}
