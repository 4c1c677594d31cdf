// SPDX-License-Identifier: GPL-2.0-only
#include <drm_fourcc.h>

#include "fuzz_render.h"

#define MAX_JOBS	3
#define MAX_SIDE	128
#define WAIT_MS		2
#define WINDOW_HOG	(96 * MIB)

static const uint64_t modifiers[] = {
	DRM_FORMAT_MOD_LINEAR, I915_FORMAT_MOD_X_TILED, I915_FORMAT_MOD_Y_TILED,
	I915_FORMAT_MOD_Y_TILED_GEN12_RC_CCS, TESTDEV_MOD_AFBC, TESTDEV_MOD_APPLE_TILED,
	TESTDEV_MOD_AMD_DCC, TESTDEV_MOD_NVIDIA, DRM_FORMAT_MOD_INVALID,
};

static const uint32_t formats[] = {
	DRM_FORMAT_XRGB8888, DRM_FORMAT_ABGR8888, DRM_FORMAT_XRGB2101010, DRM_FORMAT_NV12,
};

static const uint32_t capsets[] = { TESTDEV_CAPSET_NEPTUNE, TESTDEV_CAPSET_PLAIN };

static uint64_t random_size(struct fuzzer *f, bool host)
{
	return host && fuzz_one_in(f, 8) ? WINDOW_HOG : (1 + fuzz_below(f, 16)) * PAGE;
}

static int op_ctx_create(struct fuzzer *f)
{
	struct drm_neptune_ctx_create args = {
		.capset = fuzz_pick(f, capsets),
		.num_rings = NUM_RINGS,
		.name = "fuzz",
	};

	return fuzz_ioctl(f, DRM_IOCTL_NEPTUNE_CTX_CREATE, &args);
}

static int op_context_init(struct fuzzer *f)
{
	struct drm_virtgpu_context_set_param params[] = {
		{ VIRTGPU_CONTEXT_PARAM_CAPSET_ID, fuzz_pick(f, capsets) },
		{ VIRTGPU_CONTEXT_PARAM_NUM_RINGS, NUM_RINGS },
		{ VIRTGPU_CONTEXT_PARAM_POLL_RINGS_MASK, fuzz_below(f, 16) },
		{ VIRTGPU_CONTEXT_PARAM_DEBUG_NAME, fuzz_pointer(f, "fuzz", sizeof("fuzz")) },
	};
	struct drm_virtgpu_context_init args = {
		.num_params = 2 + fuzz_below(f, 3),
		.ctx_set_params = fuzz_pointer(f, params, sizeof(params)),
	};

	return fuzz_ioctl(f, DRM_IOCTL_VIRTGPU_CONTEXT_INIT, &args);
}

/* The new file is in the others' reach before it has a context. */
static int op_reopen(struct fuzzer *f)
{
	int fd = __neptune_open_node("renderD"), error;

	if (fd < 0)
		return fd;
	fuzz_keep_file(f, FUZZ_RENDER, dup(fd));
	f->fd = fd;
	error = fuzz_one_in(f, 2) ? op_ctx_create(f) : op_context_init(f);
	close(fd);
	return error;
}

static int op_query(struct fuzzer *f)
{
	char zeroes[256] = {};
	uint64_t answer = fuzz_pointer(f, zeroes, sizeof(zeroes));
	uint32_t size = fuzz_below(f, sizeof(zeroes));
	struct drm_neptune_dev_query query = { fuzz_below(f, 6), size, answer };
	struct drm_virtgpu_getparam param = { fuzz_below(f, 11), answer };
	struct drm_virtgpu_get_caps caps = {
		.cap_set_id = fuzz_pick(f, capsets),
		.cap_set_ver = fuzz_below(f, 2),
		.addr = answer,
		.size = size,
	};
	struct drm_neptune_ctx_get_state state = {};

	fuzz_ioctl(f, DRM_IOCTL_NEPTUNE_DEV_QUERY, &query);
	fuzz_ioctl(f, DRM_IOCTL_VIRTGPU_GETPARAM, &param);
	fuzz_ioctl(f, DRM_IOCTL_NEPTUNE_CTX_GET_STATE, &state);
	return fuzz_ioctl(f, DRM_IOCTL_VIRTGPU_GET_CAPS, &caps);
}

static struct bo random_bo(struct fuzzer *f)
{
	struct drm_neptune_bo_info info = { .handle = fuzz_handle(f) };

