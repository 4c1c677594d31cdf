// SPDX-License-Identifier: GPL-2.0-only
/*
 * The host memory window: the range of guest addresses at which the host maps
 * its blobs. A blob takes space by the time it is first mapped. On a host that
 * can map it again, it may lose that to another at any time, and faults back in.
 * Space is reused as soon as the UNMAP is queued, since the MAP that reuses it
 * is queued behind that.
 */

#include <linux/delay.h>
#include <linux/pgtable.h>
#include <linux/sizes.h>
#include <linux/virtio_config.h>

#include <drm/drm_gem.h>
#include <drm/drm_managed.h>
#include <drm/drm_mm.h>
#include <drm/drm_print.h>

#include "core/neptune_device.h"
#include "core/neptune_trace.h"
#include "memory/neptune_remap.h"
#include "memory/neptune_resource.h"
#include "memory/neptune_turn.h"
#include "memory/neptune_window.h"
#include "transport/neptune_poll.h"
#include "transport/neptune_queue.h"

/* How long a closed blob below that size is left for its closer to end. */
#define RETIRE_JIFFIES		msecs_to_jiffies(20)
#define RETIRE_MAX_SIZE		SZ_2M
/* For a second after a MAP has taken so long, a closer ends blobs only so many at a time. */
#define STALL_MS		8
#define STALL_BATCH		3

/**
 * struct neptune_window - The host memory window
 * @ndev: The device.
 * @base: Its physical address.
 * @size: Its length.
 * @retire_work: Ends the closed blobs that no task has ended.
 * @probe_work: Finds out whether the host maps a blob twice.
 * @settled: Woken when a node stops being waited for, a ticket goes, or the probe ends.
 * @poller: Whether polling for a MAP pays.
 * @retired: Closed blobs that may still be in the window.
 * @lock: Guards the rest, and the nodes. Nests inside mmap locks and reservation
 *	locks. Never held while waiting for the host.
 * @ended: Closed blobs that have left it, each with a reference for @retire_work to drop.
 * @stalled_at: When a MAP last took %STALL_MS, in jiffies.
 * @num_closed: Counts the blobs that are closed soon after that.
 * @mm: The space, as offsets from @base.
 * @probed: The probe has given its answer.
 * @probe_range: The probe's space, while it runs.
 * @largest: The size of the largest blob ever placed.
 * @objects: Nodes of blobs that stand for a host's object, oldest first.
 * @rings: Those of plain shared memory. Command rings are such, and are always in use.
 * @turn: Who may evict.
 * @num_waiters: Tasks that wait for a MAP.
 * @num_settled: How many such waits have ended.
 * @used: Bytes taken.
 * @evictions: Open blobs that had to make room.
 */
struct neptune_window {
	struct neptune_device *ndev;
	phys_addr_t base;
	u64 size;
	struct delayed_work retire_work;
	struct work_struct probe_work;
	wait_queue_head_t settled;
	struct neptune_poller poller;
	struct llist_head retired;

	struct mutex lock; /* guards the rest */
	struct llist_head ended;
	unsigned long stalled_at;
	unsigned int num_closed;
	struct drm_mm mm;
	bool probed;
	struct drm_mm_node probe_range;
	u64 largest;
	struct list_head objects;
	struct list_head rings;
	struct neptune_turn turn;
	unsigned int num_waiters;
	unsigned int num_settled;
	u64 used;
	u64 evictions;
};

/**
 * struct neptune_window_node - One stay of a blob in the window
 * @window: The window.
 * @wobj: The blob, or NULL once it has left.
 * @range: Its space.
 * @link: In &neptune_window.objects or &neptune_window.rings.
 * @scan_link: Among the candidates for eviction.
 * @ref: Held by @wobj, each request and each waiter.
 * @pins: Waiters and other devices that need it to stay.
 * @answered: Completed with @map.
 * @map: The MAP.
 * @unmap: The UNMAP; it is here so that leaving cannot fail.
 */
struct neptune_window_node {
	struct neptune_window *window;
	struct neptune_window_object *wobj;
	struct drm_mm_node range;
	struct list_head link;
	struct list_head scan_link;
	struct kref ref;
	unsigned int pins;
	struct completion answered;
	struct neptune_request map;
	struct neptune_request unmap;
};

static void neptune_window_node_release(struct kref *ref)
{
	kfree(container_of(ref, struct neptune_window_node, ref));
}

static void neptune_window_node_put(struct neptune_window_node *node)
{
	kref_put(&node->ref, neptune_window_node_release);
}

