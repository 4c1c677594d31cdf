// SPDX-License-Identifier: GPL-2.0-only
#include "virtqueue.h"

#include "report.h"

#define MAX_REQUEST	(MAX_STREAM + sizeof(struct virtio_gpu_cmd_submit))

struct transport transport = {
	.queues = { { .kick_fd = -1, .call_fd = -1 }, { .kick_fd = -1, .call_fd = -1 } },
};

/* What the device reads, then what it writes. */
struct chain {
	struct span spans[MAX_SEGMENTS];
	u32 count, readable;
	u64 read_size, write_size;
};

void *guest_memory(u64 address, u64 size)
{
	for (u32 i = 0; i < transport.num_regions; i++) {
		const struct region *region = &transport.regions[i];

		if (range_fits(address - region->guest, size, region->size))
			return region->data + (address - region->guest);
	}
	return NULL;
}

static const char *add_segment(struct chain *chain, const struct vring_desc *desc)
{
	bool writable = desc->flags & VRING_DESC_F_WRITE;
	u64 *size = writable ? &chain->write_size : &chain->read_size;
	u8 *data = guest_memory(desc->addr, desc->len);

	if (chain->count == MAX_SEGMENTS)
		return "a chain has more than 1024 segments";
	if (!data || !desc->len || desc->flags & VRING_DESC_F_INDIRECT)
		return "a descriptor is empty, nested or outside guest memory";
	if (!writable && chain->write_size)
		return "a readable descriptor follows a writable one";
	chain->spans[chain->count++] = (struct span){ *size, desc->len, data };
	chain->readable += !writable;
	*size += desc->len;
	return NULL;
}

static const char *walk_chain(const struct vring *ring, u32 index, struct chain *chain)
{
	const struct vring_desc *table = ring->desc;
	u32 count = ring->num;

	if (index < count && table[index].flags & VRING_DESC_F_INDIRECT) {
		struct vring_desc desc = table[index];

		table = guest_memory(desc.addr, desc.len);
		count = desc.len / sizeof(desc);
		index = 0;
		if (!table || desc.len % sizeof(desc) || !has_feature(VIRTIO_RING_F_INDIRECT_DESC))
			return "an indirect table is bad";
	}
	while (index < count) {
		struct vring_desc desc = table[index];
		const char *error = add_segment(chain, &desc);

		if (error || !(desc.flags & VRING_DESC_F_NEXT))
			return error;
		index = desc.next;
	}
	return "a descriptor's index is out of range";
}

static struct request *make_request(const struct chain *chain)
{
	struct request *request = zalloc(sizeof(*request));
	u32 writable = chain->count - chain->readable;

	/* What is cut off makes the command fail its own checks. */
	request->size = MIN(chain->read_size, MAX_REQUEST);
	request->command = zalloc(MAX(request->size, sizeof(union command)));
	for (const struct span *span = chain->spans;
	     span < chain->spans + chain->readable && span->start < request->size; span++)
		memcpy((u8 *)request->command + span->start, span->data,
		       MIN(span->length, request->size - span->start));
	request->hdr = request->command->hdr;

	request->reply_buffer = memory_create(chain->write_size, writable);
	memcpy(request->reply_buffer->spans, chain->spans + chain->readable,
	       writable * sizeof(struct span));
	return request;
}

static u16 available(struct virtqueue *queue)
{
	return __atomic_load_n(&queue->ring.avail->idx, __ATOMIC_ACQUIRE) - queue->next_avail;
}

/* Asks for a kick at the next request. One may have slipped in before that. */
static bool stays_empty(struct virtqueue *queue)
{
	u16 *event = (u16 *)&queue->ring.used->ring[queue->ring.num];

	if (!has_feature(VIRTIO_RING_F_EVENT_IDX) || *event == queue->next_avail)
		return true;
	__atomic_store_n(event, queue->next_avail, __ATOMIC_RELAXED);
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	return !available(queue);
}

struct request *virtqueue_pop(struct virtqueue *queue)
{
	struct request *request;
	struct chain chain;
	const char *error;
	u16 head;

	if (!queue->running || transport.broken || transport.awaiting_window ||
	    (!available(queue) && stays_empty(queue)))
		return NULL;

	chain.count = 0;
	chain.readable = 0;
	chain.read_size = 0;
	chain.write_size = 0;
	head = queue->ring.avail->ring[queue->next_avail % queue->ring.num];
	error = available(queue) > queue->ring.num ? "the available index ran ahead" :
						     walk_chain(&queue->ring, head, &chain);
	if (error) {
		scene = (struct scene){};
		violation(RULE_DRIVER, "%s; the device is broken", error);
		transport.broken = true;
		return NULL;
	}
	queue->next_avail++;
	request = make_request(&chain);
	request->queue = queue;
	request->head = head;
	return request;
}

void virtqueue_push(struct virtqueue *queue, u32 id, u32 length)
{
	queue->ring.used->ring[queue->next_used++ % queue->ring.num] =
		(struct vring_used_elem){ .id = id, .len = length };
	__atomic_store_n(&queue->ring.used->idx, queue->next_used, __ATOMIC_RELEASE);
}

bool virtqueue_wants_interrupt(struct virtqueue *queue)
{
	u16 before = queue->announced;

	if (before == queue->next_used)
		return false;
	queue->announced = queue->next_used;
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	if (has_feature(VIRTIO_RING_F_EVENT_IDX))
		return vring_need_event(vring_used_event(&queue->ring), queue->next_used, before);
	return !(queue->ring.avail->flags & VRING_AVAIL_F_NO_INTERRUPT);
}

void request_free(struct request *request)
{
	list_remove(&request->link);
	memory_put(request->reply_buffer);
	free(request->command);
	free(request->reply);
	free(request);
}
