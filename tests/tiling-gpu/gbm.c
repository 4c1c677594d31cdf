// SPDX-License-Identifier: GPL-2.0-only
/* The GPU's allocator. Its render node is /dev/null, and its dma-bufs are memfds. */
#include <fcntl.h>
#include <gbm.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "must.h"
#include "tiles.h"

/* What new memory holds, so that it shows if nobody clears it. */
#define LEFTOVERS	0x5a

struct gbm_bo {
	struct layout layout;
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

struct gbm_bo *gbm_bo_create_with_modifiers2(struct gbm_device *gbm, uint32_t width,
					     uint32_t height, uint32_t format,
					     const uint64_t *allowed, const unsigned int count,
					     uint32_t flags)
{
	uint64_t modifier = best_modifier(allowed, count);
	struct gbm_bo *bo;

	if (!fourcc_can_be_tiled(format) || modifier == DRM_FORMAT_MOD_INVALID)
		return NULL;

	bo = malloc(sizeof(*bo));
	EXPECT(bo);
	bo->layout = lay_out(modifier, width, height);
	return bo;
}

void gbm_bo_destroy(struct gbm_bo *bo)
{
	free(bo);
}

uint64_t gbm_bo_get_modifier(struct gbm_bo *bo)
{
	return bo->layout.modifier;
}

int gbm_bo_get_plane_count(struct gbm_bo *bo)
{
	return bo->layout.planes;
}

union gbm_bo_handle gbm_bo_get_handle_for_plane(struct gbm_bo *bo, int plane)
{
	return (union gbm_bo_handle){ .u32 = 1 };
}

uint32_t gbm_bo_get_stride_for_plane(struct gbm_bo *bo, int plane)
{
	return bo->layout.pitches[plane];
}

uint32_t gbm_bo_get_offset(struct gbm_bo *bo, int plane)
{
	return bo->layout.offsets[plane];
}

/* QEMU asks once for each. */
int gbm_bo_get_fd(struct gbm_bo *bo)
{
	int fd = MUST(memfd_create("tiling-gpu", MFD_CLOEXEC));
	size_t size = layout_size(&bo->layout);
	void *bytes;

	MUST(ftruncate(fd, size));
	bytes = mmap(NULL, size, PROT_WRITE, MAP_SHARED, fd, 0);
	EXPECT(bytes != MAP_FAILED);
	memset(bytes, LEFTOVERS, size);
	munmap(bytes, size);
	return fd;
}
