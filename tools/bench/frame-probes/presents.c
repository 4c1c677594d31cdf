// SPDX-License-Identifier: GPL-2.0-only
/* A layer that does for vkcube what --spaced does for triangle.exe. The file is $SPACED. */
#include <stdbool.h>
#include <unistd.h>

#include "frame.h"
#include "layer.h"
#include "stamp.h"

#define SPACE_US	90000

static VkResult present(VkQueue queue, const VkPresentInfoKHR *info)
{
	static PFN_vkQueuePresentKHR next;
	bool spaced = frames_are_spaced();
	VkResult result;

	next = next ?: NEXT(vkQueuePresentKHR);
	if (spaced)
		stamp("present");
	result = next(queue, info);
	if (spaced)
		usleep(SPACE_US);
	return result;
}

const uint32_t layer_api_version = VK_API_VERSION_1_0;
const struct hook layer_hooks[] = {
	HOOK(vkQueuePresentKHR, present),
	{}
};
