// SPDX-License-Identifier: GPL-2.0-only
#include "fault.h"

IGT_TEST_DESCRIPTION("Buffers that fill swiotlb do not wedge the queue. Needs QEMU's GL device.");

#define STREAM_SIZE	(2 * MIB)
/* More than any default pool. */
#define MOST_BYTES	(512 * MIB)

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

static void fill_pool(int fd)
{
	uint64_t total = 0;
	struct bo bo;
	int error;

	for (uint64_t size = MIB; size >= (uint64_t)getpagesize(); size /= 4) {
		while (!(error = __blob_create(fd, VIRTGPU_BLOB_MEM_GUEST, 0, size, &bo))) {
			total += size;
			igt_assert_f(total < MOST_BYTES, "the device does not bounce\n");
		}
		igt_assert_eq(error, -ENOMEM);
	}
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
	igt_describe("A stream with no room to bounce fails, and the buffers can still be freed.");
	neptune_subtest("full-pool")
		test_full_pool();
}
