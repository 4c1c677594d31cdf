/* SPDX-License-Identifier: GPL-2.0-only */
/* Commands that begin or end a context or an attachment, or end a resource. */
#ifndef LIFETIME_H
#define LIFETIME_H

#include "virtqueue.h"

void contexts_reset(void);
u32 cmd_ctx_create(struct request *request);
u32 cmd_ctx_destroy(struct request *request);
u32 cmd_ctx_attach_resource(struct request *request);
u32 cmd_ctx_detach_resource(struct request *request);
u32 cmd_resource_unref(struct request *request);

#endif
