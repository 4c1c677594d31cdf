// SPDX-License-Identifier: GPL-2.0-only
#include "channel.h"
#include "kms.h"

IGT_TEST_DESCRIPTION("Buffers that carry an image's layout: BO_CREATE and BO_SET_LAYOUT.");

#define XRGB		DRM_FORMAT_XRGB8888
#define NO_FORMAT	fourcc_code('n', 'o', 'n', 'e')
#define CREATE		DRM_IOCTL_NEPTUNE_BO_CREATE
#define SET_LAYOUT	DRM_IOCTL_NEPTUNE_BO_SET_LAYOUT

/* The default size in Y tiles of 128 bytes by 32 rows. */
#define TILED_PITCH	1408
#define TILED_SIZE	((TILED_PITCH * 224 + getpagesize() - 1) & -getpagesize())

static const struct drm_neptune_layout tiled = {
	.modifier = I915_FORMAT_MOD_Y_TILED,
	.width = WIDTH,
	.height = HEIGHT,
	.format = XRGB,
	.num_planes = 1,
	.pitches = { TILED_PITCH },
};

static int open_render(void)
{
	host_require();
	return neptune_open_context();
}

static struct drm_neptune_bo_create tiled_args(void)
{
	static const uint64_t modifier = I915_FORMAT_MOD_Y_TILED;

	return image_args(DRM_NEPTUNE_BO_HOST, XRGB, &modifier, 1);
}

static void assert_layout(const struct bo *bo, const struct drm_neptune_layout *expected)
{
	struct drm_neptune_layout layout = bo_info(bo).layout;

	igt_assert(!memcmp(&layout, expected, sizeof(layout)));
}

static void test_create(void)
{
	struct drm_neptune_bo_create args = tiled_args();
	int fd = open_render();
	struct image image = image_create_from(fd, args);

	igt_assert(!memcmp(&image.layout, &tiled, sizeof(tiled)));
	igt_assert_eq(image.bo.size, TILED_SIZE);
	igt_assert_eq(host_get("size", "resource %u", image.bo.resource), TILED_SIZE);
	assert_layout(&image.bo, &tiled);
	assert_words(bo_map(&image.bo), image.bo.size, 0);

	args.size = 1;
	igt_assert_eq(image_create_from(fd, args).bo.size, TILED_SIZE);
	args.size = MIB;
	igt_assert_eq(image_create_from(fd, args).bo.size, MIB);
}

static uint64_t choose(int fd, uint32_t format, const uint64_t *modifiers, uint32_t count)
{
	return image_create_from(fd, image_args(DRM_NEPTUNE_BO_GUEST, format, modifiers,
						count)).layout.modifier;
}

static void test_choice(void)
{
	/* The host prefers them the other way round, and lacks the second. */
	static const uint64_t wanted[] = {
		DRM_FORMAT_MOD_LINEAR, TESTDEV_MOD_NVIDIA, I915_FORMAT_MOD_X_TILED,
		I915_FORMAT_MOD_4_TILED, TESTDEV_MOD_AFBC,
	};
	int fd = open_render();

	for (uint32_t count = 3; count <= ARRAY_SIZE(wanted); count++)
		igt_assert_eq_u64(choose(fd, XRGB, wanted, count), wanted[count - 1]);
	igt_assert_eq_u64(choose(fd, XRGB, wanted, 2), DRM_FORMAT_MOD_LINEAR);

	/* LINEAR serves formats that no display shows. */
	igt_assert_eq_u64(choose(fd, DRM_FORMAT_YUV420, wanted, ARRAY_SIZE(wanted)),
			  DRM_FORMAT_MOD_LINEAR);
}

