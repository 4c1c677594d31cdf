/* SPDX-License-Identifier: GPL-2.0-only */
/* One plain colour on the first scanout, to see whether a picture survives a fault. */
#ifndef NEPTUNE_SCREEN_H
#define NEPTUNE_SCREEN_H

#include <xf86drmMode.h>

#include "neptune_test.h"

#define SCREEN_WIDTH	320
#define SCREEN_HEIGHT	240

#define SCREEN_ORANGE	0xf08010
#define SCREEN_TEAL	0x108090

struct screen {
	int fd;
	uint32_t crtc, connector;
};

/* Becomes DRM master. */
struct screen screen_open(void);
drmModeModeInfo screen_mode(void);
uint32_t screen_framebuffer(const struct screen *screen, uint32_t colour);
int __screen_set(const struct screen *screen, uint32_t framebuffer);
/* Sets a new framebuffer, waits for the host to show it, and returns it. */
uint32_t screen_show(const struct screen *screen, uint32_t colour);
void screen_flip(const struct screen *screen, uint32_t framebuffer);
void screen_wait_flip(const struct screen *screen);

/* Paints on the console, through /dev/fb0. */
void console_paint(uint32_t colour);

/* Waits for the colour to show on the host: the reference host, or QEMU. */
void screen_expect(uint32_t colour);

#endif
