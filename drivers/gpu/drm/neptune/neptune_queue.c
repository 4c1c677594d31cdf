// SPDX-License-Identifier: GPL-2.0-only
/*
 * The transport. Requests reach the host in the order in which they are added.
 * Adding one never sleeps and never fails: what the virtqueue has no room for
 * waits in a backlog. Replies are completed straight from the interrupt.
 */

#include <linux/scatterlist.h>
#include <linux/virtio.h>
#include <linux/virtio_config.h>
#include <linux/virtio_ring.h>

#include <drm/drm_managed.h>

#include "neptune_device.h"
#include "neptune_kick.h"
#include "neptune_queue.h"
#include "neptune_request.h"

/* QEMU gives up on a device whose driver builds a longer chain. */
#define QUEUE_MAX_CHAIN		1024
/* A command, its payload and its reply. */
#define QUEUE_REQUEST_PARTS	3
#define QUEUE_MIN_SLOTS		4

/*
 * Hosts retire every fence of a timeline up to a given id, so ids must rise in
 * queue order. QEMU keeps 32 bits of a ringless id: those start again at the
 * wrap, which is safe only once the old ones are gone.
 */
static bool neptune_queue_number_fence(struct neptune_queue *q, struct neptune_request *req)
{
	u64 id;

	if (!lower_32_bits(q->next_fence_id))
		q->next_fence_id++;
	id = q->next_fence_id;

	if (neptune_request_is_ringless(req)) {
		id = lower_32_bits(id);
		if (id <= q->last_ringless_id && q->num_ringless)
			return false;
		q->last_ringless_id = id;
	}

	q->next_fence_id++;
	req->cmd.hdr.fence_id = cpu_to_le64(id);

	return true;
}

static bool neptune_queue_expose(struct neptune_queue *q, struct neptune_request *req)
{
	struct scatterlist cmd, payload, reply, *parts[QUEUE_REQUEST_PARTS];
	unsigned int out = 0;

	if (q->state != NEPTUNE_QUEUE_RUNNING || !q->vq->num_free)
		return false;
	if (neptune_request_is_fenced(req) && !neptune_queue_number_fence(q, req))
		return false;

	sg_init_one(&cmd, &req->cmd, req->cmd_size);
	parts[out++] = &cmd;

	if (req->payload_sg) {
		parts[out++] = req->payload_sg;
	} else if (req->payload_size) {
		sg_init_one(&payload, req->payload, req->payload_size);
		parts[out++] = &payload;
	}

	if (req->reply) {
		sg_init_one(&reply, req->reply, req->reply_size);
		parts[out] = &reply;
	}

	/* Out of descriptors or memory: the next reply or the watchdog tries again. */
	if (virtqueue_add_sgs(q->vq, parts, out, !!req->reply, req, GFP_ATOMIC))
		return false;

	list_move_tail(&req->link, &q->in_flight);
	q->num_backlog--;
	q->num_in_flight++;
	q->num_ringless += neptune_request_is_ringless(req);
	q->stats.commands++;
	q->kick_at_once |= !req->lazy;
	WRITE_ONCE(q->unkicked, true);

	return true;
}

static bool neptune_queue_needs_irq(struct neptune_queue *q)
{
	return q->num_urgent || q->num_backlog;
}

static void neptune_queue_advance(struct neptune_queue *q)
{
	struct neptune_request *req;

	lockdep_assert_held(&q->lock);

	if (q->state == NEPTUNE_QUEUE_DEAD && q->num_backlog)
		irq_work_queue(&q->collect_work);
	if (q->state != NEPTUNE_QUEUE_RUNNING)
		return;

	do {
		req = list_first_entry_or_null(&q->backlog, struct neptune_request, link);
	} while (req && neptune_queue_expose(q, req));

	if (!q->irq_armed && neptune_queue_needs_irq(q)) {
		q->irq_armed = true;

		/* The host does not interrupt again while older replies lie unread. */
		if (!virtqueue_enable_cb(q->vq))
			irq_work_queue(&q->collect_work);
	}
}

