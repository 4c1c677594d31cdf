/*
 * Virtio GPU: what the scanouts show, and handing it to their consoles
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "ui/egl-helpers.h"
#include "virtio-gpu-neptune-display.h"

#include <virglrenderer.h>

static QemuConsole *console(NeptuneDisplay *display, uint32_t scanout_id)
{
    return display->gpu->parent_obj.scanout[scanout_id].con;
}

void neptune_display_init(NeptuneDisplay *display, VirtIOGPU *g)
{
    display->gpu = g;
    display->udmabufs = neptune_udmabufs_new();
}

/* Blobs and overlays go with their resources, in the main thread. */
void neptune_display_reset(NeptuneDisplay *display)
{
    for (int i = 0; i < ARRAY_SIZE(display->scanouts); i++) {
        NeptuneScanout *scanout = &display->scanouts[i];

        if (!scanout->primary.dmabuf) {
            scanout->primary.resource_id = 0;
        }
        scanout->has_gamma = false;
        scanout->composed = false;
    }
}

static void lend_view(QemuConsole *con, const NeptuneView *view)
{
    const struct virtio_gpu_rect *r = &view->rect;

    qemu_console_resize(con, r->width, r->height);
    qemu_console_gl_scanout_texture(con, view->texture, view->bottom_up,
                                    view->width, view->height,
                                    r->x, r->y, r->width, r->height, NULL);
}

static void lend_dmabuf(QemuConsole *con, const NeptuneSource *source)
{
    qemu_console_resize(con, source->rect.width, source->rect.height);
    qemu_console_gl_scanout_dmabuf(con, source->dmabuf);
}

/* Once the console has something else. */
static void take_back_dmabuf(QemuConsole *con, NeptuneScanout *scanout)
{
    if (scanout->lent) {
        qemu_console_gl_release_dmabuf(con, scanout->primary.dmabuf);
        scanout->lent = false;
    }
}

static void blank(QemuConsole *con)
{
    qemu_console_set_surface(con, NULL);
    qemu_console_gl_scanout_disable(con);
}

void neptune_display_replaced(NeptuneDisplay *display, uint32_t scanout_id,
                              const NeptuneSource *source)
{
    NeptuneScanout *scanout = &display->scanouts[scanout_id];

    take_back_dmabuf(console(display, scanout_id), scanout);
    neptune_source_close(&scanout->primary);
    scanout->primary = *source;
    scanout->changed = true;
    display->gpu->parent_obj.scanout[scanout_id].resource_id =
        source->resource_id;
}

void neptune_display_show(NeptuneDisplay *display, uint32_t scanout_id,
                          const NeptuneSource *source)
{
    NeptuneScanout *scanout = &display->scanouts[scanout_id];

    display->gpu->parent_obj.enable = 1;
    if (!scanout->composed) {
        lend_dmabuf(console(display, scanout_id), source);
    }
    neptune_display_replaced(display, scanout_id, source);
    scanout->lent = !scanout->composed;
}

void neptune_display_switch_off(NeptuneDisplay *display, uint32_t scanout_id)
{
    blank(console(display, scanout_id));
    neptune_display_replaced(display, scanout_id, &(NeptuneSource) {});
}

void neptune_display_set_overlay(NeptuneDisplay *display,
                                 const NeptuneSource *source,
                                 const struct virtio_neptune_set_overlay *so)
{
    NeptuneScanout *scanout = &display->scanouts[so->source.scanout_id];

    neptune_source_close(&scanout->overlay);
    scanout->overlay = *source;
    scanout->overlay_dst = so->dst;
    scanout->screen_width = so->screen_width;
    scanout->screen_height = so->screen_height;
    scanout->changed = true;
}

void neptune_display_set_gamma(NeptuneDisplay *display, uint32_t scanout_id,
                               const struct virtio_neptune_gamma_entry *table)
{
    NeptuneScanout *scanout = &display->scanouts[scanout_id];

    for (int i = 0; table && i < VIRTIO_NEPTUNE_GAMMA_SIZE; i++) {
        scanout->gamma[i] = (NeptunePixel) {
            table[i].red >> 8, table[i].green >> 8, table[i].blue >> 8,
        };
    }
    scanout->has_gamma = table;
    scanout->changed = true;
}

