// SPDX-License-Identifier: GPL-2.0-only
#include "workload.h"

IGT_TEST_DESCRIPTION("No client reaches another's buffer, or reads what another left behind.");

#define SIDE	128
#define REUSES	4

static struct bo create_guest(int fd)
{
	return bo_create(fd, DRM_NEPTUNE_BO_GUEST, BO_SIZE);
}

static struct bo create_host(int fd)
{
	return bo_create(fd, DRM_NEPTUNE_BO_HOST, BO_SIZE);
}

static struct bo create_guest_blob(int fd)
{
	return blob_create(fd, VIRTGPU_BLOB_MEM_GUEST, BO_SIZE);
}

static struct bo create_host_blob(int fd)
{
	return blob_create(fd, VIRTGPU_BLOB_MEM_HOST3D, BO_SIZE);
}

static struct bo create_texture(int fd)
{
	return texture_create(fd, SIDE, SIDE);
}

static struct bo (*const creators[])(int fd) = {
	create_guest, create_host, create_guest_blob, create_host_blob, create_texture,
};

static void assert_handle_unknown(int fd, uint32_t handle)
{
	struct bo bo = { .fd = fd, .handle = handle };
	struct drm_neptune_bo_info info = { .handle = handle };
	struct drm_neptune_bo_mmap_offset offset = { .handle = handle };
	struct drm_neptune_bo_set_layout layout = { .handle = handle };
	struct drm_virtgpu_map map = { .handle = handle };
	struct drm_virtgpu_resource_info resource = { .bo_handle = handle };
	struct drm_virtgpu_3d_transfer_from_host from = { .bo_handle = handle };
	struct drm_virtgpu_3d_transfer_to_host to = { .bo_handle = handle };
	struct drm_virtgpu_3d_wait wait = { .handle = handle };
	struct drm_prime_handle prime = { .handle = handle };
	struct job job = {};

	job_read(&job, &bo);
	assert_ioctl(fd, DRM_IOCTL_NEPTUNE_BO_INFO, &info, ENOENT);
	assert_ioctl(fd, DRM_IOCTL_NEPTUNE_BO_MMAP_OFFSET, &offset, ENOENT);
	assert_ioctl(fd, DRM_IOCTL_NEPTUNE_BO_SET_LAYOUT, &layout, ENOENT);
	igt_assert_eq(__bo_wait(&bo, 0, 0), -ENOENT);
	igt_assert_eq(__jobs_submit(fd, &job, 1), -ENOENT);
	igt_assert_eq(__job_exec(fd, &job), -ENOENT);
	assert_ioctl(fd, DRM_IOCTL_VIRTGPU_MAP, &map, ENOENT);
	assert_ioctl(fd, DRM_IOCTL_VIRTGPU_RESOURCE_INFO, &resource, ENOENT);
	assert_ioctl(fd, DRM_IOCTL_VIRTGPU_TRANSFER_FROM_HOST, &from, ENOENT);
	assert_ioctl(fd, DRM_IOCTL_VIRTGPU_TRANSFER_TO_HOST, &to, ENOENT);
	assert_ioctl(fd, DRM_IOCTL_VIRTGPU_WAIT, &wait, ENOENT);
	assert_ioctl(fd, DRM_IOCTL_PRIME_HANDLE_TO_FD, &prime, ENOENT);
}

static void test_other_file(void)
{
	int owner = neptune_open_context(), other = neptune_open_context();
	void *map;

	for (size_t i = 0; i < ARRAY_SIZE(creators); i++) {
		struct bo bo = creators[i](owner);

		assert_handle_unknown(other, bo.handle);
		igt_assert_eq(__neptune_mmap(other, bo_mmap_offset(&bo), bo.size, &map), -EACCES);
	}
}

/* The kernel cannot see which resources a stream names, so the host has to check. */
static void test_resource_id(void)
{
	int owner = neptune_open_context(), other = neptune_open_context();
	struct bo bo = create_host(owner), shared;
	uint32_t *map = bo_map(&bo);
	struct job fill = {};

	host_do("set garbage=1");
	job_fill(&fill, &bo, PATTERN);
	fence_result(job_submit_fenced(other, &fill));
	assert_words(map, bo.size, 0);

	shared = bo_share(&bo, other);
	job_run(other, &fill);
	assert_words(map, bo.size, PATTERN);

	bo_close(&shared);
	wait_until(host_get("contexts", "resource %u", bo.resource) == 1);
	fill_words(map, bo.size, 0);
	fence_result(job_submit_fenced(other, &fill));
	assert_words(map, bo.size, 0);
}

