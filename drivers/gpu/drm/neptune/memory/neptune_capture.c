// SPDX-License-Identifier: GPL-2.0-only
/*
 * Screen capture. What a renderer draws stays on the host, so a program that maps a
 * texture's dma-buf would find its pages empty. The pixels cannot be fetched into
 * those pages: the texture's owner keeps uploads there that the host has yet to get.
 *
 * So they are fetched into a copy, which follows the texture's own pages in its
 * backing. From a read on, mappings of the dma-buf show that copy, read-only. A write
 * or a transfer brings the texture's own pages back.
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

/* A pixel takes at least a byte. Mesa gives just one page to a texture that is not shared. */
bool neptune_capture_applies(struct neptune_bo *bo)
{
	const struct drm_virtgpu_resource_create *texture = &bo->res.desc.texture;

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

/* Makes the copy if there is none. It starts out as the pages, for what the host leaves out. */
static struct neptune_pages *neptune_capture_copy(struct neptune_bo *bo)
{
	struct neptune_device *ndev = bo->res.ndev;
	size_t size = neptune_bo_gem(bo)->size;
	struct neptune_pages *copy = READ_ONCE(bo->capture.copy);
	unsigned long i;

	if (copy)
		return copy;

	copy = neptune_pages_alloc(ndev, size);
	if (!copy)
		return NULL;

	for (i = 0; i < size >> PAGE_SHIFT; i++) {
		copy_highpage(copy->array[i], bo->shmem.pages[i]);
		cond_resched();
	}
	neptune_pages_sync(ndev, copy, true);

	if (cmpxchg(&bo->capture.copy, NULL, copy))
		neptune_pages_free(ndev, copy);

	return bo->capture.copy;
}

/* Returns whether the host has the texture, with the copy behind its pages. */
static bool neptune_capture_attach(struct neptune_bo *bo, struct neptune_pages *copy)
{
	struct neptune_resource *res = &bo->res;

	lockdep_assert_held(&res->ndev->reset_lock);

	if (!copy || !res->ndev->online || !res->on_host || neptune_resource_error(res) ||
	    READ_ONCE(res->backing_error))
		return false;

	/* A refusal would leave the texture with no pages at all. */
	if (res->backing->nents + copy->sgt.nents > NEPTUNE_MAX_PAGE_RUNS)
		return false;

	guard(mutex)(&bo->wobj.lock);

	return res->appended || !neptune_resource_append_pages(res, &copy->sgt);
}

/* For a cursor, which is read back too. Returns the copy's pages, or NULL if there can be none. */
struct sg_table *neptune_capture_get_copy(struct neptune_bo *bo)
{
	struct neptune_pages *copy = neptune_capture_copy(bo);

	guard(rwsem_read)(&bo->res.ndev->reset_lock);

	return neptune_capture_attach(bo, copy) ? &copy->sgt : NULL;
}

/* Returns whether the copy now holds the host's pixels. A signal would have it start over. */
static bool neptune_capture_read_back(struct neptune_bo *bo)
{
	struct neptune_rpc *rpc __free(neptune_rpc) = neptune_rpc_alloc(0);
	struct neptune_pages *copy = neptune_capture_copy(bo);
	struct neptune_resource *res = &bo->res;
	const struct neptune_transfer all = {
		.box = { .w = res->desc.texture.width, .h = res->desc.texture.height, .d = 1 },
		.offset = neptune_bo_gem(bo)->size,
		.stride = READ_ONCE(bo->capture.pitch),
	};

	scoped_guard(rwsem_read, &res->ndev->reset_lock) {
		if (!rpc || !neptune_capture_attach(bo, copy))
			return false;

		neptune_cmd_transfer_3d(&rpc->req, 0, res->id, &all);
		neptune_queue_start_rpc(res->ndev->control, rpc);
	}

	if (wait_for_completion_killable(&rpc->answered) || rpc->req.status)
		return false;

	neptune_pages_sync(res->ndev, copy, false);

	return true;
}

/*
 * Makes a texture's dma-buf show what the host has drawn, and leaves other buffers
 * alone. If that cannot be done the reader gets the pages, as from the in-tree driver.
 */
int neptune_capture_begin(struct neptune_bo *bo)
{
	bool fetched;
	int ret;

	if (!neptune_capture_applies(bo) || !READ_ONCE(bo->capture.drawn))
		return 0;

	ret = neptune_bo_wait(bo, DMA_RESV_USAGE_WRITE, MAX_SCHEDULE_TIMEOUT);
	if (!ret)
		ret = neptune_queue_throttle(bo->res.ndev->control);
	if (ret)
		return ret;

	fetched = neptune_capture_read_back(bo);

	guard(mutex)(&bo->wobj.lock);
	neptune_capture_show(bo, fetched && READ_ONCE(bo->capture.drawn));

	return 0;
}

/*
 * A driver such as udl maps a dma-buf before it says whether it will read. It gets the
 * copy of a framebuffer that has been drawn, and otherwise NULL: it may mean to write.
 */
struct neptune_pages *neptune_capture_for_driver(struct neptune_bo *bo)
{
	if (!neptune_capture_applies(bo) || !READ_ONCE(bo->capture.pitch) ||
	    !READ_ONCE(bo->capture.drawn))
		return NULL;

	return neptune_capture_copy(bo);
}

/* Before a write through the dma-buf, or a transfer: the pages are what counts from here on. */
void neptune_capture_cancel(struct neptune_bo *bo)
{
	guard(mutex)(&bo->wobj.lock);

	WRITE_ONCE(bo->capture.drawn, false);
	neptune_capture_show(bo, false);
}
