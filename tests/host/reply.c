// SPDX-License-Identifier: GPL-2.0-only
#include "reply.h"

#include <sys/eventfd.h>

#include "report.h"
#include "settings.h"

#define REORDER_WAIT_NS	(200 * NS_PER_MS)
#define UNKNOWN_RESPONSE 0x1177
#define FUZZ_REORDER	4

struct faults faults;

/* Retired fences that no poll has found yet; replies to send; replies never to send. */
static struct list retired, outbox, forgotten;
static u64 outbox_count, noise_state;

static void poll_expired(struct timer *timer)
{
	replies_poll_fences();
}

static void reorder_expired(struct timer *timer)
{
	faults.reorder = MIN(faults.reorder, outbox_count);
}

static void stall_expired(struct timer *timer)
{
	faults.stalled = false;
}

static struct timer stall_timer = { .expire = stall_expired };
static struct timer poll_timer = { .expire = poll_expired };
static struct timer reorder_timer = { .expire = reorder_expired };

void faults_stall(bool stalled, u64 ms)
{
	faults.stalled = stalled;
	timer_stop(&stall_timer);
	if (ms)
		timer_start(&stall_timer, now_ns() + ms * NS_PER_MS);
}

bool trap_set(struct trap *traps, u32 type, u64 count, u32 value)
{
	struct trap *place = NULL;

	for (struct trap *trap = traps; trap < traps + MAX_TRAPS; trap++)
		if (trap->count ? trap->type == type : !place)
			place = trap;
	if (place)
		*place = (struct trap){ type, count, value };
	return place;
}

static u32 trap_spring(struct trap *traps, u32 type)
{
	for (struct trap *trap = traps; trap < traps + MAX_TRAPS; trap++) {
		if (trap->count && (trap->type == ANY_TYPE || trap->type == type)) {
			trap->count--;
			return trap->value;
		}
	}
	return 0;
}

static u32 fuzz(struct request *request)
{
	u32 choice = random_next(&faults.fuzz_state) % (LIE_NOISE + 3);
	u32 detail = random_next(&faults.fuzz_state);

	if (choice <= LIE_NOISE && choice != LIE_NONE)
		request->lie = choice;
	else if (choice == LIE_NONE)
		faults.reorder = 2 + detail % FUZZ_REORDER;
	else
		return VIRTIO_GPU_RESP_ERR_UNSPEC +
		       detail % (RESP_INVALID - VIRTIO_GPU_RESP_ERR_UNSPEC + 1);
	return 0;
}

u32 faults_choose(struct request *request)
{
	u32 refusal = trap_spring(faults.refusals, request->hdr.type);

	request->lie = trap_spring(faults.lies, request->hdr.type);
	if (!refusal && faults.fuzz_percent &&
	    random_next(&faults.fuzz_state) % 100 < faults.fuzz_percent)
		refusal = fuzz(request);
	return refusal;
}

static void interrupt(struct virtqueue *queue)
{
	if (faults.drop_interrupts) {
		faults.drop_interrupts--;
		return;
	}
	counters.interrupts++;
	eventfd_write(queue->call_fd, 1);
}

void faults_bad_used_id(void)
{
	struct virtqueue *queue = &transport.queues[CONTROL_QUEUE];

	virtqueue_push(queue, queue->ring.num + 1, 0);
	interrupt(queue);
	transport.broken = true;
}

u32 faults_die(const char *why)
{
	transport.broken = true;
	return violation(RULE_DRIVER, "%s; the device is dead", why);
}

void *reply_create(struct request *request, size_t size)
{
	request->reply = zalloc(size);
	request->reply_size = size;
	if (request->reply_buffer->size < size && request->hdr.type != VIRTIO_GPU_CMD_GET_CAPSET)
		violation(RULE_DRIVER, "no room for a reply of %zu bytes", size);
	return request->reply;
}

void reply_send(struct request *request)
{
	if (request->answered)
		request->answered(request);
	list_append(&outbox, &request->link);
	outbox_count++;
}

void reply_send_fence(struct request *request)
{
	if (!settings.poll_ms && !retired.first) {
		reply_send(request);
		return;
	}
	if (!retired.first)
		timer_start(&poll_timer, now_ns() + settings.poll_ms * NS_PER_MS);
	list_append(&retired, &request->link);
}

void reply_never(struct request *request)
{
	list_append(&forgotten, &request->link);
}

void replies_poll_fences(void)
{
	timer_stop(&poll_timer);
	list_for_each(request, &retired, struct request, link) {
		list_remove(&request->link);
		reply_send(request);
	}
}

/* Returns the length to report. */
static u32 write_reply(struct request *request)
{
	struct virtio_gpu_ctrl_hdr plain = {}, *hdr = request->reply ?: &plain;
	u32 size = request->reply ? request->reply_size : sizeof(plain);

	hdr->type = request->lie == LIE_UNKNOWN ? UNKNOWN_RESPONSE : request->response;
	if (settings.errors == ERRORS_UNSPEC && is_error(hdr->type) &&
	    hdr->type < VIRTIO_NEPTUNE_RESP_ERR_NO_FENCE)
		hdr->type = VIRTIO_GPU_RESP_ERR_UNSPEC;
	/* Like QEMU's, the reply does not name the ring. */
	if (request->hdr.flags & VIRTIO_GPU_FLAG_FENCE || request->lie == LIE_FENCE) {
		hdr->flags = VIRTIO_GPU_FLAG_FENCE;
		hdr->fence_id = request->hdr.fence_id;
		hdr->ctx_id = request->hdr.ctx_id;
	}
	if (request->lie == LIE_FENCE)
		hdr->fence_id += random_next(&noise_state) | 1;
	else if (request->lie == LIE_NOISE)
		random_fill(&noise_state, hdr + 1, size - sizeof(*hdr));
	else if (request->lie == LIE_EMPTY)
		size = 0;
	else if (request->lie == LIE_SHORT)
		size = sizeof(hdr->type);
	else if (request->lie == LIE_HEADER)
		size = sizeof(*hdr);

	memory_write(request->reply_buffer, 0, hdr, size);
	return request->lie == LIE_LONG ? INT32_MAX : MIN(size, request->reply_buffer->size);
}

static void deliver(struct request *request)
{
	counters.errors += is_error(request->response);
	counters.slots -= request->queue == &transport.queues[CONTROL_QUEUE];
	virtqueue_push(request->queue, request->head, write_reply(request));
	request_free(request);
	outbox_count--;
}

void replies_flush(void)
{
	if (!outbox.first || faults.stalled || transport.broken ||
	    !transport.queues[CONTROL_QUEUE].running || !transport.queues[CURSOR_QUEUE].running)
		return;
	if (outbox_count < faults.reorder) {
		if (!reorder_timer.link.list)
			timer_start(&reorder_timer, now_ns() + REORDER_WAIT_NS);
		return;
	}
	while (outbox.first)
		deliver(container_of(faults.reorder ? outbox.last : outbox.first, struct request,
				     link));
	faults.reorder = 0;
	timer_stop(&reorder_timer);

	for (int i = 0; i < NUM_QUEUES; i++)
		if (virtqueue_wants_interrupt(&transport.queues[i]))
			interrupt(&transport.queues[i]);
}

void replies_reset(void)
{
	struct list *lists[] = { &retired, &outbox, &forgotten };

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		list_for_each(request, lists[i], struct request, link)
			request_free(request);
	timer_stop(&poll_timer);
	timer_stop(&reorder_timer);
	outbox_count = 0;
	counters.slots = 0;
}
