// SPDX-License-Identifier: GPL-2.0-only
#include <drm_fourcc.h>

#include "neptune_test.h"

IGT_TEST_DESCRIPTION("The Neptune ioctls for buffers.");

#define BO_CREATE	DRM_IOCTL_NEPTUNE_BO_CREATE
#define BO_INFO		DRM_IOCTL_NEPTUNE_BO_INFO
#define MMAP_OFFSET	DRM_IOCTL_NEPTUNE_BO_MMAP_OFFSET
#define BO_WAIT		DRM_IOCTL_NEPTUNE_BO_WAIT
#define SET_LAYOUT	DRM_IOCTL_NEPTUNE_BO_SET_LAYOUT

#define GUEST		DRM_NEPTUNE_BO_GUEST
#define HOST		DRM_NEPTUNE_BO_HOST

enum { WRITER = 1, READER, BLOCKED };
enum { BLOB_ID = 0x1234 };

static struct drm_neptune_bo_create create_args(uint32_t memory)
{
	return (struct drm_neptune_bo_create){
		.size = BO_SIZE,
		.memory = memory,
		.flags = BO_MAP_SHARE,
	};
}

static void test_create(int fd, uint32_t memory)
{
	struct bo bo = bo_create(fd, memory, BO_SIZE);
	struct drm_neptune_bo_info info = bo_info(&bo);
	void *map = bo_map(&bo);

	igt_assert_eq_u64(info.size, BO_SIZE);
	igt_assert_eq(info.memory, memory);
	igt_assert_eq(info.flags, BO_MAP_SHARE);
	igt_assert_eq(info.resource_id, bo.resource);
	assert_words(&info.layout, sizeof(info.layout), 0);
	igt_assert_eq(host_get("blob_mem", "resource %u", bo.resource),
		      memory == HOST ? VIRTIO_GPU_BLOB_MEM_HOST3D : VIRTIO_GPU_BLOB_MEM_GUEST);

	fill_pattern(map, bo.size, 1);
	assert_host_sees(&bo, map);
	bo_host_fill(&bo, 2);
	assert_words(map, bo.size, 2);
}

static void test_zeroed(int fd, uint32_t memory)
{
	for (int round = 0; round < 8; round++) {
		struct bo bo = bo_create(fd, memory, BO_SIZE);
		void *map = bo_map(&bo);

		assert_words(map, bo.size, 0);
		fill_words(map, bo.size, ~0);
		neptune_munmap(map);
		bo_close(&bo);
	}
}

static void test_rounding(int fd, uint32_t memory)
{
	uint64_t alignment = neptune_device(fd).blob_alignment;
	struct bo tiny = bo_create(fd, memory, 1), odd = bo_create(fd, memory, alignment + 1);

	igt_assert_eq_u64(tiny.size, alignment);
	igt_assert_eq_u64(odd.size, 2 * alignment);
	igt_assert_eq_u64(bo_info(&odd).size, odd.size);
	igt_assert_eq_u64(host_get("size", "resource %u", odd.resource), odd.size);
}

static void test_flags(int fd, uint32_t memory)
{
	uint32_t all = BO_MAP_SHARE | DRM_NEPTUNE_BO_CROSS_DEVICE;

	for (uint32_t flags = 0; flags <= all; flags++) {
		int64_t uuids = host_counter("resource_assign_uuid");
		struct drm_prime_handle export = {};
		struct bo bo;
		void *map;

		igt_assert_eq(__bo_create(fd, memory, flags, BO_SIZE, &bo), 0);
		igt_assert_eq(bo_info(&bo).flags, flags);
		igt_assert_eq(__bo_map(&bo, &map), flags & DRM_NEPTUNE_BO_MAPPABLE ? 0 : -EINVAL);
		export.handle = bo.handle;
		assert_ioctl(fd, DRM_IOCTL_PRIME_HANDLE_TO_FD, &export,
			     flags & DRM_NEPTUNE_BO_SHAREABLE ? 0 : EPERM);
		if (flags == all)
			wait_until(host_counter("resource_assign_uuid") > uuids);
	}
}

