// SPDX-License-Identifier: GPL-2.0-only
#include <glob.h>
#include <linux/sync_file.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "screen.h"
#include "workload.h"

IGT_TEST_DESCRIPTION("The driver or the device goes away under its clients, and comes back.");

#define LOAD_CLIENTS	2

static int __unload(void)
{
	return syscall(SYS_delete_module, "neptune", O_NONBLOCK) ? -errno : 0;
}

static void bring_back(void *data)
{
	host_restore();
	igt_sysfs_set(AT_FDCWD, "/sys/bus/pci/rescan", "1");
	if (access("/sys/module/neptune", F_OK))
		igt_kmod_load("neptune", NULL);
	__neptune_bind();
}

static void pci_remove(void)
{
	glob_t found;

	igt_require(!glob("/sys/bus/virtio/drivers/neptune/virtio*/../remove", 0, NULL, &found));
	igt_assert(igt_sysfs_set(AT_FDCWD, found.gl_pathv[0], "1"));
	globfree(&found);
}

static void pci_rescan(void)
{
	igt_assert(igt_sysfs_set(AT_FDCWD, "/sys/bus/pci/rescan", "1"));
}

static void assert_gone(const struct victim *victim)
{
	struct drm_neptune_ctx_get_state state = {};
	struct job job = {};
	void *map;

	victim_assert_safe(victim, ENODEV);
	assert_ioctl(victim->fd, DRM_IOCTL_NEPTUNE_CTX_GET_STATE, &state, ENODEV);
	igt_assert_eq(__job_exec(victim->fd, &job), -ENODEV);

	/* A new mapping may be refused, but must not be a trap. */
	if (!__neptune_mmap(victim->dmabuf, 0, BO_SIZE, &map))
		fill_words(map, BO_SIZE, 0);
}

/* The old device's window is the new one's too. */
static void assert_old_and_new_apart(const struct victim *victim)
{
	int fd = neptune_open_context();
	struct bo bo = bo_create(fd, DRM_NEPTUNE_BO_HOST, MIB);
	struct drm_prime_handle import = { .fd = victim->dmabuf };
	uint32_t *map = bo_map(&bo);

	assert_words(map, bo.size, 0);
	victim_assert_safe(victim, ENODEV);
	assert_words(map, bo.size, 0);

	if (!__neptune_ioctl(fd, DRM_IOCTL_PRIME_FD_TO_HANDLE, &import))
		igt_assert(bo_info(&(struct bo){ .fd = fd, .handle = import.handle }).flags &
			   (DRM_NEPTUNE_BO_IMPORTED | DRM_NEPTUNE_BO_LOST));
}

static void test_under_load(void (*remove)(void), void (*restore)(void))
{
	struct load *load = load_start(LOAD_CLIENTS);
	struct victim victim = victim_create();
	struct screen screen = screen_open();
	uint32_t next = screen_framebuffer(&screen, SCREEN_TEAL);

	subtest_defer(bring_back, NULL);
	screen_show(&screen, SCREEN_ORANGE);
	screen_flip(&screen, next);
	remove();
	screen_wait_flip(&screen);
	assert_gone(&victim);

	restore();
	load_wait_progress(load);
	load_stop(load);
	assert_old_and_new_apart(&victim);
	console_paint(SCREEN_TEAL);
	screen_expect(SCREEN_TEAL);
}

static void test_stalled(void)
{
	struct client *creator = client_alloc(), *mapper = client_alloc();
	struct client *remover = client_alloc();
	struct victim victim = victim_create();
	struct screen screen = screen_open();
	uint32_t next = screen_framebuffer(&screen, SCREEN_TEAL);
	struct bo bo = {};
	void *map;

	subtest_defer(bring_back, NULL);
	screen_show(&screen, SCREEN_ORANGE);
	host_do("stall");
	while (neptune_counter("backlog") < neptune_counter("slots"))
		bo = blob_create(victim.fd, VIRTGPU_BLOB_MEM_HOST3D, PAGE);
	screen_flip(&screen, next);

	client_fork(creator)
		igt_assert_eq(__bo_create(victim.fd, DRM_NEPTUNE_BO_HOST, 0, PAGE, &bo), -ENODEV);
	client_fork(mapper)
		igt_assert_eq(__bo_map(&bo, &map), -ENODEV);
	client_wait_blocked(creator);
	client_wait_blocked(mapper);

	client_fork(remover)
		neptune_unbind();
	client_finish(remover);
	client_finish(creator);
	client_finish(mapper);
	screen_wait_flip(&screen);
	assert_gone(&victim);

	host_do("resume");
	neptune_bind();
	assert_device_works();
}

