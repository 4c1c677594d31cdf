// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: count-calls FILE CMD...
 *
 * Runs CMD, and writes to FILE how often it and its threads and children have
 * entered the kernel, a line for each kind. SIGTERM is passed on to CMD.
 */
#include <linux/perf_event.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <virtgpu_drm.h>

#include "must.h"
#include "neptune_drm.h"

#define IOCTLS	"syscalls/sys_enter_ioctl"

static struct counter {
	const char *name, *tracepoint;
	unsigned int request;
	int fd;
} counters[] = {
	{ .name = "calls", .tracepoint = "raw_syscalls/sys_enter" },
	{ .name = "ioctls", .tracepoint = IOCTLS },
	{ .name = "submits", .tracepoint = IOCTLS, .request = DRM_IOCTL_NEPTUNE_SUBMIT },
	{ .name = "execbuffers", .tracepoint = IOCTLS, .request = DRM_IOCTL_VIRTGPU_EXECBUFFER },
	{ .name = "yields", .tracepoint = "syscalls/sys_enter_sched_yield" },
	{ .name = "switches", .tracepoint = "sched/sched_switch" },
};

static pid_t child;

static void open_counter(struct counter *counter)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_TRACEPOINT,
		.disabled = 1,
		.enable_on_exec = 1,
		.inherit = 1,
	};
	char text[128];
	FILE *id;

	snprintf(text, sizeof(text), "/sys/kernel/tracing/events/%s/id", counter->tracepoint);
	id = fopen(text, "r");
	if (!id || fscanf(id, "%llu", &attr.config) != 1)
		err(EXIT_FAILURE, "%s", text);
	fclose(id);

	counter->fd = MUST(syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC));
	if (counter->request) {
		snprintf(text, sizeof(text), "cmd == %u", counter->request);
		MUST(ioctl(counter->fd, PERF_EVENT_IOC_SET_FILTER, text));
	}
}

static void pass_on(int number)
{
	kill(child, number);
}

int main(int argc, char **argv)
{
	uint64_t count;
	FILE *file;
	int status;

	if (argc < 3)
		errx(2, "usage: count-calls FILE CMD...");
	for (size_t i = 0; i < ARRAY_SIZE(counters); i++)
		open_counter(&counters[i]);

	child = MUST(fork());
	if (!child)
		MUST(execvp(argv[2], argv + 2));
	signal(SIGTERM, pass_on);
	MUST(waitpid(child, &status, 0));

	file = fopen(argv[1], "w");
	EXPECT(file);
	for (size_t i = 0; i < ARRAY_SIZE(counters); i++) {
		MUST(read(counters[i].fd, &count, sizeof(count)));
		fprintf(file, "%s %ju\n", counters[i].name, (uintmax_t)count);
	}
	EXPECT(!fclose(file));
	return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
}
