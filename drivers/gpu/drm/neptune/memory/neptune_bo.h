/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_BO_H
#define NEPTUNE_BO_H

#include <drm/drm_gem_shmem_helper.h>

#include "memory/neptune_resource.h"
#include "memory/neptune_window.h"

struct neptune_bo_use;
struct neptune_pages;
struct neptune_rpc;

/**
 * struct neptune_quota - Counts the buffers that a file has created
 * @ref: One for the file, and one for each buffer; those may outlive the file.
 */
struct neptune_quota {
	struct kref ref;
};

/**
 * struct neptune_capture - What readers of a texture's dma-buf see
 * @drawn: A job may have written the texture since the CPU last did through the dma-buf.
 * @pitch: That of the texture's framebuffer, or 0 for the texture's own.
 * @copy: Where the host puts the pixels, or NULL. Set once.
 * @shown: Mappings of the dma-buf show @copy. Guarded by the lock of the buffer's
 *	page-table entries.
 * @vmapped: The dma-buf's kernel mapping is of @copy. Guarded by the reservation lock.
 */
struct neptune_capture {
	bool drawn;
	u32 pitch;
	struct neptune_pages *copy;
	bool shown;
	bool vmapped;
};

/**
 * struct neptune_bo - A buffer: guest pages, pinned for life, or a host blob
 * @shmem: The GEM object. A host blob uses only its base.
 * @res: The host's side.
 * @pages: Its memory, if that is not shmem's; or NULL. @shmem then lists these pages.
 * @wobj: A host blob's place in the window. Its lock serves guest pages too.
 * @flags: A mask of &enum drm_neptune_bo_flags.
 * @in_host_memory: This is a host blob.
 * @read_back: Its last transfer was from the host, through the DMA API.
 * @capture: For a texture whose dma-buf is read.
 * @quota: What it counts against, or NULL.
 * @layout: The attached layout, or NULL. Set once.
 * @uuid: The request for its name among virtio devices, or NULL. Set once.
 * @scratch_page: What mappings show once a host blob is lost. Set once.
 * @last_use: Scratch for a submit, which holds the reservation lock.
 *
 * Dropping a reference never sleeps: the buffer ends in the background.
 */
struct neptune_bo {
	struct drm_gem_shmem_object shmem;
	struct neptune_resource res;
	struct neptune_pages *pages;
	struct neptune_window_object wobj;
	u32 flags;
	bool in_host_memory;
	bool read_back;
	struct neptune_capture capture;

	struct neptune_quota *quota;
	struct drm_neptune_layout *layout;
	struct neptune_rpc *uuid;
	struct page *scratch_page;
	struct neptune_bo_use *last_use;
};

/**
 * struct neptune_bo_args - What neptune_bo_create() makes
 * @size: Bytes, before rounding.
 * @flags: A mask of &enum drm_neptune_bo_flags.
 * @desc: The resource; a blob's size is filled in.
 * @command: See neptune_resource_create().
 * @command_size: Likewise.
 * @quota: What the buffer counts against, or NULL.
 * @max_buffers: How many @quota may then have.
 * @unthrottled: The caller must not wait for room in the queue.
 * @for_console: fbdev will map its pages, which it can do only with shmem's.
 * @map_later: The caller does not expect to map it soon.
 */
struct neptune_bo_args {
	u64 size;
	u32 flags;
	struct neptune_resource_desc desc;
	const void __user *command;
	u32 command_size;
	struct neptune_quota *quota;
	unsigned int max_buffers;
	bool unthrottled;
	bool for_console;
	bool map_later;
};

static inline struct neptune_bo *to_neptune_bo(struct drm_gem_object *obj)
{
	return container_of(obj, struct neptune_bo, shmem.base);
}

static inline struct drm_gem_object *neptune_bo_gem(struct neptune_bo *bo)
{
	return &bo->shmem.base;
}

static inline struct neptune_bo *neptune_bo_get(struct neptune_bo *bo)
{
	drm_gem_object_get(neptune_bo_gem(bo));
	return bo;
}

static inline void neptune_bo_put(struct neptune_bo *bo)
{
	drm_gem_object_put(neptune_bo_gem(bo));
}

static inline void neptune_bo_put_any(struct neptune_bo *bo)
{
	if (!IS_ERR_OR_NULL(bo))
		neptune_bo_put(bo);
}

DEFINE_FREE(neptune_bo, struct neptune_bo *, neptune_bo_put_any(_T))

static inline const struct drm_neptune_layout *neptune_bo_layout(struct neptune_bo *bo)
{
	/* Pairs with the cmpxchg() in neptune_bo_set_layout(). */
	return smp_load_acquire(&bo->layout);
}

struct neptune_quota *neptune_quota_create(void);
void neptune_quota_put(struct neptune_quota *quota);

struct drm_gem_object *neptune_bo_alloc_shmem(struct drm_device *drm, size_t size);
struct neptune_bo *neptune_bo_create(struct neptune_device *ndev, struct neptune_bo_args *args);
void neptune_bo_free(struct drm_gem_object *obj);
int neptune_bo_vmap(struct drm_gem_object *obj, struct iosys_map *map);
void neptune_bo_vunmap(struct drm_gem_object *obj, struct iosys_map *map);
struct neptune_bo *neptune_bo_lookup(struct drm_file *file, u32 handle);
int neptune_bo_adopt_import(struct neptune_bo *bo);
int neptune_bo_add_handle(struct neptune_bo *bo, struct drm_file *file, u32 *handle);
int neptune_bo_set_layout(struct neptune_bo *bo, const struct drm_neptune_layout *layout);
int neptune_bo_request_uuid(struct neptune_bo *bo);
void neptune_bo_add_fence(struct neptune_bo *bo, struct dma_fence *fence, u32 access);
int neptune_bo_wait(struct neptune_bo *bo, enum dma_resv_usage usage, long timeout);

#endif
