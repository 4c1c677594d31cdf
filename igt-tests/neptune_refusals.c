// SPDX-License-Identifier: GPL-2.0-only
#include "fault.h"
#include "kms.h"
#include "screen.h"

IGT_TEST_DESCRIPTION("No refusal by the host is silent, and none is final.");

#define TARGET_BUFFER	0
/* QEMU takes so many runs of pages for a buffer. */
#define MOST_RUNS	16384
#define CURSOR_SIDE	64
#define CURSOR_COLOUR	0x20c040
/* The driver logs so many lines of a kind in so many seconds. */
#define LOG_BURST	10
#define LOG_PERIOD_S	5

/* The log, once earlier subtests' refusals no longer count against its rate limit. */
static int quiet_log_open(void)
{
	int fd = virtgpu_open_context(0), log = kernel_log_open();
	struct job job = {};

	job_fail(&job, 0);
	wait_until((fence_result(job_exec_fenced(fd, &job)), kernel_log_count(log, "refused")));
	close(fd);
	return log;
}

static void assert_logged(int log, uint32_t command)
{
	char text[64];

	snprintf(text, sizeof(text), "refused command %#x ", command);
	wait_until(kernel_log_count(log, text));
}

static void test_set_scanout(void)
{
	struct head *head = head_open();
	struct fb old = fb_create(head->kms, IMAGE_DUMB, 1);
	struct fb new = fb_create(head->kms, IMAGE_DUMB, 2);
	int log = quiet_log_open();

	head_show(head, &old);
	host_do("refuse set_scanout 1");
	head_flip(head, &new);
	assert_logged(log, VIRTIO_GPU_CMD_SET_SCANOUT);

	igt_assert_eq(drmModeRmFB(head->kms->fd, old.id), 0);
	neptune_munmap_all();
	bo_close(&old.image.bo);
	host_sync();
	assert_shows(head, 1);

	head_flip(head, &new);
	assert_shows(head, 2);
	wait_until(!host_has_resource(old.image.bo.resource));
}

/* The next frame brings the whole picture, however little it says has changed. */
static void test_transfer(void)
{
	drmModeClip corner = { .x2 = 1, .y2 = 1 };
	struct head *head = head_open();
	struct fb fb = fb_create(head->kms, IMAGE_DUMB, 1);
	int log = quiet_log_open();

	head_show(head, &fb);
	image_paint(&fb.image, 2);
	host_do("refuse transfer_to_host_2d 1");
	igt_assert_eq(drmModeDirtyFB(head->kms->fd, fb.id, NULL, 0), 0);
	assert_logged(log, VIRTIO_GPU_CMD_TRANSFER_TO_HOST_2D);
	assert_shows(head, 1);

	igt_assert_eq(drmModeDirtyFB(head->kms->fd, fb.id, &corner, 1), 0);
	wait_until(head_shows(head, 2));
}

static void test_cursor(void)
{
	struct head *head = head_open();
	struct kms *kms = head->kms;
	struct fb background = fb_create(kms, IMAGE_DUMB, 1);
	struct fb cursor = fb_add(kms, image_of_kind(kms->fd, IMAGE_DUMB,
						     packed_layout(DRM_FORMAT_ARGB8888,
								   CURSOR_SIDE, CURSOR_SIDE)));
	int log = quiet_log_open();

	head_show(head, &background);
	fill_words(bo_map(&cursor.image.bo), cursor.image.bo.size, 0xff000000 | CURSOR_COLOUR);
	host_do("refuse transfer_to_host_2d 1");
	head_set_cursor(head, &cursor, 0, 0);
	kms_commit(kms);
	assert_logged(log, VIRTIO_GPU_CMD_TRANSFER_TO_HOST_2D);

	head_set_cursor(head, &cursor, 1, 1);
	kms_commit(kms);
	wait_until(head_pixel(head, 1, 1) == CURSOR_COLOUR);
}

static void test_attach(void)
{
	struct bo bo = bo_create(neptune_open_context(), DRM_NEPTUNE_BO_GUEST, BO_SIZE), shared;
	int fd = neptune_open_context(), log = quiet_log_open();

	host_sync();
	host_do("refuse ctx_attach_resource 1");
	shared = bo_share(&bo, fd);
	assert_logged(log, VIRTIO_GPU_CMD_CTX_ATTACH_RESOURCE);
	wait_until(neptune_ctx_state(fd).refusals == 1);

	bo_host_fill(&shared, PATTERN);
	assert_words(bo_map(&bo), bo.size, PATTERN);
}

static void test_backing(void)
{
	struct head *head = head_open();
	struct image image = { .layout = packed_layout(DRM_FORMAT_XRGB8888, WIDTH, HEIGHT) };
	int log = quiet_log_open();
	struct fb fb;

	host_do("refuse resource_attach_backing 1 %d", VIRTIO_GPU_RESP_ERR_UNSPEC);
	image.bo = texture_create(head->kms->render, WIDTH, HEIGHT);
	assert_logged(log, VIRTIO_GPU_CMD_RESOURCE_ATTACH_BACKING);
	host_sync();
	igt_assert_eq(__bo_transfer(&image.bo, DRM_IOCTL_VIRTGPU_TRANSFER_TO_HOST, 1, 1), -EIO);

	/* The texture itself is sound. */
	bo_host_fill(&image.bo, CURSOR_COLOUR);
	fb = fb_add(head->kms, image);
	head_show(head, &fb);
	igt_assert_eq_u32(head_pixel(head, 1, 1), CURSOR_COLOUR);
}

