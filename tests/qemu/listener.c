// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: listener [MILLIHERTZ]
 *
 * A viewer for QEMU's D-Bus display on the session bus. It prints a line for each
 * dma-buf that it is told to draw, in the form of show-layout, and for each cursor.
 * While HOLD is on, it does not finish drawing. With a rate, it finishes at the
 * next refresh of such a display, and prints only the number of that.
 *
 * It saves what it draws, which has to be linear and of 8 bits a channel, as the PPM
 * that $NEPTUNE_PICTURE names, and each cursor as $NEPTUNE_CURSOR.
 */
#include <drm_fourcc.h>
#include <gio/gio.h>
#include <gio/gunixfdlist.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <time.h>

#include "must.h"
#include "switches.h"

#define LISTENER	"org.qemu.Display1.Listener"
#define PLANES		LISTENER ".Unix.ScanoutDMABUF2"
#define POLL_US		10000
#define NS_PER_S	1000000000LL

/* QEMU copes with an error from the methods that are missing here. */
static const char interfaces[] =
	"<node><interface name='" LISTENER "'>\n"
	"<property name='Interfaces' type='as' access='read'/>\n"
	"<method name='Disable'/>\n"
	"<method name='CursorDefine'>\n"
	"<arg type='i'/><arg type='i'/><arg type='i'/><arg type='i'/><arg type='ay'/></method>\n"
	"<method name='UpdateDMABUF'>\n"
	"<arg type='i'/><arg type='i'/><arg type='i'/><arg type='i'/>\n"
	"</method></interface>\n"
	"<interface name='" PLANES "'><method name='ScanoutDMABUF2'>\n"
	"<arg type='ah'/><arg type='u'/><arg type='u'/><arg type='u'/><arg type='u'/>\n"
	"<arg type='au'/><arg type='au'/><arg type='u'/><arg type='u'/><arg type='u'/>\n"
	"<arg type='u'/><arg type='t'/><arg type='b'/>\n"
	"</method></interface></node>";

static int64_t period_ns;
/* What is on the scanout, or nothing. */
static GString *scanout;

static struct picture {
	int fd;
	uint32_t width, height, offset, pitch, format;
	gboolean bottom_up;
} shown = { .fd = -1 };

static void save(const char *path, const struct picture *picture, const uint8_t *bytes)
{
	bool rgb = picture->format == DRM_FORMAT_XBGR8888 || picture->format == DRM_FORMAT_ABGR8888;
	FILE *file = fopen(path, "w");

	EXPECT(file);
	fprintf(file, "P6\n%u %u\n255\n", picture->width, picture->height);
	for (uint32_t y = 0; y < picture->height; y++) {
		const uint8_t *pixel = bytes + picture->offset +
			(picture->bottom_up ? picture->height - 1 - y : y) * picture->pitch;

		for (uint32_t x = 0; x < picture->width; x++, pixel += 4)
			fwrite((uint8_t[]){ pixel[rgb ? 0 : 2], pixel[1], pixel[rgb ? 2 : 0] },
			       3, 1, file);
	}
	MUST(fclose(file));
}

static void save_scanout(const char *path)
{
	off_t size = lseek(shown.fd, 0, SEEK_END);
	void *bytes = mmap(NULL, size, PROT_READ, MAP_SHARED, shown.fd, 0);

	EXPECT(bytes != MAP_FAILED);
	save(path, &shown, bytes);
	munmap(bytes, size);
}

static void describe(GVariant *arguments, GUnixFDList *fds)
{
	g_autoptr(GVariantIter) offsets = NULL, pitches = NULL;
	uint32_t planes, width, height;
	uint64_t modifier;

	g_variant_get(arguments, "(ahuuuuauauuuuutb)", NULL, NULL, NULL, &shown.width,
		      &shown.height, &offsets, &pitches, &planes, &shown.format, &width, &height,
		      &modifier, &shown.bottom_up);
	close(shown.fd);
	shown.fd = MUST(g_unix_fd_list_get(fds, 0, NULL));
	g_string_printf(scanout, "%ux%u %.4s %#" PRIx64 " %jd bytes", width, height,
			(char *)&shown.format, modifier, (intmax_t)lseek(shown.fd, 0, SEEK_END));
	while (planes-- && g_variant_iter_next(offsets, "u", &shown.offset) &&
	       g_variant_iter_next(pitches, "u", &shown.pitch))
		g_string_append_printf(scanout, ", pitch %u at %u", shown.pitch, shown.offset);
}

