// SPDX-License-Identifier: GPL-2.0-only
#include <sys/ioctl.h>

#include "neptune_test.h"
#include "virtgpu.h"

IGT_TEST_DESCRIPTION("Sharing buffers as dma-bufs, with other files and other drivers.");

/* A texture of BO_SIZE bytes. */
#define SIDE	128

enum { TAG = 1 };

static struct bo create_guest(int fd)
{
	return bo_create(fd, DRM_NEPTUNE_BO_GUEST, BO_SIZE);
}

static struct bo create_host(int fd)
{
	return bo_create(fd, DRM_NEPTUNE_BO_HOST, BO_SIZE);
}

static struct bo create_virtgpu_host(int fd)
{
	return blob_create(fd, VIRTGPU_BLOB_MEM_HOST3D, BO_SIZE);
}

static void test_share(struct bo bo)
{
	int dmabuf = bo_export(&bo);
	struct bo imported = bo_import(neptune_open_context(), dmabuf);
	struct drm_neptune_bo_info ours = bo_info(&bo), theirs = bo_info(&imported);
	void *map = neptune_mmap(dmabuf, 0, bo.size);

	igt_assert_eq_u64(prime_get_size(dmabuf), bo.size);
	theirs.handle = ours.handle;
	igt_assert_eq(memcmp(&ours, &theirs, sizeof(ours)), 0);

	prime_sync_start(dmabuf, true);
	fill_pattern(map, bo.size, 1);
	prime_sync_end(dmabuf, true);
	assert_host_sees(&imported, map);

	bo_host_fill(&imported, 2);
	assert_words(map, bo.size, 2);
	assert_words(bo_map(&bo), bo.size, 2);
	assert_words(bo_map(&imported), bo.size, 2);
}

static void test_outlives(struct bo bo)
{
	int64_t contexts = host_counter("contexts");
	int dmabuf = bo_export(&bo);
	struct bo imported;
	void *map;

	bo_host_fill(&bo, 1);
	bo_close(&bo);
	close(bo.fd);
	wait_until(host_counter("contexts") < contexts);

	map = neptune_mmap(dmabuf, 0, bo.size);
	assert_words(map, bo.size, 1);
	imported = bo_import(neptune_open_context(), dmabuf);
	close(dmabuf);
	igt_assert_eq(imported.resource, bo.resource);
	bo_host_fill(&imported, 2);
	assert_words(map, bo.size, 2);

	neptune_munmap(map);
	bo_close(&imported);
	wait_until(!host_has_resource(bo.resource));
}

static void test_texture(int fd)
{
	struct bo texture = texture_create(fd, SIDE, SIDE);
	struct bo imported = bo_share(&texture, neptune_open());
	void *map = bo_map(&texture);

	/* The importer has no context until its first transfer. */
	fill_pattern(map, texture.size, 1);
	igt_assert_eq(__bo_transfer(&imported, DRM_IOCTL_VIRTGPU_TRANSFER_TO_HOST, SIDE, SIDE), 0);
	assert_host_sees(&texture, map);
}

static void test_same_handle(struct bo bo)
{
	int dmabuf = bo_export(&bo), other = neptune_open_context();
	struct bo imported = bo_import(other, dmabuf);

	igt_assert_eq(bo_import(bo.fd, dmabuf).handle, bo.handle);
	igt_assert_eq(bo_import(other, dmabuf).handle, imported.handle);
	igt_assert_eq(bo_share(&imported, bo.fd).handle, bo.handle);
	bo_host_fill(&imported, 1);
	igt_assert_eq(host_get("contexts", "resource %u", bo.resource), 2);

	bo_close(&imported);
	wait_until(host_get("contexts", "resource %u", bo.resource) == 1);
	bo_host_fill(&bo, 2);
}

/* The detach of the first handle is still waiting when the second needs the buffer. */
static void test_reimport(struct bo bo)
{
	struct gate gate = gate_create();
	struct job blocked = blocked_job(bo.fd, 1, TAG, gate.fence), later = { .ring = 2 };
	int dmabuf = bo_export(&bo), fence;

	job_use(&blocked, &bo);
	fence = job_submit_fenced(bo.fd, &blocked);
	bo_close(&bo);
	bo = bo_import(bo.fd, dmabuf);
	job_fill(&later, &bo, 1);
	job_run(bo.fd, &later);

	gate_open(&gate);
	assert_fence_ok(fence);
	host_sync();
	bo_host_fill(&bo, 2);
	assert_words(bo_map(&bo), bo.size, 2);
}

static void test_two_handles(int fd)
{
	struct bo first = create_host(fd), second = first;
	struct drm_gem_flink name = { .handle = first.handle };
	struct drm_gem_open open = {};

	assert_ioctl(fd, DRM_IOCTL_GEM_FLINK, &name, 0);
	open.name = name.name;
	assert_ioctl(fd, DRM_IOCTL_GEM_OPEN, &open, 0);
	second.handle = open.handle;
	igt_assert_neq(second.handle, first.handle);

	bo_close(&first);
	host_sync();
	bo_host_fill(&second, 1);
	assert_words(bo_map(&second), second.size, 1);
}

