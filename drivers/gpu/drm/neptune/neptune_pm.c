// SPDX-License-Identifier: GPL-2.0-only
/*
 * Suspend and hibernation. The virtio core resets a device for either, unless it is
 * a PCI device that promises to keep its state in suspend. The guest can restore
 * what is in its own pages, but contexts and their objects would be lost, and Mesa
 * does not make them again. So such a sleep is refused while there is a context.
 */

#include <linux/pci.h>
#include <linux/suspend.h>
#include <linux/virtio.h>
#include <linux/virtio_config.h>

#include <drm/drm_managed.h>
#include <drm/drm_modeset_helper.h>
#include <drm/drm_print.h>

#include "compat/neptune_compat.h"
#include "core/neptune_device.h"
#include "display/neptune_kms.h"
#include "exec/neptune_context.h"
#include "exec/neptune_sched.h"
#include "transport/neptune_queue.h"
#include "neptune_pm.h"
#include "neptune_reset.h"
#include "neptune_watchdog.h"

/**
 * struct neptune_pm - Follows the system into sleep
 * @ndev: The device.
 * @notifier: Can refuse before any task or device has been stopped.
 * @event: The last one that @notifier got. The PM core runs one transition at a time.
 */
struct neptune_pm {
	struct neptune_device *ndev;
	struct notifier_block notifier;
	unsigned long event;
};

/* virtio_pci leaves such a device alone in suspend, and does not call neptune_pm_freeze(). */
static bool neptune_pm_suspend_keeps_state(struct device *parent)
{
	struct pci_dev *pdev = to_pci_dev(parent);
	u16 control;

	return dev_is_pci(parent) && pdev->pm_cap &&
	       !pci_read_config_word(pdev, pdev->pm_cap + PCI_PM_CTRL, &control) &&
	       control & PCI_PM_CTRL_NO_SOFT_RESET;
}

static int neptune_pm_check_contexts(struct neptune_device *ndev, const char *what,
				     const char *cure)
{
	struct neptune_context *ctx;
	unsigned long id;

	/* Contexts leave the list under this lock, held for reading. */
	guard(rwsem_write)(&ndev->reset_lock);

	xa_for_each(&ndev->contexts, id, ctx) {
		struct neptune_entity_status status = neptune_entity_status(&ctx->entity);

		if (status.closed || status.state >= DRM_NEPTUNE_CTX_TIMED_OUT)
			continue;

		drm_notice(&ndev->drm,
			   "%s refused: the host would lose the 3D state of %*pE; end such programs, or %s\n",
			   what, (int)strlen(ctx->params.name), ctx->params.name, cure);
		return -EBUSY;
	}

	return 0;
}

/* Returns 0 if the transition under way does no harm, and else logs what to do. */
static int neptune_pm_check(struct neptune_pm *pm)
{
	struct neptune_device *ndev = pm->ndev;

	if (pm->event == PM_SUSPEND_PREPARE && !neptune_pm_suspend_keeps_state(ndev->drm.dev))
		return neptune_pm_check_contexts(ndev, "suspend",
			"put QEMU's GPU on a pcie-root-port with x-pcie-pm-no-soft-reset=true");

	if (pm->event != PM_HIBERNATION_PREPARE)
		return 0;

	/*
	 * Where the in-tree driver would not risk it, it is not enough that the host is
	 * QEMU: with a D-Bus display, a stock one aborts when its 3D device is reset.
	 */
	if (NEPTUNE_VIRTGPU_REFUSES_3D_HIBERNATION && ndev->host.has_3d &&
	    ndev->host.survives_reset != DRM_NEPTUNE_SOURCE_ANNOUNCED) {
		drm_notice(&ndev->drm,
			   "hibernation refused: this host's GPU may not survive it; suspend instead\n");
		return -EPERM;
	}

	return neptune_pm_check_contexts(ndev, "hibernation", "suspend instead");
}

static int neptune_pm_notify(struct notifier_block *notifier, unsigned long event, void *data)
{
	struct neptune_pm *pm = container_of(notifier, struct neptune_pm, notifier);

	pm->event = event;

	return notifier_from_errno(neptune_pm_check(pm));
}

int neptune_pm_freeze(struct virtio_device *vdev)
{
	struct neptune_device *ndev = vdev->priv;
	int ret;

	/* Tasks were still running at the first check. */
	ret = neptune_pm_check(ndev->pm);
	if (!ret && ndev->kms)
		ret = drm_mode_config_helper_suspend(&ndev->drm);
	if (ret)
		return ret;

	neptune_device_stop(ndev, -ECANCELED);
	neptune_watchdog_stop(ndev);
	neptune_kms_flush_hotplug(ndev);

	return 0;
}

int neptune_pm_restore(struct virtio_device *vdev)
{
	struct neptune_device *ndev = vdev->priv;
	int ret;

	ret = neptune_device_start(ndev);
	if (ret || !ndev->kms)
		return ret;

	return drm_mode_config_helper_resume(&ndev->drm);
}

/* A device that keeps its state is powered down next, and would look broken to the watchdog. */
static int neptune_pm_suspend_late(struct device *dev)
{
	struct neptune_device *ndev = dev_to_virtio(dev)->priv;

	disable_delayed_work_sync(&ndev->watchdog->work);
	flush_work(&ndev->watchdog->recover_work);

	return 0;
}

/* Notifications were lost in both directions while the device was powered down. */
static void neptune_pm_catch_up(struct neptune_device *ndev)
{
	struct virtqueue *vq;

	neptune_queue_collect(ndev->control);
	neptune_queue_collect(ndev->cursor);
	neptune_kms_queue_hotplug(ndev);
	neptune_watchdog_check_now(ndev);

	/* A reset replaces the virtqueues. */
	guard(rwsem_read)(&ndev->reset_lock);

	virtio_device_for_each_vq(ndev->vdev, vq)
		virtqueue_notify(vq);
}

static int neptune_pm_resume_early(struct device *dev)
{
	struct virtio_device *vdev = dev_to_virtio(dev);
	struct neptune_device *ndev = vdev->priv;

	enable_delayed_work(&ndev->watchdog->work);
	if (!READ_ONCE(ndev->online))
		return 0;

	if (!(vdev->config->get_status(vdev) & VIRTIO_CONFIG_S_DRIVER_OK))
		return neptune_device_reset(ndev, "it has lost its state in suspend");

	neptune_pm_catch_up(ndev);

	return 0;
}

const struct dev_pm_ops neptune_pm_ops = {
	.suspend_late = neptune_pm_suspend_late,
	.resume_early = neptune_pm_resume_early,
};

int neptune_pm_init(struct neptune_device *ndev)
{
	struct neptune_pm *pm = drmm_kzalloc(&ndev->drm, sizeof(*pm), GFP_KERNEL);

	if (!pm)
		return -ENOMEM;

	pm->ndev = ndev;
	pm->notifier.notifier_call = neptune_pm_notify;
	ndev->pm = pm;

	return register_pm_notifier(&pm->notifier);
}

void neptune_pm_fini(struct neptune_device *ndev)
{
	unregister_pm_notifier(&ndev->pm->notifier);
}
