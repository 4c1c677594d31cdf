/*
 * Virtio GPU: virglrenderer's server for Venus, in a sandboxed QEMU
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VIRTIO_GPU_RENDER_SERVER_H
#define HW_VIRTIO_GPU_RENDER_SERVER_H

/* @json_devices holds a QDict for each -device that was given as JSON. */
bool virtio_gpu_render_server_needed(GPtrArray *json_devices);
bool virtio_gpu_render_server_start(Error **errp);

/* For virglrenderer, which starts a server itself if this returns -1. */
int virtio_gpu_render_server_take(void *cookie, uint32_t version);

#endif
