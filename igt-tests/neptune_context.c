// SPDX-License-Identifier: GPL-2.0-only
#include <sys/prctl.h>

#include <linux/virtio_neptune.h>

#include "neptune_test.h"

IGT_TEST_DESCRIPTION("Creating contexts through both uAPIs, and reading their state.");

#define CTX_CREATE	DRM_IOCTL_NEPTUNE_CTX_CREATE
#define GET_STATE	DRM_IOCTL_NEPTUNE_CTX_GET_STATE

#define CAPSET(id)	{ VIRTGPU_CONTEXT_PARAM_CAPSET_ID, id }
#define RINGS(count)	{ VIRTGPU_CONTEXT_PARAM_NUM_RINGS, count }
#define POLL(mask)	{ VIRTGPU_CONTEXT_PARAM_POLL_RINGS_MASK, mask }
#define NAME(text)	{ VIRTGPU_CONTEXT_PARAM_DEBUG_NAME, to_user_pointer(text) }

#define assert_init(fd, error, ...)							\
	do {										\
		const struct drm_virtgpu_context_set_param params_[] = { __VA_ARGS__ };	\
											\
		igt_assert_eq(__virtgpu_context_init(fd, params_, ARRAY_SIZE(params_)),	\
			      -(error));						\
	} while (0)

enum { TAG = 1 };

static const struct drm_neptune_ctx_create two_rings = {
	.capset = TESTDEV_CAPSET_PLAIN,
	.num_rings = 2,
	.name = "two-rings",
};

static void assert_no_context(int fd)
{
	struct drm_neptune_ctx_get_state state = {};

	assert_ioctl(fd, GET_STATE, &state, EINVAL);
}

/* The host knows the file's context by this name and capset. */
static void assert_context(int fd, const char *name, uint32_t capset)
{
	struct job job = marked_job(RINGLESS, TAG);

	job_exec_run(fd, &job);
	igt_assert_eq(host_get("id", "context %s", name), host_wait_finish(TAG).context);
	igt_assert_eq(host_get("capset", "context %s", name), capset);
}

static void assert_num_rings(int fd, int count)
{
	job_run(fd, &(struct job){ .ring = count - 1 });
	job_exec_run(fd, &(struct job){ .ring = count - 1 });
	igt_assert_eq(__jobs_submit(fd, &(struct job){ .ring = count }, 1), -EINVAL);
	igt_assert_eq(__job_exec(fd, &(struct job){ .ring = count }), -EINVAL);
}

static void test_create(int fd)
{
	struct drm_neptune_ctx_create args = two_rings;
	struct drm_neptune_ctx_get_state state;

	assert_no_context(fd);
	assert_ioctl(fd, CTX_CREATE, &args, 0);
	assert_context(fd, args.name, args.capset);
	assert_num_rings(fd, args.num_rings);

	state = neptune_ctx_state(fd);
	igt_assert_eq(state.state, DRM_NEPTUNE_CTX_HEALTHY);
	igt_assert_eq(state.refusals, 0);
}

static void test_default_name(void)
{
	igt_fork(child, 1) {
		int fd = neptune_open();

		prctl(PR_SET_NAME, "by-create");
		assert_context(neptune_open_context(), "by-create", TESTDEV_CAPSET_NEPTUNE);
		prctl(PR_SET_NAME, "by-init");
		assert_context(virtgpu_open_context(0), "by-init", TESTDEV_CAPSET_NEPTUNE);
		prctl(PR_SET_NAME, "by-first-use");
		assert_context(fd, "by-first-use", 0);
	}
	igt_waitchildren();
}

static void test_create_invalid(int fd)
{
	struct drm_neptune_ctx_create unterminated = two_rings;
	int64_t creates = host_counter("ctx_create");

	assert_ioctl_with(fd, CTX_CREATE, two_rings, .capset = 0, EINVAL);
	assert_ioctl_with(fd, CTX_CREATE, two_rings, .capset = VIRTGPU_DRM_CAPSET_VENUS, EINVAL);
	assert_ioctl_with(fd, CTX_CREATE, two_rings, .capset += 64, EINVAL);
	assert_ioctl_with(fd, CTX_CREATE, two_rings, .capset += 256, EINVAL);
	assert_ioctl_with(fd, CTX_CREATE, two_rings, .num_rings = 0, EINVAL);
	assert_ioctl_with(fd, CTX_CREATE, two_rings, .num_rings = NUM_RINGS + 1, E2BIG);
	assert_ioctl_with(fd, CTX_CREATE, two_rings, .flags = 2, EINVAL);
	assert_ioctl_with(fd, CTX_CREATE, two_rings, .pad = 1, EINVAL);
	memset(unterminated.name, 'x', sizeof(unterminated.name));
	assert_ioctl(fd, CTX_CREATE, &unterminated, EINVAL);

	test_create(fd);
	igt_assert_eq(host_counter("ctx_create"), creates + 1);
}

