/*
 * A window system may offer only modifiers that the driver cannot draw into:
 * NVIDIA's takes no linear colour attachment, and LINEAR is all that a
 * compositor on the stock virgl offers.
 *
 * SPDX-License-Identifier: MIT
 */

#ifndef WSI_COMMON_MODIFIERS_H
#define WSI_COMMON_MODIFIERS_H

#include "drm-uapi/drm_fourcc.h"
#include "wsi_common_private.h"

static inline bool
wsi_can_have_modifier(const struct wsi_device *wsi,
                      const VkSwapchainCreateInfoKHR *create_info,
                      uint64_t modifier)
{
   const struct wsi_image_create_info wsi_info = {
      .sType = VK_STRUCTURE_TYPE_WSI_IMAGE_CREATE_INFO_MESA,
   };
   const VkPhysicalDeviceImageDrmFormatModifierInfoEXT modifier_info = {
      .sType =
         VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_IMAGE_DRM_FORMAT_MODIFIER_INFO_EXT,
      .pNext = &wsi_info,
      .drmFormatModifier = modifier,
      .sharingMode = create_info->imageSharingMode,
      .queueFamilyIndexCount = create_info->queueFamilyIndexCount,
      .pQueueFamilyIndices = create_info->pQueueFamilyIndices,
   };
   const VkPhysicalDeviceImageFormatInfo2 info = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_IMAGE_FORMAT_INFO_2,
      .pNext = &modifier_info,
      .format = create_info->imageFormat,
      .type = VK_IMAGE_TYPE_2D,
      .tiling = VK_IMAGE_TILING_DRM_FORMAT_MODIFIER_EXT,
      .usage = create_info->imageUsage,
   };
   VkImageFormatProperties2 properties = {
      .sType = VK_STRUCTURE_TYPE_IMAGE_FORMAT_PROPERTIES_2,
   };

   return wsi->GetPhysicalDeviceImageFormatProperties2(
             wsi->pdevice, &info, &properties) == VK_SUCCESS;
}

/* Returns @params, or @blit_params as if the compositor had another GPU. */
static inline const struct wsi_base_image_params *
wsi_blit_without_modifier(const struct wsi_device *wsi,
                          const VkSwapchainCreateInfoKHR *create_info,
                          const struct wsi_base_image_params *params,
                          struct wsi_drm_image_params *blit_params)
{
   if (params->image_type != WSI_IMAGE_TYPE_DRM)
      return params;

   *blit_params = *container_of(params, const struct wsi_drm_image_params, base);
   if (!blit_params->num_modifier_lists)
      return params;

   for (uint32_t list = 0; list < blit_params->num_modifier_lists; list++) {
      for (uint32_t i = 0; i < blit_params->num_modifiers[list]; i++) {
         const uint64_t modifier = blit_params->modifiers[list][i];

         if (modifier != DRM_FORMAT_MOD_INVALID &&
             wsi_can_have_modifier(wsi, create_info, modifier))
            return params;
      }
   }

   blit_params->same_gpu = false;
   return &blit_params->base;
}

#endif /* WSI_COMMON_MODIFIERS_H */
