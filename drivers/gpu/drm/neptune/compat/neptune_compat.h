/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Every difference between the supported kernels, which probes.c finds. What an
 * older kernel lacks is supplied under its mainline name.
 */
#ifndef NEPTUNE_COMPAT_H
#define NEPTUNE_COMPAT_H

#include <linux/dma-fence.h>
#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/virtio_gpu.h>

#include <drm/drm_atomic.h>
#include <drm/drm_drv.h>
#include <drm/drm_fbdev_shmem.h>
#include <drm/drm_fbdev_ttm.h>
#include <drm/drm_file.h>
#include <drm/drm_fourcc.h>
#include <drm/drm_gem_shmem_helper.h>
#include <drm/drm_panic.h>
#include <drm/virtgpu_drm.h>

#include "neptune_probes.h"

#ifdef NEPTUNE_HAS_TIMEOUT_HEADER
#include <drm/drm_timeout.h>
#else
#include <drm/drm_utils.h>
#endif

#ifndef VIRTIO_GPU_F_BLOB_ALIGNMENT
#define VIRTIO_GPU_F_BLOB_ALIGNMENT	5
#endif

#ifndef VIRTGPU_PARAM_BLOB_ALIGNMENT
#define VIRTGPU_PARAM_BLOB_ALIGNMENT	9
#endif

#ifdef DRM_VIRTGPU_BLOB_FLAG_HINT_DEFER_MAPPING
#define neptune_blob_hints_defer_mapping(args) \
	((args)->blob_hints & DRM_VIRTGPU_BLOB_FLAG_HINT_DEFER_MAPPING)
#else
/* The ioctl has grown by these. The DRM core zeroes them for a caller that lacks them. */
struct neptune_create_blob_with_hints {
	struct drm_virtgpu_resource_create_blob base;
	__u32 blob_hints;
	__u32 pad2;
};

#undef DRM_IOCTL_VIRTGPU_RESOURCE_CREATE_BLOB
#define DRM_IOCTL_VIRTGPU_RESOURCE_CREATE_BLOB \
	DRM_IOWR(DRM_COMMAND_BASE + DRM_VIRTGPU_RESOURCE_CREATE_BLOB, \
		 struct neptune_create_blob_with_hints)

#define neptune_blob_hints_defer_mapping(args) \
	(container_of(args, struct neptune_create_blob_with_hints, base)->blob_hints & BIT(0))
#endif

#ifndef VIRTIO_GPU_CAPSET_GFXSTREAM_VULKAN
#define VIRTIO_GPU_CAPSET_GFXSTREAM_VULKAN	3
#endif

#ifndef VIRTIO_GPU_CAPSET_VENUS
#define VIRTIO_GPU_CAPSET_VENUS		4
#endif

#ifndef VIRTIO_GPU_CAPSET_CROSS_DOMAIN
#define VIRTIO_GPU_CAPSET_CROSS_DOMAIN	5
#endif

#ifndef DRM_FORMAT_MOD_VENDOR_APPLE
#define DRM_FORMAT_MOD_VENDOR_APPLE			0x0c
#define DRM_FORMAT_MOD_APPLE_GPU_TILED			fourcc_mod_code(APPLE, 1)
#define DRM_FORMAT_MOD_APPLE_GPU_TILED_COMPRESSED	fourcc_mod_code(APPLE, 2)
#endif

#ifdef DRM_FORMAT_S010
#define NEPTUNE_FORMATS_S010(F) \
	F(S010), F(S210), F(S410), F(S012), F(S212), F(S412), F(S016), F(S216), F(S416),
#else
#define NEPTUNE_FORMATS_S010(F)
#endif

#ifdef DRM_FORMAT_RGB161616
#define NEPTUNE_FORMATS_RGB48(F)	F(RGB161616), F(BGR161616),
#else
#define NEPTUNE_FORMATS_RGB48(F)
#endif

