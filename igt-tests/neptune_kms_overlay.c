// SPDX-License-Identifier: GPL-2.0-only
#include "kms.h"

IGT_TEST_DESCRIPTION("The overlay plane and the host's gamma, judged by the host's picture.");

#define OVERLAY_WIDTH	90
#define OVERLAY_HEIGHT	50
#define GAMMA_SIZE	256

/* Seeds. */
enum { BLACK, BACKGROUND, OLD, NEW };

/* What the screen should show. */
struct scene {
	struct kms *kms;
	struct head *head;
	uint32_t background, overlay;
	int x, y, zoom;
	bool has_gamma;
};

static struct scene scene_create(void)
{
	struct head *head = head_open();
	struct fb fb = fb_create(head->kms, IMAGE_DUMB, BACKGROUND);

	head_show(head, &fb);
	return (struct scene){ head->kms, head, BACKGROUND, .x = 37, .y = 11, .zoom = 1 };
}

static struct fb overlay_create(struct kms *kms, enum image_kind kind, uint32_t seed)
{
	struct image image = image_of_kind(kind == IMAGE_DUMB ? kms->fd : kms->render, kind,
					   packed_layout(DRM_FORMAT_XRGB8888, OVERLAY_WIDTH,
							 OVERLAY_HEIGHT));

	image.layout.modifier = DRM_FORMAT_MOD_LINEAR;
	image_paint(&image, seed);
	return fb_add(kms, image);
}

/* Each channel gets a curve of its own. */
static uint32_t through_gamma(uint32_t pixel)
{
	return (~pixel & 0xff0000) | (pixel >> 1 & 0x7f00) | (uint8_t)(pixel + 1);
}

static uint32_t scene_pixel(const struct scene *scene, int x, int y)
{
	uint32_t pixel = scene->background ? test_picture(scene->background, x, y) : 0;

	x -= scene->x;
	y -= scene->y;
	if (scene->overlay && x >= 0 && x < OVERLAY_WIDTH * scene->zoom &&
	    y >= 0 && y < OVERLAY_HEIGHT * scene->zoom)
		pixel = test_picture(scene->overlay, x / scene->zoom, y / scene->zoom);
	return scene->has_gamma ? through_gamma(pixel) : pixel;
}

static uint32_t scene_sum(const struct scene *scene)
{
	uint32_t sum = TESTDEV_SUM_START;

	for (int y = 0; y < HEIGHT; y++)
		for (int x = 0; x < WIDTH; x++)
			sum = testdev_sum_add(sum, scene_pixel(scene, x, y));
	return sum;
}

#define assert_scene(scene)	igt_assert_eq_u32(head_checksum((scene)->head), scene_sum(scene))

static void place(struct scene *scene, const struct fb *fb, uint32_t seed)
{
	scene->overlay = seed;
	head_set_overlay(scene->head, fb, scene->x, scene->y);
	kms_set(scene->kms, scene->head->overlay, "CRTC_W", OVERLAY_WIDTH * scene->zoom);
	kms_set(scene->kms, scene->head->overlay, "CRTC_H", OVERLAY_HEIGHT * scene->zoom);
}

static void show(struct scene *scene, const struct fb *fb, uint32_t seed)
{
	place(scene, fb, seed);
	kms_commit(scene->kms);
	assert_scene(scene);
}

static void clear_gamma(void *unused)
{
	int fd = neptune_open_primary();
	drmModeRes *resources = drmModeGetResources(fd);
	uint16_t ramp[GAMMA_SIZE];

	for (int i = 0; i < GAMMA_SIZE; i++)
		ramp[i] = i << 8;
	drmSetMaster(fd);
	if (resources)
		drmModeCrtcSetGamma(fd, resources->crtcs[0], GAMMA_SIZE, ramp, ramp, ramp);
	drmModeFreeResources(resources);
	close(fd);
}

/* A table outlives the file that has set it. */
static struct scene scene_for_gamma(void)
{
	subtest_defer(clear_gamma, NULL);
	return scene_create();
}

static void set_gamma(struct scene *scene, bool on)
{
	struct drm_color_lut lut[GAMMA_SIZE] = {};

	for (uint32_t i = 0; i < GAMMA_SIZE; i++) {
		uint32_t grey = i * 0x010101, pixel = on ? through_gamma(grey) : grey;

		lut[i].red = (uint8_t)(pixel >> 16) * 0x101;
		lut[i].green = (uint8_t)(pixel >> 8) * 0x101;
		lut[i].blue = (uint8_t)pixel * 0x101;
	}
	scene->has_gamma = on;
	kms_set_blob(scene->kms, scene->head->crtc, "GAMMA_LUT", lut, sizeof(lut));
	kms_commit(scene->kms);
}

