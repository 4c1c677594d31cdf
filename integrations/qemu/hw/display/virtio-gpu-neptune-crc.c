/*
 * Virtio GPU: a checksum of what a scanout shows, for the guest's display tests
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qemu/crc32c.h"
#include "virtio-gpu-neptune-display.h"

#define CRC_OFF 0

static uint8_t over(uint8_t premultiplied, uint8_t alpha, uint8_t behind)
{
    return MIN(premultiplied + (behind * (255 - alpha) + 127) / 255, 255);
}

static void draw_cursor(const struct virtio_gpu_scanout *scanout,
                        NeptunePixel *row, uint32_t width, uint32_t y)
{
    const QEMUCursor *cursor = scanout->current_cursor;
    int64_t line = (int64_t)y - (int32_t)scanout->cursor.pos.y;

    if (!cursor || !scanout->cursor.resource_id ||
        line < 0 || line >= cursor->height) {
        return;
    }

    for (int i = 0; i < cursor->width; i++) {
        int64_t x = (int64_t)(int32_t)scanout->cursor.pos.x + i;
        uint32_t argb = cursor->data[line * cursor->width + i];

        if (x >= 0 && x < width) {
            row[x].r = over(argb >> 16, argb >> 24, row[x].r);
            row[x].g = over(argb >> 8, argb >> 24, row[x].g);
            row[x].b = over(argb, argb >> 24, row[x].b);
        }
    }
}

uint32_t neptune_display_crc(NeptuneDisplay *display, uint32_t scanout_id)
{
    const NeptuneScanout *scanout = &display->scanouts[scanout_id];
    NeptuneView view = scanout->canvas.result;
    g_autofree NeptunePixel *pixels = NULL;
    uint32_t crc = UINT32_MAX;

    if (scanout->composed || neptune_source_view(&scanout->primary, &view)) {
        pixels = neptune_view_read(&view);
    }
    if (!pixels) {
        return CRC_OFF;
    }

    for (size_t y = 0; y < view.rect.height; y++) {
        NeptunePixel *row = &pixels[y * view.rect.width];

        draw_cursor(&display->gpu->parent_obj.scanout[scanout_id], row,
                    view.rect.width, y);
        for (uint32_t x = 0; x < view.rect.width; x++) {
            row[x].a = 0;
        }
        crc = crc32c(crc, (uint8_t *)row, view.rect.width * sizeof(*row));
    }
    return crc;
}
