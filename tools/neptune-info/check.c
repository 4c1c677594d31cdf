// SPDX-License-Identifier: GPL-2.0-only
/* Turns a survey into a verdict for each route, and into one piece of advice. */
#include <stdio.h>
#include <string.h>

#include "commands.h"
#include "gpu.h"
#include "output.h"
#include "steps.h"

#define FIX_EMPTY_LIST	"the host's display imports no dma-bufs: for zero-copy scanout, give " \
			"QEMU a display that uses EGL, on a GPU whose render node it can open"
#define FIX_LINEAR	"for zero-copy scanout, take the option scanout_linear=0 from the module"
#define FIX_QEMU(gain)	"for " gain " scanout, on a host with a GPU: run the QEMU of the " \
			"package neptune-host (Debian 13; elsewhere, see Documentation/qemu.rst)"

static const struct {
	enum route route;
	const char *id;
	const char *name;
} routes[] = {
	{ ROUTE_NEPTUNE, "neptune", "Neptune's Wine driver" },
	{ ROUTE_DXVK, "dxvk", "DXVK on Venus" },
	{ ROUTE_WINED3D, "wined3d", "wined3d on virgl" },
};

unsigned int routes_by_name(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(routes); i++)
		if (!strcmp(name, routes[i].id))
			return routes[i].route;
	return strcmp(name, "any") ? 0 : ROUTE_ANY;
}

/*
 * The step to mend first for a route, or NULL. Where the host lacks the protocol,
 * that step's fix has all of QEMU's options, and so covers the steps before it.
 */
static const struct step *obstacle(const struct survey *survey, enum route route)
{
	const struct step *found = NULL;

	for (size_t i = 0; i < survey->count; i++) {
		const struct step *step = &survey->steps[i];

		if (step->verdict == MISSING && (step->routes & route) &&
		    (!found || step->routes == route))
			found = step;
	}
	return found;
}

/* The one change that gains the most, or NULL. It asks for another QEMU last of all. */
static const char *advice(const struct survey *survey)
{
	enum route best = survey->has_neptune ? ROUTE_NEPTUNE : ROUTE_DXVK;

	if (survey->open)
		for (size_t i = 0; i < survey->count; i++)
			if (survey->steps[i].verdict == NOTE &&
			    !strcmp(survey->steps[i].id, "driver"))
				return survey->steps[i].fix;
	if (!(survey->open & best))
		return obstacle(survey, best)->fix;
	if (best == ROUTE_DXVK && !survey->has_dma_bufs)
		return FIX_DMA_BUFS;
	if (survey->extension == EXTENSION_EMPTY)
		return FIX_EMPTY_LIST;
	if (survey->tiled || survey->extension == EXTENSION_LISTS)
		return NULL;
	if (survey->zero_copy)
		return FIX_QEMU("tiled");
	return survey->linear_is_off ? FIX_LINEAR : FIX_QEMU("zero-copy");
}

static void print_step(const struct step *step)
{
	static const char * const names[] = { "ok", "note", "missing" };
	const char *fix = step->verdict == OK ? NULL : step->fix;

	if (output_is_json()) {
		output_record();
		output_string("id", step->id);
		output_string("result", names[step->verdict]);
		output_string("what", step->what);
		output_string("fix", fix);
		output_close();
	} else {
		printf("%-8s %s\n", names[step->verdict], step->what);
		if (fix)
			printf("%-8s fix: %s\n", "", fix);
	}
}

static void print_steps(const struct survey *survey, unsigned int asked)
{
	for (size_t i = 0; i < survey->count; i++)
		if (survey->steps[i].routes & asked)
			print_step(&survey->steps[i]);
}

static void print_json(const struct survey *survey, unsigned int asked)
{
	static const char * const extensions[] = { "none", "empty", "lists" };

	output_list("checks");
	print_steps(survey, asked);
	output_close();
	output_bool("ready", survey->open & asked);

	output_object("routes");
	for (size_t i = 0; i < ARRAY_SIZE(routes); i++) {
		const struct step *step = obstacle(survey, routes[i].route);

		output_object(routes[i].id);
		output_bool("ready", !step);
		output_string("missing", step ? step->id : NULL);
		output_string("fix", step ? step->fix : NULL);
		output_close();
	}
	output_close();

	output_object("scanout");
	output_bool("zero_copy", survey->zero_copy);
	output_bool("tiled", survey->tiled);
	output_string("extension", extensions[survey->extension]);
	output_close();
	output_string("advice", advice(survey));
}

static void print_text(const struct survey *survey, unsigned int asked)
{
	print_steps(survey, asked);
	putchar('\n');

	for (size_t i = 0; i < ARRAY_SIZE(routes); i++) {
		const struct step *step = obstacle(survey, routes[i].route);

		if (step)
			printf("%s cannot use this device; missing: %s.\n", routes[i].name,
			       step->what);
		else
			printf("%s can use this device.\n", routes[i].name);
	}
	printf("Scanout %s be zero-copy, and %s be tiled.\n", survey->zero_copy ? "can" : "cannot",
	       survey->tiled ? "can" : "cannot");
	if (survey->tiled)
		puts("A desktop tiles only with the Mesa of the package neptune-guest\n"
		     "(Debian 13; elsewhere, see Documentation/venus.rst). That Mesa also adds\n"
		     "layouts with several planes, and spares NVIDIA hosts a copy.\n"
		     "No real GPU has shown a tiled buffer yet: please report what\n"
		     "neptune-layouts prints on yours.");
	if (survey->extension == EXTENSION_EMPTY)
		puts("The host has the scanout extension, but lists no format.");

	putchar('\n');
	printf("Next: %s\n", advice(survey) ?: "nothing; this is all that the host can do");
}

bool check(unsigned int asked)
{
	struct survey survey;

	survey_take(&survey);
	if (output_is_json())
		print_json(&survey, asked);
	else
		print_text(&survey, asked);
	return survey.open & asked;
}
