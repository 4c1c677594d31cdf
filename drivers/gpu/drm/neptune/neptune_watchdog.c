// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds stuck rings, lost interrupts and a broken device. It runs only while a
 * queue holds a request.
 *
 * A ring is stuck only if the host answers others meanwhile. So time is counted
 * in rounds, and a round counts only if the host answered a ping within it. A
 * paused VM or a frozen host then costs no context anything.
 */

#include <linux/delay.h>
#include <linux/moduleparam.h>
#include <linux/virtio_config.h>

#include <drm/drm_managed.h>
#include <drm/drm_print.h>

#include "neptune_context.h"
#include "neptune_device.h"
#include "neptune_dump.h"
#include "neptune_job.h"
#include "neptune_limits.h"
#include "neptune_log.h"
#include "neptune_queue.h"
#include "neptune_reset.h"
#include "neptune_sched.h"
#include "neptune_watchdog.h"

/* How late an interrupt may be before it counts as lost. */
#define WATCHDOG_INTERRUPT_GRACE_MS	100
#define WATCHDOG_POLL_MS		10

/* Twice the 30 s that a healthy Neptune event fence may take. */
unsigned int neptune_job_timeout_ms = 60000;
module_param_named(job_timeout_ms, neptune_job_timeout_ms, uint, 0644);
MODULE_PARM_DESC(job_timeout_ms,
		 "Ban a context whose ring makes no progress for so long (default 60000, 0 = never)");

static u64 neptune_watchdog_count_interrupts(struct neptune_device *ndev)
{
	return READ_ONCE(ndev->control->stats.interrupts) +
	       READ_ONCE(ndev->cursor->stats.interrupts);
}

static bool neptune_watchdog_interrupt_due(struct neptune_device *ndev)
{
	return neptune_queue_interrupt_due(ndev->control) ||
	       neptune_queue_interrupt_due(ndev->cursor);
}

static void neptune_watchdog_check_interrupts(struct neptune_watchdog *dog)
{
	struct neptune_device *ndev = dog->ndev;
	u64 interrupts = neptune_watchdog_count_interrupts(ndev);

	if (dog->polling) {
		dog->polling = interrupts == dog->interrupts;
		return;
	}

	if (!neptune_watchdog_interrupt_due(ndev))
		return;

	msleep(WATCHDOG_INTERRUPT_GRACE_MS);
	if (interrupts != neptune_watchdog_count_interrupts(ndev) ||
	    !neptune_watchdog_interrupt_due(ndev))
		return;

	dog->polling = true;
	dog->interrupts = interrupts;
	if (!dog->lost_interrupts++)
		drm_notice(&ndev->drm, "lost interrupt: polling until the next one comes\n");
}

static void neptune_watchdog_pong(struct neptune_request *req)
{
	/* Pairs with the acquire in neptune_watchdog_round(), which reuses the request. */
	smp_store_release(&container_of(req, struct neptune_watchdog, ping)->pinging, false);
}

/* All ringless jobs share one timeline at the host, so only the oldest can be at fault. */
static struct neptune_ring *neptune_watchdog_oldest_ringless(struct neptune_sched *sched)
{
	struct neptune_ring *ring, *oldest = NULL;

	lockdep_assert_held(&sched->lock);

	list_for_each_entry(ring, &sched->busy, busy_link)
		if (ring->index == NEPTUNE_RINGLESS &&
		    (!oldest || neptune_first_job(&ring->running)->sent_as <
				neptune_first_job(&oldest->running)->sent_as))
			oldest = ring;

	return oldest;
}

/* Returns whether any ring is where it was a round ago. */
static bool neptune_watchdog_age_rings(struct neptune_sched *sched, bool host_answers)
{
	struct neptune_ring *ring, *oldest;
	bool stalled = false;

	guard(spinlock_irq)(&sched->lock);

	oldest = neptune_watchdog_oldest_ringless(sched);
	list_for_each_entry(ring, &sched->busy, busy_link) {
		if (ring->progressed)
			ring->stalled_ms = 0;
		else if (host_answers && (ring->index != NEPTUNE_RINGLESS || ring == oldest))
			ring->stalled_ms += NEPTUNE_QUEUE_WATCH_MS;

		stalled |= !ring->progressed;
		ring->progressed = false;
	}

	return stalled;
}

/* Stops the context of an overdue ring, and returns the ring with a reference to it. */
static struct neptune_ring *neptune_watchdog_find_hang(struct neptune_watchdog *dog,
						       unsigned int timeout_ms)
{
	struct neptune_sched *sched = dog->ndev->sched;
	struct neptune_ring *ring;

	guard(spinlock_irq)(&sched->lock);

	list_for_each_entry(ring, &sched->busy, busy_link) {
		if (ring->progressed || ring->stalled_ms < timeout_ms)
			continue;

		if (ring->index == NEPTUNE_RINGLESS && sched->num_abandoned_ringless) {
			dog->timeline_stuck = true;
			continue;
		}

		neptune_context_get(ring->ctx);
		neptune_sched_stop(ring->ctx, DRM_NEPTUNE_CTX_TIMED_OUT, -ETIMEDOUT);
		return ring;
	}

	return NULL;
}

