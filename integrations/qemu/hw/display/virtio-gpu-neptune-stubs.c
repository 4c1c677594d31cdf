/*
 * Virtio GPU: the Neptune scanout extension, for builds without dma-bufs
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qapi/error.h"
#include "virtio-gpu-neptune.h"

bool virtio_gpu_neptune_realize(VirtIOGPU *g, Error **errp)
{
    if (VIRTIO_GPU_GL(g)->neptune_scanout) {
        error_setg(errp, "neptune-scanout requires GBM and virglrenderer 1.0");
        return false;
    }
    return true;
}

void virtio_gpu_neptune_unrealize(VirtIOGPU *g)
{
}

void virtio_gpu_neptune_reset(VirtIOGPU *g)
{
}

bool virtio_gpu_neptune_process_cmd(VirtIOGPU *g,
                                    struct virtio_gpu_ctrl_command *cmd)
{
    return false;
}

void virtio_gpu_neptune_answered(VirtIOGPU *g,
                                 struct virtio_gpu_ctrl_command *cmd)
{
}

void virtio_gpu_neptune_drawn(VirtIOGPU *g)
{
}

bool virtio_gpu_neptune_update_cursor(VirtIOGPU *g,
                                      struct virtio_gpu_scanout *s)
{
    return false;
}

void virtio_gpu_neptune_forget(VirtIOGPU *g, uint32_t resource_id)
{
}

void virtio_gpu_neptune_detach(VirtIOGPU *g, uint32_t resource_id)
{
}
