// SPDX-License-Identifier: GPL-2.0-only
/* Each kind of violation is caught. */
#include "harness.h"

#define ATTACH	VIRTIO_GPU_CMD_CTX_ATTACH_RESOURCE
#define DETACH	VIRTIO_GPU_CMD_CTX_DETACH_RESOURCE
#define UNREF	VIRTIO_GPU_CMD_RESOURCE_UNREF
#define UNMAP	VIRTIO_GPU_CMD_RESOURCE_UNMAP_BLOB
#define DESTROY	VIRTIO_GPU_CMD_CTX_DESTROY

static void rule_ids(void)
{
	create_blob(1, PAGE_BYTES, 0);
	create_blob(1, PAGE_BYTES, 0);
	CHECK_VIOLATION("in use");
	create_context(PLAIN, 0);
	CHECK_VIOLATION("in use");
	simple_command(UNREF, 0, 2);
	CHECK_VIOLATION("unknown resource");
	submit(9, 0, NULL, 0);
	CHECK_VIOLATION("unknown context");
	submit(NEPTUNE, NPT_NUM_RINGS, NULL, 0);
	CHECK_VIOLATION("no ring");
	create_context(3, VIRTIO_NEPTUNE_CAPSET_ID);
	CHECK_VIOLATION("has no contexts");
}

static void rule_attachments(void)
{
	struct testdev_use use = { NPT_HEADER(TESTDEV_USE, use), .resource = 1 };

	create_blob(1, PAGE_BYTES, 0);
	SUBMIT(NEPTUNE, 0, use);
	CHECK_VIOLATION("used but not attached");
	simple_command(ATTACH, NEPTUNE, 1);
	SUBMIT(NEPTUNE, 0, use);
	simple_command(ATTACH, NEPTUNE, 1);
	CHECK_VIOLATION("attached already");
	simple_command(DETACH, PLAIN, 1);
	simple_command(DETACH, PLAIN, 1);
	CHECK_VIOLATION("not attached");
	simple_command(UNREF, 0, 1);
	CHECK_VIOLATION("still attached");
}

static void lose_ring_by(u32 type)
{
	struct npt_ring_id destroy = { NPT_HEADER(NPT_RING_DESTROY, destroy), .id = RING_ID };

	create_ring(0);
	simple_command(type, PLAIN, RING_BLOB);
	CHECK_EQ(counters.violations, 0);
	SUBMIT(PLAIN, 0, destroy);
	CHECK_VIOLATION("live ring");
	CHECK(ask("dead", "context %d", PLAIN));
}

static void rule_detach_under_a_ring(void)
{
	lose_ring_by(DETACH);
	CHECK(ring_field(NPT_RING_STATUS) & NPT_STATUS_FATAL);
}

static void rule_unref_under_a_ring(void)
{
	lose_ring_by(UNREF);
}

static void rule_ring_order(void)
{
	struct npt_header unknown = { .type = 0x12345, .size = sizeof(unknown) };

	ring_notify();
	CHECK_VIOLATION("unknown ring");
	create_ring(0);
	ring_put(&unknown, sizeof(unknown));
	ring_notify();
	CHECK_VIOLATION("unknown here");
	CHECK(ring_field(NPT_RING_STATUS) & NPT_STATUS_FATAL);
}

static void rule_window(void)
{
	for (u32 id = 1; id <= 6; id++)
		create_blob(id, 4 * PAGE_BYTES, 0);
	map_blob(1, 4 * PAGE_BYTES);
	map_blob(2, PAGE_BYTES);
	CHECK_VIOLATION("overlaps");
	map_blob(3, WINDOW_SIZE - PAGE_BYTES);
	CHECK_VIOLATION("window's end");
	map_blob(4, 512);
	CHECK_VIOLATION("misaligned");
	simple_command(UNMAP, 0, 5);
	CHECK_VIOLATION("not mapped");
	map_blob(1, 0);
	CHECK_VIOLATION("mapped already");

	bound.alignment = 4 * PAGE_BYTES;
	map_blob(6, 9 * PAGE_BYTES);
	CHECK_VIOLATION("misaligned");
	create_blob(7, PAGE_BYTES, 0);
	CHECK_VIOLATION("misaligned");
}

