/* SPDX-License-Identifier: GPL-2.0-only */
/* KMS for the cases: test cards in buffers, and whether the host shows them. */
#ifndef SCREEN_H
#define SCREEN_H

#include <drm_fourcc.h>

#include "output.h"
#include "virtgpu.h"

struct screen {
	struct output output;
	int fd, width, height;
	uint32_t primary, cursor;
};

struct frame {
	struct buffer buffer;
	int width, height;
	uint32_t format, offset;
	/* DUMB, or RESOURCE, which has to be uploaded. */
	enum kind kind;
	/* Which test card it holds. */
	int card;
	uint32_t fb;
};

void screen_open(struct screen *screen);
uint32_t property_id(const struct screen *screen, uint32_t object, const char *name);
void property_add(const struct screen *screen, drmModeAtomicReq *request, uint32_t object,
		  const char *name, uint64_t value);

/* Draws a card that the host has not been shown lately. */
void frame_draw(struct frame *frame);
void frame_add_fb(struct frame *frame);
/* A frame with a card in it, and a framebuffer. */
struct frame frame_create(const struct screen *screen, enum kind kind, int width, int height,
			  uint32_t format);
/* The same, in XRGB8888 and of the mode's size. */
struct frame frame_for_screen(const struct screen *screen, enum kind kind);

void set_crtc(struct screen *screen, const struct frame *frame, int x);
void flip(const struct screen *screen, const struct frame *frame);
void await_flip(const struct screen *screen);

/* Each waits until the host's picture is right. */
void expect_card(int width, int height, int card);
void expect_shown(const struct frame *frame);
void expect_cursor(const struct frame *frame);

#endif
