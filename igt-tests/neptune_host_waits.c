// SPDX-License-Identifier: GPL-2.0-only
#include <linux/virtio_neptune.h>

#include "fault.h"
#include "kms.h"

IGT_TEST_DESCRIPTION("Flips and virgl jobs go to the host before their fences have signalled.");

/* Gates and marks. */
enum { GAME = 1, COMPOSITOR, LATER, OTHER };
/* Seeds. */
enum { OLD, NEW, DRAWN };

struct scene {
	struct kms *kms;
	struct head *head;
	struct fb old, new;
	/* A Vulkan program's file, and a GL compositor's. */
	int game, compositor;
	/* Theirs for one buffer. */
	struct bo drawn, read;
};

static int open_with_context(void)
{
	int fd = neptune_open();

	igt_assert_eq(__neptune_ctx_create(fd, TESTDEV_CAPSET_PLAIN, 2, ""), 0);
	return fd;
}

static struct scene scene_create(void)
{
	struct head *head = head_open();
	struct scene scene = {
		.kms = head->kms,
		.head = head,
		.old = fb_create(head->kms, IMAGE_HOST_BLOB, OLD),
		.new = fb_create(head->kms, IMAGE_HOST_BLOB, NEW),
		.game = open_with_context(),
		.compositor = open_with_context(),
	};

	scene.drawn = bo_create(scene.game, DRM_NEPTUNE_BO_HOST, BO_SIZE);
	scene.read = bo_share(&scene.drawn, scene.compositor);
	head_show(head, &scene.old);
	/* However slow the test is, the host does not give up. */
	host_do("set wait_ms=600000");
	return scene;
}

/* Returns the fence of a job that draws the new framebuffer once its gate opens. */
static int draw_frame(const struct scene *scene, int fd, int ring)
{
	struct image image = scene->new.image;
	struct job job = gated_job(ring, GAME);

	image.bo = bo_share(&image.bo, fd);
	job_draw(&job, &image, PICTURE, DRAWN);
	job_write(&job, &image.bo);
	return job_submit_fenced(fd, &job);
}

static int draw_window(const struct scene *scene)
{
	struct job job = gated_job(0, GAME);

	job_write(&job, &scene->drawn);
	return job_submit_fenced(scene->game, &job);
}

/* Returns the fence of a job that draws the framebuffer from that window. */
static int composite(const struct scene *scene, int in_fence)
{
	struct job job = marked_job(RINGLESS, COMPOSITOR);
	struct image image = scene->new.image;

	image.bo = bo_share(&image.bo, scene->compositor);
	job_expect(&job, GAME, true);
	job_draw(&job, &image, PICTURE, DRAWN);
	job_write(&job, &image.bo);
	if (in_fence < 0)
		job_write(&job, &scene->read);
	return job_exec_after(scene->compositor, &job, in_fence);
}

static void assert_flip_waits(const struct scene *scene, int waits)
{
	host_sync();
	host_wait_counter("waits", waits);
	igt_assert(!kms_has_event(scene->kms));
	assert_shows(scene->head, OLD);
}

static void finish_flip(const struct scene *scene, uint32_t seed)
{
	kms_wait_flip(scene->kms);
	assert_shows(scene->head, seed);
}

/* The guest never hears that the fence has ended, so it cannot have been the one to wait. */
static void open_gate_unheard(const struct scene *scene)
{
	int64_t frames = head_get(scene->head, "frames");

	host_do("reorder 1000");
	host_do("open %d", GAME);
	igt_assert_eq(head_get(scene->head, "frames"), frames + 1);
	host_do("reorder 0");
}

static void test_flip(int num_fences)
{
	struct scene scene = scene_create();
	int fence = draw_frame(&scene, scene.game, 0);
	bool named = num_fences <= VIRTIO_NEPTUNE_WAIT_FENCES;
	int64_t met = host_counter("waits_met");

	for (int i = 1; i < num_fences; i++) {
		struct job job = { .ring = 1 };

		job_gate(&job, OTHER);
		fence = sync_fence_merge(fence, job_submit_fenced(open_with_context(), &job));
	}
	if (num_fences > 1)
		kms_set(scene.kms, scene.head->primary, "IN_FENCE_FD", fence);
	head_start_flip(scene.head, &scene.new);
	assert_flip_waits(&scene, named);

	host_do("open %d", OTHER);
	assert_flip_waits(&scene, named);
	if (named)
		open_gate_unheard(&scene);
	else
		host_do("open %d", GAME);
	finish_flip(&scene, DRAWN);
	igt_assert_eq(host_counter("waits_met"), met + named);
}

