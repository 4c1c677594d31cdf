// SPDX-License-Identifier: GPL-2.0-only
/* Which command, and which resource, shows a given image of a given buffer. */

#include <drm/drm_fourcc.h>

#include "neptune_bo.h"
#include "neptune_device.h"
#include "neptune_format.h"
#include "neptune_image.h"
#include "neptune_queue.h"
#include "neptune_surface.h"

#define BYTES_PER_PIXEL		4
#define CURSOR_PITCH		(NEPTUNE_CURSOR_SIZE * BYTES_PER_PIXEL)

static void neptune_surface_free(struct neptune_resource *view)
{
	struct neptune_surface *surface = container_of(view, struct neptune_surface, view);

	neptune_bo_put(surface->bo);
	kfree(surface);
}

static void neptune_surface_release(struct kref *ref)
{
	struct neptune_surface *surface = container_of(ref, struct neptune_surface, ref);

	if (surface->view.id)
		neptune_resource_destroy(&surface->view);
	else
		neptune_surface_free(&surface->view);
}

void neptune_surface_put(struct neptune_surface *surface)
{
	if (surface)
		kref_put(&surface->ref, neptune_surface_release);
}

static bool neptune_layout_suits_cursor(const struct drm_neptune_layout *layout)
{
	return layout->format == DRM_FORMAT_ARGB8888 && layout->modifier == DRM_FORMAT_MOD_LINEAR &&
	       layout->width == NEPTUNE_CURSOR_SIZE && layout->height >= NEPTUNE_CURSOR_SIZE &&
	       layout->pitches[0] == CURSOR_PITCH;
}

static int neptune_surface_make_view(struct neptune_surface *surface,
				     const struct neptune_resource_desc *desc)
{
	struct neptune_resource *view = &surface->view;
	int ret;

	view->backing = surface->bo->res.backing;
	view->backing_is_dma = surface->bo->res.backing_is_dma;

	ret = neptune_resource_create(view, desc, NULL, 0);
	if (ret)
		return ret;

	/* A refusal must come now, while a compositor can still fall back. */
	if (!neptune_layout_suits_cursor(&surface->layout))
		return neptune_resource_wait(view);

	/* The legacy cursor ioctl gets here under modeset locks, so it does not wait. */
	neptune_queue_kick(view->ndev->control);

	return 0;
}

/* A 2D resource has no pitch, so it is made as wide as the pitch. */
static void neptune_surface_describe_copy(struct neptune_surface *surface,
					  struct neptune_resource_desc *desc)
{
	const struct drm_neptune_layout *layout = &surface->layout;
	bool cursor = neptune_layout_suits_cursor(layout);
	/* Some hosts would blend a primary plane with their own desktop. */
	u32 format = cursor ? layout->format : neptune_format_opaque(layout->format);

	neptune_2d_desc(desc, neptune_format_to_virtio(format),
			layout->pitches[0] / BYTES_PER_PIXEL,
			cursor ? NEPTUNE_CURSOR_SIZE : layout->height);
}

static int neptune_surface_show_copy(struct neptune_surface *surface)
{
	const struct neptune_resource_desc *own = &surface->bo->res.desc;
	bool cursor = neptune_layout_suits_cursor(&surface->layout);
	struct neptune_resource_desc desc;
	bool suits;

	if (!IS_ALIGNED(surface->layout.pitches[0], BYTES_PER_PIXEL))
		return -EINVAL;

	neptune_surface_describe_copy(surface, &desc);
	suits = own->kind == NEPTUNE_RESOURCE_2D && !cursor &&
		!neptune_resource_error(&surface->bo->res) &&
		own->texture.format == desc.texture.format &&
		own->texture.width == desc.texture.width &&
		own->texture.height >= desc.texture.height;

	surface->show = NEPTUNE_SHOW_COPY;
	surface->res = suits ? &surface->bo->res : &surface->view;
	surface->cursor_res = cursor ? &surface->view : NULL;

	return suits ? 0 : neptune_surface_make_view(surface, &desc);
}

/* The renderer owns the texture's layout. The guest pages may be a mere token. */
static int neptune_surface_show_texture(struct neptune_surface *surface)
{
	const struct neptune_texture *texture = &surface->bo->res.desc.texture;
	const struct drm_neptune_layout *layout = &surface->layout;
	struct neptune_resource_desc desc;

	if (layout->modifier != DRM_FORMAT_MOD_LINEAR ||
	    !neptune_format_to_virtio(layout->format) ||
	    layout->width > texture->width || layout->height > texture->height)
		return -EINVAL;

	surface->show = NEPTUNE_SHOW_TEXTURE;
	surface->res = &surface->bo->res;
	if (!neptune_layout_suits_cursor(layout) || texture->width != NEPTUNE_CURSOR_SIZE ||
	    texture->height != NEPTUNE_CURSOR_SIZE)
		return 0;

	surface->cursor_res = surface->res;
	if (layout->offsets[0] || (texture->flags & VIRTIO_GPU_RESOURCE_FLAG_Y_0_TOP) ||
	    neptune_bo_gem(surface->bo)->size < CURSOR_PITCH * NEPTUNE_CURSOR_SIZE)
		return 0;

	/* virglrenderer shows such a cursor upside down, but not a 2D copy of it. */
	surface->cursor_res = &surface->view;
	neptune_surface_describe_copy(surface, &desc);

	return neptune_surface_make_view(surface, &desc);
}

