// SPDX-License-Identifier: GPL-2.0-only
#include <linux/virtio_neptune.h>

#include "fault.h"
#include "kms.h"

IGT_TEST_DESCRIPTION("Which modifiers the driver offers, by host and by module parameter.");

#define XRGB		DRM_FORMAT_XRGB8888
#define LINEAR		DRM_FORMAT_MOD_LINEAR
#define NUM_BASIC_FORMATS 4

struct pairs {
	uint32_t count;
	struct drm_neptune_format list[VIRTIO_NEPTUNE_MAX_FORMATS];
};

static struct pairs *query_pairs(const struct kms *kms)
{
	struct pairs *pairs = subtest_alloc(sizeof(*pairs));

	pairs->count = neptune_query(kms->fd, DRM_NEPTUNE_QUERY_FORMATS, pairs->list,
				     sizeof(pairs->list)) / sizeof(pairs->list[0]);
	return pairs;
}

/* 0 if the pair is not listed. */
static uint32_t planes_of(const struct pairs *pairs, uint32_t format, uint64_t modifier)
{
	for (uint32_t i = 0; i < pairs->count; i++)
		if (pairs->list[i].format == format && pairs->list[i].modifier == modifier)
			return pairs->list[i].num_planes;
	return 0;
}

static struct pairs *assert_modifiers_on(struct kms *kms)
{
	struct pairs *pairs = query_pairs(kms);

	igt_assert_eq(kms_cap(kms, DRM_CAP_ADDFB2_MODIFIERS), 1);
	igt_assert(neptune_device(kms->fd).features & DRM_NEPTUNE_FEATURE_MODIFIERS);

	for (struct head *head = kms->heads; head < kms->heads + kms->num_heads; head++) {
		drmModePropertyBlobRes *blob = kms_get_blob(kms, head->primary, "IN_FORMATS");
		drmModeFormatModifierIterator pair = {};
		uint32_t count = 0;

		for (; drmModeFormatModifierBlobIterNext(blob, &pair); count++)
			igt_assert_f(planes_of(pairs, pair.fmt, pair.mod),
				     "DEV_QUERY lacks %.4s %#" PRIx64 "\n",
				     (char *)&pair.fmt, pair.mod);
		igt_assert_eq(count, pairs->count);
	}
	return pairs;
}

static void assert_only_linear(struct kms *kms)
{
	struct drm_neptune_device device = neptune_device(kms->fd);
	struct pairs *pairs = assert_modifiers_on(kms);

	igt_assert(!(device.features & DRM_NEPTUNE_FEATURE_CRC));
	igt_assert_eq(device.extension_version, 0);
	igt_assert_eq(pairs->count, NUM_BASIC_FORMATS);
	for (uint32_t i = 0; i < pairs->count; i++)
		igt_assert_eq_u64(pairs->list[i].modifier, LINEAR);
}

static int64_t private_commands(void)
{
	return host_counter("get_layout") + host_counter("neptune_set_scanout") +
	       host_counter("get_crc") + host_counter("present");
}

static void test_host_list(void)
{
	static const uint64_t order[] = {
		TESTDEV_MOD_APPLE_INTERCHANGE, I915_FORMAT_MOD_Y_TILED_GEN12_RC_CCS, LINEAR,
		I915_FORMAT_MOD_X_TILED,
	};
	struct pairs *pairs;
	uint32_t seen = 0;

	rebind_with("scanouts=2 modifiers=interchange,ccs,linear,x pairs=NV12:0x100000000000002:2");
	pairs = assert_modifiers_on(kms_open());

	for (uint32_t i = 0; i < pairs->count; i++) {
		if (pairs->list[i].format != XRGB)
			continue;
		igt_assert_lt(seen, ARRAY_SIZE(order));
		igt_assert_eq_u64(pairs->list[i].modifier, order[seen++]);
	}
	igt_assert_eq(seen, ARRAY_SIZE(order));

	igt_assert_eq(planes_of(pairs, XRGB, I915_FORMAT_MOD_Y_TILED_GEN12_RC_CCS), 2);
	igt_assert_eq(planes_of(pairs, DRM_FORMAT_XRGB2101010, LINEAR), 1);
	igt_assert_eq(planes_of(pairs, DRM_FORMAT_ABGR16161616F, LINEAR), 1);
	igt_assert_eq(planes_of(pairs, DRM_FORMAT_NV12, LINEAR), 2);
	igt_assert_eq(planes_of(pairs, DRM_FORMAT_NV12, I915_FORMAT_MOD_Y_TILED), 2);
	igt_assert_eq(planes_of(pairs, DRM_FORMAT_NV12, I915_FORMAT_MOD_X_TILED), 0);
}

