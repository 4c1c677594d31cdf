// SPDX-License-Identifier: GPL-2.0-only
/*
 * Preloaded into QEMU and its render server, to make Mesa's software renderers
 * more like a GPU.
 *
 * They export no dma-buf without /dev/udmabuf, so this stands in for that where
 * the machine has none. Its dma-bufs are memfds. The memory is really shared, but
 * no fence is attached to it: a buffer always reads as idle. With $NEPTUNE_HOST_PAGE,
 * Mesa's are whole pages of that size, as on a host that has such pages.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <linux/dma-buf.h>
#include <linux/udmabuf.h>

/*
 * One memfd cannot be made of pieces of another. So a dma-buf of several pieces
 * is a memfd that lists them, which mmap() below knows by these seals. Its flags
 * are the id of the process that has the pieces' descriptors.
 */
#define LIST_SEALS	(F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_FUTURE_WRITE)

#define NEXT(name)	((typeof(name) *)dlsym(RTLD_NEXT, #name))

static size_t list_size(const struct udmabuf_create_list *list)
{
	return sizeof(*list) + list->count * sizeof(list->list[0]);
}

static int create_from_list(const struct udmabuf_create_list *list)
{
	struct udmabuf_create_list head = { .flags = getpid(), .count = list->count };
	int fd = memfd_create("udmabuf-stand-in", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	off_t size = 0;

	for (__u32 i = 0; i < list->count; i++)
		size += list->list[i].size;

	if (pwrite(fd, list, list_size(list), 0) < 0 || pwrite(fd, &head, sizeof(head), 0) < 0 ||
	    ftruncate(fd, size) || fcntl(fd, F_ADD_SEALS, LIST_SEALS)) {
		close(fd);
		return -1;
	}
	return fd;
}

/* Mesa always wraps a whole memfd. */
static int create_from_memfd(const struct udmabuf_create *create)
{
	const char *page = getenv("NEPTUNE_HOST_PAGE");

	if (page && ftruncate(create->memfd, roundup(create->size, atoi(page))))
		return -1;
	return fcntl(create->memfd, F_DUPFD_CLOEXEC, 0);
}

static struct udmabuf_create_list *read_list(int fd)
{
	struct udmabuf_create_list head, *list;

	if (fcntl(fd, F_GET_SEALS) != LIST_SEALS ||
	    pread(fd, &head, sizeof(head), 0) != sizeof(head))
		return NULL;

	list = malloc(list_size(&head));
	if (!list || pread(fd, list, list_size(&head), 0) < 0)
		abort();
	return list;
}

/* A viewer gets the list from QEMU. */
static void *map_piece(void *start, size_t size, int prot, pid_t owner, int memfd, off_t offset)
{
	char path[64];

	if (owner == getpid())
		return NEXT(mmap)(start, size, prot, MAP_SHARED | MAP_FIXED, memfd, offset);

	snprintf(path, sizeof(path), "/proc/%d/fd/%d", owner, memfd);
	memfd = NEXT(open)(path, O_RDWR | O_CLOEXEC);
	start = map_piece(start, size, prot, getpid(), memfd, offset);
	close(memfd);
	return start;
}

static void *map_list(const struct udmabuf_create_list *list, size_t length, int prot, off_t skip)
{
	char *start = NEXT(mmap)(NULL, length, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	size_t done = 0;

	for (__u32 i = 0; start != MAP_FAILED && i < list->count && done < length; i++) {
		const struct udmabuf_create_item *piece = &list->list[i];
		size_t skipped = MIN((__u64)skip, piece->size);
		size_t size = MIN(piece->size - skipped, length - done);

		if (size && map_piece(start + done, size, prot, list->flags, piece->memfd,
				      piece->offset + skipped) == MAP_FAILED) {
			munmap(start, length);
			return MAP_FAILED;
		}
		skip -= skipped;
		done += size;
	}
	return start;
}

void *mmap(void *addr, size_t length, int prot, int flags, int fd, off_t offset)
{
	struct udmabuf_create_list *list = fd < 0 ? NULL : read_list(fd);

	if (!list)
		return NEXT(mmap)(addr, length, prot, flags, fd, offset);

	addr = map_list(list, length, prot, offset);
	free(list);
	return addr;
}

int open(const char *path, int flags, ...)
{
	va_list args;
	mode_t mode;
	int fd;

	va_start(args, flags);
	mode = va_arg(args, mode_t);
	va_end(args);
	fd = NEXT(open)(path, flags, mode);
	return fd < 0 && !strcmp(path, "/dev/udmabuf") ? NEXT(open)("/dev/null", flags) : fd;
}

/*
 * llvmpipe offers sync files if it can export one, and then finishes all drawing
 * for each fence that virglrenderer makes. Without them a fence follows its draw
 * as a GPU's does. The render server keeps them, since Venus needs them to present.
 */
static bool hides_sync_files(void)
{
	return strstr(program_invocation_short_name, "qemu");
}

int ioctl(int fd, unsigned long request, ...)
{
	va_list args;
	void *arg;
	int ret;

	va_start(args, request);
	arg = va_arg(args, void *);
	va_end(args);

	if ((unsigned int)request == DMA_BUF_IOCTL_EXPORT_SYNC_FILE && hides_sync_files()) {
		errno = ENOTTY;
		return -1;
	}
	ret = NEXT(ioctl)(fd, request, arg);
	if (ret >= 0 || errno != ENOTTY)
		return ret;

	switch ((unsigned int)request) {
	case UDMABUF_CREATE:
		return create_from_memfd(arg);
	case UDMABUF_CREATE_LIST:
		return create_from_list(arg);
	case DMA_BUF_IOCTL_EXPORT_SYNC_FILE:
		/* It polls as a signalled sync file does. */
		ret = eventfd(1, EFD_CLOEXEC);
		((struct dma_buf_export_sync_file *)arg)->fd = ret;
		return MIN(ret, 0);
	case DMA_BUF_IOCTL_IMPORT_SYNC_FILE:
	case DMA_BUF_IOCTL_SYNC:
		return 0;
	default:
		return ret;
	}
}

/* Programs that are built with _FILE_OFFSET_BITS=64 call these. */
typeof(mmap64) mmap64 __attribute__((alias("mmap")));
typeof(open64) open64 __attribute__((alias("open")));
