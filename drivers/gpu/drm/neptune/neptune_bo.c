// SPDX-License-Identifier: GPL-2.0-only
/* Buffers: their memory and their life as GEM objects. */

#include <linux/dma-mapping.h>
#include <linux/moduleparam.h>

#include "neptune_attach.h"
#include "neptune_bo.h"
#include "neptune_call.h"
#include "neptune_device.h"
#include "neptune_limits.h"
#include "neptune_mmap.h"
#include "neptune_prime.h"
#include "neptune_queue.h"

unsigned int neptune_max_buffers = 65536;
module_param_named(max_buffers, neptune_max_buffers, uint, 0644);
MODULE_PARM_DESC(max_buffers, "Most buffers that one open file may have created (default 65536)");

struct neptune_quota *neptune_quota_create(void)
{
	struct neptune_quota *quota = kmalloc(sizeof(*quota), GFP_KERNEL_ACCOUNT);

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

static int neptune_bo_charge(struct neptune_bo *bo, struct neptune_quota *quota)
{
	kref_get(&quota->ref);
	bo->quota = quota;

	return kref_read(&quota->ref) - 1 > READ_ONCE(neptune_max_buffers) ? -ENOSPC : 0;
}

static int neptune_bo_pin_pages(struct neptune_bo *bo)
{
	struct neptune_device *ndev = bo->res.ndev;
	struct sg_table *sgt;
	int ret;

	ret = drm_gem_shmem_pin(&bo->shmem);
	if (ret)
		return ret;

	/* Without ACCESS_PLATFORM the host bypasses the IOMMU, so the pages are not mapped. */
	sgt = ndev->uses_dma_api ? drm_gem_shmem_get_pages_sgt(&bo->shmem) :
				   drm_gem_shmem_get_sg_table(&bo->shmem);
	if (IS_ERR(sgt)) {
		drm_gem_shmem_unpin(&bo->shmem);
		return PTR_ERR(sgt);
	}

	bo->res.backing = sgt;
	bo->res.backing_is_dma = ndev->uses_dma_api;

	return 0;
}

static void neptune_bo_unpin_pages(struct neptune_bo *bo)
{
	if (!bo->res.backing || (bo->flags & DRM_NEPTUNE_BO_IMPORTED))
		return;

	if (!bo->res.backing_is_dma) {
		sg_free_table(bo->res.backing);
		kfree(bo->res.backing);
	}

	drm_gem_shmem_unpin(&bo->shmem);
}

static void neptune_bo_release(struct neptune_resource *res)
{
	struct neptune_bo *bo = container_of(res, struct neptune_bo, res);

	neptune_call_put(bo->uuid);
	kfree(bo->layout);

	if (!bo->in_host_memory) {
		neptune_bo_unpin_pages(bo);
		drm_gem_shmem_free(&bo->shmem);
		return;
	}

	if (bo->scratch_page)
		__free_page(bo->scratch_page);
	drm_gem_object_release(neptune_bo_gem(bo));
	kfree(bo);
}

static void neptune_bo_free(struct drm_gem_object *obj)
{
	struct neptune_bo *bo = to_neptune_bo(obj);

	neptune_quota_put(bo->quota);

	/* With no reference left, nothing can place the blob any more. */
	if (READ_ONCE(bo->tenant.placement))
		neptune_window_retire(&bo->tenant);
	else
		neptune_resource_destroy(&bo->res);
}

static enum drm_gem_object_status neptune_bo_status(struct drm_gem_object *obj)
{
	return neptune_resource_error(&to_neptune_bo(obj)->res) ? 0 : DRM_GEM_OBJECT_RESIDENT;
}

static const struct drm_gem_object_funcs neptune_guest_bo_funcs = {
	.free = neptune_bo_free,
	.open = neptune_attach_open,
	.close = neptune_attach_close,
	.export = neptune_prime_export,
	.mmap = neptune_mmap_guest,
	.status = neptune_bo_status,
	.print_info = drm_gem_shmem_object_print_info,
	.get_sg_table = drm_gem_shmem_object_get_sg_table,
	.vmap = drm_gem_shmem_object_vmap,
	.vunmap = drm_gem_shmem_object_vunmap,
};

static const struct drm_gem_object_funcs neptune_host_bo_funcs = {
	.free = neptune_bo_free,
	.open = neptune_attach_open,
	.close = neptune_attach_close,
	.export = neptune_prime_export,
	.mmap = neptune_mmap_host,
	.status = neptune_bo_status,
};

static struct neptune_bo *neptune_bo_alloc(struct neptune_device *ndev,
					   const struct drm_gem_object_funcs *funcs)
{
	struct neptune_bo *bo = kzalloc(sizeof(*bo), GFP_KERNEL_ACCOUNT);

	if (!bo)
		return ERR_PTR(-ENOMEM);

	bo->shmem.base.funcs = funcs;
	bo->tenant.obj = neptune_bo_gem(bo);
	bo->tenant.res = &bo->res;
	INIT_LIST_HEAD(&bo->attachments);
	neptune_resource_init(ndev, &bo->res, neptune_bo_release);

	return bo;
}

/* The shmem helpers call this for the memory of each object that they make. */
struct drm_gem_object *neptune_bo_alloc_shmem(struct drm_device *drm, size_t size)
{
	struct neptune_bo *bo = neptune_bo_alloc(to_neptune(drm), &neptune_guest_bo_funcs);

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
	struct neptune_bo *bo = neptune_bo_alloc(ndev, &neptune_host_bo_funcs);

