// SPDX-License-Identifier: GPL-2.0-only
#include "fuzz.h"
#include "screen.h"

IGT_TEST_DESCRIPTION("Random calls of both uAPIs and KMS, and random replies, corrupt nothing.");

#define LIE_PERCENT	5
#define DRM_DEBUG	"/sys/module/drm/parameters/debug"

static struct fuzz_options options = { .seed = 1, .calls = 800 };

static const struct option long_options[] = {
	{ "seed", required_argument, NULL, 's' },
	{ "calls", required_argument, NULL, 'c' },
	{}
};

static const char help[] =
	"  --seed NUMBER   start of the random numbers\n"
	"  --calls NUMBER  operations in each thread\n";

static int parse_option(int option, int index, void *data)
{
	if (option == 's')
		options.seed = strtoul(optarg, NULL, 0);
	else
		options.calls = strtoul(optarg, NULL, 0);
	return 0;
}

static void test_fuzz(bool honest_host)
{
	int fd = neptune_open_context();
	struct bo bystander = bo_create(fd, DRM_NEPTUNE_BO_GUEST, BO_SIZE);
	uint32_t *map = bo_map(&bystander);
	struct usage before = usage_now();

	fill_words(map, BO_SIZE, PATTERN);
	host_do("set garbage=1 seed=%u", options.seed);
	if (!honest_host)
		host_do("fuzz %u %d", options.seed, LIE_PERCENT);
	options.honest_host = honest_host;
	fuzz_run(&options);

	host_do("fuzz 0 0");
	release_all_jobs();
	/* Only a reset takes back what the host keeps after it has refused to let go. */
	if (honest_host)
		igt_assert_eq(neptune_ctx_state(fd).state, DRM_NEPTUNE_CTX_HEALTHY);
	else
		neptune_reset();

	assert_words(map, BO_SIZE, PATTERN);
	assert_usage_returns(&before);
	assert_device_works();

	/* The console returns with the last close. */
	neptune_munmap(map);
	close(fd);
	console_paint(SCREEN_TEAL);
	screen_expect(SCREEN_TEAL);
}

static void quieten(void *data)
{
	igt_sysfs_set(AT_FDCWD, DRM_DEBUG, "0");
}

static void test_reasons(void)
{
	struct fuzz_audit audit = { .log = kernel_log_open() };
	struct fuzz_options audited = options;

	subtest_defer(quieten, NULL);
	igt_assert(igt_sysfs_set(AT_FDCWD, DRM_DEBUG, "2"));
	host_do("set garbage=1 seed=%u", options.seed);
	audited.audit = &audit;
	fuzz_run(&audited);
	release_all_jobs();

	igt_info("%u refusals\n", audit.refused);
	igt_assert_lt(100, audit.refused);
	igt_assert_eq(audit.silent, 0);
}

int igt_main_args("", long_options, help, parse_option, NULL)
{
	igt_fixture()
		host_require();

	igt_describe("Whatever the calls, the driver keeps to the protocol and frees everything.");
	neptune_subtest("calls")
		test_fuzz(true);

	igt_describe("It survives them with a host that lies, refuses and reorders at random.");
	neptune_subtest("replies")
		test_fuzz(false);

	igt_describe("With drm.debug=0x2, the log says why each of the driver's ioctls fails.");
	neptune_subtest("reasons")
		test_reasons();
}
