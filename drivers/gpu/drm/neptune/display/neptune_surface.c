// SPDX-License-Identifier: GPL-2.0-only
/*
 * Framebuffers, and which command and which resource show each. The GEM helper's size
 * check assumes linear rows, which is too lax for padded tiles and too strict for
 * auxiliary planes, so it is not used.
 */

#include <drm/drm_damage_helper.h>
#include <drm/drm_fourcc.h>
#include <drm/drm_gem_framebuffer_helper.h>
#include <drm/drm_modeset_helper.h>

#include "core/neptune_device.h"
#include "core/neptune_log.h"
#include "display/neptune_surface.h"
#include "formats/neptune_format.h"
#include "formats/neptune_negotiate.h"
#include "memory/neptune_bo.h"
#include "memory/neptune_capture.h"
#include "transport/neptune_queue.h"

#define BYTES_PER_PIXEL		4
#define VERDICT_TIMEOUT		(2 * HZ)

#define neptune_surface_refuse(surface, why) \
	neptune_refuse(&(surface)->bo->res.ndev->drm, EINVAL, why "\n")

static void neptune_surface_free(struct neptune_resource *alias)
{
	struct neptune_surface *surface = container_of(alias, struct neptune_surface, alias);

	neptune_bo_put(surface->bo);
	kfree(surface);
}

static void neptune_surface_release(struct kref *ref)
{
	struct neptune_surface *surface = container_of(ref, struct neptune_surface, ref);

	if (surface->alias.id)
		neptune_resource_destroy(&surface->alias);
	else
		neptune_surface_free(&surface->alias);
}

void neptune_surface_put(struct neptune_surface *surface)
{
	if (surface)
		kref_put(&surface->ref, neptune_surface_release);
}

/* A host that takes larger cursors takes any smaller size too. */
u32 neptune_cursor_max_size(struct neptune_device *ndev)
{
	return ndev->host.has_cursor_size ? VIRTIO_NEPTUNE_MAX_CURSOR : NEPTUNE_CURSOR_SIZE;
}

static bool neptune_surface_has_cursor_shape(const struct neptune_surface *surface)
{
	u32 max = neptune_cursor_max_size(surface->bo->res.ndev);
	const struct drm_neptune_layout *layout = &surface->layout;

	if (layout->format != DRM_FORMAT_ARGB8888 || layout->modifier != DRM_FORMAT_MOD_LINEAR)
		return false;
	if (max == NEPTUNE_CURSOR_SIZE)
		return layout->width == max && layout->height >= max;

	return layout->width <= max;
}

static bool neptune_surface_suits_cursor(const struct neptune_surface *surface)
{
	return neptune_surface_has_cursor_shape(surface) &&
	       surface->layout.pitches[0] == surface->layout.width * BYTES_PER_PIXEL;
}

static int neptune_surface_make_alias(struct neptune_surface *surface, struct sg_table *pages,
				      const struct neptune_resource_desc *desc)
{
	struct neptune_resource *alias = &surface->alias;

	alias->backing = pages;
	alias->backing_is_dma = surface->bo->res.backing_is_dma;
	alias->backing_is_shared = surface->bo->res.backing_is_shared;

	return neptune_resource_create(alias, desc, NULL, 0);
}

/*
 * Has the host created @res? A refusal should come now, while a compositor can still
 * fall back. But modeset locks may be held, which others wait for unkillably, so the wait
 * is bounded, and a cursor has none. What is refused later fails the commits after it.
 */
static int neptune_surface_await(struct neptune_surface *surface, struct neptune_resource *res)
{
	if (!completion_done(&res->created))
		neptune_queue_expedite(res->ndev->control);

	if (!neptune_surface_suits_cursor(surface) &&
	    wait_for_completion_killable_timeout(&res->created, VERDICT_TIMEOUT) < 0)
		return -ERESTARTSYS;

	if (neptune_resource_error(res))
		return neptune_refuse(&res->ndev->drm, -neptune_errno(neptune_resource_error(res)),
				      "the host does not have resource %u\n", res->id);

	return 0;
}

