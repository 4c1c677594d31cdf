// SPDX-License-Identifier: GPL-2.0-only
#include <linux/netlink.h>
#include <sys/socket.h>

#include "kms.h"

IGT_TEST_DESCRIPTION("Several scanouts, their EDIDs, and hotplug.");

#define KERNEL_UEVENTS	1
#define EDID_BLOCK_SIZE	128
#define EDID_FILE	"neptune-edid.bin"
#define EDID_FIRMWARE	"/sys/module/drm/parameters/edid_firmware"
#define FIRMWARE_PATH	"/sys/module/firmware_class/parameters/path"

static int watch_uevents(void)
{
	struct sockaddr_nl address = { .nl_family = AF_NETLINK, .nl_groups = KERNEL_UEVENTS };
	int uevents = socket(AF_NETLINK, SOCK_DGRAM | SOCK_NONBLOCK, NETLINK_KOBJECT_UEVENT);

	igt_assert_fd(uevents);
	igt_assert_eq(bind(uevents, (struct sockaddr *)&address, sizeof(address)), 0);
	return uevents;
}

static bool saw_hotplug(int uevents)
{
	static const char wanted[] = "HOTPLUG=1";
	char event[4096];
	ssize_t size;

	while ((size = read(uevents, event, sizeof(event))) > 0)
		if (memmem(event, size, wanted, sizeof(wanted)))
			return true;
	return false;
}

/* The preferred mode, or all zero if the connector is disconnected. */
static drmModeModeInfo probe(const struct head *head)
{
	drmModeConnector *connector = drmModeGetConnector(head->kms->fd, head->connector);
	drmModeModeInfo mode = {};

	igt_assert(connector);
	if (connector->connection == DRM_MODE_CONNECTED) {
		igt_assert(connector->count_modes);
		mode = connector->modes[0];
		igt_assert(mode.type & DRM_MODE_TYPE_PREFERRED);
	}
	drmModeFreeConnector(connector);
	return mode;
}

static void assert_prefers(const struct head *head, int width, int height)
{
	drmModeModeInfo mode = probe(head);

	igt_assert_eq(mode.hdisplay, width);
	igt_assert_eq(mode.vdisplay, height);
}

/* Sets the mode that the connector asks for, as a compositor would. */
static void show_preferred(struct head *head, uint32_t seed)
{
	drmModeModeInfo mode = probe(head);
	struct drm_neptune_layout layout =
		packed_layout(DRM_FORMAT_XRGB8888, mode.hdisplay, mode.vdisplay);
	struct fb fb = fb_add(head->kms, image_of_kind(head->kms->fd, IMAGE_DUMB, layout));

	image_paint(&fb.image, seed);
	igt_assert_eq(drmModeSetCrtc(head->kms->fd, head->crtc, fb.id, 0, 0, &head->connector, 1,
				     &mode), 0);
	head->mode = mode;
	wait_until(head_shows(head, seed));
}

static void test_every_scanout(void)
{
	struct kms *kms;

	rebind_with("scanouts=16");
	kms = kms_open();
	igt_assert_eq(kms->num_heads, MAX_HEADS);
	igt_assert_eq(neptune_device(kms->fd).num_scanouts, MAX_HEADS);

	for (int i = 0; i < MAX_HEADS; i++) {
		struct fb fb = fb_create(kms, IMAGE_DUMB, i);

		assert_prefers(&kms->heads[i], WIDTH, HEIGHT);
		head_set_mode(&kms->heads[i], WIDTH, HEIGHT, DEFAULT_HZ);
		head_set_fb(&kms->heads[i], &fb, 0, 0);
	}
	kms_commit(kms);
	for (int i = 0; i < MAX_HEADS; i++)
		assert_shows(&kms->heads[i], i);
}

static void test_edid(void)
{
	static const uint8_t magic[] = { 0, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0 };
	drmModePropertyBlobRes *edid;
	struct head *head;

	rebind_with("mode=808x606 refresh=144");
	head = head_open();
	assert_prefers(head, 808, 606);
	igt_assert_eq(probe(head).vrefresh, 144);

	edid = kms_get_blob(head->kms, head->connector, "EDID");
	igt_assert_lte(EDID_BLOCK_SIZE, edid->length);
	igt_assert(!memcmp(edid->data, magic, sizeof(magic)));
}