static void neptune_window_node_mapped(struct neptune_request *req)
{
	struct neptune_window_node *node = container_of(req, struct neptune_window_node, map);

	complete_all(&node->answered);
	neptune_window_node_put(node);
}

static void neptune_window_node_unmapped(struct neptune_request *req)
{
	neptune_window_node_put(container_of(req, struct neptune_window_node, unmap));
}

static void __neptune_window_remove(struct neptune_window_node *node, bool tell_host)
{
	struct neptune_window *window = node->window;
	struct neptune_device *ndev = window->ndev;
	struct neptune_window_object *wobj = node->wobj;

	lockdep_assert_held(&window->lock);

	scoped_guard(mutex, &wobj->lock) {
		/* drm_vma_node_unmap() would also discard what private mappings have copied. */
		if (wobj->present && kref_read(&wobj->obj->refcount))
			unmap_mapping_range(ndev->drm.anon_inode->i_mapping,
					    drm_vma_node_offset_addr(&wobj->obj->vma_node),
					    wobj->obj->size, false);
		wobj->present = false;
	}

	trace_neptune_blob_unmap(wobj->res->id, node->range.size, node->range.start);
	if (tell_host) {
		kref_get(&node->ref);
		node->unmap.lazy = true;
		node->unmap.done = neptune_window_node_unmapped;
		neptune_cmd_unmap_blob(&node->unmap, wobj->res->id);
		neptune_queue_add(ndev->control, &node->unmap);
	}

	window->used -= node->range.size;
	list_del(&node->link);
	node->wobj = NULL;
	/* Pairs with neptune_bo_free(), which may end an open blob from here on. */
	smp_store_release(&wobj->node, NULL);

	drm_mm_remove_node(&node->range);
	neptune_window_node_put(node);
}

/*
 * Takes a blob out of the window. The caller kicks the queue. A lost blob is
 * unmapped too: until the reset has cleared the window, its space may be reused.
 */
static void neptune_window_remove(struct neptune_window_node *node)
{
	__neptune_window_remove(node, !completion_done(&node->answered) || !node->map.refused);
}

/* The caller kicks the queue. Returns false if there were none. */
static bool neptune_window_end_retired(struct neptune_window *window)
{
	struct llist_node *retired = llist_reverse_order(llist_del_all(&window->retired));
	struct neptune_window_object *wobj, *next;

	lockdep_assert_held(&window->lock);

	llist_for_each_entry_safe(wobj, next, retired, retire_link) {
		if (wobj->node)
			neptune_window_remove(wobj->node);
		neptune_resource_get(wobj->res);
		__llist_add(&wobj->retire_link, &window->ended);
		neptune_resource_destroy_lazily(wobj->res);
	}

	return retired;
}

/* Freeing a blob wakes a worker. A task that polls for its next MAP would do that for each. */
static void neptune_window_free_retired(struct neptune_window *window)
{
	struct neptune_window_object *wobj, *next;

	neptune_window_end_retired(window);
	llist_for_each_entry_safe(wobj, next, __llist_del_all(&window->ended), retire_link)
		neptune_resource_put(wobj->res);
}

static void neptune_window_retire_work(struct work_struct *work)
{
	struct neptune_window *window = container_of(work, typeof(*window), retire_work.work);

	guard(mutex)(&window->lock);

	neptune_window_free_retired(window);
	/* Also for blobs that a task has ended, which are freed only at the reply. */
	neptune_queue_expedite(window->ndev->control);
}

/**
 * neptune_window_retire() - Take a closed blob out of the window, then destroy its resource
 * @wobj: The blob.
 *
 * A worker does that, unless neptune_window_flush() comes first.
 *
 * Context: Any.
 */
void neptune_window_retire(struct neptune_window_object *wobj)
{
	struct neptune_device *ndev = wobj->res->ndev;
	struct neptune_window *window = ndev->window;
	bool small = wobj->obj->size < RETIRE_MAX_SIZE;

	llist_add(&wobj->retire_link, &window->retired);

	/* An unbind waits for queued work, and not for timers. See neptune_window_clear(). */
	guard(rcu)();
	if (!small || !READ_ONCE(ndev->online))
		mod_delayed_work(ndev->teardown_wq, &window->retire_work, 0);
	else
		queue_delayed_work(ndev->teardown_wq, &window->retire_work, RETIRE_JIFFIES);
}

