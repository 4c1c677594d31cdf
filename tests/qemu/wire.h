/* SPDX-License-Identifier: GPL-2.0-only */
/* What the cases of wire share. */
#ifndef WIRE_H
#define WIRE_H

#include <linux/virtio_neptune.h>

#include "must.h"
#include "raw-device.h"

#define SIDE		64
#define PITCH		(SIDE * 4)
#define BLOB_SIZE	(PITCH * SIDE)
#define BLOB_PAGES	(BLOB_SIZE / RAW_PAGE)
#define NO_SCANOUT	1
#define NO_CAPSET	63
#define PATIENCE_MS	30000
#define HELD_MS		300

#define OK		VIRTIO_GPU_RESP_OK_NODATA
#define BAD_PARAMETER	VIRTIO_GPU_RESP_ERR_INVALID_PARAMETER
#define BAD_RESOURCE	VIRTIO_GPU_RESP_ERR_INVALID_RESOURCE_ID
#define BAD_SCANOUT	VIRTIO_GPU_RESP_ERR_INVALID_SCANOUT_ID

/* Of virgl's protocol. */
#define VIRGL_BUFFER		0
#define VIRGL_TEXTURE_2D	2
#define VIRGL_TEXTURE_2D_ARRAY	7
#define VIRGL_FORMAT_R8		64
#define VIRGL_BIND_SAMPLER	(1 << 3)
#define VIRGL_BIND_VERTICES	(1 << 4)
#define VIRGL_BIND_CUSTOM	(1 << 17)
#define VIRGL_CREATE_QUERY	(1 | 9 << 8 | 4 << 16)
#define VIRGL_BEGIN_QUERY	(19 | 1 << 16)
#define VIRGL_END_QUERY		(20 | 1 << 16)
#define VIRGL_GET_QUERY_RESULT	(21 | 2 << 16)
#define VIRGL_QUERY_DONE	1

enum resource { FIRST = 1, SECOND, THIRD, NO_RESOURCE };

struct wire_case {
	const char *name;
	void (*run)(void);
	/* It needs a host that is set up for it, and is not listed. */
	bool special;
};

/* They end with an empty one. */
extern const struct wire_case fence_cases[], wait_cases[];

/* Sends a command, and returns the response, which must be of that type. */
#define ANSWER(command, type)	({ typeof(command) sent = command; \
				   answer(&sent, sizeof(sent), type, __LINE__); })

const void *receive(uint32_t type, int line);
const void *answer(const void *command, size_t size, uint32_t type, int line);
void create_blob(uint32_t id, uint32_t colour);
struct virtio_neptune_set_scanout set_scanout(uint32_t id);
struct virtio_gpu_resource_flush fenced_flush(uint32_t id);
uint32_t crc(void);
uint32_t show(struct virtio_neptune_set_scanout set);
uint32_t capset_flags(void);
void attach_backing(uint32_t id, const void *pixels, uint32_t pages);
void create_texture(uint32_t id, uint32_t format, const uint32_t *pixels, uint32_t pages);
void create_3d(uint32_t id, uint32_t target, uint32_t format, uint32_t bind, uint32_t height,
	       uint32_t layers);
struct virtio_neptune_set_overlay set_overlay(uint32_t id);
uint32_t present(void);
void test_crc(void);
void create_context(uint32_t capset);
struct virtio_gpu_cmd_submit fenced_submit(uint32_t capset, uint64_t fence_id);

#endif
