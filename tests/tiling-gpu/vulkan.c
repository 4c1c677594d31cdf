// SPDX-License-Identifier: GPL-2.0-only
/*
 * The GPU's Vulkan driver, which wraps lavapipe. A tiled image is one of lavapipe's in memory
 * of its own, and a buffer in the memory that the program binds. The barrier that hands it to
 * another driver copies the pixels into the tiles, and the one that takes it copies them back.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <vulkan/vk_icd.h>

#include "switches.h"
#include "tiles.h"

#define NVIDIA_VENDOR	0x10de
#define ALIGNMENT	4096
#define WRITABLE	(VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_STORAGE_BIT | \
			 VK_IMAGE_USAGE_TRANSFER_DST_BIT)

#define HOOKS(X) \
	X(BindImageMemory) X(BindImageMemory2) X(CmdPipelineBarrier) X(CmdPipelineBarrier2) \
	X(CreateImage) X(DestroyImage) X(GetDeviceProcAddr) \
	X(GetImageDrmFormatModifierPropertiesEXT) X(GetImageMemoryRequirements) \
	X(GetImageMemoryRequirements2) X(GetImageSubresourceLayout) \
	X(GetPhysicalDeviceFormatProperties2) X(GetPhysicalDeviceImageFormatProperties2) \
	X(GetPhysicalDeviceProperties) X(GetPhysicalDeviceProperties2)

#define DECLARE(name)	static PFN_vk##name lavapipe_##name;
HOOKS(DECLARE)

#define LAVAPIPE(device, name)	((PFN_vk##name)lavapipe_GetDeviceProcAddr(device, "vk" #name))
#define FIND(chain, type)	find_in_chain(chain, VK_STRUCTURE_TYPE_##type)

struct image {
	LIST_ENTRY(image) link;
	VkDevice device;
	VkImage handle;
	VkDeviceMemory own_memory;
	VkBuffer tiles;
	struct layout layout;
	bool writable;
};

/* Guards the list. Vulkan has the program guard each image. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, image) images;

static void *find_in_chain(const void *chain, VkStructureType type)
{
	VkBaseOutStructure *next = (void *)chain;

	while (next && next->sType != type)
		next = next->pNext;
	return next;
}

static struct image *find_image(VkImage handle)
{
	struct image *image;

	pthread_mutex_lock(&lock);
	LIST_FOREACH(image, &images, link)
		if (image->handle == handle)
			break;
	pthread_mutex_unlock(&lock);
	return image;
}

static bool can_be_tiled(VkFormat format)
{
	switch (format) {
	case VK_FORMAT_B8G8R8A8_UNORM:
	case VK_FORMAT_B8G8R8A8_SRGB:
	case VK_FORMAT_R8G8B8A8_UNORM:
	case VK_FORMAT_R8G8B8A8_SRGB:
	case VK_FORMAT_A2R10G10B10_UNORM_PACK32:
	case VK_FORMAT_A2B10G10R10_UNORM_PACK32:
		return true;
	default:
		return false;
	}
}

static void GetPhysicalDeviceProperties(VkPhysicalDevice gpu, VkPhysicalDeviceProperties *out)
{
	lavapipe_GetPhysicalDeviceProperties(gpu, out);
	if (switch_is_on(NVIDIA))
		out->vendorID = NVIDIA_VENDOR;
}

static void GetPhysicalDeviceProperties2(VkPhysicalDevice gpu, VkPhysicalDeviceProperties2 *out)
{
	lavapipe_GetPhysicalDeviceProperties2(gpu, out);
	if (switch_is_on(NVIDIA))
		out->properties.vendorID = NVIDIA_VENDOR;
}

/* lavapipe has filled in the first entry of either kind of list, with LINEAR. */
#define ADD_MODIFIERS(list, room) do {							\
	typeof((list)->pDrmFormatModifierProperties) entries =				\
		(list)->pDrmFormatModifierProperties;					\
	uint32_t count = entries && (room) < ARRAY_SIZE(gpu_modifiers) ?		\
			 (room) : ARRAY_SIZE(gpu_modifiers);				\
											\
	(list)->drmFormatModifierCount = count;						\
	for (uint32_t i = 0; entries && i < count; i++) {				\
		entries[i] = entries[0];						\
		entries[i].drmFormatModifier = gpu_modifiers[i];			\
		entries[i].drmFormatModifierPlaneCount = count_planes(gpu_modifiers[i]); \
	}										\
} while (0)

