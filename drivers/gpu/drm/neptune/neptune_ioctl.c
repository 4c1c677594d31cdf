// SPDX-License-Identifier: GPL-2.0-only
/* The Neptune ioctls: checks the arguments, and calls the core. */

#include <linux/string.h>
#include <linux/uaccess.h>

#include "neptune_bo.h"
#include "neptune_capset.h"
#include "neptune_compat.h"
#include "neptune_context.h"
#include "neptune_device.h"
#include "neptune_image.h"
#include "neptune_ioctl.h"
#include "neptune_limits.h"
#include "neptune_queue.h"
#include "neptune_sched.h"
#include "neptune_submit.h"

#define ARRAY_MAX_STRIDE	4096
#define BO_CREATE_FLAGS		(DRM_NEPTUNE_BO_MAPPABLE | DRM_NEPTUNE_BO_SHAREABLE | \
				 DRM_NEPTUNE_BO_CROSS_DEVICE)
#define ACCESS_USES		(DRM_NEPTUNE_ACCESS_READ | DRM_NEPTUNE_ACCESS_WRITE)

/* The flags go on the wire as they are. */
static_assert(DRM_NEPTUNE_BO_MAPPABLE == VIRTIO_GPU_BLOB_FLAG_USE_MAPPABLE);
static_assert(DRM_NEPTUNE_BO_SHAREABLE == VIRTIO_GPU_BLOB_FLAG_USE_SHAREABLE);
static_assert(DRM_NEPTUNE_BO_CROSS_DEVICE == VIRTIO_GPU_BLOB_FLAG_USE_CROSS_DEVICE);

int neptune_ioctl_ctx_create(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct neptune_device *ndev = to_neptune(drm);
	struct drm_neptune_ctx_create *args = data;
	struct neptune_context_params params = {
		.capset = args->capset,
		.num_rings = args->num_rings,
	};

	if (args->flags || args->pad || !args->num_rings ||
	    strscpy(params.name, args->name, sizeof(args->name)) < 0)
		return -EINVAL;
	if (args->num_rings > NEPTUNE_MAX_RINGS)
		return -E2BIG;
	if (!ndev->has_3d || !ndev->has_context_init)
		return -EOPNOTSUPP;
	if (!neptune_capset_find(ndev, args->capset))
		return -EINVAL;

	return neptune_context_create(neptune_file_context(file), &params, true);
}

int neptune_ioctl_ctx_get_state(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct neptune_context *ctx = neptune_file_context(file);
	struct drm_neptune_ctx_get_state *args = data;

	if (args->flags || args->pad || !neptune_context_is_created(ctx))
		return -EINVAL;

	/* The refusal of an unfenced job may lie unread. */
	neptune_queue_collect(ctx->ndev->control);

	guard(spinlock_irq)(&ctx->ndev->sched->lock);
	args->state = ctx->state;
	args->refusals = ctx->refusals;

	return 0;
}

static int neptune_bo_create_describe(struct neptune_context *ctx,
				      const struct drm_neptune_bo_create *args,
				      struct neptune_bo_args *bo)
{
	struct neptune_device *ndev = ctx->ndev;

	if ((args->flags & ~BO_CREATE_FLAGS) || !IS_ALIGNED(args->command_size, sizeof(u32)))
		return -EINVAL;
	if ((args->flags & DRM_NEPTUNE_BO_CROSS_DEVICE) && !(ndev->has_uuid && ndev->has_blob))
		return -EOPNOTSUPP;

	*bo = (struct neptune_bo_args) {
		.size = args->size,
		.flags = args->flags,
		.desc.kind = ndev->has_blob ? NEPTUNE_RESOURCE_BLOB : NEPTUNE_RESOURCE_NONE,
		.desc.blob.id = args->blob_id,
		.desc.blob.flags = args->flags,
		.command = u64_to_user_ptr(args->command),
		.command_size = args->command_size,
	};

	switch (args->memory) {
	case DRM_NEPTUNE_BO_GUEST:
		bo->desc.blob.memory = VIRTIO_GPU_BLOB_MEM_GUEST;
		/* To the host, mappable means through the window. */
		bo->desc.blob.flags &= ~VIRTIO_GPU_BLOB_FLAG_USE_MAPPABLE;
		return args->blob_id || args->command_size ? -EINVAL : 0;
	case DRM_NEPTUNE_BO_HOST:
		if (!ndev->has_3d || !ndev->has_blob ||
		    ((args->flags & DRM_NEPTUNE_BO_MAPPABLE) && !ndev->window))
			return -EOPNOTSUPP;
		bo->desc.blob.memory = VIRTIO_GPU_BLOB_MEM_HOST3D;
		return neptune_context_own_blob(ctx, &bo->desc);
	default:
		return -EINVAL;
	}
}

