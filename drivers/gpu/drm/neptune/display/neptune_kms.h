/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_KMS_H
#define NEPTUNE_KMS_H

struct neptune_device;

/* All of these do nothing on a device without displays. */
int neptune_kms_init(struct neptune_device *ndev);
void neptune_kms_pause(struct neptune_device *ndev);
void neptune_kms_resume(struct neptune_device *ndev);
void neptune_kms_set_unfenced(struct neptune_device *ndev, bool unfenced);
void neptune_kms_queue_hotplug(struct neptune_device *ndev);
void neptune_kms_flush_hotplug(struct neptune_device *ndev);
unsigned int neptune_kms_count_timers(struct neptune_device *ndev);

#endif
