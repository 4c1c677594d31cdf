// SPDX-License-Identifier: GPL-2.0-only
/* Resources, the window, the display and injected faults. */
#include <stdio.h>

#include "control.h"
#include "harness.h"

#define SIDE			64
#define NUM_TEST_COMMANDS	(TESTDEV_ECHO + 1 - TESTDEV_NOP)

static const struct virtio_gpu_ctrl_hdr ping = { .type = VIRTIO_GPU_CMD_GET_DISPLAY_INFO };

static const struct image square = {
	.format = DRM_FORMAT_XRGB8888, .width = SIDE, .height = SIDE, .num_planes = 1,
	.pitches = { SIDE * sizeof(u32) },
};

static void fill(u32 id, u32 value)
{
	struct testdev_fill command = {
		NPT_HEADER(TESTDEV_FILL, command), .resource = id, .value = value,
	};

	SUBMIT(PLAIN, 0, command);
}

static void create_square(u32 id, u32 colour)
{
	create_blob(id, SIDE * SIDE * sizeof(u32), 0);
	fill(id, colour);
}

static int flip(u32 id)
{
	show_blob(0, id, &square);
	return flush(id, true);
}

static void classic_image_changes_only_by_transfer(void)
{
	struct virtio_gpu_set_scanout set = {
		HDR(SET_SCANOUT), .resource_id = 1, .r = { 0, 0, SIDE, SIDE },
	};

	create_2d(1, SIDE, SIDE);
	*(u32 *)pages = 0x123456;
	CALL(set);
	flush(1, false);
	CHECK_EQ(ask("value", "pixel 0 0 16"), 0);
	transfer_2d(1, SIDE, SIDE);
	CHECK_EQ(ask("value", "pixel 0 0 16"), 0x123456);
	CHECK_EQ(counters.bytes_copied, SIDE * SIDE * sizeof(u32));
}

static void transfer_from_host_writes_the_box(void)
{
	struct virtio_gpu_transfer_host_3d transfer = {
		HDR(TRANSFER_FROM_HOST_3D), .resource_id = 1, .box = { 1, 1, 0, 1, 2, 1 },
		.offset = 2 * PAGE_BYTES, .stride = 8,
	};
	const u32 expected[] = { 7, 0, 7, 0, 0 };

	create_2d(1, SIDE, SIDE);
	simple_command(VIRTIO_GPU_CMD_CTX_ATTACH_RESOURCE, PLAIN, 1);
	fill(1, 7);
	CHECK_EQ(CALL(transfer), RESP_OK);
	CHECK(!memcmp(pages + 2 * PAGE_BYTES, expected, sizeof(expected)));
}

static void blob_keeps_contents_when_it_moves(void)
{
	const u32 size = 1 << 20;

	create_blob(1, size, 0);
	create_blob(2, size, 0);
	map_blob(1, 0);
	window[size - 1] = 42;
	simple_command(VIRTIO_GPU_CMD_RESOURCE_UNMAP_BLOB, 0, 1);
	CHECK_EQ(ask("value", "peek 1 %u", size - 4), 42 << 24);
	window[0] = 1;
	map_blob(2, 0);
	map_blob(1, size);
	CHECK_EQ(window[0] | window[size - 1], 0);
	CHECK_EQ(window[2 * size - 1], 42);
	CHECK_EQ(counters.stray_writes, 1);
}

static void thousands_of_blobs_are_mapped_at_once(void)
{
	for (u32 id = 1; id <= 4000; id++) {
		create_blob(id, PAGE_BYTES, 0);
		CHECK_EQ(map_blob(id, id * PAGE_BYTES), VIRTIO_GPU_RESP_OK_MAP_INFO);
	}
	fill(4000, 9);
	CHECK_EQ(window[4000 * PAGE_BYTES], 9);
	CHECK_EQ(ask("mappings", "counters"), 4000);
}

static void early_flush_shows_a_torn_frame(void)
{
	struct {
		struct testdev_draw draw;
		struct testdev_gate gate;
	} stream = {
		{ NPT_HEADER(TESTDEV_DRAW, stream.draw), .resource = 1, .seed = 5,
		  .picture = TESTDEV_PICTURE_FRAME, .format = square.format, .width = SIDE,
		  .height = SIDE },
		{ NPT_HEADER(TESTDEV_GATE, stream.gate) },
	};
	const struct hostctl_frame *frame;

	create_square(1, 4);
	SUBMIT(PLAIN, 0, stream);
	flip(1);
	CHECK_EQ(counters.torn, 1);
	tell("open 0");
	flip(1);
	frame = log_record(&frame_log, 1);
	CHECK_EQ(frame->number, 5);
	CHECK(frame->whole);
	CHECK_EQ(counters.bytes_scanned, 0);
	CHECK_EQ(ask("bytes", "checksum 0"), SIDE * SIDE * sizeof(u32));
}

