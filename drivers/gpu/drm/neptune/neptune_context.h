/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_CONTEXT_H
#define NEPTUNE_CONTEXT_H

#include <linux/completion.h>
#include <linux/kref.h>
#include <linux/mutex.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include <drm/drm_file.h>

#include "neptune_budget.h"
#include "neptune_cmd.h"

struct neptune_device;
struct neptune_quota;
struct neptune_resource_desc;

/**
 * struct neptune_ring - A queue of jobs whose fences signal in order
 * @ctx: Its context.
 * @index: Its number on the wire, or NEPTUNE_RINGLESS.
 * @fence_context: Its timeline.
 * @last_seqno: The newest fence made. Guarded by &neptune_context.submit_lock.
 * @last_unordered: The newest of them that is a Neptune job's. Likewise guarded.
 * @last_queued: The newest fence accepted.
 * @last_sent: The newest fence given to the host.
 * @last_signalled: The newest fence signalled.
 * @waiting: Jobs not yet sent, oldest first.
 * @running: Fenced jobs sent and not yet signalled, oldest first.
 * @wake_link: Among the scheduler's runnable or starved rings, or empty.
 * @busy_link: Among the scheduler's busy rings while @running has jobs.
 * @stalled_ms: How long an answering host has sat on the oldest of @running.
 * @progressed: That job has changed since the watchdog last looked.
 *
 * The scheduler's lock guards everything from @last_queued on.
 */
struct neptune_ring {
	struct neptune_context *ctx;
	int index;
	u64 fence_context;
	u64 last_seqno;
	u64 last_unordered;

	u64 last_queued;
	u64 last_sent;
	u64 last_signalled;
	struct list_head waiting;
	struct list_head running;
	struct list_head wake_link;
	struct list_head busy_link;
	unsigned int stalled_ms;
	bool progressed;
};

/**
 * struct neptune_context_params - What a context is created with
 * @capset: Its protocol, or 0 for the host's default.
 * @num_rings: Its rings; it always has a ringless timeline as well.
 * @poll_rings: Rings whose fences also send a DRM event.
 * @name: For debugging; empty for the caller's name.
 */
struct neptune_context_params {
	u32 capset;
	u32 num_rings;
	u64 poll_rings;
	char name[DRM_NEPTUNE_CTX_NAME_LEN + 1];
};

/**
 * struct neptune_context - An open file, and its context on the host if it has one
 * @ndev: The device.
 * @ref: Held by the file, and by each job and attachment. The host forgets a
 *	destroyed context's fences, so the destroy is sent when the last one goes.
 * @quota: Counts the buffers that the file has created.
 * @create_lock: Serializes attempts to create the context.
 * @created: The fields from @id to @rings are valid, and now constant.
 * @id: Its name on the wire.
 * @resets: &neptune_device.resets when it was created.
 * @params: What it was created with.
 * @rings: Its rings.
 * @ringless: The ring of jobs that name none.
 * @answered: Completed by the reply to the create.
 * @req: The create, and later the destroy.
 * @work: Sends the destroy, and later frees the context.
 * @submit_lock: Keeps fences in the order of their numbers from when they are made
 *	until they are queued. Nests outside reservation locks.
 * @progress: Woken when a job is sent or ends.
 * @on_host: The host has the context.
 * @state: One of &enum drm_neptune_ctx_state.
 * @error: What a submit fails with, or 0.
 * @refusals: How often the host has refused.
 * @attachments: The buffers that the file has handles to.
 * @order: The steps not yet sent, in the order in which they were accepted.
 * @last_serial: Numbers those steps.
 * @num_jobs: Jobs accepted and not yet answered.
 * @num_bytes: Their command bytes.
 * @slots: The queue slots that they hold.
 * @spare_jobs: Memory of unfenced jobs, kept for the next ones.
 * @num_spare_jobs: How many.
 * @busy_ns: Time with a fence at the host, up to @busy_since.
 * @busy_since: When the current such time began.
 *
 * The scheduler's lock guards everything from @on_host on.
 */
struct neptune_context {
	struct neptune_device *ndev;
	struct kref ref;
	struct neptune_quota *quota;

	struct mutex create_lock; /* one create at a time */
	bool created;
	u32 id;
	u32 resets;
	struct neptune_context_params params;
	struct neptune_ring *rings;
	struct neptune_ring ringless;
	struct completion answered;
	struct neptune_request req;
	struct work_struct work;

	struct mutex submit_lock; /* orders fences */
	wait_queue_head_t progress;

	bool on_host;
	enum drm_neptune_ctx_state state;
	int error;
	u32 refusals;
	struct list_head attachments;
	struct list_head order;
	u64 last_serial;
	unsigned int num_jobs;
	size_t num_bytes;
	struct neptune_slots slots;
	struct list_head spare_jobs;
	unsigned int num_spare_jobs;
	u64 busy_ns;
	ktime_t busy_since;
};

static inline struct neptune_context *neptune_file_context(struct drm_file *file)
{
	return file->driver_priv;
}

static inline bool neptune_context_is_created(struct neptune_context *ctx)
{
	/* Pairs with the release in __neptune_context_create(). */
	return smp_load_acquire(&ctx->created);
}

static inline struct neptune_ring *neptune_context_ring(struct neptune_context *ctx, int index)
{
	return index == NEPTUNE_RINGLESS ? &ctx->ringless : &ctx->rings[index];
}

#define neptune_for_each_ring(ctx, i) \
	for ((i) = NEPTUNE_RINGLESS; (i) < (int)(ctx)->params.num_rings; (i)++)

static inline struct neptune_context *neptune_context_get(struct neptune_context *ctx)
{
	kref_get(&ctx->ref);
	return ctx;
}

void neptune_context_put(struct neptune_context *ctx);
int neptune_context_open(struct drm_device *drm, struct drm_file *file);
void neptune_context_close(struct drm_device *drm, struct drm_file *file);
int neptune_context_create(struct neptune_context *ctx,
			   const struct neptune_context_params *params, bool wait);
int neptune_context_ensure(struct neptune_context *ctx);
int neptune_context_own_blob(struct neptune_context *ctx, struct neptune_resource_desc *desc);
void neptune_contexts_lose(struct neptune_device *ndev, int error);
void neptune_contexts_cancel(struct neptune_device *ndev, int error);

#endif
