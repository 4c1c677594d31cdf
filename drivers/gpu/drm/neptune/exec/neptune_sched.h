/* SPDX-License-Identifier: GPL-2.0-only */
/* The scheduler. Each function takes its lock, so none may be called from an item's hook. */
#ifndef NEPTUNE_SCHED_H
#define NEPTUNE_SCHED_H

#include "exec/neptune_entity.h"

struct drm_printer;

int neptune_sched_init(struct neptune_device *ndev);
int neptune_sched_accept(struct neptune_entity *entity, struct list_head *jobs,
			 unsigned int num_jobs, size_t num_bytes);
int neptune_sched_wait_room(struct neptune_entity *entity, unsigned int num_jobs, size_t num_bytes);
int neptune_sched_wait_sent(struct neptune_entity *entity);
void neptune_sched_defer(struct neptune_entity *entity, struct neptune_sched_item *item);
bool neptune_sched_undefer(struct neptune_entity *entity, struct neptune_sched_item *item);
void neptune_sched_cancel(struct neptune_entity *entity, int error);
void neptune_sched_drop_unsent(struct neptune_entity *entity);
void neptune_sched_cancel_all(struct neptune_device *ndev, int error);
void neptune_sched_print_counters(struct neptune_device *ndev, struct drm_printer *p);

#endif