static void held_flush_keeps_the_old_buffer(void)
{
	int ticket;

	tell("set watch=1");
	create_square(1, 1);
	create_square(2, 2);
	flip(1);
	tell("set pace=hold");
	ticket = flip(2);
	CHECK_EQ(response_of(ticket), 0);
	CHECK_EQ(ask("value", "pixel 0 0 0"), 1);
	fill(1, 3);
	CHECK_EQ(ask("count", "present"), 1);
	CHECK_EQ(response_of(ticket), RESP_OK);
	CHECK_EQ(ask("value", "pixel 0 0 0"), 2);
	CHECK_EQ(counters.overwrites, 1);

	tell("set pace=100");
	await_response(flip(1));
	CHECK_EQ(counters.overwrites, 1);
}

static void cursor_is_blended_at_its_position(void)
{
	struct virtio_gpu_update_cursor update = {
		HDR(UPDATE_CURSOR), .pos = { .x = -1, .y = 10 }, .resource_id = 2, .hot_x = 3,
	};
	u32 *first_row = (u32 *)(pages + PAGE_BYTES);

	create_square(1, 0x0000fe);
	flip(1);
	create_2d(2, CURSOR_SIDE, CURSOR_SIDE);
	first_row[1] = 0xffff0000;
	first_row[2] = 0x80008000;
	transfer_2d(2, CURSOR_SIDE, CURSOR_SIDE);
	send_on(CURSOR_QUEUE, &update, sizeof(update));
	CHECK_EQ(ask("value", "pixel 0 0 10"), 0xff0000);
	CHECK_EQ(ask("value", "pixel 0 1 10"), 0x00807f);
	CHECK_EQ(ask("value", "pixel 0 2 10"), 0x0000fe);
	CHECK_EQ(ask("hot_x", "scanout 0"), 3);
}

static void hotplug_changes_the_mode_and_edid(void)
{
	struct virtio_gpu_cmd_get_edid get = { HDR(GET_EDID) };
	struct virtio_gpu_resp_display_info *info;
	struct virtio_gpu_resp_edid *edid;
	struct virtio_gpu_config config[2];
	u8 sum = 0;

	tell("display 0 1280 800");
	device_read_config(config);
	CHECK_EQ(config->events_read, VIRTIO_GPU_EVENT_DISPLAY);
	info = reply_of(SEND(ping));
	CHECK_EQ(info->pmodes[0].r.width, 1280);
	edid = reply_of(SEND(get));
	CHECK_EQ(edid->edid[56] | edid->edid[58] >> 4 << 8, 1280);
	CHECK_EQ(edid->edid[59] | edid->edid[61] >> 4 << 8, 800);
	for (u32 i = 0; i < edid->size; i++)
		sum += edid->edid[i];
	CHECK_EQ(sum, 0);

	tell("defaults");
	info = reply_of(SEND(ping));
	CHECK_EQ(info->pmodes[0].r.width, 1024);
}

static void stall_holds_everything(void)
{
	int old = submit_gated(PLAIN, 0, 0, 1), new;

	tell("stall");
	tell("open 0");
	new = SEND(ping);
	CHECK_EQ(response_of(old) | response_of(new), 0);
	tell("resume");
	CHECK(response_of(old) && response_of(new));
	tell("stall 5");
	new = SEND(ping);
	run_for_ms(6);
	CHECK(response_of(new));
}

static void refusal_excuses_what_depends_on_it(void)
{
	tell("refuse resource_create_blob 1");
	CHECK_EQ(create_blob(1, PAGE_BYTES, 0), RESP_NO_MEMORY);
	CHECK_EQ(map_blob(1, 0), RESP_NO_RESOURCE);
	fill(1, 0);
	simple_command(VIRTIO_GPU_CMD_RESOURCE_UNREF, 0, 1);
	CHECK_EQ(counters.violations, 0);
	map_blob(1, 0);
	CHECK_VIOLATION("unknown resource");
	CHECK_EQ(create_blob(1, PAGE_BYTES, 0), RESP_OK);
}

static int lie_once(const char *how)
{
	tell("lie get_display_info 1 %s", how);
	return SEND(ping);
}

static void lies_change_the_reply(void)
{
	const u32 honest = sizeof(struct virtio_gpu_resp_display_info);
	struct virtio_gpu_resp_display_info *info;

	CHECK_EQ(reply_length(lie_once("empty")), 0);
	CHECK(reply_length(lie_once("short")) < sizeof(ping));
	CHECK_EQ(reply_length(lie_once("header")), sizeof(ping));
	CHECK_EQ(reply_length(lie_once("long")), INT32_MAX);
	CHECK(response_of(lie_once("unknown")) != VIRTIO_GPU_RESP_OK_DISPLAY_INFO);
	info = reply_of(lie_once("fence"));
	CHECK(info->hdr.fence_id);
	info = reply_of(lie_once("noise"));
	CHECK(info->pmodes[15].enabled);
	CHECK_EQ(reply_length(SEND(ping)), honest);
}

