// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "gpu.h"

#define DMA_BUF		VK_EXTERNAL_MEMORY_HANDLE_TYPE_DMA_BUF_BIT_EXT
#define FENCE_FILE	VK_EXTERNAL_FENCE_HANDLE_TYPE_SYNC_FD_BIT
#define SEMAPHORE_FILE	VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_SYNC_FD_BIT
#define MAPPABLE	(VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT)
#define FILL_SIZE	(512 << 10)
#define TRIAL_FILLS	32

static const char *const extensions[] = {
	"VK_EXT_external_memory_dma_buf", "VK_EXT_image_drm_format_modifier",
	"VK_KHR_external_fence_fd", "VK_KHR_external_memory_fd", "VK_KHR_external_semaphore_fd",
};

struct gpu gpu_open(void)
{
	VkApplicationInfo application = {
		STYPE(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_2,
	};
	VkInstanceCreateInfo instance = {
		STYPE(INSTANCE_CREATE_INFO), .pApplicationInfo = &application,
	};
	VkPhysicalDeviceVulkan12Features features = {
		STYPE(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES), .timelineSemaphore = VK_TRUE,
	};
	VkDeviceQueueCreateInfo queue = {
		STYPE(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1, .pQueuePriorities = &(float){ 1 },
	};
	VkDeviceCreateInfo device = {
		STYPE(DEVICE_CREATE_INFO), .pNext = &features,
		.queueCreateInfoCount = 1, .pQueueCreateInfos = &queue,
		.enabledExtensionCount = ARRAY_SIZE(extensions),
		.ppEnabledExtensionNames = extensions,
	};
	VkCommandPoolCreateInfo pool = { STYPE(COMMAND_POOL_CREATE_INFO) };
	VkPhysicalDeviceProperties properties;
	uint32_t count = 1;
	struct gpu gpu;

	VK(vkCreateInstance(&instance, NULL, &gpu.instance));
	VK(vkEnumeratePhysicalDevices(gpu.instance, &count, &gpu.physical));
	EXPECT(count == 1);
	vkGetPhysicalDeviceProperties(gpu.physical, &properties);
	EXPECT(strstr(properties.deviceName, "Venus"));
	/* A host without dma-bufs still serves whatever shares nothing. */
	if (vkCreateDevice(gpu.physical, &device, NULL, &gpu.device)) {
		device.enabledExtensionCount = 0;
		VK(vkCreateDevice(gpu.physical, &device, NULL, &gpu.device));
	}
	vkGetDeviceQueue(gpu.device, 0, 0, &gpu.queue);
	VK(vkCreateCommandPool(gpu.device, &pool, NULL, &gpu.pool));
	return gpu;
}

void gpu_close(const struct gpu *gpu)
{
	vkDestroyCommandPool(gpu->device, gpu->pool, NULL);
	vkDestroyDevice(gpu->device, NULL);
	vkDestroyInstance(gpu->instance, NULL);
}

static uint32_t mappable_type(const struct gpu *gpu, uint32_t allowed)
{
	VkPhysicalDeviceMemoryProperties types;
	uint32_t type = 0;

	vkGetPhysicalDeviceMemoryProperties(gpu->physical, &types);
	while (!(allowed & 1U << type) ||
	       (types.memoryTypes[type].propertyFlags & MAPPABLE) != MAPPABLE)
		EXPECT(++type < types.memoryTypeCount);
	return type;
}

VkDeviceMemory gpu_allocate(const struct gpu *gpu, VkMemoryRequirements needs, VkImage dedicated,
			    int import)
{
	VkMemoryDedicatedAllocateInfo image = {
		STYPE(MEMORY_DEDICATED_ALLOCATE_INFO), .image = dedicated,
	};
	VkExportMemoryAllocateInfo to = {
		STYPE(EXPORT_MEMORY_ALLOCATE_INFO), .pNext = &image, .handleTypes = DMA_BUF,
	};
	VkImportMemoryFdInfoKHR from = {
		STYPE(IMPORT_MEMORY_FD_INFO_KHR), .handleType = DMA_BUF, .fd = import,
	};
	VkMemoryAllocateInfo info = {
		STYPE(MEMORY_ALLOCATE_INFO), .pNext = import < 0 ? (void *)&to : &from,
		.allocationSize = needs.size,
		.memoryTypeIndex = mappable_type(gpu, needs.memoryTypeBits),
	};
	VkDeviceMemory memory;

	VK(vkAllocateMemory(gpu->device, &info, NULL, &memory));
	return memory;
}

struct buffer gpu_buffer(const struct gpu *gpu, VkDeviceSize size, int import)
{
	VkExternalMemoryBufferCreateInfo external = {
		STYPE(EXTERNAL_MEMORY_BUFFER_CREATE_INFO), .handleTypes = DMA_BUF,
	};
	VkBufferCreateInfo info = {
		STYPE(BUFFER_CREATE_INFO), .pNext = &external, .size = size,
		.usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT,
	};
	VkMemoryRequirements needs;
	struct buffer buffer;

	VK(vkCreateBuffer(gpu->device, &info, NULL, &buffer.handle));
	vkGetBufferMemoryRequirements(gpu->device, buffer.handle, &needs);
	buffer.memory = gpu_allocate(gpu, needs, VK_NULL_HANDLE, import);
	VK(vkBindBufferMemory(gpu->device, buffer.handle, buffer.memory, 0));
	VK(vkMapMemory(gpu->device, buffer.memory, 0, size, 0, (void **)&buffer.words));
	return buffer;
}

VkFence gpu_fence(const struct gpu *gpu)
{
	VkExportFenceCreateInfo export = {
		STYPE(EXPORT_FENCE_CREATE_INFO), .handleTypes = FENCE_FILE,
	};
	VkFenceCreateInfo info = { STYPE(FENCE_CREATE_INFO), .pNext = &export };
	VkFence fence;

	VK(vkCreateFence(gpu->device, &info, NULL, &fence));
	return fence;
}

VkFence gpu_plain_fence(const struct gpu *gpu)
{
	VkFenceCreateInfo info = { STYPE(FENCE_CREATE_INFO) };
	VkFence fence;

	VK(vkCreateFence(gpu->device, &info, NULL, &fence));
	return fence;
}

VkSemaphore gpu_semaphore(const struct gpu *gpu, VkSemaphoreType type)
{
	VkExportSemaphoreCreateInfo export = {
		STYPE(EXPORT_SEMAPHORE_CREATE_INFO), .handleTypes = SEMAPHORE_FILE,
	};
	VkSemaphoreTypeCreateInfo kind = {
		STYPE(SEMAPHORE_TYPE_CREATE_INFO), .semaphoreType = type,
		.pNext = type == VK_SEMAPHORE_TYPE_BINARY ? &export : NULL,
	};
	VkSemaphoreCreateInfo info = { STYPE(SEMAPHORE_CREATE_INFO), .pNext = &kind };
	VkSemaphore semaphore;

	VK(vkCreateSemaphore(gpu->device, &info, NULL, &semaphore));
	return semaphore;
}

int gpu_export_memory(const struct gpu *gpu, VkDeviceMemory memory)
{
	VkMemoryGetFdInfoKHR info = {
		STYPE(MEMORY_GET_FD_INFO_KHR), .memory = memory, .handleType = DMA_BUF,
	};
	int fd;

	VK(DEVICE_CALL(gpu, vkGetMemoryFdKHR)(gpu->device, &info, &fd));
	return fd;
}

int gpu_export_fence(const struct gpu *gpu, VkFence fence)
{
	VkFenceGetFdInfoKHR info = {
		STYPE(FENCE_GET_FD_INFO_KHR), .fence = fence, .handleType = FENCE_FILE,
	};
	int fd;

	VK(DEVICE_CALL(gpu, vkGetFenceFdKHR)(gpu->device, &info, &fd));
	return fd;
}

int gpu_export_semaphore(const struct gpu *gpu, VkSemaphore semaphore)
{
	VkSemaphoreGetFdInfoKHR info = {
		STYPE(SEMAPHORE_GET_FD_INFO_KHR), .semaphore = semaphore,
		.handleType = SEMAPHORE_FILE,
	};
	int fd;

	VK(DEVICE_CALL(gpu, vkGetSemaphoreFdKHR)(gpu->device, &info, &fd));
	return fd;
}

VkFence gpu_import_fence(const struct gpu *gpu, int sync_file)
{
	VkImportFenceFdInfoKHR info = {
		STYPE(IMPORT_FENCE_FD_INFO_KHR), .fence = gpu_fence(gpu),
		.flags = VK_FENCE_IMPORT_TEMPORARY_BIT, .handleType = FENCE_FILE, .fd = sync_file,
	};

	VK(DEVICE_CALL(gpu, vkImportFenceFdKHR)(gpu->device, &info));
	return info.fence;
}

VkSemaphore gpu_import_semaphore(const struct gpu *gpu, int sync_file)
{
	VkImportSemaphoreFdInfoKHR info = {
		STYPE(IMPORT_SEMAPHORE_FD_INFO_KHR),
		.semaphore = gpu_semaphore(gpu, VK_SEMAPHORE_TYPE_BINARY),
		.flags = VK_SEMAPHORE_IMPORT_TEMPORARY_BIT, .handleType = SEMAPHORE_FILE,
		.fd = sync_file,
	};

	VK(DEVICE_CALL(gpu, vkImportSemaphoreFdKHR)(gpu->device, &info));
	return info.semaphore;
}

VkCommandBuffer gpu_record(const struct gpu *gpu)
{
	VkCommandBufferAllocateInfo info = {
		STYPE(COMMAND_BUFFER_ALLOCATE_INFO), .commandPool = gpu->pool,
		.commandBufferCount = 1,
	};
	VkCommandBufferBeginInfo begin = {
		STYPE(COMMAND_BUFFER_BEGIN_INFO),
		.flags = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT,
	};
	VkCommandBuffer commands;

	VK(vkAllocateCommandBuffers(gpu->device, &info, &commands));
	VK(vkBeginCommandBuffer(commands, &begin));
	return commands;
}

void gpu_barrier(VkCommandBuffer commands)
{
	VkMemoryBarrier all = {
		STYPE(MEMORY_BARRIER), .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
		.dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
	};

	vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT,
			     VK_PIPELINE_STAGE_TRANSFER_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0,
			     1, &all, 0, NULL, 0, NULL);
}

/* With @clock, between its two timestamps. */
static VkCommandBuffer record_fills(const struct gpu *gpu, VkBuffer buffer, int fills,
				    VkQueryPool clock)
{
	VkCommandBuffer commands = gpu_record(gpu);

	if (clock) {
		vkCmdResetQueryPool(commands, clock, 0, 2);
		vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, clock, 0);
	}
	for (int i = 0; i < fills; i++) {
		vkCmdFillBuffer(commands, buffer, 0, VK_WHOLE_SIZE, 0x12345 + i);
		gpu_barrier(commands);
	}
	if (clock)
		vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, clock, 1);
	return commands;
}

