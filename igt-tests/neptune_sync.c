// SPDX-License-Identifier: GPL-2.0-only
#include <drm/vgem_drm.h>
#include <poll.h>

#include "neptune_test.h"

IGT_TEST_DESCRIPTION("Implicit sync, other drivers' fences, and fences that fail.");

#define READ	DRM_NEPTUNE_ACCESS_READ
#define WRITE	DRM_NEPTUNE_ACCESS_WRITE
#define NO_WAIT	DRM_NEPTUNE_ACCESS_NO_WAIT

enum { FIRST = 1, SECOND, THIRD };

struct hazard {
	const char *name;
	uint32_t first, second;
	bool waits;
};

static const struct hazard hazards[] = {
	{ "read-after-write", WRITE, READ, true },
	{ "write-after-write", WRITE, WRITE, true },
	{ "write-after-read", READ, WRITE, true },
	{ "read-after-read", READ, READ, false },
	{ "read-after-both", READ | WRITE, READ, true },
	{ "opt-out-read", WRITE, READ | NO_WAIT, false },
	{ "opt-out-write", WRITE, WRITE | NO_WAIT, false },
	{ "read-after-opt-out", WRITE | NO_WAIT, READ, true },
};

static const char *verb(const struct hazard *hazard)
{
	return hazard->waits ? "waits" : "does not wait";
}

static struct bo new_buffer(void)
{
	return bo_create(neptune_open_context(), DRM_NEPTUNE_BO_GUEST, BO_SIZE);
}

static uint32_t sync_flags(uint32_t access)
{
	return access & WRITE ? DMA_BUF_SYNC_WRITE : DMA_BUF_SYNC_READ;
}

static int submit_access(struct job job, const struct bo *bo, uint32_t access)
{
	job_access(&job, bo, access);
	return job_submit_fenced(bo->fd, &job);
}

/* The job marked SECOND stays in the guest, or finishes, while the first user runs. */
static void assert_second(bool waits, int fence)
{
	if (waits)
		assert_held_back(SECOND);
	else
		assert_fence_ok(fence);
}

static void test_between_contexts(const struct hazard *hazard)
{
	struct bo bo = new_buffer(), shared = bo_share(&bo, neptune_open_context());
	int first = submit_access(gated_job(0, FIRST), &bo, hazard->first);
	int second = submit_access(marked_job(0, SECOND), &shared, hazard->second);

	assert_second(hazard->waits, second);
	igt_assert(fence_pending(first));
	host_do("open %d", FIRST);
	assert_fence_ok(second);
}

static void test_in_one_call(const struct hazard *hazard)
{
	struct job jobs[] = { gated_job(0, FIRST), marked_job(1, SECOND) };
	struct bo bo = new_buffer();
	uint32_t done = syncobj_create(bo.fd, 0);

	job_access(&jobs[0], &bo, hazard->first);
	job_access(&jobs[1], &bo, hazard->second);
	job_signal(&jobs[1], done, 0);
	jobs_submit(bo.fd, jobs, ARRAY_SIZE(jobs));

	assert_second(hazard->waits, syncobj_to_fence(bo.fd, done, 0));
	host_do("open %d", FIRST);
	syncobj_finish(bo.fd, done, 0);
}

static void test_import_sync_file(const struct hazard *hazard)
{
	struct gate gate = gate_create();
	struct bo bo = new_buffer();
	int second;

	dmabuf_import_sync_file(bo_export(&bo), sync_flags(hazard->first), gate.fence);
	second = submit_access(marked_job(0, SECOND), &bo, hazard->second);

	assert_second(hazard->waits, second);
	igt_assert(fence_pending(gate.fence));
	gate_open(&gate);
	assert_fence_ok(second);
}

