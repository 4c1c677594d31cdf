// SPDX-License-Identifier: GPL-2.0-only
/* A draw through Mesa's virgl, and the wait for it. */
#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>
#include <string.h>

#include "gpu.h"

#define SIDE	64

static void draw_and_finish(int unused)
{
	glRectf(-0.5, -0.5, 0.5, 0.5);
	glFinish();
}

void bench_gl(void)
{
	EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
	EGLContext context;
	uint32_t pixel;

	EXPECT(eglInitialize(display, NULL, NULL) && eglBindAPI(EGL_OPENGL_API));
	context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, NULL);
	EXPECT(context && eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context));
	EXPECT(strstr((const char *)glGetString(GL_RENDERER), "virgl"));

	glBindRenderbuffer(GL_RENDERBUFFER, 1);
	glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, SIDE, SIDE);
	glBindFramebuffer(GL_FRAMEBUFFER, 1);
	glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, 1);
	glViewport(0, 0, SIDE, SIDE);

	row_repeat("gl-finish", draw_and_finish, 0);

	glReadPixels(SIDE / 2, SIDE / 2, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, &pixel);
	EXPECT(pixel == UINT32_MAX);
}
