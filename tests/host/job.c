// SPDX-License-Identifier: GPL-2.0-only
#include "job.h"

#include "display.h"
#include "reply.h"
#include "ring.h"
#include "settings.h"

/* Less than the shortest timeout that the driver can be given. */
#define OVERDUE_NS	(400 * NS_PER_MS)

static struct timeline ringless;
/* The highest fence id that has retired on each timeline. It outlives the context. */
static struct map retired_ids;

int request_ring(const struct request *request)
{
	if (!(request->hdr.flags & VIRTIO_GPU_FLAG_FENCE))
		return HOSTCTL_UNFENCED;
	return request->hdr.flags & VIRTIO_GPU_FLAG_INFO_RING_IDX ? request->hdr.ring_idx :
								    HOSTCTL_RINGLESS;
}

static const u8 *job_stream(const struct job *job)
{
	return (const u8 *)(&job->command->submit + 1);
}

static void job_free(struct job *job)
{
	wait_cancel(&job->runner.wait);
	wait_cancel(&job->hold);
	stream_finish(&job->runner, true);
	event_drop_fence(&job->event);
	counters.flushes -= !!job->flip;
	flip_destroy(job->flip);
	if (job->link.list && job->timeline) {
		counters.fences--;
		if (job->timeline != &ringless)
			job->runner.context->fences--;
	}
	list_remove(&job->link);
	free(job->command);
	free(job);
}

void job_discard(struct job *job)
{
	marks_finish(job->first_mark, job->num_marks);
	job_free(job);
}

static u64 *retired_id(const struct job *job)
{
	if (!map_get(&retired_ids, job->fence_key))
		map_set(&retired_ids, job->fence_key, zalloc(sizeof(u64)));
	return map_get(&retired_ids, job->fence_key);
}

/* The jobs themselves go on. */
static void answer_ringless_up_to(u64 id)
{
	list_for_each(job, &ringless.jobs, struct job, link) {
		if (job->request && job->request->hdr.fence_id <= id) {
			reply_send_fence(job->request);
			job->request = NULL;
		}
	}
}

static void retire_fence(struct job *job)
{
	if (job->timeline != &ringless && settings.ring_fences == RING_FENCES_END_RINGLESS)
		answer_ringless_up_to(job->request->hdr.fence_id);
	if (job->timeline == &ringless && settings.ringless == RINGLESS_VIRGL && !bound.virgl) {
		reply_never(job->request);
		return;
	}
	if (settings.fence_ids == FENCE_IDS_RISING)
		*retired_id(job) = job->request->hdr.fence_id;
	reply_send_fence(job->request);
}

/* Returns true once the job has finished, and is gone. */
static bool job_run(struct job *job)
{
	struct runner *runner = &job->runner;
	union stream_command command;

	while (!runner->wait.kind && job->position < job->size) {
		scene.command = "stream";
		scene.context = runner->context->id;
		stream_parse(runner, job_stream(job) + job->position, job->size - job->position,
			     &command);
		job->position += command.hdr.size;
		if (runner_step(runner, &command) != STEP_DONE)
			job->position = job->size;
	}
	if (runner->wait.kind || job->hold.kind)
		return false;

	stream_finish(runner, false);
	if (job->flip)
		flip_show(job->flip);
	if (job->request)
		retire_fence(job);
	job_discard(job);
	return true;
}

static void timeline_run(struct timeline *timeline)
{
	struct job *job;

	while ((job = list_first(&timeline->jobs, struct job, link)) && job_run(job))
		;
}

static void job_resume(struct job *job)
{
	if (job->timeline)
		timeline_run(job->timeline);
	else
		job_run(job);
}

static void stream_wait_ended(struct wait *wait)
{
	scene = (struct scene){};
	job_resume(container_of(wait, struct job, runner.wait));
}

static void hold_ended(struct wait *wait)
{
	struct job *job = container_of(wait, struct job, hold);

	/* Only the deadline leaves a timer with a time. */
	counters.events_expired += job->event.arm && wait->timer.due;
	event_drop_fence(&job->event);
	scene = (struct scene){};
	job_resume(job);
}

