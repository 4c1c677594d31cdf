// SPDX-License-Identifier: GPL-2.0-only
/*
 * The life of a resource on the host. Its id and its pages stay reserved until
 * the host has answered every request that names them, or has been reset.
 */

#include <linux/dma-mapping.h>
#include <linux/scatterlist.h>
#include <linux/slab.h>

#include <drm/drm_print.h>

#include "neptune_call.h"
#include "neptune_device.h"
#include "neptune_queue.h"
#include "neptune_resource.h"
#include "neptune_trace.h"

/* A blob may need a command before its create; a classic resource, its backing after. */
#define RESOURCE_MAX_STEPS	2

/**
 * struct neptune_create_step - One request of a create
 * @req: The request.
 * @res: The resource.
 * @first: This is not a create after a reset.
 */
struct neptune_create_step {
	struct neptune_request req;
	struct neptune_resource *res;
	bool first;
};

struct neptune_create {
	struct neptune_create_step *steps[RESOURCE_MAX_STEPS];
	unsigned int count;
};

static void neptune_resource_release_work(struct work_struct *work)
{
	struct neptune_resource *res = container_of(work, struct neptune_resource, work);

	if (res->id) {
		/* Keeps the resource from vanishing under a walk of all of them. */
		guard(rwsem_read)(&res->ndev->reset_lock);
		xa_erase(&res->ndev->resources, res->id);
	}

	if (res->desc.kind == NEPTUNE_RESOURCE_BLOB)
		trace_neptune_blob_free(res->id, res->desc.blob.size);

	res->release(res);
}

static void neptune_resource_put(struct neptune_resource *res)
{
	if (!refcount_dec_and_test(&res->users))
		return;

	INIT_WORK(&res->work, neptune_resource_release_work);
	queue_work(res->ndev->teardown_wq, &res->work);
}

static void neptune_step_free(struct neptune_create_step *step)
{
	neptune_request_free_payload(&step->req);
	kfree(step);
}

static void neptune_step_done(struct neptune_request *req)
{
	struct neptune_create_step *step = container_of(req, struct neptune_create_step, req);
	struct neptune_resource *res = step->res;

	/* A create that a reset cut short is repeated, or was marked as lost. */
	if (req->status && req->status != -ECANCELED) {
		drm_dbg_driver(&res->ndev->drm, "resource %u failed: %d\n", res->id, req->status);
		cmpxchg(&res->error, 0, req->status);
	}

	if (step->first && atomic_dec_and_test(&res->creating))
		complete_all(&res->created);

	neptune_step_free(step);
	neptune_resource_put(res);
}

static struct neptune_request *neptune_create_add(struct neptune_create *create,
						  struct neptune_resource *res)
{
	struct neptune_create_step *step = kzalloc(sizeof(*step), GFP_KERNEL_ACCOUNT);

	if (!step)
		return NULL;

	step->res = res;
	step->req.done = neptune_step_done;
	step->req.lazy = true;
	create->steps[create->count++] = step;

	return &step->req;
}

static void neptune_create_abort(struct neptune_create *create)
{
	while (create->count)
		neptune_step_free(create->steps[--create->count]);
}

static void neptune_create_queue(struct neptune_create *create, bool first)
{
	struct neptune_resource *res = create->steps[0]->res;
	unsigned int i;

	lockdep_assert_held(&res->ndev->reset_lock);

	if (first) {
		reinit_completion(&res->created);
		atomic_set(&res->creating, create->count);
	}

	refcount_add(create->count, &res->users);
	for (i = 0; i < create->count; i++) {
		create->steps[i]->first = first;
		neptune_queue_add(res->ndev->control, &create->steps[i]->req);
	}
}

