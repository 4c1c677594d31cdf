/* SPDX-License-Identifier: GPL-2.0-only */
/* Contexts, and all that runs in one: jobs, command rings and events. */
#ifndef CONTEXT_H
#define CONTEXT_H

#include "image.h"
#include "resource.h"
#include "testdev.h"

/* wait.c: something that a job or a ring has stopped for. */
enum wait_kind {
	WAIT_NONE,
	WAIT_OTHER,	/* only its owner or "release" ends it */
	WAIT_GATE,
	WAIT_PRESENT,
};

struct wait {
	enum wait_kind kind;
	u32 gate;
	struct link link;
	struct timer timer;
	void (*ended)(struct wait *wait);	/* called from the main loop */
};

void wait_begin(struct wait *wait, enum wait_kind kind);
void wait_until(struct wait *wait, u64 due);
void wait_for_gate(struct wait *wait, u32 gate);
void wait_end(struct wait *wait);
/* Ends it without calling its owner. */
void wait_cancel(struct wait *wait);
void gates_set(u32 first, u32 last, bool open);
void waits_release(void);
/* Ends the oldest waits for "present", and returns how many. */
u64 waits_present(u64 count);

/* stream.c: the state of whatever runs a stream. */
struct runner {
	struct context *context;
	struct ring *ring;	/* NULL in a job */
	struct wait wait;
	struct list drawings;	/* half done */
};

enum step {
	STEP_DONE,	/* though the runner may have to wait now */
	STEP_AGAIN,	/* the command has to be tried again later */
	STEP_FAILED,
};

union stream_command {
	struct npt_header hdr;
	struct npt_ring_create ring_create;
	struct npt_ring_id ring;
	struct npt_seqno seqno;
	struct npt_stream stream;
	struct npt_export_blob export;
	struct npt_event event;
	struct npt_arm_fence arm;
	struct testdev_mark mark;
	struct testdev_expect expect;
	struct testdev_delay delay;
	struct testdev_gate gate;
	struct testdev_fail fail;
	struct testdev_use use;
	struct testdev_fill fill;
	struct testdev_copy copy;
	struct testdev_checksum checksum;
	struct testdev_create_texture texture;
	struct testdev_draw draw;
	struct testdev_signal signal;
	struct testdev_echo echo;
};

/* Takes the next command from @size bytes, of which only a command's worth is read. */
bool stream_parse(const struct runner *runner, const void *bytes, u64 size,
		  union stream_command *command);
/* What happens on arrival. Returns false if the command cannot run. */
bool stream_arrive(struct runner *runner, const union stream_command *command, int ring);
enum step stream_run(struct runner *runner, const union stream_command *command);
/* Completes what is half drawn, unless @abandon. */
void stream_finish(struct runner *runner, bool abandon);
/* A range of a resource's memory, or NULL. A size of 0 is set to reach the end. */
struct memory *stream_memory(u32 id, u32 offset, u64 *size);

/* job.c */
struct timeline {
	struct list jobs;
	u64 last_id;
	bool used;
};

struct job {
	struct link link;		/* on its timeline, or among the unfenced */
	struct timeline *timeline;	/* NULL if it is unfenced */
	struct request *request;	/* NULL once answered */
	struct runner runner;
	union command *command;
	u32 position, size;		/* in its stream */
	u64 first_mark, num_marks;
	struct wait hold;		/* for an event, or for a flush's turn */
	struct link event_link;
	struct arm *arm;
	struct flip *flip;
};

/* A ring's number, HOSTCTL_RINGLESS or HOSTCTL_UNFENCED. */
int request_ring(const struct request *request);
u32 job_create(struct request *request);
void job_start(struct request *request);
void job_discard(struct job *job);
/* Ends a dead context's jobs. Fences of its rings are answered, or else forgotten. */
void jobs_abort(struct context *context, bool answer);
void jobs_reset(void);
u32 cmd_submit_3d(struct request *request);

/* event.c */
struct event_ring {
	struct list arms;	/* without a fence */
	struct list fences;	/* without an ARM */
};

void event_register(struct context *context, u64 token);
bool event_release(struct context *context, u64 token);
bool event_arm(struct context *context, u64 token, u32 ring);
bool event_fire(struct context *context, u64 token, u64 delay_ns);
void event_pair_fence(struct context *context, struct job *job, u32 ring);
void event_drop_fence(struct job *job);
void events_destroy(struct context *context);

/* ring.c */
enum step ring_command(struct runner *runner, const union stream_command *command);
bool ring_reply(struct ring *ring, const void *reply, u32 size);
/* Makes rings that depend on the resource fatal. Returns whether there were any. */
bool rings_lose(struct context *context, u32 resource);
void rings_crash(struct context *context);
void rings_destroy(struct context *context);

/* context.c */
#define CONTEXT_NAME_BYTES	64

struct texture {
	struct image image;	/* its format is 0 in a plain buffer */
	struct memory *memory;
};

struct context {
	u32 id, capset;
	char name[CONTEXT_NAME_BYTES + 1];
	bool dead;		/* its worker */
	bool doomed;		/* the next stream ends the worker */
	u32 lost_resource;	/* that was taken from under a ring */
	u64 fences;
	struct map attachments, textures, exports, events;
	struct list rings, firings, unfenced;
	struct timeline timelines[NPT_NUM_RINGS];
	struct event_ring event_rings[NPT_NUM_RINGS - NPT_FIRST_EVENT_RING];
};

extern struct map contexts;

/* NULL, and a violation, if there is none. */
struct context *context_lookup(u32 id);
bool context_has(const struct context *context, u32 resource);
/* A blob belongs to the context that made it, even before CTX_ATTACH_RESOURCE. */
void context_adopt(struct context *context, struct resource *resource);
void context_add_texture(struct context *context, u64 id, const struct image *image, u64 size);
void context_export(struct context *context, u64 blob_id, struct texture *texture);
struct memory *context_claim(struct context *context, u64 blob_id, u64 size);
void context_crash(struct context *context);
void contexts_forget(struct resource *resource);
void contexts_reset(void);
u32 cmd_ctx_create(struct request *request);
u32 cmd_ctx_destroy(struct request *request);
u32 cmd_ctx_attach_resource(struct request *request);
u32 cmd_ctx_detach_resource(struct request *request);

#endif
