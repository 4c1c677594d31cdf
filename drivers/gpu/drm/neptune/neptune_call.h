/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_CALL_H
#define NEPTUNE_CALL_H

#include <linux/cleanup.h>
#include <linux/completion.h>
#include <linux/err.h>
#include <linux/kref.h>

#include "neptune_request.h"

struct neptune_device;

/* How long the host gets for each answer that probing needs. */
#define NEPTUNE_PROBE_TIMEOUT	(20 * HZ)

/**
 * struct neptune_call - A question to the host, whose asker may stop waiting
 * @req: The request.
 * @ref: One for the queue while it has @req, and one for each asker.
 * @answered: Completed with @req.
 * @reply: Room for the reply, zeroed.
 */
struct neptune_call {
	struct neptune_request req;
	struct kref ref;
	struct completion answered;
	u64 reply[];
};

struct neptune_call *neptune_call_alloc(size_t reply_size);
void neptune_call_put(struct neptune_call *call);
void neptune_call_start(struct neptune_device *ndev, struct neptune_call *call);
int neptune_call_wait(struct neptune_call *call, long timeout);
int neptune_call_run(struct neptune_device *ndev, struct neptune_call *call, long timeout);

DEFINE_FREE(neptune_call, struct neptune_call *, neptune_call_put(_T))

static inline void *neptune_call_reply(struct neptune_call *call)
{
	return call->reply;
}

/* A request's status as an ioctl's: only fences tell a reset from other failures. */
static inline int neptune_errno(int status)
{
	return status == -ECANCELED ? -EIO : status;
}

#endif
