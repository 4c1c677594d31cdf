// SPDX-License-Identifier: GPL-2.0-only
#include "cpu.h"
#include "workload.h"

IGT_TEST_DESCRIPTION("Fences signal whatever locks the rest of the kernel holds.");

#define EXPORT_MS	4000
/* Far more than the test's patience. A signal ends it. */
#define HOLD_MS		(10 * PATIENCE_MS)

/* An idle buffer exports the stub fence, whose lock Linux 6.12 takes with interrupts on. */
static void test_export_idle(void)
{
	int fd = neptune_open_context();
	struct bo idle = bo_create(fd, DRM_NEPTUNE_BO_GUEST, PAGE);
	int64_t end = deadline_in(EXPORT_MS);
	struct job jobs[32] = {};
	int dmabuf = bo_export(&idle);
	uint32_t syncobj = syncobj_create(fd, 0);

	igt_fork(cpu, sysconf(_SC_NPROCESSORS_ONLN)) {
		pin_to_cpu(cpu);
		while (now_ns() < end)
			for (int i = 0; i < 1000; i++)
				close(dmabuf_export_sync_file(dmabuf, DMA_BUF_SYNC_RW));
	}

	/* Spread out, so that each has an interrupt of its own. */
	for (size_t i = 0; i < ARRAY_SIZE(jobs); i++) {
		job_delay(&jobs[i], 50, 200);
		job_signal(&jobs[i], syncobj, 0);
	}
	do {
		jobs_submit(fd, jobs, ARRAY_SIZE(jobs));
		syncobj_finish(fd, syncobj, 0);
	} while (now_ns() < end);
	igt_waitchildren();
}

/* A fault holds that lock while it waits for memory, and reclaim may wait for a fence. */
static void test_reset_behind_fault(void)
{
	struct client *holder = client_alloc(), *resetter = client_alloc();
	struct victim victim = victim_create();

	client_fork(holder)
		igt_assert_eq(__neptune_debugfs_write("hold_window", HOLD_MS), 0);
	client_wait_blocked(holder);
	client_fork(resetter)
		neptune_reset();

	assert_fence_error(victim.running, ECANCELED);
	assert_fence_error(victim.waiting, ECANCELED);
	client_wait_blocked(resetter);

	client_kill(holder);
	client_finish(resetter);
	victim_assert_lost(&victim);
	assert_device_works();
}

int igt_main()
{
	igt_fixture()
		host_require();

	igt_describe("Fences signal on CPUs that keep exporting an idle buffer's sync file.");
	neptune_subtest("export-idle")
		test_export_idle();

	igt_describe("A reset fails its fences even while it cannot get the window's lock.");
	neptune_subtest("reset-behind-fault")
		test_reset_behind_fault();
}
