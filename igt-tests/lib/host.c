// SPDX-License-Identifier: GPL-2.0-only
#include "cleanup.h"
#include "deadline.h"
#include "device.h"
#include "host.h"

#define MAX_LOG		16384
/* Long enough for a kernel worker that was going to send something to have run. */
#define SETTLE_US	20000

bool host_present(void)
{
	return hostctl_present();
}

void host_require(void)
{
	igt_require_f(host_present(), "needs the reference host\n");
}

int64_t host_checked(int64_t value)
{
	igt_assert_f(value >= 0, "the host has no such thing (%" PRId64 ")\n", value);
	return value;
}

int64_t host_counter(const char *name)
{
	return host_checked(hostctl_counter(name));
}

void host_wait_counter(const char *name, int64_t value)
{
	igt_assert_f(poll_until(host_counter(name) == value, PATIENCE_MS),
		     "the host's %s is %" PRId64 ", not %" PRId64 "\n",
		     name, host_counter(name), value);
}

bool host_has_resource(uint32_t resource)
{
	int64_t size = hostctl_get("size", "resource %u", resource);

	igt_assert(size >= 0 || size == -EINVAL);
	return size >= 0;
}

static bool find_mark(uint32_t tag, struct hostctl_mark *mark)
{
	int error = hostctl_mark(tag, mark);

	igt_assert(!error || error == -ENOENT);
	return !error;
}

bool host_has_seen(uint32_t tag)
{
	struct hostctl_mark mark;

	return find_mark(tag, &mark);
}

struct hostctl_mark host_wait_arrival(uint32_t tag)
{
	struct hostctl_mark mark;

	igt_assert_f(poll_until(find_mark(tag, &mark), PATIENCE_MS), "job %u never arrived\n", tag);
	return mark;
}

struct hostctl_mark host_wait_finish(uint32_t tag)
{
	struct hostctl_mark mark;

	igt_assert_f(poll_until(find_mark(tag, &mark) && mark.finished, PATIENCE_MS),
		     "job %u never finished\n", tag);
	return mark;
}

/* The control queue is first in, first out, and CTX_CREATE waits for its answer. */
void host_sync(void)
{
	usleep(SETTLE_US);
	close(neptune_open_context());
}

struct host_log host_log_read(void)
{
	struct host_log log = { .commands = subtest_alloc(MAX_LOG * sizeof(*log.commands)) };

	log.count = host_checked(hostctl_commands(log.commands, MAX_LOG));
	igt_assert_lt(log.count, MAX_LOG);
	return log;
}

static bool matches(const struct hostctl_command *command, const struct hostctl_command *wanted)
{
	return (!wanted->type || wanted->type == command->type) &&
	       (!wanted->context || wanted->context == command->context) &&
	       (!wanted->ring || wanted->ring == command->ring) &&
	       (!wanted->resource || wanted->resource == command->resource) &&
	       (!wanted->size || wanted->size == command->size) &&
	       (!wanted->tag || wanted->tag == command->tag);
}

int __host_log_find(const struct host_log *log, const struct hostctl_command *wanted)
{
	for (int i = 0; i < log->count; i++)
		if (matches(&log->commands[i], wanted))
			return i;
	return -1;
}

int host_log_count(const struct host_log *log, const struct hostctl_command *wanted)
{
	int count = 0;

	for (int i = 0; i < log->count; i++)
		count += matches(&log->commands[i], wanted);
	return count;
}

/* Returns the number of violations so far. */
int64_t host_begin(void)
{
	host_do("defaults");
	host_do("clear");
	return host_counter("violations");
}

void host_restore(void)
{
	if (host_present())
		hostctl("defaults");
}

void host_assert_violations(int64_t expected)
{
	char text[256];

	if (host_counter("violations") == expected)
		return;
	hostctl_ask(text, sizeof(text), "violation");
	igt_assert_f(false, "the host saw a violation; the latest, excused or not: %s\n", text);
}
