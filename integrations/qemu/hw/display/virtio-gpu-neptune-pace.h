/*
 * Virtio GPU: what has to wait while a display draws
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VIRTIO_GPU_NEPTUNE_PACE_H
#define HW_VIRTIO_GPU_NEPTUNE_PACE_H

#include "virtio-gpu-neptune-display.h"

/*
 * Answers @cmd, or returns false if a fence of the renderer's is to do that.
 * Here and below, @scanouts has a bit for each.
 */
typedef bool NeptuneAnswer(VirtIOGPU *g, struct virtio_gpu_ctrl_command *cmd,
                           uint32_t scanouts);

/* A zeroed one is ready for use. */
typedef struct NeptunePace {
    /*
     * The guest has sent PRESENT. It then leaves a buffer alone until it has
     * the answer, and takes no fence's answer for another's.
     */
    bool guest_waits;
    /* Commands that have been carried out, but not answered. */
    GQueue held;
} NeptunePace;

/* Whether @cmd, and so all that follow it, must wait for a console. */
bool neptune_pace_stalls(const NeptunePace *pace, NeptuneDisplay *display,
                         struct virtio_gpu_ctrl_command *cmd);

/* Has the command at the head of the queue answered once @scanouts are drawn. */
void neptune_pace_answer(NeptunePace *pace, NeptuneDisplay *display,
                         struct virtio_gpu_ctrl_command *cmd, uint32_t scanouts,
                         NeptuneAnswer *answer);

/* A console has finished drawing. */
void neptune_pace_drawn(NeptunePace *pace, NeptuneDisplay *display);

void neptune_pace_reset(NeptunePace *pace);

#endif
