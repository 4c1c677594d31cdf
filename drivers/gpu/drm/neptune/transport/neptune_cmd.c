// SPDX-License-Identifier: GPL-2.0-only
/*
 * The wire format: one function per command, each of which fills in a request.
 * A command with a payload takes its length from the request, so the payload
 * is attached first.
 */

#include <linux/string.h>

#include "transport/neptune_cmd.h"

static void neptune_cmd_expect(struct neptune_request *req, u32 type, void *reply, u32 size)
{
	req->reply = reply;
	req->reply_type = type;
	req->reply_size = size;
	req->reply_min = size;
}

static __always_inline void *__neptune_cmd_begin(struct neptune_request *req, size_t size,
						 u32 type, u32 ctx_id)
{
	BUILD_BUG_ON(size > sizeof(req->cmd));

	memset(&req->cmd, 0, size);
	memset(&req->short_reply, 0, sizeof(req->short_reply));
	req->cmd.hdr.type = cpu_to_le32(type);
	req->cmd.hdr.ctx_id = cpu_to_le32(ctx_id);
	req->cmd_size = size;
	req->held = false;
	neptune_cmd_expect(req, VIRTIO_GPU_RESP_OK_NODATA, &req->short_reply,
			   sizeof(req->short_reply.hdr));

	return &req->cmd;
}

#define neptune_cmd_begin(req, cmd, type, ctx_id) \
	((typeof(cmd))__neptune_cmd_begin(req, sizeof(*(cmd)), type, ctx_id))

static struct virtio_gpu_rect neptune_wire_rect(const struct drm_rect *rect)
{
	return (struct virtio_gpu_rect) {
		.x = cpu_to_le32(rect->x1),
		.y = cpu_to_le32(rect->y1),
		.width = cpu_to_le32(drm_rect_width(rect)),
		.height = cpu_to_le32(drm_rect_height(rect)),
	};
}

static struct virtio_neptune_image neptune_wire_image(const struct drm_neptune_layout *layout)
{
	return (struct virtio_neptune_image) {
		.modifier = cpu_to_le64(layout->modifier),
		.format = cpu_to_le32(layout->format),
		.width = cpu_to_le32(layout->width),
		.height = cpu_to_le32(layout->height),
	};
}

static void neptune_wire_planes(const struct drm_neptune_layout *layout, __le32 *pitches,
				__le32 *offsets)
{
	unsigned int i;

	for (i = 0; i < layout->num_planes; i++) {
		pitches[i] = cpu_to_le32(layout->pitches[i]);
		offsets[i] = cpu_to_le32(layout->offsets[i]);
	}
}

static __le32 neptune_wire_num_entries(const struct neptune_request *req)
{
	return cpu_to_le32(req->payload_size / sizeof(struct virtio_gpu_mem_entry));
}

/* Makes the host hold its reply until the command has finished. The queue picks the id. */
void neptune_cmd_fence(struct neptune_request *req, int ring)
{
	req->cmd.hdr.flags = cpu_to_le32(VIRTIO_GPU_FLAG_FENCE);
	if (ring != NEPTUNE_RINGLESS) {
		req->cmd.hdr.flags |= cpu_to_le32(VIRTIO_GPU_FLAG_INFO_RING_IDX);
		req->cmd.hdr.ring_idx = ring;
	}
}

void neptune_cmd_get_display_info(struct neptune_request *req,
				  struct virtio_gpu_resp_display_info *reply)
{
	__neptune_cmd_begin(req, sizeof(req->cmd.hdr), VIRTIO_GPU_CMD_GET_DISPLAY_INFO, 0);
	neptune_cmd_expect(req, VIRTIO_GPU_RESP_OK_DISPLAY_INFO, reply, sizeof(*reply));
}

void neptune_cmd_get_edid(struct neptune_request *req, u32 scanout,
			  struct virtio_gpu_resp_edid *reply)
{
	struct virtio_gpu_cmd_get_edid *cmd;

	cmd = neptune_cmd_begin(req, cmd, VIRTIO_GPU_CMD_GET_EDID, 0);
	cmd->scanout = cpu_to_le32(scanout);
	neptune_cmd_expect(req, VIRTIO_GPU_RESP_OK_EDID, reply, sizeof(*reply));
}

void neptune_cmd_get_capset_info(struct neptune_request *req, u32 index,
				 struct virtio_gpu_resp_capset_info *reply)
{
	struct virtio_gpu_get_capset_info *cmd;

