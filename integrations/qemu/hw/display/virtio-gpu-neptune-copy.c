/*
 * Virtio GPU: copies of linear blobs that the display cannot import
 *
 * The displays want a GL_TEXTURE_2D. NVIDIA's EGL makes only an external
 * texture of a linear dma-buf, which only a GLES shader can read. And guest
 * pages may be in too many pieces for a udmabuf, or have a pitch that the GPU
 * refuses; the CPU reads those.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qemu/iov.h"
#include "standard-headers/drm/drm_fourcc.h"
#include "ui/egl-helpers.h"
#include "trace.h"
#include "virtio-gpu-neptune-copy.h"
#include "virtio-gpu-neptune-gl.h"

static const char vertex_shader[] =
    "attribute vec2 corner;\n"
    "varying highp vec2 place;\n"
    "void main() {\n"
    "    place = corner;\n"
    "    gl_Position = vec4(corner * 2.0 - 1.0, 0.0, 1.0);\n"
    "}\n";

static const char fragment_shader[] =
    "#extension GL_OES_EGL_image_external : require\n"
    "uniform mediump samplerExternalOES blob;\n"
    "varying highp vec2 place;\n"
    "void main() {\n"
    "    gl_FragColor = texture2D(blob, place);\n"
    "}\n";

/* One triangle that covers the viewport. */
static const GLfloat corners[] = { 0, 0, 2, 0, 0, 2 };

/*
 * A GLES context, or NULL if EGL has none that will do. It cannot share objects
 * with a desktop GL context, so its results leave it as EGL images. Like the
 * EGL display, it lasts until QEMU ends.
 */
static EGLContext reader;

/* SDL remembers what it has made current, so exactly that has to come back. */
typedef struct EglState {
    EGLenum api;
    EGLContext context;
    EGLSurface draw, read;
} EglState;

static EglState switch_to_gles(void)
{
    EglState state = {
        eglQueryAPI(), eglGetCurrentContext(),
        eglGetCurrentSurface(EGL_DRAW), eglGetCurrentSurface(EGL_READ),
    };

    eglBindAPI(EGL_OPENGL_ES_API);
    return state;
}

