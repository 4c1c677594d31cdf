/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_RESOURCE_H
#define NEPTUNE_RESOURCE_H

#include <linux/completion.h>
#include <linux/refcount.h>
#include <linux/workqueue.h>

#include "transport/neptune_cmd.h"

struct neptune_device;
struct sg_table;

/* From the virgl protocol: the target of what is no texture. */
#define NEPTUNE_TARGET_BUFFER	0

/**
 * enum neptune_resource_kind - Which command creates a resource
 * @NEPTUNE_RESOURCE_NONE: None: the host does not know it.
 * @NEPTUNE_RESOURCE_2D: RESOURCE_CREATE_2D; the host keeps a copy of the pages.
 * @NEPTUNE_RESOURCE_3D: RESOURCE_CREATE_3D; likewise.
 * @NEPTUNE_RESOURCE_BLOB: RESOURCE_CREATE_BLOB.
 */
enum neptune_resource_kind {
	NEPTUNE_RESOURCE_NONE,
	NEPTUNE_RESOURCE_2D,
	NEPTUNE_RESOURCE_3D,
	NEPTUNE_RESOURCE_BLOB,
};

/**
 * struct neptune_resource_desc - All that the host needs to create a resource
 * @kind: Which of the two below applies.
 * @texture: For 2D and 3D. The fields after its flags are not used.
 * @blob: For a blob.
 * @resets: For a blob of a context: &neptune_device.resets when that was created.
 */
struct neptune_resource_desc {
	enum neptune_resource_kind kind;
	union {
		struct drm_virtgpu_resource_create texture;
		struct neptune_blob blob;
	};
	u32 resets;
};

/**
 * struct neptune_resource - The host's side of a buffer
 * @ndev: The device.
 * @id: Its name on the wire, or 0.
 * @desc: What it is.
 * @backing: Its guest pages, or NULL.
 * @appended: Pages that follow those in the host's list, or NULL.
 * @backing_is_dma: The host is given the DMA addresses of both.
 * @backing_is_shared: The host sees @backing itself, although other memory bounces.
 * @on_host: The host has it, or will again after a resume. Guarded by
 *	&neptune_device.reset_lock.
 * @error: The host's refusal, or why the host has lost it. Never cleared.
 * @backing_error: The host has a texture, but has refused its guest pages. It can
 *	still be drawn into and shown.
 * @kept: The host has kept a resource with this id across a reset.
 * @frame: Which frame of which plane the host's copy of a 2D resource holds, or 0.
 * @scanout_credit: 1 once the host has shown this blob, and one less for each refusal
 *	to since. Below 0, no plane takes it.
 * @creating: Requests of the first create that the host has not answered.
 * @created: Completed when there are none.
 * @users: One for the owner, and one for each request at the host.
 * @destroy_link: In &neptune_device.destroyed, until @unref is queued.
 * @work: Calls @release.
 * @unref: The last request; it is here so that destroying cannot fail.
 * @release: Called in process context once the host is done with @backing.
 */
struct neptune_resource {
	struct neptune_device *ndev;
	u32 id;
	struct neptune_resource_desc desc;
	struct sg_table *backing;
	struct sg_table *appended;
	bool backing_is_dma;
	bool backing_is_shared;
	bool on_host;
	int error;
	int backing_error;
	bool kept;
	atomic64_t frame;
	int scanout_credit;

	atomic_t creating;
	struct completion created;
	refcount_t users;
	struct llist_node destroy_link;
	struct work_struct work;
	struct neptune_request unref;
	void (*release)(struct neptune_resource *res);
};

void neptune_resource_init(struct neptune_device *ndev, struct neptune_resource *res,
			   void (*release)(struct neptune_resource *res));
int neptune_resource_create(struct neptune_resource *res, const struct neptune_resource_desc *desc,
			    const void __user *command, u32 command_size);
int neptune_resource_wait(struct neptune_resource *res);
int neptune_resource_append_pages(struct neptune_resource *res, struct sg_table *sgt);
void neptune_resource_destroy(struct neptune_resource *res);
void neptune_resource_destroy_lazily(struct neptune_resource *res);
void neptune_resource_put(struct neptune_resource *res);
void neptune_resource_sync(struct neptune_resource *res, bool to_host);

void neptune_resources_init(struct neptune_device *ndev);
void neptune_resources_lose(struct neptune_device *ndev, int error);
void neptune_resources_restore(struct neptune_device *ndev);
void neptune_resources_replace_kept(struct neptune_device *ndev);

static inline void neptune_resource_get(struct neptune_resource *res)
{
	refcount_inc(&res->users);
}

/* Describes a blob of guest pages that belongs to no context. */
static inline void neptune_guest_blob_desc(struct neptune_resource_desc *desc, u64 size)
{
	*desc = (struct neptune_resource_desc) {
		.kind = NEPTUNE_RESOURCE_BLOB,
		.blob.size = size,
		.blob.memory = VIRTIO_GPU_BLOB_MEM_GUEST,
		.blob.flags = VIRTIO_GPU_BLOB_FLAG_USE_SHAREABLE,
	};
}

static inline void neptune_2d_desc(struct neptune_resource_desc *desc, u32 format, u32 width,
				   u32 height)
{
	*desc = (struct neptune_resource_desc) {
		.kind = NEPTUNE_RESOURCE_2D,
		.texture.format = format,
		.texture.width = width,
		.texture.height = height,
	};
}

static inline int neptune_resource_error(const struct neptune_resource *res)
{
	return READ_ONCE(res->error);
}

/* A blob's VIRTIO_GPU_BLOB_MEM_*, or 0 for any other resource. */
static inline u32 neptune_resource_blob_memory(const struct neptune_resource *res)
{
	return res->desc.kind == NEPTUNE_RESOURCE_BLOB ? res->desc.blob.memory : 0;
}

/* Does the resource stand for an object of a context, and so die with the host's state? */
static inline bool neptune_resource_is_host_object(const struct neptune_resource *res)
{
	u32 memory = neptune_resource_blob_memory(res);

	return memory && memory != VIRTIO_GPU_BLOB_MEM_GUEST;
}

#endif
