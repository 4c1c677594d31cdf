// SPDX-License-Identifier: GPL-2.0-only
/*
 * A weston module that switches the first output to each WxH that is written to
 * the FIFO $WESTON_MODE_FIFO. Weston has no tool for that, and the mode switch of
 * its fullscreen shell finds no mode on the DRM backend.
 */
#include <fcntl.h>
#include <libweston/libweston.h>
#include <stdio.h>
#include <unistd.h>

#include "must.h"

static int switch_mode(int fd, uint32_t events, void *data)
{
	struct weston_compositor *compositor = data;
	struct weston_output *output;
	struct weston_mode *mode;
	char request[32] = "";
	int width, height;

	MUST(read(fd, request, sizeof(request) - 1));
	EXPECT(sscanf(request, "%dx%d", &width, &height) == 2);
	output = wl_container_of(compositor->output_list.next, output, link);
	wl_list_for_each(mode, &output->mode_list, link) {
		if (mode->width != width || mode->height != height)
			continue;
		EXPECT(!weston_output_mode_set_native(output, mode, output->current_scale));
		weston_compositor_damage_all(compositor);
		return 0;
	}
	errx(EXIT_FAILURE, "%s has no mode of %dx%d", output->name, width, height);
}

WL_EXPORT int wet_module_init(struct weston_compositor *compositor, int *argc, char *argv[])
{
	struct wl_event_loop *loop = wl_display_get_event_loop(compositor->wl_display);
	const char *path = getenv("WESTON_MODE_FIFO");

	EXPECT(path);
	EXPECT(wl_event_loop_add_fd(loop, MUST(open(path, O_RDWR | O_CLOEXEC)), WL_EVENT_READABLE,
				    switch_mode, compositor));
	return 0;
}