static void test_refused(int fd, uint32_t memory)
{
	static const struct {
		uint32_t response;
		int error;
	} refusals[] = {
		{ VIRTIO_GPU_RESP_ERR_OUT_OF_MEMORY, ENOMEM },
		{ VIRTIO_GPU_RESP_ERR_INVALID_PARAMETER, EINVAL },
		{ VIRTIO_GPU_RESP_ERR_UNSPEC, EIO },
	};
	const struct drm_neptune_bo_create wanted = create_args(memory);
	struct drm_neptune_bo_create args = wanted;

	for (size_t i = 0; i < ARRAY_SIZE(refusals); i++) {
		host_do("refuse resource_create_blob 1 %u", refusals[i].response);
		assert_ioctl(fd, BO_CREATE, &args, refusals[i].error);
		igt_assert_eq(memcmp(&args, &wanted, sizeof(args)), 0);
	}
	assert_ioctl(fd, BO_CREATE, &args, 0);
	igt_assert_eq(args.handle, 1);
}

static void test_interrupted(int fd, uint32_t memory)
{
	struct drm_neptune_bo_create args = create_args(memory);
	int64_t creates = host_counter("resource_create_blob");
	struct bo bo;

	host_do("stall 200");
	igt_assert_eq(__interrupted_ioctl(fd, BO_CREATE, &args), 0);
	igt_assert_eq(host_counter("resource_create_blob"), creates + 1);

	bo = (struct bo){ fd, args.handle, args.resource_id, args.size };
	bo_host_fill(&bo, 1);
	assert_words(bo_map(&bo), bo.size, 1);
}

static void test_private_mapping(int fd, uint32_t memory)
{
	struct bo bo = bo_create(fd, memory, BO_SIZE);
	uint32_t *shared = bo_map(&bo);
	uint32_t *private = mmap(NULL, bo.size, PROT_READ, MAP_PRIVATE, bo_export(&bo), 0);

	if (memory == DRM_NEPTUNE_BO_GUEST) {
		igt_assert(private == MAP_FAILED && errno == EINVAL);
		return;
	}

	igt_assert(private != MAP_FAILED);
	fill_words(shared, bo.size, 1);
	assert_words(private, bo.size, 1);
	igt_assert_eq(mprotect(private, bo.size, PROT_READ | PROT_WRITE), 0);
	fill_words(private, bo.size, 2);
	assert_words(shared, bo.size, 1);
	assert_words(private, bo.size, 2);
	munmap(private, bo.size);
}

static void test_mapping_outlives_file(int fd, uint32_t memory)
{
	struct bo bo = bo_create(fd, memory, BO_SIZE);
	void *map = bo_map(&bo);

	bo_host_fill(&bo, 1);
	bo_close(&bo);
	close(fd);
	host_sync();
	assert_words(map, bo.size, 1);

	igt_fork(child, 1)
		fill_words(map, bo.size, 2);
	igt_waitchildren();
	assert_words(map, bo.size, 2);
}

