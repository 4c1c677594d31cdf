/*
 * The Neptune renderer's buffers.
 *
 * SPDX-License-Identifier: MIT
 */

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <xf86drm.h>

#include "drm-uapi/virtgpu_drm.h"

#include "vn_renderer_neptune.h"

struct neptune_shmem {
   struct vn_renderer_shmem base;
   uint32_t handle;
};

DEFINE_CAST(neptune_shmem, vn_renderer_shmem)

static bool
neptune_create_blob(struct neptune *npt, struct drm_neptune_bo_create *args)
{
   args->memory = DRM_NEPTUNE_BO_HOST;

   /* One that is not for export is about to be mapped, which waits for the
    * host and tells of a refusal.
    */
   if (args->flags == DRM_NEPTUNE_BO_MAPPABLE)
      args->flags |= DRM_NEPTUNE_BO_NO_WAIT;

   if (!drmIoctl(npt->fd, DRM_IOCTL_NEPTUNE_BO_CREATE, args))
      return true;

   vn_log(npt->instance, "cannot create a blob of %" PRIu64 " bytes: %s",
          (uint64_t)args->size, strerror(errno));
   return false;
}

static void *
neptune_map(struct neptune *npt, uint32_t handle, size_t size, void *at)
{
   struct drm_neptune_bo_mmap_offset args = { .handle = handle };
   void *ptr = MAP_FAILED;

   if (!drmIoctl(npt->fd, DRM_IOCTL_NEPTUNE_BO_MMAP_OFFSET, &args)) {
      ptr = mmap(at, size, PROT_READ | PROT_WRITE,
                 at ? MAP_SHARED | MAP_FIXED : MAP_SHARED, npt->fd,
                 args.offset);
   }
   if (ptr != MAP_FAILED)
      return ptr;

   vn_log(npt->instance, "cannot map %zu bytes: %s", size, strerror(errno));
   return NULL;
}

void
neptune_shmem_free(struct vn_renderer *renderer,
                   struct vn_renderer_shmem *base)
{
   if (base->mmap_ptr)
      munmap(base->mmap_ptr, base->mmap_size);
   drmCloseBufferHandle(to_neptune(renderer)->fd,
                        to_neptune_shmem(base)->handle);
   free(to_neptune_shmem(base));
}

struct vn_renderer_shmem *
neptune_shmem_alloc(struct neptune *npt, size_t size)
{
   struct neptune_shmem *shmem = calloc(1, sizeof(*shmem));
   struct drm_neptune_bo_create args = {
      .size = size,
      .flags = DRM_NEPTUNE_BO_MAPPABLE,
   };

   if (!shmem || !neptune_create_blob(npt, &args)) {
      free(shmem);
      return NULL;
   }

   shmem->handle = args.handle;
   shmem->base.res_id = args.resource_id;
   shmem->base.mmap_size = size;
   shmem->base.mmap_ptr = neptune_map(npt, args.handle, size, NULL);
   if (shmem->base.mmap_ptr)
      return &shmem->base;

   neptune_shmem_free(&npt->base, &shmem->base);
   return NULL;
}

static struct vn_renderer_shmem *
neptune_shmem_create(struct vn_renderer *renderer, size_t size)
{
   struct neptune *npt = to_neptune(renderer);
   struct vn_renderer_shmem *shmem =
      vn_renderer_shmem_cache_get(&npt->shmem_cache, size);

   if (!shmem)
      shmem = neptune_shmem_alloc(npt, size);
   if (shmem)
      shmem->refcount = VN_REFCOUNT_INIT(1);
   return shmem;
}

static void
neptune_shmem_destroy(struct vn_renderer *renderer,
                      struct vn_renderer_shmem *shmem)
{
   if (!vn_renderer_shmem_cache_add(&to_neptune(renderer)->shmem_cache,
                                    shmem))
      neptune_shmem_free(renderer, shmem);
}

