// SPDX-License-Identifier: GPL-2.0-only
#include "neptune_test.h"
#include "virtgpu.h"

IGT_TEST_DESCRIPTION("The virtgpu ioctls for resources: create, map, transfer and wait.");

#define CREATE_BLOB	DRM_IOCTL_VIRTGPU_RESOURCE_CREATE_BLOB
#define TO_HOST		DRM_IOCTL_VIRTGPU_TRANSFER_TO_HOST
#define FROM_HOST	DRM_IOCTL_VIRTGPU_TRANSFER_FROM_HOST
#define CMD_TO_HOST	VIRTIO_GPU_CMD_TRANSFER_TO_HOST_3D
#define CMD_FROM_HOST	VIRTIO_GPU_CMD_TRANSFER_FROM_HOST_3D

/* A texture of BO_SIZE bytes. */
#define SIDE		128
#define STRIDE		(SIDE * sizeof(uint32_t))

#define VIRGL_BIND_CUSTOM	(1 << 17)

enum { TAG = 1 };
enum { BLOB_ID = 0x1234 };

static void assert_info(const struct bo *bo, uint32_t size, uint32_t blob_mem)
{
	struct drm_virtgpu_resource_info info = virtgpu_info(bo);

	igt_assert_eq(info.res_handle, bo->resource);
	igt_assert_eq(info.size, size);
	igt_assert_eq(info.blob_mem, blob_mem);
}

static struct drm_virtgpu_resource_create_blob blob_args(uint32_t blob_mem)
{
	return (struct drm_virtgpu_resource_create_blob){
		.blob_mem = blob_mem,
		.blob_flags = BLOB_MAP_SHARE,
		.size = BO_SIZE,
	};
}

static void test_texture(int fd)
{
	struct bo bo = texture_create(fd, SIDE, SIDE);
	void *map = virtgpu_map(&bo);

	assert_info(&bo, BO_SIZE, 0);
	assert_words(map, bo.size, 0);

	fill_pattern(map, bo.size, 1);
	igt_assert_eq(__bo_transfer(&bo, TO_HOST, SIDE, SIDE), 0);
	assert_host_sees(&bo, map);

	bo_host_fill(&bo, 2);
	igt_assert_eq(__bo_transfer(&bo, FROM_HOST, SIDE, SIDE), 0);
	igt_assert_eq(__virtgpu_wait(&bo, 0), 0);
	assert_words(map, bo.size, 2);
}

static void test_texture_no_size(int fd)
{
	struct drm_virtgpu_resource_create args = texture_args(1, 1);

	args.size = 0;
	assert_ioctl(fd, DRM_IOCTL_VIRTGPU_RESOURCE_CREATE, &args, 0);
	assert_info(&(struct bo){ fd, args.bo_handle, args.res_handle, 0 }, getpagesize(), 0);
}

static void test_fence_resource(int fd)
{
	struct drm_virtgpu_resource_create args = texture_args(1, 1);
	struct job job = gated_job(RINGLESS, TAG);
	struct bo bo = { .fd = fd };

	job_exec_fenced(fd, &job);
	args.bind = VIRGL_BIND_CUSTOM;
	assert_ioctl(fd, DRM_IOCTL_VIRTGPU_RESOURCE_CREATE, &args, 0);
	bo.handle = args.bo_handle;
	host_sync();
	igt_assert_eq(__virtgpu_wait(&bo, VIRTGPU_WAIT_NOWAIT), -EBUSY);
	host_do("open %d", TAG);
	igt_assert_eq(__virtgpu_wait(&bo, 0), 0);
}

static void test_transfer_box(int fd)
{
	struct bo bo = texture_create(fd, SIDE, SIDE);
	struct drm_virtgpu_3d_transfer_from_host args = {
		.bo_handle = bo.handle,
		.box = { .x = 3, .y = 5, .w = 7, .h = 11, .d = 1 },
		.offset = 5 * STRIDE + 3 * sizeof(uint32_t),
	};
	uint32_t *pixels = virtgpu_map(&bo), *expected = subtest_alloc(bo.size);

	for (uint32_t y = args.box.y; y < args.box.y + args.box.h; y++)
		for (uint32_t x = args.box.x; x < args.box.x + args.box.w; x++)
			expected[y * SIDE + x] = 1;

	fill_words(pixels, bo.size, 1);
	assert_ioctl(fd, TO_HOST, &args, 0);
	assert_host_sees(&bo, expected);

	fill_words(pixels, bo.size, 0);
	bo_host_fill(&bo, 1);
	assert_ioctl(fd, FROM_HOST, &args, 0);
	igt_assert_eq(__virtgpu_wait(&bo, 0), 0);
	igt_assert_eq(memcmp(pixels, expected, bo.size), 0);
}

