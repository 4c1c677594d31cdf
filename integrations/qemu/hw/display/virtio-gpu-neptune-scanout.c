/*
 * Virtio GPU: the commands that put a picture or a cursor on a scanout
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qemu/timer.h"
#include "hw/virtio/virtio-gpu-pixman.h"
#include "standard-headers/drm/drm_fourcc.h"
#include "trace.h"
#include "virtio-gpu-neptune.h"
#include "virtio-gpu-neptune-device.h"

#include <virglrenderer.h>

#define STANDARD_CURSOR_SIDE 64
/* The consoles take no smaller picture. */
#define MIN_SCREEN_SIDE 16
/* Rates are in mHz, as the displays give them. */
#define MILLIHERTZ 1000

static bool rect_fits(const struct virtio_gpu_rect *r, uint32_t width,
                      uint32_t height)
{
    return r->width && (uint64_t)r->x + r->width <= width &&
           r->height && (uint64_t)r->y + r->height <= height;
}

/* Returns what is wrong with that part of that resource, or NULL. */
static const char *check_source(VirtIOGPU *g,
                                const struct virtio_gpu_simple_resource *res,
                                const struct virtio_neptune_set_scanout *ss)
{
    struct virgl_renderer_resource_info info = {};
    uint32_t num_planes;

    if (res->not_2d) {
        return "the resource is not a 2D texture";
    } else if (!res->blob_size) {
        if (virgl_renderer_resource_get_info(res->resource_id, &info) ||
            !rect_fits(&ss->r, info.width, info.height)) {
            return "the rectangle leaves the resource";
        }
        return NULL;
    }

    num_planes = neptune_formats_num_planes(formats(g), &ss->image);
    if (!num_planes) {
        return "the display cannot show that image";
    } else if (ss->planes.num_planes != num_planes) {
        return "wrong number of planes";
    } else if (!rect_fits(&ss->r, ss->image.width, ss->image.height)) {
        return "the rectangle leaves the image";
    } else if (!neptune_image_fits(&ss->image, &ss->planes, res->blob_size)) {
        return "a plane does not fit the blob";
    }
    return NULL;
}

/* Returns why that cannot be done, or NULL. */
static const char *open_source(VirtIOGPU *g, NeptuneSource *source,
                               struct virtio_gpu_simple_resource *res,
                               struct virtio_neptune_set_scanout *ss,
                               bool implicit)
{
    const char *error = check_source(g, res, ss);

    if (error) {
        return error;
    }

    /* The GPU's driver may have its own record of a host blob's layout. */
    if (implicit && res->dmabuf_fd >= 0) {
        ss->image.modifier = DRM_FORMAT_MOD_INVALID;
    }
    if (!neptune_source_open(source, g, formats(g),
                             neptune(g)->display.udmabufs, res, ss)) {
        return "the blob cannot be imported";
    }
    return NULL;
}

static void show(VirtIOGPU *g, struct virtio_gpu_ctrl_command *cmd,
                 struct virtio_neptune_set_scanout *ss, bool implicit)
{
    struct virtio_gpu_simple_resource *res =
        virtio_gpu_find_resource(g, ss->resource_id);
    NeptuneSource source;
    const char *error;

    if (ss->scanout_id >= g->parent_obj.conf.max_outputs) {
        REFUSE(g, cmd, INVALID_SCANOUT_ID, "no such scanout");
        return;
    } else if (!res) {
        REFUSE(g, cmd, INVALID_RESOURCE_ID, "no such resource");
        return;
    }

    if (!res->blob_size) {
        error = "the resource is not a blob";
    } else if (MIN(ss->r.width, ss->r.height) < MIN_SCREEN_SIDE) {
        error = "the rectangle is too small";
    } else {
        error = open_source(g, &source, res, ss, implicit);
    }
    if (error) {
        REFUSE(g, cmd, INVALID_PARAMETER, error);
        return;
    }

    g->parent_obj.enable = 1;
    neptune_display_show(&neptune(g)->display, ss->scanout_id, &source);
    virtio_gpu_ctrl_response_nodata(g, cmd, VIRTIO_GPU_RESP_OK_NODATA);
}

