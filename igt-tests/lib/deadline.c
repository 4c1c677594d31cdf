// SPDX-License-Identifier: GPL-2.0-only
#include <poll.h>

#include "deadline.h"

int64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

int64_t deadline_in(int64_t ms)
{
	return now_ns() + ms * NSEC_PER_MSEC;
}

bool nap_before(int64_t deadline, unsigned int *naps)
{
	if (now_ns() > deadline)
		return false;
	if (*naps < 20)
		++*naps;
	usleep(*naps * USEC_PER_MSEC);
	return true;
}

bool is_readable(int fd, int timeout_ms)
{
	struct pollfd request = { .fd = fd, .events = POLLIN };

	igt_assert_lte(0, TEMP_FAILURE_RETRY(poll(&request, 1, timeout_ms)));
	igt_assert_eq(request.revents & ~POLLIN, 0);
	return request.revents;
}
