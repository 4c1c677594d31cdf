/*
 * A renderer on the ioctls of the Neptune DRM driver.
 *
 * SPDX-License-Identifier: MIT
 */

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <xf86drm.h>

#include "virtio/virtio-gpu/venus_hw.h"

#include "drm-uapi/neptune_drm.h"
#include "drm-uapi/virtgpu_drm.h"
#include "util/log.h"
#include "util/sparse_array.h"
#include "util/u_dynarray.h"

#include "vn_renderer_internal.h"

#define MAX_DRM_DEVICES 64

/* How often a thread that makes no progress asks the kernel why. */
#define STATE_PERIOD_NS (100 * 1000 * 1000)

struct neptune {
   struct vn_renderer base;
   struct vn_instance *instance;
   int fd;

   /* Only ever set. */
   atomic_bool lost;
   _Atomic int64_t next_state_query;

   /* A reset turns all host blobs into zeros, which in a reply or a feedback
    * slot read as VK_SUCCESS. This one is not zero until then, so that a
    * result can be checked without a system call.
    */
   struct vn_renderer_shmem *canary;

   struct vn_renderer_shmem_cache shmem_cache;
   bool has_cross_device;

   /* Guards the rest. It is held from an import until its handle is counted,
    * since the kernel returns the same handle for the same buffer.
    */
   simple_mtx_t mutex;
   /* For each GEM handle, how many neptune_bos use it. */
   struct util_sparse_array handle_users;
   /* Binary syncobjs that nobody uses. They may hold an old fence. */
   struct util_dynarray spare_syncobjs;
};

struct neptune_shmem {
   struct vn_renderer_shmem base;
   uint32_t handle;
};

struct neptune_bo {
   struct vn_renderer_bo base;
   uint32_t handle;
   /* enum drm_neptune_bo_flags */
   uint32_t flags;
};

struct neptune_sync {
   struct vn_renderer_sync base;
   uint32_t handle;
   /* Its value is 1 once its fence has signaled. Others are timelines. */
   bool binary;
   /* It is binary, and whatever fence it holds is not its own. */
   bool empty;
   /* Another process may hold the syncobj too. */
   bool shared;
};

#define DEFINE_CAST(type, base_type)                                         \
   static inline struct type *to_##type(struct base_type *base)              \
   {                                                                         \
      return container_of(base, struct type, base);                          \
   }

DEFINE_CAST(neptune, vn_renderer)
DEFINE_CAST(neptune_shmem, vn_renderer_shmem)
DEFINE_CAST(neptune_bo, vn_renderer_bo)
DEFINE_CAST(neptune_sync, vn_renderer_sync)

#define NEPTUNE_ARRAY(first, n)                                              \
   ((struct drm_neptune_array){                                              \
      .pointer = (uintptr_t)(first),                                         \
      .count = (n),                                                          \
      .stride = sizeof(*(first)),                                            \
   })

static void
neptune_mark_lost(struct vn_renderer *renderer, const char *why)
{
   if (!atomic_exchange(&to_neptune(renderer)->lost, true))
      mesa_loge("venus: the device is lost: %s", why);
}

static VkResult
neptune_lose(struct neptune *npt, const char *why)
{
   neptune_mark_lost(&npt->base, why);
   return VK_ERROR_DEVICE_LOST;
}

/* Every fence of ours that fails leaves its mark in the context's state. */
static VkResult
neptune_query_state(struct neptune *npt)
{
   struct drm_neptune_ctx_get_state args = { 0 };

   if (drmIoctl(npt->fd, DRM_IOCTL_NEPTUNE_CTX_GET_STATE, &args))
      return neptune_lose(npt, strerror(errno));

   switch (args.state) {
   case DRM_NEPTUNE_CTX_HEALTHY:
      return VK_SUCCESS;
   case DRM_NEPTUNE_CTX_REFUSED:
      return neptune_lose(npt, "the host refused a job");
   case DRM_NEPTUNE_CTX_TIMED_OUT:
      return neptune_lose(npt, "a job timed out");
   default:
      return neptune_lose(npt, "it was reset");
   }
}