static int neptune_surface_show_blob(struct neptune_surface *surface, enum neptune_show show)
{
	struct neptune_bo *bo = surface->bo;
	size_t size = neptune_bo_gem(bo)->size;
	struct neptune_resource_desc desc;

	surface->show = show;
	if (bo->res.desc.kind == NEPTUNE_RESOURCE_BLOB) {
		surface->res = &bo->res;
		if (neptune_layout_suits_cursor(&surface->layout))
			surface->cursor_res = surface->res;
		return 0;
	}

	if (!bo->res.ndev->has_blob || !IS_ALIGNED(size, neptune_blob_alignment(bo->res.ndev)))
		return -EINVAL;

	surface->res = &surface->view;
	neptune_guest_blob_desc(&desc, size);

	return neptune_surface_make_view(surface, &desc);
}

static bool neptune_surface_needs_copy(struct neptune_surface *surface)
{
	const struct drm_neptune_layout *layout = &surface->layout;
	struct neptune_resource *res = &surface->bo->res;

	if (neptune_resource_is_host_object(res) || layout->modifier != DRM_FORMAT_MOD_LINEAR ||
	    !neptune_format_to_virtio(layout->format))
		return false;
	if (res->desc.kind != NEPTUNE_RESOURCE_BLOB || neptune_resource_error(res) ||
	    neptune_layout_suits_cursor(layout))
		return true;

	/* A plain host that renders can show only blobs of its own. */
	return res->ndev->has_3d && !res->ndev->formats->version;
}

static int neptune_surface_choose(struct neptune_surface *surface, bool explicit)
{
	const struct drm_neptune_layout *layout = &surface->layout;
	struct neptune_device *ndev = surface->bo->res.ndev;
	const struct drm_neptune_format *pair;
	bool standard = neptune_format_to_virtio(layout->format);
	int ret;

	if (surface->bo->res.desc.kind == NEPTUNE_RESOURCE_3D)
		return neptune_surface_show_texture(surface);

	pair = neptune_format_find(ndev->formats, layout->format, layout->modifier);
	if (!pair && explicit)
		return -EINVAL;

	ret = neptune_image_confirm(ndev, layout, neptune_bo_gem(surface->bo)->size);
	/* Without a modifier, any format makes a framebuffer; it is the planes that refuse. */
	if (ret || !pair)
		return ret;

	if (neptune_surface_needs_copy(surface))
		return neptune_surface_show_copy(surface);

	/* An implicit layout is for the host to work out, and need not be linear. */
	if (neptune_format_is_hosts(ndev->formats, pair) && (explicit || !standard))
		return neptune_surface_show_blob(surface, NEPTUNE_SHOW_IMAGE);

	/* A plain host recovers a layout only from a buffer that its own driver made. */
	if (layout->modifier != DRM_FORMAT_MOD_LINEAR &&
	    !neptune_resource_is_host_object(&surface->bo->res))
		return -EINVAL;

	return neptune_surface_show_blob(surface, NEPTUNE_SHOW_BLOB);
}

/**
 * neptune_surface_create() - Check an image against its buffer, and prepare to show it
 * @bo: The buffer.
 * @layout: The image.
 * @explicit: The modifier of @layout is known, rather than LINEAR for want of one.
 *
 * Return: The surface or an ERR_PTR.
 */
struct neptune_surface *neptune_surface_create(struct neptune_bo *bo,
					       const struct drm_neptune_layout *layout,
					       bool explicit)
{
	struct neptune_surface *surface = kzalloc(sizeof(*surface), GFP_KERNEL_ACCOUNT);
	int ret;

	if (!surface)
		return ERR_PTR(-ENOMEM);

	kref_init(&surface->ref);
	surface->bo = neptune_bo_get(bo);
	surface->layout = *layout;
	neptune_resource_init(bo->res.ndev, &surface->view, neptune_surface_free);

	ret = neptune_surface_choose(surface, explicit);
	if (ret) {
		neptune_surface_put(surface);
		return ERR_PTR(ret);
	}

	return surface;
}
