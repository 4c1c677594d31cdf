/*
 * Virtio GPU: the formats and layouts that the display can import
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VIRTIO_GPU_NEPTUNE_FORMATS_H
#define HW_VIRTIO_GPU_NEPTUNE_FORMATS_H

#include "standard-headers/linux/virtio_neptune.h"

typedef struct NeptuneFormats {
    /* Of struct virtio_neptune_format, best first. */
    GArray *pairs;
    /* EGL makes no ordinary texture of a linear image. */
    bool linear_is_external;
    /* In pixels, of either side of an image. */
    uint32_t max_side;
    /* NULL if the display has no render node. */
    struct gbm_device *gbm;
    /* The node that was opened for @gbm, or -1 if the display lent it. */
    int node;
} NeptuneFormats;

/* Asks the display, so a GL context must be current. */
NeptuneFormats *neptune_formats_new(void);
void neptune_formats_free(NeptuneFormats *formats);

/* Returns 0 if the display cannot show such an image. */
uint32_t neptune_formats_num_planes(const NeptuneFormats *formats,
                                    const struct virtio_neptune_image *image);

/* For an image that the display can show. Returns a dma-buf, or -1. */
int neptune_formats_allocate(const NeptuneFormats *formats,
                             const struct virtio_neptune_image *image,
                             struct virtio_neptune_planes *planes,
                             uint64_t *size);

/* Returns false if the display cannot show such an image. */
bool neptune_formats_get_layout(const NeptuneFormats *formats,
                                const struct virtio_neptune_image *image,
                                struct virtio_neptune_planes *planes,
                                uint64_t *size);

/* It is one that every host must show: linear or implicit, with 8 bits. */
bool neptune_image_is_plain(const struct virtio_neptune_image *image);

bool neptune_image_fits(const struct virtio_neptune_image *image,
                        const struct virtio_neptune_planes *planes,
                        uint64_t size);

#endif
