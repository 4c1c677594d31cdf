// SPDX-License-Identifier: GPL-2.0-only
#include <drm_fourcc.h>
#include <linux/virtio_neptune.h>

#include "kms.h"
#include "neptune_test.h"

IGT_TEST_DESCRIPTION("What the driver says about itself and the host, through both uAPIs.");

#define QUERY		DRM_IOCTL_NEPTUNE_DEV_QUERY
#define GET_CAPS	DRM_IOCTL_VIRTGPU_GET_CAPS

#define UNTOUCHED	0xa5a5a5a5
#define WINDOW_SIZE	(256 * MIB)
#define CAPSET_MASK	(1 << TESTDEV_CAPSET_NEPTUNE | 1 << TESTDEV_CAPSET_PLAIN)

static void test_version(int fd)
{
	drmVersion *version = drmGetVersion(fd);

	igt_assert(version);
	igt_assert_eq(strcmp(version->name, "virtio_gpu"), 0);
	igt_assert_eq(version->version_major, 0);
	igt_assert_eq(version->version_minor, 1);
	igt_assert_eq(version->version_patchlevel, 0);
	drmFreeVersion(version);
}

static void test_ioctl_numbers(int fd)
{
	uint64_t args[32] = {};

	for (int nr = DRM_VIRTGPU_CONTEXT_INIT + 1; nr < DRM_COMMAND_END - DRM_COMMAND_BASE; nr++)
		if (nr < DRM_NEPTUNE_DEV_QUERY || nr > DRM_NEPTUNE_SUBMIT)
			assert_ioctl(fd, DRM_IOWR(DRM_COMMAND_BASE + nr, args), args, EINVAL);
}

static int getparam(int fd, uint64_t param)
{
	uint32_t value[2] = { UNTOUCHED, UNTOUCHED };

	igt_assert_eq(__virtgpu_getparam(fd, param, (int *)value), 0);
	igt_assert_eq_u32(value[1], UNTOUCHED);
	return value[0];
}

static void test_getparam(int fd)
{
	igt_assert_eq(getparam(fd, VIRTGPU_PARAM_3D_FEATURES), 1);
	igt_assert_eq(getparam(fd, VIRTGPU_PARAM_CAPSET_QUERY_FIX), 1);
	igt_assert_eq(getparam(fd, VIRTGPU_PARAM_RESOURCE_BLOB), 1);
	igt_assert_eq(getparam(fd, VIRTGPU_PARAM_HOST_VISIBLE), 1);
	igt_assert_eq(getparam(fd, VIRTGPU_PARAM_CROSS_DEVICE), 1);
	igt_assert_eq(getparam(fd, VIRTGPU_PARAM_CONTEXT_INIT), 1);
	igt_assert_eq(getparam(fd, VIRTGPU_PARAM_EXPLICIT_DEBUG_NAME), 1);
	igt_assert_eq(getparam(fd, VIRTGPU_PARAM_BLOB_ALIGNMENT), getpagesize());
	igt_assert_eq_u32(getparam(fd, VIRTGPU_PARAM_SUPPORTED_CAPSET_IDs) &
			  ~(1 << VIRTIO_NEPTUNE_CAPSET_ID), CAPSET_MASK);
}

static void test_getparam_invalid(int fd)
{
	int value = 0;

	igt_assert_eq(__virtgpu_getparam(fd, 0, &value), -EINVAL);
	igt_assert_eq(__virtgpu_getparam(fd, VIRTGPU_PARAM_BLOB_ALIGNMENT + 1, &value), -EINVAL);
	igt_assert_eq(__virtgpu_getparam(fd, 1ULL << 32 | VIRTGPU_PARAM_3D_FEATURES, &value),
		      -EINVAL);
	igt_assert_eq(value, 0);
	igt_assert_eq(__virtgpu_getparam(fd, VIRTGPU_PARAM_3D_FEATURES, NULL), -EFAULT);
}

static void assert_plain_caps(int fd, uint32_t version, uint32_t size)
{
	uint8_t caps[2 * TESTDEV_CAPSET_PLAIN_SIZE];
	struct drm_virtgpu_get_caps args = {
		.cap_set_id = TESTDEV_CAPSET_PLAIN,
		.cap_set_ver = version,
		.addr = to_user_pointer(caps),
		.size = size,
	};

	fill_words(caps, sizeof(caps), UNTOUCHED);
	assert_ioctl(fd, GET_CAPS, &args, 0);
	for (uint32_t i = 0; i < sizeof(caps); i++) {
		bool written = i < size && i < TESTDEV_CAPSET_PLAIN_SIZE;

		igt_assert_eq(caps[i], (uint8_t)(written ? i + version : UNTOUCHED));
	}
}

