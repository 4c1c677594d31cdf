/*
 * Virtio GPU: drawing into dma-bufs of the host's own
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "ui/egl-helpers.h"
#include "virtio-gpu-neptune-gl.h"
#include "virtio-gpu-neptune-paint.h"
#include "virtio-gpu-neptune-source.h"

/* Every format holds these colours exactly. */
static const GLfloat nothing[4], blue[] = { 0, 0, 1, 1 },
                     yellow[] = { 1, 1, 0, 1 };

/* It is yellow on blue, and its edges are those of no tile. */
static const struct virtio_gpu_rect patch = { 37, 19, 301, 411 };

/* Binds the image as the framebuffer @fb. Returns NULL on failure. */
static QemuDmaBuf *open_image(int fd, const struct virtio_neptune_image *image,
                              const struct virtio_neptune_planes *planes,
                              egl_fb *fb)
{
    QemuDmaBuf *dmabuf =
        neptune_dmabuf_import(fd, &(struct virtio_neptune_set_scanout) {
            .r = { .width = image->width, .height = image->height },
            .image = *image,
            .planes = *planes,
        });

    if (dmabuf) {
        egl_fb_setup_for_tex(fb, image->width, image->height,
                             qemu_dmabuf_get_texture(dmabuf), false);
    }
    return dmabuf;
}

/* Returns false if anything has failed since open_image(). */
static bool close_image(QemuDmaBuf *dmabuf, egl_fb *fb)
{
    /* Another process may draw next, and knows of no fence of ours. */
    glFinish();
    egl_fb_destroy(fb);
    neptune_dmabuf_free(dmabuf);
    return !neptune_gl_failed();
}

bool neptune_paint_blank(int fd, const struct virtio_neptune_image *image,
                         const struct virtio_neptune_planes *planes)
{
    egl_fb fb = EGL_FB_INIT;
    QemuDmaBuf *dmabuf = open_image(fd, image, planes, &fb);

    if (!dmabuf) {
        return false;
    }

    glClearBufferfv(GL_COLOR, 0, nothing);
    return close_image(dmabuf, &fb);
}

static void draw_patch(void)
{
    glClearBufferfv(GL_COLOR, 0, blue);
    glEnable(GL_SCISSOR_TEST);
    glScissor(patch.x, patch.y, patch.width, patch.height);
    glClearBufferfv(GL_COLOR, 0, yellow);
    glDisable(GL_SCISSOR_TEST);
}

/* Reads @fb as the displays do, with a blit. */
static bool shows_patch(egl_fb *fb)
{
    g_autofree NeptunePixel *pixels = NULL;
    egl_fb window = EGL_FB_INIT;
    NeptuneView view = {
        .width = fb->width,
        .height = fb->height,
        .rect = { .width = fb->width, .height = fb->height },
    };
    bool right;

    glGenTextures(1, &view.texture);
    glBindTexture(GL_TEXTURE_2D, view.texture);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, fb->width, fb->height, 0, GL_RGBA,
                 GL_UNSIGNED_BYTE, NULL);
    egl_fb_setup_for_tex(&window, fb->width, fb->height, view.texture, true);
    egl_fb_blit(&window, fb, false);
    pixels = neptune_view_read(&view);
    egl_fb_destroy(&window);

    right = pixels;
    for (uint32_t i = 0; right && i < view.width * view.height; i++) {
        bool inside = i % view.width - patch.x < patch.width &&
                      i / view.width - patch.y < patch.height;
        uint8_t level = inside ? UINT8_MAX : 0;

        right = pixels[i].r == level && pixels[i].g == level &&
                pixels[i].b == UINT8_MAX - level;
    }
    return right;
}

/* The picture is read through an import of its own, as a guest's would be. */
bool neptune_paint_trial(int fd, const struct virtio_neptune_image *image,
                         const struct virtio_neptune_planes *planes)
{
    egl_fb fb = EGL_FB_INIT;
    QemuDmaBuf *dmabuf = open_image(fd, image, planes, &fb);
    bool right;

    if (!dmabuf) {
        return false;
    }
    draw_patch();
    if (!close_image(dmabuf, &fb)) {
        return false;
    }

    dmabuf = open_image(fd, image, planes, &fb);
    if (!dmabuf) {
        return false;
    }
    right = shows_patch(&fb);
    return close_image(dmabuf, &fb) && right;
}
