/* SPDX-License-Identifier: GPL-2.0-only */
/* The back end of the vhost-user protocol, as QEMU's documentation specifies it. */
#ifndef VHOST_H
#define VHOST_H

#include "base.h"

void vhost_init(void);
/* Serves one message. Returns false once the front end has gone. */
bool vhost_serve(int socket);
/* A socket to watch while the front end owes an answer, otherwise -1. */
int vhost_awaited_fd(void);
void vhost_receive_answer(void);

#endif
