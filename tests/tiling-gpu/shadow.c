// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "shadow.h"
#include "switches.h"

/* llvmpipe may touch whole blocks of this side. */
#define BLOCK	64

static void *map(int fd, size_t size)
{
	void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE,
			   fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, fd, 0);

	EXPECT(bytes != MAP_FAILED);
	return bytes;
}

static void copy(struct shadow *shadow, bool to_tiles)
{
	const struct layout *layout = to_tiles ? &shadow->written : &shadow->read;
	struct piece whole = {
		0, 0, layout->width, layout->height, layout->offsets[0], layout->pitches[0],
	};
	size_t count = 1;
	struct piece *pieces = is_tiled(layout->modifier) ? list_pieces(layout, &count) : NULL;

	for (const struct piece *piece = pieces ?: &whole; count--; piece++) {
		for (size_t row = 0; row < piece->height; row++) {
			uint8_t *tiled = shadow->old_tiled + piece->offset + row * piece->pitch;
			uint8_t *linear = shadow->linear + (piece->y + row) * shadow->pitch +
					  piece->x * PIXEL_BYTES;

			memcpy(to_tiles ? tiled : linear, to_tiles ? linear : tiled,
			       piece->width * PIXEL_BYTES);
		}
	}
	memcpy(shadow->old_linear, shadow->linear, shadow->linear_size);
	free(pieces);
}

static struct layout spoil(struct layout layout)
{
	if (switch_is_on(DROP_MODIFIER))
		layout.modifier = DRM_FORMAT_MOD_LINEAR;
	if (switch_is_on(DROP_PITCH))
		layout.pitches[0] = least_pitch(&layout);
	if (switch_is_on(DROP_PLANE))
		layout.planes = 1;
	return layout;
}

struct shadow *shadow_create(int dmabuf, const struct layout *layout)
{
	uint64_t size = layout_size(layout);
	struct shadow *shadow;

	if (!size || (off_t)size > lseek(dmabuf, 0, SEEK_END))
		return NULL;

	shadow = calloc(1, sizeof(*shadow));
	EXPECT(shadow);
	shadow->written = *layout;
	shadow->read = spoil(*layout);
	shadow->tiled_size = size;
	shadow->pitch = roundup(layout->width, BLOCK) * PIXEL_BYTES;
	shadow->linear_size = (size_t)shadow->pitch * roundup(layout->height, BLOCK);
	shadow->fd = MUST(memfd_create("shadow", MFD_CLOEXEC));
	MUST(ftruncate(shadow->fd, shadow->linear_size));

	shadow->linear = map(shadow->fd, shadow->linear_size);
	shadow->old_linear = map(-1, shadow->linear_size);
	shadow->tiled = map(dmabuf, size);
	shadow->old_tiled = map(-1, size);
	shadow_from_tiles(shadow);
	return shadow;
}

void shadow_destroy(struct shadow *shadow)
{
	munmap(shadow->linear, shadow->linear_size);
	munmap(shadow->old_linear, shadow->linear_size);
	munmap(shadow->tiled, shadow->tiled_size);
	munmap(shadow->old_tiled, shadow->tiled_size);
	close(shadow->fd);
	free(shadow);
}

/* It reads its own copy, so what another process writes meanwhile is the next change. */
void shadow_from_tiles(struct shadow *shadow)
{
	if (!memcmp(shadow->tiled, shadow->old_tiled, shadow->tiled_size))
		return;

	memcpy(shadow->old_tiled, shadow->tiled, shadow->tiled_size);
	copy(shadow, false);
}

void shadow_to_tiles(struct shadow *shadow)
{
	if (!memcmp(shadow->linear, shadow->old_linear, shadow->linear_size))
		return;

	copy(shadow, true);
	memcpy(shadow->tiled, shadow->old_tiled, shadow->tiled_size);
}