static void test_bind_stalled(void)
{
	struct client *binder = client_alloc();

	igt_emit_ignore_dmesg_regex("probe with driver neptune failed");
	rebind_at_end();
	neptune_unbind();
	host_do("stall");
	client_fork(binder) {
		__neptune_bind();
		pause();
	}
	client_wait_blocked(binder);
	client_kill(binder);

	host_do("resume");
	neptune_bind();
	assert_device_works();
}

/* Single pages of shmem may linger on a CPU's list. Behind bounce buffers there are none. */
static int64_t spare_kib(void)
{
	return file_field("/proc/meminfo", "MemFree:") - file_field("/proc/meminfo", "Shmem:");
}

static void assert_guest_pages_get_freed(void)
{
	struct bo bo = bo_create(neptune_open(), DRM_NEPTUNE_BO_GUEST, 32 * MIB);
	int64_t half_freed = spare_kib() + bo.size / KIB / 2;

	bo_close(&bo);
	wait_until(spare_kib() > half_freed);
}

/* A console page that cannot be freed stops the worker that frees all other buffers. */
static void test_console_mapped(void)
{
	void *map;
	int fd;

	console_paint(SCREEN_ORANGE);
	fd = open("/dev/fb0", O_RDWR | O_CLOEXEC);
	map = neptune_mmap(fd, 0, BO_SIZE);
	fill_words(map, BO_SIZE, SCREEN_TEAL);
	neptune_munmap(map);
	close(fd);

	neptune_rebind();
	console_paint(SCREEN_TEAL);
	screen_expect(SCREEN_TEAL);
	assert_guest_pages_get_freed();
}

/* Asks for the fence's names, which its driver's code provides. */
static void inspect_fence(int fence)
{
	struct sync_fence_info details;
	struct sync_file_info info = {
		.num_fences = 1,
		.sync_fence_info = to_user_pointer(&details),
	};

	igt_assert_eq(ioctl(fence, SYNC_IOC_FILE_INFO, &info), 0);
	igt_assert_eq(details.status, -ENODEV);
}

static void test_rmmod(void)
{
	struct load *load = load_start(LOAD_CLIENTS);
	struct victim victim = victim_create();
	int error;

	subtest_defer(bring_back, NULL);
	igt_assert_eq(__unload(), -EWOULDBLOCK);
	load_wait_progress(load);
	neptune_unbind();
	load_stop(load);

	neptune_munmap(victim.guest_map);
	neptune_munmap(victim.host_map);
	neptune_munmap(victim.untouched_map);
	close(victim.fd);
	igt_assert_eq(__unload(), -EWOULDBLOCK);
	fill_words(victim.dmabuf_map, BO_SIZE, 0);
	neptune_munmap(victim.dmabuf_map);
	close(victim.dmabuf);

	/* A fence must either keep the module or do without it. */
	error = __unload();
	inspect_fence(victim.running);
	close(victim.running);
	close(victim.waiting);
	if (error)
		wait_until(!__unload());

	igt_assert_eq(igt_kmod_load("neptune", NULL), 0);
	assert_device_works();
}

/* A client that has gone must not keep the module in for as long as the host likes. */
static void test_rmmod_draining(void)
{
	struct client *client = client_alloc();

	subtest_defer(bring_back, NULL);
	client_fork(client)
		victim_create();
	client_finish(client);
	igt_assert_neq_u64(neptune_counter("jobs"), 0);

	if (__unload())
		neptune_unbind();
	wait_until(__unload() != -EWOULDBLOCK);
	igt_assert_eq(igt_kmod_load("neptune", NULL), 0);
	assert_device_works();
}

int igt_main()
{
	igt_fixture()
		host_require();

	igt_describe("Unbind fails fences, delivers flips and leaves files and mappings safe.");
	neptune_subtest("unbind")
		test_under_load(neptune_unbind, neptune_bind);

	igt_describe("So does removing the PCI device.");
	neptune_subtest("pci-remove")
		test_under_load(pci_remove, pci_rescan);

	igt_describe("Unbind returns from a stalled host with a full queue, and wakes waiters.");
	neptune_subtest("unbind-stalled")
		test_stalled();

	igt_describe("A bind to a stalled host can be killed.");
	neptune_subtest("bind-stalled")
		test_bind_stalled();

	igt_describe("Memory is still freed after the unbind of a console that was mapped.");
	neptune_subtest("console-mapped")
		test_console_mapped();

	igt_describe("Files and dma-bufs keep the module loaded, and fences stay safe.");
	neptune_subtest("rmmod")
		test_rmmod();

	igt_describe("The module can be unloaded while the host holds a dead client's jobs.");
	neptune_subtest("rmmod-draining")
		test_rmmod_draining();
}
