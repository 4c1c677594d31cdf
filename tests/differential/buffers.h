/* SPDX-License-Identifier: GPL-2.0-only */
/* Each kind of buffer, and a little of the virgl protocol. */
#ifndef BUFFERS_H
#define BUFFERS_H

#include "case.h"

#define SYSFS_DEVICE	"/sys/class/drm/renderD128/device"

#define PAGE		4096
#define READ_WRITE	(PROT_READ | PROT_WRITE)

enum {
	TARGET_BUFFER = 0,
	TARGET_2D = 2,

	FORMAT_B8G8R8A8 = 1,
	FORMAT_B8G8R8X8 = 2,
	FORMAT_R8 = 64,
	FORMAT_R8G8B8A8 = 67,
	FORMAT_R8G8B8X8 = 134,

	BIND_RENDER_TARGET = 1 << 1,
	BIND_VERTEX_BUFFER = 1 << 4,
	BIND_CUSTOM = 1 << 17,

	RESOURCE_Y_0_TOP = 1 << 0,
};

struct stream {
	uint32_t words[16];
	uint32_t size;
};

enum kind { DUMB, RESOURCE, GUEST_BLOB, VIRGL_BLOB, VENUS_BLOB };

#define GUEST_VARIANTS(name)					\
	VARIANT(name, _dumb, ANY, DUMB)				\
	VARIANT(name, _resource, ANY, RESOURCE)			\
	VARIANT(name, _guest_blob, VIRGL, GUEST_BLOB)

#define HOST_VARIANTS(name)					\
	VARIANT(name, _virgl_blob, VIRGL, VIRGL_BLOB)		\
	VARIANT(name, _venus_blob, VENUS, VENUS_BLOB)

/* A case for each kind of buffer, and one for each kind of host blob. */
#define BUFFER_CASE(name)			\
	static void name(long kind);		\
	GUEST_VARIANTS(name)			\
	HOST_VARIANTS(name)			\
	static void name(long kind)

#define HOST_BLOB_CASE(name)			\
	static void name(long kind);		\
	HOST_VARIANTS(name)			\
	static void name(long kind)

int open_virgl(void);
/* A file that can create that kind of buffer. */
int open_for(enum kind kind);
size_t window_size(void);

struct bo create_texture(int fd, uint32_t width, uint32_t height, uint32_t format);
int __create_blob(int fd, enum kind kind, size_t size, struct bo *bo);
struct bo create_buffer(int fd, enum kind kind, size_t size);
/* Returns what mmap() does. */
void *try_map(const struct bo *bo);
/* Maps a new blob. The drivers run out of window at different calls; NULL stands for either. */
char *map_if_room(int fd, enum kind kind, size_t size);
/* Blobs of the last case may still be on their way out. */
char *map_once_room(int fd, enum kind kind, size_t size);

/* Patterns differ with the seed, and from word to word. */
void fill(void *memory, size_t size, uint32_t seed);
bool holds(const void *memory, size_t size, uint32_t seed);

struct stream stream_copy(const struct bo *to, const struct bo *from, uint32_t width,
			  uint32_t height);
/* Moves both corners of a copy. */
void stream_place_copy(struct stream *copy, uint32_t x, uint32_t y);
struct stream stream_create_blob(uint32_t size, uint32_t blob_id);
void round_trip(int fd);

#endif
