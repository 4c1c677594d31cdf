// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: grab-screen >FILE.ppm
 *
 * Reads the first output's framebuffer through its dma-buf, as screen recorders do.
 */
#include <drm_fourcc.h>
#include <linux/dma-buf.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <xf86drm.h>

#include "must.h"
#include "output.h"
#include "scene.h"

int main(void)
{
	struct dma_buf_sync sync = { DMA_BUF_SYNC_START | DMA_BUF_SYNC_READ };
	struct output output;
	drmModeCrtc *crtc;
	drmModeFB2 *fb;
	int dmabuf;
	char *map;

	output_open(&output, "/dev/dri/card0");
	crtc = drmModeGetCrtc(output.fd, output.crtc);
	EXPECT(crtc);
	fb = drmModeGetFB2(output.fd, crtc->buffer_id);
	EXPECT(fb && fb->pixel_format == DRM_FORMAT_XRGB8888);
	MUST(drmPrimeHandleToFD(output.fd, fb->handles[0], 0, &dmabuf));
	map = mmap(NULL, fb->pitches[0] * fb->height, PROT_READ, MAP_SHARED, dmabuf, 0);
	EXPECT(map != MAP_FAILED);
	MUST(ioctl(dmabuf, DMA_BUF_IOCTL_SYNC, &sync));

	printf("P6\n%u %u\n255\n", fb->width, fb->height);
	for (uint32_t y = 0; y < fb->height; y++) {
		const uint32_t *row = (uint32_t *)(map + y * fb->pitches[0]);

		for (uint32_t x = 0; x < fb->width; x++)
			printf("%c%c%c", red(row[x]), green(row[x]), blue(row[x]));
	}
	return EXIT_SUCCESS;
}
