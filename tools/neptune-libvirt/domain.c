// SPDX-License-Identifier: GPL-2.0-only
/* What a domain needs, and which domains cannot have it. */
#include <err.h>
#include <glib.h>
#include <sys/utsname.h>

#include "domain.h"

#define EMULATOR	"/usr/bin/neptune-qemu-system-"
#define WINDOW_BYTES	"4294967296"

#define VIDEO		"devices/video"
#define MODEL		VIDEO "/model"
#define GRAPHICS	"devices/graphics"
#define SPICE		GRAPHICS "[@type='spice']"
#define HEADLESS	GRAPHICS "[@type='egl-headless']"
#define NOT_LOOPBACK	". != '127.0.0.1' and . != '::1' and . != 'localhost'"
#define PROPERTY \
	"qemu:override/qemu:device[@alias='%s']/qemu:frontend/qemu:property[@name='%s']"
#define USER_ALIAS	VIDEO "/alias/@name[starts-with(., 'ua-')]"

static const struct {
	const char *test, *cause;
} obstacles[] = {
	{ "not(@type = 'kvm' or @type = 'qemu')",
	  "the domain's type is neither kvm nor qemu" },
	{ "os/type/@arch[. != 'x86_64' and . != 'aarch64']",
	  "the guest's architecture is neither x86_64 nor aarch64" },
	{ "count(devices) > 1",
	  "the domain has more than one <devices>" },
	{ "launchSecurity",
	  "<launchSecurity> hides the guest's memory, which the host's GPU has to read" },
	{ "cpu/numa/cell/@memAccess = 'private'",
	  "a NUMA cell has memAccess='private', but all memory has to be shared" },
	{ "count(" VIDEO ") > 1",
	  "the domain has more than one <video>; keep one" },
	{ MODEL "/@type = 'none'",
	  "the video model is 'none'; choose another if the guest is to get a virtual GPU" },
	{ MODEL "/@heads > 1",
	  "the video device has more than one head, on which QEMU's GL device aborts; keep one" },
	{ VIDEO "/driver/@name = 'vhostuser'",
	  "the video device's driver is vhostuser, which passes no blobs; remove that <driver>" },
	{ VIDEO "/address/@type != 'pci'",
	  "the video device is not on PCI, and so can have no memory window" },
	{ "qemu:commandline/*/@value[contains(., 'virtio-gpu') or contains(., 'virtio-vga')]",
	  "<qemu:commandline> sets up a virtio GPU of its own; remove those arguments" },
	{ "count(" GRAPHICS "[@type != 'rdp']) > 1 and " GRAPHICS "[@type='sdl' or @type='dbus']",
	  "an SDL or D-Bus display with OpenGL allows no other <graphics>; keep one" },
};

static void share_memory(xmlDocPtr doc)
{
	edit_set(doc, "memoryBacking/source", "type", "memfd");
	edit_set(doc, "memoryBacking/access", "mode", "shared");
}

static void set_video(xmlDocPtr doc)
{
	static const char *const of_other_models[] = { "ram", "vram", "vram64", "vgamem" };

	edit_add(doc, VIDEO);
	edit_set(doc, MODEL, "type", "virtio");
	for (size_t i = 0; i < G_N_ELEMENTS(of_other_models); i++)
		edit_set(doc, MODEL, of_other_models[i], NULL);
	edit_set(doc, MODEL, "blob", "on");
	edit_set(doc, MODEL "/acceleration", "accel3d", "yes");
}

/* The path of a property of QEMU's device, for which libvirt has no XML. To be freed. */
static char *property(xmlDocPtr doc, const char *name)
{
	g_autofree char *alias = xml_string(doc, USER_ALIAS);

	if (!g_regex_match_simple("^[a-zA-Z0-9_.-]*\\z", alias, 0, 0))
		errx(EXIT_FAILURE, "the video device's alias \"%s\" is not valid", alias);
	return g_strdup_printf(PROPERTY, *alias ? alias : "video0", name);
}

