/* SPDX-License-Identifier: GPL-2.0-only */
/* The table of resources, and classic images with their backing. */
#ifndef RESOURCE_H
#define RESOURCE_H

#include "report.h"
#include "virtqueue.h"

/* Nothing larger is allocated. */
#define MAX_RESOURCE_BYTES	(4ull << 30)

struct resource {
	u32 id;
	u64 serial;		/* never used twice */
	u32 blob_mem, blob_flags;
	/* A classic resource is the first level of a linear image. */
	u32 format, width, height, layers, cpp;
	bool is_3d;
	bool kept;		/* across a reset */
	struct memory *memory;	/* NULL for a guest blob whose pages were detached */
	struct memory *backing;
	bool mapped;
	bool was_mapped;
	bool hollow;		/* the guest was told that it is mapped, and it is not */
	struct list attachments;
};

/* Ids about which a command has failed, so that later ones may too. */
extern struct map suspect_resources;

bool resource_is_suspect(u32 id);
struct resource *resource_find(u32 id);
/* NULL, and a violation, if there is none. */
struct resource *resource_lookup(u32 id, enum rule rule);
bool resource_id_is_free(u32 id);
struct resource *resource_add(const struct resource *model);
void resource_remove(struct resource *resource);
/* With @keep, all but host blobs stay, and the guest is not to blame for reusing their ids. */
void resources_reset(bool keep);
/* The guest pages listed behind a command of @size bytes, or NULL. */
struct memory *resource_take_pages(const struct request *request, size_t size, u32 count);

u32 cmd_resource_create_2d(struct request *request);
u32 cmd_resource_create_3d(struct request *request);
u32 cmd_resource_attach_backing(struct request *request);
u32 cmd_resource_detach_backing(struct request *request);
u32 cmd_resource_assign_uuid(struct request *request);

#endif