	cmd = neptune_cmd_begin(req, cmd, VIRTIO_GPU_CMD_GET_CAPSET_INFO, 0);
	cmd->capset_index = cpu_to_le32(index);
	neptune_cmd_expect(req, VIRTIO_GPU_RESP_OK_CAPSET_INFO, reply, sizeof(*reply));
}

/* @size is the capset's largest; an older version may leave the end of @reply untouched. */
void neptune_cmd_get_capset(struct neptune_request *req, u32 id, u32 version,
			    struct virtio_gpu_resp_capset *reply, u32 size)
{
	struct virtio_gpu_get_capset *cmd;

	cmd = neptune_cmd_begin(req, cmd, VIRTIO_GPU_CMD_GET_CAPSET, 0);
	cmd->capset_id = cpu_to_le32(id);
	cmd->capset_version = cpu_to_le32(version);
	neptune_cmd_expect(req, VIRTIO_GPU_RESP_OK_CAPSET, reply, sizeof(*reply) + size);
	req->reply_min = sizeof(*reply);
}

void neptune_cmd_ctx_create(struct neptune_request *req, u32 ctx_id, u32 capset,
			    const char *name)
{
	struct virtio_gpu_ctx_create *cmd;
	size_t length = strnlen(name, sizeof(cmd->debug_name));

	cmd = neptune_cmd_begin(req, cmd, VIRTIO_GPU_CMD_CTX_CREATE, ctx_id);
	cmd->context_init = cpu_to_le32(capset);
	cmd->nlen = cpu_to_le32(length);
	memcpy(cmd->debug_name, name, length);
}

void neptune_cmd_ctx_destroy(struct neptune_request *req, u32 ctx_id)
{
	__neptune_cmd_begin(req, sizeof(req->cmd.hdr), VIRTIO_GPU_CMD_CTX_DESTROY, ctx_id);
}

void neptune_cmd_ctx_attach(struct neptune_request *req, u32 ctx_id, u32 resource_id)
{
	struct virtio_gpu_ctx_resource *cmd;

	cmd = neptune_cmd_begin(req, cmd, VIRTIO_GPU_CMD_CTX_ATTACH_RESOURCE, ctx_id);
	cmd->resource_id = cpu_to_le32(resource_id);
}

void neptune_cmd_ctx_detach(struct neptune_request *req, u32 ctx_id, u32 resource_id)
{
	struct virtio_gpu_ctx_resource *cmd;

	cmd = neptune_cmd_begin(req, cmd, VIRTIO_GPU_CMD_CTX_DETACH_RESOURCE, ctx_id);
	cmd->resource_id = cpu_to_le32(resource_id);
}

void neptune_cmd_submit(struct neptune_request *req, u32 ctx_id)
{
	struct virtio_gpu_cmd_submit *cmd;

	cmd = neptune_cmd_begin(req, cmd, VIRTIO_GPU_CMD_SUBMIT_3D, ctx_id);
	cmd->size = cpu_to_le32(req->payload_size);
}

void neptune_cmd_create_2d(struct neptune_request *req, u32 resource_id,
			   const struct drm_virtgpu_resource_create *texture)
{
	struct virtio_gpu_resource_create_2d *cmd;

	cmd = neptune_cmd_begin(req, cmd, VIRTIO_GPU_CMD_RESOURCE_CREATE_2D, 0);
	cmd->resource_id = cpu_to_le32(resource_id);
	cmd->format = cpu_to_le32(texture->format);
	cmd->width = cpu_to_le32(texture->width);
	cmd->height = cpu_to_le32(texture->height);
}

void neptune_cmd_create_3d(struct neptune_request *req, u32 resource_id,
			   const struct drm_virtgpu_resource_create *texture)
{
	struct virtio_gpu_resource_create_3d *cmd;

	cmd = neptune_cmd_begin(req, cmd, VIRTIO_GPU_CMD_RESOURCE_CREATE_3D, 0);
	cmd->resource_id = cpu_to_le32(resource_id);
	cmd->target = cpu_to_le32(texture->target);
	cmd->format = cpu_to_le32(texture->format);
	cmd->bind = cpu_to_le32(texture->bind);
	cmd->width = cpu_to_le32(texture->width);
	cmd->height = cpu_to_le32(texture->height);
	cmd->depth = cpu_to_le32(texture->depth);
	cmd->array_size = cpu_to_le32(texture->array_size);
	cmd->last_level = cpu_to_le32(texture->last_level);
	cmd->nr_samples = cpu_to_le32(texture->nr_samples);
	cmd->flags = cpu_to_le32(texture->flags);
}