static void test_get_caps(int fd)
{
	int64_t asked;

	for (uint32_t version = 0; version <= TESTDEV_CAPSET_PLAIN_VERSION; version++)
		assert_plain_caps(fd, version, TESTDEV_CAPSET_PLAIN_SIZE);

	asked = host_counter("get_capset");
	assert_plain_caps(fd, TESTDEV_CAPSET_PLAIN_VERSION, 5);
	assert_plain_caps(fd, TESTDEV_CAPSET_PLAIN_VERSION, 2 * TESTDEV_CAPSET_PLAIN_SIZE);
	igt_assert_eq(host_counter("get_capset"), asked);
}

static void test_get_caps_invalid(int fd)
{
	struct npt_capset caps = {};
	struct drm_virtgpu_get_caps args = {
		.cap_set_id = TESTDEV_CAPSET_NEPTUNE,
		.addr = to_user_pointer(&caps),
		.size = sizeof(caps),
	};

	assert_ioctl_with(fd, GET_CAPS, args, .cap_set_id = 0, EINVAL);
	assert_ioctl_with(fd, GET_CAPS, args, .cap_set_id = VIRTGPU_DRM_CAPSET_VENUS, EINVAL);
	assert_ioctl_with(fd, GET_CAPS, args, .cap_set_id += 64, EINVAL);
	assert_ioctl_with(fd, GET_CAPS, args, .cap_set_ver = 1, EINVAL);
	assert_ioctl_with(fd, GET_CAPS, args, .size = 0, EINVAL);
	assert_ioctl_with(fd, GET_CAPS, args, .addr = BAD_POINTER, EFAULT);
	assert_words(&caps, sizeof(caps), 0);

	assert_ioctl(fd, GET_CAPS, &args, 0);
	igt_assert_eq(caps.wire_version, NPT_WIRE_VERSION);
}

static void test_device(int fd)
{
	struct drm_neptune_device device = neptune_device(fd);

	igt_assert_eq_u64(device.features,
			  DRM_NEPTUNE_FEATURE_3D | DRM_NEPTUNE_FEATURE_CONTEXT_INIT |
			  DRM_NEPTUNE_FEATURE_BLOB | DRM_NEPTUNE_FEATURE_WINDOW |
			  DRM_NEPTUNE_FEATURE_CROSS_DEVICE | DRM_NEPTUNE_FEATURE_EDID |
			  DRM_NEPTUNE_FEATURE_MODIFIERS | DRM_NEPTUNE_FEATURE_CRC |
			  DRM_NEPTUNE_FEATURE_IMAGES);
	igt_assert_eq(device.num_scanouts, 1);
	igt_assert_eq(device.blob_alignment, getpagesize());
	igt_assert_eq(device.extension_version, VIRTIO_NEPTUNE_VERSION);
	igt_assert_eq(device.resets, neptune_counter("resets"));
}

static void test_limits(int fd)
{
	struct drm_neptune_limits limits = neptune_limits(fd);

	/* Lower bounds: what Wine and Mesa need. */
	igt_assert_eq(limits.max_rings, NUM_RINGS);
	igt_assert_lte_u64(WINDOW_SIZE, limits.max_bo_size);
	igt_assert_lte_u64(MIB, limits.max_command_size);
	igt_assert_lte_u64(limits.max_command_size, limits.max_queued_bytes);
	igt_assert_lte(32, limits.max_submit_jobs);
	igt_assert_lte(1000, limits.max_queued_jobs);
	igt_assert_lte(1000, limits.max_submit_bos);
	igt_assert_lte(1000, limits.max_submit_syncs);
	igt_assert_lte(16, limits.max_modifiers);
	igt_assert_eq(limits.pad, 0);

	neptune_set_param("job_timeout_ms", 45678);
	neptune_set_param("max_buffers", 12345);
	limits = neptune_limits(fd);
	igt_assert_eq(limits.job_timeout_ms, 45678);
	igt_assert_eq(limits.max_bos, 12345);
}

