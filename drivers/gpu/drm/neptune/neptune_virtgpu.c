// SPDX-License-Identifier: GPL-2.0-only
/*
 * The virtgpu ioctls that make no job. This ABI is the in-tree driver's, down
 * to its errnos and to the padding that it does not check.
 */

#include <linux/nospec.h>
#include <linux/uaccess.h>

#include "neptune_bo.h"
#include "neptune_capset.h"
#include "neptune_compat.h"
#include "neptune_context.h"
#include "neptune_device.h"
#include "neptune_execbuffer.h"
#include "neptune_limits.h"
#include "neptune_sched.h"
#include "neptune_virtgpu.h"

#define VIRTGPU_WAIT_TIMEOUT	(15 * HZ)
#define VIRTGPU_CAPS_TIMEOUT	(5 * HZ)
#define VIRTGPU_NUM_CTX_PARAMS	4
#define VIRTGPU_BLOB_FLAGS	(VIRTGPU_BLOB_FLAG_USE_MAPPABLE | \
				 VIRTGPU_BLOB_FLAG_USE_SHAREABLE | \
				 VIRTGPU_BLOB_FLAG_USE_CROSS_DEVICE)

/* From the virgl protocol. */
#define VIRGL_TARGET_2D		2
#define VIRGL_BIND_CUSTOM	BIT(17)

int neptune_virtgpu_map(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_virtgpu_map *args = data;

	return drm_gem_dumb_map_offset(file, drm, args->handle, &args->offset);
}

static u32 neptune_virtgpu_capset_mask(const struct neptune_capsets *capsets)
{
	unsigned int i;
	u64 mask = 0;

	for (i = 0; i < capsets->count; i++)
		mask |= BIT_ULL(capsets->info[i].id);

	return lower_32_bits(mask);
}

int neptune_virtgpu_getparam(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct neptune_device *ndev = to_neptune(drm);
	struct drm_virtgpu_getparam *args = data;
	const u32 values[] = {
		[VIRTGPU_PARAM_3D_FEATURES] = ndev->has_3d,
		[VIRTGPU_PARAM_CAPSET_QUERY_FIX] = 1,
		[VIRTGPU_PARAM_RESOURCE_BLOB] = ndev->has_blob,
		[VIRTGPU_PARAM_HOST_VISIBLE] = !!ndev->window,
		[VIRTGPU_PARAM_CROSS_DEVICE] = ndev->has_uuid,
		[VIRTGPU_PARAM_CONTEXT_INIT] = ndev->has_context_init,
		[VIRTGPU_PARAM_SUPPORTED_CAPSET_IDs] = neptune_virtgpu_capset_mask(ndev->capsets),
		[VIRTGPU_PARAM_EXPLICIT_DEBUG_NAME] = ndev->has_context_init,
		[VIRTGPU_PARAM_BLOB_ALIGNMENT] = ndev->host_blob_alignment,
	};

	if (!args->param || args->param >= ARRAY_SIZE(values))
		return -EINVAL;
	if (args->param == VIRTGPU_PARAM_BLOB_ALIGNMENT && !ndev->host_blob_alignment)
		return -ENOENT;

	/* Four bytes, though callers pass a 64-bit variable as often as not. */
	return put_user(values[array_index_nospec(args->param, ARRAY_SIZE(values))],
			(u32 __user *)u64_to_user_ptr(args->value));
}

static int neptune_virtgpu_create(struct drm_file *file, struct neptune_bo_args *args,
				  u32 *bo_handle, u32 *res_handle)
{
	struct neptune_context *ctx = neptune_file_context(file);
	struct neptune_bo *bo __free(neptune_bo) = neptune_bo_create(ctx->ndev, ctx->quota, args);
	int ret;

	if (IS_ERR(bo))
		return PTR_ERR(bo);

	/* Old Mesa makes a fence by creating such a buffer and waiting for it. */
	if (args->desc.kind == NEPTUNE_RESOURCE_3D &&
	    args->desc.texture.bind == VIRGL_BIND_CUSTOM) {
		ret = neptune_execbuffer_fence_bo(file, bo);
		if (ret)
			return ret;
	}

	ret = neptune_bo_add_handle(bo, file, bo_handle);
	if (!ret)
		*res_handle = bo->res.id;

	return ret;
}

