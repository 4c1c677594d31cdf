// SPDX-License-Identifier: GPL-2.0-only
#include "held.h"

#include "job.h"
#include "reply.h"
#include "report.h"
#include "settings.h"

/* A fenced command that has not been answered. */
struct fence {
	struct link link;
	struct virtio_gpu_ctrl_hdr hdr;
};

/* A WAIT and its commands. The fences in its request are those that are left. */
struct batch {
	struct link link;
	struct request *request;
	struct list commands;
	void (*execute)(struct request *request);
	struct timer timer;
};

static struct list fences, batches;
/* So many more commands belong to the last WAIT. Without a batch, they are dropped. */
static u32 to_come;
static struct batch *newest;

static struct fence *find_fence(const struct virtio_gpu_ctrl_hdr *hdr)
{
	list_for_each(fence, &fences, struct fence, link)
		if (!memcmp(&fence->hdr, hdr, sizeof(*hdr)))
			return fence;
	return NULL;
}

static void drop(struct request *request)
{
	request->response = VIRTIO_NEPTUNE_RESP_ERR_DROPPED;
	reply_send(request);
}

static void strike_fence(struct batch *batch, const struct request *ended)
{
	struct virtio_neptune_wait *wait = &batch->request->command->wait;

	for (int i = wait->num_fences - 1; i >= 0; i--) {
		if (memcmp(&wait->fences[i], &ended->hdr, sizeof(ended->hdr)))
			continue;
		wait->fences[i] = wait->fences[--wait->num_fences];
		if (is_error(ended->response))
			batch->request->response = VIRTIO_NEPTUNE_RESP_ERR_FENCE_FAILED;
		if (!wait->num_fences || is_error(ended->response))
			timer_start(&batch->timer, 0);
	}
}

static void end_fence(const struct request *request)
{
	struct fence *fence = find_fence(&request->hdr);

	list_remove(&fence->link);
	free(fence);
	list_for_each(batch, &batches, struct batch, link)
		strike_fence(batch, request);
}

void held_admit(struct request *request, void (*execute)(struct request *request))
{
	if (request->hdr.flags & VIRTIO_GPU_FLAG_FENCE) {
		struct fence *fence = zalloc(sizeof(*fence));

		fence->hdr = request->hdr;
		list_append(&fences, &fence->link);
		request->answered = end_fence;
	}
	if (!to_come) {
		execute(request);
		return;
	}

	to_come--;
	if (newest) {
		newest->execute = execute;
		list_append(&newest->commands, &request->link);
	} else {
		drop(request);
	}
}

static bool can_go_on(const struct batch *batch)
{
	list_for_each(request, &batch->commands, struct request, link)
		if (job_is_overtaken(request))
			return false;
	return !batch->request->command->wait.num_fences && (batch != newest || !to_come);
}

static void forget_batch(struct batch *batch)
{
	timer_stop(&batch->timer);
	list_remove(&batch->link);
	counters.waits--;
	if (batch == newest)
		newest = NULL;
	free(batch);
}

static void end_batch(struct timer *timer)
{
	struct batch *batch = container_of(timer, struct batch, timer);
	struct request *wait = batch->request;

	if (wait->response == RESP_OK && !can_go_on(batch))
		wait->response = VIRTIO_NEPTUNE_RESP_ERR_DROPPED;
	counters.waits_met += wait->response == RESP_OK;
	counters.waits_failed += wait->response == VIRTIO_NEPTUNE_RESP_ERR_FENCE_FAILED;

	reply_send(wait);
	list_for_each(request, &batch->commands, struct request, link) {
		list_remove(&request->link);
		if (wait->response == RESP_OK)
			batch->execute(request);
		else
			drop(request);
	}
	forget_batch(batch);
}

u32 cmd_wait(struct request *request)
{
	const struct virtio_neptune_wait *wait = &request->command->wait;

	if (wait->hdr.flags || !wait->num_fences || wait->num_fences > ARRAY_SIZE(wait->fences))
		return violation(RULE_DRIVER, "fenced, or with %u fences", wait->num_fences);
	for (u32 i = 0; i < wait->num_fences; i++)
		if (!find_fence(&wait->fences[i]))
			return VIRTIO_NEPTUNE_RESP_ERR_NO_FENCE;

	request->kept = true;
	to_come = wait->num_commands;
	newest = zalloc(sizeof(*newest));
	newest->request = request;
	newest->timer.expire = end_batch;
	timer_start(&newest->timer, now_ns() + settings.wait_ms * NS_PER_MS);
	list_append(&batches, &newest->link);
	counters.waits++;
	return RESP_OK;
}

void held_refuse(struct request *request)
{
	to_come = request->command->wait.num_commands;
	newest = NULL;
}

void held_reset(void)
{
	list_for_each(batch, &batches, struct batch, link) {
		list_for_each(request, &batch->commands, struct request, link)
			request_free(request);
		request_free(batch->request);
		forget_batch(batch);
	}
	list_for_each(fence, &fences, struct fence, link) {
		list_remove(&fence->link);
		free(fence);
	}
	to_come = 0;
}
