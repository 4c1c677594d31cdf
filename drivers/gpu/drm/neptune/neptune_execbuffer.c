// SPDX-License-Identifier: GPL-2.0-only
/*
 * The virtgpu ioctls that make a job. Their callers count on the host seeing
 * everything in the order of the calls, and do not say which buffers they write.
 */

#include <linux/file.h>
#include <linux/sizes.h>
#include <linux/sync_file.h>
#include <linux/uaccess.h>

#include <drm/drm_syncobj.h>

#include "core/neptune_device.h"
#include "exec/neptune_context.h"
#include "exec/neptune_job.h"
#include "exec/neptune_submit.h"
#include "memory/neptune_bo.h"
#include "memory/neptune_capture.h"
#include "transport/neptune_queue.h"
#include "neptune_virtgpu.h"

/* These callers cannot ask for limits, and would not survive an error. */
static const struct neptune_job_rules neptune_execbuffer_rules = {
	.max_bos = SZ_256K,
	.max_syncs = SZ_256K,
	.waits_for_room = true,
	.in_order = true,
	.host_ordered = true,
	.patient = true,
};

/**
 * struct neptune_fence_event - The DRM event of a polled ring's fence
 * @pending: First, since the DRM core frees the event through it.
 * @event: What userspace reads.
 */
struct neptune_fence_event {
	struct drm_pending_event pending;
	struct drm_event event;
};

static int neptune_execbuffer_read_bos(struct neptune_submit *submit, struct neptune_job *job,
				       const struct drm_virtgpu_execbuffer *args)
{
	const u32 __user *handles = u64_to_user_ptr(args->bo_handles);
	u32 i, handle;
	int ret;

	for (i = 0; i < args->num_bo_handles; i++) {
		if (get_user(handle, &handles[i]))
			return -EFAULT;

		ret = neptune_submit_add_bo(submit, job, handle, DRM_NEPTUNE_ACCESS_WRITE);
		if (ret)
			return ret;
	}

	return 0;
}

static int neptune_execbuffer_add_in_sync(struct neptune_submit *submit, struct neptune_job *job,
					  const struct drm_virtgpu_execbuffer_syncobj *sync)
{
	struct dma_fence *fence;
	int ret;

	ret = drm_syncobj_find_fence(submit->file, sync->handle, sync->point, 0, &fence);
	if (ret)
		return neptune_submit_refuse(submit, -ret, "no fence at point %llu of syncobj %u\n",
					     sync->point, sync->handle);

	ret = neptune_job_add_dep(job, fence, false);
	dma_fence_put(fence);
	if (ret || !(sync->flags & VIRTGPU_EXECBUF_SYNCOBJ_RESET))
		return ret;

	return neptune_submit_add_sync(submit, job, NEPTUNE_SYNC_RESET, sync->handle, 0);
}

static int neptune_execbuffer_read_syncs(struct neptune_submit *submit, struct neptune_job *job,
					 u64 array, u32 count, u32 stride, bool out)
{
	u32 i, allowed = out ? 0 : VIRTGPU_EXECBUF_SYNCOBJ_RESET;
	int ret = count ? neptune_submit_check_syncs(submit, count) : 0;

	for (i = 0; !ret && i < count; i++) {
		struct drm_virtgpu_execbuffer_syncobj sync = {};

		if (copy_from_user(&sync, u64_to_user_ptr(array + (u64)i * stride),
				   min_t(size_t, stride, sizeof(sync))))
			return -EFAULT;
		if (sync.flags & ~allowed)
			return neptune_submit_refuse(submit, EINVAL, "bad syncobj flags\n");

		if (out)
			ret = neptune_submit_add_sync(submit, job, NEPTUNE_SYNC_SIGNAL, sync.handle,
						      sync.point);
		else
			ret = neptune_execbuffer_add_in_sync(submit, job, &sync);
	}

	return ret;
}

static int neptune_execbuffer_add_in_fence(struct neptune_job *job, int fd)
{
	struct dma_fence *fence = sync_file_get_fence(fd);
	int ret;

	if (!fence)
		return neptune_refuse(&job->ndev->drm, EINVAL, "fd %d is no sync file\n", fd);

	ret = neptune_job_add_dep(job, fence, false);
	dma_fence_put(fence);

	return ret;
}

/*
 * An in-fence may need a job that another thread has yet to make. Once the call has
 * returned, the file's later jobs must follow this one. So it is the call that waits.
 * But another context's job that the host has already cannot need a later one of GL's.
 */
static int neptune_execbuffer_wait_in_fences(struct neptune_job *job)
{
	unsigned int i;
	int ret = 0;

	if (neptune_job_can_offer(job))
		return 0;

	for (i = 0; !ret && i < job->num_deps; i++)
		if (!job->deps[i].until_sent)
			ret = dma_fence_wait(job->deps[i].fence, true);

	return ret;
}

