/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef LAYOUT_LINE_H
#define LAYOUT_LINE_H

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>

#include "neptune_drm.h"

/* A line reads: modifier, fourcc, WxH, bytes, planes, and PITCH@OFFSET for each. */
static inline void print_layout(const struct drm_neptune_layout *layout, uint64_t size)
{
	printf("%#llx %.4s %ux%u %" PRIu64 " %u", layout->modifier, (char *)&layout->format,
	       layout->width, layout->height, size, layout->num_planes);
	for (uint32_t i = 0; i < layout->num_planes; i++)
		printf(" %u@%u", layout->pitches[i], layout->offsets[i]);
	putchar('\n');
}

static inline bool scan_layout(struct drm_neptune_layout *layout, uint64_t *size)
{
	*layout = (struct drm_neptune_layout){};
	if (scanf("%llx %4c %ux%u %" SCNu64 " %u", &layout->modifier, (char *)&layout->format,
		  &layout->width, &layout->height, size, &layout->num_planes) != 6 ||
	    layout->num_planes > DRM_NEPTUNE_MAX_PLANES)
		return false;

	for (uint32_t i = 0; i < layout->num_planes; i++)
		if (scanf("%u@%u", &layout->pitches[i], &layout->offsets[i]) != 2)
			return false;
	return true;
}

#endif
