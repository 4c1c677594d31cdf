// SPDX-License-Identifier: GPL-2.0-only
#include "kms.h"

IGT_TEST_DESCRIPTION("Reading a texture through its dma-buf, as screen recorders do.");

enum { DRAWN = 0x102030, UPLOAD = 0x405060, REDRAWN = 0x708090 };

struct shared {
	struct bo bo;
	int dmabuf;
	/* The mapping of the handle, and that of the dma-buf. */
	uint32_t *owner, *reader;
};

static struct shared shared_create(void)
{
	struct shared texture = { .bo = texture_create(virtgpu_open_context(0), WIDTH, HEIGHT) };

	texture.dmabuf = bo_export(&texture.bo);
	texture.owner = bo_map(&texture.bo);
	texture.reader = neptune_mmap(texture.dmabuf, 0, texture.bo.size);
	return texture;
}

static void assert_captures(const struct shared *texture, uint32_t value)
{
	prime_sync_start(texture->dmabuf, false);
	assert_words(texture->reader, texture->bo.size, value);
	prime_sync_end(texture->dmabuf, false);
}

static void upload(const struct shared *texture)
{
	igt_assert_eq(__bo_transfer(&texture->bo, DRM_IOCTL_VIRTGPU_TRANSFER_TO_HOST, WIDTH,
				    HEIGHT), 0);
}

static void test_any_texture(struct shared texture)
{
	struct job slow = { .ring = RINGLESS };

	bo_host_fill(&texture.bo, DRAWN);
	assert_captures(&texture, DRAWN);

	job_delay(&slow, 100 * USEC_PER_MSEC, 100 * USEC_PER_MSEC);
	job_fill(&slow, &texture.bo, REDRAWN);
	job_write(&slow, &texture.bo);
	job_exec(texture.bo.fd, &slow);
	assert_captures(&texture, REDRAWN);
}

static void test_pending_upload(struct shared texture)
{
	fb_add(kms_open(), (struct image){
		.bo = texture.bo,
		.layout = packed_layout(DRM_FORMAT_XRGB8888, WIDTH, HEIGHT),
	});
	bo_host_fill(&texture.bo, DRAWN);
	fill_words(texture.owner, texture.bo.size, UPLOAD);
	assert_captures(&texture, DRAWN);
	assert_words(texture.owner, texture.bo.size, UPLOAD);

	upload(&texture);
	assert_words(texture.reader, texture.bo.size, UPLOAD);
	assert_captures(&texture, UPLOAD);
}

static void test_write_while_read(struct shared texture)
{
	bo_host_fill(&texture.bo, DRAWN);
	prime_sync_start(texture.dmabuf, false);
	assert_words(texture.reader, texture.bo.size, DRAWN);
	fill_words(texture.reader, texture.bo.size, UPLOAD);
	prime_sync_end(texture.dmabuf, false);
	assert_words(texture.owner, texture.bo.size, UPLOAD);
}

/* Two programs may use a texture's pages as plain shared memory. */
static void test_cpu_only(struct shared texture)
{
	fill_words(texture.owner, texture.bo.size, UPLOAD);
	assert_captures(&texture, UPLOAD);

	bo_host_fill(&texture.bo, DRAWN);
	prime_sync_start(texture.dmabuf, true);
	fill_words(texture.reader, texture.bo.size, REDRAWN);
	prime_sync_end(texture.dmabuf, true);
	assert_captures(&texture, REDRAWN);
}

static void test_reset(struct shared texture)
{
	struct bo imported;

	bo_host_fill(&texture.bo, DRAWN);
	assert_captures(&texture, DRAWN);
	neptune_reset();

	imported = bo_import(virtgpu_open_context(0), texture.dmabuf);
	bo_host_fill(&imported, REDRAWN);
	assert_captures(&texture, REDRAWN);
}

static void test_unknown_host(struct shared texture)
{
	bo_host_fill(&texture.bo, DRAWN);
	assert_captures(&texture, 0);
}

int igt_main()
{
	igt_fixture()
		host_require();

	igt_describe("A reader waits for the host's drawing and gets it, with no framebuffer.");
	neptune_subtest("any-texture")
		test_any_texture(shared_create());

	igt_describe("A read leaves alone what the owner has yet to upload.");
	neptune_subtest("pending-upload")
		test_pending_upload(shared_create());

	igt_describe("A write through the dma-buf reaches the texture's pages even during a read.");
	neptune_subtest("write-while-read")
		test_write_while_read(shared_create());

	igt_describe("A reader gets what the CPU has written, if no job has drawn since.");
	neptune_subtest("cpu-only")
		test_cpu_only(shared_create());

	igt_describe("A texture that was read before a reset can be read after it.");
	neptune_subtest("reset")
		test_reset(shared_create());

	igt_describe("An unknown host is not asked for a read-back, which might end it.");
	neptune_subtest("unknown-host") {
		rebind_with("extension=off identity=unknown readback=fatal");
		test_unknown_host(shared_create());
	}
}