static void test_export_sync_file(uint32_t access)
{
	struct bo bo = new_buffer();
	int dmabuf = bo_export(&bo), before_read, before_write;

	submit_access(gated_job(0, FIRST), &bo, access);
	before_read = dmabuf_export_sync_file(dmabuf, DMA_BUF_SYNC_READ);
	before_write = dmabuf_export_sync_file(dmabuf, DMA_BUF_SYNC_WRITE);
	igt_assert_eq(fence_pending(before_read), !!(access & WRITE));
	igt_assert_eq(dmabuf_busy(dmabuf, DMA_BUF_SYNC_READ), !!(access & WRITE));
	igt_assert(fence_pending(before_write));
	igt_assert(dmabuf_busy(dmabuf, DMA_BUF_SYNC_WRITE));

	host_do("open %d", FIRST);
	igt_assert_eq(poll(&(struct pollfd){ dmabuf, POLLOUT, 0 }, 1, PATIENCE_MS), 1);
	assert_fence_ok(before_read);
	assert_fence_ok(before_write);
}

static void test_listed_twice(void)
{
	struct job twice = gated_job(0, FIRST);
	struct bo bo = new_buffer();
	int second;

	job_write(&twice, &bo);
	submit_access(twice, &bo, READ);
	second = submit_access(marked_job(1, SECOND), &bo, READ);
	assert_held_back(SECOND);
	host_do("open %d", FIRST);
	assert_fence_ok(second);
}

static void test_all_readers(void)
{
	struct bo bo = new_buffer();
	int writer;

	submit_access(gated_job(0, FIRST), &bo, READ);
	submit_access(gated_job(1, SECOND), &bo, READ);
	writer = submit_access(marked_job(2, THIRD), &bo, WRITE);

	host_do("open %d", SECOND);
	host_wait_finish(SECOND);
	assert_held_back(THIRD);
	host_do("open %d", FIRST);
	assert_fence_ok(writer);
}

static void test_same_ring(void)
{
	struct bo bo = new_buffer();
	int second;

	submit_access(gated_job(1, FIRST), &bo, WRITE);
	second = submit_access(marked_job(1, SECOND), &bo, WRITE);
	host_wait_arrival(SECOND);
	host_do("open %d", FIRST);
	assert_fence_ok(second);
}

static void test_contents(void)
{
	struct job fill = gated_job(0, FIRST), copy = {}, overwrite = {};
	struct bo source = new_buffer(), result = new_buffer();
	struct bo shared = bo_share(&source, result.fd);

	job_fill(&fill, &source, 1);
	submit_access(fill, &source, WRITE);
	job_delay(&copy, 20 * USEC_PER_MSEC, 0);
	job_copy(&copy, &result, &shared);
	job_read(&copy, &shared);
	submit_access(copy, &result, WRITE);
	job_fill(&overwrite, &source, 2);
	submit_access(overwrite, &source, WRITE);

	host_do("open %d", FIRST);
	prime_sync_start(bo_export(&source), false);
	assert_words(bo_map(&source), source.size, 2);
	assert_words(bo_map(&result), result.size, 1);
}

static void test_across_uapis(bool execbuffer_first)
{
	struct job first = gated_job(0, FIRST), second = marked_job(0, SECOND);
	struct bo bo = new_buffer(), shared = bo_share(&bo, virtgpu_open_context(0));
	int fence;

	if (execbuffer_first) {
		job_write(&first, &shared);
		job_exec(shared.fd, &first);
		fence = submit_access(second, &bo, READ);
	} else {
		submit_access(first, &bo, READ);
		job_write(&second, &shared);
		fence = job_exec_fenced(shared.fd, &second);
	}
	assert_held_back(SECOND);
	host_do("open %d", FIRST);
	assert_fence_ok(fence);
}

static void test_vgem_syncobj(int fd, uint64_t point)
{
	struct job job = marked_job(0, FIRST);
	uint32_t syncobj = syncobj_create(fd, 0);
	struct gate gate = gate_create();
	int fence;

	syncobj_binary_to_timeline(fd, syncobj, point, syncobj_from_fence(fd, gate.fence));
	job_wait(&job, syncobj, point);
	fence = job_submit_fenced(fd, &job);

	assert_held_back(FIRST);
	igt_assert(fence_pending(gate.fence) && fence_pending(fence));
	gate_open(&gate);
	assert_fence_ok(fence);
}

