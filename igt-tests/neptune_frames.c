// SPDX-License-Identifier: GPL-2.0-only
#include "channel.h"
#include "kms.h"

IGT_TEST_DESCRIPTION("A producer like Wine hands frames to a compositor through dma-bufs.");

/* With two, a frame is submitted while the host still shows its buffer. */
#define NUM_BUFFERS	2
#define FRAME_SIZE	64
#define FRAME_HZ	1000
#define MAX_RENDER_US	2000
#define RENDER_RING	1

/*
 * Such frames cannot finish until the producer has submitted them and the
 * compositor has committed them. If either waited for rendering, neither would.
 */
#define GATE_INTERVAL	10
#define is_gated(frame)	((frame) % GATE_INTERVAL == 1)

/* One process's view. Frames count from 1, and are the timelines' points. */
struct swapchain {
	int fd;
	int peer;
	bool timelines;
	uint32_t rendered, released;
	struct image images[NUM_BUFFERS];
};

static uint32_t share_timeline(const struct swapchain *chain)
{
	uint32_t syncobj = syncobj_create(chain->fd, 0);

	channel_send_fd(chain->peer, syncobj_handle_to_fd(chain->fd, syncobj, 0));
	return syncobj;
}

static uint32_t receive_timeline(const struct swapchain *chain)
{
	return syncobj_fd_to_handle(chain->fd, channel_receive_fd(chain->peer), 0);
}

static void render(const struct swapchain *chain, uint32_t frame)
{
	const struct image *image = &chain->images[frame % NUM_BUFFERS];
	struct job job = { .ring = RENDER_RING };

	job_draw(&job, image, TESTDEV_PICTURE_FRAME, frame);
	job_delay(&job, 0, MAX_RENDER_US);
	if (is_gated(frame))
		job_gate(&job, frame);

	/* With timelines the buffer is not listed, so implicit sync cannot help out. */
	if (!chain->timelines) {
		job_write(&job, &image->bo);
	} else {
		if (frame > NUM_BUFFERS)
			job_wait(&job, chain->released, frame - NUM_BUFFERS);
		job_signal(&job, chain->rendered, frame);
	}
	job_submit(chain->fd, &job);
}

static void produce(int peer, bool timelines, uint32_t count)
{
	static const uint64_t modifiers[] = { DRM_FORMAT_MOD_LINEAR, I915_FORMAT_MOD_Y_TILED };
	struct drm_neptune_bo_create args = image_args(DRM_NEPTUNE_BO_HOST, DRM_FORMAT_XRGB8888,
						       modifiers, ARRAY_SIZE(modifiers));
	struct swapchain chain = { neptune_open_context(), peer, .timelines = timelines };

	args.layout.width = FRAME_SIZE;
	args.layout.height = FRAME_SIZE;
	for (int i = 0; i < NUM_BUFFERS; i++) {
		chain.images[i] = image_create_from(chain.fd, args);
		channel_send_fd(peer, bo_export(&chain.images[i].bo));
	}
	if (timelines) {
		chain.rendered = share_timeline(&chain);
		chain.released = share_timeline(&chain);
	}

	for (uint32_t frame = 1; frame <= count; frame++) {
		/* The message says that a release fence exists, not that it has signalled. */
		if (frame > NUM_BUFFERS)
			igt_assert_eq(channel_receive(peer), frame - NUM_BUFFERS);
		render(&chain, frame);
		channel_send(peer, frame);
	}

	while (channel_receive(peer) != count)
		;
}

/* @fence signals when the host has stopped reading @frame. */
static void release(const struct swapchain *chain, uint32_t frame, int dmabuf, int fence)
{
	if (chain->timelines) {
		uint32_t binary = syncobj_from_fence(chain->fd, fence);

		syncobj_binary_to_timeline(chain->fd, chain->released, frame, binary);
		syncobj_destroy(chain->fd, binary);
	} else {
		dmabuf_import_sync_file(dmabuf, DMA_BUF_SYNC_READ, fence);
	}
	channel_send(chain->peer, frame);
}

