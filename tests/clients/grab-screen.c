// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: grab-screen >FILE.ppm
 *
 * Reads the first output's framebuffer through its dma-buf, as screen recorders do.
 */
#include "scene.h"
#include "screen.h"

int main(void)
{
	struct screen screen = screen_of(virtgpu_open_primary());
	drmModeCrtc *crtc = drmModeGetCrtc(screen.fd, screen.crtc);
	drmModeFB2 *fb;
	int dmabuf;
	char *map;

	igt_assert(crtc);
	fb = drmModeGetFB2(screen.fd, crtc->buffer_id);
	igt_assert(fb && fb->pixel_format == DRM_FORMAT_XRGB8888);
	dmabuf = prime_handle_to_fd(screen.fd, fb->handles[0]);
	map = mmap(NULL, fb->pitches[0] * fb->height, PROT_READ, MAP_SHARED, dmabuf, 0);
	igt_assert(map != MAP_FAILED);
	prime_sync_start(dmabuf, false);

	printf("P6\n%u %u\n255\n", fb->width, fb->height);
	for (uint32_t y = 0; y < fb->height; y++) {
		const uint32_t *row = (uint32_t *)(map + y * fb->pitches[0]);

		for (uint32_t x = 0; x < fb->width; x++)
			printf("%c%c%c", red(row[x]), green(row[x]), blue(row[x]));
	}
	return EXIT_SUCCESS;
}
