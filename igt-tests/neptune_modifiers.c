// SPDX-License-Identifier: GPL-2.0-only
#include "channel.h"
#include "kms.h"

IGT_TEST_DESCRIPTION("Framebuffers with modifiers: what is shown, and what ADDFB2 refuses.");

#define PAGE		4096
#define LARGE		MIB
#define XRGB		DRM_FORMAT_XRGB8888
#define EVERY_MODIFIER	"modifiers=all"

/*
 * An XRGB8888 image of the default size, worked out from drm_fourcc.h. The last
 * two depend on the chip, so their numbers are the reference host's.
 */
static const struct family {
	const char *name;
	uint64_t modifier;
	uint32_t size, pitch;
	uint32_t bad_pitch, bad_offset;
	uint32_t aux_pitch, aux_offset;
} families[] = {
	{ "linear", DRM_FORMAT_MOD_LINEAR, 1320 * 202, 1320, 1316, LARGE - PAGE, 0, 0 },
	{ "intel-x", I915_FORMAT_MOD_X_TILED, 1536 * 208, 1536, 1408, PAGE / 2, 0, 0 },
	{ "intel-y", I915_FORMAT_MOD_Y_TILED, 1408 * 224, 1408, 1344, PAGE / 2, 0, 0 },
	{ "intel-4", I915_FORMAT_MOD_4_TILED, 1408 * 224, 1408, 1344, PAGE / 2, 0, 0 },
	{ "intel-ccs", I915_FORMAT_MOD_Y_TILED_GEN12_RC_CCS, 1536 * 224 + 192 * 7, 1536, 1408,
	  PAGE / 2, 192, 1536 * 224 },
	{ "afbc", TESTDEV_MOD_AFBC, 2 * PAGE + 24 * 16 * 1024, 1536, 1320, 64, 0, 0 },
	{ "apple", TESTDEV_MOD_APPLE_TILED, 6 * 4 * 16384, 1320, 1536, 64, 0, 0 },
	{ "apple-compressed", TESTDEV_MOD_APPLE_COMPRESSED, 6 * 4 * 16384 + 32 * 16 * 8, 1320, 1536,
	  64, 0, 0 },
	{ "nvidia", TESTDEV_MOD_NVIDIA, 1344 * 256, 1344, 1328, 256, 0, 0 },
	{ "amd-dcc", TESTDEV_MOD_AMD_DCC, 1536 * 256 + 1536, 1536, 1408, PAGE, 384, 1536 * 256 },
	{ "unknown", TESTDEV_MOD_APPLE_INTERCHANGE, 1344 * 208 + PAGE, 1344, 1408, 128, 0, 0 },
	{}
};

static struct image family_image(int fd, const struct family *family, uint64_t size)
{
	return (struct image){
		.bo = bo_create(fd, DRM_NEPTUNE_BO_HOST, size),
		.layout = {
			.modifier = family->modifier,
			.width = WIDTH,
			.height = HEIGHT,
			.format = XRGB,
			.num_planes = family->aux_pitch ? 2 : 1,
			.pitches = { family->pitch, family->aux_pitch },
			.offsets = { 0, family->aux_offset },
		},
	};
}

/* ADDFB2 of a copy of @base, after an assignment such as ".width = 1". */
#define assert_refused_with(kms, base, change)				\
	do {								\
		struct image image_ = (base);				\
		struct fb fb_;						\
									\
		image_.layout change;					\
		igt_assert_eq(__fb_add(kms, &image_, &fb_), -EINVAL);	\
	} while (0)

static void check_family(struct kms *kms, const struct family *family)
{
	struct image large = family_image(kms->render, family, LARGE);
	struct image small = family_image(kms->render, family, (family->size - 1) & -getpagesize());
	struct fb fb;

	igt_info("%s\n", family->name);
	fb_add(kms, family_image(kms->render, family, family->size));
	igt_assert_eq(__fb_add(kms, &small, &fb), -EINVAL);

	if (family->aux_pitch) {
		assert_refused_with(kms, large, .num_planes = 1);
		assert_refused_with(kms, large, .pitches[1] /= 2);
		assert_refused_with(kms, large, .offsets[1] -= PAGE);
		assert_refused_with(kms, large, .offsets[1] += 32);
		assert_refused_with(kms, large, .offsets[1] = LARGE);
	} else {
		assert_refused_with(kms, large, .num_planes = 2);
	}
	assert_refused_with(kms, large, .pitches[0] = family->bad_pitch);
	assert_refused_with(kms, large, .offsets[0] = family->bad_offset);
}

