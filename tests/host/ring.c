// SPDX-License-Identifier: GPL-2.0-only
#include "ring.h"

#define MIN_POLL_NS	(20 * NS_PER_US)
#define MAX_POLL_NS	NS_PER_MS
#define MIN_MONITOR_US	1000
/* Commands in a row, before other work gets its turn. */
#define BATCH		1024

/* A part of a resource that is read or written from its start on. */
struct extent {
	u32 resource;
	u64 position, end;
};

struct ring {
	struct link link;
	struct npt_ring_create layout;
	struct runner runner;
	struct memory *memory;	/* NULL once the ring is fatal */
	u32 head;		/* ahead of the guest's copy while a command waits */
	u64 seqno, last_busy;
	bool blocked;		/* on a seqno or a peer */
	struct extent reply, upload;
	struct timer poll, monitor;
};

/* Looked up at each use, because the blob moves when it is mapped or unmapped. */
static u32 *ring_word(struct ring *ring, u32 offset)
{
	return (u32 *)(memory_flat(ring->memory) + offset);
}

static void change_status(struct ring *ring, u32 clear, u32 set)
{
	u32 *status = ring_word(ring, ring->layout.status_offset);

	if (clear)
		__atomic_fetch_and(status, ~clear, __ATOMIC_SEQ_CST);
	if (set)
		__atomic_fetch_or(status, set, __ATOMIC_SEQ_CST);
}

static u32 pending_bytes(struct ring *ring)
{
	return __atomic_load_n(ring_word(ring, ring->layout.tail_offset), __ATOMIC_SEQ_CST) -
	       ring->head;
}

static void ring_stop(struct ring *ring)
{
	timer_stop(&ring->poll);
	timer_stop(&ring->monitor);
	wait_cancel(&ring->runner.wait);
	stream_finish(&ring->runner, true);
	ring->memory = NULL;
}

static void ring_fail(struct ring *ring)
{
	if (ring->memory)
		change_status(ring, 0, NPT_STATUS_FATAL);
	ring->runner.context->doomed = true;
	ring_stop(ring);
}

static void ring_free(struct ring *ring)
{
	ring_stop(ring);
	list_remove(&ring->link);
	free(ring);
	counters.rings--;
}

static void ring_wake(struct ring *ring)
{
	if (!ring->memory)
		return;
	ring->blocked = false;
	ring->last_busy = now_ns();
	change_status(ring, NPT_STATUS_IDLE, 0);
	timer_start(&ring->poll, 0);
}

static void wake_blocked_rings(struct context *context)
{
	list_for_each(ring, &context->rings, struct ring, link)
		if (ring->blocked)
			ring_wake(ring);
}

static bool fetch_from_ring(struct ring *ring, union stream_command *command)
{
	u32 pending = pending_bytes(ring), size = ring->layout.buffer_size;
	const u8 *data = memory_flat(ring->memory) + ring->layout.buffer_offset;
	u8 bytes[sizeof(*command)];

	if (pending > size) {
		violation(RULE_USER, "the tail is %u bytes ahead", pending);
		return false;
	}
	for (u32 i = 0; i < MIN(pending, sizeof(bytes)); i++)
		bytes[i] = data[(ring->head + i) & (size - 1)];
	return stream_parse(&ring->runner, bytes, pending, command);
}

static bool fetch_from_upload(struct ring *ring, union stream_command *command)
{
	u64 size = ring->upload.end - ring->upload.position;
	struct memory *memory = stream_memory(ring->upload.resource, ring->upload.position, &size);
	u8 bytes[sizeof(*command)];

	if (!memory)
		return false;
	memory_read(memory, ring->upload.position, bytes, sizeof(bytes));
	return stream_parse(&ring->runner, bytes, size, command);
}

static bool uploading(const struct ring *ring)
{
	return ring->upload.position < ring->upload.end;
}

static enum step run_command(struct ring *ring)
{
	bool from_upload = uploading(ring);
	u64 first_mark = mark_log.next;
	union stream_command command;
	enum step step;

	if (!(from_upload ? fetch_from_upload : fetch_from_ring)(ring, &command) ||
	    !stream_arrive(&ring->runner, &command, HOSTCTL_COMMAND_RING))
		return STEP_FAILED;
	step = runner_step(&ring->runner, &command);
	if (step != STEP_DONE)
		return step;