static void test_flip_time(void)
{
	struct scene scene = scene_create();

	for (int i = 0; i < 8; i++) {
		int64_t opened;

		host_do("close %d", GAME);
		draw_frame(&scene, scene.game, 0);
		head_start_flip(scene.head, &scene.new);
		host_sync();
		usleep(2 * USEC_PER_SEC / DEFAULT_HZ);
		opened = now_ns();
		host_do("open %d", GAME);
		igt_assert_lt_s64(opened, kms_wait_flip(scene.kms).time_ns);
	}
}

/* The second flip's job waits for the first flip, which a stalled host has not been sent. */
static void test_flip_behind_stall(void)
{
	struct scene scene = scene_create();
	struct job job = marked_job(0, GAME);
	int first, second;

	host_do("stall");
	kms_set(scene.kms, scene.head->primary, "FB_ID", scene.new.id);
	igt_assert_eq(__kms_commit(scene.kms, 0), 0);
	kms_set(scene.kms, scene.head->primary, "FB_ID", scene.old.id);
	head_want_out_fence(scene.head, &first);
	igt_assert_eq(__kms_commit(scene.kms, 0), 0);

	job_wait(&job, syncobj_from_fence(scene.game, first), 0);
	kms_set(scene.kms, scene.head->primary, "IN_FENCE_FD", job_submit_fenced(scene.game, &job));
	head_want_out_fence(scene.head, &second);
	head_start_flip(scene.head, &scene.new);
	host_do("resume");
	assert_fence_ok(second);
	finish_flip(&scene, NEW);
}

/* Whatever becomes of the WAIT, the frame is shown once it is drawn, and not before. */
static void test_flip_falls_back(const char *fault)
{
	struct scene scene = scene_create();
	int64_t asked = host_counter("wait");

	host_do("%s", fault);
	draw_frame(&scene, scene.game, 0);
	head_start_flip(scene.head, &scene.new);
	host_wait_counter("wait", asked + 1);
	assert_flip_waits(&scene, 0);

	host_do("open %d", GAME);
	finish_flip(&scene, DRAWN);
	igt_assert_eq(host_counter("wait"), asked + 1);
}

static void test_guest_waits(bool foreign)
{
	struct scene scene = scene_create();
	int64_t asked = host_counter("wait");
	int fence = draw_frame(&scene, scene.game, 0);
	struct gate gate = gate_create();

	kms_set(scene.kms, scene.head->primary, "IN_FENCE_FD",
		foreign ? sync_fence_merge(fence, gate.fence) : fence);
	head_start_flip(scene.head, &scene.new);
	assert_flip_waits(&scene, 0);

	host_do("open %d", GAME);
	assert_fence_ok(fence);
	if (foreign)
		assert_flip_waits(&scene, 0);
	gate_open(&gate);
	finish_flip(&scene, DRAWN);
	igt_assert_eq(host_counter("wait"), asked);
}

/* The flip is complete, its frame is not shown, and the next one is. */
static void assert_frame_skipped(struct scene *scene)
{
	finish_flip(scene, OLD);
	image_paint(&scene->old.image, NEW);
	head_flip(scene->head, &scene->old);
	assert_shows(scene->head, NEW);
}

