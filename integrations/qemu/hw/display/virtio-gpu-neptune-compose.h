/*
 * Virtio GPU: an overlay and gamma, for consoles that take one image
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VIRTIO_GPU_NEPTUNE_COMPOSE_H
#define HW_VIRTIO_GPU_NEPTUNE_COMPOSE_H

#include "virtio-gpu-neptune-source.h"

/* A zeroed one is ready for use, and so is a zeroed canvas. */
typedef struct NeptuneComposer {
    /* The renderer keeps track of the state of its contexts, so not those. */
    QEMUGLContext context;
    uint32_t program, vertices, table, read_fb, draw_fb;
} NeptuneComposer;

typedef struct NeptuneCanvas {
    /* The last frame. */
    NeptuneView result;
    /* The same before gamma. */
    NeptuneView scratch;
} NeptuneCanvas;

/* Each of the pointers may be NULL. */
typedef struct NeptuneFrame {
    uint32_t width, height;
    const NeptuneView *primary;
    const NeptuneView *overlay;
    struct virtio_gpu_rect overlay_dst;
    /* Of VIRTIO_NEPTUNE_GAMMA_SIZE entries. */
    const NeptunePixel *gamma;
} NeptuneFrame;

/*
 * Returns once the views have been read, with another context current; or
 * false, if GL cannot do this.
 */
bool neptune_compose(NeptuneComposer *composer, QemuConsole *con,
                     NeptuneCanvas *canvas, const NeptuneFrame *frame);

void neptune_canvas_destroy(NeptuneCanvas *canvas);
void neptune_composer_destroy(NeptuneComposer *composer, QemuConsole *con);

#endif
