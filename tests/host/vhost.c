// SPDX-License-Identifier: GPL-2.0-only
#include "vhost.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/virtio_config.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "device.h"
#include "settings.h"

enum message_type {
	GET_FEATURES = 1,
	SET_FEATURES = 2,
	SET_OWNER = 3,
	SET_MEM_TABLE = 5,
	SET_VRING_NUM = 8,
	SET_VRING_ADDR = 9,
	SET_VRING_BASE = 10,
	GET_VRING_BASE = 11,
	SET_VRING_KICK = 12,
	SET_VRING_CALL = 13,
	SET_VRING_ERR = 14,
	GET_PROTOCOL_FEATURES = 15,
	SET_PROTOCOL_FEATURES = 16,
	SET_VRING_ENABLE = 18,
	SET_BACKEND_REQ_FD = 21,
	GET_CONFIG = 24,
	SET_CONFIG = 25,
	GET_SHMEM_CONFIG = 44,
};

enum { BACKEND_CONFIG_CHANGE = 2, BACKEND_SHMEM_MAP = 9 };

#define FLAG_VERSION		1
#define FLAG_REPLY		BIT(2)
#define FLAG_NEED_REPLY		BIT(3)
#define F_PROTOCOL_FEATURES	BIT(30)
#define PROTOCOL_REPLY_ACK	BIT(3)
#define PROTOCOL_BACKEND_REQ	BIT(5)
#define PROTOCOL_CONFIG		BIT(9)
#define PROTOCOL_SEND_FD	BIT(10)
#define PROTOCOL_SHMEM		BIT(22)
#define VRING_INDEX_MASK	0xff
#define SHMEM_WRITABLE		1
#define MAX_CONFIG		256
#define MAX_SHMEM_REGIONS	256

struct shared_region {
	u64 guest, size, user, offset;
};

struct message {
	struct {
		u32 type, flags, size;
	} header;
	union {
		u64 value;
		struct {
			u32 index, value;
		} state;
		struct {
			u32 index, flags;
			u64 desc, used, avail, log;
		} address;
		struct {
			u32 count, padding;
			struct shared_region regions[MAX_REGIONS];
		} table;
		struct {
			u32 offset, size, flags;
			u8 data[MAX_CONFIG];
		} config;
		struct {
			u32 count, padding;
			u64 sizes[MAX_SHMEM_REGIONS];
		} shmem;
		struct {
			u8 id, padding[7];
			u64 file_offset, offset, size, flags;
		} map;
	};
	int fds[MAX_REGIONS];
	u32 num_fds;
};

union fd_buffer {
	struct cmsghdr header;
	char space[CMSG_SPACE(MAX_REGIONS * sizeof(int))];
};

static int backend_fd = -1, window_fd = -1;
/* A driver has started the device since the last reset. */
static bool driven;
/* Files of guest memory by inode. They stay mapped, so pointers outlive a table. */
static struct map files;

static void send_message(int socket, struct message *message, u32 size, int fd)
{
	struct iovec parts[] = {
		{ &message->header, sizeof(message->header) }, { &message->value, size },
	};
	struct msghdr packet = { .msg_iov = parts, .msg_iovlen = ARRAY_SIZE(parts) };
	union fd_buffer buffer = {
		.header = {
			.cmsg_len = CMSG_LEN(sizeof(fd)),
			.cmsg_level = SOL_SOCKET,
			.cmsg_type = SCM_RIGHTS,
		},
	};

	message->header.flags |= FLAG_VERSION;
	message->header.size = size;
	if (fd >= 0) {
		memcpy(CMSG_DATA(&buffer.header), &fd, sizeof(fd));
		packet.msg_control = &buffer;
		packet.msg_controllen = CMSG_SPACE(sizeof(fd));
	}
	if (sendmsg(socket, &packet, MSG_NOSIGNAL) < 0 && errno != EPIPE && errno != ECONNRESET)
		die("cannot write to the front end: %m");
}

