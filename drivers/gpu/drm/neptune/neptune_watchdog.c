// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds stuck rings, lost interrupts and a broken device. It runs only while a
 * queue holds a request.
 *
 * Time is counted in its rounds, of which a paused VM has none. A ring is blamed
 * early only if the host answers other requests meanwhile.
 */

#include <linux/delay.h>
#include <linux/dma-fence.h>
#include <linux/virtio_config.h>

#include <drm/drm_managed.h>
#include <drm/drm_print.h>

#include "core/neptune_device.h"
#include "core/neptune_limits.h"
#include "core/neptune_log.h"
#include "display/neptune_kms.h"
#include "exec/neptune_context.h"
#include "exec/neptune_hang.h"
#include "exec/neptune_sched.h"
#include "transport/neptune_queue.h"
#include "neptune_dump.h"
#include "neptune_reset.h"
#include "neptune_watchdog.h"

/* How late an interrupt may be before it counts as lost. */
#define WATCHDOG_INTERRUPT_GRACE_MS	100
#define WATCHDOG_POLL_MS		10

static u64 neptune_watchdog_count_interrupts(struct neptune_device *ndev)
{
	return READ_ONCE(ndev->control->num_interrupts) + READ_ONCE(ndev->cursor->num_interrupts);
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

/*
 * Has the host kept up since the last round? One that takes no pings is believed to
 * have, unless it sits on a request that has no fence and so should take no time.
 */
static bool neptune_watchdog_host_answers(struct neptune_watchdog *dog, bool pinging)
{
	struct neptune_queue *q = dog->ndev->control;
	u64 last_serial = dog->last_serial;
	struct neptune_request *req;

	if (dog->ndev->host.takes_pings)
		return dog->pinged && !pinging;

	guard(spinlock_irq)(&q->lock);

	dog->last_serial = q->last_serial;
	list_for_each_entry(req, &q->in_flight, link)
		if (!neptune_request_is_fenced(req))
			return req->serial > last_serial;

	return true;
}

static void neptune_watchdog_ban_hung(struct neptune_device *ndev, struct neptune_round *round)
{
	struct neptune_ring *ring;
	unsigned int stalled_ms;

	while ((ring = neptune_sched_next_hung(ndev, round, &stalled_ms))) {
		struct neptune_context *ctx = to_neptune_context(ring->entity);

		neptune_log_fault(ndev, "context %u (%*pE) timed out on ring %d\n", ctx->entity.id,
				  (int)strlen(ctx->params.name), ctx->params.name, ring->index);
		neptune_dump_hang(ctx, ring->index, stalled_ms);
		neptune_sched_cancel(&ctx->entity, -ETIMEDOUT);
		neptune_context_end_if_hung(ctx);
		neptune_entity_put(&ctx->entity);
	}
}

/* Returns why the device needs a reset, or NULL. */
static const char *neptune_watchdog_round(struct neptune_watchdog *dog)
{
	struct neptune_device *ndev = dog->ndev;
	/* Pairs with neptune_watchdog_pong(). */
	bool pinging = smp_load_acquire(&dog->pinging);
	struct neptune_round round = {
		.timeout_ms = neptune_limit(&neptune_job_timeout_ms),
		.answered = neptune_watchdog_host_answers(dog, pinging),
	};

	neptune_sched_begin_round(ndev, &round);
	neptune_watchdog_ban_hung(ndev, &round);
	neptune_kms_set_unfenced(ndev, round.ringless_blocked);
	neptune_queue_repeat_first_kick(ndev->control);

	dog->pinged = ndev->host.takes_pings && round.stalled && !pinging;
	if (dog->pinged) {
		dog->pinging = true;
		dog->ping.lazy = true;
		neptune_cmd_get_display_info(&dog->ping, &dog->pong);
		neptune_queue_send(ndev->control, &dog->ping);
	}

	return round.reset_reason;
}

static const char *neptune_watchdog_check_device(struct neptune_device *ndev)
{
	struct virtio_device *vdev = ndev->vdev;

	if (vdev->config->get_status(vdev) & VIRTIO_CONFIG_S_NEEDS_RESET)
		return "the host asks for it";
	if (!neptune_queue_is_broken(ndev->control) && !neptune_queue_is_broken(ndev->cursor))
		return NULL;

	/* Otherwise the virtio core has logged it, and the fences will time out. */
	return ndev->host.survives_reset ? "a virtqueue is corrupt" : NULL;
}

static void neptune_watchdog_recover(struct work_struct *work)
{
	struct neptune_watchdog *dog = container_of(work, struct neptune_watchdog, recover_work);
	const char *reason = xchg(&dog->reset_reason, NULL);

	/* The watchdog goes on finding the same fault until a reset is under way. */
	if (reason && READ_ONCE(dog->resets) == READ_ONCE(dog->ndev->resets))
		neptune_device_reset(dog->ndev, reason);
	else if (READ_ONCE(dog->ndev->has_kept_resources))
		neptune_device_replace_kept(dog->ndev);
}

static void neptune_watchdog_look(struct neptune_watchdog *dog)
{
	unsigned long round = msecs_to_jiffies(NEPTUNE_QUEUE_WATCH_MS);
	struct neptune_device *ndev = dog->ndev;
	const char *reason = NULL;
	u32 resets;

	/* Pairs with neptune_device_go_offline(): a later reset changes this count. */
	resets = smp_load_acquire(&ndev->resets);
	if (!READ_ONCE(ndev->online))
		return;

	neptune_watchdog_check_interrupts(dog);
	neptune_queue_collect(ndev->control);
	neptune_queue_collect(ndev->cursor);

	if (!time_in_range_open(jiffies, dog->next_round - round, dog->next_round)) {
		dog->next_round = jiffies + round;
		reason = neptune_watchdog_round(dog);
	}
	if (!reason)
		reason = neptune_watchdog_check_device(ndev);

	/* The virtio core breaks the queues on purpose at shutdown. */
	if (reason && system_state <= SYSTEM_RUNNING) {
		WRITE_ONCE(dog->resets, resets);
		/* Pairs with the xchg() in neptune_watchdog_recover(). */
		smp_store_release(&dog->reset_reason, reason);
	}

	if (neptune_queue_is_busy(ndev->control) || neptune_queue_is_busy(ndev->cursor))
		mod_delayed_work(ndev->fence_wq, &dog->work,
				 dog->polling ? msecs_to_jiffies(WATCHDOG_POLL_MS) : round);
	if (READ_ONCE(dog->reset_reason) || READ_ONCE(ndev->has_kept_resources))
		queue_work(ndev->wq, &dog->recover_work);
}

static void neptune_watchdog_work(struct work_struct *work)
{
	/* It ends the fences of hung jobs, and those whose interrupt was lost. */
	bool cookie = dma_fence_begin_signalling();

	neptune_watchdog_look(container_of(work, struct neptune_watchdog, work.work));
	dma_fence_end_signalling(cookie);
}

void neptune_watchdog_check_now(struct neptune_device *ndev)
{
	mod_delayed_work(ndev->fence_wq, &ndev->watchdog->work, 0);
}

/* For a device that is offline: nothing starts the watchdog again until it is back. */
void neptune_watchdog_stop(struct neptune_device *ndev)
{
	cancel_delayed_work_sync(&ndev->watchdog->work);
	cancel_work_sync(&ndev->watchdog->recover_work);
}

int neptune_watchdog_init(struct neptune_device *ndev)
{
	struct neptune_watchdog *dog = drmm_kzalloc(&ndev->drm, sizeof(*dog), GFP_KERNEL);

	if (!dog)
		return -ENOMEM;

	dog->ndev = ndev;
	dog->ping.done = neptune_watchdog_pong;
	INIT_DELAYED_WORK(&dog->work, neptune_watchdog_work);
	INIT_WORK(&dog->recover_work, neptune_watchdog_recover);

	ndev->watchdog = dog;
	ndev->control->watchdog = &dog->work;
	ndev->cursor->watchdog = &dog->work;

	return 0;
}
