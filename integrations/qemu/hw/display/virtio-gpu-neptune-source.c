/*
 * Virtio GPU: resources as textures to read from
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qemu/iov.h"
#include "ui/egl-helpers.h"
#include "virtio-gpu-neptune-gl.h"
#include "virtio-gpu-neptune-source.h"

#include <virglrenderer.h>

static void close_udmabuf(gpointer fd)
{
    if (GPOINTER_TO_INT(fd) >= 0) {
        close(GPOINTER_TO_INT(fd));
    }
}

GHashTable *neptune_udmabufs_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, close_udmabuf);
}

/* It is made in a copy, because virgl would not free what this adds to @res. */
static int create_udmabuf(VirtIOGPU *g, struct virtio_gpu_simple_resource *res)
{
    struct virtio_gpu_simple_resource pages = {
        .iov = res->iov,
        .iov_cnt = res->iov_cnt,
        .blob_size = res->blob_size,
    };
    int fd;

    if (iov_size(res->iov, res->iov_cnt) < res->blob_size) {
        return -1;
    }

    virtio_gpu_init_udmabuf(&pages);
    fd = pages.dmabuf_fd;
    pages.dmabuf_fd = -1;
    virtio_gpu_fini_udmabuf(g, &pages);
    return fd;
}

/* Returns a dma-buf that stays the resource's, or -1. */
static int blob_fd(VirtIOGPU *g, GHashTable *udmabufs,
                   struct virtio_gpu_simple_resource *res)
{
    gpointer key = GUINT_TO_POINTER(res->resource_id), value;
    int fd;

    if (res->dmabuf_fd >= 0) {
        return res->dmabuf_fd;
    }
    if (g_hash_table_lookup_extended(udmabufs, key, NULL, &value)) {
        return GPOINTER_TO_INT(value);
    }

    fd = create_udmabuf(g, res);
    g_hash_table_insert(udmabufs, key, GINT_TO_POINTER(fd));
    return fd;
}

void neptune_dmabuf_free(QemuDmaBuf *dmabuf)
{
    egl_dmabuf_release_texture(dmabuf);
    qemu_dmabuf_close(dmabuf);
    qemu_dmabuf_free(dmabuf);
}

QemuDmaBuf *neptune_dmabuf_import(int fd,
                                  const struct virtio_neptune_set_scanout *ss)
{
    /* The other planes share the first one's descriptor. */
    int fds[VIRTIO_NEPTUNE_MAX_PLANES] = { qemu_dup(fd), -1, -1, -1 };
    QemuDmaBuf *dmabuf;

    if (fds[0] < 0) {
        return NULL;
    }

    dmabuf = qemu_dmabuf_new(ss->r.width, ss->r.height, ss->planes.offsets,
                             ss->planes.pitches, ss->r.x, ss->r.y,
                             ss->image.width, ss->image.height,
                             ss->image.format, ss->image.modifier, fds,
                             ss->planes.num_planes, false, false);
    neptune_gl_failed();
    egl_dmabuf_import_texture(dmabuf);
    /* The texture has a name even if GL has refused to put the image in it. */
    if (!qemu_dmabuf_get_texture(dmabuf) || neptune_gl_failed()) {
        neptune_dmabuf_free(dmabuf);
        return NULL;
    }
    return dmabuf;
}

bool neptune_source_open(NeptuneSource *source, VirtIOGPU *g,
                         const NeptuneFormats *formats, GHashTable *udmabufs,
                         struct virtio_gpu_simple_resource *res,
                         const struct virtio_neptune_set_scanout *ss)
{
    bool can_copy = neptune_image_is_plain(&ss->image);
    int fd;

    *source = (NeptuneSource) { res->resource_id, ss->r };
    if (!res->blob_size) {
        return true;
    }

    fd = blob_fd(g, udmabufs, res);
    if (fd >= 0 && !(can_copy && formats->linear_is_external)) {
        /* A console cannot refuse a dma-buf, so it gets only a tried one. */
        source->dmabuf = neptune_dmabuf_import(fd, ss);
    }
    if (!source->dmabuf && can_copy) {
        source->copy = neptune_copy_new(res, fd, ss);
    }
    return neptune_source_is_blob(source);
}

void neptune_source_close(NeptuneSource *source)
{
    g_clear_pointer(&source->dmabuf, neptune_dmabuf_free);
    g_clear_pointer(&source->copy, neptune_copy_free);
    *source = (NeptuneSource) {};
}

bool neptune_source_view(const NeptuneSource *source, NeptuneView *view)
{
    struct virgl_renderer_resource_info info = {};

    if (source->dmabuf) {
        /* A console that lets go of a dma-buf deletes its texture. */
        egl_dmabuf_import_texture(source->dmabuf);
        info.tex_id = qemu_dmabuf_get_texture(source->dmabuf);
        info.width = qemu_dmabuf_get_backing_width(source->dmabuf);
        info.height = qemu_dmabuf_get_backing_height(source->dmabuf);
    } else if (source->copy) {
        if (!neptune_copy_update(source->copy)) {
            return false;
        }
        info.tex_id = source->copy->texture;
        info.width = source->copy->image.width;
        info.height = source->copy->image.height;
    } else if (!source->resource_id ||
               virgl_renderer_resource_get_info(source->resource_id, &info)) {
        return false;
    }

    *view = (NeptuneView) {
        .texture = info.tex_id,
        .width = info.width,
        .height = info.height,
        .bottom_up = info.flags & VIRTIO_GPU_RESOURCE_FLAG_Y_0_TOP,
        .rect = source->rect,
    };
    return view->texture;
}

NeptunePixel *neptune_view_read(const NeptuneView *view)
{
    const struct virtio_gpu_rect *r = &view->rect;
    NeptunePixel *pixels = g_try_new0(NeptunePixel,
                                      (size_t)r->width * r->height);
    egl_fb fb = EGL_FB_INIT;

    if (!pixels) {
        return NULL;
    }

    egl_fb_setup_for_tex(&fb, view->width, view->height, view->texture, false);
    glReadPixels(r->x, view->bottom_up ? view->height - r->y - r->height : r->y,
                 r->width, r->height, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    egl_fb_destroy(&fb);

    for (size_t y = 0; view->bottom_up && y < r->height / 2; y++) {
        NeptunePixel *top = &pixels[y * r->width];
        NeptunePixel *bottom = &pixels[(r->height - 1 - y) * r->width];

        for (uint32_t x = 0; x < r->width; x++) {
            NeptunePixel pixel = top[x];

            top[x] = bottom[x];
            bottom[x] = pixel;
        }
    }
    return pixels;
}
