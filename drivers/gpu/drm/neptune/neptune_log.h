/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEPTUNE_LOG_H
#define NEPTUNE_LOG_H

#include <linux/dev_printk.h>
#include <linux/ratelimit.h>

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
