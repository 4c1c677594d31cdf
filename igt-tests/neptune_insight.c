// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <stdarg.h>
#include <sys/mount.h>

#include "event.h"
#include "kms.h"
#include "neptune_test.h"

IGT_TEST_DESCRIPTION("fdinfo, debugfs and tracepoints tell the truth.");

#define TRACEFS		"/sys/kernel/tracing"
#define BUSY_MS		50

enum { FIRST = 1, SECOND };

/* The text lives until the subtest ends. */
static char *keep(char *text)
{
	igt_assert(text);
	subtest_defer(free, text);
	return text;
}

static char *read_file(const char *path)
{
	FILE *file = fopen(path, "re");
	char *text = NULL;
	size_t size = 0;

	igt_assert_f(file, "cannot open %s\n", path);
	igt_assert_lt(0, getdelim(&text, &size, '\0', file));
	fclose(file);
	return keep(text);
}

static __printf(2, 3) const char *find(const char *text, const char *format, ...)
{
	char wanted[128];
	const char *found;
	va_list args;

	va_start(args, format);
	vsnprintf(wanted, sizeof(wanted), format, args);
	va_end(args);
	found = strstr(text, wanted);
	igt_assert_f(found, "no \"%s\" in:\n%s\n", wanted, text);
	return found + strlen(wanted);
}

static const char *fdinfo_text(int fd, const char *key)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", fd);
	return find(read_file(path), "\n%s:\t", key);
}

/* Bytes or nanoseconds. */
static uint64_t fdinfo(int fd, const char *key)
{
	char *unit;
	uint64_t value = strtoull(fdinfo_text(fd, key), &unit, 10);

	if (!strncmp(unit, " KiB", 4))
		return value * KIB;
	return !strncmp(unit, " MiB", 4) ? value * MIB : value;
}

static void test_fdinfo_memory(int fd)
{
	struct bo guest = bo_create(fd, DRM_NEPTUNE_BO_GUEST, BO_SIZE);
	struct bo host = bo_create(fd, DRM_NEPTUNE_BO_HOST, 2 * BO_SIZE);
	int other = neptune_open();

	igt_assert_eq(strncmp(fdinfo_text(fd, "drm-driver"), "virtio_gpu\n", 11), 0);
	igt_assert_neq(fdinfo(fd, "drm-client-id"), fdinfo(other, "drm-client-id"));
	igt_assert_eq_u64(fdinfo(fd, "drm-total-memory"), guest.size + host.size);
	igt_assert_lte_u64(guest.size, fdinfo(fd, "drm-resident-memory"));
	igt_assert_eq_u64(fdinfo(fd, "drm-shared-memory"), 0);
	igt_assert_eq_u64(fdinfo(other, "drm-total-memory"), 0);

	bo_share(&host, other);
	bo_close(&guest);
	igt_assert_eq_u64(fdinfo(fd, "drm-total-memory"), host.size);
	igt_assert_eq_u64(fdinfo(fd, "drm-shared-memory"), host.size);
	igt_assert_eq_u64(fdinfo(other, "drm-total-memory"), host.size);
}

static void test_fdinfo_engine(int fd)
{
	struct gate gate = gate_create();
	struct job blocked = blocked_job(fd, 0, FIRST, gate.fence);
	int idle = neptune_open_context(), fences[2];
	uint64_t busy, start;

	fences[0] = job_submit_fenced(fd, &blocked);
	assert_held_back(FIRST);
	igt_assert_eq_u64(fdinfo(fd, "drm-engine-gpu"), 0);
	start = now_ns();
	gate_open(&gate);
	assert_fence_ok(fences[0]);

	/* Two rings at once are still one engine. */
	for (int ring = 0; ring < 2; ring++) {
		struct job job = gated_job(ring, SECOND);

		fences[ring] = job_submit_fenced(fd, &job);
	}
	wait_until(fdinfo(fd, "drm-engine-gpu") > BUSY_MS * NSEC_PER_MSEC);
	host_do("open %d", SECOND);
	assert_fence_ok(fences[0]);
	assert_fence_ok(fences[1]);
	host_sync();

	busy = fdinfo(fd, "drm-engine-gpu");
	igt_assert_lte_u64(busy, now_ns() - start);
	host_sync();
	igt_assert_eq_u64(fdinfo(fd, "drm-engine-gpu"), busy);
	igt_assert_eq_u64(fdinfo(idle, "drm-engine-gpu"), 0);
}

