// SPDX-License-Identifier: GPL-2.0-only
/* The cases of "wire" that are about when a command is answered, and with what. */
#include "switches.h"
#include "wire.h"

/* Above that of any flush. */
#define LATE_FENCE	1000
/* QEMU gives up on a viewer after a second. */
#define GLANCE_MS	50

struct stream {
	struct virtio_gpu_cmd_submit submit;
	uint32_t words[2];
};

void create_context(uint32_t capset)
{
	struct virtio_gpu_ctx_create create = {
		.hdr = { .type = VIRTIO_GPU_CMD_CTX_CREATE, .ctx_id = capset },
		.context_init = capset,
	};

	ANSWER(create, OK);
}

/* In the context that was made for that capset. */
struct virtio_gpu_cmd_submit fenced_submit(uint32_t capset, uint64_t fence_id)
{
	return (struct virtio_gpu_cmd_submit){
		.hdr = { VIRTIO_GPU_CMD_SUBMIT_3D, VIRTIO_GPU_FLAG_FENCE, fence_id, capset },
	};
}

static void test_timed_fences(void)
{
	EXPECT(!(capset_flags() & VIRTIO_NEPTUNE_F_PROMPT_FENCES));
}

static void test_ring_fence(void)
{
	struct virtio_gpu_cmd_submit gl = fenced_submit(VIRTIO_GPU_CAPSET_VIRGL, 1);
	struct virtio_gpu_cmd_submit vulkan = fenced_submit(VIRTIO_GPU_CAPSET_VENUS, 2);
	const struct virtio_gpu_ctrl_hdr *response;

	create_context(VIRTIO_GPU_CAPSET_VIRGL);
	create_context(VIRTIO_GPU_CAPSET_VENUS);
	switch_on(HOLD);
	raw_send(&gl, sizeof(gl));
	vulkan.hdr.flags |= VIRTIO_GPU_FLAG_INFO_RING_IDX;
	response = ANSWER(vulkan, OK);
	EXPECT(response->fence_id == 2 && !raw_receive(HELD_MS));
	switch_off(HOLD);
	response = receive(OK, __LINE__);
	EXPECT(response->fence_id == 1);
}

/* The suite sees from QEMU's trace that it did not leave these to its timer. */
static void test_queries(void)
{
	struct virtio_gpu_ctx_resource attach = {
		.hdr = { VIRTIO_GPU_CMD_CTX_ATTACH_RESOURCE, .ctx_id = VIRTIO_GPU_CAPSET_VIRGL },
		.resource_id = FIRST,
	};
	volatile uint32_t *state = raw_alloc(RAW_PAGE);

	EXPECT(capset_flags() & VIRTIO_NEPTUNE_F_PROMPT_FENCES);
	create_context(VIRTIO_GPU_CAPSET_VIRGL);
	create_3d(FIRST, VIRGL_BUFFER, VIRGL_FORMAT_R8, VIRGL_BIND_CUSTOM, 1, 1);
	attach_backing(FIRST, (void *)state, 1);
	ANSWER(attach, OK);

	for (uint32_t id = 1; id <= 20; id++) {
		struct {
			struct virtio_gpu_cmd_submit submit;
			uint32_t words[12];
		} command = {
			fenced_submit(VIRTIO_GPU_CAPSET_VIRGL, id),
			{ VIRGL_CREATE_QUERY, id, 0, 0, FIRST, VIRGL_BEGIN_QUERY, id,
			  VIRGL_END_QUERY, id, VIRGL_GET_QUERY_RESULT, id, 0 },
		};

		*state = 0;
		command.submit.size = sizeof(command.words);
		ANSWER(command, OK);
		EXPECT(*state == VIRGL_QUERY_DONE);
	}
}

/* Returns the command, as the device sees it. */
static struct virtio_gpu_ctrl_hdr *hold_flush(void)
{
	struct virtio_gpu_resource_flush flush;
	struct virtio_gpu_ctrl_hdr *sent;

	create_blob(FIRST, 0x102030);
	create_blob(SECOND, 0x405060);
	show(set_scanout(FIRST));
	ANSWER(set_scanout(SECOND), OK);
	switch_on(HOLD);
	flush = fenced_flush(SECOND);
	sent = raw_send(&flush, sizeof(flush));
	EXPECT(!raw_receive(HELD_MS));
	return sent;
}

static void test_held_flush(void)
{
	const struct virtio_gpu_ctrl_hdr *response;

	hold_flush();
	switch_off(HOLD);
	response = receive(OK, __LINE__);
	EXPECT(response->flags == VIRTIO_GPU_FLAG_FENCE && response->fence_id);
}

