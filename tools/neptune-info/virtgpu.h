/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The virtgpu ioctls, from the kernel's headers where a distribution ships those.
 * The copy in Debian 13's libdrm has neither blobs nor contexts.
 */
#ifndef VIRTGPU_H
#define VIRTGPU_H

#if __has_include("drm/virtgpu_drm.h")
#include <drm/virtgpu_drm.h>
#else
#include <virtgpu_drm.h>
#endif

#endif