static void test_mapping_bounds(void)
{
	int fd = neptune_open_context();

	for (size_t i = 0; i < ARRAY_SIZE(creators); i++) {
		struct bo bo = creators[i](fd);
		uint64_t offset = bo_mmap_offset(&bo);
		int dmabuf = bo_export(&bo);
		void *map;

		igt_assert_eq(__neptune_mmap(fd, offset, bo.size + PAGE, &map), -EINVAL);
		igt_assert_eq(__neptune_mmap(dmabuf, PAGE, bo.size, &map), -EINVAL);
		igt_assert(mremap(bo_map(&bo), bo.size, 2 * bo.size, MREMAP_MAYMOVE) == MAP_FAILED);
	}
}

static void use_and_close(struct bo bo)
{
	uint32_t *map = bo_map(&bo);

	assert_words(map, bo.size, 0);
	fill_words(map, bo.size, PATTERN);
	neptune_munmap(map);
	bo_close(&bo);
}

static void test_stale_buffers(void)
{
	int fds[] = { neptune_open_context(), neptune_open_context() };

	for (size_t i = 0; i < ARRAY_SIZE(creators); i++)
		for (int reuse = 0; reuse < REUSES; reuse++)
			use_and_close(creators[i](fds[reuse / 2 % 2]));
}

static void test_stale_lost_blobs(void)
{
	struct bo first = create_host(neptune_open_context());
	struct bo second = create_host(neptune_open_context());
	uint32_t *first_map = bo_map(&first), *second_map = bo_map(&second);

	neptune_reset();
	fill_words(first_map, first.size, PATTERN);
	assert_words(second_map, second.size, 0);
	use_and_close(create_host(neptune_open_context()));
}

/* What the host did not write must not come from the kernel's heap. */
static void test_stale_capset(void)
{
	uint32_t words[TESTDEV_CAPSET_PLAIN_SIZE];
	struct drm_virtgpu_get_caps args = {
		.cap_set_id = TESTDEV_CAPSET_PLAIN,
		.addr = to_user_pointer(words),
		.size = sizeof(words),
	};
	const size_t past = TESTDEV_CAPSET_PLAIN_SIZE / sizeof(*words);
	int fd;

	rebind_at_end();
	neptune_rebind();
	fd = neptune_open();
	fill_words(words, sizeof(words), PATTERN);

	host_do("lie get_capset 1 header");
	if (__neptune_ioctl(fd, DRM_IOCTL_VIRTGPU_GET_CAPS, &args))
		assert_words(words, TESTDEV_CAPSET_PLAIN_SIZE, PATTERN);
	else
		assert_words(words, TESTDEV_CAPSET_PLAIN_SIZE, 0);

	args.cap_set_ver = 1;
	assert_ioctl(fd, DRM_IOCTL_VIRTGPU_GET_CAPS, &args, 0);
	assert_words(words + past, sizeof(words) - TESTDEV_CAPSET_PLAIN_SIZE, PATTERN);
}

int igt_main()
{
	igt_fixture()
		host_require();

	igt_describe("Another file's handles and mmap offsets are of no use in any ioctl.");
	neptune_subtest("other-file")
		test_other_file();

	igt_describe("A stream can name a resource only while its file holds a handle.");
	neptune_subtest("resource-id")
		test_resource_id();

	igt_describe("No mapping reaches past the end of its buffer.");
	neptune_subtest("mapping-bounds")
		test_mapping_bounds();

	igt_describe("New buffers of each kind read as zero, right after others were freed.");
	neptune_subtest("stale-buffers")
		test_stale_buffers();

	igt_describe("Lost blobs share no page, with each other or with new blobs.");
	neptune_subtest("stale-lost-blobs")
		test_stale_lost_blobs();

	igt_describe("GET_CAPS returns no byte that the host did not send.");
	neptune_subtest("stale-capset")
		test_stale_capset();
}
