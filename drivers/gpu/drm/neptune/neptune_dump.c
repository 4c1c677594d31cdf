// SPDX-License-Identifier: GPL-2.0-only
/* The state of contexts and rings as text, for debugfs and for the dump of a hang. */

#include <linux/devcoredump.h>
#include <linux/sizes.h>
#include <linux/utsname.h>
#include <linux/vmalloc.h>

#include <drm/drm_managed.h>
#include <drm/drm_print.h>

#include "core/neptune_device.h"
#include "exec/neptune_context.h"
#include "exec/neptune_hang.h"
#include "exec/neptune_sched.h"
#include "transport/neptune_queue.h"
#include "neptune_dump.h"

#define DUMP_SIZE	(SZ_32K - SZ_256)

/**
 * struct neptune_dump - The report of a hang, on its way to devcoredump
 * @ndev: The device.
 * @work: Hands it over, which allocates. While that is queued or running, @text is in use.
 * @size: Bytes in @text.
 * @text: The report.
 */
struct neptune_dump {
	struct neptune_device *ndev;
	struct work_struct work;
	size_t size;
	char text[DUMP_SIZE];
};

static const char *const neptune_state_names[] = {
	[DRM_NEPTUNE_CTX_HEALTHY] = "healthy",
	[DRM_NEPTUNE_CTX_REFUSED] = "refused",
	[DRM_NEPTUNE_CTX_TIMED_OUT] = "timed out",
	[DRM_NEPTUNE_CTX_LOST] = "lost",
};

static void neptune_dump_context(struct neptune_context *ctx, struct drm_printer *p)
{
	struct neptune_entity_status status = neptune_entity_status(&ctx->entity);
	const char *name = ctx->params.name;

	if (!neptune_context_is_created(ctx))
		return;

	drm_printf(p, "context %u \"%*pE\": capset %u, %s, %u jobs, %u fence slots\n",
		   ctx->entity.id, (int)strlen(name), name, ctx->params.capset,
		   neptune_state_names[status.state], status.num_jobs, status.num_fences);
	neptune_sched_print_rings(&ctx->entity, p);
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

static void neptune_dump_work(struct work_struct *work)
{
	struct neptune_dump *dump = container_of(work, struct neptune_dump, work);
	void *copy = vmalloc(dump->size);

	if (!copy)
		return;

	memcpy(copy, dump->text, dump->size);
	dev_coredumpv(dump->ndev->drm.dev, copy, dump->size, GFP_KERNEL);
}

/* For the watchdog. Fences wait for this, so it allocates nothing. */
void neptune_dump_hang(struct neptune_context *ctx, int ring, unsigned int stalled_ms)
{
	struct neptune_dump *dump = ctx->entity.ndev->dump;
	struct drm_print_iterator text = { .data = dump->text, .remain = DUMP_SIZE };
	struct drm_printer p = drm_coredump_printer(&text);
	struct neptune_queue *q = ctx->entity.ndev->control;

	/* devcoredump keeps only the first of several anyway. */
	if (work_busy(&dump->work))
		return;

	drm_printf(&p, "neptune: ring %d of context %u timed out after %u ms\n", ring,
		   ctx->entity.id, stalled_ms);
	drm_printf(&p, "kernel: %s\n", init_utsname()->release);
	drm_printf(&p, "slots: %u of %u used\n", READ_ONCE(q->num_in_flight), q->slots);
	neptune_dump_context(ctx, &p);

	dump->size = DUMP_SIZE - text.remain;
	queue_work(ctx->entity.ndev->wq, &dump->work);
}

int neptune_dump_init(struct neptune_device *ndev)
{
	ndev->dump = drmm_kzalloc(&ndev->drm, sizeof(*ndev->dump), GFP_KERNEL);
	if (!ndev->dump)
		return -ENOMEM;

	ndev->dump->ndev = ndev;
	INIT_WORK(&ndev->dump->work, neptune_dump_work);

	return 0;
}
