// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: try-layouts <LINES
 *
 * The driver must take each layout that Mesa has made, and must refuse a tiled
 * plane in less room than Mesa gives it. Prints those where it does not.
 */
#include <drm_fourcc.h>
#include <errno.h>
#include <fcntl.h>
#include <xf86drm.h>

#include "layout-line.h"
#include "must.h"

#define PAGE	4096

static int fd;

static bool is_taken(const struct drm_neptune_layout *layout, uint64_t size)
{
	struct drm_neptune_bo_create create = { .size = size, .memory = DRM_NEPTUNE_BO_HOST };
	struct drm_neptune_bo_set_layout set = { .layout = *layout };
	int ret;

	MUST(drmIoctl(fd, DRM_IOCTL_NEPTUNE_BO_CREATE, &create));
	set.handle = create.handle;
	ret = drmIoctl(fd, DRM_IOCTL_NEPTUNE_BO_SET_LAYOUT, &set);
	EXPECT(!ret || errno == EINVAL);
	MUST(drmCloseBufferHandle(fd, create.handle));
	return !ret;
}

/* iris rounds a buffer's size far up, and radeonsi leaves gaps between planes. */
static bool is_taken_short(struct drm_neptune_layout layout, uint64_t size)
{
	if (fourcc_mod_is_vendor(layout.modifier, AMD))
		return layout.num_planes == 1 && size > PAGE && is_taken(&layout, size - PAGE);

	layout.offsets[1] -= PAGE;
	return layout.num_planes > 1 && is_taken(&layout, size);
}

int main(void)
{
	struct drm_neptune_ctx_create context = {
		.capset = DRM_NEPTUNE_CAPSET_NEPTUNE,
		.num_rings = 1,
	};
	struct drm_neptune_layout layout;
	int tiled = 0, wrong = 0;
	uint64_t size;

	fd = MUST(open("/dev/dri/renderD128", O_RDWR));
	MUST(drmIoctl(fd, DRM_IOCTL_NEPTUNE_CTX_CREATE, &context));
	while (scan_layout(&layout, &size)) {
		bool linear = layout.modifier == DRM_FORMAT_MOD_LINEAR;

		tiled += !linear;
		if (!is_taken(&layout, size))
			fputs("refused: ", stdout);
		else if (!linear && is_taken_short(layout, size))
			fputs("taken short: ", stdout);
		else
			continue;
		print_layout(&layout, size);
		wrong++;
	}
	EXPECT(feof(stdin) && tiled);
	printf("%d tiled layouts, %d wrong\n", tiled, wrong);
	return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
