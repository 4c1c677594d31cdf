// SPDX-License-Identifier: GPL-2.0-only
#include <drm_fourcc.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "workload.h"

IGT_TEST_DESCRIPTION("Each limit of DEV_QUERY can be reached, and going past it is an error.");

#define CGROUP_ROOT	"/sys/fs/cgroup"
#define CGROUP		CGROUP_ROOT "/neptune-test"
#define CHARGE		(16 * MIB)
#define FEW_BUFFERS	16

static int fd;
static struct drm_neptune_limits limits;

static void open_client(void)
{
	fd = neptune_open_context();
	limits = neptune_limits(fd);
}

/* A job whose stream is one NOP of @size bytes, with room for another word. */
static struct drm_neptune_job nop_job(uint32_t size)
{
	struct npt_header *nop = subtest_alloc(size + sizeof(uint32_t));

	*nop = (struct npt_header){ .type = TESTDEV_NOP, .size = size };
	return (struct drm_neptune_job){ .command = to_user_pointer(nop), .command_size = size };
}

static void *repeat(const void *element, size_t size, size_t count)
{
	char *array = subtest_alloc(size * count);

	for (size_t i = 0; i < count; i++)
		memcpy(array + i * size, element, size);
	return array;
}

static void test_command_size(void)
{
	uint64_t resets = neptune_counter("resets");
	struct drm_neptune_job job = nop_job(limits.max_command_size);
	struct drm_virtgpu_execbuffer exec = { .command = job.command, .size = job.command_size };
	struct drm_neptune_bo_create create = {
		.size = PAGE,
		.memory = DRM_NEPTUNE_BO_HOST,
		.command = job.command,
		.command_size = job.command_size,
	};
	struct drm_virtgpu_resource_create_blob blob = {
		.size = PAGE,
		.blob_mem = VIRTGPU_BLOB_MEM_HOST3D,
		.cmd = job.command,
		.cmd_size = job.command_size,
	};
	struct hostctl_command largest = {
		.type = VIRTIO_GPU_CMD_SUBMIT_3D,
		.size = limits.max_command_size,
	};
	struct host_log log;

	assert_ioctl_with(fd, DRM_IOCTL_VIRTGPU_EXECBUFFER, exec, .size += 4, E2BIG);
	assert_ioctl_with(fd, DRM_IOCTL_NEPTUNE_BO_CREATE, create, .command_size += 4, E2BIG);
	assert_ioctl_with(fd, DRM_IOCTL_VIRTGPU_RESOURCE_CREATE_BLOB, blob, .cmd_size += 4, E2BIG);
	job.command_size += 4;
	igt_assert_eq(__submit_args(fd, &job, 1), -E2BIG);
	job.command_size -= 4;

	igt_assert_eq(__submit_args(fd, &job, 1), 0);
	assert_ioctl(fd, DRM_IOCTL_VIRTGPU_EXECBUFFER, &exec, 0);
	assert_ioctl(fd, DRM_IOCTL_NEPTUNE_BO_CREATE, &create, 0);
	assert_ioctl(fd, DRM_IOCTL_VIRTGPU_RESOURCE_CREATE_BLOB, &blob, 0);
	job_run(fd, &(struct job){});

	log = host_log_read();
	igt_assert_eq(host_log_count(&log, &largest), 4);
	igt_assert_eq_u64(neptune_counter("resets"), resets);
	assert_device_works();
}

static void test_submit_jobs(void)
{
	struct drm_neptune_job job = nop_job(sizeof(struct npt_header));
	struct drm_neptune_job *jobs = repeat(&job, sizeof(job), limits.max_submit_jobs + 1);
	int64_t submits = host_counter("submit_3d");

	igt_assert_eq(__submit_args(fd, jobs, limits.max_submit_jobs + 1), -E2BIG);
	igt_assert_eq(__submit_args(fd, jobs, limits.max_submit_jobs), 0);
	host_wait_counter("submit_3d", submits + limits.max_submit_jobs);
}

static void test_submit_bos(void)
{
	struct bo bo = bo_create(fd, DRM_NEPTUNE_BO_GUEST, PAGE);
	struct drm_neptune_bo_ref ref = { bo.handle, DRM_NEPTUNE_ACCESS_READ };
	struct drm_neptune_bo_ref *refs = repeat(&ref, sizeof(ref), limits.max_submit_bos);
	struct drm_neptune_job jobs[] = {
		{ .bos = neptune_array(refs, limits.max_submit_bos) },
		{ .bos = neptune_array(refs, 1) },
	};
	struct drm_virtgpu_execbuffer exec = {
		.bo_handles = to_user_pointer(repeat(&bo.handle, sizeof(bo.handle),
						     limits.max_submit_bos + 1)),
		.num_bo_handles = limits.max_submit_bos,
	};

	igt_assert_eq(__submit_args(fd, jobs, 2), -E2BIG);
	igt_assert_eq(__submit_args(fd, jobs, 1), 0);
	assert_ioctl_with(fd, DRM_IOCTL_VIRTGPU_EXECBUFFER, exec, .num_bo_handles++, 0);
	assert_ioctl_with(fd, DRM_IOCTL_VIRTGPU_EXECBUFFER, exec, .num_bo_handles = ~0, E2BIG);
}

