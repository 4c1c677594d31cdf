// SPDX-License-Identifier: GPL-2.0-only
/*
 * The transport. Requests reach the host in the order in which they are added.
 * Adding one never sleeps and never fails: what the virtqueue has no room for
 * waits in a backlog. The interrupt completes the first few replies, so that a
 * lone fence signals at once, and leaves the rest to a worker.
 *
 * What every request goes through is inlined. In an emulated guest each call
 * costs nearly a hundredth of a submit.
 */

#include <linux/scatterlist.h>
#include <linux/virtio.h>
#include <linux/virtio_config.h>
#include <linux/virtio_ring.h>

#include <drm/drm_managed.h>

#include "compat/neptune_compat.h"
#include "core/neptune_device.h"
#include "core/neptune_limits.h"
#include "core/neptune_log.h"
#include "core/neptune_trace.h"
#include "transport/neptune_queue.h"

/* QEMU gives up on a device whose driver builds a longer chain. */
#define QUEUE_MAX_CHAIN		1024U
/* A command, its payload and its reply. */
#define QUEUE_REQUEST_PARTS	3
#define QUEUE_MIN_SLOTS		4
/* How long a payload waits for other devices to give bounce buffers back. */
#define QUEUE_MAP_PATIENCE	(2 * HZ)

/*
 * For a host that mixes fence ids up, those of rings stay below all ringless ones,
 * and those within 32 bits. Each range leaves room above it for a timeline that is
 * busy when its ids should start again.
 */
#define RING_IDS_MASK		GENMASK(28, 0)
#define RINGLESS_IDS_START	BIT(30)
#define RINGLESS_IDS_MASK	GENMASK(30, 0)

/* The highest id that the host has on the timeline of @req, or 0. */
static u64 neptune_queue_last_fence_id(struct neptune_queue *q, struct neptune_request *req)
{
	const struct virtio_gpu_ctrl_hdr *new = &req->cmd.hdr, *old;
	struct neptune_request *sent;

	list_for_each_entry_reverse(sent, &q->in_flight, link) {
		old = &sent->cmd.hdr;
		if (old->flags == new->flags &&
		    (neptune_request_is_ringless(req) ||
		     (old->ctx_id == new->ctx_id && old->ring_idx == new->ring_idx)))
			return le64_to_cpu(old->fence_id);
	}

	return 0;
}

/*
 * Hosts retire every fence of a timeline up to a given id, so ids must rise in
 * queue order. Returns false if the request must wait for older ones to end.
 */
static bool neptune_queue_number_fence(struct neptune_queue *q, struct neptune_request *req)
{
	bool ringless = neptune_request_is_ringless(req);
	u64 id = q->next_fence_id;

	if (q->ndev->host.mixes_fence_ids) {
		id = ringless ? RINGLESS_IDS_START + (id & RINGLESS_IDS_MASK) : id & RING_IDS_MASK;
		id = max(id, neptune_queue_last_fence_id(q, req) + 1);
		if (ringless && id > U32_MAX)
			return false;
	}

	q->next_fence_id++;
	req->cmd.hdr.fence_id = cpu_to_le64(id);

	return true;
}

static bool neptune_queue_is_lazy(struct neptune_queue *q, struct neptune_request *req)
{
	return req->lazy && req->serial > q->expedited;
}

/* sg_init_one(), without its three calls. */
static struct scatterlist *neptune_sg_one(struct scatterlist *sg, void *buffer, size_t size)
{
	*sg = (struct scatterlist) {};
	sg_init_marker(sg, 1);
	sg_set_buf(sg, buffer, size);

	return sg;
}

/* Shows a request to the host. The caller then lists it as in flight. */
static __always_inline bool neptune_queue_expose(struct neptune_queue *q,
						 struct neptune_request *req)
{
	struct scatterlist cmd, payload, reply, *parts[QUEUE_REQUEST_PARTS];
	unsigned int out = 0;
	int ret;

	if (q->state != NEPTUNE_QUEUE_RUNNING || !q->vq->num_free)
		return false;
	if (neptune_request_is_fenced(req) && !neptune_queue_number_fence(q, req))
		return false;

