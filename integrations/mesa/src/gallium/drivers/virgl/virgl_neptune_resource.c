/*
 * Textures that are blobs: those of other drivers, and tiled ones of our own.
 * Each plane is a resource, and all share the blob.
 *
 * SPDX-License-Identifier: MIT
 */

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <xf86drm.h>

#include "drm-uapi/drm_fourcc.h"
#include "drm-uapi/virtgpu_drm.h"
#include "frontend/winsys_handle.h"
#include "util/log.h"
#include "util/u_inlines.h"
#include "util/u_memory.h"
#include "util/u_resource.h"

#include "virgl_neptune.h"
#include "virgl_resource.h"
#include "virgl_screen.h"

/* The winsys tells this only to the first that imports a buffer. */
static uint32_t
get_blob_mem(struct virgl_screen *vs, struct virgl_hw_res *hw_res)
{
   struct winsys_handle whandle = { .type = WINSYS_HANDLE_TYPE_KMS };
   struct drm_virtgpu_resource_info info = { 0 };

   vs->vws->resource_get_handle(vs->vws, hw_res, 0, &whandle);
   info.bo_handle = whandle.handle;
   drmIoctl(vs->neptune->fd, DRM_IOCTL_VIRTGPU_RESOURCE_INFO, &info);
   return info.blob_mem;
}

/* @res is the first plane, which is imported last. */
static bool
make_texture(struct virgl_screen *vs, struct virgl_resource *res, int dma_buf)
{
   const struct virgl_blob_format *format = virgl_blob_format(res->b.format);
   const uint32_t bind = pipe_to_virgl_bind(vs, res->b.bind);
   struct drm_neptune_layout layout = {
      .modifier = res->metadata.modifier,
      .width = res->b.width0,
      .height = res->b.height0,
      .format = pipe_to_virgl_format(format ? format->host_format : res->b.format),
   };

   for (struct pipe_resource *next = &res->b; next; next = next->next) {
      const struct virgl_resource *plane = virgl_resource(next);

      if (plane->hw_res != res->hw_res)
         return false;
      layout.pitches[layout.num_planes] = plane->metadata.stride[0];
      layout.offsets[layout.num_planes++] = plane->metadata.plane_offset;
   }

   if (!virgl_scout_import(vs->neptune, dma_buf, bind, &layout)) {
      mesa_logw_once("virgl: the host cannot import a dma-buf of %ux%u %s with "
                     "modifier 0x%" PRIx64 " and pitch %u",
                     layout.width, layout.height,
                     util_format_short_name(res->b.format),
                     (uint64_t)layout.modifier, layout.pitches[0]);
      return false;
   }

   vs->vws->resource_set_type(vs->vws, res->hw_res, layout.format, bind,
                              layout.width, layout.height, 0, layout.modifier,
                              layout.num_planes, layout.pitches, layout.offsets);
   return true;
}

static struct pipe_resource *
from_handle(struct pipe_screen *screen, const struct pipe_resource *templ,
            struct winsys_handle *whandle, unsigned usage)
{
   struct virgl_screen *vs = virgl_screen(screen);
   struct pipe_resource *texture = NULL;
   struct virgl_resource *res;

   if (!templ || templ->target != PIPE_TEXTURE_2D ||
       whandle->type != WINSYS_HANDLE_TYPE_FD)
      return vs->neptune->stock.resource_from_handle(screen, templ, whandle, usage);

   res = CALLOC_STRUCT(virgl_resource);
   if (!res)
      return NULL;

   res->b = *templ;
   res->b.screen = screen;
   pipe_reference_init(&res->b.reference, 1);
   res->hw_res = vs->vws->resource_create_from_handle(
      vs->vws, whandle, &res->b, &res->metadata.plane, &res->metadata.stride[0],
      &res->metadata.plane_offset, &res->metadata.modifier, &res->blob_mem);

   if (res->hw_res) {
      res->blob_mem = get_blob_mem(vs, res->hw_res);
      if (!res->blob_mem)
         texture = vs->neptune->stock.resource_from_handle(screen, templ, whandle, usage);
      else if (whandle->plane || make_texture(vs, res, whandle->handle))
         return &res->b;
   }

   virgl_resource_destroy(screen, &res->b);
   return texture;
}

