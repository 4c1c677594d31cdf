// SPDX-License-Identifier: GPL-2.0-only
/* A preload that hides /dev/udmabuf from QEMU, so that lavapipe exports no dma-bufs. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>

int open(const char *path, int flags, ...)
{
	va_list rest;
	int fd = -1;

	va_start(rest, flags);
	if (strcmp(path, "/dev/udmabuf"))
		fd = openat(AT_FDCWD, path, flags, va_arg(rest, int));
	else
		errno = ENOENT;
	va_end(rest);
	return fd;
}

int open64(const char *path, int flags, ...) __attribute__((alias("open")));
