// SPDX-License-Identifier: GPL-2.0-only
#include "event.h"
#include "neptune_test.h"

/* Runs a stream that is too long for a struct job. */
static void run_stream(int fd, const void *stream, size_t size)
{
	struct drm_neptune_job args = { .command = to_user_pointer(stream), .command_size = size };

	igt_assert_eq(__submit_args(fd, &args, 1), 0);
	job_run(fd, &(struct job){});
}

struct events events_create(int fd, int count, int num_rings,
			    int (*submit)(int fd, const struct job *job))
{
	/* The host fires a token in every context, so no two sets share one. */
	static uint64_t next_token = 1;
	struct events events = {
		.count = count,
		.num_rings = num_rings,
		.first_token = next_token,
		.fences = subtest_alloc(count * sizeof(int)),
	};
	struct {
		struct npt_event event;
		struct npt_arm_fence arm;
	} *stream = subtest_alloc(count * sizeof(*stream));

	for (int i = 0; i < count; i++, next_token++) {
		stream[i].event = (struct npt_event){
			NPT_HEADER(NPT_EVENT_REGISTER, stream->event),
			.token = next_token,
		};
		stream[i].arm = (struct npt_arm_fence){
			NPT_HEADER(NPT_ARM_FENCE, stream->arm),
			.token = next_token,
			.ring_idx = FIRST_EVENT_RING + i % num_rings,
		};
	}
	run_stream(fd, stream, count * sizeof(*stream));

	for (int i = 0; i < count; i++)
		events.fences[i] = submit(fd, &(struct job){ .ring = stream[i].arm.ring_idx });
	return events;
}

void events_fire(const struct events *events, int index)
{
	host_do("fire %" PRIu64, events->first_token + index);
}

void events_fire_all(int fd, const struct events *events)
{
	struct testdev_signal *stream = subtest_alloc(events->count * sizeof(*stream));

	for (int i = 0; i < events->count; i++)
		stream[i] = (struct testdev_signal){
			NPT_HEADER(TESTDEV_SIGNAL, *stream),
			.token = events->first_token + i,
		};
	run_stream(fd, stream, events->count * sizeof(*stream));
}

void events_finish(int fd, const struct events *events)
{
	events_fire_all(fd, events);
	events_wait(events);
}

void events_wait(const struct events *events)
{
	for (int i = 0; i < events->count; i++)
		assert_fence_ok(events->fences[i]);
}

int events_pending(const struct events *events)
{
	int pending = 0;

	for (int i = 0; i < events->count; i++)
		pending += fence_pending(events->fences[i]);
	return pending;
}
