/*
 * Explicit sync with the window system, on the Neptune renderer.
 *
 * Common WSI takes its syncobjs from exported timeline semaphores. Venus's
 * live on the host and cannot be exported, but WSI never waits for these
 * through Vulkan. Nor need the program have enabled timelines on its device.
 * So each is a syncobj behind a binary semaphore that stays unused, and a job
 * signals the point after the submission that would have.
 *
 * SPDX-License-Identifier: MIT
 */

#include "util/u_debug.h"
#include "venus-protocol/vn_protocol_driver_queue.h"
#include "venus-protocol/vn_protocol_driver_transport.h"
#include "wsi_common_private.h"

#include "vn_device.h"
#include "vn_instance.h"
#include "vn_physical_device.h"
#include "vn_queue.h"
#include "vn_renderer.h"
#include "vn_ring.h"

static bool
vn_wants_syncobj(const VkSemaphoreCreateInfo *info)
{
   const VkExportSemaphoreCreateInfo *export =
      vk_find_struct_const(info->pNext, EXPORT_SEMAPHORE_CREATE_INFO);

   return export &&
          export->handleTypes == VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT;
}

static VKAPI_ATTR void VKAPI_CALL
vn_wsi_destroy_semaphore(VkDevice device,
                         VkSemaphore semaphore,
                         const VkAllocationCallbacks *alloc)
{
   struct vn_semaphore *sem = vn_semaphore_from_handle(semaphore);

   if (sem && sem->syncobj) {
      vn_renderer_sync_destroy(vn_device_from_handle(device)->renderer,
                               sem->syncobj);
   }
   vn_DestroySemaphore(device, semaphore, alloc);
}

