// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "commands.h"
#include "output.h"

#define EXIT_TROUBLE	2

static const char usage[] =
	"usage: neptune-info [--check] [--json]\n"
	"\n"
	"Describe the virtio-gpu device, its driver and its host.\n"
	"\n"
	"  -c, --check  test what Neptune's Wine driver needs, and name each fix\n"
	"  -j, --json   print JSON\n"
	"  -h, --help   print this text\n";

static const struct option options[] = {
	{ "check", no_argument, NULL, 'c' },
	{ "json", no_argument, NULL, 'j' },
	{ "help", no_argument, NULL, 'h' },
	{}
};

int main(int argc, char **argv)
{
	bool (*command)(void) = report;
	bool json = false, ok;
	int option;

	while ((option = getopt_long(argc, argv, "cjh", options, NULL)) != -1) {
		switch (option) {
		case 'c':
			command = check;
			break;
		case 'j':
			json = true;
			break;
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
	ok = command();
	output_finish();
	if (fflush(stdout) || ferror(stdout))
		err(EXIT_TROUBLE, "cannot write");
	return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
