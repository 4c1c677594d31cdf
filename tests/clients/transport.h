/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The guest's half of Neptune's transport. It uses the virtgpu ioctls alone, with
 * the arguments that Neptune's Wine driver gives them.
 */
#ifndef TRANSPORT_H
#define TRANSPORT_H

#include "neptune_test.h"

struct shmem {
	struct bo bo;
	void *map;
};

struct ring {
	int fd;
	uint64_t id, seqno;
	uint32_t size, tail;
	struct shmem memory, replies;
};

struct bo host_blob_create(int fd, uint64_t id, uint32_t flags, uint32_t size);
struct shmem shmem_create(int fd, uint32_t size);
void shmem_free(const struct shmem *shmem);

/* Returns a sync file for a job with no commands. */
int submit_fence(int fd, uint32_t ring_idx);

/* Wine waits for the creation of a thread's ring, but not for that of the primary one. */
void ring_create(struct ring *ring, int fd, uint64_t id, uint32_t size, bool primary);
void ring_destroy(struct ring *ring);
void ring_await_idle(struct ring *ring);

/* Orders later commands in the ring behind the creation of all present blobs. */
void ring_roundtrip(struct ring *ring);

/* A command starts with its header. */
void ring_send(struct ring *ring, const struct npt_header *command);
/* Waits for the command to succeed. Returns the reply's value, where it has one. */
uint64_t ring_call(struct ring *ring, struct npt_header *command);

#endif