	parts[out++] = neptune_sg_one(&cmd, &req->cmd, req->cmd_size);
	if (req->payload_sg)
		parts[out++] = req->payload_sg;
	else if (req->payload_size)
		parts[out++] = neptune_sg_one(&payload, req->payload, req->payload_size);
	if (req->reply)
		parts[out] = neptune_sg_one(&reply, req->reply, req->reply_size);

	do {
		ret = virtqueue_add_sgs(q->vq, parts, out, !!req->reply, req, GFP_ATOMIC);
	} while (ret == -ENOMEM && neptune_bounce_reserve_release(&q->reserve));

	if (!q->unmappable)
		q->unmappable_since = jiffies;
	q->unmappable = ret == -ENOMEM;

	/* Out of descriptors or memory: the next reply or the watchdog tries again. */
	if (ret)
		return false;

	q->num_in_flight++;
	q->num_commands++;
	if (virtqueue_kick_prepare(q->vq))
		WRITE_ONCE(q->kick_due, true);

	return true;
}

/* Exits to the host, and so takes no lock. The host has not asked for an @empty kick. */
static __always_inline void neptune_queue_notify(struct neptune_queue *q, bool empty)
{
	/* An RCU read-side section, which unlike rcu_read_lock() is no call. */
	guard(preempt)();

	/* Pairs with neptune_queue_start(). */
	if (smp_load_acquire(&q->state) != NEPTUNE_QUEUE_RUNNING)
		return;

	if (READ_ONCE(q->num_awaited))
		WRITE_ONCE(q->last_kick, ktime_get());

	atomic64_inc(empty ? &q->num_fence_kicks : &q->num_kicks);
	trace_neptune_kick(empty);
	virtqueue_notify(q->vq);
}

/* Tells the host of the requests added so far, unless it has said that it will look anyway. */
void neptune_queue_kick(struct neptune_queue *q)
{
	if (READ_ONCE(q->kick_due) && xchg(&q->kick_due, false))
		neptune_queue_notify(q, false);
}

static void neptune_queue_plan_fence_kick(struct neptune_queue *q, u64 waited_ns)
{
	u32 interval;

	lockdep_assert_held(&q->lock);

	if (q->state != NEPTUNE_QUEUE_RUNNING ||
	    !neptune_fence_kicks_wanted(&q->kick_policy, q->ndev->host.may_poll_fences))
		return;

	interval = neptune_fence_kick_interval(waited_ns);
	if (interval)
		hrtimer_start(&q->kick_timer, ns_to_ktime(interval), HRTIMER_MODE_REL);
}

static enum hrtimer_restart neptune_queue_fence_kick(struct hrtimer *timer)
{
	struct neptune_queue *q = container_of(timer, struct neptune_queue, kick_timer);

	scoped_guard(spinlock_irqsave, &q->lock) {
		if (!q->num_awaited)
			return HRTIMER_NORESTART;

		neptune_queue_plan_fence_kick(q, ktime_get() - q->wait_start);
	}

	neptune_queue_notify(q, true);

	return HRTIMER_NORESTART;
}

static void neptune_queue_begin_wait(struct neptune_queue *q)
{
	q->wait_start = ktime_get();
	if (!q->num_awaited++)
		WRITE_ONCE(q->last_kick, q->wait_start);

	neptune_queue_plan_fence_kick(q, 0);
}

static void neptune_queue_end_waits(struct neptune_queue *q, unsigned int count)
{
	ktime_t now = ktime_get();

	/* Fences that fail with their virtqueue say nothing about the host. */
	if (q->state == NEPTUNE_QUEUE_RUNNING)
		neptune_kick_policy_observe(&q->kick_policy, now - q->wait_start,
					    max(now - READ_ONCE(q->last_kick), 0LL));

	q->num_awaited -= count;
	if (!q->num_awaited)
		hrtimer_try_to_cancel(&q->kick_timer);
}

static inline void neptune_queue_arm_irq(struct neptune_queue *q)
{
	if (q->irq_armed || (!q->num_need_irq && !q->num_backlog))
		return;

	q->irq_armed = true;

	/* The host does not interrupt again while older replies lie unread. */
	if (!virtqueue_enable_cb(q->vq))
		queue_work(system_bh_wq, &q->collect_work);
}

