/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef DOMAIN_H
#define DOMAIN_H

#include "edit.h"

/* Gives a domain what the stack needs, or exits. With @remote, its viewer is on another machine. */
void domain_equip(xmlDocPtr doc, bool remote);

#endif
