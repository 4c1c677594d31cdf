// SPDX-License-Identifier: GPL-2.0-only
/* The operations of an open device file. */

#include <linux/compat.h>
#include <linux/sched/signal.h>

#include <drm/drm_gem.h>
#include <drm/drm_ioctl.h>
#include <drm/drm_print.h>

#include "core/neptune_device.h"
#include "core/neptune_log.h"
#include "exec/neptune_context.h"
#include "exec/neptune_sched.h"
#include "memory/neptune_mmap.h"
#include "memory/neptune_window.h"
#include "transport/neptune_queue.h"
#include "neptune_file.h"

/* The release may come later, from a worker, so the manner of the close is noted here. */
static int neptune_flush(struct file *filp, fl_owner_t id)
{
	/* The low bits of the exit code are the signal, as for wait(). */
	bool killed = (current->flags & PF_EXITING) && (current->signal->group_exit_code & 0x7f);

	WRITE_ONCE(neptune_file_context(filp->private_data)->killed, killed);

	return 0;
}

/*
 * These core ioctls queue commands from hooks that run under locks which other
 * tasks wait for unkillably. So they wait for room in the queue before they start.
 */
static inline int neptune_throttle_ioctl(struct file *filp, unsigned int cmd, void __user *arg)
{
	struct drm_mode_cursor __user *cursor = arg;
	struct drm_file *file = filp->private_data;
	u32 flags;

	switch (DRM_IOCTL_NR(cmd)) {
	case DRM_IOCTL_NR(DRM_IOCTL_MODE_CURSOR):
	case DRM_IOCTL_NR(DRM_IOCTL_MODE_CURSOR2):
		if (!get_user(flags, &cursor->flags) && !(flags & DRM_MODE_CURSOR_BO))
			return 0;
		fallthrough;
	case DRM_IOCTL_NR(DRM_IOCTL_GEM_OPEN):
	case DRM_IOCTL_NR(DRM_IOCTL_PRIME_FD_TO_HANDLE):
	case DRM_IOCTL_NR(DRM_IOCTL_MODE_ADDFB):
	case DRM_IOCTL_NR(DRM_IOCTL_MODE_ADDFB2):
	case DRM_IOCTL_NR(DRM_IOCTL_MODE_GETFB):
	case DRM_IOCTL_NR(DRM_IOCTL_MODE_GETFB2):
		return neptune_queue_throttle(to_neptune(file->minor->dev)->control);
	default:
		return 0;
	}
}

static inline long __neptune_ioctl(struct file *filp, unsigned int cmd, unsigned long arg,
				   long (*core_ioctl)(struct file *, unsigned int, unsigned long))
{
	struct drm_file *file = filp->private_data;
	long ret;

	ret = neptune_throttle_ioctl(filp, cmd, (void __user *)arg);
	if (ret)
		return ret;

	ret = core_ioctl(filp, cmd, arg);
	if (!ret && cmd == DRM_IOCTL_GEM_CLOSE)
		neptune_window_flush(to_neptune(file->minor->dev));

	/* These two have one meaning wherever they arise, so they are explained here. */
	if (ret == -EFAULT)
		return neptune_refuse(file->minor->dev, EFAULT, "bad user address\n");
	if (ret == -ENOMEM)
		return neptune_refuse(file->minor->dev, ENOMEM, "out of memory\n");

	return ret;
}

static long neptune_ioctl(struct file *filp, unsigned int cmd, unsigned long arg)
{
	return __neptune_ioctl(filp, cmd, arg, drm_ioctl);
}

#ifdef CONFIG_COMPAT
static long neptune_compat_ioctl(struct file *filp, unsigned int cmd, unsigned long arg)
{
	return __neptune_ioctl(filp, cmd, (unsigned long)compat_ptr(arg), drm_compat_ioctl);
}
#else
#define neptune_compat_ioctl	NULL
#endif

const struct file_operations neptune_fops = {
	.owner = THIS_MODULE,
	.fop_flags = FOP_UNSIGNED_OFFSET,
	.open = drm_open,
	.flush = neptune_flush,
	.release = drm_release,
	.read = drm_read,
	.poll = drm_poll,
	.llseek = noop_llseek,
	.unlocked_ioctl = neptune_ioctl,
	.compat_ioctl = neptune_compat_ioctl,
	.mmap = drm_gem_mmap,
	.get_unmapped_area = neptune_get_unmapped_area,
	.show_fdinfo = drm_show_fdinfo,
};

void neptune_show_fdinfo(struct drm_printer *p, struct drm_file *file)
{
	drm_printf(p, "drm-engine-gpu:\t%llu ns\n",
		   neptune_entity_status(&neptune_file_context(file)->entity).busy_ns);
	drm_show_memory_stats(p, file);
}