static void neptune_cmd_create_image(struct neptune_request *req, u32 resource_id,
				     const struct drm_neptune_layout *image)
{
	struct virtio_neptune_create_image *cmd;

	cmd = neptune_cmd_begin(req, cmd, VIRTIO_NEPTUNE_CMD_CREATE_IMAGE, 0);
	cmd->resource_id = cpu_to_le32(resource_id);
	cmd->image = neptune_wire_image(image);
}

void neptune_cmd_create_blob(struct neptune_request *req, u32 resource_id,
			     const struct neptune_blob *blob)
{
	struct virtio_gpu_resource_create_blob *cmd;

	if (blob->image.format) {
		neptune_cmd_create_image(req, resource_id, &blob->image);
		return;
	}

	cmd = neptune_cmd_begin(req, cmd, VIRTIO_GPU_CMD_RESOURCE_CREATE_BLOB, blob->ctx_id);
	cmd->resource_id = cpu_to_le32(resource_id);
	cmd->blob_mem = cpu_to_le32(blob->memory);
	cmd->blob_flags = cpu_to_le32(blob->flags);
	cmd->blob_id = cpu_to_le64(blob->id);
	cmd->size = cpu_to_le64(blob->size);
	cmd->nr_entries = neptune_wire_num_entries(req);
}

void neptune_cmd_attach_backing(struct neptune_request *req, u32 resource_id)
{
	struct virtio_gpu_resource_attach_backing *cmd;

	cmd = neptune_cmd_begin(req, cmd, VIRTIO_GPU_CMD_RESOURCE_ATTACH_BACKING, 0);
	cmd->resource_id = cpu_to_le32(resource_id);
	cmd->nr_entries = neptune_wire_num_entries(req);
}

void neptune_cmd_detach_backing(struct neptune_request *req, u32 resource_id)
{
	struct virtio_gpu_resource_detach_backing *cmd;

	cmd = neptune_cmd_begin(req, cmd, VIRTIO_GPU_CMD_RESOURCE_DETACH_BACKING, 0);
	cmd->resource_id = cpu_to_le32(resource_id);
}

/* Never fence this: QEMU loses a fenced command that it has to suspend. */
void neptune_cmd_unref(struct neptune_request *req, u32 resource_id)
{
	struct virtio_gpu_resource_unref *cmd;

	cmd = neptune_cmd_begin(req, cmd, VIRTIO_GPU_CMD_RESOURCE_UNREF, 0);
	cmd->resource_id = cpu_to_le32(resource_id);
}

void neptune_cmd_assign_uuid(struct neptune_request *req, u32 resource_id,
			     struct virtio_gpu_resp_resource_uuid *reply)
{
	struct virtio_gpu_resource_assign_uuid *cmd;

	cmd = neptune_cmd_begin(req, cmd, VIRTIO_GPU_CMD_RESOURCE_ASSIGN_UUID, 0);
	cmd->resource_id = cpu_to_le32(resource_id);
	neptune_cmd_expect(req, VIRTIO_GPU_RESP_OK_RESOURCE_UUID, reply, sizeof(*reply));
}

void neptune_cmd_map_blob(struct neptune_request *req, u32 resource_id, u64 offset)
{
	struct virtio_gpu_resource_map_blob *cmd;

	cmd = neptune_cmd_begin(req, cmd, VIRTIO_GPU_CMD_RESOURCE_MAP_BLOB, 0);
	cmd->resource_id = cpu_to_le32(resource_id);
	cmd->offset = cpu_to_le64(offset);
	neptune_cmd_expect(req, VIRTIO_GPU_RESP_OK_MAP_INFO, &req->short_reply,
			   sizeof(req->short_reply.map_info));
}

/* The VIRTIO_GPU_MAP_CACHE_* value in the reply to that. */
u32 neptune_cmd_map_caching(const struct neptune_request *req)
{
	/* This field is little-endian too, whatever its type says. */
	__le32 info = (__force __le32)READ_ONCE(req->short_reply.map_info.map_info);

	return le32_to_cpu(info) & VIRTIO_GPU_MAP_CACHE_MASK;
}

/* Never fence this; see neptune_cmd_unref(). */
void neptune_cmd_unmap_blob(struct neptune_request *req, u32 resource_id)
{
	struct virtio_gpu_resource_unmap_blob *cmd;

	cmd = neptune_cmd_begin(req, cmd, VIRTIO_GPU_CMD_RESOURCE_UNMAP_BLOB, 0);
	cmd->resource_id = cpu_to_le32(resource_id);
}

