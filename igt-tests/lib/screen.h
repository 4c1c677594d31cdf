/* SPDX-License-Identifier: GPL-2.0-only */
/* One output, driven through legacy KMS. kms.h has the atomic kind. */
#ifndef NEPTUNE_SCREEN_H
#define NEPTUNE_SCREEN_H

#include <drm_fourcc.h>
#include <xf86drmMode.h>

#include "neptune_test.h"

#define SCREEN_WIDTH	320
#define SCREEN_HEIGHT	240

#define SCREEN_ORANGE	0xf08010
#define SCREEN_TEAL	0x108090

struct screen {
	int fd;
	uint32_t crtc, connector;
	drmModeModeInfo mode;
};

/* The first connected output of a primary node, of either driver, in its first mode. */
struct screen screen_of(int fd);
/* The first scanout, in screen_mode(). Becomes DRM master. */
struct screen screen_open(void);
drmModeModeInfo screen_mode(void);
/* Its rate is exactly @hz. */
drmModeModeInfo display_mode(uint32_t width, uint32_t height, uint32_t hz);

/* With DRM_FORMAT_MOD_INVALID, the driver is told of no modifier. */
int __framebuffer_add(int fd, uint32_t handle, const struct drm_neptune_layout *layout,
		      uint32_t *framebuffer);
uint32_t framebuffer_add(int fd, uint32_t handle, const struct drm_neptune_layout *layout);
/* These two are of the mode's size and have one plane; the second is of one plain colour. */
uint32_t screen_add(const struct screen *screen, uint32_t handle, uint32_t format, uint32_t pitch);
uint32_t screen_framebuffer(const struct screen *screen, uint32_t colour);

int __screen_set(const struct screen *screen, uint32_t framebuffer);
void screen_set(const struct screen *screen, uint32_t framebuffer);
/* Sets an XRGB8888 dma-buf, and returns its framebuffer. */
uint32_t screen_set_dmabuf(const struct screen *screen, int dmabuf, uint32_t pitch);
/* Sets a new framebuffer, waits for the host to show it, and returns it. */
uint32_t screen_show(const struct screen *screen, uint32_t colour);

void screen_flip(const struct screen *screen, uint32_t framebuffer);
struct drm_event_vblank screen_wait_flip(const struct screen *screen);
/* The same for any CRTC. */
struct drm_event_vblank flip_event_read(int fd);

/* Paints on the console, through /dev/fb0. */
void console_paint(uint32_t colour);

/* Waits for the colour to show on the host: the reference host, or QEMU. */
void screen_expect(uint32_t colour);

#endif