static int neptune_execbuffer_add_event(struct neptune_job *job, struct drm_file *file)
{
	struct neptune_fence_event *e = kzalloc(sizeof(*e), GFP_KERNEL_ACCOUNT);
	int ret;

	if (!e)
		return -ENOMEM;

	e->event.type = VIRTGPU_EVENT_FENCE_SIGNALED;
	e->event.length = sizeof(e->event);

	ret = drm_event_reserve_init(&job->ndev->drm, file, &e->pending, &e->event);
	if (ret)
		kfree(e);
	else
		job->event = &e->pending;

	return ret;
}

static int neptune_execbuffer_describe(struct neptune_submit *submit, int ring,
				       const struct drm_virtgpu_execbuffer *args)
{
	bool polled = neptune_entity_polls(&submit->ctx->entity, ring);
	bool fenced = polled || submit->wants_sync_file || args->num_bo_handles ||
		      args->num_out_syncobjs;
	struct neptune_job *job;
	int ret;

	job = neptune_submit_add_job(submit, ring, fenced, args->command, args->size,
				     args->num_bo_handles);
	if (IS_ERR(job))
		return PTR_ERR(job);
	if (!fenced && !args->num_in_syncobjs && !(args->flags & VIRTGPU_EXECBUF_FENCE_FD_IN))
		return 0;

	ret = neptune_execbuffer_read_bos(submit, job, args);
	if (ret)
		return ret;

	ret = neptune_execbuffer_read_syncs(submit, job, args->in_syncobjs, args->num_in_syncobjs,
					    args->syncobj_stride, false);
	if (ret)
		return ret;

	ret = neptune_execbuffer_read_syncs(submit, job, args->out_syncobjs, args->num_out_syncobjs,
					    args->syncobj_stride, true);
	if (!ret && (args->flags & VIRTGPU_EXECBUF_FENCE_FD_IN))
		ret = neptune_execbuffer_add_in_fence(job, args->fence_fd);
	if (!ret && polled)
		ret = neptune_execbuffer_add_event(job, submit->file);

	return ret ?: neptune_execbuffer_wait_in_fences(job);
}

static int neptune_execbuffer_commit(struct neptune_submit *submit, s32 *fence_fd)
{
	int fd, ret;

	if (!submit->wants_sync_file)
		return neptune_submit_commit(submit);

	fd = get_unused_fd_flags(O_CLOEXEC);
	if (fd < 0)
		return neptune_submit_refuse(submit, -fd, "no descriptor for the sync file\n");

	ret = neptune_submit_commit(submit);
	if (ret) {
		put_unused_fd(fd);
		return ret;
	}

	fd_install(fd, submit->sync_file->file);
	*fence_fd = fd;

	return 0;
}

int neptune_virtgpu_execbuffer(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct neptune_context *ctx = neptune_file_context(file);
	struct drm_virtgpu_execbuffer *args = data;
	struct neptune_submit submit;
	int ring = NEPTUNE_RINGLESS;
	int ret;

	if (!to_neptune(drm)->host.has_3d)
		return neptune_refuse(drm, ENOSYS, "the host has no 3D\n");
	if (args->flags & ~VIRTGPU_EXECBUF_FLAGS)
		return neptune_refuse(drm, EINVAL, "unknown flags in %#x\n", args->flags);

	if (args->flags & VIRTGPU_EXECBUF_RING_IDX) {
		if (!neptune_context_is_created(ctx) || args->ring_idx >= ctx->params.num_rings)
			return neptune_refuse(drm, EINVAL, "no ring %u\n", args->ring_idx);
		ring = args->ring_idx;
	} else {
		ret = neptune_context_ensure(ctx);
		if (ret)
			return ret;
	}

	neptune_submit_init(&submit, file, &neptune_execbuffer_rules);
	submit.wants_sync_file = args->flags & VIRTGPU_EXECBUF_FENCE_FD_OUT;
	ret = neptune_execbuffer_describe(&submit, ring, args);
	if (!ret)
		ret = neptune_execbuffer_commit(&submit, &args->fence_fd);
	neptune_submit_fini(&submit);

	return ret;
}

/* A ringless job that writes one buffer: a transfer, or with no @transfer an empty submit. */
static int neptune_execbuffer_on_bo(struct drm_file *file, struct neptune_bo *bo,
				    const struct neptune_transfer *transfer)
{
	struct neptune_submit submit;
	struct neptune_job *job;
	int ret;

	neptune_submit_init(&submit, file, &neptune_execbuffer_rules);

	job = neptune_submit_add_job(&submit, NEPTUNE_RINGLESS, true, 0, 0, 1);
	ret = PTR_ERR_OR_ZERO(job);
	if (!ret) {
		neptune_job_use_bo(job, neptune_bo_get(bo), DRM_NEPTUNE_ACCESS_WRITE);
		if (transfer) {
			job->fence_only = false;
			job->reads_back = !transfer->to_host;
			neptune_cmd_transfer_3d(&job->req, submit.ctx->entity.id, bo->res.id,
						transfer);
		}
		ret = neptune_submit_commit(&submit);
	}

	neptune_submit_fini(&submit);

	return ret;
}

