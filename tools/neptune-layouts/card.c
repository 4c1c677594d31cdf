// SPDX-License-Identifier: GPL-2.0-only
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GLES3/gl3.h>
#include <GLES2/gl2ext.h>
#include <err.h>
#include <stdlib.h>

#include "card.h"

#define EXIT_TROUBLE	2

static const char vertex_shader[] =
	"#version 300 es\n"
	"void main()\n"
	"{\n"
	"	gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0, 1);\n"
	"}\n";

static const char fragment_shader[] =
	"#version 300 es\n"
	"precision highp float;\n"
	"precision highp int;\n"
	"out vec4 colour;\n"
	"void main()\n"
	"{\n"
	"	ivec2 p = ivec2(gl_FragCoord.xy);\n"
	"	colour = vec4(ivec4(p, p.x / 16 * 37 + p.y / 16 * 91, 255) & 255) / 255.0;\n"
	"}\n";

static void attach_shader(GLuint program, GLenum type, const char *text)
{
	GLuint shader = glCreateShader(type);

	glShaderSource(shader, 1, &text, NULL);
	glCompileShader(shader);
	glAttachShader(program, shader);
}

void card_init(struct gbm_device *gbm)
{
	static const EGLint gles3[] = { EGL_CONTEXT_MAJOR_VERSION, 3, EGL_NONE };
	EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_GBM_KHR, gbm, NULL);
	GLuint program, framebuffer;
	EGLContext context;

	if (!eglInitialize(display, NULL, NULL))
		errx(EXIT_TROUBLE, "EGL does not start: error %#x", eglGetError());
	context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, gles3);
	if (!context || !eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context))
		errx(EXIT_TROUBLE, "there is no OpenGL ES 3: error %#x", eglGetError());

	program = glCreateProgram();
	attach_shader(program, GL_VERTEX_SHADER, vertex_shader);
	attach_shader(program, GL_FRAGMENT_SHADER, fragment_shader);
	glLinkProgram(program);
	glUseProgram(program);
	glGenFramebuffers(1, &framebuffer);
	glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
	glDisable(GL_DITHER);
}

uint64_t *card_modifiers(uint32_t format, int *count)
{
	PFNEGLQUERYDMABUFMODIFIERSEXTPROC query =
		(void *)eglGetProcAddress("eglQueryDmaBufModifiersEXT");
	uint64_t *modifiers;

	if (!query(eglGetCurrentDisplay(), format, 0, NULL, NULL, count))
		*count = 0;
	modifiers = calloc(*count + 1, sizeof(*modifiers));
	if (!modifiers)
		err(EXIT_TROUBLE, "calloc");
	if (*count)
		query(eglGetCurrentDisplay(), format, *count, modifiers, NULL, count);
	return modifiers;
}

bool card_draw(struct gbm_bo *bo)
{
	EGLImage image = eglCreateImage(eglGetCurrentDisplay(), EGL_NO_CONTEXT,
					EGL_NATIVE_PIXMAP_KHR, bo, NULL);
	PFNGLEGLIMAGETARGETRENDERBUFFERSTORAGEOESPROC store =
		(void *)eglGetProcAddress("glEGLImageTargetRenderbufferStorageOES");
	GLuint target;

	glGenRenderbuffers(1, &target);
	glBindRenderbuffer(GL_RENDERBUFFER, target);
	store(GL_RENDERBUFFER, image);
	glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, target);
	glViewport(0, 0, gbm_bo_get_width(bo), gbm_bo_get_height(bo));
	glDrawArrays(GL_TRIANGLES, 0, 3);
	glFinish();

	glDeleteRenderbuffers(1, &target);
	eglDestroyImage(eglGetCurrentDisplay(), image);
	return glGetError() == GL_NO_ERROR;
}
