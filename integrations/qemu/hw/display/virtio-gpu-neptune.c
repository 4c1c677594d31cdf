/*
 * Virtio GPU: the Neptune scanout extension
 *
 * One capset and eight commands, with which a guest learns what the display can
 * import, has such images allocated, shows a blob with its fourcc, its modifier
 * and all of its planes, adds an overlay and gamma, has it wait for a fence, and
 * learns when a frame was shown.
 * Documentation/wire-extension.rst of the Neptune DRM driver specifies them.
 *
 * Nothing is byte-swapped, since virgl needs a little-endian host. There is no
 * state to migrate, since virgl blocks migration.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qapi/error.h"
#include "virtio-gpu-neptune.h"
#include "virtio-gpu-neptune-device.h"

bool virtio_gpu_neptune_process_cmd(VirtIOGPU *g,
                                    struct virtio_gpu_ctrl_command *cmd)
{
    if (!neptune(g)) {
        return false;
    }

    if (neptune_waits_take(&neptune(g)->waits, cmd)) {
        return true;
    }

    if (neptune_pace_stalls(&neptune(g)->pace, &neptune(g)->display, cmd)) {
        /* Only a command without a fence can be suspended. */
        cmd->cmd_hdr.flags = 0;
        return true;
    }

    return neptune_scanout_command(g, cmd) || neptune_capset_command(g, cmd);
}

void virtio_gpu_neptune_forget(VirtIOGPU *g, uint32_t resource_id)
{
    struct virtio_gpu_simple_resource *res;

    if (!neptune(g)) {
        return;
    }

    neptune_display_forget(&neptune(g)->display, resource_id);
    res = virtio_gpu_find_resource(g, resource_id);
    if (res) {
        /* The renderer hands this array back, and the caller frees it. */
        res->iov = NULL;
        res->iov_cnt = 0;
    }
}

/* A texture's picture is not in its pages, so it stays on the screen. */
void virtio_gpu_neptune_detach(VirtIOGPU *g, uint32_t resource_id)
{
    struct virtio_gpu_simple_resource *res =
        virtio_gpu_find_resource(g, resource_id);

    if (res && res->blob_size) {
        virtio_gpu_neptune_forget(g, resource_id);
    }
}

void virtio_gpu_neptune_drawn(VirtIOGPU *g)
{
    if (neptune(g)) {
        neptune_pace_drawn(&neptune(g)->pace, &neptune(g)->display);
    }
}

void virtio_gpu_neptune_answered(VirtIOGPU *g,
                                 struct virtio_gpu_ctrl_command *cmd)
{
    if (neptune(g)) {
        neptune_waits_fence_ended(&neptune(g)->waits, cmd);
    }
}

void virtio_gpu_neptune_reset(VirtIOGPU *g)
{
    if (neptune(g)) {
        neptune_waits_reset(&neptune(g)->waits);
        neptune_pace_reset(&neptune(g)->pace);
        neptune_display_reset(&neptune(g)->display);
    }
}

bool virtio_gpu_neptune_realize(VirtIOGPU *g, Error **errp)
{
    VirtIOGPUGL *gl = VIRTIO_GPU_GL(g);
    VirtIOGPUBase *b = VIRTIO_GPU_BASE(g);

    if (!gl->neptune_scanout) {
        return true;
    }
    if (!virtio_gpu_blob_enabled(b->conf)) {
        error_setg(errp, "neptune-scanout requires blob=true");
        return false;
    }
    if (!virtio_gpu_have_udmabuf()) {
        error_setg(errp, "neptune-scanout requires /dev/udmabuf, "
                   "and guest memory from memory-backend-memfd");
        return false;
    }

    gl->neptune = g_new0(VirtIOGPUNeptune, 1);
    neptune_display_init(&gl->neptune->display, g);
    neptune_waits_init(&gl->neptune->waits, g);
    b->watches_consoles = true;
    /* The capset comes after the renderer's. */
    b->virtio_config.num_capsets++;
    return true;
}

void virtio_gpu_neptune_unrealize(VirtIOGPU *g)
{
    VirtIOGPUGL *gl = VIRTIO_GPU_GL(g);

    if (gl->neptune) {
        neptune_waits_destroy(&gl->neptune->waits);
        neptune_pace_reset(&gl->neptune->pace);
        neptune_display_destroy(&gl->neptune->display);
        g_clear_pointer(&gl->neptune->formats, neptune_formats_free);
        g_clear_pointer(&gl->neptune, g_free);
    }
}
