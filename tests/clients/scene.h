/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The pictures that the clients draw, as functions of the pixel's position.
 * Colours are 0xRRGGBB. This builds for Linux and for Windows.
 */
#ifndef SCENE_H
#define SCENE_H

#include <stdbool.h>
#include <stdint.h>

#include "card.h"

#define TRIANGLE_BACKGROUND	0x182038
/* Distance from centre to corner, where the shorter side of the picture is 2. */
#define TRIANGLE_RADIUS		0.9
/* Brightness is 1 - TRIANGLE_FALLOFF * (distance from the centre)^2. */
#define TRIANGLE_FALLOFF	0.3
#define TRIANGLE_FRAMES_A_TURN	120

struct image {
	int width, height;
	uint32_t *pixels;
};

static inline int red(uint32_t colour)
{
	return colour >> 16 & 0xff;
}

static inline int green(uint32_t colour)
{
	return colour >> 8 & 0xff;
}

static inline int blue(uint32_t colour)
{
	return colour & 0xff;
}

static inline uint32_t rgb(int r, int g, int b)
{
	return r << 16 | g << 8 | b;
}

double triangle_angle(int frame);

/* Each fills an image that the caller has allocated. */
void draw_triangle(struct image *image, int frame);
void draw_card(struct image *image, int shift);
void draw_modetest_tiles(struct image *image);

bool colours_match(uint32_t a, uint32_t b, int tolerance);
bool image_matches(const struct image *seen, const struct image *expected, int tolerance);

/* What a GPU's interpolation and rounding may add to draw_triangle(). */
#define TRIANGLE_TOLERANCE	2

#endif