static void neptune_queue_take(struct neptune_queue *q, struct neptune_request *req)
{
	req->queued = true;
	list_add_tail(&req->link, &q->backlog);
	q->num_backlog++;
	q->num_urgent += !req->lazy;
}

/**
 * neptune_queue_add() - Queue a request, without telling the host yet
 * @q: The queue.
 * @req: The request. Its callback never runs from within this call.
 *
 * Context: Any.
 */
void neptune_queue_add(struct neptune_queue *q, struct neptune_request *req)
{
	guard(spinlock_irqsave)(&q->lock);

	neptune_queue_take(q, req);
	if (req->awaited)
		neptune_kicks_begin_wait(q);
	neptune_queue_advance(q);

	if (q->state == NEPTUNE_QUEUE_RUNNING && !delayed_work_pending(q->watchdog))
		queue_delayed_work(q->ndev->wq, q->watchdog,
				   msecs_to_jiffies(NEPTUNE_QUEUE_WATCH_MS));
}

/**
 * neptune_queue_add_panic() - Send a request while the kernel is dying
 * @q: The queue.
 * @req: A lazy request, which may overtake the backlog.
 *
 * Return: False if the queue was in use or full.
 */
bool neptune_queue_add_panic(struct neptune_queue *q, struct neptune_request *req)
{
	unsigned long flags;
	bool sent;

	if (!spin_trylock_irqsave(&q->lock, flags))
		return false;

	neptune_queue_take(q, req);
	sent = neptune_queue_expose(q, req);
	if (sent) {
		virtqueue_kick(q->vq);
	} else {
		list_del(&req->link);
		q->num_backlog--;
		req->queued = false;
	}

	spin_unlock_irqrestore(&q->lock, flags);

	return sent;
}

static void neptune_queue_take_replies(struct neptune_queue *q, struct list_head *done)
{
	unsigned int length, awaited = 0;
	struct neptune_request *req;

	lockdep_assert_held(&q->lock);

	do {
		virtqueue_disable_cb(q->vq);

		while ((req = virtqueue_get_buf(q->vq, &length))) {
			neptune_request_check_reply(req, length);
			list_move_tail(&req->link, done);
			req->queued = false;
			awaited += req->awaited;
			q->num_in_flight--;
			q->num_urgent -= !req->lazy;
			q->num_ringless -= neptune_request_is_ringless(req);
			q->stats.replies++;
		}

		q->irq_armed = neptune_queue_needs_irq(q);
	} while (q->irq_armed && !virtqueue_enable_cb(q->vq));

	if (awaited)
		neptune_kicks_end_waits(q, awaited);
	neptune_queue_advance(q);
}

static void neptune_queue_take_all(struct neptune_queue *q, struct list_head *done)
{
	struct neptune_request *req;

	lockdep_assert_held(&q->lock);

	list_splice_tail_init(&q->in_flight, done);
	list_splice_tail_init(&q->backlog, done);
	list_for_each_entry(req, done, link) {
		req->queued = false;
		req->refused = false;
		req->status = q->error;
	}

	q->num_backlog = 0;
	q->num_in_flight = 0;
	q->num_urgent = 0;
	q->num_awaited = 0;
	q->num_ringless = 0;
}

static void __neptune_queue_collect(struct neptune_queue *q, bool interrupt)
{
	struct neptune_request *req, *next;
	LIST_HEAD(done);

	scoped_guard(spinlock_irqsave, &q->complete_lock) {
		spin_lock(&q->lock);
		q->stats.interrupts += interrupt;
		if (q->state == NEPTUNE_QUEUE_RUNNING)
			neptune_queue_take_replies(q, &done);
		else if (q->state == NEPTUNE_QUEUE_DEAD)
			neptune_queue_take_all(q, &done);

		/* Waiters test their condition under the lock, which orders this. */
		if (q->num_backlog < q->slots && waitqueue_active(&q->room))
			wake_up_all(&q->room);
		spin_unlock(&q->lock);

		list_for_each_entry_safe(req, next, &done, link)
			req->done(req);
	}

	/* For the backlog, and for whatever the callbacks have added. */
	neptune_queue_kick(q);
}