static void describe_cursor(GVariant *arguments)
{
	int width, height, x, y;
	GVariant *pixels;

	g_variant_get(arguments, "(iiii@ay)", &width, &height, &x, &y, &pixels);
	if (getenv("NEPTUNE_CURSOR"))
		save(getenv("NEPTUNE_CURSOR"),
		     &(struct picture){ .width = width, .height = height, .pitch = width * 4 },
		     g_variant_get_data(pixels));
	g_variant_unref(pixels);
	printf("cursor %dx%d, hotspot %d,%d\n", width, height, x, y);
	fflush(stdout);
}

static void await_refresh(void)
{
	int64_t number = g_get_monotonic_time() * 1000 / period_ns + 1, due = number * period_ns;

	printf("%" PRId64 "\n", number);
	fflush(stdout);
	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
			&(struct timespec){ due / NS_PER_S, due % NS_PER_S }, NULL);
}

static void draw(void)
{
	if (getenv("NEPTUNE_PICTURE") && scanout->len)
		save_scanout(getenv("NEPTUNE_PICTURE"));
	if (period_ns) {
		await_refresh();
	} else {
		puts(scanout->str);
		fflush(stdout);
	}
	while (switch_is_on(HOLD))
		usleep(POLL_US);
}

static void call(GDBusConnection *connection, const char *sender, const char *path,
		 const char *interface, const char *method, GVariant *arguments,
		 GDBusMethodInvocation *invocation, void *data)
{
	GDBusMessage *message = g_dbus_method_invocation_get_message(invocation);

	if (g_str_equal(method, "ScanoutDMABUF2")) {
		describe(arguments, g_dbus_message_get_unix_fd_list(message));
	} else if (g_str_equal(method, "Disable")) {
		g_string_truncate(scanout, 0);
	} else if (g_str_equal(method, "CursorDefine")) {
		if (!period_ns)
			describe_cursor(arguments);
	} else {
		draw();
	}
	g_dbus_method_invocation_return_value(invocation, NULL);
}

static GVariant *get_interfaces(GDBusConnection *connection, const char *sender, const char *path,
				const char *interface, const char *property, GError **error,
				void *data)
{
	return g_variant_new_parsed("[%s]", PLANES);
}

static void serve(int fd)
{
	static const GDBusInterfaceVTable methods = {
		.method_call = call,
		.get_property = get_interfaces,
	};
	GDBusNodeInfo *node = g_dbus_node_info_new_for_xml(interfaces, NULL);
	GSocket *socket = g_socket_new_from_fd(fd, NULL);
	GIOStream *stream = G_IO_STREAM(g_socket_connection_factory_create_connection(socket));
	GDBusConnection *peer;

	peer = g_dbus_connection_new_sync(stream, NULL,
					  G_DBUS_CONNECTION_FLAGS_AUTHENTICATION_CLIENT |
					  G_DBUS_CONNECTION_FLAGS_DELAY_MESSAGE_PROCESSING,
					  NULL, NULL, NULL);
	EXPECT(node && peer);
	for (int i = 0; node->interfaces[i]; i++)
		EXPECT(g_dbus_connection_register_object(peer, "/org/qemu/Display1/Listener",
							 node->interfaces[i], &methods, NULL, NULL,
							 NULL));
	g_dbus_connection_start_message_processing(peer);
}

static void qemu_appeared(GDBusConnection *bus, const char *name, const char *owner, void *data)
{
	GUnixFDList *fds;
	int ends[2];

	MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	fds = g_unix_fd_list_new_from_array(&ends[1], 1);
	EXPECT(g_dbus_connection_call_with_unix_fd_list_sync(bus, name,
							     "/org/qemu/Display1/Console_0",
							     "org.qemu.Display1.Console",
							     "RegisterListener",
							     g_variant_new("(h)", 0), NULL, 0, -1,
							     fds, NULL, NULL, NULL));
	g_object_unref(fds);
	serve(ends[0]);
}

int main(int argc, char **argv)
{
	if (argc > 2)
		errx(2, "usage: listener [MILLIHERTZ]");

	if (argc == 2)
		period_ns = NS_PER_S * 1000 / atoi(argv[1]);
	scanout = g_string_new(NULL);
	g_bus_watch_name(G_BUS_TYPE_SESSION, "org.qemu", 0, qemu_appeared, NULL, NULL, NULL);
	/* GIO ends the program when the bus goes away. */
	g_main_loop_run(g_main_loop_new(NULL, FALSE));
	return EXIT_SUCCESS;
}