static void test_always_linear(void)
{
	struct pairs *pairs;
	struct head *head;
	struct image image;
	struct fb fb;

	rebind_with("modifiers=y");
	head = head_open();
	pairs = assert_modifiers_on(head->kms);
	igt_assert_eq(pairs->count, 2 * NUM_BASIC_FORMATS);

	image = image_create(head->kms->render, DRM_NEPTUNE_BO_HOST, XRGB, LINEAR);
	image_draw(&image, 1);
	fb = fb_add(head->kms, image);
	head_show(head, &fb);
	assert_shows(head, 1);
}

static void test_future_host(void)
{
	struct kms *kms;

	rebind_with("extension=future");
	kms = kms_open();
	igt_assert(planes_of(assert_modifiers_on(kms), XRGB, TESTDEV_MOD_AFBC));
	igt_assert_eq(neptune_device(kms->fd).extension_version, VIRTIO_NEPTUNE_VERSION);
}

static void test_plain_host(void)
{
	static const uint64_t tiled = I915_FORMAT_MOD_X_TILED;
	struct drm_neptune_bo_create args = image_args(DRM_NEPTUNE_BO_HOST, XRGB, &tiled, 1);
	struct image image;
	struct head *head;
	int64_t before;
	struct fb fb;

	rebind_with("extension=off");
	before = private_commands();
	head = head_open();
	assert_only_linear(head->kms);
	assert_ioctl(head->kms->render, DRM_IOCTL_NEPTUNE_BO_CREATE, &args, EOPNOTSUPP);

	image = image_create(head->kms->render, DRM_NEPTUNE_BO_HOST, XRGB, LINEAR);
	image_draw(&image, 1);
	fb = fb_add(head->kms, image);
	head_show(head, &fb);
	assert_shows(head, 1);
	image_draw(&image, 2);
	image.layout.modifier = DRM_FORMAT_MOD_INVALID;
	fb = fb_add(head->kms, image);
	head_show(head, &fb);
	assert_shows(head, 2);
	igt_assert_eq(private_commands() - before, 0);

	/* This host would show such a buffer as if it were linear. */
	image.bo = bo_create(head->kms->render, DRM_NEPTUNE_BO_HOST, MIB);
	image.layout.modifier = tiled;
	igt_assert_eq(__image_set_layout(&image), 0);
	image.layout.modifier = DRM_FORMAT_MOD_INVALID;
	igt_assert_eq(__fb_add(head->kms, &image, &fb), -EINVAL);
}

static void test_malformed(const char *const *faults)
{
	int log = kernel_log_open();

	for (; *faults; faults++) {
		char settings[64];
		struct kms *kms;

		igt_info("%s\n", *faults);
		snprintf(settings, sizeof(settings), "extension=%s", *faults);
		rebind_with(settings);
		igt_assert_eq(kernel_log_count(log, "extension"), 1);
		kms = kms_open();
		assert_only_linear(kms);
		kms_close(kms);
	}
}

static void load_plainly(void *unused)
{
	__neptune_unbind();
	igt_kmod_unload("neptune");
	host_restore();
	igt_kmod_load("neptune", NULL);
}

static void unload(void)
{
	host_require();
	subtest_defer(load_plainly, NULL);
	neptune_unbind();
	wait_until(!igt_kmod_unload("neptune"));
	host_do("set mode=%dx%d", WIDTH, HEIGHT);
}

static void test_parameter(void)
{
	struct image image;
	struct pairs *pairs;
	struct head *head;
	int64_t before;
	struct fb fb;

	unload();
	host_do("set extension=off");
	before = private_commands();
	igt_assert_eq(igt_kmod_load("neptune",
				    "scanout_modifiers=0x0100000000000002,100000000000001"), 0);

	head = head_open();
	pairs = assert_modifiers_on(head->kms);
	igt_assert_eq(pairs->count, 3 * NUM_BASIC_FORMATS);
	igt_assert(planes_of(pairs, XRGB, LINEAR));
	igt_assert(planes_of(pairs, XRGB, I915_FORMAT_MOD_X_TILED));
	igt_assert_eq(neptune_device(head->kms->fd).extension_version, 0);

	/* No modifier goes on the wire: the host has to know it from the buffer. */
	image = image_create(head->kms->render, DRM_NEPTUNE_BO_HOST, XRGB, I915_FORMAT_MOD_Y_TILED);
	fb = fb_add(head->kms, image);
	head_show(head, &fb);
	igt_assert_eq(head_get(head, "resource"), image.bo.resource);
	igt_assert_eq(head_get(head, "pitch"), image.layout.pitches[0]);
	igt_assert_eq(private_commands() - before, 0);

	/* Of guest pages the host has no record. */
	image.bo = bo_create(head->kms->render, DRM_NEPTUNE_BO_GUEST, MIB);
	igt_assert_eq(__fb_add(head->kms, &image, &fb), -EINVAL);
}

