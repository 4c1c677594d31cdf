// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "scene.h"

/* Stands for a pixel that a rasterizer may give to either side of an edge. */
#define ANY_COLOUR	0xffffffff
#define EDGE_PIXELS	0.25

#define CORNERS		3

double triangle_angle(int frame)
{
	return 2 * M_PI * (frame % TRIANGLE_FRAMES_A_TURN) / TRIANGLE_FRAMES_A_TURN;
}

struct point {
	double x, y;
};

/* In an equilateral triangle, a corner's weight grows along the line towards it. */
static uint32_t triangle_pixel(const struct point *towards, struct point p, double pixel_size)
{
	const double height = 1.5 * TRIANGLE_RADIUS;
	double weight[CORNERS], least = 1, light;

	for (int i = 0; i < CORNERS; i++) {
		weight[i] = 1.0 / CORNERS + (p.x * towards[i].x + p.y * towards[i].y) / height;
		if (weight[i] < least)
			least = weight[i];
	}
	if (fabs(least) * height < EDGE_PIXELS * pixel_size)
		return ANY_COLOUR;
	if (least < 0)
		return TRIANGLE_BACKGROUND;

	light = 255 * (1 - TRIANGLE_FALLOFF * (p.x * p.x + p.y * p.y));
	return rgb(light * sqrt(weight[0]) + 0.5, light * sqrt(weight[1]) + 0.5,
		   light * sqrt(weight[2]) + 0.5);
}

/* Red, green and blue corners follow each other clockwise; red starts on top. */
void draw_triangle(struct image *image, int frame)
{
	double pixel_size = 2 / fmin(image->width, image->height);
	struct point towards[CORNERS], p;
	uint32_t *pixel = image->pixels;

	for (int i = 0; i < CORNERS; i++) {
		double angle = triangle_angle(frame) + 2 * M_PI * i / CORNERS;

		towards[i] = (struct point){ sin(angle), cos(angle) };
	}
	for (int y = 0; y < image->height; y++) {
		p.y = (image->height / 2.0 - y - 0.5) * pixel_size;
		for (int x = 0; x < image->width; x++) {
			p.x = (x + 0.5 - image->width / 2.0) * pixel_size;
			*pixel++ = triangle_pixel(towards, p, pixel_size);
		}
	}
}

/* No mirror, turn, shift or swap of channels maps the card to itself. */
uint32_t card_pixel(int x, int y)
{
	return rgb(x & 0xff, y & 0xff, (x / 16 * 37 + y / 16 * 91) & 0xff);
}

void draw_card(struct image *image, int shift)
{
	for (int y = 0; y < image->height; y++)
		for (int x = 0; x < image->width; x++)
			image->pixels[y * image->width + x] = card_pixel(x + shift, y);
}

/* "modetest -F tiles": diagonal bands of 64 pixels, which start again at the width. */
void draw_modetest_tiles(struct image *image)
{
	const uint32_t band_step = 0x0a1120;
	const int band_width = 64;

	for (int y = 0; y < image->height; y++) {
		for (int x = 0; x < image->width; x++) {
			int band = (x + y) % image->width / band_width;

			image->pixels[y * image->width + x] = band * band_step & 0xffffff;
		}
	}
}

bool colours_match(uint32_t a, uint32_t b, int tolerance)
{
	return abs(red(a) - red(b)) <= tolerance && abs(green(a) - green(b)) <= tolerance &&
	       abs(blue(a) - blue(b)) <= tolerance;
}

/* The images have the same size. A mismatch is described on stderr. */
bool image_matches(const struct image *seen, const struct image *expected, int tolerance)
{
	int count = seen->width * seen->height, wrong = 0, first = 0;

	for (int i = 0; i < count; i++) {
		if (expected->pixels[i] == ANY_COLOUR ||
		    colours_match(seen->pixels[i], expected->pixels[i], tolerance))
			continue;
		if (!wrong++)
			first = i;
	}
	if (wrong)
		fprintf(stderr, "%d of %d pixels are wrong; at %d,%d is %06x, not %06x\n",
			wrong, count, first % seen->width, first / seen->width,
			seen->pixels[first] & 0xffffff, expected->pixels[first]);
	return !wrong;
}
