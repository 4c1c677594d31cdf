// SPDX-License-Identifier: GPL-2.0-only
#include "harness.h"

#include <inttypes.h>
#include <poll.h>
#include <regex.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "control.h"

#define QUEUE_SIZE	256
#define MAX_TICKETS	16384
#define DEADLINE_S	120
#define BUFFER_BYTES	32768

/* Guest memory starts at address 0. Each pair of descriptors has its own buffers. */
struct guest {
	u8 rings[NUM_QUEUES][4 * PAGE_BYTES];
	struct vring_desc table[MAX_SEGMENTS + 1];
	struct {
		u8 command[BUFFER_BYTES], reply[BUFFER_BYTES];
	} buffers[QUEUE_SIZE / 2];
};

static struct ticket {
	u32 slot, length, order;
} tickets[MAX_TICKETS];

u8 *pages, *window;
u64 next_fence = 1;

static struct guest *guest;
static struct ticket *slot_owners[QUEUE_SIZE / 2];
static int num_tickets;
static u16 used_seen[NUM_QUEUES];
static u64 violations_seen;

void check_equal(int64_t actual, int64_t expected, const char *text, const char *file, int line)
{
	if (actual == expected)
		return;
	printf("# %s:%d: %s is %#" PRIx64 ", not %#" PRIx64 "\n", file, line, text, actual,
	       expected);
	fflush(stdout);
	_exit(1);
}

bool took_violation(const char *words)
{
	return counters.violations == ++violations_seen && strstr(last_violation(), words);
}

static void collect(void)
{
	static u32 order;

	for (int i = 0; i < NUM_QUEUES; i++) {
		struct vring *ring = &transport.queues[i].ring;

		for (; used_seen[i] != ring->used->idx; used_seen[i]++) {
			struct vring_used_elem used = ring->used->ring[used_seen[i] % QUEUE_SIZE];

			if (used.id >= QUEUE_SIZE)
				continue;
			slot_owners[used.id / 2]->length = used.len;
			slot_owners[used.id / 2]->order = ++order;
			slot_owners[used.id / 2] = NULL;
		}
		vring_used_event(ring) = used_seen[i];
	}
}

static void kick(struct vring *ring, u16 head)
{
	ring->avail->ring[ring->avail->idx++ % QUEUE_SIZE] = head;
	device_kicked(1);
	device_run();
	collect();
}

static u64 address_of(const void *data)
{
	return (const u8 *)data - (u8 *)guest;
}

int send_on(int queue, const void *command, size_t size)
{
	struct vring *ring = &transport.queues[queue].ring;
	static u32 slot;

	do
		slot = (slot + 1) % ARRAY_SIZE(slot_owners);
	while (slot_owners[slot]);
	slot_owners[slot] = &tickets[num_tickets];
	tickets[num_tickets].slot = slot;
	memcpy(guest->buffers[slot].command, command, size);
	memset(guest->buffers[slot].reply, 0, BUFFER_BYTES);
	ring->desc[2 * slot] = (struct vring_desc){
		address_of(guest->buffers[slot].command), size, VRING_DESC_F_NEXT, 2 * slot + 1,
	};
	ring->desc[2 * slot + 1] = (struct vring_desc){
		address_of(guest->buffers[slot].reply), BUFFER_BYTES, VRING_DESC_F_WRITE, 0,
	};
	kick(ring, 2 * slot);
	return num_tickets++;
}

void send_chain(const struct vring_desc *table, u32 count)
{
	struct vring *ring = &transport.queues[CONTROL_QUEUE].ring;

	memcpy(guest->table, table, count * sizeof(*table));
	ring->desc[0] = (struct vring_desc){
		address_of(guest->table), count * sizeof(*table), VRING_DESC_F_INDIRECT, 0,
	};
	slot_owners[0] = &tickets[num_tickets++];
	kick(ring, 0);
}

void *reply_of(int ticket)
{
	return guest->buffers[tickets[ticket].slot].reply;
}

u32 answer_order(int ticket)
{
	collect();
	return tickets[ticket].order;
}

u32 response_of(int ticket)
{
	return answer_order(ticket) ? *(u32 *)reply_of(ticket) : 0;
}

u32 reply_length(int ticket)
{
	return tickets[ticket].length;
}

void run_for_ms(unsigned int ms)
{
	poll(NULL, 0, ms);
	device_run();
}

void await_response(int ticket)
{
	while (!answer_order(ticket))
		run_for_ms(1);
}

static const char *control(const char *format, va_list args)
{
	char line[256];
	const char *answer;

	vsnprintf(line, sizeof(line), format, args);
	answer = control_answer(line);
	check_equal(strncmp(answer, "ok", 2), 0, answer, format, 0);
	return answer;
}