static void write_file(const char *path, const void *data, size_t size)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644);

	igt_assert_fd(fd);
	igt_assert_eq(write(fd, data, size), size);
	close(fd);
}

static void forget_firmware(void *unused)
{
	write_file(EDID_FIRMWARE, "", 1);
	write_file(FIRMWARE_PATH, "", 1);
	unlink("/tmp/" EDID_FILE);
}

/* Leaves a host whose own EDID is as @settings say, and returns one that prefers 808x606. */
static drmModePropertyBlobRes *borrow_edid(const char *settings)
{
	drmModePropertyBlobRes *edid;
	struct head *head;

	rebind_with("mode=808x606");
	head = head_open();
	probe(head);
	edid = kms_get_blob(head->kms, head->connector, "EDID");
	kms_close(head->kms);
	rebind_with(settings);
	return edid;
}

static void test_edid_override(const char *settings)
{
	drmModePropertyBlobRes *edid = borrow_edid(settings);
	struct head *head = head_open();
	drmModeConnector *connector = drmModeGetConnector(head->kms->fd, head->connector);
	char name[64];
	int override;

	igt_assert(connector);
	snprintf(name, sizeof(name), "Virtual-%u/edid_override", connector->connector_type_id);
	drmModeFreeConnector(connector);
	override = __kms_debugfs_open(head->kms, name, O_WRONLY);
	igt_assert_fd(override);

	igt_assert_eq(write(override, edid->data, edid->length), edid->length);
	assert_prefers(head, 808, 606);
	igt_assert_eq(write(override, "reset", 5), 5);
	assert_prefers(head, WIDTH, HEIGHT);
}

static void test_edid_firmware(void)
{
	drmModePropertyBlobRes *edid = borrow_edid("edid=good");

	subtest_defer(forget_firmware, NULL);
	write_file("/tmp/" EDID_FILE, edid->data, edid->length);
	write_file(FIRMWARE_PATH, "/tmp", strlen("/tmp"));
	write_file(EDID_FIRMWARE, EDID_FILE, strlen(EDID_FILE));
	assert_prefers(head_open(), 808, 606);
}

static void test_no_edid(void)
{
	drmModeConnector *connector;
	struct head *head;

	rebind_with("mode=960x480 edid=empty");
	head = head_open();
	assert_prefers(head, 960, 480);
	connector = drmModeGetConnector(head->kms->fd, head->connector);
	igt_assert(connector);
	igt_assert_eq(connector->mmWidth, 254);
	igt_assert_eq(connector->mmHeight, 127);
	drmModeFreeConnector(connector);
}

static void test_resize(void)
{
	static const struct {
		int width, height;
	} sizes[] = { { 640, 400 }, { 501, 333 } };
	struct head *head = head_open();
	int uevents = watch_uevents();

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		host_do("display 0 %d %d", sizes[i].width, sizes[i].height);
		wait_until(saw_hotplug(uevents) && probe(head).hdisplay == sizes[i].width);
		assert_prefers(head, sizes[i].width, sizes[i].height);
		show_preferred(head, i);
	}
}

static void test_unplug(void)
{
	struct head *head = head_open();
	int uevents = watch_uevents();

	host_do("display 0 off");
	wait_until(saw_hotplug(uevents) && !probe(head).hdisplay);

	host_do("display 0 %d %d", WIDTH, HEIGHT);
	wait_until(saw_hotplug(uevents) && probe(head).hdisplay == WIDTH);
	show_preferred(head, 1);
}

