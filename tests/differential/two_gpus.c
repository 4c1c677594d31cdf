// SPDX-License-Identifier: GPL-2.0-only
/*
 * A GL device renders, and a plain one has a display of its own. Compositors try to
 * share a buffer between the two, and copy it if any step of that is refused.
 */
#include "frame.h"

#define SECOND_NODE	"/dev/dri/card1"

static struct screen first, second;

static void open_both(void)
{
	first = open_screen();
	second = screen_of(checked(open(SECOND_NODE, O_RDWR | O_CLOEXEC)));
	do_or_die(setenv("VMCTL_HEAD", "second", 1));
}

/* The host alone has the picture afterwards. */
static void render(const struct bo *target, const struct frame *source)
{
	struct stream copy = stream_copy(target, &source->buffer, source->width, source->height);

	fence_finish(virtgpu_exec_fenced(first.fd, (struct drm_virtgpu_execbuffer){
		.command = (uintptr_t)copy.words,
		.size = copy.size,
	}));
}

/* Makes @frame, a buffer of the first GPU's, a framebuffer of the second, or returns false. */
static bool try_sharing(struct frame *frame)
{
	uint32_t handles[4] = {}, pitches[4] = { frame->pitch }, offsets[4] = {};

	return !drmPrimeFDToHandle(second.fd, bo_export(&frame->buffer), handles) &&
	       !drmModeAddFB2(second.fd, frame->width, frame->height, frame->format, handles,
			      pitches, offsets, &frame->fb, 0);
}

static void copy_to_second(struct frame *frame, const struct bo *from)
{
	uint32_t pitch;

	if (frame->kind == RESOURCE)
		virtgpu_download(from, frame->width, frame->height);
	frame->buffer = virtgpu_dumb(second.fd, frame->width, frame->height, 32, &pitch);
	igt_assert_eq(pitch, frame->pitch);
	memcpy(virtgpu_map(&frame->buffer), virtgpu_map(from), pitch * frame->height);
	frame_add_fb(frame);
}

static void two_gpus_show_buffer_of_first(long kind)
{
	struct frame source, frame;

	open_both();
	source = frame_create(&first, kind, second.mode.hdisplay, second.mode.vdisplay,
			      DRM_FORMAT_XRGB8888);
	frame = source;
	if (kind == RESOURCE) {
		frame.buffer = create_texture(first.fd, frame.width, frame.height, FORMAT_B8G8R8X8);
		render(&frame.buffer, &source);
	}
	if (!try_sharing(&frame))
		copy_to_second(&frame, &source.buffer);
	screen_set(&second, frame.fb);
	expect_shown(&frame);
}

VARIANT(two_gpus_show_buffer_of_first, _dumb, TWO_GPUS, DUMB)
VARIANT(two_gpus_show_buffer_of_first, _texture, TWO_GPUS, RESOURCE)

CASE(two_gpus_render_into_buffer_of_second, TWO_GPUS)
{
	struct frame source, frame;
	struct bo target;
	uint32_t handle;
	int dmabuf;

	open_both();
	source = frame_create(&first, RESOURCE, second.mode.hdisplay, second.mode.vdisplay,
			      DRM_FORMAT_XRGB8888);
	frame = frame_for_screen(&second, DUMB);
	dmabuf = bo_export(&frame.buffer);
	if (drmPrimeFDToHandle(first.fd, dmabuf, &handle)) {
		frame = source;
		copy_to_second(&frame, &source.buffer);
	} else {
		target = virtgpu_import(first.fd, dmabuf);
		render(&target, &source);
	}
	screen_set(&second, frame.fb);
	expect_card(frame.width, frame.height, source.card);
}