void neptune_cmd_transfer_2d(struct neptune_request *req, u32 resource_id,
			     const struct drm_rect *rect, u64 offset)
{
	struct virtio_gpu_transfer_to_host_2d *cmd;

	cmd = neptune_cmd_begin(req, cmd, VIRTIO_GPU_CMD_TRANSFER_TO_HOST_2D, 0);
	cmd->resource_id = cpu_to_le32(resource_id);
	cmd->r = neptune_wire_rect(rect);
	cmd->offset = cpu_to_le64(offset);
}

void neptune_cmd_transfer_3d(struct neptune_request *req, u32 ctx_id, u32 resource_id,
			     const struct neptune_transfer *transfer)
{
	u32 type = transfer->to_host ? VIRTIO_GPU_CMD_TRANSFER_TO_HOST_3D :
				       VIRTIO_GPU_CMD_TRANSFER_FROM_HOST_3D;
	struct virtio_gpu_transfer_host_3d *cmd;

	cmd = neptune_cmd_begin(req, cmd, type, ctx_id);
	cmd->resource_id = cpu_to_le32(resource_id);
	cmd->box = (struct virtio_gpu_box) {
		.x = cpu_to_le32(transfer->box.x),
		.y = cpu_to_le32(transfer->box.y),
		.z = cpu_to_le32(transfer->box.z),
		.w = cpu_to_le32(transfer->box.w),
		.h = cpu_to_le32(transfer->box.h),
		.d = cpu_to_le32(transfer->box.d),
	};
	cmd->offset = cpu_to_le64(transfer->offset);
	cmd->level = cpu_to_le32(transfer->level);
	cmd->stride = cpu_to_le32(transfer->stride);
	cmd->layer_stride = cpu_to_le32(transfer->layer_stride);
}

void neptune_cmd_set_scanout(struct neptune_request *req, u32 scanout, u32 resource_id,
			     const struct drm_rect *rect)
{
	struct virtio_gpu_set_scanout *cmd;

	cmd = neptune_cmd_begin(req, cmd, VIRTIO_GPU_CMD_SET_SCANOUT, 0);
	cmd->scanout_id = cpu_to_le32(scanout);
	cmd->resource_id = cpu_to_le32(resource_id);
	cmd->r = neptune_wire_rect(rect);
}

void neptune_cmd_set_scanout_blob(struct neptune_request *req, u32 scanout, u32 resource_id,
				  const struct drm_rect *rect,
				  const struct drm_neptune_layout *layout, u32 virtio_format)
{
	struct virtio_gpu_set_scanout_blob *cmd;

	cmd = neptune_cmd_begin(req, cmd, VIRTIO_GPU_CMD_SET_SCANOUT_BLOB, 0);
	cmd->scanout_id = cpu_to_le32(scanout);
	cmd->resource_id = cpu_to_le32(resource_id);
	cmd->r = neptune_wire_rect(rect);
	cmd->width = cpu_to_le32(layout->width);
	cmd->height = cpu_to_le32(layout->height);
	cmd->format = cpu_to_le32(virtio_format);
	neptune_wire_planes(layout, cmd->strides, cmd->offsets);
}

void neptune_cmd_flush(struct neptune_request *req, u32 resource_id, const struct drm_rect *rect)
{
	struct virtio_gpu_resource_flush *cmd;

	cmd = neptune_cmd_begin(req, cmd, VIRTIO_GPU_CMD_RESOURCE_FLUSH, 0);
	cmd->resource_id = cpu_to_le32(resource_id);
	cmd->r = neptune_wire_rect(rect);
}

void neptune_cmd_cursor(struct neptune_request *req, u32 scanout,
			const struct neptune_pointer *pointer, bool move_only)
{
	u32 type = move_only ? VIRTIO_GPU_CMD_MOVE_CURSOR : VIRTIO_GPU_CMD_UPDATE_CURSOR;
	struct virtio_neptune_update_cursor *cmd;

	cmd = neptune_cmd_begin(req, cmd, type, 0);
	cmd->pos.scanout_id = cpu_to_le32(scanout);
	cmd->pos.x = cpu_to_le32(pointer->x);
	cmd->pos.y = cpu_to_le32(pointer->y);
	/* QEMU reads the resource on a move too, to know whether the cursor shows. */
	cmd->resource_id = cpu_to_le32(pointer->resource_id);
	cmd->hot_x = cpu_to_le32(pointer->hot_x);
	cmd->hot_y = cpu_to_le32(pointer->hot_y);
	if (pointer->width != NEPTUNE_CURSOR_SIZE || pointer->height != NEPTUNE_CURSOR_SIZE) {
		cmd->width = cpu_to_le16(pointer->width);
		cmd->height = cpu_to_le16(pointer->height);
	}
	req->reply = NULL;
}