#ifdef DRM_FORMAT_T430
#define NEPTUNE_FORMATS_T430(F)		F(Y8), F(XVUY2101010), F(XYYY2101010), F(P230), F(T430),
#else
#define NEPTUNE_FORMATS_T430(F)
#endif

/* The formats that this kernel's drm_format_info() has beyond those of Linux 6.12. */
#define NEPTUNE_NEWER_FORMATS(F) \
	NEPTUNE_FORMATS_S010(F) NEPTUNE_FORMATS_RGB48(F) NEPTUNE_FORMATS_T430(F)

#ifndef NEPTUNE_HAS_KVFREE_ATOMIC
#define kvfree_atomic	neptune_kvfree_atomic
void kvfree_atomic(const void *addr);
#endif

#ifndef NEPTUNE_HAS_DEV_ALLOC
#define __drm_dev_alloc	neptune_drm_dev_alloc
void *__drm_dev_alloc(struct device *parent, const struct drm_driver *driver, size_t size,
		      size_t offset);
#endif

#ifdef NEPTUNE_HAS_VIRTIO_SHUTDOWN
#define NEPTUNE_VIRTIO_SHUTDOWN(fn)	.shutdown = fn,
#else
#define NEPTUNE_VIRTIO_SHUTDOWN(fn)
#endif

#ifdef NEPTUNE_HAS_VIRTGPU_S4_REFUSAL
#define NEPTUNE_VIRTGPU_REFUSES_3D_HIBERNATION	true
#else
#define NEPTUNE_VIRTGPU_REFUSES_3D_HIBERNATION	false
#endif

/* Where blob_alignment is in struct virtio_gpu_config. */
#define NEPTUNE_CONFIG_BLOB_ALIGNMENT	16

#ifndef NEPTUNE_HAS_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

#ifdef NEPTUNE_HAS_FENCE_INIT64
#define NEPTUNE_FENCE_OPS_SEQNO64
#else
#define NEPTUNE_FENCE_OPS_SEQNO64	.use_64bit_seqno = true,
#define dma_fence_init64		dma_fence_init
#endif

#ifdef NEPTUNE_HAS_FENCE_INLINE_LOCK
#define neptune_fence_ops(fence)	rcu_access_pointer((fence)->ops)

/* The core's lock, whose lockdep class does not go away with the module. */
static inline spinlock_t *neptune_fence_lock(spinlock_t *spare)
{
	return NULL;
}

static inline void neptune_fence_detach(struct dma_fence *fence)
{
}

static inline int neptune_compat_init(void)
{
	return 0;
}
#else
#define neptune_fence_ops(fence)	READ_ONCE((fence)->ops)

spinlock_t *neptune_fence_lock(spinlock_t *spare);
void neptune_fence_detach(struct dma_fence *fence);
int neptune_compat_init(void);
#endif

#ifdef NEPTUNE_HAS_PFN_T
#include <linux/pfn_t.h>
#define neptune_pfn(pfn)		pfn_to_pfn_t(pfn)
#else
#define neptune_pfn(pfn)		(pfn)
#endif

#ifndef DRM_WEDGE_RECOVERY_NONE
#define DRM_WEDGE_RECOVERY_NONE		BIT(0)

/* The only method that this driver reports. */
static inline int drm_dev_wedged_event(struct drm_device *dev, unsigned long method, void *info)
{
	return kobject_uevent_env(&dev->primary->kdev->kobj, KOBJ_CHANGE,
				  (char *[]){ "WEDGED=none", NULL });
}
#elif !defined(NEPTUNE_HAS_WEDGE_TASK_INFO)
#define drm_dev_wedged_event(dev, method, ...)	drm_dev_wedged_event(dev, method)
#endif

#ifdef NEPTUNE_HAS_DRIVER_DATE
#define NEPTUNE_DRIVER_DATE		.date = "0",
#else
#define NEPTUNE_DRIVER_DATE
#endif

/*
 * Before Linux 6.15, mapping /dev/fb0 overwrites page->mapping, and freeing such
 * a shmem page then spins for ever. The TTM flavour maps a shadow buffer instead.
 */