static void neptune_queue_advance(struct neptune_queue *q)
{
	struct neptune_request *req, *next;

	lockdep_assert_held(&q->lock);

	if (q->state == NEPTUNE_QUEUE_DEAD && q->num_backlog)
		queue_work(system_bh_wq, &q->collect_work);
	if (q->state != NEPTUNE_QUEUE_RUNNING)
		return;

	list_for_each_entry_safe(req, next, &q->backlog, link) {
		if (!neptune_queue_expose(q, req))
			break;

		list_move_tail(&req->link, &q->in_flight);
		q->num_backlog--;
	}

	neptune_queue_arm_irq(q);
}

static inline void neptune_queue_take(struct neptune_queue *q, struct neptune_request *req)
{
	drm_WARN_ON(&q->ndev->drm, req->queued || !req->done);

	req->queued = true;
	req->cmd.hdr.fence_id = 0;
	req->serial = ++q->last_serial;
	q->num_need_irq += !req->lazy;
}

static __always_inline void __neptune_queue_add(struct neptune_queue *q,
						struct neptune_request *req)
{
	neptune_queue_take(q, req);
	if (req->awaited)
		neptune_queue_begin_wait(q);

	if (likely(!q->num_backlog && neptune_queue_expose(q, req))) {
		list_add_tail(&req->link, &q->in_flight);
		neptune_queue_arm_irq(q);
	} else {
		list_add_tail(&req->link, &q->backlog);
		q->num_backlog++;
		neptune_queue_advance(q);
	}

	if (q->state == NEPTUNE_QUEUE_RUNNING && !delayed_work_pending(q->watchdog))
		queue_delayed_work(q->ndev->fence_wq, q->watchdog,
				   msecs_to_jiffies(NEPTUNE_QUEUE_WATCH_MS));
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

	__neptune_queue_add(q, req);
}

/* The same for a list of requests, between which no other may come. It is left empty. */
void neptune_queue_add_list(struct neptune_queue *q, struct list_head *requests)
{
	struct neptune_request *req, *next;

	guard(spinlock_irqsave)(&q->lock);

	list_for_each_entry_safe(req, next, requests, link)
		__neptune_queue_add(q, req);
	INIT_LIST_HEAD(requests);
}

/* The same again, behind a WAIT for which the host is to hold them. */
void neptune_queue_add_held(struct neptune_queue *q, struct neptune_request *wait,
			    struct list_head *requests)
{
	struct neptune_request *req;

	list_for_each_entry(req, requests, link) {
		req->held = true;
		le32_add_cpu(&wait->cmd.wait.num_commands, 1);
	}

	list_add(&wait->link, requests);
	neptune_queue_add_list(q, requests);
}

/* Adds a fenced request to @names. Returns false if it is not at the host, or there is no room. */
bool neptune_queue_name_fence(struct neptune_queue *q, struct neptune_request *req,
			      struct neptune_fence_names *names)
{
	guard(spinlock_irqsave)(&q->lock);

	if (!req->queued || !req->cmd.hdr.fence_id || names->count == ARRAY_SIZE(names->hdrs))
		return false;

	names->hdrs[names->count++] = req->cmd.hdr;

	return true;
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
		list_add_tail(&req->link, &q->in_flight);
		virtqueue_notify(q->vq);
	} else {
		req->queued = false;
	}

	spin_unlock_irqrestore(&q->lock, flags);

	return sent;
}

/*
 * A payload for which buffers have left no bounce space would hold up the very
 * commands that free those buffers. Returns such a request, or NULL. One without
 * a payload is never given up: it may be what stops the host using some pages.
 */
static struct neptune_request *neptune_queue_find_hopeless(struct neptune_queue *q)
{
	struct neptune_request *req, *sent;
	size_t coming_back = 0;

	if (!q->unmappable || time_before(jiffies, q->unmappable_since + QUEUE_MAP_PATIENCE))
		return NULL;