/* In microseconds; the least of some tries, since the host may have other work. */
static double time_fills(const struct gpu *gpu, VkBuffer buffer, int fills)
{
	VkQueryPoolCreateInfo info = {
		STYPE(QUERY_POOL_CREATE_INFO), .queryType = VK_QUERY_TYPE_TIMESTAMP,
		.queryCount = 2,
	};
	VkPhysicalDeviceProperties properties;
	uint64_t ticks[2], least = UINT64_MAX;
	VkQueryPool clock;

	VK(vkCreateQueryPool(gpu->device, &info, NULL, &clock));
	for (int i = 0; i < 5; i++) {
		VK(gpu_submit(gpu, (struct work){
			.commands = record_fills(gpu, buffer, fills, clock),
		}));
		VK(vkQueueWaitIdle(gpu->queue));
		VK(vkGetQueryPoolResults(gpu->device, clock, 0, 2, sizeof(ticks), ticks,
					 sizeof(*ticks),
					 VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT));
		least = MIN(least, ticks[1] - ticks[0]);
	}
	vkGetPhysicalDeviceProperties(gpu->physical, &properties);
	return least * properties.limits.timestampPeriod / 1e3;
}

struct job gpu_job(const struct gpu *gpu, double microseconds)
{
	VkBufferCreateInfo info = {
		STYPE(BUFFER_CREATE_INFO), .size = FILL_SIZE,
		.usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT,
	};
	VkMemoryAllocateInfo allocation = { STYPE(MEMORY_ALLOCATE_INFO) };
	VkMemoryRequirements needs;
	VkDeviceMemory memory;
	VkBuffer buffer;
	struct job job;
	int fills;

