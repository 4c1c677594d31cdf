// SPDX-License-Identifier: GPL-2.0-only
/* The reference host: a virtio-gpu device for tests, as a vhost-user back end. */
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "control.h"
#include "device.h"
#include "report.h"
#include "settings.h"
#include "vhost.h"

#define MAX_CLIENTS	16

static const char usage[] =
	"usage: neptune-host --socket PATH --control PATH [KEY=VALUE...]\n"
	"\n"
	"Serves one vhost-user front end on the first socket, and requests on the\n"
	"second. tests/host/hostctl.h lists the requests and the settings. The exit\n"
	"status is 1 if the guest broke a rule, and 2 after an error.\n";

enum {
	WATCH_KICK,
	WATCH_FRONT_END = WATCH_KICK + NUM_QUEUES,
	WATCH_ANSWER,
	WATCH_CONTROL,
	WATCH_CLIENT,
	NUM_WATCHES = WATCH_CLIENT + MAX_CLIENTS,
};

static struct pollfd watches[NUM_WATCHES];

static struct client {
	char text[HOSTCTL_LINE_MAX];
	size_t used;
} clients[MAX_CLIENTS];

/* The socket gets its name only once it listens, for those who wait for the name. */
static int listen_at(const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_STREAM, 0);

	if (strlen(path) + 1 >= sizeof(address.sun_path))
		die("%s: the path is too long", path);
	sprintf(address.sun_path, "%s~", path);
	if (bind(fd, (struct sockaddr *)&address, sizeof(address)) || listen(fd, MAX_CLIENTS) ||
	    rename(address.sun_path, path))
		die("%s: %m", path);
	return fd;
}

static void accept_client(void)
{
	int fd = accept(watches[WATCH_CONTROL].fd, NULL, NULL);

	for (int i = 0; i < MAX_CLIENTS; i++) {
		if (watches[WATCH_CLIENT + i].fd < 0) {
			watches[WATCH_CLIENT + i].fd = fd;
			clients[i].used = 0;
			return;
		}
	}
	close(fd);
}

static void serve_client(struct client *client, int *fd)
{
	ssize_t got = read(*fd, client->text + client->used, sizeof(client->text) - client->used);
	char *end;

	if (got <= 0) {
		close(*fd);
		*fd = -1;
		return;
	}
	client->used += got;
	while ((end = memchr(client->text, '\n', client->used))) {
		const char *answer;

		*end++ = '\0';
		answer = control_answer(client->text);
		/* A client that does not read must not stop the device. */
		send(*fd, answer, strlen(answer), MSG_DONTWAIT | MSG_NOSIGNAL);
		client->used -= end - client->text;
		memmove(client->text, end, client->used);
	}
	if (client->used == sizeof(client->text))
		client->used = 0;
}

static void sleep_until_needed(void)
{
	struct timespec timeout = {};
	u64 due = 0, now = now_ns();
	bool timed = timers_next(&due);

	for (int i = 0; i < NUM_QUEUES; i++)
		watches[WATCH_KICK + i].fd =
			transport.queues[i].running ? transport.queues[i].kick_fd : -1;
	watches[WATCH_ANSWER].fd = vhost_awaited_fd();
	if (due > now)
		timeout = (struct timespec){ (due - now) / NS_PER_S, (due - now) % NS_PER_S };
	if (ppoll(watches, NUM_WATCHES, timed ? &timeout : NULL, NULL) < 0 && errno != EINTR)
		die("cannot poll: %m");
}

static void serve(void)
{
	bool connected = false;

	for (;;) {
		int *front_end = &watches[WATCH_FRONT_END].fd;
		eventfd_t kicks;

		sleep_until_needed();
		for (int i = WATCH_KICK; i < WATCH_KICK + NUM_QUEUES; i++)
			if (watches[i].revents && !eventfd_read(watches[i].fd, &kicks))
				device_kicked(kicks);
		if (watches[WATCH_ANSWER].revents)
			vhost_receive_answer();
		device_run();

		if (watches[WATCH_FRONT_END].revents && !connected) {
			int listener = *front_end;

			*front_end = accept(listener, NULL, NULL);
			close(listener);
			connected = true;
		} else if (watches[WATCH_FRONT_END].revents) {
			if (!vhost_serve(*front_end))
				return;
			device_run();
		}
		for (int i = 0; i < MAX_CLIENTS; i++)
			if (watches[WATCH_CLIENT + i].revents)
				serve_client(&clients[i], &watches[WATCH_CLIENT + i].fd);
		if (watches[WATCH_CONTROL].revents)
			accept_client();
	}
}

int main(int argc, char **argv)
{
	const char *socket_path = NULL, *control_path = NULL, *error;

	settings_init();
	for (int i = 1; i < argc; i++) {
		if (!strcmp(argv[i], "--help"))
			return fputs(usage, stdout) < 0;
		if (!strcmp(argv[i], "--socket")) {
			socket_path = argv[++i];
		} else if (!strcmp(argv[i], "--control")) {
			control_path = argv[++i];
		} else {
			error = settings_parse(argv[i], true);
			if (error)
				die("%s: %s", argv[i], error);
		}
	}
	if (!socket_path || !control_path) {
		fputs(usage, stderr);
		return 2;
	}

	/* The default slack of 50 us would show in delays and in polling a ring. */
	prctl(PR_SET_TIMERSLACK, NS_PER_US);
	vhost_init();
	for (int i = 0; i < NUM_WATCHES; i++)
		watches[i] = (struct pollfd){ .fd = -1, .events = POLLIN };
	watches[WATCH_FRONT_END].fd = listen_at(socket_path);
	watches[WATCH_CONTROL].fd = listen_at(control_path);
	serve();

	unlink(socket_path);
	unlink(control_path);
	if (counters.violations)
		fprintf(stderr, "neptune-host: %" PRIu64 " violations\n", counters.violations);
	return !!counters.violations;
}