/* With a fence on the cursor too, a worker posts the flip. */
static void test_flip_of_hung_job(uint32_t flags, bool with_cursor)
{
	struct scene scene = scene_create();
	int fence;

	host_do("set wait_ms=%d", VIRTIO_NEPTUNE_WAIT_MS);
	neptune_set_param("job_timeout_ms", SHORT_TIMEOUT_MS);
	fence = draw_frame(&scene, scene.game, 0);
	kms_set(scene.kms, scene.head->primary, "IN_FENCE_FD", fence);
	kms_set(scene.kms, scene.head->primary, "FB_ID", scene.new.id);
	if (with_cursor) {
		struct drm_neptune_layout layout = packed_layout(DRM_FORMAT_ARGB8888, 64, 64);
		struct fb cursor = fb_add(scene.kms,
					  image_of_kind(scene.kms->fd, IMAGE_DUMB, layout));

		head_set_cursor(scene.head, &cursor, 0, 0);
		kms_set(scene.kms, scene.head->cursor, "IN_FENCE_FD", fence);
	}
	igt_assert_eq(__kms_commit(scene.kms, flags | DRM_MODE_PAGE_FLIP_EVENT), 0);
	assert_fence_error(fence, ETIMEDOUT);
	assert_frame_skipped(&scene);
}

static void test_modeset_of_hung_job(void)
{
	struct scene scene = scene_create();
	int fence;

	neptune_set_param("job_timeout_ms", SHORT_TIMEOUT_MS);
	fence = draw_window(&scene);
	head_set_off(scene.head);
	kms_commit(scene.kms);
	kms_set(scene.kms, scene.head->primary, "IN_FENCE_FD", fence);
	head_show(scene.head, &scene.new);
	assert_fence_error(fence, ETIMEDOUT);
	assert_shows(scene.head, NEW);
}

static void test_flip_of_refused_job(void)
{
	struct scene scene = scene_create();
	int64_t failed = host_counter("waits_failed");

	draw_window(&scene);
	kms_set(scene.kms, scene.head->primary, "IN_FENCE_FD", composite(&scene, -1));
	head_start_flip(scene.head, &scene.new);
	assert_flip_waits(&scene, 2);

	host_do("refuse submit_3d 1");
	host_do("open %d", GAME);
	assert_frame_skipped(&scene);
	igt_assert_eq(host_counter("waits_failed"), failed + 1);
}

static void test_client_dies(void)
{
	struct scene scene = scene_create();

	draw_frame(&scene, scene.game, 0);
	head_start_flip(scene.head, &scene.new);
	close(scene.game);
	assert_flip_waits(&scene, 1);
	host_do("open %d", GAME);
	finish_flip(&scene, DRAWN);
}

static void test_reset(void)
{
	struct scene scene = scene_create();
	int game = draw_window(&scene), compositor = composite(&scene, -1);

	head_start_flip(scene.head, &scene.new);
	assert_flip_waits(&scene, 2);
	neptune_reset();
	igt_assert_lt(fence_result(game), 0);
	igt_assert_lt(fence_result(compositor), 0);
	kms_wait_flip(scene.kms);
	igt_assert(!host_has_seen(COMPOSITOR));
	igt_assert_eq(host_counter("waits"), 0);
}

static void test_window(bool explicit)
{
	struct scene scene = scene_create();
	int game = draw_window(&scene), compositor = composite(&scene, explicit ? game : -1);

	head_start_flip(scene.head, &scene.new);
	assert_flip_waits(&scene, 2);
	assert_held_back(COMPOSITOR);

	open_gate_unheard(&scene);
	assert_fence_ok(compositor);
	finish_flip(&scene, DRAWN);
}

/* Jobs that have to follow one which the host holds still do, and others pass it. */
static void test_job_order(const char *fault)
{
	struct scene scene = scene_create();
	struct job later = marked_job(RINGLESS, LATER), follower = marked_job(RINGLESS, OTHER);
	int third = open_with_context(), fences[3];
	struct bo frame = bo_share(&scene.new.image.bo, third);
	int64_t asked = host_counter("wait");

	if (fault)
		host_do("%s", fault);
	draw_window(&scene);
	fences[0] = composite(&scene, -1);
	host_wait_counter("wait", asked + 1);
	host_wait_counter("waits", !fault);

	job_expect(&later, COMPOSITOR, true);
	fences[1] = job_exec_fenced(scene.compositor, &later);
	job_expect(&follower, COMPOSITOR, true);
	job_write(&follower, &frame);
	fences[2] = job_exec_fenced(third, &follower);
	assert_held_back(COMPOSITOR);
	assert_held_back(LATER);
	assert_held_back(OTHER);

	host_do("open %d", GAME);
	for (size_t i = 0; i < ARRAY_SIZE(fences); i++)
		assert_fence_ok(fences[i]);
}