/* Makes a buffer busy until the host has finished all ringless work so far. */
int neptune_execbuffer_fence_bo(struct drm_file *file, struct neptune_bo *bo)
{
	return neptune_execbuffer_on_bo(file, bo, NULL);
}

/* Without 3D there are no contexts and no jobs, so this goes straight to the queue. */
static int neptune_transfer_2d(struct neptune_bo *bo, const struct neptune_transfer *transfer)
{
	const struct drm_virtgpu_3d_box *box = &transfer->box;
	struct neptune_device *ndev = bo->res.ndev;
	struct neptune_rpc *rpc __free(neptune_rpc) = NULL;
	struct drm_rect rect;
	int ret;

	if ((u64)box->x + box->w > INT_MAX || (u64)box->y + box->h > INT_MAX)
		return neptune_refuse(&ndev->drm, EINVAL, "the box overflows\n");

	ret = neptune_queue_throttle(ndev->control);
	if (ret)
		return ret;

	rpc = neptune_rpc_alloc(0);
	if (!rpc)
		return -ENOMEM;

	rpc->req.lazy = true;
	drm_rect_init(&rect, box->x, box->y, box->w, box->h);
	neptune_cmd_transfer_2d(&rpc->req, bo->res.id, &rect, transfer->offset);

	guard(rwsem_read)(&ndev->reset_lock);
	neptune_queue_start_rpc(ndev->control, rpc);

	return 0;
}

static int neptune_transfer(struct drm_file *file, u32 handle,
			    const struct neptune_transfer *transfer)
{
	struct neptune_bo *bo __free(neptune_bo) = neptune_bo_lookup(file, handle);
	struct neptune_context *ctx = neptune_file_context(file);
	struct drm_device *drm = file->minor->dev;
	bool has_3d = to_neptune(drm)->host.has_3d;
	int ret;

	if (!bo)
		return -ENOENT;
	if (!bo->res.id || neptune_resource_blob_memory(&bo->res) == VIRTIO_GPU_BLOB_MEM_GUEST)
		return neptune_refuse(drm, EINVAL, "the host has no copy of this buffer\n");
	if (has_3d && !neptune_resource_is_host_object(&bo->res) &&
	    (transfer->stride || transfer->layer_stride))
		return neptune_refuse(drm, EINVAL, "only a blob takes a stride\n");
	if (!READ_ONCE(bo->res.on_host) || READ_ONCE(bo->res.backing_error))
		return neptune_refuse(drm, EIO,
				      "the host has lost the buffer or refused its pages\n");

	/* Bounce buffers are synced whole, which would undo a read-back under way. */
	if (ctx->entity.ndev->uses_dma_api && bo->res.backing) {
		ret = READ_ONCE(bo->read_back) ?
		      neptune_bo_wait(bo, DMA_RESV_USAGE_WRITE, MAX_SCHEDULE_TIMEOUT) : 0;
		if (ret)
			return ret;

		WRITE_ONCE(bo->read_back, !transfer->to_host);
		neptune_resource_sync(&bo->res, true);
	}

	atomic64_set(&bo->res.frame, 0);
	neptune_capture_cancel(bo);
	if (!has_3d)
		return neptune_transfer_2d(bo, transfer);

	ret = neptune_context_ensure(ctx);
	if (ret)
		return ret;

	return neptune_execbuffer_on_bo(file, bo, transfer);
}

/* The two directions have a structure each, with the same fields. */
#define NEPTUNE_TRANSFER(args, direction) (&(const struct neptune_transfer) {	\
	.to_host = (direction),							\
	.box = (args)->box,							\
	.offset = (args)->offset,						\
	.level = (args)->level,							\
	.stride = (args)->stride,						\
	.layer_stride = (args)->layer_stride,					\
})

int neptune_virtgpu_transfer_to_host(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_virtgpu_3d_transfer_to_host *args = data;

	return neptune_transfer(file, args->bo_handle, NEPTUNE_TRANSFER(args, true));
}

int neptune_virtgpu_transfer_from_host(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_virtgpu_3d_transfer_from_host *args = data;

	if (!to_neptune(drm)->host.has_3d)
		return neptune_refuse(drm, ENOSYS, "the host has no 3D\n");

	return neptune_transfer(file, args->bo_handle, NEPTUNE_TRANSFER(args, false));
}
