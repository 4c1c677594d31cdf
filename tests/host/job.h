/* SPDX-License-Identifier: GPL-2.0-only */
/* Submits and fenced commands, from their arrival until they are answered. */
#ifndef JOB_H
#define JOB_H

#include "stream.h"

struct job {
	struct link link;		/* on its timeline, or among the unfenced */
	struct timeline *timeline;	/* NULL if it is unfenced */
	struct request *request;	/* NULL once answered */
	struct runner runner;
	union command *command;
	u64 fence_key;			/* its timeline, by context id and ring */
	u64 arrived_ns;
	u32 position, size;		/* in its stream */
	u64 first_mark, num_marks;
	struct wait hold;		/* for an event, a message or a flush's turn */
	struct event_fence event;
	struct flip *flip;
};

/* A ring's number, HOSTCTL_RINGLESS or HOSTCTL_UNFENCED. */
int request_ring(const struct request *request);
bool job_is_overtaken(const struct request *request);
u32 job_create(struct request *request);
void job_start(struct request *request);
void job_discard(struct job *job);
/* Whether a fenced job of the context has been here for so long that a driver may give it up. */
bool jobs_are_overdue(const struct context *context);
/* Ends a dead context's jobs. Fences of its rings are answered, or else forgotten. */
void jobs_abort(struct context *context, bool answer);
/* Ends its worker: its rings turn fatal, and its fences retire. */
void jobs_crash(struct context *context);
/* Answers a cross-domain context's poll, if one is waiting. */
bool jobs_send_message(struct context *context);
void jobs_reset(void);
u32 cmd_submit_3d(struct request *request);
u32 cmd_resource_flush(struct request *request);

#endif