static void test_resize_while_flipping(void)
{
	const int width = 400, height = 300;
	struct head *head = head_open();
	struct fb fbs[] = {
		fb_create(head->kms, IMAGE_HOST_BLOB, 0),
		fb_create(head->kms, IMAGE_DUMB, 1),
	};
	int64_t deadline = deadline_in(PATIENCE_MS);
	int uevents = watch_uevents();
	int next = 0;

	head_show(head, &fbs[1]);

	/* The resize comes while the host sits on a flip. */
	host_do("set pace=hold");
	head_start_flip(head, &fbs[0]);
	host_wait_counter("flushes", 1);
	host_do("display 0 %d %d", width, height);
	host_do("set pace=0");
	host_do("present");
	kms_wait_flip(head->kms);

	do {
		igt_assert_f(now_ns() < deadline, "no hotplug event\n");
		next ^= 1;
		head_flip(head, &fbs[next]);
		assert_shows(head, next);
	} while (!saw_hotplug(uevents) || probe(head).hdisplay != width);

	head_start_flip(head, &fbs[!next]);
	show_preferred(head, 2);
	kms_wait_flip(head->kms);
	igt_assert_eq(head_get(head, "height"), height);
}

static void test_two_heads(void)
{
	struct head *left, *right;
	struct fb fbs[3], wide;
	struct kms *kms;

	rebind_with("scanouts=2");
	kms = kms_open();
	left = &kms->heads[0];
	right = &kms->heads[1];
	for (size_t i = 0; i < ARRAY_SIZE(fbs); i++)
		fbs[i] = fb_create(kms, i, i);
	head_show(left, &fbs[0]);
	head_show_at(right, &fbs[1], 144);

	igt_assert_eq(head_flip(right, &fbs[2]).crtc, right->crtc);
	assert_shows(left, 0);
	assert_shows(right, 2);

	/* One commit swaps them, and each head has its event. */
	kms_set(kms, left->primary, "FB_ID", fbs[2].id);
	head_start_flip(right, &fbs[0]);
	igt_assert_eq(kms_wait_flip(kms).crtc ^ kms_wait_flip(kms).crtc, left->crtc ^ right->crtc);
	assert_shows(left, 2);
	assert_shows(right, 0);

	/* One framebuffer spans both. */
	wide = fb_add(kms, image_of_kind(kms->fd, IMAGE_DUMB,
					 packed_layout(DRM_FORMAT_XRGB8888, 2 * WIDTH, HEIGHT)));
	image_paint_at(&wide.image, 3, WIDTH, 0);
	head_set_fb(left, &wide, 0, 0);
	head_set_fb(right, &wide, WIDTH, 0);
	kms_commit(kms);
	igt_assert_eq_u32(head_pixel(left, WIDTH - 1, 7), test_picture(3, -1, 7));
	assert_shows(right, 3);

	head_set_off(left);
	kms_commit(kms);
	wait_until(!head_get(left, "enabled"));
	assert_shows(right, 3);
}

int igt_main()
{
	igt_describe("Sixteen scanouts each show their own picture.");
	neptune_subtest("every-scanout")
		test_every_scanout();

	igt_describe("The host's EDID reaches userspace and gives the preferred mode and rate.");
	neptune_subtest("edid")
		test_edid();

	igt_describe("An EDID written to debugfs replaces the host's, until it is reset.");
	neptune_subtest("edid-override")
		test_edid_override("edid=good");

	igt_describe("The same on a host that has no EDID.");
	neptune_subtest("edid-override-without-edid")
		test_edid_override("edid=empty");

	igt_describe("So does the file that drm.edid_firmware names.");
	neptune_subtest("edid-firmware")
		test_edid_firmware();

	igt_describe("Without an EDID, the host's size is preferred, at 96 pixels to the inch.");
	neptune_subtest("no-edid")
		test_no_edid();

	igt_describe("Two heads flip apart and together, share a framebuffer, and go off alone.");
	neptune_subtest("two-heads")
		test_two_heads();

	igt_describe("A resize on the host gives a uevent and a new preferred mode that works.");
	neptune_subtest("resize")
		test_resize();

	igt_describe("A display can be unplugged and plugged in again.");
	neptune_subtest("unplug")
		test_unplug();

	igt_describe("Flips keep their events and their pictures across a resize.");
	neptune_subtest("resize-while-flipping")
		test_resize_while_flipping();
}
