// SPDX-License-Identifier: GPL-2.0-only
/* The memory of a request, and what its reply means. */

#include <linux/mm.h>
#include <linux/scatterlist.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

#include "compat/neptune_compat.h"
#include "transport/neptune_request.h"

/* Like vmalloc(), but in the largest runs of pages that can be had. */
static void *neptune_vmalloc_runs(size_t size, gfp_t gfp)
{
	unsigned int i, done = 0, count = DIV_ROUND_UP(size, PAGE_SIZE), order = MAX_PAGE_ORDER;
	struct page **pages = kvmalloc_array(count, sizeof(*pages), gfp);
	struct page *run;
	void *memory;

	if (!pages)
		return NULL;

	while (done < count) {
		order = min_t(unsigned int, order, ilog2(count - done));
		run = alloc_pages(order ? gfp | __GFP_NORETRY : gfp, order);
		if (!run) {
			if (!order--)
				goto err_free;
			continue;
		}

		split_page(run, order);
		for (i = 0; i < 1U << order; i++)
			pages[done++] = run + i;
	}

	/* vfree() then frees the pages and their array. */
	memory = vmap(pages, count, VM_MAP | VM_MAP_PUT_PAGES, PAGE_KERNEL);
	if (memory)
		return memory;

err_free:
	while (done)
		__free_page(pages[--done]);
	kvfree(pages);
	return NULL;
}

static int neptune_request_map_payload(struct neptune_request *req,
				       const struct neptune_payload_limits *limits)
{
	unsigned int count = 0, num_pages = DIV_ROUND_UP(req->payload_size, PAGE_SIZE);
	struct scatterlist *sg = NULL;
	size_t offset;

	req->payload_sg = kvmalloc_array(num_pages, sizeof(*sg), GFP_KERNEL_ACCOUNT);
	if (!req->payload_sg)
		return -ENOMEM;

	sg_init_table(req->payload_sg, num_pages);
	for (offset = 0; offset < req->payload_size; offset += PAGE_SIZE) {
		struct page *page = vmalloc_to_page(req->payload + offset);
		size_t length = min_t(size_t, req->payload_size - offset, PAGE_SIZE);

		if (sg && sg_phys(sg) + sg->length == page_to_phys(page) &&
		    sg->length + length <= limits->max_segment_size) {
			sg->length += length;
		} else {
			sg = &req->payload_sg[count++];
			sg_set_page(sg, page, length, 0);
		}
	}
	sg_mark_end(sg);

	return count > limits->max_segments ? -ENOMEM : 0;
}

/**
 * neptune_request_alloc_payload() - Give a request a payload that the queue can carry
 * @req: A request without a payload.
 * @size: Bytes, which the caller must fill; not 0.
 * @limits: Those of the queue that the request is for.
 *
 * Return: 0, or -ENOMEM with no payload attached.
 */
int neptune_request_alloc_payload(struct neptune_request *req, size_t size,
				  const struct neptune_payload_limits *limits)
{
	const gfp_t gfp = GFP_KERNEL_ACCOUNT | __GFP_NOWARN;
	int ret = 0;

	if (size > INT_MAX)
		return -ENOMEM;

	/* Without indirect descriptors, each piece takes one that other requests need. */
	if (!limits->indirect && size > PAGE_SIZE << PAGE_ALLOC_COSTLY_ORDER)
		req->payload = neptune_vmalloc_runs(size, gfp);
	else if (size > limits->max_segment_size)
		req->payload = __vmalloc(size, gfp);
	else
		req->payload = kvmalloc(size, gfp);
	if (!req->payload)
		return -ENOMEM;

	req->payload_size = size;
	if (is_vmalloc_addr(req->payload))
		ret = neptune_request_map_payload(req, limits);
	if (ret)
		neptune_request_free_payload(req);

	return ret;
}

/* Like neptune_request_alloc_payload(), but fills the payload from userspace. */
int neptune_request_copy_payload(struct neptune_request *req, const void __user *data, size_t size,
				 const struct neptune_payload_limits *limits)
{
	int ret;

	ret = neptune_request_alloc_payload(req, size, limits);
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

	kvfree_atomic(req->payload_sg);
	kvfree_atomic(req->payload);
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
	if (req->held && type == VIRTIO_NEPTUNE_RESP_ERR_DROPPED) {
		req->status = -EAGAIN;
		return;
	}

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
	case VIRTIO_NEPTUNE_RESP_ERR_NO_FENCE:
	case VIRTIO_NEPTUNE_RESP_ERR_FENCE_FAILED:
	case VIRTIO_NEPTUNE_RESP_ERR_DROPPED:
		req->status = -EIO;
		break;
	default:
		/* Nonsense: the command may have run, or not. */
		req->refused = false;
		req->status = -EIO;
	}
}

static void neptune_rpc_release(struct kref *ref)
{
	kfree(container_of(ref, struct neptune_rpc, ref));
}

void neptune_rpc_put(struct neptune_rpc *rpc)
{
	if (!IS_ERR_OR_NULL(rpc))
		kref_put(&rpc->ref, neptune_rpc_release);
}

static void neptune_rpc_done(struct neptune_request *req)
{
	struct neptune_rpc *rpc = container_of(req, struct neptune_rpc, req);

	complete_all(&rpc->answered);
	neptune_rpc_put(rpc);
}

struct neptune_rpc *neptune_rpc_alloc(size_t reply_size)
{
	struct neptune_rpc *rpc;

	rpc = kzalloc(size_add(sizeof(*rpc), reply_size), GFP_KERNEL | __GFP_NOWARN);
	if (!rpc)
		return NULL;

	rpc->req.done = neptune_rpc_done;
	kref_init(&rpc->ref);
	init_completion(&rpc->answered);

	return rpc;
}

/**
 * neptune_rpc_wait() - Wait for the answer to a request
 * @rpc: A request that was started.
 * @timeout: In jiffies, or MAX_SCHEDULE_TIMEOUT.
 *
 * Return: 0, the host's refusal, -ETIMEDOUT or -ERESTARTSYS.
 */
int neptune_rpc_wait(struct neptune_rpc *rpc, long timeout)
{
	long left = wait_for_completion_interruptible_timeout(&rpc->answered, timeout);

	if (left < 0)
		return left;
	if (!left)
		return -ETIMEDOUT;

	return neptune_errno(rpc->req.status);
}
