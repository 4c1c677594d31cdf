// SPDX-License-Identifier: GPL-2.0-only
/* Direct3D events, and the fences that wait for them. */
#include "context.h"

struct event {
	u64 unclaimed;		/* firings that found no ARM */
	struct list arms;	/* that wait for a firing */
};

struct arm {
	struct link in_event, in_ring;
	bool fired;
	struct job *job;
};

struct firing {
	struct link link;
	struct timer timer;
	struct context *context;
	u64 token;
};

static void arm_free(struct arm *arm)
{
	list_remove(&arm->in_event);
	list_remove(&arm->in_ring);
	free(arm);
}

static void pair(struct arm *arm, struct job *job)
{
	list_remove(&arm->in_ring);
	list_remove(&job->event_link);
	job->arm = arm;
	arm->job = job;
	wait_until(&job->hold, arm->fired ? 0 : now_ns() + settings.event_ms * NS_PER_MS);
}

void event_pair_fence(struct context *context, struct job *job, u32 ring)
{
	struct event_ring *queue = &context->event_rings[ring - NPT_FIRST_EVENT_RING];

	if (queue->arms.first) {
		pair(list_first(&queue->arms, struct arm, in_ring), job);
		return;
	}
	list_append(&queue->fences, &job->event_link);
	wait_begin(&job->hold, WAIT_OTHER);
}

void event_drop_fence(struct job *job)
{
	list_remove(&job->event_link);
	if (job->arm)
		arm_free(job->arm);
	job->arm = NULL;
}

void event_register(struct context *context, u64 token)
{
	if (!map_get(&context->events, token))
		map_set(&context->events, token, zalloc(sizeof(struct event)));
}

/* Its ARMs stay, and expire. */
static void event_free(void *value)
{
	struct event *event = value;

	while (event->arms.first)
		list_remove(event->arms.first);
	free(event);
}

bool event_release(struct context *context, u64 token)
{
	struct event *event = map_get(&context->events, token);

	if (!event)
		return false;
	map_remove(&context->events, token);
	event_free(event);
	return true;
}

bool event_arm(struct context *context, u64 token, u32 ring)
{
	struct event *event = map_get(&context->events, token);
	struct event_ring *queue;
	struct arm *arm;

	if (!event || ring < NPT_FIRST_EVENT_RING || ring >= NPT_NUM_RINGS)
		return false;
	queue = &context->event_rings[ring - NPT_FIRST_EVENT_RING];
	arm = zalloc(sizeof(*arm));
	arm->fired = event->unclaimed;
	if (arm->fired)
		event->unclaimed--;
	else
		list_append(&event->arms, &arm->in_event);

	if (queue->fences.first)
		pair(arm, list_first(&queue->fences, struct job, event_link));
	else
		list_append(&queue->arms, &arm->in_ring);
	return true;
}

static void firing_free(struct firing *firing)
{
	timer_stop(&firing->timer);
	list_remove(&firing->link);
	free(firing);
}

static void firing_expired(struct timer *timer)
{
	struct firing *firing = container_of(timer, struct firing, timer);

	event_fire(firing->context, firing->token, 0);
	firing_free(firing);
}

static void fire_later(struct context *context, u64 token, u64 delay_ns)
{
	struct firing *firing = zalloc(sizeof(*firing));

	firing->context = context;
	firing->token = token;
	firing->timer.expire = firing_expired;
	list_append(&context->firings, &firing->link);
	timer_start(&firing->timer, now_ns() + delay_ns);
}

bool event_fire(struct context *context, u64 token, u64 delay_ns)
{
	struct event *event = map_get(&context->events, token);
	struct arm *arm;

	if (!event)
		return false;
	arm = list_first(&event->arms, struct arm, in_event);
	if (delay_ns) {
		fire_later(context, token, delay_ns);
	} else if (!arm) {
		event->unclaimed++;
	} else {
		list_remove(&arm->in_event);
		arm->fired = true;
		if (arm->job)
			wait_end(&arm->job->hold);
	}
	return true;
}

void events_destroy(struct context *context)
{
	list_for_each(firing, &context->firings, struct firing, link)
		firing_free(firing);
	for (size_t i = 0; i < ARRAY_SIZE(context->event_rings); i++)
		list_for_each(arm, &context->event_rings[i].arms, struct arm, in_ring)
			arm_free(arm);
	map_clear(&context->events, event_free);
}
