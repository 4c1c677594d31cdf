/* SPDX-License-Identifier: GPL-2.0-only */
/* Blob resources, and their places in the window. */
#ifndef BLOB_H
#define BLOB_H

#include "virtqueue.h"

/* What blobs must be aligned to. */
u32 blob_alignment(void);
u32 cmd_resource_create_blob(struct request *request);
u32 cmd_create_image(struct request *request);
u32 cmd_resource_map_blob(struct request *request);
u32 cmd_resource_unmap_blob(struct request *request);

#endif
