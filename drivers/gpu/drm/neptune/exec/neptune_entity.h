/* SPDX-License-Identifier: GPL-2.0-only */
/* What the scheduler keeps for a context. Others embed it, and use only the functions on it. */
#ifndef NEPTUNE_ENTITY_H
#define NEPTUNE_ENTITY_H

#include <linux/kref.h>
#include <linux/ktime.h>
#include <linux/mutex.h>
#include <linux/wait.h>

#include <drm/neptune_drm.h>

#include "core/neptune_limits.h"
#include "exec/neptune_budget.h"
#include "transport/neptune_cmd.h"
#include "transport/neptune_poll.h"

struct neptune_client;
struct neptune_device;
struct neptune_job;
struct neptune_sched;

/**
 * struct neptune_sched_item - A job, or a deferred action, in the order of an entity
 * @link: In &neptune_entity.order, or empty.
 * @serial: Rises with each item of the entity.
 * @run: NULL for a job. Otherwise called, under the scheduler's lock, once all earlier
 *	items are sent. It is told whether the host still has the context.
 */
struct neptune_sched_item {
	struct list_head link;
	u64 serial;
	void (*run)(struct neptune_sched_item *item, bool on_host);
};

/**
 * struct neptune_ring - A queue of jobs whose fences signal in order
 * @entity: Its entity.
 * @index: Its number on the wire, or NEPTUNE_RINGLESS.
 * @fence_context: Its timeline.
 * @last_seqno: The newest fence made. Guarded by &neptune_entity.submit_lock.
 * @last_unordered: The newest of them whose job is not host-ordered. Likewise guarded.
 * @poller: Whether polling for its fences pays.
 * @last_queued: The newest fence accepted.
 * @last_sent: The newest fence given to the host.
 * @last_signalled: The newest fence signalled.
 * @waiting: Jobs not yet sent, oldest first.
 * @running: Fenced jobs sent and not yet signalled, oldest first.
 * @wake_link: Among the scheduler's runnable, retrying or starved rings, or empty.
 * @busy_link: Among the scheduler's busy rings while @running has jobs.
 * @stalled_ms: The long clock: how long its oldest job has waited for the host.
 * @overdue_ms: The short clock.
 * @slow: The host has answered other requests in that time.
 * @progressed: Its oldest job has changed since the watchdog last looked.
 *
 * The scheduler's lock guards everything from @last_queued on.
 */
struct neptune_ring {
	struct neptune_entity *entity;
	int index;
	u64 fence_context;
	u64 last_seqno;
	u64 last_unordered;
	struct neptune_poller poller;

	u64 last_queued;
	u64 last_sent;
	u64 last_signalled;
	struct list_head waiting;
	struct list_head running;
	struct list_head wake_link;
	struct list_head busy_link;
	unsigned int stalled_ms;
	unsigned int overdue_ms;
	bool slow;
	bool progressed;
};

/**
 * struct neptune_entity - A context, as the scheduler sees it
 * @ndev: The device.
 * @ref: Held by the owner, and by each job and attachment.
 * @release: Called, in any context, when the last reference goes.
 * @id: The context's name on the wire.
 * @num_rings: Entries in @rings.
 * @poll_rings: Rings whose fences stand for events, and send one to the file.
 * @rings: Its rings.
 * @ringless: The ring of jobs that name none.
 * @client: The process that created it.
 * @submit_lock: Keeps fences in the order of their numbers from when they are made
 *	until they are queued. Nests outside reservation locks.
 * @progress: Woken when a job is sent or ends.
 * @on_host: The host has the context.
 * @closed: Its file is closed.
 * @dropping: None of its waiting jobs may be sent any more.
 * @active_link: In &neptune_sched.active, or empty.
 * @advance_link: In &neptune_sched.unfinished, or empty.
 * @aged_in: The last round of the watchdog that has looked at it.
 * @state: One of &enum drm_neptune_ctx_state.
 * @error: What a submit fails with, or 0.
 * @refusals: How often the host has refused.
 * @order: The items not yet sent, in the order in which they were accepted.
 * @offered: The first of them, if it is a job that the host holds for its fences; or NULL.
 * @last_serial: Numbers those items.
 * @num_jobs: Jobs accepted and not yet answered.
 * @num_bytes: Their command bytes.
 * @room_waiters: Tasks that wait for either to fall.
 * @slots: The queue slots that those jobs hold.
 * @busy_ns: Time with work at the host, up to @busy_since.
 * @busy_since: When the current such time began.
 *
 * The scheduler's lock guards everything from @on_host on.
 */
