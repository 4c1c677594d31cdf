/* SPDX-License-Identifier: GPL-2.0-only */
/* Messages between a test and its child. A silent peer fails the subtest. */
#ifndef NEPTUNE_CHANNEL_H
#define NEPTUNE_CHANNEL_H

#include <stdint.h>

/* Each process uses one end. */
struct channel {
	int parent, child;
};

struct channel channel_create(void);
void channel_send(int end, uint32_t value);
uint32_t channel_receive(int end);
/* Closes @fd in the sender. */
void channel_send_fd(int end, int fd);
int channel_receive_fd(int end);

#endif