static VKAPI_ATTR VkResult VKAPI_CALL
vn_wsi_create_semaphore(VkDevice device,
                        const VkSemaphoreCreateInfo *info,
                        const VkAllocationCallbacks *alloc,
                        VkSemaphore *out_semaphore)
{
   struct vn_device *dev = vn_device_from_handle(device);

   if (!vn_wants_syncobj(info))
      return vn_CreateSemaphore(device, info, alloc, out_semaphore);

   simple_mtx_lock(&dev->mutex);
   if (!dev->base.vk.sync)
      vk_device_set_drm_fd(&dev->base.vk, dev->renderer->info.syncobj_fd);
   simple_mtx_unlock(&dev->mutex);

   const VkSemaphoreCreateInfo binary = {
      .sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO,
   };
   VkResult result = vn_CreateSemaphore(device, &binary, alloc, out_semaphore);
   if (result != VK_SUCCESS)
      return result;

   struct vn_semaphore *sem = vn_semaphore_from_handle(*out_semaphore);

   result = vn_renderer_sync_create(dev->renderer, 0,
                                    VN_RENDERER_SYNC_SHAREABLE, &sem->syncobj);
   if (result != VK_SUCCESS) {
      vn_DestroySemaphore(device, *out_semaphore, alloc);
      *out_semaphore = VK_NULL_HANDLE;
   }
   return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL
vn_wsi_export_semaphore(VkDevice device,
                        const VkSemaphoreGetFdInfoKHR *info,
                        int *out_fd)
{
   struct vn_semaphore *sem = vn_semaphore_from_handle(info->semaphore);

   if (!sem->syncobj)
      return vn_GetSemaphoreFdKHR(device, info, out_fd);

   *out_fd = vn_renderer_sync_export_syncobj(
      vn_device_from_handle(device)->renderer, sem->syncobj, false);
   return *out_fd < 0 ? VK_ERROR_TOO_MANY_OBJECTS : VK_SUCCESS;
}

/* Signals the point once all that the queue has been given is done. */
static VkResult
vn_signal_point(VkQueue queue_handle, const VkSemaphoreSubmitInfo *point)
{
   struct vn_queue *queue = vn_queue_from_handle(queue_handle);
   struct vn_device *dev = vn_device_from_vk(queue->base.vk.base.device);
   struct vn_ring_submit_command mark;
   uint32_t command[8];
   struct vn_cs_encoder encoder =
      VN_CS_ENCODER_INITIALIZER_LOCAL(command, sizeof(command));

   /* The host must have taken the frame from the ring before it fences. An
    * empty submission gives a place in the ring to wait for.
    */
   vn_submit_vkQueueSubmit(dev->primary_ring, 0, queue_handle, 0, NULL,
                           VK_NULL_HANDLE, &mark);
   if (!mark.ring_seqno_valid)
      return VK_ERROR_DEVICE_LOST;
   vn_encode_vkWaitRingSeqnoMESA(
      &encoder, 0, vn_ring_get_id(dev->primary_ring), mark.ring_seqno);

   const struct vn_renderer_submit_batch batch = {
      .ring_idx = queue->ring_idx,
      .cs_data = command,
      .cs_size = vn_cs_encoder_get_len(&encoder),
      .syncs = &vn_semaphore_from_handle(point->semaphore)->syncobj,
      .sync_values = &point->value,
      .sync_count = 1,
   };
   return vn_renderer_submit(
      dev->renderer,
      &(struct vn_renderer_submit){ .batches = &batch, .batch_count = 1 });
}

static VKAPI_ATTR VkResult VKAPI_CALL
vn_wsi_queue_submit(VkQueue queue,
                    uint32_t count,
                    const VkSubmitInfo2 *info,
                    VkFence fence)
{
   const VkSemaphoreSubmitInfo *signals = info->pSignalSemaphoreInfos;
   STACK_ARRAY(VkSemaphoreSubmitInfo, others, info->signalSemaphoreInfoCount);
   VkSubmitInfo2 for_host = *info;

   /* That is how WSI submits. */
   assert(count == 1);

   for_host.pSignalSemaphoreInfos = others;
   for_host.signalSemaphoreInfoCount = 0;
   for (uint32_t i = 0; i < info->signalSemaphoreInfoCount; i++) {
      if (!vn_semaphore_from_handle(signals[i].semaphore)->syncobj)
         others[for_host.signalSemaphoreInfoCount++] = signals[i];
   }

   VkResult result = vn_QueueSubmit2(queue, 1, &for_host, fence);

   for (uint32_t i = 0; i < info->signalSemaphoreInfoCount; i++) {
      if (result == VK_SUCCESS &&
          vn_semaphore_from_handle(signals[i].semaphore)->syncobj)
         result = vn_signal_point(queue, &signals[i]);
   }

   STACK_ARRAY_FINISH(others);
   return result;
}

void
vn_explicit_sync_init(struct vn_physical_device *physical_dev)
{
   struct wsi_device *wsi = &physical_dev->wsi_device;

   /* It takes more system calls, and the kernel waits for a frame anyway. */
   if (!physical_dev->instance->renderer->info.has_kernel_fence_waits ||
       !debug_get_bool_option("VN_EXPLICIT_SYNC", false))
      return;

   wsi->timeline_semaphore_export_handle_types =
      VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT;
   wsi->CreateSemaphore = vn_wsi_create_semaphore;
   wsi->DestroySemaphore = vn_wsi_destroy_semaphore;
   wsi->GetSemaphoreFdKHR = vn_wsi_export_semaphore;
   wsi->QueueSubmit2 = vn_wsi_queue_submit;
}

bool
vn_explicit_sync_acquire(struct vn_device *dev,
                         VkSwapchainKHR swapchain,
                         uint32_t index,
                         int *out_sync_file)
{
   VK_FROM_HANDLE(wsi_swapchain, chain, swapchain);
   const struct wsi_image_explicit_sync_timeline *release =
      &chain->get_wsi_image(chain, index)->explicit_sync[WSI_ES_RELEASE];
   struct util_sync_provider *sync = dev->base.vk.sync;
   uint32_t handle = release->handle, binary;
   uint64_t point = release->timeline;

   /* It is 0 before the first present, and always with implicit sync. */
   if (!point)
      return false;
   if (!sync->timeline_wait(sync, &handle, &point, 1, 0, 0, NULL))
      return true;

   if (!sync->create(sync, 0, &binary)) {
      if (!sync->transfer(sync, binary, 0, handle, point, 0))
         sync->export_sync_file(sync, binary, out_sync_file);
      sync->destroy(sync, binary);
   }

   /* WSI has seen the fence, so this ends. */
   if (*out_sync_file < 0)
      sync->timeline_wait(sync, &handle, &point, 1, INT64_MAX, 0, NULL);
   return true;
}
