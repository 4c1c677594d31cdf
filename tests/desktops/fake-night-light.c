// SPDX-License-Identifier: GPL-2.0-only
/*
 * A stand-in for gnome-settings-daemon's night light, which needs a GNOME session.
 * It has the one property that mutter watches, and anybody may set that.
 */
#include <stdio.h>
#include <systemd/sd-bus.h>

#include "must.h"

#define SERVICE	"org.gnome.SettingsDaemon.Color"
#define PATH	"/org/gnome/SettingsDaemon/Color"

static uint32_t kelvin = 6500;

static const sd_bus_vtable colour[] = {
	SD_BUS_VTABLE_START(0),
	SD_BUS_WRITABLE_PROPERTY("Temperature", "u", NULL, NULL, 0,
				 SD_BUS_VTABLE_PROPERTY_EMITS_CHANGE),
	SD_BUS_VTABLE_END
};

int main(void)
{
	uint32_t announced = kelvin;
	sd_bus *bus;

	EXPECT(sd_bus_open_user(&bus) >= 0);
	EXPECT(sd_bus_add_object_vtable(bus, NULL, PATH, SERVICE, colour, &kelvin) >= 0);
	EXPECT(sd_bus_request_name(bus, SERVICE, 0) >= 0);
	puts("ready");
	fflush(stdout);

	while (MUST(sd_bus_process(bus, NULL)) || sd_bus_wait(bus, UINT64_MAX) >= 0) {
		if (announced != kelvin)
			MUST(sd_bus_emit_properties_changed(bus, PATH, SERVICE, "Temperature",
							    NULL));
		announced = kelvin;
	}
	return EXIT_FAILURE;
}
