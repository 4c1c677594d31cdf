// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: caller RENDER_NODE
 *
 * Calls every driver ioctl from a 32-bit process, on the reference host. The
 * kernel has no translation for them, so a structure whose layout depends on the
 * ABI shows up as a wrong result here.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <drm_fourcc.h>
#include <drm/virtgpu_drm.h>
#include <linux/virtio_gpu.h>

#include "neptune_drm.h"
#include "testdev.h"

#define SIDE		64
#define PITCH		(SIDE * 4)
#define SIZE		(SIDE * PITCH)
#define LAST_PIXEL	(SIDE * SIDE - 1)
#define RING		5
#define POINT		(1ULL << 40)
#define PATIENCE_MS	20000

#define pointer(to)	((uintptr_t)(to))
#define array(of)	{ pointer(of), sizeof(of) / sizeof(*(of)), sizeof(*(of)) }
#define check(ok)	((ok) ? (void)0 : fail(__LINE__, #ok))
#define call(name, args) check(!ioctl(fd, DRM_IOCTL_##name, args))

static int fd;

static void fail(int line, const char *text)
{
	fprintf(stderr, "%s:%d: %s is false (%s)\n", __FILE__, line, text, strerror(errno));
	exit(EXIT_FAILURE);
}

static uint32_t *map(uint64_t offset)
{
	void *memory = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, offset);

	check(memory != MAP_FAILED);
	return memory;
}

static struct testdev_fill fill(uint32_t resource, uint32_t value)
{
	return (struct testdev_fill){
		NPT_HEADER(TESTDEV_FILL, struct testdev_fill),
		.resource = resource,
		.value = value,
	};
}

static uint32_t new_syncobj(void)
{
	struct drm_syncobj_create args = {};

	call(SYNCOBJ_CREATE, &args);
	return args.handle;
}

static uint64_t signalled_point(uint32_t syncobj)
{
	uint64_t point = 0;
	struct drm_syncobj_timeline_array args = { pointer(&syncobj), pointer(&point), 1, 0 };

	call(SYNCOBJ_QUERY, &args);
	return point;
}

static void neptune_context(void)
{
	struct drm_neptune_ctx_create create = { TESTDEV_CAPSET_PLAIN, RING + 1, 0, 0, "32-bit" };
	struct drm_neptune_ctx_get_state state = { .state = DRM_NEPTUNE_CTX_LOST };
	struct drm_neptune_limits limits;
	struct drm_neptune_dev_query query = {
		DRM_NEPTUNE_QUERY_LIMITS, sizeof(limits), pointer(&limits),
	};

	call(NEPTUNE_DEV_QUERY, &query);
	check(query.size == sizeof(limits) && limits.max_rings == NPT_NUM_RINGS);
	call(NEPTUNE_CTX_CREATE, &create);
	call(NEPTUNE_CTX_GET_STATE, &state);
	check(state.state == DRM_NEPTUNE_CTX_HEALTHY);
}

static struct drm_neptune_bo_create neptune_buffers(void)
{
	uint64_t linear = DRM_FORMAT_MOD_LINEAR;
	struct drm_neptune_bo_create plain = { .size = SIZE }, image = {
		.memory = DRM_NEPTUNE_BO_HOST,
		.flags = DRM_NEPTUNE_BO_MAPPABLE,
		.num_modifiers = 1,
		.modifiers = pointer(&linear),
		.layout = { .width = SIDE, .height = SIDE, .format = DRM_FORMAT_XRGB8888 },
	};
	struct drm_neptune_bo_set_layout set = {};
	struct drm_neptune_bo_info info = {};

	call(NEPTUNE_BO_CREATE, &image);
	check(image.size == SIZE && image.layout.pitches[0] == PITCH);

	call(NEPTUNE_BO_CREATE, &plain);
	set.handle = plain.handle;
	set.layout = image.layout;
	call(NEPTUNE_BO_SET_LAYOUT, &set);
	info.handle = plain.handle;
	call(NEPTUNE_BO_INFO, &info);
	check(info.size == SIZE && info.resource_id == plain.resource_id);
	check(!memcmp(&info.layout, &image.layout, sizeof(info.layout)));
	return image;
}

static void neptune_jobs(struct drm_neptune_bo_create bo)
{
	struct testdev_fill command = fill(bo.resource_id, 1);
	struct drm_neptune_bo_ref bos[] = { { bo.handle, DRM_NEPTUNE_ACCESS_WRITE } };
	struct drm_neptune_sync syncs[] = { { new_syncobj(), 0, POINT } };
	struct drm_neptune_job jobs[] = {
		{ .signals = array(syncs) },
		{
			.ring = RING,
			.command = pointer(&command),
			.command_size = sizeof(command),
			.bos = array(bos),
			.waits = array(syncs),
		},
	};
	struct drm_neptune_submit submit = { .jobs = array(jobs) };
	struct drm_neptune_bo_wait wait = { .handle = bo.handle, .deadline_ns = INT64_MAX };
	struct drm_neptune_bo_mmap_offset offset = { .handle = bo.handle };

	call(NEPTUNE_SUBMIT, &submit);
	call(NEPTUNE_BO_WAIT, &wait);
	call(NEPTUNE_BO_MMAP_OFFSET, &offset);
	check(map(offset.offset)[LAST_PIXEL] == 1);
	check(signalled_point(syncs[0].handle) == POINT);
}

