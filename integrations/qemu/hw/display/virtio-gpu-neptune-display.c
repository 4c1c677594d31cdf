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

        if (!neptune_source_is_blob(&scanout->primary)) {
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

static void blank(QemuConsole *con)
{
    qemu_console_set_surface(con, NULL);
    qemu_console_gl_scanout_disable(con);
}

static void lend_primary(QemuConsole *con, NeptuneScanout *scanout)
{
    const NeptuneSource *source = &scanout->primary;
    NeptuneView view;

    if (source->dmabuf) {
        qemu_console_resize(con, source->rect.width, source->rect.height);
        qemu_console_gl_scanout_dmabuf(con, source->dmabuf);
        scanout->lent = true;
    } else if (neptune_source_view(source, &view)) {
        lend_view(con, &view);
    } else {
        blank(con);
    }
}

/* Most displays ignore a rectangle's corner, and SPICE also an offset. */
static bool can_be_lent(const NeptuneSource *source)
{
    NeptuneView view;

    if (source->copy ||
        (source->dmabuf && qemu_dmabuf_get_offsets(source->dmabuf, NULL)[0])) {
        return false;
    }
    return !neptune_source_view(source, &view) ||
           (view.rect.width == view.width && view.rect.height == view.height);
}

/* Returns false if the primary alone is the picture. */
static bool compose(NeptuneDisplay *display, NeptuneScanout *scanout)
{
    NeptuneView primary, overlay;
    NeptuneFrame frame = {
        .width = scanout->screen_width,
        .height = scanout->screen_height,
        .overlay_dst = scanout->overlay_dst,
        .gamma = scanout->has_gamma ? scanout->gamma : NULL,
    };
    bool composed;

    if (neptune_source_view(&scanout->overlay, &overlay)) {
        frame.overlay = &overlay;
    } else if (!frame.gamma && can_be_lent(&scanout->primary)) {
        return false;
    }

    if (neptune_source_view(&scanout->primary, &primary)) {
        frame.primary = &primary;
        frame.width = primary.rect.width;
        frame.height = primary.rect.height;
    } else if (!frame.overlay) {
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

/* Returns false, with the console unchanged, if no canvas is needed. */
static bool lend_canvas(NeptuneDisplay *display, uint32_t scanout_id)
{
    NeptuneScanout *scanout = &display->scanouts[scanout_id];
    QemuConsole *con = console(display, scanout_id);

    scanout->composed = compose(display, scanout);
    if (!scanout->composed) {
        return false;
    }

    lend_view(con, &scanout->canvas.result);
    if (scanout->lent) {
        qemu_console_gl_release_dmabuf(con, scanout->primary.dmabuf);
        scanout->lent = false;
    }
    return true;
}

/*
 * A console may redraw at any time, so it never gets a picture that lacks its
 * overlay or gamma. One that has the canvas keeps it until the next draw.
 */
void neptune_display_show(NeptuneDisplay *display, uint32_t scanout_id,
                          const NeptuneSource *source)
{
    NeptuneScanout *scanout = &display->scanouts[scanout_id];
    QemuConsole *con = console(display, scanout_id);
    NeptuneSource old = scanout->primary;
    bool old_is_lent = scanout->lent;

    scanout->primary = *source;
    scanout->lent = false;
    scanout->changed = true;
    display->gpu->parent_obj.scanout[scanout_id].resource_id =
        source->resource_id;

    if (!source->resource_id) {
        scanout->composed = false;
        blank(con);
    } else if (!scanout->composed && !lend_canvas(display, scanout_id)) {
        lend_primary(con, scanout);
    }

    if (old_is_lent) {
        /* GTK draws in its own time. Its context is now current. */
        glFinish();
        qemu_console_gl_release_dmabuf(con, old.dmabuf);
    }
    neptune_source_close(&old);
}

void neptune_display_switch_off(NeptuneDisplay *display, uint32_t scanout_id)
{
    neptune_display_show(display, scanout_id, &(NeptuneSource) {});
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

/* Returns false if there is nothing to draw. May widen @damage. */
static bool prepare_console(NeptuneDisplay *display, uint32_t scanout_id,
                            struct virtio_gpu_rect *damage)
{
    NeptuneScanout *scanout = &display->scanouts[scanout_id];
    bool was_composed = scanout->composed;

    if (lend_canvas(display, scanout_id)) {
        *damage = scanout->canvas.result.rect;
        return true;
    }

    if (was_composed) {
        lend_primary(console(display, scanout_id), scanout);
        *damage = scanout->primary.rect;
    }
    neptune_canvas_destroy(&scanout->canvas);
    return scanout->primary.resource_id;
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
    scanout->paced = qemu_console_is_gl_blocked(console(display, scanout_id));
}

uint32_t neptune_display_flush(NeptuneDisplay *display, uint32_t resource_id,
                               const struct virtio_gpu_rect *rect, bool finish)
{
    uint32_t shown = 0;

    for (int i = 0; resource_id && i < ARRAY_SIZE(display->scanouts); i++) {
        if (display->scanouts[i].primary.resource_id != resource_id) {
            continue;
        }
        draw(display, i, *rect);
        /* A display that has drawn has left its context current. */
        if (finish) {
            glFinish();
        }
        shown |= BIT(i);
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

        if (neptune_source_is_blob(&scanout->primary) &&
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

        if (neptune_source_is_blob(&scanout->primary) || scanout->composed) {
            neptune_display_switch_off(display, i);
        }
        neptune_source_close(&scanout->overlay);
        neptune_canvas_destroy(&scanout->canvas);
    }
    neptune_composer_destroy(&display->composer, console(display, 0));
    g_hash_table_destroy(display->udmabufs);
}