static void test_addfb_families(void)
{
	struct kms *kms;

	rebind_with(EVERY_MODIFIER);
	kms = kms_open();
	for (const struct family *family = families; family->name; family++)
		check_family(kms, family);
}

static void test_addfb_unlisted(void)
{
	struct kms *kms = kms_open();
	struct image image = family_image(kms->render, &families[1], LARGE);

	fb_add(kms, image);
	assert_refused_with(kms, image, .modifier = TESTDEV_MOD_NVIDIA);
	assert_refused_with(kms, image, .modifier = TESTDEV_MOD_APPLE_INTERCHANGE);
	assert_refused_with(kms, image, .format = DRM_FORMAT_XRGB2101010);
}

static void test_addfb_texture(void)
{
	struct kms *kms = kms_open();
	struct image image = {
		.bo = texture_create(kms->render, 256, 128),
		.layout = packed_layout(XRGB, 256, 128),
	};

	image.layout.modifier = DRM_FORMAT_MOD_LINEAR;
	fb_add(kms, image);
	assert_refused_with(kms, image, .modifier = I915_FORMAT_MOD_X_TILED);

	image.layout.format = DRM_FORMAT_XRGB2101010;
	fb_add(kms, image);
}

/* The CPU tiles this one, so the picture does not rest on the host's own encoder. */
static void test_dumb_tiled(void)
{
	const uint32_t tile_width = 128, tile_height = 8, columns = 3;
	struct drm_neptune_layout layout = packed_layout(XRGB, columns * tile_width, 128);
	struct head *head = head_open();
	uint32_t *pixel;
	struct fb fb;

	layout.modifier = I915_FORMAT_MOD_X_TILED;
	fb = fb_add(head->kms, image_of_kind(head->kms->fd, IMAGE_DUMB, layout));
	pixel = bo_map(&fb.image.bo);
	for (uint32_t tile = 0; tile < columns * layout.height / tile_height; tile++)
		for (uint32_t i = 0; i < tile_width * tile_height; i++)
			*pixel++ = test_picture(1, tile % columns * tile_width + i % tile_width,
						tile / columns * tile_height + i / tile_width);

	head_show(head, &fb);
	assert_shows(head, 1);
}

static void test_addfb_contradiction(void)
{
	static const uint64_t modifier = I915_FORMAT_MOD_Y_TILED;
	struct drm_neptune_bo_create args = image_args(DRM_NEPTUNE_BO_HOST, XRGB, &modifier, 1);
	struct kms *kms = kms_open();
	struct image image;

	/* Every one of these would fit. */
	args.size = LARGE;
	image = image_create_from(kms->render, args);
	fb_add(kms, image);
	assert_refused_with(kms, image, .modifier = I915_FORMAT_MOD_4_TILED);
	assert_refused_with(kms, image, .modifier = DRM_FORMAT_MOD_LINEAR);
	assert_refused_with(kms, image, .pitches[0] *= 2);
	assert_refused_with(kms, image, .offsets[0] = PAGE);
	assert_refused_with(kms, image, .height *= 2);
}

static void test_addfb_two_buffers(void)
{
	struct kms *kms = kms_open();
	const uint32_t pitches[4] = { WIDTH, WIDTH }, offsets[4] = { 0, LARGE / 2 };
	uint32_t handles[4] = {}, fb;

	handles[0] = bo_create(kms->fd, DRM_NEPTUNE_BO_GUEST, LARGE).handle;
	handles[1] = handles[0];
	igt_assert_eq(drmModeAddFB2(kms->fd, WIDTH, HEIGHT, DRM_FORMAT_NV12, handles, pitches,
				    offsets, &fb, 0), 0);
	handles[1] = bo_create(kms->fd, DRM_NEPTUNE_BO_GUEST, LARGE).handle;
	igt_assert_eq(drmModeAddFB2(kms->fd, WIDTH, HEIGHT, DRM_FORMAT_NV12, handles, pitches,
				    offsets, &fb, 0), -EINVAL);
}