static bool
neptune_is_lost(struct vn_renderer *renderer, enum vn_doubt doubt)
{
   struct neptune *npt = to_neptune(renderer);

   /* The result that the caller has read comes before the canary. */
   atomic_thread_fence(memory_order_acquire);
   if (unlikely(!*(const volatile uint32_t *)npt->canary->mmap_ptr)) {
      neptune_lose(npt, "it was reset");
   } else if (doubt != VN_NO_DOUBT && !npt->lost) {
      const int64_t now = os_time_get_nano();

      if (doubt == VN_FAILED || now >= npt->next_state_query) {
         npt->next_state_query = now + STATE_PERIOD_NS;
         neptune_query_state(npt);
      }
   }

   return npt->lost;
}

/* syncs */

static VkResult
neptune_sync_wrap(struct neptune *npt,
                  struct neptune_sync state,
                  struct vn_renderer_sync **out_sync)
{
   struct neptune_sync *sync = malloc(sizeof(*sync));

   if (!sync) {
      drmSyncobjDestroy(npt->fd, state.handle);
      return VK_ERROR_OUT_OF_HOST_MEMORY;
   }

   *sync = state;
   sync->base.sync_id = state.handle;
   *out_sync = &sync->base;
   return VK_SUCCESS;
}

/* Every exported sync file takes a sync, so binary ones are used again. */
static bool
neptune_sync_get_handle(struct neptune *npt, struct neptune_sync *sync)
{
   simple_mtx_lock(&npt->mutex);
   if (sync->binary && !sync->shared && npt->spare_syncobjs.size)
      sync->handle = util_dynarray_pop(&npt->spare_syncobjs, uint32_t);
   simple_mtx_unlock(&npt->mutex);

   return sync->handle || !drmSyncobjCreate(npt->fd, 0, &sync->handle);
}

static void
neptune_sync_destroy(struct vn_renderer *renderer,
                     struct vn_renderer_sync *base)
{
   struct neptune *npt = to_neptune(renderer);
   struct neptune_sync *sync = to_neptune_sync(base);
   uint32_t *spare = NULL;

   simple_mtx_lock(&npt->mutex);
   if (sync->binary && !sync->shared)
      spare = util_dynarray_grow(&npt->spare_syncobjs, uint32_t, 1);
   if (spare)
      *spare = sync->handle;
   simple_mtx_unlock(&npt->mutex);

   if (!spare)
      drmSyncobjDestroy(npt->fd, sync->handle);
   free(sync);
}

static uint64_t
neptune_sync_point(const struct neptune_sync *sync, uint64_t value)
{
   return sync->binary ? 0 : value;
}

static VkResult
neptune_sync_write(struct vn_renderer *renderer,
                   struct vn_renderer_sync *base,
                   uint64_t value)
{
   struct neptune_sync *sync = to_neptune_sync(base);
   uint64_t point = neptune_sync_point(sync, value);

   if (drmSyncobjTimelineSignal(to_neptune(renderer)->fd, &sync->handle,
                                &point, 1))
      return VK_ERROR_OUT_OF_HOST_MEMORY;

   sync->empty = false;
   return VK_SUCCESS;
}

static VkResult
neptune_sync_reset(struct vn_renderer *renderer,
                   struct vn_renderer_sync *base,
                   uint64_t value)
{
   struct neptune_sync *sync = to_neptune_sync(base);

   if (drmSyncobjReset(to_neptune(renderer)->fd, &sync->handle, 1))
      return VK_ERROR_OUT_OF_HOST_MEMORY;

   sync->empty = false;
   return value ? neptune_sync_write(renderer, base, value) : VK_SUCCESS;
}

