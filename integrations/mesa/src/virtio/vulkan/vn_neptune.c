/*
 * SPDX-License-Identifier: MIT
 */

#include <linux/sync_file.h>
#include <xf86drm.h>

#include "drm-uapi/drm_fourcc.h"
#include "drm-uapi/neptune_drm.h"
#include "util/log.h"

#include "vn_device.h"
#include "vn_device_memory.h"
#include "vn_image.h"
#include "vn_instance.h"
#include "vn_physical_device.h"
#include "vn_renderer.h"
#include "vn_ring.h"

#define SMALLEST_PAGE 4096

/* a lost device */

bool
vn_instance_is_lost(struct vn_instance *instance, enum vn_doubt doubt)
{
   struct vn_renderer *renderer = instance ? instance->renderer : NULL;

   if (!renderer || !renderer->ops.is_lost)
      return false;

   /* That loses the device if the ring has failed. */
   if (doubt != VN_NO_DOUBT && instance->ring.ring)
      vn_ring_load_status(instance->ring.ring);

   return renderer->ops.is_lost(renderer, doubt);
}

bool
vn_instance_lose(struct vn_instance *instance, const char *why)
{
   struct vn_renderer *renderer = instance->renderer;

   if (renderer->ops.lose)
      renderer->ops.lose(renderer, why);
   return renderer->ops.lose;
}

VkResult
vn_instance_vouch(struct vn_instance *instance, VkResult result)
{
   const bool done = result == VK_SUCCESS || result == VK_EVENT_SET;

   return vn_instance_is_lost(instance, done ? VN_NO_DOUBT : VN_STALLED)
             ? VK_ERROR_DEVICE_LOST
             : result;
}

/* A failed fence may be another process's. Vulkan has no result for that, and
 * a compositor must outlive its client, so the fence then counts as signaled.
 */
VkResult
vn_sync_file_result(struct vn_device *dev, int fd)
{
   struct sync_file_info info = { 0 };

   if (fd < 0 || !dev->renderer->ops.is_lost ||
       drmIoctl(fd, SYNC_IOC_FILE_INFO, &info) || info.status >= 0)
      return VK_SUCCESS;

   if (vn_instance_is_lost(dev->instance, VN_FAILED))
      return VK_ERROR_DEVICE_LOST;

   mesa_logw_once("venus: an imported fence has failed: %s",
                  strerror(-info.status));
   return VK_SUCCESS;
}

/* The ring waits for a job, which the kernel holds back. All jobs before that
 * one wait only for earlier parts of the ring, so there is no cycle.
 */
bool
vn_wait_for_sync_file(struct vn_device *dev, int fd)
{
   struct vn_renderer *renderer = dev->renderer;

   if (renderer->ops.hold_jobs && sync_wait(fd, 0) &&
       renderer->ops.hold_jobs(renderer, fd)) {
      vn_ring_roundtrip(dev->primary_ring);
      return true;
   }

   return !sync_wait(fd, -1) && vn_sync_file_result(dev, fd) == VK_SUCCESS;
}

/* presenting
 *
 * Common WSI asks for a sync file, only to put its fence on the image's
 * dma-buf. A job that lists the image does that in one call. Nor does anybody
 * have to wait for the fence, since the kernel holds back the compositor's jobs
 * and flips until it has signaled.
 */

static thread_local const VkPresentInfoKHR *vn_current_present;

void
vn_present_set_current(const VkPresentInfoKHR *info)
{
   vn_current_present = info;
}

static struct vn_renderer_bo *
vn_presented_bo(VkSwapchainKHR swapchain, uint32_t index)
{
   struct vn_device_memory *mem =
      vn_device_memory_from_handle(wsi_common_get_memory(swapchain, index));
   const struct vn_image *img = mem->dedicated_img;

   mem = img->wsi.is_prime_blit_src ? img->wsi.blit_mem : mem;
   return mem ? mem->base_bo : NULL;
}

VkResult
vn_present_submit(struct vn_device *dev,
                  const struct vn_renderer_submit_batch *batch)
{
   const VkPresentInfoKHR *info = vn_current_present;

   if (!info || !dev->renderer->info.has_kernel_fence_waits)
      return VK_INCOMPLETE;

   STACK_ARRAY(struct vn_renderer_bo *, bos, info->swapchainCount);
   struct vn_renderer_submit_batch unsynced = *batch;
   struct vn_renderer_submit submit = {
      .bos = bos,
      .batches = &unsynced,
      .batch_count = 1,
   };

   unsynced.sync_count = 0;
   for (uint32_t i = 0; i < info->swapchainCount; i++) {
      bos[submit.bo_count] =
         vn_presented_bo(info->pSwapchains[i], info->pImageIndices[i]);
      if (bos[submit.bo_count])
         submit.bo_count++;
   }

   const VkResult result = submit.bo_count
                              ? vn_renderer_submit(dev->renderer, &submit)
                              : VK_INCOMPLETE;

   STACK_ARRAY_FINISH(bos);
   return result;
}

/* memory */

