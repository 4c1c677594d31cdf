/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_JOB_H
#define NEPTUNE_JOB_H

#include <linux/dma-fence.h>
#include <linux/workqueue.h>

#include "exec/neptune_entity.h"

struct drm_pending_event;
struct neptune_bo;

/**
 * struct neptune_bo_use - A buffer that a job lists
 * @bo: The buffer, held until the host has answered the job.
 * @access: A mask of &enum drm_neptune_bo_access; 0 if this repeats another entry.
 * @depth: How many jobs of the call list the buffer, up to this one.
 * @job: The job.
 * @previous: The use by the last earlier job of the call that still matters, or NULL.
 */
struct neptune_bo_use {
	struct neptune_bo *bo;
	u32 access;
	u32 depth;
	struct neptune_job *job;
	struct neptune_bo_use *previous;
};

/**
 * struct neptune_dep - Something that must happen before a job is sent
 * @fence: The fence.
 * @job: The job that waits.
 * @until_sent: It is enough that the job of @fence is sent: the host keeps the order.
 * @cb: The callback on @fence.
 * @follow_link: With @until_sent: in the other job's followers, or empty.
 */
struct neptune_dep {
	struct dma_fence *fence;
	struct neptune_job *job;
	bool until_sent;
	union {
		struct dma_fence_cb cb;
		struct list_head follow_link;
	};
};

/**
 * struct neptune_offer - Asks the host to do a job's waiting
 * @wait: The WAIT that goes ahead of the job. It holds a reference to that while it is queued.
 * @job: The job.
 * @work: Drops the unsent jobs of a killed process once the offer has ended. Cancellation
 *	sets it up, and the scheduler queues it.
 */
struct neptune_offer {
	struct neptune_request wait;
	struct neptune_job *job;
	struct work_struct work;
};

/**
 * struct neptune_job_rules - How a front end wants its jobs treated
 * @max_bos: Buffer references in one call.
 * @max_syncs: Syncobj operations in one call.
 * @waits_for_room: A call has one job, and sleeps until its context has room for that.
 * @in_order: A job follows all earlier items of its context, whatever their rings.
 * @host_ordered: The caller counts on the host to run jobs in the order in which they
 *	are sent, so one that shares a buffer with another such job need only follow it.
 * @patient: A job has the long time limit, unless it holds up others.
 */
struct neptune_job_rules {
	unsigned int max_bos;
	unsigned int max_syncs;
	bool waits_for_room;
	bool in_order;
	bool host_ordered;
	bool patient;
};

/**
 * enum neptune_job_state - Where a job is
 * @NEPTUNE_JOB_NEW: With its submitter.
 * @NEPTUNE_JOB_WAITING: In its ring's queue.
 * @NEPTUNE_JOB_SENT: At the host.
 * @NEPTUNE_JOB_ABANDONED: At the host, though its fence has been failed.
 * @NEPTUNE_JOB_OVER: Answered, or cancelled before it was sent.
 */
enum neptune_job_state {
	NEPTUNE_JOB_NEW,
	NEPTUNE_JOB_WAITING,
	NEPTUNE_JOB_SENT,
	NEPTUNE_JOB_ABANDONED,
	NEPTUNE_JOB_OVER,
};

/**
 * struct neptune_job - A command of a context, and its fence
 * @fence: The fence, if @fenced. It comes first, since it frees the job's memory.
 * @fence_lock: The lock of @fence, on kernels where it has none of its own.
 * @ndev: The device. Valid until the fence has signalled.
 * @ring: The ring.
 * @rules: Those of its front end.
 * @users: The submitter and the scheduler. The last one releases all but @fence.
 * @fenced: The job has a fence.
 * @polled: Its submitter polls for the fence.
 * @fence_made: @fence is initialized.
 * @in_order: It follows all earlier items of its entity.
 * @followable: It is host-ordered, as are all unfinished jobs that its fence stands for.
 * @fence_only: It has no commands, so other rings may overtake it while it waits
 *	for a slot.
 * @reads_back: It copies from the host into its first buffer.
 * @wanted: Another process has waited for @fence.
 * @owner: The process that made @fence. Only ever compared.
 * @index: Its place in the call that made it.
 * @submit_link: Among the jobs of the call that made it.
 * @event: Sent to the file when the fence signals, or NULL.
 * @bos: The buffers that it lists.
 * @num_bos: Their number.
 * @deps: What it waits for.
 * @num_deps: Their number.
 * @max_deps: Room in @deps.
 * @offer: If the host could wait for @deps, or NULL.
 * @timing: Tells its ring whether polling would have paid.
 * @work: Does what takes too long for an interrupt.
 * @state: Where it is.
 * @unmet: How many of @deps still hold it back.
 * @slot: The kind of slot that it holds at the host.
 * @sent_as: Its number among all jobs that were sent.
 * @item: Its place in its context's order.
 * @link: In a list of @ring.
 * @followers: The dependencies of other jobs on this one being sent.
 * @req: The command.
 * @commands: Room for a short command stream.
 *
 * The scheduler's lock guards the fields from @state to @followers.
 */
