// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: wl-card SHIFT
 *
 * Fills a Wayland output with the test card, moved left by SHIFT pixels, from
 * wl_shm buffers, and draws it again whenever the compositor gives a new size.
 */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>
#include <wayland-client.h>

#include "must.h"
#include "scene.h"
#include "xdg-shell.h"

/* KWin makes a udmabuf of a pool that is sealed and laid out as a GPU would want. */
#define PITCH_ALIGNMENT	256

static struct wl_compositor *compositor;
static struct wl_shm *shm;
static struct xdg_wm_base *wm_base;
static struct wl_surface *surface;
static int shift, width, height;

static void release_buffer(void *data, struct wl_buffer *buffer)
{
	wl_buffer_destroy(buffer);
}

static const struct wl_buffer_listener buffer_listener = { .release = release_buffer };

static void show_card(void)
{
	int pitch = roundup(width * sizeof(uint32_t), PITCH_ALIGNMENT);
	struct image image = { .width = pitch / sizeof(uint32_t), .height = height };
	int fd = MUST(memfd_create("card", MFD_ALLOW_SEALING));
	int size = roundup(pitch * height, getpagesize());
	struct wl_shm_pool *pool;
	struct wl_buffer *buffer;

	MUST(ftruncate(fd, size));
	MUST(fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK));
	image.pixels = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	EXPECT(image.pixels != MAP_FAILED);
	draw_card(&image, shift);
	munmap(image.pixels, size);

	pool = wl_shm_create_pool(shm, fd, size);
	buffer = wl_shm_pool_create_buffer(pool, 0, width, height, pitch, WL_SHM_FORMAT_XRGB8888);
	wl_buffer_add_listener(buffer, &buffer_listener, NULL);
	wl_shm_pool_destroy(pool);
	close(fd);

	wl_surface_attach(surface, buffer, 0, 0);
	wl_surface_damage(surface, 0, 0, width, height);
	wl_surface_commit(surface);
	printf("drawn: %dx%d\n", width, height);
	fflush(stdout);
}

static void ping(void *data, struct xdg_wm_base *base, uint32_t serial)
{
	xdg_wm_base_pong(base, serial);
}

static void configure_surface(void *data, struct xdg_surface *xdg_surface, uint32_t serial)
{
	xdg_surface_ack_configure(xdg_surface, serial);
	show_card();
}

/* A compositor may leave the first size to the client. */
static void configure_toplevel(void *data, struct xdg_toplevel *toplevel, int32_t new_width,
			       int32_t new_height, struct wl_array *states)
{
	width = MAX(new_width, 1);
	height = MAX(new_height, 1);
}

static void close_toplevel(void *data, struct xdg_toplevel *toplevel)
{
	errx(EXIT_FAILURE, "the compositor closed the window");
}

static const struct xdg_wm_base_listener wm_base_listener = { .ping = ping };
static const struct xdg_surface_listener surface_listener = { .configure = configure_surface };
static const struct xdg_toplevel_listener toplevel_listener = {
	.configure = configure_toplevel,
	.close = close_toplevel,
};

static void open_window(void)
{
	struct xdg_surface *xdg_surface;
	struct xdg_toplevel *toplevel;

	surface = wl_compositor_create_surface(compositor);
	xdg_wm_base_add_listener(wm_base, &wm_base_listener, NULL);
	xdg_surface = xdg_wm_base_get_xdg_surface(wm_base, surface);
	xdg_surface_add_listener(xdg_surface, &surface_listener, NULL);
	toplevel = xdg_surface_get_toplevel(xdg_surface);
	xdg_toplevel_add_listener(toplevel, &toplevel_listener, NULL);
	xdg_toplevel_set_fullscreen(toplevel, NULL);
	wl_surface_commit(surface);
}

static void add_global(void *data, struct wl_registry *registry, uint32_t id, const char *name,
		       uint32_t version)
{
	if (!strcmp(name, wl_compositor_interface.name))
		compositor = wl_registry_bind(registry, id, &wl_compositor_interface, 1);
	else if (!strcmp(name, wl_shm_interface.name))
		shm = wl_registry_bind(registry, id, &wl_shm_interface, 1);
	else if (!strcmp(name, xdg_wm_base_interface.name))
		wm_base = wl_registry_bind(registry, id, &xdg_wm_base_interface, 1);
}

static void remove_global(void *data, struct wl_registry *registry, uint32_t id)
{
}

static const struct wl_registry_listener registry_listener = {
	.global = add_global,
	.global_remove = remove_global,
};

int main(int argc, char **argv)
{
	struct wl_display *display;

	if (argc != 2)
		errx(2, "usage: wl-card SHIFT");
	shift = atoi(argv[1]);

	display = wl_display_connect(NULL);
	EXPECT(display);
	wl_registry_add_listener(wl_display_get_registry(display), &registry_listener, NULL);
	MUST(wl_display_roundtrip(display));
	EXPECT(compositor && shm && wm_base);
	open_window();
	for (;;)
		MUST(wl_display_dispatch(display));
}
