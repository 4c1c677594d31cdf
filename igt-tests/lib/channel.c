// SPDX-License-Identifier: GPL-2.0-only
#include <sys/socket.h>

#include "channel.h"
#include "neptune_test.h"

struct fd_message {
	char byte;
	struct iovec data;
	struct msghdr header;
	long control[CMSG_SPACE(sizeof(int)) / sizeof(long)];
};

struct channel channel_create(void)
{
	const struct timeval patience = { .tv_sec = PATIENCE_MS / MSEC_PER_SEC };
	int ends[2];

	igt_assert_eq(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends), 0);
	for (int i = 0; i < 2; i++)
		igt_assert(!setsockopt(ends[i], SOL_SOCKET, SO_RCVTIMEO, &patience,
				       sizeof(patience)));
	return (struct channel){ ends[0], ends[1] };
}

void channel_send(int end, uint32_t value)
{
	igt_assert_eq(write(end, &value, sizeof(value)), sizeof(value));
}

uint32_t channel_receive(int end)
{
	uint32_t value;

	igt_assert_eq(TEMP_FAILURE_RETRY(read(end, &value, sizeof(value))), sizeof(value));
	return value;
}

static struct cmsghdr *prepare(struct fd_message *message)
{
	*message = (struct fd_message){
		.data = { &message->byte, 1 },
		.header = {
			.msg_iov = &message->data,
			.msg_iovlen = 1,
			.msg_control = message->control,
			.msg_controllen = sizeof(message->control),
		},
	};
	return (struct cmsghdr *)message->control;
}

void channel_send_fd(int end, int fd)
{
	struct fd_message message;
	struct cmsghdr *rights = prepare(&message);

	rights->cmsg_len = CMSG_LEN(sizeof(fd));
	rights->cmsg_level = SOL_SOCKET;
	rights->cmsg_type = SCM_RIGHTS;
	memcpy(CMSG_DATA(rights), &fd, sizeof(fd));
	igt_assert_eq(sendmsg(end, &message.header, 0), 1);
	close(fd);
}

int channel_receive_fd(int end)
{
	struct fd_message message;
	struct cmsghdr *rights = prepare(&message);
	int fd;

	igt_assert_eq(TEMP_FAILURE_RETRY(recvmsg(end, &message.header, MSG_CMSG_CLOEXEC)), 1);
	igt_assert_eq(rights->cmsg_type, SCM_RIGHTS);
	memcpy(&fd, CMSG_DATA(rights), sizeof(fd));
	return fd;
}
