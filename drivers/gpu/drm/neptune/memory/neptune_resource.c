// SPDX-License-Identifier: GPL-2.0-only
/*
 * The life of a resource on the host. Its id and its pages stay reserved until
 * the host has answered every request that names them, or has been reset.
 */

#include <linux/dma-mapping.h>
#include <linux/scatterlist.h>
#include <linux/slab.h>

#include "core/neptune_device.h"
#include "core/neptune_log.h"
#include "core/neptune_trace.h"
#include "memory/neptune_resource.h"
#include "transport/neptune_queue.h"
#include "transport/neptune_request.h"

/* A command or an unref, the create, and a classic resource's backing. */
#define CREATE_MAX_REQUESTS	3

/**
 * struct neptune_create_request - One request of a create
 * @req: The request.
 * @res: The resource.
 * @first: This is not a create after a reset.
 * @may_be_kept: This is the first attempt to create the resource after a reset.
 */
struct neptune_create_request {
	struct neptune_request req;
	struct neptune_resource *res;
	bool first;
	bool may_be_kept;
};

struct neptune_create {
	struct neptune_create_request *reqs[CREATE_MAX_REQUESTS];
	unsigned int count;
};

static void neptune_resource_release_work(struct work_struct *work)
{
	struct neptune_resource *res = container_of(work, struct neptune_resource, work);

	if (res->id) {
		/* A reset walks all resources under this lock, with no reference to them. */
		guard(rwsem_read)(&res->ndev->reset_lock);
		xa_erase(&res->ndev->resources, res->id);
	}

	drm_WARN_ON(&res->ndev->drm, res->on_host);

	if (res->desc.kind == NEPTUNE_RESOURCE_BLOB)
		trace_neptune_blob_free(res->id, res->desc.blob.size);

	res->release(res);
}

void neptune_resource_put(struct neptune_resource *res)
{
	if (!refcount_dec_and_test(&res->users))
		return;

	INIT_WORK(&res->work, neptune_resource_release_work);
	queue_work(res->ndev->teardown_wq, &res->work);
}

static void neptune_create_request_free(struct neptune_create_request *creq)
{
	neptune_request_free_payload(&creq->req);
	kfree(creq);
}

static void neptune_create_request_failed(struct neptune_create_request *creq)
{
	struct neptune_request *req = &creq->req;
	struct neptune_resource *res = creq->res;
	u32 type = le32_to_cpu(req->cmd.hdr.type);
	bool backing = type == VIRTIO_GPU_CMD_RESOURCE_ATTACH_BACKING;

	/* If these have left something behind, the request that follows will say so. */
	if (type == VIRTIO_GPU_CMD_RESOURCE_UNREF || type == VIRTIO_GPU_CMD_RESOURCE_DETACH_BACKING)
		return;

	if (creq->may_be_kept && !backing && neptune_request_has_bad_resource_id(req)) {
		WRITE_ONCE(res->kept, true);
		WRITE_ONCE(res->ndev->has_kept_resources, true);
	}
	if (creq->may_be_kept && READ_ONCE(res->kept))
		return;

	if (backing && res->desc.kind == NEPTUNE_RESOURCE_3D)
		WRITE_ONCE(res->backing_error, req->status);
	else if (type == VIRTIO_GPU_CMD_RESOURCE_CREATE_BLOB && req->refused &&
		 req->status == -EIO && !res->ndev->host.names_errors)
		/* The likeliest cause. To a caller, EIO says that its context is lost. */
		cmpxchg(&res->error, 0, -ENOMEM);
	else
		cmpxchg(&res->error, 0, req->status);
}

static void neptune_create_request_done(struct neptune_request *req)
{
	struct neptune_create_request *creq = container_of(req, struct neptune_create_request, req);
	struct neptune_resource *res = creq->res;

	/* A create that a reset cut short is repeated, or was marked as lost. */
	if (req->status && req->status != -ECANCELED)
		neptune_create_request_failed(creq);

	if (creq->first && atomic_dec_and_test(&res->creating))
		complete_all(&res->created);

	neptune_create_request_free(creq);
	neptune_resource_put(res);
}

static struct neptune_request *neptune_create_add(struct neptune_create *create,
						  struct neptune_resource *res)
{
	struct neptune_create_request *creq = kzalloc(sizeof(*creq), GFP_KERNEL_ACCOUNT);

	if (!creq)
		return NULL;

