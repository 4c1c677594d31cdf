// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: fill-screen FOURCC BYTES PIXEL [invert]
 *
 * Shows a dumb buffer in which each pixel is so many bytes of a hexadecimal number,
 * but for a top left quarter of zeroes. "invert" sets a gamma table that does so.
 */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "must.h"
#include "output.h"

#define GAMMA_SIZE	256

static void invert_gamma(const struct output *output)
{
	uint16_t ramp[GAMMA_SIZE];

	for (int i = 0; i < GAMMA_SIZE; i++)
		ramp[i] = UINT16_MAX - i * 0x101;
	MUST(drmModeCrtcSetGamma(output->fd, output->crtc, GAMMA_SIZE, ramp, ramp, ramp));
}

int main(int argc, char **argv)
{
	uint32_t handles[4] = {}, pitches[4] = {}, offsets[4] = {};
	uint32_t format, bytes, pixel, width, height, framebuffer;
	struct output output;
	uint64_t size, offset;
	char *map;

	EXPECT(argc >= 4 && strlen(argv[1]) == sizeof(format));
	memcpy(&format, argv[1], sizeof(format));
	bytes = strtoul(argv[2], NULL, 10);
	pixel = strtoul(argv[3], NULL, 16);

	output_open(&output, "/dev/dri/card0");
	width = output.mode.hdisplay;
	height = output.mode.vdisplay;
	MUST(drmModeCreateDumbBuffer(output.fd, width, height, 8 * bytes, 0, handles, pitches,
				     &size));
	MUST(drmModeMapDumbBuffer(output.fd, handles[0], &offset));
	map = mmap(NULL, size, PROT_WRITE, MAP_SHARED, output.fd, offset);
	EXPECT(map != MAP_FAILED);
	for (uint32_t y = 0; y < height; y++)
		for (uint32_t x = y < height / 2 ? width / 2 : 0; x < width; x++)
			memcpy(map + y * pitches[0] + x * bytes, &pixel, bytes);

	MUST(drmModeAddFB2(output.fd, width, height, format, handles, pitches, offsets,
			   &framebuffer, 0));
	MUST(drmModeSetCrtc(output.fd, output.crtc, framebuffer, 0, 0, &output.connector, 1,
			    &output.mode));
	if (argc > 4)
		invert_gamma(&output);
	return pause();
}
