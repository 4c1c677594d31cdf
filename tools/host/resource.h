/* SPDX-License-Identifier: GPL-2.0-only */
/* Resources: classic images with their backing, and blobs. */
#ifndef RESOURCE_H
#define RESOURCE_H

#include "device.h"

/* Nothing larger is allocated. */
#define MAX_RESOURCE_BYTES	(4ull << 30)

struct resource {
	u32 id;
	u64 serial;		/* never used twice */
	u32 blob_mem, blob_flags;
	/* A classic resource is the first level of a linear image. */
	u32 format, width, height, layers, cpp;
	bool is_3d;
	struct memory *memory;	/* NULL for a guest blob whose pages were detached */
	struct memory *backing;
	bool mapped;
	struct list attachments;
};

struct resource *resource_find(u32 id);
/* NULL, and a violation, if there is none. */
struct resource *resource_lookup(u32 id, enum rule rule);
void resources_reset(void);

u32 cmd_resource_create_2d(struct request *request);
u32 cmd_resource_create_3d(struct request *request);
u32 cmd_resource_create_blob(struct request *request);
u32 cmd_resource_unref(struct request *request);
u32 cmd_resource_attach_backing(struct request *request);
u32 cmd_resource_detach_backing(struct request *request);
u32 cmd_resource_assign_uuid(struct request *request);
u32 cmd_resource_map_blob(struct request *request);
u32 cmd_resource_unmap_blob(struct request *request);
u32 cmd_transfer_to_host_2d(struct request *request);
u32 cmd_transfer_to_host_3d(struct request *request);
u32 cmd_transfer_from_host_3d(struct request *request);

#endif
