// SPDX-License-Identifier: GPL-2.0-only
#include "neptune_test.h"

IGT_TEST_DESCRIPTION("Programs that do not link to libigt: a 32-bit caller, and the example.");

/* Hands the program the node that neptune_open() has vouched for. */
static void run_on_device(const char *program)
{
	char *node = drmGetRenderDeviceNameFromFd(neptune_open());

	igt_assert(node);
	subtest_defer(free, node);
	igt_assert_eq(run_built_program(program, node), 0);
}

int igt_main()
{
	igt_fixture()
		host_require();

	igt_describe("A 32-bit program uses every ioctl of both uAPIs, with the same results.");
	neptune_subtest("32-bit")
		run_on_device("helpers32/caller");

	igt_describe("The manual's example runs, and its jobs reach the host.");
	neptune_subtest("example") {
		int64_t jobs = host_counter("submit_3d");

		run_on_device("examples/submit");
		igt_assert_eq(host_counter("submit_3d"), jobs + 2);
	}
}
