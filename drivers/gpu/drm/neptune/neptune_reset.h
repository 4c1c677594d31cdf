/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_RESET_H
#define NEPTUNE_RESET_H

struct neptune_device;

int neptune_device_start(struct neptune_device *ndev);
void neptune_device_stop(struct neptune_device *ndev, int error);
int neptune_device_reset(struct neptune_device *ndev, const char *reason);
void neptune_device_replace_kept(struct neptune_device *ndev);

#endif