static void GetPhysicalDeviceFormatProperties2(VkPhysicalDevice gpu, VkFormat format,
					       VkFormatProperties2 *out)
{
	VkDrmFormatModifierPropertiesListEXT *list;
	VkDrmFormatModifierPropertiesList2EXT *list2;
	uint32_t room, room2;

	list = FIND(out, DRM_FORMAT_MODIFIER_PROPERTIES_LIST_EXT);
	list2 = FIND(out, DRM_FORMAT_MODIFIER_PROPERTIES_LIST_2_EXT);
	room = list ? list->drmFormatModifierCount : 0;
	room2 = list2 ? list2->drmFormatModifierCount : 0;

	lavapipe_GetPhysicalDeviceFormatProperties2(gpu, format, out);
	if (list && can_be_tiled(format))
		ADD_MODIFIERS(list, room);
	if (list2 && can_be_tiled(format))
		ADD_MODIFIERS(list2, room2);
}

static bool can_have(VkFormat format, VkImageUsageFlags usage, uint64_t modifier)
{
	if (modifier != DRM_FORMAT_MOD_LINEAR)
		return is_tiled(modifier) && can_be_tiled(format);
	return !(usage & VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT) || !switch_is_on(NVIDIA);
}

static VkResult GetPhysicalDeviceImageFormatProperties2(VkPhysicalDevice gpu,
							const VkPhysicalDeviceImageFormatInfo2 *ask,
							VkImageFormatProperties2 *out)
{
	const VkPhysicalDeviceImageDrmFormatModifierInfoEXT *modifier =
		FIND(ask, PHYSICAL_DEVICE_IMAGE_DRM_FORMAT_MODIFIER_INFO_EXT);

	if (modifier && !can_have(ask->format, ask->usage, modifier->drmFormatModifier))
		return VK_ERROR_FORMAT_NOT_SUPPORTED;
	return lavapipe_GetPhysicalDeviceImageFormatProperties2(gpu, ask, out);
}

static struct layout choose_layout(const VkImageCreateInfo *info)
{
	const VkImageDrmFormatModifierExplicitCreateInfoEXT *given =
		FIND(info, IMAGE_DRM_FORMAT_MODIFIER_EXPLICIT_CREATE_INFO_EXT);
	const VkImageDrmFormatModifierListCreateInfoEXT *list =
		FIND(info, IMAGE_DRM_FORMAT_MODIFIER_LIST_CREATE_INFO_EXT);
	struct layout layout;

	if (list)
		return lay_out(best_modifier(list->pDrmFormatModifiers,
					     list->drmFormatModifierCount),
			       info->extent.width, info->extent.height);

	layout = lay_out(given->drmFormatModifier, info->extent.width, info->extent.height);
	layout.planes = given->drmFormatModifierPlaneCount;
	for (uint32_t i = 0; i < layout.planes && i < ARRAY_SIZE(layout.pitches); i++) {
		layout.pitches[i] = given->pPlaneLayouts[i].rowPitch;
		layout.offsets[i] = given->pPlaneLayouts[i].offset;
	}
	return layout;
}

static VkImage create_tiled(VkDevice device, VkImageCreateInfo info, struct layout layout)
{
	VkMemoryAllocateInfo memory = { .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO };
	VkBufferCreateInfo buffer = {
		.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
		.size = layout_size(&layout),
		.usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT,
	};
	struct image *image = calloc(1, sizeof(*image));
	VkMemoryRequirements needs;

	EXPECT(image);
	image->device = device;
	image->layout = layout;
	image->writable = info.usage & WRITABLE;

	info.pNext = NULL;
	info.tiling = VK_IMAGE_TILING_OPTIMAL;
	info.usage |= VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
	EXPECT(!lavapipe_CreateImage(device, &info, NULL, &image->handle));
	LAVAPIPE(device, GetImageMemoryRequirements)(device, image->handle, &needs);
	memory.allocationSize = needs.size;
	EXPECT(!LAVAPIPE(device, AllocateMemory)(device, &memory, NULL, &image->own_memory));
	EXPECT(!LAVAPIPE(device, BindImageMemory)(device, image->handle, image->own_memory, 0));
	EXPECT(!LAVAPIPE(device, CreateBuffer)(device, &buffer, NULL, &image->tiles));

	pthread_mutex_lock(&lock);
	LIST_INSERT_HEAD(&images, image, link);
	pthread_mutex_unlock(&lock);
	return image->handle;
}