static const char *check_placement(VirtIOGPU *g,
                                   const struct virtio_neptune_set_overlay *so)
{
    if (MIN(so->screen_width, so->screen_height) < MIN_SCREEN_SIDE ||
        MAX(so->screen_width, so->screen_height) > formats(g)->max_side) {
        return "the display cannot have that size";
    } else if (!rect_fits(&so->dst, so->screen_width, so->screen_height)) {
        return "the overlay leaves the screen";
    }
    return NULL;
}

static void cmd_set_overlay(VirtIOGPU *g, struct virtio_gpu_ctrl_command *cmd)
{
    struct virtio_gpu_simple_resource *res;
    struct virtio_neptune_set_overlay so;
    NeptuneSource source = {};
    const char *error = NULL;

    VIRTIO_GPU_FILL_CMD(so);
    trace_virtio_gpu_cmd_neptune_set_overlay(so.source.scanout_id,
                                             so.source.resource_id,
                                             so.dst.width, so.dst.height,
                                             so.dst.x, so.dst.y);

    res = virtio_gpu_find_resource(g, so.source.resource_id);
    if (so.source.scanout_id >= g->parent_obj.conf.max_outputs) {
        REFUSE(g, cmd, INVALID_SCANOUT_ID, "no such scanout");
        return;
    } else if (so.source.resource_id && !res) {
        REFUSE(g, cmd, INVALID_RESOURCE_ID, "no such resource");
        return;
    }

    if (res) {
        error = check_placement(g, &so) ?:
                open_source(g, &source, res, &so.source, false);
    }
    if (error) {
        REFUSE(g, cmd, INVALID_PARAMETER, error);
        return;
    }

    neptune_display_set_overlay(&neptune(g)->display, &source, &so);
    virtio_gpu_ctrl_response_nodata(g, cmd, VIRTIO_GPU_RESP_OK_NODATA);
}

static void cmd_set_gamma(VirtIOGPU *g, struct virtio_gpu_ctrl_command *cmd)
{
    struct virtio_neptune_gamma_entry table[VIRTIO_NEPTUNE_GAMMA_SIZE];
    struct virtio_neptune_set_gamma sg;

    VIRTIO_GPU_FILL_CMD(sg);
    trace_virtio_gpu_cmd_neptune_set_gamma(sg.scanout_id, sg.num_entries);

    if (sg.scanout_id >= g->parent_obj.conf.max_outputs) {
        REFUSE(g, cmd, INVALID_SCANOUT_ID, "no such scanout");
    } else if (sg.num_entries &&
               (sg.num_entries != ARRAY_SIZE(table) ||
                iov_to_buf(cmd->elem.out_sg, cmd->elem.out_num, sizeof(sg),
                           table, sizeof(table)) != sizeof(table))) {
        REFUSE(g, cmd, INVALID_PARAMETER, "the table has the wrong size");
    } else {
        neptune_display_set_gamma(&neptune(g)->display, sg.scanout_id,
                                  sg.num_entries ? table : NULL);
        virtio_gpu_ctrl_response_nodata(g, cmd, VIRTIO_GPU_RESP_OK_NODATA);
    }
}

/*
 * No display says when its monitor refreshes. One that draws in its own time
 * blocks its console until it has, so this runs just after that.
 */
static bool answer_present(VirtIOGPU *g, struct virtio_gpu_ctrl_command *cmd,
                           uint32_t scanouts)
{
    struct virtio_neptune_resp_present resp = {
        .hdr.type = VIRTIO_NEPTUNE_RESP_OK_PRESENT,
    };
    uint32_t scanout_id = ctz32(scanouts);
    uint32_t rate = refresh_rate(g, scanout_id);

    if (neptune(g)->display.scanouts[scanout_id].paced && rate >= MILLIHERTZ) {
        resp.period_ns = NANOSECONDS_PER_SECOND * MILLIHERTZ / rate;
    }
    resp.shown_ns = resp.now_ns = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
    trace_virtio_gpu_cmd_neptune_present(scanout_id, resp.period_ns);
    virtio_gpu_ctrl_response(g, cmd, &resp.hdr, sizeof(resp));
    return true;
}

