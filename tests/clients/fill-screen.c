// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: fill-screen FOURCC BYTES PIXEL [invert]
 *
 * Shows a dumb buffer in which each pixel is so many bytes of a hexadecimal number,
 * but for a top left quarter of zeroes. "invert" sets a gamma table that does so.
 */
#include "screen.h"
#include "virtgpu.h"

#define GAMMA_SIZE	256

static void invert_gamma(const struct screen *screen)
{
	uint16_t ramp[GAMMA_SIZE];

	for (int i = 0; i < GAMMA_SIZE; i++)
		ramp[i] = UINT16_MAX - i * 0x101;
	do_or_die(drmModeCrtcSetGamma(screen->fd, screen->crtc, GAMMA_SIZE, ramp, ramp, ramp));
}

int main(int argc, char **argv)
{
	struct screen screen = screen_of(virtgpu_open_primary());
	uint32_t width = screen.mode.hdisplay, height = screen.mode.vdisplay;
	uint32_t format, bytes, pixel, pitch;
	struct bo bo;
	char *map;

	igt_assert(argc >= 4 && strlen(argv[1]) == sizeof(format));
	memcpy(&format, argv[1], sizeof(format));
	bytes = strtoul(argv[2], NULL, 10);
	pixel = strtoul(argv[3], NULL, 16);

	bo = virtgpu_dumb(screen.fd, width, height, 8 * bytes, &pitch);
	map = virtgpu_map_dumb(&bo);
	for (uint32_t y = 0; y < height; y++)
		for (uint32_t x = y < height / 2 ? width / 2 : 0; x < width; x++)
			memcpy(map + y * pitch + x * bytes, &pixel, bytes);

	screen_set(&screen, screen_add(&screen, bo.handle, format, pitch));
	if (argc > 4)
		invert_gamma(&screen);
	return pause();
}
