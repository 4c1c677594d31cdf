/*
 * virglrenderer ends a context that asks for an import which fails, and QEMU
 * does not tell the guest. A compositor must outlive a client's bad buffer.
 *
 * The texture that an import makes belongs to the blob, and not to the context
 * that asked. So a context that holds nothing else asks first. Its stream goes
 * on to make a small object, which the host then turns into a blob. A stream
 * stops at its first error, so the host's verdict on that blob is also its
 * verdict on the import.
 *
 * SPDX-License-Identifier: MIT
 */

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>
#include <xf86drm.h>

#include "drm-uapi/virtgpu_drm.h"
#include "virtio-gpu/virgl_hw.h"
#include "virtio-gpu/virgl_protocol.h"

#include "virgl_neptune.h"

#define WITNESS_BYTES 4096
#define MAX_STREAM_WORDS                                                    \
   (1 + VIRGL_PIPE_RES_SET_TYPE_SIZE(DRM_NEPTUNE_MAX_PLANES) +              \
    1 + VIRGL_PIPE_RES_CREATE_SIZE)

/* Returns whether the host got through the first @words of @stream, behind
 * which there are zeros.
 */
static bool
run(struct virgl_scout *scout, uint32_t *stream, unsigned words)
{
   uint32_t *witness = stream + words;
   struct drm_neptune_bo_create args = {
      .size = WITNESS_BYTES,
      .memory = DRM_NEPTUNE_BO_HOST,
      .blob_id = ++scout->last_blob_id,
      .command = (uintptr_t)stream,
      .command_size = (words + 1 + VIRGL_PIPE_RES_CREATE_SIZE) * sizeof(*stream),
   };

   simple_mtx_assert_locked(&scout->lock);

   witness[0] = VIRGL_CMD0(VIRGL_CCMD_PIPE_RESOURCE_CREATE, 0,
                           VIRGL_PIPE_RES_CREATE_SIZE);
   witness[VIRGL_PIPE_RES_CREATE_TARGET] = PIPE_BUFFER;
   witness[VIRGL_PIPE_RES_CREATE_FORMAT] = VIRGL_FORMAT_R8_UNORM;
   witness[VIRGL_PIPE_RES_CREATE_BIND] = VIRGL_BIND_CUSTOM;
   witness[VIRGL_PIPE_RES_CREATE_WIDTH] = WITNESS_BYTES;
   witness[VIRGL_PIPE_RES_CREATE_HEIGHT] = 1;
   witness[VIRGL_PIPE_RES_CREATE_DEPTH] = 1;
   witness[VIRGL_PIPE_RES_CREATE_ARRAY_SIZE] = 1;
   witness[VIRGL_PIPE_RES_CREATE_BLOB_ID] = args.blob_id;

   if (drmIoctl(scout->fd, DRM_IOCTL_NEPTUNE_BO_CREATE, &args))
      return false;

   drmCloseBufferHandle(scout->fd, args.handle);
   return true;
}

static void
dismiss(struct virgl_scout *scout)
{
   close(scout->fd);
   scout->fd = -1;
}

/* A sandbox may hide the node, and a host may refuse the witness by itself. */
static bool
recruit(struct virgl_scout *scout, int screen_fd)
{
   struct drm_neptune_ctx_create context = {
      .capset = VIRTGPU_DRM_CAPSET_VIRGL2,
      .num_rings = 1,
      .name = "virgl-scout",
   };
   uint32_t stream[MAX_STREAM_WORDS] = { 0 };
   char *node = drmGetRenderDeviceNameFromFd(screen_fd);

   scout->fd = node ? open(node, O_RDWR | O_CLOEXEC) : -1;
   free(node);

   if (scout->fd >= 0 &&
       (drmIoctl(scout->fd, DRM_IOCTL_NEPTUNE_CTX_CREATE, &context) ||
        !run(scout, stream, 0)))
      dismiss(scout);

   return scout->fd >= 0;
}

static bool
try_import(struct virgl_scout *scout, int dma_buf, uint32_t bind,
           const struct drm_neptune_layout *layout)
{
   const unsigned size = VIRGL_PIPE_RES_SET_TYPE_SIZE(layout->num_planes);
   uint32_t stream[MAX_STREAM_WORDS] = {
      VIRGL_CMD0(VIRGL_CCMD_PIPE_RESOURCE_SET_TYPE, 0, size),
      [VIRGL_PIPE_RES_SET_TYPE_FORMAT] = layout->format,
      [VIRGL_PIPE_RES_SET_TYPE_BIND] = bind,
      [VIRGL_PIPE_RES_SET_TYPE_WIDTH] = layout->width,
      [VIRGL_PIPE_RES_SET_TYPE_HEIGHT] = layout->height,
      [VIRGL_PIPE_RES_SET_TYPE_MODIFIER_LO] = layout->modifier,
      [VIRGL_PIPE_RES_SET_TYPE_MODIFIER_HI] = layout->modifier >> 32,
   };
   struct drm_neptune_bo_info info = { 0 };

   for (unsigned i = 0; i < layout->num_planes; i++) {
      stream[VIRGL_PIPE_RES_SET_TYPE_PLANE_STRIDE(i)] = layout->pitches[i];
      stream[VIRGL_PIPE_RES_SET_TYPE_PLANE_OFFSET(i)] = layout->offsets[i];
   }

   if (drmPrimeFDToHandle(scout->fd, dma_buf, &info.handle) ||
       drmIoctl(scout->fd, DRM_IOCTL_NEPTUNE_BO_INFO, &info))
      return false;

   stream[VIRGL_PIPE_RES_SET_TYPE_RES_HANDLE] = info.resource_id;
   return run(scout, stream, 1 + size) &&
          !drmCloseBufferHandle(scout->fd, info.handle);
}

bool
virgl_scout_import(struct virgl_neptune *neptune, int dma_buf, uint32_t bind,
                   const struct drm_neptune_layout *layout)
{
   struct virgl_scout *scout = &neptune->scout;
   bool taken = true;

   simple_mtx_lock(&scout->lock);
   if (scout->fd >= 0 || recruit(scout, neptune->fd)) {
      taken = try_import(scout, dma_buf, bind, layout);
      if (!taken)
         dismiss(scout);
   }
   simple_mtx_unlock(&scout->lock);

   return taken;
}