static void test_create_invalid(int fd)
{
	struct drm_neptune_bo_create guest = create_args(GUEST), host = create_args(HOST);
	struct drm_neptune_limits limits = neptune_limits(fd);
	int64_t creates = host_counter("resource_create_blob");
	struct job job = {};

	assert_ioctl_with(fd, BO_CREATE, guest, .size = 0, EINVAL);
	assert_ioctl_with(fd, BO_CREATE, guest, .size = limits.max_bo_size + 1, E2BIG);
	assert_ioctl_with(fd, BO_CREATE, host, .size = UINT64_MAX, E2BIG);
	assert_ioctl_with(fd, BO_CREATE, guest, .memory = DRM_NEPTUNE_BO_HOST_IMAGE + 1, EINVAL);
	assert_ioctl_with(fd, BO_CREATE, guest, .flags |= DRM_NEPTUNE_BO_IMPORTED, EINVAL);
	assert_ioctl_with(fd, BO_CREATE, guest, .flags |= DRM_NEPTUNE_BO_LOST, EINVAL);
	assert_ioctl_with(fd, BO_CREATE, guest, .flags |= 1U << 31, EINVAL);
	assert_ioctl_with(fd, BO_CREATE, guest, .blob_id = BLOB_ID, EINVAL);
	assert_ioctl_with(fd, BO_CREATE, guest, .num_modifiers = 1, EINVAL);
	assert_ioctl_with(fd, BO_CREATE, guest, .layout.width = 1, EINVAL);
	assert_ioctl_with(fd, BO_CREATE, guest, .layout.pitches[3] = 1, EINVAL);
	assert_ioctl_with(neptune_open(), BO_CREATE, host, .memory = HOST, EINVAL);

	job_export(&job, BLOB_ID, BO_SIZE);
	host.command = to_user_pointer(job.stream);
	host.command_size = job.stream_size;
	assert_ioctl_with(fd, BO_CREATE, host, .memory = GUEST, EINVAL);
	assert_ioctl_with(fd, BO_CREATE, host, .command_size -= 2, EINVAL);
	assert_ioctl_with(fd, BO_CREATE, host, .command_size = limits.max_command_size + 4, E2BIG);
	assert_ioctl_with(fd, BO_CREATE, host, .command = BAD_POINTER, EFAULT);

	igt_assert_eq(bo_create(fd, HOST, BO_SIZE).handle, 1);
	igt_assert_eq(host_counter("resource_create_blob"), creates + 1);
}

static void test_blob_id(int fd)
{
	struct drm_neptune_bo_create args = create_args(HOST);
	struct job job = {};
	struct bo bo;

	args.blob_id = BLOB_ID;
	assert_ioctl(fd, BO_CREATE, &args, EINVAL);

	job_export(&job, BLOB_ID, BO_SIZE);
	args.command = to_user_pointer(job.stream);
	args.command_size = job.stream_size;
	igt_assert_eq(__bo_create_from(fd, &args, &bo), 0);
	bo_host_fill(&bo, 1);
	assert_words(bo_map(&bo), bo.size, 1);
}

static void test_create_overtakes(int fd)
{
	struct gate gate = gate_create();
	struct job blocked = blocked_job(fd, 0, BLOCKED, gate.fence);
	struct bo bo;

	job_submit(fd, &blocked);
	bo = bo_create(fd, HOST, BO_SIZE);
	assert_words(bo_map(&bo), bo.size, 0);
	assert_held_back(BLOCKED);
	gate_open(&gate);
	host_wait_finish(BLOCKED);
}

static void test_handle_invalid(int fd)
{
	struct bo bo = bo_create(fd, GUEST, BO_SIZE);
	struct drm_neptune_bo_info info = { .handle = bo.handle };
	struct drm_neptune_bo_mmap_offset offset = { .handle = bo.handle };
	struct drm_neptune_bo_wait wait = { .handle = bo.handle };
	void *map;

	assert_ioctl_with(fd, BO_INFO, info, .handle = 0, ENOENT);
	assert_ioctl_with(fd, BO_INFO, info, .handle = BAD_HANDLE, ENOENT);
	assert_ioctl_with(fd, BO_INFO, info, .pad = 1, EINVAL);
	assert_ioctl_with(fd, BO_INFO, info, .pad2 = 1, EINVAL);
	assert_ioctl_with(fd, MMAP_OFFSET, offset, .handle = BAD_HANDLE, ENOENT);
	assert_ioctl_with(fd, MMAP_OFFSET, offset, .pad = 1, EINVAL);
	assert_ioctl_with(fd, BO_WAIT, wait, .handle = BAD_HANDLE, ENOENT);
	assert_ioctl_with(fd, BO_WAIT, wait, .flags = DRM_NEPTUNE_BO_WAIT_WRITERS << 1, EINVAL);
	assert_ioctl_with(fd, BO_WAIT, wait, .deadline_ns = -1, EINVAL);
	igt_assert_eq(__neptune_mmap(fd, bo_mmap_offset(&bo), 2 * bo.size, &map), -EINVAL);
	igt_assert_eq(__neptune_mmap(neptune_open(), bo_mmap_offset(&bo), bo.size, &map), -EACCES);

	bo_close(&bo);
	assert_ioctl(fd, BO_INFO, &info, ENOENT);
}

