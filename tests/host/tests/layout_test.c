// SPDX-License-Identifier: GPL-2.0-only
/*
 * Layouts and formats. The addresses and bytes here were worked out from the
 * published descriptions that Documentation/reference-host.rst names.
 */
#include "harness.h"

#define WIDTH	256
#define HEIGHT	256
#define NOISE	TESTDEV_PICTURE_NOISE

struct place {
	u32 x, y, address;
};

static struct image image;
static struct memory *memory;

static void make_image(u64 modifier, u32 format, u32 width, u32 height)
{
	image = (struct image){
		.modifier = modifier, .format = format, .width = width, .height = height,
	};
	memory_put(memory);
	memory = memory_create(image_lay_out(&image), 0);
	CHECK(!image_check(&image, memory->size));
}

static u32 *word_at(u32 address)
{
	return (u32 *)(memory_flat(memory) + address);
}

static u32 decode(u32 x, u32 y)
{
	struct virtio_gpu_rect at = { x, y, 1, 1 };
	u32 pixel;

	image_read(&image, memory, &at, &pixel);
	return pixel;
}

/* Checks the decoder and the encoder apart, on 256x256 pixels. The list ends with address 0. */
static void check_places(u64 modifier, const struct place *places)
{
	make_image(modifier, DRM_FORMAT_XRGB8888, WIDTH, HEIGHT);
	CHECK_EQ(image.pitches[0], 1024);
	for (const struct place *place = places; place->address; place++) {
		*word_at(place->address) = place->address;
		CHECK_EQ(decode(place->x, place->y), place->address);
	}
	image_draw(&image, memory, NOISE, 1, 0, HEIGHT);
	for (const struct place *place = places; place->address; place++)
		CHECK_EQ(*word_at(place->address), testdev_pixel(NOISE, 1, place->x, place->y));
}

static void layout_linear(void)
{
	check_places(DRM_FORMAT_MOD_LINEAR, (const struct place[]){
		{ 1, 0, 4 }, { 0, 1, 1024 }, { 255, 255, 0x3fffc }, {} });
}

/* Tiles of 512 bytes by 8 rows, row after row. */
static void layout_intel_x(void)
{
	check_places(I915_FORMAT_MOD_X_TILED, (const struct place[]){
		{ 1, 0, 4 }, { 127, 0, 508 }, { 0, 1, 512 }, { 0, 7, 3584 }, { 128, 0, 4096 },
		{ 0, 8, 8192 }, { 130, 9, 0x3208 }, {} });
}

/* Tiles of 128 bytes by 32 rows, in columns of 16 bytes. */
static const struct place intel_y[] = {
	{ 3, 0, 12 }, { 0, 1, 16 }, { 0, 31, 496 }, { 4, 0, 512 }, { 31, 31, 4092 },
	{ 32, 0, 4096 }, { 0, 32, 32768 }, { 41, 35, 0x9434 }, {}
};

static void layout_intel_y(void)
{
	check_places(I915_FORMAT_MOD_Y_TILED, intel_y);
}

/* Cells of 16 bytes by 4 rows; 4x2 of them make a block, and 2x4 blocks a tile. */
static void layout_intel_4(void)
{
	check_places(I915_FORMAT_MOD_4_TILED, (const struct place[]){
		{ 3, 0, 12 }, { 0, 1, 16 }, { 0, 2, 32 }, { 4, 0, 64 }, { 8, 0, 128 },
		{ 0, 4, 256 }, { 16, 0, 512 }, { 0, 8, 1024 }, { 0, 16, 2048 }, { 32, 0, 4096 },
		{ 0, 32, 32768 }, { 21, 13, 0x754 }, {} });
}

/* Tiles of 64x64 pixels, in Morton order. */
static void layout_apple_tiled(void)
{
	check_places(TESTDEV_MOD_APPLE_TILED, (const struct place[]){
		{ 1, 0, 4 }, { 0, 1, 8 }, { 1, 1, 12 }, { 2, 0, 16 }, { 0, 2, 32 },
		{ 32, 0, 4096 }, { 0, 32, 8192 }, { 63, 63, 16380 }, { 64, 0, 16384 },
		{ 0, 64, 65536 }, { 5, 3, 108 }, {} });

	make_image(TESTDEV_MOD_APPLE_TILED, DRM_FORMAT_XRGB8888, 100, 70);
	CHECK_EQ(image.pitches[0], 400);
	CHECK_EQ(memory->size, 4 * 16384);
	*word_at(2 * 16384) = 1;
	CHECK_EQ(decode(0, 64), 1);

	/* Below one tile, both sides become powers of two. These tiles are 32x32. */
	make_image(TESTDEV_MOD_APPLE_TILED, DRM_FORMAT_XRGB8888, 1100, 20);
	CHECK_EQ(memory->size, 2048 * 32 * 4);
	*word_at(4096) = 1;
	CHECK_EQ(decode(32, 0), 1);
}

