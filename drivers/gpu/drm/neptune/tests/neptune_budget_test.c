// SPDX-License-Identifier: GPL-2.0-only

#include <kunit/test.h>
#include <linux/prandom.h>

#include "exec/neptune_budget.h"

#define NUM_CONTEXTS	8
#define NUM_RINGS	64
#define RANDOM_STEPS	2000

struct queue {
	unsigned int size;
	struct neptune_slots all, own[NUM_CONTEXTS];
};

/* QEMU's control queue has 64 slots on a 2D device and 256 on a 3D one. */
static const unsigned int sizes[] = { 16, 64, 256, 1024 };

static void describe_size(const unsigned int *size, char *desc)
{
	snprintf(desc, KUNIT_PARAM_DESC_SIZE, "%u slots", *size);
}

KUNIT_ARRAY_PARAM(size, sizes, describe_size);

static struct queue empty_queue(const struct kunit *test)
{
	return (struct queue){ .size = *(const unsigned int *)test->param_value };
}

static bool allows(const struct queue *queue, int context, enum neptune_slot kind)
{
	const struct neptune_slots *own = &queue->own[context];

	/* Each context is of another process. */
	return neptune_budget_allows(queue->size, &queue->all, own, own, kind);
}

/* Takes up to @wanted slots, and returns how many it got. */
static unsigned int take(struct queue *queue, int context, enum neptune_slot kind,
			 unsigned int wanted)
{
	unsigned int taken;

	for (taken = 0; taken < wanted && allows(queue, context, kind); taken++) {
		queue->all.held[kind]++;
		queue->own[context].held[kind]++;
	}

	return taken;
}

static void flood(struct queue *queue, int context)
{
	take(queue, context, NEPTUNE_SLOT_PIPELINED, queue->size);
	take(queue, context, NEPTUNE_SLOT_RING_HEAD, NUM_RINGS - 1);
}

static void fences_leave_room_for_the_display(struct kunit *test)
{
	struct queue queue = empty_queue(test);

	for (int context = 0; context < NUM_CONTEXTS; context++)
		flood(&queue, context);
	for (int context = 0; context < NUM_CONTEXTS; context++)
		take(&queue, context, NEPTUNE_SLOT_RING0_HEAD, queue.size);

	KUNIT_EXPECT_LE(test, neptune_slots_fenced(&queue.all), queue.size - queue.size / 8);
}

static void floods_leave_every_context_ring_0(struct kunit *test)
{
	struct queue queue = empty_queue(test);
	unsigned int wanted = queue.size / 10;

	for (int context = 1; context < NUM_CONTEXTS; context++)
		flood(&queue, context);

	KUNIT_EXPECT_EQ(test, take(&queue, 0, NEPTUNE_SLOT_RING0_HEAD, wanted), wanted);
}

static void a_flood_leaves_a_newcomer_some_of_each(struct kunit *test)
{
	struct queue queue = empty_queue(test);

	take(&queue, 0, NEPTUNE_SLOT_PIPELINED, queue.size);
	KUNIT_EXPECT_TRUE(test, allows(&queue, 1, NEPTUNE_SLOT_PIPELINED));

	flood(&queue, 0);
	KUNIT_EXPECT_TRUE(test, allows(&queue, 1, NEPTUNE_SLOT_RING_HEAD));
}

static void unfenced_jobs_are_bounded_but_never_starved(struct kunit *test)
{
	struct queue queue = empty_queue(test);

	KUNIT_EXPECT_EQ(test, take(&queue, 0, NEPTUNE_SLOT_UNFENCED, queue.size), queue.size / 4);
	for (int context = 1; context < NUM_CONTEXTS; context++) {
		flood(&queue, context);
		KUNIT_EXPECT_GT(test, take(&queue, context, NEPTUNE_SLOT_UNFENCED, queue.size), 0);
	}

	KUNIT_EXPECT_LE(test, queue.all.held[NEPTUNE_SLOT_UNFENCED],
			queue.size / 2 + 2 * NUM_CONTEXTS);
}

static void every_ring_of_a_full_context_has_a_slot(struct kunit *test)
{
	struct queue queue = { .size = 256 };

	take(&queue, 0, NEPTUNE_SLOT_PIPELINED, queue.size);
	KUNIT_EXPECT_EQ(test, take(&queue, 0, NEPTUNE_SLOT_RING_HEAD, NUM_RINGS - 1),
			NUM_RINGS - 1);
	KUNIT_EXPECT_TRUE(test, allows(&queue, 0, NEPTUNE_SLOT_RING0_HEAD));
}

static void polls_get_nearly_all_slots(struct kunit *test)
{
	struct queue queue = empty_queue(test);

	KUNIT_EXPECT_EQ(test, take(&queue, 0, NEPTUNE_SLOT_POLL, queue.size), queue.size - 3);
	flood(&queue, 1);
	KUNIT_EXPECT_TRUE(test, allows(&queue, 2, NEPTUNE_SLOT_RING0_HEAD));
}

static void polls_leave_ring_0_a_slot_beside_a_flood(struct kunit *test)
{
	struct queue queue = empty_queue(test);

	flood(&queue, 0);
	take(&queue, 1, NEPTUNE_SLOT_POLL, queue.size);
	KUNIT_EXPECT_TRUE(test, allows(&queue, 2, NEPTUNE_SLOT_RING0_HEAD));
}

static u64 permissions(const struct queue *queue)
{
	u64 mask = 0;

	for (int context = 0; context < NUM_CONTEXTS; context++)
		for (int kind = 0; kind < NEPTUNE_NUM_SLOT_KINDS; kind++)
			mask = mask << 1 | allows(queue, context, kind);

	return mask;
}

static void giving_back_never_forbids(struct kunit *test)
{
	struct queue queue = empty_queue(test);
	struct rnd_state random;

	prandom_seed_state(&random, queue.size);
	for (int step = 0; step < RANDOM_STEPS; step++) {
		int context = prandom_u32_state(&random) % NUM_CONTEXTS;
		int kind = prandom_u32_state(&random) % NEPTUNE_NUM_SLOT_KINDS;
		u64 before;

		take(&queue, context, kind, prandom_u32_state(&random) % 4);
		if (!queue.own[context].held[kind])
			continue;

		before = permissions(&queue);
		queue.own[context].held[kind]--;
		queue.all.held[kind]--;
		KUNIT_ASSERT_EQ(test, before & ~permissions(&queue), 0);
	}
}

static struct kunit_case neptune_budget_cases[] = {
	KUNIT_CASE_PARAM(fences_leave_room_for_the_display, size_gen_params),
	KUNIT_CASE_PARAM(floods_leave_every_context_ring_0, size_gen_params),
	KUNIT_CASE_PARAM(a_flood_leaves_a_newcomer_some_of_each, size_gen_params),
	KUNIT_CASE_PARAM(unfenced_jobs_are_bounded_but_never_starved, size_gen_params),
	KUNIT_CASE(every_ring_of_a_full_context_has_a_slot),
	KUNIT_CASE_PARAM(polls_get_nearly_all_slots, size_gen_params),
	KUNIT_CASE_PARAM(polls_leave_ring_0_a_slot_beside_a_flood, size_gen_params),
	KUNIT_CASE_PARAM(giving_back_never_forbids, size_gen_params),
	{}
};

static struct kunit_suite neptune_budget_suite = {
	.name = "neptune-budget",
	.test_cases = neptune_budget_cases,
};

kunit_test_suite(neptune_budget_suite);
