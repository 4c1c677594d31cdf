/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Changes to a domain's XML, which are noted in its <metadata> so that they can be undone.
 *
 * A path is an XPath from <domain>. Where elements may have to be made, each of its steps is
 * NAME or NAME[@ATTRIBUTE='VALUE']. The prefix qemu: stands for that namespace of libvirt's.
 */
#ifndef EDIT_H
#define EDIT_H

#include <libxml/tree.h>
#include <stdbool.h>

bool xml_holds(xmlDocPtr doc, const char *expression);
/* To be freed. It is empty if nothing matches. */
char *xml_string(xmlDocPtr doc, const char *expression);

/* Makes the element and its parents, unless they are there. */
xmlNode *edit_add(xmlDocPtr doc, const char *path);
/* The same, and sets an attribute, or with a NULL @name the text. A NULL @value removes it. */
void edit_set(xmlDocPtr doc, const char *path, const char *name, const char *value);

void edit_undo(xmlDocPtr doc);

#endif
