/* SPDX-License-Identifier: GPL-2.0-only */
/* Guest memory and split virtqueues. */
#ifndef VIRTQUEUE_H
#define VIRTQUEUE_H

#include <linux/virtio_neptune.h>
#include <linux/virtio_ring.h>

#include "memory.h"

#define MAX_REGIONS	8
/* QEMU's limits. */
#define MAX_SEGMENTS	1024
#define MAX_STREAM	(4 << 20)
#define MAX_ENTRIES	16384

struct region {
	u64 guest, user, size;
	u8 *data;
};

enum { CONTROL_QUEUE, CURSOR_QUEUE, NUM_QUEUES };

struct virtqueue {
	struct vring ring;
	bool running;
	u16 next_avail, next_used;
	u16 announced;		/* the used index at the last chance of an interrupt */
	int kick_fd, call_fd;
};

struct transport {
	struct region regions[MAX_REGIONS];
	u32 num_regions;
	struct virtqueue queues[NUM_QUEUES];
	u64 features;		/* that the driver accepted */
	bool broken;		/* until a reset */
	bool awaiting_window;	/* no command runs until the guest can see it */
	void (*notify_config)(void);
};

extern struct transport transport;

union command {
	struct virtio_gpu_ctrl_hdr hdr;
	struct virtio_gpu_resource_create_2d create_2d;
	struct virtio_gpu_resource_create_3d create_3d;
	struct virtio_gpu_resource_create_blob create_blob;
	struct virtio_gpu_resource_attach_backing attach_backing;
	struct virtio_gpu_resource_map_blob map;
	struct virtio_gpu_transfer_to_host_2d transfer_2d;
	struct virtio_gpu_transfer_host_3d transfer_3d;
	struct virtio_gpu_set_scanout set_scanout;
	struct virtio_gpu_set_scanout_blob set_scanout_blob;
	struct virtio_gpu_resource_flush flush;
	struct virtio_gpu_get_capset_info capset_info;
	struct virtio_gpu_get_capset capset;
	struct virtio_gpu_cmd_get_edid edid;
	struct virtio_gpu_ctx_create ctx_create;
	struct virtio_gpu_cmd_submit submit;
	struct virtio_neptune_create_image create_image;
	struct virtio_neptune_get_layout get_layout;
	struct virtio_neptune_set_scanout set_image;
	struct virtio_neptune_get_crc get_crc;
	struct virtio_neptune_present present;
	struct virtio_neptune_set_gamma set_gamma;
	struct virtio_neptune_set_overlay set_overlay;
	struct virtio_neptune_update_cursor cursor;
	struct virtio_neptune_wait wait;
};

/* One descriptor chain. */
struct request {
	struct link link;
	struct virtqueue *queue;
	u16 head;
	struct virtio_gpu_ctrl_hdr hdr;
	union command *command;	/* a copy, padded with zeros to the size of the union */
	size_t size;
	u32 resource_id;	/* that the command names, or 0 */
	struct job *job;	/* while the command is being carried out */
	bool kept;		/* its command will send the reply */
	u32 tag;		/* of its first mark */
	struct memory *reply_buffer;
	u32 response;
	void *reply;		/* starts with a header; NULL if there is no more */
	size_t reply_size;
	int lie;
	void (*answered)(const struct request *request);	/* or NULL */
};

static inline bool has_feature(unsigned int bit)
{
	return transport.features & BIT(bit);
}

/* NULL unless the whole range is in one region. */
void *guest_memory(u64 address, u64 size);

struct request *virtqueue_pop(struct virtqueue *queue);
void virtqueue_push(struct virtqueue *queue, u32 id, u32 length);
/* Whether the guest wants an interrupt for what was pushed since the last call. */
bool virtqueue_wants_interrupt(struct virtqueue *queue);
void request_free(struct request *request);

#endif
