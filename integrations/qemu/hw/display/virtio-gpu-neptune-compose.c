/*
 * Virtio GPU: an overlay and gamma, for consoles that take one image
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "ui/egl-helpers.h"
#include "trace.h"
#include "virtio-gpu-neptune-compose.h"
#include "virtio-gpu-neptune-gl.h"

/* One triangle that covers the viewport. */
static const char vertex_shader[] =
    "#version 300 es\n"
    "void main() {\n"
    "    vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1);\n"
    "    gl_Position = vec4(corner * 4.0 - 1.0, 0.0, 1.0);\n"
    "}\n";

static const char gamma_shader[] =
    "#version 300 es\n"
    "precision highp float;\n"
    "uniform highp sampler2D picture, table;\n"
    "out vec4 colour;\n"
    "vec4 look_up(float level) {\n"
    "    return texelFetch(table, ivec2(level * 255.0 + 0.5, 0), 0);\n"
    "}\n"
    "void main() {\n"
    "    vec4 c = texelFetch(picture, ivec2(gl_FragCoord.xy), 0);\n"
    "    colour = vec4(look_up(c.r).r, look_up(c.g).g, look_up(c.b).b, 1.0);\n"
    "}\n";

enum { PICTURE_UNIT, TABLE_UNIT };

/* Leaves it bound. */
static void fill_texture(uint32_t *texture, uint32_t width, uint32_t height,
                         const NeptunePixel *pixels)
{
    if (!*texture) {
        glGenTextures(1, texture);
    }
    glBindTexture(GL_TEXTURE_2D, *texture);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, width, height, 0, GL_RGBA,
                 GL_UNSIGNED_BYTE, pixels);
}

static bool set_up(NeptuneComposer *composer)
{
    GLuint program = neptune_gl_use_program(vertex_shader, gamma_shader);

    if (!program) {
        return false;
    }

    composer->program = program;
    glUniform1i(glGetUniformLocation(program, "picture"), PICTURE_UNIT);
    glUniform1i(glGetUniformLocation(program, "table"), TABLE_UNIT);
    glGenVertexArrays(1, &composer->vertices);
    glBindVertexArray(composer->vertices);
    glGenFramebuffers(1, &composer->read_fb);
    glBindFramebuffer(GL_READ_FRAMEBUFFER, composer->read_fb);
    glGenFramebuffers(1, &composer->draw_fb);
    glBindFramebuffer(GL_DRAW_FRAMEBUFFER, composer->draw_fb);
    glDisable(GL_DITHER);
    return true;
}

static bool make_current(NeptuneComposer *composer, QemuConsole *con)
{
    int version = epoxy_gl_version();
    QEMUGLParams params = { version / 10, version % 10 };

    if (!composer->context) {
        composer->context = qemu_console_gl_ctx_create(con, &params);
    }
    return composer->context &&
           !qemu_console_gl_ctx_make_current(con, composer->context) &&
           (composer->program || set_up(composer));
}

static void attach(GLenum target, GLuint texture)
{
    glFramebufferTexture2D(target, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture,
                           0);
}

static void draw_into(NeptuneView *view, const NeptuneFrame *frame)
{
    if (view->width != frame->width || view->height != frame->height) {
        view->width = view->rect.width = frame->width;
        view->height = view->rect.height = frame->height;
        fill_texture(&view->texture, view->width, view->height, NULL);
    }
    attach(GL_DRAW_FRAMEBUFFER, view->texture);
}

/* Unlike a shader, a blit ignores the swizzles that the renderer leaves set. */
static void blit(const NeptuneView *view, const struct virtio_gpu_rect *to)
{
    const struct virtio_gpu_rect *from = &view->rect;
    GLint top = from->y, bottom = from->y + from->height;

    if (view->bottom_up) {
        top = view->height - top;
        bottom = view->height - bottom;
    }
    attach(GL_READ_FRAMEBUFFER, view->texture);
    glBlitFramebuffer(from->x, top, from->x + from->width, bottom,
                      to->x, to->y, to->x + to->width, to->y + to->height,
                      GL_COLOR_BUFFER_BIT, GL_LINEAR);
    /* An attached texture would outlive its resource. */
    attach(GL_READ_FRAMEBUFFER, 0);
}

static void apply_gamma(NeptuneComposer *composer, NeptuneCanvas *canvas,
                        const NeptuneFrame *frame)
{
    draw_into(&canvas->result, frame);
    glActiveTexture(GL_TEXTURE0 + TABLE_UNIT);
    fill_texture(&composer->table, VIRTIO_NEPTUNE_GAMMA_SIZE, 1, frame->gamma);
    glActiveTexture(GL_TEXTURE0 + PICTURE_UNIT);
    glBindTexture(GL_TEXTURE_2D, canvas->scratch.texture);
    glViewport(0, 0, frame->width, frame->height);
    glDrawArrays(GL_TRIANGLES, 0, 3);
}

bool neptune_compose(NeptuneComposer *composer, QemuConsole *con,
                     NeptuneCanvas *canvas, const NeptuneFrame *frame)
{
    NeptuneView *first = frame->gamma ? &canvas->scratch : &canvas->result;

    if (!make_current(composer, con)) {
        warn_report_once("neptune-scanout: overlays and gamma need GLSL ES 3");
        return false;
    }

    trace_virtio_gpu_neptune_compose(frame->overlay, frame->gamma);
    draw_into(first, frame);
    if (frame->primary) {
        blit(frame->primary, &first->rect);
    } else {
        glClear(GL_COLOR_BUFFER_BIT);
    }
    if (frame->overlay) {
        blit(frame->overlay, &frame->overlay_dst);
    }
    if (frame->gamma) {
        apply_gamma(composer, canvas, frame);
    }
    glFinish();
    return true;
}

void neptune_canvas_destroy(NeptuneCanvas *canvas)
{
    if (canvas->result.texture) {
        glDeleteTextures(1, &canvas->result.texture);
        glDeleteTextures(1, &canvas->scratch.texture);
    }
    *canvas = (NeptuneCanvas) {};
}

void neptune_composer_destroy(NeptuneComposer *composer, QemuConsole *con)
{
    if (!composer->context) {
        return;
    }

    /* The context takes the rest with it. */
    glDeleteProgram(composer->program);
    glDeleteTextures(1, &composer->table);
    qemu_console_gl_ctx_destroy(con, composer->context);
}
