// SPDX-License-Identifier: GPL-2.0-only
#include "screen.h"
#include "workload.h"

IGT_TEST_DESCRIPTION("Malformed replies and absurd values from the host corrupt nothing.");

#define MAX_SCANOUTS	VIRTIO_GPU_MAX_SCANOUTS
#define MAX_CAPSET_ID	63
/* Not what the driver would guess. */
#define HOST_WIDTH	400
#define HOST_HEIGHT	300

static const struct lie {
	const char *name;
	bool unreadable;	/* the reply does not even say whether the command worked */
} lies[] = {
	{ "empty", true }, { "short", true }, { "unknown", true },
	{ "header", false }, { "long", false }, { "fence", false }, { "noise", false },
};

static const char *const client_commands[] = {
	"ctx_create", "ctx_attach_resource", "resource_create_blob", "resource_create_3d",
	"resource_map_blob", "get_layout", "submit_3d", "any",
};

/* What an absurd value may cost. All else has to be as on a sane host. */
#define NO_PLAIN	(1 << 0)	/* the capset of that name */
#define NO_NEPTUNE	(1 << 1)
#define ANY_DISPLAY	(1 << 2)
#define NO_CAPSETS	(NO_PLAIN | NO_NEPTUNE)

struct absurd_value {
	const char *request;
	unsigned int scanouts;
	unsigned int cost;
};

/* Each group is a subtest, and each of its values a bind. */
static const struct absurdity {
	const char *name;
	struct absurd_value values[8];
} absurdities[] = {
	{ "scanouts", {
		{ "set num_scanouts=0", 0, ANY_DISPLAY },
		{ "set num_scanouts=17", MAX_SCANOUTS, 0 },
		{ "set num_scanouts=0xffffffff", MAX_SCANOUTS, 0 },
	} },
	{ "alignment", {
		{ "set alignment=0", 1, 0 },
		{ "set alignment=3", 1, 0 },
		{ "set alignment=0x80000000", 1, 0 },
	} },
	{ "capsets", {
		{ "set num_capsets=0", 1, NO_CAPSETS },
		{ "set num_capsets=0xffffffff", 1, 0 },
		{ "set capset_id=0", 1, NO_PLAIN },
		{ "set capset_id=64", 1, NO_PLAIN },
		{ "set capset_id=7", 1, NO_PLAIN },
		{ "set capset_size=0", 1, 0 },
		{ "set capset_size=0xffffffff", 1, NO_PLAIN },
	} },
	{ "capset-replies", {
		{ "lie get_capset_info all header", 1, NO_CAPSETS },
		{ "lie get_capset_info all noise", 1, NO_CAPSETS },
		{ "lie get_capset all header", 1, 0 },
		{ "lie get_capset all noise", 1, 0 },
		{ "lie get_capset all long", 1, 0 },
	} },
	{ "edid", {
		{ "set edid=empty", 1, 0 },
		{ "set edid=huge", 1, 0 },
		{ "set edid=checksum", 1, 0 },
		{ "set edid=noise", 1, 0 },
		{ "set edid=extensions", 1, 0 },
		{ "lie get_edid all header", 1, 0 },
		{ "lie get_edid all noise", 1, 0 },
	} },
	{ "displays", {
		{ "lie get_display_info all header", 1, ANY_DISPLAY },
		{ "lie get_display_info all noise", 1, ANY_DISPLAY },
		{ "lie any all empty", 1, ANY_DISPLAY | NO_CAPSETS },
		{ "refuse any all", 1, ANY_DISPLAY | NO_CAPSETS },
	} },
};

static void test_lie(const struct lie *lie)
{
	int fd = neptune_open_context();
	struct bo bystander = bo_create(fd, DRM_NEPTUNE_BO_GUEST, BO_SIZE);
	uint32_t *map = bo_map(&bystander), framebuffer;
	struct screen screen = screen_open();
	struct job job = {};

	fill_words(map, BO_SIZE, PATTERN);
	screen_show(&screen, SCREEN_ORANGE);
	framebuffer = screen_framebuffer(&screen, SCREEN_TEAL);

	if (lie->unreadable) {
		struct bo bo;

		host_do("lie any all %s", lie->name);
		assert_fence_error(job_submit_fenced(fd, &job), EIO);
		igt_assert_eq(__bo_create(fd, DRM_NEPTUNE_BO_HOST, 0, BO_SIZE, &bo), -EIO);
		host_do("lie any 0 %s", lie->name);
	}
	for (size_t i = 0; i < ARRAY_SIZE(client_commands); i++) {
		igt_debug("lying about %s\n", client_commands[i]);
		host_do("lie %s all %s", client_commands[i], lie->name);
		igt_assert_neq(__workload_round(), WORKLOAD_HUNG);
		host_do("lie %s 0 %s", client_commands[i], lie->name);
	}
	host_do("lie any all %s", lie->name);
	screen_flip(&screen, framebuffer);
	screen_wait_flip(&screen);
	host_do("lie any 0 %s", lie->name);

	assert_words(map, BO_SIZE, PATTERN);
	assert_device_works();
	screen_show(&screen, SCREEN_ORANGE);

	/* The host excuses violations from its first lie to the next reset. */
	neptune_reset();
}

