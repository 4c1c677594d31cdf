// SPDX-License-Identifier: GPL-2.0-only
/* Two processes, of which one may not spoil the other's work. */
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#include "frame.h"

#define SIDE	64

static void expect_child_passed(void)
{
	int status;

	checked(wait(&status));
	igt_assert(!status);
}

/* What a screen recorder does for each frame. */
static void record(int dmabuf, size_t size)
{
	struct dma_buf_sync sync = { DMA_BUF_SYNC_START | DMA_BUF_SYNC_READ };
	void *pixels = (void *)checked(mmap(NULL, size, PROT_READ, MAP_SHARED, dmabuf, 0));
	int file = checked(memfd_create("frame", 0));

	do_or_die(ioctl(dmabuf, DMA_BUF_IOCTL_SYNC, &sync));
	checked(write(file, pixels, size));
	sync.flags |= DMA_BUF_SYNC_END;
	do_or_die(ioctl(dmabuf, DMA_BUF_IOCTL_SYNC, &sync));
}

/* Mesa keeps the data of glTexSubImage2D() in the texture's pages until its next flush. */
static void rival_records_before_upload(long is_framebuffer)
{
	struct frame frame = { .width = SIDE, .height = SIDE, .format = DRM_FORMAT_XRGB8888 };
	struct bo *texture = &frame.buffer;
	void *pages;
	int dmabuf;

	*texture = create_texture(open_for(DUMB), SIDE, SIDE, FORMAT_B8G8R8A8);
	frame.pitch = SIDE * 4;
	pages = virtgpu_map(texture);
	dmabuf = bo_export(texture);
	if (is_framebuffer)
		frame_add_fb(&frame);
	fill(pages, texture->size, 1);
	virtgpu_upload(texture, SIDE, SIDE);

	fill(pages, texture->size, 2);
	if (!checked(fork())) {
		record(dmabuf, texture->size);
		_exit(EXIT_SUCCESS);
	}
	expect_child_passed();
	virtgpu_upload(texture, SIDE, SIDE);

	memset(pages, 0, texture->size);
	virtgpu_download(texture, SIDE, SIDE);
	igt_assert(holds(pages, texture->size, 2));
}

VARIANT(rival_records_before_upload, _to_framebuffer, VIRGL, true)
VARIANT(rival_records_before_upload, _to_texture, VIRGL, false)

/*
 * Each process copies between two blobs of its own, and the window holds one pair.
 * The second is refused, or else both get their work done while the other goes on.
 */
CASE(rival_wants_the_window, VENUS)
{
	atomic_int *served = mmap(NULL, PAGE, READ_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	size_t size = window_size() / 8 * 3, length = size / 3;
	int fd = open_for(VENUS_BLOB), ready[2];
	char *from = map_once_room(fd, VENUS_BLOB, size), *to = map_once_room(fd, VENUS_BLOB, size);
	bool is_second;

	igt_assert(served != MAP_FAILED);
	do_or_die(pipe(ready));
	do_or_die(madvise(from, size, MADV_DONTFORK));
	do_or_die(madvise(to, size, MADV_DONTFORK));
	fill(from, length, 1);

	is_second = !checked(fork());
	alarm(PATIENCE_MS / 1000);
	if (is_second) {
		fd = open_for(VENUS_BLOB);
		from = map_if_room(fd, VENUS_BLOB, size);
		to = from ? map_if_room(fd, VENUS_BLOB, size) : NULL;
		if (!to) {
			++*served;
			_exit(EXIT_SUCCESS);
		}
		fill(from, length, 1);
	}
	close(ready[1]);
	checked(read(ready[0], &(char){ 0 }, 1));

	memcpy(to, from, length);
	for (++*served; *served < 2;)
		memcpy(to, from, length);
	igt_assert(holds(to, length, 1));
	if (is_second)
		_exit(EXIT_SUCCESS);
	expect_child_passed();
}