	fuzz_ioctl(f, DRM_IOCTL_NEPTUNE_BO_INFO, &info);
	return (struct bo){ f->fd, info.handle, info.resource_id, info.size };
}

static struct job random_job(struct fuzzer *f)
{
	struct job job = { .ring = fuzz_below(f, fuzz_one_in(f, 8) ? NUM_RINGS : 3) };

	while (job.num_bos < 3 && fuzz_one_in(f, 2)) {
		struct bo bo = random_bo(f);

		job_access(&job, &bo, 1 + fuzz_below(f, 3) + 4 * fuzz_one_in(f, 4));
		if (bo.size < WINDOW_HOG)
			job_fill(&job, &bo, f->random);
	}
	if (fuzz_one_in(f, 4))
		job_delay(&job, 0, WAIT_MS * USEC_PER_MSEC);
	if (fuzz_one_in(f, 16))
		job_hang(&job);
	if (fuzz_one_in(f, 16))
		job_fail(&job, VIRTIO_GPU_RESP_ERR_UNSPEC + fuzz_below(f, 6));
	if (fuzz_one_in(f, 4))
		job_wait(&job, fuzz_handle(f), fuzz_below(f, 2));
	if (fuzz_one_in(f, 2))
		job_signal(&job, fuzz_handle(f), fuzz_below(f, 4));
	return job;
}

#define copy_array(f, array, count)	fuzz_pointer(f, array, (count) * sizeof(*(array)))

static int op_submit(struct fuzzer *f)
{
	struct drm_neptune_job jobs[MAX_JOBS];
	struct drm_neptune_submit args = {
		.jobs = neptune_array(jobs, 1 + fuzz_below(f, MAX_JOBS)),
	};

	for (uint32_t i = 0; i < args.jobs.count; i++) {
		struct job job = random_job(f);

		jobs[i] = job_args(&job);
		jobs[i].command = fuzz_pointer(f, job.stream, job.stream_size);
		jobs[i].bos.pointer = copy_array(f, job.bos, job.num_bos);
		jobs[i].waits.pointer = copy_array(f, job.waits, job.num_waits);
		jobs[i].signals.pointer = copy_array(f, job.signals, job.num_signals);
	}
	args.jobs.pointer = copy_array(f, jobs, args.jobs.count);
	return fuzz_ioctl(f, DRM_IOCTL_NEPTUNE_SUBMIT, &args);
}

static int op_execbuffer(struct fuzzer *f)
{
	struct job job = random_job(f);
	struct drm_virtgpu_execbuffer args;
	int error;

	if (fuzz_one_in(f, 4))
		job.ring = RINGLESS;
	args = execbuffer_args(&job);
	args.command = fuzz_pointer(f, job.stream, job.stream_size);
	args.bo_handles = copy_array(f, job.handles, job.num_bos);
	args.in_syncobjs = copy_array(f, job.waits, job.num_waits);
	args.out_syncobjs = copy_array(f, job.signals, job.num_signals);
	args.fence_fd = fuzz_file(f, FUZZ_FENCE);
	if (fuzz_one_in(f, 4))
		args.flags |= VIRTGPU_EXECBUF_FENCE_FD_IN;
	if (fuzz_one_in(f, 2))
		args.flags |= VIRTGPU_EXECBUF_FENCE_FD_OUT;

	error = fuzz_ioctl(f, DRM_IOCTL_VIRTGPU_EXECBUFFER, &args);
	if (!error && args.flags & VIRTGPU_EXECBUF_FENCE_FD_OUT)
		fuzz_keep_file(f, FUZZ_FENCE, args.fence_fd);
	return error;
}

static struct drm_neptune_layout random_image(struct fuzzer *f)
{
	return (struct drm_neptune_layout){
		.width = 1 + fuzz_below(f, MAX_SIDE),
		.height = 1 + fuzz_below(f, MAX_SIDE),
		.format = fuzz_pick(f, formats),
	};
}

static double padded_size(const struct drm_neptune_layout *image)
{
	return 4.0 * (image->width + (double)MAX_SIDE) * (image->height + (double)MAX_SIDE);
}