static void test_out_of_order(void)
{
	const size_t refused = 3;
	int fd = neptune_open_context(), fences[8];

	host_do("stall");
	host_do("reorder %zu", ARRAY_SIZE(fences));
	for (size_t i = 0; i < ARRAY_SIZE(fences); i++) {
		struct job job = { .ring = 1 };

		if (i == refused)
			job_fail(&job, VIRTIO_GPU_RESP_ERR_OUT_OF_MEMORY);
		fences[i] = job_submit_fenced(fd, &job);
	}
	host_do("resume");

	for (size_t i = 0; i < ARRAY_SIZE(fences); i++) {
		assert_fence_error(fences[i], i == refused ? ENOMEM : 0);
		if (i)
			igt_assert_lte_u64(sync_fence_timestamp(fences[i - 1]),
					   sync_fence_timestamp(fences[i]));
	}
}

static void check_capsets(int fd, unsigned int cost)
{
	struct drm_neptune_capset capsets[MAX_CAPSET_ID];
	uint32_t size = neptune_query(fd, DRM_NEPTUNE_QUERY_CAPSETS, capsets, sizeof(capsets));
	uint8_t contents[PAGE];
	uint64_t seen = 0;

	igt_assert_lte_u64(size, sizeof(capsets));
	for (size_t i = 0; i < size / sizeof(*capsets); i++) {
		struct drm_virtgpu_get_caps args = {
			.cap_set_id = capsets[i].id,
			.addr = to_user_pointer(contents),
			.size = sizeof(contents),
		};
		int error = __neptune_ioctl(fd, DRM_IOCTL_VIRTGPU_GET_CAPS, &args);

		igt_assert(!error || error == -EIO || error == -EINVAL || error == -ENOMEM);
		igt_assert(capsets[i].id && capsets[i].id <= MAX_CAPSET_ID);
		igt_assert(!(seen >> capsets[i].id & 1));
		seen |= 1ULL << capsets[i].id;
	}
	igt_assert_eq(seen >> TESTDEV_CAPSET_PLAIN & 1, !(cost & NO_PLAIN));
	igt_assert_eq(seen >> TESTDEV_CAPSET_NEPTUNE & 1, !(cost & NO_NEPTUNE));
}

static void check_modes(unsigned int cost)
{
	int fd = neptune_open_primary();
	drmModeRes *resources = drmModeGetResources(fd);
	bool right_size = false;

	for (int i = 0; resources && i < resources->count_connectors; i++) {
		drmModeConnector *connector = drmModeGetConnector(fd, resources->connectors[i]);

		igt_assert(connector);
		for (int j = 0; j < connector->count_modes; j++) {
			const drmModeModeInfo *mode = &connector->modes[j];

			igt_assert(mode->hdisplay && mode->hdisplay <= resources->max_width);
			igt_assert(mode->vdisplay && mode->vdisplay <= resources->max_height);
			right_size |= mode->type & DRM_MODE_TYPE_PREFERRED &&
				      mode->hdisplay == HOST_WIDTH && mode->vdisplay == HOST_HEIGHT;
		}
		drmModeFreeConnector(connector);
	}
	igt_assert(right_size || cost & ANY_DISPLAY);
	drmModeFreeResources(resources);
	close(fd);
}

static void check_device(const struct absurd_value *value)
{
	int fd = neptune_open();
	struct drm_neptune_device device = neptune_device(fd);

	igt_assert_eq(device.num_scanouts, value->scanouts);
	igt_assert_eq(device.blob_alignment, getpagesize());
	check_capsets(fd, value->cost);
	check_modes(value->cost);
	igt_assert_eq(__workload_round(), value->cost & NO_NEPTUNE ? -ENOSYS : 0);
	close(fd);
}

static void test_absurd(const struct absurdity *absurdity)
{
	/* A host that refuses everything gets no console. */
	igt_emit_ignore_dmesg_regex("EDID|BAD |GOOD|ZERO|fbdev: Failed to setup emulation");
	rebind_at_end();
	neptune_unbind();
	for (const struct absurd_value *value = absurdity->values; value->request; value++) {
		igt_info("%s\n", value->request);
		host_do("set mode=%dx%d", HOST_WIDTH, HOST_HEIGHT);
		host_do("%s", value->request);
		neptune_bind();
		check_device(value);
		neptune_unbind();
		host_do("defaults");
	}
	neptune_bind();
	assert_device_works();
}

static void lie_subtest(const struct lie *lie)
{
	igt_describe("Such replies hang nobody, harm no bystander, and work goes on afterwards.");
	neptune_subtest_f("reply-%s", lie->name)
		test_lie(lie);
}

static void absurdity_subtest(const struct absurdity *absurdity)
{
	igt_describe("The driver binds despite absurd values, and loses only what they describe.");
	neptune_subtest_f("absurd-%s", absurdity->name)
		test_absurd(absurdity);
}

int igt_main()
{
	igt_fixture()
		host_require();

	for (size_t i = 0; i < ARRAY_SIZE(lies); i++)
		lie_subtest(&lies[i]);

	igt_describe("Replies that come last first reach their own fences, which signal in order.");
	neptune_subtest("out-of-order")
		test_out_of_order();

	for (size_t i = 0; i < ARRAY_SIZE(absurdities); i++)
		absurdity_subtest(&absurdities[i]);
}