static void test_linear_off(void)
{
	struct image image;
	struct kms *kms;
	struct fb fb;

	unload();
	host_do("set extension=off");
	igt_assert_eq(igt_kmod_load("neptune", "scanout_linear=0"), 0);

	kms = kms_open();
	igt_assert_eq(kms_cap(kms, DRM_CAP_ADDFB2_MODIFIERS), 0);
	igt_assert(!(neptune_device(kms->fd).features & DRM_NEPTUNE_FEATURE_MODIFIERS));
	igt_assert(!kms_has_property(kms, kms->heads[0].primary, "IN_FORMATS"));
	igt_assert_eq(query_pairs(kms)->count, 0);

	image = image_create(kms->render, DRM_NEPTUNE_BO_HOST, XRGB, LINEAR);
	igt_assert_eq(__fb_add(kms, &image, &fb), -EINVAL);
	image.layout.modifier = DRM_FORMAT_MOD_INVALID;
	fb_add(kms, image);
}

static void test_linear_on(void)
{
	unload();
	host_do("set extension=off identity=unknown");
	igt_assert_eq(igt_kmod_load("neptune", "scanout_linear=Y"), 0);
	assert_only_linear(kms_open());
}

static void test_parameter_with_extension(void)
{
	struct pairs *pairs;

	unload();
	igt_assert_eq(igt_kmod_load("neptune", "scanout_modifiers=0x0300000000000014"), 0);
	pairs = assert_modifiers_on(kms_open());
	igt_assert(planes_of(pairs, XRGB, TESTDEV_MOD_AFBC));
	igt_assert(!planes_of(pairs, XRGB, TESTDEV_MOD_NVIDIA));
}

static void test_bad_parameter(void)
{
	static const char *const values[] = {
		"tiled",
		"0x00ffffffffffffff",	/* INVALID */
		"0x0100000000000006",	/* needs a second plane */
	};
	int log = kernel_log_open();

	igt_emit_ignore_dmesg_regex("scanout_modifiers");
	unload();
	for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
		char options[128];

		snprintf(options, sizeof(options), "scanout_modifiers=0x0100000000000001,%s",
			 values[i]);
		igt_assert_eq(igt_kmod_load("neptune", options), -EINVAL);
		igt_assert_f(kernel_log_count(log, values[i]), "no message names %s\n", values[i]);
	}
}

int igt_main()
{
	static const char *const some_faults[] = { "bad-magic", "overrun", "bad-modifier", NULL };
	static const char *const other_faults[] = {
		"bad-version", "truncated", "no-formats", "too-many", "bad-offset", "odd-offset",
		"overlap", "no-planes", "many-planes", NULL
	};

	igt_describe("DEV_QUERY and IN_FORMATS list the same pairs.");
	neptune_subtest("query-equals-in-formats")
		assert_modifiers_on(kms_open());

	igt_describe("The list is the host's, in its order, per format, on every head.");
	neptune_subtest("host-list")
		test_host_list();

	igt_describe("LINEAR is listed and works, though the host leaves it out.");
	neptune_subtest("always-linear")
		test_always_linear();

	igt_describe("A later version of the extension is used as the newest known one.");
	neptune_subtest("future-host")
		test_future_host();

	igt_describe("A plain host gives only LINEAR, and gets no private command.");
	neptune_subtest("plain-host")
		test_plain_host();

	igt_describe("A malformed capset turns the extension off, with one log line.");
	neptune_subtest("malformed")
		test_malformed(some_faults);

	igt_describe("So does every other fault that the reference host can put in its capset.");
	neptune_subtest("malformed-more")
		test_malformed(other_faults);

	igt_describe("scanout_modifiers= lists its modifiers and LINEAR on a plain host.");
	neptune_subtest("parameter")
		test_parameter();

	igt_describe("scanout_linear=0 leaves a plain host without modifiers.");
	neptune_subtest("linear-off")
		test_linear_off();

	igt_describe("scanout_linear=Y offers LINEAR on an unknown host too.");
	neptune_subtest("linear-on")
		test_linear_on();

	igt_describe("A host's own list overrides scanout_modifiers=.");
	neptune_subtest("parameter-with-extension")
		test_parameter_with_extension();

	igt_describe("A bad value of scanout_modifiers= fails the load, and is named in the log.");
	neptune_subtest("bad-parameter")
		test_bad_parameter();
}