static void test_no_protocol(int fd)
{
	int64_t creates = host_counter("ctx_create");

	assert_ioctl_with(fd, CTX_CREATE, two_rings, .capset = VIRTIO_NEPTUNE_CAPSET_ID, EINVAL);
	assert_init(fd, EINVAL, CAPSET(VIRTIO_NEPTUNE_CAPSET_ID));

	test_create(fd);
	igt_assert_eq(host_counter("ctx_create"), creates + 1);
}

static void test_exists(void)
{
	int fds[] = { neptune_open_context(), virtgpu_open_context(0), neptune_open() };

	job_exec(fds[2], &(struct job){ .ring = RINGLESS });
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++) {
		assert_ioctl_with(fds[i], CTX_CREATE, two_rings, .flags = 0, EEXIST);
		assert_init(fds[i], EEXIST, CAPSET(TESTDEV_CAPSET_PLAIN));
		igt_assert_eq(neptune_ctx_state(fds[i]).state, DRM_NEPTUNE_CTX_HEALTHY);
	}
}

static void test_create_refused(int fd)
{
	host_do("refuse ctx_create 1");
	assert_ioctl_with(fd, CTX_CREATE, two_rings, .flags = 0, ENOMEM);
	host_do("refuse ctx_create 1 %d", VIRTIO_GPU_RESP_ERR_INVALID_PARAMETER);
	assert_ioctl_with(fd, CTX_CREATE, two_rings, .flags = 0, EINVAL);
	host_do("refuse ctx_create 1 %d", VIRTIO_GPU_RESP_ERR_UNSPEC);
	assert_ioctl_with(fd, CTX_CREATE, two_rings, .flags = 0, EIO);
	test_create(fd);
}

static void test_create_signals(int fd)
{
	struct drm_neptune_ctx_create args = two_rings;
	int error;

	host_do("stall");
	igt_fork(child, 1) {
		usleep(100 * USEC_PER_MSEC);
		host_do("resume");
	}
	do {
		error = __interrupted_ioctl(fd, CTX_CREATE, &args);
	} while (error == -EINTR);
	igt_waitchildren();

	igt_assert_eq(error, 0);
	assert_context(fd, args.name, args.capset);
}

static void test_earlier_buffers(int fd)
{
	struct bo own = bo_create(fd, DRM_NEPTUNE_BO_GUEST, BO_SIZE);
	struct bo blob = bo_create(neptune_open_context(), DRM_NEPTUNE_BO_HOST, BO_SIZE);
	struct bo imported = bo_share(&blob, fd);

	test_create(fd);
	bo_host_fill(&own, 1);
	bo_host_fill(&imported, 2);
	assert_words(bo_map(&own), own.size, 1);
	assert_words(bo_map(&blob), blob.size, 2);
}

static void test_state_invalid(int fd)
{
	struct drm_neptune_ctx_get_state args = {};

	assert_ioctl_with(fd, GET_STATE, args, .flags = 1, EINVAL);
	assert_ioctl_with(fd, GET_STATE, args, .pad = 1, EINVAL);
}

static void test_state_refused(int fd)
{
	int bystander = neptune_open_context();
	struct job bad = {};

	job_fail(&bad, 0);
	assert_fence_error(job_submit_fenced(fd, &bad), EIO);
	igt_assert_eq(neptune_ctx_state(fd).state, DRM_NEPTUNE_CTX_REFUSED);
	igt_assert_eq(neptune_ctx_state(fd).refusals, 1);

	/* A job without a fence has no other way to tell. */
	job_submit(fd, &bad);
	job_run(fd, &(struct job){});
	igt_assert_eq(neptune_ctx_state(fd).state, DRM_NEPTUNE_CTX_REFUSED);
	igt_assert_eq(neptune_ctx_state(fd).refusals, 2);
	igt_assert_eq(neptune_ctx_state(bystander).state, DRM_NEPTUNE_CTX_HEALTHY);
}

static void test_init(int fd)
{
	assert_init(fd, 0, NAME("four-params"), POLL(1 << 0), RINGS(3),
		    CAPSET(TESTDEV_CAPSET_PLAIN));
	assert_context(fd, "four-params", TESTDEV_CAPSET_PLAIN);
	assert_num_rings(fd, 3);
}

static void test_init_no_rings(int fd)
{
	igt_assert_eq(__virtgpu_context_init(fd, NULL, 0), 0);
	igt_assert_eq(__job_exec(fd, &(struct job){ .ring = 0 }), -EINVAL);
	job_exec_run(fd, &(struct job){ .ring = RINGLESS });
}

static void test_init_long_name(int fd)
{
	char name[2 * DRM_NEPTUNE_CTX_NAME_LEN] = {};
	int64_t id;

	memset(name, 'n', sizeof(name) - 1);
	assert_init(fd, 0, NAME(name), CAPSET(TESTDEV_CAPSET_PLAIN));
	job_exec_run(fd, &(struct job){ .ring = RINGLESS });

	/* The wire has room for 64 bytes, and hosts differ on a final NUL. */
	id = hostctl_get("id", "context %.64s", name);
	igt_assert_lt(0, id > 0 ? id : hostctl_get("id", "context %.63s", name));
}

