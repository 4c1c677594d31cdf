// SPDX-License-Identifier: GPL-2.0-only
/*
 * The GPU's EGL, preloaded into QEMU. It serves both the display and virglrenderer, whose
 * imports are all made in the main thread.
 *
 * While EXTERNAL is on, it takes a linear dma-buf only as an external texture, as
 * NVIDIA's EGL does. It lists LINEAR so if that is on when QEMU asks.
 */
#include <dlfcn.h>
#include <epoxy/egl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/queue.h>

#include "shadow.h"
#include "switches.h"

#define MESA(name)	((typeof(epoxy_##name))eglGetProcAddress(#name))
#define MAX_ATTRIBUTES	64
/* EGL_DRM_RENDER_NODE_FILE_EXT, which libepoxy 1.5 lacks. */
#define RENDER_NODE	0x3377

/* A tiled dma-buf. It lasts while it has its image or its texture. */
struct import {
	LIST_ENTRY(import) link;
	struct shadow *shadow;
	EGLImageKHR image;
	GLuint texture;
};

static LIST_HEAD(, import) imports;
/* The image that was made last, if that is a linear dma-buf. Each is bound at once. */
static EGLImageKHR linear_image;
static bool in_stream;

static EGLDisplay get_display(EGLenum platform, void *native, const EGLint *attributes)
{
	if (platform != EGL_PLATFORM_GBM_MESA)
		return MESA(eglGetPlatformDisplayEXT)(platform, native, attributes);
	return MESA(eglGetPlatformDisplayEXT)(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
}

/* That platform has no windows. */
static EGLBoolean choose_config(EGLDisplay display, const EGLint *wanted, EGLConfig *configs,
				EGLint size, EGLint *count)
{
	EGLint attributes[MAX_ATTRIBUTES], *next = attributes;

	for (; *wanted != EGL_NONE; wanted += 2) {
		*next++ = wanted[0];
		*next++ = wanted[0] == EGL_SURFACE_TYPE ? EGL_PBUFFER_BIT : wanted[1];
	}
	*next = EGL_NONE;
	return MESA(eglChooseConfig)(display, attributes, configs, size, count);
}

static const char *query_device(EGLDeviceEXT device, EGLint name)
{
	return name == RENDER_NODE ? "/dev/null" : MESA(eglQueryDeviceStringEXT)(device, name);
}

/* Worst first: EGL promises no order. */
static EGLBoolean query_modifiers(EGLDisplay display, EGLint format, EGLint size,
				  EGLuint64KHR *list, EGLBoolean *external, EGLint *count)
{
	if ((format == DRM_FORMAT_XRGB2101010 || format == DRM_FORMAT_ARGB2101010) &&
	    switch_is_on(ONLY_BGR_30)) {
		*count = 0;
		return EGL_FALSE;
	}

	if (fourcc_can_be_tiled(format)) {
		*count = ARRAY_SIZE(gpu_modifiers);
		for (int i = 0; i < MIN(size, *count); i++)
			list[i] = gpu_modifiers[*count - 1 - i];
	} else if (!MESA(eglQueryDmaBufModifiersEXT)(display, format, size, list, NULL, count)) {
		return EGL_FALSE;
	}

	for (int i = 0; external && i < MIN(size, *count); i++)
		external[i] = list[i] == DRM_FORMAT_MOD_LINEAR && switch_is_on(EXTERNAL);
	return EGL_TRUE;
}

/* Returns 0 for one that is absent. */
static uint32_t attribute(const EGLint *attributes, EGLint name)
{
	for (; *attributes != EGL_NONE; attributes += 2)
		if (attributes[0] == name)
			return attributes[1];
	return 0;
}

static struct layout read_layout(const EGLint *given)
{
	return (struct layout){
		.modifier = (uint64_t)attribute(given, EGL_DMA_BUF_PLANE0_MODIFIER_HI_EXT) << 32 |
			    attribute(given, EGL_DMA_BUF_PLANE0_MODIFIER_LO_EXT),
		.width = attribute(given, EGL_WIDTH),
		.height = attribute(given, EGL_HEIGHT),
		.planes = attribute(given, EGL_DMA_BUF_PLANE1_PITCH_EXT) ? 2 : 1,
		.pitches = { attribute(given, EGL_DMA_BUF_PLANE0_PITCH_EXT),
			     attribute(given, EGL_DMA_BUF_PLANE1_PITCH_EXT) },
		.offsets = { attribute(given, EGL_DMA_BUF_PLANE0_OFFSET_EXT),
			     attribute(given, EGL_DMA_BUF_PLANE1_OFFSET_EXT) },
	};
}

static EGLImageKHR import_shadow(EGLDisplay display, uint32_t fourcc, struct shadow *shadow)
{
	struct import *import = calloc(1, sizeof(*import));
	const EGLint attributes[] = {
		EGL_WIDTH, shadow->written.width,
		EGL_HEIGHT, shadow->written.height,
		EGL_LINUX_DRM_FOURCC_EXT, fourcc,
		EGL_DMA_BUF_PLANE0_FD_EXT, shadow->fd,
		EGL_DMA_BUF_PLANE0_PITCH_EXT, shadow->pitch,
		EGL_DMA_BUF_PLANE0_OFFSET_EXT, 0,
		EGL_NONE,
	};

	EXPECT(import);
	import->shadow = shadow;
	import->image = MESA(eglCreateImageKHR)(display, EGL_NO_CONTEXT, EGL_LINUX_DMA_BUF_EXT,
						NULL, attributes);
	EXPECT(import->image);
	LIST_INSERT_HEAD(&imports, import, link);
	return import->image;
}

static EGLImageKHR create_image(EGLDisplay display, EGLContext context, EGLenum target,
				EGLClientBuffer buffer, const EGLint *given)
{
	struct shadow *shadow;
	struct layout layout;
	uint32_t fourcc;

	linear_image = NULL;
	if (target != EGL_LINUX_DMA_BUF_EXT)
		return MESA(eglCreateImageKHR)(display, context, target, buffer, given);

	layout = read_layout(given);
	if (!is_tiled(layout.modifier)) {
		linear_image = MESA(eglCreateImageKHR)(display, context, target, buffer, given);
		return linear_image;
	}

	fourcc = attribute(given, EGL_LINUX_DRM_FOURCC_EXT);
	if (!fourcc_can_be_tiled(fourcc))
		return EGL_NO_IMAGE_KHR;
	shadow = shadow_create(attribute(given, EGL_DMA_BUF_PLANE0_FD_EXT), &layout);
	return shadow ? import_shadow(display, fourcc, shadow) : EGL_NO_IMAGE_KHR;
}

static void let_go(EGLImageKHR image, GLuint texture)
{
	struct import *import, *next;

	for (import = LIST_FIRST(&imports); import; import = next) {
		next = LIST_NEXT(import, link);
		if (import->image == image)
			import->image = NULL;
		if (import->texture == texture)
			import->texture = 0;
		if (!import->image && !import->texture) {
			LIST_REMOVE(import, link);
			shadow_destroy(import->shadow);
			free(import);
		}
	}
}

static EGLBoolean destroy_image(EGLDisplay display, EGLImageKHR image)
{
	let_go(image, 0);
	return MESA(eglDestroyImageKHR)(display, image);
}

void tiling_gpu_delete_textures(GLsizei count, const GLuint *names)
{
	for (GLsizei i = 0; i < count; i++)
		let_go(NULL, names[i]);
	MESA(glDeleteTextures)(count, names);
}

/* Without an image, GL raises an error and leaves the texture empty. */
static GLeglImageOES note_texture(GLenum target, GLeglImageOES image)
{
	struct import *import;

	LIST_FOREACH(import, &imports, link)
		if (import->image == image)
			glGetIntegerv(GL_TEXTURE_BINDING_2D, (GLint *)&import->texture);

	if (target == GL_TEXTURE_2D && image == linear_image && switch_is_on(EXTERNAL))
		return NULL;
	return image;
}

static void bind_image(GLenum target, GLeglImageOES image)
{
	MESA(glEGLImageTargetTexture2DOES)(target, note_texture(target, image));
}

static void store_image(GLenum target, GLeglImageOES image, const GLint *attributes)
{
	MESA(glEGLImageTargetTexStorageEXT)(target, note_texture(target, image), attributes);
}

static void finish(void)
{
	struct import *import;

	MESA(glFinish)();
	LIST_FOREACH(import, &imports, link)
		shadow_to_tiles(import->shadow);
}

static void catch_up(void)
{
	struct import *import;

	LIST_FOREACH(import, &imports, link)
		shadow_from_tiles(import->shadow);
}

/* That is how the displays draw. */
static void blit(GLint x0, GLint y0, GLint x1, GLint y1, GLint to_x0, GLint to_y0, GLint to_x1,
		 GLint to_y1, GLbitfield mask, GLenum filter)
{
	if (!in_stream)
		catch_up();
	MESA(glBlitFramebuffer)(x0, y0, x1, y1, to_x0, to_y0, to_x1, to_y1, mask, filter);
}

int virgl_renderer_submit_cmd(void *stream, int context, int words);

int virgl_renderer_submit_cmd(void *stream, int context, int words)
{
	static typeof(virgl_renderer_submit_cmd) *submit;
	int ret;

	/* Debian's QEMU loads it with a module, out of RTLD_NEXT's sight. */
	if (!submit)
		submit = dlsym(dlopen("libvirglrenderer.so.1", RTLD_LAZY), __func__);

	catch_up();
	in_stream = true;
	ret = submit(stream, context, words);
	in_stream = false;
	if (!LIST_EMPTY(&imports))
		finish();
	return ret;
}

/* libepoxy calls through these pointers. */
static void __attribute__((constructor)) take_over(void)
{
	epoxy_eglGetPlatformDisplayEXT = get_display;
	epoxy_eglChooseConfig = choose_config;
	epoxy_eglQueryDeviceStringEXT = query_device;
	epoxy_eglQueryDmaBufModifiersEXT = query_modifiers;
	epoxy_eglCreateImageKHR = create_image;
	epoxy_eglDestroyImageKHR = destroy_image;
	epoxy_glEGLImageTargetTexture2DOES = bind_image;
	epoxy_glEGLImageTargetTexStorageEXT = store_image;
	epoxy_glDeleteTextures = tiling_gpu_delete_textures;
	epoxy_glBlitFramebuffer = blit;
	epoxy_glFinish = finish;
}
