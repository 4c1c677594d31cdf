// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: show-layout MODIFIER...
 *
 * Lets the driver allocate a blank XRGB8888 image with one of the modifiers, prints
 * its layout, and shows it until it is killed.
 */
#include <drm_fourcc.h>
#include <stdio.h>
#include <unistd.h>
#include <xf86drm.h>

#include "must.h"
#include "neptune_drm.h"
#include "output.h"

#define MAX_MODIFIERS	8

static void show(struct output *output, const struct drm_neptune_bo_create *image)
{
	const struct drm_neptune_layout *layout = &image->layout;
	uint32_t handles[4] = {}, framebuffer;
	uint64_t modifiers[4] = {};

	printf("%ux%u %.4s %#llx %llu bytes", layout->width, layout->height,
	       (char *)&layout->format, layout->modifier, image->size);
	for (uint32_t i = 0; i < layout->num_planes; i++) {
		printf(", pitch %u at %u", layout->pitches[i], layout->offsets[i]);
		handles[i] = image->handle;
		modifiers[i] = layout->modifier;
	}

	MUST(drmModeAddFB2WithModifiers(output->fd, layout->width, layout->height, layout->format,
					handles, layout->pitches, layout->offsets, modifiers,
					&framebuffer, DRM_MODE_FB_MODIFIERS));
	MUST(drmModeSetCrtc(output->fd, output->crtc, framebuffer, 0, 0, &output->connector, 1,
			    &output->mode));
	putchar('\n');
	fflush(stdout);
}

int main(int argc, char **argv)
{
	uint64_t modifiers[MAX_MODIFIERS];
	struct drm_neptune_bo_create create = {
		.memory = DRM_NEPTUNE_BO_GUEST,
		.flags = DRM_NEPTUNE_BO_SHAREABLE,
		.num_modifiers = argc - 1,
		.modifiers = (uintptr_t)modifiers,
		.layout.format = DRM_FORMAT_XRGB8888,
	};
	struct output output;

	if (argc < 2 || argc - 1 > MAX_MODIFIERS)
		errx(2, "usage: show-layout MODIFIER...");
	for (int i = 1; i < argc; i++)
		modifiers[i - 1] = strtoull(argv[i], NULL, 0);

	output_open(&output, "/dev/dri/card0");
	create.layout.width = output.mode.hdisplay;
	create.layout.height = output.mode.vdisplay;
	MUST(drmIoctl(output.fd, DRM_IOCTL_NEPTUNE_BO_CREATE, &create));
	show(&output, &create);
	return pause();
}
