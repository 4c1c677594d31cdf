// SPDX-License-Identifier: GPL-2.0-only
#include <poll.h>

#include "cpu.h"
#include "kms.h"

IGT_TEST_DESCRIPTION("Vblanks, the fences and events of flips, CRCs and the panic screen.");

#define GATE	1
#define WHITE	0xffffff

/* Seeds, and indices into a scene's framebuffers. */
enum { OLD, NEW };

struct scene {
	struct kms *kms;
	struct head *head;
	struct fb fbs[2];
};

static struct scene scene_create(enum image_kind kind, uint32_t hz)
{
	struct head *head = head_open();
	struct scene scene = {
		.kms = head->kms,
		.head = head,
		.fbs = { fb_create(head->kms, kind, OLD), fb_create(head->kms, kind, NEW) },
	};

	head_show_at(head, &scene.fbs[OLD], hz);
	return scene;
}

struct vblank {
	uint32_t sequence;
	int64_t time_ns;
};

static struct vblank wait_vblanks(const struct kms *kms, uint32_t count)
{
	drmVBlank args = { .request = { .type = DRM_VBLANK_RELATIVE, .sequence = count } };

	igt_assert_eq(drmWaitVBlank(kms->fd, &args), 0);
	return (struct vblank){
		args.reply.sequence,
		args.reply.tval_sec * NSEC_PER_SEC + args.reply.tval_usec * 1000,
	};
}

/* Load can make the test or the timer late, but count and time still have to agree. */
static void assert_vblank_rate(const struct kms *kms, uint32_t hz)
{
	int64_t period = NSEC_PER_SEC / hz, before = now_ns();
	struct vblank first = wait_vblanks(kms, 1);

	for (int i = 0; i < 3; i++) {
		struct vblank last = wait_vblanks(kms, 4);
		uint32_t frames = last.sequence - first.sequence;
		int64_t measured = (last.time_ns - first.time_ns) / frames;

		igt_assert(last.time_ns > before && last.time_ns < now_ns() + period);
		igt_assert_f(llabs(measured - period) < period / 100,
			     "a frame at %u Hz takes %" PRId64 " ns\n", hz, measured);
		first = last;
	}
}

static void test_vblank_rate(void)
{
	static const uint32_t rates[] = { 60, 144, 50 };
	struct head *head = head_open();
	struct fb fb = fb_create(head->kms, IMAGE_DUMB, OLD);

	for (size_t i = 0; i < ARRAY_SIZE(rates); i++) {
		head_show_at(head, &fb, rates[i]);
		assert_vblank_rate(head->kms, rates[i]);
	}
}

static void test_flip_per_vblank(void)
{
	struct scene scene = scene_create(IMAGE_HOST_BLOB, 144);
	struct flip last = head_flip(scene.head, &scene.fbs[NEW]);

	for (int i = 0; i < 20; i++) {
		struct flip flip = head_flip(scene.head, &scene.fbs[i % 2]);

		igt_assert_lt(last.sequence, flip.sequence);
		last = flip;
	}
}

/* KWin names its unused planes in each commit, and stops drawing if one gets EBUSY. */
static void test_commit_at_event(void)
{
	struct scene scene = scene_create(IMAGE_HOST_BLOB, DEFAULT_HZ);

	preempt_workers();
	/* The event of a CRTC that goes off comes from the commit's worker, with no wait. */
	for (int i = 0; i < 10; i++) {
		kms_set(scene.kms, scene.head->crtc, "ACTIVE", i % 2);
		kms_set(scene.kms, scene.head->cursor, "FB_ID", 0);
		kms_commit_flip(scene.kms, DRM_MODE_ATOMIC_ALLOW_MODESET);
		kms_wait_flip(scene.kms);
	}
	assert_shows(scene.head, OLD);
}

/* The flip to NEW has been accepted, and vblanks pass, but it does not happen. */
static void assert_flip_pending(const struct scene *scene, int out_fence)
{
	wait_vblanks(scene->kms, 3);
	igt_assert(!kms_has_event(scene->kms));
	igt_assert(fence_pending(out_fence));
	assert_shows(scene->head, OLD);
}

static void finish_flip(const struct scene *scene, int out_fence, uint32_t seed)
{
	fence_finish(out_fence);
	assert_shows(scene->head, seed);
	kms_wait_flip(scene->kms);
}