/* Takes a previous user's fence out, before anybody could see it. */
static void
neptune_sync_settle(struct neptune *npt, struct neptune_sync *sync)
{
   if (sync->empty)
      neptune_sync_reset(&npt->base, &sync->base, 0);
}

static VkResult
neptune_sync_create(struct vn_renderer *renderer,
                    uint64_t value,
                    uint32_t flags,
                    struct vn_renderer_sync **out_sync)
{
   struct neptune *npt = to_neptune(renderer);
   struct neptune_sync sync = {
      .binary = flags & VN_RENDERER_SYNC_BINARY,
      .empty = flags & VN_RENDERER_SYNC_BINARY,
      .shared = flags & VN_RENDERER_SYNC_SHAREABLE,
   };

   if (!neptune_sync_get_handle(npt, &sync))
      return VK_ERROR_OUT_OF_HOST_MEMORY;

   if (value && neptune_sync_write(renderer, &sync.base, value)) {
      drmSyncobjDestroy(npt->fd, sync.handle);
      return VK_ERROR_OUT_OF_HOST_MEMORY;
   }

   return neptune_sync_wrap(npt, sync, out_sync);
}

static VkResult
neptune_sync_import(struct vn_renderer *renderer,
                    int fd,
                    bool sync_file,
                    struct vn_renderer_sync **out_sync)
{
   struct neptune *npt = to_neptune(renderer);
   struct neptune_sync sync = { .binary = sync_file, .shared = !sync_file };

   if (!sync_file) {
      if (drmSyncobjFDToHandle(npt->fd, fd, &sync.handle))
         return VK_ERROR_INVALID_EXTERNAL_HANDLE;
   } else if (!neptune_sync_get_handle(npt, &sync)) {
      return VK_ERROR_OUT_OF_HOST_MEMORY;
   } else if (drmSyncobjImportSyncFile(npt->fd, sync.handle, fd)) {
      drmSyncobjDestroy(npt->fd, sync.handle);
      return VK_ERROR_INVALID_EXTERNAL_HANDLE;
   }

   return neptune_sync_wrap(npt, sync, out_sync);
}

static int
neptune_sync_export(struct vn_renderer *renderer,
                    struct vn_renderer_sync *base,
                    bool sync_file)
{
   struct neptune *npt = to_neptune(renderer);
   struct neptune_sync *sync = to_neptune_sync(base);
   int fd;

   neptune_sync_settle(npt, sync);
   if (sync_file)
      return drmSyncobjExportSyncFile(npt->fd, sync->handle, &fd) ? -1 : fd;

   sync->shared = true;
   return drmSyncobjHandleToFD(npt->fd, sync->handle, &fd) ? -1 : fd;
}

static VkResult
neptune_wait(struct vn_renderer *renderer,
             const struct vn_renderer_wait *wait)
{
   struct neptune *npt = to_neptune(renderer);
   const int64_t deadline =
      MIN2((uint64_t)os_time_get_absolute_timeout(wait->timeout), INT64_MAX);
   uint32_t flags = DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT;
   uint32_t count = 0;
   int ret = 0;

   STACK_ARRAY(uint32_t, handles, wait->sync_count);
   STACK_ARRAY(uint64_t, points, wait->sync_count);

   /* A wait for 0 is over at once, but to the kernel that point is none. */
   for (uint32_t i = 0; i < wait->sync_count; i++) {
      struct neptune_sync *sync = to_neptune_sync(wait->syncs[i]);

      if (wait->sync_values[i]) {
         neptune_sync_settle(npt, sync);
         handles[count] = sync->handle;
         points[count++] = neptune_sync_point(sync, wait->sync_values[i]);
      }
   }

   if (!wait->wait_any)
      flags |= DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL;
   if (count && (!wait->wait_any || count == wait->sync_count)) {
      ret = drmSyncobjTimelineWait(npt->fd, handles, points, count, deadline,
                                   flags, NULL);
   }

   STACK_ARRAY_FINISH(points);
   STACK_ARRAY_FINISH(handles);

   if (ret == -ENOMEM)
      return VK_ERROR_OUT_OF_HOST_MEMORY;
   if (ret && ret != -ETIME)
      return neptune_lose(npt, strerror(-ret));
   if (neptune_query_state(npt) != VK_SUCCESS)
      return VK_ERROR_DEVICE_LOST;
   return ret ? VK_TIMEOUT : VK_SUCCESS;
}

