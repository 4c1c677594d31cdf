// SPDX-License-Identifier: GPL-2.0-only
/* The module: binding to a virtio-gpu device, and what the DRM core sees of it. */

#include <linux/aperture.h>
#include <linux/cc_platform.h>
#include <linux/dma-mapping.h>
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/sizes.h>
#include <linux/swiotlb.h>
#include <linux/vgaarb.h>
#include <linux/virtio.h>
#include <linux/virtio_config.h>
#include <linux/virtio_ids.h>

#include <drm/drm_atomic_helper.h>
#include <drm/drm_drv.h>
#include <drm/drm_managed.h>
#include <drm/drm_print.h>

#include <xen/xen.h>

#include "compat/neptune_compat.h"
#include "core/neptune_device.h"
#include "display/neptune_commit.h"
#include "display/neptune_kms.h"
#include "exec/neptune_context.h"
#include "exec/neptune_sched.h"
#include "formats/neptune_format.h"
#include "memory/neptune_bo.h"
#include "memory/neptune_prime.h"
#include "transport/neptune_capset.h"
#include "transport/neptune_queue.h"
#include "neptune_dump.h"
#include "neptune_file.h"
#include "neptune_gem.h"
#include "neptune_host.h"
#include "neptune_ioctl.h"
#include "neptune_pm.h"
#include "neptune_reset.h"
#include "neptune_virtgpu.h"
#include "neptune_watchdog.h"

#define MAX_BLOB_ALIGNMENT	SZ_2M

/*
 * The workqueue starts a thread whenever a worker sleeps, so without a limit a
 * contended lock would bring one for each buffer that ends. The workers are high
 * priority: otherwise many clients would close buffers faster than four can free them.
 */
#define MAX_TEARDOWN_WORKERS	4

static int neptune_modeset = -1;
module_param_named(modeset, neptune_modeset, int, 0400);
MODULE_PARM_DESC(modeset, "Bind to devices (-1 = unless nomodeset is set (default), 0 = no, 1 = yes)");

static unsigned int neptune_min_blob_alignment;

static int neptune_set_blob_alignment(const char *text, const struct kernel_param *param)
{
	unsigned int value;

	if (kstrtouint(text, 0, &value) || value > MAX_BLOB_ALIGNMENT || (value & (value - 1)))
		return -EINVAL;

	return param_set_uint(text, param);
}

module_param_call(blob_alignment, neptune_set_blob_alignment, param_get_uint,
		  &neptune_min_blob_alignment, 0644);
MODULE_PARM_DESC(blob_alignment,
		 "Bytes to align blobs to from the next bind, for a host that does not say so (0 = as it says (default), or a power of two up to 2 MiB)");

/* QEMU 10.0 aborts if a blob gets the id of one that was mapped at an unbind. */
static u32 neptune_next_resource_id;

#define NEPTUNE_IOCTL(name, func)	DRM_IOCTL_DEF_DRV(name, func, DRM_RENDER_ALLOW)