static void test_render_fence(bool implicit)
{
	const uint32_t rendered = 7;
	struct scene scene = scene_create(IMAGE_HOST_BLOB, DEFAULT_HZ);
	const struct image *image = &scene.fbs[NEW].image;
	struct job job = gated_job(0, GATE);
	int in_fence, out_fence;

	job_draw(&job, image, PICTURE, rendered);
	if (implicit)
		job_write(&job, &image->bo);
	in_fence = job_submit_fenced(image->bo.fd, &job);
	if (!implicit)
		kms_set(scene.kms, scene.head->primary, "IN_FENCE_FD", in_fence);

	head_want_out_fence(scene.head, &out_fence);
	head_start_flip(scene.head, &scene.fbs[NEW]);
	assert_flip_pending(&scene, out_fence);

	kms_set(scene.kms, scene.head->primary, "FB_ID", scene.fbs[OLD].id);
	igt_assert_eq(__kms_commit(scene.kms, DRM_MODE_ATOMIC_NONBLOCK), -EBUSY);

	host_do("open %d", GATE);
	finish_flip(&scene, out_fence, rendered);
}

static void test_foreign_fence(void)
{
	struct scene scene = scene_create(IMAGE_DUMB, DEFAULT_HZ);
	struct gate gate = gate_create();
	int out_fence;

	kms_set(scene.kms, scene.head->primary, "IN_FENCE_FD", gate.fence);
	head_want_out_fence(scene.head, &out_fence);
	head_start_flip(scene.head, &scene.fbs[NEW]);
	assert_flip_pending(&scene, out_fence);

	/* A copy that was made before the fence signalled would miss this. */
	image_paint(&scene.fbs[NEW].image, 7);
	gate_open(&gate);
	finish_flip(&scene, out_fence, 7);
}

static void test_reader_does_not_block(void)
{
	struct scene scene = scene_create(IMAGE_HOST_BLOB, DEFAULT_HZ);
	const struct bo *bo = &scene.fbs[NEW].image.bo;
	struct job job = gated_job(0, GATE);
	int reader;

	job_read(&job, bo);
	reader = job_submit_fenced(bo->fd, &job);
	head_flip(scene.head, &scene.fbs[NEW]);
	assert_shows(scene.head, NEW);
	igt_assert(fence_pending(reader));
}

static void test_release(unsigned int hold_ms)
{
	struct scene scene = scene_create(IMAGE_HOST_BLOB, DEFAULT_HZ);
	int out_fence;

	host_do("set pace=hold");
	head_want_out_fence(scene.head, &out_fence);
	head_start_flip(scene.head, &scene.fbs[NEW]);
	host_wait_counter("flushes", 1);
	usleep(hold_ms * USEC_PER_MSEC);
	assert_flip_pending(&scene, out_fence);

	host_do("present");
	finish_flip(&scene, out_fence, NEW);
	host_do("set pace=0");
}

static void test_closed_while_shown(void)
{
	struct scene scene = scene_create(IMAGE_GUEST_BLOB, DEFAULT_HZ);
	const struct fb *old = &scene.fbs[OLD];
	struct bo imported = bo_share(&old->image.bo, scene.kms->fd);

	host_do("set pace=hold");
	head_start_flip(scene.head, &scene.fbs[NEW]);
	host_wait_counter("flushes", 1);
	igt_assert_eq(drmModeCloseFB(scene.kms->fd, old->id), 0);
	bo_close(&imported);
	bo_close(&old->image.bo);

	/* Longer than a commit waits for the host. */
	sleep(1);
	igt_assert(host_has_resource(imported.resource));
	assert_shows(scene.head, OLD);

	host_do("set pace=0");
	host_do("present");
	kms_wait_flip(scene.kms);
	wait_until(!host_has_resource(imported.resource));
}

/* Load may make a few frames late. A driver that halves the rate makes them all so. */
static void test_paced_host(void)
{
	const uint32_t hz = 10;
	struct scene scene = scene_create(IMAGE_HOST_BLOB, hz);
	struct hostctl_frame frames[21];
	const int count = ARRAY_SIZE(frames);
	int late = 0;

	host_do("set pace=%u", hz);
	host_do("clear");
	for (int i = 0; i < count; i++)
		head_flip(scene.head, &scene.fbs[!(i % 2)]);
	igt_assert_eq(hostctl_frames(frames, count), count);

	for (int i = 1; i < count; i++)
		late += (frames[i].time_us - frames[i - 1].time_us) * hz > 1500000;
	igt_assert_f(late <= count / 4, "%d of %d frames missed a refresh\n", late, count - 1);
}

