// SPDX-License-Identifier: GPL-2.0-only
/*
 * Taking the device offline and bringing it back. A reset, a hibernation and an
 * unbind all look the same to the host, which forgets everything.
 */

#include <linux/delay.h>
#include <linux/virtio.h>
#include <linux/virtio_config.h>

#include <drm/drm_print.h>

#include "compat/neptune_compat.h"
#include "core/neptune_device.h"
#include "core/neptune_log.h"
#include "display/neptune_kms.h"
#include "exec/neptune_context.h"
#include "exec/neptune_sched.h"
#include "memory/neptune_resource.h"
#include "memory/neptune_window.h"
#include "transport/neptune_queue.h"
#include "transport/neptune_request.h"
#include "neptune_reset.h"

#define FENCE_DEADLINE	(2 * HZ)
/* Three refreshes of an idle QEMU's window. */
#define BLANKING_MS	90

/**
 * struct neptune_fence_deadline - Fails all fences if going offline takes too long
 * @ndev: The device.
 * @error: What the fences carry.
 * @work: Does so, and again for jobs that were submitted since.
 *
 * Fences should fail only once the host has stopped writing, and it can be stopped
 * only once no page table points into the window. But that takes locks whose
 * holders may wait for memory, while reclaim may wait for one of those fences.
 * The deadline breaks that circle. A job whose fence it fails keeps its buffers.
 */
struct neptune_fence_deadline {
	struct neptune_device *ndev;
	int error;
	struct delayed_work work;
};

static void neptune_fence_deadline_work(struct work_struct *work)
{
	struct neptune_fence_deadline *deadline = container_of(work, typeof(*deadline), work.work);
	bool cookie = dma_fence_begin_signalling();

	neptune_sched_cancel_all(deadline->ndev, deadline->error);
	queue_delayed_work(deadline->ndev->fence_wq, &deadline->work, FENCE_DEADLINE);
	dma_fence_end_signalling(cookie);
}

static void neptune_fence_deadline_start(struct neptune_fence_deadline *deadline,
					 struct neptune_device *ndev, int error)
{
	deadline->ndev = ndev;
	deadline->error = error;
	INIT_DELAYED_WORK_ONSTACK(&deadline->work, neptune_fence_deadline_work);
	queue_delayed_work(ndev->fence_wq, &deadline->work, FENCE_DEADLINE);
}

static void neptune_fence_deadline_end(struct neptune_fence_deadline *deadline)
{
	cancel_delayed_work_sync(&deadline->work);
	destroy_delayed_work_on_stack(&deadline->work);
}

static int neptune_device_go_online(struct neptune_device *ndev)
{
	int ret;

	lockdep_assert_held_write(&ndev->reset_lock);

	/* Not at the first start, when the host is still unknown. */
	if (ndev->host.blanks_late)
		msleep(BLANKING_MS);

	ret = neptune_queues_start(ndev);
	if (ret)
		return ret;

	WRITE_ONCE(ndev->online, true);
	neptune_resources_restore(ndev);
	neptune_kms_resume(ndev);

	/* The device works again, but what renders has to start afresh. */
	if (ndev->resets)
		drm_dev_wedged_event(&ndev->drm, DRM_WEDGE_RECOVERY_NONE, NULL);

	return 0;
}

static void neptune_device_go_offline(struct neptune_device *ndev, int error)
{
	bool cookie;

	lockdep_assert_held_write(&ndev->reset_lock);

	WRITE_ONCE(ndev->online, false);
	/* Pairs with neptune_watchdog_look(). */
	smp_store_release(&ndev->resets, ndev->resets + 1);

	neptune_kms_pause(ndev);
	/* Contexts first: whoever finds a blob blank will ask its context why. */
	neptune_contexts_lose(ndev, error);
	neptune_resources_lose(ndev, neptune_errno(error));
	neptune_window_clear(ndev);

	/* No fence should signal, and no page may be freed, while the host can still write. */
	neptune_queues_halt(ndev);

	cookie = dma_fence_begin_signalling();
	neptune_sched_cancel_all(ndev, error);
	dma_fence_end_signalling(cookie);

	neptune_queues_fail(ndev, error);
}

/* Takes the reset lock for writing, and the device offline. Returns false if it already was. */
static bool neptune_device_lock_offline(struct neptune_device *ndev, int error)
{
	struct neptune_fence_deadline deadline;
	bool was_online;

	neptune_fence_deadline_start(&deadline, ndev, error);
	down_write(&ndev->reset_lock);
	was_online = ndev->online;
	if (was_online)
		neptune_device_go_offline(ndev, error);
	neptune_fence_deadline_end(&deadline);

	return was_online;
}

/* For a device whose features the virtio core has just negotiated. */
int neptune_device_start(struct neptune_device *ndev)
{
	guard(rwsem_write)(&ndev->reset_lock);

	return neptune_device_go_online(ndev);
}

/* Resets the device and leaves it so. Every fence and request fails with @error. */
void neptune_device_stop(struct neptune_device *ndev, int error)
{
	if (!neptune_device_lock_offline(ndev, error))
		virtio_reset_device(ndev->vdev);
	up_write(&ndev->reset_lock);
}

/* Offers the device the features that it agreed to before. */
static int neptune_device_renegotiate(struct virtio_device *vdev)
{
	int ret;

	virtio_add_status(vdev, VIRTIO_CONFIG_S_ACKNOWLEDGE);
	virtio_add_status(vdev, VIRTIO_CONFIG_S_DRIVER);

	ret = vdev->config->finalize_features(vdev);
	if (ret)
		return ret;

	virtio_add_status(vdev, VIRTIO_CONFIG_S_FEATURES_OK);

	return vdev->config->get_status(vdev) & VIRTIO_CONFIG_S_FEATURES_OK ? 0 : -ENODEV;
}

/**
 * neptune_device_reset() - Start afresh with the host
 * @ndev: The device.
 * @reason: For the log.
 *
 * Contexts, host blobs and the contents of textures are lost. Guest pages come back,
 * and so does a picture that is in them.
 *
 * Return: 0, or a negative errno with the device offline until it is bound again.
 */
int neptune_device_reset(struct neptune_device *ndev, const char *reason)
{
	int ret = -ENODEV;

	if (neptune_device_lock_offline(ndev, -ECANCELED)) {
		neptune_log_fault(ndev, "resetting the device: %s\n", reason);
		ret = neptune_device_renegotiate(ndev->vdev);
		if (!ret)
			ret = neptune_device_go_online(ndev);
		if (ret)
			drm_err(&ndev->drm, "the device did not come back (%d); bind it again\n",
				ret);
	}
	up_write(&ndev->reset_lock);

	return ret;
}

/* Completes a restore on a host that did not forget everything. */
void neptune_device_replace_kept(struct neptune_device *ndev)
{
	guard(rwsem_write)(&ndev->reset_lock);

	if (!ndev->online)
		return;

	neptune_resources_replace_kept(ndev);
	neptune_kms_resume(ndev);
}