static void switch_back(EglState *state)
{
    eglBindAPI(state->api);
    eglMakeCurrent(qemu_egl_display, state->draw, state->read, state->context);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(EglState, switch_back)

static bool make_current(EGLContext context)
{
    return context && eglMakeCurrent(qemu_egl_display, EGL_NO_SURFACE,
                                     EGL_NO_SURFACE, context);
}

static bool set_reader_up(void)
{
    GLuint program = neptune_gl_use_program(vertex_shader, fragment_shader);
    GLuint framebuffer;
    GLint corner;

    if (!program) {
        return false;
    }

    corner = glGetAttribLocation(program, "corner");
    glVertexAttribPointer(corner, 2, GL_FLOAT, false, 0, corners);
    glEnableVertexAttribArray(corner);
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glDisable(GL_DITHER);
    return true;
}

static EGLContext create_reader(void)
{
    static const EGLint gles2[] = { EGL_CONTEXT_CLIENT_VERSION, 2, EGL_NONE };
    g_auto(EglState) state = switch_to_gles();
    EGLContext context = eglCreateContext(qemu_egl_display, EGL_NO_CONFIG_KHR,
                                          EGL_NO_CONTEXT, gles2);

    if (context && !(make_current(context) && set_reader_up())) {
        eglDestroyContext(qemu_egl_display, context);
        return EGL_NO_CONTEXT;
    }
    return context;
}

bool neptune_copy_reads_external_textures(void)
{
    static bool tried;

    if (!tried) {
        tried = true;
        reader = create_reader();
    }
    return reader;
}

static GLuint bind_new_texture(GLenum target)
{
    GLuint texture;

    glGenTextures(1, &texture);
    glBindTexture(target, texture);
    glTexParameteri(target, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glTexParameteri(target, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    return texture;
}

/* Returns the blob as a bound external texture of the reader's, or 0. */
static GLuint import_external(const NeptuneCopy *copy)
{
    bool implicit = copy->image.modifier == DRM_FORMAT_MOD_INVALID;
    const EGLint attributes[] = {
        EGL_WIDTH, copy->image.width,
        EGL_HEIGHT, copy->image.height,
        EGL_LINUX_DRM_FOURCC_EXT, copy->image.format,
        EGL_DMA_BUF_PLANE0_FD_EXT, copy->fd,
        EGL_DMA_BUF_PLANE0_PITCH_EXT, copy->pitch,
        EGL_DMA_BUF_PLANE0_OFFSET_EXT, copy->offset,
        implicit ? EGL_NONE : EGL_DMA_BUF_PLANE0_MODIFIER_LO_EXT,
        DRM_FORMAT_MOD_LINEAR,
        EGL_DMA_BUF_PLANE0_MODIFIER_HI_EXT, DRM_FORMAT_MOD_LINEAR >> 32,
        EGL_NONE,
    };
    EGLImageKHR image;
    GLuint texture;

    if (!make_current(reader)) {
        return 0;
    }
    image = eglCreateImageKHR(qemu_egl_display, EGL_NO_CONTEXT,
                              EGL_LINUX_DMA_BUF_EXT, NULL, attributes);
    if (!image) {
        return 0;
    }

    neptune_gl_failed();
    texture = bind_new_texture(GL_TEXTURE_EXTERNAL_OES);
    glEGLImageTargetTexture2DOES(GL_TEXTURE_EXTERNAL_OES, image);
    eglDestroyImageKHR(qemu_egl_display, image);
    if (neptune_gl_failed()) {
        glDeleteTextures(1, &texture);
        return 0;
    }
    return texture;
}

static bool can_import_external(const NeptuneCopy *copy)
{
    g_auto(EglState) state = switch_to_gles();
    GLuint texture = import_external(copy);

    glDeleteTextures(1, &texture);
    return texture;
}

/* Returns a new image with the blob's pixels, or NULL. */
static EGLImageKHR draw_external(const NeptuneCopy *copy)
{
    static const EGLint keep[] = { EGL_IMAGE_PRESERVED_KHR, true, EGL_NONE };
    g_auto(EglState) state = switch_to_gles();
    GLuint from = import_external(copy), to;
    EGLImageKHR image;

    if (!from) {
        return EGL_NO_IMAGE_KHR;
    }

    to = bind_new_texture(GL_TEXTURE_2D);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, copy->image.width,
                 copy->image.height, 0, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
    image = eglCreateImageKHR(qemu_egl_display, reader, EGL_GL_TEXTURE_2D_KHR,
                              (EGLClientBuffer)(uintptr_t)to, keep);
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D,
                           to, 0);
    glViewport(0, 0, copy->image.width, copy->image.height);
    glDrawArrays(GL_TRIANGLES, 0, 3);
    glFinish();
    glDeleteTextures(1, &from);
    glDeleteTextures(1, &to);
    return image;
}

static bool copy_external(NeptuneCopy *copy)
{
    EGLImageKHR image = draw_external(copy);

    if (!image) {
        return false;
    }

    glBindTexture(GL_TEXTURE_2D, copy->texture);
    glEGLImageTargetTexture2DOES(GL_TEXTURE_2D, image);
    eglDestroyImageKHR(qemu_egl_display, image);
    return true;
}

static void convert_to_rgba(NeptunePixel *pixels, size_t count, uint32_t format)
{
    bool swap = format == DRM_FORMAT_XRGB8888 || format == DRM_FORMAT_ARGB8888;
    bool solid = format == DRM_FORMAT_XRGB8888 || format == DRM_FORMAT_XBGR8888;

    for (size_t i = 0; i < count; i++) {
        NeptunePixel p = pixels[i];

        pixels[i] = (NeptunePixel) {
            swap ? p.b : p.r, p.g, swap ? p.r : p.b, solid ? UINT8_MAX : p.a,
        };
    }
}

static bool copy_pages(NeptuneCopy *copy)
{
    size_t width = copy->image.width, height = copy->image.height;
    g_autofree NeptunePixel *pixels = g_try_new(NeptunePixel, width * height);
    const struct iovec *iov = copy->res->iov, *end = iov + copy->res->iov_cnt;
    size_t offset = copy->offset;

    if (!pixels) {
        return false;
    }

    for (size_t y = 0; y < height; y++, offset += copy->pitch) {
        while (offset >= iov->iov_len) {
            offset -= iov++->iov_len;
        }
        iov_to_buf(iov, end - iov, offset, &pixels[y * width],
                   width * sizeof(*pixels));
    }
    convert_to_rgba(pixels, width * height, copy->image.format);

    glBindTexture(GL_TEXTURE_2D, copy->texture);
    /* The displays leave it set. */
    glPixelStorei(GL_UNPACK_ROW_LENGTH, 0);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, width, height, 0, GL_RGBA,
                 GL_UNSIGNED_BYTE, pixels);
    return true;
}

NeptuneCopy *neptune_copy_new(const struct virtio_gpu_simple_resource *res,
                              int fd,
                              const struct virtio_neptune_set_scanout *ss)
{
    NeptuneCopy copy = {
        .image = ss->image,
        .pitch = ss->planes.pitches[0],
        .offset = ss->planes.offsets[0],
        .fd = fd,
        .res = res,
    };

    if (fd < 0 || !neptune_copy_reads_external_textures() ||
        !can_import_external(&copy)) {
        if (iov_size(res->iov, res->iov_cnt) < res->blob_size) {
            return NULL;
        }
        copy.fd = -1;
    }

    copy.texture = bind_new_texture(GL_TEXTURE_2D);
    return g_memdup2(&copy, sizeof(copy));
}

void neptune_copy_free(NeptuneCopy *copy)
{
    glDeleteTextures(1, &copy->texture);
    g_free(copy);
}

bool neptune_copy_update(NeptuneCopy *copy)
{
    trace_virtio_gpu_neptune_copy(copy->res->resource_id,
                                  copy->fd < 0 ? "pages" : "external texture");
    return copy->fd < 0 ? copy_pages(copy) : copy_external(copy);
}
