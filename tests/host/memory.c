// SPDX-License-Identifier: GPL-2.0-only
/*
 * QEMU spends a vhost memory slot, and a round trip, on each file that it maps
 * for a back end. So the window is one file that is mapped once, and a blob's
 * bytes move into it and out again. Untouched parts are holes and cost nothing.
 */
#include "memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "report.h"
#include "testdev.h"

#define CHUNK_BYTES	65536
#define CHUNK_WORDS	(CHUNK_BYTES / sizeof(u32))

static struct {
	int fd;
	u8 *data;
	u64 size;
	u8 *page_used;
} window;

struct memory *memory_create(u64 size, u32 num_spans)
{
	struct memory *memory = zalloc(sizeof(*memory) + num_spans * sizeof(struct span));

	memory->size = size;
	memory->num_spans = num_spans;
	return memory_get(memory);
}

struct memory *memory_get(struct memory *memory)
{
	memory->refs++;
	return memory;
}

void memory_put(struct memory *memory)
{
	if (!memory || --memory->refs)
		return;
	free(memory->flat);
	free(memory);
}

u8 *memory_flat(struct memory *memory)
{
	if (!memory->flat)
		memory->flat = zalloc(memory->size);
	return memory->flat;
}

static size_t clip(const struct memory *memory, u64 offset, size_t size)
{
	return offset < memory->size ? MIN(size, memory->size - offset) : 0;
}

static void access_spans(const struct memory *memory, u64 offset, u8 *data, size_t size, bool write)
{
	u32 low = 0, high = memory->num_spans;

	while (high - low > 1) {
		u32 middle = (low + high) / 2;

		*(memory->spans[middle].start <= offset ? &low : &high) = middle;
	}
	for (const struct span *span = &memory->spans[low]; size; span++) {
		u8 *guest = span->data + (offset - span->start);
		size_t length = MIN(size, span->start + span->length - offset);

		memcpy(write ? guest : data, write ? data : guest, length);
		data += length;
		offset += length;
		size -= length;
	}
}

void memory_read(const struct memory *memory, u64 offset, void *data, size_t size)
{
	size_t length = memory->flat || memory->num_spans ? clip(memory, offset, size) : 0;

	if (memory->num_spans)
		access_spans(memory, offset, data, length, false);
	else if (length)
		memcpy(data, memory->flat + offset, length);
	if (length < size)
		memset((u8 *)data + length, 0, size - length);
}

void memory_write(struct memory *memory, u64 offset, const void *data, size_t size)
{
	size = clip(memory, offset, size);
	if (memory->num_spans)
		access_spans(memory, offset, (u8 *)data, size, true);
	else if (size)
		memcpy(memory_flat(memory) + offset, data, size);
}

void memory_copy(struct memory *to, u64 to_offset, struct memory *from, u64 from_offset, u64 size)
{
	u8 chunk[CHUNK_BYTES];

	for (u64 done = 0; done < size; done += sizeof(chunk)) {
		size_t length = MIN(sizeof(chunk), size - done);

		memory_read(from, from_offset + done, chunk, length);
		memory_write(to, to_offset + done, chunk, length);
	}
}

void memory_fill(struct memory *memory, u64 offset, u64 size, u32 value)
{
	u32 chunk[CHUNK_WORDS];

	for (size_t i = 0; i < MIN(CHUNK_WORDS, DIV_ROUND_UP(size, sizeof(u32))); i++)
		chunk[i] = value;
	for (u64 done = 0; done < size; done += sizeof(chunk))
		memory_write(memory, offset + done, chunk, MIN(sizeof(chunk), size - done));
}

u32 memory_sum(const struct memory *memory, u64 offset, u64 size)
{
	u32 chunk[CHUNK_WORDS], sum = TESTDEV_SUM_START;

	for (u64 done = 0; done < size; done += sizeof(chunk)) {
		size_t length = MIN(sizeof(chunk), size - done);

		memory_read(memory, offset + done, chunk, length);
		for (size_t i = 0; i < length / sizeof(u32); i++)
			sum = testdev_sum_add(sum, chunk[i]);
	}
	return sum;
}

int window_create(u64 size)
{
	window.size = size;
	window.page_used = zalloc(size / PAGE_BYTES);
	window.fd = memfd_create("window", MFD_CLOEXEC);
	if (window.fd < 0 || ftruncate(window.fd, size))
		die("cannot make the window: %m");
	window.data = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, window.fd, 0);
	if (window.data == MAP_FAILED)
		die("cannot map the window: %m");
	return window.fd;
}

bool window_is_free(u64 offset, u64 size)
{
	return range_fits(offset, size, window.size) &&
	       !memchr(window.page_used + offset / PAGE_BYTES, 1, DIV_ROUND_UP(size, PAGE_BYTES));
}

u64 window_offset(const struct memory *memory)
{
	return memory->flat - window.data;
}

static bool is_zero(const u8 *data, size_t size)
{
	return !*data && !memcmp(data, data + 1, size - 1);
}

static void punch_hole(u64 offset, u64 size)
{
	if (fallocate(window.fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset,
		      ALIGN(size, PAGE_BYTES)))
		die("cannot clear the window: %m");
}

/* Empties a range into @memory, unless that is NULL. Returns whether it held anything. */
static bool window_drain(u64 offset, u64 size, struct memory *memory)
{
	bool touched = false, written = false;
	u8 chunk[CHUNK_BYTES];

	for (off_t at = offset, end = offset + size; at < end; at += sizeof(chunk)) {
		ssize_t length;

		at = lseek(window.fd, at, SEEK_DATA);
		if (at < 0 || at >= end)
			break;
		touched = true;
		/* Reading through the mapping would fill the holes. */
		length = MIN((off_t)sizeof(chunk), end - at);
		if (pread(window.fd, chunk, length, at) != length)
			die("cannot read the window: %m");
		if (is_zero(chunk, length))
			continue;
		written = true;
		if (memory)
			memory_write(memory, at - offset, chunk, length);
	}
	if (touched)
		punch_hole(offset, size);
	return written;
}

void window_enter(struct memory *memory, u64 offset)
{
	counters.stray_writes += window_drain(offset, memory->size, NULL);
	for (u64 at = 0; memory->flat && at < memory->size; at += PAGE_BYTES) {
		size_t length = MIN(PAGE_BYTES, memory->size - at);

		if (!is_zero(memory->flat + at, length))
			memcpy(window.data + offset + at, memory->flat + at, length);
	}
	free(memory->flat);
	memory->flat = window.data + offset;
	memset(window.page_used + offset / PAGE_BYTES, 1, DIV_ROUND_UP(memory->size, PAGE_BYTES));
	counters.mappings++;
	counters.window_used += memory->size;
}

void window_leave(struct memory *memory, bool keep_contents)
{
	u64 offset = window_offset(memory);

	memory->flat = NULL;
	if (keep_contents)
		window_drain(offset, memory->size, memory);
	else
		punch_hole(offset, memory->size);
	memset(window.page_used + offset / PAGE_BYTES, 0, DIV_ROUND_UP(memory->size, PAGE_BYTES));
	counters.mappings--;
	counters.window_used -= memory->size;
}
