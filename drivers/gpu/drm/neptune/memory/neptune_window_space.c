// SPDX-License-Identifier: GPL-2.0-only
/* Finding room in the host memory window, and choosing the blobs that have to make it. */

#include <linux/list_sort.h>
#include <linux/pgtable.h>

#include "core/neptune_device.h"
#include "memory/neptune_resource.h"
#include "memory/neptune_window.h"
#include "memory/neptune_window_internal.h"

/**
 * enum neptune_evict_rank - Blobs are evicted in this order, and by age within each rank
 * @NEPTUNE_EVICT_DATA: Any other.
 * @NEPTUNE_EVICT_RING: Plain shared memory. Command rings are such, and are always in use.
 * @NEPTUNE_EVICT_OWN: The one that the faulting task used last. It may be copying
 *	from there, and would then evict the two in turn for ever.
 */
enum neptune_evict_rank {
	NEPTUNE_EVICT_DATA,
	NEPTUNE_EVICT_RING,
	NEPTUNE_EVICT_OWN,
};

/* Faults do not take the window's lock. One that comes during the sort may be missed. */
static int neptune_window_compare_age(void *data, const struct list_head *a,
				      const struct list_head *b)
{
	return READ_ONCE(list_entry(a, struct neptune_window_node, link)->last_fault) -
	       READ_ONCE(list_entry(b, struct neptune_window_node, link)->last_fault) > 0;
}

static struct neptune_window_node *neptune_window_last_used(struct neptune_window *window)
{
	struct neptune_window_node *node;

	list_for_each_entry_reverse(node, &window->lru, link)
		if (READ_ONCE(node->last_user) == current)
			return node;

	return NULL;
}

static enum neptune_evict_rank neptune_window_node_rank(const struct neptune_window_node *node,
							const struct neptune_window_node *own)
{
	if (node == own)
		return NEPTUNE_EVICT_OWN;

	return node->wobj->res->desc.blob.id ? NEPTUNE_EVICT_DATA : NEPTUNE_EVICT_RING;
}

static bool neptune_window_scan(struct neptune_window *window, struct drm_mm_scan *scan,
				struct list_head *candidates)
{
	struct neptune_window_node *node, *own;
	enum neptune_evict_rank rank;

	list_for_each_entry(node, &window->lingering, link) {
		list_add(&node->scan_link, candidates);
		if (drm_mm_scan_add_block(scan, &node->range))
			return true;
	}

	if (window->remap != NEPTUNE_REMAP_YES)
		return false;

	list_sort(NULL, &window->lru, neptune_window_compare_age);
	own = neptune_window_last_used(window);
	for (rank = NEPTUNE_EVICT_DATA; rank <= NEPTUNE_EVICT_OWN; rank++) {
		list_for_each_entry(node, &window->lru, link) {
			if (node->pins || neptune_window_node_rank(node, own) != rank)
				continue;

			list_add(&node->scan_link, candidates);
			if (drm_mm_scan_add_block(scan, &node->range))
				return true;
		}
	}

	return false;
}

/* Clears a range of that size, if there is one that nothing pins. */
static bool neptune_window_evict(struct neptune_window *window, u64 size, u64 alignment)
{
	struct neptune_window_node *node, *next;
	struct drm_mm_scan scan;
	LIST_HEAD(candidates);
	bool found;

	drm_mm_scan_init(&scan, &window->mm, size, alignment, 0, DRM_MM_INSERT_LOW);
	found = neptune_window_scan(window, &scan, &candidates);

	list_for_each_entry_safe(node, next, &candidates, scan_link)
		if (!drm_mm_scan_remove_block(&scan, &node->range))
			list_del(&node->scan_link);

	list_for_each_entry_safe(node, next, &candidates, scan_link) {
		window->evictions += !node->closed;
		neptune_window_remove(node);
	}

	return found;
}

static bool neptune_window_insert(struct neptune_window *window, struct drm_mm_node *node,
				  u64 size, u64 alignment)
{
	return !drm_mm_insert_node_generic(&window->mm, node, size, alignment, 0,
					   DRM_MM_INSERT_BEST);
}

/* With @evict, the caller kicks the queue. */
bool neptune_window_find_space(struct neptune_window *window, struct drm_mm_node *node, u64 size,
			       bool evict)
{
	u64 least = neptune_blob_alignment(window->ndev);
	u64 best = size >= PMD_SIZE ? max_t(u64, PMD_SIZE, least) : least;

	lockdep_assert_held(&window->lock);

	/* Huge page-table entries are worth a gap, but not an eviction. */
	if (neptune_window_insert(window, node, size, best) ||
	    neptune_window_insert(window, node, size, least))
		return true;
	if (!evict)
		return false;

	neptune_window_take_retired(window);
	if (neptune_window_evict(window, size, best))
		return neptune_window_insert(window, node, size, best);

	return neptune_window_evict(window, size, least) &&
	       neptune_window_insert(window, node, size, least);
}