static bool receive_message(int socket, struct message *message)
{
	struct iovec part = { &message->header, sizeof(message->header) };
	union fd_buffer buffer;
	struct msghdr packet = {
		.msg_iov = &part, .msg_iovlen = 1,
		.msg_control = &buffer, .msg_controllen = sizeof(buffer),
	};
	u32 size;

	*message = (struct message){};
	if (recvmsg(socket, &packet, MSG_WAITALL) != sizeof(message->header))
		return false;
	if (packet.msg_controllen) {
		message->num_fds = (buffer.header.cmsg_len - CMSG_LEN(0)) / sizeof(int);
		memcpy(message->fds, CMSG_DATA(&buffer.header), message->num_fds * sizeof(int));
	}
	size = message->header.size;
	if (size > sizeof(message->shmem))
		die("vhost-user message %u is too long", message->header.type);
	return !size || recv(socket, &message->value, size, MSG_WAITALL) == size;
}

static void take_fd(struct message *message, int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = message->num_fds ? message->fds[--message->num_fds] : -1;
}

static u8 *map_file(int fd, u64 end)
{
	struct stat file;
	u8 *data;

	if (fstat(fd, &file) || end > (u64)file.st_size)
		die("a region of guest memory lies outside its file");
	data = map_get(&files, file.st_ino);
	if (!data) {
		data = mmap(NULL, file.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
		if (data == MAP_FAILED)
			die("cannot map guest memory: %m");
		map_set(&files, file.st_ino, data);
	}
	return data;
}

static void set_memory_table(const struct message *message)
{
	if (message->table.count != message->num_fds)
		die("guest memory must be shared: use memory-backend-memfd");
	transport.num_regions = message->table.count;
	for (u32 i = 0; i < transport.num_regions; i++) {
		const struct shared_region *region = &message->table.regions[i];

		transport.regions[i] = (struct region){
			.guest = region->guest, .user = region->user, .size = region->size,
			.data = map_file(message->fds[i], region->offset + region->size) +
				region->offset,
		};
	}
}

static void *front_end_memory(u64 address)
{
	for (u32 i = 0; i < transport.num_regions; i++)
		if (address - transport.regions[i].user < transport.regions[i].size)
			return transport.regions[i].data + (address - transport.regions[i].user);
	die("a virtqueue lies outside guest memory");
}

static struct virtqueue *queue_at(u32 index)
{
	if (index >= NUM_QUEUES)
		die("the device has two queues: use num_vqs=2");
	return &transport.queues[index];
}

/*
 * QEMU drops the mapping at each reset. It sends a new memory table before it
 * answers, so the answer is awaited in the main loop.
 */
static void map_window(void)
{
	struct message message = {
		.header = { .type = BACKEND_SHMEM_MAP, .flags = FLAG_NEED_REPLY },
		.map = {
			.id = VIRTIO_GPU_SHM_ID_HOST_VISIBLE,
			.size = startup.window_mib << 20,
			.flags = SHMEM_WRITABLE,
		},
	};

	if (window_fd < 0 || transport.awaiting_window)
		return;
	send_message(backend_fd, &message, sizeof(message.map), window_fd);
	transport.awaiting_window = true;
}

static void reset(void)
{
	if (driven)
		device_reset();
	driven = false;
	bound = settings;
}

/*
 * The queues stop alike for a paused VM and for a reset, and QEMU's generic device
 * does not say which it is. Only after a pause do they go on where they stopped.
 */
static void set_base(struct virtqueue *queue, u16 base)
{
	if (queue == &transport.queues[CONTROL_QUEUE] && base != queue->next_avail)
		reset();
	queue->next_avail = base;
}

static void start_queue(struct virtqueue *queue)
{
	if (queue->kick_fd < 0 || !queue->ring.num || !queue->ring.used)
		die("a virtqueue was started before it was set up");
	if (startup.queue_size != SETTING_AUTO && queue->ring.num != startup.queue_size)
		die("the queues have the wrong size: use vq_size=%ju",
		    (uintmax_t)startup.queue_size);
	fcntl(queue->kick_fd, F_SETFL, O_NONBLOCK);
	queue->next_used = queue->ring.used->idx;
	queue->announced = queue->next_used;
	queue->running = true;
	if (!driven) {
		bound = settings;
		map_window();
	}
	driven = true;
}

static void access_config(struct message *message, bool write)
{
	u8 config[MAX_CONFIG] = {}, *part = config + message->config.offset;

	if (!range_fits(message->config.offset, message->config.size, sizeof(config)))
		die("the configuration is too long: use config_size=20");
	/* A guest that runs while the queues do not has reset the device. */
	if (!transport.queues[CONTROL_QUEUE].running)
		reset();
	device_read_config(config);
	if (write) {
		memcpy(part, message->config.data, message->config.size);
		device_write_config(config);
	} else {
		memcpy(message->config.data, part, message->config.size);
	}
}

/* Returns the size of the reply, which it leaves in @message, or 0 if there is none. */
static u32 handle(struct message *message)
{
	struct virtqueue *queue;

	switch (message->header.type) {
	case GET_FEATURES:
		message->value = startup.features | BIT(VIRTIO_F_VERSION_1) | F_PROTOCOL_FEATURES;
		return sizeof(message->value);
	case SET_FEATURES:
		transport.features = message->value;
		return 0;
	case GET_PROTOCOL_FEATURES:
		message->value = PROTOCOL_REPLY_ACK | PROTOCOL_BACKEND_REQ | PROTOCOL_CONFIG |
				 PROTOCOL_SEND_FD | (window_fd >= 0 ? PROTOCOL_SHMEM : 0);
		return sizeof(message->value);
	case SET_MEM_TABLE:
		set_memory_table(message);
		return 0;
	case SET_VRING_NUM:
		queue_at(message->state.index)->ring.num = message->state.value;
		return 0;
	case SET_VRING_ADDR:
		queue = queue_at(message->address.index);
		queue->ring.desc = front_end_memory(message->address.desc);
		queue->ring.avail = front_end_memory(message->address.avail);
		queue->ring.used = front_end_memory(message->address.used);
		return 0;
	case SET_VRING_BASE:
		set_base(queue_at(message->state.index), message->state.value);
		return 0;
	case GET_VRING_BASE:
		queue = queue_at(message->state.index);
		queue->running = false;
		message->state.value = queue->next_avail;
		return sizeof(message->state);
	case SET_VRING_KICK:
		take_fd(message, &queue_at(message->value & VRING_INDEX_MASK)->kick_fd);
		return 0;
	case SET_VRING_CALL:
		take_fd(message, &queue_at(message->value & VRING_INDEX_MASK)->call_fd);
		return 0;
	case SET_VRING_ENABLE:
		queue = queue_at(message->state.index);
		if (message->state.value)
			start_queue(queue);
		else
			queue->running = false;
		return 0;
	case SET_BACKEND_REQ_FD:
		take_fd(message, &backend_fd);
		return 0;
	case GET_CONFIG:
		access_config(message, false);
		return message->header.size;
	case SET_CONFIG:
		access_config(message, true);
		return 0;
	case GET_SHMEM_CONFIG:
		message->shmem.count = 1;
		message->shmem.sizes[VIRTIO_GPU_SHM_ID_HOST_VISIBLE] = startup.window_mib << 20;
		return sizeof(message->shmem);
	case SET_OWNER:
	case SET_PROTOCOL_FEATURES:
	case SET_VRING_ERR:
		return 0;
	default:
		die("unknown vhost-user message %u", message->header.type);
	}
}

static void notify_config(void)
{
	struct message message = { .header.type = BACKEND_CONFIG_CHANGE };

	if (backend_fd >= 0)
		send_message(backend_fd, &message, 0, -1);
}

void vhost_init(void)
{
	transport.notify_config = notify_config;
	if (startup.window_mib)
		window_fd = window_create(startup.window_mib << 20);
}

bool vhost_serve(int socket)
{
	struct message message;
	u32 size;

	if (!receive_message(socket, &message))
		return false;
	size = handle(&message);
	while (message.num_fds)
		close(message.fds[--message.num_fds]);
	if (!size && message.header.flags & FLAG_NEED_REPLY) {
		message.value = 0;
		size = sizeof(message.value);
	}
	message.header.flags = FLAG_REPLY;
	if (size)
		send_message(socket, &message, size, -1);
	return true;
}

int vhost_awaited_fd(void)
{
	return transport.awaiting_window ? backend_fd : -1;
}

void vhost_receive_answer(void)
{
	struct message message;

	if (receive_message(backend_fd, &message) && message.value)
		fputs("neptune-host: the front end did not map the window\n", stderr);
	transport.awaiting_window = false;
}
