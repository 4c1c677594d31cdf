// SPDX-License-Identifier: GPL-2.0-only
/* Buffers: their memory and their life as GEM objects. */

#include <linux/dma-mapping.h>
#include <linux/vmalloc.h>

#include <drm/drm_file.h>

#include "compat/neptune_compat.h"
#include "core/neptune_device.h"
#include "core/neptune_limits.h"
#include "core/neptune_log.h"
#include "memory/neptune_bo.h"
#include "memory/neptune_pages.h"
#include "transport/neptune_queue.h"
#include "transport/neptune_request.h"

struct neptune_quota *neptune_quota_create(void)
{
	struct neptune_quota *quota = kzalloc(sizeof(*quota), GFP_KERNEL_ACCOUNT);

	if (quota)
		kref_init(&quota->ref);

	return quota;
}

static void neptune_quota_release(struct kref *ref)
{
	kfree(container_of(ref, struct neptune_quota, ref));
}

void neptune_quota_put(struct neptune_quota *quota)
{
	if (quota)
		kref_put(&quota->ref, neptune_quota_release);
}

static int neptune_bo_charge(struct neptune_bo *bo, const struct neptune_bo_args *args)
{
	if (!args->quota)
		return 0;

	kref_get(&args->quota->ref);
	bo->quota = args->quota;

	if (kref_read(&bo->quota->ref) - 1 > args->max_buffers)
		return neptune_refuse(&bo->res.ndev->drm, ENOSPC, "the file has max_buffers\n");

	return 0;
}

static bool neptune_bo_is_large(struct neptune_bo *bo)
{
	return neptune_bo_gem(bo)->size >> PAGE_SHIFT > NEPTUNE_MAX_PAGE_RUNS;
}

static int neptune_bo_pin_shmem(struct neptune_bo *bo)
{
	struct neptune_device *ndev = bo->res.ndev;
	struct sg_table *sgt;
	int ret;

	ret = drm_gem_shmem_pin(&bo->shmem);
	if (ret)
		return ret;

	/* Without ACCESS_PLATFORM the host bypasses the IOMMU, so the pages are not mapped. */
	if (ndev->uses_dma_api)
		sgt = drm_gem_shmem_get_pages_sgt(&bo->shmem);
	else
		sgt = drm_gem_shmem_get_sg_table(&bo->shmem);
	if (IS_ERR(sgt)) {
		drm_gem_shmem_unpin(&bo->shmem);
		/* The DMA API calls a full bounce buffer EIO. */
		return -ENOMEM;
	}

	bo->res.backing = sgt;
	bo->res.backing_is_dma = ndev->uses_dma_api;

	return 0;
}

static int neptune_bo_get_pages(struct neptune_bo *bo, const struct neptune_bo_args *args)
{
	struct neptune_device *ndev = bo->res.ndev;
	/* The display's own buffers, which have no quota, are mapped as shmem pages too. */
	bool needs_shmem = args->for_console || !args->quota;

	if (needs_shmem || !(ndev->bounces || neptune_bo_is_large(bo)))
		return neptune_bo_pin_shmem(bo);

	bo->pages = neptune_pages_alloc(ndev, neptune_bo_gem(bo)->size);
	if (!bo->pages)
		return -ENOMEM;

	bo->shmem.pages = bo->pages->array;
	bo->res.backing = &bo->pages->sgt;
	bo->res.backing_is_dma = ndev->uses_dma_api;
	bo->res.backing_is_shared = ndev->bounces;

	return 0;
}

static void neptune_bo_put_pages(struct neptune_bo *bo)
{
	if (!bo->res.backing || (bo->flags & DRM_NEPTUNE_BO_IMPORTED))
		return;

	if (bo->pages) {
		bo->shmem.pages = NULL;
		neptune_pages_free(bo->res.ndev, bo->pages);
		return;
	}

	if (!bo->res.backing_is_dma) {
		sg_free_table(bo->res.backing);
		kfree(bo->res.backing);
	}

	neptune_fbdev_restore_pages(&bo->shmem);
	drm_gem_shmem_unpin(&bo->shmem);
}