static u32 check_fence_id(struct timeline *timeline, unsigned long long id)
{
	/* A driver starts again far below, once no older id is left, to fit QEMU's 32 bits. */
	bool qemu = bound.identity == IDENTITY_QEMU;
	bool wraps = qemu && !timeline->jobs.first && id + BIT(28) < timeline->last_id;

	if (qemu && timeline == &ringless && id > UINT32_MAX)
		return violation(RULE_DRIVER, "ringless fence %#llx would never retire", id);
	if (timeline->used && id <= timeline->last_id && !wraps)
		return violation(RULE_DRIVER, "fence id %llu does not rise", id);
	timeline->used = true;
	timeline->last_id = id;
	return RESP_OK;
}

/* Would its fence's id no longer rise? */
bool job_is_overtaken(const struct request *request)
{
	return request_ring(request) == HOSTCTL_RINGLESS && ringless.used &&
	       request->hdr.fence_id <= ringless.last_id;
}

u32 job_create(struct request *request)
{
	int ring = request_ring(request);
	struct timeline *timeline = ring == HOSTCTL_RINGLESS ? &ringless : NULL;
	struct context *context = NULL;
	struct job *job;

	if (ring >= NPT_NUM_RINGS)
		return violation(RULE_DRIVER, "there is no ring %d", ring);
	if (ring >= 0 || request->hdr.type == VIRTIO_GPU_CMD_SUBMIT_3D) {
		context = context_lookup(request->hdr.ctx_id);
		if (!context)
			return RESP_NO_CONTEXT;
	}
	if (ring >= 0)
		timeline = &context->timelines[ring];
	if (timeline && check_fence_id(timeline, request->hdr.fence_id) != RESP_OK)
		return RESP_INVALID;

	job = zalloc(sizeof(*job));
	job->timeline = timeline;
	job->arrived_ns = now_ns();
	job->runner.context = context;
	job->runner.wait.ended = stream_wait_ended;
	job->hold.ended = hold_ended;
	job->event.wait = &job->hold;
	request->job = job;
	return RESP_OK;
}

/* Sets how much of the stream will run, and returns the response. */
static u32 job_arrive(struct job *job, struct request *request)
{
	const u8 *stream = (const u8 *)(&request->command->submit + 1);
	u32 size = request->command->submit.size, response = RESP_OK;
	union stream_command command;

	job->first_mark = mark_log.next;
	while (job->size < size &&
	       stream_parse(&job->runner, stream + job->size, size - job->size, &command) &&
	       stream_arrive(&job->runner, &command, request_ring(request))) {
		if (command.hdr.type == TESTDEV_FAIL)
			response = command.fail.response > VIRTIO_GPU_RESP_ERR_UNSPEC ?
				   command.fail.response : VIRTIO_GPU_RESP_ERR_UNSPEC;
		if (command.hdr.type == TESTDEV_MARK && !request->tag)
			request->tag = command.mark.tag;
		job->size += command.hdr.size;
	}
	job->num_marks = mark_log.next - job->first_mark;
	return response;
}

u32 cmd_submit_3d(struct request *request)
{
	struct context *context = request->job->runner.context;
	u32 size = request->command->submit.size;

	if (size > MAX_STREAM || size > request->size - sizeof(request->command->submit))
		return violation(RULE_DRIVER, "a stream of %u bytes in a request of %zu", size,
				 request->size);
	/* When a process dies its ring loses its blob too, but nothing follows. */
	if (context->lost_resource && size) {
		violation(RULE_USER, "resource %u was taken from a live ring before this submit",
			  context->lost_resource);
		context->lost_resource = 0;
	}
	if (context->doomed && size)
		jobs_crash(context);
	return context->dead ? RESP_OK : job_arrive(request->job, request);
}

