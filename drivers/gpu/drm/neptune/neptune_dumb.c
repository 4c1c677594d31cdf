// SPDX-License-Identifier: GPL-2.0-only
/* Dumb buffers. */

#include "neptune_bo.h"
#include "neptune_context.h"
#include "neptune_device.h"
#include "neptune_dumb.h"

int neptune_dumb_create(struct drm_file *file, struct drm_device *drm,
			struct drm_mode_create_dumb *args)
{
	struct neptune_context *ctx = neptune_file_context(file);
	struct neptune_bo *bo __free(neptune_bo) = NULL;
	struct neptune_device *ndev = ctx->ndev;
	u64 pitch = ALIGN((u64)args->width * DIV_ROUND_UP(args->bpp, BITS_PER_BYTE), sizeof(u32));
	struct neptune_bo_args bo_args = {
		.size = pitch * args->height,
		.flags = DRM_NEPTUNE_BO_MAPPABLE | DRM_NEPTUNE_BO_SHAREABLE,
	};
	int ret;

	if (bo_args.size > U32_MAX)
		return -EINVAL;

	/*
	 * A host that renders cannot show guest blobs, so it gets a copy. The format
	 * is a guess: a framebuffer that differs brings a resource of its own.
	 */
	if (ndev->has_blob && !ndev->has_3d)
		neptune_guest_blob_desc(&bo_args.desc, bo_args.size);
	else if (args->bpp == 32)
		neptune_2d_desc(&bo_args.desc, VIRTIO_GPU_FORMAT_B8G8R8X8_UNORM, args->width,
				args->height);

	bo = neptune_bo_create(ndev, ctx->quota, &bo_args);
	if (IS_ERR(bo))
		return PTR_ERR(bo);

	ret = neptune_bo_add_handle(bo, file, &args->handle);
	if (ret)
		return ret;

	args->pitch = pitch;
	args->size = neptune_bo_gem(bo)->size;

	return 0;
}
