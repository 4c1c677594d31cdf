/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_HOST_H
#define NEPTUNE_HOST_H

#include <linux/types.h>

struct drm_neptune_trait;
struct drm_printer;
struct neptune_device;

void neptune_host_read_features(struct neptune_device *ndev);
int neptune_host_identify(struct neptune_device *ndev);
bool neptune_host_get_trait(struct neptune_device *ndev, unsigned int index,
			    struct drm_neptune_trait *trait);
void neptune_host_print(struct neptune_device *ndev, struct drm_printer *p);

#endif
