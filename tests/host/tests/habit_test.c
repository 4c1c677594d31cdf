// SPDX-License-Identifier: GPL-2.0-only
/* The settings that imitate other hosts. */
#include "harness.h"

#define SIDE		64
#define OTHER		3
#define UNMAP		VIRTIO_GPU_CMD_RESOURCE_UNMAP_BLOB
#define DESTROY		VIRTIO_GPU_CMD_CTX_DESTROY
#define RESP_MAPPED	VIRTIO_GPU_RESP_OK_MAP_INFO
#define RESP_REFUSED	VIRTIO_GPU_RESP_ERR_UNSPEC

static const struct virtio_gpu_ctrl_hdr ping = { .type = VIRTIO_GPU_CMD_GET_DISPLAY_INFO };

static void start_with(const char *setting)
{
	CHECK(!settings_parse(setting, true));
}

static void second_map_is_refused_or_empty(void)
{
	tell("set remap=refuse");
	create_blob(1, PAGE_BYTES, 0);
	CHECK_EQ(map_blob(1, 0), RESP_MAPPED);
	window[0] = 42;
	simple_command(UNMAP, 0, 1);
	CHECK_EQ(map_blob(1, 0), RESP_REFUSED);

	tell("set remap=empty");
	CHECK_EQ(map_blob(1, 0), RESP_MAPPED);
	CHECK_EQ(window[0], 0);
	CHECK_EQ(simple_command(UNMAP, 0, 1), RESP_OK);

	resource_find(1)->blob_flags |= VIRTIO_GPU_BLOB_FLAG_USE_SHAREABLE;
	CHECK_EQ(map_blob(1, 0), RESP_MAPPED);
	CHECK_EQ(window[0], 42);
}

static void large_pages_refuse_small_mappings(void)
{
	tell("set page=%d", 4 * PAGE_BYTES);
	create_blob(1, PAGE_BYTES, 0);
	create_blob(2, 4 * PAGE_BYTES, 0);
	CHECK_EQ(map_blob(1, 0), RESP_REFUSED);
	CHECK_EQ(map_blob(2, PAGE_BYTES), RESP_REFUSED);
	CHECK_EQ(map_blob(2, 4 * PAGE_BYTES), RESP_MAPPED);
}

static void ringless_fence_needs_virgl(void)
{
	tell("set ringless=virgl");
	CHECK_EQ(response_of(submit(PLAIN, HOSTCTL_RINGLESS, NULL, 0)), 0);
	CHECK_EQ(response_of(submit(PLAIN, 0, NULL, 0)), RESP_OK);
	create_context(OTHER, VIRTIO_GPU_CAPSET_VIRGL2);
	CHECK_VIOLATION("has no contexts");

	start_with("virgl=1");
	CHECK_EQ(response_of(submit(PLAIN, HOSTCTL_RINGLESS, NULL, 0)), RESP_OK);
	CHECK_EQ(create_context(OTHER, VIRTIO_GPU_CAPSET_VIRGL2), RESP_OK);
}

static void old_fence_id_counts_as_done(void)
{
	tell("set fence_ids=rising");
	next_fence = UINT32_MAX;
	submit(PLAIN, HOSTCTL_RINGLESS, NULL, 0);
	submit(PLAIN, 0, NULL, 0);
	simple_command(DESTROY, PLAIN, 0);
	create_context(PLAIN, TESTDEV_CAPSET_PLAIN);

	next_fence = 1;
	CHECK_EQ(response_of(submit_gated(PLAIN, HOSTCTL_RINGLESS, 0, 1)), RESP_OK);
	CHECK_EQ(response_of(submit_gated(PLAIN, 0, 0, 2)), RESP_OK);
	CHECK_EQ(response_of(submit_gated(PLAIN, 1, 0, 3)), 0);
}

static void ring_fence_ends_older_ringless_ones(void)
{
	int older = submit_gated(PLAIN, HOSTCTL_RINGLESS, 0, 1), newer;

	CHECK_EQ(response_of(submit(PLAIN, 0, NULL, 0)), RESP_OK);
	CHECK_EQ(response_of(older), 0);

	tell("set ring_fences=end-ringless");
	submit_gated(PLAIN, 0, 1, 2);
	newer = submit(PLAIN, HOSTCTL_RINGLESS, NULL, 0);
	tell("open 1");
	CHECK_EQ(response_of(older), RESP_OK);
	CHECK_EQ(response_of(newer), 0);
}

