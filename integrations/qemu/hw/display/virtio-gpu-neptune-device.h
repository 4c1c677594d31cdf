/*
 * Virtio GPU: what the extension's commands share
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VIRTIO_GPU_NEPTUNE_DEVICE_H
#define HW_VIRTIO_GPU_NEPTUNE_DEVICE_H

#include "qemu/error-report.h"
#include "qemu/iov.h"
#include "virtio-gpu-neptune-display.h"
#include "virtio-gpu-neptune-formats.h"
#include "virtio-gpu-neptune-pace.h"
#include "virtio-gpu-neptune-wait.h"

typedef struct VirtIOGPUNeptune {
    NeptuneDisplay display;
    /* NULL until the guest asks: the display has no GL context at realize. */
    NeptuneFormats *formats;
    /* No rate was known when the guest first asked. */
    bool on_demand;
    NeptunePace pace;
    NeptuneWaits waits;
} VirtIOGPUNeptune;

#define REFUSE(g, cmd, type, why) do {                                  \
        qemu_log_mask(LOG_GUEST_ERROR, "%s: %s\n", __func__, why);      \
        virtio_gpu_ctrl_response_nodata(g, cmd,                         \
                                        VIRTIO_GPU_RESP_ERR_##type);    \
    } while (0)

static inline VirtIOGPUNeptune *neptune(VirtIOGPU *g)
{
    return VIRTIO_GPU_GL(g)->neptune;
}

static inline uint32_t refresh_rate(VirtIOGPU *g, uint32_t scanout_id)
{
    return VIRTIO_GPU_GL(g)->neptune_refresh ?:
           g->parent_obj.req_state[scanout_id].refresh_rate;
}

static inline const NeptuneFormats *formats(VirtIOGPU *g)
{
    VirtIOGPUNeptune *n = neptune(g);

    if (!n->formats) {
        n->formats = neptune_formats_new();
        n->on_demand = !refresh_rate(g, 0);
        if (!n->formats->pairs->len) {
            warn_report("neptune-scanout has no effect: "
                        "the display cannot import linear dma-bufs");
        }
    }
    return n->formats;
}

/* For standard commands. One that is too short is left for virgl to refuse. */
static inline bool peek(struct virtio_gpu_ctrl_command *cmd, void *out,
                        size_t size)
{
    return iov_to_buf(cmd->elem.out_sg, cmd->elem.out_num, 0, out, size) ==
           size;
}

/* These, and the commands that return bool, say whether they have taken it. */
bool neptune_capset_command(VirtIOGPU *g, struct virtio_gpu_ctrl_command *cmd);
bool neptune_scanout_command(VirtIOGPU *g, struct virtio_gpu_ctrl_command *cmd);

#endif
