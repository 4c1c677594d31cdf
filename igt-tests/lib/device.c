// SPDX-License-Identifier: GPL-2.0-only
#include <glob.h>
#include <limits.h>
#include <linux/virtio_ids.h>
#include <signal.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "cleanup.h"
#include "deadline.h"
#include "device.h"
#include "testdev.h"

#define DEVICE_DIR	"/sys/bus/virtio/devices"
#define DRIVER_DIR	"/sys/bus/virtio/drivers/neptune"
#define PARAM_DIR	"/sys/module/neptune/parameters"

struct saved_param {
	char path[PATH_MAX];
	long value;
};

/* Names such as "virtio2", "card0" and "renderD128". The last two change at a bind. */
static char virtio_name[NAME_MAX], primary_name[NAME_MAX], render_name[NAME_MAX];

static int write_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	int error = fd < 0 || write(fd, text, strlen(text)) < 0 ? -errno : 0;

	if (fd >= 0)
		close(fd);
	return error;
}

static const char *gpu_name(void)
{
	glob_t found;

	if (virtio_name[0])
		return virtio_name;

	igt_require(!glob(DEVICE_DIR "/*/device", 0, NULL, &found));
	for (size_t i = 0; i < found.gl_pathc && !virtio_name[0]; i++) {
		unsigned int id;

		if (igt_sysfs_scanf(AT_FDCWD, found.gl_pathv[i], "%x", &id) == 1 &&
		    id == VIRTIO_ID_GPU)
			sscanf(found.gl_pathv[i], DEVICE_DIR "/%63[^/]", virtio_name);
	}
	globfree(&found);
	igt_require_f(virtio_name[0], "no virtio-gpu device\n");
	return virtio_name;
}

static bool is_bound(void)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), DRIVER_DIR "/%s", gpu_name());
	return !access(path, F_OK);
}

/* The DRM device hangs off the virtio device's parent. */
static const char *node_name(char *name, const char *prefix)
{
	char path[PATH_MAX];
	glob_t found;

	snprintf(path, sizeof(path), DEVICE_DIR "/%s/../drm/%s", gpu_name(), name);
	if (name[0] && !access(path, F_OK))
		return name;

	snprintf(path, sizeof(path), DEVICE_DIR "/%s/../drm/%s*", gpu_name(), prefix);
	igt_assert_f(!glob(path, 0, NULL, &found), "no %s\n", path);
	snprintf(name, NAME_MAX, "%s", strrchr(found.gl_pathv[0], '/') + 1);
	globfree(&found);
	return name;
}

static int open_node(const char *name)
{
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "/dev/dri/%s", name);
	fd = open(path, O_RDWR | O_CLOEXEC);
	igt_assert_fd(fd);
	return fd;
}

int virtgpu_open(void)
{
	return open_node(node_name(render_name, "renderD"));
}

int virtgpu_open_primary(void)
{
	return open_node(node_name(primary_name, "card"));
}

const char *virtgpu_driver(void)
{
	static char target[PATH_MAX];
	char link[PATH_MAX];

	snprintf(link, sizeof(link), DEVICE_DIR "/%s/driver", gpu_name());
	return realpath(link, target) ? strrchr(target, '/') + 1 : "";
}

static void assert_bound(void)
{
	igt_assert_f(is_bound(), "neptune is not the driver of %s\n", gpu_name());
}

int neptune_open(void)
{
	assert_bound();
	return virtgpu_open();
}

int neptune_open_primary(void)
{
	assert_bound();
	return virtgpu_open_primary();
}

int neptune_open_context(void)
{
	int fd = neptune_open();

	igt_assert_eq(__neptune_ctx_create(fd, DRM_NEPTUNE_CAPSET_NEPTUNE, NUM_RINGS, ""), 0);
	return fd;
}

