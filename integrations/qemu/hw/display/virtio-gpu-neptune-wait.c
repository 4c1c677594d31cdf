/*
 * Virtio GPU: commands that wait for the device's own fences
 *
 * The renderer takes no in-fences, so the commands of a WAIT are put aside, and
 * go back into the queue when its fences have ended. The guest can always wait
 * by itself. So wherever going on would not be simple, they are dropped.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qemu/iov.h"
#include "qemu/main-loop.h"
#include "qemu/timer.h"
#include "standard-headers/linux/virtio_neptune.h"
#include "trace.h"
#include "virtio-gpu-neptune-wait.h"

#define RING_FENCE (VIRTIO_GPU_FLAG_FENCE | VIRTIO_GPU_FLAG_INFO_RING_IDX)

struct NeptuneWait {
    QTAILQ_ENTRY(NeptuneWait) next;
    struct virtio_gpu_ctrl_command *cmd;
    /* Its fences are those that have yet to end. */
    struct virtio_neptune_wait request;
    QTAILQ_HEAD(, virtio_gpu_ctrl_command) held;
    int64_t deadline_ms;
    uint32_t error;
};

static bool same_fence(const struct virtio_gpu_ctrl_hdr *a,
                       const struct virtio_gpu_ctrl_hdr *b)
{
    return (a->flags & VIRTIO_GPU_FLAG_FENCE) && a->flags == b->flags &&
           a->fence_id == b->fence_id && a->ctx_id == b->ctx_id &&
           a->ring_idx == b->ring_idx;
}

/* Only an earlier command can be found, so waits cannot form a cycle. */
static bool is_pending(NeptuneWaits *waits,
                       const struct virtio_gpu_ctrl_hdr *fence)
{
    struct virtio_gpu_ctrl_command *cmd;
    NeptuneWait *wait;

    QTAILQ_FOREACH(cmd, &waits->gpu->fenceq, next) {
        if (same_fence(&cmd->cmd_hdr, fence)) {
            return true;
        }
    }
    QTAILQ_FOREACH(wait, &waits->list, next) {
        QTAILQ_FOREACH(cmd, &wait->held, next) {
            if (same_fence(&cmd->cmd_hdr, fence)) {
                return true;
            }
        }
    }
    return false;
}

static uint32_t check_request(NeptuneWaits *waits,
                              const struct virtio_neptune_wait *request)
{
    if (request->hdr.flags || !request->num_fences ||
        request->num_fences > ARRAY_SIZE(request->fences)) {
        return VIRTIO_GPU_RESP_ERR_INVALID_PARAMETER;
    }
    for (int i = 0; i < request->num_fences; i++) {
        if (!is_pending(waits, &request->fences[i])) {
            return VIRTIO_NEPTUNE_RESP_ERR_NO_FENCE;
        }
    }
    return 0;
}

void neptune_waits_fence_ended(NeptuneWaits *waits,
                               const struct virtio_gpu_ctrl_command *cmd)
{
    NeptuneWait *wait;

    QTAILQ_FOREACH(wait, &waits->list, next) {
        struct virtio_neptune_wait *request = &wait->request;

        for (int i = request->num_fences - 1; i >= 0; i--) {
            if (same_fence(&cmd->cmd_hdr, &request->fences[i])) {
                request->fences[i] = request->fences[--request->num_fences];
                if (cmd->error) {
                    wait->error = VIRTIO_NEPTUNE_RESP_ERR_FENCE_FAILED;
                }
                /* The caller is walking the list of fences. */
                qemu_bh_schedule(waits->bh);
            }
        }
    }
}

static void drop(NeptuneWaits *waits, struct virtio_gpu_ctrl_command *cmd)
{
    cmd->error = VIRTIO_NEPTUNE_RESP_ERR_DROPPED;
    virtio_gpu_ctrl_response_nodata(waits->gpu, cmd, cmd->error);
    neptune_waits_fence_ended(waits, cmd);
}

/* A fence without a ring ends all such that have lower ids, done or not. */
static bool would_end_early(VirtIOGPU *g, const struct virtio_gpu_ctrl_hdr *hdr)
{
    struct virtio_gpu_ctrl_command *cmd;

    QTAILQ_FOREACH(cmd, &g->fenceq, next) {
        if ((cmd->cmd_hdr.flags & RING_FENCE) == VIRTIO_GPU_FLAG_FENCE &&
            cmd->cmd_hdr.fence_id > hdr->fence_id) {
            return (hdr->flags & RING_FENCE) == VIRTIO_GPU_FLAG_FENCE;
        }
    }
    return false;
}

/* Nothing may come between its commands, nor take them for its own. */
static bool can_go_on(NeptuneWaits *waits, NeptuneWait *wait)
{
    struct virtio_gpu_ctrl_command *cmd;

    QTAILQ_FOREACH(cmd, &wait->held, next) {
        /* The extension answers a blob's flush without the renderer. */
        if (cmd->cmd_hdr.type != VIRTIO_GPU_CMD_RESOURCE_FLUSH &&
            would_end_early(waits->gpu, &cmd->cmd_hdr)) {
            return false;
        }
    }
    return !waits->to_come && QTAILQ_EMPTY(&waits->gpu->cmdq);
}

