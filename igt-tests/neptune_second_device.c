// SPDX-License-Identifier: GPL-2.0-only
#include <glob.h>
#include <limits.h>

#include "workload.h"

IGT_TEST_DESCRIPTION("A second device maps the dma-bufs of the first.");

static int open_second_device(void)
{
	char path[PATH_MAX];
	glob_t found;
	int fd;

	igt_assert_eq(glob("/sys/bus/virtio/drivers/neptune/virtio*/../drm/renderD*", 0, NULL,
			   &found), 0);
	igt_require(found.gl_pathc > 1);
	snprintf(path, sizeof(path), "/dev/dri%s", strrchr(found.gl_pathv[1], '/'));
	globfree(&found);
	fd = open(path, O_RDWR | O_CLOEXEC);
	igt_assert_fd(fd);
	return fd;
}

static struct bo import_into_second(const struct bo *bo)
{
	struct bo imported = bo_share(bo, open_second_device());

	igt_assert(bo_info(&imported).flags & DRM_NEPTUNE_BO_IMPORTED);
	igt_assert_eq_u64(imported.size, bo->size);
	return imported;
}

static void test_share(uint32_t memory)
{
	struct bo bo = bo_create(neptune_open_context(), memory, BO_SIZE);
	struct bo imported = import_into_second(&bo);

	bo_host_fill(&bo, PATTERN);
	close(bo.fd);
	host_sync();
	assert_words(neptune_mmap(bo_export(&imported), 0, BO_SIZE), BO_SIZE, PATTERN);
}

static void test_pinned(int fd)
{
	uint64_t most = neptune_window(fd).size / 4 * 3;
	struct bo pinned = bo_create(fd, DRM_NEPTUNE_BO_HOST, most);
	struct bo other = bo_create(fd, DRM_NEPTUNE_BO_HOST, most);
	struct bo imported = import_into_second(&pinned);
	struct drm_prime_handle import = { .fd = bo_export(&other) };
	void *map;

	igt_assert_eq(__bo_map(&other, &map), -ENOSPC);
	assert_ioctl(imported.fd, DRM_IOCTL_PRIME_FD_TO_HANDLE, &import, ENOSPC);
	igt_assert_eq(host_get("mapped", "resource %u", pinned.resource), 1);

	bo_close(&imported);
	wait_until(!__bo_map(&other, &map));
	igt_assert_eq(host_get("mapped", "resource %u", pinned.resource), 0);
}

static void test_unmappable(int fd)
{
	struct drm_prime_handle import = {};
	struct bo bo;

	igt_assert_eq(__bo_create(fd, DRM_NEPTUNE_BO_HOST, DRM_NEPTUNE_BO_SHAREABLE, BO_SIZE, &bo),
		      0);
	import.fd = bo_export(&bo);
	assert_ioctl(open_second_device(), DRM_IOCTL_PRIME_FD_TO_HANDLE, &import, EIO);
	igt_assert_eq(host_get("mapped", "resource %u", bo.resource), 0);
}

/* The second device would show its pages, in which the host has drawn nothing. */
static void test_texture(int fd)
{
	struct bo texture = texture_create(fd, 64, 64);
	struct bo blob = blob_create(fd, VIRTGPU_BLOB_MEM_HOST3D_GUEST, BO_SIZE);
	struct drm_prime_handle import = { .fd = bo_export(&texture) };
	int second = open_second_device();

	assert_ioctl(second, DRM_IOCTL_PRIME_FD_TO_HANDLE, &import, ENODEV);
	assert_ioctl_with(second, DRM_IOCTL_PRIME_FD_TO_HANDLE, import, .fd = bo_export(&blob),
			  ENODEV);
}

static void test_exporter_lost(void (*lose)(void))
{
	struct bo bo = bo_create(neptune_open_context(), DRM_NEPTUNE_BO_HOST, BO_SIZE);
	struct bo imported = import_into_second(&bo);
	struct usage before;

	lose();
	before = usage_now();
	igt_assert_eq_u64(neptune_counter("window_used"), 0);
	close(bo.fd);
	close(imported.fd);

	/* One reference for each file, and one for the dma-buf. */
	before.module_references -= 3;
	assert_usage_returns(&before);
	assert_device_works();
}

int igt_main()
{
	igt_fixture()
		host_require();

	igt_describe("The second device imports guest pages, and keeps them alive.");
	neptune_subtest("share-guest")
		test_share(DRM_NEPTUNE_BO_GUEST);

	igt_describe("The second device imports a host blob, and keeps it alive.");
	neptune_subtest("share-host")
		test_share(DRM_NEPTUNE_BO_HOST);

	igt_describe("A blob is not evicted from the window until the second device lets go.");
	neptune_subtest("pinned")
		test_pinned(neptune_open_context());

	igt_describe("A blob that has no address in the guest is refused.");
	neptune_subtest("unmappable")
		test_unmappable(neptune_open_context());

	igt_describe("A texture is refused, so that a compositor copies its picture.");
	neptune_subtest("texture")
		test_texture(neptune_open_context());

	igt_describe("An imported blob can be closed after the exporter's reset.");
	neptune_subtest("exporter-reset")
		test_exporter_lost(neptune_reset);

	igt_describe("An imported blob can be closed after the exporter's unbind.");
	neptune_subtest("exporter-unbind")
		test_exporter_lost(neptune_rebind);
}