static void test_transfer_invalid(int fd, unsigned long request, uint32_t command)
{
	struct bo guest_blob = blob_create(fd, VIRTGPU_BLOB_MEM_GUEST, BO_SIZE);
	struct bo texture = texture_create(fd, SIDE, SIDE);
	struct drm_virtgpu_3d_transfer_to_host args = {
		.bo_handle = texture.handle,
		.box = { .w = SIDE, .h = SIDE, .d = 1 },
	};
	struct host_log log;

	assert_ioctl_with(fd, request, args, .bo_handle = BAD_HANDLE, ENOENT);
	assert_ioctl_with(fd, request, args, .bo_handle = guest_blob.handle, EINVAL);
	assert_ioctl_with(fd, request, args, .stride = STRIDE, EINVAL);
	assert_ioctl_with(fd, request, args, .layer_stride = BO_SIZE, EINVAL);

	host_sync();
	log = host_log_read();
	igt_assert_eq(host_log_count(&log, &(struct hostctl_command){ .type = command }), 0);
}

static void test_transfer_blob(int fd, unsigned long request, uint32_t command)
{
	struct bo bo = blob_create(fd, VIRTGPU_BLOB_MEM_HOST3D_GUEST, BO_SIZE);
	struct drm_virtgpu_3d_transfer_to_host args = {
		.bo_handle = bo.handle,
		.box = { .w = SIDE, .h = SIDE, .d = 1 },
		.stride = STRIDE,
		.layer_stride = BO_SIZE,
	};
	struct host_log log;
	int at;

	assert_ioctl(fd, request, &args, 0);
	igt_assert_eq(__virtgpu_wait(&bo, 0), 0);
	log = host_log_read();
	at = host_log_find(&log, .type = command, .resource = bo.resource);
	igt_assert_eq(log.commands[at].ring, HOSTCTL_RINGLESS);
	igt_assert_eq(log.commands[at].response, VIRTIO_GPU_RESP_OK_NODATA);
}

static void test_wait(int fd)
{
	struct bo bo = blob_create(fd, VIRTGPU_BLOB_MEM_GUEST, BO_SIZE);
	struct drm_virtgpu_3d_wait args = { .handle = bo.handle };
	struct job job = gated_job(0, TAG);

	igt_assert_eq(__virtgpu_wait(&bo, VIRTGPU_WAIT_NOWAIT), 0);
	job_fill(&job, &bo, 1);
	job_write(&job, &bo);
	job_exec(fd, &job);
	igt_assert_eq(__virtgpu_wait(&bo, VIRTGPU_WAIT_NOWAIT), -EBUSY);
	igt_assert_eq(__interrupted_ioctl(fd, DRM_IOCTL_VIRTGPU_WAIT, &args), -EINTR);

	host_do("open %d", TAG);
	igt_assert_eq(__virtgpu_wait(&bo, 0), 0);
	assert_words(virtgpu_map(&bo), bo.size, 1);
}

static void test_handle_invalid(int fd)
{
	struct drm_virtgpu_resource_info info = { .bo_handle = BAD_HANDLE };
	struct drm_virtgpu_3d_wait wait = { .handle = BAD_HANDLE };
	struct drm_virtgpu_map map = { .handle = BAD_HANDLE };

	assert_ioctl(fd, DRM_IOCTL_VIRTGPU_RESOURCE_INFO, &info, ENOENT);
	assert_ioctl(fd, DRM_IOCTL_VIRTGPU_WAIT, &wait, ENOENT);
	assert_ioctl(fd, DRM_IOCTL_VIRTGPU_MAP, &map, ENOENT);
}

