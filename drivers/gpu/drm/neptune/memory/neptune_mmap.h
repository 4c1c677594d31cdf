/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_MMAP_H
#define NEPTUNE_MMAP_H

struct dma_buf;
struct drm_gem_object;
struct file;
struct vm_area_struct;

int neptune_mmap_guest(struct drm_gem_object *obj, struct vm_area_struct *vma);
int neptune_mmap_dmabuf(struct dma_buf *dmabuf, struct vm_area_struct *vma);
int neptune_mmap_host(struct drm_gem_object *obj, struct vm_area_struct *vma);

#ifdef CONFIG_TRANSPARENT_HUGEPAGE
unsigned long neptune_get_unmapped_area(struct file *file, unsigned long address,
					unsigned long length, unsigned long pgoff,
					unsigned long flags);
#else
#define neptune_get_unmapped_area	NULL
#endif

#endif