/*
 * For a task that has closed a handle. Waking the worker costs more than ending a
 * small blob does, and the host then has it done before the task wants the next.
 */
void neptune_window_flush(struct neptune_device *ndev)
{
	struct neptune_window *window = ndev->window;

	/* A large blob takes the work off its timer, and is left to the worker. */
	if (!window || llist_empty(&window->retired) || !timer_pending(&window->retire_work.timer))
		return;

	scoped_guard(mutex_try, &window->lock) {
		/* A host that stalls at an UNMAP stalls less for a few in a row. */
		if (jiffies - window->stalled_at < HZ && ++window->num_closed % STALL_BATCH)
			return;

		neptune_window_end_retired(window);
	}
	neptune_queue_kick(ndev->control);
}

static bool neptune_window_scan(struct drm_mm_scan *scan, struct list_head *nodes, u32 spared_id,
				struct list_head *candidates)
{
	struct neptune_window_node *node;

	list_for_each_entry(node, nodes, link) {
		if (node->pins || node->wobj->res->id == spared_id)
			continue;

		list_add(&node->scan_link, candidates);
		if (drm_mm_scan_add_block(scan, &node->range))
			return true;
	}

	return false;
}

/* Clears a range of that size, if there is one that nothing pins. */
static bool neptune_window_evict(struct neptune_window *window, u64 size, u64 alignment,
				 u32 spared_id)
{
	struct neptune_window_node *node, *next;
	struct drm_mm_scan scan;
	LIST_HEAD(candidates);
	bool found;

	drm_mm_scan_init(&scan, &window->mm, size, alignment, 0, DRM_MM_INSERT_LOW);
	found = neptune_window_scan(&scan, &window->objects, spared_id, &candidates) ||
		neptune_window_scan(&scan, &window->rings, spared_id, &candidates);

	list_for_each_entry_safe(node, next, &candidates, scan_link)
		if (!drm_mm_scan_remove_block(&scan, &node->range))
			list_del(&node->scan_link);

	list_for_each_entry_safe(node, next, &candidates, scan_link) {
		window->evictions++;
		neptune_window_remove(node);
	}

	return found;
}

/* Huge page-table entries are worth a gap. */
static u64 neptune_window_best_alignment(struct neptune_window *window, u64 size)
{
	return max_t(u64, neptune_blob_alignment(window->ndev), size >= PMD_SIZE ? PMD_SIZE : 0);
}

static bool neptune_window_insert(struct neptune_window *window, struct drm_mm_node *range,
				  u64 size)
{
	u64 best = neptune_window_best_alignment(window, size);
	u64 least = neptune_blob_alignment(window->ndev);

	return !drm_mm_insert_node_generic(&window->mm, range, size, best, 0, DRM_MM_INSERT_BEST) ||
	       !drm_mm_insert_node_generic(&window->mm, range, size, least, 0, DRM_MM_INSERT_BEST);
}

/* Takes space that no open blob has. The caller kicks the queue. */
static bool neptune_window_find_space(struct neptune_window *window, struct drm_mm_node *range,
				      u64 size)
{
	lockdep_assert_held(&window->lock);

	return neptune_window_insert(window, range, size) ||
	       (neptune_window_end_retired(window) && neptune_window_insert(window, range, size));
}

/* Takes space from other blobs, in the task's turn. The caller kicks the queue. */
static bool neptune_window_make_space(struct neptune_window *window, struct drm_mm_node *range,
				      u64 size)
{
	u64 best = neptune_window_best_alignment(window, size);
	u64 least = neptune_blob_alignment(window->ndev);

	lockdep_assert_held(&window->lock);

	return (neptune_window_evict(window, size, best, window->turn.last_id) ||
		neptune_window_evict(window, size, least, window->turn.last_id) ||
		neptune_window_evict(window, size, least, 0)) &&
	       neptune_window_insert(window, range, size);
}

static void neptune_window_settle(struct neptune_window *window)
{
	lockdep_assert_held(&window->lock);

	WRITE_ONCE(window->num_settled, window->num_settled + 1);
	wake_up_all(&window->settled);
}

static void neptune_window_probe_work(struct work_struct *work)
{
	struct neptune_window *window = container_of(work, struct neptune_window, probe_work);
	struct neptune_device *ndev = window->ndev;
	u32 resets = READ_ONCE(ndev->resets);
	bool remaps = neptune_remap_probe(ndev, window->base, window->probe_range.start);

	guard(mutex)(&window->lock);

	if (remaps)
		WRITE_ONCE(ndev->host.maps_twice, DRM_NEPTUNE_SOURCE_PROBED);
	window->probed = resets == READ_ONCE(ndev->resets);

	drm_mm_remove_node(&window->probe_range);
	neptune_window_settle(window);
}