static void assert_info(struct bo bo, uint32_t memory, uint32_t flags)
{
	struct drm_neptune_bo_info info = bo_info(&bo);

	igt_assert_eq_u64(info.size, bo.size);
	igt_assert_eq(info.memory, memory);
	igt_assert_eq(info.flags, flags);
	igt_assert_eq(info.resource_id, bo.resource);
}

static void test_info_virtgpu(int fd)
{
	struct bo unmappable;

	assert_info(texture_create(fd, 128, 128), GUEST, BO_MAP_SHARE);
	assert_info(blob_create(fd, VIRTGPU_BLOB_MEM_GUEST, BO_SIZE), GUEST, BO_MAP_SHARE);
	assert_info(blob_create(fd, VIRTGPU_BLOB_MEM_HOST3D, BO_SIZE), HOST, BO_MAP_SHARE);
	igt_assert_eq(__blob_create(fd, VIRTGPU_BLOB_MEM_HOST3D, VIRTGPU_BLOB_FLAG_USE_SHAREABLE,
				    BO_SIZE, &unmappable), 0);
	assert_info(unmappable, HOST, DRM_NEPTUNE_BO_SHAREABLE);
}

static void test_wait(int fd)
{
	struct job writer = gated_job(0, WRITER), reader = gated_job(0, READER);
	struct bo bo = bo_create(fd, GUEST, BO_SIZE);
	int64_t deadline;

	igt_assert_eq(__bo_wait(&bo, 0, 0), 0);
	job_write(&writer, &bo);
	job_read(&reader, &bo);
	job_submit(fd, &writer);
	job_submit(fd, &reader);

	igt_assert_eq(__bo_wait(&bo, 0, 0), -ETIMEDOUT);
	deadline = deadline_in(30);
	igt_assert_eq(__bo_wait(&bo, DRM_NEPTUNE_BO_WAIT_WRITERS, deadline), -ETIMEDOUT);
	igt_assert_lte_u64(deadline, now_ns());

	host_do("open %d", WRITER);
	igt_assert_eq(__bo_wait(&bo, DRM_NEPTUNE_BO_WAIT_WRITERS, deadline_in(PATIENCE_MS)), 0);
	igt_assert_eq(__bo_wait(&bo, 0, deadline), -ETIMEDOUT);

	host_do("open %d", READER);
	igt_assert_eq(__bo_wait(&bo, 0, INT64_MAX), 0);
	igt_assert_eq(__bo_wait(&bo, 0, deadline), 0);
}

static void test_wait_interrupted(int fd)
{
	struct bo bo = bo_create(fd, GUEST, BO_SIZE);
	struct drm_neptune_bo_wait args = { .handle = bo.handle, .deadline_ns = INT64_MAX };
	struct job writer = gated_job(0, WRITER);

	job_write(&writer, &bo);
	job_submit(fd, &writer);
	igt_assert_eq(__interrupted_ioctl(fd, BO_WAIT, &args), -EINTR);
	igt_assert_eq_u64(args.deadline_ns, INT64_MAX);
	host_do("open %d", WRITER);
	assert_ioctl(fd, BO_WAIT, &args, 0);
}

