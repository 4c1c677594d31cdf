/*
 * Virtio GPU: resources as textures to read from
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VIRTIO_GPU_NEPTUNE_SOURCE_H
#define HW_VIRTIO_GPU_NEPTUNE_SOURCE_H

#include "virtio-gpu-neptune-copy.h"
#include "virtio-gpu-neptune-formats.h"

/* A part of a resource. A zeroed one is nothing. */
typedef struct NeptuneSource {
    uint32_t resource_id;
    struct virtio_gpu_rect rect;
    /* A blob has one of these. The dma-buf owns its file descriptor. */
    QemuDmaBuf *dmabuf;
    NeptuneCopy *copy;
} NeptuneSource;

/* A part of a texture, for as long as one command takes. */
typedef struct NeptuneView {
    uint32_t texture;
    /* Of the whole texture. */
    uint32_t width, height;
    /* Its first row is the picture's last. */
    bool bottom_up;
    /* From the top of the picture. */
    struct virtio_gpu_rect rect;
} NeptuneView;

static inline bool neptune_source_is_blob(const NeptuneSource *source)
{
    return source->dmabuf || source->copy;
}

/* Returns a dma-buf with a texture and a descriptor of its own, or NULL. */
QemuDmaBuf *neptune_dmabuf_import(int fd,
                                  const struct virtio_neptune_set_scanout *ss);
void neptune_dmabuf_free(QemuDmaBuf *dmabuf);

/* A table, by resource id, for the udmabufs of guest blobs. */
GHashTable *neptune_udmabufs_new(void);

/*
 * The caller has checked the rectangle, and a blob's planes. Returns false if
 * the blob can be neither imported that way nor copied.
 */
bool neptune_source_open(NeptuneSource *source, VirtIOGPU *g,
                         const NeptuneFormats *formats, GHashTable *udmabufs,
                         struct virtio_gpu_simple_resource *res,
                         const struct virtio_neptune_set_scanout *ss);
void neptune_source_close(NeptuneSource *source);

/* Returns false if there is nothing to see. */
bool neptune_source_view(const NeptuneSource *source, NeptuneView *view);

/* Returns the rows from the top down, to be freed, or NULL. */
NeptunePixel *neptune_view_read(const NeptuneView *view);

#endif