void tell(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	control(format, args);
	va_end(args);
}

int64_t ask(const char *field, const char *format, ...)
{
	const char *answer;
	va_list args;

	va_start(args, format);
	answer = control(format, args);
	va_end(args);
	return hostctl_field(answer, field);
}

u32 create_context(u32 id, u32 capset)
{
	struct virtio_gpu_ctx_create create = {
		HDR(CTX_CREATE), .hdr.ctx_id = id, .context_init = capset,
	};

	create.nlen = sprintf(create.debug_name, "context%u", id);
	return CALL(create);
}

u32 simple_command(u32 type, u32 context, u32 resource)
{
	struct virtio_gpu_ctx_resource command = {
		.hdr.type = type, .hdr.ctx_id = context, .resource_id = resource,
	};

	return CALL(command);
}

u32 create_blob(u32 id, u64 size, u64 blob_id)
{
	struct virtio_gpu_resource_create_blob create = {
		HDR(RESOURCE_CREATE_BLOB), .hdr.ctx_id = PLAIN, .resource_id = id,
		.blob_mem = VIRTIO_GPU_BLOB_MEM_HOST3D,
		.blob_flags = VIRTIO_GPU_BLOB_FLAG_USE_MAPPABLE, .blob_id = blob_id, .size = size,
	};

	return CALL(create);
}

u32 map_blob(u32 id, u64 offset)
{
	struct virtio_gpu_resource_map_blob map = {
		HDR(RESOURCE_MAP_BLOB), .resource_id = id, .offset = offset,
	};

	return CALL(map);
}

void create_2d(u32 id, u32 width, u32 height)
{
	struct virtio_gpu_resource_create_2d create = {
		HDR(RESOURCE_CREATE_2D), .resource_id = id, .width = width, .height = height,
		.format = VIRTIO_GPU_FORMAT_B8G8R8X8_UNORM,
	};
	struct {
		struct virtio_gpu_resource_attach_backing command;
		struct virtio_gpu_mem_entry entries[3];
	} attach = {
		{ HDR(RESOURCE_ATTACH_BACKING), .resource_id = id, .nr_entries = 3 },
		{
			{ GUEST_PAGES + PAGE_BYTES, PAGE_BYTES, 0 },
			{ GUEST_PAGES, PAGE_BYTES, 0 },
			{ GUEST_PAGES + 2 * PAGE_BYTES, GUEST_PAGES_SIZE - 2 * PAGE_BYTES, 0 },
		},
	};

	CHECK_EQ(CALL(create), RESP_OK);
	CHECK_EQ(CALL(attach), RESP_OK);
}

u32 transfer_2d(u32 id, u32 width, u32 height)
{
	struct virtio_gpu_transfer_to_host_2d transfer = {
		HDR(TRANSFER_TO_HOST_2D), .resource_id = id, .r = { 0, 0, width, height },
	};

	return CALL(transfer);
}

u32 show_blob(u32 scanout, u32 id, const struct image *image)
{
	struct virtio_neptune_set_scanout set = {
		.hdr.type = VIRTIO_NEPTUNE_CMD_SET_SCANOUT, .scanout_id = scanout,
		.resource_id = id, .r = { 0, 0, image->width, image->height },
		.image = { image->modifier, image->format, image->width, image->height, 0 },
		.planes.num_planes = image->num_planes,
	};

	memcpy(set.planes.pitches, image->pitches, sizeof(image->pitches));
	memcpy(set.planes.offsets, image->offsets, sizeof(image->offsets));
	return CALL(set);
}

int flush(u32 id, bool fenced)
{
	struct virtio_gpu_resource_flush command = {
		HDR(RESOURCE_FLUSH), .hdr.flags = fenced ? VIRTIO_GPU_FLAG_FENCE : 0,
		.hdr.fence_id = next_fence++, .resource_id = id,
	};

	return SEND(command);
}

int submit(u32 context, int ring, const void *stream, size_t size)
{
	struct {
		struct virtio_gpu_cmd_submit command;
		u8 stream[PAGE_BYTES];
	} job = { .command = { HDR(SUBMIT_3D), .hdr.ctx_id = context, .size = size } };

	if (ring != HOSTCTL_UNFENCED) {
		job.command.hdr.flags = VIRTIO_GPU_FLAG_FENCE;
		job.command.hdr.fence_id = next_fence++;
	}
	if (ring >= 0) {
		job.command.hdr.flags |= VIRTIO_GPU_FLAG_INFO_RING_IDX;
		job.command.hdr.ring_idx = ring;
	}
	if (size)
		memcpy(job.stream, stream, size);
	return send_on(CONTROL_QUEUE, &job, sizeof(job.command) + size);
}

