/* SPDX-License-Identifier: GPL-2.0-only */
/* The commands of a stream, as testdev.h defines them. */
#ifndef STREAM_H
#define STREAM_H

#include "context.h"

/* The state of whatever runs a stream. */
struct runner {
	struct context *context;
	struct ring *ring;	/* NULL in a job */
	struct wait wait;
	struct list drawings;	/* half done */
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
/* Whether it is one of those that ring.c carries out. */
bool stream_is_ring_command(const union stream_command *command);
/* Runs any other. Returns false after a failure. */
bool stream_run(struct runner *runner, const union stream_command *command, u64 *value);
/* Completes what is half drawn, unless @abandon. */
void stream_finish(struct runner *runner, bool abandon);
/* A range of a resource's memory, or NULL. A size of 0 is set to reach the end. */
struct memory *stream_memory(u32 id, u32 offset, u64 *size);

#endif