/* Returns false if the primary alone is the picture. */
static bool compose(NeptuneDisplay *display, NeptuneScanout *scanout,
                    const NeptuneView *primary)
{
    bool composed;
    NeptuneView overlay;
    NeptuneFrame frame = {
        .width = primary ? primary->rect.width : scanout->screen_width,
        .height = primary ? primary->rect.height : scanout->screen_height,
        .primary = primary,
        .overlay_dst = scanout->overlay_dst,
        .gamma = scanout->has_gamma ? scanout->gamma : NULL,
    };

    if (neptune_source_view(&scanout->overlay, &overlay)) {
        frame.overlay = &overlay;
    } else if (!primary || !frame.gamma) {
        return false;
    }

    /* Transfers are made in this context, and another is to see them. */
    virgl_renderer_force_ctx_0();
    glFlush();
    composed = neptune_compose(&display->composer, console(display, 0),
                               &scanout->canvas, &frame);
    /* egl-headless draws in whichever context is current. */
    virgl_renderer_force_ctx_0();
    return composed;
}

/* Returns false if there is nothing to draw. May widen @damage. */
static bool prepare_console(NeptuneDisplay *display, uint32_t scanout_id,
                            struct virtio_gpu_rect *damage)
{
    NeptuneScanout *scanout = &display->scanouts[scanout_id];
    QemuConsole *con = console(display, scanout_id);
    bool was_composed = scanout->composed;
    NeptuneView view;
    bool on = neptune_source_view(&scanout->primary, &view);

    scanout->composed = compose(display, scanout, on ? &view : NULL);
    if (scanout->composed) {
        lend_view(con, &scanout->canvas.result);
        take_back_dmabuf(con, scanout);
        *damage = scanout->canvas.result.rect;
        return true;
    }
    if (!was_composed) {
        return on;
    }

    if (!on) {
        blank(con);
    } else if (scanout->primary.dmabuf) {
        lend_dmabuf(con, &scanout->primary);
        scanout->lent = true;
    } else {
        lend_view(con, &view);
    }
    neptune_canvas_destroy(&scanout->canvas);
    *damage = scanout->primary.rect;
    return on;
}

static void draw(NeptuneDisplay *display, uint32_t scanout_id,
                 struct virtio_gpu_rect damage)
{
    NeptuneScanout *scanout = &display->scanouts[scanout_id];

    if (prepare_console(display, scanout_id, &damage)) {
        qemu_console_gl_update(console(display, scanout_id), damage.x, damage.y,
                               damage.width, damage.height);
    }
    scanout->changed = false;
    scanout->paced = display->gpu->parent_obj.renderer_blocked;
}

bool neptune_display_flush(NeptuneDisplay *display, uint32_t resource_id,
                           const struct virtio_gpu_rect *rect, bool finish)
{
    bool shown = false;

    for (int i = 0; resource_id && i < ARRAY_SIZE(display->scanouts); i++) {
        if (display->scanouts[i].primary.resource_id != resource_id) {
            continue;
        }
        draw(display, i, *rect);
        /* A display that has drawn has left its context current. */
        if (finish) {
            glFinish();
        }
        shown = true;
    }
    return shown;
}

void neptune_display_present(NeptuneDisplay *display, uint32_t scanout_id)
{
    if (display->scanouts[scanout_id].changed) {
        draw(display, scanout_id, display->scanouts[scanout_id].primary.rect);
    }
}

void neptune_display_forget(NeptuneDisplay *display, uint32_t resource_id)
{
    for (int i = 0; i < ARRAY_SIZE(display->scanouts); i++) {
        NeptuneScanout *scanout = &display->scanouts[i];

        if (scanout->primary.dmabuf &&
            scanout->primary.resource_id == resource_id) {
            neptune_display_switch_off(display, i);
        }
        if (scanout->overlay.resource_id == resource_id) {
            neptune_source_close(&scanout->overlay);
            scanout->changed = true;
        }
    }
    g_hash_table_remove(display->udmabufs, GUINT_TO_POINTER(resource_id));
}

void neptune_display_destroy(NeptuneDisplay *display)
{
    for (int i = 0; i < ARRAY_SIZE(display->scanouts); i++) {
        NeptuneScanout *scanout = &display->scanouts[i];

        if (scanout->primary.dmabuf || scanout->composed) {
            neptune_display_switch_off(display, i);
        }
        neptune_source_close(&scanout->overlay);
        neptune_canvas_destroy(&scanout->canvas);
    }
    neptune_composer_destroy(&display->composer, console(display, 0));
    g_hash_table_destroy(display->udmabufs);
}
