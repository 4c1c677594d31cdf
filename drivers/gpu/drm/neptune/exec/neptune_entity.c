// SPDX-License-Identifier: GPL-2.0-only
/* An entity's life: its rings, its process, and whether the host has its context. */

#include <linux/dma-fence.h>
#include <linux/pid.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include <drm/drm_print.h>

#include "core/neptune_device.h"
#include "exec/neptune_entity.h"
#include "exec/neptune_state.h"
#include "transport/neptune_queue.h"

/* Records the status of an entity's request, if that is the host's refusal. */
void __neptune_entity_note_status(struct neptune_sched *sched, struct neptune_entity *entity,
				  int status)
{
	lockdep_assert_held(&sched->lock);

	if (!status || !entity->on_host)
		return;

	entity->refusals++;
	entity->state = max_t(u32, entity->state, DRM_NEPTUNE_CTX_REFUSED);
}

/* From here on no job of the entity is accepted or sent. neptune_sched_cancel() follows. */
void __neptune_entity_stop(struct neptune_sched *sched, struct neptune_entity *entity,
			   enum drm_neptune_ctx_state state, int error)
{
	lockdep_assert_held(&sched->lock);

	entity->state = max(entity->state, state);
	WRITE_ONCE(entity->error, error == -ENODEV ? -ENODEV : -EIO);
}

/* The caller has the first reference. */
void neptune_entity_init(struct neptune_entity *entity, struct neptune_device *ndev,
			 void (*release)(struct kref *ref))
{
	entity->ndev = ndev;
	entity->release = release;
	kref_init(&entity->ref);
	mutex_init(&entity->submit_lock);
	init_waitqueue_head(&entity->progress);
	INIT_LIST_HEAD(&entity->active_link);
	INIT_LIST_HEAD(&entity->advance_link);
	INIT_LIST_HEAD(&entity->order);
}

void neptune_entity_fini(struct neptune_entity *entity)
{
	/* Each job and each deferred item holds a reference. */
	drm_WARN_ON(&entity->ndev->drm, entity->num_jobs || !list_empty(&entity->order));

	mutex_destroy(&entity->submit_lock);
}

static int neptune_entity_join_client(struct neptune_entity *entity)
{
	struct neptune_client *new __free(kfree) = kzalloc(sizeof(*new), GFP_KERNEL_ACCOUNT);
	struct neptune_sched *sched = entity->ndev->sched;
	struct neptune_client *client;

	if (!new)
		return -ENOMEM;

	guard(mutex)(&sched->clients_lock);

	list_for_each_entry(client, &sched->clients, link)
		if (client->pid == task_tgid(current))
			entity->client = client;

	if (!entity->client) {
		entity->client = no_free_ptr(new);
		entity->client->pid = get_pid(task_tgid(current));
		list_add(&entity->client->link, &sched->clients);
	}
	entity->client->num_contexts++;

	return 0;
}

static void neptune_entity_leave_client(struct neptune_entity *entity)
{
	struct neptune_client *client = entity->client;

	scoped_guard(mutex, &entity->ndev->sched->clients_lock) {
		entity->client = NULL;
		if (--client->num_contexts)
			return;
		list_del(&client->link);
	}

	drm_WARN_ON(&entity->ndev->drm, neptune_slots_fenced(&client->slots));
	put_pid(client->pid);
	kfree(client);
}

/* Makes the entity the calling process's. Whatever the result, the next function undoes it. */
int neptune_entity_add_rings(struct neptune_entity *entity, u32 num_rings, u64 poll_rings)
{
	int i;

	entity->rings = kcalloc(num_rings, sizeof(*entity->rings), GFP_KERNEL_ACCOUNT);
	if (!entity->rings)
		return -ENOMEM;

	entity->num_rings = num_rings;
	entity->poll_rings = poll_rings;
	neptune_for_each_ring(entity, i) {
		struct neptune_ring *ring = neptune_entity_ring(entity, i);

		ring->entity = entity;
		ring->index = i;
		ring->fence_context = dma_fence_context_alloc(1);
		INIT_LIST_HEAD(&ring->waiting);
		INIT_LIST_HEAD(&ring->running);
		INIT_LIST_HEAD(&ring->wake_link);
		INIT_LIST_HEAD(&ring->busy_link);
	}

	return neptune_entity_join_client(entity);
}

void neptune_entity_remove_rings(struct neptune_entity *entity)
{
	if (entity->client)
		neptune_entity_leave_client(entity);

	kfree(entity->rings);
	entity->rings = NULL;
	entity->num_rings = 0;
}

/* The context's create is about to be queued. */
void neptune_entity_start(struct neptune_entity *entity)
{
	guard(spinlock_irq)(&entity->ndev->sched->lock);

	entity->on_host = true;
}

/* The host has refused that create, so the entity is as new. */
void neptune_entity_rewind(struct neptune_entity *entity)
{
	guard(spinlock_irq)(&entity->ndev->sched->lock);

	entity->on_host = false;
	entity->state = DRM_NEPTUNE_CTX_HEALTHY;
	entity->error = 0;
	entity->refusals = 0;
}

/* No more jobs will come. */
void neptune_entity_close(struct neptune_entity *entity)
{
	guard(spinlock_irq)(&entity->ndev->sched->lock);

	entity->closed = true;
}

/* The host is about to forget the context. neptune_sched_cancel_all() follows. */
void neptune_entity_lose(struct neptune_entity *entity, int error)
{
	struct neptune_sched *sched = entity->ndev->sched;

	guard(spinlock_irq)(&sched->lock);

	if (entity->on_host) {
		entity->on_host = false;
		__neptune_entity_stop(sched, entity, DRM_NEPTUNE_CTX_LOST, error);
	}
}

/* Queues a request that names the context, if the host has that. The caller kicks the queue. */
bool neptune_entity_queue(struct neptune_entity *entity, struct neptune_request *req)
{
	guard(spinlock_irq)(&entity->ndev->sched->lock);

	if (entity->on_host)
		neptune_queue_add(entity->ndev->control, req);

	return entity->on_host;
}

/* The same for a destroy that overtakes fences. It is not queued if there are none. */
bool neptune_entity_queue_last(struct neptune_entity *entity, struct neptune_request *req)
{
	guard(spinlock_irq)(&entity->ndev->sched->lock);

	if (!entity->on_host || !entity->num_jobs)
		return false;

	entity->on_host = false;
	neptune_queue_add(entity->ndev->control, req);

	return true;
}

/* Counts the status of a request that names the context, if it is a refusal. */
void neptune_entity_note_status(struct neptune_entity *entity, int status)
{
	guard(spinlock_irqsave)(&entity->ndev->sched->lock);

	__neptune_entity_note_status(entity->ndev->sched, entity, status);
}

/* What a submit would fail with just now, or 0. */
int neptune_entity_error(struct neptune_entity *entity)
{
	return READ_ONCE(entity->error);
}

struct neptune_entity_status neptune_entity_status(struct neptune_entity *entity)
{
	struct neptune_entity_status status;

	guard(spinlock_irq)(&entity->ndev->sched->lock);

	status = (struct neptune_entity_status) {
		.state = entity->state,
		.refusals = entity->refusals,
		.on_host = entity->on_host,
		.closed = entity->closed,
		.num_jobs = entity->num_jobs,
		.num_fences = neptune_slots_fenced(&entity->slots),
		.busy_ns = entity->busy_ns,
	};
	if (neptune_slots_working(&entity->slots))
		status.busy_ns += ktime_sub(ktime_get(), entity->busy_since);

	return status;
}
