// SPDX-License-Identifier: GPL-2.0-only
/*
 * Screen capture. What a renderer draws stays on the host, so a program that maps a
 * texture's dma-buf would find its pages empty. The pixels cannot be fetched into
 * those pages: the texture's owner keeps uploads there that the host has yet to get.
 *
 * So they are fetched into a copy, which follows the texture's own pages in its
 * backing. While somebody reads, mappings of the dma-buf show that copy, read-only.
 * A write brings the texture's own pages back.
 */

#include <linux/highmem.h>

#include "core/neptune_device.h"
#include "memory/neptune_bo.h"
#include "memory/neptune_capture.h"
#include "memory/neptune_pages.h"
#include "transport/neptune_queue.h"

/* For a texture that has become a framebuffer with that pitch. */
void neptune_capture_allow(struct neptune_bo *bo, u32 pitch)
{
	if ((u64)pitch * bo->res.desc.texture.height <= neptune_bo_gem(bo)->size)
		WRITE_ONCE(bo->capture.pitch, pitch);
}

/* Mesa gives a mere token of pages to a texture that it does not mean to share. */
bool neptune_capture_applies(struct neptune_bo *bo)
{
	const struct neptune_texture *texture = &bo->res.desc.texture;

	return bo->res.ndev->host.reads_back && bo->res.desc.kind == NEPTUNE_RESOURCE_3D &&
	       texture->target != NEPTUNE_TARGET_BUFFER && texture->nr_samples <= 1 &&
	       (u64)texture->width * texture->height <= neptune_bo_gem(bo)->size;
}

static void neptune_capture_show(struct neptune_bo *bo, bool shown)
{
	struct drm_gem_object *obj = neptune_bo_gem(bo);

	lockdep_assert_held(&bo->wobj.lock);

	if (bo->capture.shown != shown)
		drm_vma_node_unmap(&obj->vma_node, obj->dev->anon_inode->i_mapping);
	bo->capture.shown = shown;
}

static bool neptune_capture_has_texture(const struct neptune_resource *res)
{
	return res->on_host && !neptune_resource_error(res) && !READ_ONCE(res->backing_error);
}

static int neptune_capture_make_copy(struct neptune_bo *bo)
{
	struct neptune_pages *copy = neptune_pages_alloc(bo->res.ndev, neptune_bo_gem(bo)->size);
	int ret = -ENOMEM;

	if (!copy)
		return -ENOMEM;

	/* A refusal would leave the texture with no pages at all. */
	if (bo->res.backing->nents + copy->sgt.nents <= NEPTUNE_MAX_PAGE_RUNS)
		ret = neptune_resource_append_pages(&bo->res, &copy->sgt);
	if (ret)
		neptune_pages_free(bo->res.ndev, copy);
	else
		bo->capture.copy = copy;

	return ret;
}

/* For a cursor, which is read back too. Returns the copy's pages, or NULL if there can be none. */
struct sg_table *neptune_capture_get_copy(struct neptune_bo *bo)
{
	struct neptune_resource *res = &bo->res;

	guard(rwsem_read)(&res->ndev->reset_lock);
	guard(mutex)(&bo->wobj.lock);

	if (!res->ndev->online || !neptune_capture_has_texture(res))
		return NULL;

	return bo->capture.copy || !neptune_capture_make_copy(bo) ? &bo->capture.copy->sgt : NULL;
}

/* Starts the read-back. Returns 1 if the caller has become a reader, 0, or a negative errno. */
static int neptune_capture_start(struct neptune_bo *bo, struct neptune_rpc *rpc)
{
	struct neptune_capture *capture = &bo->capture;
	struct neptune_resource *res = &bo->res;
	const struct neptune_transfer all = {
		.box = { .w = res->desc.texture.width, .h = res->desc.texture.height, .d = 1 },
		.offset = neptune_bo_gem(bo)->size,
		.stride = READ_ONCE(capture->pitch),
	};
	unsigned long i;
	int ret;

	guard(rwsem_read)(&res->ndev->reset_lock);
	guard(mutex)(&bo->wobj.lock);

	/* The pages are then all there is. */
	if (!neptune_capture_has_texture(res))
		return 0;

	ret = capture->copy ? 0 : neptune_capture_make_copy(bo);
	if (ret)
		return ret;

	/* For what the host leaves out: further levels, and formats that it cannot read. */
	if (!capture->readers++) {
		for (i = 0; i < neptune_bo_gem(bo)->size >> PAGE_SHIFT; i++)
			copy_highpage(capture->copy->array[i], bo->shmem.pages[i]);
		neptune_pages_sync(res->ndev, capture->copy, true);
	}

	neptune_cmd_transfer_3d(&rpc->req, 0, res->id, &all);
	neptune_queue_start_rpc(res->ndev->control, rpc);

	return 1;
}

/* Makes a texture's dma-buf show what the host has drawn, and leaves other buffers alone. */
int neptune_capture_begin(struct neptune_bo *bo)
{
	int ret;

	if (!neptune_capture_applies(bo) || !READ_ONCE(bo->capture.drawn))
		return 0;

	struct neptune_rpc *rpc __free(neptune_rpc) = neptune_rpc_alloc(0);

	if (!rpc)
		return -ENOMEM;

	ret = neptune_bo_wait(bo, DMA_RESV_USAGE_WRITE, MAX_SCHEDULE_TIMEOUT);
	if (!ret)
		ret = neptune_queue_throttle(bo->res.ndev->control);
	if (!ret)
		ret = neptune_capture_start(bo, rpc);
	if (ret <= 0)
		return ret;

	ret = neptune_rpc_wait(rpc, MAX_SCHEDULE_TIMEOUT);
	if (ret) {
		neptune_capture_end(bo);
		return ret;
	}

	neptune_pages_sync(bo->res.ndev, bo->capture.copy, false);

	guard(mutex)(&bo->wobj.lock);
	neptune_capture_show(bo, bo->capture.readers);

	return 0;
}

void neptune_capture_end(struct neptune_bo *bo)
{
	guard(mutex)(&bo->wobj.lock);

	if (bo->capture.readers && !--bo->capture.readers)
		neptune_capture_show(bo, false);
}

/* Before a write through the dma-buf: the pages are newer than the host's texture from here on. */
void neptune_capture_cancel(struct neptune_bo *bo)
{
	guard(mutex)(&bo->wobj.lock);

	WRITE_ONCE(bo->capture.drawn, false);
	bo->capture.readers = 0;
	neptune_capture_show(bo, false);
}