static void test_submit_syncs(void)
{
	struct drm_neptune_sync sync = {
		.handle = syncobj_create(fd, DRM_SYNCOBJ_CREATE_SIGNALED),
	};
	struct drm_neptune_sync *syncs = repeat(&sync, sizeof(sync), limits.max_submit_syncs);
	struct drm_neptune_job jobs[] = {
		{
			.waits = neptune_array(syncs, limits.max_submit_syncs - 1),
			.signals = neptune_array(syncs, 1),
		},
		{ .waits = neptune_array(syncs, 1) },
	};
	struct drm_virtgpu_execbuffer exec = {
		.syncobj_stride = sizeof(sync),
		.in_syncobjs = to_user_pointer(syncs),
		.num_in_syncobjs = limits.max_submit_syncs - 1,
		.out_syncobjs = to_user_pointer(syncs),
		.num_out_syncobjs = 1,
	};

	igt_assert_eq(__submit_args(fd, jobs, 2), -E2BIG);
	igt_assert_eq(__submit_args(fd, jobs, 1), 0);
	syncobj_finish(fd, sync.handle, 0);
	assert_ioctl_with(fd, DRM_IOCTL_VIRTGPU_EXECBUFFER, exec, .num_out_syncobjs++, 0);
	assert_ioctl_with(fd, DRM_IOCTL_VIRTGPU_EXECBUFFER, exec, .num_out_syncobjs = ~0, E2BIG);
	syncobj_finish(fd, sync.handle, 0);
}

/* Queues one job, which holds all later ones of ring 0 in the guest until gate 1 opens. */
static void block_ring(void)
{
	int other = neptune_open_context();
	struct job gated = gated_job(1, 1), waiter = {};

	job_wait(&waiter, syncobj_from_fence(fd, job_submit_fenced(other, &gated)), 0);
	job_submit(fd, &waiter);
}

static void assert_full_until_drained(void)
{
	struct job job = marked_job(0, 2), patient = marked_job(0, 3);
	struct drm_virtgpu_execbuffer exec = execbuffer_args(&job);
	struct client *client = client_alloc();

	igt_assert_eq(__jobs_submit(fd, &job, 1), -EBUSY);
	igt_assert_eq(__interrupted_ioctl(fd, DRM_IOCTL_VIRTGPU_EXECBUFFER, &exec), -EINTR);
	client_fork(client)
		job_exec(fd, &patient);
	client_wait_blocked(client);
	assert_device_works();

	host_do("open 1");
	client_finish(client);
	host_wait_arrival(3);
	neptune_wait_counter("jobs", 0);
	igt_assert(!host_has_seen(2));
	job_run(fd, &job);
}

static void test_queued_jobs(void)
{
	struct drm_neptune_job *jobs = subtest_alloc(limits.max_submit_jobs * sizeof(*jobs));
	uint32_t room = limits.max_queued_jobs - 1;

	block_ring();
	for (; room >= limits.max_submit_jobs; room -= limits.max_submit_jobs)
		igt_assert_eq(__submit_args(fd, jobs, limits.max_submit_jobs), 0);
	igt_assert_eq(__submit_args(fd, jobs, room + 1), -EBUSY);
	igt_assert_eq(__submit_args(fd, jobs, room), 0);
	assert_full_until_drained();
}

static void queue_bytes(uint64_t bytes)
{
	struct drm_neptune_job job = nop_job(MIB);

	igt_assert_eq_u64(bytes % MIB, 0);
	for (; bytes; bytes -= MIB)
		igt_assert_eq(__submit_args(fd, &job, 1), 0);
}

static void test_queued_bytes(void)
{
	block_ring();
	queue_bytes(limits.max_queued_bytes);
	assert_full_until_drained();
}

/* The replies to such jobs raise no interrupt, and so few of them are no batch yet. */
static void test_answered_bytes(void)
{
	struct drm_neptune_job job = nop_job(limits.max_command_size);
	int64_t taken = host_counter("submit_3d");

	for (uint64_t sent = 0; sent < 4 * limits.max_queued_bytes; sent += job.command_size) {
		igt_assert_eq(__submit_args(fd, &job, 1), 0);
		host_wait_counter("submit_3d", ++taken);
	}
}

