/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_SUBMIT_H
#define NEPTUNE_SUBMIT_H

#include <linux/list.h>

#include <drm/drm_file.h>

#include "core/neptune_log.h"
#include "exec/neptune_context.h"

struct neptune_job;
struct neptune_job_rules;
struct sync_file;

/**
 * enum neptune_sync_kind - What a job does with a syncobj
 * @NEPTUNE_SYNC_WAIT: Waits for its fence.
 * @NEPTUNE_SYNC_RESET: Takes its fence out.
 * @NEPTUNE_SYNC_SIGNAL: Puts its own fence in.
 */
enum neptune_sync_kind {
	NEPTUNE_SYNC_WAIT,
	NEPTUNE_SYNC_RESET,
	NEPTUNE_SYNC_SIGNAL,
};

/**
 * struct neptune_submit - The jobs of one ioctl, on their way to the scheduler
 * @file: The caller's file.
 * @ctx: Its context.
 * @rules: Those of the front end.
 * @jobs: The jobs, in the caller's order.
 * @syncs: Their syncobj operations, in the same order; a job's waits come first.
 * @num_jobs: Entries in @jobs.
 * @num_syncs: Entries in @syncs.
 * @num_bos: Buffers listed by all jobs.
 * @num_bytes: Command bytes in all jobs.
 * @has_fences: Some job has a fence.
 * @wants_sync_file: Make @sync_file.
 * @sync_file: The fence of the last job; the caller's after a successful commit.
 */
struct neptune_submit {
	struct drm_file *file;
	struct neptune_context *ctx;
	const struct neptune_job_rules *rules;
	struct list_head jobs;
	struct list_head syncs;
	unsigned int num_jobs;
	unsigned int num_syncs;
	unsigned int num_bos;
	size_t num_bytes;
	bool has_fences;
	bool wants_sync_file;
	struct sync_file *sync_file;
};

#define neptune_submit_refuse(submit, error, ...) \
	neptune_refuse((submit)->file->minor->dev, error, __VA_ARGS__)

static inline void neptune_submit_init(struct neptune_submit *submit, struct drm_file *file,
				       const struct neptune_job_rules *rules)
{
	*submit = (struct neptune_submit) {
		.file = file,
		.ctx = neptune_file_context(file),
		.rules = rules,
		.jobs = LIST_HEAD_INIT(submit->jobs),
		.syncs = LIST_HEAD_INIT(submit->syncs),
	};
}

struct neptune_job *neptune_submit_add_job(struct neptune_submit *submit, int ring, bool fenced,
					   u64 commands, u32 size, u32 num_bos);
int neptune_submit_add_bo(struct neptune_submit *submit, struct neptune_job *job, u32 handle,
			  u32 access);
int neptune_submit_check_syncs(struct neptune_submit *submit, u32 count);
int neptune_submit_add_sync(struct neptune_submit *submit, struct neptune_job *job,
			    enum neptune_sync_kind kind, u32 handle, u64 point);
int neptune_submit_commit(struct neptune_submit *submit);
void neptune_submit_fini(struct neptune_submit *submit);

#endif
