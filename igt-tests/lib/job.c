// SPDX-License-Identifier: GPL-2.0-only
#include "fence.h"
#include "host.h"
#include "job.h"
#include "virtgpu.h"

/* Clear of the tags that tests choose. */
#define CHECKSUM_TAG		0xfff0

_Static_assert(sizeof(struct drm_neptune_sync) == sizeof(struct drm_virtgpu_execbuffer_syncobj),
	       "one array serves both uAPIs");

#define append(job, name, command, ...)						\
	do {									\
		struct name args_ = { NPT_HEADER(command, args_), __VA_ARGS__ };\
										\
		job_command(job, &args_.hdr);					\
	} while (0)

void job_command(struct job *job, const struct npt_header *command)
{
	igt_assert_lte(job->stream_size + command->size, sizeof(job->stream));
	memcpy((char *)job->stream + job->stream_size, command, command->size);
	job->stream_size += command->size;
}

void job_mark(struct job *job, uint32_t tag)
{
	append(job, testdev_mark, TESTDEV_MARK, .tag = tag);
}

void job_expect(struct job *job, uint32_t tag, bool finished)
{
	append(job, testdev_expect, TESTDEV_EXPECT, .tag = tag, .finished = finished);
}

void job_delay(struct job *job, uint32_t min_us, uint32_t max_us)
{
	append(job, testdev_delay, TESTDEV_DELAY, .min_us = min_us, .max_us = max_us);
}

void job_gate(struct job *job, uint32_t gate)
{
	append(job, testdev_gate, TESTDEV_GATE, .gate = gate);
}

void job_hang(struct job *job)
{
	struct npt_header hang = { .type = TESTDEV_HANG, .size = sizeof(hang) };

	job_command(job, &hang);
}

void job_fail(struct job *job, uint32_t response)
{
	append(job, testdev_fail, TESTDEV_FAIL, .response = response);
}

void job_use(struct job *job, const struct bo *bo)
{
	append(job, testdev_use, TESTDEV_USE, .resource = bo->resource);
}

void job_fill(struct job *job, const struct bo *bo, uint32_t value)
{
	append(job, testdev_fill, TESTDEV_FILL, .resource = bo->resource, .value = value);
}

void job_copy(struct job *job, const struct bo *dst, const struct bo *src)
{
	append(job, testdev_copy, TESTDEV_COPY, .src = src->resource, .dst = dst->resource,
	       .size = src->size);
}

void job_export(struct job *job, uint64_t blob_id, uint32_t size)
{
	append(job, testdev_create_texture, TESTDEV_CREATE_TEXTURE, .id = blob_id, .width = size,
	       .height = 1, .flags = TESTDEV_TEXTURE_EXPORTED);
}

void job_register_event(struct job *job, uint64_t token)
{
	append(job, npt_event, NPT_EVENT_REGISTER, .token = token);
}

void job_arm_event(struct job *job, uint64_t token, uint32_t ring)
{
	append(job, npt_arm_fence, NPT_ARM_FENCE, .token = token, .ring_idx = ring);
}

void job_access(struct job *job, const struct bo *bo, uint32_t access)
{
	igt_assert_lt(job->num_bos, JOB_MAX_REFS);
	job->handles[job->num_bos] = bo->handle;
	job->bos[job->num_bos++] = (struct drm_neptune_bo_ref){ bo->handle, access };
}

void job_read(struct job *job, const struct bo *bo)
{
	job_access(job, bo, DRM_NEPTUNE_ACCESS_READ);
}

void job_write(struct job *job, const struct bo *bo)
{
	job_access(job, bo, DRM_NEPTUNE_ACCESS_WRITE);
}

void job_wait(struct job *job, uint32_t syncobj, uint64_t point)
{
	igt_assert_lt(job->num_waits, JOB_MAX_REFS);
	job->waits[job->num_waits++] = (struct drm_neptune_sync){ syncobj, 0, point };
}

void job_signal(struct job *job, uint32_t syncobj, uint64_t point)
{
	igt_assert_lt(job->num_signals, JOB_MAX_REFS);
	job->signals[job->num_signals++] = (struct drm_neptune_sync){ syncobj, 0, point };
}

struct drm_neptune_job job_args(const struct job *job)
{
	return (struct drm_neptune_job){
		.ring = job->ring,
		.command = to_user_pointer(job->stream),
		.command_size = job->stream_size,
		.bos = neptune_array(job->bos, job->num_bos),
		.waits = neptune_array(job->waits, job->num_waits),
		.signals = neptune_array(job->signals, job->num_signals),
	};
}

int __submit_args(int fd, const struct drm_neptune_job *jobs, uint32_t count)
{
	struct drm_neptune_submit submit = { .jobs = neptune_array(jobs, count) };

	return __neptune_ioctl(fd, DRM_IOCTL_NEPTUNE_SUBMIT, &submit);
}