static void test_job_overtaken(void)
{
	struct scene scene = scene_create();
	int64_t met = host_counter("waits_met");
	int fence;

	draw_window(&scene);
	fence = composite(&scene, -1);
	job_exec_run(open_with_context(), &(struct job){ .ring = RINGLESS });
	igt_assert_eq(host_counter("waits"), 1);

	host_do("open %d", GAME);
	assert_fence_ok(fence);
	igt_assert_eq(host_counter("waits_met"), met);
}

/* The compositor loses no more than it does when the guest waits. */
static void test_job_behind_hung_job(void)
{
	struct scene scene = scene_create();
	struct job job = marked_job(RINGLESS, COMPOSITOR);
	int game;

	host_do("set wait_ms=%d", VIRTIO_NEPTUNE_WAIT_MS);
	neptune_set_param("job_timeout_ms", SHORT_TIMEOUT_MS);
	game = draw_window(&scene);
	job_write(&job, &scene.read);
	assert_fence_ok(job_exec_fenced(scene.compositor, &job));
	assert_fence_error(game, ETIMEDOUT);
}

static void test_job_of_closed_file(void)
{
	struct scene scene = scene_create();
	int fence;

	draw_window(&scene);
	fence = composite(&scene, -1);
	host_wait_counter("waits", 1);
	close(scene.compositor);
	host_do("open %d", GAME);
	assert_fence_ok(fence);
}

static void test_job_of_killed_client(void)
{
	struct scene scene = scene_create();
	struct job follower = marked_job(RINGLESS, OTHER);
	int third = open_with_context(), fence;
	struct bo frame = bo_share(&scene.new.image.bo, third);
	struct client *client = client_alloc();

	draw_window(&scene);
	client_fork(client) {
		struct job later = marked_job(RINGLESS, LATER);

		composite(&scene, -1);
		job_exec(scene.compositor, &later);
		pause();
	}
	close(scene.compositor);
	host_wait_counter("waits", 1);
	client_wait_blocked(client);
	job_write(&follower, &frame);
	fence = job_exec_fenced(third, &follower);
	client_kill(client);
	assert_held_back(OTHER);

	host_do("open %d", GAME);
	assert_fence_ok(fence);
	assert_held_back(LATER);
}

/* Held jobs take slots that the budget does not count. */
static void test_many_jobs(void)
{
	struct scene scene = scene_create();
	int game = draw_window(&scene), fences[32];

	for (size_t i = 0; i < ARRAY_SIZE(fences); i++) {
		struct job job = { .ring = RINGLESS };

		job_expect(&job, GAME, true);
		fences[i] = job_exec_after(open_with_context(), &job, game);
	}
	host_sync();
	igt_assert_lte(1, host_counter("waits"));
	igt_assert_lte(host_counter("waits"), 4);

	host_do("open %d", GAME);
	for (size_t i = 0; i < ARRAY_SIZE(fences); i++)
		assert_fence_ok(fences[i]);
}

/* The reply to a WAIT ends all of its job's dependencies, in the interrupt. */
static void test_job_of_many_fences(void)
{
	struct scene scene = scene_create();
	struct job gated = gated_job(RINGLESS, OTHER);
	struct client *client = client_alloc();
	int64_t asked = host_counter("wait");
	int fences = draw_window(&scene);

	for (int i = 0; i < 40; i++)
		fences = sync_fence_merge(fences, job_exec_fenced(open_with_context(), &gated));

	client_fork(client)
		assert_fence_ok(composite(&scene, fences));
	client_wait_blocked(client);
	assert_held_back(COMPOSITOR);
	igt_assert_eq(host_counter("wait"), asked);

	host_do("open %d", OTHER);
	host_do("open %d", GAME);
	client_finish(client);
}

