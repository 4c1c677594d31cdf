/* SPDX-License-Identifier: GPL-2.0-only */
/* Drawing the test card into GBM buffers with OpenGL ES. */
#ifndef CARD_H
#define CARD_H

#include <gbm.h>
#include <stdbool.h>
#include <stdint.h>

/* As 0xRRGGBB: red and green rise with x and y, and blue makes squares of 16 pixels. */
static inline uint32_t card_colour(uint32_t x, uint32_t y)
{
	return (x & 0xff) << 16 | (y & 0xff) << 8 | ((x / 16 * 37 + y / 16 * 91) & 0xff);
}

/* Makes a context current. Exits if there can be none. */
void card_init(struct gbm_device *gbm);

/* The modifiers that EGL lists for a format, in an array to free(). */
uint64_t *card_modifiers(uint32_t format, int *count);

/* Returns false if GL cannot draw into the buffer. */
bool card_draw(struct gbm_bo *bo);

#endif
