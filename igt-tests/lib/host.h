/* SPDX-License-Identifier: GPL-2.0-only */
/* The reference host's control protocol (hostctl.h), failing the subtest on error. */
#ifndef NEPTUNE_HOST_H
#define NEPTUNE_HOST_H

#include <linux/virtio_gpu.h>

#include "common.h"
#include "hostctl.h"

bool host_present(void);
/* Skips unless the device is the reference host. */
void host_require(void);

/* host_do("open %d", gate) */
#define host_do(...)	igt_assert_eq(hostctl(__VA_ARGS__), 0)
/* host_get("value", "peek %u %u", resource, offset) */
#define host_get(...)	host_checked(hostctl_get(__VA_ARGS__))
int64_t host_checked(int64_t value);

int64_t host_counter(const char *name);
void host_wait_counter(const char *name, int64_t value);
bool host_has_resource(uint32_t resource);

/* Jobs, by the tag that job_mark() gave them. */
bool host_has_seen(uint32_t tag);
struct hostctl_mark host_wait_arrival(uint32_t tag);
struct hostctl_mark host_wait_finish(uint32_t tag);

/*
 * Returns once the host has taken everything that the driver was ready to send,
 * so that a job which has not arrived by then is being held back.
 */
void host_sync(void);
#define assert_held_back(tag)	igt_assert((host_sync(), !host_has_seen(tag)))

/* The commands since the subtest began. Freed when it ends. */
struct host_log {
	struct hostctl_command *commands;
	int count;
};

struct host_log host_log_read(void);
/* The position of the first match, or -1. In @wanted, zero matches anything. */
int __host_log_find(const struct host_log *log, const struct hostctl_command *wanted);
int host_log_count(const struct host_log *log, const struct hostctl_command *wanted);
/* host_log_find(&log, .type = VIRTIO_GPU_CMD_RESOURCE_UNREF, .resource = id) */
#define host_log_find(log, ...) \
	((int)host_checked(__host_log_find(log, &(struct hostctl_command){ __VA_ARGS__ })))

/* For neptune_subtest(). */
int64_t host_begin(void);
void host_restore(void);
void host_assert_violations(int64_t expected);

#endif