/* A 2D resource has no pitch, so it is made as wide as the pitch. */
static void neptune_surface_describe_copy(struct neptune_surface *surface,
					  struct neptune_resource_desc *desc)
{
	const struct drm_neptune_layout *layout = &surface->layout;
	bool cursor = neptune_surface_suits_cursor(surface);
	u32 format = cursor ? neptune_format_to_virtio(layout->format) :
			      neptune_format_to_opaque_virtio(layout->format);
	u32 height = layout->height;

	if (cursor && neptune_cursor_max_size(surface->bo->res.ndev) == NEPTUNE_CURSOR_SIZE)
		height = NEPTUNE_CURSOR_SIZE;

	neptune_2d_desc(desc, format, layout->pitches[0] / BYTES_PER_PIXEL, height);
}

/* Is the buffer's own resource a 2D one that holds the image, whatever its alpha? */
static bool neptune_surface_fits_resource(const struct neptune_surface *surface)
{
	const struct drm_neptune_layout *layout = &surface->layout;
	const struct neptune_resource *res = &surface->bo->res;
	const struct drm_virtgpu_resource_create *texture = &res->desc.texture;

	return res->desc.kind == NEPTUNE_RESOURCE_2D && !neptune_resource_error(res) &&
	       texture->format == neptune_format_to_opaque_virtio(layout->format) &&
	       texture->width == layout->pitches[0] / BYTES_PER_PIXEL &&
	       texture->height >= layout->height;
}

static int neptune_surface_show_copy(struct neptune_surface *surface)
{
	struct neptune_resource *own = &surface->bo->res;
	bool cursor = neptune_surface_suits_cursor(surface);
	bool fits = neptune_surface_fits_resource(surface);
	struct neptune_resource_desc desc;

	if (!IS_ALIGNED(surface->layout.pitches[0], BYTES_PER_PIXEL))
		return neptune_surface_refuse(surface, "the pitch is not whole pixels");

	if (own->ndev->host.takes_aliases && (cursor || !fits)) {
		surface->show = NEPTUNE_SHOW_COPY;
		surface->res = &surface->alias;
		surface->cursor_res = cursor ? &surface->alias : NULL;
		neptune_surface_describe_copy(surface, &desc);

		return neptune_surface_make_alias(surface, own->backing, &desc);
	}

	surface->show = fits ? NEPTUNE_SHOW_COPY : NEPTUNE_SHOW_SHADOW;
	surface->res = fits ? own : NULL;

	/* Hosts find the alpha in an XRGB cursor, since the in-tree driver has no other. */
	if (cursor && (own->desc.kind == NEPTUNE_RESOURCE_BLOB ||
		       (own->desc.kind == NEPTUNE_RESOURCE_2D &&
			own->desc.texture.width == NEPTUNE_CURSOR_SIZE &&
			own->desc.texture.height == NEPTUNE_CURSOR_SIZE)))
		surface->cursor_res = own;

	return 0;
}