static void test_set_layout(int fd)
{
	struct bo bo = bo_create(fd, GUEST, BO_SIZE);
	struct drm_neptune_bo_set_layout args = {
		.handle = bo.handle,
		.layout = {
			.modifier = DRM_FORMAT_MOD_LINEAR,
			.format = DRM_FORMAT_XRGB8888,
			.width = 128,
			.height = 128,
			.num_planes = 1,
			.pitches = { 128 * sizeof(uint32_t) },
		},
	};
	struct drm_neptune_bo_info info;

	assert_ioctl_with(fd, SET_LAYOUT, args, .handle = BAD_HANDLE, ENOENT);
	assert_ioctl_with(fd, SET_LAYOUT, args, .pad = 1, EINVAL);
	assert_ioctl_with(fd, SET_LAYOUT, args, .layout.format = 0, EINVAL);
	assert_ioctl_with(fd, SET_LAYOUT, args, .layout.height++, EINVAL);
	assert_ioctl(fd, SET_LAYOUT, &args, 0);
	assert_ioctl_with(fd, SET_LAYOUT, args, .layout.height--, EEXIST);

	info = bo_info(&bo);
	igt_assert_eq(memcmp(&info.layout, &args.layout, sizeof(info.layout)), 0);
}

int igt_main()
{
	static const struct {
		const char *name;
		void (*run)(int fd, uint32_t memory);
		const char *description;
	} per_memory[] = {
		{ "create", test_create,
		  "A new buffer is what was asked for, and host and guest share its contents." },
		{ "zeroed", test_zeroed,
		  "New memory reads as zero, even just after a dirty buffer was closed." },
		{ "rounding", test_rounding,
		  "Sizes are rounded up to the blob alignment." },
		{ "flags", test_flags,
		  "The flags decide whether mmap() and PRIME export work." },
		{ "refused", test_refused,
		  "BO_CREATE returns the host's refusal and leaves nothing behind." },
		{ "interrupted", test_interrupted,
		  "A signal does not make BO_CREATE ask the host twice." },
		{ "private-mapping", test_private_mapping,
		  "MAP_PRIVATE copies a host blob on write, and is refused for guest pages." },
		{ "mapping-outlives-file", test_mapping_outlives_file,
		  "A mapping outlives its handle and file, and is shared with a child." },
	};
	static size_t i;

	igt_fixture()
		host_require();

	for (i = 0; i < 2 * ARRAY_SIZE(per_memory); i++) {
		igt_describe(per_memory[i / 2].description);
		neptune_subtest_f("%s-%s", per_memory[i / 2].name, i % 2 ? "host" : "guest")
			per_memory[i / 2].run(neptune_open_context(), i % 2 ? HOST : GUEST);
	}

	igt_describe("BO_CREATE refuses bad arguments without asking the host.");
	neptune_subtest("create-invalid")
		test_create_invalid(neptune_open_context());

	igt_describe("BO_CREATE runs its command first, so it can claim what that exports.");
	neptune_subtest("blob-id")
		test_blob_id(neptune_open_context());

	igt_describe("BO_CREATE and mmap() do not wait for jobs that wait in the guest.");
	neptune_subtest("create-overtakes")
		test_create_overtakes(neptune_open_context());

	igt_describe("BO_INFO, BO_MMAP_OFFSET, BO_WAIT and mmap() refuse bad arguments.");
	neptune_subtest("handle-invalid")
		test_handle_invalid(neptune_open());

	igt_describe("BO_INFO describes buffers that the virtgpu ioctls made.");
	neptune_subtest("info-virtgpu")
		test_info_virtgpu(virtgpu_open_context(0));

	igt_describe("BO_WAIT keeps its deadline, and tells writers from readers.");
	neptune_subtest("wait")
		test_wait(neptune_open_context());

	igt_describe("BO_WAIT can be repeated after a signal.");
	neptune_subtest("wait-interrupted")
		test_wait_interrupted(neptune_open_context());

	igt_describe("BO_SET_LAYOUT attaches one layout that fits, once.");
	neptune_subtest("set-layout")
		test_set_layout(neptune_open());
}
