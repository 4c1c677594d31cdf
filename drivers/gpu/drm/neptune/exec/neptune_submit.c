// SPDX-License-Identifier: GPL-2.0-only
/*
 * The submission path that both uAPIs share. A front end describes its jobs and
 * commits them. All that can fail comes before the scheduler accepts them, and
 * no fence is visible to anyone until after that.
 */

#include <linux/bitmap.h>
#include <linux/dma-fence-chain.h>
#include <linux/file.h>
#include <linux/sort.h>
#include <linux/sync_file.h>

#include <drm/drm_exec.h>
#include <drm/drm_syncobj.h>

#include "core/neptune_device.h"
#include "core/neptune_limits.h"
#include "exec/neptune_context.h"
#include "exec/neptune_job.h"
#include "exec/neptune_sched.h"
#include "exec/neptune_submit.h"
#include "memory/neptune_bo.h"
#include "transport/neptune_queue.h"

struct neptune_job_set {
	DECLARE_BITMAP(bits, NEPTUNE_MAX_SUBMIT_JOBS);
};

/**
 * struct neptune_sync - One syncobj operation of a job
 * @link: In &neptune_submit.syncs.
 * @index: Its place there.
 * @job: The job.
 * @kind: What it does.
 * @syncobj: The syncobj.
 * @point: The timeline point, or 0.
 * @chain: For signalling a timeline point, until it is used.
 * @highest: For a signal: the highest point that the call has put in the syncobj by then.
 * @jobs: The jobs of the call whose fences are in it by then.
 *
 * A job waits for what a syncobj will hold once the call's earlier jobs have
 * signalled it, though none of that is published yet.
 */
struct neptune_sync {
	struct list_head link;
	unsigned int index;
	struct neptune_job *job;
	enum neptune_sync_kind kind;
	struct drm_syncobj *syncobj;
	u64 point;
	struct dma_fence_chain *chain;
	u64 highest;
	struct neptune_job_set jobs;
};

/**
 * struct neptune_timeline - What the call has done to one syncobj so far
 * @signals: Its signals since the last binary one, which replaced all that it held.
 * @count: Entries in @signals.
 */
struct neptune_timeline {
	struct neptune_sync **signals;
	unsigned int count;
};

/* Comes before each array of syncobjs is read: is there room for @count more? */
int neptune_submit_check_syncs(struct neptune_submit *submit, u32 count)
{
	if (count > submit->rules->max_syncs - submit->num_syncs)
		return neptune_submit_refuse(submit, E2BIG, "too many syncobjs\n");

	return 0;
}

int neptune_submit_add_sync(struct neptune_submit *submit, struct neptune_job *job,
			    enum neptune_sync_kind kind, u32 handle, u64 point)
{
	struct neptune_sync *sync;

	sync = kmalloc(sizeof(*sync), GFP_KERNEL_ACCOUNT);
	if (!sync)
		return -ENOMEM;

