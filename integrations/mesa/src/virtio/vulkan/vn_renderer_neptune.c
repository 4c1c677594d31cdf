/*
 * A renderer on the ioctls of the Neptune DRM driver.
 *
 * SPDX-License-Identifier: MIT
 */

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <xf86drm.h>

#include "virtio/virtio-gpu/venus_hw.h"

#include "drm-uapi/virtgpu_drm.h"
#include "util/log.h"

#include "vn_renderer_neptune.h"

#define MAX_DRM_DEVICES 64

/* How often a thread that makes no progress asks the kernel why. */
#define STATE_PERIOD_NS (100 * 1000 * 1000)

void
neptune_mark_lost(struct vn_renderer *renderer, const char *why)
{
   if (!atomic_exchange(&to_neptune(renderer)->lost, true))
      mesa_loge("venus: the device is lost: %s", why);
}

VkResult
neptune_lose(struct neptune *npt, const char *why)
{
   neptune_mark_lost(&npt->base, why);
   return VK_ERROR_DEVICE_LOST;
}

/* Every fence of ours that fails leaves its mark in the context's state. */
VkResult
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
   npt->base.info.blob_alignment = device.blob_alignment;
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
   npt->base.shmem_ops = neptune_shmem_ops;
   npt->base.bo_ops = neptune_bo_ops;
   npt->base.sync_ops = neptune_sync_ops;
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