static VkResult CreateImage(VkDevice device, const VkImageCreateInfo *info,
			    const VkAllocationCallbacks *allocator, VkImage *out)
{
	struct layout layout;

	if (info->tiling != VK_IMAGE_TILING_DRM_FORMAT_MODIFIER_EXT)
		return lavapipe_CreateImage(device, info, allocator, out);

	layout = choose_layout(info);
	if (!can_have(info->format, info->usage, layout.modifier) ||
	    (is_tiled(layout.modifier) && !layout_size(&layout)))
		return VK_ERROR_INVALID_DRM_FORMAT_MODIFIER_PLANE_LAYOUT_EXT;
	if (!is_tiled(layout.modifier))
		return lavapipe_CreateImage(device, info, allocator, out);

	*out = create_tiled(device, *info, layout);
	return VK_SUCCESS;
}

static void DestroyImage(VkDevice device, VkImage handle, const VkAllocationCallbacks *allocator)
{
	struct image *image = find_image(handle);

	if (image) {
		pthread_mutex_lock(&lock);
		LIST_REMOVE(image, link);
		pthread_mutex_unlock(&lock);
		LAVAPIPE(device, DestroyBuffer)(device, image->tiles, NULL);
		LAVAPIPE(device, FreeMemory)(device, image->own_memory, NULL);
		free(image);
	}
	lavapipe_DestroyImage(device, handle, allocator);
}

static void ask_for_tiles(VkImage handle, VkMemoryRequirements *out)
{
	const struct image *image = find_image(handle);

	if (image) {
		out->size = layout_size(&image->layout);
		out->alignment = ALIGNMENT;
	}
}

static void GetImageMemoryRequirements(VkDevice device, VkImage handle, VkMemoryRequirements *out)
{
	lavapipe_GetImageMemoryRequirements(device, handle, out);
	ask_for_tiles(handle, out);
}

static void GetImageMemoryRequirements2(VkDevice device, const VkImageMemoryRequirementsInfo2 *info,
					VkMemoryRequirements2 *out)
{
	lavapipe_GetImageMemoryRequirements2(device, info, out);
	ask_for_tiles(info->image, &out->memoryRequirements);
}

static VkResult BindImageMemory(VkDevice device, VkImage handle, VkDeviceMemory memory,
				VkDeviceSize offset)
{
	const struct image *image = find_image(handle);

	if (image)
		return LAVAPIPE(device, BindBufferMemory)(device, image->tiles, memory, offset);
	return LAVAPIPE(device, BindImageMemory)(device, handle, memory, offset);
}

static VkResult BindImageMemory2(VkDevice device, uint32_t count, const VkBindImageMemoryInfo *info)
{
	VkResult result = VK_SUCCESS;

	for (; count-- && !result; info++)
		result = find_image(info->image) ?
			 BindImageMemory(device, info->image, info->memory, info->memoryOffset) :
			 lavapipe_BindImageMemory2(device, 1, info);
	return result;
}

static VkResult GetImageDrmFormatModifierPropertiesEXT(VkDevice device, VkImage handle,
						       VkImageDrmFormatModifierPropertiesEXT *out)
{
	const struct image *image = find_image(handle);

	if (!image)
		return lavapipe_GetImageDrmFormatModifierPropertiesEXT(device, handle, out);

	out->drmFormatModifier = image->layout.modifier;
	return VK_SUCCESS;
}

static void GetImageSubresourceLayout(VkDevice device, VkImage handle,
				      const VkImageSubresource *part, VkSubresourceLayout *out)
{
	int plane = part->aspectMask == VK_IMAGE_ASPECT_MEMORY_PLANE_1_BIT_EXT;
	const struct image *image = find_image(handle);

	if (!image) {
		lavapipe_GetImageSubresourceLayout(device, handle, part, out);
		return;
	}

	*out = (VkSubresourceLayout){
		.offset = image->layout.offsets[plane],
		.size = layout_size(&image->layout) - image->layout.offsets[plane],
		.rowPitch = image->layout.pitches[plane],
	};
}

static bool is_outside(uint32_t family)
{
	return family == VK_QUEUE_FAMILY_FOREIGN_EXT || family == VK_QUEUE_FAMILY_EXTERNAL;
}

static void wait_for_all(VkDevice device, VkCommandBuffer commands)
{
	const VkMemoryBarrier barrier = {
		.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
		.srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
		.dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
	};

	LAVAPIPE(device, CmdPipelineBarrier)(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
					     VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 1, &barrier, 0,
					     NULL, 0, NULL);
}

