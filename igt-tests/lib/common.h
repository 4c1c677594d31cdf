/* SPDX-License-Identifier: GPL-2.0-only */
/* What nearly every file needs of the C library and of IGT. */
#ifndef NEPTUNE_COMMON_H
#define NEPTUNE_COMMON_H

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* IGT's own igt.h would need Cairo's headers. */
#include "drmtest.h"
#include "dmabuf_sync_file.h"
#include "igt_aux.h"
#include "igt_debugfs.h"
#include "igt_device.h"
#include "igt_kmod.h"
#include "igt_rand.h"
#include "igt_syncobj.h"
#include "igt_sysfs.h"
#include "igt_thread.h"
#include "igt_vgem.h"
#include "ioctl_wrappers.h"
#include "sw_sync.h"

#define __printf(format, first)	__attribute__((__format__(__printf__, format, first)))

#define KIB	1024ULL
#define MIB	(1024 * KIB)

#endif
