// SPDX-License-Identifier: GPL-2.0-only
/* debugfs and fdinfo. */

#include <linux/debugfs.h>
#include <linux/seq_file.h>

#include <drm/drm_debugfs.h>
#include <drm/drm_print.h>

#include "neptune_context.h"
#include "neptune_debugfs.h"
#include "neptune_device.h"
#include "neptune_dump.h"
#include "neptune_kms.h"
#include "neptune_queue.h"
#include "neptune_reset.h"
#include "neptune_sched.h"
#include "neptune_watchdog.h"
#include "neptune_window.h"

void neptune_show_fdinfo(struct drm_printer *p, struct drm_file *file)
{
	drm_printf(p, "drm-engine-gpu:\t%llu ns\n",
		   neptune_sched_busy_ns(neptune_file_context(file)));
	drm_show_memory_stats(p, file);
}

static struct neptune_device *neptune_seq_device(struct seq_file *m)
{
	struct drm_info_node *node = m->private;

	return to_neptune(node->minor->dev);
}

static unsigned int neptune_count_ids(struct xarray *xa)
{
	unsigned int count = 0;
	unsigned long id;
	void *entry;

	xa_for_each(xa, id, entry)
		count++;

	return count;
}

static void neptune_show_queue(struct seq_file *m, struct neptune_queue *q)
{
	guard(spinlock_irq)(&q->lock);

	seq_printf(m, "commands %llu\n", q->stats.commands);
	seq_printf(m, "kicks %llu\n", q->stats.kicks);
	seq_printf(m, "extra_kicks %llu\n", q->stats.extra_kicks);
	seq_printf(m, "interrupts %llu\n", q->stats.interrupts);
	seq_printf(m, "slots %u\n", q->slots);
	seq_printf(m, "slots_used %u\n", q->num_in_flight);
	seq_printf(m, "backlog %u\n", q->num_backlog);
}

static int neptune_show_counters(struct seq_file *m, void *data)
{
	struct neptune_device *ndev = neptune_seq_device(m);
	struct drm_neptune_window window;

	neptune_show_queue(m, ndev->control);

	scoped_guard(spinlock_irq, &ndev->sched->lock) {
		seq_printf(m, "fence_slots_used %u\n", neptune_slots_fenced(&ndev->sched->slots));
		seq_printf(m, "jobs %u\n", ndev->sched->num_jobs);
	}

	neptune_window_usage(ndev, &window);
	seq_printf(m, "contexts %u\n", neptune_count_ids(&ndev->contexts));
	seq_printf(m, "resources %u\n", neptune_count_ids(&ndev->resources));
	seq_printf(m, "window_used %llu\n", window.used);
	seq_printf(m, "evictions %llu\n", window.evictions);
	seq_printf(m, "resets %u\n", READ_ONCE(ndev->resets));
	seq_printf(m, "lost_interrupts %u\n", READ_ONCE(ndev->watchdog->lost_interrupts));
	seq_printf(m, "timers %u\n", delayed_work_pending(&ndev->watchdog->work) +
		   hrtimer_active(&ndev->control->nudge_timer) +
		   hrtimer_active(&ndev->control->flood_timer) +
		   neptune_window_timer_armed(ndev) + neptune_kms_count_timers(ndev));

	return 0;
}

static int neptune_show_rings(struct seq_file *m, void *data)
{
	struct drm_printer p = drm_seq_file_printer(m);

	neptune_dump_contexts(neptune_seq_device(m), &p);

	return 0;
}

static int neptune_show_window(struct seq_file *m, void *data)
{
	struct drm_printer p = drm_seq_file_printer(m);

	neptune_window_print(neptune_seq_device(m), &p);

	return 0;
}

static int neptune_reset_set(void *data, u64 value)
{
	return value == 1 ? neptune_device_reset(data, "asked for in debugfs") : -EINVAL;
}

DEFINE_DEBUGFS_ATTRIBUTE(neptune_reset_fops, NULL, neptune_reset_set, "%llu\n");

static int neptune_fence_id_get(void *data, u64 *value)
{
	struct neptune_queue *q = data;

	guard(spinlock_irq)(&q->lock);
	*value = q->next_fence_id;

	return 0;
}

/* Lets a test reach the 32-bit wrap of ringless ids without days of submits. */
static int neptune_fence_id_set(void *data, u64 value)
{
	struct neptune_queue *q = data;

	guard(spinlock_irq)(&q->lock);

	if (value < q->next_fence_id || value > S64_MAX)
		return -EINVAL;

	q->next_fence_id = value;

	return 0;
}

DEFINE_DEBUGFS_ATTRIBUTE(neptune_fence_id_fops, neptune_fence_id_get, neptune_fence_id_set,
			 "%llu\n");

static const struct drm_info_list neptune_debugfs_files[] = {
	{ .name = "counters", .show = neptune_show_counters },
	{ .name = "rings", .show = neptune_show_rings },
	{ .name = "window", .show = neptune_show_window },
};

void neptune_debugfs_init(struct drm_minor *minor)
{
	struct neptune_device *ndev = to_neptune(minor->dev);
	struct dentry *root = minor->debugfs_root;

	drm_debugfs_create_files(neptune_debugfs_files, ARRAY_SIZE(neptune_debugfs_files), root,
				 minor);
	debugfs_create_file_unsafe("reset", 0200, root, ndev, &neptune_reset_fops);
	debugfs_create_file_unsafe("next_fence_id", 0600, root, ndev->control,
				   &neptune_fence_id_fops);
}