static VkResult
neptune_sync_read(struct vn_renderer *renderer,
                  struct vn_renderer_sync *base,
                  uint64_t *out_value)
{
   struct neptune *npt = to_neptune(renderer);
   struct neptune_sync *sync = to_neptune_sync(base);

   if (sync->binary) {
      *out_value = !sync->empty &&
                   !drmSyncobjWait(npt->fd, &sync->handle, 1, 0, 0, NULL);
   } else if (drmSyncobjQuery(npt->fd, &sync->handle, out_value, 1)) {
      return VK_ERROR_OUT_OF_HOST_MEMORY;
   }

   return neptune_query_state(npt);
}

/* submission */

static VkResult
neptune_submit(struct vn_renderer *renderer,
               const struct vn_renderer_submit *submit)
{
   struct neptune *npt = to_neptune(renderer);
   uint32_t signal_count = 0;
   VkResult result = VK_SUCCESS;

   for (uint32_t i = 0; i < submit->batch_count; i++)
      signal_count += submit->batches[i].sync_count;

   STACK_ARRAY(struct drm_neptune_job, jobs, submit->batch_count);
   STACK_ARRAY(struct drm_neptune_bo_ref, refs, submit->bo_count);
   STACK_ARRAY(struct drm_neptune_sync, signals, signal_count);

   /* The work is in a ring already, so it is too late to wait for others. */
   for (uint32_t i = 0; i < submit->bo_count; i++) {
      refs[i] = (struct drm_neptune_bo_ref){
         .handle = to_neptune_bo(submit->bos[i])->handle,
         .access = DRM_NEPTUNE_ACCESS_WRITE | DRM_NEPTUNE_ACCESS_NO_WAIT,
      };
   }

   struct drm_neptune_sync *signal = signals;
   for (uint32_t i = 0; i < submit->batch_count; i++) {
      const struct vn_renderer_submit_batch *batch = &submit->batches[i];

      jobs[i] = (struct drm_neptune_job){
         .ring = batch->ring_idx,
         .command = (uintptr_t)batch->cs_data,
         .command_size = batch->cs_size,
         .bos = NEPTUNE_ARRAY(refs, submit->bo_count),
         .signals = NEPTUNE_ARRAY(signal, batch->sync_count),
      };
      for (uint32_t j = 0; j < batch->sync_count; j++) {
         const struct neptune_sync *sync = to_neptune_sync(batch->syncs[j]);

         *signal++ = (struct drm_neptune_sync){
            .handle = sync->handle,
            .point = neptune_sync_point(sync, batch->sync_values[j]),
         };
      }
   }

   struct drm_neptune_submit args = {
      .jobs = NEPTUNE_ARRAY(jobs, submit->batch_count),
      .flags = DRM_NEPTUNE_SUBMIT_WAIT_ROOM,
   };

   /* A ring that misses its notification never moves again. Most callers may
    * not report a lost device, so that is left to the next one that may.
    */
   if (drmIoctl(npt->fd, DRM_IOCTL_NEPTUNE_SUBMIT, &args)) {
      neptune_mark_lost(renderer, strerror(errno));
      result = VK_ERROR_OUT_OF_HOST_MEMORY;
   }

   for (uint32_t i = 0; result == VK_SUCCESS && i < submit->batch_count; i++) {
      for (uint32_t j = 0; j < submit->batches[i].sync_count; j++)
         to_neptune_sync(submit->batches[i].syncs[j])->empty = false;
   }

   STACK_ARRAY_FINISH(signals);
   STACK_ARRAY_FINISH(refs);
   STACK_ARRAY_FINISH(jobs);

   return result;
}