int virtgpu_open_context(uint64_t poll_rings)
{
	const struct drm_virtgpu_context_set_param params[] = {
		{ VIRTGPU_CONTEXT_PARAM_CAPSET_ID, DRM_NEPTUNE_CAPSET_NEPTUNE },
		{ VIRTGPU_CONTEXT_PARAM_NUM_RINGS, NUM_RINGS },
		{ VIRTGPU_CONTEXT_PARAM_POLL_RINGS_MASK, poll_rings },
	};
	int fd = neptune_open();

	igt_assert_eq(__virtgpu_context_init(fd, params, ARRAY_SIZE(params)), 0);
	return fd;
}

int neptune_open_plain_context(const char *name)
{
	int fd = neptune_open();

	igt_assert_eq(__neptune_ctx_create(fd, TESTDEV_CAPSET_PLAIN, NUM_RINGS, name), 0);
	return fd;
}

int __neptune_ioctl(int fd, unsigned long request, void *args)
{
	int error = drmIoctl(fd, request, args) ? -errno : 0;

	errno = 0;
	return error;
}

static void ignore_signal(int signal)
{
}

void signal_storm(long period_us)
{
	struct itimerval timer = { { 0, period_us }, { 0, period_us } };
	struct sigaction action = { .sa_handler = ignore_signal };

	sigaction(SIGALRM, &action, NULL);
	setitimer(ITIMER_REAL, &timer, NULL);
}

int __interrupted_ioctl(int fd, unsigned long request, void *args)
{
	int error;

	signal_storm(10 * USEC_PER_MSEC);
	error = ioctl(fd, request, args) ? -errno : 0;
	signal_storm(0);
	return error;
}

uint32_t neptune_query(int fd, uint32_t type, void *answer, uint32_t size)
{
	struct drm_neptune_dev_query query = {
		.type = type,
		.size = size,
		.pointer = to_user_pointer(answer),
	};

	assert_ioctl(fd, DRM_IOCTL_NEPTUNE_DEV_QUERY, &query, 0);
	return query.size;
}

struct drm_neptune_device neptune_device(int fd)
{
	struct drm_neptune_device device = {};

	neptune_query(fd, DRM_NEPTUNE_QUERY_DEVICE, &device, sizeof(device));
	return device;
}

struct drm_neptune_limits neptune_limits(int fd)
{
	struct drm_neptune_limits limits = {};

	neptune_query(fd, DRM_NEPTUNE_QUERY_LIMITS, &limits, sizeof(limits));
	return limits;
}

struct drm_neptune_window neptune_window(int fd)
{
	struct drm_neptune_window window = {};

	neptune_query(fd, DRM_NEPTUNE_QUERY_WINDOW, &window, sizeof(window));
	return window;
}

int __virtgpu_getparam(int fd, uint64_t param, int *value)
{
	struct drm_virtgpu_getparam args = { .param = param, .value = to_user_pointer(value) };

	return __neptune_ioctl(fd, DRM_IOCTL_VIRTGPU_GETPARAM, &args);
}

int __neptune_ctx_create(int fd, uint32_t capset, uint32_t num_rings, const char *name)
{
	struct drm_neptune_ctx_create args = { .capset = capset, .num_rings = num_rings };

	snprintf(args.name, sizeof(args.name), "%s", name);
	return __neptune_ioctl(fd, DRM_IOCTL_NEPTUNE_CTX_CREATE, &args);
}

struct drm_neptune_ctx_get_state neptune_ctx_state(int fd)
{
	struct drm_neptune_ctx_get_state state = {};

	assert_ioctl(fd, DRM_IOCTL_NEPTUNE_CTX_GET_STATE, &state, 0);
	return state;
}

int __virtgpu_context_init(int fd, const struct drm_virtgpu_context_set_param *params,
			   uint32_t count)
{
	struct drm_virtgpu_context_init args = {
		.num_params = count,
		.ctx_set_params = to_user_pointer(params),
	};

	return __neptune_ioctl(fd, DRM_IOCTL_VIRTGPU_CONTEXT_INIT, &args);
}

static void debugfs_path(char path[PATH_MAX], const char *name)
{
	static const char *mount;
	const char *minor;

	assert_bound();
	minor = node_name(primary_name, "card") + strlen("card");
	if (!mount)
		mount = igt_debugfs_mount();
	snprintf(path, PATH_MAX, "%s/dri/%s/%s", mount, minor, name);
}

