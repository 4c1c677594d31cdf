// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "commands.h"
#include "output.h"

#define EXIT_TROUBLE	2

static const char usage[] =
	"usage: neptune-info [--check] [--route ROUTE] [--json]\n"
	"\n"
	"Describe the virtio-gpu device, its driver and its host.\n"
	"\n"
	"  -c, --check        test each route to Direct3D, and name the best next change;\n"
	"                     succeed if any route is open\n"
	"  -r, --route ROUTE  the same, for one of neptune, dxvk, wined3d and any\n"
	"  -j, --json         print JSON\n"
	"  -V, --version      print the release\n"
	"  -h, --help         print this text\n";

static const struct option options[] = {
	{ "check", no_argument, NULL, 'c' },
	{ "route", required_argument, NULL, 'r' },
	{ "json", no_argument, NULL, 'j' },
	{ "version", no_argument, NULL, 'V' },
	{ "help", no_argument, NULL, 'h' },
	{}
};

int main(int argc, char **argv)
{
	unsigned int routes = 0;
	bool json = false, ok;
	int option;

	while ((option = getopt_long(argc, argv, "cr:jVh", options, NULL)) != -1) {
		switch (option) {
		case 'c':
			routes = routes ?: routes_by_name("any");
			break;
		case 'r':
			routes = routes_by_name(optarg);
			if (!routes)
				errx(EXIT_TROUBLE, "unknown route %s; see --help", optarg);
			break;
		case 'j':
			json = true;
			break;
		case 'V':
			puts("neptune-info " VERSION);
			return EXIT_SUCCESS;
		case 'h':
			fputs(usage, stdout);
			return EXIT_SUCCESS;
		default:
			fputs(usage, stderr);
			return EXIT_TROUBLE;
		}
	}
	if (optind < argc)
		errx(EXIT_TROUBLE, "unexpected argument %s; see --help", argv[optind]);

	output_start(json);
	ok = routes ? check(routes) : report();
	output_finish();
	if (fflush(stdout) || ferror(stdout))
		err(EXIT_TROUBLE, "cannot write");
	return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
