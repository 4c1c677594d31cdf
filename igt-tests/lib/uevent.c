// SPDX-License-Identifier: GPL-2.0-only
#include <linux/netlink.h>
#include <sys/socket.h>

#include "neptune_test.h"
#include "uevent.h"

#define KERNEL_GROUP	1

int uevents_open(void)
{
	struct sockaddr_nl address = { .nl_family = AF_NETLINK, .nl_groups = KERNEL_GROUP };
	int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK,
			NETLINK_KOBJECT_UEVENT);

	igt_assert_fd(fd);
	igt_assert_eq(bind(fd, (struct sockaddr *)&address, sizeof(address)), 0);
	return fd;
}

static bool saw_both(int uevents, bool *wedged, bool *hotplug)
{
	char text[8 * KIB];
	ssize_t length;

	while ((length = read(uevents, text, sizeof(text))) > 0) {
		*wedged |= !!memmem(text, length, "WEDGED=none", sizeof("WEDGED=none"));
		*hotplug |= !!memmem(text, length, "HOTPLUG=1", sizeof("HOTPLUG=1"));
	}
	return *wedged && *hotplug;
}

void assert_reset_announced(int uevents)
{
	bool wedged = false, hotplug = false;

	igt_assert_f(poll_until(saw_both(uevents, &wedged, &hotplug), PATIENCE_MS),
		     "no %s uevent\n", wedged ? "HOTPLUG" : "WEDGED");
}
