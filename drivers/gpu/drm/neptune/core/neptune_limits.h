/* SPDX-License-Identifier: GPL-2.0-only */
/* What one client may ask for. Userspace reads these with DEV_QUERY. */
#ifndef NEPTUNE_LIMITS_H
#define NEPTUNE_LIMITS_H

#include <linux/kernel.h>
#include <linux/sizes.h>

/* Even in single pages, with header and reply, this stays within QEMU's 1024 segments. */
#define NEPTUNE_MAX_COMMAND_SIZE	(SZ_4M - SZ_16K)

#define NEPTUNE_MAX_SUBMIT_JOBS		256
#define NEPTUNE_MAX_SUBMIT_BOS		16384
#define NEPTUNE_MAX_SUBMIT_SYNCS	4096
#define NEPTUNE_MAX_QUEUED_JOBS		4096
#define NEPTUNE_MAX_QUEUED_BYTES	SZ_64M
#define NEPTUNE_MAX_RINGS		64
#define NEPTUNE_MAX_MODIFIERS		1024
#define NEPTUNE_MAX_BO_SIZE		(IS_ENABLED(CONFIG_64BIT) ? SZ_16G : (u64)SZ_1G)

/* A job that holds up nobody else has this many times job_timeout_ms. */
#define NEPTUNE_LONG_TIMEOUT_FACTOR	10

/* The most replies, jobs or buffers that are handled in one go with interrupts off. */
#define NEPTUNE_IRQ_BUDGET		32U

/**
 * struct neptune_limit - A limit that is a module parameter
 * @value: The limit.
 * @initial: Its default.
 * @chosen: The operator has set it. Only then does max_buffers bind virtgpu callers,
 *	who were written for a driver that has no such limit.
 */
struct neptune_limit {
	unsigned int value;
	unsigned int initial;
	bool chosen;
};

extern struct neptune_limit neptune_max_buffers;
extern struct neptune_limit neptune_job_timeout_ms;

static inline unsigned int neptune_limit(const struct neptune_limit *limit)
{
	return READ_ONCE(limit->value);
}

static inline unsigned int neptune_virtgpu_max_buffers(void)
{
	if (!READ_ONCE(neptune_max_buffers.chosen))
		return UINT_MAX;

	return neptune_limit(&neptune_max_buffers);
}

#endif
