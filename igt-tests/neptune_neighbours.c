// SPDX-License-Identifier: GPL-2.0-only
#include <signal.h>

#include "channel.h"
#include "kms.h"
#include "workload.h"

IGT_TEST_DESCRIPTION("What one client does, or leaves behind, does not hurt another.");

#define HOG_CONTEXTS	64
#define PINNED		(32 * MIB)
/* Long enough for a watchdog that was going to reset the device to have done so. */
#define OVERDUE_US	(8 * SHORT_TIMEOUT_MS * USEC_PER_MSEC)

static void hang_all_rings(int fd, int num_rings)
{
	for (int ring = 0; ring < num_rings; ring++) {
		struct job job = { .ring = ring };

		job_hang(&job);
		close(job_submit_fenced(fd, &job));
	}
}

static void assert_fences_flow(int fd)
{
	for (int ring = 0; ring < 3; ring++)
		job_run(fd, &(struct job){ .ring = ring });
}

static void test_slot_hog(void)
{
	uint64_t resets = neptune_counter("resets");
	int fd = neptune_open_plain_context("neighbour");

	igt_fork(child, 1)
		for (int i = 0; i < HOG_CONTEXTS; i++)
			hang_all_rings(neptune_open_plain_context("hog"), i < 4 ? NUM_RINGS : 2);
	igt_waitchildren();
	igt_assert_lt_u64(neptune_counter("slots") / 2, neptune_counter("fence_slots_used"));
	assert_fences_flow(fd);

	/* Once the hog is banned, only what it has at the host is left. */
	neptune_set_param("job_timeout_ms", SHORT_TIMEOUT_MS);
	usleep(OVERDUE_US);
	assert_fences_flow(fd);
	igt_assert_eq_u64(neptune_counter("resets"), resets);

	/* The host never answers the fences of the contexts that were destroyed. */
	neptune_reset();
}

/* Many processes can take all slots. A reset must wait until that hurts somebody. */
static void test_slots_lost(bool may_reset)
{
	uint64_t resets = neptune_counter("resets"), held;
	struct usage before = usage_now();
	int fd;

	do {
		held = neptune_counter("fence_slots_used");
		igt_fork(child, 1)
			for (int i = 0; i < 8; i++)
				hang_all_rings(neptune_open_plain_context("hog"), 3);
		igt_waitchildren();
	} while (neptune_counter("fence_slots_used") > held);

	neptune_set_param("job_timeout_ms", SHORT_TIMEOUT_MS);
	usleep(OVERDUE_US);
	igt_assert_eq_u64(neptune_counter("resets"), resets);

	fd = neptune_open_context();
	assert_fence_error(job_submit_fenced(fd, &(struct job){ .ring = 1 }),
			   may_reset ? ECANCELED : ETIMEDOUT);
	igt_assert_eq_u64(neptune_counter("resets"), resets + may_reset);
	close(fd);
	if (!may_reset)
		neptune_reset();
	assert_device_works();
	assert_usage_returns(&before);
}

struct leftovers {
	int running, unsent;
	uint32_t listed, unlisted;
};

/* A client ends with one job at the host, and the next of that ring behind a distant fence. */
static struct leftovers leave_jobs(bool killed)
{
	struct job distant = gated_job(1, 1), running = gated_job(1, 2), unsent = marked_job(1, 3);
	int fence = job_submit_fenced(neptune_open_context(), &distant);
	struct channel channel = channel_create();
	struct client *client = client_alloc();
	struct leftovers left;

	client_fork(client) {
		int fd = virtgpu_open_context(0);
		struct bo listed = blob_create(fd, VIRTGPU_BLOB_MEM_GUEST, PINNED);
		struct bo unlisted = blob_create(fd, VIRTGPU_BLOB_MEM_GUEST, PINNED);

		job_write(&unsent, &listed);
		job_hold(&unsent, fd, fence);
		channel_send_fd(channel.child, job_exec_fenced(fd, &running));
		channel_send_fd(channel.child, job_exec_fenced(fd, &unsent));
		channel_send(channel.child, listed.resource);
		channel_send(channel.child, unlisted.resource);
		if (killed)
			pause();
	}
	left.running = channel_receive_fd(channel.parent);
	left.unsent = channel_receive_fd(channel.parent);
	left.listed = channel_receive(channel.parent);
	left.unlisted = channel_receive(channel.parent);
	host_wait_arrival(2);

	if (killed)
		client_kill(client);
	else
		client_finish(client);
	return left;
}

static void test_killed(void)
{
	struct leftovers left = leave_jobs(true);

	wait_until(!host_has_resource(left.listed) && !host_has_resource(left.unlisted));
	igt_assert(fence_pending(left.running) && fence_pending(left.unsent));

	host_do("open 2");
	assert_fence_ok(left.running);
	assert_fence_error(left.unsent, ECANCELED);
	host_do("open 1");
	assert_held_back(3);
}

static void test_exited(void)
{
	struct leftovers left = leave_jobs(false);

	host_do("open 1 2");
	assert_fence_ok(left.unsent);
	host_wait_finish(3);
}

static void test_flip_behind_ringless(bool banned)
{
	struct head *head = head_open();
	struct job job = { .ring = RINGLESS };
	uint64_t resets = neptune_counter("resets");
	struct fb fbs[4];
	int hung;

	for (size_t i = 0; i < ARRAY_SIZE(fbs); i++)
		fbs[i] = fb_create(head->kms, IMAGE_HOST_BLOB, i);
	head_show(head, &fbs[0]);

	job_hang(&job);
	hung = job_exec_fenced(virtgpu_open_context(0), &job);
	if (banned) {
		neptune_set_param("job_timeout_ms", SHORT_TIMEOUT_MS);
		assert_fence_error(hung, ETIMEDOUT);
	}

	for (size_t i = 1; i < ARRAY_SIZE(fbs); i++) {
		head_flip(head, &fbs[i]);
		assert_shows(head, i);
	}
	igt_assert_eq(fence_pending(hung), !banned);
	igt_assert_eq_u64(neptune_counter("resets"), resets);

	/* Flushes get their fence back with the timeline. */
	release_all_jobs();
	host_do("set pace=hold");
	wait_until((head_start_flip(head, &fbs[0]), host_sync(), host_counter("flushes")) ||
		   (kms_wait_flip(head->kms), false));
	host_do("present");
	kms_wait_flip(head->kms);
	assert_shows(head, 0);
}

int igt_main()
{
	igt_fixture()
		host_require();

	igt_describe("A process that hangs all the fences it can stops nobody and resets nothing.");
	neptune_subtest("slot-hog")
		test_slot_hog();

	igt_describe("Slots that never come back cause a reset once a live client needs them.");
	neptune_subtest("slots-lost")
		test_slots_lost(true);

	igt_describe("On an unknown host there is no reset, and the client's fence times out.");
	neptune_subtest("slots-lost-unknown-host") {
		rebind_with("identity=unknown extension=off");
		test_slots_lost(false);
	}

	igt_describe("A killed client's unsent job is dropped, in its turn, and its memory freed.");
	neptune_subtest("killed")
		test_killed();

	igt_describe("The unsent job of a client that exits by itself still runs.");
	neptune_subtest("exited")
		test_exited();

	igt_describe("Blobs go on flipping while a job blocks the host's ringless timeline.");
	neptune_subtest("flip-behind-slow-job")
		test_flip_behind_ringless(false);

	igt_describe("The same after that job's context was banned.");
	neptune_subtest("flip-behind-banned-job")
		test_flip_behind_ringless(true);
}
