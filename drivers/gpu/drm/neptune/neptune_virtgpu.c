// SPDX-License-Identifier: GPL-2.0-only
/*
 * The virtgpu ioctls that make no job. This ABI is the in-tree driver's, down
 * to its errnos and to the padding that it does not check.
 */

#include <linux/nospec.h>
#include <linux/uaccess.h>

#include "compat/neptune_compat.h"
#include "core/neptune_device.h"
#include "core/neptune_limits.h"
#include "core/neptune_log.h"
#include "exec/neptune_context.h"
#include "exec/neptune_sched.h"
#include "memory/neptune_bo.h"
#include "transport/neptune_capset.h"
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
	int ret;

	ret = drm_gem_dumb_map_offset(file, drm, args->handle, &args->offset);
	if (ret)
		return neptune_refuse(drm, -ret, "handle %u is unknown or imported\n",
				      args->handle);

	return 0;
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
		[VIRTGPU_PARAM_3D_FEATURES] = !!ndev->host.has_3d,
		[VIRTGPU_PARAM_CAPSET_QUERY_FIX] = 1,
		[VIRTGPU_PARAM_RESOURCE_BLOB] = !!ndev->host.has_blob,
		[VIRTGPU_PARAM_HOST_VISIBLE] = !!ndev->window,
		[VIRTGPU_PARAM_CROSS_DEVICE] = !!ndev->host.has_uuid,
		[VIRTGPU_PARAM_CONTEXT_INIT] = !!ndev->host.has_context_init,
		[VIRTGPU_PARAM_SUPPORTED_CAPSET_IDs] = neptune_virtgpu_capset_mask(ndev->capsets),
		[VIRTGPU_PARAM_EXPLICIT_DEBUG_NAME] = !!ndev->host.has_context_init,
		[VIRTGPU_PARAM_BLOB_ALIGNMENT] = ndev->host_blob_alignment,
	};

	if (!args->param || args->param >= ARRAY_SIZE(values))
		return neptune_refuse(drm, EINVAL, "unknown parameter %llu\n", args->param);
	if (args->param == VIRTGPU_PARAM_BLOB_ALIGNMENT && !ndev->host_blob_alignment)
		return neptune_refuse(drm, ENOENT, "the host names no blob alignment\n");

	/* Four bytes, though callers pass a 64-bit variable as often as not. */
	return put_user(values[array_index_nospec(args->param, ARRAY_SIZE(values))],
			(u32 __user *)u64_to_user_ptr(args->value));
}

static int neptune_virtgpu_create(struct drm_file *file, struct neptune_bo_args *args,
				  u32 *bo_handle, u32 *res_handle)
{
	struct neptune_context *ctx = neptune_file_context(file);
	struct neptune_bo *bo __free(neptune_bo) = NULL;
	int ret;

	args->quota = ctx->quota;
	args->max_buffers = neptune_virtgpu_max_buffers();
	bo = neptune_bo_create(ctx->entity.ndev, args);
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
	bool has_3d = to_neptune(drm)->host.has_3d;
	struct neptune_bo_args bo = {
		.size = args->size ?: PAGE_SIZE,
		.flags = DRM_NEPTUNE_BO_MAPPABLE | DRM_NEPTUNE_BO_SHAREABLE,
		.desc.kind = has_3d ? NEPTUNE_RESOURCE_3D : NEPTUNE_RESOURCE_2D,
		.desc.texture = *args,
	};
	int ret;

	if (has_3d) {
		ret = neptune_context_ensure(neptune_file_context(file));
		if (ret)
			return ret;
	} else if (args->target != VIRGL_TARGET_2D || args->depth > 1 || args->array_size > 1 ||
		   args->last_level > 1 || args->nr_samples > 1) {
		return neptune_refuse(drm, EINVAL, "the host has only plain 2D resources\n");
	}

	return neptune_virtgpu_create(file, &bo, &args->bo_handle, &args->res_handle);
}