/* Returns a dma-buf and its layout, or -1. */
static int
allocate(const struct virgl_neptune *neptune, const struct pipe_resource *templ,
         const uint64_t *allowed, int num_allowed,
         struct drm_neptune_layout *layout)
{
   const struct virgl_blob_format *format = virgl_blob_format(templ->format);
   uint64_t modifiers[64];
   struct drm_neptune_bo_create args = {
      .memory = DRM_NEPTUNE_BO_HOST_IMAGE,
      .flags = DRM_NEPTUNE_BO_SHAREABLE,
      .modifiers = (uintptr_t)modifiers,
      .layout.width = templ->width0,
      .layout.height = templ->height0,
   };
   int dma_buf = -1;

   for (int i = 0; i < num_allowed && args.num_modifiers < ARRAY_SIZE(modifiers); i++) {
      if (virgl_neptune_count_planes(neptune, format, allowed[i]))
         modifiers[args.num_modifiers++] = allowed[i];
   }
   if (!args.num_modifiers)
      return -1;

   args.layout.format = format->fourcc;
   if (drmIoctl(neptune->fd, DRM_IOCTL_NEPTUNE_BO_CREATE, &args)) {
      mesa_logw_once("virgl: the host cannot allocate a tiled image of %ux%u %s: %s",
                     templ->width0, templ->height0,
                     util_format_short_name(templ->format), strerror(errno));
      return -1;
   }

   /* The winsys makes a handle of its own, and closes that. */
   drmPrimeHandleToFD(neptune->fd, args.handle, DRM_CLOEXEC, &dma_buf);
   drmCloseBufferHandle(neptune->fd, args.handle);
   *layout = args.layout;
   return dma_buf;
}

static struct pipe_resource *
create_tiled(struct pipe_screen *screen, const struct pipe_resource *templ,
             const uint64_t *modifiers, int count)
{
   struct pipe_resource plane = *templ;
   struct drm_neptune_layout layout;
   const int dma_buf =
      allocate(virgl_screen(screen)->neptune, templ, modifiers, count, &layout);

   if (dma_buf < 0)
      return NULL;

   plane.next = NULL;
   for (unsigned i = layout.num_planes; i--;) {
      struct winsys_handle whandle = {
         .type = WINSYS_HANDLE_TYPE_FD,
         .handle = dma_buf,
         .plane = i,
         .stride = layout.pitches[i],
         .offset = layout.offsets[i],
         .modifier = layout.modifier,
      };
      struct pipe_resource *res = from_handle(screen, &plane, &whandle, 0);

      if (!res) {
         pipe_resource_reference(&plane.next, NULL);
         break;
      }
      plane.next = res;
   }

   close(dma_buf);
   return plane.next;
}

static struct pipe_resource *
create_with_modifiers(struct pipe_screen *screen,
                      const struct pipe_resource *templ,
                      const uint64_t *modifiers, int count)
{
   const struct virgl_neptune *neptune = virgl_screen(screen)->neptune;
   struct pipe_resource *res = NULL;

   if ((neptune->features & DRM_NEPTUNE_FEATURE_IMAGES) &&
       templ->target == PIPE_TEXTURE_2D && !templ->last_level &&
       templ->nr_samples <= 1 &&
       !(templ->bind & (PIPE_BIND_LINEAR | PIPE_BIND_CURSOR)))
      res = create_tiled(screen, templ, modifiers, count);

   return res ? res : neptune->stock.resource_create_with_modifiers(
                         screen, templ, modifiers, count);
}

static bool
get_param(struct pipe_screen *screen, struct pipe_context *context,
          struct pipe_resource *resource, unsigned plane, unsigned layer,
          unsigned level, enum pipe_resource_param param, unsigned usage,
          uint64_t *value)
{
   const struct virgl_resource *res =
      virgl_resource(util_resource_at_index(resource, plane));

   if (res && res->blob_mem) {
      switch (param) {
      case PIPE_RESOURCE_PARAM_NPLANES:
         *value = util_resource_num(resource);
         return true;
      case PIPE_RESOURCE_PARAM_STRIDE:
         *value = res->metadata.stride[0];
         return true;
      case PIPE_RESOURCE_PARAM_OFFSET:
         *value = res->metadata.plane_offset;
         return true;
      default:
         break;
      }
   }

   return virgl_screen(screen)->neptune->stock.resource_get_param(
      screen, context, resource, plane, layer, level, param, usage, value);
}

void
virgl_neptune_init_resource_functions(struct pipe_screen *screen)
{
   screen->resource_from_handle = from_handle;
   screen->resource_create_with_modifiers = create_with_modifiers;
   screen->resource_get_param = get_param;
}
