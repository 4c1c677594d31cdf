// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: layouts list|best|map|bad-imports|bad-blob
 *
 * What a compositor asks of GBM and EGL. All but "list" and "bad-blob" need a host that tiles.
 */
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <drm_fourcc.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <xf86drm.h>

#include "card.h"
#include "must.h"
#include "neptune_drm.h"

#define NODE		"/dev/dri/renderD128"
#define WIDTH		330
#define HEIGHT		202
#define MAX_FORMATS	256
#define CAPSET_VIRGL2	2
#define TILED		I915_FORMAT_MOD_X_TILED
#define TWO_PLANES	I915_FORMAT_MOD_Y_TILED_GEN12_RC_CCS

static struct gbm_device *gbm;

/* A line for each format, with each of its modifiers and their planes. */
static void list(void)
{
	PFNEGLQUERYDMABUFFORMATSEXTPROC query =
		(void *)eglGetProcAddress("eglQueryDmaBufFormatsEXT");
	EGLint formats[MAX_FORMATS], num_formats;

	EXPECT(query(eglGetCurrentDisplay(), MAX_FORMATS, formats, &num_formats));
	for (int i = 0; i < num_formats; i++) {
		int count;
		uint64_t *modifiers = card_modifiers(formats[i], &count);

		printf("%.4s", (char *)&formats[i]);
		for (int j = 0; j < count; j++)
			printf(" %#" PRIx64 "/%d", modifiers[j],
			       gbm_device_get_format_modifier_plane_count(gbm, formats[i],
									  modifiers[j]));
		putchar('\n');
		free(modifiers);
	}
}

static struct gbm_bo *create(const uint64_t *modifiers, unsigned int count)
{
	struct gbm_bo *bo = gbm_bo_create_with_modifiers(gbm, WIDTH, HEIGHT, DRM_FORMAT_XRGB8888,
							 modifiers, count);

	EXPECT(bo);
	return bo;
}

static void best(void)
{
	static const uint64_t worst_first[] = { DRM_FORMAT_MOD_LINEAR, TILED, TWO_PLANES };

	for (size_t i = 0; i < ARRAY_SIZE(worst_first); i++)
		EXPECT(gbm_bo_get_modifier(create(worst_first, i + 1)) == worst_first[i]);
}

static uint32_t *map_row(struct gbm_bo *bo, uint32_t y, uint32_t flags, void **mapping)
{
	uint32_t *row, pitch;

	*mapping = NULL;
	row = gbm_bo_map(bo, 0, y, WIDTH, 1, flags, &pitch, mapping);
	EXPECT(row);
	return row;
}

/* Each pixel of that row is the card's, less the bits of @mask. */
static void expect_row(struct gbm_bo *bo, uint32_t y, uint32_t mask)
{
	void *mapping;
	uint32_t *row = map_row(bo, y, GBM_BO_TRANSFER_READ, &mapping);

	for (uint32_t x = 0; x < WIDTH; x++)
		if ((row[x] & 0xffffff) != (card_colour(x, y) & ~mask))
			errx(EXIT_FAILURE, "the pixel at %u,%u is %08x", x, y, row[x]);
	gbm_bo_unmap(bo, mapping);
}

static void expect_drawing(struct gbm_bo *bo)
{
	EXPECT(card_draw(bo));
	expect_row(bo, 0, 0);
	expect_row(bo, HEIGHT - 1, 0);
}

/* The CPU sees rows of pixels, whatever the layout. */
static void map(void)
{
	struct gbm_bo *bo = create(&(uint64_t){ TWO_PLANES }, 1);
	void *mapping;
	uint32_t *row;

	expect_row(bo, 1, ~0);
	expect_drawing(bo);

	row = map_row(bo, 1, GBM_BO_TRANSFER_READ_WRITE, &mapping);
	for (uint32_t x = 0; x < WIDTH; x++)
		row[x] &= ~0xff;
	gbm_bo_unmap(bo, mapping);
	expect_row(bo, 1, 0xff);
	expect_row(bo, 2, 0);
}

