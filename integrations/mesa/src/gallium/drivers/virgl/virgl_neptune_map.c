/*
 * The CPU's view of a texture that is a blob. Its bytes may be tiled, and
 * virglrenderer ends a context that reads back a resource with no guest pages.
 * So an ordinary texture is mapped in its place.
 *
 * SPDX-License-Identifier: MIT
 */

#include "util/u_inlines.h"
#include "util/u_memory.h"

#include "virgl_neptune.h"
#include "virgl_resource.h"
#include "virgl_screen.h"

struct blob_transfer {
   struct pipe_transfer base;
   struct pipe_resource *copy;
   struct pipe_transfer *copy_transfer;
   /* all of the copy */
   struct pipe_box whole;
};

static void
free_transfer(struct blob_transfer *transfer)
{
   pipe_resource_reference(&transfer->base.resource, NULL);
   pipe_resource_reference(&transfer->copy, NULL);
   FREE(transfer);
}

static void *
texture_map(struct pipe_context *ctx, struct pipe_resource *resource,
            unsigned level, unsigned usage, const struct pipe_box *box,
            struct pipe_transfer **out_transfer)
{
   const struct pipe_resource templ = {
      .target = PIPE_TEXTURE_2D,
      .format = resource->format,
      .width0 = box->width,
      .height0 = box->height,
      .depth0 = 1,
      .array_size = 1,
      /* That gives it guest pages, so that one map can both read and write. */
      .bind = PIPE_BIND_RENDER_TARGET | PIPE_BIND_SHARED,
   };
   struct blob_transfer *transfer;
   void *pixels = NULL;

   if (!virgl_resource(resource)->blob_mem)
      return virgl_texture_transfer_map(ctx, resource, level, usage, box, out_transfer);

   transfer = CALLOC_STRUCT(blob_transfer);
   if (!transfer)
      return NULL;

   u_box_origin_2d(box->width, box->height, &transfer->whole);
   transfer->copy = ctx->screen->resource_create(ctx->screen, &templ);
   if (transfer->copy) {
      if (!(usage & (PIPE_MAP_DISCARD_RANGE | PIPE_MAP_DISCARD_WHOLE_RESOURCE)))
         ctx->resource_copy_region(ctx, transfer->copy, 0, 0, 0, 0, resource, 0, box);
      pixels = virgl_texture_transfer_map(ctx, transfer->copy, 0,
                                          usage & PIPE_MAP_READ_WRITE,
                                          &transfer->whole, &transfer->copy_transfer);
   }
   if (!pixels) {
      free_transfer(transfer);
      return NULL;
   }

   pipe_resource_reference(&transfer->base.resource, resource);
   transfer->base.usage = usage;
   transfer->base.box = *box;
   transfer->base.stride = transfer->copy_transfer->stride;
   transfer->base.layer_stride = transfer->copy_transfer->layer_stride;
   *out_transfer = &transfer->base;
   return pixels;
}

static void
texture_unmap(struct pipe_context *ctx, struct pipe_transfer *base)
{
   struct blob_transfer *transfer = (struct blob_transfer *)base;

   if (!virgl_resource(base->resource)->blob_mem) {
      virgl_texture_transfer_unmap(ctx, base);
      return;
   }

   virgl_texture_transfer_unmap(ctx, transfer->copy_transfer);
   if (base->usage & PIPE_MAP_WRITE) {
      ctx->resource_copy_region(ctx, base->resource, 0, base->box.x, base->box.y, 0,
                                transfer->copy, 0, &transfer->whole);
      /* GBM never flushes the context in which it maps. */
      ctx->flush(ctx, NULL, 0);
   }
   free_transfer(transfer);
}

struct pipe_context *
virgl_neptune_create_context(struct pipe_screen *screen, void *priv,
                             unsigned flags)
{
   struct pipe_context *ctx =
      virgl_screen(screen)->neptune->stock.context_create(screen, priv, flags);

   if (ctx) {
      ctx->texture_map = texture_map;
      ctx->texture_unmap = texture_unmap;
   }
   return ctx;
}
