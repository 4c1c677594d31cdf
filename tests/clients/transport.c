// SPDX-License-Identifier: GPL-2.0-only
#include <sched.h>
#include <stdatomic.h>
#include <sys/param.h>

#include "transport.h"
#include "virtgpu.h"

#define SHMEM_ALIGNMENT	4096
#define REPLY_SIZE	(1 << 20)
#define PRIMARY_IDLE_NS	1000000
#define THREAD_IDLE_NS	10000000
#define HEARTBEAT_US	3000000

/* Wine waits for ever where this gives up. */
#define PATIENCE_S	120
#define YIELDS		256
#define SLEEP_US	160

struct bo host_blob_create(int fd, uint64_t id, uint32_t flags, uint32_t size)
{
	return virtgpu_blob(fd, (struct drm_virtgpu_resource_create_blob){
		.blob_mem = VIRTGPU_BLOB_MEM_HOST3D,
		.blob_flags = flags,
		.blob_id = id,
		.size = roundup(size, SHMEM_ALIGNMENT),
	});
}

struct shmem shmem_create(int fd, uint32_t size)
{
	struct bo bo = host_blob_create(fd, 0, VIRTGPU_BLOB_FLAG_USE_MAPPABLE, size);

	return (struct shmem){ bo, virtgpu_map(&bo) };
}

void shmem_free(const struct shmem *shmem)
{
	neptune_munmap(shmem->map);
	bo_close(&shmem->bo);
}

static struct drm_virtgpu_execbuffer job_on(uint32_t ring_idx, const struct npt_header *command)
{
	return (struct drm_virtgpu_execbuffer){
		.flags = VIRTGPU_EXECBUF_RING_IDX,
		.command = (uintptr_t)command,
		.size = command ? command->size : 0,
		.ring_idx = ring_idx,
	};
}

static void submit(int fd, const struct npt_header *command)
{
	virtgpu_exec(fd, job_on(0, command));
}

static void submit_sync(int fd, const struct npt_header *command)
{
	fence_finish(virtgpu_exec_fenced(fd, job_on(0, command)));
}

int submit_fence(int fd, uint32_t ring_idx)
{
	return virtgpu_exec_fenced(fd, job_on(ring_idx, NULL));
}

static atomic_uint *ring_word(const struct ring *ring, size_t offset)
{
	return ring->memory.map + offset;
}

static uint32_t ring_status(const struct ring *ring)
{
	return atomic_load(ring_word(ring, NPT_RING_STATUS));
}

static uint32_t ring_backlog(const struct ring *ring)
{
	return ring->tail - atomic_load(ring_word(ring, NPT_RING_HEAD));
}

struct spin {
	int rounds;
	time_t deadline;
};

/* One round of a wait on the ring's memory, which makes no ioctl. */
static void relax(const struct ring *ring, struct spin *spin)
{
	igt_assert(!(ring_status(ring) & NPT_STATUS_FATAL));
	if (!spin->rounds)
		spin->deadline = time(NULL) + PATIENCE_S;
	if (spin->rounds++ < YIELDS) {
		sched_yield();
		return;
	}
	igt_assert(time(NULL) < spin->deadline);
	usleep(SLEEP_US);
}

static void await_backlog(const struct ring *ring, uint32_t most)
{
	struct spin spin = {};

	while (ring_backlog(ring) > most)
		relax(ring, &spin);
}

void ring_await_idle(struct ring *ring)
{
	struct spin spin = {};

	while (ring_backlog(ring) || !(ring_status(ring) & NPT_STATUS_IDLE))
		relax(ring, &spin);
}

void ring_send(struct ring *ring, const struct npt_header *command)
{
	struct npt_ring_id notify = { NPT_HEADER(NPT_RING_NOTIFY, notify), .id = ring->id };
	uint32_t start = ring->tail % ring->size;
	uint32_t before_end = MIN(command->size, ring->size - start);
	void *data = ring->memory.map + NPT_RING_DATA;

	await_backlog(ring, ring->size - command->size);
	memcpy(data + start, command, before_end);
	memcpy(data, (const void *)command + before_end, command->size - before_end);
	ring->tail += command->size;

	/* Both are sequentially consistent: the host sees the tail, or this sees IDLE. */
	atomic_store(ring_word(ring, NPT_RING_TAIL), ring->tail);
	if (ring_status(ring) & NPT_STATUS_IDLE)
		submit(ring->fd, &notify.hdr);
}

uint64_t ring_call(struct ring *ring, struct npt_header *command)
{
	struct testdev_reply *reply = ring->replies.map;
	struct npt_stream stream = {
		NPT_HEADER(NPT_SET_REPLY_STREAM, stream),
		.resource = ring->replies.bo.resource,
		.size = sizeof(*reply),
	};

	memset(reply, 0xff, sizeof(*reply));
	command->flags |= NPT_FLAG_REPLY;
	ring_send(ring, &stream.hdr);
	ring_send(ring, command);
	await_backlog(ring, 0);
	igt_assert(reply->hdr.type == command->type);
	igt_assert(reply->hdr.result == 0);
	return reply->value;
}

void ring_roundtrip(struct ring *ring)
{
	struct npt_seqno seqno = {
		NPT_HEADER(NPT_SUBMIT_VQ_SEQNO, seqno),
		.id = ring->id,
		.seqno = ++ring->seqno,
	};

	submit_sync(ring->fd, &seqno.hdr);
	seqno.hdr.type = NPT_WAIT_VQ_SEQNO;
	ring_send(ring, &seqno.hdr);
}

void ring_create(struct ring *ring, int fd, uint64_t id, uint32_t size, bool primary)
{
	struct shmem memory = shmem_create(fd, NPT_RING_DATA + size);
	struct npt_ring_create create = {
		NPT_HEADER(NPT_RING_CREATE, create),
		.id = id,
		.resource = memory.bo.resource,
		.head_offset = NPT_RING_HEAD,
		.tail_offset = NPT_RING_TAIL,
		.status_offset = NPT_RING_STATUS,
		.buffer_offset = NPT_RING_DATA,
		.buffer_size = size,
		.idle_ns = primary ? PRIMARY_IDLE_NS : THREAD_IDLE_NS,
		.monitor_us = HEARTBEAT_US,
		.workaround_offset = NPT_RING_WORKAROUND,
	};

	*ring = (struct ring){ .fd = fd, .id = id, .size = size, .memory = memory };
	if (primary)
		submit(fd, &create.hdr);
	else
		submit_sync(fd, &create.hdr);
	ring->replies = shmem_create(fd, REPLY_SIZE);
	ring_roundtrip(ring);
}

void ring_destroy(struct ring *ring)
{
	struct npt_ring_id destroy = { NPT_HEADER(NPT_RING_DESTROY, destroy), .id = ring->id };

	await_backlog(ring, 0);
	submit_sync(ring->fd, &destroy.hdr);
	shmem_free(&ring->memory);
	shmem_free(&ring->replies);
}
