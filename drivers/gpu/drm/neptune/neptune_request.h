/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_REQUEST_H
#define NEPTUNE_REQUEST_H

#include <linux/kernel.h>
#include <linux/list.h>
#include <linux/virtio_neptune.h>

struct neptune_queue;
struct scatterlist;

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
 * @refused: The host itself said no, so the command had no effect.
 * @lazy: Nobody needs the reply soon, so it need not raise an interrupt.
 * @awaited: Somebody is waiting for this fence.
 * @queued: The queue owns the request.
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
	bool lazy;
	bool awaited;
	bool queued;

	union {
		struct virtio_gpu_ctrl_hdr hdr;
		struct virtio_gpu_cmd_get_edid get_edid;
		struct virtio_gpu_cmd_submit submit;
		struct virtio_gpu_ctx_create ctx_create;
		struct virtio_gpu_ctx_resource ctx_resource;
		struct virtio_gpu_get_capset get_capset;
		struct virtio_gpu_get_capset_info get_capset_info;
		struct virtio_gpu_resource_assign_uuid assign_uuid;
		struct virtio_gpu_resource_attach_backing attach_backing;
		struct virtio_gpu_resource_create_2d create_2d;
		struct virtio_gpu_resource_create_3d create_3d;
		struct virtio_gpu_resource_create_blob create_blob;
		struct virtio_gpu_resource_flush flush;
		struct virtio_gpu_resource_map_blob map_blob;
		struct virtio_gpu_resource_unmap_blob unmap_blob;
		struct virtio_gpu_resource_unref unref;
		struct virtio_gpu_set_scanout set_scanout;
		struct virtio_gpu_set_scanout_blob set_scanout_blob;
		struct virtio_gpu_transfer_host_3d transfer_3d;
		struct virtio_gpu_transfer_to_host_2d transfer_2d;
		struct virtio_gpu_update_cursor cursor;
		struct virtio_neptune_get_crc get_crc;
		struct virtio_neptune_get_layout get_layout;
		struct virtio_neptune_set_scanout set_scanout_image;
	} cmd;

	union {
		struct virtio_gpu_ctrl_hdr hdr;
		struct virtio_gpu_resp_map_info map_info;
		struct virtio_neptune_resp_crc crc;
	} short_reply;
};

static inline bool neptune_request_is_fenced(const struct neptune_request *req)
{
	return req->cmd.hdr.flags & cpu_to_le32(VIRTIO_GPU_FLAG_FENCE);
}

static inline bool neptune_request_is_ringless(const struct neptune_request *req)
{
	return req->cmd.hdr.flags == cpu_to_le32(VIRTIO_GPU_FLAG_FENCE);
}

struct neptune_request *neptune_request_alloc(void);
void neptune_request_free(struct neptune_request *req);
int neptune_request_alloc_payload(struct neptune_queue *q, struct neptune_request *req,
				  size_t size);
int neptune_request_copy_payload(struct neptune_queue *q, struct neptune_request *req,
				 const void __user *data, size_t size);
void neptune_request_free_payload(struct neptune_request *req);
void neptune_request_check_reply(struct neptune_request *req, unsigned int length);
void neptune_kvfree_atomic(void *ptr);

#endif
