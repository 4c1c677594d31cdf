/* SPDX-License-Identifier: GPL-2.0-only */
/* KMS for the cases: test cards in buffers, and whether the host shows them. */
#ifndef FRAME_H
#define FRAME_H

#include "buffers.h"
#include "screen.h"

struct frame {
	struct bo buffer;
	int width, height;
	uint32_t format, pitch;
	/* DUMB, or RESOURCE, which has to be uploaded. */
	enum kind kind;
	/* Which test card it holds. */
	int card;
	uint32_t fb;
};

/* It has atomic KMS too, with a primary plane and a cursor plane. */
struct screen open_screen(void);

uint32_t card_colour(int card, int x, int y);
/* Draws a card that the host has not been shown lately. */
void frame_draw(struct frame *frame);
void frame_add_fb(struct frame *frame);
/* A frame with a card in it, and a framebuffer. */
struct frame frame_create(const struct screen *screen, enum kind kind, int width, int height,
			  uint32_t format);
/* The same, in XRGB8888 and of the mode's size. */
struct frame frame_for_screen(const struct screen *screen, enum kind kind);

/* Each waits until the host's picture is right. */
void expect_card(int width, int height, int card);
void expect_shown(const struct frame *frame);
void expect_cursor(const struct frame *frame);

#endif