static void
neptune_count_handle(struct neptune *npt, uint32_t handle, int change)
{
   uint32_t *users = util_sparse_array_get(&npt->handle_users, handle);

   simple_mtx_assert_locked(&npt->mutex);

   *users += change;
   if (!*users)
      drmCloseBufferHandle(npt->fd, handle);
}

static bool
neptune_bo_destroy(struct vn_renderer *renderer, struct vn_renderer_bo *base)
{
   struct neptune *npt = to_neptune(renderer);
   struct neptune_bo *bo = to_neptune_bo(base);

   if (base->mmap_ptr)
      munmap(base->mmap_ptr, base->mmap_size);

   simple_mtx_lock(&npt->mutex);
   neptune_count_handle(npt, bo->handle, -1);
   simple_mtx_unlock(&npt->mutex);

   free(bo);
   return true;
}

static VkResult
neptune_bo_create(struct vn_renderer *renderer,
                  VkDeviceSize size,
                  vn_object_id mem_id,
                  VkMemoryPropertyFlags properties,
                  VkExternalMemoryHandleTypeFlags exports,
                  struct vn_renderer_bo **out_bo)
{
   struct neptune *npt = to_neptune(renderer);
   struct drm_neptune_bo_create args = { .size = size, .blob_id = mem_id };
   struct neptune_bo *bo = calloc(1, sizeof(*bo));

   if (!bo)
      return VK_ERROR_OUT_OF_HOST_MEMORY;

   if (properties & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT)
      args.flags |= DRM_NEPTUNE_BO_MAPPABLE;
   if (exports)
      args.flags |= DRM_NEPTUNE_BO_SHAREABLE;
   if (npt->has_cross_device &&
       (exports & VK_EXTERNAL_MEMORY_HANDLE_TYPE_DMA_BUF_BIT_EXT))
      args.flags |= DRM_NEPTUNE_BO_CROSS_DEVICE;

   if (!neptune_create_blob(npt, &args)) {
      free(bo);
      return VK_ERROR_OUT_OF_DEVICE_MEMORY;
   }

   simple_mtx_lock(&npt->mutex);
   neptune_count_handle(npt, args.handle, 1);
   simple_mtx_unlock(&npt->mutex);

   bo->handle = args.handle;
   bo->flags = args.flags;
   bo->base.refcount = VN_REFCOUNT_INIT(1);
   bo->base.res_id = args.resource_id;
   bo->base.mmap_size = size;
   *out_bo = &bo->base;
   return VK_SUCCESS;
}

/* The host ends a context that imports guest pages, unless they back one of
 * virgl's textures.
 */
static bool
neptune_can_import(struct neptune *npt, const struct drm_neptune_bo_info *info)
{
   struct drm_virtgpu_resource_info virtgpu = { .bo_handle = info->handle };

   if (!info->resource_id || (info->flags & DRM_NEPTUNE_BO_LOST))
      return false;

   return info->memory == DRM_NEPTUNE_BO_HOST ||
          (!drmIoctl(npt->fd, DRM_IOCTL_VIRTGPU_RESOURCE_INFO, &virtgpu) &&
           !virtgpu.blob_mem);
}

/* Each import is a bo of its own, with a mapping of its own. */
static VkResult
neptune_bo_import(struct vn_renderer *renderer,
                  VkDeviceSize size,
                  int fd,
                  VkMemoryPropertyFlags properties,
                  struct vn_renderer_bo **out_bo)
{
   struct neptune *npt = to_neptune(renderer);
   struct neptune_bo *bo = calloc(1, sizeof(*bo));

   if (!bo)
      return VK_ERROR_OUT_OF_HOST_MEMORY;

   simple_mtx_lock(&npt->mutex);
   if (!drmPrimeFDToHandle(npt->fd, fd, &bo->handle))
      neptune_count_handle(npt, bo->handle, 1);
   simple_mtx_unlock(&npt->mutex);

