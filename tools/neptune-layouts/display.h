/* SPDX-License-Identifier: GPL-2.0-only */
/* The first connected output of the Neptune driver. */
#ifndef DISPLAY_H
#define DISPLAY_H

#include <gbm.h>
#include <stdbool.h>
#include <xf86drmMode.h>

#define EXIT_TROUBLE	2

struct display {
	int fd;
	uint32_t connector, crtc;
	int crtc_index;
	drmModeModeInfo mode;
	/* What it shows, or 0. */
	uint32_t framebuffer;
};

/* Exits if there is none, or if a desktop has it. */
struct display display_open(void);

/* Returns the size of the whole answer, or 0. */
uint32_t display_query(const struct display *display, uint32_t type, void *answer, uint32_t size);

/* Shows the card as the CPU draws it, in plain rows. */
void display_show_reference(struct display *display);

/* Returns false, with errno set, if the driver refuses. */
bool display_show(struct display *display, struct gbm_bo *bo);

/* The host's checksum of the picture. Returns false if there is none to be had. */
bool display_checksum(const struct display *display, uint32_t *checksum);

#endif