/* The probe needs space itself, so it is made when the window is about to pass half full. */
static void neptune_window_consider_probe(struct neptune_window *window, u64 size)
{
	struct neptune_device *ndev = window->ndev;
	u64 needed = neptune_remap_probe_size(ndev);

	if (!ndev->host.takes_map_probe || ndev->host.maps_twice || window->probed ||
	    drm_mm_node_allocated(&window->probe_range) || window->used + size <= window->size / 2)
		return;

	if (!drm_mm_insert_node_generic(&window->mm, &window->probe_range, needed, needed, 0,
					DRM_MM_INSERT_HIGH))
		queue_work(ndev->wq, &window->probe_work);
}

/* Queues the MAP of a blob for which @node has space. The caller kicks the queue. */
static void neptune_window_enter(struct neptune_window *window, struct neptune_window_node *node,
				 struct neptune_window_object *wobj)
{
	lockdep_assert_held(&window->lock);

	WRITE_ONCE(window->largest, max(window->largest, node->range.size));
	node->window = window;
	node->wobj = wobj;
	kref_init(&node->ref);
	init_completion(&node->answered);
	list_add_tail(&node->link, wobj->res->desc.blob.id ? &window->objects : &window->rings);
	window->used += node->range.size;
	wobj->node = node;

	trace_neptune_blob_map(wobj->res->id, node->range.size, node->range.start);
	kref_get(&node->ref);
	node->map.done = neptune_window_node_mapped;
	node->map.lazy = true;
	neptune_cmd_map_blob(&node->map, wobj->res->id, node->range.start);
	neptune_queue_add(window->ndev->control, &node->map);
}

/* Drops the lock until something has changed. Returns 0 or -ERESTARTSYS. */
static int neptune_window_sleep(struct neptune_window *window, long timeout)
{
	unsigned int seen = window->num_settled;

	mutex_unlock(&window->lock);
	timeout = wait_event_killable_timeout(window->settled,
					      READ_ONCE(window->num_settled) != seen, timeout);
	mutex_lock(&window->lock);

	return min(timeout, 0L);
}

/* Queues the blob's MAP, or waits for a better chance. On success the caller looks afresh. */
static int neptune_window_place(struct neptune_window *window, struct neptune_window_object *wobj,
				struct list_head *ticket)
{
	struct neptune_window_node *node __free(kfree) = kzalloc(sizeof(*node), GFP_KERNEL_ACCOUNT);
	u64 size = wobj->obj->size;
	long timeout = 0;
	bool found;

	if (wobj->map_error && !window->ndev->host.maps_twice)
		return wobj->map_error;
	if (size > window->size)
		return -ENOSPC;
	if (!node)
		return -ENOMEM;

	neptune_window_consider_probe(window, size);
	found = neptune_window_find_space(window, &node->range, size);
	if (!found && window->ndev->host.maps_twice) {
		timeout = neptune_turn_take(&window->turn, ticket);
		found = !timeout && neptune_window_make_space(window, &node->range, size);
		if (found)
			neptune_turn_note_eviction(&window->turn, wobj->res->id);
	}
	if (found) {
		neptune_window_enter(window, no_free_ptr(node), wobj);
		return 0;
	}

	neptune_queue_kick(window->ndev->control);
	if (!timeout && !window->num_waiters && !drm_mm_node_allocated(&window->probe_range))
		return -ENOSPC;

	return neptune_window_sleep(window, timeout ?: MAX_SCHEDULE_TIMEOUT);
}

/**
 * neptune_window_map_early() - Have a new blob mapped along with its create, if there is room
 * @wobj: The blob. The caller kicks the queue.
 *
 * That saves mmap() a round trip. But the blob may never be used, so where a MAP
 * can come later only the first quarter of the window is given away like this.
 */
void neptune_window_map_early(struct neptune_window_object *wobj)
{
	struct neptune_window *window = wobj->res->ndev->window;
	struct neptune_window_node *node __free(kfree) = kzalloc(sizeof(*node), GFP_KERNEL_ACCOUNT);
	u64 size = wobj->obj->size;

	guard(mutex)(&window->lock);

	if (window->ndev->host.maps_late && window->used + size > window->size / 4)
		return;

	if (node && !neptune_resource_error(wobj->res) &&
	    neptune_window_find_space(window, &node->range, size))
		neptune_window_enter(window, no_free_ptr(node), wobj);
}

