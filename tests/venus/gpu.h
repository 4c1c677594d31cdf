/* SPDX-License-Identifier: GPL-2.0-only */
/* The least of Vulkan that the cases need. Whatever returns no result exits on failure. */
#ifndef GPU_H
#define GPU_H

#include <vulkan/vulkan.h>

#include "must.h"

#define VK(call)		EXPECT((call) == VK_SUCCESS)
#define STYPE(name)		.sType = VK_STRUCTURE_TYPE_##name
#define DEVICE_CALL(gpu, name)	((PFN_##name)vkGetDeviceProcAddr((gpu)->device, #name))

/* An instance of its own, and so a context of its own in the kernel. */
struct gpu {
	VkInstance instance;
	VkPhysicalDevice physical;
	VkDevice device;
	VkQueue queue;
	VkCommandPool pool;
};

struct buffer {
	VkBuffer handle;
	VkDeviceMemory memory;
	uint32_t *words;
};

struct gpu gpu_open(void);
void gpu_close(const struct gpu *gpu);

/* All of these can be exported: as a dma-buf or, but for a timeline, as a sync file. */
VkDeviceMemory gpu_allocate(const struct gpu *gpu, VkMemoryRequirements needs, VkImage dedicated,
			    int import);
/* @import is a dma-buf, or -1. */
struct buffer gpu_buffer(const struct gpu *gpu, VkDeviceSize size, int import);
VkFence gpu_fence(const struct gpu *gpu);
VkSemaphore gpu_semaphore(const struct gpu *gpu, VkSemaphoreType type);

/* Venus waits in another way for a fence that cannot be exported. */
VkFence gpu_plain_fence(const struct gpu *gpu);

int gpu_export_memory(const struct gpu *gpu, VkDeviceMemory memory);
int gpu_export_fence(const struct gpu *gpu, VkFence fence);
int gpu_export_semaphore(const struct gpu *gpu, VkSemaphore semaphore);
VkFence gpu_import_fence(const struct gpu *gpu, int sync_file);
VkSemaphore gpu_import_semaphore(const struct gpu *gpu, int sync_file);

VkCommandBuffer gpu_record(const struct gpu *gpu);
/* Makes what was written so far visible to later commands and to the CPU. */
void gpu_barrier(VkCommandBuffer commands);

/* Work that takes a while, and that can be submitted again and again. */
struct job {
	VkCommandBuffer commands;
	/* By the GPU's own clock. */
	double microseconds;
};

struct job gpu_job(const struct gpu *gpu, double microseconds);

/* Any member may be zero. The values are for timelines. */
struct work {
	/* gpu_submit() ends the recording of @commands. @job runs in their place. */
	VkCommandBuffer commands;
	const struct job *job;
	VkSemaphore wait, signals[2];
	uint64_t wait_value, signal_value;
	VkFence fence;
};

VkResult gpu_submit(const struct gpu *gpu, struct work work);
VkResult gpu_wait_fence(const struct gpu *gpu, VkFence fence);
VkResult gpu_wait_timeline(const struct gpu *gpu, VkSemaphore timeline, uint64_t value);

/* How often the calling thread has gone to sleep. */
long count_sleeps(void);

#endif
