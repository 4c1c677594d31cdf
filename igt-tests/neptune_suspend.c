// SPDX-License-Identifier: GPL-2.0-only
#include <linux/suspend_ioctls.h>
#include <sys/ioctl.h>

#include "kms.h"
#include "screen.h"
#include "uevent.h"
#include "workload.h"

IGT_TEST_DESCRIPTION("The guest really suspends, hibernates or is paused. Needs the rig's vmctl.");

#define HALF_THE_PAUSE_MS	1000

static int __run_vmctl(const char *request)
{
	char command[64];

	snprintf(command, sizeof(command), "vmctl %s", request);
	return igt_system_quiet(command);
}

#define run_vmctl(request)	igt_assert_eq(__run_vmctl(request), 0)

static void test_sleep(const char *request)
{
	struct screen screen = screen_open();
	uint32_t next = screen_framebuffer(&screen, SCREEN_TEAL);
	uint32_t resets = neptune_device(screen.fd).resets;
	int uevents = uevents_open();

	screen_show(&screen, SCREEN_ORANGE);
	run_vmctl(request);

	igt_assert_lt(resets, neptune_device(screen.fd).resets);
	assert_reset_announced(uevents);
	screen_expect(SCREEN_ORANGE);
	screen_flip(&screen, next);
	screen_wait_flip(&screen);
	screen_expect(SCREEN_TEAL);
	if (host_present()) {
		assert_device_works();
		return;
	}

	/* The console returns with the last close. */
	close(screen.fd);
	console_paint(SCREEN_ORANGE);
	screen_expect(SCREEN_ORANGE);
}

/* A reset is what a sleep does to the device, and leaves the host's window less time. */
static void test_still_picture(void)
{
	struct screen screen = screen_open();

	screen_show(&screen, SCREEN_ORANGE);
	for (int i = 0; i < 5; i++) {
		neptune_reset();
		screen_expect(SCREEN_ORANGE);
		/* Several refreshes of that window. */
		usleep(200000);
		screen_expect(SCREEN_ORANGE);
	}
}

static void assert_sleep_refused(const char *request, const char *advice)
{
	uint64_t resets = neptune_counter("resets");
	int log = kernel_log_open();

	igt_assert_neq(__run_vmctl(request), 0);
	igt_assert_eq(kernel_log_count(log, advice), 1);
	igt_assert_eq_u64(neptune_counter("resets"), resets);
}

static void test_refused(const char *request, const char *advice)
{
	struct victim victim = victim_create();

	assert_sleep_refused(request, advice);
	assert_words(victim.host_map, BO_SIZE, PATTERN);
	release_all_jobs();
	assert_fence_ok(victim.running);
	assert_fence_ok(victim.waiting);
}

static void test_after_refusal(void)
{
	struct job failing = { .ring = 0 }, job = { .ring = 0 };
	int fd = neptune_open_context();

	job_fail(&failing, VIRTIO_GPU_RESP_ERR_UNSPEC);
	assert_fence_error(job_submit_fenced(fd, &failing), EIO);
	igt_assert_eq(neptune_ctx_state(fd).state, DRM_NEPTUNE_CTX_REFUSED);

	assert_sleep_refused("sleep mem", "would lose the 3D state");
	job_run(fd, &job);
}

static void test_unknown_host(void)
{
	rebind_with("identity=unknown extension=off");
	run_vmctl("sleep mem");
	assert_device_works();
}

static void test_doubtful_disk(void)
{
	if (host_present())
		rebind_with("identity=unknown extension=off");
	assert_sleep_refused("sleep disk", "may not survive");
}

static void test_late_context(void)
{
	int fd = neptune_open(), log = kernel_log_open(), in_suspend, error;
	/* Opening it asks the drivers whether the system may hibernate. */
	int snapshot = open("/dev/snapshot", O_RDONLY | O_CLOEXEC);

	igt_assert_fd(snapshot);
	igt_assert_eq(__neptune_ctx_create(fd, TESTDEV_CAPSET_PLAIN, 1, "late"), 0);

	/* The GPU then comes first, and the port to the reference host stays connected. */
	igt_assert(igt_sysfs_set(AT_FDCWD, "/sys/power/pm_async", "0"));
	igt_assert_eq(ioctl(snapshot, SNAPSHOT_FREEZE), 0);
	error = ioctl(snapshot, SNAPSHOT_CREATE_IMAGE, &in_suspend) ? errno : 0;
	close(snapshot);

	igt_assert_eq(error, EBUSY);
	igt_assert_eq(kernel_log_count(log, "the 3D state of late"), 1);
	igt_assert_eq(neptune_ctx_state(fd).state, DRM_NEPTUNE_CTX_HEALTHY);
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

	igt_describe("With no context, S3 is allowed, and the picture comes back.");
	neptune_subtest("mem")
		test_sleep("sleep mem");

	igt_describe("The same after hibernating to disk and booting again.");
	neptune_subtest("disk")
		test_sleep("sleep disk");

	igt_describe("A picture that is not drawn again stays on the screen after a reset.");
	neptune_subtest("still-picture")
		test_still_picture();

	igt_describe("S3 that would end a context is refused with advice, and disturbs nothing.");
	neptune_subtest("mem-refused")
		test_refused("sleep mem", "x-pcie-pm-no-soft-reset=true");

	igt_describe("The same for hibernation.");
	neptune_subtest("disk-refused")
		test_refused("sleep disk", "suspend instead");

	igt_describe("A context lives on when the host has refused a job, and still stops S3.");
	neptune_subtest("after-refusal")
		test_after_refusal();

	igt_describe("On an unknown host S3 is allowed, as in-tree.");
	neptune_subtest("unknown-host")
		test_unknown_host();

	igt_describe("Like Linux 7.3, refuse to hibernate on a 3D host that makes no promise.");
	neptune_subtest("doubtful-disk")
		test_doubtful_disk();

	igt_describe("A context that is made after hibernation has begun still stops it.");
	neptune_subtest("late-context")
		test_late_context();

	igt_describe("A VM that is paused for longer than the job timeout bans nobody.");
	neptune_subtest("pause")
		test_pause();
}