static void neptune_watchdog_ban_hung(struct neptune_device *ndev, unsigned int timeout_ms)
{
	struct neptune_ring *ring;

	/* A reset cancels contexts too. */
	guard(rwsem_read)(&ndev->reset_lock);

	while ((ring = neptune_watchdog_find_hang(ndev->watchdog, timeout_ms))) {
		struct neptune_context *ctx = ring->ctx;

		neptune_log_fault(ndev, "context %u (%*pE) timed out on ring %d\n", ctx->id,
				  (int)strlen(ctx->params.name), ctx->params.name, ring->index);
		neptune_dump_hang(ctx, ring->index, ring->stalled_ms);
		neptune_sched_cancel(ctx, -ETIMEDOUT);
		neptune_context_put(ctx);
	}
}

static void neptune_watchdog_round(struct neptune_watchdog *dog)
{
	unsigned int timeout_ms = READ_ONCE(neptune_job_timeout_ms);
	struct neptune_device *ndev = dog->ndev;
	bool pinging, stalled;

	/* Pairs with neptune_watchdog_pong(). */
	pinging = smp_load_acquire(&dog->pinging);
	stalled = neptune_watchdog_age_rings(ndev->sched, dog->pinged && !pinging);

	if (timeout_ms)
		neptune_watchdog_ban_hung(ndev, timeout_ms);

	dog->pinged = timeout_ms && stalled && !pinging;
	if (dog->pinged) {
		dog->pinging = true;
		dog->ping.lazy = true;
		neptune_cmd_get_display_info(&dog->ping, &dog->pong);
		neptune_queue_send(ndev->control, &dog->ping);
	}
}

static const char *neptune_watchdog_reset_reason(struct neptune_device *ndev)
{
	struct virtio_device *vdev = ndev->vdev;

	/* The virtio core breaks the queues on purpose at shutdown. */
	if (system_state > SYSTEM_RUNNING)
		return NULL;

	if (neptune_queue_is_broken(ndev->control) || neptune_queue_is_broken(ndev->cursor))
		return "a virtqueue is corrupt";
	if (vdev->config->get_status(vdev) & VIRTIO_CONFIG_S_NEEDS_RESET)
		return "the host asks for it";
	/* Nothing else takes a slot back from the host. */
	if (READ_ONCE(ndev->sched->num_abandoned) >
	    neptune_budget_for_fences(ndev->control->slots) / 2)
		return "banned contexts hold too many slots";
	if (ndev->watchdog->timeline_stuck)
		return "a banned context blocks all ringless jobs";

	return NULL;
}

static void neptune_watchdog_work(struct work_struct *work)
{
	struct neptune_watchdog *dog = container_of(work, struct neptune_watchdog, work.work);
	unsigned long round = msecs_to_jiffies(NEPTUNE_QUEUE_WATCH_MS);
	struct neptune_device *ndev = dog->ndev;
	const char *reason;

	if (!READ_ONCE(ndev->online))
		return;

	neptune_watchdog_check_interrupts(dog);
	neptune_queue_collect(ndev->control);
	neptune_queue_collect(ndev->cursor);

	if (!time_in_range_open(jiffies, dog->next_round - round, dog->next_round)) {
		dog->next_round = jiffies + round;
		neptune_watchdog_round(dog);
	}

	reason = neptune_watchdog_reset_reason(ndev);
	dog->timeline_stuck = false;
	if (reason)
		neptune_device_reset(ndev, reason);

	if (neptune_queue_is_busy(ndev->control) || neptune_queue_is_busy(ndev->cursor))
		mod_delayed_work(ndev->wq, &dog->work,
				 dog->polling ? msecs_to_jiffies(WATCHDOG_POLL_MS) : round);
}

void neptune_watchdog_check_now(struct neptune_device *ndev)
{
	mod_delayed_work(ndev->wq, &ndev->watchdog->work, 0);
}

/* For a device that is offline: nothing starts the watchdog again until it is back. */
void neptune_watchdog_stop(struct neptune_device *ndev)
{
	cancel_delayed_work_sync(&ndev->watchdog->work);
}

int neptune_watchdog_init(struct neptune_device *ndev)
{
	struct neptune_watchdog *dog = drmm_kzalloc(&ndev->drm, sizeof(*dog), GFP_KERNEL);

	if (!dog)
		return -ENOMEM;

	dog->ndev = ndev;
	dog->ping.done = neptune_watchdog_pong;
	INIT_DELAYED_WORK(&dog->work, neptune_watchdog_work);

	ndev->watchdog = dog;
	ndev->control->watchdog = &dog->work;
	ndev->cursor->watchdog = &dog->work;

	return 0;
}
