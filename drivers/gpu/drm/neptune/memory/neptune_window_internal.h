/* SPDX-License-Identifier: GPL-2.0-only */
/* For neptune_window*.c alone, which "make lint" checks. */
#ifndef NEPTUNE_WINDOW_INTERNAL_H
#define NEPTUNE_WINDOW_INTERNAL_H

#include <linux/kref.h>
#include <linux/llist.h>
#include <linux/mutex.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include <drm/drm_mm.h>

#include "transport/neptune_poll.h"
#include "transport/neptune_request.h"

struct neptune_device;
struct neptune_window_object;

/**
 * enum neptune_remap - Can the host map a blob again, so that open blobs can be evicted?
 * @NEPTUNE_REMAP_UNKNOWN: There has been no need to know.
 * @NEPTUNE_REMAP_PROBING: A worker is finding out.
 * @NEPTUNE_REMAP_YES: It can.
 * @NEPTUNE_REMAP_NO: It has not shown that it can.
 */
enum neptune_remap {
	NEPTUNE_REMAP_UNKNOWN,
	NEPTUNE_REMAP_PROBING,
	NEPTUNE_REMAP_YES,
	NEPTUNE_REMAP_NO,
};

/**
 * struct neptune_window - The host memory window
 * @ndev: The device.
 * @base: Its physical address.
 * @size: Its length.
 * @reap_work: Ends closed blobs.
 * @probe_work: Finds out what @remap should be.
 * @settled: Woken when a node stops being waited for, or the probe ends.
 * @poller: Whether polling for a MAP pays.
 * @clock: Counts faults.
 * @retired: Closed blobs that are not on @lingering yet.
 * @num_closed: Closed blobs that are on either list.
 * @closed_bytes: Their size.
 * @quick_unmaps: Rises with each UNMAP that did not stall. Written by their replies.
 * @last_unmap: When the last of those came.
 * @lock: Guards the rest, and the nodes. Nests inside mmap locks and reservation
 *	locks. Never held while waiting for the host.
 * @mm: The space, as offsets from @base.
 * @remap: Whether open blobs can be evicted.
 * @probe_range: The probe's space.
 * @largest: The size of the largest blob ever placed.
 * @lru: Nodes of open blobs. An eviction sorts them by their last fault.
 * @lingering: Nodes of closed blobs, oldest first.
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
	struct work_struct probe_work;
	wait_queue_head_t settled;
	struct neptune_poller poller;
	atomic_long_t clock;
	struct llist_head retired;
	atomic_t num_closed;
	atomic64_t closed_bytes;
	unsigned int quick_unmaps;
	ktime_t last_unmap;

	struct mutex lock; /* guards the rest */
	struct drm_mm mm;
	enum neptune_remap remap;
	struct drm_mm_node probe_range;
	u64 largest;
	struct list_head lru;
	struct list_head lingering;
	unsigned int num_waiters;
	unsigned int num_settled;
	unsigned long last_use;
	u64 used;
	u64 evictions;
};

/**
 * struct neptune_window_node - One stay of a blob in the window
 * @window: The window.
 * @wobj: The blob, or NULL once it has left.
 * @range: Its space.
 * @link: In &neptune_window.lru or &neptune_window.lingering.
 * @scan_link: Among the candidates for eviction.
 * @ref: Held by @wobj, each request and each waiter.
 * @pins: Waiters and other devices that need it to stay.
 * @closed: It lingers.
 * @left_at: When @unmap was queued.
 * @last_fault: &neptune_window.clock at its last fault.
 * @last_user: The task that made that. Only ever compared.
 * @memtype: A kernel mapping that holds the memory type, or NULL.
 * @answered: Completed with @map.
 * @map: The MAP.
 * @unmap: The UNMAP; it is here so that leaving cannot fail.
 *
 * The blob's lock guards the fields from @last_fault to @memtype.
 */
struct neptune_window_node {
	struct neptune_window *window;
	struct neptune_window_object *wobj;
	struct drm_mm_node range;
	struct list_head link;
	struct list_head scan_link;
	struct kref ref;
	unsigned int pins;
	bool closed;
	ktime_t left_at;
	long last_fault;
	const void *last_user;
	void *memtype;
	struct completion answered;
	struct neptune_request map;
	struct neptune_request unmap;
};

/* neptune_window.c */
void neptune_window_remove(struct neptune_window_node *node);

/* neptune_window_space.c */
bool neptune_window_find_space(struct neptune_window *window, struct drm_mm_node *node, u64 size,
			       bool evict);

/* neptune_window_retire.c */
void neptune_window_take_retired(struct neptune_window *window);
void neptune_window_end_closed(struct neptune_window_object *wobj);
void neptune_window_note_unmap(struct neptune_window *window, ktime_t queued);
void neptune_window_reap(struct work_struct *work);

#endif