static void cmd_present(VirtIOGPU *g, struct virtio_gpu_ctrl_command *cmd)
{
    VirtIOGPUNeptune *n = neptune(g);
    struct virtio_neptune_present p;

    VIRTIO_GPU_FILL_CMD(p);
    if (p.scanout_id >= g->parent_obj.conf.max_outputs) {
        REFUSE(g, cmd, INVALID_SCANOUT_ID, "no such scanout");
        return;
    } else if (p.flags & ~VIRTIO_NEPTUNE_PRESENT_NO_WAIT) {
        REFUSE(g, cmd, INVALID_PARAMETER, "unknown flags");
        return;
    }

    n->pace.guest_waits = true;
    neptune_display_present(&n->display, p.scanout_id);
    neptune_pace_answer(&n->pace, &n->display, cmd, BIT(p.scanout_id),
                        answer_present);
}

/* The guest's preferred mode then has the rate that it is to follow. */
static bool cmd_get_edid(VirtIOGPU *g)
{
    for (int i = 0; i < g->parent_obj.conf.max_outputs; i++) {
        g->parent_obj.req_state[i].refresh_rate = refresh_rate(g, i);
    }
    return false;
}

static void cmd_set_scanout(VirtIOGPU *g, struct virtio_gpu_ctrl_command *cmd)
{
    struct virtio_neptune_set_scanout ss;

    VIRTIO_GPU_FILL_CMD(ss);
    trace_virtio_gpu_cmd_neptune_set_scanout(ss.scanout_id, ss.resource_id,
                                             ss.image.format, ss.image.modifier,
                                             ss.planes.num_planes);
    show(g, cmd, &ss, false);
}

/* The standard code would hand the console a texture without its gamma. */
static void cmd_set_scanout_texture(VirtIOGPU *g,
                                    struct virtio_gpu_ctrl_command *cmd)
{
    struct virgl_renderer_resource_info info = {};
    struct virtio_gpu_simple_resource *res;
    struct virtio_gpu_set_scanout ss;
    uint32_t result = VIRTIO_GPU_RESP_OK_NODATA;

    VIRTIO_GPU_FILL_CMD(ss);
    trace_virtio_gpu_cmd_set_scanout(ss.scanout_id, ss.resource_id,
                                     ss.r.width, ss.r.height, ss.r.x, ss.r.y);

    res = virtio_gpu_find_resource(g, ss.resource_id);
    if (ss.scanout_id >= g->parent_obj.conf.max_outputs) {
        REFUSE(g, cmd, INVALID_SCANOUT_ID, "no such scanout");
        return;
    } else if (ss.resource_id &&
               virgl_renderer_resource_get_info(ss.resource_id, &info)) {
        REFUSE(g, cmd, INVALID_RESOURCE_ID, "no such resource");
        return;
    } else if (res && res->not_2d) {
        REFUSE(g, cmd, INVALID_PARAMETER, "the resource is not a 2D texture");
        return;
    }

    if (!ss.resource_id ||
        virtio_gpu_check_scanout_bounds(ss.scanout_id, ss.resource_id,
                                        info.width, info.height, &ss.r,
                                        &result)) {
        g->parent_obj.enable = 1;
        neptune_display_show(&neptune(g)->display, ss.scanout_id,
                             &(NeptuneSource) { ss.resource_id, ss.r });
    }
    virtio_gpu_ctrl_response_nodata(g, cmd, result);
}

/* It goes the same way, so that a scanout's dma-buf has one owner. */
static bool cmd_set_scanout_blob(VirtIOGPU *g,
                                 struct virtio_gpu_ctrl_command *cmd)
{
    struct virtio_gpu_set_scanout_blob sb;
    struct virtio_neptune_set_scanout ss;
    VirtIOGPUBase *b = VIRTIO_GPU_BASE(g);

    if (!formats(g)->pairs->len || !peek(cmd, &sb, sizeof(sb)) ||
        sb.scanout_id >= b->conf.max_outputs) {
        return false;
    }