#if defined(NEPTUNE_HAS_WRPROTECT_RANGE) || !IS_REACHABLE(CONFIG_DRM_TTM_HELPER)
#define NEPTUNE_FBDEV_OPS		DRM_FBDEV_SHMEM_DRIVER_OPS
#define neptune_fbdev_flavour_setup	drm_fbdev_shmem_setup
#else
#define NEPTUNE_FBDEV_OPS		DRM_FBDEV_TTM_DRIVER_OPS
#define neptune_fbdev_flavour_setup	drm_fbdev_ttm_setup
#endif

#if defined(NEPTUNE_HAS_WRPROTECT_RANGE) || IS_REACHABLE(CONFIG_DRM_TTM_HELPER)
static inline void neptune_fbdev_restore_pages(struct drm_gem_shmem_object *shmem)
{
}
#else
void neptune_fbdev_restore_pages(struct drm_gem_shmem_object *shmem);
#endif

#ifndef DRM_FBDEV_SHMEM_DRIVER_OPS
#define NEPTUNE_DRIVER_FBDEV
#define neptune_fbdev_setup(drm)	neptune_fbdev_flavour_setup(drm, 32)
#else
#ifdef NEPTUNE_HAS_CLIENTS_DIR
#include <drm/clients/drm_client_setup.h>
#else
#include <drm/drm_client_setup.h>
#endif
#define NEPTUNE_DRIVER_FBDEV		NEPTUNE_FBDEV_OPS,
#define neptune_fbdev_setup(drm)	drm_client_setup(drm, NULL)
#endif

#ifdef NEPTUNE_HAS_ATOMIC_COMMIT
#define neptune_commit			drm_atomic_commit
#define neptune_commit_get		drm_atomic_commit_get
#define neptune_commit_put		drm_atomic_commit_put
#else
#define neptune_commit			drm_atomic_state
#define neptune_commit_get		drm_atomic_state_get
#define neptune_commit_put		drm_atomic_state_put
#endif

#ifdef NEPTUNE_HAS_ASYNC_CHECK_FLIP
#define NEPTUNE_ASYNC_CHECK_ARGS	struct neptune_commit *commit, bool flip
#define NEPTUNE_ASYNC_CHECK_IS_FLIP	flip
#else
#define NEPTUNE_ASYNC_CHECK_ARGS	struct neptune_commit *commit
#define NEPTUNE_ASYNC_CHECK_IS_FLIP	false
#endif

#ifdef NEPTUNE_HAS_FB_CREATE_INFO
#define NEPTUNE_FB_CREATE_ARGS		const struct drm_format_info *info, \
					const struct drm_mode_fb_cmd2 *cmd
#define neptune_fb_fill(drm, fb)	drm_helper_mode_fill_fb_struct(drm, fb, info, cmd)
#define NEPTUNE_FORMAT_INFO_ARGS	u32 format, u64 modifier
#define NEPTUNE_FORMAT_INFO_PAIR	format, modifier
#else
#define NEPTUNE_FB_CREATE_ARGS		const struct drm_mode_fb_cmd2 *cmd
#define neptune_fb_fill(drm, fb)	drm_helper_mode_fill_fb_struct(drm, fb, cmd)
#define NEPTUNE_FORMAT_INFO_ARGS	const struct drm_mode_fb_cmd2 *cmd
#define NEPTUNE_FORMAT_INFO_PAIR	cmd->pixel_format, cmd->modifier[0]
#endif

#ifdef NEPTUNE_HAS_ASYNC_FORMATS
#define NEPTUNE_PLANE_ASYNC_FORMATS(fn)	.format_mod_supported_async = fn,
#else
#define NEPTUNE_PLANE_ASYNC_FORMATS(fn)
#endif

static inline int neptune_panic_use_pages(struct drm_scanout_buffer *sb, struct page **pages)
{
#ifdef NEPTUNE_HAS_PANIC_PAGES
	sb->pages = pages;
	return 0;
#else
	return -ENODEV;
#endif
}

#endif
