// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: compositor PRODUCER
 *
 * Shows another process's dma-buf through wlroots' DRM backend, with no renderer.
 * It prints the modifiers that wlroots offers, as "offer MODIFIER NAME", and then
 * "ready". For each line "PICTURE MODIFIER" or "PICTURE any" on standard input it
 * runs PRODUCER, and prints "shown MODIFIER RESOURCE PLANES BYTES" once that
 * buffer is on the screen.
 */
#define WLR_USE_UNSTABLE
#include <drm_fourcc.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wlr/backend.h>
#include <wlr/backend/drm.h>
#include <wlr/backend/session.h>
#include <wlr/interfaces/wlr_buffer.h>
#include <wlr/render/drm_format_set.h>
#include <wlr/util/log.h>
#include <xf86drm.h>

#include "must.h"
#include "neptune_drm.h"

struct compositor {
	const char *producer;
	struct wl_event_loop *loop;
	struct wlr_backend *backend;
	struct wlr_output *output;
	struct wlr_output_mode *mode;
	const struct wlr_drm_format *format;
	struct wl_listener new_output, present;
	bool presented;
	/* Handles are not counted, so this is not the file that wlroots imports into. */
	int info_fd;
};

struct client_buffer {
	struct wlr_buffer base;
	struct wlr_dmabuf_attributes attributes;
};

static void client_buffer_destroy(struct wlr_buffer *base)
{
	struct client_buffer *buffer = wl_container_of(base, buffer, base);

	close(buffer->attributes.fd[0]);
	free(buffer);
}

static bool client_buffer_get_dmabuf(struct wlr_buffer *base, struct wlr_dmabuf_attributes *out)
{
	struct client_buffer *buffer = wl_container_of(base, buffer, base);

	*out = buffer->attributes;
	return true;
}

static struct wlr_buffer *client_buffer_create(int dmabuf, const struct drm_neptune_layout *layout)
{
	static const struct wlr_buffer_impl impl = {
		.destroy = client_buffer_destroy,
		.get_dmabuf = client_buffer_get_dmabuf,
	};
	struct client_buffer *buffer = calloc(1, sizeof(*buffer));

	EXPECT(buffer);
	buffer->attributes = (struct wlr_dmabuf_attributes){
		.width = layout->width,
		.height = layout->height,
		.format = layout->format,
		.modifier = layout->modifier,
		.n_planes = layout->num_planes,
	};
	for (uint32_t i = 0; i < layout->num_planes; i++) {
		buffer->attributes.fd[i] = dmabuf;
		buffer->attributes.stride[i] = layout->pitches[i];
		buffer->attributes.offset[i] = layout->offsets[i];
	}
	wlr_buffer_init(&buffer->base, &impl, layout->width, layout->height);
	return &buffer->base;
}

static struct drm_neptune_bo_info ask_dmabuf(struct compositor *c, int dmabuf)
{
	struct drm_neptune_bo_info info = {};

	MUST(drmPrimeFDToHandle(c->info_fd, dmabuf, &info.handle));
	MUST(drmIoctl(c->info_fd, DRM_IOCTL_NEPTUNE_BO_INFO, &info));
	MUST(drmCloseBufferHandle(c->info_fd, info.handle));
	EXPECT(info.layout.num_planes);
	return info;
}

static int receive_fd(int socket)
{
	int fd;
	union {
		struct cmsghdr header;
		char space[CMSG_SPACE(sizeof(fd))];
	} control = {};
	struct msghdr message = { .msg_control = &control, .msg_controllen = sizeof(control) };

	MUST(recvmsg(socket, &message, MSG_CMSG_CLOEXEC));
	EXPECT(control.header.cmsg_type == SCM_RIGHTS);
	memcpy(&fd, CMSG_DATA(&control.header), sizeof(fd));
	return fd;
}

static char *number(uint64_t value)
{
	char *text;

	MUST(asprintf(&text, "%" PRIu64, value));
	return text;
}

static void exec_producer(struct compositor *c, int picture, const uint64_t *modifiers, int count)
{
	const int fixed = 4;
	char **argv = calloc(fixed + count + 1, sizeof(*argv)), **next = argv;

	EXPECT(argv);
	*next++ = (char *)c->producer;
	*next++ = number(c->mode->width);
	*next++ = number(c->mode->height);
	*next++ = number(picture);
	for (int i = 0; i < count; i++)
		*next++ = number(modifiers[i]);
	MUST(execv(c->producer, argv));
}

