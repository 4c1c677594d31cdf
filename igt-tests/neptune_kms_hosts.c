// SPDX-License-Identifier: GPL-2.0-only

#include "fault.h"
#include "kms.h"

IGT_TEST_DESCRIPTION("The display, on hosts that can do less than QEMU's GL device.");

#define CURSOR_SIZE	64
#define CURSOR_COLOUR	0x20c040
/* More than the cursor queue has room for. */
#define MANY_MOVES	600
#define FLIPS		6
#define BUFFERS		8

static const uint32_t bgr_formats[] = { DRM_FORMAT_XBGR8888, DRM_FORMAT_ABGR8888 };

/* The model of libkrun will do, and cannot be bound anew. */
static void assume_not_qemu(const char *settings)
{
	char all[256];

	host_require();
	snprintf(all, sizeof(all), "extension=off %s%s", settings,
		 host_get("value", "has identity=qemu") ? " identity=unknown" : "");
	host_assume(all);
}

static void test_blob_flips(int ring)
{
	struct head *head = head_open();
	struct fb fbs[] = {
		fb_create(head->kms, IMAGE_HOST_BLOB, 0), fb_create(head->kms, IMAGE_HOST_BLOB, 1),
	};
	struct host_log log;

	head_show(head, &fbs[0]);
	for (int i = 1; i <= FLIPS; i++) {
		head_flip(head, &fbs[i % 2]);
		assert_shows(head, i % 2);
	}

	log = host_log_read();
	igt_assert_eq(log.commands[host_log_find(&log, .type = VIRTIO_GPU_CMD_RESOURCE_FLUSH,
						 .resource = fbs[1].image.bo.resource)].ring, ring);
}

static drmModeModeInfo preferred_mode(const struct head *head)
{
	drmModeConnector *connector = drmModeGetConnector(head->kms->fd, head->connector);
	drmModeModeInfo preferred = {};
	int count = 0;

	igt_assert(connector);
	for (int i = 0; i < connector->count_modes; i++) {
		if (connector->modes[i].type & DRM_MODE_TYPE_PREFERRED) {
			preferred = connector->modes[i];
			count++;
		}
	}
	drmModeFreeConnector(connector);
	igt_assert_eq(count, 1);
	return preferred;
}

static void assert_paces(struct head *head, drmModeModeInfo mode, int hz)
{
	struct drm_neptune_layout layout = packed_layout(DRM_FORMAT_XRGB8888, 1024, 768);
	struct fb fb = fb_add(head->kms, image_of_kind(head->kms->fd, IMAGE_DUMB, layout));
	int64_t period = NSEC_PER_SEC / hz, measured;
	struct flip first, last;

	head->mode = mode;
	igt_assert_eq(head->mode.hdisplay, layout.width);
	igt_assert_eq(head->mode.vdisplay, layout.height);
	igt_assert_eq(drmModeSetCrtc(head->kms->fd, head->crtc, fb.id, 0, 0, &head->connector, 1,
				     &head->mode), 0);

	/* Load makes flips skip vblanks, but does not move the vblanks. */
	first = head_flip(head, &fb);
	for (int i = 0; i < FLIPS; i++)
		last = head_flip(head, &fb);
	igt_assert_lte(first.sequence + FLIPS, last.sequence);
	measured = (last.time_ns - first.time_ns) / (last.sequence - first.sequence);
	igt_assert_f(llabs(measured - period) < period / 50, "a frame takes %" PRId64 " ns\n",
		     measured);
	igt_assert_eq(head->mode.vrefresh, hz);
}

static void test_refresh(int hz)
{
	struct head *head = head_open();

	assert_paces(head, preferred_mode(head), hz);
}

/* KWin starts at the fastest rate of a size, and some programs take the largest mode. */
static void test_only_host_modes(void)
{
	struct head *head = head_open();
	drmModeConnector *connector = drmModeGetConnector(head->kms->fd, head->connector);

	igt_assert(connector);
	for (int i = 0; i < connector->count_modes; i++) {
		igt_assert_lte(connector->modes[i].hdisplay, 1920);
		igt_assert_lte(connector->modes[i].vrefresh, 60);
	}
	drmModeFreeConnector(connector);

	/* With it, mutter drops the saved scale and layout whenever the host's window changes. */
	igt_assert(!kms_has_property(head->kms, head->connector, "hotplug_mode_update"));
}

