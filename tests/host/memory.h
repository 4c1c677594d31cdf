/* SPDX-License-Identifier: GPL-2.0-only */
/* The bytes of a resource: guest pages, or host memory that can enter the window. */
#ifndef MEMORY_H
#define MEMORY_H

#include "base.h"

struct span {
	u64 start;
	u64 length;
	u8 *data;
};

struct memory {
	unsigned int refs;
	u64 size;
	u8 *flat;		/* host memory; NULL while it is all zero */
	bool claimed;		/* a texture that has become a blob */
	u32 num_spans;
	struct span spans[];	/* guest pages, in order */
};

struct memory *memory_create(u64 size, u32 num_spans);
struct memory *memory_get(struct memory *memory);
void memory_put(struct memory *memory);
/* The address of host memory, until it next enters or leaves the window. */
u8 *memory_flat(struct memory *memory);

/* Past the end, reads give zeros and writes are lost. */
void memory_read(const struct memory *memory, u64 offset, void *data, size_t size);
void memory_write(struct memory *memory, u64 offset, const void *data, size_t size);
void memory_copy(struct memory *to, u64 to_offset, struct memory *from, u64 from_offset, u64 size);
void memory_fill(struct memory *memory, u64 offset, u64 size, u32 value);
u32 memory_sum(const struct memory *memory, u64 offset, u64 size);

/* Returns the file that the guest is to see as the window. */
int window_create(u64 size);
bool window_is_free(u64 offset, u64 size);
void window_enter(struct memory *memory, u64 offset);
void window_leave(struct memory *memory, bool keep_contents);
u64 window_offset(const struct memory *memory);

#endif
