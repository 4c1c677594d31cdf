/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_REQUEST_H
#define NEPTUNE_REQUEST_H

#include <linux/cleanup.h>
#include <linux/completion.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/kref.h>
#include <linux/list.h>
#include <linux/virtio_neptune.h>

struct scatterlist;

/**
 * struct neptune_payload_limits - What a virtqueue can carry
 * @indirect: A request takes one descriptor, however many pieces it has.
 * @max_segments: Most pieces that a payload may be in.
 * @max_segment_size: Largest such piece.
 */
struct neptune_payload_limits {
	bool indirect;
	unsigned int max_segments;
	size_t max_segment_size;
};

/**
 * struct neptune_request - One command on its way to the host and back
 * @link: In the queue's backlog, or among its requests in flight.
 * @done: Called once, in atomic context and under the queue's completion lock.
 *	The request is then its owner's again.
 * @payload: Bytes that follow @cmd, or NULL.
 * @payload_sg: The pages of @payload, if it is not physically contiguous.
 * @payload_size: Bytes at @payload.
 * @cmd_size: Bytes of @cmd in use.
 * @reply: Where the host answers; NULL on the cursor queue and in a panic.
 * @reply_size: Bytes at @reply.
 * @reply_min: A successful reply is at least this long.
 * @reply_type: The type of a successful reply.
 * @status: 0, or why the request failed.
 * @refused: The host said no, or the command could not be sent: it had no effect.
 * @may_fail: A refusal is an answer like any other, and is not logged.
 * @held: It is sent behind a WAIT. If the host drops it, @status is -EAGAIN.
 * @lazy: Nobody needs the reply soon, so it need not raise an interrupt.
 * @awaited: Somebody is waiting for this fence.
 * @queued: The queue owns the request.
 * @serial: Its number among all that the queue has taken.
 * @cmd: The command.
 * @short_reply: Room for the replies that most commands get.
 *
 * While @queued is set, the queue's lock guards @link, @lazy and @awaited.
 */
struct neptune_request {
	struct list_head link;
	void (*done)(struct neptune_request *req);

	void *payload;
	struct scatterlist *payload_sg;
	u32 payload_size;
	u32 cmd_size;

	void *reply;
	u32 reply_size;
	u32 reply_min;
	u32 reply_type;

	int status;
	bool refused;
	bool may_fail;
	bool held;
	bool lazy;
	bool awaited;
	bool queued;
	u64 serial;

	union {
		struct virtio_gpu_ctrl_hdr hdr;
		struct virtio_gpu_get_capset get_capset;
		struct virtio_neptune_wait wait;
		struct virtio_neptune_set_overlay longest;
	} cmd;

	union {
		struct virtio_gpu_ctrl_hdr hdr;
		struct virtio_gpu_resp_map_info map_info;
		struct virtio_neptune_resp_crc crc;
	} short_reply;
};

/**
 * struct neptune_fence_names - Fences that the host has, as a WAIT names them
 * @count: Their number.
 * @hdrs: The headers of their commands.
 */
struct neptune_fence_names {
	unsigned int count;
	struct virtio_gpu_ctrl_hdr hdrs[VIRTIO_NEPTUNE_WAIT_FENCES];
};

static inline bool neptune_request_is_fenced(const struct neptune_request *req)
{
	return req->cmd.hdr.flags & cpu_to_le32(VIRTIO_GPU_FLAG_FENCE);
}

static inline bool neptune_request_is_ringless(const struct neptune_request *req)
{
	return req->cmd.hdr.flags == cpu_to_le32(VIRTIO_GPU_FLAG_FENCE);
}

/* Did the host refuse the request for its resource id, which it lacks or has already? */
static inline bool neptune_request_has_bad_resource_id(const struct neptune_request *req)
{
	return req->short_reply.hdr.type == cpu_to_le32(VIRTIO_GPU_RESP_ERR_INVALID_RESOURCE_ID);
}

int neptune_request_alloc_payload(struct neptune_request *req, size_t size,
				  const struct neptune_payload_limits *limits);
int neptune_request_copy_payload(struct neptune_request *req, const void __user *data, size_t size,
				 const struct neptune_payload_limits *limits);
void neptune_request_free_payload(struct neptune_request *req);
void neptune_request_check_reply(struct neptune_request *req, unsigned int length);

/* How long the host gets for each answer that probing needs. */
#define NEPTUNE_PROBE_TIMEOUT	(20 * HZ)

/**
 * struct neptune_rpc - A request that a task waits for
 * @req: The request.
 * @ref: One for the queue while it has @req, and one for each user. A task that is
 *	interrupted leaves, while the host may still write @reply.
 * @answered: Completed with @req.
 * @reply: Room for the reply, zeroed.
 */
struct neptune_rpc {
	struct neptune_request req;
	struct kref ref;
	struct completion answered;
	u64 reply[];
};

struct neptune_rpc *neptune_rpc_alloc(size_t reply_size);
void neptune_rpc_put(struct neptune_rpc *rpc);
int neptune_rpc_wait(struct neptune_rpc *rpc, long timeout);

DEFINE_FREE(neptune_rpc, struct neptune_rpc *, neptune_rpc_put(_T))

static inline void *neptune_rpc_reply(struct neptune_rpc *rpc)
{
	return rpc->reply;
}

/* A request's status as an ioctl's: only fences tell a reset from other failures. */
static inline int neptune_errno(int status)
{
	return status == -ECANCELED ? -EIO : status;
}

#endif