   if (!bo->handle) {
      free(bo);
      return VK_ERROR_INVALID_EXTERNAL_HANDLE;
   }

   struct drm_neptune_bo_info info = { .handle = bo->handle };
   if (drmIoctl(npt->fd, DRM_IOCTL_NEPTUNE_BO_INFO, &info) ||
       !neptune_can_import(npt, &info)) {
      neptune_bo_destroy(renderer, &bo->base);
      return VK_ERROR_INVALID_EXTERNAL_HANDLE;
   }

   bo->flags = info.flags;
   if (info.memory == DRM_NEPTUNE_BO_HOST && info.size >= size)
      bo->base.mmap_size = size;
   else
      bo->flags &= ~DRM_NEPTUNE_BO_MAPPABLE;
   bo->base.refcount = VN_REFCOUNT_INIT(1);
   bo->base.res_id = info.resource_id;
   *out_bo = &bo->base;
   return VK_SUCCESS;
}

static int
neptune_bo_export(struct vn_renderer *renderer, struct vn_renderer_bo *base)
{
   int fd;

   return drmPrimeHandleToFD(to_neptune(renderer)->fd,
                             to_neptune_bo(base)->handle,
                             DRM_CLOEXEC | DRM_RDWR, &fd)
             ? -1
             : fd;
}

/* An image that the compositor has released is mostly idle, and then one call
 * will do where a sync file takes six.
 */
static int
neptune_bo_export_sync_file(struct vn_renderer *renderer,
                            struct vn_renderer_bo *base)
{
   struct drm_neptune_bo_wait args = { .handle = to_neptune_bo(base)->handle };

   if (!drmIoctl(to_neptune(renderer)->fd, DRM_IOCTL_NEPTUNE_BO_WAIT, &args))
      return -1;

   return vn_renderer_bo_export_sync_file_internal(renderer, base);
}

static void *
neptune_bo_map(struct vn_renderer *renderer,
               struct vn_renderer_bo *base,
               void *at)
{
   struct neptune_bo *bo = to_neptune_bo(base);

   if (!base->mmap_ptr && (bo->flags & DRM_NEPTUNE_BO_MAPPABLE)) {
      base->mmap_ptr =
         neptune_map(to_neptune(renderer), bo->handle, base->mmap_size, at);
   }
   return base->mmap_ptr;
}

/* The kernel maps a blob with the caching that the host asks for. */
static void
neptune_bo_is_coherent(struct vn_renderer *renderer,
                       struct vn_renderer_bo *base,
                       VkDeviceSize offset,
                       VkDeviceSize size)
{
}

static void
neptune_bo_set_layout(struct vn_renderer *renderer,
                      struct vn_renderer_bo *base,
                      const struct drm_neptune_layout *layout)
{
   struct neptune *npt = to_neptune(renderer);
   struct drm_neptune_bo_set_layout args = {
      .handle = to_neptune_bo(base)->handle,
      .layout = *layout,
   };

   /* Importers that are told the layout some other way do not need it. */
   if (drmIoctl(npt->fd, DRM_IOCTL_NEPTUNE_BO_SET_LAYOUT, &args))
      vn_log(npt->instance, "cannot attach a layout: %s", strerror(errno));
}

const struct vn_renderer_shmem_ops neptune_shmem_ops = {
   .create = neptune_shmem_create,
   .destroy = neptune_shmem_destroy,
};

const struct vn_renderer_bo_ops neptune_bo_ops = {
   .create_from_device_memory = neptune_bo_create,
   .create_from_dma_buf = neptune_bo_import,
   .destroy = neptune_bo_destroy,
   .export_dma_buf = neptune_bo_export,
   .export_sync_file = neptune_bo_export_sync_file,
   .set_layout = neptune_bo_set_layout,
   .map = neptune_bo_map,
   .flush = neptune_bo_is_coherent,
   .invalidate = neptune_bo_is_coherent,
};
