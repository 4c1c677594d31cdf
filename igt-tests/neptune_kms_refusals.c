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

static void test_refused_blob(void)
{
	struct head *head = head_open();
	struct fb own = fb_create(head->kms, IMAGE_DUMB, 1);
	struct fb client = fb_create(head->kms, IMAGE_HOST_BLOB, 2), again;

	head_show(head, &own);
	host_do("refuse set_scanout_blob all");
	head_flip(head, &client);
	igt_assert_eq(test_commit(head, &client), -EINVAL);

	/* mutter makes a framebuffer for each frame. */
	again = fb_add(head->kms, client.image);
	igt_assert_eq(test_commit(head, &again), -EINVAL);

	kms_set(head->kms, head->crtc, "ACTIVE", 0);
	kms_commit(head->kms);
	image_paint(&own.image, 3);
	head_show(head, &own);
	assert_shows(head, 3);
}

static void test_blob_refused_once(void)
{
	struct head *head = head_open();
	struct fb fbs[] = {
		fb_create(head->kms, IMAGE_HOST_BLOB, 0), fb_create(head->kms, IMAGE_HOST_BLOB, 1),
	};

	head_show(head, &fbs[0]);
	head_flip(head, &fbs[1]);
	host_do("refuse set_scanout_blob 1");
	head_flip(head, &fbs[0]);
	head_flip(head, &fbs[0]);
	assert_shows(head, 0);
}

/* The host's blob fails the test commit, and one in guest pages is copied. */
static void test_unshowable_blob(uint32_t offset)
{
	struct drm_neptune_layout layout = packed_layout(DRM_FORMAT_XRGB8888, WIDTH, HEIGHT);
	struct head *head = head_open();
	struct kms *kms = head->kms;
	struct fb guest, host;

	layout.offsets[0] = offset;
	guest = fb_add(kms, image_of_kind(kms->render, IMAGE_GUEST_BLOB, layout));
	host = fb_add(kms, image_of_kind(kms->render, IMAGE_HOST_BLOB, layout));
	image_paint(&guest.image, 1);
	head_show(head, &guest);
	assert_shows(head, 1);
	igt_assert_eq(test_commit(head, &host), -EINVAL);
}

static void test_no_linear(const char *settings)
{
	struct kms *kms;

	rebind_with(settings);
	kms = kms_open();
	igt_assert_eq(kms_cap(kms, DRM_CAP_ADDFB2_MODIFIERS), 0);
	igt_assert(!kms_has_property(kms, kms->heads[0].primary, "IN_FORMATS"));
}

int igt_main()
{
	igt_describe("A blob that the host has refused to show fails every later test commit.");
	neptune_subtest("refused-blob")
		test_refused_blob();

	igt_describe("One that it has shown before gets another try.");
	neptune_subtest("blob-refused-once")
		test_blob_refused_once();

	igt_describe("libkrun, which dies of showing a blob, is never asked to.");
	neptune_subtest("blob-on-libkrun") {
		host_assume("extension=off identity=libkrun blob_scanout=fatal");
		test_unshowable_blob(0);
	}

	igt_describe("Stock QEMU, which drops a blob's offset, is given none.");
	neptune_subtest("blob-offset-on-qemu") {
		rebind_with("extension=off");
		test_unshowable_blob(64);
	}

	igt_describe("An unknown host is offered no modifier, as with the in-tree driver.");
	neptune_subtest("no-linear-on-unknown-host")
		test_no_linear("extension=off identity=unknown");

	igt_describe("Nor is a QEMU whose virgl names a renderer that is not Mesa's.");
	neptune_subtest("no-linear-on-other-renderer")
		test_no_linear("extension=off virgl=1");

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
