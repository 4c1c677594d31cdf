/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_DEVICE_H
#define NEPTUNE_DEVICE_H

#include <linux/llist.h>
#include <linux/rwsem.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>

#include <drm/drm_device.h>

#include "core/neptune_traits.h"

struct drm_gem_object_funcs;
struct neptune_capsets;
struct neptune_dump;
struct neptune_formats;
struct neptune_kms;
struct neptune_pm;
struct neptune_queue;
struct neptune_sched;
struct neptune_watchdog;
struct neptune_window;
struct virtio_device;

/**
 * struct neptune_device - One virtio-gpu device
 * @drm: The DRM device. It and all the parts below outlive an unbind.
 * @vdev: The virtio device; gone after an unbind.
 * @host: What is known of the host.
 * @uses_dma_api: The host takes DMA addresses rather than physical ones.
 * @bounces: All DMA to ordinary pages goes through a copy, as in a confidential guest.
 * @host_blob_alignment: What the host or the operator asks of blob sizes and offsets, or 0.
 * @num_scanouts: Number of displays.
 * @guest_bo_funcs: The GEM hooks of a buffer in guest pages.
 * @host_bo_funcs: Those of a host blob.
 * @reset_lock: Guards @online and @resets. Held for reading while the creation
 *	or destruction of a context or resource is queued, and for writing while
 *	the host loses or regains its state. Never held while waiting for a reply.
 * @online: The virtqueues run, and the host knows every resource not yet lost.
 * @resets: How often the host has lost its state.
 * @resources: Every &struct neptune_resource, by id.
 * @next_resource_id: Where the search for a free id starts.
 * @destroyed: Resources whose unref has yet to be queued.
 * @unref_work: Queues those, with one kick for them all.
 * @has_kept_resources: The host has refused to create some resource again after a
 *	reset, because it still has one with that id.
 * @contexts: Every created &struct neptune_context, by id.
 * @next_context_id: Where the search for a free id starts.
 * @wq: Runs work that may wait for the host or for memory, such as hotplug and resets.
 * @fence_wq: Runs work that fences wait for, which must do neither.
 * @teardown_wq: Ends buffers and contexts, a few at a time.
 * @control: The control virtqueue.
 * @cursor: The cursor virtqueue.
 * @capsets: The host's capsets.
 * @formats: What the scanouts can show.
 * @sched: Decides when jobs go to the host.
 * @window: The host memory window, or NULL.
 * @watchdog: Looks for stuck rings, lost interrupts and a broken device.
 * @dump: Room for the report of a hang.
 * @pm: Decides whether the system may sleep.
 * @kms: The displays, or NULL.
 */
struct neptune_device {
	struct drm_device drm;
	struct virtio_device *vdev;

	struct neptune_traits host;
	bool uses_dma_api;
	bool bounces;
	u32 host_blob_alignment;
	u32 num_scanouts;
	const struct drm_gem_object_funcs *guest_bo_funcs;
	const struct drm_gem_object_funcs *host_bo_funcs;

	struct rw_semaphore reset_lock;
	bool online;
	u32 resets;

	struct xarray resources;
	u32 next_resource_id;
	struct llist_head destroyed;
	struct work_struct unref_work;
	bool has_kept_resources;
	struct xarray contexts;
	u32 next_context_id;

	struct workqueue_struct *wq;
	struct workqueue_struct *fence_wq;
	struct workqueue_struct *teardown_wq;
	struct neptune_queue *control;
	struct neptune_queue *cursor;
	struct neptune_capsets *capsets;
	struct neptune_formats *formats;
	struct neptune_sched *sched;
	struct neptune_window *window;
	struct neptune_watchdog *watchdog;
	struct neptune_dump *dump;
	struct neptune_pm *pm;
	struct neptune_kms *kms;
};

static inline struct neptune_device *to_neptune(struct drm_device *drm)
{
	return container_of(drm, struct neptune_device, drm);
}

static inline int neptune_alloc_id(struct xarray *xa, u32 *next, void *entry, u32 *id)
{
	int ret = xa_alloc_cyclic(xa, id, entry, xa_limit_31b, next, GFP_KERNEL);

	if (ret < 0)
		*id = 0;

	return min(ret, 0);
}

/* Cyclic, so that a stale id in a command stream names nobody's buffer. */
static inline int neptune_alloc_resource_id(struct neptune_device *ndev, void *res, u32 *id)
{
	return neptune_alloc_id(&ndev->resources, &ndev->next_resource_id, res, id);
}

/* Cyclic, because hosts remember a context's last fences under its id. */
static inline int neptune_alloc_context_id(struct neptune_device *ndev, void *ctx, u32 *id)
{
	return neptune_alloc_id(&ndev->contexts, &ndev->next_context_id, ctx, id);
}

static inline u32 neptune_blob_alignment(const struct neptune_device *ndev)
{
	return max_t(u32, ndev->host_blob_alignment, PAGE_SIZE);
}

#endif