struct neptune_entity {
	struct neptune_device *ndev;
	struct kref ref;
	void (*release)(struct kref *ref);

	u32 id;
	u32 num_rings;
	u64 poll_rings;
	struct neptune_ring *rings;
	struct neptune_ring ringless;
	struct neptune_client *client;

	struct mutex submit_lock; /* orders fences */
	wait_queue_head_t progress;

	bool on_host;
	bool closed;
	bool dropping;
	struct list_head active_link;
	struct list_head advance_link;
	u64 aged_in;
	enum drm_neptune_ctx_state state;
	int error;
	u32 refusals;
	struct list_head order;
	struct neptune_job *offered;
	u64 last_serial;
	unsigned int num_jobs;
	size_t num_bytes;
	unsigned int room_waiters;
	struct neptune_slots slots;
	u64 busy_ns;
	ktime_t busy_since;
};

/**
 * struct neptune_entity_status - An entity's state at one moment
 * @state: One of &enum drm_neptune_ctx_state.
 * @refusals: How often the host has refused.
 * @on_host: The host has the context.
 * @closed: Its file is closed.
 * @num_jobs: Jobs accepted and not yet answered.
 * @num_fences: Those of them that are at the host with a fence.
 * @busy_ns: How long there has been one of those, other than a poll, in all.
 */
struct neptune_entity_status {
	enum drm_neptune_ctx_state state;
	u32 refusals;
	bool on_host;
	bool closed;
	unsigned int num_jobs;
	unsigned int num_fences;
	u64 busy_ns;
};

void neptune_entity_init(struct neptune_entity *entity, struct neptune_device *ndev,
			 void (*release)(struct kref *ref));
void neptune_entity_fini(struct neptune_entity *entity);
int neptune_entity_add_rings(struct neptune_entity *entity, u32 num_rings, u64 poll_rings);
void neptune_entity_remove_rings(struct neptune_entity *entity);
void neptune_entity_start(struct neptune_entity *entity);
void neptune_entity_rewind(struct neptune_entity *entity);
void neptune_entity_close(struct neptune_entity *entity);
void neptune_entity_lose(struct neptune_entity *entity, int error);
bool neptune_entity_queue(struct neptune_entity *entity, struct neptune_request *req);
bool neptune_entity_queue_last(struct neptune_entity *entity, struct neptune_request *req);
void neptune_entity_note_status(struct neptune_entity *entity, int status);
int neptune_entity_error(struct neptune_entity *entity);
struct neptune_entity_status neptune_entity_status(struct neptune_entity *entity);

/* Under the scheduler's lock. */
void __neptune_entity_note_status(struct neptune_sched *sched, struct neptune_entity *entity,
				  int status);
void __neptune_entity_stop(struct neptune_sched *sched, struct neptune_entity *entity,
			   enum drm_neptune_ctx_state state, int error);

static inline struct neptune_ring *neptune_entity_ring(struct neptune_entity *entity, int index)
{
	return index == NEPTUNE_RINGLESS ? &entity->ringless : &entity->rings[index];
}

#define neptune_for_each_ring(entity, i) \
	for ((i) = NEPTUNE_RINGLESS; (i) < (int)(entity)->num_rings; (i)++)

static inline bool neptune_entity_polls(const struct neptune_entity *entity, int ring)
{
	return ring != NEPTUNE_RINGLESS && (entity->poll_rings & BIT_ULL(ring));
}

/* Has it nothing that waits to be sent? Without the scheduler's lock, this is a hint. */
static inline bool neptune_entity_is_flowing(const struct neptune_entity *entity)
{
	return list_empty(&entity->order);
}

/* Without the scheduler's lock, this too is a hint. */
static inline bool neptune_entity_has_room(const struct neptune_entity *entity,
					   unsigned int num_jobs, size_t num_bytes)
{
	return READ_ONCE(entity->num_jobs) + num_jobs <= NEPTUNE_MAX_QUEUED_JOBS &&
	       READ_ONCE(entity->num_bytes) + num_bytes <= NEPTUNE_MAX_QUEUED_BYTES;
}

static inline struct neptune_entity *neptune_entity_get(struct neptune_entity *entity)
{
	kref_get(&entity->ref);
	return entity;
}

/* Never sleeps. */
static inline void neptune_entity_put(struct neptune_entity *entity)
{
	kref_put(&entity->ref, entity->release);
}

#endif
