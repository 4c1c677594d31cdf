/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_PM_H
#define NEPTUNE_PM_H

#include <linux/pm.h>

struct neptune_device;
struct virtio_device;

extern const struct dev_pm_ops neptune_pm_ops;

int neptune_pm_init(struct neptune_device *ndev);
void neptune_pm_fini(struct neptune_device *ndev);
int neptune_pm_freeze(struct virtio_device *vdev);
int neptune_pm_restore(struct virtio_device *vdev);

#endif
