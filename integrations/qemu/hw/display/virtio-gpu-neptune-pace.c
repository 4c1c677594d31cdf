/*
 * Virtio GPU: what has to wait while a display draws
 *
 * A viewer in another process reads a scanout's buffer in its own time. QEMU
 * keeps that buffer as it is by running no command meanwhile, which starves
 * every other client. A guest that waits for PRESENT needs no such care: only
 * its answers are held back. Commands still run in the order in which they came.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qemu/iov.h"
#include "virtio-gpu-neptune-pace.h"

typedef struct HeldCommand {
    struct virtio_gpu_ctrl_command *cmd;
    uint32_t scanouts;
    NeptuneAnswer *answer;
} HeldCommand;

static uint32_t busy_scanouts(NeptuneDisplay *display)
{
    VirtIOGPUBase *b = &display->gpu->parent_obj;
    uint32_t busy = 0;

    for (int i = 0; i < b->conf.max_outputs; i++) {
        busy |= qemu_console_is_gl_blocked(b->scanout[i].con) << i;
    }
    return busy;
}

/* Whether @cmd would give that scanout's console something new. */
static bool touches(const NeptuneScanout *scanout, uint32_t scanout_id,
                    struct virtio_gpu_ctrl_command *cmd)
{
    union {
        struct virtio_gpu_set_scanout set;
        struct virtio_gpu_resource_flush flush;
        struct virtio_gpu_resource_unref unref;
        struct virtio_neptune_present present;
    } c = {};

    iov_to_buf(cmd->elem.out_sg, cmd->elem.out_num, 0, &c, sizeof(c));

    /* The commands of each group start alike. */
    switch (cmd->cmd_hdr.type) {
    case VIRTIO_GPU_CMD_SET_SCANOUT:
    case VIRTIO_GPU_CMD_SET_SCANOUT_BLOB:
    case VIRTIO_NEPTUNE_CMD_SET_SCANOUT:
        return c.set.scanout_id == scanout_id;
    case VIRTIO_GPU_CMD_RESOURCE_UNREF:
    case VIRTIO_GPU_CMD_RESOURCE_DETACH_BACKING:
        return c.unref.resource_id == scanout->primary.resource_id &&
               neptune_source_is_blob(&scanout->primary);
    case VIRTIO_GPU_CMD_RESOURCE_FLUSH:
        return c.flush.resource_id == scanout->primary.resource_id;
    case VIRTIO_NEPTUNE_CMD_PRESENT:
        return c.present.scanout_id == scanout_id && scanout->changed;
    default:
        return false;
    }
}

bool neptune_pace_stalls(const NeptunePace *pace, NeptuneDisplay *display,
                         struct virtio_gpu_ctrl_command *cmd)
{
    for (uint32_t busy = busy_scanouts(display); busy; busy &= busy - 1) {
        int i = ctz32(busy);

        if (!pace->guest_waits || touches(&display->scanouts[i], i, cmd)) {
            return true;
        }
    }
    return false;
}

void neptune_pace_answer(NeptunePace *pace, NeptuneDisplay *display,
                         struct virtio_gpu_ctrl_command *cmd, uint32_t scanouts,
                         NeptuneAnswer *answer)
{
    HeldCommand held = { cmd, scanouts, answer };

    if (scanouts & busy_scanouts(display)) {
        QTAILQ_REMOVE(&display->gpu->cmdq, cmd, next);
        g_queue_push_tail(&pace->held, g_memdup2(&held, sizeof(held)));
    } else {
        answer(display->gpu, cmd, scanouts);
    }
}

void neptune_pace_drawn(NeptunePace *pace, NeptuneDisplay *display)
{
    uint32_t busy = busy_scanouts(display);
    VirtIOGPU *g = display->gpu;

    for (guint left = pace->held.length; left; left--) {
        HeldCommand *held = g_queue_pop_head(&pace->held);

        if (held->scanouts & busy) {
            g_queue_push_tail(&pace->held, held);
            continue;
        }

        if (held->answer(g, held->cmd, held->scanouts)) {
            g_free(held->cmd);
        } else {
            QTAILQ_INSERT_TAIL(&g->fenceq, held->cmd, next);
            g->inflight++;
        }
        g_free(held);
    }
}

void neptune_pace_reset(NeptunePace *pace)
{
    HeldCommand *held;

    while ((held = g_queue_pop_head(&pace->held))) {
        virtqueue_detach_element(held->cmd->vq, &held->cmd->elem, 0);
        g_free(held->cmd);
        g_free(held);
    }
    pace->guest_waits = false;
}
