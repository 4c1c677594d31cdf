// SPDX-License-Identifier: GPL-2.0-only
/*
 * Closed blobs on their way out of the window. With virglrenderer before 1.3, each
 * UNMAP stalls QEMU's whole queue for some 10 ms. They therefore linger until nobody
 * is busy with the window, or their space is needed. On a host that has shown that
 * it does not stall, they wait only for a few others to share a kick with.
 */

#include <linux/sizes.h>

#include <drm/drm_gem.h>
#include <drm/drm_print.h>

#include "core/neptune_device.h"
#include "memory/neptune_resource.h"
#include "memory/neptune_window.h"
#include "memory/neptune_window_internal.h"
#include "transport/neptune_queue.h"

#define LINGER_QUIET_JIFFIES	msecs_to_jiffies(50)
#define LINGER_MAX_BLOBS	128
#define LINGER_MAX_BYTES	SZ_512M

#define BATCH_JIFFIES		msecs_to_jiffies(4)
#define BATCH_MAX_BLOBS		8

#define QUICK_UNMAP_NS		(3 * NSEC_PER_MSEC)
#define QUICK_UNMAP_PROOF	4U

static bool neptune_window_unmaps_stall(struct neptune_window *window)
{
	return READ_ONCE(window->quick_unmaps) < QUICK_UNMAP_PROOF;
}

static bool neptune_window_has_too_many_closed(struct neptune_window *window)
{
	int max_blobs = neptune_window_unmaps_stall(window) ? LINGER_MAX_BLOBS : BATCH_MAX_BLOBS;
	u64 max_bytes = min_t(u64, window->size / 2, LINGER_MAX_BYTES);

	return atomic_read(&window->num_closed) > max_blobs ||
	       atomic64_read(&window->closed_bytes) > max_bytes;
}

/* From the reply to an UNMAP. */
void neptune_window_note_unmap(struct neptune_window *window, ktime_t queued)
{
	ktime_t began = max(queued, window->last_unmap);
	unsigned int quick = window->quick_unmaps;

	window->last_unmap = ktime_get();
	if (window->last_unmap - began < QUICK_UNMAP_NS)
		WRITE_ONCE(window->quick_unmaps, min(quick + 1, 8 * QUICK_UNMAP_PROOF));
	else if (quick)
		WRITE_ONCE(window->quick_unmaps, quick - 1);

	if (atomic_read(&window->num_closed))
		queue_delayed_work(window->ndev->teardown_wq, &window->reap_work,
				   neptune_window_unmaps_stall(window) ? 0 : BATCH_JIFFIES);
}

/* For a closed blob that is out of the window. Its UNREF brings a kick. */
void neptune_window_end_closed(struct neptune_window_object *wobj)
{
	struct neptune_window *window = wobj->res->ndev->window;

	atomic_dec(&window->num_closed);
	atomic64_sub(wobj->obj->size, &window->closed_bytes);
	neptune_resource_destroy(wobj->res);
}

void neptune_window_take_retired(struct neptune_window *window)
{
	struct llist_node *retired = llist_reverse_order(llist_del_all(&window->retired));
	struct neptune_window_object *wobj, *next;

	lockdep_assert_held(&window->lock);

	llist_for_each_entry_safe(wobj, next, retired, retire_link) {
		struct neptune_window_node *node = wobj->node;

		if (!node) {
			neptune_window_end_closed(wobj);
			continue;
		}

		/* Whoever pins a blob holds a reference to it. */
		drm_WARN_ON(&window->ndev->drm, node->pins);

		node->closed = true;
		list_move_tail(&node->link, &window->lingering);
		window->last_use = jiffies;
	}
}

void neptune_window_reap(struct work_struct *work)
{
	struct neptune_window *window = container_of(work, struct neptune_window, reap_work.work);
	bool stalls = neptune_window_unmaps_stall(window);
	struct neptune_window_node *node, *next;
	long wait;

	guard(mutex)(&window->lock);

	neptune_window_take_retired(window);

	list_for_each_entry_safe(node, next, &window->lingering, link) {
		if (stalls && !neptune_window_has_too_many_closed(window))
			break;
		neptune_window_remove(node);
	}

	if (list_empty(&window->lingering))
		return;

	/* The reply to this one brings on the next. */
	wait = window->last_use + LINGER_QUIET_JIFFIES - jiffies;
	if (wait > 0)
		queue_delayed_work(window->ndev->teardown_wq, &window->reap_work, wait);
	else
		neptune_window_remove(node);
}

/**
 * neptune_window_retire() - Take a closed blob out of the window, then destroy its resource
 * @wobj: The blob.
 *
 * Context: Any.
 */
void neptune_window_retire(struct neptune_window_object *wobj)
{
	struct neptune_device *ndev = wobj->res->ndev;
	struct neptune_window *window = ndev->window;

	atomic_inc(&window->num_closed);
	atomic64_add(wobj->obj->size, &window->closed_bytes);
	llist_add(&wobj->retire_link, &window->retired);

	/* An unbind waits for queued work, and not for timers. */
	if (neptune_window_has_too_many_closed(window) || !READ_ONCE(ndev->online))
		mod_delayed_work(ndev->teardown_wq, &window->reap_work, 0);
	else
		queue_delayed_work(ndev->teardown_wq, &window->reap_work, BATCH_JIFFIES);
}
