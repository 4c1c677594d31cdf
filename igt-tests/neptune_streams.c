// SPDX-License-Identifier: GPL-2.0-only
#include <glob.h>
#include <linux/virtio_config.h>
#include <linux/virtio_ring.h>

#include "neptune_test.h"

IGT_TEST_DESCRIPTION("Large streams in scattered memory, on a host without indirect descriptors.");

#define FEATURES	"/sys/bus/virtio/drivers/neptune/virtio*/features"
#define INJECTOR	"/sys/kernel/debug/fail_page_alloc/"
#define MAKE_IT_FAIL	"/proc/thread-self/make-it-fail"
/* Marks lie this far apart, so that a piece that is lost or out of place shows. */
#define MARK_EVERY	(20 * KIB)
#define IN_FLIGHT	8

static bool has_feature(unsigned int bit)
{
	glob_t found;
	char *bits;
	bool set;

	igt_assert_eq(glob(FEATURES, 0, NULL, &found), 0);
	bits = igt_sysfs_get(AT_FDCWD, found.gl_pathv[0]);
	igt_assert(bits && strlen(bits) > bit);
	set = bits[bit] == '1';
	free(bits);
	globfree(&found);
	return set;
}

/* Returns the number of marks. */
static uint32_t fill_stream(char *stream, uint32_t size)
{
	uint32_t tag = 0;

	for (uint32_t at = 0; at < size; at += MARK_EVERY) {
		struct testdev_mark mark = { NPT_HEADER(TESTDEV_MARK, mark), .tag = ++tag };

		mark.hdr.size = size - at < MARK_EVERY ? size - at : MARK_EVERY;
		memcpy(stream + at, &mark, sizeof(mark));
	}
	return tag;
}

static void test_stream(int fd, uint32_t size)
{
	char *stream = subtest_alloc(size);
	int count = fill_stream(stream, size), fences[IN_FLIGHT];
	struct hostctl_mark *marks = subtest_alloc(IN_FLIGHT * count * sizeof(*marks));

	igt_require_f(!has_feature(VIRTIO_RING_F_INDIRECT_DESC), "has indirect descriptors\n");
	host_do("clear");
	for (int i = 0; i < IN_FLIGHT; i++) {
		struct drm_virtgpu_execbuffer args = {
			.flags = VIRTGPU_EXECBUF_RING_IDX | VIRTGPU_EXECBUF_FENCE_FD_OUT,
			.command = to_user_pointer(stream),
			.size = size,
		};
		int error = __neptune_ioctl(fd, DRM_IOCTL_VIRTGPU_EXECBUFFER, &args);

		igt_assert_f(!error, "%llu KiB: %s\n", size / KIB, strerror(-error));
		fences[i] = args.fence_fd;
	}
	for (int i = 0; i < IN_FLIGHT; i++)
		fence_finish(fences[i]);

	igt_assert_eq(hostctl_marks(marks, IN_FLIGHT * count), IN_FLIGHT * count);
	for (int i = 0; i < IN_FLIGHT * count; i++)
		igt_assert_eq(marks[i].tag, i % count + 1);
}

static void test_streams(int fd)
{
	test_stream(fd, 260 * KIB);
	test_stream(fd, MIB);
	test_stream(fd, 2 * MIB);
}

static void stop_failing(void *data)
{
	igt_sysfs_set(AT_FDCWD, MAKE_IT_FAIL, "0");
	igt_sysfs_set(AT_FDCWD, INJECTOR "probability", "0");
	igt_sysfs_set(AT_FDCWD, INJECTOR "task-filter", "N");
}

/* From now on this thread gets no block of pages of @order or above. */
static void fragment(int order)
{
	static const char *const settings[][2] = {
		{ INJECTOR "require-start", "0" },
		{ INJECTOR "require-end", "0xffffffffffffffff" },
		{ INJECTOR "ignore-gfp-wait", "N" },
		{ INJECTOR "ignore-gfp-highmem", "N" },
		{ INJECTOR "verbose", "0" },
		{ INJECTOR "task-filter", "Y" },
		{ INJECTOR "times", "-1" },
		{ INJECTOR "probability", "100" },
		{ MAKE_IT_FAIL, "1" },
	};

	igt_require_f(!access(INJECTOR, F_OK), "needs fault injection\n");
	subtest_defer(stop_failing, NULL);
	igt_assert_lt(0, igt_sysfs_printf(AT_FDCWD, INJECTOR "min-order", "%d", order));
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		igt_assert(igt_sysfs_set(AT_FDCWD, settings[i][0], settings[i][1]));
}

int igt_main()
{
	static int fd;

	igt_fixture()
		host_require();

	igt_describe("Streams of 260 KiB, 1 MiB and 2 MiB arrive whole, eight at a time.");
	neptune_subtest("plain")
		test_streams(virtgpu_open_context(0));

	igt_describe("The same through swiotlb, which maps no piece above 256 KiB.");
	neptune_subtest("bounced") {
		igt_require(has_feature(VIRTIO_F_ACCESS_PLATFORM));
		test_streams(virtgpu_open_context(0));
	}

	igt_describe("The same when no more than eight pages lie together.");
	neptune_subtest("fragmented") {
		fd = virtgpu_open_context(0);
		fragment(4);
		test_streams(fd);
	}

	igt_describe("A stream of 260 KiB arrives even if no more than two pages lie together.");
	neptune_subtest("page-pairs") {
		fd = virtgpu_open_context(0);
		/* With debugging, the slab allocator itself needs pairs. */
		fragment(2);
		test_stream(fd, 260 * KIB);
	}
}