/* GOBs of 64 bytes by 8 rows, in sectors of 16 bytes by 2; a block is 16 GOBs high. */
static void layout_nvidia(void)
{
	check_places(TESTDEV_MOD_NVIDIA, (const struct place[]){
		{ 0, 1, 16 }, { 4, 0, 32 }, { 0, 2, 64 }, { 8, 0, 256 }, { 0, 8, 512 },
		{ 16, 0, 8192 }, { 0, 128, 131072 }, {} });

	/* The block of a low image is halved until the image needs all of it. */
	make_image(TESTDEV_MOD_NVIDIA, DRM_FORMAT_XRGB8888, 1024, 20);
	CHECK_EQ(memory->size, 131072);
	*word_at(2048) = 1;
	CHECK_EQ(decode(16, 0), 1);
}

static void layout_intel_ccs(void)
{
	check_places(I915_FORMAT_MOD_Y_TILED_GEN12_RC_CCS, intel_y);
	CHECK_EQ(image.num_planes, 2);
	CHECK_EQ(image.pitches[1], 128);
	CHECK_EQ(image.offsets[1], 0x40000);
	CHECK_EQ(memory->size, 0x40400);

	/* The third tile of the second row of tiles. */
	*word_at(0x40000 + 128 + 32) = 1;
	CHECK_EQ(decode(64, 32), UNDECODABLE);
	CHECK_EQ(decode(63, 32), testdev_pixel(NOISE, 1, 63, 32) & 0xffffff);
}

/* Sixteen sizes of 6 bits, each 1. */
static const u8 afbc_raw_sizes[12] = {
	0x41, 0x10, 0x04, 0x41, 0x10, 0x04, 0x41, 0x10, 0x04, 0x41, 0x10, 0x04,
};

static void layout_afbc_solid(void)
{
	static const u8 orange[16] = { [8] = 0xff, 0x80, 0x10, 0xff };
	static const struct place headers[] = {
		{ 16, 0, 16 }, { 0, 16, 32 }, { 32, 0, 64 }, { 127, 127, 1008 }, { 128, 0, 1024 },
		{ 0, 128, 2048 },
	};
	struct virtio_gpu_rect all = { 0, 0, WIDTH, HEIGHT };
	static u32 pixels[WIDTH * HEIGHT];

	make_image(TESTDEV_MOD_AFBC, DRM_FORMAT_ABGR8888, WIDTH, HEIGHT);
	CHECK_EQ(memory->size, 4096 + 256 * 1024);
	for (size_t i = 0; i < ARRAY_SIZE(headers); i++) {
		CHECK_EQ(decode(headers[i].x, headers[i].y), 0);
		memcpy(word_at(headers[i].address), orange, sizeof(orange));
		CHECK_EQ(decode(headers[i].x, headers[i].y), 0xff8010);
	}
	image_draw(&image, memory, TESTDEV_PICTURE_FRAME, 0xff8010, 0, HEIGHT);
	for (u32 address = 0; address < 4096; address += sizeof(orange))
		CHECK(!memcmp(word_at(address), orange, sizeof(orange)));
	CHECK_EQ(image_read(&image, memory, &all, pixels), 4096);
}

static void layout_afbc_raw(void)
{
	make_image(TESTDEV_MOD_AFBC, DRM_FORMAT_XRGB8888, WIDTH, HEIGHT);
	*word_at(0) = 8192;
	memcpy(word_at(4), afbc_raw_sizes, sizeof(afbc_raw_sizes));
	for (u32 i = 0; i < 256; i++)
		*word_at(8192 + 4 * i) = 0x123456;
	CHECK_EQ(decode(0, 0), 0x123456);
	CHECK_EQ(decode(15, 15), 0x123456);

	/* An entropy-coded block. */
	*word_at(4) += 20;
	CHECK_EQ(decode(0, 0), UNDECODABLE);

	image_draw(&image, memory, NOISE, 1, 0, HEIGHT);
	CHECK_EQ(*word_at(3 * 16), 4096 + 3 * 1024);
	CHECK(!memcmp(word_at(3 * 16 + 4), afbc_raw_sizes, sizeof(afbc_raw_sizes)));
	CHECK_EQ(*word_at(4096 + 3 * 1024), testdev_pixel(NOISE, 1, 16, 16));
}

