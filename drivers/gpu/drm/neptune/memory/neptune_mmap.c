// SPDX-License-Identifier: GPL-2.0-only
/*
 * CPU mappings of buffers. They are filled on demand, so that the window can
 * take a host blob's addresses away. The shmem helpers' fault handler would do
 * for guest pages, but it ignores the offset of a partial mapping.
 */

#include <linux/dma-buf.h>
#include <linux/mm.h>

#include <drm/drm_prime.h>

#include "compat/neptune_compat.h"
#include "core/neptune_device.h"
#include "core/neptune_log.h"
#include "memory/neptune_bo.h"
#include "memory/neptune_capture.h"
#include "memory/neptune_mmap.h"
#include "memory/neptune_pages.h"

/* Pages mapped per fault: buffers are mostly used from end to end. */
#define MMAP_FAULT_AROUND	16

static struct neptune_bo *neptune_vma_bo(struct vm_area_struct *vma)
{
	return to_neptune_bo(vma->vm_private_data);
}

/* The page of the buffer that an address of the mapping shows. */
static pgoff_t neptune_vma_index(struct vm_area_struct *vma, unsigned long address)
{
	struct drm_gem_object *obj = vma->vm_private_data;

	return vma->vm_pgoff - drm_vma_node_start(&obj->vma_node) +
	       ((address - vma->vm_start) >> PAGE_SHIFT);
}

static pgprot_t neptune_iomem_prot(const struct neptune_iomem *iomem, pgprot_t prot)
{
	switch (iomem->caching) {
	case VIRTIO_GPU_MAP_CACHE_WC:
		return pgprot_writecombine(prot);
	case VIRTIO_GPU_MAP_CACHE_UNCACHED:
		return pgprot_noncached(prot);
	default:
		return prot;
	}
}

static bool neptune_vma_is_private(struct vm_area_struct *vma)
{
	return !(vma->vm_flags & VM_MAYSHARE);
}

/* A private mapping gets a read-only entry, and the core copies the page at a write. */
static vm_fault_t neptune_insert_pfn(struct vm_area_struct *vma, unsigned long address,
				     unsigned long pfn, pgprot_t prot)
{
	if (neptune_vma_is_private(vma))
		return vmf_insert_mixed(vma, address, neptune_pfn(pfn));

	return vmf_insert_pfn_prot(vma, address, pfn, prot);
}

/* Maps from @iomem, or else from @pages. */
static vm_fault_t neptune_insert_pages(struct vm_fault *vmf, const struct neptune_iomem *iomem,
				       struct page **pages)
{
	struct vm_area_struct *vma = vmf->vma;
	pgoff_t index = neptune_vma_index(vma, vmf->address);
	struct neptune_bo *bo = neptune_vma_bo(vma);
	pgprot_t prot = vma->vm_page_prot;
	unsigned long i, count;

	/* On arm64 the mapping's protection does not keep this. */
	if (iomem)
		prot = pgprot_decrypted(prot);
	else if (bo->pages)
		prot = neptune_pages_prot(bo->res.ndev, prot);

	/* Stay within this page table: the next may be a huge entry. */
	count = (pmd_addr_end(vmf->address, vma->vm_end) - vmf->address) >> PAGE_SHIFT;
	count = min_t(unsigned long, count, MMAP_FAULT_AROUND);

	for (i = 0; i < count; i++, index++) {
		unsigned long pfn = iomem ? PHYS_PFN(iomem->address) + index :
					    page_to_pfn(pages[index]);
		vm_fault_t ret = neptune_insert_pfn(vma, vmf->address + i * PAGE_SIZE, pfn, prot);

		if (ret & VM_FAULT_ERROR)
			return i ? VM_FAULT_NOPAGE : ret;
	}

	return VM_FAULT_NOPAGE;
}

static vm_fault_t neptune_guest_fault(struct vm_fault *vmf)
{
	return neptune_insert_pages(vmf, NULL, neptune_vma_bo(vmf->vma)->shmem.pages);
}

static const struct vm_operations_struct neptune_guest_vm_ops = {
	.open = drm_gem_vm_open,
	.close = drm_gem_vm_close,
	.fault = neptune_guest_fault,
};