/* Returns what is wrong with the arguments, or NULL. */
static const char *neptune_virtgpu_check_blob(struct neptune_device *ndev,
					      const struct drm_virtgpu_resource_create_blob *args)
{
	if (!ndev->host.has_blob)
		return "the host has no blobs";
	if (!args->size)
		return "the size is 0";
	if (args->blob_flags & ~VIRTGPU_BLOB_FLAGS)
		return "unknown flags";
	if ((args->blob_flags & VIRTGPU_BLOB_FLAG_USE_CROSS_DEVICE) && !ndev->host.has_uuid)
		return "the host has no UUIDs";

	switch (args->blob_mem) {
	case VIRTGPU_BLOB_MEM_GUEST:
		return args->blob_id || args->cmd_size ? "guest pages take no id or command" : NULL;
	case VIRTGPU_BLOB_MEM_HOST3D:
		if ((args->blob_flags & VIRTGPU_BLOB_FLAG_USE_MAPPABLE) && !ndev->window)
			return "the host has no memory window";
		fallthrough;
	case VIRTGPU_BLOB_MEM_HOST3D_GUEST:
		if (!ndev->host.has_3d)
			return "the host has no 3D";
		if (!IS_ALIGNED(args->cmd_size, sizeof(u32)))
			return "the command is not whole words";
		return NULL;
	default:
		return "unknown memory";
	}
}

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
		.map_later = neptune_blob_hints_defer_mapping(args),
	};
	const char *fault = neptune_virtgpu_check_blob(to_neptune(drm), args);
	int ret = 0;

	if (fault)
		return neptune_refuse(drm, EINVAL, "%s\n", fault);
	if (args->blob_mem != VIRTGPU_BLOB_MEM_HOST3D)
		bo.flags |= DRM_NEPTUNE_BO_MAPPABLE;

	if (ctx->entity.ndev->host.has_3d)
		ret = neptune_context_ensure(ctx);
	/* The object behind such a blob may come from a job that still waits in the guest. */
	if (!ret && (args->blob_id || args->cmd_size))
		ret = neptune_sched_wait_sent(&ctx->entity);
	if (!ret && args->blob_mem != VIRTGPU_BLOB_MEM_GUEST)
		ret = neptune_context_own_blob(ctx, &bo.desc);
	if (ret)
		return ret;

	return neptune_virtgpu_create(file, &bo, &args->bo_handle, &args->res_handle);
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
	struct neptune_rpc *rpc __free(neptune_rpc) = NULL;
	struct drm_virtgpu_get_caps *args = data;
	const struct drm_neptune_capset *capset;

	if (!ndev->capsets->count)
		return neptune_refuse(drm, ENOSYS, "the host has no capsets\n");
	if (!args->size)
		return neptune_refuse(drm, EINVAL, "the size is 0\n");

	capset = neptune_capset_find(ndev, args->cap_set_id);
	if (!capset || args->cap_set_ver > capset->max_version)
		return neptune_refuse(drm, EINVAL, "the host has no capset %u of version %u\n",
				      args->cap_set_id, args->cap_set_ver);

	rpc = neptune_capset_read(ndev, capset, args->cap_set_ver, VIRTGPU_CAPS_TIMEOUT);
	if (IS_ERR(rpc))
		return neptune_refuse(drm, PTR_ERR(rpc) == -ETIMEDOUT ? EBUSY : -PTR_ERR(rpc),
				      "the host did not send the capset\n");

	return copy_to_user(u64_to_user_ptr(args->addr), neptune_capset_data(rpc),
			    min(args->size, capset->max_size)) ? -EFAULT : 0;
}

static int neptune_virtgpu_set_param(struct neptune_device *ndev,
				     struct neptune_context_params *params, u64 param, u64 value)
{
	long ret;

	switch (param) {
	case VIRTGPU_CONTEXT_PARAM_CAPSET_ID:
		params->capset = value;
		if (!neptune_capset_find(ndev, value))
			return neptune_refuse(&ndev->drm, EINVAL, "no capset %llu\n", value);
		return 0;
	case VIRTGPU_CONTEXT_PARAM_NUM_RINGS:
		params->num_rings = value;
		if (value > NEPTUNE_MAX_RINGS)
			return neptune_refuse(&ndev->drm, EINVAL, "too many rings\n");
		return 0;
	case VIRTGPU_CONTEXT_PARAM_POLL_RINGS_MASK:
		params->poll_rings = value;
		return 0;
	case VIRTGPU_CONTEXT_PARAM_DEBUG_NAME:
		ret = strncpy_from_user(params->name, u64_to_user_ptr(value),
					sizeof(params->name) - 1);
		return min(ret, 0L);
	default:
		return neptune_refuse(&ndev->drm, EINVAL, "unknown parameter %llu\n", param);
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

	if (!to_neptune(drm)->host.has_3d || !to_neptune(drm)->host.has_context_init)
		return neptune_refuse(drm, EINVAL, "the host has no contexts with a capset\n");
	if (args->num_params > ARRAY_SIZE(list))
		return neptune_refuse(drm, EINVAL, "too many parameters\n");
	if (copy_from_user(list, u64_to_user_ptr(args->ctx_set_params),
			   args->num_params * sizeof(*list)))
		return -EFAULT;
	if (neptune_context_is_created(ctx))
		return neptune_refuse(drm, EEXIST, "the file has a context\n");

	for (i = 0; i < args->num_params; i++) {
		ret = neptune_virtgpu_set_param(to_neptune(drm), &params, list[i].param,
						list[i].value);
		if (ret)
			return ret;
		if (__test_and_set_bit(list[i].param, &seen))
			return neptune_refuse(drm, EINVAL, "a parameter is given twice\n");
	}

	if (fls64(params.poll_rings) > params.num_rings)
		return neptune_refuse(drm, EINVAL, "a polled ring does not exist\n");

	return neptune_context_create(ctx, &params, false);
}