static void formats_have_known_bytes(void)
{
	static const struct {
		u32 format;
		u64 bytes;
	} orange[] = {
		{ DRM_FORMAT_XRGB8888, 0xffff8000 },
		{ DRM_FORMAT_ABGR8888, 0xff0080ff },
		{ DRM_FORMAT_BGRX8888, 0x0080ffff },
		{ DRM_FORMAT_RGBA8888, 0xff8000ff },
		{ DRM_FORMAT_XRGB2101010, 0xfff80800 },
		{ DRM_FORMAT_ABGR2101010, 0xc0080bff },
		{ DRM_FORMAT_ARGB16161616F, 0x3c003c0038040000 },
		{ DRM_FORMAT_XBGR16161616F, 0x3c00000038043c00 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(orange); i++) {
		u32 pixel = 0xff8000;
		u64 bytes = 0;

		format_pack(format_find(orange[i].format), &pixel, &bytes, 1);
		CHECK_EQ(bytes, orange[i].bytes);
		format_unpack(format_find(orange[i].format), &orange[i].bytes, &pixel, 1);
		CHECK_EQ(pixel, 0xff8000);
	}
}

static void format_nv12(void)
{
	u8 *bytes;

	make_image(DRM_FORMAT_MOD_LINEAR, DRM_FORMAT_NV12, 32, 32);
	bytes = memory_flat(memory);
	image_draw(&image, memory, TESTDEV_PICTURE_FRAME, 0x0000ff, 0, 32);
	/* Blue in BT.601. */
	CHECK_EQ(bytes[0], 41);
	CHECK_EQ(bytes[image.offsets[1]], 240);
	CHECK_EQ(bytes[image.offsets[1] + 1], 110);
	CHECK_EQ(decode(1, 1), 0x0000ff);

	bytes[3 * image.pitches[0] + 3] = 235;
	memset(bytes + image.offsets[1] + image.pitches[1] + 2, 128, 2);
	CHECK_EQ(decode(3, 3), 0xffffff);
}

static void every_listed_pair_shows_the_same_picture(void)
{
	struct virtio_gpu_get_capset get = {
		HDR(GET_CAPSET), .capset_id = VIRTIO_NEPTUNE_CAPSET_ID,
	};
	struct virtio_neptune_get_crc get_crc = { .hdr.type = VIRTIO_NEPTUNE_CMD_GET_CRC };
	struct {
		struct virtio_gpu_ctrl_hdr hdr;
		struct virtio_neptune_capset header;
		struct virtio_neptune_format pairs[VIRTIO_NEPTUNE_MAX_FORMATS];
	} capset;
	const u32 width = 333, height = 141;

	tell("set modifiers=all pairs=XR24:0x0b00000000000001:3");
	bound = settings;
	memcpy(&capset, reply_of(SEND(get)), sizeof(capset));
	CHECK_EQ(capset.header.magic, VIRTIO_NEPTUNE_MAGIC);
	CHECK_EQ(capset.header.num_formats, 11 * 4 + 9 + 1);

	for (u32 id = 1; id <= capset.header.num_formats; id++) {
		const struct virtio_neptune_format *pair = &capset.pairs[id - 1];
		bool lossy = pair->format == DRM_FORMAT_NV12;
		struct virtio_neptune_get_layout get_layout = {
			.hdr.type = VIRTIO_NEPTUNE_CMD_GET_LAYOUT,
			.image = { pair->modifier, pair->format, width, height, 0 },
		};
		struct virtio_neptune_resp_layout *layout = reply_of(SEND(get_layout));
		struct testdev_draw draw = {
			NPT_HEADER(TESTDEV_DRAW, draw), .modifier = pair->modifier, .resource = id,
			.picture = lossy ? TESTDEV_PICTURE_GRADIENT : NOISE,
			.format = pair->format, .width = width, .height = height,
		};
		struct image shown = {
			.modifier = pair->modifier, .format = pair->format, .width = width,
			.height = height, .num_planes = pair->num_planes,
		};
		struct virtio_neptune_resp_crc *crc;

		CHECK_EQ(layout->planes.num_planes, pair->num_planes);
		memcpy(shown.pitches, layout->planes.pitches, sizeof(shown.pitches));
		memcpy(shown.offsets, layout->planes.offsets, sizeof(shown.offsets));
		create_blob(id, ALIGN(layout->size, PAGE_BYTES), 0);
		SUBMIT(PLAIN, 0, draw);
		CHECK_EQ(show_blob(0, id, &shown), RESP_OK);
		flush(id, true);
		if (lossy) {
			CHECK(ask("error", "compare 0 %u 0", draw.picture) <= 4);
			continue;
		}
		CHECK_EQ(ask("different", "compare 0 %u 0", draw.picture), 0);
		crc = reply_of(SEND(get_crc));
		CHECK_EQ(crc->crc, testdev_picture_sum(draw.picture, 0, width, height));
	}
	CHECK_EQ(counters.transfers | counters.bytes_copied, 0);
}

const struct test layout_tests[] = {
	TEST(layout_linear),
	TEST(layout_intel_x),
	TEST(layout_intel_y),
	TEST(layout_intel_4),
	TEST(layout_apple_tiled),
	TEST(layout_nvidia),
	TEST(layout_intel_ccs),
	TEST(layout_afbc_solid),
	TEST(layout_afbc_raw),
	TEST(formats_have_known_bytes),
	TEST(format_nv12),
	TEST(every_listed_pair_shows_the_same_picture),
	{}
};
