/* SPDX-License-Identifier: GPL-2.0-only */
/* The scheduler. Each function takes its lock, so none may be called from an item's hook. */
#ifndef NEPTUNE_SCHED_H
#define NEPTUNE_SCHED_H

#include "exec/neptune_entity.h"

struct drm_printer;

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

/**
 * struct neptune_round - One round of the watchdog, which sets the first two fields
 * @timeout_ms: The value of job_timeout_ms.
 * @answered: The host has served other requests since the last round.
 * @oldest_ringless: The &neptune_job.sent_as of the oldest ringless fence at the host.
 * @ringless_shared: More than one process has such fences.
 * @ringless_abandoned: A banned context has one.
 * @stalled: Some job is where it was a round ago.
 * @ringless_blocked: A job holds up the host's ringless timeline.
 * @reset_reason: Why only a reset can help some live client, or NULL.
 */
struct neptune_round {
	unsigned int timeout_ms;
	bool answered;
	u64 oldest_ringless;
	bool ringless_shared;
	bool ringless_abandoned;
	bool stalled;
	bool ringless_blocked;
	const char *reset_reason;
};

int neptune_sched_init(struct neptune_device *ndev);
void neptune_sched_collect(struct neptune_entity *entity, unsigned int num_jobs, bool has_fences);
int neptune_sched_accept(struct neptune_entity *entity, struct list_head *jobs,
			 unsigned int num_jobs, size_t num_bytes);
int neptune_sched_wait_room(struct neptune_entity *entity, unsigned int num_jobs, size_t num_bytes);
int neptune_sched_wait_sent(struct neptune_entity *entity);
void neptune_sched_defer(struct neptune_entity *entity, struct neptune_sched_item *item);
bool neptune_sched_undefer(struct neptune_entity *entity, struct neptune_sched_item *item);
void neptune_sched_cancel(struct neptune_entity *entity, int error);
void neptune_sched_drop_unsent(struct neptune_entity *entity);
void neptune_sched_cancel_all(struct neptune_device *ndev, int error);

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

void neptune_sched_begin_round(struct neptune_device *ndev, struct neptune_round *round);
struct neptune_ring *neptune_sched_next_hung(struct neptune_device *ndev,
					     struct neptune_round *round, unsigned int *stalled_ms);

void neptune_sched_print_rings(struct neptune_entity *entity, struct drm_printer *p);
void neptune_sched_print_counters(struct neptune_device *ndev, struct drm_printer *p);

#endif