static void replies_can_be_reordered(void)
{
	int first, second;

	tell("stall");
	tell("reorder 2");
	first = SEND(ping);
	second = SEND(ping);
	tell("resume");
	CHECK(answer_order(second) < answer_order(first));

	tell("reorder 2");
	await_response(SEND(ping));
}

static void interrupts_can_be_dropped(void)
{
	u64 before = counters.interrupts;

	tell("drop-interrupts 1");
	CHECK(CALL(ping));
	CHECK_EQ(counters.interrupts, before);
	CHECK(CALL(ping));
	CHECK_EQ(counters.interrupts, before + 1);
}

static void bad_used_id_kills_the_device(void)
{
	struct vring *ring = &transport.queues[CONTROL_QUEUE].ring;

	tell("bad-used-id");
	CHECK(ring->used->ring[ring->used->idx - 1].id >= ring->num);
	tell("defaults");
	CHECK_EQ(CALL(ping), 0);
}

static void polled_fence_retires_at_a_kick(void)
{
	int ticket = submit_gated(PLAIN, 0, 0, 1);

	tell("set poll_ms=1000000");
	tell("open 0");
	CHECK_EQ(response_of(ticket), 0);
	SEND(ping);
	CHECK_EQ(response_of(ticket), RESP_OK);
}

static void bad_requests_get_errors(void)
{
	char requests[][32] = {
		"nonsense", "open", "open x", "open 4096", "pixel 0 0 0", "scanout 16",
		"set pace=fast", "set window=1", "set garbage=1 what=1", "lie any 1 badly",
		"refuse nothing 1", "mark 1", "context 9",
	};

	for (size_t i = 0; i < ARRAY_SIZE(requests); i++)
		CHECK(!strncmp(control_answer(requests[i]), "error ", 6));
	CHECK(!settings.garbage);
}

/* Small numbers often name something that exists. The sanitizers are the judges. */
static void random_commands_are_survived(void)
{
	u32 num_types = 0, words[40];
	u64 state = 1;

	while (command_types[num_types].name)
		num_types++;
	tell("set garbage=1");
	tell("fuzz 1 5");
	for (int i = 0; i < 12000; i++) {
		for (size_t word = 0; word < ARRAY_SIZE(words); word++) {
			u32 value = random_next(&state);

			words[word] = value % 8 ? value / 8 % 3 : value >> value / 8 % 32;
		}
		words[0] = command_types[random_next(&state) % num_types].type;
		guest_misled = true;
		if (i % 2) {
			words[0] = TESTDEV_NOP + random_next(&state) % NUM_TEST_COMMANDS;
			words[4] = sizeof(words);
			SUBMIT(1 + i / 2 % 2, i / 4 % 3 - 2, words);
		} else {
			SEND(words);
		}
		faults.reorder = 0;
		tell("release");
	}
	CHECK(counters.excused);
}

static bool is_recorded(const char *path, const char *line)
{
	char text[4096] = "";
	FILE *file = fopen(path, "r");

	CHECK(file && fread(text, 1, sizeof(text) - 1, file));
	fclose(file);
	return strstr(text, line) && !strstr(strstr(text, line) + 1, line);
}

static void record_has_each_kind_once(void)
{
	const char *again = "resource_map_blob of a host blob: it has been mapped before\n";
	const char *alias = "of a 2D resource: its pages are another resource's too\n";
	char path[32];

	sprintf(path, "/proc/self/fd/%d", fileno(tmpfile()));
	tell("record %s", path);
	create_blob(1, PAGE_BYTES, 0);
	map_blob(1, 0);
	create_2d(2, 64, 64);
	CHECK(is_recorded(path, "resource_create_blob of a host blob: flags is 1\n"));
	CHECK(!is_recorded(path, again) && !is_recorded(path, alias));

	for (int i = 0; i < 2; i++) {
		simple_command(VIRTIO_GPU_CMD_RESOURCE_UNMAP_BLOB, 0, 1);
		map_blob(1, 0);
	}
	create_2d(3, 64, 64);
	CHECK(is_recorded(path, again) && is_recorded(path, alias));
}

const struct test device_tests[] = {
	TEST(record_has_each_kind_once),
	TEST(classic_image_changes_only_by_transfer),
	TEST(transfer_from_host_writes_the_box),
	TEST(blob_keeps_contents_when_it_moves),
	TEST(thousands_of_blobs_are_mapped_at_once),
	TEST(early_flush_shows_a_torn_frame),
	TEST(held_flush_keeps_the_old_buffer),
	TEST(cursor_is_blended_at_its_position),
	TEST(hotplug_changes_the_mode_and_edid),
	TEST(stall_holds_everything),
	TEST(refusal_excuses_what_depends_on_it),
	TEST(lies_change_the_reply),
	TEST(replies_can_be_reordered),
	TEST(interrupts_can_be_dropped),
	TEST(bad_used_id_kills_the_device),
	TEST(polled_fence_retires_at_a_kick),
	TEST(bad_requests_get_errors),
	TEST(random_commands_are_survived),
	{}
};
