// SPDX-License-Identifier: GPL-2.0-only
/*
 * Guest memory for the cases that shmem does not serve. shmem takes single pages,
 * of which a large buffer has more than the host can be told of. And where all DMA
 * bounces, as in a confidential guest, the host would see only a copy of them,
 * although command streams read and write guest memory in place.
 */

#include <linux/dma-mapping.h>
#include <linux/iosys-map.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "core/neptune_device.h"
#include "memory/neptune_pages.h"

#define PAGES_GFP	(GFP_KERNEL_ACCOUNT | __GFP_NOWARN)

/* Short runs are worth compacting memory for. None is worth the OOM killer. */
static bool neptune_run_alloc(struct neptune_device *ndev, struct scatterlist *sg,
			      unsigned int order)
{
	gfp_t effort = order > PAGE_ALLOC_COSTLY_ORDER ? __GFP_NORETRY : __GFP_RETRY_MAYFAIL;
	size_t size = PAGE_SIZE << order;
	struct page *page;

	if (ndev->bounces)
		page = dma_alloc_pages(ndev->drm.dev, size, &sg_dma_address(sg), DMA_BIDIRECTIONAL,
				       PAGES_GFP | effort);
	else
		page = alloc_pages(PAGES_GFP | effort | __GFP_HIGHMEM | __GFP_ZERO, order);
	if (!page)
		return false;

	sg_set_page(sg, page, size, 0);
	sg_dma_len(sg) = size;

	return true;
}

static void neptune_pages_release(struct neptune_device *ndev, struct neptune_pages *pages)
{
	struct scatterlist *sg;
	unsigned int i;

	for_each_sgtable_sg(&pages->sgt, sg, i) {
		if (ndev->bounces)
			dma_free_pages(ndev->drm.dev, sg->length, sg_page(sg), sg_dma_address(sg),
				       DMA_BIDIRECTIONAL);
		else
			__free_pages(sg_page(sg), get_order(sg->length));
		cond_resched();
	}

	kvfree(pages->sgt.sgl);
	kvfree(pages);
}

static bool neptune_pages_need_mapping(struct neptune_device *ndev)
{
	return ndev->uses_dma_api && !ndev->bounces;
}

static bool neptune_pages_fill(struct neptune_device *ndev, struct neptune_pages *pages,
			       unsigned long count)
{
	unsigned long longest = dma_get_max_seg_size(ndev->drm.dev) >> PAGE_SHIFT;
	unsigned int order = ilog2(clamp(longest, 1UL, 1UL << MAX_PAGE_ORDER));
	struct sg_table *sgt = &pages->sgt;
	unsigned long i, done = 0;
	struct scatterlist *used;

	sg_init_table(sgt->sgl, count);
	while (done < count) {
		struct scatterlist *sg = &sgt->sgl[sgt->orig_nents];

		order = min_t(unsigned int, order, ilog2(count - done));
		while (fatal_signal_pending(current) || !neptune_run_alloc(ndev, sg, order))
			if (!order--)
				return false;

		sgt->orig_nents++;
		for (i = 0; i < 1UL << order; i++)
			pages->array[done++] = pfn_to_page(page_to_pfn(sg_page(sg)) + i);
		cond_resched();
	}

	sgt->nents = sgt->orig_nents;
	sg_mark_end(&sgt->sgl[sgt->nents - 1]);

	/* The table was made for single pages. */
	used = kvmemdup(sgt->sgl, sgt->nents * sizeof(*used), PAGES_GFP);
	if (!used)
		return false;

	kvfree(sgt->sgl);
	sgt->sgl = used;

	return true;
}

/* Returns @size bytes, which are whole pages, in the longest runs that can be had; or NULL. */
struct neptune_pages *neptune_pages_alloc(struct neptune_device *ndev, size_t size)
{
	unsigned long count = size >> PAGE_SHIFT;
	struct neptune_pages *pages = kvzalloc(struct_size(pages, array, count), PAGES_GFP);

	if (!pages)
		return NULL;

	pages->sgt.sgl = kvmalloc_array(count, sizeof(*pages->sgt.sgl), PAGES_GFP);
	if (!pages->sgt.sgl || !neptune_pages_fill(ndev, pages, count))
		goto err_release;
	if (neptune_pages_need_mapping(ndev) &&
	    dma_map_sgtable(ndev->drm.dev, &pages->sgt, DMA_BIDIRECTIONAL, 0))
		goto err_release;

	return pages;

err_release:
	neptune_pages_release(ndev, pages);
	return NULL;
}

void neptune_pages_free(struct neptune_device *ndev, struct neptune_pages *pages)
{
	if (neptune_pages_need_mapping(ndev))
		dma_unmap_sgtable(ndev->drm.dev, &pages->sgt, DMA_BIDIRECTIONAL, 0);
	neptune_pages_release(ndev, pages);
}

void neptune_pages_sync(struct neptune_device *ndev, struct neptune_pages *pages, bool to_host)
{
	if (!neptune_pages_need_mapping(ndev))
		return;

	if (to_host)
		dma_sync_sgtable_for_device(ndev->drm.dev, &pages->sgt, DMA_BIDIRECTIONAL);
	else
		dma_sync_sgtable_for_cpu(ndev->drm.dev, &pages->sgt, DMA_BIDIRECTIONAL);
}

/* How to map such pages: what a confidential guest shares with its host is not encrypted. */
pgprot_t neptune_pages_prot(struct neptune_device *ndev, pgprot_t prot)
{
	return ndev->bounces ? pgprot_decrypted(prot) : prot;
}

/* Returns 0 or -ENOMEM. vunmap() undoes it. */
int neptune_pages_vmap(struct neptune_device *ndev, struct neptune_pages *pages, size_t size,
		       struct iosys_map *map)
{
	iosys_map_set_vaddr(map, vmap(pages->array, size >> PAGE_SHIFT, VM_MAP,
				      neptune_pages_prot(ndev, PAGE_KERNEL)));

	return iosys_map_is_null(map) ? -ENOMEM : 0;
}
