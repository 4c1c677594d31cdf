// SPDX-License-Identifier: GPL-2.0-only
/* Jobs, fences, events and the command ring. */
#include "harness.h"

#define EVENT_RING	NPT_FIRST_EVENT_RING
#define UNFENCED	HOSTCTL_UNFENCED

static void fences_retire_in_ring_order(void)
{
	int slow = submit_gated(PLAIN, 1, 1, 1), behind = submit_gated(PLAIN, 1, 2, 2);

	tell("open 2");
	CHECK_EQ(response_of(submit_gated(PLAIN, EVENT_RING, 2, 3)), RESP_OK);
	CHECK_EQ(response_of(submit_gated(PLAIN, UNFENCED, 1, 4)), RESP_OK);
	CHECK_EQ(response_of(slow) | response_of(behind), 0);
	CHECK_EQ(counters.slots, 2);
	tell("open 1");
	CHECK(answer_order(slow) && answer_order(slow) < answer_order(behind));
	CHECK(mark_find(2)->arrived < mark_find(3)->arrived);
	CHECK(mark_find(2)->finished > mark_find(3)->finished);
}

static void failure_overtakes_older_fences(void)
{
	struct testdev_fail fail = { NPT_HEADER(TESTDEV_FAIL, fail), .response = RESP_NO_MEMORY };
	int older = submit_gated(PLAIN, 0, 0, 1);

	CHECK_EQ(response_of(SUBMIT(PLAIN, 0, fail)), RESP_NO_MEMORY);
	CHECK_EQ(response_of(older), 0);
}

static void delay_takes_its_time(void)
{
	struct testdev_delay delay = { NPT_HEADER(TESTDEV_DELAY, delay), 20000, 30000 };
	u64 start = now_ns();

	await_response(SUBMIT(PLAIN, HOSTCTL_RINGLESS, delay));
	CHECK(now_ns() - start >= delay.min_us * NS_PER_US);
}

static void release_ends_queued_waits_too(void)
{
	struct npt_header hang = { .type = TESTDEV_HANG, .size = sizeof(hang) };

	SUBMIT(PLAIN, 0, hang);
	SUBMIT(PLAIN, 0, hang);
	submit(NEPTUNE, EVENT_RING, NULL, 0);
	CHECK_EQ(counters.fences, 3);
	tell("release");
	CHECK_EQ(counters.fences | counters.slots, 0);
}

static void fill_copy_and_checksum_follow_the_gate(void)
{
	struct {
		struct testdev_gate gate;
		struct testdev_fill fill;
		struct testdev_copy copy;
		struct testdev_checksum sum;
	} stream = {
		{ NPT_HEADER(TESTDEV_GATE, stream.gate) },
		{ NPT_HEADER(TESTDEV_FILL, stream.fill), .resource = 1, .value = 7 },
		{ NPT_HEADER(TESTDEV_COPY, stream.copy), .src = 1, .dst = 2, .dst_offset = 4,
		  .size = 4 },
		{ NPT_HEADER(TESTDEV_CHECKSUM, stream.sum), .resource = 2, .size = 12, .tag = 1 },
	};

	create_blob(1, PAGE_BYTES, 0);
	create_blob(2, PAGE_BYTES, 0);
	SUBMIT(PLAIN, 0, stream);
	CHECK_EQ(ask("value", "peek 1 0"), 0);
	tell("open 0");
	CHECK_EQ(mark_find(1)->value, testdev_sum((const u32[]){ 0, 7, 0 }, 3));
}

static void arm(u64 token)
{
	struct {
		struct npt_event event;
		struct npt_arm_fence arm;
	} stream = {
		{ NPT_HEADER(NPT_EVENT_REGISTER, stream.event), .token = token },
		{ NPT_HEADER(NPT_ARM_FENCE, stream.arm), .token = token, .ring_idx = EVENT_RING },
	};

	SUBMIT(NEPTUNE, UNFENCED, stream);
}

static int event_fence(void)
{
	return submit(NEPTUNE, EVENT_RING, NULL, 0);
}

static void event_fences_pair_in_order(void)
{
	struct testdev_signal signal = { NPT_HEADER(TESTDEV_SIGNAL, signal), 11, 1000, 0 };
	int first = event_fence(), second, third;

	arm(11);
	arm(12);
	arm(13);
	second = event_fence();
	third = event_fence();
	tell("fire 12");
	CHECK_EQ(response_of(first) | response_of(second), 0);
	SUBMIT(NEPTUNE, 0, signal);
	await_response(first);
	CHECK_EQ(response_of(second), RESP_OK);
	CHECK_EQ(response_of(third), 0);
	CHECK_EQ(counters.events_expired, 0);
}

static void only_paired_fences_expire(void)
{
	int ticket;

	tell("set event_ms=5");
	ticket = event_fence();
	run_for_ms(20);
	CHECK_EQ(response_of(ticket), 0);
	arm(1);
	await_response(ticket);
	CHECK_EQ(response_of(ticket), RESP_OK);
	CHECK_EQ(counters.events_expired, 1);
}

static void crash_retires_fences(void)
{
	int ticket = submit_gated(PLAIN, 0, 0, 1);

	tell("crash context%d", PLAIN);
	CHECK_EQ(response_of(ticket), RESP_OK);
	CHECK_EQ(response_of(submit_gated(PLAIN, 0, 0, 2)), RESP_OK);
	CHECK(!mark_find(2));
}

