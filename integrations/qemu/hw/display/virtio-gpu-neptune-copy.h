/*
 * Virtio GPU: copies of linear blobs that the display cannot import
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VIRTIO_GPU_NEPTUNE_COPY_H
#define HW_VIRTIO_GPU_NEPTUNE_COPY_H

#include "hw/virtio/virtio-gpu.h"
#include "standard-headers/linux/virtio_neptune.h"

/* GLES reads nothing but RGBA back. */
typedef struct NeptunePixel {
    uint8_t r, g, b, a;
} NeptunePixel;

typedef struct NeptuneCopy {
    struct virtio_neptune_image image;
    uint32_t pitch, offset;
    /* The blob's dma-buf, or -1 if its pages are read. Both are borrowed. */
    int fd;
    const struct virtio_gpu_simple_resource *res;
    uint32_t texture;
} NeptuneCopy;

/* All of these need a GL context to be current, and leave it so. */

bool neptune_copy_reads_external_textures(void);

/*
 * The image has 8 bits a channel, and fits the blob. @fd may be -1. Returns
 * NULL if there is no way to read the blob.
 */
NeptuneCopy *neptune_copy_new(const struct virtio_gpu_simple_resource *res,
                              int fd,
                              const struct virtio_neptune_set_scanout *ss);
void neptune_copy_free(NeptuneCopy *copy);

/* Brings @copy->texture up to date. Returns false if that fails. */
bool neptune_copy_update(NeptuneCopy *copy);

#endif
