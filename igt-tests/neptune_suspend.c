// SPDX-License-Identifier: GPL-2.0-only
#include "screen.h"
#include "uevent.h"
#include "workload.h"

IGT_TEST_DESCRIPTION("The guest really suspends, hibernates or is paused. Needs the rig's vmctl.");

#define HALF_THE_PAUSE_MS	1000

static void run_vmctl(const char *request)
{
	char command[64];

	snprintf(command, sizeof(command), "vmctl %s", request);
	igt_assert_eq(igt_system_quiet(command), 0);
}

static void test_sleep(const char *request)
{
	struct screen screen = screen_open();
	uint32_t next = screen_framebuffer(&screen, SCREEN_TEAL);
	uint32_t resets = neptune_device(screen.fd).resets;
	struct victim victim = {};
	int uevents = uevents_open();

	screen_show(&screen, SCREEN_ORANGE);
	if (host_present())
		victim = victim_create();

	run_vmctl(request);

	igt_assert_lt(resets, neptune_device(screen.fd).resets);
	assert_reset_announced(uevents);
	screen_expect(SCREEN_ORANGE);
	screen_flip(&screen, next);
	screen_wait_flip(&screen);
	screen_expect(SCREEN_TEAL);
	if (host_present()) {
		victim_assert_lost(&victim);
		assert_device_works();
		return;
	}

	/* The console returns with the last close, so there must be no victim. */
	close(screen.fd);
	console_paint(SCREEN_ORANGE);
	screen_expect(SCREEN_ORANGE);
}

static void test_pause(void)
{
	struct client *client = client_alloc();
	bool *stop = shared_alloc(sizeof(*stop));
	uint64_t resets = neptune_counter("resets"), kicks = neptune_counter("kicks");
	struct job job = { .ring = RINGLESS };
	int fd = neptune_open();

	neptune_set_param("job_timeout_ms", HALF_THE_PAUSE_MS);
	client_fork(client)
		while (!__atomic_load_n(stop, __ATOMIC_RELAXED))
			job_exec_run(fd, &job);
	wait_until(neptune_counter("kicks") > kicks);
	run_vmctl("pause 2");
	__atomic_store_n(stop, true, __ATOMIC_RELAXED);
	client_finish(client);

	job_exec_run(fd, &job);
	igt_assert_eq(neptune_ctx_state(fd).state, DRM_NEPTUNE_CTX_HEALTHY);
	igt_assert_eq_u64(neptune_counter("resets"), resets);
}

int igt_main()
{
	igt_fixture()
		igt_require(!igt_system_quiet("vmctl help"));

	igt_describe("After S3 the picture and guest pages are back, and contexts are lost.");
	neptune_subtest("mem")
		test_sleep("sleep mem");

	igt_describe("The same after hibernating to disk and booting again.");
	neptune_subtest("disk")
		test_sleep("sleep disk");

	igt_describe("A VM that is paused for longer than the job timeout bans nobody.");
	neptune_subtest("pause")
		test_pause();
}
