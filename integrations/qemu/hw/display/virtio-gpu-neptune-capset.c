/*
 * Virtio GPU: the commands that tell of layouts, and allocate images in them
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "standard-headers/drm/drm_fourcc.h"
#include "trace.h"
#include "virtio-gpu-neptune.h"
#include "virtio-gpu-neptune-device.h"
#include "virtio-gpu-neptune-paint.h"

#include <virglrenderer.h>

#define CAPSET_FLAGS (VIRTIO_NEPTUNE_F_CRC | VIRTIO_NEPTUNE_F_PRESENT | \
                      VIRTIO_NEPTUNE_F_GAMMA | VIRTIO_NEPTUNE_F_CURSOR_SIZE | \
                      VIRTIO_NEPTUNE_F_OVERLAY | VIRTIO_NEPTUNE_F_WAIT)

static size_t capset_size(VirtIOGPU *g)
{
    return sizeof(struct virtio_neptune_capset) +
           formats(g)->pairs->len * sizeof(struct virtio_neptune_format);
}

static bool cmd_get_capset_info(VirtIOGPU *g,
                                struct virtio_gpu_ctrl_command *cmd)
{
    struct virtio_gpu_get_capset_info info;
    struct virtio_gpu_resp_capset_info resp = {
        .hdr.type = VIRTIO_GPU_RESP_OK_CAPSET_INFO,
        .capset_id = VIRTIO_NEPTUNE_CAPSET_ID,
    };

    if (!peek(cmd, &info, sizeof(info)) ||
        info.capset_index != g->capset_ids->len) {
        return false;
    }

    resp.capset_max_size = capset_size(g);
    virtio_gpu_ctrl_response(g, cmd, &resp.hdr, sizeof(resp));
    return true;
}

static uint32_t capset_flags(VirtIOGPU *g)
{
    uint32_t flags = CAPSET_FLAGS;

    if (neptune(g)->on_demand) {
        flags |= VIRTIO_NEPTUNE_F_ON_DEMAND;
    }
    if (formats(g)->gbm) {
        flags |= VIRTIO_NEPTUNE_F_IMAGES;
    }
    /* Otherwise a timer finds the fences, or those that follow a query. */
    if (VIRTIO_GPU_GL(g)->watches_renderer) {
        flags |= VIRTIO_NEPTUNE_F_PROMPT_FENCES;
    }
    return flags;
}

/* An empty list makes the guest treat the device as a plain one. */
static bool cmd_get_capset(VirtIOGPU *g, struct virtio_gpu_ctrl_command *cmd)
{
    g_autofree struct virtio_gpu_resp_capset *resp = NULL;
    struct virtio_neptune_capset *capset;
    struct virtio_gpu_get_capset gc;
    GArray *pairs;
    size_t size;

    if (!peek(cmd, &gc, sizeof(gc)) ||
        gc.capset_id != VIRTIO_NEPTUNE_CAPSET_ID) {
        return false;
    }

    pairs = formats(g)->pairs;
    size = sizeof(*resp) + capset_size(g);
    resp = g_malloc0(size);
    resp->hdr.type = VIRTIO_GPU_RESP_OK_CAPSET;
    capset = (struct virtio_neptune_capset *)resp->capset_data;
    *capset = (struct virtio_neptune_capset) {
        .magic = VIRTIO_NEPTUNE_MAGIC,
        .version = VIRTIO_NEPTUNE_VERSION,
        .flags = capset_flags(g),
        .num_formats = pairs->len,
        .formats_offset = sizeof(*capset),
    };
    if (pairs->len) {
        memcpy(capset + 1, pairs->data, capset_size(g) - sizeof(*capset));
    }
    virtio_gpu_ctrl_response(g, cmd, &resp->hdr, size);
    return true;
}

static bool cmd_ctx_create(VirtIOGPU *g, struct virtio_gpu_ctrl_command *cmd)
{
    struct virtio_gpu_ctx_create cc;

    if (!peek(cmd, &cc, sizeof(cc)) ||
        (cc.context_init & VIRTIO_GPU_CONTEXT_INIT_CAPSET_ID_MASK) !=
        VIRTIO_NEPTUNE_CAPSET_ID) {
        return false;
    }

    REFUSE(g, cmd, INVALID_PARAMETER, "that capset has no contexts");
    return true;
}

