// SPDX-License-Identifier: GPL-2.0-only
/* The state of contexts and rings as text, for debugfs and for the dump of a hang. */

#include <linux/devcoredump.h>
#include <linux/sizes.h>
#include <linux/utsname.h>
#include <linux/vmalloc.h>

#include <drm/drm_print.h>

#include "neptune_context.h"
#include "neptune_device.h"
#include "neptune_dump.h"
#include "neptune_job.h"
#include "neptune_queue.h"

#define DUMP_SIZE	SZ_64K
#define DUMP_MAX_DEPS	8

static const char *const neptune_state_names[] = {
	[DRM_NEPTUNE_CTX_HEALTHY] = "healthy",
	[DRM_NEPTUNE_CTX_REFUSED] = "refused",
	[DRM_NEPTUNE_CTX_TIMED_OUT] = "timed out",
	[DRM_NEPTUNE_CTX_LOST] = "lost",
};

static bool neptune_dep_is_met(struct neptune_dep *dep)
{
	if (dep->until_sent)
		return list_empty(&dep->follow_link);

	/* Asking the fence itself could signal it, under the scheduler's lock. */
	return test_bit(DMA_FENCE_FLAG_SIGNALED_BIT, &dep->fence->flags);
}

static void neptune_dump_obstacle(struct neptune_job *job, struct drm_printer *p)
{
	unsigned int i, shown = 0;

	drm_printf(p, "    job %llu waits for", job->step.serial);

	if (!job->unmet)
		drm_puts(p, list_empty(&job->ring->wake_link) ? " an earlier job of its context" :
								 " a queue slot");

	for (i = 0; i < job->num_deps && shown < DUMP_MAX_DEPS; i++) {
		struct neptune_dep *dep = &job->deps[i];

		if (neptune_dep_is_met(dep))
			continue;

		drm_printf(p, " fence %llu:%llu%s", dep->fence->context, dep->fence->seqno,
			   dep->until_sent ? " to be sent" : "");
		shown++;
	}

	drm_puts(p, "\n");
}

static void neptune_dump_ring(struct neptune_ring *ring, struct drm_printer *p)
{
	if (!ring->last_queued && list_empty(&ring->waiting))
		return;

	drm_printf(p, "  ring %d: timeline %llu queued %llu sent %llu signalled %llu\n",
		   ring->index, ring->fence_context, ring->last_queued, ring->last_sent,
		   ring->last_signalled);

	if (!list_empty(&ring->running))
		drm_printf(p, "    job %llu waits for the host, stalled %u ms\n",
			   neptune_first_job(&ring->running)->step.serial,
			   ring->progressed ? 0 : ring->stalled_ms);
	if (!list_empty(&ring->waiting))
		neptune_dump_obstacle(neptune_first_job(&ring->waiting), p);
}

static void neptune_dump_context(struct neptune_context *ctx, struct drm_printer *p)
{
	int i;

	guard(spinlock_irq)(&ctx->ndev->sched->lock);

	if (!ctx->created)
		return;

	drm_printf(p, "context %u \"%*pE\": capset %u, %s, %u jobs, %u fence slots\n", ctx->id,
		   (int)strlen(ctx->params.name), ctx->params.name, ctx->params.capset,
		   neptune_state_names[ctx->state], ctx->num_jobs,
		   neptune_slots_fenced(&ctx->slots));

	neptune_for_each_ring(ctx, i)
		neptune_dump_ring(neptune_context_ring(ctx, i), p);
}

void neptune_dump_contexts(struct neptune_device *ndev, struct drm_printer *p)
{
	struct neptune_context *ctx;
	unsigned long id;

	/* Keeps the contexts from being freed. */
	guard(rwsem_write)(&ndev->reset_lock);

	xa_for_each(&ndev->contexts, id, ctx)
		neptune_dump_context(ctx, p);
}

/* Fences wait for this, so it must not wait for memory. */
void neptune_dump_hang(struct neptune_context *ctx, int ring, unsigned int stalled_ms)
{
	const gfp_t gfp = GFP_NOWAIT | __GFP_NOWARN;
	struct drm_print_iterator text = { .remain = DUMP_SIZE };
	struct drm_printer p = drm_coredump_printer(&text);
	struct neptune_queue *q = ctx->ndev->control;

	text.data = __vmalloc(DUMP_SIZE, gfp);
	if (!text.data)
		return;

	drm_printf(&p, "neptune: ring %d of context %u timed out after %u ms\n", ring, ctx->id,
		   stalled_ms);
	drm_printf(&p, "kernel: %s\n", init_utsname()->release);
	drm_printf(&p, "slots: %u of %u used\n", READ_ONCE(q->num_in_flight), q->slots);
	neptune_dump_context(ctx, &p);

	dev_coredumpv(ctx->ndev->drm.dev, text.data, DUMP_SIZE - text.remain, gfp);
}
