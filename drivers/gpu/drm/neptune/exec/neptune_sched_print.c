// SPDX-License-Identifier: GPL-2.0-only
/* The scheduler's state as text, for debugfs and for the dump of a hang. */

#include <drm/drm_print.h>

#include "core/neptune_device.h"
#include "core/neptune_limits.h"
#include "exec/neptune_job.h"
#include "exec/neptune_sched.h"
#include "exec/neptune_sched_internal.h"

#define PRINT_MAX_DEPS	8

static void neptune_print_wait(struct neptune_job *job, struct drm_printer *p)
{
	unsigned int i, shown = 0, end = min(job->num_deps, job->first_unmet + NEPTUNE_IRQ_BUDGET);

	drm_printf(p, "    job %llu waits for", job->item.serial);

	if (!job->unmet && list_empty(&job->ring->wake_link))
		drm_puts(p, " an earlier job of its context");
	else if (!job->unmet)
		drm_puts(p, " a queue slot");

	for (i = job->first_unmet; i < end && shown < PRINT_MAX_DEPS; i++) {
		struct neptune_dep *dep = &job->deps[i];

		if (neptune_dep_is_met(dep))
			continue;

		drm_printf(p, " fence %llu:%llu%s", dep->fence->context, dep->fence->seqno,
			   dep->until_sent ? " to be sent" : "");
		shown++;
	}

	drm_puts(p, "\n");
}

static void neptune_print_ring(struct neptune_ring *ring, struct drm_printer *p)
{
	if (!ring->last_queued && list_empty(&ring->waiting))
		return;

	drm_printf(p, "  ring %d: timeline %llu queued %llu sent %llu signalled %llu\n",
		   ring->index, ring->fence_context, ring->last_queued, ring->last_sent,
		   ring->last_signalled);

	if (!list_empty(&ring->running))
		drm_printf(p, "    job %llu waits for the host, stalled %u ms\n",
			   neptune_first_job(&ring->running)->item.serial,
			   ring->progressed ? 0 : ring->stalled_ms);
	if (!list_empty(&ring->waiting))
		neptune_print_wait(neptune_first_job(&ring->waiting), p);
}

void neptune_sched_print_rings(struct neptune_entity *entity, struct drm_printer *p)
{
	int i;

	guard(spinlock_irq)(&entity->ndev->sched->lock);

	neptune_for_each_ring(entity, i)
		neptune_print_ring(neptune_entity_ring(entity, i), p);
}

void neptune_sched_print_counters(struct neptune_device *ndev, struct drm_printer *p)
{
	guard(spinlock_irq)(&ndev->sched->lock);

	drm_printf(p, "fence_slots_used %u\n", neptune_slots_fenced(&ndev->sched->slots));
	drm_printf(p, "jobs %u\n", ndev->sched->num_jobs);
}