char *neptune_debugfs_read(const char *name)
{
	char path[PATH_MAX], *text = NULL;
	size_t size = 0;
	FILE *file;

	debugfs_path(path, name);
	file = fopen(path, "re");
	igt_assert_f(file, "cannot open %s\n", path);
	if (getdelim(&text, &size, '\0', file) < 0) {
		free(text);
		text = strdup("");
	}
	fclose(file);
	return text;
}

int __neptune_debugfs_write(const char *name, uint64_t value)
{
	char path[PATH_MAX], text[32];

	debugfs_path(path, name);
	snprintf(text, sizeof(text), "%" PRIu64, value);
	return write_file(path, text);
}

uint64_t neptune_counter(const char *name)
{
	char *text = neptune_debugfs_read("counters"), *rest = text, *line;
	size_t length = strlen(name);
	uint64_t value;

	do {
		line = strsep(&rest, "\n");
		igt_assert_f(line, "no counter %s\n", name);
	} while (strncmp(line, name, length) || line[length] != ' ');

	value = strtoull(line + length, NULL, 10);
	free(text);
	return value;
}

void neptune_wait_counter(const char *name, uint64_t value)
{
	igt_assert_f(poll_until(neptune_counter(name) == value, PATIENCE_MS),
		     "%s is %" PRIu64 ", not %" PRIu64 "\n", name, neptune_counter(name), value);
}

void neptune_reset(void)
{
	igt_assert_eq(__neptune_debugfs_write("reset", 1), 0);
}

static int write_param(const char *path, long value)
{
	char text[32];

	snprintf(text, sizeof(text), "%ld", value);
	return write_file(path, text);
}

static void restore_param(void *data)
{
	const struct saved_param *saved = data;

	/* The driver takes any number written to these two for the operator's choice. */
	if (!strcmp(saved->path, PARAM_DIR "/job_timeout_ms") ||
	    !strcmp(saved->path, PARAM_DIR "/max_buffers"))
		write_file(saved->path, "default");
	else
		write_param(saved->path, saved->value);
}

long neptune_param(const char *name)
{
	char path[PATH_MAX];
	long value;

	snprintf(path, sizeof(path), PARAM_DIR "/%s", name);
	igt_assert_eq(igt_sysfs_scanf(AT_FDCWD, path, "%ld", &value), 1);
	return value;
}

void neptune_set_param(const char *name, long value)
{
	struct saved_param *saved = subtest_alloc(sizeof(*saved));

	snprintf(saved->path, sizeof(saved->path), PARAM_DIR "/%s", name);
	saved->value = neptune_param(name);
	subtest_defer(restore_param, saved);
	igt_assert_eq(write_param(saved->path, value), 0);
}

int __neptune_unbind(void)
{
	return write_file(DRIVER_DIR "/unbind", gpu_name());
}

void neptune_unbind(void)
{
	igt_assert_eq(__neptune_unbind(), 0);
}

int __neptune_bind(void)
{
	return is_bound() ? 0 : write_file(DRIVER_DIR "/bind", gpu_name());
}

void neptune_bind(void)
{
	igt_assert_eq(__neptune_bind(), 0);
}

void neptune_rebind(void)
{
	neptune_unbind();
	neptune_bind();
}

int run_built_program(const char *path, const char *argument)
{
	char *self = realpath("/proc/self/exe", NULL), program[PATH_MAX];
	char *argv[3] = { program, (char *)argument };
	int status;
	pid_t pid;

	igt_assert(self);
	*strrchr(self, '/') = '\0';
	snprintf(program, sizeof(program), "%s/%s", self, path);
	free(self);
	igt_require_f(!access(program, X_OK), "%s was not built\n", path);

	igt_assert_eq(posix_spawn(&pid, program, NULL, NULL, argv, environ), 0);
	igt_assert_eq(waitpid(pid, &status, 0), pid);
	igt_assert_f(WIFEXITED(status), "%s died of signal %d\n", path, WTERMSIG(status));
	return WEXITSTATUS(status);
}