/* Leaves @layout zero for a buffer with no image, and otherwise raises @size to fit it. */
static int neptune_bo_create_lay_out(struct neptune_device *ndev,
				     const struct drm_neptune_bo_create *args,
				     struct drm_neptune_layout *layout, u64 *size)
{
	u64 *modifiers, needed;
	int ret;

	*layout = (struct drm_neptune_layout) {};
	if (args->layout.format) {
		layout->width = args->layout.width;
		layout->height = args->layout.height;
		layout->format = args->layout.format;
	}

	if (memcmp(layout, &args->layout, sizeof(*layout)) ||
	    !layout->format != !args->num_modifiers)
		return -EINVAL;
	if (!layout->format)
		return 0;
	if (args->num_modifiers > NEPTUNE_MAX_MODIFIERS)
		return -E2BIG;

	modifiers = memdup_array_user(u64_to_user_ptr(args->modifiers), args->num_modifiers,
				      sizeof(*modifiers));
	if (IS_ERR(modifiers))
		return PTR_ERR(modifiers);

	ret = neptune_image_choose(ndev, layout, modifiers, args->num_modifiers, &needed);
	if (!ret)
		*size = max(*size, needed);
	kfree(modifiers);

	return ret;
}

int neptune_ioctl_bo_create(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct neptune_context *ctx = neptune_file_context(file);
	struct neptune_bo *bo __free(neptune_bo) = NULL;
	struct drm_neptune_bo_create *args = data;
	struct drm_neptune_layout layout;
	struct neptune_bo_args bo_args;
	u32 handle;
	int ret;

	ret = neptune_bo_create_describe(ctx, args, &bo_args) ?:
	      neptune_bo_create_lay_out(ctx->ndev, args, &layout, &bo_args.size);
	if (ret)
		return ret;

	bo = neptune_bo_create(ctx->ndev, ctx->quota, &bo_args);
	if (IS_ERR(bo))
		return PTR_ERR(bo);

	ret = neptune_resource_wait(&bo->res);
	if (!ret && layout.format)
		ret = neptune_bo_set_layout(bo, &layout);
	if (!ret)
		ret = neptune_bo_add_handle(bo, file, &handle);
	if (ret)
		return ret;

	args->size = neptune_bo_gem(bo)->size;
	args->layout = layout;
	args->handle = handle;
	args->resource_id = bo->res.id;

	return 0;
}

int neptune_ioctl_bo_info(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_neptune_bo_info *args = data;
	struct neptune_bo *bo __free(neptune_bo) = neptune_bo_lookup(file, args->handle);
	const struct drm_neptune_layout *layout;

	if (args->pad || args->pad2)
		return -EINVAL;
	if (!bo)
		return -ENOENT;

	/* The refusal of a virtgpu create may lie unread. */
	if (!completion_done(&bo->res.created))
		neptune_queue_collect(bo->res.ndev->control);

	layout = neptune_bo_layout(bo);
	args->size = neptune_bo_gem(bo)->size;
	args->memory = bo->in_host_memory ? DRM_NEPTUNE_BO_HOST : DRM_NEPTUNE_BO_GUEST;
	args->flags = bo->flags | (neptune_resource_error(&bo->res) ? DRM_NEPTUNE_BO_LOST : 0);
	args->resource_id = bo->res.id;
	args->layout = layout ? *layout : (struct drm_neptune_layout) {};

	return 0;
}

int neptune_ioctl_bo_mmap_offset(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_neptune_bo_mmap_offset *args = data;
	struct neptune_bo *bo __free(neptune_bo) = neptune_bo_lookup(file, args->handle);

	if (args->pad)
		return -EINVAL;
	if (!bo)
		return -ENOENT;
	if (!(bo->flags & DRM_NEPTUNE_BO_MAPPABLE))
		return -EINVAL;

	args->offset = drm_vma_node_offset_addr(&neptune_bo_gem(bo)->vma_node);

	return 0;
}