static const struct drm_ioctl_desc neptune_ioctls[] = {
	NEPTUNE_IOCTL(VIRTGPU_MAP, neptune_virtgpu_map),
	NEPTUNE_IOCTL(VIRTGPU_EXECBUFFER, neptune_virtgpu_execbuffer),
	NEPTUNE_IOCTL(VIRTGPU_GETPARAM, neptune_virtgpu_getparam),
	NEPTUNE_IOCTL(VIRTGPU_RESOURCE_CREATE, neptune_virtgpu_resource_create),
	NEPTUNE_IOCTL(VIRTGPU_RESOURCE_INFO, neptune_virtgpu_resource_info),
	NEPTUNE_IOCTL(VIRTGPU_TRANSFER_FROM_HOST, neptune_virtgpu_transfer_from_host),
	NEPTUNE_IOCTL(VIRTGPU_TRANSFER_TO_HOST, neptune_virtgpu_transfer_to_host),
	NEPTUNE_IOCTL(VIRTGPU_WAIT, neptune_virtgpu_wait),
	NEPTUNE_IOCTL(VIRTGPU_GET_CAPS, neptune_virtgpu_get_caps),
	NEPTUNE_IOCTL(VIRTGPU_RESOURCE_CREATE_BLOB, neptune_virtgpu_resource_create_blob),
	NEPTUNE_IOCTL(VIRTGPU_CONTEXT_INIT, neptune_virtgpu_context_init),

	NEPTUNE_IOCTL(NEPTUNE_DEV_QUERY, neptune_ioctl_dev_query),
	NEPTUNE_IOCTL(NEPTUNE_CTX_CREATE, neptune_ioctl_ctx_create),
	NEPTUNE_IOCTL(NEPTUNE_CTX_GET_STATE, neptune_ioctl_ctx_get_state),
	NEPTUNE_IOCTL(NEPTUNE_BO_CREATE, neptune_ioctl_bo_create),
	NEPTUNE_IOCTL(NEPTUNE_BO_INFO, neptune_ioctl_bo_info),
	NEPTUNE_IOCTL(NEPTUNE_BO_MMAP_OFFSET, neptune_ioctl_bo_mmap_offset),
	NEPTUNE_IOCTL(NEPTUNE_BO_WAIT, neptune_ioctl_bo_wait),
	NEPTUNE_IOCTL(NEPTUNE_BO_SET_LAYOUT, neptune_ioctl_bo_set_layout),
	NEPTUNE_IOCTL(NEPTUNE_SUBMIT, neptune_ioctl_submit),
};

static const struct drm_driver neptune_drm_driver = {
	.driver_features = DRIVER_GEM | DRIVER_RENDER | DRIVER_SYNCOBJ | DRIVER_SYNCOBJ_TIMELINE |
			   DRIVER_MODESET | DRIVER_ATOMIC | DRIVER_CURSOR_HOTSPOT,

	/* Mesa, Wine and compositors know the device by this name and version. */
	.name = "virtio_gpu",
	.major = 0,
	.minor = 1,
	.desc = "Neptune driver for virtio GPU",
	NEPTUNE_DRIVER_DATE

	.fops = &neptune_fops,
	.ioctls = neptune_ioctls,
	.num_ioctls = ARRAY_SIZE(neptune_ioctls),
	.open = neptune_context_open,
	.postclose = neptune_context_close,
	.show_fdinfo = neptune_show_fdinfo,
	.debugfs_init = neptune_debugfs_init,

	.gem_create_object = neptune_bo_alloc_shmem,
	.gem_prime_import = neptune_prime_import,
	.gem_prime_import_sg_table = drm_gem_shmem_prime_import_sg_table,
	.dumb_create = neptune_dumb_create,
	NEPTUNE_DRIVER_FBDEV
};

static void neptune_read_config(struct neptune_device *ndev)
{
	struct virtio_device *vdev = ndev->vdev;
	u32 value;

	neptune_host_read_features(ndev);
	/* As for the virtqueues: under Xen the host cannot use physical addresses. */
	ndev->uses_dma_api = !virtio_has_dma_quirk(vdev) || xen_domain();
	/* Behind an IOMMU nothing bounces, and mappings have no limit. */
	ndev->bounces = ndev->uses_dma_api && dma_max_mapping_size(ndev->drm.dev) != SIZE_MAX &&
			(is_swiotlb_force_bounce(ndev->drm.dev) ||
			 cc_platform_has(CC_ATTR_GUEST_MEM_ENCRYPT));

	virtio_cread_le(vdev, struct virtio_gpu_config, num_scanouts, &value);
	ndev->num_scanouts = min_t(u32, value, VIRTIO_GPU_MAX_SCANOUTS);

	/* Some hosts gave this feature bit another meaning, so the value must make sense. */
	if (virtio_has_feature(vdev, VIRTIO_GPU_F_BLOB_ALIGNMENT)) {
		value = virtio_cread32(vdev, NEPTUNE_CONFIG_BLOB_ALIGNMENT);
		if (is_power_of_2(value) && value <= MAX_BLOB_ALIGNMENT)
			ndev->host_blob_alignment = value;
	}
	ndev->host_blob_alignment = max(ndev->host_blob_alignment,
					READ_ONCE(neptune_min_blob_alignment));
}

