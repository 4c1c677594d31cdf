// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <glib.h>
#include <libxml/xpathInternals.h>

#include "edit.h"

#define QEMU_NAMESPACE	"http://libvirt.org/schemas/domain/qemu/1.0"
#define OUR_NAMESPACE	"urn:neptune:libvirt:1"
#define JOURNAL		"metadata/neptune:undo"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlXPathObject, xmlXPathFreeObject);

/* The elements that this run has made. What it sets in them needs no undoing. */
static GSList *made;

static xmlXPathObjectPtr evaluate(xmlDocPtr doc, const char *expression)
{
	xmlXPathContext *context = xmlXPathNewContext(doc);
	xmlXPathObjectPtr result;

	xmlXPathRegisterNs(context, BAD_CAST "qemu", BAD_CAST QEMU_NAMESPACE);
	xmlXPathRegisterNs(context, BAD_CAST "neptune", BAD_CAST OUR_NAMESPACE);
	result = xmlXPathNodeEval(xmlDocGetRootElement(doc), BAD_CAST expression, context);
	xmlXPathFreeContext(context);
	if (!result)
		errx(EXIT_FAILURE, "\"%s\" in <neptune:undo> is no path", expression);
	return result;
}

bool xml_holds(xmlDocPtr doc, const char *expression)
{
	g_autoptr(xmlXPathObject) result = evaluate(doc, expression);

	return xmlXPathCastToBoolean(result);
}

char *xml_string(xmlDocPtr doc, const char *expression)
{
	g_autoptr(xmlXPathObject) result = evaluate(doc, expression);

	return (char *)xmlXPathCastToString(result);
}

/* The first element below <domain> that matches, or NULL. */
static xmlNode *find(xmlDocPtr doc, const char *path)
{
	g_autoptr(xmlXPathObject) result = evaluate(doc, path);
	xmlNode *node = xmlXPathNodeSetItem(result->nodesetval, 0);

	return node && node->type == XML_ELEMENT_NODE && node->parent->parent ? node : NULL;
}

/* What goes before a tag of @node, in the document's own indentation. */
static xmlNode *line_break(xmlNode *node)
{
	xmlNode *first = xmlDocGetRootElement(node->doc)->children;
	const char *step = xmlIsBlankNode(first) ? strrchr((char *)first->content, '\n') : NULL;
	xmlNode *text = xmlNewDocText(node->doc, BAD_CAST(step ? "\n" : ""));

	for (; step && node->parent->parent; node = node->parent)
		xmlNodeAddContent(text, BAD_CAST step + 1);
	return text;
}

static xmlNode *append(xmlNode *parent, const char *step)
{
	g_auto(GStrv) words = g_regex_split_simple("\\[@|='|'\\]", step, 0, 0);
	char *colon = strchr(words[0], ':');
	xmlNode *node = xmlNewDocNode(parent->doc, NULL, BAD_CAST(colon ? colon + 1 : words[0]),
				      NULL);

	if (!parent->last)
		xmlAddChild(parent, line_break(parent));
	if (xmlIsBlankNode(parent->last))
		xmlAddPrevSibling(parent->last, node);
	else
		xmlAddChild(parent, node);
	xmlAddPrevSibling(node, line_break(node));

	if (colon) {
		const char *uri = g_str_has_prefix(step, "qemu:") ? QEMU_NAMESPACE : OUR_NAMESPACE;

		*colon = '\0';
		xmlSetNs(node, xmlSearchNsByHref(node->doc, node, BAD_CAST uri) ?:
			       xmlNewNs(node, BAD_CAST uri, BAD_CAST words[0]));
	}
	if (words[1])
		xmlSetProp(node, BAD_CAST words[1], BAD_CAST words[2]);
	return node;
}

static void discard(xmlNode *node)
{
	xmlUnlinkNode(node);
	xmlFreeNode(node);
}

/* The reverse of append(). */
static void take_out(xmlNode *node)
{
	xmlNode *parent = node->parent;

	if (xmlIsBlankNode(node->prev))
		discard(node->prev);
	discard(node);
	if (parent->children == parent->last && xmlIsBlankNode(parent->last))
		discard(parent->last);
}

static xmlNode *note(xmlDocPtr doc, const char *kind, const char *path)
{
	xmlNode *journal = find(doc, JOURNAL), *entry;

	if (!journal)
		journal = append(find(doc, "metadata") ?:
				 append(xmlDocGetRootElement(doc), "metadata"), "neptune:undo");
	entry = append(journal, kind);
	xmlSetProp(entry, BAD_CAST "path", BAD_CAST path);
	return entry;
}

static xmlNode *add(xmlDocPtr doc, const char *path, const char *kind)
{
	const char *slash = strrchr(path, '/');
	xmlNode *node = find(doc, path);
	char *above;

	if (node)
		return node;

	above = slash ? g_strndup(path, slash - path) : NULL;
	node = append(above ? add(doc, above, "neptune:opened") : xmlDocGetRootElement(doc),
		      slash ? slash + 1 : path);
	g_free(above);
	note(doc, kind, path);
	made = g_slist_prepend(made, node);
	return node;
}

xmlNode *edit_add(xmlDocPtr doc, const char *path)
{
	return add(doc, path, "neptune:added");
}

static char *get(xmlNode *node, const char *name)
{
	return (char *)(name ? xmlGetProp(node, BAD_CAST name) : xmlNodeGetContent(node));
}

static void put(xmlNode *node, const char *name, const char *value)
{
	if (!name) {
		xmlNodeSetContent(node, NULL);
		xmlNodeAddContent(node, BAD_CAST value);
	} else if (value) {
		xmlSetProp(node, BAD_CAST name, BAD_CAST value);
	} else {
		xmlUnsetProp(node, BAD_CAST name);
	}
}

void edit_set(xmlDocPtr doc, const char *path, const char *name, const char *value)
{
	xmlNode *node = edit_add(doc, path), *entry;
	char *old = get(node, name);

	put(node, name, value);
	if (g_strcmp0(old, value) && !g_slist_find(made, node)) {
		entry = note(doc, "neptune:set", path);
		put(entry, "name", name);
		put(entry, "was", old);
	}
	free(old);
}

/* An element that was only opened on the way stays if the user has put more into it. */
static void undo(xmlNode *entry)
{
	g_autofree char *path = get(entry, "path"), *name = get(entry, "name");
	g_autofree char *old = get(entry, "was");
	xmlNode *node = find(entry->doc, path ?: "");

	if (!node)
		return;
	if (xmlStrEqual(entry->name, BAD_CAST "set"))
		put(node, name, old);
	else if (xmlStrEqual(entry->name, BAD_CAST "added") || !xmlFirstElementChild(node))
		take_out(node);
}

void edit_undo(xmlDocPtr doc)
{
	xmlNode *journal = find(doc, JOURNAL), *metadata, *entry;

	if (!journal)
		return;

	/* Out of the document, no path can name the journal itself. */
	metadata = journal->parent;
	entry = xmlDocCopyNode(journal, doc, 1);
	take_out(journal);
	if (!metadata->children)
		take_out(metadata);

	for (entry = xmlLastElementChild(entry); entry; entry = xmlPreviousElementSibling(entry))
		undo(entry);
}