static void assert_room_interrupts(bool sent_later)
{
	struct drm_neptune_job job = nop_job(limits.max_command_size);
	struct drm_virtgpu_execbuffer exec = { .command = job.command, .size = job.command_size };
	struct client *client = client_alloc();
	struct gate gate = gate_create();
	struct job first = {};
	uint64_t interrupts;

	job_run(fd, &first);
	if (sent_later) {
		job_wait(&first, syncobj_from_fence(fd, gate.fence), 0);
		job_submit(fd, &first);
	}
	host_do("stall");
	for (uint64_t i = 0; i < limits.max_queued_bytes / job.command_size; i++)
		igt_assert_eq(__submit_args(fd, &job, 1), 0);
	client_fork(client)
		assert_ioctl(fd, DRM_IOCTL_VIRTGPU_EXECBUFFER, &exec, 0);
	client_wait_blocked(client);

	interrupts = neptune_counter("interrupts");
	gate_open(&gate);
	host_do("resume");
	client_finish(client);
	igt_assert_lt_u64(interrupts, neptune_counter("interrupts"));
}

static void test_room_interrupts(void)
{
	assert_room_interrupts(false);
}

static void test_room_interrupts_later(void)
{
	assert_room_interrupts(true);
}

static void test_buffers(void)
{
	struct drm_virtgpu_resource_create texture = texture_args(16, 16);
	struct bo bo, extra;
	int dmabuf;

	igt_assert_eq_u32(limits.max_bos, neptune_param("max_buffers"));
	neptune_set_param("max_buffers", FEW_BUFFERS);
	igt_assert_eq_u32(neptune_limits(fd).max_bos, FEW_BUFFERS);
	for (int i = 0; i < FEW_BUFFERS; i++)
		bo = bo_create(fd, i % 2 ? DRM_NEPTUNE_BO_HOST : DRM_NEPTUNE_BO_GUEST, PAGE);

	/* A buffer counts for as long as it exists, with a handle or without. */
	dmabuf = bo_export(&bo);
	bo_close(&bo);
	igt_assert_eq(__bo_create(fd, DRM_NEPTUNE_BO_GUEST, 0, PAGE, &extra), -ENOSPC);
	igt_assert_eq(__blob_create(fd, VIRTGPU_BLOB_MEM_HOST3D, 0, PAGE, &extra), -ENOSPC);
	assert_ioctl(fd, DRM_IOCTL_VIRTGPU_RESOURCE_CREATE, &texture, ENOSPC);
	assert_device_works();

	close(dmabuf);
	wait_until(!__bo_create(fd, DRM_NEPTUNE_BO_GUEST, 0, PAGE, &extra));
}

static void test_buffer_size(void)
{
	const uint64_t too_large[] = { limits.max_bo_size + 1, UINT64_MAX };
	struct bo bo;

	for (size_t i = 0; i < ARRAY_SIZE(too_large); i++) {
		uint64_t size = too_large[i];

		igt_assert_eq(__bo_create(fd, DRM_NEPTUNE_BO_GUEST, 0, size, &bo), -E2BIG);
		igt_assert_eq(__bo_create(fd, DRM_NEPTUNE_BO_HOST, 0, size, &bo), -E2BIG);
	}

	/* A virtgpu caller's host may have a larger GPU than this limit. */
	igt_assert_eq(__blob_create(fd, VIRTGPU_BLOB_MEM_HOST3D, 0, too_large[0], &bo), 0);
	igt_assert_eq(__blob_create(fd, VIRTGPU_BLOB_MEM_HOST3D, 0, UINT64_MAX, &bo), -E2BIG);
	host_sync();

	/* Hosts lack that much memory, but it is for them to say so. */
	host_do("refuse resource_create_blob 1 %d", VIRTIO_GPU_RESP_ERR_OUT_OF_MEMORY);
	igt_assert_eq(__bo_create(fd, DRM_NEPTUNE_BO_HOST, 0, limits.max_bo_size, &bo), -ENOMEM);
}

static void test_rings(void)
{
	int fresh = neptune_open();

	igt_assert_eq(__neptune_ctx_create(fresh, TESTDEV_CAPSET_PLAIN, limits.max_rings + 1, ""),
		      -E2BIG);
	igt_assert_eq(__neptune_ctx_create(fresh, TESTDEV_CAPSET_PLAIN, limits.max_rings, ""), 0);
	job_run(fresh, &(struct job){ .ring = limits.max_rings - 1 });
}