static void test_blob(int fd, uint32_t blob_mem)
{
	struct bo bo = blob_create(fd, blob_mem, BO_SIZE);
	void *map = virtgpu_map(&bo);

	assert_info(&bo, BO_SIZE, blob_mem);
	assert_words(map, bo.size, 0);
	fill_pattern(map, bo.size, 1);
	assert_host_sees(&bo, map);
	igt_assert_eq(host_get("blob_mem", "resource %u", bo.resource), blob_mem);
	bo_host_fill(&bo, 2);
	assert_words(map, bo.size, 2);
}

static void test_blob_flags(int fd, uint32_t blob_mem)
{
	uint32_t all = BLOB_MAP_SHARE | VIRTGPU_BLOB_FLAG_USE_CROSS_DEVICE;

	for (uint32_t flags = 0; flags <= all; flags++) {
		bool mappable = flags & VIRTGPU_BLOB_FLAG_USE_MAPPABLE ||
				blob_mem != VIRTGPU_BLOB_MEM_HOST3D;
		int64_t uuids = host_counter("resource_assign_uuid");
		struct bo bo;
		void *map;

		igt_assert_eq(__blob_create(fd, blob_mem, flags, BO_SIZE, &bo), 0);
		igt_assert_eq(__neptune_mmap(fd, virtgpu_map_offset(&bo), bo.size, &map),
			      mappable ? 0 : -EINVAL);
		/* The in-tree driver exports whatever the flags say. */
		igt_assert_eq_u64(prime_get_size(bo_export(&bo)), bo.size);
		if (flags & VIRTGPU_BLOB_FLAG_USE_CROSS_DEVICE)
			wait_until(host_counter("resource_assign_uuid") > uuids);
	}
}

static void test_partial_mmap(int fd, uint32_t blob_mem)
{
	size_t page = getpagesize(), words = page / sizeof(uint32_t);
	struct bo bo = blob_create(fd, blob_mem, 4 * page);
	uint32_t *first = neptune_mmap(fd, virtgpu_map_offset(&bo), page);
	uint32_t *third = neptune_mmap(bo_export(&bo), 2 * page, page);
	uint32_t *whole = virtgpu_map(&bo), *split = virtgpu_map(&bo);
	void *map;

	fill_pattern(whole, bo.size, 0);
	igt_assert_eq(memcmp(first, whole, page), 0);
	igt_assert_eq(memcmp(third, whole + 2 * words, page), 0);

	/* Splitting a mapping that has not been touched yet must not shift it. */
	igt_assert_eq(mprotect(split + words, page, PROT_READ), 0);
	igt_assert_eq(memcmp(split, whole, bo.size), 0);

	igt_assert_eq(__neptune_mmap(fd, virtgpu_map_offset(&bo), bo.size + page, &map), -EINVAL);
	igt_assert_eq(__neptune_mmap(bo_export(&bo), page, bo.size, &map), -EINVAL);
}

static void test_blob_odd_size(int fd, uint32_t blob_mem)
{
	struct bo bo = blob_create(fd, blob_mem, BO_SIZE + 1);
	uint32_t rounded = BO_SIZE + getpagesize();

	assert_info(&bo, rounded, blob_mem);
	assert_words(neptune_mmap(fd, virtgpu_map_offset(&bo), rounded), rounded, 0);
}

static void test_blob_defer_mapping(int fd)
{
	struct drm_virtgpu_resource_create_blob args = blob_args(VIRTGPU_BLOB_MEM_HOST3D);
	struct bo bo;

	args.blob_hints = DRM_VIRTGPU_BLOB_FLAG_HINT_DEFER_MAPPING;
	igt_assert_eq(__blob_create_from(fd, &args, &bo), 0);
	bo_host_fill(&bo, 1);
	igt_assert_eq(host_get("mapped", "resource %u", bo.resource), 0);
	assert_words(virtgpu_map(&bo), bo.size, 1);
	igt_assert_eq(host_get("mapped", "resource %u", bo.resource), 1);
}