/* The host refuses a blob that is larger than its memory, and rounds that up
 * only to its own pages. Those may be smaller than the guest's.
 */
VkDeviceSize
vn_size_for_blob(struct vn_device *dev, VkDeviceSize size)
{
   const uint32_t alignment = dev->renderer->info.blob_alignment;

   return alignment > SMALLEST_PAGE ? MAX2(size, align64(size, alignment))
                                    : size;
}

/* layouts */

bool
vn_instance_has_layouts(struct vn_instance *instance)
{
   return instance->renderer->bo_ops.set_layout;
}

/* Of the formats that a display may take. KMS lets alpha be dropped. */
static uint32_t
vn_format_to_fourcc(VkFormat format)
{
   switch (format) {
   case VK_FORMAT_B8G8R8A8_UNORM:
   case VK_FORMAT_B8G8R8A8_SRGB:
      return DRM_FORMAT_ARGB8888;
   case VK_FORMAT_R8G8B8A8_UNORM:
   case VK_FORMAT_R8G8B8A8_SRGB:
      return DRM_FORMAT_ABGR8888;
   case VK_FORMAT_A2R10G10B10_UNORM_PACK32:
      return DRM_FORMAT_ARGB2101010;
   case VK_FORMAT_A2B10G10R10_UNORM_PACK32:
      return DRM_FORMAT_ABGR2101010;
   case VK_FORMAT_R16G16B16A16_SFLOAT:
      return DRM_FORMAT_ABGR16161616F;
   case VK_FORMAT_R5G6B5_UNORM_PACK16:
      return DRM_FORMAT_RGB565;
   case VK_FORMAT_G8_B8R8_2PLANE_420_UNORM:
      return DRM_FORMAT_NV12;
   default:
      return DRM_FORMAT_INVALID;
   }
}

static uint32_t
vn_count_memory_planes(struct vn_device *dev,
                       VkFormat format,
                       uint64_t modifier)
{
   VkDrmFormatModifierPropertiesEXT modifiers[128];
   VkDrmFormatModifierPropertiesListEXT list = {
      .sType = VK_STRUCTURE_TYPE_DRM_FORMAT_MODIFIER_PROPERTIES_LIST_EXT,
      .drmFormatModifierCount = ARRAY_SIZE(modifiers),
      .pDrmFormatModifierProperties = modifiers,
   };
   VkFormatProperties2 props = {
      .sType = VK_STRUCTURE_TYPE_FORMAT_PROPERTIES_2,
      .pNext = &list,
   };

   vn_GetPhysicalDeviceFormatProperties2(
      vn_physical_device_to_handle(dev->physical_device), format, &props);
   if (vn_instance_is_lost(dev->instance, VN_NO_DOUBT))
      return 0;

   for (uint32_t i = 0; i < list.drmFormatModifierCount; i++) {
      if (modifiers[i].drmFormatModifier == modifier)
         return modifiers[i].drmFormatModifierPlaneCount;
   }
   return 0;
}

void
vn_device_memory_attach_layout(struct vn_device *dev,
                               struct vn_device_memory *mem,
                               const VkMemoryAllocateInfo *info)
{
   const VkMemoryDedicatedAllocateInfo *dedicated =
      vk_find_struct_const(info->pNext, MEMORY_DEDICATED_ALLOCATE_INFO);

   if (!vn_instance_has_layouts(dev->instance) || !mem->base_bo || !dedicated ||
       dedicated->image == VK_NULL_HANDLE)
      return;

   const VkDevice device = vn_device_to_handle(dev);
   VK_FROM_HANDLE(vk_image, image, dedicated->image);
   VkImageDrmFormatModifierPropertiesEXT chosen = {
      .sType = VK_STRUCTURE_TYPE_IMAGE_DRM_FORMAT_MODIFIER_PROPERTIES_EXT,
   };
   struct drm_neptune_layout layout = {
      .width = image->extent.width,
      .height = image->extent.height,
      .format = vn_format_to_fourcc(image->format),
   };

   if (image->tiling != VK_IMAGE_TILING_DRM_FORMAT_MODIFIER_EXT ||
       layout.format == DRM_FORMAT_INVALID ||
       vn_GetImageDrmFormatModifierPropertiesEXT(device, dedicated->image,
                                                 &chosen) != VK_SUCCESS)
      return;

   layout.modifier = chosen.drmFormatModifier;
   layout.num_planes =
      vn_count_memory_planes(dev, image->format, layout.modifier);
   if (!layout.num_planes || layout.num_planes > DRM_NEPTUNE_MAX_PLANES)
      return;

   for (uint32_t i = 0; i < layout.num_planes; i++) {
      const VkImageSubresource plane = {
         .aspectMask = VK_IMAGE_ASPECT_MEMORY_PLANE_0_BIT_EXT << i,
      };
      VkSubresourceLayout place = { 0 };

      vn_GetImageSubresourceLayout(device, dedicated->image, &plane, &place);
      layout.pitches[i] = place.rowPitch;
      layout.offsets[i] = place.offset;
   }

   dev->renderer->bo_ops.set_layout(dev->renderer, mem->base_bo, &layout);
}