	req = list_first_entry(&q->backlog, struct neptune_request, link);
	list_for_each_entry(sent, &q->in_flight, link)
		coming_back += sent->payload_size;

	return req->payload_size > coming_back ? req : NULL;
}

/* The next request that is over, with its status set; or NULL. */
static struct neptune_request *neptune_queue_next_finished(struct neptune_queue *q)
{
	struct neptune_request *req;
	unsigned int length;

	if (q->state == NEPTUNE_QUEUE_DEAD && q->num_backlog) {
		req = list_first_entry(&q->backlog, struct neptune_request, link);
		req->refused = false;
		req->status = q->error;
		q->num_backlog--;
		return req;
	}
	if (q->state != NEPTUNE_QUEUE_RUNNING)
		return NULL;

	req = virtqueue_get_buf(q->vq, &length);
	if (req) {
		neptune_request_check_reply(req, length);
		q->num_in_flight--;
		WRITE_ONCE(q->answered, true);
		/* Its bounce buffers are back. */
		q->unmappable &= !req->payload_size;
		return req;
	}

	req = neptune_queue_find_hopeless(q);
	if (req) {
		req->refused = true;
		req->status = -ENOMEM;
		q->num_backlog--;
		q->unmappable = false;
	}

	return req;
}

/* Returns true if there may be more. Those that somebody needs are left to the worker. */
static bool neptune_queue_take_finished(struct neptune_queue *q, struct list_head *done)
{
	unsigned int count = 0, awaited = 0;
	struct neptune_request *req;

	lockdep_assert_held(&q->lock);

	if (q->state == NEPTUNE_QUEUE_RUNNING) {
		virtqueue_disable_cb(q->vq);
		q->irq_armed = false;
	}

	for (; count < NEPTUNE_IRQ_BUDGET && (req = neptune_queue_next_finished(q)); count++) {
		list_move_tail(&req->link, done);
		WRITE_ONCE(req->queued, false);
		q->num_need_irq -= !neptune_queue_is_lazy(q, req);
		awaited += req->awaited;
	}

	if (awaited)
		neptune_queue_end_waits(q, awaited);
	neptune_queue_advance(q);

	return count == NEPTUNE_IRQ_BUDGET;
}

static void neptune_queue_log_failure(struct neptune_queue *q, struct neptune_request *req)
{
	const char *what = "refused";

	if ((req->may_fail && req->refused) || req->status == -EAGAIN)
		return;

	if (!req->refused)
		what = "gave a malformed reply to";
	else if (!((struct virtio_gpu_ctrl_hdr *)req->reply)->type)
		what = "cannot be sent, for want of bounce buffers,";

	neptune_log_fault(q->ndev, "the host %s command %#x of context %u: %pe\n", what,
			  le32_to_cpu(req->cmd.hdr.type), le32_to_cpu(req->cmd.hdr.ctx_id),
			  ERR_PTR(req->status));
}

/* Completes one batch. Returns true if there may be more. */
static bool __neptune_queue_collect(struct neptune_queue *q, bool interrupt)
{
	struct neptune_request *req, *next;
	LIST_HEAD(done);
	bool running, more;

	scoped_guard(spinlock_irqsave, &q->complete_lock) {
		spin_lock(&q->lock);
		q->num_interrupts += interrupt;
		running = q->state == NEPTUNE_QUEUE_RUNNING;
		more = neptune_queue_take_finished(q, &done);

		/* Waiters test their condition under the lock, which orders this. */
		if (q->num_backlog < q->slots && waitqueue_active(&q->room))
			wake_up_all(&q->room);
		spin_unlock(&q->lock);

		list_for_each_entry_safe(req, next, &done, link) {
			if (req->status && running)
				neptune_queue_log_failure(q, req);
			req->done(req);
		}
	}

	/* For the backlog, and for whatever the callbacks have added. */
	neptune_queue_kick(q);

	return more;
}

/**
 * neptune_queue_collect() - Complete the requests that the host has answered
 * @q: The queue.
 *
 * Context: Any, but with no spinlock of the driver and no fence lock held.
 */
void neptune_queue_collect(struct neptune_queue *q)
{
	while (__neptune_queue_collect(q, false))
		;
}

