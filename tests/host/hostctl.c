// SPDX-License-Identifier: GPL-2.0-only
/* Client of the reference host's control protocol. It needs only libc. */
#include "hostctl.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

/* A port can be open only once, so callers take turns by locking its directory. */
#define PORT_DIRECTORY	"/dev/virtio-ports"
#define PATIENCE_MS	60000
#define RETRY_MS	5

static int connect_socket(const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), err;

	if (fd < 0)
		return -errno;
	snprintf(address.sun_path, sizeof(address.sun_path), "%s", path);
	if (!connect(fd, (struct sockaddr *)&address, sizeof(address)))
		return fd;
	err = -errno;
	close(fd);
	return err;
}

static int open_port(void)
{
	/* A killed caller may lose the lock before it loses the port. */
	for (int waited = 0; waited < PATIENCE_MS; waited += RETRY_MS) {
		int fd = open(HOSTCTL_PORT, O_RDWR | O_CLOEXEC);

		if (fd >= 0 || errno != EBUSY)
			return fd < 0 ? -errno : fd;
		poll(NULL, 0, RETRY_MS);
	}
	return -EBUSY;
}

static int send_text(int fd, const char *text)
{
	while (*text) {
		ssize_t sent = write(fd, text, strlen(text));

		if (sent < 0 && errno != EINTR)
			return -errno;
		if (sent > 0)
			text += sent;
	}
	return 0;
}

/* Skips answers to callers that died, and leaves what follows @label in @line. */
static int receive_line(int fd, const char *label, char *line)
{
	struct pollfd readable = { .fd = fd, .events = POLLIN };
	size_t used = 0;

	for (;;) {
		char *end = memchr(line, '\n', used), *start;
		ssize_t got;

		if (end) {
			*end++ = '\0';
			start = strstr(line, label);
			if (start) {
				start += strlen(label);
				memmove(line, start, end - start);
				return 0;
			}
			used -= end - line;
			memmove(line, end, used);
			continue;
		}
		got = poll(&readable, 1, PATIENCE_MS);
		if (!got)
			return -ETIMEDOUT;
		if (got > 0)
			got = read(fd, line + used, HOSTCTL_LINE_MAX - used);
		if (!got)
			return -EPIPE;
		if (got < 0 && errno != EINTR)
			return -errno;
		if (got > 0)
			used += got;
	}
}

/* Replaces the request in @line by its answer, and closes @fd. */
static int exchange(int fd, char *line)
{
	char label[48], text[HOSTCTL_LINE_MAX + sizeof(label) + 2];
	struct timespec now;
	int err;

	if (fd < 0)
		return fd;
	clock_gettime(CLOCK_MONOTONIC, &now);
	snprintf(label, sizeof(label), "@%x.%lx ", getpid(), (long)now.tv_nsec);
	snprintf(text, sizeof(text), "\n%s%s\n", label, line);
	err = send_text(fd, text);
	if (!err)
		err = receive_line(fd, label, line);
	close(fd);
	return err;
}

static int exchange_on_port(char *line)
{
	int lock = open(PORT_DIRECTORY, O_RDONLY | O_CLOEXEC), err;

	if (lock < 0)
		return -errno;
	while (flock(lock, LOCK_EX) && errno == EINTR)
		;
	err = exchange(open_port(), line);
	flock(lock, LOCK_UN);
	close(lock);
	return err;
}

static int ask(char *answer, size_t size, const char *format, va_list args)
{
	const char *path = getenv(HOSTCTL_SOCKET_ENV), *rest;
	char line[HOSTCTL_LINE_MAX];
	int err;

	vsnprintf(line, sizeof(line), format, args);
	err = path ? exchange(connect_socket(path), line) : exchange_on_port(line);
	if (err) {
		snprintf(answer, size, "%s", strerror(-err));
		return err;
	}
	rest = strchr(line, ' ');
	snprintf(answer, size, "%s", rest ? rest + 1 : "");
	return strncmp(line, "ok", 2) ? -EINVAL : 0;
}

bool hostctl_present(void)
{
	return getenv(HOSTCTL_SOCKET_ENV) || !access(HOSTCTL_PORT, F_OK);
}

int hostctl_ask(char *answer, size_t size, const char *format, ...)
{
	va_list args;
	int err;

	va_start(args, format);
	err = ask(answer, size, format, args);
	va_end(args);
	return err;
}

int hostctl(const char *format, ...)
{
	char answer[256];
	va_list args;
	int err;

	va_start(args, format);
	err = ask(answer, sizeof(answer), format, args);
	va_end(args);
	if (err)
		fprintf(stderr, "reference host: \"%s\": %s\n", format, answer);
	return err;
}

int64_t hostctl_field(const char *answer, const char *field)
{
	size_t length = strlen(field);

	for (const char *at = answer; (at = strstr(at, field)); at += length)
		if ((at == answer || at[-1] == ' ') && at[length] == '=')
			return strtoull(at + length + 1, NULL, 0);
	return -ENOENT;
}

int64_t hostctl_get(const char *field, const char *format, ...)
{
	char answer[HOSTCTL_LINE_MAX];
	va_list args;
	int err;

	va_start(args, format);
	err = ask(answer, sizeof(answer), format, args);
	va_end(args);
	return err ? err : hostctl_field(answer, field);
}

int64_t hostctl_counter(const char *name)
{
	return hostctl_get(name, "counters");
}

int hostctl_await(const char *name, int64_t value)
{
	for (int waited = 0, pause = 1; waited < PATIENCE_MS; waited += pause) {
		int64_t now = hostctl_counter(name);

		if (now < 0 || now == value)
			return now < 0 ? now : 0;
		poll(NULL, 0, pause);
		if (pause < 64)
			pause *= 2;
	}
	return -ETIMEDOUT;
}

/* Every record is a row of int64_t. Returns where the next one starts. */
static char *parse_record(char *text, void *record, size_t size)
{
	for (size_t at = 0; at < size; at += sizeof(int64_t)) {
		int64_t value = strtoll(text + (*text == ','), &text, 10);

		memcpy((char *)record + at, &value, sizeof(value));
	}
	return text;
}

int hostctl_mark(uint32_t tag, struct hostctl_mark *mark)
{
	char answer[256];
	int err = hostctl_ask(answer, sizeof(answer), "mark %u", tag);

	if (err)
		return err == -EINVAL ? -ENOENT : err;
	parse_record(answer, mark, sizeof(*mark));
	return 0;
}

static int read_log(const char *name, void *records, size_t size, int max)
{
	char answer[HOSTCTL_LINE_MAX], *text;
	long long from = 0;
	int count = 0, err;

	while (count < max) {
		err = hostctl_ask(answer, sizeof(answer), "log %s %lld", name, from);
		if (err)
			return err;
		from = hostctl_field(answer, "next");
		text = strchr(answer, ' ');
		if (!text)
			break;
		while (*text && count < max)
			text = parse_record(text, (char *)records + count++ * size, size);
	}
	return count;
}

int hostctl_marks(struct hostctl_mark *marks, int max)
{
	return read_log("marks", marks, sizeof(*marks), max);
}

int hostctl_commands(struct hostctl_command *commands, int max)
{
	return read_log("commands", commands, sizeof(*commands), max);
}

int hostctl_frames(struct hostctl_frame *frames, int max)
{
	return read_log("frames", frames, sizeof(*frames), max);
}