int submit_gated(u32 context, int ring, u32 gate, u32 tag)
{
	struct {
		struct testdev_gate gate;
		struct testdev_mark mark;
	} stream = {
		{ NPT_HEADER(TESTDEV_GATE, stream.gate), .gate = gate },
		{ NPT_HEADER(TESTDEV_MARK, stream.mark), .tag = tag },
	};

	return SUBMIT(context, ring, stream);
}

void create_ring(u64 idle_ns)
{
	struct npt_ring_create create = {
		NPT_HEADER(NPT_RING_CREATE, create), .id = RING_ID, .resource = RING_BLOB,
		.head_offset = NPT_RING_HEAD, .tail_offset = NPT_RING_TAIL,
		.status_offset = NPT_RING_STATUS, .buffer_offset = NPT_RING_DATA,
		.buffer_size = RING_BYTES, .idle_ns = idle_ns,
	};
	struct npt_stream replies = {
		NPT_HEADER(NPT_SET_REPLY_STREAM, replies), .resource = RING_BLOB,
		.offset = RING_REPLIES, .size = PAGE_BYTES - RING_REPLIES,
	};

	create_blob(RING_BLOB, PAGE_BYTES, 0);
	map_blob(RING_BLOB, 0);
	ring_put(&replies, sizeof(replies));
	SUBMIT(PLAIN, 0, create);
	CHECK(ring_is_empty());
}

u32 ring_field(u32 offset)
{
	return *(u32 *)(window + offset);
}

bool ring_is_empty(void)
{
	return ring_field(NPT_RING_HEAD) == ring_field(NPT_RING_TAIL);
}

void ring_put(const void *command, size_t size)
{
	u32 *tail = (u32 *)(window + NPT_RING_TAIL);

	for (size_t i = 0; i < size; i++)
		window[NPT_RING_DATA + (*tail)++ % RING_BYTES] = ((const u8 *)command)[i];
}

void ring_notify(void)
{
	struct npt_ring_id notify = { NPT_HEADER(NPT_RING_NOTIFY, notify), .id = RING_ID };

	SUBMIT(PLAIN, HOSTCTL_UNFENCED, notify);
}

static void boot(void)
{
	size_t size = GUEST_PAGES + GUEST_PAGES_SIZE;

	settings_init();
	guest = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	pages = (u8 *)guest + GUEST_PAGES;
	window = mmap(NULL, WINDOW_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED,
		      window_create(WINDOW_SIZE), 0);
	transport.regions[transport.num_regions++] =
		(struct region){ .size = size, .data = (u8 *)guest };
	transport.features = startup.features;
	for (int i = 0; i < NUM_QUEUES; i++) {
		vring_init(&transport.queues[i].ring, QUEUE_SIZE, guest->rings[i], PAGE_BYTES);
		transport.queues[i].call_fd = eventfd(0, 0);
		transport.queues[i].running = true;
	}
	CHECK_EQ(create_context(PLAIN, TESTDEV_CAPSET_PLAIN), RESP_OK);
	CHECK_EQ(create_context(NEPTUNE, TESTDEV_CAPSET_NEPTUNE), RESP_OK);
}

static void run_alone(const struct test *test)
{
	u64 due;

	alarm(DEADLINE_S);
	boot();
	test->run();
	CHECK_EQ(counters.violations, violations_seen);

	/* Whatever the test left behind, a reset must forget it. */
	device_reset();
	CHECK_EQ(counters.contexts | counters.resources | counters.mappings | counters.window_used |
		 counters.rings | counters.fences | counters.flushes, 0);
	CHECK(!timers_next(&due));
	exit(0);
}

int main(int argc, char **argv)
{
	const struct test *groups[] = {
		layout_tests, device_tests, stream_tests, rule_tests, habit_tests,
	};
	int failures = 0, status;
	regex_t pattern;

	if (regcomp(&pattern, argc > 1 ? argv[1] : "", REG_EXTENDED | REG_NOSUB))
		die("usage: %s [PATTERN]", argv[0]);
	for (size_t i = 0; i < ARRAY_SIZE(groups); i++) {
		for (const struct test *test = groups[i]; test->name; test++) {
			if (regexec(&pattern, test->name, 0, NULL, 0))
				continue;
			fflush(stdout);
			if (!fork())
				run_alone(test);
			if (wait(&status) < 0)
				die("cannot run a test: %m");
			printf("%s %s\n", status ? "not ok" : "ok", test->name);
			failures += !!status;
		}
	}
	regfree(&pattern);
	return !!failures;
}
