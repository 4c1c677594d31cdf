// SPDX-License-Identifier: GPL-2.0-only
#include "event.h"

#include "settings.h"

struct event {
	u64 unclaimed;		/* firings that found no ARM */
	struct list arms;	/* that wait for a firing */
};

struct arm {
	struct link in_event, in_ring;
	bool fired;
	struct event_fence *fence;
};

struct firing {
	struct link link;
	struct timer timer;
	struct events *events;
	u64 token;
};

static void arm_free(struct arm *arm)
{
	list_remove(&arm->in_event);
	list_remove(&arm->in_ring);
	free(arm);
}

static void pair(struct arm *arm, struct event_fence *fence)
{
	list_remove(&arm->in_ring);
	list_remove(&fence->link);
	fence->arm = arm;
	arm->fence = fence;
	wait_until(fence->wait, arm->fired ? 0 : now_ns() + settings.event_ms * NS_PER_MS);
}

void event_pair_fence(struct events *events, struct event_fence *fence, u32 ring)
{
	struct event_ring *queue = &events->rings[ring - NPT_FIRST_EVENT_RING];

	if (queue->arms.first) {
		pair(list_first(&queue->arms, struct arm, in_ring), fence);
		return;
	}
	list_append(&queue->fences, &fence->link);
	wait_begin(fence->wait, WAIT_OTHER);
}

void event_drop_fence(struct event_fence *fence)
{
	list_remove(&fence->link);
	if (fence->arm)
		arm_free(fence->arm);
	fence->arm = NULL;
}

void event_register(struct events *events, u64 token)
{
	if (!map_get(&events->by_token, token))
		map_set(&events->by_token, token, zalloc(sizeof(struct event)));
}

/* Its ARMs stay, and expire. */
static void event_free(void *value)
{
	struct event *event = value;

	while (event->arms.first)
		list_remove(event->arms.first);
	free(event);
}

bool event_release(struct events *events, u64 token)
{
	struct event *event = map_get(&events->by_token, token);

	if (!event)
		return false;
	map_remove(&events->by_token, token);
	event_free(event);
	return true;
}

bool event_arm(struct events *events, u64 token, u32 ring)
{
	struct event *event = map_get(&events->by_token, token);
	struct event_ring *queue;
	struct arm *arm;

	if (!event || ring < NPT_FIRST_EVENT_RING || ring >= NPT_NUM_RINGS)
		return false;
	queue = &events->rings[ring - NPT_FIRST_EVENT_RING];
	arm = zalloc(sizeof(*arm));
	arm->fired = event->unclaimed;
	if (arm->fired)
		event->unclaimed--;
	else
		list_append(&event->arms, &arm->in_event);

	if (queue->fences.first)
		pair(arm, list_first(&queue->fences, struct event_fence, link));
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

	event_fire(firing->events, firing->token, 0);
	firing_free(firing);
}

static void fire_later(struct events *events, u64 token, u64 delay_ns)
{
	struct firing *firing = zalloc(sizeof(*firing));

	firing->events = events;
	firing->token = token;
	firing->timer.expire = firing_expired;
	list_append(&events->firings, &firing->link);
	timer_start(&firing->timer, now_ns() + delay_ns);
}

bool event_fire(struct events *events, u64 token, u64 delay_ns)
{
	struct event *event = map_get(&events->by_token, token);
	struct arm *arm;

	if (!event)
		return false;
	arm = list_first(&event->arms, struct arm, in_event);
	if (delay_ns) {
		fire_later(events, token, delay_ns);
	} else if (!arm) {
		event->unclaimed++;
	} else {
		list_remove(&arm->in_event);
		arm->fired = true;
		if (arm->fence)
			wait_end(arm->fence->wait);
	}
	return true;
}

void events_destroy(struct events *events)
{
	list_for_each(firing, &events->firings, struct firing, link)
		firing_free(firing);
	for (size_t i = 0; i < ARRAY_SIZE(events->rings); i++)
		list_for_each(arm, &events->rings[i].arms, struct arm, in_ring)
			arm_free(arm);
	map_clear(&events->by_token, event_free);
}