static void cmd_get_layout(VirtIOGPU *g, struct virtio_gpu_ctrl_command *cmd)
{
    struct virtio_neptune_get_layout gl;
    struct virtio_neptune_resp_layout resp = {
        .hdr.type = VIRTIO_NEPTUNE_RESP_OK_LAYOUT,
    };

    VIRTIO_GPU_FILL_CMD(gl);
    trace_virtio_gpu_cmd_neptune_get_layout(gl.image.format, gl.image.modifier,
                                            gl.image.width, gl.image.height);

    if (neptune_formats_get_layout(formats(g), &gl.image, &resp.planes,
                                   &resp.size)) {
        virtio_gpu_ctrl_response(g, cmd, &resp.hdr, sizeof(resp));
    } else {
        REFUSE(g, cmd, INVALID_PARAMETER, "the display cannot show that image");
    }
}

/* virgl takes @fd over, even if it then has no memory for the resource. */
static bool adopt_dmabuf(VirtIOGPU *g, uint32_t resource_id, int fd,
                         uint64_t size)
{
    struct virgl_renderer_resource_import_blob_args args = {
        .res_handle = resource_id,
        .blob_mem = VIRGL_RENDERER_BLOB_MEM_HOST3D,
        .fd_type = VIRGL_RENDERER_BLOB_FD_TYPE_DMABUF,
        .fd = fd,
        .size = size,
    };
    struct virtio_gpu_simple_resource *res;

    if (virgl_renderer_resource_import_blob(&args)) {
        return false;
    }

    res = virtio_gpu_virgl_alloc_resource();
    res->resource_id = resource_id;
    res->blob_size = size;
    res->dmabuf_fd = fd;
    QTAILQ_INSERT_HEAD(&g->reslist, res, next);
    return true;
}

static void cmd_create_image(VirtIOGPU *g, struct virtio_gpu_ctrl_command *cmd)
{
    struct virtio_neptune_create_image ci;
    struct virtio_neptune_planes planes;
    uint64_t size;
    int fd;

    VIRTIO_GPU_FILL_CMD(ci);
    trace_virtio_gpu_cmd_neptune_create_image(ci.resource_id, ci.image.format,
                                              ci.image.modifier, ci.image.width,
                                              ci.image.height);

    if (!ci.resource_id || virtio_gpu_find_resource(g, ci.resource_id)) {
        REFUSE(g, cmd, INVALID_RESOURCE_ID, "that id is not free");
        return;
    } else if (ci.image.modifier == DRM_FORMAT_MOD_LINEAR ||
               !neptune_formats_num_planes(formats(g), &ci.image)) {
        REFUSE(g, cmd, INVALID_PARAMETER, "that is no listed tiled image");
        return;
    }

    fd = neptune_formats_allocate(formats(g), &ci.image, &planes, &size);
    if (fd < 0) {
        REFUSE(g, cmd, OUT_OF_MEMORY, "the image cannot be allocated");
    } else if (!neptune_paint_blank(fd, &ci.image, &planes)) {
        close(fd);
        REFUSE(g, cmd, UNSPEC, "the new image cannot be drawn into");
    } else if (!adopt_dmabuf(g, ci.resource_id, fd, size)) {
        REFUSE(g, cmd, OUT_OF_MEMORY, "the renderer has no room");
    } else {
        virtio_gpu_ctrl_response_nodata(g, cmd, VIRTIO_GPU_RESP_OK_NODATA);
    }
}

bool neptune_capset_command(VirtIOGPU *g, struct virtio_gpu_ctrl_command *cmd)
{
    switch (cmd->cmd_hdr.type) {
    case VIRTIO_NEPTUNE_CMD_GET_LAYOUT:
        cmd_get_layout(g, cmd);
        return true;
    case VIRTIO_NEPTUNE_CMD_CREATE_IMAGE:
        cmd_create_image(g, cmd);
        return true;
    case VIRTIO_GPU_CMD_GET_CAPSET_INFO:
        return cmd_get_capset_info(g, cmd);
    case VIRTIO_GPU_CMD_GET_CAPSET:
        return cmd_get_capset(g, cmd);
    case VIRTIO_GPU_CMD_CTX_CREATE:
        return cmd_ctx_create(g, cmd);
    default:
        return false;
    }
}
