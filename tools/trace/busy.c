// SPDX-License-Identifier: GPL-2.0-only
/*
 * A client for monitors to look at. It holds one buffer and keeps the reference
 * host busy, until it is killed.
 */
#include "neptune_test.h"

#define BUFFER_SIZE	(8 << 20)
#define JOB_US		100000

static void run_job(const struct bo *bo)
{
	struct job job = {};

	job_delay(&job, JOB_US, 0);
	job_write(&job, bo);
	job_submit(bo->fd, &job);
	igt_assert_eq(__bo_wait(bo, 0, INT64_MAX), 0);
}

int main(void)
{
	int fd = neptune_open();
	struct bo bo;

	igt_assert_eq(__neptune_ctx_create(fd, TESTDEV_CAPSET_PLAIN, 1, ""), 0);
	igt_assert_eq(__bo_create(fd, DRM_NEPTUNE_BO_HOST, DRM_NEPTUNE_BO_MAPPABLE, BUFFER_SIZE,
				  &bo), 0);
	assert_words(bo_map(&bo), sizeof(uint32_t), 0);
	run_job(&bo);
	puts("ready");
	fflush(stdout);
	for (;;)
		run_job(&bo);
}