    trace_virtio_gpu_cmd_set_scanout_blob(sb.scanout_id, sb.resource_id,
                                          sb.r.width, sb.r.height,
                                          sb.r.x, sb.r.y);
    if (!sb.resource_id) {
        neptune_display_switch_off(&neptune(g)->display, sb.scanout_id);
        virtio_gpu_ctrl_response_nodata(g, cmd, VIRTIO_GPU_RESP_OK_NODATA);
        return true;
    }

    ss = (struct virtio_neptune_set_scanout) {
        .r = sb.r,
        .scanout_id = sb.scanout_id,
        .resource_id = sb.resource_id,
        .image.modifier = DRM_FORMAT_MOD_LINEAR,
        .image.format =
            qemu_pixman_to_drm_format(virtio_gpu_get_pixman_format(sb.format)),
        .image.width = sb.width,
        .image.height = sb.height,
        .planes.num_planes = 1,
        .planes.pitches[0] = sb.strides[0],
        .planes.offsets[0] = sb.offsets[0],
    };
    show(g, cmd, &ss, true);
    return true;
}

static bool ringless_fence_pending(VirtIOGPU *g)
{
    struct virtio_gpu_ctrl_command *cmd;

    QTAILQ_FOREACH(cmd, &g->fenceq, next) {
        if (!(cmd->cmd_hdr.flags & VIRTIO_GPU_FLAG_INFO_RING_IDX)) {
            return true;
        }
    }
    return false;
}

/* The answer lets the guest draw into the buffer that was shown before. */
static bool answer_fenced_flush(VirtIOGPU *g,
                                struct virtio_gpu_ctrl_command *cmd,
                                uint32_t scanouts)
{
    /* Other guests take it to mean that earlier fences are done too. */
    if (!neptune(g)->pace.guest_waits && ringless_fence_pending(g)) {
        virgl_renderer_force_ctx_0();
        if (!virgl_renderer_create_fence(cmd->cmd_hdr.fence_id, 0)) {
            return false;
        }
    }
    virtio_gpu_ctrl_response_nodata(g, cmd, VIRTIO_GPU_RESP_OK_NODATA);
    return true;
}

static bool cmd_resource_flush(VirtIOGPU *g,
                               struct virtio_gpu_ctrl_command *cmd)
{
    bool fenced = cmd->cmd_hdr.flags & VIRTIO_GPU_FLAG_FENCE;
    VirtIOGPUNeptune *n = neptune(g);
    struct virtio_gpu_simple_resource *res;
    struct virtio_gpu_resource_flush rf;
    uint32_t scanouts;

    if ((cmd->cmd_hdr.flags & ~VIRTIO_GPU_FLAG_FENCE) ||
        !peek(cmd, &rf, sizeof(rf))) {
        return false;
    }

    scanouts = neptune_display_flush(&n->display, rf.resource_id, &rf.r,
                                     fenced);
    /* Behind a WAIT, the fence's id may be too old for the renderer. */
    res = virtio_gpu_find_resource(g, rf.resource_id);
    if (!scanouts && !(res && res->blob_size && n->pace.guest_waits)) {
        return false;
    }

    trace_virtio_gpu_cmd_res_flush(rf.resource_id, rf.r.width, rf.r.height,
                                   rf.r.x, rf.r.y);
    if (fenced) {
        neptune_pace_answer(&n->pace, &n->display, cmd, scanouts,
                            answer_fenced_flush);
    } else {
        virtio_gpu_ctrl_response_nodata(g, cmd, VIRTIO_GPU_RESP_OK_NODATA);
    }
    return true;
}

static void cmd_get_crc(VirtIOGPU *g, struct virtio_gpu_ctrl_command *cmd)
{
    struct virtio_neptune_get_crc gc;
    struct virtio_neptune_resp_crc resp = {
        .hdr.type = VIRTIO_NEPTUNE_RESP_OK_CRC,
    };

    VIRTIO_GPU_FILL_CMD(gc);
    if (gc.scanout_id >= g->parent_obj.conf.max_outputs) {
        REFUSE(g, cmd, INVALID_SCANOUT_ID, "no such scanout");
        return;
    }

    resp.crc = neptune_display_crc(&neptune(g)->display, gc.scanout_id);
    virtio_gpu_ctrl_response(g, cmd, &resp.hdr, sizeof(resp));
}

