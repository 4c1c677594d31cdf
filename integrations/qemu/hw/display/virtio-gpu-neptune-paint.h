/*
 * Virtio GPU: drawing into dma-bufs of the host's own
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VIRTIO_GPU_NEPTUNE_PAINT_H
#define HW_VIRTIO_GPU_NEPTUNE_PAINT_H

#include "standard-headers/linux/virtio_neptune.h"

/* New video memory may hold another program's picture. Returns success. */
bool neptune_paint_blank(int fd, const struct virtio_neptune_image *image,
                         const struct virtio_neptune_planes *planes);

/* Draws a picture, and returns whether a display would show it. */
bool neptune_paint_trial(int fd, const struct virtio_neptune_image *image,
                         const struct virtio_neptune_planes *planes);

#endif
