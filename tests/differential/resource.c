// SPDX-License-Identifier: GPL-2.0-only
/* RESOURCE_CREATE, RESOURCE_INFO, the transfers, WAIT, and dumb buffers. */
#include <xf86drmMode.h>

#include "buffers.h"

#define SIDE	64
#define MANY	300

#define CREATE(fd, ...)		VIRTGPU(fd, RESOURCE_CREATE, resource_create, __VA_ARGS__)
#define TO_HOST(fd, ...)	VIRTGPU(fd, TRANSFER_TO_HOST, 3d_transfer_to_host, __VA_ARGS__)
#define FROM_HOST(fd, ...)	VIRTGPU(fd, TRANSFER_FROM_HOST, 3d_transfer_from_host, __VA_ARGS__)

static const struct drm_virtgpu_resource_create square = {
	.target = TARGET_2D,
	.format = FORMAT_B8G8R8A8,
	.bind = BIND_RENDER_TARGET,
	.width = SIDE,
	.height = SIDE,
	.size = SIDE * SIDE * 4,
};

BUFFER_CASE(info)
{
	struct bo buffer = create_buffer(open_for(kind), kind, 3 * PAGE);
	struct drm_virtgpu_resource_info args = virtgpu_info(&buffer);

	igt_assert(args.res_handle);
	fact("size %u, blob_mem %u", args.size, args.blob_mem);
}

CASE(unknown_handles, ANY)
{
	int fd = virtgpu_open();

	REFUSES(ENOENT, VIRTGPU(fd, RESOURCE_INFO, resource_info, .bo_handle = BAD_HANDLE));
	REFUSES(ENOENT, VIRTGPU(fd, MAP, map, .handle = BAD_HANDLE));
	REFUSES(ENOENT, VIRTGPU(fd, WAIT, 3d_wait, .handle = 0));
	REFUSES(ENOENT, TO_HOST(fd, .bo_handle = BAD_HANDLE));
}

CASE(create_rounds_sizes, ANY)
{
	static const uint32_t sizes[] = { 0, 1, PAGE, PAGE + 1 };
	struct drm_virtgpu_resource_create args = square;
	int fd = virtgpu_open();

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		args.size = sizes[i];
		fact("%zu", virtgpu_resource(fd, args).size);
	}
}

CASE(create_in_each_format, ANY)
{
	static const uint32_t formats[] = {
		FORMAT_B8G8R8A8, FORMAT_B8G8R8X8, FORMAT_R8G8B8A8, FORMAT_R8G8B8X8,
	};

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		struct bo texture = create_texture(virtgpu_open(), SIDE, SIDE, formats[i]);

		virtgpu_upload(&texture, SIDE, SIDE);
	}
}

CASE(create_many, ANY)
{
	int fd = virtgpu_open();
	struct bo buffers[MANY];

	for (int i = 0; i < MANY; i++) {
		buffers[i] = create_texture(fd, 8, 8, FORMAT_B8G8R8A8);
		for (int j = 0; j < i; j++)
			igt_assert(buffers[i].resource != buffers[j].resource);
	}
	virtgpu_wait(&buffers[MANY - 1]);
	for (int i = 0; i < MANY; i++)
		gem_close(fd, buffers[i].handle);
}

CASE(create_refused_by_host, ANY)
{
	struct drm_virtgpu_resource_create args = square;
	struct bo buffer;

	args.format = 0xffff;
	buffer = virtgpu_resource(virtgpu_open(), args);
	virtgpu_wait(&buffer);
	fill(virtgpu_map(&buffer), buffer.size, 1);
	bo_close(&buffer);
}

CASE(create_2d_refusals, ONLY_2D)
{
	int fd = virtgpu_open();

	REFUSES(EINVAL, CREATE(fd, .target = TARGET_BUFFER));
	REFUSES(EINVAL, CREATE(fd, .target = TARGET_2D, .depth = 2));
	REFUSES(EINVAL, CREATE(fd, .target = TARGET_2D, .array_size = 2));
	REFUSES(EINVAL, CREATE(fd, .target = TARGET_2D, .last_level = 2));
	REFUSES(EINVAL, CREATE(fd, .target = TARGET_2D, .nr_samples = 2));
}

CASE(wait_when_idle, ANY)
{
	struct bo buffer = virtgpu_resource(virtgpu_open(), square);

	virtgpu_wait(&buffer);
	do_or_die(VIRTGPU(buffer.fd, WAIT, 3d_wait, .handle = buffer.handle,
			  .flags = VIRTGPU_WAIT_NOWAIT));
	do_or_die(VIRTGPU(buffer.fd, WAIT, 3d_wait, .handle = buffer.handle, .flags = ~0U));
}