static void test_blob_old_struct(int fd)
{
	struct drm_virtgpu_resource_create_blob args = blob_args(VIRTGPU_BLOB_MEM_HOST3D);
	unsigned long request = _IOC(_IOC_READ | _IOC_WRITE, DRM_IOCTL_BASE, _IOC_NR(CREATE_BLOB),
				     offsetof(typeof(args), blob_hints));

	args.blob_hints = ~0;
	assert_ioctl(fd, request, &args, 0);
	igt_assert_eq_u32(args.blob_hints, ~0);
	assert_info(&(struct bo){ fd, args.bo_handle, args.res_handle, 0 }, BO_SIZE, args.blob_mem);
}

static void test_blob_command(int fd)
{
	struct drm_virtgpu_resource_create_blob args = blob_args(VIRTGPU_BLOB_MEM_HOST3D);
	struct job job = {};
	struct bo bo;

	job_export(&job, BLOB_ID, BO_SIZE);
	args.blob_id = BLOB_ID;
	args.cmd = to_user_pointer(job.stream);
	args.cmd_size = job.stream_size;
	igt_assert_eq(__blob_create_from(fd, &args, &bo), 0);
	bo_host_fill(&bo, 1);
	assert_words(virtgpu_map(&bo), bo.size, 1);
}

static void test_blob_follows_export(int fd)
{
	struct drm_virtgpu_resource_create_blob args = blob_args(VIRTGPU_BLOB_MEM_HOST3D);
	struct gate gate = gate_create();
	struct job export = marked_job(0, TAG);
	struct bo bo;

	job_hold(&export, fd, gate.fence);
	job_export(&export, BLOB_ID, BO_SIZE);
	job_exec(fd, &export);
	args.blob_id = BLOB_ID;
	igt_assert_eq(__interrupted_ioctl(fd, CREATE_BLOB, &args), -EINTR);

	gate_open(&gate);
	igt_assert_eq(__blob_create_from(fd, &args, &bo), 0);
	assert_words(virtgpu_map(&bo), bo.size, 0);
}

static void test_blob_refused(int fd)
{
	struct bo bo;
	void *map;

	host_do("refuse resource_create_blob 1");
	bo = blob_create(fd, VIRTGPU_BLOB_MEM_HOST3D, BO_SIZE);
	igt_assert_lt(__neptune_mmap(fd, virtgpu_map_offset(&bo), bo.size, &map), 0);
	igt_assert(bo_info(&bo).flags & DRM_NEPTUNE_BO_LOST);
	test_blob(fd, VIRTGPU_BLOB_MEM_HOST3D);
}

static void test_blob_invalid(int fd)
{
	struct drm_virtgpu_resource_create_blob guest = blob_args(VIRTGPU_BLOB_MEM_GUEST);
	struct drm_virtgpu_resource_create_blob host = blob_args(VIRTGPU_BLOB_MEM_HOST3D);
	int64_t creates = host_counter("resource_create_blob");
	struct job job = marked_job(0, TAG);
	struct bo bo;

	assert_ioctl_with(fd, CREATE_BLOB, guest, .blob_mem = 0, EINVAL);
	assert_ioctl_with(fd, CREATE_BLOB, guest, .blob_mem = VIRTGPU_BLOB_MEM_HOST3D_GUEST + 1,
			  EINVAL);
	assert_ioctl_with(fd, CREATE_BLOB, guest,
			  .blob_flags = VIRTGPU_BLOB_FLAG_USE_CROSS_DEVICE << 1, EINVAL);
	assert_ioctl_with(fd, CREATE_BLOB, guest, .blob_id = BLOB_ID, EINVAL);
	assert_ioctl_with(fd, CREATE_BLOB, guest, .size = 0, EINVAL);

	host.cmd = to_user_pointer(job.stream);
	host.cmd_size = job.stream_size;
	assert_ioctl_with(fd, CREATE_BLOB, host, .blob_mem = VIRTGPU_BLOB_MEM_GUEST, EINVAL);
	assert_ioctl_with(fd, CREATE_BLOB, host, .cmd_size -= 2, EINVAL);
	assert_ioctl_with(fd, CREATE_BLOB, host, .cmd = BAD_POINTER, EFAULT);
	assert_ioctl_with(fd, CREATE_BLOB, host, .size = 0, EINVAL);
	assert_ioctl_with(fd, CREATE_BLOB, host, .size = UINT64_MAX, E2BIG);

	bo = blob_create(fd, VIRTGPU_BLOB_MEM_HOST3D, BO_SIZE);
	igt_assert_eq(bo.handle, 1);
	assert_held_back(TAG);
	igt_assert_eq(host_counter("resource_create_blob"), creates + 1);
}

