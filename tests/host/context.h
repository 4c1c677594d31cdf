/* SPDX-License-Identifier: GPL-2.0-only */
/* Contexts, with their attachments and textures. */
#ifndef CONTEXT_H
#define CONTEXT_H

#include "event.h"
#include "format.h"
#include "resource.h"
#include "testdev.h"

#define CONTEXT_NAME_BYTES	64

struct timeline {
	struct list jobs;
	u64 last_id;
	bool used;
};

struct attachment {
	struct link link;	/* in the resource's list */
	struct context *context;
	bool implicit;
};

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
	struct map attachments, textures, exports;
	struct list rings, unfenced;
	struct timeline timelines[NPT_NUM_RINGS];
	struct events events;
};

extern struct map contexts;

/* NULL, and a violation, if there is none. */
struct context *context_lookup(u32 id);
bool context_has(const struct context *context, u32 resource);
struct attachment *context_attach(struct context *context, struct resource *resource);
void context_detach(struct attachment *attachment, u32 resource);
/* A blob belongs to the context that made it, even before CTX_ATTACH_RESOURCE. */
void context_adopt(struct context *context, struct resource *resource);
void context_add_texture(struct context *context, u64 id, const struct image *image, u64 size);
void context_export(struct context *context, u64 blob_id, struct texture *texture);
struct memory *context_claim(struct context *context, u64 blob_id, u64 size);
/* Its jobs and rings must be gone. */
void context_free(struct context *context);

#endif