static vm_fault_t neptune_capture_fault(struct vm_fault *vmf)
{
	struct neptune_bo *bo = neptune_vma_bo(vmf->vma);

	guard(mutex)(&bo->wobj.lock);

	return neptune_insert_pages(vmf, NULL,
				    bo->capture.shown ? bo->capture.copy->array : bo->shmem.pages);
}

static vm_fault_t neptune_capture_write_fault(struct vm_fault *vmf)
{
	struct neptune_bo *bo = neptune_vma_bo(vmf->vma);
	struct page *own = bo->shmem.pages[neptune_vma_index(vmf->vma, vmf->address)];

	neptune_capture_cancel(bo);

	/* An entry that points at the copy must not become writable. */
	return pte_pfn(vmf->orig_pte) == page_to_pfn(own) ? 0 : VM_FAULT_NOPAGE;
}

/* Having pfn_mkwrite makes new entries read-only. */
static const struct vm_operations_struct neptune_capture_vm_ops = {
	.open = drm_gem_vm_open,
	.close = drm_gem_vm_close,
	.fault = neptune_capture_fault,
	.pfn_mkwrite = neptune_capture_write_fault,
};

/* A program that touches a lost blob lives on, to learn of the loss from its next ioctl. */
static vm_fault_t neptune_insert_scratch(struct vm_fault *vmf)
{
	struct neptune_bo *bo = neptune_vma_bo(vmf->vma);

	if (!READ_ONCE(bo->scratch_page)) {
		struct page *page = alloc_page(GFP_KERNEL_ACCOUNT | __GFP_ZERO);

		if (!page)
			return VM_FAULT_OOM;
		if (cmpxchg(&bo->scratch_page, NULL, page))
			__free_page(page);
	}

	return neptune_insert_pfn(vmf->vma, vmf->address, page_to_pfn(bo->scratch_page),
				  vm_get_page_prot(vmf->vma->vm_flags));
}

/*
 * On x86, vmf_insert_pfn() and its kin look each entry's memory type up under two global
 * locks. Reserving a type takes a kernel mapping, whose end flushes every CPU's TLB. That
 * costs as much as the host does, so a blob's entries are set directly, as i915 sets its own.
 */
#define MMAP_SETS_ENTRIES	IS_ENABLED(CONFIG_X86_PAT)

struct neptune_fill {
	struct vm_area_struct *vma;
	unsigned long first_pfn;
};

static int neptune_fill_pte(pte_t *pte, unsigned long address, void *data)
{
	struct neptune_fill *fill = data;
	unsigned long pfn = fill->first_pfn + neptune_vma_index(fill->vma, address);
	pgprot_t prot = fill->vma->vm_page_prot;

	if (MMAP_SETS_ENTRIES && pte_none(ptep_get(pte)))
		set_pte_at(fill->vma->vm_mm, address, pte, pte_mkspecial(pfn_pte(pfn, prot)));

	return 0;
}

/* Fills the mapping's part of the page table that the fault is in. */
static vm_fault_t neptune_fill_table(struct vm_fault *vmf, const struct neptune_iomem *iomem)
{
	struct vm_area_struct *vma = vmf->vma;
	unsigned long start = max(vma->vm_start, ALIGN_DOWN(vmf->address, PMD_SIZE));
	struct neptune_fill fill = {
		.vma = vma,
		.first_pfn = PHYS_PFN(iomem->address),
	};

	/* Another thread's fault may have got the blob's lock first. */
	if (pmd_leaf(pmdp_get(vmf->pmd)))
		return VM_FAULT_NOPAGE;

	if (apply_to_page_range(vma->vm_mm, start, pmd_addr_end(start, vma->vm_end) - start,
				neptune_fill_pte, &fill))
		return VM_FAULT_OOM;

	return VM_FAULT_NOPAGE;
}