	*sync = (struct neptune_sync) {
		.index = submit->num_syncs,
		.job = job,
		.kind = kind,
		.point = point,
	};
	sync->syncobj = drm_syncobj_find(submit->file, handle);
	if (!sync->syncobj) {
		kfree(sync);
		return neptune_submit_refuse(submit, ENOENT, "no syncobj %u\n", handle);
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

static void neptune_timeline_add(struct neptune_timeline *timeline, struct neptune_sync *signal)
{
	if (!signal->point)
		timeline->count = 0;

	if (timeline->count) {
		signal->highest = timeline->signals[timeline->count - 1]->highest;
		signal->jobs = timeline->signals[timeline->count - 1]->jobs;
	}

	signal->highest = max(signal->highest, signal->point);
	__set_bit(signal->job->index, signal->jobs.bits);
	timeline->signals[timeline->count++] = signal;
}

/* The first signal that reaches a point, or for point 0 the last of all; or NULL. */
static struct neptune_sync *neptune_timeline_find(const struct neptune_timeline *timeline,
						  u64 point)
{
	unsigned int low = 0, high = timeline->count, middle;

	if (!point)
		return high ? timeline->signals[high - 1] : NULL;

	while (low < high) {
		middle = (low + high) / 2;
		if (timeline->signals[middle]->highest < point)
			low = middle + 1;
		else
			high = middle;
	}

	return low < timeline->count ? timeline->signals[low] : NULL;
}

/* Adds what the syncobj holds now to the job, and the call's own jobs to @waits_for. */
static int neptune_sync_resolve(struct neptune_submit *submit, struct neptune_sync *wait,
				const struct neptune_timeline *timeline,
				struct neptune_job_set *waits_for)
{
	struct neptune_sync *signal = neptune_timeline_find(timeline, wait->point);
	bool found = false;
	int ret = 0;

	if (!timeline->count || timeline->signals[0]->point) {
		struct dma_fence *fence = drm_syncobj_fence_get(wait->syncobj);

		/* On success this leaves the fence of the point, or none if that has signalled. */
		found = fence && !dma_fence_chain_find_seqno(&fence, wait->point);
		if (fence)
			ret = neptune_job_add_dep(wait->job, fence, false);
		dma_fence_put(fence);
	}

	if (!ret && !found && !signal)
		return neptune_submit_refuse(submit, EINVAL,
					     "no fence at point %llu of a syncobj\n", wait->point);

	if (signal && !(found && wait->point))
		bitmap_or(waits_for->bits, waits_for->bits, signal->jobs.bits,
			  NEPTUNE_MAX_SUBMIT_JOBS);

	return ret;
}

static int neptune_sync_compare(const void *left, const void *right)
{
	const struct neptune_sync *a = *(struct neptune_sync * const *)left;
	const struct neptune_sync *b = *(struct neptune_sync * const *)right;

	if (a->syncobj != b->syncobj)
		return a->syncobj < b->syncobj ? -1 : 1;

	return a->index - b->index;
}

/* Sorted by syncobj, each wait finds its signals without a search through all the others. */
static int neptune_submit_match_syncs(struct neptune_submit *submit,
				      struct neptune_job_set *waits_for)
{
	struct neptune_sync **sorted __free(kvfree) =
		kvmalloc_array(submit->num_syncs, sizeof(*sorted), GFP_KERNEL_ACCOUNT);
	struct neptune_timeline timeline = {};
	struct drm_syncobj *syncobj = NULL;
	struct neptune_sync *sync;
	unsigned int i;
	int ret = 0;

	if (!sorted)
		return -ENOMEM;

	list_for_each_entry(sync, &submit->syncs, link)
		sorted[sync->index] = sync;
	sort(sorted, submit->num_syncs, sizeof(*sorted), neptune_sync_compare, NULL);

	for (i = 0; !ret && i < submit->num_syncs; i++) {
		sync = sorted[i];

		/* The timeline reuses the entries that have been read. */
		if (sync->syncobj != syncobj)
			timeline = (struct neptune_timeline) { .signals = &sorted[i] };
		syncobj = sync->syncobj;

		if (sync->kind == NEPTUNE_SYNC_SIGNAL)
			neptune_timeline_add(&timeline, sync);
		else
			ret = neptune_sync_resolve(submit, sync, &timeline,
						   &waits_for[sync->job->index]);
	}

	return ret;
}

/* A ring signals in order, so the newest job of each will do. */
static int neptune_job_wait_for_earlier(struct neptune_submit *submit, struct neptune_job *job,
					const struct neptune_job_set *waits_for)
{
	struct neptune_job *earlier = job;
	u64 rings = 0;
	int ret;

	if (bitmap_empty(waits_for->bits, NEPTUNE_MAX_SUBMIT_JOBS))
		return 0;

	list_for_each_entry_continue_reverse(earlier, &submit->jobs, submit_link) {
		if (!test_bit(earlier->index, waits_for->bits) ||
		    (rings & BIT_ULL(earlier->ring->index)))
			continue;

		rings |= BIT_ULL(earlier->ring->index);
		ret = neptune_job_add_dep(job, &earlier->fence, false);
		if (ret)
			return ret;
	}

	return 0;
}

static int neptune_submit_resolve_among_jobs(struct neptune_submit *submit)
{
	struct neptune_job_set *waits_for __free(kfree) =
		kcalloc(submit->num_jobs, sizeof(*waits_for), GFP_KERNEL_ACCOUNT);
	struct neptune_job *job;
	int ret;

	if (!waits_for)
		return -ENOMEM;

	ret = neptune_submit_match_syncs(submit, waits_for);
	list_for_each_entry(job, &submit->jobs, submit_link)
		if (!ret)
			ret = neptune_job_wait_for_earlier(submit, job, &waits_for[job->index]);

	return ret;
}

/* Turns the call's waits into dependencies of its jobs, whose fences are made. */
static int neptune_submit_resolve_waits(struct neptune_submit *submit)
{
	static const struct neptune_timeline untouched;
	struct neptune_sync *sync;
	int ret = 0;

	if (submit->num_jobs > 1)
		return neptune_submit_resolve_among_jobs(submit);

	/* No signal comes before the waits of an only job. */
	list_for_each_entry(sync, &submit->syncs, link)
		if (!ret && sync->kind == NEPTUNE_SYNC_WAIT)
			ret = neptune_sync_resolve(submit, sync, &untouched, NULL);

	return ret;
}

static void neptune_submit_publish_syncs(struct neptune_submit *submit)
{
	struct neptune_sync *sync;

	list_for_each_entry(sync, &submit->syncs, link) {
		if (sync->kind == NEPTUNE_SYNC_RESET)
			drm_syncobj_replace_fence(sync->syncobj, NULL);
		else if (sync->chain)
			drm_syncobj_add_point(sync->syncobj, no_free_ptr(sync->chain),
					      &sync->job->fence, sync->point);
		else if (sync->kind == NEPTUNE_SYNC_SIGNAL)
			drm_syncobj_replace_fence(sync->syncobj, &sync->job->fence);
	}
}

static void neptune_submit_free_syncs(struct neptune_submit *submit)
{
	struct neptune_sync *sync, *next;

	list_for_each_entry_safe(sync, next, &submit->syncs, link) {
		dma_fence_chain_free(sync->chain);
		drm_syncobj_put(sync->syncobj);
		kfree(sync);
	}
}

void neptune_submit_fini(struct neptune_submit *submit)
{
	struct neptune_job *job, *next_job;

	if (submit->num_syncs)
		neptune_submit_free_syncs(submit);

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
	gfp_t gfp = GFP_KERNEL_ACCOUNT;
	struct neptune_job *job;
	int ret;

	if (size > NEPTUNE_MAX_COMMAND_SIZE || size > NEPTUNE_MAX_QUEUED_BYTES - submit->num_bytes)
		return ERR_PTR(neptune_submit_refuse(submit, E2BIG, "too many command bytes\n"));
	if (num_bos > submit->rules->max_bos - submit->num_bos)
		return ERR_PTR(neptune_submit_refuse(submit, E2BIG, "too many buffers\n"));

	/* virglrenderer cannot make such a fence, and QEMU then never answers the job. */
	if (fenced && ring > 0 && neptune_context_is_virgl(ctx))
		return ERR_PTR(neptune_submit_refuse(submit, EINVAL, "virgl has only ring 0\n"));

	if (!neptune_entity_has_room(&ctx->entity, 1, size) && submit->rules->waits_for_room) {
		ret = neptune_sched_wait_room(&ctx->entity, 1, size);
		if (ret)
			return ERR_PTR(ret);
	}

	/* Charging is dear, and a client can have only a few jobs that neither wait nor last. */
	if (!fenced && !submit->num_jobs && neptune_entity_is_flowing(&ctx->entity))
		gfp = GFP_KERNEL;

	job = neptune_job_create(neptune_entity_ring(&ctx->entity, ring), fenced,
				 u64_to_user_ptr(commands), size, gfp);
	if (IS_ERR(job))
		return job;

	list_add_tail(&job->submit_link, &submit->jobs);
	job->index = submit->num_jobs++;
	submit->num_bytes += size;
	submit->num_bos += num_bos;
	submit->has_fences |= fenced;

	job->rules = submit->rules;
	job->in_order = submit->rules->in_order || ctx->params.in_order;
	job->fence_only = fenced && !size;
	neptune_cmd_submit(&job->req, ctx->entity.id);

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

/* Is whatever would have to wait for @earlier as well served by waiting for @use? */
static bool neptune_use_supersedes(struct neptune_bo_use *use, struct neptune_bo_use *earlier)
{
	bool writes = use->access & DRM_NEPTUNE_ACCESS_WRITE;

	if (writes && !(use->access & DRM_NEPTUNE_ACCESS_NO_WAIT))
		return true;

	return use->job->ring == earlier->job->ring &&
	       (writes || !(earlier->access & DRM_NEPTUNE_ACCESS_WRITE));
}

/* Prunes the chain of uses as it goes, which leaves a reader and a writer a ring at most. */
static int neptune_use_add_deps(struct neptune_bo_use *use)
{
	bool waits = !(use->access & DRM_NEPTUNE_ACCESS_NO_WAIT);
	bool writes = use->access & DRM_NEPTUNE_ACCESS_WRITE;
	struct neptune_bo_use *earlier, **link = &use->previous;
	struct dma_resv_iter cursor;
	struct dma_fence *fence;
	int ret;

	while ((earlier = *link)) {
		if (waits && (writes || (earlier->access & DRM_NEPTUNE_ACCESS_WRITE))) {
			ret = neptune_job_add_dep(use->job, &earlier->job->fence, true);
			if (ret)
				return ret;
		}

		if (neptune_use_supersedes(use, earlier))
			*link = earlier->previous;
		else
			link = &earlier->previous;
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

		ret = dma_resv_reserve_fences(neptune_bo_gem(use->bo)->resv, fences);
		if (ret)
			return ret;

		ret = neptune_use_add_deps(use);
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
		neptune_bo_add_fence(use->bo, &job->fence, use->access);
}

static int neptune_submit_hand_over(struct neptune_submit *submit)
{
	return neptune_sched_accept(&submit->ctx->entity, &submit->jobs, submit->num_jobs,
				    submit->num_bytes);
}

static int neptune_submit_with_bos(struct neptune_submit *submit)
{
	struct drm_exec exec;
	int ret;

	drm_exec_init(&exec, DRM_EXEC_INTERRUPTIBLE_WAIT | DRM_EXEC_IGNORE_DUPLICATES,
		      submit->num_bos);

	ret = neptune_submit_lock_bos(submit, &exec);
	if (!ret)
		ret = neptune_submit_prepare_bos(submit);
	if (!ret)
		ret = neptune_submit_hand_over(submit);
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

	ret = submit->num_syncs ? neptune_submit_resolve_waits(submit) : 0;
	if (ret)
		return ret;

	if (submit->wants_sync_file) {
		job = list_last_entry(&submit->jobs, struct neptune_job, submit_link);
		submit->sync_file = sync_file_create(&job->fence);
		if (!submit->sync_file)
			return -ENOMEM;
	}

	ret = submit->num_bos ? neptune_submit_with_bos(submit) : neptune_submit_hand_over(submit);
	if (!ret && submit->num_syncs)
		neptune_submit_publish_syncs(submit);
	if (ret && submit->sync_file)
		fput(submit->sync_file->file);

	return ret;
}

/*
 * Unfenced jobs are answered without an interrupt. Before a submit, their slots are
 * collected here: in batches, and at once if a fence is about to need the interrupt
 * or the call needs their room.
 */
static void neptune_submit_collect(struct neptune_submit *submit)
{
	struct neptune_entity *entity = &submit->ctx->entity;
	unsigned int held = READ_ONCE(entity->slots.held[NEPTUNE_SLOT_UNFENCED]);
	struct neptune_queue *q = entity->ndev->control;

	if (held && (submit->has_fences || held + submit->num_jobs > q->slots / 8 ||
		     !neptune_entity_has_room(entity, submit->num_jobs, submit->num_bytes)))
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
	struct neptune_job *last = list_last_entry(&submit->jobs, struct neptune_job, submit_link);
	struct mutex *lock = &submit->ctx->entity.submit_lock;
	int ret;

	neptune_submit_collect(submit);
	neptune_attachments_retry(&submit->ctx->attachments);

	/* Wine's wake-up of its ring has no fence, and waits for no other thread. */
	if (!submit->has_fences)
		return submit->num_syncs ? __neptune_submit_commit(submit) :
					   neptune_submit_hand_over(submit);

	if (mutex_lock_interruptible(lock))
		return -ERESTARTSYS;

	last->polled = last->fenced && !last->event &&
		       neptune_poller_take_turn(&last->ring->poller);
	ret = __neptune_submit_commit(submit);
	mutex_unlock(lock);
	if (ret)
		return ret;

	if (last->polled)
		neptune_poll(&last->ring->poller, last->ndev->control, &last->req);
	else if (last->fenced)
		neptune_wait_timing_start(&last->timing);

	return 0;
}
