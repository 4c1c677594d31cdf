// SPDX-License-Identifier: GPL-2.0-only
/* MAP, and what can be done with a mapping of each kind of buffer. */
#include <sys/wait.h>

#include "virtgpu.h"

#define SIZE	(16 * PAGE)

static struct buffer create_filled(enum kind kind, char **memory)
{
	struct buffer buffer = create_buffer(open_for(kind), kind, SIZE);

	*memory = map(&buffer);
	fill(*memory, SIZE, 1);
	return buffer;
}

static char *must_map(size_t size, int protection, int flags, int fd, off_t offset)
{
	return (char *)MUST((long)mmap(NULL, size, protection, flags, fd, offset));
}

BUFFER_CASE(mmap_shared)
{
	char *memory;
	struct buffer buffer = create_filled(kind, &memory);
	char *populated = must_map(SIZE, PROT_READ, MAP_SHARED | MAP_POPULATE, buffer.fd,
				   map_offset(&buffer));
	char *through_dmabuf = must_map(SIZE, READ_WRITE, MAP_SHARED, export_buffer(&buffer), 0);

	EXPECT(holds(populated, SIZE, 1) && holds(through_dmabuf, SIZE, 1));
	fill(through_dmabuf, SIZE, 2);
	EXPECT(holds(memory, SIZE, 2));
}

BUFFER_CASE(mmap_first_page)
{
	char *memory;
	struct buffer buffer = create_filled(kind, &memory);

	buffer.size = PAGE;
	EXPECT(holds(map(&buffer), PAGE, 1));
}

HOST_BLOB_CASE(mmap_at_offset)
{
	char *memory;
	struct buffer buffer = create_filled(kind, &memory);
	char *part = must_map(PAGE, PROT_READ, MAP_SHARED, export_buffer(&buffer), 5 * PAGE);

	EXPECT(!memcmp(part, memory + 5 * PAGE, PAGE));
}

/* Wayland clients map keymaps so. */
HOST_BLOB_CASE(mmap_private_to_read)
{
	char *memory;
	struct buffer buffer = create_filled(kind, &memory);

	EXPECT(holds(must_map(SIZE, PROT_READ, MAP_PRIVATE, export_buffer(&buffer), 0), SIZE, 1));
}

HOST_BLOB_CASE(mmap_private_to_write)
{
	char *memory;
	struct buffer buffer = create_filled(kind, &memory);
	char *copy = must_map(SIZE, READ_WRITE, MAP_PRIVATE, buffer.fd, map_offset(&buffer));

	EXPECT(holds(copy, PAGE, 1));
	fill(copy, SIZE, 2);
	EXPECT(holds(copy, SIZE, 2) && holds(memory, SIZE, 1));
}

BUFFER_CASE(mmap_read_only_dmabuf)
{
	char *memory;
	struct buffer buffer = create_filled(kind, &memory);
	int dmabuf;

	MUST(drmPrimeHandleToFD(buffer.fd, buffer.handle, 0, &dmabuf));
	EXPECT(holds(must_map(SIZE, PROT_READ, MAP_SHARED, dmabuf, 0), SIZE, 1));
	REFUSES(EACCES, (long)mmap(NULL, SIZE, READ_WRITE, MAP_SHARED, dmabuf, 0));
}

BUFFER_CASE(mmap_refusals)
{
	struct buffer buffer = create_buffer(open_for(kind), kind, SIZE);
	uint64_t offset = map_offset(&buffer);

	REFUSES(EINVAL, (long)mmap(NULL, 2 * SIZE, PROT_READ, MAP_SHARED, buffer.fd, offset));
	REFUSES(EACCES, (long)mmap(NULL, SIZE, PROT_READ, MAP_SHARED, open_render(), offset));
}

BUFFER_CASE(mmap_outlives_file)
{
	struct buffer buffer = create_buffer(open_for(kind), kind, SIZE);
	char *memory = map(&buffer);

	MUST(drmCloseBufferHandle(buffer.fd, buffer.handle));
	MUST(close(buffer.fd));
	fill(memory, SIZE, 1);
	EXPECT(holds(memory, SIZE, 1));
}

BUFFER_CASE(mmap_across_fork)
{
	char *memory;
	int status;

	create_filled(kind, &memory);
	if (!MUST(fork())) {
		EXPECT(holds(memory, SIZE, 1));
		fill(memory, SIZE, 2);
		_exit(EXIT_SUCCESS);
	}
	MUST(wait(&status));
	EXPECT(!status && holds(memory, SIZE, 2));
}

BUFFER_CASE(mmap_moved_and_protected)
{
	char *memory, *target = must_map(SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	create_filled(kind, &memory);
	MUST((long)mremap(memory, SIZE, SIZE, MREMAP_MAYMOVE | MREMAP_FIXED, target));
	MUST(mprotect(target, SIZE, PROT_READ));
	EXPECT(holds(target, SIZE, 1));
	MUST(mprotect(target, SIZE, READ_WRITE));
	MUST(mlock(target, SIZE));
	fill(target, SIZE, 2);
	EXPECT(holds(target, SIZE, 2));
}

/* The kernel is the first to touch both mappings. */
BUFFER_CASE(mmap_in_system_calls)
{
	char *memory;
	struct buffer from = create_filled(kind, &memory), to = create_buffer(from.fd, kind, SIZE);
	int file = MUST(memfd_create("copy", 0));

	EXPECT(write(file, map(&from), SIZE) == SIZE);
	EXPECT(pread(file, map(&to), SIZE, 0) == SIZE);
	EXPECT(holds(map(&to), SIZE, 1));
}
