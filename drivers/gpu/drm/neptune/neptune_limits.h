/* SPDX-License-Identifier: GPL-2.0-only */
/* What one client may ask for. Userspace reads these with DEV_QUERY. */
#ifndef NEPTUNE_LIMITS_H
#define NEPTUNE_LIMITS_H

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

extern unsigned int neptune_max_buffers;
extern unsigned int neptune_job_timeout_ms;

#endif
