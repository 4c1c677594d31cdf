/*
 * What Venus does differently on the Neptune renderer, above its table of
 * operations. On other renderers none of this has an effect.
 *
 * SPDX-License-Identifier: MIT
 */

#ifndef VN_NEPTUNE_H
#define VN_NEPTUNE_H

struct drm_neptune_layout;
struct vn_device;
struct vn_device_memory;
struct vn_instance;
struct vn_physical_device;
struct vn_relax_state;
struct vn_renderer;
struct vn_renderer_submit_batch;

/* VN_RENDERER=neptune or virtgpu leaves no choice. */
VkResult
vn_renderer_create_neptune_or_virtgpu(struct vn_instance *instance,
                                      const VkAllocationCallbacks *alloc,
                                      struct vn_renderer **out_renderer);

/* It says how much a check for a lost device may cost. */
enum vn_doubt {
   /* no system call */
   VN_NO_DOUBT,
   /* the caller makes no progress: a system call now and then */
   VN_STALLED,
   /* a fence has failed: a system call */
   VN_FAILED,
};

/* Call this after reading from memory that the renderer writes. */
bool
vn_instance_is_lost(struct vn_instance *instance, enum vn_doubt doubt);

/* Returns false if this renderer cannot report a lost device. */
bool
vn_instance_lose(struct vn_instance *instance, const char *why);

/* Returns the result, or VK_ERROR_DEVICE_LOST if that cannot be trusted. It is
 * only for the calls that Vulkan allows to say so.
 */
VkResult
vn_instance_vouch(struct vn_instance *instance, VkResult result);

/* The result of a wait for a sync file that has signaled, or for -1. */
VkResult
vn_sync_file_result(struct vn_device *dev, int fd);

/* The host runs no later command before the sync file has signaled. Where it
 * can, this returns at once. It returns false if the device is lost.
 */
bool
vn_wait_for_sync_file(struct vn_device *dev, int fd);

/* One wait for fences or semaphores, in nanoseconds. It starts as zeros. */
struct vn_sleep {
   uint64_t start;
   uint64_t expected;
   uint64_t outlasted;
   bool slept_through;
   uint32_t num_naps;
};

/* Takes the result of each look. Returns true if it has slept, and false if the
 * wait is over or vn_relax is to have it.
 */
bool
vn_sleep(struct vn_relax_state *relax, VkResult result, uint64_t deadline);

/* If the fence holds a sync file, sleeps until that signals, or for a while. */
void
vn_sleep_on_sync_file(struct vn_device *dev, VkFence fence, uint64_t timeout);

/* How long the host goes on polling a ring that has run empty. */
uint64_t
vn_ring_idle_timeout_ns(const struct vn_instance *instance);

/* Until this is called again with NULL, the calling thread presents. */
void
vn_present_set_current(const VkPresentInfoKHR *info);

/* If the calling thread presents, submits the batch as the writer of its
 * images, with no sync. Otherwise returns VK_INCOMPLETE.
 */
VkResult
vn_present_submit(struct vn_device *dev,
                  const struct vn_renderer_submit_batch *batch);

/* With VN_EXPLICIT_SYNC, lets swapchains use syncobjs. */
void
vn_explicit_sync_init(struct vn_physical_device *physical_dev);

/* Returns whether the image has a release point. If that is still to be
 * signaled, a sync file for it replaces the caller's -1.
 */
bool
vn_explicit_sync_acquire(struct vn_device *dev,
                         VkSwapchainKHR swapchain,
                         uint32_t index,
                         int *out_sync_file);

/* What the host must allocate, if a blob is to be made of that memory. */
VkDeviceSize
vn_size_for_blob(struct vn_device *dev, VkDeviceSize size);

/* Whether the kernel carries an image's modifier and all of its planes. */
bool
vn_instance_has_layouts(struct vn_instance *instance);

/* Tells the kernel how the image lies in newly allocated memory for export. */
void
vn_device_memory_attach_layout(struct vn_device *dev,
                               struct vn_device_memory *mem,
                               const VkMemoryAllocateInfo *info);

#endif /* VN_NEPTUNE_H */
