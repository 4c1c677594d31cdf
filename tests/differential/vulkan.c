// SPDX-License-Identifier: GPL-2.0-only
/* The job waits for a timeline semaphore, which costs the host no time. */
#include <vulkan/vulkan.h>

#include "buffers.h"
#include "vulkan.h"

#define VK(call)	igt_assert((call) == VK_SUCCESS)
#define MAX_FILES	64
/* Venus gives its first queue this ring. */
#define QUEUE_RING	1

static VkDevice device;
static VkQueue queue;
static VkSemaphore semaphore;

static void create_device(void)
{
	VkInstanceCreateInfo instance_info = {
		.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
		.pApplicationInfo = &(VkApplicationInfo) {
			.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
			.apiVersion = VK_API_VERSION_1_2,
		},
	};
	VkDeviceCreateInfo device_info = {
		.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
		.pNext = &(VkPhysicalDeviceVulkan12Features) {
			.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
			.timelineSemaphore = VK_TRUE,
		},
		.queueCreateInfoCount = 1,
		.pQueueCreateInfos = &(VkDeviceQueueCreateInfo) {
			.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
			.queueCount = 1,
			.pQueuePriorities = &(float){ 1 },
		},
	};
	VkPhysicalDevice gpu;
	VkInstance instance;
	uint32_t count = 1;

	do_or_die(setenv("VK_DRIVER_FILES", "/usr/share/vulkan/icd.d/virtio_icd.json", 1));
	VK(vkCreateInstance(&instance_info, NULL, &instance));
	VK(vkEnumeratePhysicalDevices(instance, &count, &gpu));
	igt_assert(count == 1);
	VK(vkCreateDevice(gpu, &device_info, NULL, &device));
	vkGetDeviceQueue(device, 0, 0, &queue);
}

/*
 * Venus exports a sync file only if the host's driver can. To need no such host,
 * this makes Venus's call for it, on the only file here that has that ring.
 */
static int fence_queue(void)
{
	struct drm_virtgpu_execbuffer job = {
		.flags = VIRTGPU_EXECBUF_RING_IDX | VIRTGPU_EXECBUF_FENCE_FD_OUT,
		.ring_idx = QUEUE_RING,
	};

	for (int fd = 0;; fd++) {
		igt_assert_f(fd < MAX_FILES, "no file has a Venus context\n");
		if (drmGetNodeTypeFromFd(fd) == DRM_NODE_RENDER &&
		    !drmIoctl(fd, DRM_IOCTL_VIRTGPU_EXECBUFFER, &job))
			return job.fence_fd;
	}
}

int vulkan_job_start(void)
{
	VkSemaphoreCreateInfo semaphore_info = {
		.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO,
		.pNext = &(VkSemaphoreTypeCreateInfo) {
			.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
			.semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE,
		},
	};
	VkSubmitInfo submit = {
		.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
		.pNext = &(VkTimelineSemaphoreSubmitInfo) {
			.sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
			.waitSemaphoreValueCount = 1,
			.pWaitSemaphoreValues = &(uint64_t){ 1 },
		},
		.waitSemaphoreCount = 1,
		.pWaitSemaphores = &semaphore,
		.pWaitDstStageMask = &(VkPipelineStageFlags) { VK_PIPELINE_STAGE_ALL_COMMANDS_BIT },
	};
	int fence;

	/* Or else the submit could reach the host after the fence. */
	do_or_die(setenv("VN_PERF", "no_async_queue_submit", 1));
	create_device();
	VK(vkCreateSemaphore(device, &semaphore_info, NULL, &semaphore));
	VK(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE));
	fence = fence_queue();
	igt_assert(!is_readable(fence, 200));
	return fence;
}

void vulkan_job_end(void)
{
	VkSemaphoreSignalInfo signal = {
		.sType = VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO,
		.semaphore = semaphore,
		.value = 1,
	};

	VK(vkSignalSemaphore(device, &signal));
	VK(vkQueueWaitIdle(queue));
}