u32 cmd_resource_flush(struct request *request)
{
	struct resource *resource = resource_lookup(request->resource_id, RULE_DRIVER);
	const struct virtio_gpu_rect *rect = &request->command->flush.r;
	struct job *job = request->job;
	struct flip *flip;

	if (!resource)
		return RESP_NO_RESOURCE;
	if (!resource->blob_mem && (!range_fits(rect->x, rect->width, resource->width) ||
				    !range_fits(rect->y, rect->height, resource->height)))
		return violation(RULE_STRICT, "the rectangle leaves resource %u", resource->id);

	flip = flip_create(resource);
	if (!job || !settings.pace) {
		flip_show(flip);
		flip_destroy(flip);
		return RESP_OK;
	}
	counters.flushes++;
	job->flip = flip;
	if (settings.pace == PACE_HOLD)
		wait_begin(&job->hold, WAIT_PRESENT);
	else
		wait_until(&job->hold, ALIGN(now_ns(), NS_PER_S / settings.pace));
	return RESP_OK;
}

void job_start(struct request *request)
{
	struct job *job = request->job;
	struct context *context = job->runner.context;
	int ring = request_ring(request);

	job->command = request->command;
	request->command = NULL;
	if (!job->timeline) {
		reply_send(request);
		list_append(&context->unfenced, &job->link);
		job_run(job);
		return;
	}

	job->fence_key = ring >= 0 ? (u64)context->id * NPT_NUM_RINGS + ring : 0;
	if (settings.fence_ids == FENCE_IDS_RISING && request->hdr.fence_id <= *retired_id(job))
		reply_send(request);
	else
		job->request = request;
	list_append(&job->timeline->jobs, &job->link);
	counters.fences++;
	if (ring >= 0)
		context->fences++;
	if (ring >= NPT_FIRST_EVENT_RING && context->capset == TESTDEV_CAPSET_NEPTUNE &&
	    !context->dead)
		event_pair_fence(&context->events, &job->event, ring);
	if (ring == TESTDEV_CHANNEL_RING && context->capset == TESTDEV_CAPSET_CROSS_DOMAIN)
		wait_begin(&job->hold, WAIT_OTHER);
	timeline_run(job->timeline);
}

bool jobs_send_message(struct context *context)
{
	struct timeline *channel = &context->timelines[TESTDEV_CHANNEL_RING];
	struct job *poll = list_first(&channel->jobs, struct job, link);

	if (!poll || context->capset != TESTDEV_CAPSET_CROSS_DOMAIN)
		return false;
	wait_end(&poll->hold);
	return true;
}

static bool has_overdue_job(const struct timeline *timeline, const struct context *context)
{
	list_for_each(job, &timeline->jobs, struct job, link)
		if (job->runner.context == context)
			return now_ns() - job->arrived_ns >= OVERDUE_NS;
	return false;
}

bool jobs_are_overdue(const struct context *context)
{
	for (int ring = 0; ring < NPT_NUM_RINGS; ring++)
		if (has_overdue_job(&context->timelines[ring], context))
			return true;
	return has_overdue_job(&ringless, context);
}

static void abort_list(struct list *jobs, void (*dispose)(struct request *request))
{
	list_for_each(job, jobs, struct job, link) {
		if (job->request)
			dispose(job->request);
		job_free(job);
	}
}

void jobs_abort(struct context *context, bool answer)
{
	abort_list(&context->unfenced, NULL);
	for (int ring = 0; ring < NPT_NUM_RINGS; ring++)
		abort_list(&context->timelines[ring].jobs, answer ? reply_send_fence : reply_never);

	/* Ringless fences are the device's, and retire in their turn. */
	list_for_each(job, &ringless.jobs, struct job, link) {
		if (job->runner.context != context)
			continue;
		stream_finish(&job->runner, true);
		job->runner.context = NULL;
		job->position = job->size;
		wait_end(&job->runner.wait);
	}
}

void jobs_crash(struct context *context)
{
	context->dead = true;
	rings_crash(context);
	jobs_abort(context, true);
}

void jobs_reset(void)
{
	abort_list(&ringless.jobs, reply_never);
	ringless = (struct timeline){};
	map_clear(&retired_ids, free);
}