	creq->res = res;
	creq->req.done = neptune_create_request_done;
	creq->req.lazy = true;
	create->reqs[create->count++] = creq;

	return &creq->req;
}

static void neptune_create_abort(struct neptune_create *create)
{
	while (create->count)
		neptune_create_request_free(create->reqs[--create->count]);
}

static void neptune_create_queue(struct neptune_create *create, bool first)
{
	struct neptune_resource *res = create->reqs[0]->res;
	unsigned int i;

	lockdep_assert_held(&res->ndev->reset_lock);

	if (first) {
		reinit_completion(&res->created);
		atomic_set(&res->creating, create->count);
	}

	refcount_add(create->count, &res->users);
	for (i = 0; i < create->count; i++) {
		create->reqs[i]->first = first;
		neptune_queue_add(res->ndev->control, &create->reqs[i]->req);
	}
}

static unsigned int neptune_count_entries(struct sg_table *sgt, bool dma)
{
	if (!sgt)
		return 0;

	return dma ? sgt->nents : sgt->orig_nents;
}

static void neptune_write_entries(struct virtio_gpu_mem_entry *entries, struct sg_table *sgt,
				  bool dma)
{
	struct scatterlist *sg;
	unsigned int i;

	for_each_sg(sgt->sgl, sg, neptune_count_entries(sgt, dma), i)
		entries[i] = (struct virtio_gpu_mem_entry) {
			.addr = cpu_to_le64(dma ? sg_dma_address(sg) : sg_phys(sg)),
			.length = cpu_to_le32(dma ? sg_dma_len(sg) : sg->length),
		};
}

static int neptune_resource_list_pages(struct neptune_resource *res, struct neptune_request *req)
{
	bool dma = res->backing_is_dma;
	unsigned int own = neptune_count_entries(res->backing, dma);
	unsigned int count = own + neptune_count_entries(res->appended, dma);
	struct virtio_gpu_mem_entry *entries;
	int ret;

	ret = neptune_request_alloc_payload(req, array_size(count, sizeof(*entries)),
					    &res->ndev->control->limits);
	if (ret)
		return ret;

	entries = req->payload;
	neptune_write_entries(entries, res->backing, dma);
	if (res->appended)
		neptune_write_entries(entries + own, res->appended, dma);

	return 0;
}

static int neptune_create_prepare(struct neptune_create *create, struct neptune_resource *res)
{
	const struct neptune_resource_desc *desc = &res->desc;
	struct neptune_request *req;
	int ret;

	req = neptune_create_add(create, res);
	if (!req)
		return -ENOMEM;

	if (desc->kind == NEPTUNE_RESOURCE_BLOB) {
		ret = res->backing ? neptune_resource_list_pages(res, req) : 0;
		neptune_cmd_create_blob(req, res->id, &desc->blob);
		return ret;
	}

	if (desc->kind == NEPTUNE_RESOURCE_3D)
		neptune_cmd_create_3d(req, res->id, &desc->texture);
	else
		neptune_cmd_create_2d(req, res->id, &desc->texture);

	req = neptune_create_add(create, res);
	if (!req)
		return -ENOMEM;

	ret = neptune_resource_list_pages(res, req);
	neptune_cmd_attach_backing(req, res->id);

	return ret;
}

static int neptune_create_prepare_command(struct neptune_create *create,
					  struct neptune_resource *res,
					  const void __user *command, u32 size)
{
	struct neptune_request *req;
	int ret;

	if (!size)
		return 0;

	req = neptune_create_add(create, res);
	if (!req)
		return -ENOMEM;

	ret = neptune_request_copy_payload(req, command, size, &res->ndev->control->limits);
	neptune_cmd_submit(req, res->desc.blob.ctx_id);

	return ret;
}

static int neptune_create_commit(struct neptune_create *create, struct neptune_resource *res)
{
	struct neptune_device *ndev = res->ndev;

	guard(rwsem_read)(&ndev->reset_lock);

	if (!ndev->online)
		return neptune_refuse(&ndev->drm, ENODEV, "the device is offline\n");
	if (neptune_resource_is_host_object(res) && res->desc.resets != ndev->resets)
		return neptune_refuse(&ndev->drm, EIO, "the context is lost\n");

	res->on_host = true;
	neptune_create_queue(create, true);

	return 0;
}

