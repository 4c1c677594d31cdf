// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>

#include "screen.h"
#include "workload.h"

IGT_TEST_DESCRIPTION("Each allocation of a call fails in turn. Needs fault injection.");

#define DEBUGFS		"/sys/kernel/debug/"
/* Reaches the driver from the allocator, through one or two helpers. */
#define SHALLOW_STACK	7
#define WHOLE_STACK	32
#define LARGE_COMMAND	(64 * KIB)

/* What the rest of the kernel logs when one of its own allocations fails. */
#define CORE_COMPLAINTS	"vmalloc error|Cannot allocate a scan area|a rescuer|" \
			"fbdev|fbcon|DRM client|register client"

static const char *const injectors[] = { "failslab", "fail_page_alloc", "fail_usercopy" };

static int fail_nth;
static bool armed, reached;

/* What the calls work on. */
static struct {
	int fd;
	struct bo guest, host;
	int importer;
	struct drm_neptune_format best;
	uint32_t binary, timeline;
} scene;

static void set_injector(const char *injector, const char *name, unsigned long value)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), DEBUGFS "%s/%s", injector, name);
	igt_assert(igt_sysfs_printf(AT_FDCWD, path, "%lu", value) > 0);
}

static void find_module(unsigned long *start, unsigned long *size)
{
	FILE *modules = fopen("/proc/modules", "re");
	char line[256];
	bool found = false;

	igt_assert(modules);
	while (!found && fgets(line, sizeof(line), modules))
		found = sscanf(line, "neptune %lu %*d %*s Live %lx", size, start) == 2;
	fclose(modules);
	igt_assert(found);
}

static void spare_function(const char *injector, const char *function)
{
	FILE *symbols = fopen("/proc/kallsyms", "re");
	unsigned long address, start = 0;
	char name[512];

	igt_assert(symbols);
	while (fscanf(symbols, "%lx %*c %511[^\n]", &address, name) == 2 && !start)
		if (!strcmp(name, function))
			start = address;
	fclose(symbols);
	igt_assert(start && address > start);
	set_injector(injector, "reject-start", start);
	set_injector(injector, "reject-end", address);
}

/* Only allocations with the driver among their last @depth callers count. */
static void aim_at_driver(int depth)
{
	unsigned long start, size;

	find_module(&start, &size);
	for (size_t i = 0; i < ARRAY_SIZE(injectors); i++) {
		set_injector(injectors[i], "require-start", start);
		set_injector(injectors[i], "require-end", start + size);
		set_injector(injectors[i], "stacktrace-depth", depth);
		set_injector(injectors[i], "verbose", 0);
	}
	/*
	 * The DRM core copies an ioctl's argument back when the work is done, so a fault
	 * there undoes nothing, with any driver.
	 */
	spare_function("fail_usercopy", "_copy_to_user");
	/* Each of some ninety modes would cost a bind of its own. */
	spare_function("failslab", "drm_cvt_mode");
	set_injector("failslab", "ignore-gfp-wait", 0);
	set_injector("fail_page_alloc", "ignore-gfp-wait", 0);
	set_injector("fail_page_alloc", "ignore-gfp-highmem", 0);
	set_injector("fail_page_alloc", "min-order", 0);

	fail_nth = open("/proc/thread-self/fail-nth", O_RDWR | O_CLOEXEC);
	igt_assert_fd(fail_nth);
}

/* Every ioctl passes through the driver, so those that check a call would fail too. */
static void stop_failing(void)
{
	char left[16] = "";

	if (!armed)
		return;

	igt_assert(pread(fail_nth, left, sizeof(left) - 1, 0) > 0);
	igt_assert(dprintf(fail_nth, "0") > 0);
	armed = false;
	reached = !atoi(left);
}

/* Returns false if the call made fewer than @nth allocations. */
static bool call_failing(int (*call)(void), int nth, int *error)
{
	igt_assert(dprintf(fail_nth, "%d", nth) > 0);
	armed = true;
	*error = call();
	stop_failing();
	return reached;
}

static void open_bare(void)
{
	scene.fd = neptune_open();
}

static void open_context(void)
{
	scene.fd = neptune_open_context();
}

static void open_with_buffers(void)
{
	open_context();
	scene.guest = bo_create(scene.fd, DRM_NEPTUNE_BO_GUEST, PAGE);
	scene.host = bo_create(scene.fd, DRM_NEPTUNE_BO_HOST, PAGE);
	scene.binary = syncobj_create(scene.fd, 0);
	scene.timeline = syncobj_create(scene.fd, 0);
}