static struct flip flip_async(const struct scene *scene, int which, bool atomic)
{
	uint32_t fb = scene->fbs[which].id;

	if (atomic) {
		kms_set(scene->kms, scene->head->primary, "FB_ID", fb);
		kms_commit_flip(scene->kms, DRM_MODE_PAGE_FLIP_ASYNC);
	} else {
		igt_assert_eq(drmModePageFlip(scene->kms->fd, scene->head->crtc, fb,
					      DRM_MODE_PAGE_FLIP_ASYNC | DRM_MODE_PAGE_FLIP_EVENT,
					      NULL), 0);
	}
	return kms_wait_flip(scene->kms);
}

static void test_async(bool atomic)
{
	struct scene scene = scene_create(IMAGE_HOST_BLOB, 4);
	const int count = 16;
	uint32_t before;

	igt_assert(kms_cap(scene.kms, atomic ? DRM_CAP_ATOMIC_ASYNC_PAGE_FLIP :
					       DRM_CAP_ASYNC_PAGE_FLIP));

	/* If even one of the two buffers waited for its vblank, this would take too many. */
	before = wait_vblanks(scene.kms, 1).sequence;
	for (int i = 0; i < count; i++)
		flip_async(&scene, i % 2 ? NEW : OLD, atomic);
	igt_assert_lt(wait_vblanks(scene.kms, 0).sequence - before, count / 2 - 1);
	assert_shows(scene.head, NEW);
}

static void test_idle(void)
{
	struct scene scene = scene_create(IMAGE_HOST_BLOB, DEFAULT_HZ);
	int64_t commands;

	head_flip(scene.head, &scene.fbs[NEW]);
	neptune_wait_counter("timers", 0);
	commands = host_counter("commands");
	wait_vblanks(scene.kms, 3);
	igt_assert_eq(host_counter("commands") - commands, 0);
}

static int __crc_open(const struct kms *kms)
{
	int control = __kms_debugfs_open(kms, "crtc-0/crc/control", O_WRONLY);

	if (control < 0)
		return control;
	if (write(control, "auto", strlen("auto")) < 0)
		return -errno;
	return __kms_debugfs_open(kms, "crtc-0/crc/data", O_RDONLY | O_NONBLOCK);
}

struct crc {
	uint32_t frame, value;
};

static struct crc crc_read(int data)
{
	struct pollfd readable = { .fd = data, .events = POLLIN };
	char line[64] = "", *rest;
	struct crc crc;

	igt_assert_f(poll(&readable, 1, PATIENCE_MS) == 1, "no CRC\n");
	igt_assert_lt(0, read(data, line, sizeof(line) - 1));
	crc.frame = strtoul(line, &rest, 16);
	crc.value = strtoul(rest, NULL, 16);
	return crc;
}

static uint32_t crc_after(int data, struct flip flip)
{
	struct crc crc;

	do
		crc = crc_read(data);
	while (crc.frame <= flip.sequence);
	return crc.value;
}

static void test_crc(void)
{
	struct scene scene = scene_create(IMAGE_DUMB, DEFAULT_HZ);
	struct fb tiled = fb_add(scene.kms, image_create(scene.kms->render, DRM_NEPTUNE_BO_HOST,
							 DRM_FORMAT_XBGR8888,
							 I915_FORMAT_MOD_4_TILED));
	uint32_t old = testdev_picture_sum(PICTURE, OLD, WIDTH, HEIGHT);
	uint32_t new = testdev_picture_sum(PICTURE, NEW, WIDTH, HEIGHT);
	int data = __crc_open(scene.kms);
	struct crc first;

	igt_assert(neptune_device(scene.kms->fd).features & DRM_NEPTUNE_FEATURE_CRC);
	igt_assert_fd(data);
	first = crc_read(data);
	igt_assert_eq_u32(first.value, old);
	igt_assert_lt(first.frame, crc_read(data).frame);

	igt_assert_eq_u32(crc_after(data, head_flip(scene.head, &scene.fbs[NEW])), new);
	image_draw(&tiled.image, OLD);
	igt_assert_eq_u32(crc_after(data, head_flip(scene.head, &tiled)), old);
}