static void test_capsets(int fd)
{
	static const struct drm_neptune_capset expected[] = {
		{ TESTDEV_CAPSET_NEPTUNE, 0, sizeof(struct npt_capset), 0 },
		{ TESTDEV_CAPSET_PLAIN, TESTDEV_CAPSET_PLAIN_VERSION,
		  TESTDEV_CAPSET_PLAIN_SIZE, 0 },
	};
	struct drm_neptune_capset capsets[64];
	uint32_t size = neptune_query(fd, DRM_NEPTUNE_QUERY_CAPSETS, capsets, sizeof(capsets));
	uint32_t mask = 0;

	igt_assert_eq(size % sizeof(capsets[0]), 0);
	igt_assert_lte(sizeof(expected), size);
	igt_assert_eq(memcmp(capsets, expected, sizeof(expected)), 0);
	for (uint32_t i = 0; i < size / sizeof(capsets[0]); i++)
		mask |= 1 << capsets[i].id;
	igt_assert_eq_u32(mask, getparam(fd, VIRTGPU_PARAM_SUPPORTED_CAPSET_IDs));
}

static void test_window(void)
{
	int fd = neptune_open_context();
	struct drm_neptune_window before = neptune_window(fd);
	struct bo bo = bo_create(fd, DRM_NEPTUNE_BO_HOST, BO_SIZE);

	igt_assert_eq_u64(before.size, WINDOW_SIZE);
	fill_words(bo_map(&bo), bo.size, 1);
	igt_assert_eq_u64(neptune_window(fd).used, before.used + bo.size);
	igt_assert_eq_u64(neptune_window(fd).evictions, before.evictions);
}

static void test_formats(int fd)
{
	uint32_t size = neptune_query(fd, DRM_NEPTUNE_QUERY_FORMATS, NULL, 0);
	struct drm_neptune_format *formats = subtest_alloc(size);
	uint32_t count = 0;
	uint64_t first = DRM_FORMAT_MOD_INVALID, last = DRM_FORMAT_MOD_INVALID;

	igt_assert_eq(neptune_query(fd, DRM_NEPTUNE_QUERY_FORMATS, formats, size), size);
	for (uint32_t i = 0; i < size / sizeof(*formats); i++) {
		if (formats[i].format != DRM_FORMAT_XRGB8888)
			continue;
		last = formats[i].modifier;
		if (!count++)
			first = last;
		igt_assert_eq(formats[i].num_planes,
			      last == I915_FORMAT_MOD_Y_TILED_GEN12_RC_CCS ? 2 : 1);
	}
	igt_assert_eq_u64(first, TESTDEV_MOD_AFBC);
	igt_assert_eq_u64(last, DRM_FORMAT_MOD_LINEAR);
}

/* How a trait was learnt, or NULL. The query and debugfs must agree on every one. */
static const char *trait_source(int fd, const char *name)
{
	static const char * const sources[] = { "no", "announced", "recognised", "probed" };
	uint32_t size = neptune_query(fd, DRM_NEPTUNE_QUERY_HOST, NULL, 0);
	struct drm_neptune_trait *traits = subtest_alloc(size);
	char *text = neptune_debugfs_read("host"), *rest = text;
	const char *found = NULL;

	subtest_defer(free, text);
	neptune_query(fd, DRM_NEPTUNE_QUERY_HOST, traits, size);
	for (uint32_t i = 0; i < size / sizeof(*traits); i++) {
		igt_assert_lt(traits[i].source, ARRAY_SIZE(sources));
		igt_assert_eq(strcmp(strsep(&rest, " "), traits[i].name), 0);
		igt_assert_eq(strcmp(strsep(&rest, "\n"), sources[traits[i].source]), 0);
		if (!strcmp(traits[i].name, name))
			found = sources[traits[i].source];
	}
	igt_assert_eq(strlen(rest), 0);
	return found;
}

static void assert_trait(int fd, const char *name, const char *expected)
{
	const char *source = trait_source(fd, name) ?: "not listed";

	igt_assert_f(!strcmp(source, expected), "%s is %s, not %s\n", name, source, expected);
}

static void test_host_qemu(int fd)
{
	assert_trait(fd, "is_qemu", "recognised");
	assert_trait(fd, "survives_reset",
		     neptune_device(fd).extension_version ? "announced" : "recognised");
}

static void test_host_extension(void)
{
	int fd;

	rebind_with("identity=unknown");
	fd = neptune_open();
	assert_trait(fd, "is_qemu", "no");
	assert_trait(fd, "has_extension", "announced");
	assert_trait(fd, "survives_reset", "announced");
}

static void test_host_unknown(const char *settings)
{
	char *text;
	int fd;

	rebind_with(settings);
	fd = neptune_open();
	assert_trait(fd, "has_3d", "announced");
	assert_trait(fd, "has_extension", "no");
	assert_trait(fd, "survives_reset", "no");

	text = neptune_debugfs_read("host");
	subtest_defer(free, text);
	igt_assert_f(!strstr(text, " recognised\n"), "%s", text);
}