/* It is still the flush that is answered, and the next one is not skipped. */
static void test_held_flush_rewritten(void)
{
	struct virtio_neptune_set_overlay overlay = set_overlay(FIRST);
	uint32_t before;

	hold_flush()->type = VIRTIO_GPU_CMD_GET_DISPLAY_INFO;
	switch_off(HOLD);
	receive(OK, __LINE__);
	before = crc();
	ANSWER(overlay, OK);
	ANSWER(fenced_flush(SECOND), OK);
	EXPECT(crc() != before);
}

static void test_held_present(void)
{
	struct virtio_neptune_present command = { .hdr.type = VIRTIO_NEPTUNE_CMD_PRESENT };

	create_blob(FIRST, 0x102030);
	ANSWER(set_scanout(FIRST), OK);
	switch_on(HOLD);
	raw_send(&command, sizeof(command));
	EXPECT(!raw_receive(HELD_MS));
	switch_off(HOLD);
	receive(VIRTIO_NEPTUNE_RESP_OK_PRESENT, __LINE__);
}

static void test_reset_while_held(void)
{
	hold_flush();
	raw_reset();
	switch_off(HOLD);
	test_crc();
}

/* Once the guest has sent PRESENT, only what needs that display waits for it. */
static void test_served_while_held(void)
{
	struct virtio_neptune_present command = { .hdr.type = VIRTIO_NEPTUNE_CMD_PRESENT };
	struct virtio_gpu_cmd_submit job = fenced_submit(VIRTIO_GPU_CAPSET_VIRGL, LATE_FENCE);
	struct virtio_neptune_set_scanout next = set_scanout(FIRST);
	const struct virtio_gpu_ctrl_hdr *response;

	create_context(VIRTIO_GPU_CAPSET_VIRGL);
	present();
	hold_flush();
	raw_send(&command, sizeof(command));
	response = ANSWER(job, OK);
	EXPECT(response->fence_id == LATE_FENCE);

	raw_send(&next, sizeof(next));
	EXPECT(!raw_receive(GLANCE_MS));
	switch_off(HOLD);
	response = receive(OK, __LINE__);
	EXPECT(response->flags == VIRTIO_GPU_FLAG_FENCE);
	receive(VIRTIO_NEPTUNE_RESP_OK_PRESENT, __LINE__);
	receive(OK, __LINE__);
}

/* Any other guest relies on the host to keep its next job off the buffer. */
static void test_stalled_while_held(void)
{
	struct virtio_gpu_cmd_submit job = fenced_submit(VIRTIO_GPU_CAPSET_VIRGL, LATE_FENCE);
	const struct virtio_gpu_ctrl_hdr *response;

	create_context(VIRTIO_GPU_CAPSET_VIRGL);
	hold_flush();
	raw_send(&job, sizeof(job));
	EXPECT(!raw_receive(GLANCE_MS));
	switch_off(HOLD);
	response = receive(OK, __LINE__);
	EXPECT(response->fence_id != LATE_FENCE);
	receive(OK, __LINE__);
}

static struct stream bad_stream(uint64_t fence_id)
{
	struct stream stream = { fenced_submit(VIRTIO_GPU_CAPSET_VIRGL, fence_id), { 0xff } };

	stream.submit.size = sizeof(stream.words);
	return stream;
}

static void test_refusals(void)
{
	struct virtio_gpu_ctx_create context = {
		.hdr = { .type = VIRTIO_GPU_CMD_CTX_CREATE, .ctx_id = NO_CAPSET },
		.context_init = NO_CAPSET,
	};
	struct virtio_gpu_resource_create_2d texture = {
		.hdr.type = VIRTIO_GPU_CMD_RESOURCE_CREATE_2D,
		.resource_id = FIRST,
		.format = UINT32_MAX,
		.width = SIDE,
		.height = SIDE,
	};
	struct virtio_gpu_transfer_to_host_2d flat = {
		.hdr.type = VIRTIO_GPU_CMD_TRANSFER_TO_HOST_2D,
		.r = { .width = SIDE, .height = SIDE + 1 },
		.resource_id = FIRST,
	};
	struct virtio_gpu_transfer_host_3d deep = {
		.hdr.type = VIRTIO_GPU_CMD_TRANSFER_TO_HOST_3D,
		.box = { .w = SIDE, .h = SIDE + 1, .d = 1 },
		.resource_id = FIRST,
	};
	struct stream unfenced = bad_stream(0);

	ANSWER(context, BAD_PARAMETER);
	ANSWER(fenced_submit(NO_CAPSET, 1), BAD_PARAMETER);
	create_context(VIRTIO_GPU_CAPSET_VIRGL);
	ANSWER(fenced_submit(VIRTIO_GPU_CAPSET_VIRGL, 2), OK);
	ANSWER(bad_stream(3), BAD_PARAMETER);
	unfenced.submit.hdr.flags = 0;
	ANSWER(unfenced, BAD_PARAMETER);

	/* Its id stays free. */
	ANSWER(texture, BAD_PARAMETER);
	create_texture(FIRST, VIRTIO_GPU_FORMAT_B8G8R8X8_UNORM, raw_alloc(BLOB_SIZE), BLOB_PAGES);
	ANSWER(flat, BAD_PARAMETER);
	ANSWER(deep, BAD_PARAMETER);
	deep.hdr.type = VIRTIO_GPU_CMD_TRANSFER_FROM_HOST_3D;
	ANSWER(deep, BAD_PARAMETER);
	deep.box.h = SIDE;
	ANSWER(deep, OK);

	/* The in-tree driver does this for each frame. */
	create_blob(SECOND, 0);
	flat.resource_id = SECOND;
	flat.r.height = SIDE;
	ANSWER(flat, OK);
}