void neptune_resource_init(struct neptune_device *ndev, struct neptune_resource *res,
			   void (*release)(struct neptune_resource *res))
{
	res->ndev = ndev;
	res->release = release;
	refcount_set(&res->users, 1);
	init_completion(&res->created);
	complete_all(&res->created);
}

/**
 * neptune_resource_create() - Queue the creation of a resource
 * @res: The resource, with its backing set.
 * @desc: What to create.
 * @command: For a blob of a context: a stream for the context to run first.
 * @command_size: Bytes at @command, or 0.
 *
 * This does not wait, so the caller has called neptune_queue_throttle(), and it
 * kicks the queue. Whatever the result, it ends the resource with
 * neptune_resource_destroy().
 *
 * Return: 0, or a negative errno with nothing sent.
 */
int neptune_resource_create(struct neptune_resource *res, const struct neptune_resource_desc *desc,
			    const void __user *command, u32 command_size)
{
	struct neptune_device *ndev = res->ndev;
	struct neptune_create create = {};
	int ret;

	if (desc->kind == NEPTUNE_RESOURCE_NONE)
		return 0;

	res->desc = *desc;

	ret = neptune_alloc_resource_id(ndev, res, &res->id);
	if (ret)
		return ret;

	ret = neptune_create_prepare_command(&create, res, command, command_size);
	if (!ret)
		ret = neptune_create_prepare(&create, res);
	if (!ret)
		ret = neptune_create_commit(&create, res);
	if (ret)
		neptune_create_abort(&create);
	else if (desc->kind == NEPTUNE_RESOURCE_BLOB)
		trace_neptune_blob_create(res->id, desc->blob.size);

	return ret;
}

/**
 * neptune_resource_wait() - Wait for the host's verdict on a create
 * @res: The resource.
 *
 * Only a fatal signal ends the wait: a blob id can be claimed only once, so the
 * ioctl could not be restarted.
 *
 * Return: 0, the host's refusal, or -ERESTARTSYS.
 */
int neptune_resource_wait(struct neptune_resource *res)
{
	int ret;

	if (!completion_done(&res->created))
		neptune_queue_expedite(res->ndev->control);

	ret = wait_for_completion_killable(&res->created);
	if (ret)
		return ret;

	ret = neptune_resource_error(res);
	if (ret)
		return neptune_refuse(&res->ndev->drm, -ret,
				      "the host did not create resource %u\n",
				      res->id);

	return 0;
}

/**
 * neptune_resource_append_pages() - Lengthen the backing of a classic resource, once
 * @res: A resource that the host has.
 * @sgt: The further pages, which stay until the resource is released.
 *
 * The caller holds the reset lock, and kicks the queue.
 *
 * Return: 0, or -ENOMEM with nothing sent.
 */
int neptune_resource_append_pages(struct neptune_resource *res, struct sg_table *sgt)
{
	struct neptune_create create = {};
	struct neptune_request *detach = neptune_create_add(&create, res);
	struct neptune_request *attach = neptune_create_add(&create, res);
	LIST_HEAD(pair);

	lockdep_assert_held(&res->ndev->reset_lock);

	res->appended = sgt;
	if (!detach || !attach || neptune_resource_list_pages(res, attach)) {
		res->appended = NULL;
		neptune_create_abort(&create);
		return -ENOMEM;
	}

	neptune_cmd_detach_backing(detach, res->id);
	neptune_cmd_attach_backing(attach, res->id);
	refcount_add(create.count, &res->users);
	/* A job that came between the two would find no pages. */
	list_add_tail(&detach->link, &pair);
	list_add_tail(&attach->link, &pair);
	neptune_queue_add_list(res->ndev->control, &pair);

	return 0;
}

static void neptune_resource_unref_done(struct neptune_request *req)
{
	neptune_resource_put(container_of(req, struct neptune_resource, unref));
}

static void neptune_resource_queue_unref(struct neptune_resource *res)
{
	struct neptune_device *ndev = res->ndev;
	bool send;

	lockdep_assert_held(&ndev->reset_lock);

	send = res->on_host && ndev->online;
	res->on_host = false;
	if (!send) {
		neptune_resource_put(res);
		return;
	}

	res->unref.done = neptune_resource_unref_done;
	neptune_cmd_unref(&res->unref, res->id);
	neptune_queue_add(ndev->control, &res->unref);
}