/* The renderer owns the texture's layout. The guest pages may be a mere token. */
static int neptune_surface_show_texture(struct neptune_surface *surface)
{
	const struct drm_virtgpu_resource_create *texture = &surface->bo->res.desc.texture;
	const struct drm_neptune_layout *layout = &surface->layout;
	struct neptune_device *ndev = surface->bo->res.ndev;
	struct neptune_resource_desc desc;
	struct sg_table *pages;

	/* mutter draws in a deep format if the plane has one, and does not fall back. */
	if (!neptune_format_to_virtio(layout->format) &&
	    !neptune_format_find(ndev->formats, layout->format, DRM_FORMAT_MOD_LINEAR))
		return neptune_surface_refuse(surface, "no plane has the texture's format");
	if (neptune_format_is_doubtful(ndev->formats, layout->format, DRM_FORMAT_MOD_LINEAR) &&
	    !ndev->host.shows_bgr_textures)
		return neptune_surface_refuse(surface, "the host may swap the texture's colours");
	if (layout->modifier != DRM_FORMAT_MOD_LINEAR || layout->num_planes != 1 ||
	    layout->width > texture->width || layout->height > texture->height)
		return neptune_surface_refuse(surface, "the texture cannot be shown that way");

	surface->show = NEPTUNE_SHOW_TEXTURE;
	surface->res = &surface->bo->res;
	if (!layout->offsets[0] && layout->width == texture->width)
		neptune_capture_allow(surface->bo, layout->pitches[0]);

	if (!neptune_surface_has_cursor_shape(surface) || texture->width != layout->width ||
	    texture->height > neptune_cursor_max_size(ndev))
		return 0;

	surface->cursor_res = surface->res;
	if (!ndev->host.reads_back || !ndev->host.takes_aliases ||
	    layout->offsets[0] || (texture->flags & VIRTIO_GPU_RESOURCE_FLAG_Y_0_TOP) ||
	    !neptune_surface_suits_cursor(surface) ||
	    neptune_bo_gem(surface->bo)->size < layout->pitches[0] * layout->height)
		return 0;

	/*
	 * virglrenderer shows such a cursor upside down, but not a 2D copy of it. That
	 * cannot go through the texture's own pages, where its owner keeps uploads.
	 */
	pages = neptune_capture_get_copy(surface->bo);
	if (!pages)
		return 0;

	surface->cursor_res = &surface->alias;
	neptune_surface_describe_copy(surface, &desc);

	return neptune_surface_make_alias(surface, pages, &desc);
}

static int neptune_surface_show_blob(struct neptune_surface *surface, enum neptune_show show)
{
	struct neptune_bo *bo = surface->bo;
	size_t size = neptune_bo_gem(bo)->size;
	struct neptune_resource_desc desc;

	surface->show = show;
	if (bo->res.desc.kind == NEPTUNE_RESOURCE_BLOB) {
		surface->res = &bo->res;
		if (neptune_surface_suits_cursor(surface) && !surface->layout.offsets[0])
			surface->cursor_res = surface->res;
		return 0;
	}

	if (!bo->res.ndev->host.has_blob || !IS_ALIGNED(size, neptune_blob_alignment(bo->res.ndev)))
		return neptune_surface_refuse(surface, "the buffer cannot be made a blob");

	surface->res = &surface->alias;
	neptune_guest_blob_desc(&desc, size);

	return neptune_surface_make_alias(surface, bo->res.backing, &desc);
}

/* Would SET_SCANOUT_BLOB go wrong without the host saying so? */
static bool neptune_surface_fails_as_blob(const struct neptune_surface *surface)
{
	const struct neptune_traits *host = &surface->bo->res.ndev->host;

	/* Stock QEMU hands the dma-buf to its display without the offset. */
	return host->dies_of_blob_scanout ||
	       (surface->layout.offsets[0] && host->is_qemu && !host->has_extension);
}

static bool neptune_surface_needs_copy(struct neptune_surface *surface)
{
	const struct drm_neptune_layout *layout = &surface->layout;
	struct neptune_resource *res = &surface->bo->res;

	if (neptune_resource_is_host_object(res) || layout->modifier != DRM_FORMAT_MOD_LINEAR ||
	    !neptune_format_to_virtio(layout->format))
		return false;
	if (res->desc.kind != NEPTUNE_RESOURCE_BLOB || neptune_resource_error(res) ||
	    neptune_surface_suits_cursor(surface) || neptune_surface_fails_as_blob(surface))
		return true;

	/* A plain host that renders can show only blobs of its own. */
	return res->ndev->host.has_3d && !res->ndev->host.has_extension;
}

