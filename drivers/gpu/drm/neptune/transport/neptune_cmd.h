/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_CMD_H
#define NEPTUNE_CMD_H

#include <drm/drm_rect.h>
#include <drm/neptune_drm.h>
#include <drm/virtgpu_drm.h>

#include "transport/neptune_request.h"

/* The ring of a fence on the device's own timeline. */
#define NEPTUNE_RINGLESS	(-1)
/* Of the only cursor that plain hosts take. */
#define NEPTUNE_CURSOR_SIZE	64

/**
 * struct neptune_blob - The description of a blob resource
 * @size: Bytes.
 * @id: The context's object that the blob stands for.
 * @ctx_id: That context, or 0.
 * @memory: ``VIRTIO_GPU_BLOB_MEM_*``.
 * @flags: ``VIRTIO_GPU_BLOB_FLAG_*``.
 * @image: If this has a format, the host allocates that image and is told nothing else.
 */
struct neptune_blob {
	u64 size;
	u64 id;
	u32 ctx_id;
	u32 memory;
	u32 flags;
	struct drm_neptune_layout image;
};

/**
 * struct neptune_transfer - A copy between a resource and its guest pages
 * @to_host: The direction.
 * @box: The part of the resource.
 * @offset: Where that part starts in the pages.
 * @level: The mipmap level.
 * @stride: Bytes between rows in the pages, or 0 for the resource's own.
 * @layer_stride: The same between layers.
 */
struct neptune_transfer {
	bool to_host;
	struct drm_virtgpu_3d_box box;
	u32 offset;
	u32 level;
	u32 stride;
	u32 layer_stride;
};

/**
 * struct neptune_pointer - What the cursor queue says of a cursor
 * @resource_id: Its image, or 0 to hide it.
 * @x: Left edge on the scanout.
 * @y: Top edge.
 * @hot_x: The hotspot, from the left edge.
 * @hot_y: The hotspot, from the top edge.
 * @width: Of the image.
 * @height: Likewise.
 */
struct neptune_pointer {
	u32 resource_id;
	s32 x;
	s32 y;
	s32 hot_x;
	s32 hot_y;
	u16 width;
	u16 height;
};

/**
 * struct neptune_placement - Where an overlay is
 * @dst: The part of the screen that it covers.
 * @screen_width: The size of the screen.
 * @screen_height: Likewise.
 */
struct neptune_placement {
	struct drm_rect dst;
	u32 screen_width;
	u32 screen_height;
};

void neptune_cmd_fence(struct neptune_request *req, int ring);

void neptune_cmd_get_display_info(struct neptune_request *req,
				  struct virtio_gpu_resp_display_info *reply);
void neptune_cmd_get_edid(struct neptune_request *req, u32 scanout,
			  struct virtio_gpu_resp_edid *reply);
void neptune_cmd_get_capset_info(struct neptune_request *req, u32 index,
				 struct virtio_gpu_resp_capset_info *reply);
void neptune_cmd_get_capset(struct neptune_request *req, u32 id, u32 version,
			    struct virtio_gpu_resp_capset *reply, u32 size);

void neptune_cmd_ctx_create(struct neptune_request *req, u32 ctx_id, u32 capset,
			    const char *name);
void neptune_cmd_ctx_destroy(struct neptune_request *req, u32 ctx_id);
void neptune_cmd_ctx_attach(struct neptune_request *req, u32 ctx_id, u32 resource_id);
void neptune_cmd_ctx_detach(struct neptune_request *req, u32 ctx_id, u32 resource_id);
void neptune_cmd_submit(struct neptune_request *req, u32 ctx_id);

void neptune_cmd_create_2d(struct neptune_request *req, u32 resource_id,
			   const struct drm_virtgpu_resource_create *texture);
void neptune_cmd_create_3d(struct neptune_request *req, u32 resource_id,
			   const struct drm_virtgpu_resource_create *texture);
void neptune_cmd_create_blob(struct neptune_request *req, u32 resource_id,
			     const struct neptune_blob *blob);
void neptune_cmd_attach_backing(struct neptune_request *req, u32 resource_id);
void neptune_cmd_detach_backing(struct neptune_request *req, u32 resource_id);
void neptune_cmd_unref(struct neptune_request *req, u32 resource_id);
void neptune_cmd_assign_uuid(struct neptune_request *req, u32 resource_id,
			     struct virtio_gpu_resp_resource_uuid *reply);
void neptune_cmd_map_blob(struct neptune_request *req, u32 resource_id, u64 offset);
u32 neptune_cmd_map_caching(const struct neptune_request *req);
void neptune_cmd_unmap_blob(struct neptune_request *req, u32 resource_id);
void neptune_cmd_transfer_2d(struct neptune_request *req, u32 resource_id,
			     const struct drm_rect *rect, u64 offset);
void neptune_cmd_transfer_3d(struct neptune_request *req, u32 ctx_id, u32 resource_id,
			     const struct neptune_transfer *transfer);

void neptune_cmd_set_scanout(struct neptune_request *req, u32 scanout, u32 resource_id,
			     const struct drm_rect *rect);
void neptune_cmd_set_scanout_blob(struct neptune_request *req, u32 scanout, u32 resource_id,
				  const struct drm_rect *rect,
				  const struct drm_neptune_layout *layout, u32 virtio_format);
void neptune_cmd_flush(struct neptune_request *req, u32 resource_id, const struct drm_rect *rect);
void neptune_cmd_cursor(struct neptune_request *req, u32 scanout,
			const struct neptune_pointer *pointer, bool move_only);

void neptune_cmd_get_layout(struct neptune_request *req, const struct drm_neptune_layout *image,
			    struct virtio_neptune_resp_layout *reply);
void neptune_cmd_set_scanout_image(struct neptune_request *req, u32 scanout, u32 resource_id,
				   const struct drm_rect *rect,
				   const struct drm_neptune_layout *layout);
void neptune_cmd_get_crc(struct neptune_request *req, u32 scanout);
void neptune_cmd_present(struct neptune_request *req, u32 scanout, bool wait,
			 struct virtio_neptune_resp_present *reply);
void neptune_cmd_wait(struct neptune_request *req, const struct neptune_fence_names *fences);
void neptune_cmd_set_gamma(struct neptune_request *req, u32 scanout);
void neptune_cmd_set_overlay(struct neptune_request *req, u32 scanout, u32 resource_id,
			     const struct drm_rect *rect, const struct drm_neptune_layout *layout,
			     const struct neptune_placement *placement);

#endif