int neptune_bo_vmap(struct drm_gem_object *obj, struct iosys_map *map)
{
	struct neptune_bo *bo = to_neptune_bo(obj);

	if (!bo->pages)
		return drm_gem_shmem_object_vmap(obj, map);

	return neptune_pages_vmap(bo->res.ndev, bo->pages, obj->size, map);
}

void neptune_bo_vunmap(struct drm_gem_object *obj, struct iosys_map *map)
{
	if (to_neptune_bo(obj)->pages)
		vunmap(map->vaddr);
	else
		drm_gem_shmem_object_vunmap(obj, map);
}

static void neptune_bo_release(struct neptune_resource *res)
{
	struct neptune_bo *bo = container_of(res, struct neptune_bo, res);

	neptune_rpc_put(bo->uuid);
	kfree(bo->layout);
	if (bo->capture.copy)
		neptune_pages_free(res->ndev, bo->capture.copy);

	if (!bo->in_host_memory) {
		neptune_bo_put_pages(bo);
		drm_gem_shmem_free(&bo->shmem);
		return;
	}

	if (bo->scratch_page)
		__free_page(bo->scratch_page);
	drm_gem_object_release(neptune_bo_gem(bo));
	kfree(bo);
}

void neptune_bo_free(struct drm_gem_object *obj)
{
	struct neptune_bo *bo = to_neptune_bo(obj);

	neptune_quota_put(bo->quota);

	/*
	 * Mapping takes a reference, so the blob cannot enter the window now. It may
	 * still be evicted, which is checked later, under the window's lock.
	 * Pairs with __neptune_window_remove().
	 */
	if (smp_load_acquire(&bo->wobj.node))
		neptune_window_retire(&bo->wobj);
	else
		neptune_resource_destroy(&bo->res);
}

static struct neptune_bo *neptune_bo_alloc(struct neptune_device *ndev,
					   const struct drm_gem_object_funcs *funcs)
{
	struct neptune_bo *bo = kzalloc(sizeof(*bo), GFP_KERNEL_ACCOUNT);

	if (!bo)
		return ERR_PTR(-ENOMEM);

	bo->shmem.base.funcs = funcs;
	bo->wobj.obj = neptune_bo_gem(bo);
	bo->wobj.res = &bo->res;
	mutex_init(&bo->wobj.lock);
	neptune_resource_init(ndev, &bo->res, neptune_bo_release);

	return bo;
}

/* The shmem helpers call this for the memory of each object that they make. */
struct drm_gem_object *neptune_bo_alloc_shmem(struct drm_device *drm, size_t size)
{
	struct neptune_device *ndev = to_neptune(drm);
	struct neptune_bo *bo = neptune_bo_alloc(ndev, ndev->guest_bo_funcs);

	return IS_ERR(bo) ? ERR_CAST(bo) : neptune_bo_gem(bo);
}

static struct neptune_bo *neptune_bo_new_guest(struct neptune_device *ndev, size_t size)
{
	struct drm_gem_shmem_object *shmem;

	/* The pages are pinned, so trying would only bring on the OOM killer. */
	if (size >> PAGE_SHIFT > totalram_pages())
		return ERR_PTR(-ENOMEM);

	/* It fails only for want of memory, but tmpfs may call that ENOSPC. */
	shmem = drm_gem_shmem_create(&ndev->drm, size);

	return IS_ERR(shmem) ? ERR_PTR(-ENOMEM) : to_neptune_bo(&shmem->base);
}

static struct neptune_bo *neptune_bo_new_host(struct neptune_device *ndev, size_t size)
{
	struct neptune_bo *bo = neptune_bo_alloc(ndev, ndev->host_bo_funcs);

	if (!IS_ERR(bo)) {
		bo->in_host_memory = true;
		drm_gem_private_object_init(&ndev->drm, neptune_bo_gem(bo), size);
	}

	return bo;
}

static int neptune_bo_create_offset(struct neptune_bo *bo)
{
	int ret = drm_gem_create_mmap_offset(neptune_bo_gem(bo));

	return ret ? neptune_refuse(&bo->res.ndev->drm, -ret, "out of mmap offsets\n") : 0;
}

/*
 * Mesa uploads through buffers that the command stream names, so no later call
 * would report that the host has refused their pages. A texture is of use without.
 */