static void neptune_core_release(struct drm_device *drm, void *data)
{
	struct neptune_device *ndev = to_neptune(drm);

	xa_destroy(&ndev->contexts);
	xa_destroy(&ndev->resources);
}

static void neptune_workqueue_release(struct drm_device *drm, void *wq)
{
	destroy_workqueue(wq);
}

static int neptune_workqueue_init(struct drm_device *drm, struct workqueue_struct **wq,
				  const char *name, unsigned int flags, int max_active)
{
	*wq = alloc_workqueue("%s", WQ_UNBOUND | flags, max_active, name);

	return *wq ? drmm_add_action_or_reset(drm, neptune_workqueue_release, *wq) : -ENOMEM;
}

/* Buffers and contexts end in the background, and need the other parts to do so. */
static void neptune_finish_background_work(struct drm_device *drm, void *data)
{
	drain_workqueue(to_neptune(drm)->fence_wq);
	drain_workqueue(to_neptune(drm)->wq);
	drain_workqueue(to_neptune(drm)->teardown_wq);
}

static int neptune_workqueues_init(struct neptune_device *ndev)
{
	struct drm_device *drm = &ndev->drm;
	int ret;

	ret = neptune_workqueue_init(drm, &ndev->wq, "neptune", 0, 0);
	if (ret)
		return ret;

	ret = neptune_workqueue_init(drm, &ndev->fence_wq, "neptune-fence", WQ_MEM_RECLAIM, 0);
	if (ret)
		return ret;

	/* At their own priority, busy clients would close buffers faster than these are freed. */
	return neptune_workqueue_init(drm, &ndev->teardown_wq, "neptune-teardown", WQ_HIGHPRI,
				      MAX_TEARDOWN_WORKERS);
}

/* The parts that need no answer from the host. */
static int neptune_core_init(struct neptune_device *ndev)
{
	struct drm_device *drm = &ndev->drm;
	int ret;

	init_rwsem(&ndev->reset_lock);
	neptune_resources_init(ndev);
	xa_init_flags(&ndev->contexts, XA_FLAGS_ALLOC1);
	ndev->next_resource_id = READ_ONCE(neptune_next_resource_id);
	neptune_gem_init(ndev);

	ret = drmm_add_action_or_reset(drm, neptune_core_release, NULL);
	if (ret)
		return ret;

	ret = neptune_workqueues_init(ndev);
	if (ret)
		return ret;

	ret = neptune_queues_init(ndev);
	if (ret)
		return ret;

	ret = neptune_watchdog_init(ndev);
	if (ret)
		return ret;

	ret = neptune_dump_init(ndev);
	if (ret)
		return ret;

	ret = neptune_sched_init(ndev);
	if (ret)
		return ret;

	ret = neptune_window_init(ndev);
	if (ret)
		return ret;

	return drmm_add_action(drm, neptune_finish_background_work, NULL);
}

static bool neptune_is_vga(struct device *parent)
{
	return dev_is_pci(parent) && to_pci_dev(parent)->class >> 8 == PCI_CLASS_DISPLAY_VGA;
}

/* Removing the VGA console writes to the legacy ports, which another card may be decoding. */
static int neptune_claim_vga(struct pci_dev *pdev)
{
	const unsigned int legacy = VGA_RSRC_LEGACY_IO | VGA_RSRC_LEGACY_MEM;
	int ret;

	ret = vga_get_interruptible(pdev, legacy);
	if (ret)
		return ret;

	ret = aperture_remove_conflicting_pci_devices(pdev, KBUILD_MODNAME);
	vga_put(pdev, legacy);

	return ret;
}

