/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef LAYER_H
#define LAYER_H

#include <vulkan/vk_layer.h>

struct hook {
	const char *name;
	void *function;
};

#define HOOK(name, function)	{ #name, function }
/* The next layer's function. All devices of a process are taken to have one driver. */
#define NEXT(name)		((PFN_##name)next_device_function(device, #name))

/* A layer defines this list, which ends with an empty entry. */
extern const struct hook layer_hooks[];
/* And the version of Vulkan whose functions it calls. */
extern const uint32_t layer_api_version;

/* The device that was made last. */
extern VkDevice device;
extern PFN_vkGetDeviceProcAddr next_device_function;

#endif
