// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: show-buffer udmabuf|cursor
 *
 * Shows the test card from a udmabuf, or as the largest cursor, from GBM, until it
 * is killed. Each SIGUSR1 moves the card in the buffer left by a pixel.
 */
#include <gbm.h>
#include <signal.h>
#include <sys/param.h>

#include "scene.h"
#include "screen.h"
#include "virtgpu.h"
#include "must.h"

#define OPAQUE		0xff000000

static sigset_t next_signal;

static void await_next(int shift)
{
	printf("shown: %d\n", shift);
	fflush(stdout);
	MUST(sigwaitinfo(&next_signal, NULL));
}

static void show_udmabuf(const struct screen *screen)
{
	struct image image = { .width = screen->mode.hdisplay, .height = screen->mode.vdisplay };
	size_t size = roundup(image.width * image.height * sizeof(uint32_t), getpagesize());
	int dmabuf = udmabuf_of_size(size, 0);
	uint32_t framebuffer;

	image.pixels = neptune_mmap(dmabuf, 0, size);
	draw_card(&image, 0);
	framebuffer = screen_set_dmabuf(screen, dmabuf, image.width * sizeof(uint32_t));
	for (int shift = 0;; shift++) {
		await_next(shift);
		draw_card(&image, shift + 1);
		MUST(drmModeDirtyFB(screen->fd, framebuffer, NULL, 0));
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

static void show_cursor(const struct screen *screen)
{
	struct gbm_device *gbm = gbm_create_device(screen->fd);
	struct gbm_bo *bo;
	uint64_t side;

	EXPECT(gbm);
	MUST(drmGetCap(screen->fd, DRM_CAP_CURSOR_WIDTH, &side));
	bo = create_card(gbm, screen->mode.hdisplay, screen->mode.vdisplay, GBM_FORMAT_XRGB8888,
			 GBM_BO_USE_SCANOUT, 0);
	screen_set_dmabuf(screen, MUST(gbm_bo_get_fd(bo)), gbm_bo_get_stride(bo));
	for (int shift = 0;; shift++) {
		bo = create_card(gbm, side, side, GBM_FORMAT_ARGB8888, GBM_BO_USE_CURSOR, shift);
		MUST(drmModeSetCursor(screen->fd, screen->crtc, gbm_bo_get_handle(bo).u32,
				      side, side));
		await_next(shift);
	}
}

int main(int argc, char **argv)
{
	struct screen screen;

	if (argc != 2 || (strcmp(argv[1], "udmabuf") && strcmp(argv[1], "cursor")))
		errx(2, "usage: show-buffer udmabuf|cursor");
	sigemptyset(&next_signal);
	sigaddset(&next_signal, SIGUSR1);
	MUST(sigprocmask(SIG_BLOCK, &next_signal, NULL));

	screen = screen_of(virtgpu_open_primary());
	if (!strcmp(argv[1], "udmabuf"))
		show_udmabuf(&screen);
	else
		show_cursor(&screen);
	return EXIT_SUCCESS;
}
