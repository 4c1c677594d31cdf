// SPDX-License-Identifier: GPL-2.0-only
#include "screen.h"
#include "workload.h"

IGT_TEST_DESCRIPTION("A host that stops answering traps nobody, and is nobody's fault.");

/* Long enough for a watchdog that blamed a context to have done so. */
#define TIMEOUT_MS	1000
/* Well past that, and well short of the ten timeouts after which any fence ends. */
#define LONG_STALL_US	(3 * TIMEOUT_MS * USEC_PER_MSEC)
#define COMMITS		3

/* What clients find when the host stalls. */
static struct {
	int fd;
	struct bo bo;
	uint32_t *map;
} scene;

static void prepare_context(void)
{
	scene.fd = neptune_open_context();
}

static void prepare_uncached_capset(void)
{
	neptune_rebind();
	prepare_context();
}

static void prepare_evicted_blob(void)
{
	uint64_t size;

	prepare_context();
	size = neptune_window(scene.fd).size / 5 * 2 / PAGE * PAGE;
	scene.bo = bo_create(scene.fd, DRM_NEPTUNE_BO_HOST, size);
	scene.map = bo_map(&scene.bo);
	scene.map[0] = PATTERN;
	for (int i = 0; i < 2; i++) {
		struct bo other = bo_create(scene.fd, DRM_NEPTUNE_BO_HOST, size);

		fill_words(bo_map(&other), PAGE, ~PATTERN);
	}
}

static void prepare_buffer(void)
{
	prepare_context();
	/* Too large to be mapped along with its create. */
	scene.bo = bo_create(scene.fd, DRM_NEPTUNE_BO_HOST, neptune_window(scene.fd).size / 2);
}

static void create_context(void)
{
	neptune_open_context();
}

static void create_buffer(void)
{
	bo_create(scene.fd, DRM_NEPTUNE_BO_HOST, BO_SIZE);
}

static void create_image(void)
{
	struct drm_neptune_format best;
	struct drm_neptune_bo_create args = {
		.num_modifiers = 1,
		.modifiers = to_user_pointer(&best.modifier),
		.layout = { .width = SCREEN_WIDTH, .height = SCREEN_HEIGHT },
	};

	neptune_query(scene.fd, DRM_NEPTUNE_QUERY_FORMATS, &best, sizeof(best));
	args.layout.format = best.format;
	assert_ioctl(scene.fd, DRM_IOCTL_NEPTUNE_BO_CREATE, &args, 0);
}

static void map_new_blob(void)
{
	struct bo blob = blob_create(scene.fd, VIRTGPU_BLOB_MEM_HOST3D, BO_SIZE);

	assert_words(bo_map(&blob), PAGE, 0);
}

static void map_dmabuf(void)
{
	assert_words(neptune_mmap(bo_export(&scene.bo), 0, BO_SIZE), PAGE, 0);
}

static void fault_in(void)
{
	assert_words(scene.map, sizeof(*scene.map), PATTERN);
}

static void get_caps(void)
{
	uint8_t capset[TESTDEV_CAPSET_PLAIN_SIZE];
	struct drm_virtgpu_get_caps args = {
		.cap_set_id = TESTDEV_CAPSET_PLAIN,
		.cap_set_ver = 1,
		.addr = to_user_pointer(capset),
		.size = sizeof(capset),
	};

	assert_ioctl(scene.fd, DRM_IOCTL_VIRTGPU_GET_CAPS, &args, 0);
	igt_assert_eq(capset[0], args.cap_set_ver);
}

static void wait_for_buffer(void)
{
	struct job job = {};

	job_write(&job, &scene.bo);
	job_submit(scene.fd, &job);
	igt_assert_eq(__bo_wait(&scene.bo, 0, INT64_MAX), 0);
}

/* A create with a command follows the context's jobs, and these cannot all be sent. */
static void create_behind_jobs(void)
{
	struct npt_header nop = { .type = TESTDEV_NOP, .size = sizeof(nop) };
	struct drm_virtgpu_resource_create_blob args = {
		.blob_mem = VIRTGPU_BLOB_MEM_HOST3D,
		.size = BO_SIZE,
		.cmd = to_user_pointer(&nop),
		.cmd_size = sizeof(nop),
	};
	struct job job = {};

	job_command(&job, &nop);
	for (uint64_t i = neptune_counter("slots"); i; i--)
		job_exec(scene.fd, &job);
	assert_ioctl(scene.fd, DRM_IOCTL_VIRTGPU_RESOURCE_CREATE_BLOB, &args, 0);
}