static void virtgpu_context(void)
{
	struct drm_virtgpu_context_set_param params[] = {
		{ VIRTGPU_CONTEXT_PARAM_CAPSET_ID, TESTDEV_CAPSET_NEPTUNE },
		{ VIRTGPU_CONTEXT_PARAM_NUM_RINGS, RING + 1 },
		{ VIRTGPU_CONTEXT_PARAM_DEBUG_NAME, pointer("32-bit") },
	};
	struct drm_virtgpu_context_init init = { 3, 0, pointer(params) };
	struct npt_capset capset = {};
	struct drm_virtgpu_get_caps caps = {
		TESTDEV_CAPSET_NEPTUNE, 0, pointer(&capset), sizeof(capset), 0,
	};
	int has_blobs = 0;
	struct drm_virtgpu_getparam param = { VIRTGPU_PARAM_RESOURCE_BLOB, pointer(&has_blobs) };

	call(VIRTGPU_GETPARAM, &param);
	call(VIRTGPU_GET_CAPS, &caps);
	check(has_blobs == 1 && capset.wire_version == NPT_WIRE_VERSION);
	call(VIRTGPU_CONTEXT_INIT, &init);
}

static uint32_t *virtgpu_map(uint32_t handle)
{
	struct drm_virtgpu_map args = { .handle = handle };

	call(VIRTGPU_MAP, &args);
	return map(args.offset);
}

static void virtgpu_fill(uint32_t handle, uint32_t value)
{
	struct drm_virtgpu_execbuffer_syncobj out = { new_syncobj(), 0, POINT };
	struct drm_virtgpu_resource_info info = { .bo_handle = handle };
	struct testdev_fill command;
	struct drm_virtgpu_execbuffer exec = {
		.flags = VIRTGPU_EXECBUF_RING_IDX | VIRTGPU_EXECBUF_FENCE_FD_OUT,
		.ring_idx = RING,
		.command = pointer(&command),
		.size = sizeof(command),
		.bo_handles = pointer(&handle),
		.num_bo_handles = 1,
		.syncobj_stride = sizeof(out),
		.out_syncobjs = pointer(&out),
		.num_out_syncobjs = 1,
	};

	call(VIRTGPU_RESOURCE_INFO, &info);
	check(info.size == SIZE);
	command = fill(info.res_handle, value);
	call(VIRTGPU_EXECBUFFER, &exec);
	check(poll(&(struct pollfd){ exec.fence_fd, POLLIN, 0 }, 1, PATIENCE_MS) == 1);
	check(signalled_point(out.handle) == POINT);
}

static void virtgpu_blob(void)
{
	struct drm_virtgpu_resource_create_blob blob = {
		.blob_mem = VIRTGPU_BLOB_MEM_HOST3D,
		.blob_flags = VIRTGPU_BLOB_FLAG_USE_MAPPABLE,
		.size = SIZE,
	};

	call(VIRTGPU_RESOURCE_CREATE_BLOB, &blob);
	virtgpu_fill(blob.bo_handle, 2);
	check(virtgpu_map(blob.bo_handle)[LAST_PIXEL] == 2);
}

static void virtgpu_texture(void)
{
	struct drm_virtgpu_resource_create texture = {
		.target = 2,	/* Gallium's 2D texture */
		.format = VIRTIO_GPU_FORMAT_B8G8R8X8_UNORM,
		.width = SIDE,
		.height = SIDE,
		.depth = 1,
		.array_size = 1,
		.size = SIZE,
	};
	struct drm_virtgpu_3d_transfer_to_host up = { .box = { .w = 1, .h = 1, .d = 1 } };
	struct drm_virtgpu_3d_transfer_from_host down = { .box = { .w = SIDE, .h = SIDE, .d = 1 } };
	struct drm_virtgpu_3d_wait wait = {};
	uint32_t *pixels;

	call(VIRTGPU_RESOURCE_CREATE, &texture);
	up.bo_handle = texture.bo_handle;
	down.bo_handle = texture.bo_handle;
	wait.handle = texture.bo_handle;
	virtgpu_fill(texture.bo_handle, 3);

	pixels = virtgpu_map(texture.bo_handle);
	pixels[0] = 4;
	call(VIRTGPU_TRANSFER_TO_HOST, &up);
	call(VIRTGPU_TRANSFER_FROM_HOST, &down);
	call(VIRTGPU_WAIT, &wait);
	check(pixels[0] == 4 && pixels[LAST_PIXEL] == 3);
}

int main(int argc, char **argv)
{
	check(sizeof(void *) == 4 && argc == 2);

	fd = open(argv[1], O_RDWR);
	neptune_context();
	neptune_jobs(neptune_buffers());

	fd = open(argv[1], O_RDWR);
	virtgpu_context();
	virtgpu_blob();
	virtgpu_texture();
	return 0;
}