/* Ring 0 keeps its order, and so do all jobs that have commands. */
static bool
neptune_hold_jobs(struct vn_renderer *renderer, int sync_file)
{
   struct vn_renderer_sync *sync;

   if (neptune_sync_import(renderer, sync_file, true, &sync) != VK_SUCCESS)
      return false;

   const struct drm_neptune_sync wait = { .handle = sync->sync_id };
   const struct drm_neptune_job job = { .waits = NEPTUNE_ARRAY(&wait, 1) };
   struct drm_neptune_submit args = {
      .jobs = NEPTUNE_ARRAY(&job, 1),
      .flags = DRM_NEPTUNE_SUBMIT_WAIT_ROOM,
   };
   const bool held =
      !drmIoctl(to_neptune(renderer)->fd, DRM_IOCTL_NEPTUNE_SUBMIT, &args);

   neptune_sync_destroy(renderer, sync);
   return held;
}

/* buffers */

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

static void
neptune_shmem_free(struct vn_renderer *renderer,
                   struct vn_renderer_shmem *base)
{
   if (base->mmap_ptr)
      munmap(base->mmap_ptr, base->mmap_size);
   drmCloseBufferHandle(to_neptune(renderer)->fd,
                        to_neptune_shmem(base)->handle);
   free(to_neptune_shmem(base));
}

static struct vn_renderer_shmem *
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

/* the device */

static bool
neptune_query(int fd, enum drm_neptune_query type, void *answer, size_t size)
{
   struct drm_neptune_dev_query args = {
      .type = type,
      .size = size,
      .pointer = (uintptr_t)answer,
   };

   return !drmIoctl(fd, DRM_IOCTL_NEPTUNE_DEV_QUERY, &args);
}

/* The ioctl's number means something else to other drivers. */
static bool
neptune_drives(int fd)
{
   drmVersionPtr version = drmGetVersion(fd);
   const bool is_virtio = version && !strcmp(version->name, "virtio_gpu");

   drmFreeVersion(version);
   return is_virtio && neptune_query(fd, DRM_NEPTUNE_QUERY_DEVICE, NULL, 0);
}

static void
neptune_describe_device(struct vn_renderer_info *info, drmDevicePtr device)
{
   VkPhysicalDeviceDrmPropertiesEXT *drm = &info->drm.props;
   struct stat node;

   drm->sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRM_PROPERTIES_EXT;
   if (!stat(device->nodes[DRM_NODE_RENDER], &node)) {
      drm->hasRender = true;
      drm->renderMajor = major(node.st_rdev);
      drm->renderMinor = minor(node.st_rdev);
   }
   if (!stat(device->nodes[DRM_NODE_PRIMARY], &node)) {
      drm->hasPrimary = true;
      drm->primaryMajor = major(node.st_rdev);
      drm->primaryMinor = minor(node.st_rdev);
   }

   if (device->bustype == DRM_BUS_PCI) {
      VkPhysicalDevicePCIBusInfoPropertiesEXT *bus = &info->pci.props;

      info->pci.vendor_id = device->deviceinfo.pci->vendor_id;
      info->pci.device_id = device->deviceinfo.pci->device_id;
      info->pci.has_bus_info = true;
      bus->sType =
         VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT;
      bus->pciDomain = device->businfo.pci->domain;
      bus->pciBus = device->businfo.pci->bus;
      bus->pciDevice = device->businfo.pci->dev;
      bus->pciFunction = device->businfo.pci->func;
   }
}