static void poll_ends_at_a_message_or_with_its_context(void)
{
	int first, second;

	start_with("cross_domain=1");
	CHECK_EQ(create_context(OTHER, TESTDEV_CAPSET_CROSS_DOMAIN), RESP_OK);
	CHECK_EQ(response_of(submit(OTHER, 0, NULL, 0)), RESP_OK);
	first = submit(OTHER, TESTDEV_CHANNEL_RING, NULL, 0);
	second = submit(OTHER, TESTDEV_CHANNEL_RING, NULL, 0);
	CHECK_EQ(response_of(first), 0);
	tell("message %d", OTHER);
	CHECK_EQ(response_of(first), RESP_OK);
	CHECK_EQ(response_of(second), 0);
	CHECK_EQ(simple_command(DESTROY, OTHER, 0), RESP_OK);
	CHECK_EQ(response_of(second), RESP_OK);
}

static void bgr_is_swapped(void)
{
	struct virtio_gpu_set_scanout set = {
		HDR(SET_SCANOUT), .resource_id = 1, .r = { 0, 0, SIDE, SIDE },
	};

	create_2d(1, SIDE, SIDE);
	resource_find(1)->format = DRM_FORMAT_XBGR8888;
	*(u32 *)(pages + PAGE_BYTES) = 0x123456;
	transfer_2d(1, SIDE, SIDE);
	CALL(set);
	flush(1, false);
	CHECK_EQ(ask("value", "pixel 0 0 0"), 0x563412);
	tell("set bgr_2d=swapped");
	CALL(set);
	flush(1, false);
	CHECK_EQ(ask("value", "pixel 0 0 0"), 0x123456);

	resource_find(1)->is_3d = true;
	CALL(set);
	flush(1, false);
	CHECK_EQ(ask("value", "pixel 0 0 0"), 0x563412);
	tell("set bgr_3d=swapped");
	CALL(set);
	flush(1, false);
	CHECK_EQ(ask("value", "pixel 0 0 0"), 0x123456);
}

static void offset_of_2d_transfer_is_dropped(void)
{
	struct virtio_gpu_transfer_to_host_2d transfer = {
		HDR(TRANSFER_TO_HOST_2D), .resource_id = 1, .r = { 1, 0, 1, 1 },
		.offset = sizeof(u32),
	};
	u32 *backing = (u32 *)(pages + PAGE_BYTES);

	create_2d(1, SIDE, SIDE);
	backing[0] = 10;
	backing[1] = 11;
	CALL(transfer);
	CHECK_EQ(ask("value", "peek 1 4"), 11);
	tell("set offset_2d=dropped");
	CALL(transfer);
	CHECK_EQ(ask("value", "peek 1 4"), 10);
}

static void refusals_give_no_reason(void)
{
	CHECK_EQ(create_blob(1, 2 * MAX_RESOURCE_BYTES, 0), RESP_NO_MEMORY);
	tell("set errors=unspec");
	CHECK_EQ(create_blob(2, 2 * MAX_RESOURCE_BYTES, 0), RESP_REFUSED);
	CHECK_EQ(create_blob(3, PAGE_BYTES, 0), RESP_OK);
}

static void display_info_needs_a_scanout(void)
{
	tell("set display_info=needs-scanout");
	CHECK_EQ(CALL(ping), VIRTIO_GPU_RESP_OK_DISPLAY_INFO);
	start_with("scanouts=0");
	CHECK_EQ(CALL(ping), 0);
	CHECK_VIOLATION("no display");
}

