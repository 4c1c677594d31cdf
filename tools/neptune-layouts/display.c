// SPDX-License-Identifier: GPL-2.0-only
#include <drm_fourcc.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <xf86drm.h>

#include "card.h"
#include "display.h"
#include "neptune_drm.h"

uint32_t display_query(const struct display *display, uint32_t type, void *answer, uint32_t size)
{
	struct drm_neptune_dev_query args = { type, size, (uintptr_t)answer };

	return drmIoctl(display->fd, DRM_IOCTL_NEPTUNE_DEV_QUERY, &args) ? 0 : args.size;
}

/* Another driver would take the query's number for something else. */
static bool is_neptune(const struct display *display)
{
	drmVersion *version = drmGetVersion(display->fd);
	bool is_virtio = version && !strcmp(version->name, "virtio_gpu");

	drmFreeVersion(version);
	return is_virtio && display_query(display, DRM_NEPTUNE_QUERY_DEVICE, NULL, 0);
}

/* Each connector has the CRTC of its own index. */
static bool find_output(struct display *display)
{
	drmModeRes *resources = drmModeGetResources(display->fd);

	for (int i = 0; resources && i < resources->count_connectors && !display->crtc; i++) {
		drmModeConnector *connector = drmModeGetConnector(display->fd,
								  resources->connectors[i]);

		if (connector && connector->count_modes) {
			display->connector = connector->connector_id;
			display->crtc = resources->crtcs[i];
			display->crtc_index = i;
			display->mode = connector->modes[0];
		}
		drmModeFreeConnector(connector);
	}
	drmModeFreeResources(resources);
	return display->crtc;
}

struct display display_open(void)
{
	struct display display = {};
	glob_t nodes = {};

	glob(DRM_DIR_NAME "/" DRM_PRIMARY_MINOR_NAME "*", 0, NULL, &nodes);
	for (size_t i = 0; i < nodes.gl_pathc && !display.crtc; i++) {
		display.fd = open(nodes.gl_pathv[i], O_RDWR | O_CLOEXEC);
		if (display.fd < 0)
			warn("%s", nodes.gl_pathv[i]);
		else if (!is_neptune(&display) || !find_output(&display))
			close(display.fd);
	}
	globfree(&nodes);

	if (!display.crtc)
		errx(EXIT_TROUBLE, "the Neptune driver has no display here; try neptune-info");
	if (!drmIsMaster(display.fd))
		errx(EXIT_TROUBLE,
		     "a desktop has the display: press Ctrl+Alt+F3, and run this there");
	return display;
}

static bool show(struct display *display, struct drm_mode_fb_cmd2 *fb)
{
	int error;

	fb->width = display->mode.hdisplay;
	fb->height = display->mode.vdisplay;
	if (drmIoctl(display->fd, DRM_IOCTL_MODE_ADDFB2, fb))
		return false;

	error = -drmModeSetCrtc(display->fd, display->crtc, fb->fb_id, 0, 0, &display->connector, 1,
				&display->mode);
	drmModeRmFB(display->fd, error ? fb->fb_id : display->framebuffer);
	if (!error)
		display->framebuffer = fb->fb_id;
	errno = error;
	return !error;
}

void display_show_reference(struct display *display)
{
	struct drm_mode_fb_cmd2 fb = { .pixel_format = DRM_FORMAT_XRGB8888 };
	uint32_t width = display->mode.hdisplay, height = display->mode.vdisplay, *pixels;
	uint64_t size, offset;

	if (drmModeCreateDumbBuffer(display->fd, width, height, 32, 0, fb.handles, fb.pitches,
				    &size) ||
	    drmModeMapDumbBuffer(display->fd, fb.handles[0], &offset))
		err(EXIT_TROUBLE, "cannot make a buffer");
	pixels = mmap(NULL, size, PROT_WRITE, MAP_SHARED, display->fd, offset);
	if (pixels == MAP_FAILED)
		err(EXIT_TROUBLE, "cannot map a buffer");

	for (uint32_t y = 0; y < height; y++)
		for (uint32_t x = 0; x < width; x++)
			pixels[y * fb.pitches[0] / sizeof(*pixels) + x] = card_colour(x, y);
	munmap(pixels, size);

	if (!show(display, &fb))
		err(EXIT_TROUBLE, "cannot show a plain buffer");
}

bool display_show(struct display *display, struct gbm_bo *bo)
{
	struct drm_mode_fb_cmd2 fb = {
		.pixel_format = gbm_bo_get_format(bo),
		.flags = DRM_MODE_FB_MODIFIERS,
	};

	for (int i = 0; i < gbm_bo_get_plane_count(bo); i++) {
		fb.handles[i] = gbm_bo_get_handle_for_plane(bo, i).u32;
		fb.pitches[i] = gbm_bo_get_stride_for_plane(bo, i);
		fb.offsets[i] = gbm_bo_get_offset(bo, i);
		fb.modifier[i] = gbm_bo_get_modifier(bo);
	}
	return show(display, &fb);
}

bool display_checksum(const struct display *display, uint32_t *checksum)
{
	char path[PATH_MAX];
	struct stat node;
	FILE *data;
	bool read;

	if (fstat(display->fd, &node))
		return false;
	snprintf(path, sizeof(path), "/sys/kernel/debug/dri/%u/crtc-%d/crc/data",
		 minor(node.st_rdev), display->crtc_index);
	data = fopen(path, "re");
	if (!data)
		return false;

	read = fscanf(data, "%*s %x", checksum) == 1;
	fclose(data);
	return read;
}
