// SPDX-License-Identifier: GPL-2.0-only
/* What the GEM core calls: the hooks of an object, and dumb buffers. */

#include "core/neptune_device.h"
#include "core/neptune_limits.h"
#include "core/neptune_log.h"
#include "exec/neptune_context.h"
#include "memory/neptune_bo.h"
#include "memory/neptune_mmap.h"
#include "memory/neptune_prime.h"
#include "neptune_gem.h"

/*
 * virglrenderer cannot make a texture of another device's pages, or of a shared
 * buffer that has no resource, and it drops all later streams of a context that
 * tries. Compositors fall back to copying if the import fails.
 */
static bool neptune_bo_breaks_virgl(struct neptune_bo *bo)
{
	return (bo->flags & DRM_NEPTUNE_BO_IMPORTED) ||
	       (!bo->res.id && neptune_bo_gem(bo)->dma_buf);
}

static int neptune_gem_open(struct drm_gem_object *obj, struct drm_file *file)
{
	struct neptune_context *ctx = neptune_file_context(file);
	struct neptune_bo *bo = to_neptune_bo(obj);

	if (neptune_bo_breaks_virgl(bo) && neptune_context_is_virgl(ctx))
		return neptune_refuse(obj->dev, ENODEV, "a virgl context cannot use this buffer\n");

	/* Jobs use pages in place, and the host has only a copy of another device's. */
	if ((bo->flags & DRM_NEPTUNE_BO_IMPORTED) && bo->res.ndev->bounces &&
	    neptune_context_is_created(ctx))
		return neptune_refuse(obj->dev, ENODEV, "the buffer's pages would bounce\n");

	return neptune_attach(&ctx->attachments, bo);
}

static void neptune_gem_close(struct drm_gem_object *obj, struct drm_file *file)
{
	neptune_detach(&neptune_file_context(file)->attachments, to_neptune_bo(obj));
}

static enum drm_gem_object_status neptune_gem_status(struct drm_gem_object *obj)
{
	return neptune_resource_error(&to_neptune_bo(obj)->res) ? 0 : DRM_GEM_OBJECT_RESIDENT;
}

static const struct drm_gem_object_funcs neptune_guest_bo_funcs = {
	.free = neptune_bo_free,
	.open = neptune_gem_open,
	.close = neptune_gem_close,
	.export = neptune_prime_export,
	.mmap = neptune_mmap_guest,
	.status = neptune_gem_status,
	.print_info = drm_gem_shmem_object_print_info,
	.get_sg_table = drm_gem_shmem_object_get_sg_table,
	.vmap = neptune_bo_vmap,
	.vunmap = neptune_bo_vunmap,
};

static const struct drm_gem_object_funcs neptune_host_bo_funcs = {
	.free = neptune_bo_free,
	.open = neptune_gem_open,
	.close = neptune_gem_close,
	.export = neptune_prime_export,
	.mmap = neptune_mmap_host,
	.status = neptune_gem_status,
};

void neptune_gem_init(struct neptune_device *ndev)
{
	ndev->guest_bo_funcs = &neptune_guest_bo_funcs;
	ndev->host_bo_funcs = &neptune_host_bo_funcs;
}

int neptune_dumb_create(struct drm_file *file, struct drm_device *drm,
			struct drm_mode_create_dumb *args)
{
	struct neptune_context *ctx = neptune_file_context(file);
	struct neptune_bo *bo __free(neptune_bo) = NULL;
	struct neptune_device *ndev = ctx->entity.ndev;
	u64 pitch = ALIGN((u64)args->width * DIV_ROUND_UP(args->bpp, BITS_PER_BYTE), sizeof(u32));
	struct neptune_bo_args bo_args = {
		.size = pitch * args->height,
		.flags = DRM_NEPTUNE_BO_MAPPABLE | DRM_NEPTUNE_BO_SHAREABLE,
		.for_console = !file->filp,
		.quota = ctx->quota,
		.max_buffers = neptune_virtgpu_max_buffers(),
	};
	int ret;

	if (bo_args.size > U32_MAX)
		return neptune_refuse(drm, EINVAL, "a dumb buffer must be below 4 GiB\n");

	/*
	 * A host that renders cannot show guest blobs, so it gets a copy. The format
	 * is a guess: a framebuffer that differs brings a resource of its own.
	 */
	if (ndev->host.has_blob && !ndev->host.has_3d)
		neptune_guest_blob_desc(&bo_args.desc, bo_args.size);
	else if (args->bpp == 32)
		neptune_2d_desc(&bo_args.desc, VIRTIO_GPU_FORMAT_B8G8R8X8_UNORM, args->width,
				args->height);

	bo = neptune_bo_create(ndev, &bo_args);
	if (IS_ERR(bo))
		return PTR_ERR(bo);

	ret = neptune_bo_add_handle(bo, file, &args->handle);
	if (ret)
		return ret;

	args->pitch = pitch;
	args->size = neptune_bo_gem(bo)->size;

	return 0;
}