/**
 * neptune_queue_collect() - Complete the requests that the host has answered
 * @q: The queue.
 *
 * Context: Any, but with no spinlock of the driver and no fence lock held.
 */
void neptune_queue_collect(struct neptune_queue *q)
{
	__neptune_queue_collect(q, false);
}

static void neptune_queue_collect_work(struct irq_work *work)
{
	neptune_queue_collect(container_of(work, struct neptune_queue, collect_work));
}

static void neptune_queue_interrupt(struct virtqueue *vq)
{
	struct neptune_device *ndev = vq->vdev->priv;

	__neptune_queue_collect(vq->index ? ndev->cursor : ndev->control, true);
}

/* Sends all requests queued so far and stops being lazy about their replies. */
void neptune_queue_hurry(struct neptune_queue *q)
{
	struct neptune_request *req;

	scoped_guard(spinlock_irqsave, &q->lock) {
		list_for_each_entry(req, &q->in_flight, link)
			req->lazy = false;
		list_for_each_entry(req, &q->backlog, link)
			req->lazy = false;
		q->num_urgent = q->num_in_flight + q->num_backlog;
		q->kick_at_once = q->unkicked;
	}

	neptune_queue_collect(q);
}

/* Notes that somebody waits for a fenced request, be it queued yet or not. */
void neptune_queue_await(struct neptune_queue *q, struct neptune_request *req)
{
	guard(spinlock_irqsave)(&q->lock);

	if (req->queued && !req->awaited)
		neptune_kicks_begin_wait(q);
	req->awaited = true;
}

static bool neptune_queue_has_room(struct neptune_queue *q)
{
	guard(spinlock_irqsave)(&q->lock);

	return q->num_backlog < q->slots;
}

/**
 * neptune_queue_throttle() - Wait until the backlog is short
 * @q: The queue.
 *
 * Whatever userspace can repeat without waiting for a reply calls this first,
 * so that a slow host does not let the backlog grow without bound.
 *
 * Return: 0 or -ERESTARTSYS.
 */
int neptune_queue_throttle(struct neptune_queue *q)
{
	return wait_event_interruptible(q->room, neptune_queue_has_room(q));
}

bool neptune_queue_is_busy(struct neptune_queue *q)
{
	guard(spinlock_irqsave)(&q->lock);

	return q->state == NEPTUNE_QUEUE_RUNNING && (q->num_in_flight || q->num_backlog);
}

bool neptune_queue_is_broken(struct neptune_queue *q)
{
	guard(spinlock_irqsave)(&q->lock);

	return q->state == NEPTUNE_QUEUE_RUNNING && virtqueue_is_broken(q->vq);
}

/* Is there a reply for which the host should have interrupted? */
bool neptune_queue_interrupt_due(struct neptune_queue *q)
{
	guard(spinlock_irqsave)(&q->lock);

	return q->state == NEPTUNE_QUEUE_RUNNING && q->irq_armed && !virtqueue_enable_cb(q->vq);
}

static int neptune_queue_measure(struct neptune_queue *q, struct virtqueue *vq)
{
	unsigned int size = virtqueue_get_vring_size(vq);
	bool indirect = virtio_has_feature(vq->vdev, VIRTIO_RING_F_INDIRECT_DESC);
	unsigned int slots = indirect ? size : size / QUEUE_REQUEST_PARTS;

	/* Jobs and payloads were admitted under the old size. */
	if (q->slots)
		return slots >= q->slots ? 0 : -EINVAL;
	if (slots < QUEUE_MIN_SLOTS)
		return -EINVAL;

	q->slots = slots;
	q->max_segment_size = virtio_max_dma_size(vq->vdev);
	/* Without indirect descriptors a payload must fit beside the slow fences. */
	q->max_payload_segments = indirect ? QUEUE_MAX_CHAIN - 2 : size / 8;

	return 0;
}

