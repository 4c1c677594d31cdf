/*
 * The formats and layouts that a screen lists.
 *
 * SPDX-License-Identifier: MIT
 */

#include <unistd.h>
#include <xf86drm.h>

#include "drm-uapi/drm_fourcc.h"
#include "util/format/u_format.h"
#include "util/u_memory.h"

#include "virgl_neptune.h"
#include "virgl_screen.h"

#define TWIN(format, fourcc, host_format, host_fourcc)                      \
   { PIPE_FORMAT_##format, PIPE_FORMAT_##host_format,                       \
     DRM_FORMAT_##host_fourcc, DRM_FORMAT_##fourcc }
#define SAME(format, fourcc) TWIN(format, fourcc, format, fourcc)

/* The RGB formats that virglrenderer has a fourcc for. No capset lists them. */
static const struct virgl_blob_format blob_formats[] = {
   SAME(B8G8R8X8_UNORM, XRGB8888),
   SAME(B8G8R8A8_UNORM, ARGB8888),
   SAME(R8G8B8X8_UNORM, XBGR8888),
   SAME(R8G8B8A8_UNORM, ABGR8888),
   SAME(B10G10R10X2_UNORM, XRGB2101010),
   SAME(R10G10B10A2_UNORM, ABGR2101010),
   TWIN(R10G10B10X2_UNORM, XBGR2101010, R10G10B10A2_UNORM, ABGR2101010),
   SAME(R16G16B16X16_FLOAT, XBGR16161616F),
   SAME(R16G16B16A16_FLOAT, ABGR16161616F),
   SAME(B5G6R5_UNORM, RGB565),
};

const struct virgl_blob_format *
virgl_blob_format(enum pipe_format format)
{
   for (unsigned i = 0; i < ARRAY_SIZE(blob_formats); i++) {
      if (blob_formats[i].format == util_format_linear(format))
         return &blob_formats[i];
   }
   return NULL;
}

unsigned
virgl_neptune_count_planes(const struct virgl_neptune *neptune,
                           const struct virgl_blob_format *format,
                           uint64_t modifier)
{
   for (unsigned i = 0; format && i < neptune->num_pairs; i++) {
      if (neptune->pairs[i].format == format->host_fourcc &&
          neptune->pairs[i].modifier == modifier)
         return neptune->pairs[i].num_planes;
   }
   return 0;
}

/* Video and its planes come in virgl's own textures, which need no import.
 * Any other format may be taken by a Vulkan swapchain, whose images are blobs.
 */
static bool
offers_format(struct pipe_screen *screen, enum pipe_format format)
{
   return virgl_blob_format(format) || util_format_is_yuv(format) ||
          util_format_get_nr_components(format) < 3;
}

/* LINEAR is always there, because that is what virgl's own textures claim to
 * be, and a client with the stock virgl can make nothing else.
 */
static void
query_modifiers(struct pipe_screen *screen, enum pipe_format pipe_format,
                int max, uint64_t *modifiers, unsigned *external_only,
                int *out_count)
{
   const struct virgl_neptune *neptune = virgl_screen(screen)->neptune;
   const struct virgl_blob_format *format = virgl_blob_format(pipe_format);
   int count = 0;

   for (unsigned i = 0; format && i <= neptune->num_pairs; i++) {
      const bool linear = i == neptune->num_pairs;

      if (!linear && neptune->pairs[i].format != format->host_fourcc)
         continue;
      if (count < max) {
         modifiers[count] =
            linear ? DRM_FORMAT_MOD_LINEAR : neptune->pairs[i].modifier;
         if (external_only)
            external_only[count] = false;
      }
      count++;
   }

   *out_count = max ? MIN2(count, max) : count;
}

static unsigned
get_modifier_planes(struct pipe_screen *screen, uint64_t modifier,
                    enum pipe_format format)
{
   const struct virgl_neptune *neptune = virgl_screen(screen)->neptune;
   const unsigned planes =
      virgl_neptune_count_planes(neptune, virgl_blob_format(format), modifier);

   return planes ? planes : util_format_get_num_planes(format);
}

/* Returns the size of the whole answer, or 0. */
static uint32_t
query(int fd, enum drm_neptune_query type, void *answer, uint32_t size)
{
   struct drm_neptune_dev_query args = {
      .type = type,
      .size = size,
      .pointer = (uintptr_t)answer,
   };

   return drmIoctl(fd, DRM_IOCTL_NEPTUNE_DEV_QUERY, &args) ? 0 : args.size;
}

static void
read_pairs(struct virgl_neptune *neptune)
{
   const uint32_t size = query(neptune->fd, DRM_NEPTUNE_QUERY_FORMATS, NULL, 0);
   struct drm_neptune_format *pairs = neptune->pairs = CALLOC(1, size);

   if (!pairs || !query(neptune->fd, DRM_NEPTUNE_QUERY_FORMATS, pairs, size))
      return;

   for (unsigned i = 0; i < size / sizeof(*pairs); i++) {
      if (pairs[i].modifier != DRM_FORMAT_MOD_LINEAR &&
          pairs[i].num_planes <= VIRGL_MAX_PLANE_COUNT)
         pairs[neptune->num_pairs++] = pairs[i];
   }
}

static bool
host_imports_blobs(const struct virgl_screen *vs)
{
   const struct virgl_caps_v2 *caps = &vs->caps.caps.v2;

   return caps->host_feature_check_version >= 18 ||
          (caps->capability_bits_v2 & VIRGL_CAP_V2_UNTYPED_RESOURCE);
}

void
virgl_neptune_init(struct virgl_screen *vs)
{
   const int fd = vs->base.get_screen_fd(&vs->base);
   struct drm_neptune_device device = { 0 };
   struct virgl_neptune *neptune;

   if (!query(fd, DRM_NEPTUNE_QUERY_DEVICE, &device, sizeof(device)) ||
       !(device.features & DRM_NEPTUNE_FEATURE_BLOB) || !host_imports_blobs(vs))
      return;

   neptune = vs->neptune = CALLOC_STRUCT(virgl_neptune);
   if (!neptune)
      return;

   neptune->fd = fd;
   neptune->features = device.features;
   neptune->scout.fd = -1;
   simple_mtx_init(&neptune->scout.lock, mtx_plain);
   memcpy(&neptune->stock, &vs->base, sizeof(vs->base));

   /* What a host without the extension lists, its operator has vouched for. */
   if ((device.features & DRM_NEPTUNE_FEATURE_IMAGES) || !device.extension_version)
      read_pairs(neptune);

   if (device.features & DRM_NEPTUNE_FEATURE_MODIFIERS)
      vs->base.query_dmabuf_modifiers = query_modifiers;
   vs->base.get_dmabuf_modifier_planes = get_modifier_planes;
   vs->base.offers_dmabuf_format = offers_format;
   vs->base.context_create = virgl_neptune_create_context;
   virgl_neptune_init_resource_functions(&vs->base);
}

void
virgl_neptune_fini(struct virgl_screen *vs)
{
   struct virgl_neptune *neptune = vs->neptune;

   if (!neptune)
      return;

   if (neptune->scout.fd >= 0)
      close(neptune->scout.fd);
   simple_mtx_destroy(&neptune->scout.lock);
   FREE(neptune->pairs);
   FREE(neptune);
}