static void test_sizes(int fd)
{
	for (uint32_t type = 0; type <= DRM_NEPTUNE_QUERY_HOST; type++) {
		uint32_t size = neptune_query(fd, type, NULL, 0), room = size + 64;
		char *whole = subtest_alloc(room), *part = subtest_alloc(room);

		igt_assert_lt(sizeof(uint32_t), size);
		fill_words(whole, room, UNTOUCHED);
		igt_assert_eq(neptune_query(fd, type, whole, room), size);
		assert_words(whole + size, room - size, UNTOUCHED);

		fill_words(part, room, UNTOUCHED);
		igt_assert_eq(neptune_query(fd, type, part, sizeof(uint32_t)), size);
		igt_assert_eq(memcmp(part, whole, sizeof(uint32_t)), 0);
		assert_words(part + sizeof(uint32_t), room - sizeof(uint32_t), UNTOUCHED);
	}
}

static void test_query_invalid(int fd)
{
	uint64_t answer;
	struct drm_neptune_dev_query args = {
		.size = sizeof(answer),
		.pointer = to_user_pointer(&answer),
	};

	assert_ioctl_with(fd, QUERY, args, .type = DRM_NEPTUNE_QUERY_HOST + 1, EINVAL);
	assert_ioctl_with(fd, QUERY, args, .type = UINT32_MAX, EINVAL);
	for (args.type = 0; args.type <= DRM_NEPTUNE_QUERY_HOST; args.type++)
		assert_ioctl_with(fd, QUERY, args, .pointer = BAD_POINTER, EFAULT);
}

int igt_main()
{
	igt_describe("QEMU is recognised, in DEV_QUERY and in debugfs.");
	neptune_subtest("host-qemu")
		test_host_qemu(neptune_open());

	igt_fixture()
		host_require();

	igt_describe("Both nodes carry the name and version that Mesa and Wine look for.");
	neptune_subtest("version") {
		test_version(neptune_open());
		test_version(neptune_open_primary());
	}

	igt_describe("Driver ioctls that belong to neither uAPI fail with EINVAL.");
	neptune_subtest("unknown-ioctls")
		test_ioctl_numbers(neptune_open());

	igt_describe("GETPARAM answers every parameter of Linux 7.3, as a 32-bit value.");
	neptune_subtest("getparam")
		test_getparam(neptune_open());

	igt_describe("GETPARAM refuses unknown parameters and bad pointers.");
	neptune_subtest("getparam-invalid")
		test_getparam_invalid(neptune_open());

	igt_describe("GET_CAPS returns each version, cut to the caller's size, and caches it.");
	neptune_subtest("get-caps")
		test_get_caps(neptune_open());

	igt_describe("GET_CAPS refuses what the host does not list, and writes nothing then.");
	neptune_subtest("get-caps-invalid")
		test_get_caps_invalid(neptune_open());

	igt_describe("DEV_QUERY reports the host's features.");
	neptune_subtest("device")
		test_device(neptune_open());

	igt_describe("DEV_QUERY reports usable limits, which follow the module parameters.");
	neptune_subtest("limits")
		test_limits(neptune_open());

	igt_describe("DEV_QUERY lists the host's capsets, the same ones as GETPARAM.");
	neptune_subtest("capsets")
		test_capsets(neptune_open());

	igt_describe("DEV_QUERY counts a blob against the window once it is mapped.");
	neptune_subtest("window")
		test_window();

	igt_describe("DEV_QUERY lists formats in the host's order, with their planes.");
	neptune_subtest("formats")
		test_formats(neptune_open());

	igt_describe("An unknown host with the extension has the traits that this announces.");
	neptune_subtest("host-extension")
		test_host_extension();

	igt_describe("One without it has no trait that would have to be recognised.");
	neptune_subtest("host-unknown")
		test_host_unknown("identity=unknown extension=off");

	igt_describe("A QEMU device that is built on rutabaga counts as an unknown host.");
	neptune_subtest("host-rutabaga")
		test_host_unknown("identity=qemu extension=off cross_domain=1");

	igt_describe("Every query gives its size, and writes no more than both sides know.");
	neptune_subtest("sizes")
		test_sizes(neptune_open());

	igt_describe("DEV_QUERY refuses unknown queries and bad pointers.");
	neptune_subtest("query-invalid")
		test_query_invalid(neptune_open());
}
