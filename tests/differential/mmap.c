// SPDX-License-Identifier: GPL-2.0-only
/* MAP, and what can be done with a mapping of each kind of buffer. */
#include <sys/wait.h>

#include "buffers.h"

#define SIZE	(16 * PAGE)

static struct bo create_filled(enum kind kind, char **memory)
{
	struct bo buffer = create_buffer(open_for(kind), kind, SIZE);

	*memory = virtgpu_map(&buffer);
	fill(*memory, SIZE, 1);
	return buffer;
}

static char *must_map(size_t size, int protection, int flags, int fd, off_t offset)
{
	return (char *)checked(mmap(NULL, size, protection, flags, fd, offset));
}

BUFFER_CASE(mmap_shared)
{
	char *memory;
	struct bo buffer = create_filled(kind, &memory);
	char *populated = must_map(SIZE, PROT_READ, MAP_SHARED | MAP_POPULATE, buffer.fd,
				   virtgpu_map_offset(&buffer));
	char *through_dmabuf = must_map(SIZE, READ_WRITE, MAP_SHARED, bo_export(&buffer), 0);

	igt_assert(holds(populated, SIZE, 1) && holds(through_dmabuf, SIZE, 1));
	fill(through_dmabuf, SIZE, 2);
	igt_assert(holds(memory, SIZE, 2));
}

BUFFER_CASE(mmap_first_page)
{
	char *memory;
	struct bo buffer = create_filled(kind, &memory);

	buffer.size = PAGE;
	igt_assert(holds(virtgpu_map(&buffer), PAGE, 1));
}

HOST_BLOB_CASE(mmap_at_offset)
{
	char *memory;
	struct bo buffer = create_filled(kind, &memory);
	char *part = must_map(PAGE, PROT_READ, MAP_SHARED, bo_export(&buffer), 5 * PAGE);

	igt_assert(!memcmp(part, memory + 5 * PAGE, PAGE));
}

/* Wayland clients map keymaps so. */
HOST_BLOB_CASE(mmap_private_to_read)
{
	char *memory;
	struct bo buffer = create_filled(kind, &memory);

	igt_assert(holds(must_map(SIZE, PROT_READ, MAP_PRIVATE, bo_export(&buffer), 0), SIZE, 1));
}

HOST_BLOB_CASE(mmap_private_to_write)
{
	char *memory;
	struct bo buffer = create_filled(kind, &memory);
	char *copy = must_map(SIZE, READ_WRITE, MAP_PRIVATE, buffer.fd,
			      virtgpu_map_offset(&buffer));

	igt_assert(holds(copy, PAGE, 1));
	fill(copy, SIZE, 2);
	igt_assert(holds(copy, SIZE, 2) && holds(memory, SIZE, 1));
}

BUFFER_CASE(mmap_read_only_dmabuf)
{
	char *memory;
	struct bo buffer = create_filled(kind, &memory);
	int dmabuf;

	do_or_die(drmPrimeHandleToFD(buffer.fd, buffer.handle, 0, &dmabuf));
	igt_assert(holds(must_map(SIZE, PROT_READ, MAP_SHARED, dmabuf, 0), SIZE, 1));
	REFUSES(EACCES, mmap(NULL, SIZE, READ_WRITE, MAP_SHARED, dmabuf, 0));
}

BUFFER_CASE(mmap_refusals)
{
	struct bo buffer = create_buffer(open_for(kind), kind, SIZE);
	uint64_t offset = virtgpu_map_offset(&buffer);

	REFUSES(EINVAL, mmap(NULL, 2 * SIZE, PROT_READ, MAP_SHARED, buffer.fd, offset));
	REFUSES(EACCES, mmap(NULL, SIZE, PROT_READ, MAP_SHARED, virtgpu_open(), offset));
}

BUFFER_CASE(mmap_outlives_file)
{
	struct bo buffer = create_buffer(open_for(kind), kind, SIZE);
	char *memory = virtgpu_map(&buffer);

	bo_close(&buffer);
	do_or_die(close(buffer.fd));
	fill(memory, SIZE, 1);
	igt_assert(holds(memory, SIZE, 1));
}

BUFFER_CASE(mmap_across_fork)
{
	char *memory;
	int status;

	create_filled(kind, &memory);
	if (!checked(fork())) {
		igt_assert(holds(memory, SIZE, 1));
		fill(memory, SIZE, 2);
		_exit(EXIT_SUCCESS);
	}
	checked(wait(&status));
	igt_assert(!status && holds(memory, SIZE, 2));
}

BUFFER_CASE(mmap_moved_and_protected)
{
	char *memory, *target = must_map(SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	create_filled(kind, &memory);
	checked(mremap(memory, SIZE, SIZE, MREMAP_MAYMOVE | MREMAP_FIXED, target));
	do_or_die(mprotect(target, SIZE, PROT_READ));
	igt_assert(holds(target, SIZE, 1));
	do_or_die(mprotect(target, SIZE, READ_WRITE));
	do_or_die(mlock(target, SIZE));
	fill(target, SIZE, 2);
	igt_assert(holds(target, SIZE, 2));
}

/* The kernel is the first to touch both mappings. */
BUFFER_CASE(mmap_in_system_calls)
{
	char *memory;
	struct bo from = create_filled(kind, &memory), to = create_buffer(from.fd, kind, SIZE);
	int file = checked(memfd_create("copy", 0));

	igt_assert(write(file, virtgpu_map(&from), SIZE) == SIZE);
	igt_assert(pread(file, virtgpu_map(&to), SIZE, 0) == SIZE);
	igt_assert(holds(virtgpu_map(&to), SIZE, 1));
}
