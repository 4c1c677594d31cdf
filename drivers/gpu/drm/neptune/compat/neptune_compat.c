// SPDX-License-Identifier: GPL-2.0-only
/* The backports that are too large to be inline. */

#include "compat/neptune_compat.h"

#ifndef NEPTUNE_HAS_KVFREE_ATOMIC
/* vfree_atomic() is not exported. The memory is dead, so its start can be the RCU head. */
void kvfree_atomic(const void *addr)
{
	struct {
		struct rcu_head rcu;
	} *memory = (void *)addr;

	if (is_vmalloc_addr(addr))
		kvfree_rcu(memory, rcu);
	else
		kfree(addr);
}
#endif

#ifndef NEPTUNE_HAS_DEV_ALLOC
/* The only allocator that is exported is managed, so its devres entry is undone at once. */
void *__drm_dev_alloc(struct device *parent, const struct drm_driver *driver, size_t size,
		      size_t offset)
{
	void *container, *group = devres_open_group(parent, NULL, GFP_KERNEL);

	if (!group)
		return ERR_PTR(-ENOMEM);

	container = __devm_drm_dev_alloc(parent, driver, size, offset);
	if (!IS_ERR(container))
		drm_dev_get(container + offset);
	devres_release_group(parent, group);

	return container;
}
#endif

#if !defined(NEPTUNE_HAS_WRPROTECT_RANGE) && !IS_REACHABLE(CONFIG_DRM_TTM_HELPER)
/* Undoes what mapping /dev/fb0 did to a buffer's pages, which must still be pinned. */
void neptune_fbdev_restore_pages(struct drm_gem_shmem_object *shmem)
{
	struct address_space *mapping = shmem->base.filp->f_mapping;
	pgoff_t i;

	for (i = 0; i < shmem->base.size >> PAGE_SHIFT; i++)
		page_folio(shmem->pages[i])->mapping = mapping;
}
#endif

#ifndef NEPTUNE_HAS_FENCE_INLINE_LOCK
/* Fetched once: dma_fence_get_stub() takes a lock that interrupts must not. */
static struct dma_fence *neptune_stub_fence __ro_after_init;

/* Fences outlive the module, and so must the lockdep class of their locks. Never freed. */
static struct {
	struct lock_class_key key;
	char name[sizeof("neptune_fence")];
} *neptune_fence_class __ro_after_init;

int __init neptune_compat_init(void)
{
	/* The stub is static, so it needs no reference. */
	neptune_stub_fence = dma_fence_get_stub();
	dma_fence_put(neptune_stub_fence);

	if (!IS_ENABLED(CONFIG_LOCKDEP))
		return 0;

	neptune_fence_class = kzalloc(sizeof(*neptune_fence_class), GFP_KERNEL);
	if (!neptune_fence_class)
		return -ENOMEM;

	strscpy(neptune_fence_class->name, "neptune_fence");
	lockdep_register_key(&neptune_fence_class->key);

	return 0;
}

spinlock_t *neptune_fence_lock(spinlock_t *spare)
{
	spin_lock_init(spare);
	lockdep_set_class_and_name(spare, &neptune_fence_class->key, neptune_fence_class->name);

	return spare;
}

/* A signalled fence can outlive the module, so it must not point into it. */
void neptune_fence_detach(struct dma_fence *fence)
{
	WRITE_ONCE(fence->ops, neptune_stub_fence->ops);
}
#endif