static int neptune_bo_check_backing(struct neptune_bo *bo)
{
	struct neptune_resource *res = &bo->res;
	int ret;

	if (res->desc.kind != NEPTUNE_RESOURCE_3D || !neptune_bo_is_large(bo) ||
	    res->desc.texture.target != NEPTUNE_TARGET_BUFFER)
		return 0;

	ret = neptune_resource_wait(res);
	if (ret)
		return ret;

	return READ_ONCE(res->backing_error) ? -ENOMEM : 0;
}

/**
 * neptune_bo_create() - Make a buffer, and queue its creation on the host
 * @ndev: The device.
 * @args: What to make.
 *
 * The caller kicks the queue, or has neptune_bo_add_handle() do so.
 *
 * Return: The buffer or an ERR_PTR.
 */
struct neptune_bo *neptune_bo_create(struct neptune_device *ndev, struct neptune_bo_args *args)
{
	bool blob = args->desc.kind == NEPTUNE_RESOURCE_BLOB;
	bool host = blob && args->desc.blob.memory == VIRTIO_GPU_BLOB_MEM_HOST3D;
	struct neptune_bo *bo;
	size_t size;
	int ret;

	if (!args->size)
		return ERR_PTR(neptune_refuse(&ndev->drm, EINVAL, "the size is 0\n"));
	if (args->size > SSIZE_MAX)
		return ERR_PTR(neptune_refuse(&ndev->drm, E2BIG, "the size overflows\n"));
	if (args->command_size > NEPTUNE_MAX_COMMAND_SIZE)
		return ERR_PTR(neptune_refuse(&ndev->drm, E2BIG, "too many command bytes\n"));

	if (args->desc.kind != NEPTUNE_RESOURCE_NONE && !args->unthrottled) {
		ret = neptune_queue_throttle(ndev->control);
		if (ret)
			return ERR_PTR(ret);
	}

	/* Wine's ring is 0x201000 bytes whatever the host's pages, so round and do not refuse. */
	size = ALIGN(args->size, blob ? neptune_blob_alignment(ndev) : PAGE_SIZE);
	if (blob)
		args->desc.blob.size = size;

	bo = host ? neptune_bo_new_host(ndev, size) : neptune_bo_new_guest(ndev, size);
	if (IS_ERR(bo))
		return bo;

	bo->flags = args->flags;

	ret = neptune_bo_charge(bo, args);
	if (!ret)
		ret = host ? neptune_bo_create_offset(bo) : neptune_bo_get_pages(bo, args);
	if (!ret && bo->res.backing_is_dma)
		ret = neptune_queue_reserve_bounce(ndev->control);
	if (!ret)
		ret = neptune_resource_create(&bo->res, &args->desc, args->command,
					      args->command_size);
	if (!ret)
		ret = neptune_bo_check_backing(bo);
	if (!ret && (bo->flags & DRM_NEPTUNE_BO_CROSS_DEVICE))
		ret = neptune_bo_request_uuid(bo);
	if (ret) {
		neptune_bo_put(bo);
		return ERR_PTR(ret);
	}

	if (host && (bo->flags & DRM_NEPTUNE_BO_MAPPABLE) && !args->map_later)
		neptune_window_map_early(&bo->wobj);

	return bo;
}

/* Returns a reference, or NULL after saying why the caller fails with ENOENT. */
struct neptune_bo *neptune_bo_lookup(struct drm_file *file, u32 handle)
{
	struct drm_gem_object *obj = drm_gem_object_lookup(file, handle);

	if (obj)
		return to_neptune_bo(obj);

	neptune_refuse(file->minor->dev, ENOENT, "no buffer has handle %u\n", handle);

	return NULL;
}

/* Shows another device's pages to the host, if it can take them as a blob. */
int neptune_bo_adopt_import(struct neptune_bo *bo)
{
	struct neptune_device *ndev = bo->res.ndev;
	size_t size = neptune_bo_gem(bo)->size;
	struct neptune_resource_desc desc;
	int ret;

	bo->flags = DRM_NEPTUNE_BO_IMPORTED | DRM_NEPTUNE_BO_SHAREABLE;
	bo->res.backing = bo->shmem.sgt;
	bo->res.backing_is_dma = true;

	/* Another virtio device's host object: known by a UUID, and without pages. */
	if (!bo->res.backing->nents)
		return neptune_refuse(&ndev->drm, EINVAL, "the dma-buf has no pages\n");

	ret = neptune_queue_reserve_bounce(ndev->control);
	if (ret || !ndev->host.has_blob || !IS_ALIGNED(size, neptune_blob_alignment(ndev)))
		return ret;

	neptune_guest_blob_desc(&desc, size);
	ret = neptune_resource_create(&bo->res, &desc, NULL, 0);
	neptune_queue_kick(ndev->control);

	return ret;
}