static void render_families(int peer, uint32_t memory)
{
	int fd = neptune_open_context();

	for (const struct family *family = families; family->name; family++) {
		struct image image = image_create(fd, memory, XRGB, family->modifier);

		image_draw(&image, family - families);
		channel_send_fd(peer, bo_export(&image.bo));
	}
}

static void test_scanout(uint32_t memory)
{
	struct channel channel = channel_create();
	int64_t transfers, copied;
	struct head *head;
	struct fb fb;

	rebind_with(EVERY_MODIFIER);
	igt_fork(child, 1)
		render_families(channel.child, memory);
	igt_waitchildren();

	head = head_open();
	fb = fb_create(head->kms, IMAGE_DUMB, -1);
	head_show(head, &fb);
	transfers = host_counter("transfers");
	copied = host_counter("bytes_copied");

	for (const struct family *family = families; family->name; family++) {
		igt_info("%s\n", family->name);
		fb = fb_add(head->kms, image_import(head->kms->fd,
						    channel_receive_fd(channel.parent)));
		head_flip(head, &fb);
		assert_shows(head, family - families);
		igt_assert_eq_u64(head_get(head, "modifier"), family->modifier);
		igt_assert_eq(head_get(head, "resource"), fb.image.bo.resource);
	}
	igt_assert_eq(host_counter("transfers") - transfers, 0);
	igt_assert_eq(host_counter("bytes_copied") - copied, 0);
}

static void test_implicit(void)
{
	struct head *head = head_open();
	struct image image = image_create(head->kms->render, DRM_NEPTUNE_BO_HOST, XRGB,
					  I915_FORMAT_MOD_Y_TILED);
	struct fb fb;

	image_draw(&image, 1);
	image.layout.modifier = DRM_FORMAT_MOD_INVALID;
	fb = fb_add(head->kms, image);
	head_show(head, &fb);
	assert_shows(head, 1);
}

static void test_pan(void)
{
	const int x = 37, y = 21, width = 200, height = 100;
	struct head *head = head_open();
	struct fb fb = fb_add(head->kms, image_create(head->kms->render, DRM_NEPTUNE_BO_HOST, XRGB,
						      TESTDEV_MOD_AFBC));

	image_draw(&fb.image, 1);
	head_set_mode(head, width, height, DEFAULT_HZ);
	head_set_fb(head, &fb, x, y);
	kms_commit(head->kms);
	igt_assert_eq_u32(head_pixel(head, 0, 0), test_picture(1, x, y));
	igt_assert_eq_u32(head_pixel(head, width - 1, height - 1),
			  test_picture(1, x + width - 1, y + height - 1));
}

static void test_deep_formats(void)
{
	static const uint32_t formats[] = {
		DRM_FORMAT_XRGB2101010, DRM_FORMAT_ARGB2101010,
		DRM_FORMAT_XBGR2101010, DRM_FORMAT_ABGR2101010,
		DRM_FORMAT_XRGB16161616F, DRM_FORMAT_ARGB16161616F,
		DRM_FORMAT_XBGR16161616F, DRM_FORMAT_ABGR16161616F,
	};
	struct head *head = head_open();

	for (uint32_t i = 0; i < ARRAY_SIZE(formats); i++) {
		struct fb fb = fb_add(head->kms, image_create(head->kms->render,
							      DRM_NEPTUNE_BO_HOST, formats[i],
							      DRM_FORMAT_MOD_LINEAR));

		image_draw(&fb.image, i);
		head_show(head, &fb);
		assert_shows(head, i);
		igt_assert_eq_u32(head_get(head, "format"), formats[i]);
	}
}