static void test_bgr(enum image_kind kind)
{
	struct head *head = head_open();
	int fd = kind == IMAGE_DUMB ? head->kms->fd : head->kms->render;

	for (size_t i = 0; i < ARRAY_SIZE(bgr_formats); i++) {
		struct image image = image_of_kind(fd, kind,
						   packed_layout(bgr_formats[i], WIDTH, HEIGHT));
		struct fb fb = fb_add(head->kms, image);

		image_paint(&image, 1);
		head_show(head, &fb);
		assert_shows(head, 1);

		image_paint(&image, 2);
		head_flip(head, &fb);
		assert_shows(head, 2);
	}
	kms_close(head->kms);
}

static void test_bgr_host_blob(void)
{
	struct head *head = head_open();
	struct fb shown = fb_create(head->kms, IMAGE_DUMB, 1);

	head_show(head, &shown);
	for (size_t i = 0; i < ARRAY_SIZE(bgr_formats); i++) {
		struct fb fb = fb_add(head->kms,
				      image_of_kind(head->kms->render, IMAGE_HOST_BLOB,
						    packed_layout(bgr_formats[i], WIDTH, HEIGHT)));

		head_set_fb(head, &fb, 0, 0);
		igt_assert_eq(__kms_commit(head->kms, DRM_MODE_ATOMIC_TEST_ONLY), -EINVAL);
	}
	assert_shows(head, 1);
}

static void test_bgr_texture(bool shown)
{
	struct drm_virtgpu_resource_create args = texture_args(WIDTH, HEIGHT);
	struct image image = { .layout = packed_layout(DRM_FORMAT_XBGR8888, WIDTH, HEIGHT) };
	struct head *head = head_open();
	struct fb fb;

	args.format = VIRTIO_GPU_FORMAT_R8G8B8X8_UNORM;
	assert_ioctl(head->kms->render, DRM_IOCTL_VIRTGPU_RESOURCE_CREATE, &args, 0);
	image.bo = (struct bo){ head->kms->render, args.bo_handle, args.res_handle, args.size };
	igt_assert_eq(__fb_add(head->kms, &image, &fb), shown ? 0 : -EINVAL);
	if (!shown)
		return;

	image_draw(&image, 1);
	head_show(head, &fb);
	assert_shows(head, 1);
}

static void test_dropped_offset(void)
{
	const struct drm_mode_rect clip = { 70, 40, 101, 53 };
	drmModeClip dirty = { clip.x1, clip.y1, clip.x2, clip.y2 };
	struct drm_neptune_layout layout = packed_layout(DRM_FORMAT_XRGB8888, WIDTH, HEIGHT);
	struct head *head = head_open();
	struct fb fbs[] = {
		fb_create(head->kms, IMAGE_DUMB, 1), fb_create(head->kms, IMAGE_DUMB, 1),
	};
	struct fb inset;

	head_show(head, &fbs[0]);
	for (int i = 1; i <= FLIPS; i++) {
		kms_set_blob(head->kms, head->primary, "FB_DAMAGE_CLIPS", &clip, sizeof(clip));
		head_flip(head, &fbs[i % 2]);
		assert_shows(head, 1);
	}

	image_paint(&fbs[FLIPS % 2].image, 2);
	igt_assert_eq(drmModeDirtyFB(head->kms->fd, fbs[FLIPS % 2].id, &dirty, 1), 0);
	wait_until(head_pixel(head, clip.x1, clip.y1) == test_picture(2, clip.x1, clip.y1));

	layout.offsets[0] = 20;
	inset = fb_add(head->kms, image_of_kind(head->kms->fd, IMAGE_DUMB, layout));
	image_paint(&inset.image, 3);
	head_flip(head, &inset);
	assert_shows(head, 3);
}

/* What GBM makes of GBM_BO_USE_CURSOR on virgl. */
static struct fb texture_cursor(struct kms *kms)
{
	struct drm_virtgpu_resource_create args = texture_args(CURSOR_SIZE, CURSOR_SIZE);
	struct image image = {
		.layout = packed_layout(DRM_FORMAT_ARGB8888, CURSOR_SIZE, CURSOR_SIZE),
	};

	args.format = VIRTIO_GPU_FORMAT_B8G8R8A8_UNORM;
	assert_ioctl(kms->fd, DRM_IOCTL_VIRTGPU_RESOURCE_CREATE, &args, 0);
	image.bo = (struct bo){ kms->fd, args.bo_handle, args.res_handle, args.size };
	image_paint(&image, 3);
	igt_assert_eq(__bo_transfer(&image.bo, DRM_IOCTL_VIRTGPU_TRANSFER_TO_HOST, CURSOR_SIZE,
				    CURSOR_SIZE), 0);
	return fb_add(kms, image);
}