/* Gives a new buffer to a file. Its create and its attach share one kick. */
int neptune_bo_add_handle(struct neptune_bo *bo, struct drm_file *file, u32 *handle)
{
	int ret = drm_gem_handle_create(file, neptune_bo_gem(bo), handle);

	neptune_queue_kick(bo->res.ndev->control);

	return ret;
}

int neptune_bo_set_layout(struct neptune_bo *bo, const struct drm_neptune_layout *layout)
{
	struct drm_neptune_layout *copy = kmemdup(layout, sizeof(*layout), GFP_KERNEL_ACCOUNT);

	if (!copy)
		return -ENOMEM;

	if (cmpxchg(&bo->layout, NULL, copy)) {
		kfree(copy);
		return neptune_refuse(&bo->res.ndev->drm, EEXIST, "the buffer has a layout\n");
	}

	return 0;
}

/* Asks the host, once, for the name by which other virtio devices know the buffer. */
int neptune_bo_request_uuid(struct neptune_bo *bo)
{
	struct virtio_gpu_resp_resource_uuid *reply;
	struct neptune_rpc *rpc;

	if (READ_ONCE(bo->uuid) || !bo->res.id)
		return 0;

	rpc = neptune_rpc_alloc(sizeof(*reply));
	if (!rpc)
		return -ENOMEM;

	reply = neptune_rpc_reply(rpc);
	neptune_cmd_assign_uuid(&rpc->req, bo->res.id, reply);

	guard(rwsem_read)(&bo->res.ndev->reset_lock);
	if (neptune_resource_error(&bo->res) || cmpxchg(&bo->uuid, NULL, rpc))
		neptune_rpc_put(rpc);
	else
		neptune_queue_start_rpc(bo->res.ndev->control, rpc);

	return 0;
}

/* For a job with that &enum drm_neptune_bo_access, if any. The caller has reserved a slot. */
void neptune_bo_add_fence(struct neptune_bo *bo, struct dma_fence *fence, u32 access)
{
	if (access & DRM_NEPTUNE_ACCESS_WRITE) {
		dma_resv_add_fence(neptune_bo_gem(bo)->resv, fence, DMA_RESV_USAGE_WRITE);
		WRITE_ONCE(bo->capture.drawn, true);
	} else if (access) {
		dma_resv_add_fence(neptune_bo_gem(bo)->resv, fence, DMA_RESV_USAGE_READ);
	}
}

/*
 * dma_resv_test_signaled() would not enable signalling. No fence kicks would then be
 * made, and a caller that polls would see the fence only at QEMU's next look.
 */
static bool neptune_bo_is_idle(struct neptune_bo *bo, enum dma_resv_usage usage)
{
	struct dma_resv_iter cursor;
	struct dma_fence *fence;
	bool idle = true;

	dma_resv_iter_begin(&cursor, neptune_bo_gem(bo)->resv, usage);
	dma_resv_for_each_fence_unlocked(&cursor, fence)
		if (dma_fence_wait_timeout(fence, false, 0) <= 0)
			idle = false;
	dma_resv_iter_end(&cursor);

	return idle;
}

/* Returns 0, -ERESTARTSYS, or -ETIMEDOUT after @timeout jiffies, which may be 0. */
int neptune_bo_wait(struct neptune_bo *bo, enum dma_resv_usage usage, long timeout)
{
	long left;

	if (!timeout)
		return neptune_bo_is_idle(bo, usage) ? 0 : -ETIMEDOUT;

	left = dma_resv_wait_timeout(neptune_bo_gem(bo)->resv, usage, true, timeout);
	if (left < 0)
		return left;

	return left ? 0 : -ETIMEDOUT;
}
