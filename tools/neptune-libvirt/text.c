// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <glib.h>
#include <libxml/parser.h>
#include <libxml/xmlsave.h>
#include <stdbool.h>
#include <sys/mman.h>

#include "text.h"

#define HEAD		"^(\\xef\\xbb\\xbf)?(<\\?xml\\s[^>]*>\\r?\\n?)?"
/* libxml2 writes a value in double quotes, and any < or > in it or in text as an entity. */
#define NOT_IN_A_TAG	"<!--.*?--(?=>)|<!\\[CDATA\\[.*?\\]\\](?=>)|<\\?.*?\\?(?=>)|>[^<]*"
#define QUOTED_VALUE	"(?:" NOT_IN_A_TAG "|\"[^\"']*'[^\"]*\")(*SKIP)(*FAIL)|\"([^\"]*)\""

xmlDocPtr text_parse(const char *name, const char *text, size_t size)
{
	xmlDocPtr doc;
	xmlNode *root;

	if (!size)
		errx(EXIT_FAILURE, "%s is empty", name);
	/* libxml2 prints what is wrong, and where. */
	doc = xmlReadMemory(text, size, name, NULL, XML_PARSE_NONET);
	if (!doc)
		errx(EXIT_FAILURE, "%s is not well-formed XML", name);
	if (doc->intSubset)
		errx(EXIT_FAILURE, "%s has a DOCTYPE, which a domain's XML does not take", name);

	root = xmlDocGetRootElement(doc);
	if (!xmlStrEqual(root->name, BAD_CAST "domain") || root->ns)
		errx(EXIT_FAILURE, "%s holds a <%s>%s, and not libvirt's <domain>", name,
		     root->name, root->ns ? " in a namespace" : "");
	return doc;
}

static void replace(char **text, const char *pattern, const char *replacement)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
	g_autofree char *old = *text;

	*text = g_regex_replace(regex, old, -1, 0, replacement, 0, NULL);
}

char *text_format(xmlDocPtr doc, const char *model)
{
	bool utf8 = !doc->encoding || !xmlStrcasecmp(doc->encoding, BAD_CAST "UTF-8");
	g_autofree char *head = g_strdup(utf8 ? model : ""), *body = NULL;
	xmlBuffer *buffer = xmlBufferCreate();
	xmlSaveCtxt *save = xmlSaveToBuffer(buffer, "UTF-8", XML_SAVE_NO_DECL);

	xmlSaveDoc(save, doc);
	xmlSaveClose(save);
	body = g_strdup((const char *)xmlBufferContent(buffer));
	xmlBufferFree(buffer);

	replace(&head, "(" HEAD ").*", "\\1");
	if (g_regex_match_simple("<domain\\s+[\\w:]+='", model, G_REGEX_RAW, 0))
		replace(&body, QUOTED_VALUE, "'\\1'");
	if (strstr(model, "\r\n"))
		replace(&body, "\n", "\r\n");
	return g_strconcat(head, body, NULL);
}

/* A domain's XML may hold passwords, so it goes into no file. */
static char *in_memory(const char *text)
{
	int fd = memfd_create("domain", 0);

	if (fd < 0 || dprintf(fd, "%s", text) < 0)
		err(EXIT_FAILURE, "cannot show the change");
	return g_strdup_printf("/proc/self/fd/%d", fd);
}

void text_show_change(const char *name, const char *before, const char *after)
{
	g_autofree char *old = in_memory(before), *new = in_memory(after);
	const char * const argv[] = { "diff", "-uL", name, "-L", name, "--color", old, new, NULL };
	GError *error = NULL;

	if (!g_spawn_sync(NULL, (char **)argv, NULL,
			  G_SPAWN_SEARCH_PATH | G_SPAWN_LEAVE_DESCRIPTORS_OPEN, NULL, NULL, NULL,
			  NULL, NULL, &error))
		errx(EXIT_FAILURE, "cannot show the change: %s", error->message);
}
