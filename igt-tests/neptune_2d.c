// SPDX-License-Identifier: GPL-2.0-only
#include <xf86drmMode.h>

#include "neptune_test.h"

IGT_TEST_DESCRIPTION("Both uAPIs on a plain device, with neither 3D nor blobs.");

#define RESOURCE_CREATE	DRM_IOCTL_VIRTGPU_RESOURCE_CREATE
#define SIDE		64
/* QEMU has room for less than four such pictures. */
#define LARGE_SIDE	4096
#define LARGE_THAT_FIT	3

static void test_params(int fd)
{
	static const uint64_t absent[] = {
		VIRTGPU_PARAM_3D_FEATURES, VIRTGPU_PARAM_RESOURCE_BLOB,
		VIRTGPU_PARAM_HOST_VISIBLE, VIRTGPU_PARAM_CROSS_DEVICE,
		VIRTGPU_PARAM_CONTEXT_INIT, VIRTGPU_PARAM_SUPPORTED_CAPSET_IDs,
		VIRTGPU_PARAM_EXPLICIT_DEBUG_NAME,
	};
	int value;

	for (size_t i = 0; i < ARRAY_SIZE(absent); i++) {
		value = -1;
		igt_assert_eq(__virtgpu_getparam(fd, absent[i], &value), 0);
		igt_assert_eq(value, 0);
	}
	igt_assert_eq(__virtgpu_getparam(fd, VIRTGPU_PARAM_BLOB_ALIGNMENT, &value), -ENOENT);

	igt_assert_eq_u64(neptune_device(fd).features,
			  DRM_NEPTUNE_FEATURE_EDID | DRM_NEPTUNE_FEATURE_MODIFIERS);
	igt_assert_eq(neptune_device(fd).extension_version, 0);
	igt_assert_eq_u64(neptune_window(fd).size, 0);
	igt_assert_eq(neptune_query(fd, DRM_NEPTUNE_QUERY_CAPSETS, NULL, 0), 0);
	igt_assert_eq(neptune_query(fd, DRM_NEPTUNE_QUERY_FORMATS, NULL, 0),
		      4 * sizeof(struct drm_neptune_format));
}

static void test_virtgpu_refusals(int fd)
{
	struct drm_virtgpu_get_caps caps = { .cap_set_id = VIRTGPU_DRM_CAPSET_VIRGL, .size = 1 };
	struct bo bo = texture_create(fd, SIDE, SIDE);

	igt_assert_eq(__bo_transfer(&bo, DRM_IOCTL_VIRTGPU_TRANSFER_FROM_HOST, 1, 1), -ENOSYS);
	igt_assert_eq(__job_exec(fd, &(struct job){ .ring = RINGLESS }), -ENOSYS);
	assert_ioctl(fd, DRM_IOCTL_VIRTGPU_GET_CAPS, &caps, ENOSYS);
	igt_assert_eq(__virtgpu_context_init(fd, NULL, 0), -EINVAL);
	igt_assert_eq(__blob_create(fd, VIRTGPU_BLOB_MEM_GUEST, 0, BO_SIZE, &bo), -EINVAL);
	igt_assert_eq(__blob_create(fd, VIRTGPU_BLOB_MEM_HOST3D, 0, BO_SIZE, &bo), -EINVAL);
}

static void test_neptune_refusals(int fd)
{
	struct bo bo;

	igt_assert_eq(__neptune_ctx_create(fd, DRM_NEPTUNE_CAPSET_NEPTUNE, 1, ""), -EOPNOTSUPP);
	igt_assert_eq(__bo_create(fd, DRM_NEPTUNE_BO_HOST, 0, BO_SIZE, &bo), -EOPNOTSUPP);
	igt_assert_eq(__bo_create(fd, DRM_NEPTUNE_BO_GUEST, DRM_NEPTUNE_BO_CROSS_DEVICE, BO_SIZE,
				  &bo), -EOPNOTSUPP);
	igt_assert_eq(__jobs_submit(fd, &(struct job){}, 1), -EINVAL);
}

static void test_texture(int fd)
{
	struct drm_virtgpu_resource_create args = texture_args(SIDE, SIDE);
	uint64_t commands;
	struct bo bo;

	assert_ioctl_with(fd, RESOURCE_CREATE, args, .target++, EINVAL);
	assert_ioctl_with(fd, RESOURCE_CREATE, args, .depth = 2, EINVAL);
	assert_ioctl_with(fd, RESOURCE_CREATE, args, .array_size = 2, EINVAL);
	assert_ioctl_with(fd, RESOURCE_CREATE, args, .last_level = 2, EINVAL);
	assert_ioctl_with(fd, RESOURCE_CREATE, args, .nr_samples = 2, EINVAL);

	bo = texture_create(fd, SIDE, SIDE);
	igt_assert_eq(bo.handle, 1);
	assert_words(bo_map(&bo), bo.size, 0);
	commands = neptune_counter("commands");
	igt_assert_eq(__bo_transfer(&bo, DRM_IOCTL_VIRTGPU_TRANSFER_TO_HOST, SIDE, SIDE), 0);
	igt_assert_eq(__virtgpu_wait(&bo, 0), 0);
	igt_assert_lt_u64(commands, neptune_counter("commands"));
	igt_assert(!(bo_info(&bo).flags & DRM_NEPTUNE_BO_LOST));
}

static void test_guest_pages(int fd)
{
	struct bo bo = bo_create(fd, DRM_NEPTUNE_BO_GUEST, BO_SIZE);
	struct bo shared = bo_share(&bo, neptune_open());

	igt_assert_eq(bo.resource, 0);
	assert_words(bo_map(&bo), bo.size, 0);
	fill_words(bo_map(&bo), bo.size, 1);
	assert_words(bo_map(&shared), shared.size, 1);
}

static void test_full_host(int fd)
{
	for (int i = 0; i <= LARGE_THAT_FIT; i++) {
		uint32_t handle, pitch, fb;
		uint64_t size;

		igt_assert_eq(drmModeCreateDumbBuffer(fd, LARGE_SIDE, LARGE_SIDE, 32, 0, &handle,
						      &pitch, &size), 0);
		igt_assert_eq(drmModeAddFB(fd, LARGE_SIDE, LARGE_SIDE, 24, 32, pitch, handle, &fb),
			      i < LARGE_THAT_FIT ? 0 : -ENOMEM);
	}
}

int igt_main()
{
	igt_fixture() {
		int fd = neptune_open();

		igt_require(!(neptune_device(fd).features &
			      (DRM_NEPTUNE_FEATURE_3D | DRM_NEPTUNE_FEATURE_BLOB)));
		close(fd);
	}

	igt_describe("GETPARAM and DEV_QUERY promise nothing that the device lacks.");
	neptune_subtest("params")
		test_params(neptune_open());

	igt_describe("The virtgpu ioctls for 3D and blobs fail as they do in-tree.");
	neptune_subtest("virtgpu-refusals")
		test_virtgpu_refusals(neptune_open());

	igt_describe("The Neptune ioctls answer EOPNOTSUPP for what the host lacks.");
	neptune_subtest("neptune-refusals")
		test_neptune_refusals(neptune_open());

	igt_describe("RESOURCE_CREATE takes 2D textures only, and those can be uploaded.");
	neptune_subtest("texture")
		test_texture(neptune_open());

	igt_describe("BO_CREATE gives guest pages that can be mapped and shared.");
	neptune_subtest("guest-pages")
		test_guest_pages(neptune_open());

	igt_describe("ADDFB fails for a picture that QEMU has no room for.");
	neptune_subtest("full-host")
		test_full_host(neptune_open_primary());
}