bool neptune_scanout_command(VirtIOGPU *g, struct virtio_gpu_ctrl_command *cmd)
{
    switch (cmd->cmd_hdr.type) {
    case VIRTIO_NEPTUNE_CMD_SET_SCANOUT:
        cmd_set_scanout(g, cmd);
        return true;
    case VIRTIO_NEPTUNE_CMD_GET_CRC:
        cmd_get_crc(g, cmd);
        return true;
    case VIRTIO_NEPTUNE_CMD_PRESENT:
        cmd_present(g, cmd);
        return true;
    case VIRTIO_NEPTUNE_CMD_SET_GAMMA:
        cmd_set_gamma(g, cmd);
        return true;
    case VIRTIO_NEPTUNE_CMD_SET_OVERLAY:
        cmd_set_overlay(g, cmd);
        return true;
    case VIRTIO_GPU_CMD_GET_EDID:
        return cmd_get_edid(g);
    case VIRTIO_GPU_CMD_SET_SCANOUT:
        cmd_set_scanout_texture(g, cmd);
        return true;
    case VIRTIO_GPU_CMD_SET_SCANOUT_BLOB:
        return cmd_set_scanout_blob(g, cmd);
    case VIRTIO_GPU_CMD_RESOURCE_FLUSH:
        return cmd_resource_flush(g, cmd);
    default:
        return false;
    }
}

/* Returns the image, to be freed, or NULL. */
static NeptunePixel *read_cursor(VirtIOGPU *g,
                                 struct virtio_gpu_simple_resource *res,
                                 uint32_t width, uint32_t height)
{
    struct virtio_neptune_set_scanout ss = {
        .r = { .width = width, .height = height },
        .image = { DRM_FORMAT_MOD_LINEAR, DRM_FORMAT_ARGB8888, width, height },
        .planes = { .num_planes = 1, .pitches[0] = width * sizeof(uint32_t) },
    };
    NeptunePixel *pixels = NULL;
    NeptuneSource source;
    NeptuneView view;

    virgl_renderer_force_ctx_0();
    if (!res || MAX(width, height) > VIRTIO_NEPTUNE_MAX_CURSOR ||
        open_source(g, &source, res, &ss, false)) {
        return NULL;
    }
    if (neptune_source_view(&source, &view) && view.width == width) {
        pixels = neptune_view_read(&view);
    }
    neptune_source_close(&source);
    return pixels;
}

bool virtio_gpu_neptune_update_cursor(VirtIOGPU *g,
                                      struct virtio_gpu_scanout *s)
{
    struct virtio_neptune_update_cursor uc;
    g_autofree NeptunePixel *pixels = NULL;

    if (!neptune(g)) {
        return false;
    }

    QEMU_BUILD_BUG_ON(sizeof(uc) != sizeof(s->cursor));
    memcpy(&uc, &s->cursor, sizeof(uc));
    if (!uc.width && !uc.height) {
        uc.width = uc.height = STANDARD_CURSOR_SIDE;
    }

    pixels = read_cursor(g, virtio_gpu_find_resource(g, uc.resource_id),
                         uc.width, uc.height);
    if (!pixels) {
        qemu_log_mask(LOG_GUEST_ERROR, "%s: resource %u is no %ux%u cursor\n",
                      __func__, uc.resource_id, uc.width, uc.height);
        return true;
    }

    cursor_unref(s->current_cursor);
    s->current_cursor = cursor_alloc(uc.width, uc.height);
    for (int i = 0; i < uc.width * uc.height; i++) {
        s->current_cursor->data[i] = (uint32_t)pixels[i].a << 24 |
                                     pixels[i].r << 16 | pixels[i].g << 8 |
                                     pixels[i].b;
    }
    return true;
}
