// SPDX-License-Identifier: GPL-2.0-only
/*
 * A stand-in for systemd-logind, which needs systemd as the first process. It has
 * one session, which is always active, and opens devices for mutter and KWin. It
 * switches no VTs and revokes nothing.
 */
#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <stdio.h>
#include <systemd/sd-bus.h>
#include <unistd.h>

#include "must.h"

#define SERVICE		"org.freedesktop.login1"
#define MANAGER_PATH	"/org/freedesktop/login1"
#define SESSION_PATH	MANAGER_PATH "/session/only"
#define SEAT_PATH	MANAGER_PATH "/seat/seat0"

static struct {
	const char *session_id, *seat_id;
	int active;
	uint32_t vt;
} state = { "only", "seat0", 1, 1 };

static int acknowledge(sd_bus_message *call, void *data, sd_bus_error *error)
{
	return sd_bus_reply_method_return(call, "");
}

static int get_session(sd_bus_message *call, void *data, sd_bus_error *error)
{
	return sd_bus_reply_method_return(call, "o", SESSION_PATH);
}

static int get_seat(sd_bus *bus, const char *path, const char *interface, const char *property,
		    sd_bus_message *reply, void *data, sd_bus_error *error)
{
	return sd_bus_message_append(reply, "(so)", state.seat_id, SEAT_PATH);
}

/* Whoever opens a primary node first becomes its master. */
static int take_device(sd_bus_message *call, void *data, sd_bus_error *error)
{
	uint32_t major, minor;
	char path[64];
	int fd, ret;

	ret = sd_bus_message_read(call, "uu", &major, &minor);
	if (ret < 0)
		return ret;
	snprintf(path, sizeof(path), "/dev/char/%u:%u", major, minor);
	fd = open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return -errno;
	ret = sd_bus_reply_method_return(call, "hb", fd, !state.active);
	close(fd);
	return ret;
}

#define PROPERTY(name, type, field) \
	SD_BUS_PROPERTY(name, type, NULL, offsetof(typeof(state), field), 0)

static const sd_bus_vtable manager[] = {
	SD_BUS_VTABLE_START(0),
	SD_BUS_METHOD("GetSession", "s", "o", get_session, 0),
	SD_BUS_METHOD("GetSessionByPID", "u", "o", get_session, 0),
	SD_BUS_VTABLE_END
};

static const sd_bus_vtable session[] = {
	SD_BUS_VTABLE_START(0),
	SD_BUS_METHOD("Activate", "", "", acknowledge, 0),
	SD_BUS_METHOD("TakeControl", "b", "", acknowledge, 0),
	SD_BUS_METHOD("ReleaseControl", "", "", acknowledge, 0),
	SD_BUS_METHOD("TakeDevice", "uu", "hb", take_device, 0),
	SD_BUS_METHOD("ReleaseDevice", "uu", "", acknowledge, 0),
	SD_BUS_PROPERTY("Seat", "(so)", get_seat, 0, 0),
	PROPERTY("Id", "s", session_id),
	PROPERTY("Active", "b", active),
	PROPERTY("VTNr", "u", vt),
	SD_BUS_VTABLE_END
};

static const sd_bus_vtable seat[] = {
	SD_BUS_VTABLE_START(0),
	PROPERTY("Id", "s", seat_id),
	SD_BUS_VTABLE_END
};

int main(void)
{
	sd_bus *bus;

	EXPECT(sd_bus_open_system(&bus) >= 0);
	EXPECT(sd_bus_add_object_vtable(bus, NULL, MANAGER_PATH, SERVICE ".Manager", manager,
					&state) >= 0);
	EXPECT(sd_bus_add_object_vtable(bus, NULL, SESSION_PATH, SERVICE ".Session", session,
					&state) >= 0);
	EXPECT(sd_bus_add_object_vtable(bus, NULL, SEAT_PATH, SERVICE ".Seat", seat, &state) >= 0);
	EXPECT(sd_bus_request_name(bus, SERVICE, 0) >= 0);
	puts("ready");
	fflush(stdout);

	for (;;) {
		int processed = sd_bus_process(bus, NULL);

		EXPECT(processed >= 0);
		if (!processed)
			EXPECT(sd_bus_wait(bus, UINT64_MAX) >= 0);
	}
}