static void test_vgem_implicit(int fd, int (*submit)(int fd, const struct job *job))
{
	struct gate gate = gate_create();
	struct bo source = bo_import(fd, gate.dmabuf);
	struct bo result = bo_create(fd, DRM_NEPTUNE_BO_HOST, source.size);
	struct job job = marked_job(0, FIRST);
	int fence;

	job_copy(&job, &result, &source);
	job_read(&job, &source);
	fence = submit(fd, &job);
	assert_held_back(FIRST);

	fill_words(neptune_mmap(gate.dmabuf, 0, source.size), source.size, 1);
	gate_open(&gate);
	assert_fence_ok(fence);
	assert_words(bo_map(&result), result.size, 1);
}

static void test_vgem_sees_job(int fd)
{
	struct gate gate = gate_create();
	struct drm_vgem_fence_attach attach = { .handle = gate.bo.handle };
	struct bo bo = bo_import(fd, gate.dmabuf);
	int fence;

	gate_open(&gate);
	fence = submit_access(gated_job(0, FIRST), &bo, WRITE);
	assert_ioctl(gate.vgem, DRM_IOCTL_VGEM_FENCE_ATTACH, &attach, EBUSY);
	host_do("open %d", FIRST);
	assert_fence_ok(fence);
	assert_ioctl(gate.vgem, DRM_IOCTL_VGEM_FENCE_ATTACH, &attach, 0);
}

static void test_error_codes(int fd)
{
	static const struct {
		uint32_t response;
		int error;
	} codes[] = {
		{ VIRTIO_GPU_RESP_ERR_UNSPEC, EIO },
		{ VIRTIO_GPU_RESP_ERR_OUT_OF_MEMORY, ENOMEM },
		{ VIRTIO_GPU_RESP_ERR_INVALID_RESOURCE_ID, EINVAL },
		{ VIRTIO_GPU_RESP_ERR_INVALID_CONTEXT_ID, EINVAL },
		{ VIRTIO_GPU_RESP_ERR_INVALID_PARAMETER, EINVAL },
	};

	for (size_t i = 0; i < ARRAY_SIZE(codes); i++) {
		struct job job = {};

		job_fail(&job, codes[i].response);
		assert_fence_error(job_submit_fenced(fd, &job), codes[i].error);
		assert_fence_error(job_exec_fenced(fd, &job), codes[i].error);
		job_run(fd, &(struct job){});
	}
}

static void test_error_order(int fd, int ring, int (*submit)(int fd, const struct job *job))
{
	struct job older = gated_job(ring, FIRST), bad = marked_job(ring, SECOND);
	struct job newer = gated_job(ring, THIRD);
	int64_t errors = host_counter("errors");
	int fences[3];

	job_fail(&bad, VIRTIO_GPU_RESP_ERR_OUT_OF_MEMORY);
	fences[0] = submit(fd, &older);
	fences[1] = submit(fd, &bad);
	fences[2] = submit(fd, &newer);
	host_wait_counter("errors", errors + 1);
	host_sync();
	igt_assert(fence_pending(fences[0]) && fence_pending(fences[1]));

	host_do("open %d", FIRST);
	assert_fence_ok(fences[0]);
	assert_fence_error(fences[1], ENOMEM);
	igt_assert(fence_pending(fences[2]));
	host_do("open %d", THIRD);
	assert_fence_ok(fences[2]);
}

static void test_error_dependency(void)
{
	struct bo bo = new_buffer();
	struct job bad = {}, explicit;
	struct gate gate = gate_create();
	int failed, by_buffer, by_syncobj;

	job_fail(&bad, 0);
	job_wait(&bad, syncobj_from_fence(bo.fd, gate.fence), 0);
	submit_access(bad, &bo, WRITE);
	failed = dmabuf_export_sync_file(bo_export(&bo), DMA_BUF_SYNC_READ);
	by_buffer = submit_access(marked_job(1, FIRST), &bo, READ);
	explicit = blocked_job(bo.fd, 2, SECOND, failed);
	by_syncobj = job_submit_fenced(bo.fd, &explicit);

	gate_open(&gate);
	assert_fence_error(failed, EIO);
	assert_fence_ok(by_buffer);
	assert_fence_ok(by_syncobj);
	igt_assert(host_has_seen(FIRST) && host_has_seen(SECOND));
}