static int op_bo_create(struct fuzzer *f)
{
	struct drm_neptune_bo_create args = {
		.memory = fuzz_below(f, 2),
		.flags = fuzz_one_in(f, 4) ? fuzz_below(f, 8) : BO_MAP_SHARE,
	};
	uint64_t wanted[] = { fuzz_pick(f, modifiers), fuzz_pick(f, modifiers) };

	args.size = random_size(f, args.memory == DRM_NEPTUNE_BO_HOST);
	if (fuzz_one_in(f, 3)) {
		args.layout = random_image(f);
		args.num_modifiers = ARRAY_SIZE(wanted);
		args.modifiers = fuzz_pointer(f, wanted, sizeof(wanted));
	} else if (args.memory == DRM_NEPTUNE_BO_HOST && fuzz_one_in(f, 3)) {
		struct job job = {};

		args.blob_id = fuzz_handle(f);
		job_export(&job, args.blob_id, args.size);
		args.command = fuzz_pointer(f, job.stream, job.stream_size);
		args.command_size = job.stream_size;
	}

	fuzz_damage(f, &args, sizeof(args));
	if (args.memory == DRM_NEPTUNE_BO_GUEST &&
	    (fuzz_too_costly(args.size) || fuzz_too_costly(padded_size(&args.layout))))
		return -ECANCELED;
	return __neptune_ioctl(f->fd, DRM_IOCTL_NEPTUNE_BO_CREATE, &args);
}

static int op_blob_create(struct fuzzer *f)
{
	struct drm_virtgpu_resource_create_blob args = {
		.blob_mem = VIRTGPU_BLOB_MEM_GUEST + fuzz_below(f, 3),
		.blob_flags = fuzz_one_in(f, 4) ? fuzz_below(f, 8) : BLOB_MAP_SHARE,
		.blob_hints = fuzz_below(f, 2),
	};

	args.size = random_size(f, args.blob_mem == VIRTGPU_BLOB_MEM_HOST3D);
	if (args.blob_mem == VIRTGPU_BLOB_MEM_HOST3D && fuzz_one_in(f, 3)) {
		struct job job = {};

		args.blob_id = fuzz_handle(f);
		job_export(&job, args.blob_id, args.size);
		args.cmd = fuzz_pointer(f, job.stream, job.stream_size);
		args.cmd_size = job.stream_size;
	}

	fuzz_damage(f, &args, sizeof(args));
	if (args.blob_mem != VIRTGPU_BLOB_MEM_HOST3D && fuzz_too_costly(args.size))
		return -ECANCELED;
	return __neptune_ioctl(f->fd, DRM_IOCTL_VIRTGPU_RESOURCE_CREATE_BLOB, &args);
}

static int op_resource_create(struct fuzzer *f)
{
	struct drm_virtgpu_resource_create args = texture_args(MAX_SIDE / 2, MAX_SIDE / 2);

	fuzz_damage(f, &args, sizeof(args));
	if (fuzz_too_costly(args.size))
		return -ECANCELED;
	return __neptune_ioctl(f->fd, DRM_IOCTL_VIRTGPU_RESOURCE_CREATE, &args);
}

static int op_set_layout(struct fuzzer *f)
{
	struct drm_neptune_bo_set_layout args = {
		.handle = fuzz_handle(f),
		.layout = random_image(f),
	};

	args.layout.modifier = fuzz_one_in(f, 4) ? fuzz_pick(f, modifiers) : DRM_FORMAT_MOD_LINEAR;
	args.layout.height = 1 + fuzz_below(f, 16);
	args.layout.num_planes = 1 + fuzz_one_in(f, 8);
	args.layout.pitches[0] = MAX_SIDE * sizeof(uint32_t);
	return fuzz_ioctl(f, DRM_IOCTL_NEPTUNE_BO_SET_LAYOUT, &args);
}

static int op_transfer(struct fuzzer *f)
{
	struct drm_virtgpu_3d_transfer_to_host args = {
		.bo_handle = fuzz_handle(f),
		.box = { .w = fuzz_below(f, MAX_SIDE), .h = fuzz_below(f, MAX_SIDE), .d = 1 },
	};

	return fuzz_ioctl(f, fuzz_one_in(f, 2) ? DRM_IOCTL_VIRTGPU_TRANSFER_TO_HOST :
						 DRM_IOCTL_VIRTGPU_TRANSFER_FROM_HOST, &args);
}

static int op_wait(struct fuzzer *f)
{
	struct drm_virtgpu_resource_info info = { .bo_handle = fuzz_handle(f) };
	struct drm_virtgpu_3d_wait old = { info.bo_handle, !fuzz_one_in(f, 4) };
	struct drm_neptune_bo_wait new = { info.bo_handle, fuzz_below(f, 2), deadline_in(WAIT_MS) };

	fuzz_ioctl(f, DRM_IOCTL_VIRTGPU_RESOURCE_INFO, &info);
	fuzz_ioctl(f, DRM_IOCTL_VIRTGPU_WAIT, &old);
	return fuzz_ioctl(f, DRM_IOCTL_NEPTUNE_BO_WAIT, &new);
}

