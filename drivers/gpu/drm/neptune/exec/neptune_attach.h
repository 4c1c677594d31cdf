/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_ATTACH_H
#define NEPTUNE_ATTACH_H

#include <linux/list.h>
#include <linux/mutex.h>
#include <linux/xarray.h>

struct neptune_bo;
struct neptune_entity;

/**
 * struct neptune_attachments - The buffers that a context may name
 * @entity: The context's entity.
 * @refused: The host has refused one of them, which has to be sent again.
 * @by_id: Each attachment whose detach is not queued yet, by resource id. Its lock
 *	nests inside the scheduler's.
 * @lock: Guards the rest. Never held while waiting for the host.
 * @started: The context has been created, so attaches are sent.
 * @list: One for each buffer that the context's file has a handle to.
 */
struct neptune_attachments {
	struct neptune_entity *entity;
	bool refused;
	struct xarray by_id;
	struct mutex lock; /* guards the rest */
	bool started;
	struct list_head list;
};

void neptune_attachments_init(struct neptune_attachments *set, struct neptune_entity *entity);
void neptune_attachments_fini(struct neptune_attachments *set);
void neptune_attachments_start(struct neptune_attachments *set);

int neptune_attach(struct neptune_attachments *set, struct neptune_bo *bo);
void neptune_detach(struct neptune_attachments *set, struct neptune_bo *bo);

/* Before a context's next jobs: asks again for what the host has refused. */
static inline void neptune_attachments_retry(struct neptune_attachments *set)
{
	if (READ_ONCE(set->refused) && xchg(&set->refused, false))
		neptune_attachments_start(set);
}

#endif