static void rule_fence_ids(void)
{
	next_fence = 5;
	submit(PLAIN, 0, NULL, 0);
	next_fence = 5;
	submit(PLAIN, 0, NULL, 0);
	CHECK_VIOLATION("does not rise");

	next_fence = UINT32_MAX;
	submit_gated(PLAIN, HOSTCTL_RINGLESS, 0, 1);
	submit(PLAIN, HOSTCTL_RINGLESS, NULL, 0);
	CHECK_VIOLATION("never retire");
	next_fence = 1;
	submit(PLAIN, HOSTCTL_RINGLESS, NULL, 0);
	CHECK_VIOLATION("does not rise");
	tell("open 0");
	CHECK_EQ(response_of(submit(PLAIN, HOSTCTL_RINGLESS, NULL, 0)), RESP_OK);
}

static void rule_fenced_unmap_and_unref(void)
{
	struct virtio_gpu_resource_unref command = { .hdr.flags = VIRTIO_GPU_FLAG_FENCE };

	for (command.resource_id = 1; command.resource_id <= 2; command.resource_id++) {
		create_blob(command.resource_id, PAGE_BYTES, 0);
		command.hdr.type = command.resource_id == 1 ? UNMAP : UNREF;
		SEND(command);
		CHECK_VIOLATION("fenced");
	}
}

static void rule_destroy_with_fences(void)
{
	int ticket = submit_gated(PLAIN, 0, 0, 1);

	simple_command(DESTROY, PLAIN, 0);
	CHECK_VIOLATION("fences are pending");
	tell("defaults");
	CHECK_EQ(response_of(ticket), 0);
	CHECK_EQ(counters.slots, 1);

	submit_gated(NEPTUNE, 0, 0, 2);
	run_for_ms(500);
	simple_command(DESTROY, NEPTUNE, 0);
	CHECK_EQ(counters.violations, 1);
}

static void rule_expected_order(void)
{
	struct testdev_expect expect = { NPT_HEADER(TESTDEV_EXPECT, expect), .tag = 1 };

	SUBMIT(PLAIN, 1, expect);
	CHECK_VIOLATION("had arrived");
	submit_gated(PLAIN, 0, 0, 1);
	SUBMIT(PLAIN, 1, expect);
	expect.finished = true;
	SUBMIT(PLAIN, 1, expect);
	CHECK_VIOLATION("had finished");
	tell("open 0");
	SUBMIT(PLAIN, 1, expect);
}

static void rule_extension(void)
{
	struct virtio_neptune_get_layout get = {
		.hdr.type = VIRTIO_NEPTUNE_CMD_GET_LAYOUT,
		.image = { TESTDEV_MOD_NVIDIA, DRM_FORMAT_XRGB8888, 64, 64, 0 },
	};

	SEND(get);
	CHECK_VIOLATION("not listed");
	get.image.modifier = DRM_FORMAT_MOD_LINEAR;
	for (bound.extension = EXTENSION_OFF; bound.extension <= EXTENSION_MANY_PLANES;
	     bound.extension++) {
		SEND(get);
		CHECK_VIOLATION("extension is off");
	}
}

static void rule_scanout(void)
{
	struct image image = {
		.modifier = I915_FORMAT_MOD_Y_TILED_GEN12_RC_CCS, .format = DRM_FORMAT_XRGB8888,
		.width = 128, .height = 128,
	}, bad;

	create_blob(1, ALIGN(image_lay_out(&image), PAGE_BYTES), 0);
	CHECK_EQ(show_blob(0, 1, &image), RESP_OK);
	show_blob(1, 1, &image);
	CHECK_VIOLATION("no scanout");
	bad = image;
	bad.height++;
	show_blob(0, 1, &bad);
	CHECK_VIOLATION("does not fit");
	bad = image;
	bad.pitches[0] += 128;
	show_blob(0, 1, &bad);
	CHECK_VIOLATION("pitch");
	bad = image;
	bad.offsets[1] = 0;
	show_blob(0, 1, &bad);
	CHECK_VIOLATION("overlap");
	bad.num_planes = 1;
	show_blob(0, 1, &bad);
	CHECK_VIOLATION("planes");
}

