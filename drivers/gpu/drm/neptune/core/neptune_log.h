/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_LOG_H
#define NEPTUNE_LOG_H

#include <linux/dev_printk.h>
#include <linux/ratelimit.h>

#include <drm/drm_device.h>
#include <drm/drm_print.h>

/* Says, for drm.debug=0x2, why a request of userspace fails. Evaluates to -@error. */
#define neptune_refuse(drm, error, fmt, ...)						\
({											\
	int refusal_ = -(error);							\
											\
	drm_dbg(drm, "refused with %d: " fmt, refusal_, ##__VA_ARGS__);			\
	refusal_;									\
})

/*
 * For faults that a client or the host can cause at will. Unlike
 * dev_notice_ratelimited(), it logs no warning about the lines that it drops.
 */
#define neptune_log_fault(ndev, fmt, ...)						\
do {											\
	static struct ratelimit_state limit =						\
		RATELIMIT_STATE_INIT_FLAGS(limit, DEFAULT_RATELIMIT_INTERVAL,		\
					   DEFAULT_RATELIMIT_BURST,			\
					   RATELIMIT_MSG_ON_RELEASE);			\
											\
	if (__ratelimit(&limit))							\
		dev_notice((ndev)->drm.dev, fmt, ##__VA_ARGS__);			\
} while (0)

#endif
