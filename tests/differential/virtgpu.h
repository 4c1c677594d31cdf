/* SPDX-License-Identifier: GPL-2.0-only */
/* The virtgpu ioctls, and a little of the virgl protocol. Failures are fatal unless noted. */
#ifndef VIRTGPU_H
#define VIRTGPU_H

#include <fcntl.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>
#include <virtgpu_drm.h>
#include <xf86drm.h>

#include "case.h"

#define PRIMARY_NODE	"/dev/dri/card0"
#define RENDER_NODE	"/dev/dri/renderD128"
#define SYSFS_DEVICE	"/sys/class/drm/renderD128/device"

#define PAGE		4096
#define MIB		(1024 * 1024)
#define BAD_HANDLE	0xbad
#define BAD_POINTER	8
#define READ_WRITE	(PROT_READ | PROT_WRITE)

/* Returns what drmIoctl() does. The arguments after @name initialize its structure. */
#define VIRTGPU(fd, name, type, ...) \
	drmIoctl(fd, DRM_IOCTL_VIRTGPU_##name, &(struct drm_virtgpu_##type){ __VA_ARGS__ })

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

struct buffer {
	int fd;
	uint32_t handle, resource, pitch;
	size_t size;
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

long now_ms(void);
bool is_readable(int fd, int timeout_ms);

int open_render(void);
int open_context(uint32_t capset, uint32_t rings);
int open_virgl(void);
/* A file that can create that kind of buffer. */
int open_for(enum kind kind);
uint32_t get_param(int fd, uint64_t param);
size_t window_size(void);

struct buffer create_resource(int fd, struct drm_virtgpu_resource_create args);
struct buffer create_texture(int fd, uint32_t width, uint32_t height, uint32_t format);
struct buffer create_dumb(int fd, uint32_t width, uint32_t height);
/* Returns what drmIoctl() does. */
int try_create_blob(int fd, enum kind kind, size_t size, struct buffer *buffer);
struct buffer create_buffer(int fd, enum kind kind, size_t size);
int export_buffer(const struct buffer *buffer);
struct buffer import_buffer(int fd, int dmabuf);
int create_udmabuf(size_t size);

uint64_t map_offset(const struct buffer *buffer);
/* Returns what mmap() does. */
void *try_map(const struct buffer *buffer);
void *map(const struct buffer *buffer);

/* Patterns differ with the seed, and from word to word. */
void fill(void *memory, size_t size, uint32_t seed);
bool holds(const void *memory, size_t size, uint32_t seed);

void wait_idle(const struct buffer *buffer);
void upload(const struct buffer *buffer, uint32_t width, uint32_t height);
void download(const struct buffer *buffer, uint32_t width, uint32_t height);

struct stream stream_copy(const struct buffer *to, const struct buffer *from, uint32_t width,
			  uint32_t height);
/* Moves both corners of a copy. */
void stream_place_copy(struct stream *copy, uint32_t x, uint32_t y);
struct stream stream_create_blob(uint32_t size, uint32_t blob_id);
/* Submits the job with an out-fence, and returns that. */
int submit_fenced(int fd, struct drm_virtgpu_execbuffer job);
/* Waits for a sync file, expects it to carry no error, and closes it. */
void finish(int fence);
void round_trip(int fd);

#endif
