// SPDX-License-Identifier: GPL-2.0-only
/*
 * Taking the device offline and bringing it back. A reset, a suspend and an
 * unbind all look the same to the host, which forgets everything.
 */

#include <linux/virtio.h>
#include <linux/virtio_config.h>

#include <drm/drm_print.h>

#include "neptune_call.h"
#include "neptune_context.h"
#include "neptune_device.h"
#include "neptune_kms.h"
#include "neptune_log.h"
#include "neptune_queue.h"
#include "neptune_reset.h"
#include "neptune_resource.h"
#include "neptune_window.h"

static int neptune_device_go_online(struct neptune_device *ndev)
{
	int ret;

	lockdep_assert_held_write(&ndev->reset_lock);

	ret = neptune_queues_start(ndev);
	if (ret)
		return ret;

	WRITE_ONCE(ndev->online, true);
	neptune_resources_restore(ndev);
	neptune_kms_resume(ndev);

	return 0;
}

static void neptune_device_go_offline(struct neptune_device *ndev, int error)
{
	lockdep_assert_held_write(&ndev->reset_lock);

	WRITE_ONCE(ndev->online, false);
	WRITE_ONCE(ndev->resets, ndev->resets + 1);

	neptune_kms_pause(ndev);
	/* Contexts first: whoever finds a blob blank will ask its context why. */
	neptune_contexts_lose(ndev, error);
	neptune_resources_lose(ndev, neptune_errno(error));
	neptune_window_clear(ndev);

	/* No fence may signal, and no page be freed, while the host can still write. */
	neptune_queues_halt(ndev);
	neptune_contexts_cancel(ndev, error);
	neptune_queues_fail(ndev, error);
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
	guard(rwsem_write)(&ndev->reset_lock);

	if (ndev->online)
		neptune_device_go_offline(ndev, error);
	else
		virtio_reset_device(ndev->vdev);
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
 * Contexts and host blobs are lost. Guest-backed buffers and the picture come back.
 *
 * Return: 0, or a negative errno with the device offline until it is bound again.
 */
int neptune_device_reset(struct neptune_device *ndev, const char *reason)
{
	int ret;

	guard(rwsem_write)(&ndev->reset_lock);

	if (!ndev->online)
		return -ENODEV;

	neptune_log_fault(ndev, "resetting the device: %s\n", reason);
	neptune_device_go_offline(ndev, -ECANCELED);

	ret = neptune_device_renegotiate(ndev->vdev) ?: neptune_device_go_online(ndev);
	if (ret)
		drm_err(&ndev->drm, "the device did not come back (%d); bind it again\n", ret);

	return ret;
}