static int neptune_claim_parent(struct device *parent)
{
	/* Fewer, longer segments keep a buffer's page list within what hosts take. */
	dma_set_max_seg_size(parent, min_t(size_t, dma_max_mapping_size(parent) ?: UINT_MAX,
					   UINT_MAX));

	return neptune_is_vga(parent) ? neptune_claim_vga(to_pci_dev(parent)) : 0;
}

static void neptune_halt(struct neptune_device *ndev)
{
	neptune_device_stop(ndev, -ENODEV);
	neptune_watchdog_stop(ndev);
	neptune_kms_flush_hotplug(ndev);
}

/* Starts the device, and sets up the parts that depend on what the host says. */
static int neptune_host_init(struct neptune_device *ndev)
{
	int ret;

	ret = neptune_device_start(ndev);
	if (ret)
		return ret;

	ret = neptune_capsets_init(ndev);
	if (ret)
		return ret;

	ret = neptune_formats_init(ndev);
	if (ret)
		return ret;

	ret = neptune_host_identify(ndev);
	if (ret)
		return ret;

	return neptune_kms_init(ndev);
}

static char neptune_sign(bool present)
{
	return present ? '+' : '-';
}

/* Guest scripts choose a renderer by these lines, so they have the in-tree driver's form. */
static void neptune_log_device(struct neptune_device *ndev)
{
	const struct neptune_traits *host = &ndev->host;
	const struct drm_neptune_capset *info = ndev->capsets->info;
	struct device *parent = ndev->drm.dev;
	struct virtio_shm_region region;
	unsigned int i;

	if (dev_is_pci(parent))
		DRM_INFO("pci: virtio-%s detected at %s\n",
			 neptune_is_vga(parent) ? "vga" : "gpu-pci", dev_name(parent));
	if (virtio_get_shm_region(ndev->vdev, &region, VIRTIO_GPU_SHM_ID_HOST_VISIBLE))
		DRM_INFO("Host memory window: %#llx +%#llx\n", region.addr, region.len);

	DRM_INFO("features: %cvirgl %cedid %cresource_blob %chost_visible\n",
		 neptune_sign(host->has_3d), neptune_sign(host->has_edid),
		 neptune_sign(host->has_blob), neptune_sign(ndev->window));
	DRM_INFO("features: %ccontext_init %cblob_alignment\n",
		 neptune_sign(host->has_context_init), neptune_sign(ndev->host_blob_alignment));

	if (ndev->num_scanouts)
		DRM_INFO("number of scanouts: %u\n", ndev->num_scanouts);
	else
		DRM_INFO("KMS disabled\n");

	DRM_INFO("number of cap sets: %u\n", ndev->capsets->count);
	for (i = 0; i < ndev->capsets->count; i++)
		DRM_INFO("cap set %u: id %u, max-version %u, max-size %u\n", i, info[i].id,
			 info[i].max_version, info[i].max_size);
}

static int neptune_probe(struct virtio_device *vdev)
{
	/* The parent is what userspace finds on a bus, and what can do DMA. */
	struct device *parent = vdev->dev.parent;
	struct neptune_device *ndev;
	int ret;

	if (!neptune_modeset || (neptune_modeset < 0 && drm_firmware_drivers_only()) ||
	    !virtio_has_feature(vdev, VIRTIO_F_VERSION_1))
		return -ENODEV;

	/* Not managed: the parent stays bound to its virtio transport when this driver goes. */
	ndev = __drm_dev_alloc(parent, &neptune_drm_driver, sizeof(*ndev),
			       offsetof(struct neptune_device, drm));
	if (IS_ERR(ndev))
		return PTR_ERR(ndev);

	ndev->vdev = vdev;
	vdev->priv = ndev;
	neptune_read_config(ndev);

	ret = neptune_core_init(ndev);
	if (ret)
		goto err_put;

	ret = neptune_claim_parent(parent);
	if (ret)
		goto err_put;

	ret = neptune_host_init(ndev);
	if (ret)
		goto err_halt;

	neptune_log_device(ndev);

	ret = neptune_pm_init(ndev);
	if (ret)
		goto err_halt;

	ret = drm_dev_register(&ndev->drm, 0);
	if (ret)
		goto err_pm;

	if (ndev->kms)
		neptune_fbdev_setup(&ndev->drm);

	return 0;

err_pm:
	neptune_pm_fini(ndev);
err_halt:
	neptune_halt(ndev);
	/* The virtio core leaves a failed device as it is, which would shut out the next driver. */
	virtio_add_status(vdev, VIRTIO_CONFIG_S_ACKNOWLEDGE);
err_put:
	drm_dev_put(&ndev->drm);
	return ret;
}

