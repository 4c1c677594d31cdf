/* SPDX-License-Identifier: GPL-2.0-only */
/* From the text of a domain's XML to a document, and back. */
#ifndef TEXT_H
#define TEXT_H

#include <libxml/tree.h>

/* Exits unless it is a domain. */
xmlDocPtr text_parse(const char *name, const char *text, size_t size);
/* In UTF-8, with the declaration, the quotes and the line ends of @model. To be freed. */
char *text_format(xmlDocPtr doc, const char *model);
void text_show_change(const char *name, const char *before, const char *after);

#endif