static void rule_transfer_and_cursor(void)
{
	struct virtio_gpu_update_cursor update = { HDR(UPDATE_CURSOR), .resource_id = 1 };

	create_2d(1, 32, 32);
	transfer_2d(1, 33, 32);
	CHECK_VIOLATION("leaves resource");
	simple_command(VIRTIO_GPU_CMD_RESOURCE_DETACH_BACKING, 0, 1);
	send_on(CURSOR_QUEUE, &update, sizeof(update));
	CHECK_VIOLATION("64x64");
	SEND(update);
	CHECK_VIOLATION("wrong queue");
	create_2d(2, 32, 32);
	simple_command(VIRTIO_GPU_CMD_RESOURCE_DETACH_BACKING, 0, 2);
	transfer_2d(2, 32, 32);
	CHECK_VIOLATION("no backing");
}

static void rule_malformed_commands(void)
{
	struct virtio_gpu_cmd_submit command = { HDR(SUBMIT_3D), .hdr.ctx_id = PLAIN, .size = 4 };

	SEND(command);
	CHECK_VIOLATION("a stream of 4 bytes");
	SEND(command.hdr);
	CHECK_VIOLATION("only 24 bytes");
	simple_command(0x999, 0, 0);
	CHECK_VIOLATION("unknown type");
}

static void rule_segments(void)
{
	struct virtio_gpu_ctrl_hdr *hdr = (void *)pages;
	struct vring_desc table[MAX_SEGMENTS + 1];

	hdr->type = VIRTIO_GPU_CMD_GET_DISPLAY_INFO;
	for (u32 count = MAX_SEGMENTS; count <= MAX_SEGMENTS + 1; count++) {
		CHECK_EQ(counters.violations, 0);
		for (u32 i = 0; i < count; i++)
			table[i] = (struct vring_desc){
				GUEST_PAGES + i, 1, VRING_DESC_F_NEXT, i + 1,
			};
		table[count - 1] = (struct vring_desc){
			GUEST_PAGES + PAGE_BYTES, PAGE_BYTES, VRING_DESC_F_WRITE, 0,
		};
		send_chain(table, count);
	}
	CHECK_VIOLATION("1024 segments");
	CHECK_EQ(*(u32 *)(pages + PAGE_BYTES), VIRTIO_GPU_RESP_OK_DISPLAY_INFO);
	CHECK_EQ(CALL(*hdr), 0);
}

static void switches_excuse_only_their_rules(void)
{
	const u64 garbage = 1;

	tell("set garbage=1");
	SUBMIT(PLAIN, 0, garbage);
	simple_command(DETACH, PLAIN, 1);
	CHECK_VIOLATION("not attached");
	tell("set garbage=0 lenient=1");
	simple_command(DETACH, PLAIN, 1);
	SUBMIT(PLAIN, 0, garbage);
	CHECK_VIOLATION("inside a header");
	tell("set garbage=1");
	simple_command(UNREF, 0, 1);
	CHECK_VIOLATION("unknown resource");
	CHECK_EQ(counters.excused, 2);
}

const struct test rule_tests[] = {
	TEST(rule_ids),
	TEST(rule_attachments),
	TEST(rule_detach_under_a_ring),
	TEST(rule_unref_under_a_ring),
	TEST(rule_ring_order),
	TEST(rule_window),
	TEST(rule_fence_ids),
	TEST(rule_fenced_unmap_and_unref),
	TEST(rule_destroy_with_fences),
	TEST(rule_expected_order),
	TEST(rule_extension),
	TEST(rule_scanout),
	TEST(rule_transfer_and_cursor),
	TEST(rule_malformed_commands),
	TEST(rule_segments),
	TEST(switches_excuse_only_their_rules),
	{}
};