static void test_no_crc(void)
{
	int64_t asked;
	struct scene scene;

	rebind_with("extension=no-crc");
	asked = host_counter("get_crc");
	scene = scene_create(IMAGE_DUMB, DEFAULT_HZ);
	igt_assert(!(neptune_device(scene.kms->fd).features & DRM_NEPTUNE_FEATURE_CRC));
	igt_assert_lt(__crc_open(scene.kms), 0);
	igt_assert_eq(host_counter("get_crc") - asked, 0);
}

/* White text on black, in the middle. */
static bool shows_panic(const struct head *head)
{
	if (head_pixel(head, WIDTH - 1, HEIGHT - 1) || head_pixel(head, WIDTH - 1, 0))
		return false;

	for (int y = HEIGHT / 2 - 16; y < HEIGHT / 2 + 16; y += 3)
		for (int x = WIDTH / 2 - 16; x < WIDTH / 2 + 16; x++)
			if (head_pixel(head, x, y) == WHITE)
				return true;
	return false;
}

static void test_panic(enum image_kind kind)
{
	struct scene scene = scene_create(kind, DEFAULT_HZ);
	int trigger = __kms_debugfs_open(scene.kms, "drm_panic_plane_0", O_WRONLY);

	igt_require_f(trigger != -ENOENT, "needs CONFIG_DRM_PANIC_DEBUG\n");
	if (scene.head->overlay) {
		head_set_overlay(scene.head, &scene.fbs[NEW], 0, 0);
		kms_commit(scene.kms);
	}
	igt_assert_eq(write(trigger, "1", 1), 1);
	wait_until(shows_panic(scene.head));

	head_flip(scene.head, &scene.fbs[NEW]);
	assert_shows(scene.head, NEW);
}

int igt_main()
{
	igt_describe("Vblank counts and timestamps follow the rate of each mode.");
	neptune_subtest("vblank-rate")
		test_vblank_rate();

	igt_describe("No two flips complete in one vblank.");
	neptune_subtest("flip-per-vblank")
		test_flip_per_vblank();

	igt_describe("Once a commit's event has come, the next is taken, with unused planes too.");
	neptune_subtest("commit-at-event")
		test_commit_at_event();

	igt_describe("A non-blocking commit returns at once, and flips after its IN_FENCE_FD.");
	neptune_subtest("in-fence")
		test_render_fence(false);

	igt_describe("A non-blocking commit returns at once, and flips after the buffer's writer.");
	neptune_subtest("implicit-fence")
		test_render_fence(true);

	igt_describe("A dumb buffer is copied only after another driver's fence.");
	neptune_subtest("foreign-fence")
		test_foreign_fence();

	igt_describe("A flip does not wait for a job that only reads the buffer.");
	neptune_subtest("reader-does-not-block")
		test_reader_does_not_block();

	igt_describe("Event and out-fence wait until the host stops reading the old buffer.");
	neptune_subtest("release")
		test_release(0);

	igt_describe("They go on waiting when the host takes longer than a commit may block.");
	neptune_subtest("release-slow-host")
		test_release(800);

	igt_describe("A buffer that userspace has closed lives while the host reads it.");
	neptune_subtest("closed-while-shown")
		test_closed_while_shown();

	igt_describe("A host that shows frames at the mode's rate gets one for each refresh.");
	neptune_subtest("paced-host")
		test_paced_host();

	igt_describe("Legacy async flips complete without a vblank.");
	neptune_subtest("async-legacy")
		test_async(false);

	igt_describe("Atomic async flips complete without a vblank.");
	neptune_subtest("async-atomic")
		test_async(true);

	igt_describe("A still picture leaves no timer armed, and vblanks cost the host nothing.");
	neptune_subtest("idle")
		test_idle();

	igt_describe("CRCs are the host's, follow flips, and do not depend on the layout.");
	neptune_subtest("crc")
		test_crc();

	igt_describe("A host without CRCs is never asked for one.");
	neptune_subtest("no-crc")
		test_no_crc();

	igt_describe("The panic screen shows, even past an overlay, and the display survives.");
	neptune_subtest("panic-dumb")
		test_panic(IMAGE_DUMB);

	igt_describe("The same over a guest blob.");
	neptune_subtest("panic-guest-blob")
		test_panic(IMAGE_GUEST_BLOB);
}