static void neptune_queue_collect_work(struct work_struct *work)
{
	__neptune_queue_collect(container_of(work, struct neptune_queue, collect_work), false);
}

static void neptune_queue_interrupt(struct virtqueue *vq)
{
	struct neptune_device *ndev = vq->vdev->priv;

	__neptune_queue_collect(vq->index ? ndev->cursor : ndev->control, true);
}

/* Sends all requests queued so far and stops being lazy about their replies. */
void neptune_queue_expedite(struct neptune_queue *q)
{
	scoped_guard(spinlock_irqsave, &q->lock) {
		q->expedited = q->last_serial;
		q->num_need_irq = q->num_in_flight + q->num_backlog;
	}

	neptune_queue_collect(q);
}

static void __neptune_queue_hasten(struct neptune_queue *q, struct neptune_request *req)
{
	bool was_lazy = req->queued && neptune_queue_is_lazy(q, req);

	req->lazy = false;
	if (was_lazy) {
		q->num_need_irq++;
		neptune_queue_advance(q);
	}
}

/* Makes the reply to a request raise an interrupt. Returns false if it is not queued. */
bool neptune_queue_hasten(struct neptune_queue *q, struct neptune_request *req)
{
	scoped_guard(spinlock_irqsave, &q->lock) {
		__neptune_queue_hasten(q, req);
		if (!req->queued)
			return false;
	}

	neptune_queue_kick(q);

	return true;
}

/**
 * neptune_queue_mark_replies() - Prepare to poll for a request without the lock
 * @q: The queue.
 * @req: The request.
 * @mark: Receives what virtqueue_poll() takes.
 *
 * Context: An RCU read-side section, to whose end the virtqueue lives.
 * Return: The virtqueue, or NULL if no reply to @req will come from it.
 */
struct virtqueue *neptune_queue_mark_replies(struct neptune_queue *q, struct neptune_request *req,
					     unsigned int *mark)
{
	guard(spinlock_irqsave)(&q->lock);

	if (q->state != NEPTUNE_QUEUE_RUNNING || !req->queued)
		return NULL;

	*mark = virtqueue_enable_cb_prepare(q->vq);
	if (!q->irq_armed)
		virtqueue_disable_cb(q->vq);

	return q->vq;
}