struct neptune_job {
	struct dma_fence fence;
	spinlock_t fence_lock; /* guards fence */
	struct neptune_device *ndev;
	struct neptune_ring *ring;
	const struct neptune_job_rules *rules;
	refcount_t users;
	bool fenced;
	bool polled;
	bool fence_made;
	bool in_order;
	bool followable;
	bool fence_only;
	bool reads_back;
	bool wanted;
	const struct pid *owner;

	unsigned int index;
	struct list_head submit_link;
	struct drm_pending_event *event;
	struct neptune_bo_use *bos;
	unsigned int num_bos;
	struct neptune_dep *deps;
	unsigned int num_deps;
	unsigned int max_deps;
	struct neptune_offer *offer;

	struct neptune_wait_timing timing;
	struct work_struct work;

	enum neptune_job_state state;
	unsigned int unmet;
	enum neptune_slot slot;
	u64 sent_as;
	struct neptune_sched_item item;
	struct list_head link;
	struct list_head followers;

	struct neptune_request req;
	u8 commands[];
};

struct neptune_job *neptune_job_create(struct neptune_ring *ring, bool fenced,
				       const void __user *commands, u32 size, gfp_t gfp);
void __neptune_job_free(struct neptune_job *job);
void neptune_job_release_memory(struct neptune_job *job);
void neptune_fence_note_waiter(struct neptune_device *ndev, struct dma_fence *fence);
bool neptune_fence_name(struct neptune_device *ndev, struct dma_fence *fence,
			struct neptune_fence_names *names);
void neptune_job_make_fence(struct neptune_job *job);
void neptune_job_signal(struct neptune_job *job, int error);
int neptune_job_add_dep(struct neptune_job *job, struct dma_fence *fence, bool implicit);
bool neptune_job_can_offer(struct neptune_job *job);
void neptune_job_prepare_offer(struct neptune_job *job);

/* Never sleeps. The caller does not hold the scheduler's lock. */
static inline void neptune_job_put(struct neptune_job *job)
{
	if (refcount_dec_and_test(&job->users))
		__neptune_job_free(job);
}

static inline struct neptune_job *neptune_first_job(struct list_head *list)
{
	return list_first_entry_or_null(list, struct neptune_job, link);
}

/* Takes over the caller's reference to @bo. */
static inline void neptune_job_use_bo(struct neptune_job *job, struct neptune_bo *bo, u32 access)
{
	job->bos[job->num_bos++] = (struct neptune_bo_use) {
		.bo = bo,
		.access = access,
		.job = job,
	};
}

static inline struct neptune_job *neptune_dep_leader(struct neptune_dep *dep)
{
	return container_of(dep->fence, struct neptune_job, fence);
}

/* Under the scheduler's lock, where asking the fence itself could signal it. */
static inline bool neptune_dep_is_met(struct neptune_dep *dep)
{
	if (dep->until_sent)
		return list_empty(&dep->follow_link);

	return test_bit(DMA_FENCE_FLAG_SIGNALED_BIT, &dep->fence->flags);
}

#define trace_neptune_job(event, job, value)						\
	trace_neptune_job_##event((job)->ring->entity->id, (job)->ring->index,		\
				  (job)->item.serial, (job)->fence.seqno, value)

#endif