/* A smaller one would be mapped along with its create. */
static void open_with_large_blob(void)
{
	open_context();
	scene.host = bo_create(scene.fd, DRM_NEPTUNE_BO_HOST, neptune_window(scene.fd).size / 2);
}

static void open_primary(void)
{
	scene.fd = neptune_open_primary();
	scene.guest = bo_create(scene.fd, DRM_NEPTUNE_BO_GUEST, BO_SIZE);
}

static int call_open(void)
{
	int fd = __neptune_open_node("renderD");

	return fd < 0 ? fd : close(fd);
}

static int call_ctx_create(void)
{
	return __neptune_ctx_create(scene.fd, TESTDEV_CAPSET_NEPTUNE, NUM_RINGS, "");
}

static int call_context_init(void)
{
	const struct drm_virtgpu_context_set_param params[] = {
		{ VIRTGPU_CONTEXT_PARAM_CAPSET_ID, TESTDEV_CAPSET_NEPTUNE },
		{ VIRTGPU_CONTEXT_PARAM_NUM_RINGS, NUM_RINGS },
		{ VIRTGPU_CONTEXT_PARAM_DEBUG_NAME, to_user_pointer("name") },
	};

	return __virtgpu_context_init(scene.fd, params, ARRAY_SIZE(params));
}

static int call_create_guest(void)
{
	struct bo bo;

	return __bo_create(scene.fd, DRM_NEPTUNE_BO_GUEST, BO_MAP_SHARE, 2 * PAGE, &bo);
}

static int call_create_image(void)
{
	struct npt_header nop = { .type = TESTDEV_NOP, .size = sizeof(nop) };
	struct drm_neptune_bo_create args = {
		.memory = DRM_NEPTUNE_BO_HOST,
		.flags = BO_MAP_SHARE | DRM_NEPTUNE_BO_CROSS_DEVICE,
		.command = to_user_pointer(&nop),
		.command_size = sizeof(nop),
		.num_modifiers = 1,
		.modifiers = to_user_pointer(&scene.best.modifier),
		.layout = { .width = 16, .height = 16, .format = scene.best.format },
	};

	return __neptune_ioctl(scene.fd, DRM_IOCTL_NEPTUNE_BO_CREATE, &args);
}

static int call_create_blob(void)
{
	struct npt_header nop = { .type = TESTDEV_NOP, .size = sizeof(nop) };
	struct drm_virtgpu_resource_create_blob args = {
		.blob_mem = VIRTGPU_BLOB_MEM_HOST3D_GUEST,
		.blob_flags = BLOB_MAP_SHARE,
		.size = PAGE,
		.cmd = to_user_pointer(&nop),
		.cmd_size = sizeof(nop),
	};

	return __neptune_ioctl(scene.fd, DRM_IOCTL_VIRTGPU_RESOURCE_CREATE_BLOB, &args);
}

static int call_create_texture(void)
{
	struct drm_virtgpu_resource_create args = texture_args(16, 16);

	return __neptune_ioctl(scene.fd, DRM_IOCTL_VIRTGPU_RESOURCE_CREATE, &args);
}

static int call_map(void)
{
	void *map;
	int error = __bo_map(&scene.host, &map);

	if (!error)
		neptune_munmap(map);
	return error;
}

static int call_share(void)
{
	struct drm_prime_handle args = { .handle = scene.guest.handle };
	int error = __neptune_ioctl(scene.fd, DRM_IOCTL_PRIME_HANDLE_TO_FD, &args);

	if (error)
		return error;
	error = __neptune_ioctl(scene.importer, DRM_IOCTL_PRIME_FD_TO_HANDLE, &args);
	stop_failing();
	if (!error)
		gem_close(scene.importer, args.handle);
	close(args.fd);
	return error;
}

static struct job busy_job(int ring)
{
	struct job job = marked_job(ring, 1);

	job_read(&job, &scene.guest);
	job_write(&job, &scene.host);
	job_signal(&job, scene.binary, 0);
	job_signal(&job, scene.timeline, ring);
	return job;
}

/* A submit that fails must leave no fence behind. */
static int submitted(int error)
{
	stop_failing();
	if (error)
		igt_assert(!syncobj_has_fence(scene.fd, scene.binary));
	else
		syncobj_finish(scene.fd, scene.binary, 0);
	return error;
}

