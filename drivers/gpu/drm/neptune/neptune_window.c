// SPDX-License-Identifier: GPL-2.0-only
/*
 * The host memory window: the range of guest addresses at which the host maps
 * its blobs. A blob takes space when it is first mapped, and may lose it to
 * another at any time; it then faults back in. Space is reused as soon as the
 * UNMAP is queued, since the MAP that reuses it is queued behind that.
 *
 * Each UNMAP stalls QEMU's whole queue for some 10 ms. A blob that is closed
 * therefore lingers until nobody is busy with the window, or its space is needed.
 */

#include <linux/io.h>
#include <linux/kref.h>
#include <linux/pgtable.h>
#include <linux/sizes.h>
#include <linux/virtio_config.h>

#include <drm/drm_gem.h>
#include <drm/drm_managed.h>
#include <drm/drm_mm.h>
#include <drm/drm_print.h>

#include "neptune_call.h"
#include "neptune_device.h"
#include "neptune_queue.h"
#include "neptune_resource.h"
#include "neptune_trace.h"
#include "neptune_window.h"

#define WINDOW_QUIET_JIFFIES		msecs_to_jiffies(50)
#define WINDOW_MAX_LINGERING		128
#define WINDOW_MAX_LINGERING_BYTES	SZ_512M

/**
 * struct neptune_window - The host memory window
 * @ndev: The device.
 * @base: Its physical address.
 * @size: Its length.
 * @reap_work: Ends lingering blobs, one at a time.
 * @settled: Woken when a placement stops being waited for.
 * @lock: Guards the rest, the placements, and page-table entries into the window.
 *	Nests inside mmap locks and reservation locks. Never held while waiting.
 * @mm: The space, as offsets from @base.
 * @lru: Placements of open blobs, least recently faulted first.
 * @lingering: Placements of closed blobs, oldest first.
 * @num_lingering: Their number.
 * @lingering_bytes: Their size.
 * @num_waiters: Tasks that wait for a MAP.
 * @num_settled: How many such waits have ended.
 * @last_use: When a blob was last placed or closed, in jiffies.
 * @used: Bytes taken.
 * @evictions: Open blobs that had to make room.
 */
struct neptune_window {
	struct neptune_device *ndev;
	phys_addr_t base;
	u64 size;
	struct delayed_work reap_work;
	wait_queue_head_t settled;

	struct mutex lock; /* guards the rest */
	struct drm_mm mm;
	struct list_head lru;
	struct list_head lingering;
	unsigned int num_lingering;
	u64 lingering_bytes;
	unsigned int num_waiters;
	unsigned int num_settled;
	unsigned long last_use;
	u64 used;
	u64 evictions;
};

/**
 * struct neptune_placement - One stay of a blob in the window
 * @window: The window.
 * @tenant: The blob, or NULL once it has left.
 * @node: Its space.
 * @link: In &neptune_window.lru or &neptune_window.lingering.
 * @scan_link: Among the candidates for eviction.
 * @ref: Held by @tenant, each request and each waiter.
 * @pins: Waiters and other devices that need it to stay.
 * @closed: It lingers.
 * @ready: The host has mapped it, and @caching is valid.
 * @caching: As the host asks.
 * @memtype: A kernel mapping that holds the memory type, or NULL.
 * @answered: Completed with @map.
 * @map: The MAP.
 * @unmap: The UNMAP; it is here so that leaving cannot fail.
 */
struct neptune_placement {
	struct neptune_window *window;
	struct neptune_tenant *tenant;
	struct drm_mm_node node;
	struct list_head link;
	struct list_head scan_link;
	struct kref ref;
	unsigned int pins;
	bool closed;
	bool ready;
	u32 caching;
	void *memtype;
	struct completion answered;
	struct neptune_request map;
	struct neptune_request unmap;
};

static void neptune_placement_release(struct kref *ref)
{
	kfree(container_of(ref, struct neptune_placement, ref));
}

static void neptune_placement_put(struct neptune_placement *pl)
{
	kref_put(&pl->ref, neptune_placement_release);
}

static void neptune_placement_mapped(struct neptune_request *req)
{
	struct neptune_placement *pl = container_of(req, struct neptune_placement, map);

	complete_all(&pl->answered);
	neptune_placement_put(pl);
}

static void neptune_placement_unmapped(struct neptune_request *req)
{
	struct neptune_placement *pl = container_of(req, struct neptune_placement, unmap);
	struct neptune_window *window = pl->window;

	if (READ_ONCE(window->num_lingering))
		queue_delayed_work(window->ndev->teardown_wq, &window->reap_work, 0);

	neptune_placement_put(pl);
}

