/* SPDX-License-Identifier: GPL-2.0-only */
/* A small guest that lives in the host's own process, and the tests' checks. */
#ifndef HARNESS_H
#define HARNESS_H

#include "context.h"
#include "device.h"
#include "display.h"
#include "reply.h"
#include "settings.h"

struct test {
	const char *name;
	void (*run)(void);
};

#define TEST(function)	{ #function, function }

/* Each ends with a zeroed entry. */
extern const struct test layout_tests[], device_tests[], stream_tests[], rule_tests[];
extern const struct test habit_tests[];

void check_equal(int64_t actual, int64_t expected, const char *text, const char *file, int line);

#define CHECK_EQ(actual, expected)	check_equal(actual, expected, #actual, __FILE__, __LINE__)
#define CHECK(condition)	check_equal(!!(condition), 1, #condition, __FILE__, __LINE__)
/* One violation came since the last such check, with these words. Any other fails the test. */
#define CHECK_VIOLATION(words)		CHECK(took_violation(words))

bool took_violation(const char *words);

/* Every test starts with these two contexts. */
enum { PLAIN = 1, NEPTUNE };

#define GUEST_PAGES	0x1000000
#define GUEST_PAGES_SIZE (1 << 20)
#define WINDOW_SIZE	(64 << 20)

/* The guest's view of GUEST_PAGES and of the window. */
extern u8 *pages, *window;

#define HDR(name)	.hdr.type = VIRTIO_GPU_CMD_##name

/* Sending lets the device run, and returns a ticket. */
int send_on(int queue, const void *command, size_t size);
void send_chain(const struct vring_desc *table, u32 count);
/* 0 until the device has answered. */
u32 response_of(int ticket);
void *reply_of(int ticket);
u32 reply_length(int ticket);
/* Where in the used ring its answer came, counting from 1. */
u32 answer_order(int ticket);
void await_response(int ticket);
void run_for_ms(unsigned int ms);

#define SEND(command)	send_on(CONTROL_QUEUE, &(command), sizeof(command))
#define CALL(command)	response_of(SEND(command))

/* Sends a control request, which must succeed. ask() returns one field. */
void tell(const char *format, ...) __printf(1, 2);
int64_t ask(const char *field, const char *format, ...) __printf(2, 3);

u32 create_context(u32 id, u32 capset);
/* For the commands that name a context, a resource or both, and no more. */
u32 simple_command(u32 type, u32 context, u32 resource);
/* Mappable, in the context PLAIN. */
u32 create_blob(u32 id, u64 size, u64 blob_id);
u32 map_blob(u32 id, u64 offset);
/* Backed by the first two pages of GUEST_PAGES in reverse, then the rest in order. */
void create_2d(u32 id, u32 width, u32 height);
u32 transfer_2d(u32 id, u32 width, u32 height);
u32 show_blob(u32 scanout, u32 id, const struct image *image);
int flush(u32 id, bool fenced);

/* @ring may be HOSTCTL_RINGLESS or HOSTCTL_UNFENCED. */
int submit(u32 context, int ring, const void *stream, size_t size);
#define SUBMIT(context, ring, stream)	submit(context, ring, &(stream), sizeof(stream))
int submit_gated(u32 context, int ring, u32 gate, u32 tag);
extern u64 next_fence;

/* A command ring, in a blob of the context PLAIN at the start of the window. */
#define RING_BLOB	100
#define RING_ID		7
#define RING_BYTES	1024
/* The reply stream is in the same blob. */
#define RING_REPLIES	2048

void create_ring(u64 idle_ns);
void ring_put(const void *command, size_t size);
void ring_notify(void);
u32 ring_field(u32 offset);
bool ring_is_empty(void);

#endif