static void test_init_invalid(int fd)
{
	assert_init(fd, EINVAL, { 0, 0 });
	assert_init(fd, EINVAL, { VIRTGPU_CONTEXT_PARAM_DEBUG_NAME + 1, 0 });
	assert_init(fd, EINVAL, CAPSET(0));
	assert_init(fd, EINVAL, CAPSET(VIRTGPU_DRM_CAPSET_VENUS));
	assert_init(fd, EINVAL, CAPSET(64 + TESTDEV_CAPSET_PLAIN));
	assert_init(fd, EINVAL, CAPSET(1ULL << 32 | TESTDEV_CAPSET_PLAIN));
	assert_init(fd, EINVAL, CAPSET(TESTDEV_CAPSET_NEPTUNE), CAPSET(TESTDEV_CAPSET_NEPTUNE));
	assert_init(fd, EINVAL, RINGS(NUM_RINGS + 1));
	assert_init(fd, EINVAL, RINGS(1ULL << 32 | 1));
	assert_init(fd, EINVAL, RINGS(1), RINGS(1));
	assert_init(fd, EINVAL, POLL(1));
	assert_init(fd, EINVAL, RINGS(2), POLL(1 << 2));
	assert_init(fd, EINVAL, RINGS(2), POLL(1), POLL(1));
	assert_init(fd, EINVAL, NAME("a"), NAME("b"));
	assert_init(fd, EFAULT, NAME(NULL));
	assert_init(fd, EINVAL, CAPSET(TESTDEV_CAPSET_PLAIN), RINGS(1), POLL(0), NAME("a"),
		    POLL(0));
	igt_assert_eq(__virtgpu_context_init(fd, NULL, 1), -EFAULT);
	igt_assert_eq(__virtgpu_context_init(fd, NULL, 1 << 28), -EINVAL);

	assert_no_context(fd);
	test_init(fd);
}

static void test_init_refused(int fd)
{
	host_do("refuse ctx_create 1");
	assert_init(fd, 0, CAPSET(TESTDEV_CAPSET_PLAIN));
	wait_until(neptune_ctx_state(fd).state == DRM_NEPTUNE_CTX_REFUSED);
}

static void test_unused_file(void)
{
	int64_t creates = host_counter("ctx_create");
	int fd = neptune_open(), value;

	igt_assert_eq(__virtgpu_getparam(fd, VIRTGPU_PARAM_3D_FEATURES, &value), 0);
	syncobj_create(fd, 0);
	close(fd);
	neptune_open_context();
	igt_assert_eq(host_counter("ctx_create"), creates + 1);
}

int igt_main()
{
	igt_fixture()
		host_require();

	igt_describe("CTX_CREATE gives the host the capset and name, and the file its rings.");
	neptune_subtest("create")
		test_create(neptune_open());

	igt_describe("A context can live on the primary node too.");
	neptune_subtest("create-on-primary")
		test_create(neptune_open_primary());

	igt_describe("A context without a name, however it came about, takes the caller's.");
	neptune_subtest("default-name")
		test_default_name();

	igt_describe("CTX_CREATE refuses bad arguments without asking the host.");
	neptune_subtest("create-invalid")
		test_create_invalid(neptune_open());

	igt_describe("Neither uAPI asks the host for a context on the extension's capset.");
	neptune_subtest("no-protocol")
		test_no_protocol(neptune_open());

	igt_describe("A file has one context, whichever uAPI made it.");
	neptune_subtest("exists")
		test_exists();

	igt_describe("CTX_CREATE returns the host's refusal, and can then be tried again.");
	neptune_subtest("create-refused")
		test_create_refused(neptune_open());

	igt_describe("Signals during CTX_CREATE do not make it fail, or end in EEXIST.");
	neptune_subtest("create-signals")
		test_create_signals(neptune_open());

	igt_describe("Buffers that the file made or imported earlier join its new context.");
	neptune_subtest("earlier-buffers")
		test_earlier_buffers(neptune_open());

	igt_describe("CTX_GET_STATE checks its flags and padding.");
	neptune_subtest("state-invalid")
		test_state_invalid(neptune_open_context());

	igt_describe("Refused jobs, fenced or not, are counted for their own context only.");
	neptune_subtest("state-refused")
		test_state_refused(neptune_open_context());

	igt_describe("CONTEXT_INIT takes all four parameters, in any order.");
	neptune_subtest("init")
		test_init(neptune_open());

	igt_describe("CONTEXT_INIT without parameters makes a context with no rings.");
	neptune_subtest("init-no-rings")
		test_init_no_rings(neptune_open());

	igt_describe("CONTEXT_INIT cuts a name that is too long.");
	neptune_subtest("init-long-name")
		test_init_long_name(neptune_open());

	igt_describe("CONTEXT_INIT refuses bad parameters, and remembers none of them.");
	neptune_subtest("init-invalid")
		test_init_invalid(neptune_open());

	igt_describe("The host's refusal of a CONTEXT_INIT shows in the context's state.");
	neptune_subtest("init-refused")
		test_init_refused(neptune_open());

	igt_describe("A file that only asks questions and holds syncobjs gets no context.");
	neptune_subtest("unused-file")
		test_unused_file();
}