static void test_unspecified(void)
{
	int fd = neptune_open_context();
	struct bo bo;
	void *map;

	host_do("refuse resource_create_blob 2 %d", VIRTIO_GPU_RESP_ERR_OUT_OF_MEMORY);
	igt_assert_eq(__bo_create(fd, DRM_NEPTUNE_BO_HOST, BO_MAP_SHARE, BO_SIZE, &bo), -ENOMEM);
	igt_assert_eq(__bo_create(fd, DRM_NEPTUNE_BO_HOST, BO_MAP_SHARE | DRM_NEPTUNE_BO_NO_WAIT,
				  BO_SIZE, &bo), 0);
	igt_assert_eq(__bo_map(&bo, &map), -ENOMEM);
}

static void test_large_backing(void)
{
	struct drm_virtgpu_resource_create args = texture_args(MOST_RUNS + 1, getpagesize() / 4);
	int fd = virtgpu_open_context(0);

	args.target = TARGET_BUFFER;
	host_do("refuse resource_attach_backing 1 %d", VIRTIO_GPU_RESP_ERR_UNSPEC);
	assert_ioctl(fd, DRM_IOCTL_VIRTGPU_RESOURCE_CREATE, &args, ENOMEM);
	assert_ioctl(fd, DRM_IOCTL_VIRTGPU_RESOURCE_CREATE, &args, 0);
}

static void test_layout(void)
{
	const uint64_t tiled[] = { I915_FORMAT_MOD_Y_TILED, I915_FORMAT_MOD_X_TILED };
	struct drm_neptune_bo_create args = image_args(DRM_NEPTUNE_BO_HOST, DRM_FORMAT_XRGB8888,
						       tiled, ARRAY_SIZE(tiled));
	int fd = neptune_open_context();

	igt_assert_eq_u64(image_create_from(fd, args).layout.modifier, tiled[0]);
	host_do("refuse get_layout 1 %d", VIRTIO_GPU_RESP_ERR_INVALID_PARAMETER);
	igt_assert_eq_u64(image_create_from(fd, args).layout.modifier, tiled[1]);
	host_do("refuse get_layout 2 %d", VIRTIO_GPU_RESP_ERR_INVALID_PARAMETER);
	assert_ioctl(fd, DRM_IOCTL_NEPTUNE_BO_CREATE, &args, EOPNOTSUPP);
}

static void test_console(void)
{
	int log = quiet_log_open(), warnings = kernel_log_open();

	console_paint(SCREEN_ORANGE);
	screen_expect(SCREEN_ORANGE);
	host_do("refuse resource_create_2d 1");
	neptune_reset();
	assert_logged(log, VIRTIO_GPU_CMD_RESOURCE_CREATE_2D);
	console_paint(SCREEN_TEAL);

	/* After this, the console's worker has ended or will not run. */
	neptune_rebind();
	igt_assert_eq(kernel_log_count(warnings, "WARNING"), 0);
}

static void test_flood(void)
{
	int fd = virtgpu_open_context(0), log = quiet_log_open();
	int64_t start = now_ns(), periods;
	struct job job = {};

	job_fail(&job, 0);
	for (int i = 0; i < 50 * LOG_BURST; i++)
		job_exec(fd, &job);
	assert_fence_error(job_exec_fenced(fd, &job), EIO);

	periods = 2 + (now_ns() - start) / (LOG_PERIOD_S * NSEC_PER_SEC);
	igt_assert_lte(kernel_log_count(log, "refused"), periods * LOG_BURST);
}

int igt_main()
{
	igt_fixture()
		host_require();

	igt_describe("After a refused SET_SCANOUT the old picture stays, until the next flip.");
	neptune_subtest("set-scanout")
		test_set_scanout();

	igt_describe("The frame after a refused transfer is sent whole.");
	neptune_subtest("transfer")
		test_transfer();

	igt_describe("A refused cursor image is sent again at the next move.");
	neptune_subtest("cursor")
		test_cursor();

	igt_describe("A refused attach shows in the context's state, and is tried again.");
	neptune_subtest("attach")
		test_attach();

	igt_describe("A texture whose pages were refused fails its transfers, and is still shown.");
	neptune_subtest("backing")
		test_backing();

	igt_describe("A large buffer whose pages were refused is not handed out.");
	neptune_subtest("large-backing")
		test_large_backing();

	igt_describe("If the host cannot lay an image out in the best way, the next is tried.");
	neptune_subtest("layout")
		test_layout();

	igt_describe("A blob that is refused with no reason counts as out of memory.");
	neptune_subtest("unspecified") {
		host_assume("extension=off identity=unknown errors=unspec");
		test_unspecified();
	}

	igt_describe("Drawing on a console whose buffer was refused is no cause for a warning.");
	neptune_subtest("console")
		test_console();

	igt_describe("Many refusals make few log lines.");
	neptune_subtest("flood")
		test_flood();
}