static void __neptune_window_remove(struct neptune_placement *pl, bool tell_host)
{
	struct neptune_window *window = pl->window;
	struct neptune_device *ndev = window->ndev;
	struct neptune_tenant *tenant = pl->tenant;

	lockdep_assert_held(&window->lock);

	if (!pl->closed)
		drm_vma_node_unmap(&tenant->obj->vma_node, ndev->drm.anon_inode->i_mapping);
	if (pl->memtype)
		memunmap(pl->memtype);

	trace_neptune_blob_unmap(tenant->res->id, pl->node.size, pl->node.start);
	if (tell_host) {
		kref_get(&pl->ref);
		pl->unmap.done = neptune_placement_unmapped;
		neptune_cmd_unmap_blob(&pl->unmap, tenant->res->id);
		neptune_queue_add(ndev->control, &pl->unmap);
	} else if (window->num_lingering > pl->closed) {
		queue_delayed_work(ndev->teardown_wq, &window->reap_work, 0);
	}

	window->used -= pl->node.size;
	list_del(&pl->link);
	tenant->placement = NULL;
	pl->tenant = NULL;

	if (pl->closed) {
		WRITE_ONCE(window->num_lingering, window->num_lingering - 1);
		window->lingering_bytes -= pl->node.size;
		neptune_resource_destroy(tenant->res);
	}

	drm_mm_remove_node(&pl->node);
	neptune_placement_put(pl);
}

/*
 * Takes a blob out of the window. The caller kicks the queue. A lost blob is
 * unmapped too: until the reset has cleared the window, its space may be reused.
 */
static void neptune_window_remove(struct neptune_placement *pl)
{
	__neptune_window_remove(pl, !completion_done(&pl->answered) || !pl->map.refused);
}

static void neptune_window_remove_oldest(struct neptune_window *window)
{
	neptune_window_remove(list_first_entry(&window->lingering, struct neptune_placement, link));
}

static bool neptune_window_scan(struct drm_mm_scan *scan, struct list_head *from,
				struct list_head *candidates)
{
	struct neptune_placement *pl;

	list_for_each_entry(pl, from, link) {
		if (pl->pins)
			continue;

		list_add(&pl->scan_link, candidates);
		if (drm_mm_scan_add_block(scan, &pl->node))
			return true;
	}

	return false;
}

/* Clears a range of that size, if there is one that nothing pins. */
static bool neptune_window_evict(struct neptune_window *window, u64 size, u64 alignment)
{
	struct neptune_placement *pl, *next;
	struct drm_mm_scan scan;
	LIST_HEAD(candidates);
	bool found;

	drm_mm_scan_init(&scan, &window->mm, size, alignment, 0, DRM_MM_INSERT_LOW);
	found = neptune_window_scan(&scan, &window->lingering, &candidates) ||
		neptune_window_scan(&scan, &window->lru, &candidates);

	list_for_each_entry_safe(pl, next, &candidates, scan_link)
		if (!drm_mm_scan_remove_block(&scan, &pl->node))
			list_del(&pl->scan_link);

	list_for_each_entry_safe(pl, next, &candidates, scan_link) {
		window->evictions += !pl->closed;
		neptune_window_remove(pl);
	}

	return found;
}

static bool neptune_window_insert(struct neptune_window *window, struct drm_mm_node *node,
				  u64 size, u64 alignment)
{
	return !drm_mm_insert_node_generic(&window->mm, node, size, alignment, 0,
					   DRM_MM_INSERT_BEST);
}

static bool neptune_window_find_space(struct neptune_window *window, struct drm_mm_node *node,
				      u64 size)
{
	u64 least = neptune_blob_alignment(window->ndev);
	u64 best = size >= PMD_SIZE ? max_t(u64, PMD_SIZE, least) : least;

	/* Huge page-table entries are worth a gap, but not an eviction. */
	if (neptune_window_insert(window, node, size, best) ||
	    neptune_window_insert(window, node, size, least))
		return true;

	if (neptune_window_evict(window, size, best))
		return neptune_window_insert(window, node, size, best);

	return neptune_window_evict(window, size, least) &&
	       neptune_window_insert(window, node, size, least);
}