int igt_main()
{
	static const struct {
		const char *name, *request;
	} *fault, faults[] = {
		{ "given-up", "set wait_ms=1" },
		{ "refused", "refuse wait 1" },
		{ "unknown-fence", "refuse wait 1 0x4f80" },
	};

	igt_fixture()
		host_require();

	igt_describe("The host holds a flip, and shows it with no word from the guest.");
	neptune_subtest("flip")
		test_flip(1);

	igt_describe("It waits for all the fences of a merged one.");
	neptune_subtest("flip-merged")
		test_flip(VIRTIO_NEPTUNE_WAIT_FENCES);

	igt_describe("The guest waits for more fences than a WAIT can name.");
	neptune_subtest("flip-too-many-fences")
		test_flip(VIRTIO_NEPTUNE_WAIT_FENCES + 1);

	igt_describe("The guest waits if one of the fences is another driver's.");
	neptune_subtest("flip-foreign-fence")
		test_guest_waits(true);

	igt_describe("A flip's event has a time after its frame was drawn.");
	neptune_subtest("flip-time")
		test_flip_time();

	igt_describe("A flip's fence holds no earlier flip back.");
	neptune_subtest("flip-behind-stall")
		test_flip_behind_stall();

	igt_describe("A host that does not offer WAIT gets none.");
	neptune_subtest("flip-old-host") {
		rebind_with("extension=v1");
		test_guest_waits(false);
	}

	igt_describe("A frame whose job is banned is not shown, and holds nothing up.");
	neptune_subtest("flip-hung-job")
		test_flip_of_hung_job(DRM_MODE_ATOMIC_NONBLOCK, false);

	igt_describe("The same where the commit blocks.");
	neptune_subtest("flip-hung-job-blocking")
		test_flip_of_hung_job(0, false);

	igt_describe("The same where a worker waits for the fence.");
	neptune_subtest("flip-hung-job-worker")
		test_flip_of_hung_job(DRM_MODE_ATOMIC_NONBLOCK, true);

	igt_describe("Nor is one whose job the host refuses while it holds the flip.");
	neptune_subtest("flip-refused-job")
		test_flip_of_refused_job();

	igt_describe("A display comes on although its first frame's job is banned.");
	neptune_subtest("modeset-hung-job")
		test_modeset_of_hung_job();

	igt_describe("The last frame of a client that has died is finished and shown.");
	neptune_subtest("flip-dead-client")
		test_client_dies();

	igt_describe("A game's job, the compositor's and the flip are all at the host at once.");
	neptune_subtest("window-implicit")
		test_window(false);

	igt_describe("The same with an in-fence, for which EXECBUFFER then does not sleep.");
	neptune_subtest("window-explicit")
		test_window(true);

	igt_describe("A reset ends a held job and a held flip.");
	neptune_subtest("reset")
		test_reset();

	igt_describe("No job that has to follow a held one passes it.");
	neptune_subtest("job-order")
		test_job_order(NULL);

	for (fault = faults; fault < faults + ARRAY_SIZE(faults); fault++) {
		igt_describe("A flip that the host has dropped is sent again when it is drawn.");
		neptune_subtest_f("flip-%s", fault->name)
			test_flip_falls_back(fault->request);

		igt_describe("So is a job, and it keeps its place.");
		neptune_subtest_f("job-%s", fault->name)
			test_job_order(fault->request);
	}

	igt_describe("Another context's job passes a held one, which then gets a new fence id.");
	neptune_subtest("job-overtaken")
		test_job_overtaken();

	igt_describe("A job runs once the job that it waits for has been banned.");
	neptune_subtest("job-behind-hung-job")
		test_job_behind_hung_job();

	igt_describe("A held job outlives its file.");
	neptune_subtest("job-of-closed-file")
		test_job_of_closed_file();

	igt_describe("Nothing passes a killed client's held job, and its later ones are dropped.");
	neptune_subtest("job-of-killed-client")
		test_job_of_killed_client();

	igt_describe("Only a few jobs are held at the host. The others wait in the guest.");
	neptune_subtest("many-jobs")
		test_many_jobs();

	igt_describe("So does a job that has to follow very many others.");
	neptune_subtest("job-of-many-fences")
		test_job_of_many_fences();
}
