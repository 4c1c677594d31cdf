// SPDX-License-Identifier: GPL-2.0-only
/* neptune-hostctl: sends one request to the reference host and prints the answer. */
#include <stdio.h>
#include <string.h>

#include "hostctl.h"

static const char usage[] =
	"usage: neptune-hostctl [--field NAME] REQUEST...\n"
	"\n"
	"Sends a request to the reference host; tests/host/hostctl.h lists them.\n"
	"--field prints one number of the answer, in decimal. Outside a guest, set\n"
	HOSTCTL_SOCKET_ENV " to the control socket.\n";

int main(int argc, char **argv)
{
	char request[HOSTCTL_LINE_MAX] = "", answer[HOSTCTL_LINE_MAX];
	const char *field = argc > 2 && !strcmp(argv[1], "--field") ? argv[2] : NULL;
	int first = field ? 3 : 1;
	long long value;

	if (argc == 2 && !strcmp(argv[1], "--help"))
		return fputs(usage, stdout) < 0;
	if (first >= argc || argv[first][0] == '-') {
		fputs(usage, stderr);
		return 2;
	}
	for (int i = first; i < argc; i++) {
		size_t used = strlen(request);

		snprintf(request + used, sizeof(request) - used, "%s ", argv[i]);
	}
	if (hostctl_ask(answer, sizeof(answer), "%s", request)) {
		fprintf(stderr, "neptune-hostctl: %s\n", answer);
		return 1;
	}
	if (!field)
		return *answer && puts(answer) < 0;
	value = hostctl_field(answer, field);
	if (value < 0) {
		fprintf(stderr, "neptune-hostctl: the answer has no field %s\n", field);
		return 1;
	}
	printf("%lld\n", value);
	return 0;
}
