/* SPDX-License-Identifier: GPL-2.0-only */
/* Opening the device, contexts, queries, debugfs and module parameters. */
#ifndef NEPTUNE_DEVICE_H
#define NEPTUNE_DEVICE_H

#include <xf86drm.h>
/* The kernel's copy: libdrm's lacks the newest fields. */
#include <drm/virtgpu_drm.h>

#include "common.h"
#include "neptune_drm.h"

#define NUM_RINGS		64
#define FIRST_EVENT_RING	32
#define NUM_EVENT_RINGS		(NUM_RINGS - FIRST_EVENT_RING)

#define BAD_HANDLE	0x7fffffff
#define BAD_POINTER	0x10ULL

/* The first GPU's render node and primary node, whichever driver has it. */
int virtgpu_open(void);
int virtgpu_open_primary(void);
/* That driver's name in sysfs. Their DRM names are the same. */
const char *virtgpu_driver(void);

/* Each fails unless neptune is the driver bound to the GPU. */
int neptune_open(void);
int neptune_open_primary(void);
/* A render node with a Neptune context of NUM_RINGS rings. */
int neptune_open_context(void);
/* The same through DRM_IOCTL_VIRTGPU_CONTEXT_INIT. */
int virtgpu_open_context(uint64_t poll_rings);
/* A context whose rings are all ordinary ones, with no events. */
int neptune_open_plain_context(const char *name);

/* Repeats the call after a signal. */
int __neptune_ioctl(int fd, unsigned long request, void *args);

/* Calls once, with signals raining on the caller. */
int __interrupted_ioctl(int fd, unsigned long request, void *args);
/* Sends this process a signal every @period_us; 0 stops. Calls do not restart. */
void signal_storm(long period_us);

/* The ioctl must fail with the positive errno @error, or succeed if that is 0. */
#define assert_ioctl(fd, request, args, error) \
	igt_assert_eq(__neptune_ioctl(fd, request, args), -(error))

/* The same on a copy of @base, after an assignment such as ".flags = 1". */
#define assert_ioctl_with(fd, request, base, change, error)			\
	do {									\
		__auto_type changed_ = (base);					\
										\
		changed_ change;						\
		assert_ioctl(fd, request, &changed_, error);			\
	} while (0)

/* Returns the size of the whole answer. */
uint32_t neptune_query(int fd, uint32_t type, void *answer, uint32_t size);
struct drm_neptune_device neptune_device(int fd);
struct drm_neptune_limits neptune_limits(int fd);
struct drm_neptune_window neptune_window(int fd);
int __virtgpu_getparam(int fd, uint64_t param, int *value);

int __neptune_ctx_create(int fd, uint32_t capset, uint32_t num_rings, const char *name);
struct drm_neptune_ctx_get_state neptune_ctx_state(int fd);
int __virtgpu_context_init(int fd, const struct drm_virtgpu_context_set_param *params,
			   uint32_t count);

/* A file of the device's debugfs directory. The caller frees the text. */
char *neptune_debugfs_read(const char *name);
int __neptune_debugfs_write(const char *name, uint64_t value);
uint64_t neptune_counter(const char *name);
void neptune_wait_counter(const char *name, uint64_t value);
void neptune_reset(void);

/* A module parameter. The old value comes back when the subtest ends. */
long neptune_param(const char *name);
void neptune_set_param(const char *name, long value);

int __neptune_unbind(void);
void neptune_unbind(void);
/* Does nothing if the driver is bound. */
int __neptune_bind(void);
void neptune_bind(void);
/* Makes the driver read the host's features and capsets again. */
void neptune_rebind(void);

/* Runs a program that was built beside the tests, or skips. Returns its exit status. */
int run_built_program(const char *path, const char *argument);

#endif
