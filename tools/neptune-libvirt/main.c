// SPDX-License-Identifier: GPL-2.0-only
/* Gives a libvirt domain, or a file with its XML, what the Neptune stack needs. */
#include <err.h>
#include <gio/gio.h>
#include <libvirt/libvirt.h>
#include <libvirt/virterror.h>
#include <locale.h>
#include <sys/stat.h>

#include "domain.h"
#include "text.h"

#define EXIT_USAGE	2
/* libvirt takes no longer string. */
#define MAX_MIB		4

static gboolean undo, yes;
static char *uri;

static const GOptionEntry options[] = {
	{ "connect", 'c', 0, G_OPTION_ARG_STRING, &uri,
	  "Where the domain is; the default is qemu:///system", "URI" },
	{ "undo", 'u', 0, G_OPTION_ARG_NONE, &undo, "Take back what this command changed", NULL },
	{ "yes", 'y', 0, G_OPTION_ARG_NONE, &yes, "Apply the change without asking", NULL },
	{},
};

static void ask(void)
{
	char answer[16];

	printf("Apply this change? [y/N] ");
	fflush(stdout);
	if (!fgets(answer, sizeof(answer), stdin) || rpmatch(g_strstrip(answer)) != 1)
		errx(EXIT_FAILURE, "nothing was changed; --yes applies it without asking");
}

/* Returns the new XML once the user has agreed to it. Exits if it would be the same. */
static char *propose(const char *name, const char *text, size_t size, bool remote)
{
	xmlDocPtr doc = text_parse(name, text, size);
	char *before = text_format(doc, text), *after;

	if (undo)
		edit_undo(doc);
	else
		domain_equip(doc, remote);

	after = text_format(doc, text);
	if (g_str_equal(before, after)) {
		printf("%s has %s.\n", name, undo ? "nothing to undo" : "all that it needs");
		exit(EXIT_SUCCESS);
	}

	text_show_change(name, before, after);
	if (!undo)
		puts("With 3D, the state of a running guest cannot be saved or migrated.");
	if (!yes)
		ask();
	return after;
}

static void change_file(const char *path)
{
	char *real = realpath(path, NULL), *text, *changed;
	GFile *file = g_file_new_for_path(path);
	GError *error = NULL;
	struct stat status;
	size_t size;

	if (stat(path, &status))
		err(EXIT_FAILURE, "%s", path);
	if (!S_ISREG(status.st_mode))
		errx(EXIT_FAILURE, "%s is not a regular file", path);
	if (status.st_size > MAX_MIB << 20)
		errx(EXIT_FAILURE, "%s is larger than libvirt's %d MiB", path, MAX_MIB);
	if (real && g_regex_match_simple("/(etc|\\.config)/libvirt/qemu/", real, G_REGEX_RAW, 0))
		errx(EXIT_FAILURE, "libvirt would overwrite %s; give the domain's name", path);
	if (!g_file_get_contents(path, &text, &size, &error))
		errx(EXIT_FAILURE, "%s", error->message);

	changed = propose(path, text, size, false);
	if (!g_file_replace_contents(file, changed, strlen(changed), NULL, false, 0, NULL, NULL,
				     &error))
		errx(EXIT_FAILURE, "%s", error->message);
	printf("Changed %s. \"virsh define\" hands it to libvirt.\n", path);
}

static void keep_quiet(G_GNUC_UNUSED void *data, G_GNUC_UNUSED virErrorPtr error)
{
}

static void *must(void *result)
{
	if (!result)
		errx(EXIT_FAILURE, "%s: %s", uri, virGetLastErrorMessage());
	return result;
}

static void change_domain(const char *name)
{
	g_autofree char *text = NULL, *changed = NULL;
	virConnect *libvirt;
	virDomain *domain;

	virSetErrorFunc(NULL, keep_quiet);
	uri = uri ?: getenv("LIBVIRT_DEFAULT_URI") ?: "qemu:///system";
	libvirt = must(virConnectOpenAuth(uri, virConnectAuthPtrDefault, 0));
	domain = must(virDomainLookupByUUIDString(libvirt, name) ?:
		      virDomainLookupByName(libvirt, name));
	if (!virDomainIsPersistent(domain))
		errx(EXIT_FAILURE, "%s is transient, so it has no definition to change", name);

	name = virDomainGetName(domain);
	text = must(virDomainGetXMLDesc(domain, VIR_DOMAIN_XML_INACTIVE | VIR_DOMAIN_XML_SECURE));
	changed = propose(name, text, strlen(text), g_regex_match_simple("://[^/]", uri, 0, 0));
	must(virDomainDefineXML(libvirt, changed));
	printf("Changed %s.%s\n", name,
	       virDomainIsActive(domain) ? " Shut it down and start it again." : "");
}

int main(int argc, char **argv)
{
	GOptionContext *context = g_option_context_new("DOMAIN | FILE.xml");
	GError *error = NULL;

	setlocale(LC_ALL, "");
	g_option_context_set_summary(context, "Give a libvirt domain what Neptune needs.");
	g_option_context_add_main_entries(context, options, NULL);
	if (!g_option_context_parse(context, &argc, &argv, &error))
		errx(EXIT_USAGE, "%s", error->message);
	if (argc != 2)
		errx(EXIT_USAGE, "give one domain or file; see --help");

	if (g_regex_match_simple("/|\\.xml$", argv[1], G_REGEX_CASELESS | G_REGEX_RAW, 0))
		change_file(argv[1]);
	else
		change_domain(argv[1]);
	return EXIT_SUCCESS;
}