static int op_close(struct fuzzer *f)
{
	return drmCloseBufferHandle(f->fd, 1 + fuzz_below(f, 2 * FUZZ_POOL)) ? -errno : 0;
}

static int op_map(struct fuzzer *f)
{
	struct drm_virtgpu_map old = { .handle = fuzz_handle(f) };
	struct drm_neptune_bo_mmap_offset new = { .handle = old.handle };
	__auto_type slot = &fuzz_pick(f, f->maps);
	size_t size = fuzz_one_in(f, 2) ? PAGE : random_size(f, true);
	int fd = f->fd;
	uint64_t offset;
	void *map;

	fuzz_ioctl(f, DRM_IOCTL_VIRTGPU_MAP, &old);
	fuzz_ioctl(f, DRM_IOCTL_NEPTUNE_BO_MMAP_OFFSET, &new);
	offset = fuzz_one_in(f, 2) ? old.offset : new.offset;
	if (fuzz_one_in(f, 4)) {
		fd = fuzz_file(f, FUZZ_DMABUF);
		offset = fuzz_below(f, 3) * PAGE;
	}
	map = mmap(NULL, size, PROT_READ | PROT_WRITE,
		   fuzz_one_in(f, 16) ? MAP_PRIVATE : MAP_SHARED, fd, offset);
	if (map == MAP_FAILED)
		return -errno;
	if (slot->address)
		munmap(slot->address, slot->size);
	slot->address = map;
	slot->size = size;
	return 0;
}

static int op_touch(struct fuzzer *f)
{
	__auto_type slot = &fuzz_pick(f, f->maps);

	if (!slot->address)
		return -EFAULT;
	return __touch((char *)slot->address + fuzz_below(f, slot->size / PAGE) * PAGE);
}

static int op_export(struct fuzzer *f)
{
	struct drm_prime_handle args = { .handle = fuzz_handle(f), .flags = DRM_RDWR };
	int error = fuzz_ioctl(f, DRM_IOCTL_PRIME_HANDLE_TO_FD, &args);

	if (!error)
		fuzz_keep_file(f, FUZZ_DMABUF, args.fd);
	return error;
}

static int op_import(struct fuzzer *f)
{
	struct drm_prime_handle args = { .fd = fuzz_file(f, FUZZ_DMABUF) };
	struct dma_buf_import_sync_file fence = { 1 + fuzz_below(f, 3), fuzz_file(f, FUZZ_FENCE) };

	if (fuzz_one_in(f, 2))
		__neptune_ioctl(args.fd, DMA_BUF_IOCTL_IMPORT_SYNC_FILE, &fence);
	return fuzz_ioctl(f, DRM_IOCTL_PRIME_FD_TO_HANDLE, &args);
}

static int op_syncobj(struct fuzzer *f)
{
	uint32_t handle = fuzz_handle(f);

	switch (fuzz_below(f, 8)) {
	case 0:
		return drmSyncobjDestroy(f->fd, handle);
	case 1:
		return drmSyncobjReset(f->fd, &handle, 1);
	case 2:
		return drmSyncobjImportSyncFile(f->fd, handle, fuzz_file(f, FUZZ_FENCE));
	default:
		return drmSyncobjCreate(f->fd, DRM_SYNCOBJ_CREATE_SIGNALED, &handle);
	}
}

const struct fuzz_op fuzz_render_ops[] = {
	{ "reopen", 1, op_reopen },
	{ "query", 2, op_query },
	{ "submit", 16, op_submit },
	{ "execbuffer", 16, op_execbuffer },
	{ "bo-create", 8, op_bo_create },
	{ "blob-create", 5, op_blob_create },
	{ "resource-create", 3, op_resource_create },
	{ "set-layout", 4, op_set_layout },
	{ "transfer", 4, op_transfer },
	{ "wait", 3, op_wait },
	{ "close", 12, op_close },
	{ "map", 6, op_map },
	{ "touch", 6, op_touch },
	{ "export", 4, op_export },
	{ "import", 4, op_import },
	{ "syncobj", 10, op_syncobj },
	{}
};
