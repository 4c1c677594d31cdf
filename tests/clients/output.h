/* SPDX-License-Identifier: GPL-2.0-only */
/* The first connected output, driven through legacy KMS. Failures are fatal. */
#ifndef OUTPUT_H
#define OUTPUT_H

#include <stdint.h>
#include <xf86drmMode.h>

struct output {
	int fd;
	uint32_t connector, crtc;
	drmModeModeInfo mode;
};

void output_open(struct output *output, const char *node);

/* Shows a linear XRGB8888 dma-buf of the mode's size. Returns its framebuffer. */
uint32_t output_show(const struct output *output, int dmabuf, uint32_t pitch);

#endif