static void test_create_refusals(void)
{
	static const uint64_t unlisted = TESTDEV_MOD_NVIDIA, linear = DRM_FORMAT_MOD_LINEAR;
	struct drm_neptune_bo_create args = tiled_args();
	int fd = open_render();
	uint32_t most = neptune_limits(fd).max_modifiers;
	uint64_t *many = subtest_alloc((most + 1) * sizeof(*many));

	assert_ioctl_with(fd, CREATE, args, .layout.width = 0, EINVAL);
	assert_ioctl_with(fd, CREATE, args, .layout.height = 0, EINVAL);
	assert_ioctl_with(fd, CREATE, args, .layout.width = 16385, EINVAL);
	assert_ioctl_with(fd, CREATE, args, .layout.height = UINT32_MAX, EINVAL);
	assert_ioctl_with(fd, CREATE, args, .layout.format = 0, EINVAL);
	assert_ioctl_with(fd, CREATE, args, .layout.format = NO_FORMAT, EINVAL);
	assert_ioctl_with(fd, CREATE, args, .layout.modifier = tiled.modifier, EINVAL);
	assert_ioctl_with(fd, CREATE, args, .layout.num_planes = 1, EINVAL);
	assert_ioctl_with(fd, CREATE, args, .layout.pitches[0] = TILED_PITCH, EINVAL);
	assert_ioctl_with(fd, CREATE, args, .layout.offsets[3] = 1, EINVAL);
	assert_ioctl_with(fd, CREATE, args, .num_modifiers = 0, EINVAL);
	assert_ioctl_with(fd, CREATE, args, .modifiers = BAD_POINTER, EFAULT);
	assert_ioctl_with(fd, CREATE, args, .modifiers = to_user_pointer(&unlisted), EOPNOTSUPP);
	assert_ioctl_with(fd, CREATE, args, .layout.format = DRM_FORMAT_NV12, EOPNOTSUPP);

	args.modifiers = to_user_pointer(many);
	assert_ioctl_with(fd, CREATE, args, .num_modifiers = most + 1, E2BIG);
	assert_ioctl_with(fd, CREATE, args, .num_modifiers = most, 0);

	args.modifiers = to_user_pointer(&linear);
	assert_ioctl_with(fd, CREATE, args, .layout.format = DRM_FORMAT_YUV420_8BIT, EINVAL);

	/* Modifiers for a buffer with no image. */
	args.size = BO_SIZE;
	assert_ioctl_with(fd, CREATE, args, .layout = (struct drm_neptune_layout){}, EINVAL);
}

static void test_bad_host_layout(void)
{
	static const char *const faults[] = { "small", "pitch", "planes", "overlap" };
	static const uint64_t ccs = I915_FORMAT_MOD_Y_TILED_GEN12_RC_CCS;
	struct drm_neptune_bo_create args = image_args(DRM_NEPTUNE_BO_HOST, XRGB, &ccs, 1);
	int fd = open_render();

	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		igt_info("%s\n", faults[i]);
		host_do("set layout=%s", faults[i]);
		assert_ioctl(fd, CREATE, &args, EIO);
	}

	host_do("set layout=huge");
	assert_ioctl(fd, CREATE, &args, E2BIG);

	host_do("set layout=good");
	host_do("refuse get_layout 1");
	assert_ioctl(fd, CREATE, &args, ENOMEM);
	assert_ioctl(fd, CREATE, &args, 0);
}

static void test_set_once(void)
{
	struct image image = { bo_create(open_render(), DRM_NEPTUNE_BO_HOST, MIB), tiled };
	struct image shared = { bo_share(&image.bo, neptune_open()), tiled };
	struct image created = image_create_from(image.bo.fd, tiled_args());

	assert_layout(&image.bo, &(struct drm_neptune_layout){});
	igt_assert_eq(__image_set_layout(&image), 0);
	assert_layout(&shared.bo, &tiled);

	igt_assert_eq(__image_set_layout(&image), -EEXIST);
	igt_assert_eq(__image_set_layout(&created), -EEXIST);
	shared.layout.modifier = I915_FORMAT_MOD_4_TILED;
	igt_assert_eq(__image_set_layout(&shared), -EEXIST);
	assert_layout(&image.bo, &tiled);
}

