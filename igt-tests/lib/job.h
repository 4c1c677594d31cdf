/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Builds jobs out of the reference host's test commands (testdev.h), and submits
 * them through either uAPI:
 *
 *	struct job job = { .ring = 1 };
 *
 *	job_gate(&job, GATE);
 *	job_fill(&job, &bo, 0x1234);
 *	job_write(&job, &bo);
 *	fence = job_submit_fenced(fd, &job);
 */
#ifndef NEPTUNE_JOB_H
#define NEPTUNE_JOB_H

#include "buffer.h"
#include "testdev.h"

#define JOB_MAX_STREAM	1024
#define JOB_MAX_REFS	16

/* EXECBUFFER without VIRTGPU_EXECBUF_RING_IDX. */
#define RINGLESS	(-1)

struct job {
	int ring;
	uint32_t stream_size, num_bos, num_waits, num_signals;
	uint32_t stream[JOB_MAX_STREAM / sizeof(uint32_t)];
	struct drm_neptune_bo_ref bos[JOB_MAX_REFS];
	struct drm_neptune_sync waits[JOB_MAX_REFS];
	struct drm_neptune_sync signals[JOB_MAX_REFS];
	/* EXECBUFFER's form of @bos. Its syncobjs have the layout of ours. */
	uint32_t handles[JOB_MAX_REFS];
};

/* What the host does. job_command() takes any structure of testdev.h. */
void job_command(struct job *job, const struct npt_header *command);
void job_mark(struct job *job, uint32_t tag);
void job_expect(struct job *job, uint32_t tag, bool finished);
void job_delay(struct job *job, uint32_t min_us, uint32_t max_us);
void job_gate(struct job *job, uint32_t gate);
void job_hang(struct job *job);
void job_fail(struct job *job, uint32_t response);
void job_use(struct job *job, const struct bo *bo);
void job_fill(struct job *job, const struct bo *bo, uint32_t value);
void job_copy(struct job *job, const struct bo *dst, const struct bo *src);
/* Makes a buffer that a blob can then claim by its blob id. */
void job_export(struct job *job, uint64_t blob_id, uint32_t size);
void job_register_event(struct job *job, uint64_t token);
void job_arm_event(struct job *job, uint64_t token, uint32_t ring);

/* What the kernel is told. Point 0 means a binary syncobj. */
void job_access(struct job *job, const struct bo *bo, uint32_t access);
void job_read(struct job *job, const struct bo *bo);
void job_write(struct job *job, const struct bo *bo);
void job_wait(struct job *job, uint32_t syncobj, uint64_t point);
void job_signal(struct job *job, uint32_t syncobj, uint64_t point);

#define neptune_array(elements, count) \
	((struct drm_neptune_array){ to_user_pointer(elements), count, sizeof(*(elements)) })

/* DRM_IOCTL_NEPTUNE_SUBMIT. The arguments point into @job. */
struct drm_neptune_job job_args(const struct job *job);
int __submit_args(int fd, const struct drm_neptune_job *jobs, uint32_t count);
int __jobs_submit(int fd, const struct job *jobs, uint32_t count);
void jobs_submit(int fd, const struct job *jobs, uint32_t count);
void job_submit(int fd, const struct job *job);
/* Returns the job's fence as a sync file. */
int job_submit_fenced(int fd, const struct job *job);
/* Submits, and waits for success. */
void job_run(int fd, const struct job *job);

/* DRM_IOCTL_VIRTGPU_EXECBUFFER, likewise. */
struct drm_virtgpu_execbuffer execbuffer_args(const struct job *job);
int __job_exec(int fd, const struct job *job);
void job_exec(int fd, const struct job *job);
int job_exec_fenced(int fd, const struct job *job);
int job_exec_after(int fd, const struct job *job, int in_fence);
void job_exec_run(int fd, const struct job *job);

/* A job with a mark; and one that then runs until the gate of the same number opens. */
struct job marked_job(int ring, uint32_t tag);
struct job gated_job(int ring, uint32_t tag);
/* A marked job that waits, in the guest, for a sync file. */
struct job blocked_job(int fd, int ring, uint32_t tag, int fence);
/*
 * Holds a job of either uAPI back in the guest, by a buffer that carries @fence. That
 * must not be the fence of an EXECBUFFER, for which it is enough that its job is sent.
 */
void job_hold(struct job *job, int fd, int fence);

/* Has the host fill the buffer or sum it up, in the context of its file. */
void bo_host_fill(const struct bo *bo, uint32_t value);
void assert_host_sees(const struct bo *bo, const void *expected);

#endif
