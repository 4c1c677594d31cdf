/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_PAGES_H
#define NEPTUNE_PAGES_H

#include <linux/scatterlist.h>

struct iosys_map;
struct neptune_device;

/* The longest list of pages that QEMU takes for a resource. */
#define NEPTUNE_MAX_PAGE_RUNS	16384

/**
 * struct neptune_pages - Zeroed guest memory that is ready for the host
 * @sgt: Its runs, with their DMA addresses if the host takes those.
 * @array: Its pages, one by one.
 */
struct neptune_pages {
	struct sg_table sgt;
	struct page *array[];
};

struct neptune_pages *neptune_pages_alloc(struct neptune_device *ndev, size_t size);
void neptune_pages_free(struct neptune_device *ndev, struct neptune_pages *pages);
void neptune_pages_sync(struct neptune_device *ndev, struct neptune_pages *pages, bool to_host);
pgprot_t neptune_pages_prot(struct neptune_device *ndev, pgprot_t prot);
int neptune_pages_vmap(struct neptune_device *ndev, struct neptune_pages *pages, size_t size,
		       struct iosys_map *map);

#endif
