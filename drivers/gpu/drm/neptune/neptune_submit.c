// SPDX-License-Identifier: GPL-2.0-only
/*
 * The submission path that both uAPIs share. A front end describes its jobs and
 * commits them. All that can fail comes before the scheduler accepts them, and
 * no fence is visible to anyone until after that.
 */

#include <linux/dma-fence-chain.h>
#include <linux/file.h>
#include <linux/sync_file.h>

#include <drm/drm_exec.h>
#include <drm/drm_syncobj.h>

#include "neptune_bo.h"
#include "neptune_context.h"
#include "neptune_device.h"
#include "neptune_job.h"
#include "neptune_limits.h"
#include "neptune_queue.h"
#include "neptune_submit.h"

/**
 * struct neptune_sync - One syncobj operation of a job
 * @link: In &neptune_submit.syncs.
 * @job: The job.
 * @kind: What it does.
 * @syncobj: The syncobj.
 * @point: The timeline point, or 0.
 * @chain: For signalling a timeline point, until it is used.
 */
struct neptune_sync {
	struct list_head link;
	struct neptune_job *job;
	enum neptune_sync_kind kind;
	struct drm_syncobj *syncobj;
	u64 point;
	struct dma_fence_chain *chain;
};

void neptune_submit_init(struct neptune_submit *submit, struct drm_file *file)
{
	*submit = (struct neptune_submit) {
		.file = file,
		.ctx = neptune_file_context(file),
	};
	INIT_LIST_HEAD(&submit->jobs);
	INIT_LIST_HEAD(&submit->syncs);
}

void neptune_submit_fini(struct neptune_submit *submit)
{
	struct neptune_sync *sync, *next_sync;
	struct neptune_job *job, *next_job;

	list_for_each_entry_safe(sync, next_sync, &submit->syncs, link) {
		dma_fence_chain_free(sync->chain);
		drm_syncobj_put(sync->syncobj);
		kfree(sync);
	}

	list_for_each_entry_safe(job, next_job, &submit->jobs, submit_link)
		neptune_job_put(job);
}

/**
 * neptune_submit_add_job() - Append a job that carries a command stream
 * @submit: The call; its context is created.
 * @ring: A ring of that context, or NEPTUNE_RINGLESS.
 * @fenced: Whether the job gets a fence.
 * @commands: User address of the stream.
 * @size: Bytes in the stream.
 * @num_bos: How many buffers will be added to the job.
 *
 * Return: The job, which @submit owns, or an ERR_PTR.
 */