static bool neptune_window_node_is_mapped(struct neptune_window_node *node)
{
	return node && completion_done(&node->answered) && !node->map.status;
}

/* Drops the lock meanwhile. On success the caller looks at the blob afresh. */
static int neptune_window_wait_mapped(struct neptune_window *window,
				      struct neptune_window_node *node)
{
	struct neptune_queue *q = window->ndev->control;
	ktime_t start = ktime_get();
	int ret;

	kref_get(&node->ref);
	node->pins++;
	window->num_waiters++;
	mutex_unlock(&window->lock);

	neptune_queue_kick(q);
	ret = neptune_poll_or_sleep(&window->poller, q, &node->map, &node->answered);

	mutex_lock(&window->lock);
	if (ktime_ms_delta(ktime_get(), start) >= STALL_MS)
		window->stalled_at = jiffies;
	node->pins--;
	window->num_waiters--;
	neptune_window_settle(window);

	if (!ret && node->wobj && node->map.status) {
		/* A refused create is the better explanation. */
		ret = neptune_resource_error(node->wobj->res) ?: neptune_errno(node->map.status);
		node->wobj->map_error = ret;
		neptune_window_remove(node);
		neptune_queue_kick(q);
	}

	neptune_window_node_put(node);

	return ret;
}

/* Returns 0 once the host has mapped the blob. May drop the lock meanwhile. */
static int neptune_window_bring_in(struct neptune_window *window,
				   struct neptune_window_object *wobj)
{
	LIST_HEAD(ticket);
	int ret;

	lockdep_assert_held(&window->lock);

	while (!(ret = neptune_resource_error(wobj->res)) &&
	       !neptune_window_node_is_mapped(wobj->node)) {
		if (wobj->node)
			ret = neptune_window_wait_mapped(window, wobj->node);
		else
			ret = neptune_window_place(window, wobj, &ticket);
		if (ret)
			break;
	}

	if (!list_empty(&ticket)) {
		if (!ret)
			neptune_turn_prolong(&window->turn, wobj->res->id);
		list_del(&ticket);
		neptune_window_settle(window);
	}

	return ret;
}

/**
 * neptune_window_map_and_lock() - Bring a blob into the window, and keep it there
 * @wobj: The blob.
 * @iomem: Receives where it is. That holds until neptune_window_unlock().
 *
 * A blob that is there already needs no lock but its own.
 *
 * Return: 0 with the blob locked; or -ENOSPC, -ENOMEM, the blob's error, or
 * -ERESTARTSYS after a fatal signal.
 */
int neptune_window_map_and_lock(struct neptune_window_object *wobj, struct neptune_iomem *iomem)
{
	struct neptune_window *window = wobj->res->ndev->window;
	struct neptune_window_node *node;
	int ret = 0;

	mutex_lock(&wobj->lock);

	if (!wobj->present || neptune_resource_error(wobj->res)) {
		mutex_unlock(&wobj->lock);
		scoped_guard(mutex, &window->lock) {
			ret = neptune_window_bring_in(window, wobj);
			mutex_lock(&wobj->lock);
		}
	}

	if (ret) {
		mutex_unlock(&wobj->lock);
		return ret;
	}

	node = wobj->node;
	wobj->present = true;
	iomem->address = window->base + node->range.start;
	iomem->caching = neptune_cmd_map_caching(&node->map);

	return 0;
}

void neptune_window_unlock(struct neptune_window_object *wobj)
{
	mutex_unlock(&wobj->lock);
}

/* Keeps a blob in its place for another device, which cannot fault it back in. */
int neptune_window_pin(struct neptune_window_object *wobj, phys_addr_t *address)
{
	struct neptune_window *window = wobj->res->ndev->window;
	int ret;

	guard(mutex)(&window->lock);

	ret = neptune_window_bring_in(window, wobj);
	if (ret)
		return ret;

	wobj->node->pins++;
	*address = window->base + wobj->node->range.start;

	return 0;
}

void neptune_window_unpin(struct neptune_window_object *wobj)
{
	guard(mutex)(&wobj->res->ndev->window->lock);

	/* A reset clears the window, pins or not, and a lost blob never comes back. */
	if (wobj->node && !drm_WARN_ON(wobj->obj->dev, !wobj->node->pins))
		wobj->node->pins--;
}

