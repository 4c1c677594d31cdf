// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: x-card SHIFT
 *
 * Fills an X screen with the test card, moved left by SHIFT pixels, and draws it
 * again whenever the screen changes size.
 */
#include <X11/Xlib.h>
#include <X11/Xutil.h>
#include <stdio.h>

#include "must.h"
#include "scene.h"

#define DEPTH 24

/* By way of a pixmap, so that glamor has a copy to make on the GPU. */
static void show_card(Display *display, Window root, int shift)
{
	GC gc = DefaultGC(display, 0);
	XWindowAttributes screen;
	struct image image;
	XImage *upload;
	Pixmap card;

	EXPECT(XGetWindowAttributes(display, root, &screen) && screen.depth == DEPTH);
	image.width = screen.width;
	image.height = screen.height;
	image.pixels = calloc(image.width * image.height, sizeof(*image.pixels));
	EXPECT(image.pixels);
	draw_card(&image, shift);

	upload = XCreateImage(display, screen.visual, DEPTH, ZPixmap, 0, (char *)image.pixels,
			      image.width, image.height, 32, 0);
	card = XCreatePixmap(display, root, image.width, image.height, DEPTH);
	XPutImage(display, card, gc, upload, 0, 0, 0, 0, image.width, image.height);
	XSetWindowBackgroundPixmap(display, root, card);
	XClearWindow(display, root);
	XFreePixmap(display, card);
	XDestroyImage(upload);
	printf("drawn: %dx%d\n", image.width, image.height);
	fflush(stdout);
}

int main(int argc, char **argv)
{
	Display *display;
	XEvent event;

	if (argc != 2)
		errx(2, "usage: x-card SHIFT");
	display = XOpenDisplay(NULL);
	EXPECT(display);
	XSelectInput(display, DefaultRootWindow(display), StructureNotifyMask);
	for (;;) {
		show_card(display, DefaultRootWindow(display), atoi(argv[1]));
		XNextEvent(display, &event);
	}
}
