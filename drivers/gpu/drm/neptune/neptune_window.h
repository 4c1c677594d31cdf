/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_WINDOW_H
#define NEPTUNE_WINDOW_H

#include <linux/workqueue.h>

#include <drm/neptune_drm.h>

struct drm_gem_object;
struct drm_printer;
struct neptune_device;
struct neptune_placement;
struct neptune_resource;

/**
 * struct neptune_tenant - A host blob, as the window sees it
 * @obj: Its GEM object.
 * @res: Its resource.
 * @placement: Where it is in the window, or NULL. Guarded by the window's lock.
 * @retire_work: For neptune_window_retire().
 */
struct neptune_tenant {
	struct drm_gem_object *obj;
	struct neptune_resource *res;
	struct neptune_placement *placement;
	struct work_struct retire_work;
};

/**
 * struct neptune_place - Where a blob can be reached
 * @address: Its physical address.
 * @caching: A ``VIRTIO_GPU_MAP_CACHE_*`` value.
 */
struct neptune_place {
	phys_addr_t address;
	u32 caching;
};

int neptune_window_init(struct neptune_device *ndev);
int neptune_window_enter(struct neptune_tenant *tenant, struct neptune_place *place);
void neptune_window_exit(struct neptune_tenant *tenant);
int neptune_window_pin(struct neptune_tenant *tenant, struct neptune_place *place);
void neptune_window_unpin(struct neptune_tenant *tenant);
void neptune_window_retire(struct neptune_tenant *tenant);
void neptune_window_clear(struct neptune_device *ndev);

void neptune_window_usage(struct neptune_device *ndev, struct drm_neptune_window *usage);
bool neptune_window_timer_armed(struct neptune_device *ndev);
void neptune_window_print(struct neptune_device *ndev, struct drm_printer *p);

#endif
