// SPDX-License-Identifier: GPL-2.0-only
#include "kms.h"
#include "workload.h"

IGT_TEST_DESCRIPTION("The ids of fences on the wire, and when the host is notified.");

#define QEMU_1_3	"identity=qemu ring_fences=end-ringless"
#define RUTABAGA	"identity=unknown extension=off virgl=1 fence_ids=rising"

enum { BEFORE_WRAP = 6, ACROSS_WRAP = 3 * BEFORE_WRAP, SLOW_WAITS = 40 };

static void skip_to_wrap(void)
{
	char *next = neptune_debugfs_read("next_fence_id");
	uint64_t start = (strtoull(next, NULL, 0) | UINT32_MAX) - BEFORE_WRAP;

	free(next);
	igt_assert_eq(__neptune_debugfs_write("next_fence_id", start), 0);
}

static int start_gated(int fd, int ring, uint32_t tag)
{
	struct job job = gated_job(ring, tag);

	return job_exec_fenced(fd, &job);
}

static void finish_gated(int fence, uint32_t tag)
{
	host_wait_arrival(tag);
	host_sync();
	igt_assert(fence_pending(fence));
	host_do("open %u", tag);
	fence_finish(fence);
}

/* As a GL compositor beside a Vulkan game. */
static void assert_ring_ends_no_other(int gl, int vulkan, uint32_t tag)
{
	int draw = start_gated(gl, RINGLESS, tag);
	struct job empty = {};

	job_exec_run(vulkan, &empty);
	finish_gated(draw, tag);
}

static void test_ring_ends_no_other(void)
{
	host_assume(QEMU_1_3);
	assert_ring_ends_no_other(neptune_open(), virtgpu_open_context(0), 1);
}

static void test_wrap(const char *host)
{
	int gl, vulkan, fences[ACROSS_WRAP];

	host_assume(host);
	gl = neptune_open();
	vulkan = virtgpu_open_context(0);
	skip_to_wrap();

	/* Both timelines are busy throughout, and neither may hold the queue up. */
	for (int i = 0; i < ACROSS_WRAP; i++)
		fences[i] = i % 2 ? start_gated(vulkan, 0, i + 1) :
				    start_gated(gl, RINGLESS, i + 1);
	assert_device_works();

	for (int i = 1; i < ACROSS_WRAP; i += 2)
		finish_gated(fences[i], i + 1);
	for (int i = 0; i < ACROSS_WRAP; i += 2)
		finish_gated(fences[i], i + 1);

	/* The timelines are idle, so this is where ids start again. */
	assert_ring_ends_no_other(gl, vulkan, ACROSS_WRAP + 1);
}

/* Returns how many fence kicks some waits for a host that polls have brought. */
static uint64_t count_fence_kicks(const char *host)
{
	struct job job = {};
	uint64_t before;
	int fd;

	rebind_with(host);
	fd = virtgpu_open_context(0);
	before = neptune_counter("fence_kicks");
	job_delay(&job, USEC_PER_MSEC, 0);
	for (int i = 0; i < SLOW_WAITS; i++)
		job_exec_run(fd, &job);
	close(fd);

	return neptune_counter("fence_kicks") - before;
}

static void test_fence_kicks(void)
{
	igt_assert_lt_u64(0, count_fence_kicks("identity=qemu poll_ms=20"));
	igt_assert_eq_u64(count_fence_kicks("identity=unknown poll_ms=20"), 0);
}

int igt_main()
{
	igt_fixture()
		host_require();

	igt_describe("A ring's fence does not end a ringless one, though QEMU goes by ids alone.");
	neptune_subtest("ring-fence-ends-no-other")
		test_ring_ends_no_other();

	igt_describe("After 2^32 fences, none is early or lost on a host that keeps 32 bits.");
	neptune_subtest("fence-id-wrap-qemu")
		test_wrap(QEMU_1_3);

	igt_describe("Nor on one that takes an id below the last for done.");
	neptune_subtest("fence-id-wrap-unknown")
		test_wrap(RUTABAGA);

	igt_describe("Of two hosts that poll for fences, only QEMU is kicked without a request.");
	neptune_subtest("fence-kicks-only-for-qemu")
		test_fence_kicks();
}
