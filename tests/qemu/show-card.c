// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: show-card dumb|blob|tiled|part|offset|overlay|gamma SHIFT
 *
 * Shows the test card, moved left by SHIFT, until it is killed. Each way gives that picture
 * only if the host heeds all that it is told.
 */
#include <sys/param.h>

#include "card.h"
#include "kms.h"
#include "must.h"
#include "screen.h"
#include "virtgpu.h"

#define MARGIN		64
#define GAMMA_SIZE	256
#define WHITE		0xffffff

struct card {
	enum image_kind kind;
	uint32_t width, height, offset;
	bool tiled;
	/* Of the card's corner in the buffer. */
	int x, y;
	uint32_t inverted;
};

/* The tiles are Intel's X tiles, of 128x8 pixels. tests/tiling-gpu pads a row by one. */
static size_t index_of(const struct card *card, uint32_t x, uint32_t y)
{
	if (!card->tiled)
		return y * card->width + x;
	return y / 8 * 8 * (card->width + 128) + x / 128 * 128 * 8 + y % 8 * 128 + x % 128;
}

static struct fb paint(struct kms *kms, struct card card)
{
	struct drm_neptune_layout layout = packed_layout(DRM_FORMAT_XRGB8888, card.width,
							 card.height);
	struct image image;
	uint32_t *pixels;

	layout.offsets[0] = card.offset;
	if (card.tiled) {
		layout.modifier = I915_FORMAT_MOD_X_TILED;
		layout.pitches[0] += 128 * PIXEL_SIZE;
	}
	image = image_of_kind(kms->fd, card.kind, layout);
	pixels = virtgpu_map(&image.bo) + card.offset;
	for (uint32_t y = 0; y < card.height; y++)
		for (uint32_t x = 0; x < card.width; x++)
			pixels[index_of(&card, x, y)] =
				card_pixel(x - card.x, y - card.y) ^ card.inverted;
	return fb_add(kms, image);
}

static void set_gamma(struct head *head, uint16_t inverted)
{
	struct drm_color_lut table[GAMMA_SIZE] = {};

	for (int i = 0; i < GAMMA_SIZE; i++) {
		uint16_t level = i * 0x101 ^ inverted;

		table[i] = (struct drm_color_lut){ .red = level, .green = level, .blue = level };
	}
	if (inverted)
		kms_set_blob(head->kms, head->crtc, "GAMMA_LUT", table, sizeof(table));
	else
		kms_set(head->kms, head->crtc, "GAMMA_LUT", 0);
}

/* It covers what the primary plane has wrong. */
static void add_overlay(struct head *head, const struct fb *primary, struct card card)
{
	uint32_t *pixels = virtgpu_map(&primary->image.bo);
	struct fb overlay;

	for (int y = MARGIN; y < 2 * MARGIN; y++)
		memset(&pixels[index_of(&card, 2 * MARGIN, y)], 0, MARGIN * PIXEL_SIZE);
	card.width = MARGIN;
	card.height = MARGIN;
	card.x -= 2 * MARGIN;
	card.y -= MARGIN;
	overlay = paint(head->kms, card);
	head_set_overlay(head, &overlay, 2 * MARGIN, MARGIN);
}

int main(int argc, char **argv)
{
	struct card card = { .kind = IMAGE_GUEST_BLOB };
	struct screen screen;
	struct head *head;
	int margin = 0;
	struct fb fb;

	if (argc != 3)
		errx(2, "usage: show-card WAY SHIFT");
	screen = screen_of(neptune_open_primary());
	head = kms_of(screen.fd)->heads;
	head_set_mode(head, screen.mode.hdisplay, screen.mode.vdisplay, DEFAULT_HZ);

	if (!strcmp(argv[1], "dumb"))
		card.kind = IMAGE_DUMB;
	else if (!strcmp(argv[1], "tiled"))
		card.tiled = true;
	else if (!strcmp(argv[1], "part"))
		margin = MARGIN;
	else if (!strcmp(argv[1], "offset"))
		card.offset = getpagesize();
	else if (!strcmp(argv[1], "gamma"))
		card.inverted = WHITE;
	else if (strcmp(argv[1], "blob") && strcmp(argv[1], "overlay"))
		errx(2, "there is no way \"%s\"", argv[1]);

	card.width = screen.mode.hdisplay + 2 * margin;
	/* Whole tiles: GTK makes the mode as high as its window. */
	card.height = roundup(screen.mode.vdisplay + 3 * margin, 8);
	card.x = margin - atoi(argv[2]);
	card.y = margin;
	fb = paint(head->kms, card);
	head_set_fb(head, &fb, margin, margin);
	set_gamma(head, card.inverted);
	if (!strcmp(argv[1], "overlay"))
		add_overlay(head, &fb, card);
	MUST(__kms_commit(head->kms, DRM_MODE_ATOMIC_ALLOW_MODESET));
	return pause();
}
