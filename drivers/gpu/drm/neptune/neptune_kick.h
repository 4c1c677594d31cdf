/* SPDX-License-Identifier: GPL-2.0-only */
/* For neptune_queue.c. Others need only neptune_queue_kick(). */
#ifndef NEPTUNE_KICK_H
#define NEPTUNE_KICK_H

struct neptune_queue;

void neptune_kicks_init(struct neptune_queue *q);
void neptune_kicks_cancel(struct neptune_queue *q);
void neptune_kicks_begin_wait(struct neptune_queue *q);
void neptune_kicks_end_waits(struct neptune_queue *q, unsigned int count);

#endif