static vm_fault_t neptune_host_fault(struct vm_fault *vmf)
{
	struct neptune_bo *bo = neptune_vma_bo(vmf->vma);
	struct neptune_iomem iomem;
	vm_fault_t fault;
	int ret;

	ret = neptune_window_map_and_lock(&bo->wobj, &iomem);
	if (ret && neptune_resource_error(&bo->res))
		return neptune_insert_scratch(vmf);
	if (ret)
		return VM_FAULT_SIGBUS;

	if (MMAP_SETS_ENTRIES)
		fault = neptune_fill_table(vmf, &iomem);
	else
		fault = neptune_insert_pages(vmf, &iomem, NULL);
	neptune_window_unlock(&bo->wobj);

	return fault;
}

#ifdef CONFIG_ARCH_SUPPORTS_PMD_PFNMAP
static vm_fault_t neptune_insert_huge(struct vm_fault *vmf, unsigned long pfn)
{
	struct vm_area_struct *vma = vmf->vma;
	bool write = vmf->flags & FAULT_FLAG_WRITE;
	pmd_t entry;

	if (!MMAP_SETS_ENTRIES)
		return vmf_insert_pfn_pmd(vmf, neptune_pfn(pfn), write);

	guard(spinlock)(pmd_lockptr(vma->vm_mm, vmf->pmd));

	/* The core deals with a page table, and clears an entry that is write-protected. */
	if (!pmd_none(pmdp_get(vmf->pmd)))
		return VM_FAULT_FALLBACK;

	entry = pmd_mkspecial(pmd_mkhuge(pfn_pmd(pfn, vma->vm_page_prot)));
	if (write)
		entry = pmd_mkdirty(pmd_mkwrite_novma(entry));
	set_pmd_at(vma->vm_mm, vmf->address & PMD_MASK, vmf->pmd, entry);

	return VM_FAULT_NOPAGE;
}

static vm_fault_t neptune_host_huge_fault(struct vm_fault *vmf, unsigned int order)
{
	unsigned long start = ALIGN_DOWN(vmf->address, PMD_SIZE);
	struct vm_area_struct *vma = vmf->vma;
	struct neptune_bo *bo = neptune_vma_bo(vma);
	vm_fault_t fault = VM_FAULT_FALLBACK;
	struct neptune_iomem iomem;
	unsigned long pfn;

	if (order != PMD_ORDER || start < vma->vm_start || start + PMD_SIZE > vma->vm_end)
		return VM_FAULT_FALLBACK;
	if (neptune_vma_is_private(vma) || neptune_window_map_and_lock(&bo->wobj, &iomem))
		return VM_FAULT_FALLBACK;

	pfn = PHYS_PFN(iomem.address) + neptune_vma_index(vma, start);
	if (IS_ALIGNED(pfn, 1UL << order))
		fault = neptune_insert_huge(vmf, pfn);

	neptune_window_unlock(&bo->wobj);

	return fault;
}
#endif

static const struct vm_operations_struct neptune_host_vm_ops = {
	.open = drm_gem_vm_open,
	.close = drm_gem_vm_close,
	.fault = neptune_host_fault,
#ifdef CONFIG_ARCH_SUPPORTS_PMD_PFNMAP
	.huge_fault = neptune_host_huge_fault,
#endif
};

static int neptune_mmap_check(struct drm_gem_object *obj, struct vm_area_struct *vma)
{
	pgoff_t first = vma->vm_pgoff - drm_vma_node_start(&obj->vma_node);
	pgoff_t pages = obj->size >> PAGE_SHIFT;

	if (!(to_neptune_bo(obj)->flags & DRM_NEPTUNE_BO_MAPPABLE))
		return neptune_refuse(obj->dev, EINVAL, "the buffer is not mappable\n");
	if (first > pages || vma_pages(vma) > pages - first)
		return neptune_refuse(obj->dev, EINVAL, "the mapping leaves the buffer\n");

	return 0;
}

static void neptune_mmap_setup(struct vm_area_struct *vma, const struct vm_operations_struct *ops)
{
	vm_flags_set(vma, neptune_vma_is_private(vma) ? VM_MIXEDMAP : VM_PFNMAP);
	vm_flags_set(vma, VM_DONTEXPAND | VM_DONTDUMP);
	vma->vm_page_prot = vm_get_page_prot(vma->vm_flags);
	vma->vm_ops = ops;
}

