// SPDX-License-Identifier: GPL-2.0-only
#include "fault.h"
#include "neptune_test.h"

IGT_TEST_DESCRIPTION("The flags that choose what a Neptune call waits for.");

enum { GATE = 1, FIRST, SECOND, BLOB_ID };

static int open_context(uint32_t flags)
{
	struct drm_neptune_ctx_create args = {
		.capset = TESTDEV_CAPSET_PLAIN,
		.num_rings = NUM_RINGS,
		.flags = flags,
	};
	int fd = neptune_open();

	assert_ioctl(fd, DRM_IOCTL_NEPTUNE_CTX_CREATE, &args, 0);
	return fd;
}

/* A job that stays in the guest until GATE opens. */
static struct job held_job(int fd, int ring, uint32_t tag)
{
	struct job gated = gated_job(1, GATE);

	return blocked_job(fd, ring, tag, job_submit_fenced(neptune_open_context(), &gated));
}

static void test_job_order(uint32_t flags)
{
	int fd = open_context(flags);
	struct job first = held_job(fd, 0, FIRST), second = marked_job(1, SECOND);

	job_submit(fd, &first);
	job_submit(fd, &second);
	host_sync();
	igt_assert_eq(host_has_seen(SECOND), !flags);

	host_do("open %d", GATE);
	host_wait_arrival(FIRST);
	host_wait_arrival(SECOND);
}

static void test_create_order(void)
{
	int fd = open_context(DRM_NEPTUNE_CTX_IN_ORDER);
	struct job export = held_job(fd, 1, FIRST);
	struct client *client = client_alloc();
	struct drm_neptune_bo_create args = {
		.size = BO_SIZE,
		.memory = DRM_NEPTUNE_BO_HOST,
		.blob_id = BLOB_ID,
	};

	job_export(&export, BLOB_ID, BO_SIZE);
	job_submit(fd, &export);
	igt_assert_eq(__interrupted_ioctl(fd, DRM_IOCTL_NEPTUNE_BO_CREATE, &args), -EINTR);
	bo_create(fd, DRM_NEPTUNE_BO_GUEST, BO_SIZE);

	client_fork(client)
		assert_ioctl(fd, DRM_IOCTL_NEPTUNE_BO_CREATE, &args, 0);
	client_wait_blocked(client);
	host_do("open %d", GATE);
	client_finish(client);
}

static int create_at_once(int fd, struct bo *bo)
{
	return __bo_create(fd, DRM_NEPTUNE_BO_HOST,
			   DRM_NEPTUNE_BO_MAPPABLE | DRM_NEPTUNE_BO_NO_WAIT, BO_SIZE, bo);
}

static void test_no_wait(int fd)
{
	struct bo bo;

	host_do("stall");
	igt_assert_eq(create_at_once(fd, &bo), 0);
	host_do("resume");

	igt_assert_eq(bo_info(&bo).flags, DRM_NEPTUNE_BO_MAPPABLE);
	bo_host_fill(&bo, 0x1234);
	assert_words(bo_map(&bo), BO_SIZE, 0x1234);
}

static void test_no_wait_refused(int fd)
{
	struct bo bo;
	void *map;

	host_do("refuse resource_create_blob 1 %u", VIRTIO_GPU_RESP_ERR_OUT_OF_MEMORY);
	igt_assert_eq(create_at_once(fd, &bo), 0);
	wait_until(bo_info(&bo).flags & DRM_NEPTUNE_BO_LOST);
	igt_assert_eq(__bo_map(&bo, &map), -ENOMEM);
}

/* Leaves room for one job, and returns a call with two. */
static struct drm_neptune_submit nearly_fill(int fd)
{
	struct drm_neptune_job *jobs = subtest_alloc(2 * sizeof(*jobs));
	struct job *last = subtest_alloc(sizeof(*last)), first = held_job(fd, 0, FIRST);

	job_submit(fd, &first);
	for (uint32_t left = neptune_limits(fd).max_queued_jobs - 2; left; left -= 2)
		igt_assert_eq(__submit_args(fd, jobs, 2), 0);

	*last = marked_job(0, SECOND);
	jobs[1] = job_args(last);
	igt_assert_eq(__submit_args(fd, jobs, 2), -EBUSY);

	return (struct drm_neptune_submit){
		.jobs = neptune_array(jobs, 2),
		.flags = DRM_NEPTUNE_SUBMIT_WAIT_ROOM,
	};
}

static void test_wait_room(int fd)
{
	struct drm_neptune_submit args = nearly_fill(fd);
	struct client *client = client_alloc();

	igt_assert_eq(__interrupted_ioctl(fd, DRM_IOCTL_NEPTUNE_SUBMIT, &args), -EINTR);
	client_fork(client)
		assert_ioctl(fd, DRM_IOCTL_NEPTUNE_SUBMIT, &args, 0);
	client_wait_blocked(client);

	host_do("open %d", GATE);
	client_finish(client);
	host_wait_arrival(SECOND);
}

static void test_wait_room_reset(int fd)
{
	struct drm_neptune_submit args = nearly_fill(fd);
	struct client *client = client_alloc();

	client_fork(client)
		assert_ioctl(fd, DRM_IOCTL_NEPTUNE_SUBMIT, &args, EIO);
	client_wait_blocked(client);
	neptune_reset();
	client_finish(client);
}

int igt_main()
{
	igt_fixture()
		host_require();

	igt_describe("A job overtakes one that waits on another ring.");
	neptune_subtest("rings-overtake")
		test_job_order(0);

	igt_describe("With IN_ORDER it does not.");
	neptune_subtest("in-order-jobs")
		test_job_order(DRM_NEPTUNE_CTX_IN_ORDER);

	igt_describe("With IN_ORDER a host blob waits for earlier jobs, and guest pages do not.");
	neptune_subtest("in-order-create")
		test_create_order();

	igt_describe("With NO_WAIT a create returns while the host is stalled.");
	neptune_subtest("no-wait")
		test_no_wait(neptune_open_context());

	igt_describe("The refusal of such a create reaches BO_INFO and mmap().");
	neptune_subtest("no-wait-refused")
		test_no_wait_refused(neptune_open_context());

	igt_describe("With WAIT_ROOM a submit sleeps, interruptibly, until all of its jobs fit.");
	neptune_subtest("wait-room")
		test_wait_room(neptune_open_context());

	igt_describe("A reset ends that sleep.");
	neptune_subtest("wait-room-reset")
		test_wait_room_reset(neptune_open_context());
}
