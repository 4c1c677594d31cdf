/* SPDX-License-Identifier: GPL-2.0-only */
/* The way of a reply back to the guest, and what can go wrong on it. */
#ifndef REPLY_H
#define REPLY_H

#include "virtqueue.h"

#define RESP_OK		VIRTIO_GPU_RESP_OK_NODATA
#define RESP_INVALID	VIRTIO_GPU_RESP_ERR_INVALID_PARAMETER
#define RESP_NO_MEMORY	VIRTIO_GPU_RESP_ERR_OUT_OF_MEMORY
#define RESP_NO_RESOURCE VIRTIO_GPU_RESP_ERR_INVALID_RESOURCE_ID
#define RESP_NO_CONTEXT	VIRTIO_GPU_RESP_ERR_INVALID_CONTEXT_ID
#define RESP_NO_SCANOUT	VIRTIO_GPU_RESP_ERR_INVALID_SCANOUT_ID

/* The extension's answers lie between the standard errors and its own. */
static inline bool is_error(u32 response)
{
	return response >= VIRTIO_NEPTUNE_RESP_ERR_NO_FENCE ||
	       (response >= VIRTIO_GPU_RESP_ERR_UNSPEC && response < VIRTIO_NEPTUNE_RESP_OK_LAYOUT);
}

enum lie {
	LIE_NONE, LIE_EMPTY, LIE_SHORT, LIE_HEADER, LIE_LONG, LIE_UNKNOWN, LIE_FENCE, LIE_NOISE,
};

#define ANY_TYPE	0

/* Applies to the next @count commands of a type. */
struct trap {
	u32 type;
	u64 count;
	u32 value;
};

#define MAX_TRAPS	8

struct faults {
	bool stalled;
	struct trap refusals[MAX_TRAPS], lies[MAX_TRAPS];
	u64 fuzz_state, fuzz_percent;
	u64 reorder, drop_interrupts;
};

extern struct faults faults;

bool trap_set(struct trap *traps, u32 type, u64 count, u32 value);
/* Picks a new request's faults. Returns the response to refuse it with, or 0. */
u32 faults_choose(struct request *request);
/* Unless @ms is 0, the stall ends by itself. */
void faults_stall(bool stalled, u64 ms);
void faults_bad_used_id(void);
/* A violation after which the device answers nothing until a reset. */
u32 faults_die(const char *why);
/* A zeroed reply, header included, for the caller to fill in. */
void *reply_create(struct request *request, size_t size);
/* These take the request over. */
void reply_send(struct request *request);
void reply_send_fence(struct request *request);
void reply_never(struct request *request);
void replies_poll_fences(void);
void replies_flush(void);
void replies_reset(void);

#endif