static void neptune_remove(struct virtio_device *vdev)
{
	struct neptune_device *ndev = vdev->priv;

	neptune_pm_fini(ndev);
	/* This fails all requests and fences. Without it, the rest could wait for a dead host. */
	neptune_halt(ndev);

	drm_dev_unplug(&ndev->drm);
	if (ndev->kms)
		drm_atomic_helper_shutdown(&ndev->drm);

	WRITE_ONCE(neptune_next_resource_id, ndev->next_resource_id);
	drm_dev_put(&ndev->drm);
}

/*
 * Stops talking to the device, but does not reset it as the virtio core would.
 * QEMU's D-Bus display aborts at a reset while it shows a texture.
 */
static void __maybe_unused neptune_shutdown(struct virtio_device *vdev)
{
	virtio_break_device(vdev);
	virtio_synchronize_cbs(vdev);
}

static void neptune_config_changed(struct virtio_device *vdev)
{
	struct neptune_device *ndev = vdev->priv;

	neptune_kms_queue_hotplug(ndev);
	/* This is also how a device says that it needs a reset. */
	neptune_watchdog_check_now(ndev);
}

static const struct virtio_device_id neptune_ids[] = {
	{ .device = VIRTIO_ID_GPU, .vendor = VIRTIO_DEV_ANY_ID },
	{}
};
MODULE_DEVICE_TABLE(virtio, neptune_ids);

static const unsigned int neptune_features[] = {
	VIRTIO_GPU_F_VIRGL,
	VIRTIO_GPU_F_EDID,
	VIRTIO_GPU_F_RESOURCE_UUID,
	VIRTIO_GPU_F_RESOURCE_BLOB,
	VIRTIO_GPU_F_CONTEXT_INIT,
	VIRTIO_GPU_F_BLOB_ALIGNMENT,
};

static struct virtio_driver neptune_virtio_driver = {
	.driver.name = KBUILD_MODNAME,
	.driver.pm = pm_sleep_ptr(&neptune_pm_ops),
	.id_table = neptune_ids,
	.feature_table = neptune_features,
	.feature_table_size = ARRAY_SIZE(neptune_features),
	.probe = neptune_probe,
	.remove = neptune_remove,
	NEPTUNE_VIRTIO_SHUTDOWN(neptune_shutdown)
	.config_changed = neptune_config_changed,
	.freeze = pm_sleep_ptr(neptune_pm_freeze),
	.restore = pm_sleep_ptr(neptune_pm_restore),
};

static int __init neptune_init(void)
{
	int ret;

	ret = neptune_compat_init();
	if (ret)
		return ret;

	ret = neptune_formats_module_init();
	if (ret)
		return ret;

	ret = neptune_commit_module_init();
	if (ret)
		return ret;

	ret = register_virtio_driver(&neptune_virtio_driver);
	if (ret)
		neptune_commit_module_exit();

	return ret;
}
module_init(neptune_init);

static void __exit neptune_exit(void)
{
	unregister_virtio_driver(&neptune_virtio_driver);
	neptune_commit_module_exit();
	/* A reader may have fetched a fence's ops just before it signalled, and still call them. */
	synchronize_rcu();
}
module_exit(neptune_exit);

MODULE_DESCRIPTION("DRM driver for virtio-gpu guests, with the Neptune ioctls");
MODULE_LICENSE("GPL");
MODULE_VERSION(NEPTUNE_VERSION);