static bool
neptune_open(struct neptune *npt)
{
   drmDevicePtr devices[MAX_DRM_DEVICES];
   const int count = drmGetDevices2(0, devices, MAX_DRM_DEVICES);

   for (int i = 0; i < count && npt->fd < 0; i++) {
      /* Opening a GPU that is passed through would wake it up. */
      if (!(devices[i]->available_nodes & BITFIELD_BIT(DRM_NODE_RENDER)) ||
          (devices[i]->bustype == DRM_BUS_PCI &&
           devices[i]->deviceinfo.pci->vendor_id != 0x1af4))
         continue;

      const int fd =
         open(devices[i]->nodes[DRM_NODE_RENDER], O_RDWR | O_CLOEXEC);
      if (fd < 0)
         continue;

      if (neptune_drives(fd)) {
         npt->fd = fd;
         neptune_describe_device(&npt->base.info, devices[i]);
      } else {
         close(fd);
      }
   }

   drmFreeDevices(devices, MAX2(count, 0));
   return npt->fd >= 0;
}

static bool
neptune_read_capset(struct neptune *npt)
{
   struct vn_renderer_info *info = &npt->base.info;
   struct virgl_renderer_capset_venus venus = { 0 };
   struct drm_virtgpu_get_caps args = {
      .cap_set_id = VIRTGPU_DRM_CAPSET_VENUS,
      .addr = (uintptr_t)&venus,
      .size = sizeof(venus),
   };

   if (drmIoctl(npt->fd, DRM_IOCTL_VIRTGPU_GET_CAPS, &args) ||
       !venus.supports_blob_id_0 || !venus.allow_vk_wait_syncs ||
       !venus.supports_multiple_timelines || venus.use_guest_vram)
      return false;

#define COPY(field) info->field = venus.field
   COPY(wire_format_version);
   COPY(vk_xml_version);
   COPY(vk_ext_command_serialization_spec_version);
   COPY(vk_mesa_venus_protocol_spec_version);
#undef COPY
   typed_memcpy(info->vk_extension_mask, venus.vk_extension_mask1,
                ARRAY_SIZE(venus.vk_extension_mask1));
   return true;
}

/* Returns what is amiss, or NULL. */
static const char *
neptune_connect(struct neptune *npt)
{
   struct drm_neptune_device device = { 0 };
   struct drm_neptune_limits limits = { 0 };

   if (!neptune_open(npt) ||
       !neptune_query(npt->fd, DRM_NEPTUNE_QUERY_DEVICE, &device,
                      sizeof(device)) ||
       !neptune_query(npt->fd, DRM_NEPTUNE_QUERY_LIMITS, &limits,
                      sizeof(limits)))
      return "no device has its ioctls";

   if (!(device.features & DRM_NEPTUNE_FEATURE_WINDOW) ||
       !neptune_read_capset(npt))
      return "the host has no Venus with blobs of its own";

   /* Venus orders the creation of blobs, and the jobs of its queues, against
    * its rings through jobs on ring 0.
    */
   struct drm_neptune_ctx_create context = {
      .capset = VIRTGPU_DRM_CAPSET_VENUS,
      .num_rings = MIN2(limits.max_rings, 64),
      .flags = DRM_NEPTUNE_CTX_IN_ORDER,
   };
   if (drmIoctl(npt->fd, DRM_IOCTL_NEPTUNE_CTX_CREATE, &context))
      return "the kernel's driver is too old, or the host refused a context";

   npt->canary = neptune_shmem_alloc(npt, sizeof(uint32_t));
   if (!npt->canary)
      return "the host has no memory to share";
   *(uint32_t *)npt->canary->mmap_ptr = UINT32_MAX;

   npt->has_cross_device = device.features & DRM_NEPTUNE_FEATURE_CROSS_DEVICE;
   npt->base.info.syncobj_fd = npt->fd;
   npt->base.info.max_timeline_count = context.num_rings;
   return NULL;
}

