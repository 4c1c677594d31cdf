// SPDX-License-Identifier: GPL-2.0-only
/* The cases of "wire" that are about WAIT. */
#include "switches.h"
#include "wire.h"

#define NO_FENCE	VIRTIO_NEPTUNE_RESP_ERR_NO_FENCE
#define FENCE_FAILED	VIRTIO_NEPTUNE_RESP_ERR_FENCE_FAILED
#define DROPPED		VIRTIO_NEPTUNE_RESP_ERR_DROPPED
#define GL		VIRTIO_GPU_CAPSET_VIRGL
#define VULKAN		VIRTIO_GPU_CAPSET_VENUS

#define SEND(command)	({ typeof(command) copy = command; raw_send(&copy, sizeof(copy)); })

static uint32_t old_crc, new_crc;

static void show_old_picture(void)
{
	EXPECT(capset_flags() & VIRTIO_NEPTUNE_F_WAIT);
	create_context(GL);
	create_blob(FIRST, 0x102030);
	create_blob(SECOND, 0x405060);
	new_crc = show(set_scanout(SECOND));
	old_crc = show(set_scanout(FIRST));
	present();
	EXPECT(old_crc != new_crc);
}

static struct virtio_neptune_wait wait_for(struct virtio_gpu_cmd_submit job, uint32_t commands)
{
	return (struct virtio_neptune_wait){
		.hdr.type = VIRTIO_NEPTUNE_CMD_WAIT,
		.num_commands = commands,
		.num_fences = 1,
		.fences[0] = job.hdr,
	};
}

static void send_flip(struct virtio_neptune_wait wait)
{
	SEND(wait);
	SEND(set_scanout(SECOND));
	SEND(fenced_flush(SECOND));
}

static void expect_flip(uint32_t response)
{
	receive(response, __LINE__);
	receive(response == OK ? OK : DROPPED, __LINE__);
	receive(response == OK ? OK : DROPPED, __LINE__);
}

/* That needs a renderer with a thread for fences, and a WAIT with no time limit. */
static struct virtio_gpu_cmd_submit start_job(uint64_t fence_id)
{
	struct virtio_gpu_cmd_submit job = fenced_submit(GL, fence_id);

	switch_on(HOLD);
	SEND(job);
	return job;
}

/* That ring has no queue, so virglrenderer 1.1 ends the fence only after a second. */
static struct virtio_gpu_cmd_submit start_endless_job(void)
{
	struct virtio_gpu_cmd_submit job = fenced_submit(VULKAN, 1);

	create_context(VULKAN);
	job.hdr.flags |= VIRTIO_GPU_FLAG_INFO_RING_IDX;
	job.hdr.ring_idx = 1;
	SEND(job);
	return job;
}

static void finish_job(uint32_t response, uint64_t fence_id)
{
	switch_off(HOLD);
	EXPECT(((struct virtio_gpu_ctrl_hdr *)receive(response, __LINE__))->fence_id == fence_id);
}

/* The checksum is asked for after the flip, and answered before it. */
static void test_flip(void)
{
	show_old_picture();
	send_flip(wait_for(start_job(1), 2));
	EXPECT(!raw_receive(HELD_MS) && crc() == old_crc);
	finish_job(OK, 1);
	expect_flip(OK);
	EXPECT(crc() == new_crc);
}

static void test_job_then_flip(void)
{
	struct virtio_gpu_cmd_submit second = fenced_submit(GL, 2);

	show_old_picture();
	SEND(wait_for(start_job(1), 1));
	SEND(second);
	send_flip(wait_for(second, 2));
	EXPECT(!raw_receive(HELD_MS) && crc() == old_crc);
	finish_job(OK, 1);
	receive(OK, __LINE__);
	finish_job(OK, 2);
	expect_flip(OK);
	EXPECT(crc() == new_crc);
}

