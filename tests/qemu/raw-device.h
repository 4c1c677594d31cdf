/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A guest's virtio-gpu PCI device, driven from userspace, so that a test can send
 * what no driver would. Failures are fatal.
 */
#ifndef RAW_DEVICE_H
#define RAW_DEVICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define RAW_PAGE	4096

/* @directory is the device's in sysfs. No driver may be bound to it. */
void raw_open(const char *directory);
/* Resets the device and sets its queues up again. */
void raw_reset(void);
uint32_t raw_num_capsets(void);

/* Returns zeroed memory that stays where it is. */
void *raw_alloc(size_t size);
uint64_t raw_physical(const void *address);

/*
 * Returns the copy that the device reads. UPDATE_CURSOR goes on the cursor queue,
 * where the response is all zeros.
 */
void *raw_send(const void *command, size_t size);
/* Returns the next response on the queue that was last used, or NULL if none came. */
const void *raw_receive(int timeout_ms);

#endif
