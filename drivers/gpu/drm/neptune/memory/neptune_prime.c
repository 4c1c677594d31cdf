// SPDX-License-Identifier: GPL-2.0-only
/* Buffers as dma-bufs, and other devices' dma-bufs as buffers. */

#include <linux/dma-mapping.h>
#include <linux/module.h>
#include <linux/virtio_dma_buf.h>
#include <linux/vmalloc.h>

#include <drm/drm_drv.h>
#include <drm/drm_prime.h>

#include "core/neptune_device.h"
#include "core/neptune_log.h"
#include "memory/neptune_bo.h"
#include "memory/neptune_capture.h"
#include "memory/neptune_mmap.h"
#include "memory/neptune_pages.h"
#include "memory/neptune_prime.h"
#include "transport/neptune_request.h"

/* MODULE_IMPORT_NS() takes a token on some kernels and a string on others. */
MODULE_INFO(import_ns, "DMA_BUF");

static int neptune_prime_map_window(struct neptune_bo *bo, struct sg_table *sgt,
				    struct device *dev, enum dma_data_direction dir)
{
	size_t size = neptune_bo_gem(bo)->size;
	phys_addr_t physical;
	dma_addr_t address;
	int ret;

	if (size > UINT_MAX)
		return -E2BIG;

	ret = neptune_window_pin(&bo->wobj, &physical);
	if (ret)
		return ret;

	ret = sg_alloc_table(sgt, 1, GFP_KERNEL);
	if (ret)
		goto err_unpin;

	address = dma_map_resource(dev, physical, size, dir, DMA_ATTR_SKIP_CPU_SYNC);
	ret = dma_mapping_error(dev, address);
	if (ret)
		goto err_free_table;

	sg_set_page(sgt->sgl, NULL, size, 0);
	sg_dma_address(sgt->sgl) = address;
	sg_dma_len(sgt->sgl) = size;

	return 0;

err_free_table:
	sg_free_table(sgt);
err_unpin:
	neptune_window_unpin(&bo->wobj);
	return ret;
}

static struct sg_table *neptune_prime_map(struct dma_buf_attachment *attach,
					  enum dma_data_direction dir)
{
	struct neptune_bo *bo = to_neptune_bo(attach->dmabuf->priv);
	struct sg_table *sgt;
	int ret = 0;

	if (!bo->in_host_memory)
		return drm_gem_map_dma_buf(attach, dir);

	sgt = kzalloc(sizeof(*sgt), GFP_KERNEL);
	if (!sgt)
		return ERR_PTR(-ENOMEM);

	/* A virtio device needs no address: it goes by the UUID, and gets an empty table. */
	if (bo->flags & DRM_NEPTUNE_BO_MAPPABLE)
		ret = neptune_prime_map_window(bo, sgt, attach->dev, dir);
	else if (!is_virtio_device(attach->dev) || !bo->res.ndev->host.has_uuid)
		ret = -EIO;

	if (ret) {
		kfree(sgt);
		return ERR_PTR(ret);
	}

	return sgt;
}

static void neptune_prime_unmap(struct dma_buf_attachment *attach, struct sg_table *sgt,
				enum dma_data_direction dir)
{
	struct neptune_bo *bo = to_neptune_bo(attach->dmabuf->priv);

	if (!bo->in_host_memory) {
		drm_gem_unmap_dma_buf(attach, sgt, dir);
		return;
	}

	if (sgt->nents) {
		dma_unmap_resource(attach->dev, sg_dma_address(sgt->sgl), sg_dma_len(sgt->sgl), dir,
				   DMA_ATTR_SKIP_CPU_SYNC);
		neptune_window_unpin(&bo->wobj);
	}

	sg_free_table(sgt);
	kfree(sgt);
}

static int neptune_prime_begin_cpu_access(struct dma_buf *dmabuf, enum dma_data_direction dir)
{
	struct neptune_bo *bo = to_neptune_bo(dmabuf->priv);

	if (dir == DMA_FROM_DEVICE)
		return neptune_capture_begin(bo);

	neptune_capture_cancel(bo);

	return 0;
}

static int neptune_prime_vmap(struct dma_buf *dmabuf, struct iosys_map *map)
{
	struct neptune_bo *bo = to_neptune_bo(dmabuf->priv);
	struct neptune_pages *copy = neptune_capture_for_driver(bo);

	bo->capture.vmapped = copy;
	if (!copy)
		return drm_gem_dmabuf_vmap(dmabuf, map);

	return neptune_pages_vmap(bo->res.ndev, copy, dmabuf->size, map);
}