/* Notes that somebody waits for a fenced request, be it queued yet or not. */
void neptune_queue_await(struct neptune_queue *q, struct neptune_request *req)
{
	guard(spinlock_irqsave)(&q->lock);

	if (req->queued && !req->awaited)
		neptune_queue_begin_wait(q);
	req->awaited = true;

	/* A task that polls for it may be preempted. */
	__neptune_queue_hasten(q, req);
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

void neptune_queue_start_rpc(struct neptune_queue *q, struct neptune_rpc *rpc)
{
	kref_get(&rpc->ref);
	neptune_queue_send(q, &rpc->req);
}

/* Starts a request and waits for it. An ioctl is restarted, so it must be safe to send twice. */
int neptune_queue_run_rpc(struct neptune_queue *q, struct neptune_rpc *rpc, long timeout)
{
	int ret;

	ret = neptune_queue_throttle(q);
	if (ret)
		return ret;

	neptune_queue_start_rpc(q, rpc);

	return neptune_rpc_wait(rpc, timeout);
}

/* QEMU drops a kick that comes while it still unmaps the blobs that a reset has ended. */
void neptune_queue_repeat_first_kick(struct neptune_queue *q)
{
	if (!READ_ONCE(q->answered) && neptune_queue_is_busy(q))
		neptune_queue_notify(q, true);
}

/* After a buffer was mapped for DMA: is there still room for commands? Returns 0 or -ENOMEM. */
int neptune_queue_reserve_bounce(struct neptune_queue *q)
{
	guard(spinlock_irqsave)(&q->lock);

	return q->state == NEPTUNE_QUEUE_RUNNING ? neptune_bounce_reserve_hold(&q->reserve) : 0;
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

unsigned int neptune_queue_count_timers(struct neptune_queue *q)
{
	return hrtimer_active(&q->kick_timer);
}

void neptune_queue_print_counters(struct neptune_queue *q, struct drm_printer *p)
{
	guard(spinlock_irq)(&q->lock);

	drm_printf(p, "commands %llu\n", q->num_commands);
	drm_printf(p, "kicks %lld\n", atomic64_read(&q->num_kicks));
	drm_printf(p, "fence_kicks %lld\n", atomic64_read(&q->num_fence_kicks));
	drm_printf(p, "interrupts %llu\n", q->num_interrupts);
	drm_printf(p, "polls %lld\n", atomic64_read(&q->num_polls));
	drm_printf(p, "poll_ns %lld\n", atomic64_read(&q->poll_ns));
	drm_printf(p, "slots %u\n", q->slots);
	drm_printf(p, "slots_used %u\n", q->num_in_flight);
	drm_printf(p, "backlog %u\n", q->num_backlog);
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
	q->limits.max_segment_size = virtio_max_dma_size(vq->vdev);
	q->limits.indirect = indirect;
	q->limits.max_segments = min(indirect ? UINT_MAX : size, QUEUE_MAX_CHAIN) -
				 (QUEUE_REQUEST_PARTS - 1);

	/* It is bouncing that limits the size of a mapping. */
	if (q->limits.max_segment_size == SIZE_MAX || q != q->ndev->control)
		return 0;

	return neptune_bounce_reserve_init(&q->reserve, &q->ndev->drm);
}

static void neptune_queue_start(struct neptune_queue *q, struct virtqueue *vq)
{
	neptune_queue_collect(q);

	scoped_guard(spinlock_irqsave, &q->lock) {
		drm_WARN_ON(&q->ndev->drm, q->state != NEPTUNE_QUEUE_DEAD || q->num_in_flight);
		q->vq = vq;
		/* Pairs with neptune_queue_notify(). */
		smp_store_release(&q->state, NEPTUNE_QUEUE_RUNNING);
		q->irq_armed = true;
		WRITE_ONCE(q->answered, false);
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

	ret = neptune_queue_measure(ndev->control, vqs[0]);
	if (!ret)
		ret = neptune_queue_measure(ndev->cursor, vqs[1]);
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
	scoped_guard(spinlock_irqsave, &q->lock)
		WRITE_ONCE(q->state, NEPTUNE_QUEUE_HALTED);

	hrtimer_cancel(&q->kick_timer);
}

/* Resets the device. From then on the host touches no guest memory. */
void neptune_queues_halt(struct neptune_device *ndev)
{
	neptune_queue_halt(ndev->control);
	neptune_queue_halt(ndev->cursor);
	/* A kick that has read the virtqueue's address may still be about to use it. */
	synchronize_rcu_expedited();

	virtio_reset_device(ndev->vdev);
}

static void neptune_queue_fail(struct neptune_queue *q, int error)
{
	while (virtqueue_detach_unused_buf(q->vq))
		;

	scoped_guard(spinlock_irqsave, &q->lock) {
		q->vq = NULL;
		WRITE_ONCE(q->state, NEPTUNE_QUEUE_DEAD);
		q->error = error;
		list_splice_init(&q->in_flight, &q->backlog);
		q->num_backlog += q->num_in_flight;
		q->num_in_flight = 0;
		q->unmappable = false;
		neptune_bounce_reserve_release(&q->reserve);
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

	neptune_queue_collect(q);
	disable_work_sync(&q->collect_work);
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
	INIT_WORK(&q->collect_work, neptune_queue_collect_work);
	init_waitqueue_head(&q->room);
	INIT_LIST_HEAD(&q->backlog);
	INIT_LIST_HEAD(&q->in_flight);
	hrtimer_setup(&q->kick_timer, neptune_queue_fence_kick, CLOCK_MONOTONIC, HRTIMER_MODE_REL);

	return drmm_add_action(&ndev->drm, neptune_queue_release, q) ? NULL : q;
}

int neptune_queues_init(struct neptune_device *ndev)
{
	ndev->control = neptune_queue_create(ndev);
	ndev->cursor = neptune_queue_create(ndev);

	return ndev->control && ndev->cursor ? 0 : -ENOMEM;
}