void neptune_cmd_get_layout(struct neptune_request *req, const struct drm_neptune_layout *image,
			    struct virtio_neptune_resp_layout *reply)
{
	struct virtio_neptune_get_layout *cmd;

	cmd = neptune_cmd_begin(req, cmd, VIRTIO_NEPTUNE_CMD_GET_LAYOUT, 0);
	cmd->image = neptune_wire_image(image);
	neptune_cmd_expect(req, VIRTIO_NEPTUNE_RESP_OK_LAYOUT, reply, sizeof(*reply));
}

static void neptune_wire_source(struct virtio_neptune_set_scanout *source, u32 scanout,
				u32 resource_id, const struct drm_rect *rect,
				const struct drm_neptune_layout *layout)
{
	source->scanout_id = cpu_to_le32(scanout);
	source->resource_id = cpu_to_le32(resource_id);
	source->r = neptune_wire_rect(rect);
	if (!layout)
		return;

	source->image = neptune_wire_image(layout);
	source->planes.num_planes = cpu_to_le32(layout->num_planes);
	neptune_wire_planes(layout, source->planes.pitches, source->planes.offsets);
}

void neptune_cmd_set_scanout_image(struct neptune_request *req, u32 scanout, u32 resource_id,
				   const struct drm_rect *rect,
				   const struct drm_neptune_layout *layout)
{
	struct virtio_neptune_set_scanout *cmd;

	cmd = neptune_cmd_begin(req, cmd, VIRTIO_NEPTUNE_CMD_SET_SCANOUT, 0);
	neptune_wire_source(cmd, scanout, resource_id, rect, layout);
}

void neptune_cmd_get_crc(struct neptune_request *req, u32 scanout)
{
	struct virtio_neptune_get_crc *cmd;

	cmd = neptune_cmd_begin(req, cmd, VIRTIO_NEPTUNE_CMD_GET_CRC, 0);
	cmd->scanout_id = cpu_to_le32(scanout);
	neptune_cmd_expect(req, VIRTIO_NEPTUNE_RESP_OK_CRC, &req->short_reply,
			   sizeof(req->short_reply.crc));
}

void neptune_cmd_present(struct neptune_request *req, u32 scanout, bool wait,
			 struct virtio_neptune_resp_present *reply)
{
	struct virtio_neptune_present *cmd;

	cmd = neptune_cmd_begin(req, cmd, VIRTIO_NEPTUNE_CMD_PRESENT, 0);
	cmd->scanout_id = cpu_to_le32(scanout);
	cmd->flags = cpu_to_le32(wait ? 0 : VIRTIO_NEPTUNE_PRESENT_NO_WAIT);
	memset(reply, 0, sizeof(*reply));
	neptune_cmd_expect(req, VIRTIO_NEPTUNE_RESP_OK_PRESENT, reply, sizeof(*reply));
}

/* neptune_queue_add_held() says how many commands wait. */
void neptune_cmd_wait(struct neptune_request *req, const struct neptune_fence_names *fences)
{
	struct virtio_neptune_wait *cmd;

	cmd = neptune_cmd_begin(req, cmd, VIRTIO_NEPTUNE_CMD_WAIT, 0);
	cmd->num_fences = cpu_to_le32(fences->count);
	memcpy(cmd->fences, fences->hdrs, fences->count * sizeof(*fences->hdrs));
	req->may_fail = true;
}

void neptune_cmd_set_gamma(struct neptune_request *req, u32 scanout)
{
	struct virtio_neptune_set_gamma *cmd;

	cmd = neptune_cmd_begin(req, cmd, VIRTIO_NEPTUNE_CMD_SET_GAMMA, 0);
	cmd->scanout_id = cpu_to_le32(scanout);
	cmd->num_entries = cpu_to_le32(req->payload_size /
				       sizeof(struct virtio_neptune_gamma_entry));
}

/* @layout is NULL unless the resource is a blob. */
void neptune_cmd_set_overlay(struct neptune_request *req, u32 scanout, u32 resource_id,
			     const struct drm_rect *rect, const struct drm_neptune_layout *layout,
			     const struct neptune_placement *placement)
{
	struct virtio_neptune_set_overlay *cmd;

	cmd = neptune_cmd_begin(req, cmd, VIRTIO_NEPTUNE_CMD_SET_OVERLAY, 0);
	neptune_wire_source(&cmd->source, scanout, resource_id, rect, layout);
	cmd->dst = neptune_wire_rect(&placement->dst);
	cmd->screen_width = cpu_to_le32(placement->screen_width);
	cmd->screen_height = cpu_to_le32(placement->screen_height);
}
