// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: producer WIDTH HEIGHT PICTURE MODIFIER...
 *
 * Has the reference host render a test picture in the best of those layouts, and
 * sends the dma-buf, and nothing else, over the socket on standard output. It
 * exits without waiting for the rendering.
 */
#include <sys/socket.h>

#include "image.h"
#include "must.h"

/* Long enough that a flip which ignored the buffer's fence would show nothing. */
#define RENDER_US	100000

enum argument { ARG_WIDTH = 1, ARG_HEIGHT, ARG_PICTURE, ARG_MODIFIERS };

static struct image create_image(int fd, int argc, char **argv)
{
	int count = argc - ARG_MODIFIERS;
	uint64_t *modifiers = subtest_alloc(count * sizeof(*modifiers));
	struct drm_neptune_bo_create args = image_args(DRM_NEPTUNE_BO_HOST, DRM_FORMAT_XRGB8888,
						       modifiers, count);

	for (int i = 0; i < count; i++)
		modifiers[i] = strtoull(argv[ARG_MODIFIERS + i], NULL, 0);
	args.flags = DRM_NEPTUNE_BO_SHAREABLE;
	args.layout.width = atoi(argv[ARG_WIDTH]);
	args.layout.height = atoi(argv[ARG_HEIGHT]);
	return image_create_from(fd, args);
}

static void send_fd(int socket, int fd)
{
	union {
		struct cmsghdr header;
		char space[CMSG_SPACE(sizeof(fd))];
	} control = {
		.header = {
			.cmsg_len = CMSG_LEN(sizeof(fd)),
			.cmsg_level = SOL_SOCKET,
			.cmsg_type = SCM_RIGHTS,
		},
	};
	struct msghdr message = { .msg_control = &control, .msg_controllen = sizeof(control) };

	memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
	MUST(sendmsg(socket, &message, 0));
}

int main(int argc, char **argv)
{
	struct job job = {};
	struct image image;
	int fd;

	if (argc <= ARG_MODIFIERS)
		errx(2, "usage: producer WIDTH HEIGHT PICTURE MODIFIER...");

	fd = neptune_open_context();
	image = create_image(fd, argc, argv);
	job_delay(&job, RENDER_US, 0);
	job_draw(&job, &image, atoi(argv[ARG_PICTURE]), 0);
	job_write(&job, &image.bo);
	job_submit(fd, &job);
	send_fd(STDOUT_FILENO, bo_export(&image.bo));
	return EXIT_SUCCESS;
}
