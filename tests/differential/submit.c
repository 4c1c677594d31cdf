// SPDX-License-Identifier: GPL-2.0-only
/* EXECBUFFER: its arguments, its fences, and the order of its jobs. */
#include "buffers.h"
#include "stall.h"

#define SIDE		32
#define FENCE_IN	VIRTGPU_EXECBUF_FENCE_FD_IN
#define ON_RING		VIRTGPU_EXECBUF_RING_IDX

#define SUBMIT(fd, ...)	VIRTGPU(fd, EXECBUFFER, execbuffer, __VA_ARGS__)
#define FENCED(fd, ...)	virtgpu_exec_fenced(fd, (struct drm_virtgpu_execbuffer){ __VA_ARGS__ })

#define SYNCS(direction, array, count)							\
	.direction##_syncobjs = (uintptr_t)(array), .num_##direction##_syncobjs = (count)
#define STRIDE		.syncobj_stride = sizeof(struct drm_virtgpu_execbuffer_syncobj)

/* A job that leaves proof of having run. */
struct copy {
	struct bo from, to;
	struct stream stream;
	uint32_t handles[2];
	struct drm_virtgpu_execbuffer job;
};

static void copy_init(struct copy *copy, int fd)
{
	copy->from = create_texture(fd, SIDE, SIDE, FORMAT_B8G8R8A8);
	copy->to = create_texture(fd, SIDE, SIDE, FORMAT_B8G8R8A8);
	fill(virtgpu_map(&copy->from), copy->from.size, 1);
	virtgpu_upload(&copy->from, SIDE, SIDE);

	copy->stream = stream_copy(&copy->to, &copy->from, SIDE, SIDE);
	copy->handles[0] = copy->from.handle;
	copy->handles[1] = copy->to.handle;
	copy->job = (struct drm_virtgpu_execbuffer){
		.command = (uintptr_t)copy->stream.words,
		.size = copy->stream.size,
		.bo_handles = (uintptr_t)copy->handles,
		.num_bo_handles = ARRAY_SIZE(copy->handles),
	};
}

static void copy_submit(struct copy *copy)
{
	virtgpu_exec(copy->from.fd, copy->job);
}

static void expect_copied(const struct bo *to)
{
	virtgpu_download(to, SIDE, SIDE);
	igt_assert(holds(virtgpu_map(to), to->size, 1));
}

CASE(submit_with_buffers, VIRGL)
{
	struct copy copy;

	copy_init(&copy, virtgpu_open());
	copy_submit(&copy);
	virtgpu_wait(&copy.to);
	expect_copied(&copy.to);
}

CASE(submit_without_fence, VIRGL)
{
	struct copy copy;

	copy_init(&copy, open_virgl());
	copy.job.num_bo_handles = 0;
	copy_submit(&copy);
	expect_copied(&copy.to);
}

CASE(submit_then_close_handle, VIRGL)
{
	struct copy copy;

	copy_init(&copy, open_virgl());
	copy.job.num_bo_handles = 0;
	copy_submit(&copy);
	bo_close(&copy.from);
	expect_copied(&copy.to);
}

CASE(submit_ordered_between_contexts, VIRGL)
{
	struct bo shared;
	struct copy copy;

	copy_init(&copy, open_virgl());
	shared = virtgpu_import(open_virgl(), bo_export(&copy.to));
	copy_submit(&copy);
	expect_copied(&shared);
}

/* Words of zero are commands that do nothing, so the copy comes last. */
static void submit_padded(long size)
{
	char *stream = calloc(1, size);
	struct copy copy;

	igt_assert(stream);
	copy_init(&copy, open_virgl());
	memcpy(stream + size - copy.stream.size, copy.stream.words, copy.stream.size);
	copy.job.command = (uintptr_t)stream;
	copy.job.size = size;
	copy_submit(&copy);
	expect_copied(&copy.to);
}

VARIANT(submit_padded, _to_260_kib, VIRGL, 260 * 1024)
VARIANT(submit_padded, _to_3_mib, VIRGL, 3 * MIB)

CASE(submit_odd_streams, VIRGL)
{
	static const uint32_t nothing[2], nonsense = ~0U;
	int fd = open_virgl();

	do_or_die(SUBMIT(fd, .size = 0));
	fence_finish(FENCED(fd, .command = (uintptr_t)nothing, .size = 5));
	fence_finish(FENCED(fd, .command = (uintptr_t)&nonsense, .size = sizeof(nonsense)));
	round_trip(fd);
}

CASE(submit_20000_buffers, VIRGL | SLOW)
{
	static uint32_t handles[20000];
	int fd = open_virgl();

	for (size_t i = 0; i < ARRAY_SIZE(handles); i++)
		handles[i] = create_buffer(fd, GUEST_BLOB, PAGE).handle;
	fence_finish(FENCED(fd, .bo_handles = (uintptr_t)handles,
			    .num_bo_handles = ARRAY_SIZE(handles)));
}