static void end_wait(NeptuneWaits *waits, NeptuneWait *wait)
{
    struct virtio_gpu_ctrl_command *cmd;
    VirtIOGPU *g = waits->gpu;

    if (!wait->error && (wait->request.num_fences || !can_go_on(waits, wait))) {
        wait->error = VIRTIO_NEPTUNE_RESP_ERR_DROPPED;
    }

    QTAILQ_REMOVE(&waits->list, wait, next);
    if (waits->newest == wait) {
        waits->newest = NULL;
    }
    trace_virtio_gpu_neptune_wait_ended(wait->error);
    virtio_gpu_ctrl_response_nodata(g, wait->cmd,
                                    wait->error ?: VIRTIO_GPU_RESP_OK_NODATA);
    while ((cmd = QTAILQ_FIRST(&wait->held))) {
        QTAILQ_REMOVE(&wait->held, cmd, next);
        if (wait->error) {
            drop(waits, cmd);
            g_free(cmd);
        } else {
            QTAILQ_INSERT_TAIL(&g->cmdq, cmd, next);
        }
    }
    g_free(wait->cmd);
    g_free(wait);

    virtio_gpu_process_cmdq(g);
    virtio_gpu_virgl_fence_poll(g);
}

/* Ends the oldest wait that is over. That can change the list, so it is one a turn. */
static void run_waits(void *opaque)
{
    int64_t now = qemu_clock_get_ms(QEMU_CLOCK_VIRTUAL);
    NeptuneWaits *waits = opaque;
    NeptuneWait *wait;

    QTAILQ_FOREACH(wait, &waits->list, next) {
        if (wait->error || !wait->request.num_fences ||
            now >= wait->deadline_ms) {
            qemu_bh_schedule(waits->bh);
            end_wait(waits, wait);
            return;
        }
    }
    if (!QTAILQ_EMPTY(&waits->list)) {
        timer_mod(waits->timer, QTAILQ_FIRST(&waits->list)->deadline_ms);
    }
}

static void begin_wait(NeptuneWaits *waits, struct virtio_gpu_ctrl_command *cmd)
{
    NeptuneWait *wait = g_new0(NeptuneWait, 1);
    struct virtio_neptune_wait *request = &wait->request;

    if (iov_to_buf(cmd->elem.out_sg, cmd->elem.out_num, 0, request,
                   sizeof(*request)) != sizeof(*request)) {
        request->num_fences = 0;
    }
    trace_virtio_gpu_cmd_neptune_wait(request->num_commands, request->num_fences,
                                      request->fences[0].fence_id);

    wait->cmd = cmd;
    wait->deadline_ms = qemu_clock_get_ms(QEMU_CLOCK_VIRTUAL) + waits->limit_ms;
    wait->error = check_request(waits, request);
    if (wait->error) {
        request->num_fences = 0;
    }
    QTAILQ_INIT(&wait->held);
    QTAILQ_INSERT_TAIL(&waits->list, wait, next);
    waits->newest = wait;
    waits->to_come = request->num_commands;
    qemu_bh_schedule(waits->bh);
}

bool neptune_waits_take(NeptuneWaits *waits,
                        struct virtio_gpu_ctrl_command *cmd)
{
    if (!waits->to_come && cmd->cmd_hdr.type != VIRTIO_NEPTUNE_CMD_WAIT) {
        return false;
    }

    if (!waits->to_come) {
        QTAILQ_REMOVE(&waits->gpu->cmdq, cmd, next);
        begin_wait(waits, cmd);
        return true;
    }

    waits->to_come--;
    if (waits->newest) {
        QTAILQ_REMOVE(&waits->gpu->cmdq, cmd, next);
        QTAILQ_INSERT_TAIL(&waits->newest->held, cmd, next);
    } else {
        drop(waits, cmd);
    }
    return true;
}

static void forget(struct virtio_gpu_ctrl_command *cmd)
{
    virtqueue_detach_element(cmd->vq, &cmd->elem, 0);
    g_free(cmd);
}

void neptune_waits_reset(NeptuneWaits *waits)
{
    struct virtio_gpu_ctrl_command *cmd, *next_cmd;
    NeptuneWait *wait, *next_wait;

    QTAILQ_FOREACH_SAFE(wait, &waits->list, next, next_wait) {
        QTAILQ_FOREACH_SAFE(cmd, &wait->held, next, next_cmd) {
            forget(cmd);
        }
        forget(wait->cmd);
        g_free(wait);
    }
    QTAILQ_INIT(&waits->list);
    waits->newest = NULL;
    waits->to_come = 0;
}

void neptune_waits_init(NeptuneWaits *waits, VirtIOGPU *g)
{
    waits->gpu = g;
    waits->limit_ms = VIRTIO_GPU_GL(g)->neptune_wait_ms ?: VIRTIO_NEPTUNE_WAIT_MS;
    QTAILQ_INIT(&waits->list);
    waits->bh = virtio_bh_io_new_guarded(DEVICE(g), run_waits, waits);
    waits->timer = timer_new_ms(QEMU_CLOCK_VIRTUAL, run_waits, waits);
}

void neptune_waits_destroy(NeptuneWaits *waits)
{
    neptune_waits_reset(waits);
    qemu_bh_delete(waits->bh);
    timer_free(waits->timer);
}