int neptune_mmap_guest(struct drm_gem_object *obj, struct vm_area_struct *vma)
{
	struct neptune_resource *res = &to_neptune_bo(obj)->res;
	int ret;

	/* As for any shmem GEM object. */
	if (neptune_vma_is_private(vma))
		return neptune_refuse(obj->dev, EINVAL, "guest pages need MAP_SHARED\n");

	ret = neptune_mmap_check(obj, vma);
	if (ret)
		return ret;

	/*
	 * A command in a shared ring may name a blob as soon as it is mapped. If
	 * the host refused it, the pages are there all the same.
	 */
	if (res->desc.kind == NEPTUNE_RESOURCE_BLOB && res->ndev->host.has_3d &&
	    neptune_resource_wait(res) == -ERESTARTSYS)
		return -ERESTARTSYS;

	neptune_mmap_setup(vma, &neptune_guest_vm_ops);

	return 0;
}

int neptune_mmap_dmabuf(struct dma_buf *dmabuf, struct vm_area_struct *vma)
{
	int ret = drm_gem_dmabuf_mmap(dmabuf, vma);

	if (!ret && neptune_capture_applies(to_neptune_bo(dmabuf->priv)))
		vma->vm_ops = &neptune_capture_vm_ops;

	return ret;
}

/*
 * One instruction can touch two blobs. If those do not fit the window together,
 * each fault evicts the other, and the instruction never completes.
 */
static int neptune_mmap_check_room(struct neptune_bo *bo, struct vm_area_struct *vma)
{
	u64 room = neptune_window_room_beside(&bo->wobj);
	struct vm_area_struct *other;
	struct vma_iterator iter;

	if (room == U64_MAX)
		return 0;

	vma_iter_init(&iter, vma->vm_mm, 0);
	for_each_vma(iter, other) {
		struct neptune_bo *rival;

		/* A mapping that this one replaces is still in the tree. */
		if (other->vm_ops != &neptune_host_vm_ops ||
		    (other->vm_start >= vma->vm_start && other->vm_end <= vma->vm_end))
			continue;

		rival = neptune_vma_bo(other);
		if (rival != bo && rival->res.ndev == bo->res.ndev &&
		    !neptune_resource_error(&rival->res) && neptune_bo_gem(rival)->size > room)
			return neptune_refuse(&bo->res.ndev->drm, ENOSPC,
					      "the blob does not fit the window beside resource %u\n",
					      rival->res.id);
	}

	return 0;
}

int neptune_mmap_host(struct drm_gem_object *obj, struct vm_area_struct *vma)
{
	struct neptune_bo *bo = to_neptune_bo(obj);
	struct neptune_iomem iomem;
	int ret;

	ret = neptune_mmap_check(obj, vma);
	if (ret)
		return ret;

	ret = neptune_mmap_check_room(bo, vma);
	if (ret)
		return ret;

	/* The host answers the MAP after the create, so it has the blob on return. */
	ret = neptune_window_map_and_lock(&bo->wobj, &iomem);
	if (ret)
		return neptune_refuse(obj->dev, -ret, "the blob cannot be put in the window\n");
	neptune_window_unlock(&bo->wobj);

	vm_flags_set(vma, VM_IO);
	neptune_mmap_setup(vma, &neptune_host_vm_ops);
	/* mprotect() makes the entries anew from this. */
	vma->vm_page_prot = neptune_iomem_prot(&iomem, pgprot_decrypted(vma->vm_page_prot));
	/* fork() reads a huge entry before it locks it, and could copy one that is evicted. */
	if (!neptune_vma_is_private(vma))
		vm_flags_set(vma, VM_HUGEPAGE | VM_WIPEONFORK);

	return 0;
}

#ifdef CONFIG_TRANSPARENT_HUGEPAGE
/* Aligns large mappings for huge entries. The offset is a name, and plays no part. */
unsigned long neptune_get_unmapped_area(struct file *file, unsigned long address,
					unsigned long length, unsigned long pgoff,
					unsigned long flags)
{
	return thp_get_unmapped_area(file, address, length, 0, flags);
}
#endif
