// SPDX-License-Identifier: GPL-2.0-only
#include <poll.h>

#include "fault.h"
#include "kms.h"

IGT_TEST_DESCRIPTION("Wayland proxies, whose cross-domain context always has a poll at the host.");

#define NAME		"proxy"
/* More than any host's control queue has room for. */
#define MANY_PROXIES	300

enum { POLL = 1, LATER_POLL };

static int proxy_open(const char *name)
{
	const struct drm_virtgpu_context_set_param params[] = {
		{ VIRTGPU_CONTEXT_PARAM_CAPSET_ID, TESTDEV_CAPSET_CROSS_DOMAIN },
		{ VIRTGPU_CONTEXT_PARAM_NUM_RINGS, TESTDEV_CHANNEL_RING + 1 },
		{ VIRTGPU_CONTEXT_PARAM_POLL_RINGS_MASK, 1 << TESTDEV_CHANNEL_RING },
		{ VIRTGPU_CONTEXT_PARAM_DEBUG_NAME, to_user_pointer(name) },
	};
	int fd = neptune_open();

	igt_assert_eq(__virtgpu_context_init(fd, params, ARRAY_SIZE(params)), 0);
	return fd;
}

/* The host writes its message into @page, so each poll lists it. */
static void proxy_poll(const struct bo *page, uint32_t tag)
{
	struct job job = marked_job(TESTDEV_CHANNEL_RING, tag);

	job_write(&job, page);
	job_exec(page->fd, &job);
}

static struct bo proxy_start(const char *name, uint32_t tag)
{
	struct bo page = blob_create(proxy_open(name), VIRTGPU_BLOB_MEM_GUEST, getpagesize());

	proxy_poll(&page, tag);
	return page;
}

static bool proxy_wakes(const struct bo *page, int timeout_ms)
{
	struct pollfd readable = { .fd = page->fd, .events = POLLIN };
	struct drm_event event;

	return poll(&readable, 1, timeout_ms) == 1 &&
	       read(page->fd, &event, sizeof(event)) == sizeof(event);
}

static void test_idle(void)
{
	struct job hang = {};
	struct bo page;

	neptune_set_param("job_timeout_ms", SHORT_TIMEOUT_MS);
	page = proxy_start(NAME, POLL);
	host_wait_arrival(POLL);

	/* A younger job times out, so the watchdog has seen the poll too. */
	job_hang(&hang);
	assert_fence_error(job_exec_fenced(virtgpu_open_context(0), &hang), ETIMEDOUT);
	igt_assert(!proxy_wakes(&page, 2 * SHORT_TIMEOUT_MS));

	host_do("message " NAME);
	igt_assert(proxy_wakes(&page, PATIENCE_MS));
	proxy_poll(&page, LATER_POLL);
	host_wait_arrival(LATER_POLL);
}

static void test_exit(void)
{
	struct usage before = usage_now();
	int64_t resets = host_counter("resets");
	struct client *client = client_alloc();

	client_fork(client) {
		proxy_start(NAME, POLL);
		pause();
	}
	host_wait_arrival(POLL);
	client_kill(client);
	assert_usage_returns(&before);

	for (int i = 0; i < MANY_PROXIES; i++)
		close(proxy_start(NAME, LATER_POLL).fd);
	assert_usage_returns(&before);
	igt_assert_eq(host_counter("resets"), resets);
}

static void assert_connection_works(const struct bo *page, int index)
{
	host_do("message " NAME "%d", index);
	igt_assert(proxy_wakes(page, PATIENCE_MS));
	proxy_poll(page, LATER_POLL);
}

/* The in-tree driver serves a connection for each slot, but for a few that other commands need. */
static void test_many_connections(void)
{
	int count = neptune_counter("slots") - 3;
	struct bo *pages = subtest_alloc(count * sizeof(*pages));
	struct bo extra;
	char name[32];

	for (int i = 0; i < count; i++) {
		snprintf(name, sizeof(name), NAME "%d", i);
		pages[i] = proxy_start(name, POLL);
	}
	host_wait_counter("fences", count);

	assert_connection_works(&pages[count - 1], count - 1);
	assert_connection_works(&pages[0], 0);
	host_wait_counter("fences", count);
	assert_connection_works(&pages[0], 0);
	job_exec_run(virtgpu_open_context(0), &(struct job){ .ring = 1 });

	/* One connection too many waits for a slot, even past the long time limit. */
	host_wait_counter("fences", count);
	extra = proxy_start(NAME, POLL);
	neptune_set_param("job_timeout_ms", SHORT_TIMEOUT_MS);
	igt_assert(!proxy_wakes(&extra, 15 * SHORT_TIMEOUT_MS));
}

int igt_main()
{
	igt_describe("A proxy that hears nothing for longer than job_timeout_ms goes on working.");
	neptune_subtest("idle") {
		host_assume("cross_domain=1");
		test_idle();
	}

	igt_describe("One proxy can hold an idle connection for nearly every slot of the queue.");
	neptune_subtest("many-connections") {
		host_assume("cross_domain=1");
		test_many_connections();
	}

	igt_describe("The context of a proxy that has gone is destroyed, with no reset.");
	neptune_subtest("exit") {
		host_assume("cross_domain=1");
		test_exit();
	}
}
