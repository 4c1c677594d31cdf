// SPDX-License-Identifier: GPL-2.0-only
/* The Neptune ioctls: checks the arguments, and calls the core. */

#include <linux/string.h>
#include <linux/uaccess.h>

#include <drm/drm_fourcc.h>

#include "compat/neptune_compat.h"
#include "core/neptune_device.h"
#include "core/neptune_limits.h"
#include "core/neptune_log.h"
#include "exec/neptune_context.h"
#include "exec/neptune_job.h"
#include "exec/neptune_sched.h"
#include "exec/neptune_submit.h"
#include "formats/neptune_negotiate.h"
#include "memory/neptune_bo.h"
#include "transport/neptune_capset.h"
#include "transport/neptune_queue.h"
#include "neptune_ioctl.h"

#define ARRAY_MAX_STRIDE	4096
#define BO_USE_FLAGS		(DRM_NEPTUNE_BO_MAPPABLE | DRM_NEPTUNE_BO_SHAREABLE | \
				 DRM_NEPTUNE_BO_CROSS_DEVICE)
#define ACCESS_USES		(DRM_NEPTUNE_ACCESS_READ | DRM_NEPTUNE_ACCESS_WRITE)

/* The flags go on the wire as they are. */
static_assert(DRM_NEPTUNE_BO_MAPPABLE == VIRTIO_GPU_BLOB_FLAG_USE_MAPPABLE);
static_assert(DRM_NEPTUNE_BO_SHAREABLE == VIRTIO_GPU_BLOB_FLAG_USE_SHAREABLE);
static_assert(DRM_NEPTUNE_BO_CROSS_DEVICE == VIRTIO_GPU_BLOB_FLAG_USE_CROSS_DEVICE);

static const struct neptune_job_rules neptune_submit_rules = {
	.max_bos = NEPTUNE_MAX_SUBMIT_BOS,
	.max_syncs = NEPTUNE_MAX_SUBMIT_SYNCS,
};

int neptune_ioctl_ctx_create(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct neptune_device *ndev = to_neptune(drm);
	struct drm_neptune_ctx_create *args = data;
	struct neptune_context_params params = {
		.capset = args->capset,
		.num_rings = args->num_rings,
		.in_order = args->flags & DRM_NEPTUNE_CTX_IN_ORDER,
	};

	if ((args->flags & ~DRM_NEPTUNE_CTX_IN_ORDER) || args->pad)
		return neptune_refuse(drm, EINVAL, "unknown flags or padding are set\n");
	if (strscpy(params.name, args->name, sizeof(args->name)) < 0)
		return neptune_refuse(drm, EINVAL, "the name has no end\n");
	if (!args->num_rings)
		return neptune_refuse(drm, EINVAL, "a context needs a ring\n");
	if (args->num_rings > NEPTUNE_MAX_RINGS)
		return neptune_refuse(drm, E2BIG, "too many rings\n");
	if (!ndev->host.has_3d || !ndev->host.has_context_init)
		return neptune_refuse(drm, EOPNOTSUPP, "the host has no contexts with a capset\n");
	if (!neptune_capset_find(ndev, args->capset))
		return neptune_refuse(drm, EINVAL, "the host has no capset %u\n", args->capset);

	return neptune_context_create(neptune_file_context(file), &params, true);
}

int neptune_ioctl_ctx_get_state(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct neptune_context *ctx = neptune_file_context(file);
	struct drm_neptune_ctx_get_state *args = data;
	struct neptune_entity_status status;

	if (args->flags || args->pad)
		return neptune_refuse(drm, EINVAL, "flags or padding are set\n");
	if (!neptune_context_is_created(ctx))
		return neptune_refuse(drm, EINVAL, "the file has no context\n");

	/* The refusal of an unfenced job may lie unread. */
	neptune_queue_collect(to_neptune(drm)->control);

	status = neptune_entity_status(&ctx->entity);
	args->state = status.state;
	args->refusals = status.refusals;

	return 0;
}

static int neptune_bo_create_describe(struct neptune_context *ctx,
				      const struct drm_neptune_bo_create *args,
				      struct neptune_bo_args *bo)
{
	struct neptune_device *ndev = ctx->entity.ndev;
	struct drm_device *drm = &ndev->drm;

	if (args->flags & ~(BO_USE_FLAGS | DRM_NEPTUNE_BO_NO_WAIT))
		return neptune_refuse(drm, EINVAL, "unknown flags in %#x\n", args->flags);
	if (!IS_ALIGNED(args->command_size, sizeof(u32)))
		return neptune_refuse(drm, EINVAL, "the command is not whole words\n");
	if ((args->flags & DRM_NEPTUNE_BO_CROSS_DEVICE) &&
	    !(ndev->host.has_uuid && ndev->host.has_blob))
		return neptune_refuse(drm, EOPNOTSUPP, "the host has no blobs with a UUID\n");