static int neptune_resource_list_pages(struct neptune_resource *res, struct neptune_request *req)
{
	struct sg_table *sgt = res->backing;
	bool dma = res->backing_is_dma;
	unsigned int i, count = dma ? sgt->nents : sgt->orig_nents;
	struct virtio_gpu_mem_entry *entries;
	struct scatterlist *sg;
	int ret;

	ret = neptune_request_alloc_payload(res->ndev->control, req,
					    array_size(count, sizeof(*entries)));
	if (ret)
		return ret;

	entries = req->payload;
	for_each_sg(sgt->sgl, sg, count, i)
		entries[i] = (struct virtio_gpu_mem_entry) {
			.addr = cpu_to_le64(dma ? sg_dma_address(sg) : sg_phys(sg)),
			.length = cpu_to_le32(dma ? sg_dma_len(sg) : sg->length),
		};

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

	ret = neptune_request_copy_payload(res->ndev->control, req, command, size);
	neptune_cmd_submit(req, res->desc.blob.ctx_id);

	return ret;
}

static int neptune_create_commit(struct neptune_create *create, struct neptune_resource *res)
{
	struct neptune_device *ndev = res->ndev;

	guard(rwsem_read)(&ndev->reset_lock);

	if (!ndev->online)
		return -ENODEV;
	if (neptune_resource_is_host_object(res) && res->desc.resets != ndev->resets)
		return -EIO;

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
 * The caller kicks the queue. Whatever the result, it ends the resource with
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

	ret = neptune_queue_throttle(ndev->control);
	if (ret)
		return ret;

	res->desc = *desc;

	/* Cyclic, so that a stale id in a command stream names nobody's buffer. */
	ret = xa_alloc_cyclic(&ndev->resources, &res->id, res, xa_limit_31b,
			      &ndev->next_resource_id, GFP_KERNEL);
	if (ret < 0) {
		res->id = 0;
		return ret;
	}

	ret = neptune_create_prepare_command(&create, res, command, command_size) ?:
	      neptune_create_prepare(&create, res) ?:
	      neptune_create_commit(&create, res);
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
	if (!completion_done(&res->created))
		neptune_queue_hurry(res->ndev->control);

	return wait_for_completion_killable(&res->created) ?: neptune_resource_error(res);
}

static void neptune_resource_unref_done(struct neptune_request *req)
{
	neptune_resource_put(container_of(req, struct neptune_resource, unref));
}

static void neptune_resource_unref_work(struct work_struct *work)
{
	struct neptune_resource *res = container_of(work, struct neptune_resource, work);
	struct neptune_device *ndev = res->ndev;
	bool send;

	guard(rwsem_read)(&ndev->reset_lock);

	send = res->on_host && ndev->online;
	res->on_host = false;
	if (!send) {
		neptune_resource_put(res);
		return;
	}

	res->unref.done = neptune_resource_unref_done;
	neptune_cmd_unref(&res->unref, res->id);
	neptune_queue_send(ndev->control, &res->unref);
}

/**
 * neptune_resource_destroy() - End a resource, in the background
 * @res: The resource, which nothing queued later will name.
 *
 * Context: Any.
 */
void neptune_resource_destroy(struct neptune_resource *res)
{
	INIT_WORK(&res->work, neptune_resource_unref_work);
	queue_work(res->ndev->teardown_wq, &res->work);
}

/* Makes the guest pages and what the host sees of them agree, where they bounce. */
void neptune_resource_sync(struct neptune_resource *res, bool to_host)
{
	struct device *dev = res->ndev->drm.dev;

	if (!res->backing || !res->ndev->uses_dma_api)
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

/* Creates the rest again, under their old ids. */
void neptune_resources_restore(struct neptune_device *ndev)
{
	struct neptune_resource *res;
	unsigned long id;

	lockdep_assert_held_write(&ndev->reset_lock);

	xa_for_each(&ndev->resources, id, res) {
		struct neptune_create create = {};

		if (!res->on_host)
			continue;

		if (neptune_create_prepare(&create, res)) {
			neptune_create_abort(&create);
			neptune_resource_lose(res, -EIO);
		} else {
			neptune_create_queue(&create, false);
		}
	}

	neptune_queue_kick(ndev->control);
}