static void test_foreign(int fd, int dmabuf)
{
	struct bo bo = bo_import(fd, dmabuf);
	struct drm_virtgpu_resource_info resource = { .bo_handle = bo.handle };
	struct drm_neptune_bo_info info = bo_info(&bo);
	void *map = neptune_mmap(dmabuf, 0, BO_SIZE);

	igt_assert_eq_u64(info.size, BO_SIZE);
	igt_assert_eq(info.memory, DRM_NEPTUNE_BO_GUEST);
	igt_assert(info.flags & DRM_NEPTUNE_BO_IMPORTED);
	assert_ioctl(fd, DRM_IOCTL_VIRTGPU_RESOURCE_INFO, &resource, 0);
	igt_assert_eq(resource.res_handle, bo.resource);
	igt_assert_eq(resource.blob_mem, VIRTGPU_BLOB_MEM_GUEST);
	igt_assert_eq(bo_share(&bo, fd).handle, bo.handle);
	close(dmabuf);

	fill_pattern(map, bo.size, 1);
	assert_host_sees(&bo, map);
	bo_host_fill(&bo, 2);
	assert_words(map, bo.size, 2);

	bo_close(&bo);
	wait_until(!host_has_resource(bo.resource));
}

static int vgem_dmabuf(void)
{
	struct vgem_bo bo = { .width = SIDE, .height = SIDE, .bpp = 32 };
	int vgem = vgem_open(), dmabuf;

	vgem_create(vgem, &bo);
	dmabuf = prime_handle_to_fd_for_mmap(vgem, bo.handle);
	close(vgem);
	return dmabuf;
}

static void test_export_to_vgem(struct bo bo)
{
	int vgem = vgem_open(), dmabuf = bo_export(&bo);
	uint32_t handle = prime_fd_to_handle(vgem, dmabuf);

	bo_host_fill(&bo, 1);
	close(dmabuf);
	close(bo.fd);
	host_sync();
	assert_words(neptune_mmap(prime_handle_to_fd_for_mmap(vgem, handle), 0, bo.size),
		     bo.size, 1);
}

static void test_invalid(int fd)
{
	struct drm_prime_handle export = { .handle = create_guest(fd).handle };
	struct drm_prime_handle import = { .fd = fd };
	void *map;

	assert_ioctl_with(fd, DRM_IOCTL_PRIME_HANDLE_TO_FD, export, .handle = BAD_HANDLE, ENOENT);
	assert_ioctl_with(fd, DRM_IOCTL_PRIME_HANDLE_TO_FD, export, .flags = O_APPEND, EINVAL);
	assert_ioctl(fd, DRM_IOCTL_PRIME_FD_TO_HANDLE, &import, EINVAL);
	assert_ioctl_with(fd, DRM_IOCTL_PRIME_FD_TO_HANDLE, import, .fd = -1, EBADF);

	assert_ioctl(fd, DRM_IOCTL_PRIME_HANDLE_TO_FD, &export, 0);
	igt_assert_eq(__neptune_mmap(export.fd, 0, BO_SIZE, &map), -EACCES);
}

int igt_main()
{
	static const struct kind {
		const char *name;
		struct bo (*create)(int fd);
	} kinds[] = {
		{ "guest", create_guest },
		{ "host", create_host },
		{ "virtgpu-host", create_virtgpu_host },
	}, *kind;

	igt_fixture()
		host_require();

	for (kind = kinds; kind < kinds + ARRAY_SIZE(kinds); kind++) {
		igt_describe("Exporter, importer, dma-buf and host all see one buffer.");
		neptune_subtest_f("share-%s", kind->name)
			test_share(kind->create(neptune_open_context()));

		igt_describe("An exported buffer outlives its handle, its file and its context.");
		neptune_subtest_f("outlives-%s", kind->name)
			test_outlives(kind->create(neptune_open_context()));
	}

	igt_describe("A classic resource works in a file that imports it before it has a context.");
	neptune_subtest("share-texture")
		test_texture(neptune_open());

	igt_describe("Importing again gives the same handle, and the host attaches it once.");
	neptune_subtest("same-handle")
		test_same_handle(create_host(neptune_open_context()));

	igt_describe("A buffer that is closed and imported again stays attached.");
	neptune_subtest("reimport")
		test_reimport(create_host(neptune_open_context()));

	igt_describe("A buffer stays attached until the file closes its last handle.");
	neptune_subtest("two-handles") {
		int fd = neptune_open_primary();

		igt_assert_eq(__neptune_ctx_create(fd, TESTDEV_CAPSET_PLAIN, 1, ""), 0);
		test_two_handles(fd);
	}

	igt_describe("The host reads and writes a buffer of vgem.");
	neptune_subtest("import-vgem")
		test_foreign(neptune_open_context(), vgem_dmabuf());

	igt_describe("The host reads and writes a udmabuf.");
	neptune_subtest("import-udmabuf")
		test_foreign(neptune_open_context(), udmabuf_of_size(BO_SIZE, BO_SIZE));

	igt_describe("Another driver can import guest pages, and keeps them alive.");
	neptune_subtest("export-to-vgem")
		test_export_to_vgem(create_guest(neptune_open_context()));

	igt_describe("Bad handles and fds are refused, and a read-only export stays so.");
	neptune_subtest("invalid")
		test_invalid(neptune_open());
}
