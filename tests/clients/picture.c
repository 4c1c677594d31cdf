// SPDX-License-Identifier: GPL-2.0-only
/* Compares screenshots with computed pictures, and draws those pictures. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "scene.h"

#define EXIT_MISMATCH	1
#define EXIT_TROUBLE	2
#define MAX_SIDE	16384

/* What a cube that turns in the middle of the screen looks like from any side. */
#define CUBE_MIN_PERCENT	5
#define CUBE_MAX_PERCENT	60
#define CUBE_MIN_COLOURS	100
#define CUBE_MAX_HOLES_PERCENT	1

static const char usage[] =
	"usage: picture check WxH SCENE <FILE.ppm\n"
	"       picture find|view WxH SCENE <FILE.ppm\n"
	"       picture draw WxH SCENE >FILE.ppm\n"
	"\n"
	"\"find\" looks for a window of that size in a larger picture. \"view\" excuses\n"
	"its first row, where virt-viewer leaves the edge of a toolbar.\n"
	"\n"
	"  triangle:FRAME  that frame of triangle.exe\n"
	"  card:SHIFT      the test card, moved left by SHIFT pixels\n"
	"  tiles           modetest's pattern of that name\n"
	"  cube:RRGGBB     one convex, shaded body amid that colour (check only)\n"
	"\n"
	"The exit status is 1 for a wrong picture and 2 for any other trouble.\n";

static struct image new_image(int width, int height)
{
	struct image image = { width, height, calloc(width * height, sizeof(uint32_t)) };

	if (!image.pixels)
		err(EXIT_TROUBLE, "calloc");
	return image;
}

static struct image read_ppm(void)
{
	int width, height, max;
	struct image image;
	uint8_t bytes[3];

	if (scanf("P6 %d %d %d", &width, &height, &max) != 3 || max != 255 || getchar() == EOF)
		errx(EXIT_TROUBLE, "the input is not an 8-bit PPM");
	image = new_image(width, height);
	for (int i = 0; i < width * height; i++) {
		if (!fread_unlocked(bytes, sizeof(bytes), 1, stdin))
			errx(EXIT_TROUBLE, "the input ends early");
		image.pixels[i] = rgb(bytes[0], bytes[1], bytes[2]);
	}
	return image;
}

static void write_ppm(const struct image *image)
{
	printf("P6\n%d %d\n255\n", image->width, image->height);
	for (int i = 0; i < image->width * image->height; i++) {
		putchar_unlocked(red(image->pixels[i]));
		putchar_unlocked(green(image->pixels[i]));
		putchar_unlocked(blue(image->pixels[i]));
	}
	if (fflush(stdout))
		err(EXIT_TROUBLE, "write");
}

/* Returns by how much a screenshot may differ. */
static int draw(struct image *image, const char *scene)
{
	int number;

	if (sscanf(scene, "triangle:%d", &number) == 1) {
		draw_triangle(image, number);
		return TRIANGLE_TOLERANCE;
	}
	if (sscanf(scene, "card:%d", &number) == 1)
		draw_card(image, number);
	else if (!strcmp(scene, "tiles"))
		draw_modetest_tiles(image);
	else
		errx(EXIT_TROUBLE, "unknown scene \"%s\"", scene);
	return 0;
}

static bool is_body(const struct image *image, int x, int y, uint32_t background)
{
	return !colours_match(image->pixels[y * image->width + x], background, 1);
}

static int count_colours(const struct image *image)
{
	uint8_t *seen = calloc(1 << 24, 1);
	int colours = 0;

	if (!seen)
		err(EXIT_TROUBLE, "calloc");
	for (int i = 0; i < image->width * image->height; i++) {
		colours += !seen[image->pixels[i]];
		seen[image->pixels[i]] = 1;
	}
	free(seen);
	return colours;
}

