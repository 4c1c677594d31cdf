// SPDX-License-Identifier: GPL-2.0-only
#include "event.h"
#include "kms.h"
#include "neptune_test.h"

IGT_TEST_DESCRIPTION("Event fences that are many or slow hold nothing else up.");

#define MANY		1000
#define ROUNDS		10
/* When Neptune's host gives up on an event, and reports success. */
#define EXPIRY_MS	30000

static void fill_and_check(const struct bo *bo, const void *map, uint32_t value,
			   int (*submit)(int fd, const struct job *job))
{
	struct job job = { .ring = 0 };

	job_fill(&job, bo, value);
	fence_finish(submit(bo->fd, &job));
	assert_words(map, bo->size, value);
}

static void test_many(int fd, int (*submit)(int fd, const struct job *job))
{
	struct head *head = head_open();
	struct fb fbs[] = {
		fb_create(head->kms, IMAGE_HOST_BLOB, 0),
		fb_create(head->kms, IMAGE_HOST_BLOB, 1),
	};
	struct events events;
	struct bo own, other;
	void *own_map, *other_map;

	subtest_allow_leftovers();
	head_show(head, &fbs[0]);
	host_do("set event_ms=%d", 10 * EXPIRY_MS);
	events = events_create(fd, MANY, NUM_EVENT_RINGS, submit);

	own = bo_create(fd, DRM_NEPTUNE_BO_HOST, BO_SIZE);
	other = bo_create(neptune_open_context(), DRM_NEPTUNE_BO_HOST, BO_SIZE);
	own_map = bo_map(&own);
	other_map = bo_map(&other);
	for (int round = 1; round <= ROUNDS; round++) {
		fill_and_check(&own, own_map, round, submit);
		fill_and_check(&other, other_map, round, submit);
		head_flip(head, &fbs[round % 2]);
		assert_shows(head, round % 2);
	}

	igt_assert_eq(events_pending(&events), MANY);
	events_finish(fd, &events);
}

static void test_thirty_seconds(int fd)
{
	int64_t start = now_ns(), expired = host_counter("events_expired");
	struct events events = events_create(fd, 1, 1, job_exec_fenced);

	igt_assert_eq(sync_fence_wait(events.fences[0], EXPIRY_MS + PATIENCE_MS), 0);
	assert_fence_ok(events.fences[0]);
	/* The host's clock and ours are not the same one. */
	igt_assert_lte(EXPIRY_MS - MSEC_PER_SEC, (now_ns() - start) / NSEC_PER_MSEC);
	igt_assert_eq(host_counter("events_expired"), expired + 1);

	igt_assert_eq(neptune_ctx_state(fd).state, DRM_NEPTUNE_CTX_HEALTHY);
	job_run(fd, &(struct job){});
}

int igt_main()
{
	igt_fixture()
		host_require();

	igt_describe("With 1,000 event fences pending, ring 0, another client and flips go on.");
	neptune_subtest("thousand-pending")
		test_many(neptune_open_context(), job_submit_fenced);

	igt_describe("The same through EXECBUFFER, as Wine does it today.");
	neptune_subtest("thousand-pending-execbuffer")
		test_many(virtgpu_open_context(0), job_exec_fenced);

	igt_describe("An event fence that takes 30 s succeeds, and its context stays healthy.");
	neptune_subtest("thirty-seconds")
		test_thirty_seconds(virtgpu_open_context(0));
}
