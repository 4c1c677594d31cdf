/*
 * Virtio GPU: the Neptune scanout extension
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VIRTIO_GPU_NEPTUNE_H
#define HW_VIRTIO_GPU_NEPTUNE_H

#include "hw/virtio/virtio-gpu.h"

/* The extension gets this from the device: a zeroed resource of virgl's kind. */
struct virtio_gpu_simple_resource *virtio_gpu_virgl_alloc_resource(void);

/* None of these does anything unless the property neptune-scanout is set. */

bool virtio_gpu_neptune_realize(VirtIOGPU *g, Error **errp);
void virtio_gpu_neptune_unrealize(VirtIOGPU *g);
void virtio_gpu_neptune_reset(VirtIOGPU *g);

/* Returns false if the command is left to the caller. */
bool virtio_gpu_neptune_process_cmd(VirtIOGPU *g,
                                    struct virtio_gpu_ctrl_command *cmd);

/* The renderer is done with the command, and @cmd->error is its result. */
void virtio_gpu_neptune_answered(VirtIOGPU *g,
                                 struct virtio_gpu_ctrl_command *cmd);

/* A console has finished drawing. */
void virtio_gpu_neptune_drawn(VirtIOGPU *g);

/* Reads the image that @s->cursor names. Returns false to leave that undone. */
bool virtio_gpu_neptune_update_cursor(VirtIOGPU *g,
                                      struct virtio_gpu_scanout *s);

/* The resource is about to be destroyed. */
void virtio_gpu_neptune_forget(VirtIOGPU *g, uint32_t resource_id);

/* The resource is about to lose its guest pages. */
void virtio_gpu_neptune_detach(VirtIOGPU *g, uint32_t resource_id);

#endif