/* The failure reaches a flip that waits for the job which waited. */
static void test_failed_fence(void)
{
	struct virtio_gpu_cmd_submit bad = fenced_submit(NO_CAPSET, 2);
	struct virtio_gpu_cmd_submit next = fenced_submit(GL, 3);

	show_old_picture();
	start_job(1);
	SEND(bad);
	SEND(wait_for(bad, 1));
	SEND(next);
	send_flip(wait_for(next, 2));
	EXPECT(crc() == old_crc);
	finish_job(OK, 1);
	finish_job(BAD_PARAMETER, 2);
	receive(FENCE_FAILED, __LINE__);
	finish_job(DROPPED, 3);
	expect_flip(FENCE_FAILED);
	EXPECT(crc() == old_crc);
}

/* Were it run now, the end of fence 3 would answer it. */
static void test_overtaken_job(void)
{
	struct virtio_gpu_cmd_submit held = fenced_submit(GL, 2), other = fenced_submit(GL, 3);

	show_old_picture();
	SEND(wait_for(start_job(1), 1));
	SEND(held);
	SEND(other);
	EXPECT(crc() == old_crc);
	switch_off(HOLD);

	/* The two fences that run may end together, and leave no reason to drop it. */
	for (uint64_t last = 0, left = 4; left; left--) {
		const struct virtio_gpu_ctrl_hdr *response = raw_receive(PATIENCE_MS);

		EXPECT(response);
		EXPECT(response->fence_id != 2 || response->type == DROPPED || last == 3);
		last = response->fence_id ?: last;
	}
}

static void test_reset(void)
{
	show_old_picture();
	send_flip(wait_for(start_job(1), 3));
	EXPECT(!raw_receive(HELD_MS));
	switch_off(HOLD);
	raw_reset();
	test_crc();
}

/* One that has ended, one that never was, and that of a command which it holds. */
static void test_unknown_fence(void)
{
	struct virtio_gpu_cmd_submit job = fenced_submit(GL, 1);

	show_old_picture();
	ANSWER(job, OK);
	for (; job.hdr.fence_id <= 2; job.hdr.fence_id++) {
		send_flip(wait_for(job, 2));
		expect_flip(NO_FENCE);
	}

	SEND(wait_for(job, 1));
	SEND(job);
	receive(NO_FENCE, __LINE__);
	receive(DROPPED, __LINE__);
	EXPECT(crc() == old_crc);
}

static void test_malformed(void)
{
	static const uint32_t counts[] = { 0, VIRTIO_NEPTUNE_WAIT_FENCES + 1, UINT32_MAX };
	struct virtio_neptune_wait wait = wait_for(fenced_submit(GL, 1), 2);

	show_old_picture();
	answer(&wait, sizeof(wait.hdr), BAD_PARAMETER, __LINE__);
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		wait.num_fences = counts[i];
		send_flip(wait);
		expect_flip(BAD_PARAMETER);
	}

	wait.num_fences = 1;
	wait.hdr.flags = VIRTIO_GPU_FLAG_FENCE;
	send_flip(wait);
	expect_flip(BAD_PARAMETER);
	EXPECT(crc() == old_crc);
}

/* Also for a command that comes after the WAIT has been answered. */
static void test_given_up(void)
{
	show_old_picture();
	send_flip(wait_for(start_endless_job(), 3));
	expect_flip(DROPPED);
	ANSWER(fenced_flush(SECOND), DROPPED);
	EXPECT(crc() == old_crc);
}

static void test_context_ends(void)
{
	struct virtio_gpu_ctx_destroy destroy = {
		.hdr = { .type = VIRTIO_GPU_CMD_CTX_DESTROY, .ctx_id = VULKAN },
	};

	show_old_picture();
	send_flip(wait_for(start_endless_job(), 2));
	ANSWER(destroy, VIRTIO_GPU_RESP_ERR_INVALID_CONTEXT_ID);
	receive(OK, __LINE__);
	expect_flip(FENCE_FAILED);
	EXPECT(crc() == old_crc);
}

const struct wire_case wait_cases[] = {
	{ "wait-unknown-fence", test_unknown_fence, false },
	{ "wait-malformed", test_malformed, false },
	{ "wait-given-up", test_given_up, true },
	{ "wait-context-ends", test_context_ends, true },
	{ "wait-flip", test_flip, true },
	{ "wait-job-then-flip", test_job_then_flip, true },
	{ "wait-failed-fence", test_failed_fence, true },
	{ "wait-overtaken-job", test_overtaken_job, true },
	{ "wait-reset", test_reset, true },
	{},
};