static void test_modifiers(void)
{
	const uint64_t linear = DRM_FORMAT_MOD_LINEAR;
	struct drm_neptune_bo_create args = {
		.modifiers = to_user_pointer(repeat(&linear, sizeof(linear),
						    limits.max_modifiers + 1)),
		.num_modifiers = limits.max_modifiers,
		.layout = { .width = 16, .height = 16, .format = DRM_FORMAT_XRGB8888 },
	};

	assert_ioctl_with(fd, DRM_IOCTL_NEPTUNE_BO_CREATE, args, .num_modifiers++, E2BIG);
	assert_ioctl(fd, DRM_IOCTL_NEPTUNE_BO_CREATE, &args, 0);
}

static void leave_cgroup(void *data)
{
	igt_sysfs_set(AT_FDCWD, CGROUP_ROOT "/cgroup.procs", "0");
	rmdir(CGROUP);
}

static int64_t charged(const char *kind)
{
	return file_field(CGROUP "/memory.stat", kind);
}

/* The statistics lag, and other memory comes and goes. */
#define assert_charged(kind)	wait_until(charged(kind) > (int64_t)CHARGE / 4 * 3)
#define assert_uncharged(kind)	wait_until(charged(kind) < (int64_t)CHARGE / 4)

static void test_cgroup(void)
{
	struct bo bo;

	igt_require(igt_sysfs_set(AT_FDCWD, CGROUP_ROOT "/cgroup.subtree_control", "+memory"));
	igt_assert_eq(mkdir(CGROUP, 0700), 0);
	subtest_defer(leave_cgroup, NULL);
	igt_assert(igt_sysfs_set(AT_FDCWD, CGROUP "/cgroup.procs", "0"));

	bo = bo_create(fd, DRM_NEPTUNE_BO_GUEST, CHARGE);
	assert_charged("shmem ");
	bo_close(&bo);
	assert_uncharged("shmem ");

	block_ring();
	queue_bytes(CHARGE);
	assert_charged("kernel ");
	host_do("open 1");
	assert_uncharged("kernel ");
}

static void limit_subtest(const char *name, void (*test)(void), const char *description)
{
	igt_describe(description);
	neptune_subtest(name) {
		open_client();
		test();
	}
}

/* Closed buffers count against nobody, so they must go as fast as they come. */
static void test_close_flood(void)
{
	const int clients = 16, each = 40, urgent = -15;
	uint64_t before = neptune_counter("resources");
	int start[2];
	char byte;

	igt_assert_eq(pipe(start), 0);
	igt_fork(client, clients) {
		int fd = neptune_open_context();

		/* They get as much of the CPUs as hundreds of ordinary clients would. */
		igt_assert_eq(setpriority(PRIO_PROCESS, 0, urgent), 0);
		close(start[1]);
		igt_assert_eq(read(start[0], &byte, 1), 0);
		for (int i = 0; i < each; i++) {
			struct bo bo = blob_create(fd, VIRTGPU_BLOB_MEM_GUEST, 256 * KIB);

			bo_close(&bo);
		}
		igt_assert_lt_u64(neptune_counter("resources"), before + clients * each / 2);
	}
	close(start[1]);
	igt_waitchildren();
}

int igt_main()
{
	igt_fixture()
		host_require();

	limit_subtest("command-size", test_command_size,
		      "The largest command arrives whole and does not stop the device.");
	limit_subtest("submit-jobs", test_submit_jobs, "Jobs in one call.");
	limit_subtest("submit-bos", test_submit_bos, "Buffer references, over a call's jobs.");
	limit_subtest("submit-syncs", test_submit_syncs, "Waits and signals, over a call's jobs.");
	limit_subtest("queued-jobs", test_queued_jobs,
		      "With too many jobs SUBMIT gets EBUSY, EXECBUFFER waits, and others go on.");
	limit_subtest("queued-bytes", test_queued_bytes, "The same with too many command bytes.");
	limit_subtest("answered-bytes", test_answered_bytes,
		      "Jobs without a fence do not count once the host has answered them.");
	limit_subtest("room-interrupts", test_room_interrupts,
		      "A caller that waits for such jobs to make room is woken by their replies.");
	limit_subtest("room-interrupts-later", test_room_interrupts_later,
		      "The same if they go to the host only while it waits.");
	limit_subtest("buffers", test_buffers, "Buffers of one file, exported ones included.");
	limit_subtest("buffer-size", test_buffer_size, "Bytes in a buffer.");
	limit_subtest("rings", test_rings, "Rings in a context.");
	limit_subtest("modifiers", test_modifiers, "Modifiers in one create.");
	limit_subtest("close-flood", test_close_flood,
		      "Many clients that create and close buffers do not outrun their freeing.");
	limit_subtest("cgroup", test_cgroup,
		      "Guest pages and queued commands are charged to the client's cgroup.");
}