	counters.ring_commands++;
	stream_finish(&ring->runner, false);
	marks_finish(first_mark, mark_log.next - first_mark);
	if (from_upload)
		ring->upload.position += command.hdr.size;
	else
		ring->head += command.hdr.size;
	return STEP_DONE;
}

static void publish_head(struct ring *ring)
{
	u32 *head = ring_word(ring, ring->layout.head_offset);

	if (uploading(ring) || *head == ring->head)
		return;
	__atomic_store_n(head, ring->head, __ATOMIC_RELEASE);
	wake_blocked_rings(ring->runner.context);
}

/* Polls ever more slowly, and after the ring's idle time not at all. */
static void ring_rest(struct ring *ring)
{
	u64 now = now_ns(), quiet = now - ring->last_busy;

	if (quiet < ring->layout.idle_ns) {
		timer_start(&ring->poll, now + MIN(MAX(quiet / 4, MIN_POLL_NS), MAX_POLL_NS));
		return;
	}
	change_status(ring, 0, NPT_STATUS_IDLE);
	if (pending_bytes(ring))
		ring_wake(ring);
}

static void ring_poll(struct timer *timer)
{
	struct ring *ring = container_of(timer, struct ring, poll);

	scene = (struct scene){ .command = "ring", .context = ring->runner.context->id };
	for (int i = 0; i < BATCH; i++) {
		if (ring->runner.wait.kind || ring->blocked)
			return;
		publish_head(ring);
		if (!uploading(ring) && !pending_bytes(ring)) {
			if (i)
				ring->last_busy = now_ns();
			ring_rest(ring);
			return;
		}
		switch (run_command(ring)) {
		case STEP_FAILED:
			ring_fail(ring);
			return;
		case STEP_AGAIN:
			ring->blocked = true;
			break;
		case STEP_DONE:
			break;
		}
	}
	ring->last_busy = now_ns();
	timer_start(&ring->poll, ring->last_busy + 1);
}

static void ring_wait_ended(struct wait *wait)
{
	ring_wake(container_of(wait, struct ring, runner.wait));
}

static void ring_heartbeat(struct timer *timer)
{
	struct ring *ring = container_of(timer, struct ring, monitor);

	__atomic_fetch_add(ring_word(ring, ring->layout.status_offset),
			   1u << NPT_STATUS_HEARTBEAT_SHIFT, __ATOMIC_SEQ_CST);
	change_status(ring, 0, NPT_STATUS_ALIVE);
	timer_start(timer, now_ns() + MAX(ring->layout.monitor_us, MIN_MONITOR_US) * NS_PER_US);
}

static struct ring *ring_find(struct context *context, u64 id)
{
	list_for_each(ring, &context->rings, struct ring, link)
		if (ring->layout.id == id)
			return ring;
	return NULL;
}

static bool word_fits(u32 offset, const struct memory *memory)
{
	return offset % sizeof(u32) == 0 && range_fits(offset, sizeof(u32), memory->size);
}

static const char *check_layout(const struct npt_ring_create *layout, struct resource *resource)
{
	struct memory *memory = resource ? resource->memory : NULL;
	u32 head, status;

	if (!resource || resource->blob_mem != VIRTIO_GPU_BLOB_MEM_HOST3D)
		return "is not in a host blob";
	if (!word_fits(layout->head_offset, memory) || !word_fits(layout->tail_offset, memory) ||
	    !word_fits(layout->status_offset, memory) || !layout->buffer_size ||
	    !powerof2(layout->buffer_size) ||
	    !range_fits(layout->buffer_offset, layout->buffer_size, memory->size) ||
	    !range_fits(layout->extra_offset, layout->extra_size, memory->size))
		return "does not fit its blob";
	memory_read(memory, layout->head_offset, &head, sizeof(head));
	memory_read(memory, layout->status_offset, &status, sizeof(status));
	return head || status ? "has a head or status other than zero" : NULL;
}

static enum step ring_create(struct context *context, const struct npt_ring_create *layout)
{
	struct resource *resource = context_has(context, layout->resource) ?
				    resource_find(layout->resource) : NULL;
	const char *error = ring_find(context, layout->id) ? "exists" :
							     check_layout(layout, resource);
	struct ring *ring;