/* Returns the commit's out-fence. */
static int present(const struct swapchain *chain, struct head *head, const struct fb *fb,
		   uint32_t frame)
{
	int in_fence = -1, out_fence;

	if (chain->timelines) {
		in_fence = syncobj_to_fence(chain->fd, chain->rendered, frame);
		kms_set(head->kms, head->primary, "IN_FENCE_FD", in_fence);
	}
	head_want_out_fence(head, &out_fence);
	head_start_flip(head, fb);
	if (in_fence >= 0)
		close(in_fence);
	return out_fence;
}

static void composite(struct head *head, int peer, bool timelines, uint32_t count)
{
	struct swapchain chain = { head->kms->fd, peer, .timelines = timelines };
	struct fb fbs[NUM_BUFFERS];
	int dmabufs[NUM_BUFFERS];

	for (int i = 0; i < NUM_BUFFERS; i++) {
		dmabufs[i] = channel_receive_fd(peer);
		fbs[i] = fb_add(head->kms, image_import(chain.fd, dmabufs[i]));
	}
	if (timelines) {
		chain.rendered = receive_timeline(&chain);
		chain.released = receive_timeline(&chain);
	}

	for (uint32_t frame = 1; frame <= count; frame++) {
		int shown;

		igt_assert_eq(channel_receive(peer), frame);
		shown = present(&chain, head, &fbs[frame % NUM_BUFFERS], frame);
		if (frame > 1)
			release(&chain, frame - 1, dmabufs[(frame - 1) % NUM_BUFFERS], shown);
		if (is_gated(frame)) {
			igt_assert(fence_pending(shown));
			host_do("open %u", frame);
		}
		close(shown);
		kms_wait_flip(head->kms);
	}
	channel_send(peer, count);
}

static void assert_frames(uint32_t count)
{
	struct hostctl_frame *frames = subtest_alloc((count + 1) * sizeof(*frames));

	igt_assert_eq(hostctl_frames(frames, count + 1), count);
	for (uint32_t i = 0; i < count; i++) {
		igt_assert_eq(frames[i].number, i + 1);
		igt_assert_f(frames[i].whole, "frame %u is torn\n", i + 1);
	}
}

static void test_frames(bool timelines, uint32_t count)
{
	struct drm_neptune_layout layout =
		packed_layout(DRM_FORMAT_XRGB8888, FRAME_SIZE, FRAME_SIZE);
	struct channel channel = channel_create();
	struct head *head = head_open();
	struct fb black = fb_add(head->kms, image_of_kind(head->kms->fd, IMAGE_DUMB, layout));
	int64_t overwrites, transfers;

	head_show_at(head, &black, FRAME_HZ);
	host_do("set watch=1 pace=%d", FRAME_HZ);
	host_do("clear");
	overwrites = host_counter("overwrites");
	transfers = host_counter("transfers");

	igt_fork(child, 1)
		produce(channel.child, timelines, count);
	composite(head, channel.parent, timelines, count);
	igt_waitchildren();

	assert_frames(count);
	igt_assert_eq(host_counter("overwrites") - overwrites, 0);
	igt_assert_eq(host_counter("transfers") - transfers, 0);
}

int igt_main()
{
	igt_describe("With timeline syncobjs, frames are whole, in order and never awaited.");
	neptune_subtest("timeline-100")
		test_frames(true, 100);

	igt_describe("The same with implicit sync alone.");
	neptune_subtest("implicit-100")
		test_frames(false, 100);

	igt_describe("Timeline syncobjs, for 1,000 frames.");
	neptune_subtest("timeline-1000")
		test_frames(true, 1000);

	igt_describe("Implicit sync, for 1,000 frames.");
	neptune_subtest("implicit-1000")
		test_frames(false, 1000);
}
