// SPDX-License-Identifier: GPL-2.0-only
#include "fault.h"

IGT_TEST_DESCRIPTION("A guest whose DMA all goes through swiotlb. Needs QEMU's GL device.");

#define STREAM_SIZE	(2 * MIB)
/* More than any default pool. */
#define MOST_BYTES	(512 * MIB)
#define SIDE		128
#define COLOUR		0xff20c040
#define CAPSET_VENUS	4

/* From the virgl protocol. */
#define VIRGL_TRANSFER3D	43
#define VIRGL_TO_HOST		1
#define VIRGL_FROM_HOST		2

/* To virgl, zeros are no-ops. */
static int submit_stream(int fd)
{
	struct drm_virtgpu_execbuffer args = {
		.flags = VIRTGPU_EXECBUF_FENCE_FD_OUT,
		.command = to_user_pointer(subtest_alloc(STREAM_SIZE)),
		.size = STREAM_SIZE,
	};

	assert_ioctl(fd, DRM_IOCTL_VIRTGPU_EXECBUFFER, &args, 0);
	return args.fence_fd;
}

/* Only other devices' pages bounce. */
static int import_new(int fd, int vgem, uint64_t size)
{
	struct vgem_bo bo = { .width = size / sizeof(uint32_t), .height = 1, .bpp = 32 };
	struct drm_prime_handle import = {};
	int error;

	vgem_create(vgem, &bo);
	import.fd = prime_handle_to_fd_for_mmap(vgem, bo.handle);
	error = __neptune_ioctl(fd, DRM_IOCTL_PRIME_FD_TO_HANDLE, &import);
	close(import.fd);
	return error;
}

static void fill_pool(int fd)
{
	int vgem = vgem_open();
	uint64_t total = 0;

	for (uint64_t size = MIB; size >= (uint64_t)getpagesize(); size /= 4) {
		while (!import_new(fd, vgem, size)) {
			total += size;
			igt_assert_f(total < MOST_BYTES, "the device does not bounce\n");
		}
	}
	igt_assert_lt_u64(0, total);
}

/* Mesa's transfers are commands like this one, which no ioctl tells the driver of. */
static void transfer_in_stream(const struct bo *texture, uint32_t direction)
{
	const uint32_t words[] = {
		VIRGL_TRANSFER3D | 13 << 16, texture->resource, 0, 0, 0, 0,
		0, 0, 0, SIDE, SIDE, 1, 0, direction,
	};
	struct drm_virtgpu_execbuffer args = {
		.flags = VIRTGPU_EXECBUF_FENCE_FD_OUT,
		.command = to_user_pointer(words),
		.size = sizeof(words),
		.bo_handles = to_user_pointer(&texture->handle),
		.num_bo_handles = 1,
	};

	assert_ioctl(texture->fd, DRM_IOCTL_VIRTGPU_EXECBUFFER, &args, 0);
	fence_finish(args.fence_fd);
}

static void test_in_place(void)
{
	struct bo texture = texture_create(neptune_open(), SIDE, SIDE);
	void *map = bo_map(&texture);

	fill_words(map, texture.size, COLOUR);
	transfer_in_stream(&texture, VIRGL_TO_HOST);
	fill_words(map, texture.size, 0);
	transfer_in_stream(&texture, VIRGL_FROM_HOST);
	assert_words(map, texture.size, COLOUR);
}

static void test_import(void)
{
	int fd = neptune_open(), vgem = vgem_open();

	igt_assert_eq(__neptune_ctx_create(fd, CAPSET_VENUS, 1, ""), 0);
	igt_assert_eq(import_new(fd, vgem, BO_SIZE), -ENODEV);
	igt_assert_eq(import_new(neptune_open(), vgem, BO_SIZE), 0);
}

static void test_full_pool(void)
{
	uint64_t resources = neptune_counter("resources");
	int fd = neptune_open(), hog = neptune_open();

	igt_emit_ignore_dmesg_regex("swiotlb buffer is full|swiotlb_.*callbacks suppressed");
	fence_finish(submit_stream(fd));
	fill_pool(hog);
	assert_fence_error(submit_stream(fd), ENOMEM);

	close(hog);
	wait_until(neptune_counter("resources") <= resources);
	fence_finish(submit_stream(fd));
}

int igt_main()
{
	igt_describe("A stream reads and writes a texture's pages in place.");
	neptune_subtest("in-place")
		test_in_place();

	igt_describe("A context is refused another device's pages, of which it would see a copy.");
	neptune_subtest("import")
		test_import();

	igt_describe("A stream with no room to bounce fails, and the buffers can still be freed.");
	neptune_subtest("full-pool")
		test_full_pool();
}