static void test_unserved_cursor(void)
{
	struct head *head = head_open();
	struct fb fb = fb_create(head->kms, IMAGE_DUMB, 1);
	int64_t resets = host_counter("resets"), reads = host_counter("transfer_from_host_3d");

	/* The cursor that the host never answers for. */
	subtest_allow_leftovers();
	neptune_set_param("job_timeout_ms", SHORT_TIMEOUT_MS);
	head_show(head, &fb);
	for (int shape = 0; shape < 2; shape++) {
		struct fb cursor = texture_cursor(head->kms);

		head_set_cursor(head, &cursor, 0, 0);
		igt_assert_eq(__kms_commit(head->kms, 0), 0);
		for (int i = 0; i < MANY_MOVES; i++)
			igt_assert(!drmModeMoveCursor(head->kms->fd, head->crtc, i % WIDTH, 0));
		igt_assert_eq(host_counter("transfer_from_host_3d"), reads);
	}

	/* Time for the watchdog to take the silence for a hang, if it would. */
	usleep(5 * SHORT_TIMEOUT_MS * USEC_PER_MSEC);
	image_paint(&fb.image, 2);
	head_flip(head, &fb);
	assert_shows(head, 2);
	igt_assert_eq(host_counter("resets"), resets);
}

/* Such a framebuffer has no resource of its own. */
static void test_hidden_shadow(void)
{
	struct head *head = head_open();
	struct fb fb = fb_create(head->kms, IMAGE_DUMB, 1);
	struct drm_neptune_layout layout = fb.image.layout;
	struct gate gate = gate_create();

	head_show(head, &fb);
	layout.format = DRM_FORMAT_XBGR8888;
	fb = fb_add(head->kms, image_of_kind(head->kms->fd, IMAGE_DUMB, layout));
	head_set_fb(head, &fb, 0, 0);
	kms_set(head->kms, head->primary, "CRTC_X", layout.width);
	kms_set(head->kms, head->primary, "IN_FENCE_FD", gate.fence);
	kms_commit_flip(head->kms, 0);
	gate_open(&gate);
	kms_wait_flip(head->kms);
	igt_assert_eq(head_get(head, "enabled"), 0);
}

static void test_no_aliases(void)
{
	struct drm_neptune_layout layout =
		packed_layout(DRM_FORMAT_ARGB8888, CURSOR_SIZE, CURSOR_SIZE);
	struct head *head = head_open();
	struct kms *kms = head->kms;
	struct fb fb = fb_create(kms, IMAGE_DUMB, 1), texture = texture_cursor(kms);
	struct fb dumb = fb_add(kms, image_of_kind(kms->fd, IMAGE_DUMB, layout));
	int64_t reads = host_counter("transfer_from_host_3d");

	head_show(head, &fb);
	fill_words(bo_map(&dumb.image.bo), dumb.image.bo.size, 0xff000000 | CURSOR_COLOUR);
	head_set_cursor(head, &dumb, 0, 0);
	kms_commit(kms);
	wait_until(head_pixel(head, 1, 1) == CURSOR_COLOUR);
	igt_assert_eq(head_get(head, "cursor"), dumb.image.bo.resource);

	head_set_cursor(head, &texture, 0, 0);
	kms_commit(kms);
	wait_until(head_get(head, "cursor") == texture.image.bo.resource);
	igt_assert_eq(host_counter("transfer_from_host_3d"), reads);
}

static bool is_replaced(const struct fb *fb)
{
	return hostctl_get("kept", "resource %u", fb->image.bo.resource) == 0;
}

static void test_kept_across_reset(enum image_kind kind)
{
	struct head *head = head_open();
	struct fb shown = fb_create(head->kms, kind, 1), spare = fb_create(head->kms, kind, 2);

	head_show(head, &shown);
	for (uint32_t seed = 3; seed < 5; seed++) {
		int64_t refusals = host_counter("errors");

		image_paint(&shown.image, seed);
		neptune_reset();
		/* A kept resource has the right pixels too, and goes dark as it is replaced. */
		wait_until(is_replaced(&shown) && is_replaced(&spare));
		wait_until(head_shows(head, seed));
		igt_assert_lt(refusals, host_counter("errors"));
	}
	head_flip(head, &spare);
	wait_until(head_shows(head, 2));
}

