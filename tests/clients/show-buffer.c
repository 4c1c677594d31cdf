// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: show-buffer udmabuf|cursor
 *
 * Shows the test card from a udmabuf, or as the largest cursor, from GBM, until it
 * is killed. Each SIGUSR1 moves the card in the buffer left by a pixel.
 */
#include <fcntl.h>
#include <gbm.h>
#include <linux/udmabuf.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>
#include <xf86drm.h>

#include "must.h"
#include "output.h"
#include "scene.h"

#define NODE		"/dev/dri/card0"
#define OPAQUE		0xff000000

static sigset_t next_signal;

static void await_next(int shift)
{
	printf("shown: %d\n", shift);
	fflush(stdout);
	MUST(sigwaitinfo(&next_signal, NULL));
}

static int create_udmabuf(struct image *image)
{
	size_t size = roundup(image->width * image->height * sizeof(uint32_t), getpagesize());
	int memory = MUST(memfd_create("card", MFD_ALLOW_SEALING));
	int device = MUST(open("/dev/udmabuf", O_RDWR));
	struct udmabuf_create create = { .memfd = memory, .size = size };

	MUST(ftruncate(memory, size));
	MUST(fcntl(memory, F_ADD_SEALS, F_SEAL_SHRINK));
	image->pixels = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
	EXPECT(image->pixels != MAP_FAILED);
	return MUST(ioctl(device, UDMABUF_CREATE, &create));
}

static void show_udmabuf(const struct output *output)
{
	struct image image = { .width = output->mode.hdisplay, .height = output->mode.vdisplay };
	int dmabuf = create_udmabuf(&image);
	uint32_t framebuffer;

	draw_card(&image, 0);
	framebuffer = output_show(output, dmabuf, image.width * sizeof(uint32_t));
	for (int shift = 0;; shift++) {
		await_next(shift);
		draw_card(&image, shift + 1);
		MUST(drmModeDirtyFB(output->fd, framebuffer, NULL, 0));
	}
}

/* Without GBM_BO_USE_WRITE, which would make it a dumb buffer. */
static struct gbm_bo *create_card(struct gbm_device *gbm, int width, int height, uint32_t format,
				  uint32_t use, int shift)
{
	struct gbm_bo *bo = gbm_bo_create(gbm, width, height, format, use | GBM_BO_USE_RENDERING);
	void *mapping = NULL;
	uint32_t *pixels, pitch;

	EXPECT(bo);
	pixels = gbm_bo_map(bo, 0, 0, width, height, GBM_BO_TRANSFER_WRITE, &pitch, &mapping);
	EXPECT(pixels);
	for (int y = 0; y < height; y++)
		for (int x = 0; x < width; x++)
			pixels[y * pitch / sizeof(*pixels) + x] = OPAQUE | card_pixel(x + shift, y);
	gbm_bo_unmap(bo, mapping);
	return bo;
}

static void show_cursor(const struct output *output)
{
	struct gbm_device *gbm = gbm_create_device(output->fd);
	struct gbm_bo *bo;
	uint64_t side;

	EXPECT(gbm);
	MUST(drmGetCap(output->fd, DRM_CAP_CURSOR_WIDTH, &side));
	bo = create_card(gbm, output->mode.hdisplay, output->mode.vdisplay, GBM_FORMAT_XRGB8888,
			 GBM_BO_USE_SCANOUT, 0);
	output_show(output, MUST(gbm_bo_get_fd(bo)), gbm_bo_get_stride(bo));
	for (int shift = 0;; shift++) {
		bo = create_card(gbm, side, side, GBM_FORMAT_ARGB8888, GBM_BO_USE_CURSOR, shift);
		MUST(drmModeSetCursor(output->fd, output->crtc, gbm_bo_get_handle(bo).u32,
				      side, side));
		await_next(shift);
	}
}

int main(int argc, char **argv)
{
	struct output output;

	if (argc != 2 || (strcmp(argv[1], "udmabuf") && strcmp(argv[1], "cursor")))
		errx(2, "usage: show-buffer udmabuf|cursor");
	sigemptyset(&next_signal);
	sigaddset(&next_signal, SIGUSR1);
	MUST(sigprocmask(SIG_BLOCK, &next_signal, NULL));

	output_open(&output, NODE);
	if (!strcmp(argv[1], "udmabuf"))
		show_udmabuf(&output);
	else
		show_cursor(&output);
	return EXIT_SUCCESS;
}