int igt_main()
{
	static const struct hazard *hazard;

	igt_fixture()
		host_require();

	for (hazard = hazards; hazard < hazards + ARRAY_SIZE(hazards); hazard++) {
		igt_describe_f("A job %s for another context's use of a buffer.", verb(hazard));
		neptune_subtest(hazard->name)
			test_between_contexts(hazard);

		igt_describe_f("A job %s for an earlier job of its call.", verb(hazard));
		neptune_subtest_f("one-call-%s", hazard->name)
			test_in_one_call(hazard);

		if (hazard->first != READ && hazard->first != WRITE)
			continue;
		igt_describe_f("A job %s for a fence that IMPORT_SYNC_FILE put on its buffer.",
			       verb(hazard));
		neptune_subtest_f("import-sync-file-%s", hazard->name)
			test_import_sync_file(hazard);
	}

	igt_describe("EXPORT_SYNC_FILE and poll() show a reading job to writers only.");
	neptune_subtest("export-sync-file-read")
		test_export_sync_file(READ);

	igt_describe("EXPORT_SYNC_FILE and poll() show a writing job to everybody.");
	neptune_subtest("export-sync-file-write")
		test_export_sync_file(WRITE);

	igt_describe("A job that opts out of waiting still leaves its fence on the buffer.");
	neptune_subtest("export-sync-file-opt-out")
		test_export_sync_file(WRITE | NO_WAIT);

	igt_describe("A buffer listed for writing and again for reading is written.");
	neptune_subtest("listed-twice")
		test_listed_twice();

	igt_describe("A writer waits for every reader, not only the last.");
	neptune_subtest("all-readers")
		test_all_readers();

	igt_describe("Implicit fences of the job's own ring do not hold it in the guest.");
	neptune_subtest("same-ring")
		test_same_ring();

	igt_describe("With implicit sync alone, a copy between two writes sees the first.");
	neptune_subtest("contents")
		test_contents();

	igt_describe("A Neptune job waits for an EXECBUFFER that lists its buffer.");
	neptune_subtest("submit-after-execbuffer")
		test_across_uapis(true);

	igt_describe("An EXECBUFFER waits for a Neptune job that reads its buffer.");
	neptune_subtest("execbuffer-after-submit")
		test_across_uapis(false);

	igt_describe("A job waits for a vgem fence in a binary syncobj; SUBMIT does not.");
	neptune_subtest("vgem-binary")
		test_vgem_syncobj(neptune_open_context(), 0);

	igt_describe("A job waits for a vgem fence at a timeline point; SUBMIT does not.");
	neptune_subtest("vgem-timeline")
		test_vgem_syncobj(neptune_open_context(), 7);

	igt_describe("A job that reads a vgem buffer waits for vgem's write.");
	neptune_subtest("vgem-implicit")
		test_vgem_implicit(neptune_open_context(), job_submit_fenced);

	igt_describe("So does an EXECBUFFER.");
	neptune_subtest("vgem-implicit-execbuffer")
		test_vgem_implicit(neptune_open_context(), job_exec_fenced);

	igt_describe("vgem finds a job's fence on its own buffer.");
	neptune_subtest("vgem-sees-job")
		test_vgem_sees_job(neptune_open_context());

	igt_describe("Each refusal by the host becomes the fence's error, and the ring goes on.");
	neptune_subtest("error-codes")
		test_error_codes(neptune_open_context());

	igt_describe("An error that overtakes an older fence signals neither early.");
	neptune_subtest("error-order")
		test_error_order(neptune_open_context(), 1, job_submit_fenced);

	igt_describe("The same on the ringless timeline.");
	neptune_subtest("error-order-ringless")
		test_error_order(neptune_open(), RINGLESS, job_exec_fenced);

	igt_describe("Jobs that wait for a failed one still run, and succeed.");
	neptune_subtest("error-dependency")
		test_error_dependency();
}
