/* SPDX-License-Identifier: GPL-2.0-only */
/* The test card of scene.c, for programs that have the IGT library's struct image. */
#ifndef CARD_H
#define CARD_H

#include <stdint.h>

uint32_t card_pixel(int x, int y);

#endif
