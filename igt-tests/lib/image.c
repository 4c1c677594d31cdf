// SPDX-License-Identifier: GPL-2.0-only
#include "image.h"
#include "virtgpu.h"

const char *const image_kind_names[NUM_IMAGE_KINDS] = {
	[IMAGE_DUMB] = "dumb",
	[IMAGE_GUEST_BLOB] = "guest-blob",
	[IMAGE_HOST_BLOB] = "host-blob",
	[IMAGE_IMPORTED] = "imported",
};

struct drm_neptune_layout packed_layout(uint32_t format, uint32_t width, uint32_t height)
{
	return (struct drm_neptune_layout){
		.modifier = DRM_FORMAT_MOD_INVALID,
		.width = width,
		.height = height,
		.format = format,
		.num_planes = 1,
		.pitches = { width * PIXEL_SIZE },
	};
}

/* Stays vgem's until a framebuffer needs it. */
static struct bo foreign_create(uint32_t width, uint32_t height)
{
	struct vgem_bo bo = { .width = width, .height = height, .bpp = PIXEL_SIZE * 8 };
	int fd = vgem_open();

	vgem_create(fd, &bo);
	return (struct bo){ .fd = fd, .handle = bo.handle, .size = bo.size };
}

struct image image_of_kind(int fd, enum image_kind kind, struct drm_neptune_layout layout)
{
	uint32_t pitch = layout.pitches[0];
	uint32_t rows = layout.height + (layout.offsets[0] + pitch - 1) / pitch;
	struct image image = { .layout = layout };

	if (kind == IMAGE_DUMB)
		image.bo = virtgpu_dumb(fd, pitch / PIXEL_SIZE, rows, PIXEL_SIZE * 8, &pitch);
	else if (kind == IMAGE_IMPORTED)
		image.bo = foreign_create(pitch / PIXEL_SIZE, rows);
	else
		image.bo = bo_create(fd, kind == IMAGE_HOST_BLOB ? DRM_NEPTUNE_BO_HOST :
				     DRM_NEPTUNE_BO_GUEST, pitch * rows);
	return image;
}

struct drm_neptune_bo_create image_args(uint32_t memory, uint32_t format,
					const uint64_t *modifiers, uint32_t count)
{
	return (struct drm_neptune_bo_create){
		.memory = memory,
		.flags = BO_MAP_SHARE,
		.num_modifiers = count,
		.modifiers = to_user_pointer(modifiers),
		.layout = { .width = WIDTH, .height = HEIGHT, .format = format },
	};
}

struct image image_create_from(int fd, struct drm_neptune_bo_create args)
{
	struct image image;

	igt_assert_eq(__bo_create_from(fd, &args, &image.bo), 0);
	image.layout = args.layout;
	return image;
}

struct image image_create(int fd, uint32_t memory, uint32_t format, uint64_t modifier)
{
	struct image image = image_create_from(fd, image_args(memory, format, &modifier, 1));

	igt_assert_eq_u64(image.layout.modifier, modifier);
	return image;
}

struct image image_import(int fd, int dmabuf)
{
	struct bo bo = bo_import(fd, dmabuf);

	return (struct image){ bo, bo_info(&bo).layout };
}

int __image_set_layout(const struct image *image)
{
	struct drm_neptune_bo_set_layout args = {
		.handle = image->bo.handle,
		.layout = image->layout,
	};

	return __neptune_ioctl(image->bo.fd, DRM_IOCTL_NEPTUNE_BO_SET_LAYOUT, &args);
}

void image_paint_at(const struct image *image, uint32_t seed, uint32_t left, uint32_t top)
{
	const struct drm_neptune_layout *layout = &image->layout;
	bool bgr = layout->format == DRM_FORMAT_XBGR8888 || layout->format == DRM_FORMAT_ABGR8888;
	int dmabuf = bo_export(&image->bo);
	char *map = neptune_mmap(dmabuf, 0, image->bo.size);

	for (uint32_t y = 0; y < layout->height; y++) {
		uint32_t *row = (uint32_t *)(map + layout->offsets[0] + y * layout->pitches[0]);

		for (uint32_t x = 0; x < layout->width; x++) {
			uint32_t rgb = test_picture(seed, x - left, y - top);

			row[x] = 0xff000000 | (bgr ? __builtin_bswap32(rgb) >> 8 : rgb);
		}
	}
	neptune_munmap(map);
	close(dmabuf);
}

void image_paint(const struct image *image, uint32_t seed)
{
	image_paint_at(image, seed, 0, 0);
}

void job_draw(struct job *job, const struct image *image, uint32_t picture, uint32_t seed)
{
	const struct drm_neptune_layout *layout = &image->layout;
	struct testdev_draw draw = {
		NPT_HEADER(TESTDEV_DRAW, draw),
		.modifier = layout->modifier,
		.resource = image->bo.resource,
		.picture = picture,
		.seed = seed,
		.format = layout->format,
		.width = layout->width,
		.height = layout->height,
	};

	if (draw.modifier == DRM_FORMAT_MOD_INVALID)
		draw.modifier = DRM_FORMAT_MOD_LINEAR;
	memcpy(draw.pitches, layout->pitches, sizeof(draw.pitches));
	memcpy(draw.offsets, layout->offsets, sizeof(draw.offsets));
	job_command(job, &draw.hdr);
}

void image_draw(const struct image *image, uint32_t seed)
{
	struct job job = {};

	job_draw(&job, image, PICTURE, seed);
	job_write(&job, &image->bo);
	job_run(image->bo.fd, &job);
}
