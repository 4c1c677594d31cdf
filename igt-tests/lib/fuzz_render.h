/* SPDX-License-Identifier: GPL-2.0-only */
/* The fuzzer's operations on a render node: both uAPIs, PRIME, syncobjs and mappings. */
#ifndef NEPTUNE_FUZZ_RENDER_H
#define NEPTUNE_FUZZ_RENDER_H

#include "fuzzer.h"

/* Ends with an empty entry. */
extern const struct fuzz_op fuzz_render_ops[];

#endif
