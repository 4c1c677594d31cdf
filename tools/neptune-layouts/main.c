// SPDX-License-Identifier: GPL-2.0-only
#include <GLES3/gl3.h>
#include <drm_fourcc.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/utsname.h>

#include "card.h"
#include "display.h"
#include "neptune_drm.h"

#define ROW	"%-6.6s %-18s %-6s %s\n"

static const char usage[] =
	"usage: neptune-layouts [--quick]\n"
	"\n"
	"Draw a test card with OpenGL in each format and layout that the host lists, show each\n"
	"for a second, and print a report. All should look like the first, which the CPU draws.\n"
	"Run it on a text console. As root, it also compares the host's checksums of them.\n"
	"\n"
	"  --quick  do not wait between the pictures\n"
	"\n"
	"The exit status is 1 if a layout fails, and 2 for any other trouble.\n";

struct run {
	struct display display;
	struct gbm_device *gbm;
	bool has_checksums;
	uint32_t reference;
	unsigned int seconds, tiled, failed;
};

static bool gl_lists(const struct drm_neptune_format *pair)
{
	int count;
	uint64_t *modifiers = card_modifiers(pair->format, &count);

	while (count && modifiers[count - 1] != pair->modifier)
		count--;
	free(modifiers);
	return count;
}

/* Returns what has gone wrong, or NULL. */
static const char *show_card(struct run *run, struct gbm_bo *bo)
{
	uint32_t checksum;

	if (!bo)
		return "FAILED: it cannot be allocated";
	if (!card_draw(bo))
		return "FAILED: GL cannot draw into it";
	if (!display_show(&run->display, bo))
		return "FAILED: the driver does not show it";

	sleep(run->seconds);
	if (run->has_checksums &&
	    (!display_checksum(&run->display, &checksum) || checksum != run->reference))
		return "FAILED: the host shows another picture";
	return NULL;
}

static const char *try_pair(struct run *run, const struct drm_neptune_format *pair)
{
	const drmModeModeInfo *mode = &run->display.mode;
	uint64_t modifier = pair->modifier;
	const char *failure;
	struct gbm_bo *bo;

	if (!gl_lists(pair))
		return "not tried: GL does not list it";

	bo = gbm_bo_create_with_modifiers2(run->gbm, mode->hdisplay, mode->vdisplay, pair->format,
					   &modifier, 1, GBM_BO_USE_RENDERING);
	failure = show_card(run, bo);
	if (bo)
		gbm_bo_destroy(bo);

	run->failed += !!failure;
	run->tiled += !failure && modifier != DRM_FORMAT_MOD_LINEAR;
	return failure ?: run->has_checksums ? "right" : "shown, with no checksum";
}

static void try_pairs(struct run *run)
{
	uint32_t size = display_query(&run->display, DRM_NEPTUNE_QUERY_FORMATS, NULL, 0);
	struct drm_neptune_format *pairs = calloc(1, size + 1);

	if (!pairs)
		err(EXIT_TROUBLE, "calloc");
	display_query(&run->display, DRM_NEPTUNE_QUERY_FORMATS, pairs, size);

	printf(ROW, "format", "modifier", "planes", "result");
	for (uint32_t i = 0; i < size / sizeof(*pairs); i++) {
		char format[5] = {}, modifier[19], planes[11];

		memcpy(format, &pairs[i].format, sizeof(pairs[i].format));
		sprintf(modifier, "0x%016llx", pairs[i].modifier);
		sprintf(planes, "%u", pairs[i].num_planes);
		printf(ROW, format, modifier, planes, try_pair(run, &pairs[i]));
	}
	free(pairs);
}

static void describe(const struct run *run)
{
	struct drm_neptune_device device = {};
	struct utsname system;

	uname(&system);
	display_query(&run->display, DRM_NEPTUNE_QUERY_DEVICE, &device, sizeof(device));
	printf("kernel: %s %s\n", system.release, system.machine);
	printf("host: extension %u, %s\n", device.extension_version,
	       device.features & DRM_NEPTUNE_FEATURE_IMAGES ? "allocates images" :
							      "allocates no images");
	printf("GL: %s; %s\n", glGetString(GL_RENDERER), glGetString(GL_VERSION));
	printf("mode: %ux%u\n\n", run->display.mode.hdisplay, run->display.mode.vdisplay);
}

int main(int argc, char **argv)
{
	struct run run = { .seconds = 1 };

	if (argc == 2 && !strcmp(argv[1], "--quick")) {
		run.seconds = 0;
	} else if (argc > 1) {
		bool asked = argc == 2 && (!strcmp(argv[1], "-h") || !strcmp(argv[1], "--help"));

		fputs(usage, asked ? stdout : stderr);
		return asked ? EXIT_SUCCESS : EXIT_TROUBLE;
	}

	run.display = display_open();
	run.gbm = gbm_create_device(run.display.fd);
	if (!run.gbm)
		errx(EXIT_TROUBLE, "GBM has no driver for the device");
	card_init(run.gbm);
	describe(&run);

	display_show_reference(&run.display);
	run.has_checksums = display_checksum(&run.display, &run.reference);
	sleep(run.seconds);
	try_pairs(&run);

	printf("\n%u tiled or compressed layouts were shown, and %u layouts failed.\n", run.tiled,
	       run.failed);
	if (!run.tiled && !run.failed)
		puts("Tiled layouts need Neptune's QEMU on the host, and its virgl in the guest.");
	if (fflush(stdout))
		err(EXIT_TROUBLE, "cannot write");
	return run.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