/* The CPU can read only guest pages, and a renderer's texture is not in those. */
bool neptune_surface_can_convert(const struct neptune_surface *surface)
{
	const struct drm_neptune_layout *layout = &surface->layout;
	const struct neptune_resource *res = &surface->bo->res;

	if (res->desc.kind == NEPTUNE_RESOURCE_3D || neptune_resource_is_host_object(res) ||
	    layout->modifier != DRM_FORMAT_MOD_LINEAR)
		return false;

	return neptune_format_to_virtio(layout->format) || neptune_format_is_small(layout->format);
}

static bool neptune_surface_needs_shadow(const struct neptune_surface *surface)
{
	const struct drm_neptune_layout *layout = &surface->layout;
	struct neptune_device *ndev = surface->bo->res.ndev;

	if (!neptune_surface_can_convert(surface))
		return false;
	if (neptune_format_is_small(layout->format))
		return !ndev->host.has_3d;
	if (layout->offsets[0] && !ndev->host.partial_transfers)
		return true;

	return neptune_format_is_doubtful(ndev->formats, layout->format, layout->modifier);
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

	if (neptune_surface_needs_shadow(surface)) {
		surface->show = NEPTUNE_SHOW_SHADOW;
		return neptune_layout_validate(ndev, layout, neptune_bo_gem(surface->bo)->size);
	}

	pair = neptune_format_find(ndev->formats, layout->format, layout->modifier);
	if (!pair && explicit)
		return neptune_surface_refuse(surface, "no plane has this format and modifier");

	ret = neptune_layout_confirm(ndev, layout, neptune_bo_gem(surface->bo)->size);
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
		return neptune_surface_refuse(surface, "this host shows only its own tiled blobs");

	/* The guest cannot convert this one, so the planes refuse it. */
	if (neptune_surface_fails_as_blob(surface) ||
	    (neptune_format_is_doubtful(ndev->formats, layout->format, layout->modifier) &&
	     !ndev->formats->vouched))
		return 0;

	return neptune_surface_show_blob(surface, NEPTUNE_SHOW_BLOB);
}

static struct neptune_surface *neptune_surface_alloc(struct neptune_bo *bo,
						     const struct drm_neptune_layout *layout)
{
	struct neptune_surface *surface = kzalloc(sizeof(*surface), GFP_KERNEL_ACCOUNT);

	if (!surface)
		return NULL;

	kref_init(&surface->ref);
	surface->bo = neptune_bo_get(bo);
	surface->layout = *layout;
	neptune_resource_init(bo->res.ndev, &surface->alias, neptune_surface_free);

	return surface;
}

static struct neptune_surface *neptune_surface_finish(struct neptune_surface *surface, int error)
{
	struct neptune_resource *res = surface->cursor_res ?: surface->res;

	if (!error && res)
		error = neptune_surface_await(surface, res);
	if (!error)
		return surface;

	neptune_surface_put(surface);

	return ERR_PTR(error);
}

/* For a buffer of the driver's own, whose 2D resource was made for @layout. */
struct neptune_surface *neptune_surface_create_copy(struct neptune_bo *bo,
						    const struct drm_neptune_layout *layout)
{
	struct neptune_surface *surface = neptune_surface_alloc(bo, layout);

	if (!surface)
		return ERR_PTR(-ENOMEM);

	surface->show = NEPTUNE_SHOW_COPY;
	surface->res = &bo->res;

	return neptune_surface_finish(surface, 0);
}

/* @explicit: the modifier of @layout is known, rather than LINEAR for want of one. */
static struct neptune_surface *neptune_surface_create(struct neptune_bo *bo,
						      const struct drm_neptune_layout *layout,
						      bool explicit)
{
	struct neptune_surface *surface = neptune_surface_alloc(bo, layout);

	if (!surface)
		return ERR_PTR(-ENOMEM);

	return neptune_surface_finish(surface, neptune_surface_choose(surface, explicit));
}

static void neptune_fb_destroy(struct drm_framebuffer *fb)
{
	neptune_surface_put(neptune_fb_surface(fb));
	drm_gem_fb_destroy(fb);
}