static void test_set_refusals(void)
{
	int fd = open_render();
	struct bo bo = bo_create(fd, DRM_NEPTUNE_BO_GUEST, TILED_SIZE);
	struct drm_neptune_bo_set_layout args = { .handle = bo.handle, .layout = tiled };

	assert_ioctl_with(fd, SET_LAYOUT, args, .handle = BAD_HANDLE, ENOENT);
	assert_ioctl_with(fd, SET_LAYOUT, args, .pad = 1, EINVAL);
	assert_ioctl_with(fd, SET_LAYOUT, args, .layout.format = 0, EINVAL);
	assert_ioctl_with(fd, SET_LAYOUT, args, .layout.format = NO_FORMAT, EINVAL);
	assert_ioctl_with(fd, SET_LAYOUT, args, .layout.modifier = DRM_FORMAT_MOD_INVALID, EINVAL);
	assert_ioctl_with(fd, SET_LAYOUT, args, .layout.width = 0, EINVAL);
	assert_ioctl_with(fd, SET_LAYOUT, args, .layout.width *= 2, EINVAL);
	assert_ioctl_with(fd, SET_LAYOUT, args, .layout.height += 32, EINVAL);
	assert_ioctl_with(fd, SET_LAYOUT, args, .layout.num_planes = 0, EINVAL);
	assert_ioctl_with(fd, SET_LAYOUT, args, .layout.num_planes = 2, EINVAL);
	assert_ioctl_with(fd, SET_LAYOUT, args, .layout.num_planes = UINT32_MAX, EINVAL);
	assert_ioctl_with(fd, SET_LAYOUT, args, .layout.pitches[0] -= 64, EINVAL);
	assert_ioctl_with(fd, SET_LAYOUT, args, .layout.pitches[1] = 1, EINVAL);
	assert_ioctl_with(fd, SET_LAYOUT, args, .layout.offsets[0] = getpagesize(), EINVAL);
	assert_ioctl_with(fd, SET_LAYOUT, args, .layout.offsets[3] = 1, EINVAL);

	/* None of those used up the buffer's one layout. */
	assert_ioctl(fd, SET_LAYOUT, &args, 0);
}

/* As Neptune's Wine driver does: the host lays the texture out, and a blob claims it. */
static struct image export_texture(int fd, uint64_t modifier, uint32_t seed)
{
	const uint64_t id = 1;
	struct bo result = bo_create(fd, DRM_NEPTUNE_BO_HOST, BO_SIZE);
	const struct npt_export_info *info = bo_map(&result);
	struct testdev_create_texture create = {
		NPT_HEADER(TESTDEV_CREATE_TEXTURE, create),
		id, modifier, XRGB, WIDTH, HEIGHT, .flags = 0,
	};
	struct npt_export_blob export = {
		NPT_HEADER(NPT_EXPORT_BLOB, export), .blob_id = id,
		.result_resource = result.resource,
	};
	struct drm_neptune_bo_create claim = {
		.memory = DRM_NEPTUNE_BO_HOST,
		.flags = DRM_NEPTUNE_BO_SHAREABLE,
		.blob_id = id,
	};
	struct image image = { .layout = tiled };
	struct job job = {};

	job_command(&job, &create.hdr);
	job_command(&job, &export.hdr);
	job_run(fd, &job);

	claim.size = info->size;
	igt_assert_eq(__bo_create_from(fd, &claim, &image.bo), 0);
	image.layout.modifier = info->modifier;
	image.layout.num_planes = info->num_planes;
	for (uint32_t i = 0; i < info->num_planes; i++) {
		image.layout.pitches[i] = info->planes[i].pitch;
		image.layout.offsets[i] = info->planes[i].offset;
	}
	igt_assert_eq(__image_set_layout(&image), 0);
	image_draw(&image, seed);
	return image;
}

static void test_exported_texture(void)
{
	const uint64_t modifier = I915_FORMAT_MOD_Y_TILED_GEN12_RC_CCS;
	struct channel channel = channel_create();
	struct head *head = head_open();
	struct fb fb;

	igt_fork(child, 1) {
		struct image image = export_texture(neptune_open_context(), modifier, 1);

		channel_send_fd(channel.child, bo_export(&image.bo));
	}
	igt_waitchildren();

	fb = fb_add(head->kms, image_import(head->kms->fd, channel_receive_fd(channel.parent)));
	igt_assert_eq_u64(fb.image.layout.modifier, modifier);
	igt_assert_eq(fb.image.layout.num_planes, 2);
	head_show(head, &fb);
	assert_shows(head, 1);
}

