// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: mesa-layouts
 *
 * Lets Mesa's iris or radeonsi allocate images with every modifier that it offers,
 * and prints a line for each, in the form of layout-line.h. It runs under Mesa's
 * drm-shim, which plays the kernel's driver of a chosen chip.
 */
#include <amdgpu_drm.h>
#include <dlfcn.h>
#include <drm_fourcc.h>
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <fcntl.h>
#include <gbm.h>
#include <i915_drm.h>
#include <stdarg.h>
#include <sys/ioctl.h>

#include "layout-line.h"
#include "must.h"

#define MAX_MODIFIERS	64
#define MAX_HANDLES	65536

static const uint32_t formats[] = {
	DRM_FORMAT_RGB565, DRM_FORMAT_XRGB8888, DRM_FORMAT_XRGB2101010, DRM_FORMAT_ABGR16161616F,
};

static const struct {
	uint32_t width, height;
} sides[] = {
	{ 1, 1 }, { 64, 64 }, { 250, 33 }, { 33, 700 }, { 1366, 770 },
	{ 1920, 1080 }, { 3840, 2160 },
};

/* The shim exports no dma-buf to ask for its size, so watch the allocations. */
static uint64_t sizes[MAX_HANDLES];

int ioctl(int fd, unsigned long request, ...)
{
	union {
		struct drm_i915_gem_create intel;
		union drm_amdgpu_gem_create amd;
		struct drm_get_cap cap;
	} *arg;
	uint64_t amd_size = 0;
	va_list args;
	int ret;

	va_start(args, request);
	arg = va_arg(args, void *);
	va_end(args);

	if (request == DRM_IOCTL_AMDGPU_GEM_CREATE)
		amd_size = arg->amd.in.bo_size;
	ret = ((typeof(ioctl) *)dlsym(RTLD_NEXT, "ioctl"))(fd, request, arg);

	switch ((unsigned int)request) {
	case DRM_IOCTL_AMDGPU_GEM_CREATE:
		sizes[arg->amd.out.handle % MAX_HANDLES] = amd_size;
		break;
	case DRM_IOCTL_I915_GEM_CREATE:
	case DRM_IOCTL_I915_GEM_CREATE_EXT:
		sizes[arg->intel.handle % MAX_HANDLES] = arg->intel.size;
		break;
	case DRM_IOCTL_GET_CAP:
		/* Without this, GBM makes nothing but dumb buffers. */
		if (arg->cap.capability == DRM_CAP_PRIME)
			arg->cap.value |= DRM_PRIME_CAP_EXPORT;
		break;
	}
	return ret;
}

static void allocate(struct gbm_device *gbm, struct drm_neptune_layout layout)
{
	uint64_t modifier = layout.modifier, size;
	struct gbm_bo *bo = gbm_bo_create_with_modifiers2(gbm, layout.width, layout.height,
							  layout.format, &modifier, 1,
							  GBM_BO_USE_RENDERING |
							  GBM_BO_USE_SCANOUT);

	/* A driver may list a modifier that it only imports, or limit its size. */
	if (!bo)
		return;

	EXPECT(gbm_bo_get_modifier(bo) == modifier);
	layout.num_planes = gbm_bo_get_plane_count(bo);
	for (uint32_t i = 0; i < layout.num_planes; i++) {
		layout.pitches[i] = gbm_bo_get_stride_for_plane(bo, i);
		layout.offsets[i] = gbm_bo_get_offset(bo, i);
	}
	size = sizes[gbm_bo_get_handle(bo).u32 % MAX_HANDLES];
	/* On that GPU the kernel rounds a buffer up, and the shim does not. */
	if (modifier == I915_FORMAT_MOD_4_TILED_BMG_CCS)
		size = (size + 0xffff) & ~0xffffULL;
	/* iris also allocates deep formats so, which drm_fourcc.h rules out. */
	if (modifier != I915_FORMAT_MOD_Y_TILED_CCS || gbm_bo_get_bpp(bo) == 32)
		print_layout(&layout, size);
	gbm_bo_destroy(bo);
}

int main(void)
{
	PFNEGLQUERYDMABUFMODIFIERSEXTPROC query_modifiers =
		(void *)eglGetProcAddress("eglQueryDmaBufModifiersEXT");
	struct gbm_device *gbm = gbm_create_device(MUST(open("/dev/dri/renderD128", O_RDWR)));
	EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_GBM_KHR, gbm, NULL);
	EGLuint64KHR modifiers[MAX_MODIFIERS];
	EGLint count;

	EXPECT(gbm && eglInitialize(display, NULL, NULL));
	for (size_t f = 0; f < ARRAY_SIZE(formats); f++) {
		EXPECT(query_modifiers(display, formats[f], MAX_MODIFIERS, modifiers, NULL,
				       &count));
		for (int m = 0; m < count; m++)
			for (size_t s = 0; s < ARRAY_SIZE(sides); s++)
				allocate(gbm, (struct drm_neptune_layout){
					.modifier = modifiers[m],
					.width = sides[s].width,
					.height = sides[s].height,
					.format = formats[f],
				});
	}
	return EXIT_SUCCESS;
}
