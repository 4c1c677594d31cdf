/* SPDX-License-Identifier: GPL-2.0-only */
/* Copies between a classic resource and its backing. */
#ifndef TRANSFER_H
#define TRANSFER_H

#include "virtqueue.h"

u32 cmd_transfer_to_host_2d(struct request *request);
u32 cmd_transfer_to_host_3d(struct request *request);
u32 cmd_transfer_from_host_3d(struct request *request);

#endif