static void test_show(enum image_kind kind)
{
	static const int places[][2] = {
		{ -30, -7 }, { WIDTH - 1, HEIGHT - 20 }, { WIDTH, 0 }, { 100, 100 },
	};
	struct scene scene = scene_create();
	struct fb old = overlay_create(scene.kms, kind, OLD);
	struct fb new = overlay_create(scene.kms, kind, NEW);
	int64_t copied = host_counter("bytes_copied");

	show(&scene, &old, OLD);
	show(&scene, &new, NEW);
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		scene.x = places[i][0];
		scene.y = places[i][1];
		show(&scene, &new, NEW);
	}

	image_paint(&new.image, scene.overlay = 7);
	igt_assert_eq(drmModeDirtyFB(scene.kms->fd, new.id, NULL, 0), 0);
	wait_until(head_checksum(scene.head) == scene_sum(&scene));

	show(&scene, NULL, 0);
	igt_assert(kind == IMAGE_DUMB || host_counter("bytes_copied") == copied);
}

static void test_tiled(void)
{
	static const uint64_t tiled = I915_FORMAT_MOD_Y_TILED_GEN12_RC_CCS;
	struct drm_neptune_bo_create args =
		image_args(DRM_NEPTUNE_BO_HOST, DRM_FORMAT_XBGR8888, &tiled, 1);
	struct scene scene = scene_create();
	struct fb fb;

	args.layout.width = OVERLAY_WIDTH;
	args.layout.height = OVERLAY_HEIGHT;
	fb = fb_add(scene.kms, image_create_from(scene.kms->render, args));
	image_draw(&fb.image, NEW);
	show(&scene, &fb, NEW);
}

static void test_scaled(void)
{
	struct scene scene = scene_create();
	struct fb fb = overlay_create(scene.kms, IMAGE_HOST_BLOB, OLD);

	scene.zoom = 3;
	show(&scene, &fb, OLD);
	scene.x = -12;
	show(&scene, &fb, OLD);
}

static void test_without_primary(void)
{
	struct scene scene = scene_create();
	struct fb fb = overlay_create(scene.kms, IMAGE_DUMB, OLD);

	kms_set(scene.kms, scene.head->primary, "FB_ID", 0);
	kms_set(scene.kms, scene.head->primary, "CRTC_ID", 0);
	scene.background = BLACK;
	show(&scene, &fb, OLD);

	for (int active = 0; active < 2; active++) {
		kms_set(scene.kms, scene.head->crtc, "ACTIVE", active);
		kms_commit(scene.kms);
		igt_assert_eq(head_get(scene.head, "enabled"), active);
	}
	assert_scene(&scene);
}

static void test_one_frame(void)
{
	struct scene scene = scene_create(), before;
	struct fb primary = fb_create(scene.kms, IMAGE_HOST_BLOB, 7);
	struct fb old = overlay_create(scene.kms, IMAGE_HOST_BLOB, OLD);
	struct fb new = overlay_create(scene.kms, IMAGE_HOST_BLOB, NEW);

	show(&scene, &old, OLD);
	before = scene;

	host_do("set pace=hold");
	scene.background = 7;
	place(&scene, &new, NEW);
	head_start_flip(scene.head, &primary);
	host_wait_counter("flushes", 1);
	host_sync();
	assert_scene(&before);
	igt_assert(!kms_has_event(scene.kms));

	host_do("set pace=0");
	host_do("present");
	kms_wait_flip(scene.kms);
	assert_scene(&scene);
}

static void test_refused_by_host(void)
{
	struct scene scene = scene_for_gamma(), before;
	struct fb old = overlay_create(scene.kms, IMAGE_GUEST_BLOB, OLD);
	struct fb new = overlay_create(scene.kms, IMAGE_GUEST_BLOB, NEW);
	struct bo imported = bo_share(&old.image.bo, scene.kms->fd);

	igt_emit_ignore_dmesg_regex("the host refused");
	show(&scene, &old, OLD);
	before = scene;

	host_do("refuse set_overlay 1");
	host_do("refuse set_gamma 1");
	place(&scene, &new, NEW);
	set_gamma(&scene, true);
	igt_assert_eq(drmModeCloseFB(scene.kms->fd, old.id), 0);
	bo_close(&imported);
	bo_close(&old.image.bo);
	host_sync();
	assert_scene(&before);

	show(&scene, &new, NEW);
	wait_until(!host_has_resource(imported.resource));
}

static void test_reset(void)
{
	struct scene scene = scene_for_gamma();
	struct fb fb = overlay_create(scene.kms, IMAGE_DUMB, OLD);

	place(&scene, &fb, OLD);
	set_gamma(&scene, true);
	neptune_reset();
	wait_until(head_get(scene.head, "enabled"));
	wait_until(head_checksum(scene.head) == scene_sum(&scene));
}

