// SPDX-License-Identifier: GPL-2.0-only
/* The files in debugfs, and the text of each. */

#include <linux/debugfs.h>
#include <linux/seq_file.h>
#include <linux/string_choices.h>
#include <linux/virtio_config.h>
#include <linux/virtio_ring.h>

#include <drm/drm_debugfs.h>
#include <drm/drm_file.h>
#include <drm/drm_print.h>

#include "core/neptune_device.h"
#include "display/neptune_kms.h"
#include "exec/neptune_sched.h"
#include "memory/neptune_window.h"
#include "transport/neptune_capset.h"
#include "transport/neptune_queue.h"
#include "neptune_dump.h"
#include "neptune_host.h"
#include "neptune_reset.h"
#include "neptune_watchdog.h"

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

static int neptune_show_counters(struct seq_file *m, void *data)
{
	struct neptune_device *ndev = neptune_seq_device(m);
	struct drm_printer p = drm_seq_file_printer(m);
	struct drm_neptune_window window;

	neptune_queue_print_counters(ndev->control, &p);
	neptune_sched_print_counters(ndev, &p);

	neptune_window_usage(ndev, &window);
	seq_printf(m, "contexts %u\n", neptune_count_ids(&ndev->contexts));
	seq_printf(m, "resources %u\n", neptune_count_ids(&ndev->resources));
	seq_printf(m, "window_used %llu\n", window.used);
	seq_printf(m, "evictions %llu\n", window.evictions);
	seq_printf(m, "resets %u\n", READ_ONCE(ndev->resets));
	seq_printf(m, "lost_interrupts %u\n", READ_ONCE(ndev->watchdog->lost_interrupts));
	seq_printf(m, "timers %u\n", delayed_work_pending(&ndev->watchdog->work) +
		   neptune_queue_count_timers(ndev->control) + neptune_window_timer_armed(ndev) +
		   neptune_kms_count_timers(ndev));

	return 0;
}

static int neptune_show_host(struct seq_file *m, void *data)
{
	struct drm_printer p = drm_seq_file_printer(m);

	neptune_host_print(neptune_seq_device(m), &p);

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

#define FEATURE_LABEL	"%-16s : "

static int neptune_show_virtgpu_features(struct seq_file *m, void *data)
{
	struct neptune_device *ndev = neptune_seq_device(m);
	const struct {
		const char *label;
		bool present;
	} features[] = {
		{ "virgl", ndev->host.has_3d },
		{ "edid", ndev->host.has_edid },
		{ "indirect", virtio_has_feature(ndev->vdev, VIRTIO_RING_F_INDIRECT_DESC) },
		{ "resource uuid", ndev->host.has_uuid },
		{ "blob resources", ndev->host.has_blob },
		{ "context init", ndev->host.has_context_init },
	};
	struct virtio_shm_region region;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(features); i++)
		seq_printf(m, FEATURE_LABEL "%s\n", features[i].label,
			   str_yes_no(features[i].present));

	seq_printf(m, FEATURE_LABEL "%u\n", "cap sets", ndev->capsets->count);
	seq_printf(m, FEATURE_LABEL "%u\n", "scanouts", ndev->num_scanouts);
	if (virtio_get_shm_region(ndev->vdev, &region, VIRTIO_GPU_SHM_ID_HOST_VISIBLE))
		seq_printf(m, FEATURE_LABEL "%#llx +%#llx\n", "host visible region", region.addr,
			   region.len);

	return 0;
}

/* Two counts, of fences answered and sent, which are equal when the host is idle. */
static int neptune_show_virtgpu_fences(struct seq_file *m, void *data)
{
	struct neptune_queue *q = neptune_seq_device(m)->control;
	struct neptune_request *req;
	unsigned int pending = 0;

	guard(spinlock_irq)(&q->lock);

	list_for_each_entry(req, &q->in_flight, link)
		pending += neptune_request_is_fenced(req);
	seq_printf(m, "fence %llu %llu\n", q->next_fence_id - 1 - pending, q->next_fence_id - 1);

	return 0;
}

static int neptune_show_virtgpu_window(struct seq_file *m, void *data)
{
	struct neptune_device *ndev = neptune_seq_device(m);
	struct drm_neptune_window usage;

	if (!ndev->window) {
		seq_puts(m, "Host allocations not visible to guest\n");
		return 0;
	}

	/* The last line is that of drm_mm_print(). */
	neptune_show_window(m, data);
	neptune_window_usage(ndev, &usage);
	seq_printf(m, "total: %llu, used %llu free %llu\n", usage.size, usage.used,
		   usage.size - usage.used);

	return 0;
}

static int neptune_reset_set(void *data, u64 value)
{
	return value == 1 ? neptune_device_reset(data, "asked for in debugfs") : -EINVAL;
}

DEFINE_DEBUGFS_ATTRIBUTE(neptune_reset_fops, NULL, neptune_reset_set, "%llu\n");

static int neptune_hold_window_set(void *data, u64 ms)
{
	neptune_window_hold(data, min_t(u64, ms, INT_MAX));

	return 0;
}

DEFINE_DEBUGFS_ATTRIBUTE(neptune_hold_window_fops, NULL, neptune_hold_window_set, "%llu\n");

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
	{ .name = "host", .show = neptune_show_host },
	{ .name = "rings", .show = neptune_show_rings },
	{ .name = "window", .show = neptune_show_window },

	/* The in-tree driver's, which guest scripts read. */
	{ .name = "virtio-gpu-features", .show = neptune_show_virtgpu_features },
	{ .name = "virtio-gpu-irq-fence", .show = neptune_show_virtgpu_fences },
	{ .name = "virtio-gpu-host-visible-mm", .show = neptune_show_virtgpu_window },
};

void neptune_debugfs_init(struct drm_minor *minor)
{
	struct neptune_device *ndev = to_neptune(minor->dev);
	struct dentry *root = minor->debugfs_root;

	drm_debugfs_create_files(neptune_debugfs_files, ARRAY_SIZE(neptune_debugfs_files), root,
				 minor);
	debugfs_create_file_unsafe("reset", 0200, root, ndev, &neptune_reset_fops);

	if (IS_ENABLED(CONFIG_DRM_NEPTUNE_TEST_HOOKS)) {
		debugfs_create_file_unsafe("hold_window", 0200, root, ndev,
					   &neptune_hold_window_fops);
		debugfs_create_file_unsafe("next_fence_id", 0600, root, ndev->control,
					   &neptune_fence_id_fops);
	}
}
