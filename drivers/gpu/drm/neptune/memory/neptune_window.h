/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_WINDOW_H
#define NEPTUNE_WINDOW_H

#include <linux/llist.h>
#include <linux/mutex.h>

#include <drm/neptune_drm.h>

struct drm_gem_object;
struct drm_printer;
struct neptune_device;
struct neptune_window_node;
struct neptune_resource;

/**
 * struct neptune_window_object - A host blob, as the window sees it
 * @obj: Its GEM object.
 * @res: Its resource.
 * @lock: Guards @present, and page-table entries that point at the blob. Nests inside
 *	the window's lock.
 * @present: The host has mapped it, so there may be such entries, and @node stays.
 * @node: Where it is in the window, or NULL. Written under the window's lock.
 * @map_error: Why its last MAP failed, or 0. Guarded by the window's lock.
 * @retire_link: For neptune_window_retire().
 */
struct neptune_window_object {
	struct drm_gem_object *obj;
	struct neptune_resource *res;
	struct mutex lock; /* guards its page-table entries */
	bool present;
	struct neptune_window_node *node;
	int map_error;
	struct llist_node retire_link;
};

/**
 * struct neptune_iomem - Where a blob can be reached
 * @address: Its physical address.
 * @caching: A ``VIRTIO_GPU_MAP_CACHE_*`` value.
 */
struct neptune_iomem {
	phys_addr_t address;
	u32 caching;
};

int neptune_window_init(struct neptune_device *ndev);
void neptune_window_map_early(struct neptune_window_object *wobj);
int neptune_window_map_and_lock(struct neptune_window_object *wobj, struct neptune_iomem *iomem);
void neptune_window_unlock(struct neptune_window_object *wobj);
int neptune_window_pin(struct neptune_window_object *wobj, phys_addr_t *address);
void neptune_window_unpin(struct neptune_window_object *wobj);
u64 neptune_window_room_beside(struct neptune_window_object *wobj);
void neptune_window_retire(struct neptune_window_object *wobj);
void neptune_window_flush(struct neptune_device *ndev);
void neptune_window_clear(struct neptune_device *ndev);

void neptune_window_usage(struct neptune_device *ndev, struct drm_neptune_window *usage);
bool neptune_window_timer_armed(struct neptune_device *ndev);
void neptune_window_print(struct neptune_device *ndev, struct drm_printer *p);
void neptune_window_hold(struct neptune_device *ndev, unsigned int ms);

#endif
