/*
 * Virtio GPU: blobs on the scanouts, with their layouts
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VIRTIO_GPU_NEPTUNE_DISPLAY_H
#define HW_VIRTIO_GPU_NEPTUNE_DISPLAY_H

#include "virtio-gpu-neptune-compose.h"

typedef struct NeptuneScanout {
    NeptuneSource primary;
    /* The console has been given the primary's dma-buf. */
    bool lent;
    NeptuneSource overlay;
    struct virtio_gpu_rect overlay_dst;
    /* The size of the picture while there is no primary. */
    uint32_t screen_width, screen_height;
    bool has_gamma;
    NeptunePixel gamma[VIRTIO_NEPTUNE_GAMMA_SIZE];
    /* Some of the above has changed since the last draw. */
    bool changed;
    /* That draw went through @canvas. */
    bool composed;
    NeptuneCanvas canvas;
    /* The display took it in, to draw it at a time of its own. */
    bool paced;
} NeptuneScanout;

typedef struct NeptuneDisplay {
    VirtIOGPU *gpu;
    NeptuneScanout scanouts[VIRTIO_GPU_MAX_SCANOUTS];
    GHashTable *udmabufs;
    NeptuneComposer composer;
} NeptuneDisplay;

/* All but these two are for the main thread, with a GL context current. */
void neptune_display_init(NeptuneDisplay *display, VirtIOGPU *g);
void neptune_display_reset(NeptuneDisplay *display);

void neptune_display_destroy(NeptuneDisplay *display);

/* These two take @source over. */
void neptune_display_show(NeptuneDisplay *display, uint32_t scanout_id,
                          const NeptuneSource *source);
void neptune_display_set_overlay(NeptuneDisplay *display,
                                 const NeptuneSource *source,
                                 const struct virtio_neptune_set_overlay *so);

/* @table is NULL for the identity. */
void neptune_display_set_gamma(NeptuneDisplay *display, uint32_t scanout_id,
                               const struct virtio_neptune_gamma_entry *table);

void neptune_display_switch_off(NeptuneDisplay *display, uint32_t scanout_id);

/* Returns a bit for each scanout that shows that resource. */
uint32_t neptune_display_flush(NeptuneDisplay *display, uint32_t resource_id,
                               const struct virtio_gpu_rect *rect, bool finish);

/* Draws what no flush has. */
void neptune_display_present(NeptuneDisplay *display, uint32_t scanout_id);

/* The resource is about to lose its memory. */
void neptune_display_forget(NeptuneDisplay *display, uint32_t resource_id);

uint32_t neptune_display_crc(NeptuneDisplay *display, uint32_t scanout_id);

#endif