static void test_kept_across_bind(void)
{
	int64_t refusals = host_counter("errors");

	for (int round = 0; round < 2; round++) {
		struct head *head;

		neptune_rebind();
		head = head_open();
		for (int i = 0; i < BUFFERS; i++) {
			struct fb fb = fb_create(head->kms, IMAGE_DUMB, i);

			head_show(head, &fb);
			assert_shows(head, i);
		}
	}
	igt_assert_eq(host_counter("errors"), refusals);
}

int igt_main()
{
	static enum image_kind kind;

	igt_describe("Host blobs flip on a host that never answers a fence without a ring.");
	neptune_subtest("flip-without-virgl") {
		host_assume("extension=off ringless=virgl virgl=0");
		test_blob_flips(HOSTCTL_UNFENCED);
	}

	igt_describe("On QEMU, their flush has a fence that says when the old one is free.");
	neptune_subtest("flip-with-virgl") {
		host_assume("extension=off ringless=virgl virgl=1 identity=qemu");
		test_blob_flips(HOSTCTL_RINGLESS);
	}

	igt_describe("An unknown host gets no such fence, as with the in-tree driver.");
	neptune_subtest("flip-on-unknown-host") {
		assume_not_qemu("virgl=1");
		test_blob_flips(HOSTCTL_UNFENCED);
	}

	igt_describe("If the EDID prefers 17 Hz, a 60 Hz mode is preferred and paces flips.");
	neptune_subtest("slow-edid") {
		rebind_with("mode=1024x768 refresh=17");
		test_refresh(60);
	}

	igt_describe("An EDID that prefers 30 Hz is believed.");
	neptune_subtest("usual-edid") {
		rebind_with("mode=1024x768 refresh=30");
		test_refresh(30);
	}

	igt_describe("So is one that prefers 120 Hz, and flips are paced at that rate.");
	neptune_subtest("fast-modes") {
		rebind_with("mode=1024x768 refresh=120");
		test_refresh(120);
	}

	igt_describe("No mode is larger or faster than those of the host's EDID.");
	neptune_subtest("only-host-modes") {
		host_assume("mode=1024x768 refresh=60");
		test_only_host_modes();
	}

	igt_describe("Damage and offsets look right on a host that drops a transfer's offset.");
	neptune_subtest("dropped-offset") {
		assume_not_qemu("virgl=1");
		host_do("set offset_2d=dropped");
		test_dropped_offset();
	}

	igt_describe("XBGR and ABGR in guest pages look right on a host that lacks them.");
	neptune_subtest("bgr-guest-pages") {
		host_assume("extension=off bgr_2d=swapped blob_scanout=no-xbgr");
		for (kind = 0; kind < NUM_IMAGE_KINDS; kind++)
			if (kind != IMAGE_HOST_BLOB)
				test_bgr(kind);
	}

	igt_describe("As host blobs they fail the test commit, since nobody vouches for them.");
	neptune_subtest("bgr-host-blob") {
		host_assume("extension=off");
		test_bgr_host_blob();
	}

	igt_describe("As textures they fail ADDFB2 on an unknown host, which may swap colours.");
	neptune_subtest("bgr-texture") {
		assume_not_qemu("virgl=1");
		host_do("set bgr_3d=swapped");
		test_bgr_texture(false);
	}

	igt_describe("QEMU shows them.");
	neptune_subtest("bgr-texture-on-qemu") {
		host_assume("extension=off identity=qemu");
		test_bgr_texture(true);
	}

	igt_describe("A texture as a cursor harms no host that has neither cursors nor read-back.");
	neptune_subtest("unserved-cursor") {
		assume_not_qemu("virgl=1 cursor_queue=0 readback=fatal");
		test_unserved_cursor();
	}

	igt_describe("A picture that needs a shadow can be flipped off the screen, with a fence.");
	neptune_subtest("hidden-shadow") {
		assume_not_qemu("virgl=1");
		test_hidden_shadow();
	}

	igt_describe("An unknown host gets a cursor's own resource, and is not asked to read it.");
	neptune_subtest("cursor-on-unknown-host") {
		assume_not_qemu("virgl=1");
		test_no_aliases();
	}

	for (kind = IMAGE_DUMB; kind <= IMAGE_GUEST_BLOB; kind++) {
		igt_describe("The picture comes back on a host that keeps resources at a reset.");
		neptune_subtest_f("kept-across-reset-%s", image_kind_names[kind]) {
			rebind_with("reset=keep");
			test_kept_across_reset(kind);
		}
	}

	igt_describe("After a new bind, no buffer gets the id of one that such a host has kept.");
	neptune_subtest("kept-across-bind") {
		rebind_with("reset=keep");
		test_kept_across_bind();
	}
}
