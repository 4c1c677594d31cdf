/* SPDX-License-Identifier: GPL-2.0-only */
/* The virtio-gpu device: commands in, replies out. */
#ifndef DEVICE_H
#define DEVICE_H

#include "report.h"
#include "settings.h"
#include "virtqueue.h"

#define RESP_OK		VIRTIO_GPU_RESP_OK_NODATA
#define RESP_INVALID	VIRTIO_GPU_RESP_ERR_INVALID_PARAMETER
#define RESP_NO_MEMORY	VIRTIO_GPU_RESP_ERR_OUT_OF_MEMORY
#define RESP_NO_RESOURCE VIRTIO_GPU_RESP_ERR_INVALID_RESOURCE_ID
#define RESP_NO_CONTEXT	VIRTIO_GPU_RESP_ERR_INVALID_CONTEXT_ID
#define RESP_NO_SCANOUT	VIRTIO_GPU_RESP_ERR_INVALID_SCANOUT_ID

/* How a command bears on what the guest must know about the device. */
enum effect {
	EFFECT_NONE,
	EFFECT_CREATES,
	EFFECT_CHANGES,
	EFFECT_ENDS,
};

struct command_type {
	u32 type;
	const char *name;
	u32 (*run)(struct request *request);	/* returns the response */
	u16 size;
	u16 resource_at;	/* offset of the resource's id, or 0 */
	enum effect effect;
	u64 features;		/* that it needs */
	u64 count;
};

/* Ends with an entry that has no name. */
extern struct command_type command_types[];

/* device.c */
void device_kicked(u64 count);
/* Does all that is due. */
void device_run(void);
void device_reset(void);
void device_read_config(void *config);
void device_write_config(const void *config);
/* Whether an earlier command about the object failed, so that later ones may too. */
bool resource_is_suspect(u32 id);
/* What blobs must be aligned to. */
u32 blob_alignment(void);

/* reply.c */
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
/* A zeroed reply, header included, for the caller to fill in. */
void *reply_create(struct request *request, size_t size);
/* These take the request over. */
void reply_send(struct request *request);
void reply_send_fence(struct request *request);
void reply_never(struct request *request);
void replies_poll_fences(void);
void replies_flush(void);
void replies_reset(void);

/* capset.c */
u32 capsets_count(void);
bool capset_makes_contexts(u32 id);
/* The planes of a listed pair; otherwise 0, and a violation. */
u32 extension_planes(const struct virtio_neptune_image *image);
u32 cmd_get_capset_info(struct request *request);
u32 cmd_get_capset(struct request *request);
u32 cmd_get_layout(struct request *request);

#endif
