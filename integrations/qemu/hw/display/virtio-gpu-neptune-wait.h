/*
 * Virtio GPU: commands that wait for the device's own fences
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VIRTIO_GPU_NEPTUNE_WAIT_H
#define HW_VIRTIO_GPU_NEPTUNE_WAIT_H

#include "hw/virtio/virtio-gpu.h"

typedef struct NeptuneWait NeptuneWait;

typedef struct NeptuneWaits {
    VirtIOGPU *gpu;
    uint32_t limit_ms;
    QTAILQ_HEAD(, NeptuneWait) list;
    /* The last WAIT, unless it is over, and how many more commands are its. */
    NeptuneWait *newest;
    uint32_t to_come;
    QEMUBH *bh;
    QEMUTimer *timer;
} NeptuneWaits;

void neptune_waits_init(NeptuneWaits *waits, VirtIOGPU *g);
void neptune_waits_destroy(NeptuneWaits *waits);
void neptune_waits_reset(NeptuneWaits *waits);

/* Takes the command at the head of the queue if it is a WAIT, or has to wait. */
bool neptune_waits_take(NeptuneWaits *waits,
                        struct virtio_gpu_ctrl_command *cmd);

/* The command's fence, if it has one, has ended. */
void neptune_waits_fence_ended(NeptuneWaits *waits,
                               const struct virtio_gpu_ctrl_command *cmd);

#endif