/* Fills a dumb buffer with one colour, from bytes that the host did not make. */
static void test_dumb_format(uint32_t format, uint32_t cpp, uint64_t pixel, uint32_t rgb)
{
	struct drm_neptune_layout layout = packed_layout(format, WIDTH, HEIGHT);
	struct head *head = head_open();
	struct fb fb;
	char *bytes;

	layout.pitches[0] = WIDTH * cpp;
	fb = fb_add(head->kms, image_of_kind(head->kms->fd, IMAGE_DUMB, layout));
	bytes = bo_map(&fb.image.bo);
	for (int i = 0; i < WIDTH * HEIGHT; i++)
		memcpy(bytes + i * cpp, &pixel, cpp);

	head_show(head, &fb);
	igt_assert_eq_u32(head_pixel(head, 0, 0), rgb);
	igt_assert_eq_u32(head_pixel(head, WIDTH - 1, HEIGHT - 1), rgb);
}

static void test_nv12(void)
{
	/* BT.601, limited range: red, and then white in the lower half. */
	const uint8_t red_y = 81, red_u = 90, red_v = 240, white_y = 235, no_chroma = 128;
	struct head *head = head_open();
	struct fb fb = fb_add(head->kms, image_create(head->kms->render, DRM_NEPTUNE_BO_GUEST,
						      DRM_FORMAT_NV12, DRM_FORMAT_MOD_LINEAR));
	const struct drm_neptune_layout *layout = &fb.image.layout;
	uint8_t *bytes = bo_map(&fb.image.bo);

	igt_assert_eq(layout->num_planes, 2);
	for (int y = 0; y < HEIGHT; y++) {
		uint8_t *chroma = bytes + layout->offsets[1] + y / 2 * layout->pitches[1];
		bool red = y / 2 < HEIGHT / 4;

		memset(bytes + y * layout->pitches[0], red ? red_y : white_y, WIDTH);
		for (int x = 0; x < WIDTH; x++)
			chroma[x] = !red ? no_chroma : x % 2 ? red_v : red_u;
	}

	head_show(head, &fb);
	igt_assert_eq_u32(head_pixel(head, WIDTH - 1, 0), 0xff0000);
	igt_assert_eq_u32(head_pixel(head, 0, HEIGHT - 1), 0xffffff);
}

int igt_main()
{
	igt_describe("Another process's host blob is shown in every layout, with no copy.");
	neptune_subtest("scanout-host")
		test_scanout(DRM_NEPTUNE_BO_HOST);

	igt_describe("The same from guest pages.");
	neptune_subtest("scanout-guest")
		test_scanout(DRM_NEPTUNE_BO_GUEST);

	igt_describe("A framebuffer without a modifier is shown in its buffer's layout.");
	neptune_subtest("implicit")
		test_implicit();

	igt_describe("The screen pans within a compressed image.");
	neptune_subtest("pan")
		test_pan();

	igt_describe("Every 10-bit and FP16 format is shown.");
	neptune_subtest("deep-formats")
		test_deep_formats();

	igt_describe("A dumb buffer is shown as 10-bit.");
	neptune_subtest("dumb-10-bit")
		test_dumb_format(DRM_FORMAT_XRGB2101010, 4, 0x3ff << 20 | 0x202 << 10, 0xff8000);

	igt_describe("A dumb buffer is shown as FP16.");
	neptune_subtest("dumb-fp16")
		test_dumb_format(DRM_FORMAT_ABGR16161616F, 8, 0x3c00000034003c00, 0xff4000);

	igt_describe("Both planes of NV12 are shown.");
	neptune_subtest("nv12")
		test_nv12();

	igt_describe("ADDFB2 checks the size, pitch, offset and auxiliary plane of each family.");
	neptune_subtest("addfb-families")
		test_addfb_families();

	igt_describe("ADDFB2 refuses pairs that the host does not list.");
	neptune_subtest("addfb-unlisted")
		test_addfb_unlisted();

	igt_describe("A classic 3D resource may be called LINEAR only, in deep formats too.");
	neptune_subtest("addfb-texture")
		test_addfb_texture();

	igt_describe("A dumb buffer that the CPU has tiled is shown.");
	neptune_subtest("dumb-tiled")
		test_dumb_tiled();

	igt_describe("ADDFB2 refuses a framebuffer that contradicts its buffer's layout.");
	neptune_subtest("addfb-contradiction")
		test_addfb_contradiction();

	igt_describe("ADDFB2 refuses planes in different buffers.");
	neptune_subtest("addfb-two-buffers")
		test_addfb_two_buffers();
}
