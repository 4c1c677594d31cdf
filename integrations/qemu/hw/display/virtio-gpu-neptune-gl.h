/*
 * Virtio GPU: small helpers for GL
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_VIRTIO_GPU_NEPTUNE_GL_H
#define HW_VIRTIO_GPU_NEPTUNE_GL_H

#include <epoxy/gl.h>

/* GL has a flag for each kind of error, and a lost context's never clears. */
#define NEPTUNE_GL_ERROR_FLAGS 8

/* Returns whether a call has failed since this was last asked. */
static inline bool neptune_gl_failed(void)
{
    int count = 0;

    while (count < NEPTUNE_GL_ERROR_FLAGS && glGetError()) {
        count++;
    }
    return count;
}

static inline void neptune_gl_attach_shader(GLuint program, GLenum type,
                                            const char *text)
{
    GLuint shader = glCreateShader(type);

    glShaderSource(shader, 1, &text, NULL);
    glCompileShader(shader);
    glAttachShader(program, shader);
    glDeleteShader(shader);
}

/* Returns a new program, which is then in use, or 0. */
static inline GLuint neptune_gl_use_program(const char *vertex,
                                            const char *fragment)
{
    GLuint program = glCreateProgram();
    GLint linked;

    neptune_gl_attach_shader(program, GL_VERTEX_SHADER, vertex);
    neptune_gl_attach_shader(program, GL_FRAGMENT_SHADER, fragment);
    glLinkProgram(program);
    glGetProgramiv(program, GL_LINK_STATUS, &linked);
    if (!linked) {
        glDeleteProgram(program);
        return 0;
    }

    glUseProgram(program);
    return program;
}

#endif