static void change_hands(VkCommandBuffer commands, VkImage handle, uint32_t from, uint32_t to)
{
	const struct image *image = is_outside(from) != is_outside(to) ? find_image(handle) : NULL;
	VkBufferImageCopy *regions;
	struct piece *pieces;
	size_t count;

	if (!image || (is_outside(to) && !image->writable))
		return;

	pieces = list_pieces(&image->layout, &count);
	regions = calloc(count, sizeof(*regions));
	EXPECT(regions);
	for (size_t i = 0; i < count; i++)
		regions[i] = (VkBufferImageCopy){
			.bufferOffset = pieces[i].offset,
			.bufferRowLength = pieces[i].pitch / PIXEL_BYTES,
			.imageSubresource = { VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1 },
			.imageOffset = { pieces[i].x, pieces[i].y, 0 },
			.imageExtent = { pieces[i].width, pieces[i].height, 1 },
		};

	wait_for_all(image->device, commands);
	if (is_outside(to))
		LAVAPIPE(image->device, CmdCopyImageToBuffer)(commands, handle,
							      VK_IMAGE_LAYOUT_GENERAL, image->tiles,
							      count, regions);
	else
		LAVAPIPE(image->device, CmdCopyBufferToImage)(commands, image->tiles, handle,
							      VK_IMAGE_LAYOUT_GENERAL, count,
							      regions);
	wait_for_all(image->device, commands);
	free(regions);
	free(pieces);
}

static void CmdPipelineBarrier(VkCommandBuffer commands, VkPipelineStageFlags before,
			       VkPipelineStageFlags after, VkDependencyFlags flags,
			       uint32_t num_memory, const VkMemoryBarrier *memory,
			       uint32_t num_buffers, const VkBufferMemoryBarrier *buffers,
			       uint32_t count, const VkImageMemoryBarrier *barrier)
{
	lavapipe_CmdPipelineBarrier(commands, before, after, flags, num_memory, memory, num_buffers,
				    buffers, count, barrier);
	for (; count--; barrier++)
		change_hands(commands, barrier->image, barrier->srcQueueFamilyIndex,
			     barrier->dstQueueFamilyIndex);
}

static void CmdPipelineBarrier2(VkCommandBuffer commands, const VkDependencyInfo *info)
{
	const VkImageMemoryBarrier2 *barrier = info->pImageMemoryBarriers;

	lavapipe_CmdPipelineBarrier2(commands, info);
	for (uint32_t count = info->imageMemoryBarrierCount; count--; barrier++)
		change_hands(commands, barrier->image, barrier->srcQueueFamilyIndex,
			     barrier->dstQueueFamilyIndex);
}

static PFN_vkVoidFunction GetDeviceProcAddr(VkDevice device, const char *name);

/* Each of lavapipe's functions serves all of its devices. */
static PFN_vkVoidFunction hook(const char *name, PFN_vkVoidFunction found)
{
#define ENTRY(name)	{ "vk" #name, (PFN_vkVoidFunction)name, (void *)&lavapipe_##name },
	static const struct {
		const char *name;
		PFN_vkVoidFunction ours, *theirs;
	} hooks[] = { HOOKS(ENTRY) };

	for (size_t i = 0; found && i < ARRAY_SIZE(hooks); i++) {
		size_t length = strlen(hooks[i].name);

		if (!strncmp(name, hooks[i].name, length) &&
		    (!name[length] || !strcmp(name + length, "KHR"))) {
			*hooks[i].theirs = found;
			return hooks[i].ours;
		}
	}
	return found;
}

static PFN_vkVoidFunction GetDeviceProcAddr(VkDevice device, const char *name)
{
	return hook(name, lavapipe_GetDeviceProcAddr(device, name));
}

static void *entry_point(const char *name)
{
	void *library = dlopen("libvulkan_lvp.so", RTLD_NOW);

	EXPECT(library);
	return dlsym(library, name);
}

#define FORWARD(name)	((typeof(name) *)entry_point(#name))

VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version)
{
	return FORWARD(vk_icdNegotiateLoaderICDInterfaceVersion)(version);
}

PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char *name)
{
	return hook(name, FORWARD(vk_icdGetInstanceProcAddr)(instance, name));
}

PFN_vkVoidFunction vk_icdGetPhysicalDeviceProcAddr(VkInstance instance, const char *name)
{
	return hook(name, FORWARD(vk_icdGetPhysicalDeviceProcAddr)(instance, name));
}