int neptune_virtgpu_resource_create(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_virtgpu_resource_create *args = data;
	bool has_3d = to_neptune(drm)->has_3d;
	struct neptune_bo_args bo = {
		.size = args->size ?: PAGE_SIZE,
		.flags = DRM_NEPTUNE_BO_MAPPABLE | DRM_NEPTUNE_BO_SHAREABLE,
		.desc.kind = has_3d ? NEPTUNE_RESOURCE_3D : NEPTUNE_RESOURCE_2D,
		.desc.texture = {
			.target = args->target,
			.format = args->format,
			.bind = args->bind,
			.width = args->width,
			.height = args->height,
			.depth = args->depth,
			.array_size = args->array_size,
			.last_level = args->last_level,
			.nr_samples = args->nr_samples,
			.flags = args->flags,
		},
	};
	int ret = 0;

	if (has_3d)
		ret = neptune_context_ensure(neptune_file_context(file));
	else if (args->target != VIRGL_TARGET_2D || args->depth > 1 || args->array_size > 1 ||
		 args->last_level > 1 || args->nr_samples > 1)
		ret = -EINVAL;

	return ret ?: neptune_virtgpu_create(file, &bo, &args->bo_handle, &args->res_handle);
}

static bool neptune_virtgpu_blob_is_valid(struct neptune_device *ndev,
					  const struct drm_virtgpu_resource_create_blob *args)
{
	if (!ndev->has_blob || !args->size || (args->blob_flags & ~VIRTGPU_BLOB_FLAGS))
		return false;
	if ((args->blob_flags & VIRTGPU_BLOB_FLAG_USE_CROSS_DEVICE) && !ndev->has_uuid)
		return false;

	switch (args->blob_mem) {
	case VIRTGPU_BLOB_MEM_GUEST:
		return !args->blob_id && !args->cmd_size;
	case VIRTGPU_BLOB_MEM_HOST3D:
		if ((args->blob_flags & VIRTGPU_BLOB_FLAG_USE_MAPPABLE) && !ndev->window)
			return false;
		fallthrough;
	case VIRTGPU_BLOB_MEM_HOST3D_GUEST:
		return ndev->has_3d && IS_ALIGNED(args->cmd_size, sizeof(u32));
	default:
		return false;
	}
}

/* No blob is mapped before it has to be, so the hint to defer that is always obeyed. */
int neptune_virtgpu_resource_create_blob(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct neptune_context *ctx = neptune_file_context(file);
	struct drm_virtgpu_resource_create_blob *args = data;
	struct neptune_bo_args bo = {
		.size = args->size,
		.flags = args->blob_flags | DRM_NEPTUNE_BO_SHAREABLE,
		.desc.kind = NEPTUNE_RESOURCE_BLOB,
		.desc.blob.id = args->blob_id,
		.desc.blob.memory = args->blob_mem,
		.desc.blob.flags = args->blob_flags,
		.command = u64_to_user_ptr(args->cmd),
		.command_size = args->cmd_size,
	};
	int ret = 0;

	if (!neptune_virtgpu_blob_is_valid(ctx->ndev, args))
		return -EINVAL;
	if (args->blob_mem != VIRTGPU_BLOB_MEM_HOST3D)
		bo.flags |= DRM_NEPTUNE_BO_MAPPABLE;

	if (ctx->ndev->has_3d)
		ret = neptune_context_ensure(ctx);
	/* The object behind such a blob may come from a job that still waits in the guest. */
	if (!ret && (args->blob_id || args->cmd_size))
		ret = neptune_sched_wait_sent(ctx);
	if (!ret && args->blob_mem != VIRTGPU_BLOB_MEM_GUEST)
		ret = neptune_context_own_blob(ctx, &bo.desc);

	return ret ?: neptune_virtgpu_create(file, &bo, &args->bo_handle, &args->res_handle);
}

