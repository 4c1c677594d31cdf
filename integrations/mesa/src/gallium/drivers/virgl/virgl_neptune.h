/*
 * What virgl does differently on the Neptune DRM driver: it lists the host's
 * layouts, imports blobs with all their planes, and allocates tiled images.
 *
 * SPDX-License-Identifier: MIT
 */

#ifndef VIRGL_NEPTUNE_H
#define VIRGL_NEPTUNE_H

#include "drm-uapi/neptune_drm.h"
#include "pipe/p_screen.h"
#include "util/simple_mtx.h"

struct virgl_screen;

/* A context on a file of its own, in which an import is tried first. */
struct virgl_scout {
   /* guards the rest, and the file's handles */
   simple_mtx_t lock;
   /* -1 until it is needed, and again once the host has ended the context */
   int fd;
   uint32_t last_blob_id;
};

struct virgl_neptune {
   int fd;
   /* a mask of enum drm_neptune_feature */
   uint64_t features;
   /* the tiled and compressed pairs that the host imports, best first */
   struct drm_neptune_format *pairs;
   unsigned num_pairs;

   struct virgl_scout scout;
   /* the screen as it was, for the resources that are no blobs */
   struct pipe_screen stock;
};

/* On any other kernel driver, this leaves the screen as it is. */
void
virgl_neptune_init(struct virgl_screen *vs);

void
virgl_neptune_fini(struct virgl_screen *vs);

/* A format that virglrenderer can make of a dma-buf. */
struct virgl_blob_format {
   enum pipe_format format;
   /* what the host is told: the same, or a twin with alpha, which views ignore */
   enum pipe_format host_format;
   /* that of the twin too */
   uint32_t host_fourcc;
   uint32_t fourcc;
};

/* Returns NULL for any other format. */
const struct virgl_blob_format *
virgl_blob_format(enum pipe_format format);

/* Returns 0 if the host does not list the pair. */
unsigned
virgl_neptune_count_planes(const struct virgl_neptune *neptune,
                           const struct virgl_blob_format *format,
                           uint64_t modifier);

void
virgl_neptune_init_resource_functions(struct pipe_screen *screen);

struct pipe_context *
virgl_neptune_create_context(struct pipe_screen *screen, void *priv,
                             unsigned flags);

/* Has the host make a texture of a dma-buf, with a virgl format and virgl's
 * bind flags. Returns false if it refuses. Without a scout, nobody knows.
 */
bool
virgl_scout_import(struct virgl_neptune *neptune, int dma_buf, uint32_t bind,
                   const struct drm_neptune_layout *layout);

#endif /* VIRGL_NEPTUNE_H */
