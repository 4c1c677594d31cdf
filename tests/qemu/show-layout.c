// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: show-layout MODIFIER...
 *
 * Lets the driver allocate a blank XRGB8888 image with one of the modifiers, prints
 * its layout, and shows it until it is killed.
 */
#include "image.h"
#include "screen.h"
#include "must.h"

#define MAX_MODIFIERS	8

static void show(const struct screen *screen, struct image image)
{
	const struct drm_neptune_layout *layout = &image.layout;

	printf("%ux%u %.4s %#llx %" PRIu64 " bytes", layout->width, layout->height,
	       (char *)&layout->format, layout->modifier, image.bo.size);
	for (uint32_t i = 0; i < layout->num_planes; i++)
		printf(", pitch %u at %u", layout->pitches[i], layout->offsets[i]);

	screen_set(screen, framebuffer_add(screen->fd, image.bo.handle, layout));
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
	struct screen screen;

	if (argc < 2 || argc - 1 > MAX_MODIFIERS)
		errx(2, "usage: show-layout MODIFIER...");
	for (int i = 1; i < argc; i++)
		modifiers[i - 1] = strtoull(argv[i], NULL, 0);

	screen = screen_of(neptune_open_primary());
	create.layout.width = screen.mode.hdisplay;
	create.layout.height = screen.mode.vdisplay;
	show(&screen, image_create_from(screen.fd, create));
	return pause();
}
