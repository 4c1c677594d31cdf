// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: producer WIDTH HEIGHT PICTURE MODIFIER...
 *
 * Has the reference host render a test picture in the best of those layouts, and
 * sends the dma-buf, and nothing else, over the socket on standard output. It
 * exits without waiting for the rendering.
 */
#include <drm_fourcc.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>
#include <xf86drm.h>

#include "must.h"
#include "neptune_drm.h"
#include "testdev.h"

/* Long enough that a flip which ignored the buffer's fence would show nothing. */
#define RENDER_US	100000

enum argument { ARG_WIDTH = 1, ARG_HEIGHT, ARG_PICTURE, ARG_MODIFIERS };

static struct drm_neptune_bo_create create_image(int fd, int argc, char **argv)
{
	int count = argc - ARG_MODIFIERS;
	uint64_t *modifiers = calloc(count, sizeof(*modifiers));
	struct drm_neptune_bo_create create = {
		.memory = DRM_NEPTUNE_BO_HOST,
		.flags = DRM_NEPTUNE_BO_SHAREABLE,
		.num_modifiers = count,
		.modifiers = (uintptr_t)modifiers,
		.layout = {
			.width = atoi(argv[ARG_WIDTH]),
			.height = atoi(argv[ARG_HEIGHT]),
			.format = DRM_FORMAT_XRGB8888,
		},
	};

	EXPECT(modifiers);
	for (int i = 0; i < count; i++)
		modifiers[i] = strtoull(argv[ARG_MODIFIERS + i], NULL, 0);
	MUST(drmIoctl(fd, DRM_IOCTL_NEPTUNE_BO_CREATE, &create));
	free(modifiers);
	return create;
}

static void render(int fd, const struct drm_neptune_bo_create *image, uint32_t picture)
{
	struct {
		struct testdev_delay delay;
		struct testdev_draw draw;
	} stream = {
		{ NPT_HEADER(TESTDEV_DELAY, stream.delay), .min_us = RENDER_US },
		{
			NPT_HEADER(TESTDEV_DRAW, stream.draw),
			.resource = image->resource_id,
			.picture = picture,
			.modifier = image->layout.modifier,
			.format = image->layout.format,
			.width = image->layout.width,
			.height = image->layout.height,
		},
	};
	struct drm_neptune_bo_ref target = { image->handle, DRM_NEPTUNE_ACCESS_WRITE };
	struct drm_neptune_job job = {
		.command = (uintptr_t)&stream,
		.command_size = sizeof(stream),
		.bos = { .pointer = (uintptr_t)&target, .count = 1, .stride = sizeof(target) },
	};
	struct drm_neptune_submit submit = {
		.jobs = { .pointer = (uintptr_t)&job, .count = 1, .stride = sizeof(job) },
	};

	memcpy(stream.draw.pitches, image->layout.pitches, sizeof(stream.draw.pitches));
	memcpy(stream.draw.offsets, image->layout.offsets, sizeof(stream.draw.offsets));
	MUST(drmIoctl(fd, DRM_IOCTL_NEPTUNE_SUBMIT, &submit));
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
	struct drm_neptune_ctx_create context = {
		.capset = TESTDEV_CAPSET_NEPTUNE,
		.num_rings = 1,
	};
	struct drm_neptune_bo_create image;
	int fd, dmabuf;

	if (argc <= ARG_MODIFIERS)
		errx(2, "usage: producer WIDTH HEIGHT PICTURE MODIFIER...");

	fd = MUST(drmOpenWithType("virtio_gpu", NULL, DRM_NODE_RENDER));
	MUST(drmIoctl(fd, DRM_IOCTL_NEPTUNE_CTX_CREATE, &context));
	image = create_image(fd, argc, argv);
	render(fd, &image, atoi(argv[ARG_PICTURE]));
	MUST(drmPrimeHandleToFD(fd, image.handle, DRM_CLOEXEC, &dmabuf));
	send_fd(STDOUT_FILENO, dmabuf);
	return EXIT_SUCCESS;
}
