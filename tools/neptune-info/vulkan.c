// SPDX-License-Identifier: GPL-2.0-only
/*
 * The few parts of Vulkan's ABI that are needed are declared here, so that installing
 * the kernel driver needs neither Vulkan's headers nor its loader.
 */
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "vulkan.h"

#define VENUS_NAME	"Virtio-GPU Venus"
#define VULKAN_1_3	(1 << 22 | 3 << 12)
#define TRANSFER_DST	0x2
#define HANDLE_DMA_BUF	0x200
#define EXPORTABLE	0x2
#define NAME_SIZE	256
#define MAX_DEVICES	16
#define MAX_EXTENSIONS	1024
#define PATIENCE_S	60

struct application_info {
	enum { APPLICATION_INFO = 0 } type;
	const void *next;
	const char *name;
	uint32_t version;
	const char *engine;
	uint32_t engine_version;
	uint32_t api_version;
};

struct instance_info {
	enum { INSTANCE_INFO = 1 } type;
	const void *next;
	uint32_t flags;
	const struct application_info *application;
	uint32_t num_layers;
	const char * const *layers;
	uint32_t num_extensions;
	const char * const *extensions;
};

struct device_properties {
	uint32_t api_version;
	uint32_t ids[4];
	char name[NAME_SIZE];
	uint64_t rest[128];	/* more than the limits that follow need */
};

struct extension {
	char name[NAME_SIZE];
	uint32_t version;
};

struct sharing_info {
	enum { SHARING_INFO = 1000071002 } type;
	const void *next;
	uint32_t flags;
	uint32_t usage;
	uint32_t handle_type;
};

struct sharing_properties {
	enum { SHARING_PROPERTIES = 1000071003 } type;
	void *next;
	uint32_t features;
	uint32_t handle_types[2];
};

/* A negative result is an error. */
struct loader {
	int (*create_instance)(const struct instance_info *info, void *allocator, void **instance);
	int (*list_devices)(void *instance, uint32_t *count, void **devices);
	void (*get_properties)(void *device, struct device_properties *properties);
	int (*list_extensions)(void *device, const char *layer, uint32_t *count,
			       struct extension *extensions);
	void (*get_sharing)(void *device, const struct sharing_info *info,
			    struct sharing_properties *properties);
};

static bool load(struct loader *vk)
{
	void *library = dlopen("libvulkan.so.1", RTLD_NOW);

	if (!library)
		return false;
	vk->create_instance = dlsym(library, "vkCreateInstance");
	vk->list_devices = dlsym(library, "vkEnumeratePhysicalDevices");
	vk->get_properties = dlsym(library, "vkGetPhysicalDeviceProperties");
	vk->list_extensions = dlsym(library, "vkEnumerateDeviceExtensionProperties");
	vk->get_sharing = dlsym(library, "vkGetPhysicalDeviceExternalBufferProperties");
	return vk->create_instance && vk->list_devices && vk->get_properties &&
	       vk->list_extensions && vk->get_sharing;
}

/* A driver that can only import dma-bufs lists their extension too. */
static bool exports_dma_bufs(const struct loader *vk, void *device)
{
	const struct sharing_info info = {
		.type = SHARING_INFO,
		.usage = TRANSFER_DST,
		.handle_type = HANDLE_DMA_BUF,
	};
	struct sharing_properties properties = { .type = SHARING_PROPERTIES };

	vk->get_sharing(device, &info, &properties);
	return properties.features & EXPORTABLE;
}

static struct venus_device describe(const struct loader *vk, void *device)
{
	static struct extension extensions[MAX_EXTENSIONS];
	struct device_properties properties;
	struct venus_device venus = {};
	uint32_t count = MAX_EXTENSIONS;

	vk->get_properties(device, &properties);
	if (strncmp(properties.name, VENUS_NAME, strlen(VENUS_NAME)) ||
	    vk->list_extensions(device, NULL, &count, extensions) < 0)
		return venus;

	venus.found = true;
	venus.major = properties.api_version >> 22 & 0x7f;
	venus.minor = properties.api_version >> 12 & 0x3ff;
	for (uint32_t i = 0; i < count; i++) {
		const char *name = extensions[i].name;

		venus.swapchain |= !strcmp(name, "VK_KHR_swapchain");
		venus.robustness2 |= !strcmp(name, "VK_EXT_robustness2");
		venus.transform_feedback |= !strcmp(name, "VK_EXT_transform_feedback");
		if (!strcmp(name, "VK_EXT_external_memory_dma_buf"))
			venus.dma_buf = exports_dma_bufs(vk, device);
	}
	return venus;
}

/* The instance ends with the process. */
static struct venus_device ask(void)
{
	const struct application_info application = {
		.type = APPLICATION_INFO,
		.name = "neptune-info",
		.api_version = VULKAN_1_3,
	};
	const struct instance_info info = { .type = INSTANCE_INFO, .application = &application };
	void *instance, *devices[MAX_DEVICES];
	struct venus_device venus = {};
	uint32_t count = MAX_DEVICES;
	struct loader vk;

	if (!load(&vk) || vk.create_instance(&info, NULL, &instance) < 0 ||
	    vk.list_devices(instance, &count, devices) < 0)
		return venus;
	for (uint32_t i = 0; i < count && !venus.found; i++)
		venus = describe(&vk, devices[i]);
	return venus;
}

/* In a child: Venus aborts or hangs if the host's side fails, and layers may print. */
struct venus_device vulkan_find_venus(void)
{
	struct venus_device venus = {};
	int ends[2];
	pid_t child;

	if (pipe(ends))
		return venus;
	child = fork();
	if (!child) {
		alarm(PATIENCE_S);
		dup2(STDERR_FILENO, STDOUT_FILENO);
		venus = ask();
		_exit(write(ends[1], &venus, sizeof(venus)) != sizeof(venus));
	}

	close(ends[1]);
	if (read(ends[0], &venus, sizeof(venus)) != sizeof(venus))
		venus = (struct venus_device){};
	close(ends[0]);
	if (child > 0)
		waitpid(child, NULL, 0);
	return venus;
}
