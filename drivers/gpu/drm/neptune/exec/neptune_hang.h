/* SPDX-License-Identifier: GPL-2.0-only */
/* Which rings are stuck, and on what. */
#ifndef NEPTUNE_HANG_H
#define NEPTUNE_HANG_H

#include "exec/neptune_entity.h"

struct drm_printer;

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

void neptune_sched_begin_round(struct neptune_device *ndev, struct neptune_round *round);
struct neptune_ring *neptune_sched_next_hung(struct neptune_device *ndev,
					     struct neptune_round *round, unsigned int *stalled_ms);

void neptune_sched_print_rings(struct neptune_entity *entity, struct drm_printer *p);

#endif