	if (error) {
		violation(RULE_USER, "the new ring %s", error);
		return STEP_FAILED;
	}
	ring = zalloc(sizeof(*ring));
	ring->layout = *layout;
	ring->memory = resource->memory;
	ring->runner.context = context;
	ring->runner.ring = ring;
	ring->runner.wait.ended = ring_wait_ended;
	ring->poll.expire = ring_poll;
	ring->monitor.expire = ring_heartbeat;
	list_append(&context->rings, &ring->link);
	counters.rings++;
	if (layout->monitor_us)
		timer_start(&ring->monitor, 0);
	ring_wake(ring);
	return STEP_DONE;
}

static enum step set_extent(struct extent *extent, const struct npt_stream *stream)
{
	u64 size = stream->size;

	if (!stream_memory(stream->resource, stream->offset, &size))
		return STEP_FAILED;
	*extent = (struct extent){
		stream->resource, stream->offset, (u64)stream->offset + stream->size,
	};
	return STEP_DONE;
}

static enum step ring_command(struct runner *runner, const union stream_command *command)
{
	struct ring *ring;

	switch (command->hdr.type) {
	case NPT_RING_CREATE:
		return ring_create(runner->context, &command->ring_create);
	case NPT_SET_REPLY_STREAM:
		return set_extent(&runner->ring->reply, &command->stream);
	case NPT_EXECUTE_STREAM:
		if (!uploading(runner->ring))
			return set_extent(&runner->ring->upload, &command->stream);
		violation(RULE_USER, "EXECUTE_STREAM is nested");
		return STEP_FAILED;
	}

	ring = ring_find(runner->context, command->ring.id);
	if (!ring) {
		violation(RULE_USER, "command %#x names an unknown ring", command->hdr.type);
		return STEP_FAILED;
	}
	switch (command->hdr.type) {
	case NPT_RING_DESTROY:
		ring_free(ring);
		wake_blocked_rings(runner->context);
		break;
	case NPT_RING_NOTIFY:
		counters.notifies++;
		ring_wake(ring);
		break;
	case NPT_SUBMIT_VQ_SEQNO:
		ring->seqno = MAX(ring->seqno, command->seqno.seqno);
		wake_blocked_rings(runner->context);
		break;
	case NPT_WAIT_VQ_SEQNO:
		return ring->seqno < command->seqno.seqno ? STEP_AGAIN : STEP_DONE;
	case NPT_WAIT_PEER:
		if (ring->memory && (int32_t)(*ring_word(ring, ring->layout.head_offset) -
					      command->seqno.seqno) < 0)
			return STEP_AGAIN;
	}
	return STEP_DONE;
}

static bool ring_reply(struct ring *ring, const void *reply, u32 size)
{
	struct resource *resource = resource_find(ring->reply.resource);

	if (!resource || !resource->memory ||
	    !range_fits(ring->reply.position, size, ring->reply.end)) {
		violation(RULE_USER, "the reply stream is missing or full");
		return false;
	}
	memory_write(resource->memory, ring->reply.position, reply, size);
	ring->reply.position += size;
	return true;
}

enum step runner_step(struct runner *runner, const union stream_command *command)
{
	u32 type = command->hdr.type;
	struct testdev_reply reply = { .hdr.type = type };
	bool has_value = type == TESTDEV_ECHO || type == TESTDEV_CHECKSUM;
	enum step step;

	if (stream_is_ring_command(command))
		step = ring_command(runner, command);
	else
		step = stream_run(runner, command, &reply.value) ? STEP_DONE : STEP_FAILED;
	if (step == STEP_AGAIN || !runner->ring || !(command->hdr.flags & NPT_FLAG_REPLY))
		return step;

	/* A command that can report its failure does not end the ring. */
	if (step == STEP_FAILED)
		reply.hdr.result = NPT_RESULT_FAILED;
	return ring_reply(runner->ring, &reply, has_value ? sizeof(reply) : sizeof(reply.hdr)) ?
	       STEP_DONE : STEP_FAILED;
}

bool rings_lose(struct context *context, u32 resource)
{
	bool any = false;

	list_for_each(ring, &context->rings, struct ring, link) {
		if (ring->memory &&
		    (ring->layout.resource == resource || ring->reply.resource == resource ||
		     (uploading(ring) && ring->upload.resource == resource))) {
			ring_fail(ring);
			any = true;
		}
	}
	return any;
}

void rings_crash(struct context *context)
{
	list_for_each(ring, &context->rings, struct ring, link)
		ring_fail(ring);
}

void rings_destroy(struct context *context)
{
	list_for_each(ring, &context->rings, struct ring, link)
		ring_free(ring);
}
