// SPDX-License-Identifier: GPL-2.0-only
/* The memory of a request, and what its reply means. */

#include <linux/mm.h>
#include <linux/scatterlist.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

#include "neptune_queue.h"
#include "neptune_request.h"

/* kvfree() that never sleeps: requests end in interrupt context. */
void neptune_kvfree_atomic(void *ptr)
{
	struct {
		struct rcu_head rcu;
	} *memory = ptr;

	if (is_vmalloc_addr(ptr))
		kvfree_rcu(memory, rcu);
	else
		kfree(ptr);
}

/**
 * neptune_request_alloc() - Allocate a request that frees itself when it is done
 *
 * Return: The request, or NULL.
 */
struct neptune_request *neptune_request_alloc(void)
{
	struct neptune_request *req;

	req = kzalloc(sizeof(*req), GFP_KERNEL_ACCOUNT);
	if (req)
		req->done = neptune_request_free;

	return req;
}

void neptune_request_free(struct neptune_request *req)
{
	if (!req)
		return;

	neptune_request_free_payload(req);
	kfree(req);
}

static int neptune_request_map_payload(struct neptune_queue *q, struct neptune_request *req)
{
	unsigned int i, count = DIV_ROUND_UP(req->payload_size, PAGE_SIZE);

	if (count > q->max_payload_segments)
		return -ENOMEM;

	req->payload_sg = kvmalloc_array(count, sizeof(*req->payload_sg), GFP_KERNEL_ACCOUNT);
	if (!req->payload_sg)
		return -ENOMEM;

	sg_init_table(req->payload_sg, count);
	for (i = 0; i < count; i++) {
		size_t offset = i * PAGE_SIZE;

		sg_set_page(&req->payload_sg[i], vmalloc_to_page(req->payload + offset),
			    min_t(size_t, req->payload_size - offset, PAGE_SIZE), 0);
	}

	return 0;
}

/**
 * neptune_request_alloc_payload() - Give a request a payload that the queue can carry
 * @q: The queue that the request is for.
 * @req: A request without a payload.
 * @size: Bytes, which the caller must fill; not 0.
 *
 * Return: 0, or -ENOMEM with no payload attached.
 */
int neptune_request_alloc_payload(struct neptune_queue *q, struct neptune_request *req,
				  size_t size)
{
	const gfp_t gfp = GFP_KERNEL_ACCOUNT | __GFP_NOWARN;
	int ret = 0;

	if (size > INT_MAX)
		return -ENOMEM;

	req->payload = size > q->max_segment_size ? __vmalloc(size, gfp) : kvmalloc(size, gfp);
	if (!req->payload)
		return -ENOMEM;

	req->payload_size = size;
	if (is_vmalloc_addr(req->payload))
		ret = neptune_request_map_payload(q, req);
	if (ret)
		neptune_request_free_payload(req);

	return ret;
}

/* Like neptune_request_alloc_payload(), but fills the payload from userspace. */
int neptune_request_copy_payload(struct neptune_queue *q, struct neptune_request *req,
				 const void __user *data, size_t size)
{
	int ret;

	ret = neptune_request_alloc_payload(q, req, size);
	if (ret)
		return ret;

	if (copy_from_user(req->payload, data, size)) {
		neptune_request_free_payload(req);
		return -EFAULT;
	}

	return 0;
}

void neptune_request_free_payload(struct neptune_request *req)
{
	if (!req->payload)
		return;

	neptune_kvfree_atomic(req->payload_sg);
	neptune_kvfree_atomic(req->payload);
	req->payload_sg = NULL;
	req->payload = NULL;
	req->payload_size = 0;
}

/**
 * neptune_request_check_reply() - Set a request's status from its reply
 * @req: The request.
 * @length: How many bytes the host claims to have written.
 */
void neptune_request_check_reply(struct neptune_request *req, unsigned int length)
{
	const struct virtio_gpu_ctrl_hdr *hdr = req->reply;
	u32 type;

	req->status = 0;
	req->refused = false;
	if (!hdr)
		return;

	type = length >= sizeof(*hdr) ? le32_to_cpu(READ_ONCE(hdr->type)) : 0;
	if (type == req->reply_type && length >= req->reply_min)
		return;

	req->refused = true;
	switch (type) {
	case VIRTIO_GPU_RESP_ERR_OUT_OF_MEMORY:
		req->status = -ENOMEM;
		break;
	case VIRTIO_GPU_RESP_ERR_INVALID_SCANOUT_ID:
	case VIRTIO_GPU_RESP_ERR_INVALID_RESOURCE_ID:
	case VIRTIO_GPU_RESP_ERR_INVALID_CONTEXT_ID:
	case VIRTIO_GPU_RESP_ERR_INVALID_PARAMETER:
		req->status = -EINVAL;
		break;
	case VIRTIO_GPU_RESP_ERR_UNSPEC:
		req->status = -EIO;
		break;
	default:
		/* Nonsense: the command may have run, or not. */
		req->refused = false;
		req->status = -EIO;
	}
}