	*bo = (struct neptune_bo_args) {
		.size = args->size,
		.flags = args->flags & BO_USE_FLAGS,
		.desc.kind = ndev->host.has_blob ? NEPTUNE_RESOURCE_BLOB : NEPTUNE_RESOURCE_NONE,
		.desc.blob.id = args->blob_id,
		.desc.blob.flags = args->flags & BO_USE_FLAGS,
		.command = u64_to_user_ptr(args->command),
		.command_size = args->command_size,
		.quota = ctx->quota,
		.max_buffers = neptune_limit(&neptune_max_buffers),
	};

	switch (args->memory) {
	case DRM_NEPTUNE_BO_GUEST:
		bo->desc.blob.memory = VIRTIO_GPU_BLOB_MEM_GUEST;
		/* To the host, mappable means through the window. */
		bo->desc.blob.flags &= ~VIRTIO_GPU_BLOB_FLAG_USE_MAPPABLE;
		if (args->blob_id || args->command_size)
			return neptune_refuse(drm, EINVAL, "guest pages take no id or command\n");
		return 0;
	case DRM_NEPTUNE_BO_HOST:
		if (!ndev->host.has_3d || !ndev->host.has_blob)
			return neptune_refuse(drm, EOPNOTSUPP,
					      "the host has no blobs of its own\n");
		if ((args->flags & DRM_NEPTUNE_BO_MAPPABLE) && !ndev->window)
			return neptune_refuse(drm, EOPNOTSUPP, "the host has no memory window\n");
		bo->desc.blob.memory = VIRTIO_GPU_BLOB_MEM_HOST3D;
		return neptune_context_own_blob(ctx, &bo->desc);
	case DRM_NEPTUNE_BO_HOST_IMAGE:
		if (!args->layout.format || args->size || args->blob_id || args->command_size ||
		    (args->flags & DRM_NEPTUNE_BO_MAPPABLE))
			return neptune_refuse(drm, EINVAL,
					      "a host image has a format, and no size, id, command or map\n");
		if (!ndev->host.has_images)
			return neptune_refuse(drm, EOPNOTSUPP, "the host allocates no images\n");
		bo->desc.blob.memory = VIRTIO_GPU_BLOB_MEM_HOST3D;
		return neptune_context_own_blob(ctx, &bo->desc);
	default:
		return neptune_refuse(drm, EINVAL, "unknown memory %u\n", args->memory);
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

	if (memcmp(layout, &args->layout, sizeof(*layout)))
		return neptune_refuse(&ndev->drm, EINVAL, "the layout's outputs are not zero\n");
	if (!layout->format != !args->num_modifiers)
		return neptune_refuse(&ndev->drm, EINVAL, "a format and modifiers go together\n");
	if (!layout->format)
		return 0;
	if (args->num_modifiers > NEPTUNE_MAX_MODIFIERS)
		return neptune_refuse(&ndev->drm, E2BIG, "too many modifiers\n");

	modifiers = memdup_array_user(u64_to_user_ptr(args->modifiers), args->num_modifiers,
				      sizeof(*modifiers));
	if (IS_ERR(modifiers))
		return PTR_ERR(modifiers);

	ret = neptune_layout_choose(ndev, layout, modifiers, args->num_modifiers, &needed);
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

	ret = neptune_bo_create_describe(ctx, args, &bo_args);
	if (ret)
		return ret;

	ret = neptune_bo_create_lay_out(to_neptune(drm), args, &layout, &bo_args.size);
	if (ret)
		return ret;
	if (bo_args.size > NEPTUNE_MAX_BO_SIZE)
		return neptune_refuse(drm, E2BIG, "%llu bytes are too many\n", bo_args.size);

	if (args->memory == DRM_NEPTUNE_BO_HOST_IMAGE) {
		if (layout.modifier == DRM_FORMAT_MOD_LINEAR)
			return neptune_refuse(drm, EOPNOTSUPP, "a host image is never linear\n");
		bo_args.desc.blob.image = layout;
	}

	if (args->memory == DRM_NEPTUNE_BO_HOST && ctx->params.in_order) {
		ret = neptune_sched_wait_sent(&ctx->entity);
		if (ret)
			return ret;
	}

	bo = neptune_bo_create(to_neptune(drm), &bo_args);
	if (IS_ERR(bo))
		return PTR_ERR(bo);

	if (!(args->flags & DRM_NEPTUNE_BO_NO_WAIT))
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
		return neptune_refuse(drm, EINVAL, "padding is set\n");
	if (!bo)
		return -ENOENT;

	/* The refusal of a create that did not wait may lie unread. */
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
		return neptune_refuse(drm, EINVAL, "padding is set\n");
	if (!bo)
		return -ENOENT;
	if (!(bo->flags & DRM_NEPTUNE_BO_MAPPABLE))
		return neptune_refuse(drm, EINVAL, "the buffer is not mappable\n");

	args->offset = drm_vma_node_offset_addr(&neptune_bo_gem(bo)->vma_node);

	return 0;
}

int neptune_ioctl_bo_wait(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_neptune_bo_wait *args = data;
	struct neptune_bo *bo __free(neptune_bo) = neptune_bo_lookup(file, args->handle);
	bool writers = args->flags & DRM_NEPTUNE_BO_WAIT_WRITERS;
	int ret;

	if (args->flags & ~DRM_NEPTUNE_BO_WAIT_WRITERS)
		return neptune_refuse(drm, EINVAL, "unknown flags in %#x\n", args->flags);
	if (args->deadline_ns < 0)
		return neptune_refuse(drm, EINVAL, "the deadline is negative\n");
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
	int ret;

	if (args->pad)
		return neptune_refuse(drm, EINVAL, "padding is set\n");
	if (!bo)
		return -ENOENT;

	ret = neptune_layout_validate(to_neptune(drm), &args->layout, neptune_bo_gem(bo)->size);
	if (ret)
		return ret;

	return neptune_bo_set_layout(bo, &args->layout);
}

/* No element has grown yet, so @size is also the least that a caller may pass. */
static int neptune_array_read(struct neptune_submit *submit, const struct drm_neptune_array *array,
			      u32 index, void *element, size_t size)
{
	int ret;

	if (array->stride < size || array->stride > ARRAY_MAX_STRIDE)
		return neptune_submit_refuse(submit, EINVAL, "bad stride %u\n", array->stride);

	ret = copy_struct_from_user(element, size,
				    u64_to_user_ptr(array->pointer + (u64)index * array->stride),
				    array->stride);
	if (ret == -E2BIG)
		return neptune_submit_refuse(submit, E2BIG, "an element has unknown fields set\n");

	return ret;
}

static int neptune_submit_read_bos(struct neptune_submit *submit, struct neptune_job *job,
				   const struct drm_neptune_array *array)
{
	struct drm_neptune_bo_ref ref;
	u32 i;
	int ret;

	for (i = 0; i < array->count; i++) {
		ret = neptune_array_read(submit, array, i, &ref, sizeof(ref));
		if (ret)
			return ret;
		if (!(ref.access & ACCESS_USES) ||
		    (ref.access & ~(ACCESS_USES | DRM_NEPTUNE_ACCESS_NO_WAIT)))
			return neptune_submit_refuse(submit, EINVAL, "bad access %#x\n",
						     ref.access);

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
		ret = neptune_array_read(submit, array, i, &sync, sizeof(sync));
		if (!ret && sync.flags)
			ret = neptune_submit_refuse(submit, EINVAL, "a sync has flags set\n");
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

	ret = neptune_array_read(submit, jobs, index, &args, sizeof(args));
	if (ret)
		return ret;
	if (args.flags || args.pad)
		return neptune_submit_refuse(submit, EINVAL, "job %u has flags or padding\n",
					     index);
	if (args.ring >= submit->ctx->params.num_rings)
		return neptune_submit_refuse(submit, EINVAL, "no ring %u\n", args.ring);
	if (!IS_ALIGNED(args.command_size, sizeof(u32)))
		return neptune_submit_refuse(submit, EINVAL, "job %u is not whole words\n", index);

	job = neptune_submit_add_job(submit, args.ring, args.bos.count || args.signals.count,
				     args.command, args.command_size, args.bos.count);
	if (IS_ERR(job))
		return PTR_ERR(job);

	ret = neptune_submit_read_bos(submit, job, &args.bos);
	if (ret)
		return ret;

	ret = neptune_submit_read_syncs(submit, job, &args.waits, NEPTUNE_SYNC_WAIT);
	if (ret)
		return ret;

	return neptune_submit_read_syncs(submit, job, &args.signals, NEPTUNE_SYNC_SIGNAL);
}

/* With WAIT_ROOM, -EBUSY is returned only once the context has had room again. */
static int neptune_try_submit(struct drm_file *file, const struct drm_neptune_submit *args)
{
	struct neptune_submit submit;
	int ret = 0;
	u32 i;

	neptune_submit_init(&submit, file, &neptune_submit_rules);
	for (i = 0; !ret && i < args->jobs.count; i++)
		ret = neptune_submit_read_job(&submit, &args->jobs, i);
	if (!ret)
		ret = neptune_submit_commit(&submit);
	neptune_submit_fini(&submit);

	if (ret == -EBUSY && (args->flags & DRM_NEPTUNE_SUBMIT_WAIT_ROOM))
		return neptune_sched_wait_room(&submit.ctx->entity, submit.num_jobs,
					       submit.num_bytes) ?: ret;

	return ret;
}

int neptune_ioctl_submit(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_neptune_submit *args = data;
	int ret;

	if ((args->flags & ~DRM_NEPTUNE_SUBMIT_WAIT_ROOM) || args->pad)
		return neptune_refuse(drm, EINVAL, "unknown flags or padding are set\n");
	if (!neptune_context_is_created(neptune_file_context(file)))
		return neptune_refuse(drm, EINVAL, "the file has no context\n");
	if (args->jobs.count > NEPTUNE_MAX_SUBMIT_JOBS)
		return neptune_refuse(drm, E2BIG, "too many jobs\n");
	if (!args->jobs.count)
		return 0;

	/* Another thread may take the room first. */
	do {
		ret = neptune_try_submit(file, args);
	} while (ret == -EBUSY && (args->flags & DRM_NEPTUNE_SUBMIT_WAIT_ROOM));

	return ret;
}