CASE(submit_refusals, VIRGL)
{
	int fd = open_virgl();
	uint32_t handle = BAD_HANDLE;

	REFUSES(EINVAL, SUBMIT(fd, .flags = 1 << 20));
	REFUSES(EFAULT, SUBMIT(fd, .command = BAD_POINTER, .size = 4));
	REFUSES(EFAULT, SUBMIT(fd, .bo_handles = BAD_POINTER, .num_bo_handles = 1));
	REFUSES(ENOENT, SUBMIT(fd, .bo_handles = (uintptr_t)&handle, .num_bo_handles = 1));
	REFUSES(EINVAL, SUBMIT(fd, .flags = FENCE_IN, .fence_fd = fd));
	REFUSES(EINVAL, SUBMIT(fd, .flags = ON_RING));
	REFUSES(EINVAL, SUBMIT(virtgpu_open_capset(VIRTGPU_DRM_CAPSET_VIRGL2, 2), .flags = ON_RING,
			       .ring_idx = 2));
	round_trip(fd);
}

static void submit_on_ring_0(long capset)
{
	int fd = virtgpu_open_capset(capset, 64);

	do_or_die(SUBMIT(fd, .flags = ON_RING, .ring_idx = 63));
	fence_finish(FENCED(fd, .flags = ON_RING));
	/* Without the flag the index means nothing. */
	fence_finish(FENCED(fd, .ring_idx = 1000));
}

VARIANT(submit_on_ring_0, _of_virgl, VIRGL, VIRTGPU_DRM_CAPSET_VIRGL2)
VARIANT(submit_on_ring_0, _of_venus, VENUS, VIRTGPU_DRM_CAPSET_VENUS)

CASE(submit_polled_ring, VIRGL)
{
	struct drm_virtgpu_context_set_param params[] = {
		{ VIRTGPU_CONTEXT_PARAM_CAPSET_ID, VIRTGPU_DRM_CAPSET_VIRGL2 },
		{ VIRTGPU_CONTEXT_PARAM_NUM_RINGS, 1 },
		{ VIRTGPU_CONTEXT_PARAM_POLL_RINGS_MASK, 1 },
	};
	struct drm_event event;
	int fd = virtgpu_open();

	igt_assert_eq(__virtgpu_context_init(fd, params, ARRAY_SIZE(params)), 0);
	for (int i = 0; i < 3; i++)
		do_or_die(SUBMIT(fd, .flags = ON_RING));
	for (int i = 0; i < 3; i++) {
		igt_assert(is_readable(fd, PATIENCE_MS) && read(fd, &event, sizeof(event)) > 0);
		igt_assert_eq_u32(event.type, VIRTGPU_EVENT_FENCE_SIGNALED);
		igt_assert_eq(event.length, sizeof(event));
	}
	round_trip(fd);
	igt_assert(!is_readable(fd, 0));
}

CASE(fence_in_and_out, VIRGL)
{
	int ringless = open_virgl(), ringed = virtgpu_open_capset(VIRTGPU_DRM_CAPSET_VIRGL2, 1);
	int first = FENCED(ringless, .size = 0);
	int second = FENCED(ringless, .flags = FENCE_IN, .fence_fd = first);

	igt_assert(fcntl(first, F_GETFD) == FD_CLOEXEC);
	fence_finish(FENCED(ringed, .flags = FENCE_IN | ON_RING, .fence_fd = second));
	igt_assert(is_readable(first, 0) && is_readable(second, 0));
}

static struct gate foreign;
static atomic_int no_progress;
static atomic_bool signalled;

static void signal_foreign_fence(void)
{
	signalled = true;
	gate_open(&foreign);
}

static void wait_for_foreign_fence(struct copy *copy)
{
	copy->job.flags = FENCE_IN;
	foreign = gate_create();
	copy->job.fence_fd = foreign.fence;
	release_when_stuck(&no_progress, signal_foreign_fence);
}

CASE(fence_of_another_driver, VIRGL)
{
	struct copy copy;

	copy_init(&copy, open_virgl());
	wait_for_foreign_fence(&copy);
	fence_finish(virtgpu_exec_fenced(copy.to.fd, copy.job));
	igt_assert(signalled);
	expect_copied(&copy.to);
}

/* A client may hand its buffer on and leave, once the call has returned. */
CASE(job_outlives_its_file, VIRGL)
{
	struct bo shared;
	struct copy copy;
	int fence;

	copy_init(&copy, open_virgl());
	shared = virtgpu_import(open_virgl(), bo_export(&copy.to));
	wait_for_foreign_fence(&copy);
	fence = virtgpu_exec_fenced(copy.to.fd, copy.job);
	do_or_die(close(copy.to.fd));
	fence_finish(fence);
	expect_copied(&shared);
}

