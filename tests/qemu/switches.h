/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Files through which a guest steers the viewer and the stand-ins in QEMU. A switch is on
 * while the file $NEPTUNE_SWITCHES.NAME exists.
 */
#ifndef SWITCHES_H
#define SWITCHES_H

#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#include "must.h"

/* The viewer does not finish drawing, and the GPU finishes nothing. */
#define HOLD		"hold"
/* EGL takes a linear dma-buf only as an external texture. */
#define EXTERNAL	"external"
/* Vulkan calls itself NVIDIA's, and like that cannot draw into a linear image. */
#define NVIDIA		"nvidia"
/* EGL has its 10-bit formats in only one order, the one that Direct3D uses. */
#define ONLY_BGR_30	"only-bgr-30"
/* EGL reads a tiled dma-buf as if that part of its layout had not arrived. */
#define DROP_MODIFIER	"drop-modifier"
#define DROP_PITCH	"drop-pitch"
#define DROP_PLANE	"drop-plane"

static inline char *switch_path(char path[PATH_MAX], const char *name)
{
	snprintf(path, PATH_MAX, "%s.%s", getenv("NEPTUNE_SWITCHES") ?: "switch", name);
	return path;
}

static inline bool switch_is_on(const char *name)
{
	char path[PATH_MAX];

	return !access(switch_path(path, name), F_OK);
}

static inline void switch_on(const char *name)
{
	char path[PATH_MAX];

	close(MUST(creat(switch_path(path, name), 0644)));
}

static inline void switch_off(const char *name)
{
	char path[PATH_MAX];

	unlink(switch_path(path, name));
}

#endif
