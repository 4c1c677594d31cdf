// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: neighbour SECONDS
 *
 * Prints how many empty virgl jobs a second it can submit and wait for, one after another.
 */
#include <poll.h>

#include "deadline.h"
#include "virtgpu.h"
#include "must.h"

#define CAPSET_VIRGL	1
#define NS_PER_S	1000000000LL

int main(int argc, char **argv)
{
	static const uint32_t nop;
	struct drm_virtgpu_execbuffer job = { .command = (uintptr_t)&nop, .size = sizeof(nop) };
	int fd, seconds, count = 0;

	if (argc != 2)
		errx(2, "usage: neighbour SECONDS");

	seconds = atoi(argv[1]);
	fd = virtgpu_open_capset(CAPSET_VIRGL, 0);
	for (int64_t end = now_ns() + seconds * NS_PER_S; now_ns() < end; count++) {
		struct pollfd fence = { .fd = virtgpu_exec_fenced(fd, job), .events = POLLIN };

		MUST(poll(&fence, 1, -1));
		close(fence.fd);
	}
	printf("%d\n", count / seconds);
	return EXIT_SUCCESS;
}