	if (!IS_ERR(bo)) {
		bo->in_host_memory = true;
		drm_gem_private_object_init(&ndev->drm, neptune_bo_gem(bo), size);
	}

	return bo;
}

/**
 * neptune_bo_create() - Make a buffer, and queue its creation on the host
 * @ndev: The device.
 * @quota: The creator's quota.
 * @args: What to make.
 *
 * The caller kicks the queue, or has neptune_bo_add_handle() do so.
 *
 * Return: The buffer or an ERR_PTR.
 */
struct neptune_bo *neptune_bo_create(struct neptune_device *ndev, struct neptune_quota *quota,
				     struct neptune_bo_args *args)
{
	bool blob = args->desc.kind == NEPTUNE_RESOURCE_BLOB;
	bool host = blob && args->desc.blob.memory == VIRTIO_GPU_BLOB_MEM_HOST3D;
	struct neptune_bo *bo;
	size_t size;
	int ret;

	if (!args->size)
		return ERR_PTR(-EINVAL);
	if (args->size > NEPTUNE_MAX_BO_SIZE || args->command_size > NEPTUNE_MAX_COMMAND_SIZE)
		return ERR_PTR(-E2BIG);

	/* Wine's ring is 0x201000 bytes whatever the host's pages, so round and do not refuse. */
	size = ALIGN(args->size, blob ? neptune_blob_alignment(ndev) : PAGE_SIZE);
	if (blob)
		args->desc.blob.size = size;

	bo = host ? neptune_bo_new_host(ndev, size) : neptune_bo_new_guest(ndev, size);
	if (IS_ERR(bo))
		return bo;

	bo->flags = args->flags;

	ret = neptune_bo_charge(bo, quota);
	if (!ret)
		ret = host ? drm_gem_create_mmap_offset(neptune_bo_gem(bo)) :
			     neptune_bo_pin_pages(bo);
	if (!ret)
		ret = neptune_resource_create(&bo->res, &args->desc, args->command,
					      args->command_size);
	if (!ret && (bo->flags & DRM_NEPTUNE_BO_CROSS_DEVICE))
		ret = neptune_bo_request_uuid(bo);
	if (ret) {
		neptune_bo_put(bo);
		return ERR_PTR(ret);
	}

	return bo;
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
		return -EINVAL;
	if (!ndev->has_blob || !IS_ALIGNED(size, neptune_blob_alignment(ndev)))
		return 0;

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
		return -EEXIST;
	}

	return 0;
}

/* Asks the host, once, for the name by which other virtio devices know the buffer. */
int neptune_bo_request_uuid(struct neptune_bo *bo)
{
	struct virtio_gpu_resp_resource_uuid *reply;
	struct neptune_call *call;

	if (READ_ONCE(bo->uuid) || !bo->res.id)
		return 0;

	call = neptune_call_alloc(sizeof(*reply));
	if (!call)
		return -ENOMEM;

	reply = neptune_call_reply(call);
	neptune_cmd_assign_uuid(&call->req, bo->res.id, reply);

	guard(rwsem_read)(&bo->res.ndev->reset_lock);
	if (neptune_resource_error(&bo->res) || cmpxchg(&bo->uuid, NULL, call))
		neptune_call_put(call);
	else
		neptune_call_start(bo->res.ndev, call);

	return 0;
}

/* A caller that polls is waiting too, so the fences are told, and the host is nudged. */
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

	return left > 0 ? 0 : left ?: -ETIMEDOUT;
}
