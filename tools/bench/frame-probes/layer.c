// SPDX-License-Identifier: GPL-2.0-only
/* What the Vulkan loader asks of any layer. */
#include <string.h>
#include <sys/param.h>

#include "layer.h"

VkDevice device;
PFN_vkGetDeviceProcAddr next_device_function;
static PFN_vkGetInstanceProcAddr next_instance_function;
static VkInstance instance;

/* The loader's structures for an instance and for a device start alike. */
static void *find_link(const void *create_info, VkStructureType type)
{
	const VkLayerDeviceCreateInfo *link = create_info;

	while (link->sType != type || link->function != VK_LAYER_LINK_INFO)
		link = link->pNext;
	return (void *)link;
}

static VkResult create_instance(const VkInstanceCreateInfo *info,
				const VkAllocationCallbacks *allocator, VkInstance *out)
{
	VkLayerInstanceCreateInfo *link =
		find_link(info, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
	VkApplicationInfo application = *info->pApplicationInfo;
	VkInstanceCreateInfo raised = *info;
	PFN_vkCreateInstance create;
	VkResult result;

	application.apiVersion = MAX(application.apiVersion, layer_api_version);
	raised.pApplicationInfo = &application;
	next_instance_function = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
	link->u.pLayerInfo = link->u.pLayerInfo->pNext;
	create = (PFN_vkCreateInstance)next_instance_function(NULL, "vkCreateInstance");
	result = create(&raised, allocator, out);
	instance = *out;
	return result;
}

static VkResult create_device(VkPhysicalDevice gpu, const VkDeviceCreateInfo *info,
			      const VkAllocationCallbacks *allocator, VkDevice *out)
{
	VkLayerDeviceCreateInfo *link =
		find_link(info, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
	PFN_vkCreateDevice create;
	VkResult result;

	next_device_function = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
	link->u.pLayerInfo = link->u.pLayerInfo->pNext;
	create = (PFN_vkCreateDevice)next_instance_function(instance, "vkCreateDevice");
	result = create(gpu, info, allocator, out);
	device = *out;
	return result;
}

static PFN_vkVoidFunction find_hook(const struct hook *hook, const char *name)
{
	while (hook->name && strcmp(hook->name, name))
		hook++;
	return hook->function;
}

PFN_vkVoidFunction vkGetDeviceProcAddr(VkDevice asker, const char *name)
{
	PFN_vkVoidFunction next = next_device_function(asker, name);

	if (!strcmp(name, __func__))
		return (PFN_vkVoidFunction)vkGetDeviceProcAddr;
	return next ? find_hook(layer_hooks, name) ?: next : NULL;
}

PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance asker, const char *name)
{
	static const struct hook hooks[] = {
		HOOK(vkCreateInstance, create_instance),
		HOOK(vkCreateDevice, create_device),
		HOOK(vkGetInstanceProcAddr, vkGetInstanceProcAddr),
		{}
	};

	return find_hook(hooks, name) ?: next_instance_function(asker, name);
}
