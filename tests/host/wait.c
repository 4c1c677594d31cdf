// SPDX-License-Identifier: GPL-2.0-only
/* Waits end through a timer, so that no job runs from inside another's command. */
#include "wait.h"

#include "testdev.h"

static struct list waits;
static bool gate_open[TESTDEV_NUM_GATES];

void wait_cancel(struct wait *wait)
{
	wait->kind = WAIT_NONE;
	list_remove(&wait->link);
	timer_stop(&wait->timer);
}

static void wait_expired(struct timer *timer)
{
	struct wait *wait = container_of(timer, struct wait, timer);

	wait_cancel(wait);
	wait->ended(wait);
}

void wait_begin(struct wait *wait, enum wait_kind kind)
{
	wait_cancel(wait);
	wait->kind = kind;
	wait->timer.expire = wait_expired;
	list_append(&waits, &wait->link);
}

void wait_until(struct wait *wait, u64 due)
{
	wait_begin(wait, WAIT_OTHER);
	timer_start(&wait->timer, due);
}

void wait_for_gate(struct wait *wait, u32 gate)
{
	wait->gate = gate;
	if (!gate_open[gate])
		wait_begin(wait, WAIT_GATE);
}

void wait_end(struct wait *wait)
{
	list_remove(&wait->link);
	if (wait->kind)
		timer_start(&wait->timer, 0);
}

void gates_set(u32 first, u32 last, bool open)
{
	for (u32 gate = first; gate <= last; gate++)
		gate_open[gate] = open;
	list_for_each(wait, &waits, struct wait, link)
		if (wait->kind == WAIT_GATE && gate_open[wait->gate])
			wait_end(wait);
}

static bool end_all_but_flushes(void)
{
	bool any = false;

	list_for_each(wait, &waits, struct wait, link) {
		if (wait->kind != WAIT_PRESENT) {
			wait_end(wait);
			any = true;
		}
	}
	return any;
}

void waits_release(void)
{
	/* Jobs that were queued behind these reach waits of their own. */
	while (end_all_but_flushes())
		timers_run();
}

u64 waits_present(u64 count)
{
	u64 ended = 0;

	list_for_each(wait, &waits, struct wait, link) {
		if (wait->kind == WAIT_PRESENT && ended < count) {
			wait_end(wait);
			ended++;
		}
	}
	return ended;
}