int neptune_virtgpu_resource_info(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_virtgpu_resource_info *args = data;
	struct neptune_bo *bo __free(neptune_bo) = neptune_bo_lookup(file, args->bo_handle);

	if (!bo)
		return -ENOENT;

	args->res_handle = bo->res.id;
	args->size = neptune_bo_gem(bo)->size;
	args->blob_mem = neptune_resource_blob_memory(&bo->res);

	return 0;
}

int neptune_virtgpu_wait(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_virtgpu_3d_wait *args = data;
	struct neptune_bo *bo __free(neptune_bo) = neptune_bo_lookup(file, args->handle);
	int ret;

	if (!bo)
		return -ENOENT;

	ret = neptune_bo_wait(bo, DMA_RESV_USAGE_READ,
			      args->flags & VIRTGPU_WAIT_NOWAIT ? 0 : VIRTGPU_WAIT_TIMEOUT);

	return ret == -ETIMEDOUT ? -EBUSY : ret;
}

int neptune_virtgpu_get_caps(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct neptune_device *ndev = to_neptune(drm);
	struct neptune_call *call __free(neptune_call) = NULL;
	struct drm_virtgpu_get_caps *args = data;
	const struct drm_neptune_capset *capset;

	if (!ndev->capsets->count)
		return -ENOSYS;

	capset = neptune_capset_find(ndev, args->cap_set_id);
	if (!args->size || !capset || args->cap_set_ver > capset->max_version)
		return -EINVAL;

	call = neptune_capset_read(ndev, capset, args->cap_set_ver, VIRTGPU_CAPS_TIMEOUT);
	if (IS_ERR(call))
		return PTR_ERR(call) == -ETIMEDOUT ? -EBUSY : PTR_ERR(call);

	return copy_to_user(u64_to_user_ptr(args->addr), neptune_capset_data(call),
			    min(args->size, capset->max_size)) ? -EFAULT : 0;
}

static int neptune_virtgpu_set_param(struct neptune_device *ndev,
				     struct neptune_context_params *params, u64 param, u64 value)
{
	long ret;

	switch (param) {
	case VIRTGPU_CONTEXT_PARAM_CAPSET_ID:
		params->capset = value;
		return neptune_capset_find(ndev, value) ? 0 : -EINVAL;
	case VIRTGPU_CONTEXT_PARAM_NUM_RINGS:
		params->num_rings = value;
		return value <= NEPTUNE_MAX_RINGS ? 0 : -EINVAL;
	case VIRTGPU_CONTEXT_PARAM_POLL_RINGS_MASK:
		params->poll_rings = value;
		return 0;
	case VIRTGPU_CONTEXT_PARAM_DEBUG_NAME:
		ret = strncpy_from_user(params->name, u64_to_user_ptr(value),
					sizeof(params->name) - 1);
		return min(ret, 0L);
	default:
		return -EINVAL;
	}
}

int neptune_virtgpu_context_init(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_virtgpu_context_set_param list[VIRTGPU_NUM_CTX_PARAMS];
	struct neptune_context *ctx = neptune_file_context(file);
	struct drm_virtgpu_context_init *args = data;
	struct neptune_context_params params = {};
	unsigned long seen = 0;
	u32 i;
	int ret;

	if (!ctx->ndev->has_3d || !ctx->ndev->has_context_init ||
	    args->num_params > ARRAY_SIZE(list))
		return -EINVAL;
	if (copy_from_user(list, u64_to_user_ptr(args->ctx_set_params),
			   args->num_params * sizeof(*list)))
		return -EFAULT;
	if (neptune_context_is_created(ctx))
		return -EEXIST;

	for (i = 0; i < args->num_params; i++) {
		ret = neptune_virtgpu_set_param(ctx->ndev, &params, list[i].param, list[i].value);
		if (ret)
			return ret;
		if (__test_and_set_bit(list[i].param, &seen))
			return -EINVAL;
	}

	if (fls64(params.poll_rings) > params.num_rings)
		return -EINVAL;

	return neptune_context_create(ctx, &params, false);
}
