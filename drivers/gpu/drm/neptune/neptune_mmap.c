// SPDX-License-Identifier: GPL-2.0-only
/*
 * CPU mappings of buffers. They are filled on demand, so that the window can
 * take a host blob's addresses away. The shmem helpers' fault handler would do
 * for guest pages, but it ignores the offset of a partial mapping.
 */

#include <linux/mm.h>

#include "neptune_bo.h"
#include "neptune_compat.h"
#include "neptune_device.h"
#include "neptune_mmap.h"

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

static pgprot_t neptune_place_prot(struct vm_area_struct *vma, const struct neptune_place *place)
{
	switch (place ? place->caching : VIRTIO_GPU_MAP_CACHE_CACHED) {
	case VIRTIO_GPU_MAP_CACHE_WC:
		return pgprot_writecombine(vma->vm_page_prot);
	case VIRTIO_GPU_MAP_CACHE_UNCACHED:
		return pgprot_noncached(vma->vm_page_prot);
	default:
		return vma->vm_page_prot;
	}
}

/* Maps from @place, or else from the buffer's own pages. */
static vm_fault_t neptune_insert_pages(struct vm_fault *vmf, const struct neptune_place *place)
{
	struct vm_area_struct *vma = vmf->vma;
	struct page **pages = neptune_vma_bo(vma)->shmem.pages;
	pgprot_t prot = neptune_place_prot(vma, place);
	pgoff_t index = neptune_vma_index(vma, vmf->address);
	unsigned long i, count;

	/* Stay within this page table: the next may be a huge entry. */
	count = (pmd_addr_end(vmf->address, vma->vm_end) - vmf->address) >> PAGE_SHIFT;
	count = min_t(unsigned long, count, MMAP_FAULT_AROUND);

	for (i = 0; i < count; i++, index++) {
		unsigned long pfn = place ? PHYS_PFN(place->address) + index :
					    page_to_pfn(pages[index]);
		vm_fault_t ret = vmf_insert_pfn_prot(vma, vmf->address + i * PAGE_SIZE, pfn, prot);

		if (ret & VM_FAULT_ERROR)
			return i ? VM_FAULT_NOPAGE : ret;
	}

	return VM_FAULT_NOPAGE;
}

static vm_fault_t neptune_guest_fault(struct vm_fault *vmf)
{
	return neptune_insert_pages(vmf, NULL);
}

static const struct vm_operations_struct neptune_guest_vm_ops = {
	.open = drm_gem_vm_open,
	.close = drm_gem_vm_close,
	.fault = neptune_guest_fault,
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

	return vmf_insert_pfn_prot(vmf->vma, vmf->address, page_to_pfn(bo->scratch_page),
				   vm_get_page_prot(vmf->vma->vm_flags));
}

static vm_fault_t neptune_host_fault(struct vm_fault *vmf)
{
	struct neptune_bo *bo = neptune_vma_bo(vmf->vma);
	struct neptune_place place;
	vm_fault_t fault;
	int ret;

	ret = neptune_window_enter(&bo->tenant, &place);
	if (ret)
		return neptune_resource_error(&bo->res) ? neptune_insert_scratch(vmf) :
							  VM_FAULT_SIGBUS;

	fault = neptune_insert_pages(vmf, &place);
	neptune_window_exit(&bo->tenant);

	return fault;
}

#ifdef CONFIG_ARCH_SUPPORTS_PMD_PFNMAP
static vm_fault_t neptune_host_huge_fault(struct vm_fault *vmf, unsigned int order)
{
	unsigned long start = ALIGN_DOWN(vmf->address, PMD_SIZE);
	struct vm_area_struct *vma = vmf->vma;
	struct neptune_bo *bo = neptune_vma_bo(vma);
	vm_fault_t fault = VM_FAULT_FALLBACK;
	struct neptune_place place;
	unsigned long pfn;

	if (order != PMD_ORDER || start < vma->vm_start || start + PMD_SIZE > vma->vm_end)
		return VM_FAULT_FALLBACK;
	if (neptune_window_enter(&bo->tenant, &place))
		return VM_FAULT_FALLBACK;

	/* A huge entry takes its caching from the mapping, or on x86 from the memory type. */
	pfn = PHYS_PFN(place.address) + neptune_vma_index(vma, start);
	if (IS_ALIGNED(pfn, 1UL << order) &&
	    (IS_ENABLED(CONFIG_X86_PAT) ||
	     pgprot_val(neptune_place_prot(vma, &place)) == pgprot_val(vma->vm_page_prot)))
		fault = vmf_insert_pfn_pmd(vmf, neptune_huge_pfn(pfn),
					   vmf->flags & FAULT_FLAG_WRITE);

	neptune_window_exit(&bo->tenant);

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
		return -EINVAL;
	/* There are no pages to copy on write. */
	if (!(vma->vm_flags & VM_MAYSHARE))
		return -EINVAL;

	return first <= pages && vma_pages(vma) <= pages - first ? 0 : -EINVAL;
}

static void neptune_mmap_setup(struct vm_area_struct *vma, const struct vm_operations_struct *ops)
{
	vm_flags_set(vma, VM_PFNMAP | VM_DONTEXPAND | VM_DONTDUMP);
	vma->vm_page_prot = vm_get_page_prot(vma->vm_flags);
	vma->vm_ops = ops;
}

int neptune_mmap_guest(struct drm_gem_object *obj, struct vm_area_struct *vma)
{
	struct neptune_resource *res = &to_neptune_bo(obj)->res;
	int ret;

	ret = neptune_mmap_check(obj, vma);
	if (ret)
		return ret;

	/*
	 * A command in a shared ring may name a blob as soon as it is mapped. If
	 * the host refused it, the pages are there all the same.
	 */
	if (res->desc.kind == NEPTUNE_RESOURCE_BLOB && res->ndev->has_3d &&
	    neptune_resource_wait(res) == -ERESTARTSYS)
		return -ERESTARTSYS;

	neptune_mmap_setup(vma, &neptune_guest_vm_ops);

	return 0;
}

int neptune_mmap_host(struct drm_gem_object *obj, struct vm_area_struct *vma)
{
	struct neptune_bo *bo = to_neptune_bo(obj);
	struct neptune_place place;
	int ret;

	/* The host answers the MAP after the create, so it has the blob on return. */
	ret = neptune_mmap_check(obj, vma) ?: neptune_window_enter(&bo->tenant, &place);
	if (ret)
		return ret;
	neptune_window_exit(&bo->tenant);

	vm_flags_set(vma, VM_IO | VM_HUGEPAGE);
	neptune_mmap_setup(vma, &neptune_host_vm_ops);
	vma->vm_page_prot = pgprot_decrypted(vma->vm_page_prot);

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
