/*
 * The Neptune renderer's syncobjs, and the jobs that signal them.
 *
 * SPDX-License-Identifier: MIT
 */

#include <errno.h>
#include <xf86drm.h>

#include "vn_renderer_neptune.h"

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

DEFINE_CAST(neptune_sync, vn_renderer_sync)

#define NEPTUNE_ARRAY(first, n)                                              \
   ((struct drm_neptune_array){                                              \
      .pointer = (uintptr_t)(first),                                         \
      .count = (n),                                                          \
      .stride = sizeof(*(first)),                                            \
   })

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

VkResult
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

VkResult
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
bool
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

const struct vn_renderer_sync_ops neptune_sync_ops = {
   .create = neptune_sync_create,
   .create_from_syncobj = neptune_sync_import,
   .destroy = neptune_sync_destroy,
   .export_syncobj = neptune_sync_export,
   .reset = neptune_sync_reset,
   .read = neptune_sync_read,
   .write = neptune_sync_write,
};