int __jobs_submit(int fd, const struct job *jobs, uint32_t count)
{
	struct drm_neptune_job *args = calloc(count, sizeof(*args));
	int error;

	igt_assert(args);
	for (uint32_t i = 0; i < count; i++)
		args[i] = job_args(&jobs[i]);
	error = __submit_args(fd, args, count);
	free(args);
	return error;
}

void jobs_submit(int fd, const struct job *jobs, uint32_t count)
{
	igt_assert_eq(__jobs_submit(fd, jobs, count), 0);
}

void job_submit(int fd, const struct job *job)
{
	jobs_submit(fd, job, 1);
}

int job_submit_fenced(int fd, const struct job *job)
{
	uint32_t syncobj = syncobj_create(fd, 0);
	struct job fenced = *job;
	int fence;

	job_signal(&fenced, syncobj, 0);
	job_submit(fd, &fenced);
	fence = syncobj_to_fence(fd, syncobj, 0);
	syncobj_destroy(fd, syncobj);
	return fence;
}

void job_run(int fd, const struct job *job)
{
	fence_finish(job_submit_fenced(fd, job));
}

struct drm_virtgpu_execbuffer execbuffer_args(const struct job *job)
{
	return (struct drm_virtgpu_execbuffer){
		.flags = job->ring == RINGLESS ? 0 : VIRTGPU_EXECBUF_RING_IDX,
		.ring_idx = job->ring == RINGLESS ? 0 : job->ring,
		.size = job->stream_size,
		.command = job->stream_size ? to_user_pointer(job->stream) : 0,
		.bo_handles = to_user_pointer(job->handles),
		.num_bo_handles = job->num_bos,
		.fence_fd = -1,
		.syncobj_stride = sizeof(job->waits[0]),
		.in_syncobjs = to_user_pointer(job->waits),
		.num_in_syncobjs = job->num_waits,
		.out_syncobjs = to_user_pointer(job->signals),
		.num_out_syncobjs = job->num_signals,
	};
}

int __job_exec(int fd, const struct job *job)
{
	struct drm_virtgpu_execbuffer args = execbuffer_args(job);

	return __neptune_ioctl(fd, DRM_IOCTL_VIRTGPU_EXECBUFFER, &args);
}

void job_exec(int fd, const struct job *job)
{
	igt_assert_eq(__job_exec(fd, job), 0);
}

int job_exec_after(int fd, const struct job *job, int in_fence)
{
	struct drm_virtgpu_execbuffer args = execbuffer_args(job);

	if (in_fence >= 0)
		args.flags |= VIRTGPU_EXECBUF_FENCE_FD_IN;
	args.fence_fd = in_fence;
	return virtgpu_exec_fenced(fd, args);
}

int job_exec_fenced(int fd, const struct job *job)
{
	return job_exec_after(fd, job, -1);
}

void job_exec_run(int fd, const struct job *job)
{
	fence_finish(job_exec_fenced(fd, job));
}

struct job marked_job(int ring, uint32_t tag)
{
	struct job job = { .ring = ring };

	job_mark(&job, tag);
	return job;
}

struct job gated_job(int ring, uint32_t tag)
{
	struct job job = marked_job(ring, tag);

	job_gate(&job, tag);
	return job;
}

struct job blocked_job(int fd, int ring, uint32_t tag, int fence)
{
	struct job job = marked_job(ring, tag);

	job_wait(&job, syncobj_from_fence(fd, fence), 0);
	return job;
}

void job_hold(struct job *job, int fd, int fence)
{
	struct bo bo = blob_create(fd, VIRTGPU_BLOB_MEM_GUEST, getpagesize());
	int dmabuf = bo_export(&bo);

	dmabuf_import_sync_file(dmabuf, DMA_BUF_SYNC_WRITE, fence);
	close(dmabuf);
	job_write(job, &bo);
}

void bo_host_fill(const struct bo *bo, uint32_t value)
{
	struct job job = { .ring = RINGLESS };

	job_fill(&job, bo, value);
	job_write(&job, bo);
	job_exec_run(bo->fd, &job);
}

void assert_host_sees(const struct bo *bo, const void *expected)
{
	struct testdev_checksum sum = {
		NPT_HEADER(TESTDEV_CHECKSUM, sum),
		.resource = bo->resource,
		.size = bo->size,
		.tag = CHECKSUM_TAG,
	};
	struct job job = { .ring = RINGLESS };

	job_command(&job, &sum.hdr);
	job_read(&job, bo);
	job_exec_run(bo->fd, &job);
	igt_assert_eq_u32(host_wait_finish(CHECKSUM_TAG).value,
			  testdev_sum(expected, bo->size / sizeof(uint32_t)));
}