static int test_commit(struct scene *scene, struct image image, uint32_t width)
{
	struct fb fb = fb_add(scene->kms, image);

	head_set_overlay(scene->head, &fb, 0, 0);
	kms_set(scene->kms, scene->head->overlay, "CRTC_W", width);
	return __kms_commit(scene->kms, DRM_MODE_ATOMIC_TEST_ONLY);
}

static void test_refusals(void)
{
	struct scene scene = scene_create();
	struct image image = overlay_create(scene.kms, IMAGE_HOST_BLOB, OLD).image;

	igt_assert_eq(test_commit(&scene, image, OVERLAY_WIDTH / 2), 0);
	igt_assert_eq(test_commit(&scene, image, OVERLAY_WIDTH / 3), -ERANGE);
	image.layout.format = DRM_FORMAT_ARGB8888;
	igt_assert_eq(test_commit(&scene, image, OVERLAY_WIDTH), -EINVAL);
	image.layout.format = DRM_FORMAT_XRGB8888;
	image.layout.modifier = DRM_FORMAT_MOD_INVALID;
	igt_assert_eq(test_commit(&scene, image, OVERLAY_WIDTH), -EINVAL);
}

static void test_gamma(void)
{
	struct scene scene = scene_for_gamma();
	struct fb primary = fb_create(scene.kms, IMAGE_HOST_BLOB, scene.background = 7);
	struct fb overlay = overlay_create(scene.kms, IMAGE_HOST_BLOB, OLD);
	int64_t copied = host_counter("bytes_copied"), tables = host_counter("set_gamma");

	head_flip(scene.head, &primary);
	set_gamma(&scene, false);
	igt_assert_eq(host_counter("set_gamma") - tables, 0);

	set_gamma(&scene, true);
	assert_scene(&scene);
	show(&scene, &overlay, OLD);
	head_flip(scene.head, &primary);
	igt_assert_eq(host_counter("set_gamma") - tables, 1);

	set_gamma(&scene, false);
	assert_scene(&scene);
	igt_assert(!head_get(scene.head, "gamma"));
	igt_assert_eq(host_counter("bytes_copied") - copied, 0);
}

/* The host would count any command of version 2 as a violation. */
static void test_old_host(void)
{
	struct scene scene;
	struct fb fb;

	rebind_with("extension=v1");
	scene = scene_create();
	fb = fb_create(scene.kms, IMAGE_HOST_BLOB, NEW);
	igt_assert_eq(neptune_device(scene.kms->fd).extension_version, 1);
	igt_assert(!scene.head->overlay);
	igt_assert(!kms_has_property(scene.kms, scene.head->crtc, "GAMMA_LUT"));
	igt_assert(!kms_has_property(scene.kms, scene.head->connector, "vrr_capable"));
	head_flip(scene.head, &fb);
	assert_shows(scene.head, NEW);
}

static void test_many_heads(void)
{
	struct kms *kms;

	rebind_with("scanouts=11");
	kms = kms_open();
	igt_assert(kms->heads[9].overlay && !kms->heads[10].overlay);
}

int igt_main()
{
	igt_describe("An overlay is flipped, moved over the edges, redrawn and taken away.");
	neptune_subtest("show-dumb")
		test_show(IMAGE_DUMB);

	igt_describe("The same from a guest blob, with no copy.");
	neptune_subtest("show-guest-blob")
		test_show(IMAGE_GUEST_BLOB);

	igt_describe("The same from a host blob.");
	neptune_subtest("show-host-blob")
		test_show(IMAGE_HOST_BLOB);

	igt_describe("An overlay can be tiled and compressed.");
	neptune_subtest("tiled")
		test_tiled();

	igt_describe("The host scales an overlay, also one that is clipped.");
	neptune_subtest("scaled")
		test_scaled();

	igt_describe("With no primary plane it lies on black, and it follows DPMS.");
	neptune_subtest("without-primary")
		test_without_primary();

	igt_describe("Both planes of a commit appear together.");
	neptune_subtest("one-frame")
		test_one_frame();

	igt_describe("What the host refuses is sent again, and the old overlay lives meanwhile.");
	neptune_subtest("refused-by-host")
		test_refused_by_host();

	igt_describe("The overlay and gamma come back after a reset.");
	neptune_subtest("reset")
		test_reset();

	igt_describe("A test commit refuses alpha, an unknown layout and too much shrinking.");
	neptune_subtest("refusals")
		test_refusals();

	igt_describe("The host applies gamma to both planes, and is never sent the identity.");
	neptune_subtest("gamma")
		test_gamma();

	igt_describe("A host with version 1 of the extension is sent nothing of version 2.");
	neptune_subtest("old-host")
		test_old_host();

	igt_describe("Heads get overlays for as long as the device has planes left.");
	neptune_subtest("many-heads")
		test_many_heads();
}