static int neptune_fb_dirty(struct drm_framebuffer *fb, struct drm_file *file, unsigned int flags,
			    unsigned int color, struct drm_clip_rect *clips, unsigned int num_clips)
{
	int ret = drm_atomic_helper_dirtyfb(fb, file, flags, color, clips, num_clips);

	/* The console would WARN of what a host's refusal or an unbind can cause. */
	return file ? ret : 0;
}

static const struct drm_framebuffer_funcs neptune_fb_funcs = {
	.create_handle = drm_gem_fb_create_handle,
	.dirty = neptune_fb_dirty,
	.destroy = neptune_fb_destroy,
};

/* All planes lie in one buffer, since that is what carries the layout. */
static struct neptune_bo *neptune_fb_lookup(struct drm_file *file, const u32 *handles,
					    unsigned int count)
{
	struct neptune_bo *bo __free(neptune_bo) = neptune_bo_lookup(file, handles[0]);
	unsigned int i;

	if (!bo)
		return ERR_PTR(-ENOENT);

	for (i = 1; i < count; i++) {
		struct neptune_bo *other __free(neptune_bo) = neptune_bo_lookup(file, handles[i]);

		if (!other)
			return ERR_PTR(-ENOENT);
		if (other != bo)
			return ERR_PTR(neptune_refuse(neptune_bo_gem(bo)->dev, EINVAL,
						      "the planes are in different buffers\n"));
	}

	return_ptr(bo);
}

static struct neptune_surface *neptune_fb_make_surface(struct drm_framebuffer *fb,
						       struct neptune_bo *bo)
{
	const struct drm_neptune_layout *attached = neptune_bo_layout(bo);
	bool explicit = fb->flags & DRM_MODE_FB_MODIFIERS;
	struct drm_neptune_layout layout = {
		.modifier = explicit || !attached ? fb->modifier : attached->modifier,
		.width = fb->width,
		.height = fb->height,
		.format = fb->format->format,
		.num_planes = fb->format->num_planes,
	};
	unsigned int i;

	for (i = 0; i < layout.num_planes; i++) {
		layout.pitches[i] = fb->pitches[i];
		layout.offsets[i] = fb->offsets[i];
	}

	if (attached && !neptune_layout_agrees(&layout, attached))
		return ERR_PTR(neptune_refuse(fb->dev, EINVAL, "the buffer has another layout\n"));

	return neptune_surface_create(bo, &layout, explicit || attached);
}

static int neptune_fb_init(struct neptune_fb *nfb, struct drm_file *file, const u32 *handles)
{
	struct drm_framebuffer *fb = &nfb->base;
	unsigned int i, planes = fb->format->num_planes;
	struct neptune_bo *bo __free(neptune_bo) = neptune_fb_lookup(file, handles, planes);
	int ret;

	if (IS_ERR(bo))
		return PTR_ERR(bo);

	for (i = 0; i < planes; i++)
		fb->obj[i] = neptune_bo_gem(neptune_bo_get(bo));

	nfb->surface = neptune_fb_make_surface(fb, bo);
	if (IS_ERR(nfb->surface)) {
		ret = PTR_ERR(nfb->surface);
		goto err_put_planes;
	}

	ret = drm_framebuffer_init(fb->dev, fb, &neptune_fb_funcs);
	if (!ret)
		return 0;

	neptune_surface_put(nfb->surface);
err_put_planes:
	for (i = 0; i < planes; i++)
		neptune_bo_put(bo);
	return ret;
}

struct drm_framebuffer *neptune_fb_create(struct drm_device *drm, struct drm_file *file,
					  NEPTUNE_FB_CREATE_ARGS)
{
	struct neptune_fb *nfb = kzalloc(sizeof(*nfb), GFP_KERNEL_ACCOUNT);
	int ret;

	if (!nfb)
		return ERR_PTR(-ENOMEM);

	neptune_fb_fill(drm, &nfb->base);

	ret = neptune_fb_init(nfb, file, cmd->handles);
	if (ret) {
		kfree(nfb);
		return ERR_PTR(ret);
	}

	return &nfb->base;
}
