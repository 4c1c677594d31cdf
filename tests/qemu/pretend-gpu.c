// SPDX-License-Identifier: GPL-2.0-only
/*
 * A stand-in for a GPU with tiled and compressed layouts, preloaded into QEMU. Its
 * render node is /dev/null. It lays such images out, but cannot read them: Mesa's
 * software renderer imports their first plane as if it were linear.
 *
 * While EXTERNAL is on, it takes a linear dma-buf only as an external texture, as
 * NVIDIA's EGL does. It lists LINEAR so if that is on when QEMU asks.
 */
#include <drm_fourcc.h>
#include <epoxy/egl.h>
#include <gbm.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "must.h"
#include "switches.h"

#define AFBC	DRM_FORMAT_MOD_ARM_AFBC(AFBC_FORMAT_MOD_BLOCK_SIZE_16x16 | AFBC_FORMAT_MOD_SPARSE)
#define MAX_ATTRIBUTES	64

/* For XRGB8888, best first. */
static const uint64_t modifiers[] = {
	I915_FORMAT_MOD_Y_TILED_GEN12_RC_CCS, AFBC, I915_FORMAT_MOD_4_TILED, DRM_FORMAT_MOD_LINEAR,
};

struct gbm_bo {
	uint64_t modifier, size;
	uint32_t planes, pitches[2], offsets[2];
};

struct gbm_device *gbm_create_device(int fd)
{
	struct stat node, null;

	if (fstat(fd, &node) || stat("/dev/null", &null) || node.st_rdev != null.st_rdev)
		return NULL;
	return malloc(1);
}

void gbm_device_destroy(struct gbm_device *gbm)
{
	free(gbm);
}

static struct gbm_bo *lay_out(uint32_t width, uint32_t height, uint64_t modifier)
{
	struct gbm_bo *bo = calloc(1, sizeof(*bo));
	uint32_t rows = roundup(height, 32);

	bo->modifier = modifier;
	bo->planes = 1;
	/* Wider than it has to be, so that a guest cannot have guessed it. */
	bo->pitches[0] = roundup(width * 4, 512) + 512;
	bo->size = bo->pitches[0] * rows;
	if (modifier == AFBC) {
		/* A header of 16 bytes for each block of 1024. */
		bo->size += roundup(bo->size / 64, 4096);
	} else if (modifier == I915_FORMAT_MOD_Y_TILED_GEN12_RC_CCS) {
		bo->planes = 2;
		bo->pitches[1] = bo->pitches[0] / 8;
		bo->offsets[1] = bo->size;
		bo->size += roundup(bo->pitches[1] * rows / 32, 4096);
	}
	return bo;
}

struct gbm_bo *gbm_bo_create_with_modifiers2(struct gbm_device *gbm, uint32_t width,
					     uint32_t height, uint32_t format,
					     const uint64_t *allowed, const unsigned int count,
					     uint32_t flags)
{
	for (size_t i = 0; format == DRM_FORMAT_XRGB8888 && i < ARRAY_SIZE(modifiers); i++)
		for (unsigned int j = 0; j < count; j++)
			if (allowed[j] == modifiers[i])
				return lay_out(width, height, modifiers[i]);
	return NULL;
}

void gbm_bo_destroy(struct gbm_bo *bo)
{
	free(bo);
}

uint64_t gbm_bo_get_modifier(struct gbm_bo *bo)
{
	return bo->modifier;
}

int gbm_bo_get_plane_count(struct gbm_bo *bo)
{
	return bo->planes;
}

union gbm_bo_handle gbm_bo_get_handle_for_plane(struct gbm_bo *bo, int plane)
{
	return (union gbm_bo_handle){ .u32 = 1 };
}

uint32_t gbm_bo_get_stride_for_plane(struct gbm_bo *bo, int plane)
{
	return bo->pitches[plane];
}

uint32_t gbm_bo_get_offset(struct gbm_bo *bo, int plane)
{
	return bo->offsets[plane];
}

int gbm_bo_get_fd(struct gbm_bo *bo)
{
	int fd = MUST(memfd_create("pretend-gpu", MFD_CLOEXEC));

	MUST(ftruncate(fd, bo->size));
	return fd;
}

#define MESA(name)	((typeof(epoxy_##name))eglGetProcAddress(#name))

static EGLDisplay get_display(EGLenum platform, void *native, const EGLint *attributes)
{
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

/* Worst first: EGL promises no order. */
static EGLBoolean query_modifiers(EGLDisplay display, EGLint format, EGLint size,
				  EGLuint64KHR *list, EGLBoolean *external, EGLint *count)
{
	if (format == DRM_FORMAT_XRGB8888) {
		*count = ARRAY_SIZE(modifiers);
		for (int i = 0; i < MIN(size, *count); i++)
			list[i] = modifiers[*count - 1 - i];
	} else if (!MESA(eglQueryDmaBufModifiersEXT)(display, format, size, list, NULL, count)) {
		return EGL_FALSE;
	}

	for (int i = 0; external && i < MIN(size, *count); i++)
		external[i] = list[i] == DRM_FORMAT_MOD_LINEAR && switch_is_on(EXTERNAL);
	return EGL_TRUE;
}

/* The image that was made last, if that is a linear dma-buf. QEMU binds each at once. */
static EGLImageKHR linear_image;

static EGLImageKHR create_image(EGLDisplay display, EGLContext context, EGLenum target,
				EGLClientBuffer buffer, const EGLint *given)
{
	EGLint attributes[MAX_ATTRIBUTES], *next = attributes;
	bool linear = true;
	EGLImageKHR image;

	linear_image = NULL;
	if (target != EGL_LINUX_DMA_BUF_EXT)
		return MESA(eglCreateImageKHR)(display, context, target, buffer, given);

	for (; *given != EGL_NONE; given += 2) {
		if (given[0] == EGL_DMA_BUF_PLANE0_MODIFIER_HI_EXT && given[1])
			linear = false;
		/* The modifiers and the other planes have the higher numbers. */
		if (given[0] <= EGL_DMA_BUF_PLANE0_PITCH_EXT) {
			*next++ = given[0];
			*next++ = given[1];
		}
	}
	*next = EGL_NONE;
	image = MESA(eglCreateImageKHR)(display, context, target, buffer, attributes);
	if (linear)
		linear_image = image;
	return image;
}

/* Without an image, GL raises an error and leaves the texture empty. */
static void bind_image(GLenum target, GLeglImageOES image)
{
	if (target == GL_TEXTURE_2D && image == linear_image && switch_is_on(EXTERNAL))
		image = NULL;
	MESA(glEGLImageTargetTexture2DOES)(target, image);
}

/* libepoxy calls through these pointers. */
static void __attribute__((constructor)) take_over(void)
{
	epoxy_eglGetPlatformDisplayEXT = get_display;
	epoxy_eglChooseConfig = choose_config;
	epoxy_eglQueryDmaBufModifiersEXT = query_modifiers;
	epoxy_eglCreateImageKHR = create_image;
	epoxy_glEGLImageTargetTexture2DOES = bind_image;
}
