// SPDX-License-Identifier: GPL-2.0-only
/*
 * Preloaded into QEMU, this gives Mesa's software renderer two habits of a GPU's
 * driver. A GL call without a current context is fatal, as it may be on NVIDIA's. And
 * work is not finished until the renderer's thread has waited for it.
 */
#include <dlfcn.h>
#include <epoxy/egl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "switches.h"

#define MESA(name)	((typeof(epoxy_##name))eglGetProcAddress(#name))
#define BUSY_US		2000

static atomic_bool query_pending;

static void need_context(const char *call)
{
	if (!eglGetCurrentContext()) {
		fprintf(stderr, "strict-gl: %s without a context\n", call);
		abort();
	}
}

static void gen_textures(GLsizei count, GLuint *names)
{
	need_context("glGenTextures");
	MESA(glGenTextures)(count, names);
}

static void delete_textures(GLsizei count, const GLuint *names)
{
	/* Both libraries take this call over, and this one starts last. */
	PFNGLDELETETEXTURESPROC other = dlsym(RTLD_DEFAULT, "tiling_gpu_delete_textures");

	need_context("glDeleteTextures");
	(other ?: MESA(glDeleteTextures))(count, names);
}

static void delete_framebuffers(GLsizei count, const GLuint *names)
{
	need_context("glDeleteFramebuffers");
	MESA(glDeleteFramebuffers)(count, names);
}

/* Only a virglrenderer with a thread for fences waits outside the main one. */
static void finish_work(void)
{
	if (gettid() != getpid() && query_pending)
		usleep(BUSY_US);
	while (gettid() != getpid() && switch_is_on(HOLD))
		usleep(BUSY_US);
	query_pending = false;
}

static GLenum wait_gl(GLsync sync, GLbitfield flags, GLuint64 timeout)
{
	finish_work();
	return MESA(glClientWaitSync)(sync, flags, timeout);
}

static EGLint wait_egl(EGLDisplay display, EGLSyncKHR sync, EGLint flags, EGLTimeKHR timeout)
{
	finish_work();
	return MESA(eglClientWaitSyncKHR)(display, sync, flags, timeout);
}

/* Given a file, virglrenderer would poll that instead. */
static EGLint export_fence(EGLDisplay display, EGLSyncKHR sync)
{
	return EGL_NO_NATIVE_FENCE_FD_ANDROID;
}

static void end_query(GLenum target)
{
	query_pending = true;
	MESA(glEndQuery)(target);
}

static void read_query(GLuint query, GLenum what, GLuint *value)
{
	if (what == GL_QUERY_RESULT_AVAILABLE && query_pending)
		*value = GL_FALSE;
	else
		MESA(glGetQueryObjectuiv)(query, what, value);
}

/* libepoxy calls through these pointers. */
static void __attribute__((constructor)) take_over(void)
{
	epoxy_glGenTextures = gen_textures;
	epoxy_glDeleteTextures = delete_textures;
	epoxy_glDeleteFramebuffers = delete_framebuffers;
	epoxy_glClientWaitSync = wait_gl;
	epoxy_eglClientWaitSyncKHR = wait_egl;
	epoxy_eglDupNativeFenceFDANDROID = export_fence;
	epoxy_glEndQuery = end_query;
	epoxy_glGetQueryObjectuiv = read_query;
}