int neptune_ioctl_bo_wait(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_neptune_bo_wait *args = data;
	struct neptune_bo *bo __free(neptune_bo) = neptune_bo_lookup(file, args->handle);
	bool writers = args->flags & DRM_NEPTUNE_BO_WAIT_WRITERS;
	int ret;

	if ((args->flags & ~DRM_NEPTUNE_BO_WAIT_WRITERS) || args->deadline_ns < 0)
		return -EINVAL;
	if (!bo)
		return -ENOENT;

	/* In a VM, jiffies can fall behind and then catch up, which ends a wait early. */
	do {
		ret = neptune_bo_wait(bo, dma_resv_usage_rw(!writers),
				      drm_timeout_abs_to_jiffies(args->deadline_ns));
	} while (ret == -ETIMEDOUT && ktime_get() < args->deadline_ns);

	return ret;
}

int neptune_ioctl_bo_set_layout(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_neptune_bo_set_layout *args = data;
	struct neptune_bo *bo __free(neptune_bo) = neptune_bo_lookup(file, args->handle);

	if (args->pad)
		return -EINVAL;
	if (!bo)
		return -ENOENT;

	return neptune_image_check(to_neptune(drm), &args->layout, neptune_bo_gem(bo)->size) ?:
	       neptune_bo_set_layout(bo, &args->layout);
}

/* No element has grown yet, so @size is also the least that a caller may pass. */
static int neptune_array_read(const struct drm_neptune_array *array, u32 index, void *element,
			      size_t size)
{
	if (array->stride < size || array->stride > ARRAY_MAX_STRIDE)
		return -EINVAL;

	return copy_struct_from_user(element, size,
				     u64_to_user_ptr(array->pointer + (u64)index * array->stride),
				     array->stride);
}

static int neptune_submit_read_bos(struct neptune_submit *submit, struct neptune_job *job,
				   const struct drm_neptune_array *array)
{
	struct drm_neptune_bo_ref ref;
	u32 i;
	int ret;

	for (i = 0; i < array->count; i++) {
		ret = neptune_array_read(array, i, &ref, sizeof(ref));
		if (ret)
			return ret;
		if (!(ref.access & ACCESS_USES) ||
		    (ref.access & ~(ACCESS_USES | DRM_NEPTUNE_ACCESS_NO_WAIT)))
			return -EINVAL;

		ret = neptune_submit_add_bo(submit, job, ref.handle, ref.access);
		if (ret)
			return ret;
	}

	return 0;
}

static int neptune_submit_read_syncs(struct neptune_submit *submit, struct neptune_job *job,
				     const struct drm_neptune_array *array,
				     enum neptune_sync_kind kind)
{
	struct drm_neptune_sync sync;
	u32 i;
	int ret;

	ret = neptune_submit_check_syncs(submit, array->count);
	for (i = 0; !ret && i < array->count; i++) {
		ret = neptune_array_read(array, i, &sync, sizeof(sync));
		if (!ret && sync.flags)
			ret = -EINVAL;
		if (!ret)
			ret = neptune_submit_add_sync(submit, job, kind, sync.handle, sync.point);
	}

	return ret;
}

static int neptune_submit_read_job(struct neptune_submit *submit,
				   const struct drm_neptune_array *jobs, u32 index)
{
	struct drm_neptune_job args;
	struct neptune_job *job;
	int ret;

	ret = neptune_array_read(jobs, index, &args, sizeof(args));
	if (ret)
		return ret;
	if (args.flags || args.pad || args.ring >= submit->ctx->params.num_rings ||
	    !IS_ALIGNED(args.command_size, sizeof(u32)))
		return -EINVAL;

	job = neptune_submit_add_job(submit, args.ring, args.bos.count || args.signals.count,
				     args.command, args.command_size, args.bos.count);
	if (IS_ERR(job))
		return PTR_ERR(job);

	return neptune_submit_read_bos(submit, job, &args.bos) ?:
	       neptune_submit_read_syncs(submit, job, &args.waits, NEPTUNE_SYNC_WAIT) ?:
	       neptune_submit_read_syncs(submit, job, &args.signals, NEPTUNE_SYNC_SIGNAL);
}

int neptune_ioctl_submit(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_neptune_submit *args = data;
	struct neptune_submit submit;
	int ret = 0;
	u32 i;

	if (args->flags || args->pad || !neptune_context_is_created(neptune_file_context(file)))
		return -EINVAL;
	if (args->jobs.count > NEPTUNE_MAX_SUBMIT_JOBS)
		return -E2BIG;
	if (!args->jobs.count)
		return 0;

	neptune_submit_init(&submit, file);
	for (i = 0; !ret && i < args->jobs.count; i++)
		ret = neptune_submit_read_job(&submit, &args->jobs, i);
	if (!ret)
		ret = neptune_submit_commit(&submit);
	neptune_submit_fini(&submit);

	return ret;
}
