// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: x-cursor FILE.ppm
 *
 * Keeps FILE.ppm equal to the X server's cursor, until the server exits. QEMU's
 * window shows the guest's cursor as that one, which no screenshot includes.
 */
#include <stdio.h>
#include <X11/extensions/Xfixes.h>

#include "must.h"
#include "scene.h"

static void save_cursor(Display *display, const char *path)
{
	XFixesCursorImage *cursor = XFixesGetCursorImage(display);
	FILE *file = fopen(path, "w");

	EXPECT(cursor && file);
	fprintf(file, "P6\n%d %d\n255\n", cursor->width, cursor->height);
	for (int i = 0; i < cursor->width * cursor->height; i++)
		fprintf(file, "%c%c%c", red(cursor->pixels[i]), green(cursor->pixels[i]),
			blue(cursor->pixels[i]));
	MUST(fclose(file));
	XFree(cursor);
}

static int on_server_exit(Display *display)
{
	exit(EXIT_SUCCESS);
}

int main(int argc, char **argv)
{
	Display *display = XOpenDisplay(NULL);
	int first_event, first_error;
	XEvent event;

	if (argc != 2)
		errx(2, "usage: x-cursor FILE.ppm");
	EXPECT(display && XFixesQueryExtension(display, &first_event, &first_error));
	XSetIOErrorHandler(on_server_exit);
	XFixesSelectCursorInput(display, DefaultRootWindow(display), XFixesDisplayCursorNotifyMask);
	for (;;) {
		XNextEvent(display, &event);
		save_cursor(display, argv[1]);
	}
}