static int neptune_window_place(struct neptune_window *window, struct neptune_tenant *tenant)
{
	struct neptune_placement *pl;

	lockdep_assert_held(&window->lock);

	if (tenant->obj->size > window->size)
		return -ENOSPC;

	pl = kzalloc(sizeof(*pl), GFP_KERNEL_ACCOUNT);
	if (!pl)
		return -ENOMEM;

	if (!neptune_window_find_space(window, &pl->node, tenant->obj->size)) {
		kfree(pl);
		return window->num_waiters ? -EAGAIN : -ENOSPC;
	}

	pl->window = window;
	pl->tenant = tenant;
	tenant->placement = pl;
	kref_init(&pl->ref);
	init_completion(&pl->answered);
	list_add_tail(&pl->link, &window->lru);
	window->used += pl->node.size;
	window->last_use = jiffies;

	trace_neptune_blob_map(tenant->res->id, pl->node.size, pl->node.start);
	kref_get(&pl->ref);
	pl->map.done = neptune_placement_mapped;
	neptune_cmd_map_blob(&pl->map, tenant->res->id, pl->node.start);
	neptune_queue_send(window->ndev->control, &pl->map);

	return 0;
}

static int neptune_placement_make_ready(struct neptune_placement *pl)
{
	unsigned long type = MEMREMAP_WB;

	if (pl->map.status)
		return neptune_errno(pl->map.status);

	/* This field is little-endian too, whatever its type says. */
	pl->caching = le32_to_cpu((__force __le32)READ_ONCE(pl->map.short_reply.map_info.map_info));
	pl->caching &= VIRTIO_GPU_MAP_CACHE_MASK;
	if (pl->caching == VIRTIO_GPU_MAP_CACHE_WC)
		type = MEMREMAP_WC;

	/* x86 maps a faulted-in page uncached unless its range has a memory type reserved. */
	if (IS_ENABLED(CONFIG_X86_PAT) && pl->caching != VIRTIO_GPU_MAP_CACHE_UNCACHED) {
		pl->memtype = memremap(pl->window->base + pl->node.start, pl->node.size,
				       type | MEMREMAP_DEC);
		if (!pl->memtype)
			return -ENOMEM;
	}

	pl->ready = true;

	return 0;
}

/* Drops the lock meanwhile. On success the caller looks at the tenant afresh. */
static int neptune_window_wait_mapped(struct neptune_window *window, struct neptune_placement *pl)
{
	int ret;

	kref_get(&pl->ref);
	pl->pins++;
	window->num_waiters++;
	mutex_unlock(&window->lock);

	ret = wait_for_completion_killable(&pl->answered);

	mutex_lock(&window->lock);
	pl->pins--;
	window->num_waiters--;
	WRITE_ONCE(window->num_settled, window->num_settled + 1);
	wake_up_all(&window->settled);

	if (!ret && pl->tenant && !pl->ready) {
		ret = neptune_placement_make_ready(pl);
		if (ret) {
			/* A refused create is the better explanation. */
			ret = neptune_resource_error(pl->tenant->res) ?: ret;
			neptune_window_remove(pl);
			neptune_queue_kick(window->ndev->control);
		}
	}

	neptune_placement_put(pl);

	return ret;
}

/* Drops the lock until some other task has had its turn with a new placement. */
static int neptune_window_wait_turn(struct neptune_window *window)
{
	unsigned int seen = window->num_settled;
	int ret;

	mutex_unlock(&window->lock);
	ret = wait_event_killable(window->settled, READ_ONCE(window->num_settled) != seen);
	mutex_lock(&window->lock);

	return ret;
}

/**
 * neptune_window_enter() - Bring a blob into the window, and lock the window
 * @tenant: The blob.
 * @place: Receives where it is. That holds until neptune_window_exit().
 *
 * Return: 0 with the window locked; or -ENOSPC, -ENOMEM, the blob's error, or
 * -ERESTARTSYS after a fatal signal.
 */
int neptune_window_enter(struct neptune_tenant *tenant, struct neptune_place *place)
{
	struct neptune_window *window = tenant->res->ndev->window;
	struct neptune_placement *pl;
	int ret;

	mutex_lock(&window->lock);

	while (!(ret = neptune_resource_error(tenant->res))) {
		pl = tenant->placement;
		if (pl && pl->ready) {
			list_move_tail(&pl->link, &window->lru);
			place->address = window->base + pl->node.start;
			place->caching = pl->caching;
			return 0;
		}

		ret = pl ? neptune_window_wait_mapped(window, pl) :
			   neptune_window_place(window, tenant);
		if (ret == -EAGAIN)
			ret = neptune_window_wait_turn(window);
		if (ret)
			break;
	}

	mutex_unlock(&window->lock);

	return ret;
}

void neptune_window_exit(struct neptune_tenant *tenant)
{
	mutex_unlock(&tenant->res->ndev->window->lock);
}

