// SPDX-License-Identifier: GPL-2.0-only
/* Makes an IGT subtest of each case. */
#include <signal.h>
#include <sys/wait.h>

#include "buffers.h"
#include "stall.h"

IGT_TEST_DESCRIPTION("The virtgpu ioctls, KMS and Mesa on QEMU's devices.");

#define CASE_LIMIT_MS		120000
#define SLOW_CASE_LIMIT_MS	600000

static struct test_case *cases, **last_case = &cases;

void case_register(struct test_case *test)
{
	*last_case = test;
	last_case = &test->next;
}

static unsigned int device_offers(void)
{
	int fd = virtgpu_open();
	unsigned int offers = virtgpu_param(fd, VIRTGPU_PARAM_3D_FEATURES) ? VIRGL : ONLY_2D;

	if (virtgpu_param(fd, VIRTGPU_PARAM_SUPPORTED_CAPSET_IDs) & 1 << VIRTGPU_DRM_CAPSET_VENUS)
		offers |= VENUS;
	if (!access("/sys/class/drm/card1/device/config", F_OK))
		offers |= TWO_GPUS;
	close(fd);
	return offers;
}

/* Leaves the child for IGT to reap. */
static bool child_has_ended(void)
{
	siginfo_t child = {};

	do_or_die(waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT));
	return child.si_pid;
}

static void run_case(const struct test_case *test)
{
	bool ended;

	igt_fork(child, 1) {
		test->run(test->variant);
		igt_thread_assert_no_failures();
	}
	ended = poll_until(child_has_ended(),
			   test->needs & SLOW ? SLOW_CASE_LIMIT_MS : CASE_LIMIT_MS);
	if (!ended)
		igt_kill_children(SIGKILL);
	/* The child may have died, or be unable to, with the host stalled. */
	host_resume();
	igt_info("driver: %s\n", virtgpu_driver());
	igt_assert_f(ended, "did not finish\n");
	igt_waitchildren();
}

int igt_main()
{
	static const struct test_case *test;
	static unsigned int offers;

	igt_fixture()
		offers = device_offers() | SLOW;

	for (test = cases; test; test = test->next) {
		/* Not even listed, since the suite checks that each listed case has run. */
		if ((test->needs & SLOW) && !getenv("NEPTUNE_SLOW"))
			continue;
		igt_subtest(test->name) {
			igt_require(!(test->needs & ~offers));
			run_case(test);
		}
	}
}