/* kmscube and vkcube cannot be asked for a given frame, so only their shape is known. */
static void check_cube(const struct image *image, uint32_t background)
{
	int area = 0, spanned = 0, bodies = 0, percent, colours;
	bool in_body = false;

	for (int y = 0; y < image->height; y++) {
		int left = -1, right = -1;

		for (int x = 0; x < image->width; x++) {
			if (!is_body(image, x, y, background))
				continue;
			if (!x || !y || x == image->width - 1 || y == image->height - 1)
				errx(EXIT_MISMATCH, "the border at %d,%d is %06x, not %06x", x, y,
				     image->pixels[y * image->width + x], background);
			if (left < 0)
				left = x;
			right = x;
			area++;
		}
		bodies += left >= 0 && !in_body;
		in_body = left >= 0;
		spanned += in_body ? right - left + 1 : 0;
	}

	percent = 100LL * area / (image->width * image->height);
	if (percent < CUBE_MIN_PERCENT || percent > CUBE_MAX_PERCENT)
		errx(EXIT_MISMATCH, "the body covers %d%% of the picture", percent);
	if (bodies != 1 || 100LL * (spanned - area) > CUBE_MAX_HOLES_PERCENT * area)
		errx(EXIT_MISMATCH, "%d bodies, with %d pixels of holes", bodies, spanned - area);
	colours = count_colours(image);
	if (colours < CUBE_MIN_COLOURS)
		errx(EXIT_MISMATCH, "only %d colours", colours);
}

static int check(struct image *expected, const char *scene)
{
	struct image seen = read_ppm();
	uint32_t background;

	if (seen.width != expected->width || seen.height != expected->height)
		errx(EXIT_MISMATCH, "the picture is %dx%d, not %dx%d", seen.width, seen.height,
		     expected->width, expected->height);
	if (sscanf(scene, "cube:%x", &background) == 1) {
		check_cube(&seen, background);
		return EXIT_SUCCESS;
	}
	return image_matches(&seen, expected, draw(expected, scene)) ? EXIT_SUCCESS : EXIT_MISMATCH;
}

/* Two pixels, since the card's first is black, as is the screen around a window. */
static bool is_corner(const uint32_t *seen, const uint32_t *expected, int tolerance)
{
	return colours_match(seen[0], expected[0], tolerance) &&
	       colours_match(seen[1], expected[1], tolerance);
}

/* The window starts at the first place that looks like its corner. */
static int find(struct image *expected, const char *scene, bool excuse_first_row)
{
	struct image screen = read_ppm(), window = new_image(expected->width, expected->height);
	int tolerance = draw(expected, scene), start = 0, end = screen.width * screen.height;

	while (start < end - 1 && !is_corner(screen.pixels + start, expected->pixels, tolerance))
		start++;
	if (start % screen.width + window.width > screen.width ||
	    start / screen.width + window.height > screen.height)
		errx(EXIT_MISMATCH, "there is no such window");

	for (int y = 0; y < window.height; y++)
		memcpy(window.pixels + y * window.width, screen.pixels + start + y * screen.width,
		       window.width * sizeof(*window.pixels));
	if (excuse_first_row)
		memcpy(window.pixels, expected->pixels, window.width * sizeof(*window.pixels));
	return image_matches(&window, expected, tolerance) ? EXIT_SUCCESS : EXIT_MISMATCH;
}

int main(int argc, char **argv)
{
	struct image image;
	int width, height;

	if (argc == 4 && sscanf(argv[2], "%dx%d", &width, &height) == 2 &&
	    width > 0 && width <= MAX_SIDE && height > 0 && height <= MAX_SIDE) {
		image = new_image(width, height);
		if (!strcmp(argv[1], "check"))
			return check(&image, argv[3]);
		if (!strcmp(argv[1], "find") || !strcmp(argv[1], "view"))
			return find(&image, argv[3], !strcmp(argv[1], "view"));
		if (!strcmp(argv[1], "draw")) {
			draw(&image, argv[3]);
			write_ppm(&image);
			return EXIT_SUCCESS;
		}
	}
	fputs(usage, stderr);
	return EXIT_TROUBLE;
}