static void test_counters(void)
{
	uint64_t contexts = neptune_counter("contexts"), commands = neptune_counter("commands");
	uint64_t resources = neptune_counter("resources");
	int fd = neptune_open_context();
	struct events events;

	bo_create(fd, DRM_NEPTUNE_BO_HOST, BO_SIZE);
	events = events_create(fd, 3, 3, job_submit_fenced);
	host_wait_counter("fences", events.count);
	neptune_wait_counter("jobs", events.count);
	igt_assert_eq(neptune_counter("fence_slots_used"), events.count);
	igt_assert_lte(events.count, neptune_counter("slots_used"));
	igt_assert_eq(neptune_counter("contexts"), contexts + 1);
	igt_assert_eq(neptune_counter("resources"), resources + 1);
	igt_assert_lt_u64(commands + events.count, neptune_counter("commands"));

	events_finish(fd, &events);
	neptune_wait_counter("fence_slots_used", 0);
	neptune_wait_counter("jobs", 0);
}

static uint64_t virtgpu_fences_pending(void)
{
	const char *text = find(keep(neptune_debugfs_read("virtio-gpu-irq-fence")), "fence ");
	char *rest;
	uint64_t answered = strtoull(text, &rest, 10);

	return strtoull(rest, NULL, 10) - answered;
}

static void test_virtgpu_fences(int fd)
{
	struct job job = gated_job(0, FIRST);
	int fence = job_submit_fenced(fd, &job);

	wait_until(virtgpu_fences_pending() == 1);
	host_do("open %d", FIRST);
	assert_fence_ok(fence);
	wait_until(!virtgpu_fences_pending());
}

static void test_rings(int fd)
{
	struct job running = gated_job(5, FIRST), stuck;
	unsigned long timeline;
	const char *text;

	job_run(fd, &(struct job){ .ring = 5 });
	stuck = blocked_job(fd, 9, SECOND, job_submit_fenced(fd, &running));
	job_submit_fenced(fd, &stuck);

	text = find(keep(neptune_debugfs_read("rings")), "\"inspected\"");
	text = find(text, "ring 5: timeline ");
	timeline = strtoul(text, NULL, 10);
	text = find(text, "queued 2 sent 2 signalled 1");
	text = find(text, "waits for the host");
	text = find(text, "ring 9: ");
	text = find(text, "queued 1 sent 0 signalled 0");
	find(text, "waits for fence %lu:2", timeline);
}

static void test_window(int fd)
{
	struct bo bo = bo_create(fd, DRM_NEPTUNE_BO_HOST, 3 * BO_SIZE);
	char name[32];

	snprintf(name, sizeof(name), "resource %u\n", bo.resource);
	bo_map(&bo);
	find(keep(neptune_debugfs_read("window")), "%s", name);
}

static void trace_stop(void *unused)
{
	igt_sysfs_set(AT_FDCWD, TRACEFS "/events/neptune/enable", "0");
}

static void trace_start(void)
{
	if (access(TRACEFS "/events", F_OK))
		igt_require(!mount("tracefs", TRACEFS, "tracefs", 0, NULL));
	close(open(TRACEFS "/trace", O_WRONLY | O_TRUNC));
	subtest_defer(trace_stop, NULL);
	igt_assert(igt_sysfs_set(AT_FDCWD, TRACEFS "/events/neptune/enable", "1"));
	igt_assert(igt_sysfs_set(AT_FDCWD, TRACEFS "/tracing_on", "1"));
}

static const char *trace_read(void)
{
	return read_file(TRACEFS "/trace");
}

/* A field of the line that @at points into. */
static long trace_field(const char *at, const char *name)
{
	return strtol(find(keep(strndup(at, strcspn(at, "\n"))), " %s=", name), NULL, 0);
}