/* Keeps a blob in its place for another device, which cannot fault it back in. */
int neptune_window_pin(struct neptune_tenant *tenant, struct neptune_place *place)
{
	int ret = neptune_window_enter(tenant, place);

	if (ret)
		return ret;

	tenant->placement->pins++;
	neptune_window_exit(tenant);

	return 0;
}

void neptune_window_unpin(struct neptune_tenant *tenant)
{
	guard(mutex)(&tenant->res->ndev->window->lock);

	/* A reset clears the window, pins or not, and a lost blob never comes back. */
	if (tenant->placement)
		tenant->placement->pins--;
}

static void neptune_window_reap(struct work_struct *work)
{
	struct neptune_window *window = container_of(work, struct neptune_window, reap_work.work);
	long wait;

	guard(mutex)(&window->lock);

	if (!window->num_lingering)
		return;

	wait = window->last_use + WINDOW_QUIET_JIFFIES - jiffies;
	if (wait > 0) {
		queue_delayed_work(window->ndev->teardown_wq, &window->reap_work, wait);
		return;
	}

	/* The reply to this one brings on the next. */
	neptune_window_remove_oldest(window);
	neptune_queue_kick(window->ndev->control);
}

static void neptune_window_retire_work(struct work_struct *work)
{
	struct neptune_tenant *tenant = container_of(work, struct neptune_tenant, retire_work);
	struct neptune_window *window = tenant->res->ndev->window;
	u64 max_bytes = min_t(u64, window->size / 2, WINDOW_MAX_LINGERING_BYTES);
	struct neptune_placement *pl;

	guard(mutex)(&window->lock);

	pl = tenant->placement;
	if (!pl) {
		neptune_resource_destroy(tenant->res);
		return;
	}

	pl->closed = true;
	list_move_tail(&pl->link, &window->lingering);
	WRITE_ONCE(window->num_lingering, window->num_lingering + 1);
	window->lingering_bytes += pl->node.size;
	window->last_use = jiffies;

	while (window->num_lingering > WINDOW_MAX_LINGERING || window->lingering_bytes > max_bytes)
		neptune_window_remove_oldest(window);

	neptune_queue_kick(window->ndev->control);
	queue_delayed_work(window->ndev->teardown_wq, &window->reap_work, WINDOW_QUIET_JIFFIES);
}

/**
 * neptune_window_retire() - Take a closed blob out of the window, then destroy its resource
 * @tenant: The blob.
 *
 * Context: Any.
 */
void neptune_window_retire(struct neptune_tenant *tenant)
{
	INIT_WORK(&tenant->retire_work, neptune_window_retire_work);
	queue_work(tenant->res->ndev->teardown_wq, &tenant->retire_work);
}

/* After neptune_resources_lose(): nothing may point into the window when the host resets. */
void neptune_window_clear(struct neptune_device *ndev)
{
	struct neptune_window *window = ndev->window;
	struct neptune_placement *pl, *next;

	if (!window)
		return;

	guard(mutex)(&window->lock);

	list_for_each_entry_safe(pl, next, &window->lru, link)
		__neptune_window_remove(pl, false);
	list_for_each_entry_safe(pl, next, &window->lingering, link)
		__neptune_window_remove(pl, false);

	cancel_delayed_work(&window->reap_work);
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
	return ndev->window && delayed_work_pending(&ndev->window->reap_work);
}

void neptune_window_print(struct neptune_device *ndev, struct drm_printer *p)
{
	struct neptune_window *window = ndev->window;
	struct drm_mm_node *node;

	if (!window)
		return;

	guard(mutex)(&window->lock);

	drm_printf(p, "%llu of %llu bytes used\n", window->used, window->size);
	drm_mm_for_each_node(node, &window->mm) {
		struct neptune_placement *pl = container_of(node, struct neptune_placement, node);

		drm_printf(p, "%#012llx-%#012llx resource %u%s%s%s\n", node->start,
			   node->start + node->size, pl->tenant->res->id,
			   pl->ready ? "" : " mapping", pl->pins ? " pinned" : "",
			   pl->closed ? " closed" : "");
	}
}

static void neptune_window_release(struct drm_device *drm, void *data)
{
	struct neptune_window *window = data;

	cancel_delayed_work_sync(&window->reap_work);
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
	INIT_DELAYED_WORK(&window->reap_work, neptune_window_reap);
	init_waitqueue_head(&window->settled);
	INIT_LIST_HEAD(&window->lru);
	INIT_LIST_HEAD(&window->lingering);
	drm_mm_init(&window->mm, 0, window->size);
	ndev->window = window;

	return drmm_add_action_or_reset(&ndev->drm, neptune_window_release, window);
}
