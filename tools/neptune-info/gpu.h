/* SPDX-License-Identifier: GPL-2.0-only */
/* Finding the virtio-gpu device, and asking its driver. */
#ifndef GPU_H
#define GPU_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))

/* Every string but @device may be NULL. */
struct gpu {
	char *device;		/* as in "virtio1" */
	char *parent;		/* the PCI or MMIO device */
	char *driver;
	char *primary_node;
	char *render_node;
};

/* Capset 7, where that is Neptune. */
struct neptune_caps {
	uint32_t wire_version;
	uint32_t flags;
	uint32_t reserved[13];
};

/* The primary node that Neptune's Wine driver would settle on, or NULL. */
char *gpu_wine_choice(void);

/* Prefers the device with @primary_node, if given, and then any with a driver. */
bool gpu_find(struct gpu *gpu, const char *primary_node);
void gpu_release(struct gpu *gpu);

/* 0 for a parameter that the driver does not know. */
uint64_t gpu_param(int fd, uint64_t param);
bool gpu_has_capset(int fd, uint32_t id);

/* False also if the host gives that capset's number to another protocol. */
bool gpu_neptune_caps(int fd, struct neptune_caps *caps);

/* Both fail on the in-tree driver. The caller frees the array. */
bool gpu_query(int fd, uint32_t type, void *answer, size_t size);
void *gpu_query_array(int fd, uint32_t type, size_t element_size, size_t *count);

#endif
