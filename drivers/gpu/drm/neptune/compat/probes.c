// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each section compiles only against a kernel that has the interface it names.
 * Distributions backport interfaces, so version numbers would not tell.
 */
#include <linux/build_bug.h>
#include <linux/stddef.h>
#include <linux/types.h>
#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 12, 0)
#error "neptune needs Linux 6.12 or later"
#endif

#define HAS_FUNCTION(name)	static_assert(sizeof(typeof(name) *))
#define HAS_TYPE(expr, type)	static_assert(__same_type(expr, type))
#define HAS_MEMBER(type, member) static_assert(sizeof_field(type, member))

#ifdef PROBE_HRTIMER_SETUP
#include <linux/hrtimer.h>
HAS_FUNCTION(hrtimer_setup);
#endif

#ifdef PROBE_KVFREE_ATOMIC
#include <linux/slab.h>
HAS_FUNCTION(kvfree_atomic);
#endif

#ifdef PROBE_VIRTIO_SHUTDOWN
#include <linux/virtio.h>
HAS_MEMBER(struct virtio_driver, shutdown);
#endif

/* No header tells whether the kernel's own virtio_gpu refuses to hibernate with 3D. */
#ifdef PROBE_VIRTGPU_S4_REFUSAL
static_assert(LINUX_VERSION_CODE >= KERNEL_VERSION(7, 3, 0));
#endif

#ifdef PROBE_DEV_ALLOC
#include <drm/drm_drv.h>
HAS_FUNCTION(__drm_dev_alloc);
#endif

#ifdef PROBE_FENCE_INIT64
#include <linux/dma-fence.h>
HAS_FUNCTION(dma_fence_init64);
#endif

/* Came with the change that makes a signalled fence forget its ops. */
#ifdef PROBE_FENCE_INLINE_LOCK
#include <linux/dma-fence.h>
HAS_MEMBER(struct dma_fence, inline_lock);
#endif

#ifdef PROBE_PFN_T
#include <linux/mm.h>
#include <linux/pfn_t.h>
HAS_TYPE(vmf_insert_pfn_pmd, vm_fault_t (struct vm_fault *, pfn_t, bool));
#endif

/* Came with the change that makes fbdev leave page->mapping alone. */
#ifdef PROBE_WRPROTECT_RANGE
#include <linux/rmap.h>
HAS_FUNCTION(mapping_wrprotect_range);
#endif

#ifdef PROBE_DRIVER_DATE
#include <drm/drm_drv.h>
HAS_MEMBER(struct drm_driver, date);
#endif

#ifdef PROBE_WEDGE_TASK_INFO
#include <drm/drm_drv.h>
static_assert(sizeof(drm_dev_wedged_event(NULL, 0, NULL)));
#endif

#ifdef PROBE_TIMEOUT_HEADER
#include <drm/drm_timeout.h>
#endif

#ifdef PROBE_CLIENTS_DIR
#include <drm/clients/drm_client_setup.h>
#endif

#ifdef PROBE_ATOMIC_COMMIT
#include <drm/drm_atomic.h>
HAS_MEMBER(struct drm_atomic_commit, dev);
#endif

#ifdef PROBE_ASYNC_CHECK_FLIP
#include <drm/drm_modeset_helper_vtables.h>
static_assert(sizeof(((struct drm_plane_helper_funcs *)0)->atomic_async_check(NULL, NULL, true)));
#endif

#ifdef PROBE_FB_CREATE_INFO
#include <drm/drm_crtc.h>
static_assert(sizeof(((struct drm_mode_config_funcs *)0)->fb_create(NULL, NULL, NULL, NULL)));
#endif

#ifdef PROBE_ASYNC_FORMATS
#include <drm/drm_plane.h>
HAS_MEMBER(struct drm_plane_funcs, format_mod_supported_async);
#endif

#ifdef PROBE_PANIC_PAGES
#include <drm/drm_panic.h>
HAS_MEMBER(struct drm_scanout_buffer, pages);
#endif