static int call_submit(void)
{
	static struct {
		struct npt_header header;
		char padding[LARGE_COMMAND];
	} large = { .header = { .type = TESTDEV_NOP, .size = sizeof(large) } };
	struct job first = busy_job(1), second = busy_job(2);
	struct drm_neptune_job jobs[3];

	job_wait(&second, scene.timeline, first.ring);
	jobs[0] = job_args(&first);
	jobs[1] = job_args(&second);
	jobs[2] = (struct drm_neptune_job){
		.command = to_user_pointer(&large),
		.command_size = sizeof(large),
	};
	return submitted(__submit_args(scene.fd, jobs, ARRAY_SIZE(jobs)));
}

static int call_execbuffer(void)
{
	struct job job = busy_job(1);
	struct drm_virtgpu_execbuffer args = execbuffer_args(&job);
	int error;

	args.flags |= VIRTGPU_EXECBUF_FENCE_FD_OUT;
	error = __neptune_ioctl(scene.fd, DRM_IOCTL_VIRTGPU_EXECBUFFER, &args);
	stop_failing();
	if (!error)
		fence_finish(args.fence_fd);
	return submitted(error);
}

/* A cursor's framebuffer needs a resource of its own. */
static int call_add_framebuffer(void)
{
	uint32_t id;

	return drmModeAddFB(scene.fd, 64, 64, 32, 32, 64 * sizeof(id), scene.guest.handle, &id);
}

static const struct call {
	const char *name;
	void (*prepare)(void);
	int (*call)(void);
} calls[] = {
	{ "open", open_bare, call_open },
	{ "ctx-create", open_bare, call_ctx_create },
	{ "context-init", open_bare, call_context_init },
	{ "create-guest", open_context, call_create_guest },
	{ "create-image", open_context, call_create_image },
	{ "create-blob", open_context, call_create_blob },
	{ "create-texture", open_bare, call_create_texture },
	{ "map", open_with_large_blob, call_map },
	{ "share", open_with_buffers, call_share },
	{ "submit", open_with_buffers, call_submit },
	{ "execbuffer", open_with_buffers, call_execbuffer },
	{ "add-framebuffer", open_primary, call_add_framebuffer },
};

static void test_call(const struct call *call)
{
	struct usage before;
	int error, nth = 0, failures = 0;
	bool injected;

	igt_emit_ignore_dmesg_regex(CORE_COMPLAINTS);
	scene.importer = neptune_open_context();
	neptune_query(scene.importer, DRM_NEPTUNE_QUERY_FORMATS, &scene.best, sizeof(scene.best));
	aim_at_driver(WHOLE_STACK);
	before = usage_now();

	do {
		call->prepare();
		injected = call_failing(call->call, ++nth, &error);
		if (error) {
			igt_assert_f(injected && (error == -ENOMEM || error == -EFAULT),
				     "allocation %d: %s\n", nth, strerror(-error));
			igt_assert_eq(call->call(), 0);
			failures += error == -ENOMEM;
		}
		close(scene.fd);
	} while (injected);

	igt_info("%d allocations and copies, %d fatal allocations\n", nth - 1, failures);
	igt_assert_neq(failures, 0);
	assert_usage_returns(&before);
}

static void test_probe(int depth)
{
	int error, nth = 0, failures = 0;
	struct usage before = usage_now();
	bool injected;

	igt_emit_ignore_dmesg_regex(CORE_COMPLAINTS "|probe with driver neptune failed");
	rebind_at_end();
	aim_at_driver(depth);
	neptune_unbind();
	do {
		injected = call_failing(__neptune_bind, ++nth, &error);
		igt_assert(injected || !error);
		if (error)
			failures++;
		else
			neptune_unbind();
	} while (injected);

	igt_info("%d allocations, %d of them fatal\n", nth - 1, failures);
	igt_assert_neq(failures, 0);
	neptune_bind();
	assert_device_works();
	assert_usage_returns(&before);
}

static void call_subtest(const struct call *call)
{
	igt_describe("The call fails with ENOMEM or EFAULT, can be repeated, and leaks nothing.");
	neptune_subtest(call->name)
		test_call(call);
}

int igt_main()
{
	igt_fixture() {
		host_require();
		igt_require(!access(DEBUGFS "failslab/require-start", W_OK));
	}

	for (size_t i = 0; i < ARRAY_SIZE(calls); i++)
		call_subtest(&calls[i]);

	igt_describe("Probe survives the failure of each allocation that the driver asks for.");
	neptune_subtest("probe")
		test_probe(SHALLOW_STACK);
}