static void neptune_prime_vunmap(struct dma_buf *dmabuf, struct iosys_map *map)
{
	if (to_neptune_bo(dmabuf->priv)->capture.vmapped)
		vunmap(map->vaddr);
	else
		drm_gem_dmabuf_vunmap(dmabuf, map);
}

static int neptune_prime_get_uuid(struct dma_buf *dmabuf, uuid_t *uuid)
{
	struct neptune_bo *bo = to_neptune_bo(dmabuf->priv);
	const struct virtio_gpu_resp_resource_uuid *reply;
	int ret;

	if (!bo->uuid)
		return -ENODEV;

	ret = neptune_rpc_wait(bo->uuid, MAX_SCHEDULE_TIMEOUT);
	if (ret)
		return ret;

	reply = neptune_rpc_reply(bo->uuid);
	import_uuid(uuid, reply->uuid);

	return 0;
}

static const struct virtio_dma_buf_ops neptune_dmabuf_ops = {
	.ops.attach = virtio_dma_buf_attach,
	.ops.map_dma_buf = neptune_prime_map,
	.ops.unmap_dma_buf = neptune_prime_unmap,
	.ops.begin_cpu_access = neptune_prime_begin_cpu_access,
	.ops.mmap = neptune_mmap_dmabuf,
	.ops.vmap = neptune_prime_vmap,
	.ops.vunmap = neptune_prime_vunmap,
	.ops.release = drm_gem_dmabuf_release,
	.get_uuid = neptune_prime_get_uuid,
};

struct dma_buf *neptune_prime_export(struct drm_gem_object *obj, int flags)
{
	struct neptune_bo *bo = to_neptune_bo(obj);
	DEFINE_DMA_BUF_EXPORT_INFO(info);
	struct dma_buf *dmabuf;
	int ret;

	if (!(bo->flags & DRM_NEPTUNE_BO_SHAREABLE))
		return ERR_PTR(neptune_refuse(obj->dev, EPERM, "the buffer is not shareable\n"));

	/* A blob has to ask for this when it is created. */
	if (bo->res.ndev->host.has_uuid && bo->res.desc.kind != NEPTUNE_RESOURCE_BLOB) {
		ret = neptune_bo_request_uuid(bo);
		if (ret)
			return ERR_PTR(ret);
	}

	info.priv = obj;
	info.size = obj->size;
	info.resv = obj->resv;
	info.flags = flags;
	info.ops = &neptune_dmabuf_ops.ops;

	dmabuf = virtio_dma_buf_export(&info);
	if (IS_ERR(dmabuf))
		return dmabuf;

	/* As drm_gem_dmabuf_export(). Sharing the address space lets eviction find all mappings. */
	drm_dev_get(obj->dev);
	drm_gem_object_get(obj);
	dmabuf->file->f_mapping = obj->dev->anon_inode->i_mapping;

	return dmabuf;
}

/* A renderer's texture lives on its host, and its pages are only for transfers. */
static bool neptune_pages_hold_contents(const struct neptune_resource *res)
{
	return res->desc.kind != NEPTUNE_RESOURCE_3D &&
	       neptune_resource_blob_memory(res) != VIRTIO_GPU_BLOB_MEM_HOST3D_GUEST;
}

struct drm_gem_object *neptune_prime_import(struct drm_device *drm, struct dma_buf *dmabuf)
{
	struct drm_gem_object *obj = dmabuf->priv;
	int ret;

	if (dmabuf->ops == &neptune_dmabuf_ops.ops && obj->dev == drm) {
		drm_gem_object_get(obj);
		return obj;
	}

	/* A compositor copies the picture to its second GPU if the import fails. */
	if (dmabuf->ops == &neptune_dmabuf_ops.ops &&
	    !neptune_pages_hold_contents(&to_neptune_bo(obj)->res))
		return ERR_PTR(neptune_refuse(drm, ENODEV, "the texture is on another GPU\n"));

	obj = drm_gem_prime_import(drm, dmabuf);
	if (IS_ERR(obj))
		return obj;

	ret = neptune_bo_adopt_import(to_neptune_bo(obj));
	if (ret) {
		drm_gem_object_put(obj);
		return ERR_PTR(ret);
	}

	return obj;
}