/* A client's buffer, of which nobody has made a texture yet. */
static struct gbm_import_fd_modifier_data client_buffer(uint32_t memory, uint64_t modifier)
{
	struct drm_neptune_ctx_create context = { .capset = CAPSET_VIRGL2, .num_rings = 1 };
	struct drm_neptune_bo_create args = {
		.memory = memory,
		.flags = DRM_NEPTUNE_BO_SHAREABLE,
		.num_modifiers = 1,
		.modifiers = (uintptr_t)&modifier,
		.layout = { .width = WIDTH, .height = HEIGHT, .format = DRM_FORMAT_XRGB8888 },
	};
	struct gbm_import_fd_modifier_data data = {
		WIDTH, HEIGHT, DRM_FORMAT_XRGB8888, .modifier = modifier,
	};
	int fd = MUST(open(NODE, O_RDWR));

	MUST(drmIoctl(fd, DRM_IOCTL_NEPTUNE_CTX_CREATE, &context));
	MUST(drmIoctl(fd, DRM_IOCTL_NEPTUNE_BO_CREATE, &args));
	for (data.num_fds = 0; data.num_fds < args.layout.num_planes; data.num_fds++) {
		MUST(drmPrimeHandleToFD(fd, args.handle, 0, &data.fds[data.num_fds]));
		data.strides[data.num_fds] = args.layout.pitches[data.num_fds];
		data.offsets[data.num_fds] = args.layout.offsets[data.num_fds];
	}
	return data;
}

static struct gbm_bo *import(struct gbm_import_fd_modifier_data data)
{
	return gbm_bo_import(gbm, GBM_BO_IMPORT_FD_MODIFIER, &data, 0);
}

/* With that field changed, the import fails and GL goes on. */
#define REFUSES(field, value) do {						\
		struct gbm_import_fd_modifier_data bad = good;			\
										\
		bad.field = value;						\
		EXPECT(!import(bad));						\
		expect_drawing(create(&(uint64_t){ DRM_FORMAT_MOD_LINEAR }, 1));	\
	} while (0)

static void bad_imports(void)
{
	struct gbm_import_fd_modifier_data good =
		client_buffer(DRM_NEPTUNE_BO_HOST_IMAGE, TWO_PLANES);
	struct gbm_bo *bo;

	REFUSES(strides[0], good.strides[0] + 4);
	REFUSES(offsets[1], 1 << 30);
	REFUSES(height, 4 * HEIGHT);
	REFUSES(num_fds, 1);
	REFUSES(fds[1], client_buffer(DRM_NEPTUNE_BO_HOST_IMAGE, TWO_PLANES).fds[1]);

	good = client_buffer(DRM_NEPTUNE_BO_HOST_IMAGE, TILED);
	REFUSES(modifier, DRM_FORMAT_MOD_VIVANTE_TILED);
	REFUSES(format, DRM_FORMAT_ABGR16161616);
	REFUSES(format, DRM_FORMAT_ARGB2101010);

	bo = import(good);
	EXPECT(bo);
	expect_drawing(bo);
}

/* No host can make a texture of guest pages. */
static void bad_blob(void)
{
	struct gbm_import_fd_modifier_data good = client_buffer(DRM_NEPTUNE_BO_GUEST,
								DRM_FORMAT_MOD_LINEAR);

	REFUSES(modifier, DRM_FORMAT_MOD_LINEAR);
}

static const struct {
	const char *name;
	void (*run)(void);
} cases[] = {
	{ "list", list },
	{ "best", best },
	{ "map", map },
	{ "bad-imports", bad_imports },
	{ "bad-blob", bad_blob },
};

int main(int argc, char **argv)
{
	for (size_t i = 0; argc == 2 && i < ARRAY_SIZE(cases); i++) {
		if (strcmp(argv[1], cases[i].name))
			continue;
		gbm = gbm_create_device(MUST(open(NODE, O_RDWR)));
		EXPECT(gbm);
		card_init(gbm);
		cases[i].run();
		return EXIT_SUCCESS;
	}
	errx(2, "usage: layouts list|best|map|bad-imports|bad-blob");
}