static void create_on_full_queue(void)
{
	while (neptune_counter("backlog") < neptune_counter("slots"))
		blob_create(scene.fd, VIRTGPU_BLOB_MEM_HOST3D, PAGE);
	create_buffer();
}

static const struct wait {
	const char *name;
	void (*prepare)(void);
	void (*block)(void);
} waits[] = {
	{ "context-create", prepare_context, create_context },
	{ "buffer-create", prepare_context, create_buffer },
	{ "image-create", prepare_context, create_image },
	{ "create-behind-jobs", prepare_context, create_behind_jobs },
	{ "full-queue", prepare_context, create_on_full_queue },
	{ "mmap", prepare_context, map_new_blob },
	{ "mmap-dmabuf", prepare_buffer, map_dmabuf },
	{ "fault", prepare_evicted_blob, fault_in },
	{ "get-caps", prepare_uncached_capset, get_caps },
	{ "buffer-wait", prepare_buffer, wait_for_buffer },
};

/* The first waiter may hold a lock that the others then wait for. */
static void test_kill(const struct wait *wait)
{
	struct client *clients[3];

	wait->prepare();
	host_do("stall");
	for (size_t i = 0; i < ARRAY_SIZE(clients); i++) {
		clients[i] = client_alloc();
		client_fork(clients[i])
			wait->block();
		client_wait_blocked(clients[i]);
	}
	client_kill(clients[1]);
	client_kill(clients[0]);

	host_do("resume");
	client_finish(clients[2]);
	igt_assert_eq(neptune_ctx_state(scene.fd).state, DRM_NEPTUNE_CTX_HEALTHY);
}

static void test_kill_flood(void)
{
	struct client *client = client_alloc();
	int fd = virtgpu_open_context(0);
	struct job job = marked_job(0, 1);

	host_do("stall");
	client_fork(client) {
		int error;

		do {
			error = __job_exec(fd, &job);
		} while (!error);
	}
	wait_until(neptune_counter("jobs") >= neptune_limits(fd).max_queued_jobs);
	client_kill(client);

	host_do("resume");
	neptune_wait_counter("jobs", 0);
	job_exec_run(fd, &job);
}

static void test_commit(void)
{
	struct client *killed = client_alloc(), *patient = client_alloc();
	struct screen screen = screen_open();
	uint32_t first = screen_show(&screen, SCREEN_ORANGE);
	uint32_t second = screen_framebuffer(&screen, SCREEN_TEAL);

	host_do("stall");
	client_fork(killed)
		while (!__screen_set(&screen, second) && !__screen_set(&screen, first))
			;
	wait_until(neptune_counter("slots_used"));
	client_kill(killed);

	client_fork(patient)
		for (int i = 0; i < COMMITS; i++)
			igt_assert_eq(__screen_set(&screen, i % 2 ? first : second), 0);
	client_finish(patient);

	host_do("resume");
	screen_expect(SCREEN_TEAL);
}

static void test_close(void)
{
	struct client *client = client_alloc();
	struct usage before = usage_now();

	client_fork(client) {
		struct screen screen = screen_open();
		struct victim victim = victim_create();
		uint32_t next = screen_framebuffer(&screen, SCREEN_TEAL);

		screen_show(&screen, SCREEN_ORANGE);
		host_do("stall");
		while (neptune_counter("backlog") < neptune_counter("slots"))
			blob_create(victim.fd, VIRTGPU_BLOB_MEM_HOST3D, PAGE);
		screen_flip(&screen, next);
		bo_close(&victim.guest);
		neptune_munmap_all();
		close(victim.fd);
		close(screen.fd);
	}
	client_finish(client);

	host_do("resume");
	release_all_jobs();
	assert_usage_returns(&before);
}

static void stall_with_full_queue(void)
{
	int fd = neptune_open_context();
	struct client *filler = client_alloc();

	host_do("stall");
	client_fork(filler)
		for (;;)
			blob_create(fd, VIRTGPU_BLOB_MEM_HOST3D, PAGE);
	wait_until(neptune_counter("backlog") >= neptune_counter("slots"));
	client_wait_blocked(filler);
	client_kill(filler);
}