static void test_trace_job(int fd)
{
	struct gate gate = gate_create();
	struct job job = blocked_job(fd, 3, FIRST, gate.fence);
	int64_t context = host_get("id", "context traced");
	const char *at;
	long id;
	int fence;

	job_fail(&job, VIRTIO_GPU_RESP_ERR_OUT_OF_MEMORY);
	trace_start();
	fence = job_submit_fenced(fd, &job);
	gate_open(&gate);
	assert_fence_error(fence, ENOMEM);
	host_sync();

	at = find(trace_read(), "neptune_job_queue: ctx=%" PRId64 " ring=3", context);
	id = trace_field(at, "job");
	igt_assert_eq(trace_field(at, "size"), job.stream_size);
	at = find(at, "neptune_job_wait: ctx=%" PRId64 " ring=3 job=%ld fence=", context, id);
	at = find(at, "neptune_job_send: ctx=%" PRId64 " ring=3 job=%ld", context, id);
	find(at, "neptune_kick: ");
	at = find(at, "neptune_job_reply: ctx=%" PRId64 " ring=3 job=%ld", context, id);
	at = find(at, "neptune_job_signal: ctx=%" PRId64 " ring=3 job=%ld", context, id);
	igt_assert_eq(trace_field(at, "error"), -ENOMEM);
}

static void test_trace_blob(int fd)
{
	char freed[64];
	const char *at;
	int64_t offset;
	struct bo bo;

	trace_start();
	bo = bo_create(fd, DRM_NEPTUNE_BO_HOST, BO_SIZE);
	neptune_munmap(bo_map(&bo));
	offset = host_get("offset", "resource %u", bo.resource);
	bo_close(&bo);
	snprintf(freed, sizeof(freed), "neptune_blob_free: resource=%u ", bo.resource);
	wait_until(strstr(trace_read(), freed));
	igt_assert(!host_has_resource(bo.resource));

	at = find(trace_read(), "neptune_blob_create: resource=%u", bo.resource);
	igt_assert_eq(trace_field(at, "size"), bo.size);
	at = find(at, "neptune_blob_map: resource=%u", bo.resource);
	igt_assert_eq(trace_field(at, "offset"), offset);
	at = find(at, "neptune_blob_unmap: resource=%u", bo.resource);
	find(at, "neptune_blob_free: resource=%u", bo.resource);
}

static void test_trace_flip(void)
{
	struct head *head = head_open();
	struct fb shown = fb_create(head->kms, IMAGE_HOST_BLOB, 0);
	struct fb next = fb_create(head->kms, IMAGE_HOST_BLOB, 1);
	uint32_t resource = next.image.bo.resource;
	const char *at;
	long id;

	subtest_allow_leftovers();
	head_show(head, &shown);
	trace_start();
	head_flip(head, &next);
	host_sync();

	at = find(trace_read(), "neptune_flip_commit: scanout=0 resource=%u", resource);
	id = trace_field(at, "flip");
	at = find(at, "neptune_flip_send: scanout=0 resource=%u flip=%ld", resource, id);
	find(at, "neptune_flip_done: scanout=0 resource=%u flip=%ld", resource, id);
}

int igt_main()
{
	igt_fixture()
		host_require();

	igt_describe("fdinfo counts each client's total, resident and shared memory.");
	neptune_subtest("fdinfo-memory")
		test_fdinfo_memory(neptune_open_context());

	igt_describe("fdinfo's busy time runs while the client has work at the host, only.");
	neptune_subtest("fdinfo-engine")
		test_fdinfo_engine(neptune_open_context());

	igt_describe("The counters follow contexts, resources, jobs and slots.");
	neptune_subtest("debugfs-counters")
		test_counters();

	igt_describe("The in-tree driver's virtio-gpu-irq-fence shows whether a fence is pending.");
	neptune_subtest("debugfs-irq-fence")
		test_virtgpu_fences(neptune_open_context());

	igt_describe("The rings file shows each ring's progress, and what a stuck job waits for.");
	neptune_subtest("debugfs-rings")
		test_rings(neptune_open_plain_context("inspected"));

	igt_describe("The window file lists a blob once it is mapped.");
	neptune_subtest("debugfs-window")
		test_window(neptune_open_context());

	igt_describe("Tracepoints follow a job from its ioctl to its fence's error.");
	neptune_subtest("trace-job")
		test_trace_job(neptune_open_plain_context("traced"));

	igt_describe("Tracepoints follow a blob into the window and out.");
	neptune_subtest("trace-blob")
		test_trace_blob(neptune_open_context());

	igt_describe("Tracepoints follow a flip from its commit to the host's answer.");
	neptune_subtest("trace-flip")
		test_trace_flip();
}