static void blob_scanout_is_refused_or_fatal(void)
{
	struct virtio_gpu_set_scanout_blob set = {
		HDR(SET_SCANOUT_BLOB), .resource_id = 1, .r = { 0, 0, SIDE, SIDE }, .width = SIDE,
		.height = SIDE, .strides = { SIDE * sizeof(u32) },
		.format = VIRTIO_GPU_FORMAT_R8G8B8X8_UNORM,
	};

	create_blob(1, SIDE * SIDE * sizeof(u32), 0);
	tell("set blob_scanout=no-xbgr");
	CHECK_EQ(CALL(set), RESP_REFUSED);
	set.format = VIRTIO_GPU_FORMAT_R8G8B8A8_UNORM;
	CHECK_EQ(CALL(set), RESP_OK);
	tell("set blob_scanout=fatal");
	CHECK_EQ(CALL(set), 0);
	CHECK_VIOLATION("cannot show a blob");
}

static void readback_is_fatal(void)
{
	struct virtio_gpu_transfer_host_3d transfer = {
		HDR(TRANSFER_FROM_HOST_3D), .resource_id = 1,
	};

	create_2d(1, SIDE, SIDE);
	tell("set readback=fatal");
	SEND(transfer);
	CHECK_VIOLATION("cannot read back");
	CHECK_EQ(CALL(ping), 0);
}

static void cursor_queue_is_ignored(void)
{
	struct virtio_gpu_update_cursor move = { HDR(MOVE_CURSOR) };
	int ticket;

	tell("set cursor_queue=0");
	ticket = send_on(CURSOR_QUEUE, &move, sizeof(move));
	CHECK(CALL(ping));
	CHECK_EQ(response_of(ticket), 0);
	tell("set cursor_queue=1");
	CHECK_EQ(response_of(ticket), RESP_OK);
}

/* The harness's queues go on where they were. */
static void reset(void)
{
	u16 next = transport.queues[CONTROL_QUEUE].next_avail;

	device_reset();
	transport.queues[CONTROL_QUEUE].next_avail = next;
}

static void reset_keeps_resources_or_is_fatal(void)
{
	struct virtio_gpu_resource_create_2d create = {
		HDR(RESOURCE_CREATE_2D), .resource_id = 1, .width = SIDE, .height = SIDE,
		.format = VIRTIO_GPU_FORMAT_B8G8R8X8_UNORM,
	};

	create_2d(1, SIDE, SIDE);
	create_blob(2, PAGE_BYTES, 0);
	tell("set reset=keep");
	reset();
	CHECK_EQ(counters.resources, 1);
	CHECK_EQ(CALL(create), RESP_NO_RESOURCE);
	CHECK_EQ(simple_command(VIRTIO_GPU_CMD_RESOURCE_UNREF, 0, 1), RESP_OK);
	CHECK_EQ(CALL(create), RESP_OK);

	tell("set reset=fatal");
	reset();
	CHECK_VIOLATION("cannot be reset");
	CHECK_EQ(CALL(ping), 0);
}

static void profile_is_single_settings(void)
{
	start_with("profile=crosvm");
	start_with("virgl=0");
	tell("set remap=yes");
	CHECK_EQ(ask("value", "has remap=yes") | ask("value", "has remap=refuse"), 0);
	tell("defaults");
	CHECK_EQ(ask("value", "has remap=refuse cross_domain=1 virgl=0"), 1);
	CHECK(!(startup.features & BIT(VIRTIO_RING_F_INDIRECT_DESC)));

	start_with("profile=libkrun");
	CHECK_EQ(startup.reset, RESET_FATAL);
	CHECK(settings_parse("profile=qemu", true));
	CHECK(settings_parse("profile=crosvm", false));
	tell("set reset=forget");
}

const struct test habit_tests[] = {
	TEST(second_map_is_refused_or_empty),
	TEST(large_pages_refuse_small_mappings),
	TEST(ringless_fence_needs_virgl),
	TEST(old_fence_id_counts_as_done),
	TEST(ring_fence_ends_older_ringless_ones),
	TEST(poll_ends_at_a_message_or_with_its_context),
	TEST(bgr_is_swapped),
	TEST(offset_of_2d_transfer_is_dropped),
	TEST(refusals_give_no_reason),
	TEST(display_info_needs_a_scanout),
	TEST(blob_scanout_is_refused_or_fatal),
	TEST(readback_is_fatal),
	TEST(cursor_queue_is_ignored),
	TEST(reset_keeps_resources_or_is_fatal),
	TEST(profile_is_single_settings),
	{}
};