	VK(vkCreateBuffer(gpu->device, &info, NULL, &buffer));
	vkGetBufferMemoryRequirements(gpu->device, buffer, &needs);
	allocation.allocationSize = needs.size;
	/* A GPU fills its own memory so fast that it would take thousands of commands. */
	allocation.memoryTypeIndex = mappable_type(gpu, needs.memoryTypeBits);
	VK(vkAllocateMemory(gpu->device, &allocation, NULL, &memory));
	VK(vkBindBufferMemory(gpu->device, buffer, memory, 0));

	fills = 1 + microseconds * TRIAL_FILLS / time_fills(gpu, buffer, TRIAL_FILLS);
	job.microseconds = time_fills(gpu, buffer, fills);
	job.commands = record_fills(gpu, buffer, fills, VK_NULL_HANDLE);
	VK(vkEndCommandBuffer(job.commands));
	return job;
}

VkResult gpu_submit(const struct gpu *gpu, struct work work)
{
	VkPipelineStageFlags stage = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
	uint32_t num_waits = !!work.wait, num_signals = !!work.signals[0] + !!work.signals[1];
	VkTimelineSemaphoreSubmitInfo values = {
		STYPE(TIMELINE_SEMAPHORE_SUBMIT_INFO),
		.waitSemaphoreValueCount = num_waits, .pWaitSemaphoreValues = &work.wait_value,
		.signalSemaphoreValueCount = num_signals,
		.pSignalSemaphoreValues = (uint64_t[]){ work.signal_value, work.signal_value },
	};
	VkSubmitInfo info = {
		STYPE(SUBMIT_INFO), .pNext = &values,
		.waitSemaphoreCount = num_waits, .pWaitSemaphores = &work.wait,
		.pWaitDstStageMask = &stage,
		.commandBufferCount = work.commands || work.job,
		.pCommandBuffers = work.job ? &work.job->commands : &work.commands,
		.signalSemaphoreCount = num_signals, .pSignalSemaphores = work.signals,
	};
	VkResult result = work.commands ? vkEndCommandBuffer(work.commands) : VK_SUCCESS;

	return result ?: vkQueueSubmit(gpu->queue, 1, &info, work.fence);
}

VkResult gpu_wait_fence(const struct gpu *gpu, VkFence fence)
{
	return vkWaitForFences(gpu->device, 1, &fence, VK_TRUE, UINT64_MAX);
}

VkResult gpu_wait_timeline(const struct gpu *gpu, VkSemaphore timeline, uint64_t value)
{
	VkSemaphoreWaitInfo info = {
		STYPE(SEMAPHORE_WAIT_INFO), .semaphoreCount = 1, .pSemaphores = &timeline,
		.pValues = &value,
	};

	return vkWaitSemaphores(gpu->device, &info, UINT64_MAX);
}

long count_sleeps(void)
{
	struct rusage usage;

	MUST(getrusage(RUSAGE_THREAD, &usage));
	return usage.ru_nvcsw;
}
