/* SPDX-License-Identifier: GPL-2.0-only */
/* Asking the guest's Vulkan loader what Venus offers on this host. */
#ifndef VULKAN_H
#define VULKAN_H

#include <stdbool.h>

struct venus_device {
	bool found;
	unsigned int major, minor;	/* of its Vulkan version */
	bool swapchain;
	bool robustness2;
	bool transform_feedback;
	bool dma_buf;
};

/* The first device of Venus. None is found if there is no loader, or the driver fails. */
struct venus_device vulkan_find_venus(void);

#endif