static int produce(struct compositor *c, int picture, const uint64_t *modifiers, int count)
{
	int sockets[2], dmabuf, status;
	pid_t child;

	MUST(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets));
	child = MUST(fork());
	if (!child) {
		MUST(dup2(sockets[1], STDOUT_FILENO));
		exec_producer(c, picture, modifiers, count);
	}
	close(sockets[1]);
	dmabuf = receive_fd(sockets[0]);
	close(sockets[0]);
	MUST(waitpid(child, &status, 0));
	EXPECT(status == 0);
	return dmabuf;
}

static void show(struct compositor *c, int dmabuf)
{
	struct drm_neptune_bo_info info = ask_dmabuf(c, dmabuf);
	struct wlr_buffer *buffer = client_buffer_create(dmabuf, &info.layout);
	struct wlr_output_state state;

	wlr_output_state_init(&state);
	if (!c->output->enabled) {
		wlr_output_state_set_enabled(&state, true);
		wlr_output_state_set_mode(&state, c->mode);
	}
	wlr_output_state_set_buffer(&state, buffer);
	EXPECT(wlr_output_test_state(c->output, &state));
	c->presented = false;
	EXPECT(wlr_output_commit_state(c->output, &state));
	wlr_output_state_finish(&state);
	wlr_buffer_drop(buffer);

	while (!c->presented)
		MUST(wl_event_loop_dispatch(c->loop, -1));
	printf("shown 0x%016llx %u %u %llu\n", info.layout.modifier, info.resource_id,
	       info.layout.num_planes, info.size);
}

static void on_present(struct wl_listener *listener, void *data)
{
	struct compositor *c = wl_container_of(listener, c, present);
	const struct wlr_output_event_present *event = data;

	EXPECT(event->presented);
	c->presented = true;
}

static void on_new_output(struct wl_listener *listener, void *data)
{
	struct compositor *c = wl_container_of(listener, c, new_output);

	if (c->output)
		return;
	c->output = data;
	c->present.notify = on_present;
	wl_signal_add(&c->output->events.present, &c->present);
}

static void start_backend(struct compositor *c, struct wlr_session **session)
{
	const struct wlr_drm_format_set *formats;

	c->loop = wl_event_loop_create();
	c->backend = wlr_backend_autocreate(c->loop, session);
	EXPECT(c->backend);
	c->new_output.notify = on_new_output;
	wl_signal_add(&c->backend->events.new_output, &c->new_output);
	EXPECT(wlr_backend_start(c->backend));
	EXPECT(c->output && wlr_output_is_drm(c->output));

	c->mode = wlr_output_preferred_mode(c->output);
	formats = wlr_output_get_primary_formats(c->output, WLR_BUFFER_CAP_DMABUF);
	EXPECT(c->mode && formats);
	c->format = wlr_drm_format_set_get(formats, DRM_FORMAT_XRGB8888);
	EXPECT(c->format);
	c->info_fd = MUST(wlr_drm_backend_get_non_master_fd(c->output->backend));
}

static void print_offer(uint64_t modifier)
{
	char *vendor = drmGetFormatModifierVendor(modifier);
	char *name = drmGetFormatModifierName(modifier);

	printf("offer 0x%016" PRIx64 " %s %s\n", modifier, modifier && vendor ? vendor : "",
	       name ?: "");
	free(vendor);
	free(name);
}

/* INVALID stands for an implicit layout, which no buffer can be asked for. */
static int list_offers(struct compositor *c, uint64_t *offers)
{
	int count = 0;

	for (size_t i = 0; i < c->format->len; i++) {
		if (c->format->modifiers[i] == DRM_FORMAT_MOD_INVALID)
			continue;
		offers[count++] = c->format->modifiers[i];
		print_offer(c->format->modifiers[i]);
	}
	puts("ready");
	return count;
}

int main(int argc, char **argv)
{
	struct compositor c = { .producer = argv[1] };
	struct wlr_session *session;
	uint64_t *offers, modifier;
	int picture, count;
	char choice[32];

	if (argc != 2)
		errx(2, "usage: compositor PRODUCER");
	setlinebuf(stdout);
	wlr_log_init(WLR_INFO, NULL);
	start_backend(&c, &session);
	offers = calloc(c.format->len, sizeof(*offers));
	EXPECT(offers);
	count = list_offers(&c, offers);

	while (scanf("%d %31s", &picture, choice) == 2) {
		modifier = strtoull(choice, NULL, 0);
		if (!strcmp(choice, "any"))
			show(&c, produce(&c, picture, offers, count));
		else
			show(&c, produce(&c, picture, &modifier, 1));
	}

	wl_list_remove(&c.present.link);
	wl_list_remove(&c.new_output.link);
	wlr_backend_destroy(c.backend);
	wl_event_loop_destroy(c.loop);
	free(offers);
	return EXIT_SUCCESS;
}