static void
neptune_destroy(struct vn_renderer *renderer,
                const VkAllocationCallbacks *alloc)
{
   struct neptune *npt = to_neptune(renderer);

   vn_renderer_shmem_cache_fini(&npt->shmem_cache);
   if (npt->canary)
      neptune_shmem_free(renderer, npt->canary);
   if (npt->fd >= 0)
      close(npt->fd);

   util_dynarray_fini(&npt->spare_syncobjs);
   util_sparse_array_finish(&npt->handle_users);
   simple_mtx_destroy(&npt->mutex);
   vk_free(alloc, npt);
}

static const struct vn_renderer neptune_renderer = {
   .info = {
      .has_dma_buf_import = true,
      .has_external_sync = true,
      .has_kernel_fence_waits = true,
   },
   .ops = {
      .destroy = neptune_destroy,
      .submit = neptune_submit,
      .wait = neptune_wait,
      .is_lost = neptune_is_lost,
      .lose = neptune_mark_lost,
      .hold_jobs = neptune_hold_jobs,
   },
   .shmem_ops = {
      .create = neptune_shmem_create,
      .destroy = neptune_shmem_destroy,
   },
   .bo_ops = {
      .create_from_device_memory = neptune_bo_create,
      .create_from_dma_buf = neptune_bo_import,
      .destroy = neptune_bo_destroy,
      .export_dma_buf = neptune_bo_export,
      .export_sync_file = neptune_bo_export_sync_file,
      .set_layout = neptune_bo_set_layout,
      .map = neptune_bo_map,
      .flush = neptune_bo_is_coherent,
      .invalidate = neptune_bo_is_coherent,
   },
   .sync_ops = {
      .create = neptune_sync_create,
      .create_from_syncobj = neptune_sync_import,
      .destroy = neptune_sync_destroy,
      .export_syncobj = neptune_sync_export,
      .reset = neptune_sync_reset,
      .read = neptune_sync_read,
      .write = neptune_sync_write,
   },
};

VkResult
vn_renderer_create_neptune_or_virtgpu(struct vn_instance *instance,
                                      const VkAllocationCallbacks *alloc,
                                      struct vn_renderer **out_renderer)
{
   const char *choice = os_get_option("VN_RENDERER");
   const bool forced = choice && *choice;

   if (forced && !strcmp(choice, "virtgpu"))
      return vn_renderer_create_virtgpu(instance, alloc, out_renderer);
   if (forced && strcmp(choice, "neptune")) {
      mesa_loge("venus: VN_RENDERER takes neptune or virtgpu, not %s", choice);
      return VK_ERROR_INITIALIZATION_FAILED;
   }

   struct neptune *npt = vk_alloc(alloc, sizeof(*npt), VN_DEFAULT_ALIGN,
                                  VK_SYSTEM_ALLOCATION_SCOPE_INSTANCE);
   if (!npt)
      return VK_ERROR_OUT_OF_HOST_MEMORY;

   *npt = (struct neptune){
      .base = neptune_renderer,
      .instance = instance,
      .fd = -1,
   };
   simple_mtx_init(&npt->mutex, mtx_plain);
   util_sparse_array_init(&npt->handle_users, sizeof(uint32_t), 1024);
   vn_renderer_shmem_cache_init(&npt->shmem_cache, &npt->base,
                                neptune_shmem_free);

   const char *trouble = neptune_connect(npt);
   if (!trouble) {
      /* vn_log is silent in a release build. */
      if (VN_DEBUG(INIT))
         mesa_logi("venus: using the Neptune ioctls");
      *out_renderer = &npt->base;
      return VK_SUCCESS;
   }

   if (forced || VN_DEBUG(INIT))
      mesa_logw("venus: not using Neptune: %s", trouble);
   neptune_destroy(&npt->base, alloc);

   return forced ? VK_ERROR_INITIALIZATION_FAILED
                 : vn_renderer_create_virtgpu(instance, alloc, out_renderer);
}