static void *submit_behind_fence(void *job)
{
	copy_submit(job);
	return NULL;
}

CASE(thread_passes_waiting_thread, VIRGL | SLOW)
{
	pthread_t thread;
	struct copy copy;

	copy_init(&copy, virtgpu_open_capset(VIRTGPU_DRM_CAPSET_VIRGL2, 1));
	copy.job.flags = FENCE_IN | ON_RING;
	foreign = gate_create();
	copy.job.fence_fd = foreign.fence;
	igt_assert(!pthread_create(&thread, NULL, submit_behind_fence, &copy));
	sleep(1);
	round_trip(copy.to.fd);
	igt_assert(!is_readable(copy.job.fence_fd, 0));
	gate_open(&foreign);
	pthread_join(thread, NULL);
	expect_copied(&copy.to);
}

CASE(job_ignores_foreign_fence_on_buffer, VIRGL | SLOW)
{
	struct copy copy;

	copy_init(&copy, open_virgl());
	foreign = gate_create();
	dmabuf_import_sync_file(bo_export(&copy.from), DMA_BUF_SYNC_WRITE, foreign.fence);
	fence_finish(virtgpu_exec_fenced(copy.to.fd, copy.job));
	igt_assert(!is_readable(foreign.fence, 0));
	gate_open(&foreign);
}

CASE(syncobj_binary, VIRGL)
{
	int fd = open_virgl();
	struct drm_virtgpu_execbuffer_syncobj first = { .handle = syncobj_create(fd, 0) };
	struct drm_virtgpu_execbuffer_syncobj second = { .handle = syncobj_create(fd, 0) };

	do_or_die(SUBMIT(fd, SYNCS(out, &first, 1), STRIDE));
	first.flags = VIRTGPU_EXECBUF_SYNCOBJ_RESET;
	do_or_die(SUBMIT(fd, SYNCS(in, &first, 1), SYNCS(out, &second, 1), STRIDE));
	syncobj_finish(fd, second.handle, 0);
	igt_assert(!syncobj_has_fence(fd, first.handle));
}

CASE(syncobj_timeline, VIRGL)
{
	int fd = open_virgl();
	struct drm_virtgpu_execbuffer_syncobj in = { .handle = syncobj_create(fd, 0) }, out = in;

	out.point = 5;
	do_or_die(SUBMIT(fd, SYNCS(out, &out, 1), STRIDE));
	in.point = 3;
	out.point = 1ULL << 40;
	do_or_die(SUBMIT(fd, SYNCS(in, &in, 1), SYNCS(out, &out, 1), STRIDE));
	syncobj_finish(fd, out.handle, out.point);
	igt_assert_eq_u64(syncobj_point(fd, out.handle), out.point);
}

CASE(syncobj_strides, VIRGL)
{
	int fd = open_virgl();
	uint32_t handles[] = { syncobj_create(fd, 0), syncobj_create(fd, 0) };
	uint32_t wide[2][8] = { { handles[0], [4] = ~0U }, { handles[1], [4] = ~0U } };

	do_or_die(SUBMIT(fd, SYNCS(out, handles, 2), .syncobj_stride = sizeof(handles[0])));
	do_or_die(SUBMIT(fd, SYNCS(in, wide, 2), .syncobj_stride = sizeof(wide[0])));
	syncobj_finish(fd, handles[1], 0);
}

CASE(syncobj_5000, VIRGL)
{
	static struct drm_virtgpu_execbuffer_syncobj syncs[5000];
	int fd = open_virgl();

	for (size_t i = 0; i < ARRAY_SIZE(syncs); i++)
		syncs[i].handle = syncobj_create(fd, DRM_SYNCOBJ_CREATE_SIGNALED);
	fence_finish(FENCED(fd, SYNCS(in, syncs, ARRAY_SIZE(syncs)), STRIDE));
}

CASE(syncobj_refusals, VIRGL)
{
	int fd = open_virgl();
	struct drm_virtgpu_execbuffer_syncobj sync = { .handle = BAD_HANDLE };

	REFUSES(ENOENT, SUBMIT(fd, SYNCS(in, &sync, 1), STRIDE));
	REFUSES(EFAULT, SUBMIT(fd, SYNCS(in, BAD_POINTER, 1), STRIDE));
	REFUSES(EFAULT, SUBMIT(fd, SYNCS(out, BAD_POINTER, 1), STRIDE));
	/* The drivers give this one different errnos. */
	igt_assert(SUBMIT(fd, SYNCS(out, &sync, 1), STRIDE));
	sync.handle = syncobj_create(fd, 0);
	REFUSES(EINVAL, SUBMIT(fd, SYNCS(in, &sync, 1), STRIDE));
	sync.flags = VIRTGPU_EXECBUF_SYNCOBJ_RESET;
	REFUSES(EINVAL, SUBMIT(fd, SYNCS(out, &sync, 1), STRIDE));
}