/* The DRM core imports under a lock that every close of a handle takes. */
static void test_close_beside_import(void)
{
	struct client *importer = client_alloc(), *closer = client_alloc();
	struct bo bo = bo_create(neptune_open(), DRM_NEPTUNE_BO_GUEST, PAGE);
	struct vgem_bo foreign = { .width = 64, .height = 64, .bpp = 32 };
	int vgem = vgem_open(), dmabuf;

	vgem_create(vgem, &foreign);
	dmabuf = prime_handle_to_fd(vgem, foreign.handle);
	stall_with_full_queue();
	client_fork(importer)
		bo_import(neptune_open(), dmabuf);
	client_wait_blocked(importer);

	client_fork(closer)
		bo_close(&bo);
	client_finish(closer);
	host_do("resume");
	client_finish(importer);
}

/* It makes a framebuffer under the CRTC's lock, which GETCRTC takes unkillably. */
static void test_legacy_cursor(uint32_t width, bool full_queue)
{
	struct client *setter = client_alloc(), *reader = client_alloc();
	struct screen screen = screen_open();
	uint32_t handle, pitch;
	uint64_t size;

	screen_show(&screen, SCREEN_ORANGE);
	igt_assert_eq(drmModeCreateDumbBuffer(screen.fd, 64, 64, 32, 0, &handle, &pitch, &size), 0);
	if (full_queue)
		stall_with_full_queue();
	else
		host_do("stall");

	client_fork(setter)
		igt_assert_eq(drmModeSetCursor(screen.fd, screen.crtc, handle, width,
					       64 * 64 / width),
			      width == 64 ? 0 : -EINVAL);
	if (full_queue)
		client_wait_blocked(setter);
	else
		client_finish(setter);

	client_fork(reader)
		igt_assert(drmModeGetCrtc(screen.fd, screen.crtc));
	client_finish(reader);
	host_do("resume");
	client_finish(setter);
}

static void test_nobody_banned(void)
{
	uint64_t resets = neptune_counter("resets");
	struct screen screen = screen_open();
	int fd = neptune_open_context(), fence;
	struct job job = {};
	struct load *load;

	screen_show(&screen, SCREEN_ORANGE);
	neptune_set_param("job_timeout_ms", TIMEOUT_MS);
	load = load_start(2);
	host_do("stall");
	fence = job_submit_fenced(fd, &job);
	screen_flip(&screen, screen_framebuffer(&screen, SCREEN_TEAL));
	usleep(LONG_STALL_US);
	igt_assert(fence_pending(fence));

	host_do("resume");
	assert_fence_ok(fence);
	screen_wait_flip(&screen);
	screen_expect(SCREEN_TEAL);
	load_wait_progress(load);
	load_stop(load);
	igt_assert_eq(neptune_ctx_state(fd).state, DRM_NEPTUNE_CTX_HEALTHY);
	igt_assert_eq_u64(neptune_counter("resets"), resets);
}

static void wait_subtest(const struct wait *wait)
{
	igt_describe("SIGKILL ends clients in this wait, and another goes on when the host does.");
	neptune_subtest_f("kill-%s", wait->name)
		test_kill(wait);
}

int igt_main()
{
	igt_fixture()
		host_require();

	for (size_t i = 0; i < ARRAY_SIZE(waits); i++)
		wait_subtest(&waits[i]);

	igt_describe("SIGKILL ends a client that submits to a full context.");
	neptune_subtest("kill-flood")
		test_kill_flood();

	igt_describe("A committing client can be killed, commits return, and the last one shows.");
	neptune_subtest("kill-commit")
		test_commit();

	igt_describe("munmap(), close() and exit do not wait, even behind a full queue.");
	neptune_subtest("close")
		test_close();

	igt_describe("An import that waits for room in the queue keeps nobody from closing.");
	neptune_subtest("close-beside-import")
		test_close_beside_import();

	igt_describe("A legacy cursor waits for room in the queue with no modeset lock held.");
	neptune_subtest("legacy-cursor-full-queue")
		test_legacy_cursor(64, true);

	igt_describe("One of the wrong size is refused without asking the host.");
	neptune_subtest("legacy-cursor-wrong-size")
		test_legacy_cursor(512, false);

	igt_describe("After a stall of several job timeouts, jobs and flips go on.");
	neptune_subtest("nobody-banned")
		test_nobody_banned();
}