static struct drm_neptune_bo_create host_image_args(void)
{
	static const uint64_t ccs = I915_FORMAT_MOD_Y_TILED_GEN12_RC_CCS;
	struct drm_neptune_bo_create args = image_args(DRM_NEPTUNE_BO_HOST_IMAGE, XRGB, &ccs, 1);

	args.flags = DRM_NEPTUNE_BO_SHAREABLE;
	return args;
}

static void test_host_image(void)
{
	int fd = open_render();
	int64_t images = host_counter("create_image");
	struct image image = image_create_from(fd, host_image_args());
	struct head *head = head_open();
	struct fb fb;

	igt_assert_eq(host_counter("create_image") - images, 1);
	igt_assert_eq(image.layout.num_planes, 2);
	igt_assert_eq(bo_info(&image.bo).memory, DRM_NEPTUNE_BO_HOST);

	image_draw(&image, 1);
	fb = fb_add(head->kms, image_import(head->kms->fd, bo_export(&image.bo)));
	head_show(head, &fb);
	assert_shows(head, 1);
	igt_assert_eq(head_get(head, "resource"), image.bo.resource);
}

static void test_host_image_refusals(void)
{
	static const uint64_t linear = DRM_FORMAT_MOD_LINEAR;
	struct drm_neptune_bo_create args = host_image_args();
	struct drm_neptune_bo_create no_image = { .memory = args.memory };
	int fd = open_render();

	assert_ioctl(fd, CREATE, &no_image, EINVAL);
	assert_ioctl_with(fd, CREATE, args, .size = MIB, EINVAL);
	assert_ioctl_with(fd, CREATE, args, .blob_id = 1, EINVAL);
	assert_ioctl_with(fd, CREATE, args, .command_size = 4, EINVAL);
	assert_ioctl_with(fd, CREATE, args, .flags |= DRM_NEPTUNE_BO_MAPPABLE, EINVAL);
	assert_ioctl_with(fd, CREATE, args, .modifiers = to_user_pointer(&linear), EOPNOTSUPP);
	assert_ioctl(neptune_open(), CREATE, &args, EINVAL);

	host_do("set layout=overlap");
	assert_ioctl(fd, CREATE, &args, EIO);
	host_do("set layout=good");
	host_do("refuse create_image 1");
	assert_ioctl(fd, CREATE, &args, ENOMEM);
	assert_ioctl(fd, CREATE, &args, 0);
}

static void test_no_host_images(void)
{
	struct drm_neptune_bo_create args = host_image_args();
	int fd;

	rebind_with("extension=v1");
	fd = open_render();
	igt_assert(!(neptune_device(fd).features & DRM_NEPTUNE_FEATURE_IMAGES));
	assert_ioctl(fd, CREATE, &args, EOPNOTSUPP);
}

int igt_main()
{
	igt_describe("BO_CREATE returns and attaches a layout, in a zeroed buffer that holds it.");
	neptune_subtest("create")
		test_create();

	igt_describe("BO_CREATE takes the host's favourite among the caller's modifiers.");
	neptune_subtest("choice")
		test_choice();

	igt_describe("BO_CREATE refuses every kind of bad image.");
	neptune_subtest("create-refusals")
		test_create_refusals();

	igt_describe("BO_CREATE fails if the host refuses a layout or gives an impossible one.");
	neptune_subtest("bad-host-layout")
		test_bad_host_layout();

	igt_describe("A buffer takes one layout, and every file sees it.");
	neptune_subtest("set-once")
		test_set_once();

	igt_describe("BO_SET_LAYOUT refuses every kind of bad layout, and changes nothing.");
	neptune_subtest("set-refusals")
		test_set_refusals();

	igt_describe("Another process shows a texture of the host's from the dma-buf alone.");
	neptune_subtest("exported-texture")
		test_exported_texture();

	igt_describe("The host allocates an image of two planes, and shows what is drawn in it.");
	neptune_subtest("host-image")
		test_host_image();

	igt_describe("A host image fails cleanly for each bad argument, and if the host fails.");
	neptune_subtest("host-image-refusals")
		test_host_image_refusals();

	igt_describe("A host that does not announce images is not asked for one.");
	neptune_subtest("no-host-images")
		test_no_host_images();
}