int igt_main()
{
	static const char *const kinds[] = {
		[VIRTGPU_BLOB_MEM_GUEST] = "guest",
		[VIRTGPU_BLOB_MEM_HOST3D] = "host3d",
		[VIRTGPU_BLOB_MEM_HOST3D_GUEST] = "host3d-guest",
	};
	static uint32_t kind;

	igt_fixture()
		host_require();

	igt_describe("A classic resource is created, mapped and transferred both ways.");
	neptune_subtest("texture")
		test_texture(neptune_open());

	igt_describe("RESOURCE_CREATE without a size gets one page.");
	neptune_subtest("texture-no-size")
		test_texture_no_size(neptune_open());

	igt_describe("The resource that Mesa uses as a fence is busy until earlier work ends.");
	neptune_subtest("fence-resource")
		test_fence_resource(neptune_open());

	igt_describe("Transfers move their box, from and to their offset, and nothing else.");
	neptune_subtest("transfer-box")
		test_transfer_box(neptune_open());

	igt_describe("Transfers refuse unknown handles, guest blobs, and strides on textures.");
	neptune_subtest("transfer-invalid") {
		test_transfer_invalid(neptune_open(), TO_HOST, CMD_TO_HOST);
		test_transfer_invalid(neptune_open(), FROM_HOST, CMD_FROM_HOST);
	}

	igt_describe("Transfers of a host3d blob take strides, and have a ringless fence.");
	neptune_subtest("transfer-blob") {
		test_transfer_blob(neptune_open(), TO_HOST, CMD_TO_HOST);
		test_transfer_blob(neptune_open(), FROM_HOST, CMD_FROM_HOST);
	}

	igt_describe("WAIT polls, sleeps, and gives way to a signal.");
	neptune_subtest("wait")
		test_wait(virtgpu_open_context(0));

	igt_describe("MAP, RESOURCE_INFO and WAIT refuse unknown handles.");
	neptune_subtest("handle-invalid")
		test_handle_invalid(neptune_open());

	for (kind = VIRTGPU_BLOB_MEM_GUEST; kind < ARRAY_SIZE(kinds); kind++) {
		igt_describe("A new blob reads as zero, and host and guest share its contents.");
		neptune_subtest_f("blob-%s", kinds[kind])
			test_blob(virtgpu_open_context(0), kind);

		igt_describe("Every set of blob flags has the effect that it has in-tree.");
		neptune_subtest_f("blob-flags-%s", kinds[kind])
			test_blob_flags(virtgpu_open_context(0), kind);

		igt_describe("Part of a blob can be mapped, and nothing beyond it.");
		neptune_subtest_f("partial-mmap-%s", kinds[kind])
			test_partial_mmap(virtgpu_open_context(0), kind);

		igt_describe("A blob's size is rounded up.");
		neptune_subtest_f("blob-odd-size-%s", kinds[kind])
			test_blob_odd_size(virtgpu_open_context(0), kind);
	}

	igt_describe("With HINT_DEFER_MAPPING, the host maps a blob at its first mmap().");
	neptune_subtest("blob-defer-mapping")
		test_blob_defer_mapping(virtgpu_open_context(0));

	igt_describe("RESOURCE_CREATE_BLOB takes the structure from before the hints.");
	neptune_subtest("blob-old-struct")
		test_blob_old_struct(virtgpu_open_context(0));

	igt_describe("RESOURCE_CREATE_BLOB runs its command first.");
	neptune_subtest("blob-command")
		test_blob_command(virtgpu_open_context(0));

	igt_describe("A blob with an id is created after the job that exports it.");
	neptune_subtest("blob-follows-export")
		test_blob_follows_export(virtgpu_open_context(0));

	igt_describe("A blob that the host refused cannot be mapped, and says why.");
	neptune_subtest("blob-refused")
		test_blob_refused(virtgpu_open_context(0));

	igt_describe("RESOURCE_CREATE_BLOB refuses bad arguments and sends nothing.");
	neptune_subtest("blob-invalid")
		test_blob_invalid(virtgpu_open_context(0));
}