static void expect_round_trip(const struct bo *buffer, uint32_t width, uint32_t height)
{
	void *memory = virtgpu_map(buffer);

	fill(memory, buffer->size, 1);
	virtgpu_upload(buffer, width, height);
	memset(memory, 0, buffer->size);
	virtgpu_download(buffer, width, height);
	igt_assert(holds(memory, buffer->size, 1));
}

CASE(transfer_texture, VIRGL)
{
	struct bo texture = create_texture(virtgpu_open(), 2048, 1024, FORMAT_B8G8R8A8);

	expect_round_trip(&texture, 2048, 1024);
}

CASE(transfer_buffer, VIRGL)
{
	struct bo buffer = virtgpu_resource(virtgpu_open(), (struct drm_virtgpu_resource_create){
		.target = TARGET_BUFFER,
		.format = FORMAT_R8,
		.bind = BIND_VERTEX_BUFFER,
		.width = MIB,
		.height = 1,
		.size = MIB,
	});

	expect_round_trip(&buffer, MIB, 1);
}

CASE(transfer_box_to_offset, VIRGL)
{
	struct bo texture = virtgpu_resource(virtgpu_open(), square);
	uint32_t *pixels = virtgpu_map(&texture), expected;

	fill(pixels, texture.size, 1);
	expected = pixels[7 * SIDE + 5];
	virtgpu_upload(&texture, SIDE, SIDE);
	memset(pixels, 0, texture.size);
	do_or_die(FROM_HOST(texture.fd, .bo_handle = texture.handle, .box = { 5, 7, 0, 1, 1, 1 },
			    .offset = 3 * sizeof(*pixels)));
	virtgpu_wait(&texture);
	igt_assert(!pixels[2] && pixels[3] == expected && !pixels[4]);
}

CASE(transfer_level, VIRGL)
{
	struct drm_virtgpu_3d_box half = { .w = SIDE / 2, .h = SIDE / 2, .d = 1 };
	struct drm_virtgpu_resource_create args = square;
	struct bo texture;
	void *pixels;

	args.last_level = 1;
	texture = virtgpu_resource(virtgpu_open(), args);
	pixels = virtgpu_map(&texture);
	fill(pixels, texture.size, 2);
	do_or_die(TO_HOST(texture.fd, .bo_handle = texture.handle, .box = half, .level = 1));
	virtgpu_wait(&texture);
	expect_round_trip(&texture, SIDE, SIDE);
	do_or_die(FROM_HOST(texture.fd, .bo_handle = texture.handle, .box = half, .level = 1));
	virtgpu_wait(&texture);
	igt_assert(holds(pixels, texture.size / 4, 2));
}

CASE(transfer_odd_boxes, ANY)
{
	struct bo texture = virtgpu_resource(virtgpu_open(), square);

	virtgpu_upload(&texture, 0, 0);
	virtgpu_upload(&texture, 2 * SIDE, 2 * SIDE);
}

CASE(transfer_refusals, VIRGL)
{
	int fd = virtgpu_open();
	uint32_t texture = virtgpu_resource(fd, square).handle;
	uint32_t blob = create_buffer(fd, GUEST_BLOB, PAGE).handle;

	REFUSES(ENOENT, FROM_HOST(fd, .bo_handle = BAD_HANDLE));
	REFUSES(EINVAL, TO_HOST(fd, .bo_handle = texture, .stride = 4));
	REFUSES(EINVAL, FROM_HOST(fd, .bo_handle = texture, .layer_stride = 4));
	REFUSES(EINVAL, TO_HOST(fd, .bo_handle = blob));
	REFUSES(EINVAL, FROM_HOST(fd, .bo_handle = blob));
}

CASE(dumb_sizes, ANY)
{
	static const uint32_t sizes[][2] = { { 1, 1 }, { 33, 7 }, { 1366, 768 }, { 8192, 16 } };
	int fd = open_for(DUMB);

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		uint32_t pitch;
		struct bo dumb = virtgpu_dumb(fd, sizes[i][0], sizes[i][1], 32, &pitch);
		uint64_t offset;

		do_or_die(drmModeMapDumbBuffer(fd, dumb.handle, &offset));
		igt_assert(offset == virtgpu_map_offset(&dumb));
		do_or_die(drmModeDestroyDumbBuffer(fd, dumb.handle));
		fact("%u/%zu", pitch, dumb.size);
	}
}

CASE(dumb_refusals, ANY)
{
	int fd = open_for(DUMB);
	uint32_t handle, pitch;
	uint64_t size;

	REFUSES(EINVAL, drmModeCreateDumbBuffer(fd, 0, 1, 32, 0, &handle, &pitch, &size));
	REFUSES(EINVAL, drmModeCreateDumbBuffer(fd, 1, 1, 0, 0, &handle, &pitch, &size));
	REFUSES(EINVAL, drmModeCreateDumbBuffer(fd, 65536, 65536, 32, 0, &handle, &pitch, &size));
}