static void neptune_queue_start(struct neptune_queue *q, struct virtqueue *vq)
{
	neptune_queue_collect(q);

	scoped_guard(spinlock_irqsave, &q->lock) {
		q->vq = vq;
		q->state = NEPTUNE_QUEUE_RUNNING;
		q->irq_armed = true;
		neptune_queue_advance(q);
	}

	neptune_queue_kick(q);
}

/**
 * neptune_queues_start() - Set up both virtqueues and make the device ready
 * @ndev: A device whose features are negotiated and whose queues are dead.
 *
 * Return: 0 or a negative errno.
 */
int neptune_queues_start(struct neptune_device *ndev)
{
	struct virtqueue_info info[] = {
		{ .name = "control", .callback = neptune_queue_interrupt },
		{ .name = "cursor", .callback = neptune_queue_interrupt },
	};
	struct virtqueue *vqs[ARRAY_SIZE(info)];
	int ret;

	ret = virtio_find_vqs(ndev->vdev, ARRAY_SIZE(info), vqs, info, NULL);
	if (ret)
		return ret;

	ret = neptune_queue_measure(ndev->control, vqs[0]) ?:
	      neptune_queue_measure(ndev->cursor, vqs[1]);
	if (ret) {
		ndev->vdev->config->del_vqs(ndev->vdev);
		return ret;
	}

	virtio_device_ready(ndev->vdev);
	neptune_queue_start(ndev->control, vqs[0]);
	neptune_queue_start(ndev->cursor, vqs[1]);

	return 0;
}

static void neptune_queue_halt(struct neptune_queue *q)
{
	scoped_guard(spinlock_irqsave, &q->lock) {
		q->state = NEPTUNE_QUEUE_HALTED;
		q->nudge_interval = 0;
	}

	neptune_kicks_cancel(q);
}

/* Resets the device. From then on the host touches no guest memory. */
void neptune_queues_halt(struct neptune_device *ndev)
{
	neptune_queue_halt(ndev->control);
	neptune_queue_halt(ndev->cursor);
	/* For neptune_queue_kick(). */
	synchronize_rcu_expedited();

	virtio_reset_device(ndev->vdev);
}

static void neptune_queue_fail(struct neptune_queue *q, int error)
{
	while (virtqueue_detach_unused_buf(q->vq))
		;

	scoped_guard(spinlock_irqsave, &q->lock) {
		q->vq = NULL;
		q->state = NEPTUNE_QUEUE_DEAD;
		q->error = error;
	}

	neptune_queue_collect(q);
}

/* After neptune_queues_halt(): fails every request, old and new, and frees the virtqueues. */
void neptune_queues_fail(struct neptune_device *ndev, int error)
{
	neptune_queue_fail(ndev->control, error);
	neptune_queue_fail(ndev->cursor, error);
	ndev->vdev->config->del_vqs(ndev->vdev);
}

static void neptune_queue_release(struct drm_device *drm, void *data)
{
	struct neptune_queue *q = data;

	irq_work_sync(&q->collect_work);
	neptune_queue_collect(q);
}

static struct neptune_queue *neptune_queue_create(struct neptune_device *ndev)
{
	struct neptune_queue *q;

	q = drmm_kzalloc(&ndev->drm, sizeof(*q), GFP_KERNEL);
	if (!q)
		return NULL;

	q->ndev = ndev;
	q->error = -ENODEV;
	q->next_fence_id = 1;
	spin_lock_init(&q->complete_lock);
	spin_lock_init(&q->lock);
	init_irq_work(&q->collect_work, neptune_queue_collect_work);
	init_waitqueue_head(&q->room);
	INIT_LIST_HEAD(&q->backlog);
	INIT_LIST_HEAD(&q->in_flight);
	neptune_kicks_init(q);

	return drmm_add_action(&ndev->drm, neptune_queue_release, q) ? NULL : q;
}

int neptune_queues_init(struct neptune_device *ndev)
{
	ndev->control = neptune_queue_create(ndev);
	ndev->cursor = neptune_queue_create(ndev);

	return ndev->control && ndev->cursor ? 0 : -ENOMEM;
}
