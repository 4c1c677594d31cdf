/* SPDX-License-Identifier: GPL-2.0-only */
/* What the tests of faults share: clients to kill, leaks, and a device that goes away. */
#ifndef NEPTUNE_FAULT_H
#define NEPTUNE_FAULT_H

#include "neptune_test.h"

#define PAGE		(4 * KIB)
#define PATTERN		0x5eed1234
/* A job timeout that tests can afford to wait for. */
#define SHORT_TIMEOUT_MS	300

/* Zeroed memory that children share with the subtest, until it ends. */
void *shared_alloc(size_t size);

/* A child process. Its body is written like that of igt_fork(). */
struct client {
	pid_t pid;
};

struct client *client_alloc(void);
bool __client_fork(struct client *client);
#define client_fork(client)	for (; __client_fork(client); exit(0))

/* The client must fall asleep in the kernel, and stay there. */
void client_wait_blocked(const struct client *client);
/* The client must die of SIGKILL. */
void client_kill(const struct client *client);
/* The client must reach the end of its body. */
void client_finish(const struct client *client);

/* What the driver and the host hold on behalf of clients. */
struct usage {
	int64_t driver[8];
	int64_t host[5];
	long module_references;
};

/* Waits for teardown in the background to come to rest first. */
struct usage usage_now(void);
void assert_usage_returns(const struct usage *before);

/* Has the host end every wait, until the driver has no job left. */
void release_all_jobs(void);

/* A client in the middle of its work, for a test to take the device from. */
struct victim {
	int fd;
	struct bo guest, host;
	uint32_t *guest_map, *host_map, *dmabuf_map;
	uint32_t *untouched_map;
	int dmabuf;
	int running, waiting;	/* fences: at the host, and still in the guest */
};

struct victim victim_create(void);
/* Its fences carry @error, its guest pages are intact, and no mapping faults. */
void victim_assert_safe(const struct victim *victim, int error);
/* The same after a reset, which the context and the host blob must report. */
void victim_assert_lost(const struct victim *victim);

/* Tidies up after a host that has lied, or a bind that may have failed. */
void rebind_at_end(void);

/* The kernel's log from now on, and how many of its new lines contain @text. */
int kernel_log_open(void);
int kernel_log_count(int log, const char *text);

/* The number behind @key in a file like /proc/meminfo. */
int64_t file_field(const char *path, const char *key);

/* Of the whole system, the kernel's own included. */
int count_threads(void);
/* Workers that the kernel and udev may start, and keep for some minutes. */
#define SPARE_THREADS	32

/* Fails if kmemleak finds anything. Takes at least five seconds. */
void assert_no_kernel_leaks(void);

#endif