struct neptune_job *neptune_submit_add_job(struct neptune_submit *submit, int ring, bool fenced,
					   u64 commands, u32 size, u32 num_bos)
{
	struct neptune_context *ctx = submit->ctx;
	struct neptune_job *job;

	if (size > NEPTUNE_MAX_COMMAND_SIZE ||
	    size > NEPTUNE_MAX_QUEUED_BYTES - submit->num_bytes ||
	    num_bos > NEPTUNE_MAX_SUBMIT_BOS - submit->num_bos)
		return ERR_PTR(-E2BIG);

	job = neptune_job_create(neptune_context_ring(ctx, ring), fenced,
				 u64_to_user_ptr(commands), size);
	if (IS_ERR(job))
		return job;

	list_add_tail(&job->submit_link, &submit->jobs);
	submit->num_jobs++;
	submit->num_bytes += size;
	submit->num_bos += num_bos;
	submit->has_fences |= fenced;

	job->fence_only = fenced && !size;
	neptune_cmd_submit(&job->req, ctx->id);

	if (num_bos) {
		job->bos = kvmalloc_array(num_bos, sizeof(*job->bos),
					  GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
		if (!job->bos)
			return ERR_PTR(-ENOMEM);
	}

	return job;
}

int neptune_submit_add_bo(struct neptune_submit *submit, struct neptune_job *job, u32 handle,
			  u32 access)
{
	struct neptune_bo *bo = neptune_bo_lookup(submit->file, handle);

	if (!bo)
		return -ENOENT;

	neptune_job_use_bo(job, bo, access);

	return 0;
}

/* Comes before each array of syncobjs is read: is there room for @count more? */
int neptune_submit_check_syncs(struct neptune_submit *submit, u32 count)
{
	return count > NEPTUNE_MAX_SUBMIT_SYNCS - submit->num_syncs ? -E2BIG : 0;
}

int neptune_submit_add_sync(struct neptune_submit *submit, struct neptune_job *job,
			    enum neptune_sync_kind kind, u32 handle, u64 point)
{
	struct neptune_sync *sync;

	sync = kmalloc(sizeof(*sync), GFP_KERNEL);
	if (!sync)
		return -ENOMEM;

	*sync = (struct neptune_sync) { .job = job, .kind = kind, .point = point };
	sync->syncobj = drm_syncobj_find(submit->file, handle);
	if (!sync->syncobj) {
		kfree(sync);
		return -ENOENT;
	}

	list_add_tail(&sync->link, &submit->syncs);
	submit->num_syncs++;

	if (kind == NEPTUNE_SYNC_SIGNAL && point) {
		sync->chain = dma_fence_chain_alloc();
		if (!sync->chain)
			return -ENOMEM;
	}

	return 0;
}

static bool neptune_sync_signals(const struct neptune_sync *sync, const struct neptune_sync *wait)
{
	return sync->kind == NEPTUNE_SYNC_SIGNAL && sync->syncobj == wait->syncobj;
}

/* A binary signal replaces all that a syncobj held. Finds the last one before @wait. */
static struct neptune_sync *neptune_submit_last_replace(struct neptune_submit *submit,
							struct neptune_sync *wait)
{
	struct neptune_sync *sync = wait;

	list_for_each_entry_continue_reverse(sync, &submit->syncs, link)
		if (neptune_sync_signals(sync, wait) && !sync->point)
			return sync;

	return NULL;
}

/* Waits for what the syncobj will hold once the call's earlier jobs have signalled it. */
static int neptune_submit_resolve_wait(struct neptune_submit *submit, struct neptune_sync *wait)
{
	struct neptune_sync *sync = neptune_submit_last_replace(submit, wait);
	bool found = false;
	int ret = 0;

	if (!sync) {
		struct dma_fence *fence = drm_syncobj_fence_get(wait->syncobj);

		/* On success this leaves the fence of the point, or none if that has signalled. */
		found = fence && !dma_fence_chain_find_seqno(&fence, wait->point);
		if (fence)
			ret = neptune_job_add_dep(wait->job, fence, false);
		dma_fence_put(fence);

		sync = list_first_entry(&submit->syncs, struct neptune_sync, link);
	}

	/* A timeline point stands for all earlier ones too. */
	list_for_each_entry_from(sync, &submit->syncs, link) {
		if (ret || sync == wait || (found && wait->point))
			break;

		if (neptune_sync_signals(sync, wait)) {
			ret = neptune_job_add_dep(wait->job, &sync->job->fence, false);
			found = sync->point >= wait->point;
		}
	}

	return ret ?: found ? 0 : -EINVAL;
}

static int neptune_submit_resolve_waits(struct neptune_submit *submit)
{
	struct neptune_sync *sync;
	int ret;

	list_for_each_entry(sync, &submit->syncs, link) {
		if (sync->kind == NEPTUNE_SYNC_SIGNAL)
			continue;

		ret = neptune_submit_resolve_wait(submit, sync);
		if (ret)
			return ret;
	}

	return 0;
}

static void neptune_submit_publish_syncs(struct neptune_submit *submit)
{
	struct neptune_sync *sync;

	list_for_each_entry(sync, &submit->syncs, link) {
		if (sync->kind == NEPTUNE_SYNC_WAIT_AND_RESET)
			drm_syncobj_replace_fence(sync->syncobj, NULL);
		else if (sync->chain)
			drm_syncobj_add_point(sync->syncobj, no_free_ptr(sync->chain),
					      &sync->job->fence, sync->point);
		else if (sync->kind == NEPTUNE_SYNC_SIGNAL)
			drm_syncobj_replace_fence(sync->syncobj, &sync->job->fence);
	}
}

#define for_each_bo_use(submit, job, use)						\
	list_for_each_entry(job, &(submit)->jobs, submit_link)				\
		for ((use) = (job)->bos; (use) != (job)->bos + (job)->num_bos; (use)++)

static int neptune_submit_lock_all(struct neptune_submit *submit, struct drm_exec *exec)
{
	struct neptune_bo_use *use;
	struct neptune_job *job;
	int ret;

	for_each_bo_use(submit, job, use) {
		ret = drm_exec_lock_obj(exec, neptune_bo_gem(use->bo));
		if (ret)
			return ret;
	}

	return 0;
}

static int neptune_submit_lock_bos(struct neptune_submit *submit, struct drm_exec *exec)
{
	int ret = 0;

	drm_exec_until_all_locked(exec) {
		ret = neptune_submit_lock_all(submit, exec);
		drm_exec_retry_on_contention(exec);
		if (ret)
			break;
	}

	return ret;
}

/*
 * Chains up the uses of each buffer, since the call's own fences are not on the
 * buffers yet. Returns how many uses are of imported buffers.
 */
static unsigned int neptune_submit_chain_uses(struct neptune_submit *submit)
{
	struct neptune_bo_use *use, *last;
	unsigned int imported = 0;
	struct neptune_job *job;

	for_each_bo_use(submit, job, use) {
		dma_resv_assert_held(neptune_bo_gem(use->bo)->resv);

		last = use->bo->last_use;
		if (last && last->job == job) {
			/* The job waits unless both entries say that it need not. */
			last->access &= use->access | ~DRM_NEPTUNE_ACCESS_NO_WAIT;
			last->access |= use->access & ~DRM_NEPTUNE_ACCESS_NO_WAIT;
			use->access = 0;
			continue;
		}

		use->previous = last;
		use->depth = last ? last->depth + 1 : 1;
		use->bo->last_use = use;
		imported += !!(use->bo->flags & DRM_NEPTUNE_BO_IMPORTED);
	}

	for_each_bo_use(submit, job, use)
		use->bo->last_use = NULL;

	return imported;
}

static int neptune_use_add_deps(struct neptune_bo_use *use)
{
	bool waits = !(use->access & DRM_NEPTUNE_ACCESS_NO_WAIT);
	bool writes = use->access & DRM_NEPTUNE_ACCESS_WRITE;
	struct neptune_bo_use *earlier;
	struct dma_resv_iter cursor;
	struct dma_fence *fence;
	int ret;

	for (earlier = use->previous; waits && earlier; earlier = earlier->previous) {
		if (!writes && !(earlier->access & DRM_NEPTUNE_ACCESS_WRITE))
			continue;

		ret = neptune_job_add_dep(use->job, &earlier->job->fence, true);
		if (ret)
			return ret;
	}

	dma_resv_for_each_fence(&cursor, neptune_bo_gem(use->bo)->resv,
				waits ? dma_resv_usage_rw(writes) : DMA_RESV_USAGE_KERNEL, fence) {
		ret = neptune_job_add_dep(use->job, fence, true);
		if (ret)
			return ret;
	}

	return 0;
}

static int neptune_submit_prepare_bos(struct neptune_submit *submit)
{
	unsigned int imported = neptune_submit_chain_uses(submit);
	struct neptune_bo_use *use;
	struct neptune_job *job;
	int ret;

	for_each_bo_use(submit, job, use) {
		/* Two imported buffers may share one reservation object. */
		unsigned int fences = use->bo->flags & DRM_NEPTUNE_BO_IMPORTED ? imported :
										 use->depth;

		if (!use->access)
			continue;

		ret = dma_resv_reserve_fences(neptune_bo_gem(use->bo)->resv, fences) ?:
		      neptune_use_add_deps(use);
		if (ret)
			return ret;
	}

	return 0;
}

static void neptune_submit_publish_bos(struct neptune_submit *submit)
{
	struct neptune_bo_use *use;
	struct neptune_job *job;

	for_each_bo_use(submit, job, use)
		if (use->access)
			dma_resv_add_fence(neptune_bo_gem(use->bo)->resv, &job->fence,
					   use->access & DRM_NEPTUNE_ACCESS_WRITE ?
					   DMA_RESV_USAGE_WRITE : DMA_RESV_USAGE_READ);
}

static int neptune_submit_hand_over(struct neptune_submit *submit)
{
	return neptune_sched_accept(submit->ctx, &submit->jobs, submit->num_jobs,
				    submit->num_bytes);
}

static int neptune_submit_with_bos(struct neptune_submit *submit)
{
	struct drm_exec exec;
	int ret;

	drm_exec_init(&exec, DRM_EXEC_INTERRUPTIBLE_WAIT | DRM_EXEC_IGNORE_DUPLICATES,
		      submit->num_bos);

	ret = neptune_submit_lock_bos(submit, &exec) ?:
	      neptune_submit_prepare_bos(submit) ?:
	      neptune_submit_hand_over(submit);
	if (!ret)
		neptune_submit_publish_bos(submit);

	drm_exec_fini(&exec);

	return ret;
}

static int __neptune_submit_commit(struct neptune_submit *submit)
{
	struct neptune_job *job;
	int ret;

	list_for_each_entry(job, &submit->jobs, submit_link)
		if (job->fenced)
			neptune_job_make_fence(job);

	ret = neptune_submit_resolve_waits(submit);
	if (ret)
		return ret;

	if (submit->wants_sync_file) {
		job = list_last_entry(&submit->jobs, struct neptune_job, submit_link);
		submit->sync_file = sync_file_create(&job->fence);
		if (!submit->sync_file)
			return -ENOMEM;
	}

	ret = submit->num_bos ? neptune_submit_with_bos(submit) : neptune_submit_hand_over(submit);
	if (!ret)
		neptune_submit_publish_syncs(submit);
	else if (submit->sync_file)
		fput(submit->sync_file->file);

	return ret;
}

/*
 * Unfenced jobs are answered without an interrupt. Their slots are collected
 * here, in batches, and before a fence needs the interrupt.
 */
static void neptune_submit_collect(struct neptune_submit *submit)
{
	struct neptune_queue *q = submit->ctx->ndev->control;
	unsigned int held = READ_ONCE(submit->ctx->slots.held[NEPTUNE_SLOT_UNFENCED]);

	if (held && (submit->has_fences || held + submit->num_jobs > q->slots / 8))
		neptune_queue_collect(q);
}

/**
 * neptune_submit_commit() - Hand all the jobs to the scheduler, or none
 * @submit: A call with at least one job. It is committed only once.
 *
 * Return: 0, or a negative errno with nothing changed.
 */
int neptune_submit_commit(struct neptune_submit *submit)
{
	struct mutex *lock = &submit->ctx->submit_lock;
	int ret;

	neptune_submit_collect(submit);

	/* Wine's wake-up of its ring has no fence, and waits for no other thread. */
	if (!submit->has_fences)
		return __neptune_submit_commit(submit);

	if (mutex_lock_interruptible(lock))
		return -ERESTARTSYS;

	ret = __neptune_submit_commit(submit);
	mutex_unlock(lock);

	return ret;
}
