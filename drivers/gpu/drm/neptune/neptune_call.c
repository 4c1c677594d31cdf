// SPDX-License-Identifier: GPL-2.0-only
/* Requests that somebody waits for. The reply's memory outlives a waiter who gives up. */

#include <linux/slab.h>

#include "neptune_call.h"
#include "neptune_device.h"
#include "neptune_queue.h"

static void neptune_call_release(struct kref *ref)
{
	kfree(container_of(ref, struct neptune_call, ref));
}

void neptune_call_put(struct neptune_call *call)
{
	if (!IS_ERR_OR_NULL(call))
		kref_put(&call->ref, neptune_call_release);
}

static void neptune_call_done(struct neptune_request *req)
{
	struct neptune_call *call = container_of(req, struct neptune_call, req);

	complete_all(&call->answered);
	neptune_call_put(call);
}

struct neptune_call *neptune_call_alloc(size_t reply_size)
{
	struct neptune_call *call;

	call = kzalloc(size_add(sizeof(*call), reply_size), GFP_KERNEL | __GFP_NOWARN);
	if (!call)
		return NULL;

	call->req.done = neptune_call_done;
	kref_init(&call->ref);
	init_completion(&call->answered);

	return call;
}

void neptune_call_start(struct neptune_device *ndev, struct neptune_call *call)
{
	kref_get(&call->ref);
	neptune_queue_send(ndev->control, &call->req);
}

/**
 * neptune_call_wait() - Wait for the answer to a call
 * @call: A call that was started.
 * @timeout: In jiffies, or MAX_SCHEDULE_TIMEOUT.
 *
 * Return: 0, the host's refusal, -ETIMEDOUT or -ERESTARTSYS.
 */
int neptune_call_wait(struct neptune_call *call, long timeout)
{
	long left = wait_for_completion_interruptible_timeout(&call->answered, timeout);

	if (left <= 0)
		return left ?: -ETIMEDOUT;

	return neptune_errno(call->req.status);
}

/* Starts a call and waits for it. Only for questions that can be asked twice. */
int neptune_call_run(struct neptune_device *ndev, struct neptune_call *call, long timeout)
{
	int ret;

	ret = neptune_queue_throttle(ndev->control);
	if (ret)
		return ret;

	neptune_call_start(ndev, call);

	return neptune_call_wait(call, timeout);
}