static void put_echo(u64 value)
{
	struct testdev_echo echo = {
		NPT_HEADER(TESTDEV_ECHO, echo), .hdr.flags = NPT_FLAG_REPLY, .value = value,
	};

	ring_put(&echo, sizeof(echo));
}

static u64 echoed(u32 index)
{
	return ((struct testdev_reply *)(window + RING_REPLIES))[index].value;
}

static void idle_ring_needs_a_notify(void)
{
	u64 due;

	create_ring(0);
	/* Enough to wrap, in the middle of a command. */
	for (u32 i = 0; i < 50; i++) {
		CHECK_EQ(ring_field(NPT_RING_STATUS), NPT_STATUS_IDLE);
		CHECK(!timers_next(&due));
		put_echo(i + 1);
		device_run();
		CHECK(!ring_is_empty());
		ring_notify();
		CHECK(ring_is_empty());
		CHECK_EQ(echoed(i), i + 1);
	}
}

static void busy_ring_is_polled_even_after_it_moves(void)
{
	create_ring(1000 * NS_PER_S);
	simple_command(VIRTIO_GPU_CMD_RESOURCE_UNMAP_BLOB, 0, RING_BLOB);
	run_for_ms(2);
	map_blob(RING_BLOB, 0);
	put_echo(5);
	run_for_ms(2);
	CHECK_EQ(ring_field(NPT_RING_STATUS), 0);
	CHECK_EQ(echoed(0), 5);
}

static void ring_waits_for_the_virtqueue(void)
{
	struct npt_seqno seqno = { NPT_HEADER(NPT_WAIT_VQ_SEQNO, seqno), RING_ID, 2 };

	create_ring(0);
	ring_put(&seqno, sizeof(seqno));
	ring_notify();
	seqno.hdr.type = NPT_SUBMIT_VQ_SEQNO;
	for (seqno.seqno = 1; seqno.seqno <= 2; seqno.seqno++) {
		CHECK(!ring_is_empty());
		SUBMIT(PLAIN, 0, seqno);
	}
	CHECK(ring_is_empty());
}

static void head_waits_for_an_uploaded_stream(void)
{
	struct npt_stream execute = { NPT_HEADER(NPT_EXECUTE_STREAM, execute), .resource = 1 };
	struct testdev_gate gate = { NPT_HEADER(TESTDEV_GATE, gate) };

	create_ring(0);
	create_blob(1, PAGE_BYTES, 0);
	map_blob(1, PAGE_BYTES);
	memcpy(window + PAGE_BYTES, &gate, sizeof(gate));
	execute.size = sizeof(gate);
	ring_put(&execute, sizeof(execute));
	ring_notify();
	CHECK(!ring_is_empty());
	tell("open 0");
	CHECK(ring_is_empty());
}

static void exported_texture_is_claimed_once(void)
{
	const u32 info_at = RING_REPLIES + 1024;
	struct npt_export_info *info = (void *)(window + info_at);
	struct {
		struct testdev_create_texture create;
		struct npt_export_blob export;
	} stream = {
		{ NPT_HEADER(TESTDEV_CREATE_TEXTURE, stream.create), .id = 9,
		  .format = DRM_FORMAT_XRGB8888, .width = 100, .height = 32 },
		{ NPT_HEADER(NPT_EXPORT_BLOB, stream.export), .blob_id = 9,
		  .result_resource = RING_BLOB, .result_offset = info_at },
	};
	struct testdev_draw draw = {
		NPT_HEADER(TESTDEV_DRAW, draw), .hdr.object = 9, .picture = TESTDEV_PICTURE_FRAME,
		.seed = 3,
	};

	create_ring(0);
	CHECK_EQ(create_blob(1, PAGE_BYTES, 9), RESP_INVALID);
	ring_put(&stream, sizeof(stream));
	ring_notify();
	CHECK_EQ(sizeof(*info), 88);
	CHECK_EQ(info->planes[0].pitch, 512);
	CHECK_EQ(info->size, 512 * 32);
	CHECK_EQ(create_blob(1, info->size + PAGE_BYTES, 9), RESP_INVALID);
	CHECK_EQ(create_blob(1, info->size, 9), RESP_OK);
	CHECK_EQ(create_blob(2, info->size, 9), RESP_INVALID);
	SUBMIT(PLAIN, 0, draw);
	CHECK_EQ(ask("value", "peek 1 %u", 512 * 31), 0xff000003);
}

const struct test stream_tests[] = {
	TEST(fences_retire_in_ring_order),
	TEST(failure_overtakes_older_fences),
	TEST(delay_takes_its_time),
	TEST(release_ends_queued_waits_too),
	TEST(fill_copy_and_checksum_follow_the_gate),
	TEST(event_fences_pair_in_order),
	TEST(only_paired_fences_expire),
	TEST(crash_retires_fences),
	TEST(idle_ring_needs_a_notify),
	TEST(busy_ring_is_polled_even_after_it_moves),
	TEST(ring_waits_for_the_virtqueue),
	TEST(head_waits_for_an_uploaded_stream),
	TEST(exported_texture_is_claimed_once),
	{}
};