static void neptune_resources_unref_work(struct work_struct *work)
{
	struct neptune_device *ndev = container_of(work, struct neptune_device, unref_work);
	struct llist_node *destroyed = llist_reverse_order(llist_del_all(&ndev->destroyed));
	struct neptune_resource *res, *next;

	llist_for_each_entry_safe(res, next, destroyed, destroy_link) {
		scoped_guard(rwsem_read, &ndev->reset_lock)
			neptune_resource_queue_unref(res);
		cond_resched();
	}

	neptune_queue_kick(ndev->control);
}

void neptune_resources_init(struct neptune_device *ndev)
{
	xa_init_flags(&ndev->resources, XA_FLAGS_ALLOC1);
	INIT_WORK(&ndev->unref_work, neptune_resources_unref_work);
}

/**
 * neptune_resource_destroy() - End a resource, in the background
 * @res: The resource, which nothing queued later will name.
 *
 * Context: Any.
 */
void neptune_resource_destroy(struct neptune_resource *res)
{
	struct neptune_device *ndev = res->ndev;

	if (llist_add(&res->destroy_link, &ndev->destroyed))
		queue_work(ndev->teardown_wq, &ndev->unref_work);
}

/*
 * The same from a task that will kick the queue, with no worker and no interrupt.
 * It may hold locks that nest inside the reset lock.
 */
void neptune_resource_destroy_lazily(struct neptune_resource *res)
{
	struct rw_semaphore *reset_lock = &res->ndev->reset_lock;

	if (!down_read_trylock(reset_lock)) {
		neptune_resource_destroy(res);
		return;
	}

	res->unref.lazy = true;
	neptune_resource_queue_unref(res);
	up_read(reset_lock);
}

/* Makes the guest pages and what the host sees of them agree, where they bounce. */
void neptune_resource_sync(struct neptune_resource *res, bool to_host)
{
	struct device *dev = res->ndev->drm.dev;

	if (!res->backing || !res->ndev->uses_dma_api || res->backing_is_shared)
		return;

	if (to_host)
		dma_sync_sgtable_for_device(dev, res->backing, DMA_BIDIRECTIONAL);
	else
		dma_sync_sgtable_for_cpu(dev, res->backing, DMA_BIDIRECTIONAL);
}

static void neptune_resource_lose(struct neptune_resource *res, int error)
{
	res->on_host = false;
	cmpxchg(&res->error, 0, error);
}

/* The host is about to forget everything. Marks what the guest cannot make again. */
void neptune_resources_lose(struct neptune_device *ndev, int error)
{
	struct neptune_resource *res;
	unsigned long id;

	lockdep_assert_held_write(&ndev->reset_lock);

	xa_for_each(&ndev->resources, id, res)
		if (res->on_host && (neptune_resource_is_host_object(res) || res->error))
			neptune_resource_lose(res, error);
}

static void neptune_resource_restore(struct neptune_resource *res, bool replace)
{
	struct neptune_create create = {};
	struct neptune_request *unref;
	unsigned int i;

	WRITE_ONCE(res->kept, false);
	WRITE_ONCE(res->backing_error, 0);

	if (replace) {
		unref = neptune_create_add(&create, res);
		if (!unref)
			goto err_lose;
		neptune_cmd_unref(unref, res->id);
	}
	if (neptune_create_prepare(&create, res))
		goto err_lose;

	for (i = 0; i < create.count; i++)
		create.reqs[i]->may_be_kept = !replace;
	neptune_create_queue(&create, false);
	return;

err_lose:
	neptune_create_abort(&create);
	neptune_resource_lose(res, -EIO);
}

/* Creates the rest again, under their old ids. */
void neptune_resources_restore(struct neptune_device *ndev)
{
	struct neptune_resource *res;
	unsigned long id;

	lockdep_assert_held_write(&ndev->reset_lock);

	xa_for_each(&ndev->resources, id, res)
		if (res->on_host)
			neptune_resource_restore(res, false);

	neptune_queue_kick(ndev->control);
}

/*
 * vhost-user-gpu keeps its resources across a reset. What it has under an id may
 * be the boot kernel's, after hibernation, so it is replaced and not adopted.
 */
void neptune_resources_replace_kept(struct neptune_device *ndev)
{
	struct neptune_resource *res;
	unsigned long id;

	lockdep_assert_held_write(&ndev->reset_lock);

	xchg(&ndev->has_kept_resources, false);
	xa_for_each(&ndev->resources, id, res)
		if (res->on_host && READ_ONCE(res->kept))
			neptune_resource_restore(res, true);

	neptune_queue_kick(ndev->control);
}
