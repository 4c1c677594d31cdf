// SPDX-License-Identifier: GPL-2.0-only
/* What the host's EGL and Vulkan drivers can share. */
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <stdio.h>
#include <string.h>
#include <vulkan/vulkan.h>

#include "check.h"

#define MAX_DEVICES	16
#define FIX_SHARING	"use Mesa's driver for the GPU; NVIDIA's needs nvidia-drm.modeset=1"

void check_egl(void)
{
	EGLDisplay display;
	const char *extensions;

	display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, NULL);
	if (!check(eglInitialize(display, NULL, NULL), NEED_GL,
		   "sudo apt-get install libegl-mesa0 libgl1-mesa-dri", "EGL"))
		return;

	extensions = eglQueryString(display, EGL_EXTENSIONS);
	check(strstr(extensions, "EGL_EXT_image_dma_buf_import_modifiers"), NEED_ZERO_COPY,
	      FIX_SHARING, "dma-bufs with modifiers in EGL");
	eglTerminate(display);
}

/* A driver that can only import dma-bufs lists their extension too. */
static bool exports_dma_bufs(VkPhysicalDevice device)
{
	const VkPhysicalDeviceExternalBufferInfo info = {
		.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_BUFFER_INFO,
		.usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT,
		.handleType = VK_EXTERNAL_MEMORY_HANDLE_TYPE_DMA_BUF_BIT_EXT,
	};
	VkExternalBufferProperties buffer = {
		.sType = VK_STRUCTURE_TYPE_EXTERNAL_BUFFER_PROPERTIES,
	};

	vkGetPhysicalDeviceExternalBufferProperties(device, &info, &buffer);
	return buffer.externalMemoryProperties.externalMemoryFeatures &
	       VK_EXTERNAL_MEMORY_FEATURE_EXPORTABLE_BIT;
}

/* Venus has swapchains only if a fence can become a sync file, and that a semaphore. */
static bool shares_sync_files(VkPhysicalDevice device)
{
	const VkPhysicalDeviceExternalFenceInfo fence_info = {
		.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_FENCE_INFO,
		.handleType = VK_EXTERNAL_FENCE_HANDLE_TYPE_SYNC_FD_BIT,
	};
	const VkPhysicalDeviceExternalSemaphoreInfo semaphore_info = {
		.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_SEMAPHORE_INFO,
		.handleType = VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_SYNC_FD_BIT,
	};
	VkExternalFenceProperties fence = { .sType = VK_STRUCTURE_TYPE_EXTERNAL_FENCE_PROPERTIES };
	VkExternalSemaphoreProperties semaphore = {
		.sType = VK_STRUCTURE_TYPE_EXTERNAL_SEMAPHORE_PROPERTIES,
	};

	vkGetPhysicalDeviceExternalFenceProperties(device, &fence_info, &fence);
	vkGetPhysicalDeviceExternalSemaphoreProperties(device, &semaphore_info, &semaphore);
	return (fence.externalFenceFeatures & VK_EXTERNAL_FENCE_FEATURE_EXPORTABLE_BIT) &&
	       (semaphore.externalSemaphoreFeatures & VK_EXTERNAL_SEMAPHORE_FEATURE_IMPORTABLE_BIT);
}

/* The first GPU, or else the first software renderer. */
static VkPhysicalDevice choose_device(VkInstance instance, VkPhysicalDeviceProperties *properties)
{
	VkPhysicalDevice devices[MAX_DEVICES];
	uint32_t count = MAX_DEVICES;

	if (vkEnumeratePhysicalDevices(instance, &count, devices) < 0 || !count)
		return NULL;

	for (uint32_t i = 0; i < count; i++) {
		vkGetPhysicalDeviceProperties(devices[i], properties);
		if (properties->deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU)
			return devices[i];
	}
	vkGetPhysicalDeviceProperties(devices[0], properties);
	return devices[0];
}

static void check_vulkan_device(VkPhysicalDevice device, const VkPhysicalDeviceProperties *it)
{
	bool software = it->deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;

	if (!check(it->apiVersion >= VK_API_VERSION_1_3, NEED_VENUS,
		   "DXVK needs Vulkan 1.3: upgrade the GPU's driver", "Vulkan %u.%u on %s",
		   VK_API_VERSION_MAJOR(it->apiVersion), VK_API_VERSION_MINOR(it->apiVersion),
		   it->deviceName))
		return;

	check(!software, NEED_NOTHING,
	      "games would be drawn by the CPU; install the Vulkan driver of the host's GPU",
	      "%s for Vulkan", software ? "no GPU" : "a GPU");
	check(exports_dma_bufs(device), NEED_ZERO_COPY, FIX_SHARING, "dma-bufs from Vulkan");
	check(shares_sync_files(device), NEED_VENUS, FIX_SHARING, "sync files in Vulkan");
}

void check_vulkan(void)
{
	const VkApplicationInfo application = {
		.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
		.apiVersion = VK_API_VERSION_1_3,
	};
	const VkInstanceCreateInfo info = {
		.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
		.pApplicationInfo = &application,
	};
	VkPhysicalDeviceProperties properties;
	VkPhysicalDevice device = NULL;
	VkInstance instance = NULL;

	if (vkCreateInstance(&info, NULL, &instance) == VK_SUCCESS)
		device = choose_device(instance, &properties);
	if (device)
		check_vulkan_device(device, &properties);
	else
		check(false, NEED_VENUS, "sudo apt-get install mesa-vulkan-drivers", "Vulkan");
	vkDestroyInstance(instance, NULL);
}