/* virgl has only one ring. */
static void test_impossible_fence(void)
{
	struct virtio_gpu_cmd_submit job = fenced_submit(VIRTIO_GPU_CAPSET_VIRGL, 1);

	job.hdr.flags |= VIRTIO_GPU_FLAG_INFO_RING_IDX;
	ANSWER(job, BAD_PARAMETER);
	create_context(VIRTIO_GPU_CAPSET_VIRGL);
	job.hdr.ring_idx = 1;
	ANSWER(job, BAD_PARAMETER);
}

static void test_refusal_in_turn(void)
{
	struct virtio_gpu_cmd_submit good = fenced_submit(VIRTIO_GPU_CAPSET_VIRGL, 1);
	struct stream bad = bad_stream(2);

	create_context(VIRTIO_GPU_CAPSET_VIRGL);
	switch_on(HOLD);
	raw_send(&good, sizeof(good));
	raw_send(&bad, sizeof(bad));
	EXPECT(!raw_receive(HELD_MS));
	switch_off(HOLD);
	receive(OK, __LINE__);
	receive(BAD_PARAMETER, __LINE__);
}

static void destroy_behind_fence(uint32_t capset, uint8_t ring)
{
	struct virtio_gpu_cmd_submit job = fenced_submit(capset, 1);
	struct virtio_gpu_ctx_destroy destroy = {
		.hdr = { .type = VIRTIO_GPU_CMD_CTX_DESTROY, .ctx_id = capset },
	};

	create_context(capset);
	job.hdr.flags |= VIRTIO_GPU_FLAG_INFO_RING_IDX;
	job.hdr.ring_idx = ring;
	raw_send(&job, sizeof(job));
	raw_send(&destroy, sizeof(destroy));
}

static void test_end_busy_gl_context(void)
{
	const struct virtio_gpu_ctrl_hdr *response;

	switch_on(HOLD);
	destroy_behind_fence(VIRTIO_GPU_CAPSET_VIRGL, 0);
	EXPECT(!raw_receive(HELD_MS));
	switch_off(HOLD);
	response = receive(OK, __LINE__);
	EXPECT(response->fence_id == 1);
	receive(OK, __LINE__);
}

/* That ring has no queue, so Venus does not end the fence. */
static void test_end_busy_venus_context(void)
{
	const struct virtio_gpu_ctrl_hdr *response;

	destroy_behind_fence(VIRTIO_GPU_CAPSET_VENUS, 1);
	response = receive(VIRTIO_GPU_RESP_ERR_INVALID_CONTEXT_ID, __LINE__);
	EXPECT(response->fence_id == 1);
	receive(OK, __LINE__);
}

const struct wire_case fence_cases[] = {
	{ "refusals", test_refusals, false },
	{ "impossible-fence", test_impossible_fence, false },
	{ "refusal-in-turn", test_refusal_in_turn, true },
	{ "end-busy-gl-context", test_end_busy_gl_context, true },
	{ "end-busy-venus-context", test_end_busy_venus_context, true },
	{ "timed-fences", test_timed_fences, true },
	{ "ring-fence", test_ring_fence, true },
	{ "queries", test_queries, true },
	{ "held-flush-rewritten", test_held_flush_rewritten, true },
	{ "held-flush", test_held_flush, true },
	{ "held-present", test_held_present, true },
	{ "reset-while-held", test_reset_while_held, true },
	{ "served-while-held", test_served_while_held, true },
	{ "stalled-while-held", test_stalled_while_held, true },
	{},
};
