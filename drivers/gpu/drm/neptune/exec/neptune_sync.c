// SPDX-License-Identifier: GPL-2.0-only
/*
 * The syncobjs of a submit. A job waits for what a syncobj will hold once the
 * call's earlier jobs have signalled it, though none of that is published yet.
 */

#include <linux/bitmap.h>
#include <linux/dma-fence-chain.h>
#include <linux/sort.h>

#include <drm/drm_syncobj.h>

#include "core/neptune_limits.h"
#include "exec/neptune_job.h"
#include "exec/neptune_submit.h"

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
	unsigned int max = submit->virtgpu ? NEPTUNE_MAX_VIRTGPU_ARRAY : NEPTUNE_MAX_SUBMIT_SYNCS;

	if (count > max - submit->num_syncs)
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
int neptune_submit_resolve_waits(struct neptune_submit *submit)
{
	static const struct neptune_timeline untouched;
	struct neptune_sync *sync;
	int ret = 0;

	if (submit->num_jobs > 1)
		return neptune_submit_resolve_among_jobs(submit);

	/* No signal comes before the waits of an only job. */
	list_for_each_entry(sync, &submit->syncs, link)
		if (!ret && sync->kind != NEPTUNE_SYNC_SIGNAL)
			ret = neptune_sync_resolve(submit, sync, &untouched, NULL);

	return ret;
}

void neptune_submit_publish_syncs(struct neptune_submit *submit)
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

void neptune_submit_free_syncs(struct neptune_submit *submit)
{
	struct neptune_sync *sync, *next;

	list_for_each_entry_safe(sync, next, &submit->syncs, link) {
		dma_fence_chain_free(sync->chain);
		drm_syncobj_put(sync->syncobj);
		kfree(sync);
	}
}
