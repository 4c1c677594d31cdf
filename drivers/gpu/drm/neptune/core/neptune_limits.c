// SPDX-License-Identifier: GPL-2.0-only
/* The limits that the operator can change. */

#include <linux/moduleparam.h>
#include <linux/string.h>

#include "core/neptune_limits.h"

static int neptune_limit_set(const char *text, const struct kernel_param *param)
{
	struct neptune_limit *limit = param->arg;
	bool chosen = !sysfs_streq(text, "default");
	unsigned int value = limit->initial;
	int ret;

	if (chosen) {
		ret = kstrtouint(text, 0, &value);
		if (ret)
			return ret;
	}

	WRITE_ONCE(limit->value, value);
	WRITE_ONCE(limit->chosen, chosen);

	return 0;
}

static int neptune_limit_get(char *text, const struct kernel_param *param)
{
	return sprintf(text, "%u\n", neptune_limit(param->arg));
}

static const struct kernel_param_ops neptune_limit_ops = {
	.set = neptune_limit_set,
	.get = neptune_limit_get,
};

#define NEPTUNE_LIMIT(default_value)	{ .value = (default_value), .initial = (default_value) }

struct neptune_limit neptune_max_buffers = NEPTUNE_LIMIT(65536);
module_param_cb(max_buffers, &neptune_limit_ops, &neptune_max_buffers, 0644);
MODULE_PARM_DESC(max_buffers,
		 "Most buffers that one open file may have created (default: 65536, through the Neptune ioctls only)");

/* Twice the 30 s that a healthy Neptune event fence may take. */
struct neptune_limit neptune_job_timeout_ms = NEPTUNE_LIMIT(60000);
module_param_cb(job_timeout_ms, &neptune_limit_ops, &neptune_job_timeout_ms, 0644);
MODULE_PARM_DESC(job_timeout_ms,
		 "Ban a context whose ring makes no progress for so long, or for ten times as long with a virtgpu job that holds up nobody (0 = never; default: 60000)");