static void set_property(xmlDocPtr doc, const char *name, const char *type, const char *value)
{
	g_autofree char *path = property(doc, name);

	edit_set(doc, path, "type", type);
	edit_set(doc, path, "value", value);
}

static void set_window(xmlDocPtr doc)
{
	g_autofree char *chosen = property(doc, "hostmem");

	if (!xml_holds(doc, chosen))
		set_property(doc, "hostmem", "unsigned", WINDOW_BYTES);
}

static void allow_suspend(xmlDocPtr doc)
{
	set_property(doc, "x-pcie-pm-no-soft-reset", "bool", "true");
	if (xml_holds(doc, "pm/suspend-to-mem"))
		edit_set(doc, "pm/suspend-to-mem", "enabled", "yes");
}

/* Whether someone has set it up to be reached at an address or a port. */
static bool spice_needs_network(xmlDocPtr doc)
{
	return xml_holds(doc, SPICE "[@port > 0 and not(@autoport = 'yes') or @tlsPort > 0]") ||
	       xml_holds(doc, SPICE "[@defaultMode = 'secure' or channel/@mode = 'secure']") ||
	       xml_holds(doc, SPICE "[count(listen) > 1 or listen/@type = 'network']") ||
	       xml_holds(doc, SPICE "[(@listen | listen/@address)[" NOT_LOOPBACK "]]");
}

/* Buffers can be passed only through a local socket, which libvirt then opens for a viewer. */
static void take_spice_off_network(xmlDocPtr doc)
{
	static const char *const of_tcp[] = { "port", "tlsPort", "autoport", "listen" };

	if (xml_holds(doc, SPICE "/listen/@type = 'socket'"))
		return;

	for (size_t i = 0; i < G_N_ELEMENTS(of_tcp); i++)
		edit_set(doc, SPICE, of_tcp[i], NULL);
	edit_set(doc, SPICE "/listen", "type", "none");
	edit_set(doc, SPICE "/listen", "address", NULL);
}

static void set_display(xmlDocPtr doc, bool remote)
{
	if (xml_holds(doc, HEADLESS " or " GRAPHICS "/gl/@enable = 'yes'"))
		return;

	if (xml_holds(doc, GRAPHICS "[@type='sdl']")) {
		edit_set(doc, GRAPHICS "[@type='sdl']/gl", "enable", "yes");
	} else if (xml_holds(doc, GRAPHICS "[@type='dbus']")) {
		edit_set(doc, GRAPHICS "[@type='dbus']/gl", "enable", "yes");
	} else if (xml_holds(doc, SPICE " and count(" GRAPHICS ") = 1") && !remote &&
		   !spice_needs_network(doc)) {
		take_spice_off_network(doc);
		edit_set(doc, SPICE "/gl", "enable", "yes");
	} else {
		edit_add(doc, HEADLESS);
		warnx("the domain has no local display, so egl-headless will copy each frame");
	}
}

void domain_equip(xmlDocPtr doc, bool remote)
{
	g_autofree char *given = xml_string(doc, "os/type/@arch"), *emulator = NULL;
	const char *architecture;
	struct utsname host;

	for (size_t i = 0; i < G_N_ELEMENTS(obstacles); i++)
		if (xml_holds(doc, obstacles[i].test))
			errx(EXIT_FAILURE, "%s", obstacles[i].cause);

	uname(&host);
	architecture = *given ? given : host.machine;
	emulator = g_strconcat(EMULATOR, architecture, NULL);
	edit_set(doc, "devices/emulator", NULL, emulator);
	share_memory(doc);
	set_video(doc);
	set_display(doc, remote);
	set_window(doc);
	set_property(doc, "venus", "bool", "true");
	set_property(doc, "neptune-scanout", "bool", "true");
	/* QEMU's arm64 machine cannot suspend. */
	if (g_str_equal(architecture, "x86_64"))
		allow_suspend(doc);
}
