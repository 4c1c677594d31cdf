// SPDX-License-Identifier: GPL-2.0-only
#include "monitor.h"

#include "reply.h"
#include "report.h"
#include "settings.h"

#define EDID_BLOCK		128
#define EDID_MAKER		8
#define EDID_STANDARD_TIMINGS	38
#define EDID_DESCRIPTORS	54
#define EDID_DESCRIPTOR_BYTES	18
#define EDID_NUM_EXTENSIONS	126
#define EDID_MAX_SIDE		4095
#define EDID_CLOCK_HZ		10000
#define EDID_TAG_NAME		0xfc
#define EDID_TAG_DUMMY		0x10
#define PIXELS_PER_MM		4

struct monitor {
	bool replugged;
	u32 width, height;
};

bool display_changed;
u64 display_changes;
static struct monitor monitors[VIRTIO_GPU_MAX_SCANOUTS];

u32 scanouts_claimed(void)
{
	return bound.num_scanouts == SETTING_AUTO ? bound.scanouts : bound.num_scanouts;
}

bool scanout_exists(u32 index)
{
	if (index < MIN(scanouts_claimed(), VIRTIO_GPU_MAX_SCANOUTS))
		return true;
	violation(RULE_DRIVER, "there is no scanout %u", index);
	return false;
}

static struct monitor monitor_at(u32 index)
{
	if (monitors[index].replugged || index >= bound.scanouts)
		return monitors[index];
	return (struct monitor){ .width = bound.width, .height = bound.height };
}

static void announce(void)
{
	display_changed = true;
	display_changes++;
	if (transport.notify_config)
		transport.notify_config();
}

void monitor_plug(u32 index, u32 width, u32 height)
{
	monitors[index] = (struct monitor){ true, width, height };
	announce();
}

void monitors_restore(void)
{
	bool changed = false;

	for (size_t i = 0; i < ARRAY_SIZE(monitors); i++)
		changed |= monitors[i].replugged;
	memset(monitors, 0, sizeof(monitors));
	if (changed)
		announce();
}

u32 cmd_get_display_info(struct request *request)
{
	struct virtio_gpu_resp_display_info *info;

	if (settings.display_info == DISPLAY_INFO_NEEDS_SCANOUT && !scanouts_claimed())
		return faults_die("this host has no display to tell of");
	info = reply_create(request, sizeof(*info));
	for (u32 i = 0; i < VIRTIO_GPU_MAX_SCANOUTS; i++) {
		struct monitor monitor = monitor_at(i);

		info->pmodes[i].r.width = monitor.width;
		info->pmodes[i].r.height = monitor.height;
		info->pmodes[i].enabled = !!monitor.width;
	}
	return VIRTIO_GPU_RESP_OK_DISPLAY_INFO;
}

/* Two 12-bit numbers: their low bytes, then both high parts. */
static void put_pair(u8 *at, u32 first, u32 second)
{
	at[0] = first;
	at[1] = second;
	at[2] = (first >> 8) << 4 | second >> 8;
}

static void put_timing(u8 *at, u32 width, u32 height)
{
	/* Totals in hundreds make the clock, and so the rate, exact. */
	u32 total_width = ALIGN(width + 48, 100), total_height = ALIGN(height + 16, 100);
	u64 clock = (u64)total_width * total_height * bound.refresh / EDID_CLOCK_HZ;

	if (!width || width > EDID_MAX_SIDE || height > EDID_MAX_SIDE || clock > UINT16_MAX)
		return;
	at[0] = clock;
	at[1] = clock >> 8;
	put_pair(at + 2, width, total_width - width);
	put_pair(at + 5, height, total_height - height);
	at[8] = 8;		/* horizontal front porch */
	at[9] = 32;		/* and sync */
	at[10] = 3 << 4 | 4;	/* the vertical ones */
	put_pair(at + 12, width / PIXELS_PER_MM, height / PIXELS_PER_MM);
	at[17] = 0x1a;		/* separate digital sync, +hsync */
}

static void make_edid(u8 *edid, u32 index)
{
	static const u8 start[] = {
		0x00, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x00,
		0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00,	/* maker, product, serial */
		0x01, 0x24, 0x01, 0x04,				/* made in 2026; EDID 1.4 */
		0xa5, 0x00, 0x00, 0x78, 0x06,			/* DisplayPort, 8 bits, sRGB */
		0xee, 0x91, 0xa3, 0x54, 0x4c, 0x99, 0x26, 0x0f, 0x50, 0x54,
		0x21, 0x08, 0x00,				/* 640, 800 and 1024 at 60 Hz */
		0xd1, 0xc0, 0x81, 0xc0,				/* 1920x1080, 1280x720 */
	};
	/* The maker is RHT or NPT. */
	static const struct {
		u8 maker_and_product[4];
		char name[13];
	} identities[] = {
		[IDENTITY_QEMU] = { { 0x49, 0x14, 0x34, 0x12 }, "Neptune test\n" },
		[IDENTITY_UNKNOWN] = { { 0x3a, 0x14, 0x01, 0x00 }, "Neptune test\n" },
		[IDENTITY_LIBKRUN] = { { 0x49, 0x14, 0x01, 0x00 }, "krun-display\n" },
	};
	typeof(*identities) *identity = &identities[bound.identity];
	struct monitor monitor = monitor_at(index);
	u8 *descriptor = edid + EDID_DESCRIPTORS;

	/* An unused standard timing is two ones. */
	memset(edid + EDID_STANDARD_TIMINGS, 1, EDID_DESCRIPTORS - EDID_STANDARD_TIMINGS);
	memcpy(edid, start, sizeof(start));
	memcpy(edid + EDID_MAKER, identity->maker_and_product, sizeof(identity->maker_and_product));
	edid[12] = index + 1;
	for (int i = 0; i < 4; i++)
		descriptor[i * EDID_DESCRIPTOR_BYTES + 3] = EDID_TAG_DUMMY;
	put_timing(descriptor, monitor.width, monitor.height);
	descriptor += EDID_DESCRIPTOR_BYTES;
	descriptor[3] = EDID_TAG_NAME;
	memcpy(descriptor + 5, identity->name, sizeof(identity->name));

	if (bound.edid == EDID_EXTENSIONS)
		edid[EDID_NUM_EXTENSIONS] = UINT8_MAX;
	for (int i = 0; i < EDID_BLOCK - 1; i++)
		edid[EDID_BLOCK - 1] -= edid[i];
}

u32 cmd_get_edid(struct request *request)
{
	u32 index = request->command->edid.scanout;
	struct virtio_gpu_resp_edid *reply;
	u64 state = bound.seed;

	if (!scanout_exists(index))
		return RESP_NO_SCANOUT;
	reply = reply_create(request, sizeof(*reply));
	reply->size = EDID_BLOCK;
	make_edid(reply->edid, index);

	switch (bound.edid) {
	case EDID_EMPTY:
		reply->size = 0;
		break;
	case EDID_HUGE:
		reply->size = UINT32_MAX;
		break;
	case EDID_CHECKSUM:
		reply->edid[EDID_BLOCK - 1]++;
		break;
	case EDID_NOISE:
		reply->size = sizeof(reply->edid);
		random_fill(&state, reply->edid, sizeof(reply->edid));
		break;
	}
	return VIRTIO_GPU_RESP_OK_EDID;
}