/* The largest blob that fits the window beside this one, or U64_MAX if all so far do. */
u64 neptune_window_room_beside(struct neptune_window_object *wobj)
{
	struct neptune_window *window = wobj->res->ndev->window;
	u64 room = window->size - min_t(u64, wobj->obj->size, window->size);

	return READ_ONCE(window->largest) <= room ? U64_MAX : room;
}

/* After neptune_resources_lose(): nothing may point into the window when the host resets. */
void neptune_window_clear(struct neptune_device *ndev)
{
	struct neptune_window *window = ndev->window;
	struct neptune_window_node *node, *next;

	if (!window)
		return;

	guard(mutex)(&window->lock);

	list_splice_init(&window->rings, &window->objects);
	list_for_each_entry_safe(node, next, &window->objects, link)
		__neptune_window_remove(node, false);

	/* Whoever saw the device online may still arm it, and it must not fire during a drain. */
	synchronize_rcu_expedited();
	cancel_delayed_work(&window->retire_work);
	neptune_window_free_retired(window);
}

void neptune_window_usage(struct neptune_device *ndev, struct drm_neptune_window *usage)
{
	struct neptune_window *window = ndev->window;

	*usage = (struct drm_neptune_window) {};
	if (!window)
		return;

	guard(mutex)(&window->lock);
	usage->size = window->size;
	usage->used = window->used;
	usage->evictions = window->evictions;
}

bool neptune_window_timer_armed(struct neptune_device *ndev)
{
	return ndev->window && delayed_work_pending(&ndev->window->retire_work);
}

void neptune_window_print(struct neptune_device *ndev, struct drm_printer *p)
{
	struct neptune_window *window = ndev->window;
	struct drm_mm_node *range;

	if (!window)
		return;

	guard(mutex)(&window->lock);

	drm_printf(p, "%llu of %llu bytes used\n", window->used, window->size);
	drm_mm_for_each_node(range, &window->mm) {
		struct neptune_window_node *node = container_of(range, typeof(*node), range);

		if (range == &window->probe_range)
			continue;

		drm_printf(p, "%#012llx-%#012llx resource %u%s%s%s\n", range->start,
			   range->start + range->size, node->wobj->res->id,
			   completion_done(&node->answered) ? "" : " mapping",
			   node->pins ? " pinned" : "",
			   kref_read(&node->wobj->obj->refcount) ? "" : " closed");
	}
}

#if IS_ENABLED(CONFIG_DRM_NEPTUNE_TEST_HOOKS)
/* For tests: holds the lock as a fault that waits for memory would. */
void neptune_window_hold(struct neptune_device *ndev, unsigned int ms)
{
	if (!ndev->window)
		return;

	guard(mutex)(&ndev->window->lock);
	msleep_interruptible(ms);
}
#endif

static void neptune_window_release(struct drm_device *drm, void *data)
{
	struct neptune_window *window = data;

	cancel_delayed_work_sync(&window->retire_work);
	drm_mm_takedown(&window->mm);
}

int neptune_window_init(struct neptune_device *ndev)
{
	struct device *dev = &ndev->vdev->dev;
	struct virtio_shm_region region;
	struct neptune_window *window;
	int ret;

	if (!virtio_get_shm_region(ndev->vdev, &region, VIRTIO_GPU_SHM_ID_HOST_VISIBLE) ||
	    region.len < PAGE_SIZE || !PAGE_ALIGNED(region.addr))
		return 0;

	if (!devm_request_mem_region(dev, region.addr, region.len, KBUILD_MODNAME))
		return -EBUSY;

	window = drmm_kzalloc(&ndev->drm, sizeof(*window), GFP_KERNEL);
	if (!window)
		return -ENOMEM;

	ret = drmm_mutex_init(&ndev->drm, &window->lock);
	if (ret)
		return ret;

	window->ndev = ndev;
	window->base = region.addr;
	window->size = round_down(region.len, PAGE_SIZE);
	INIT_DELAYED_WORK(&window->retire_work, neptune_window_retire_work);
	INIT_WORK(&window->probe_work, neptune_window_probe_work);
	init_waitqueue_head(&window->settled);
	INIT_LIST_HEAD(&window->objects);
	INIT_LIST_HEAD(&window->rings);
	INIT_LIST_HEAD(&window->turn.tickets);
	drm_mm_init(&window->mm, 0, window->size);
	ndev->window = window;

	return drmm_add_action_or_reset(&ndev->drm, neptune_window_release, window);
}
