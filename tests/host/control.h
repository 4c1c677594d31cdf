/* SPDX-License-Identifier: GPL-2.0-only */
/* The host's side of the protocol in hostctl.h. */
#ifndef CONTROL_H
#define CONTROL_H

/* Returns a whole line, valid until the next call; nothing for an empty request. */
const char *control_answer(char *request);

#endif
