/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Debian ships libigt without headers. This file declares the part of IGT 2.5
 * that the tests use; inside an IGT tree it includes the real headers instead.
 */
#ifndef IGT_STANDIN_H
#define IGT_STANDIN_H

#if __has_include("igt.h")
#include "igt.h"
#include "dmabuf_sync_file.h"
#include "igt_kmod.h"
#include "igt_rand.h"
#include "igt_syncobj.h"
#include "igt_sysfs.h"
#include "igt_thread.h"
#include "igt_vgem.h"
#include "sw_sync.h"
#else

#include <getopt.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/types.h>
#include <time.h>

#define __printf(fmt, args)	__attribute__((__format__(__printf__, fmt, args)))
#define __scanf(fmt, args)	__attribute__((__format__(__scanf__, fmt, args)))

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
#define MSEC_PER_SEC		1000UL
#define USEC_PER_MSEC		1000UL
#define NSEC_PER_MSEC		1000000UL
#define NSEC_PER_SEC		1000000000UL
#define to_user_pointer(ptr)	((uint64_t)(uintptr_t)(ptr))

/* Structure. A subtest or fixture ends by jumping back to its sigsetjmp(). */
extern jmp_buf igt_subtest_jmpbuf, igt_dynamic_jmpbuf;

int igt_subtest_init_parse_opts(int *argc, char **argv, const char *short_opts,
				const struct option *long_opts, const char *help,
				int (*handler)(int, int, void *), void *data);
_Noreturn void igt_exit(void);
bool __igt_fixture(void);
void __igt_fixture_complete(void);
bool __igt_run_subtest(const char *name, const char *file, int line);
bool __igt_enter_dynamic_container(void);
bool __igt_run_dynamic_subtest(const char *name);
void igt_success(void);
__printf(1, 2) void igt_describe_f(const char *fmt, ...);
void igt_install_exit_handler(void (*handler)(int sig));

#define IGT_TEST_DESCRIPTION(text)	const char *__igt_test_description = (text)
#define igt_describe(text)		igt_describe_f("%s", text)

/* Written as "int igt_main() { ... }". */
#define igt_main() igt_main_args(NULL, NULL, NULL, NULL, NULL)
#define igt_main_args(...)							\
	main(int argc, char **argv)						\
	{									\
		igt_subtest_init_parse_opts(&argc, argv, __VA_ARGS__);		\
		standin_body();							\
		igt_exit();							\
	}									\
	void standin_body(void)
void standin_body(void);

/* After a completed fixture, answers false once: that ends the loop. */
static inline bool standin_fixture(bool completed)
{
	static bool over;

	if (completed)
		__igt_fixture_complete();
	else if (!over)
		return __igt_fixture();
	over = completed;
	return false;
}

#define standin_format(...) \
	({ static char name_[256]; snprintf(name_, sizeof(name_), __VA_ARGS__); name_; })
#define standin_block(enter, jmpbuf, leave) \
	for (; (enter) && !sigsetjmp(jmpbuf, 1); leave)
#define standin_subtest(name)	__igt_run_subtest(name, __FILE__, __LINE__)

#define igt_fixture() \
	standin_block(standin_fixture(false), igt_subtest_jmpbuf, standin_fixture(true))
#define igt_subtest(name) \
	standin_block(standin_subtest(name), igt_subtest_jmpbuf, igt_success())
#define igt_subtest_with_dynamic(name) \
	standin_block(standin_subtest(name) && __igt_enter_dynamic_container(), \
		      igt_subtest_jmpbuf, igt_success())
#define igt_dynamic(name) \
	standin_block(__igt_run_dynamic_subtest(name), igt_dynamic_jmpbuf, igt_success())
#define igt_subtest_f(...)	igt_subtest(standin_format(__VA_ARGS__))
#define igt_dynamic_f(...)	igt_dynamic(standin_format(__VA_ARGS__))

/* Checks and logging */
enum igt_log_level { IGT_LOG_DEBUG, IGT_LOG_INFO, IGT_LOG_WARN };

__printf(3, 4) void igt_log(const char *domain, enum igt_log_level level, const char *fmt, ...);
__printf(6, 7) _Noreturn void __igt_fail_assert(const char *domain, const char *file, int line,
						const char *func, const char *check,
						const char *fmt, ...);
__printf(5, 6) _Noreturn void __igt_skip_check(const char *file, int line, const char *func,
					       const char *check, const char *fmt, ...);
__printf(1, 2) _Noreturn void igt_skip(const char *fmt, ...);
void igt_emit_ignore_dmesg_regex(const char *regex);

#define igt_debug(...)	igt_log(NULL, IGT_LOG_DEBUG, __VA_ARGS__)
#define igt_info(...)	igt_log(NULL, IGT_LOG_INFO, __VA_ARGS__)
#define igt_warn(...)	igt_log(NULL, IGT_LOG_WARN, __VA_ARGS__)

#define standin_fail(...)	__igt_fail_assert(NULL, __FILE__, __LINE__, __func__, __VA_ARGS__)
#define standin_skip(...)	__igt_skip_check(__FILE__, __LINE__, __func__, __VA_ARGS__)
#define igt_assert_f(ok, ...)	((ok) ? (void)0 : standin_fail(#ok, __VA_ARGS__))
#define igt_assert(ok)		((ok) ? (void)0 : standin_fail(#ok, NULL))
#define igt_require_f(ok, ...)	((ok) ? (void)0 : standin_skip(#ok, __VA_ARGS__))
#define igt_require(ok)		((ok) ? (void)0 : standin_skip(#ok, NULL))
#define igt_assert_fd(fd)	igt_assert((fd) >= 0)
#define do_or_die(call)		igt_assert((call) == 0)

#define standin_compare(type, fmt, left, op, right)				\
	do {									\
		type left_ = (left), right_ = (right);				\
										\
		if (!(left_ op right_))						\
			standin_fail(#left " " #op " " #right,			\
				     "left is " fmt ", right is " fmt "\n",	\
				     left_, right_);				\
	} while (0)
#define igt_assert_eq(a, b)	 standin_compare(int, "%d", a, ==, b)
#define igt_assert_neq(a, b)	 standin_compare(int, "%d", a, !=, b)
#define igt_assert_lt(a, b)	 standin_compare(int, "%d", a, <, b)
#define igt_assert_lte(a, b)	 standin_compare(int, "%d", a, <=, b)
#define igt_assert_eq_u32(a, b)	 standin_compare(uint32_t, "%#x", a, ==, b)
#define igt_assert_neq_u32(a, b) standin_compare(uint32_t, "%#x", a, !=, b)
#define igt_assert_eq_u64(a, b)	 standin_compare(unsigned long long, "%#llx", a, ==, b)
#define igt_assert_neq_u64(a, b) standin_compare(unsigned long long, "%#llx", a, !=, b)
#define igt_assert_lt_u64(a, b)	 standin_compare(unsigned long long, "%#llx", a, <, b)
#define igt_assert_lte_u64(a, b) standin_compare(unsigned long long, "%#llx", a, <=, b)

/* Processes and time */
bool __igt_fork(void);
void igt_waitchildren(void);
int __igt_waitchildren(void);
void igt_kill_children(int signal);
void igt_thread_assert_no_failures(void);
void igt_waitchildren_timeout(int seconds, const char *reason);
void igt_set_timeout(unsigned int seconds, const char *operation);
void igt_reset_timeout(void);
int igt_system_quiet(const char *command);
void igt_fork_signal_helper(void);
void igt_stop_signal_helper(void);
uint64_t igt_nsec_elapsed(struct timespec *start);
uint32_t hars_petruska_f54_1_random(uint32_t *state);

#define igt_fork(child, count) \
	for (int child = 0; child < (count); child++) \
		for (; __igt_fork(); exit(0))

/* Devices, sysfs and modules */
#define DRIVER_VGEM	(1 << 2)

int drm_open_driver(int chipset);
int drm_reopen_driver(int fd);
void igt_device_set_master(int fd);
void bind_fbcon(bool enable);
const char *igt_debugfs_mount(void);
char *igt_sysfs_get(int dir, const char *name);
bool igt_sysfs_set(int dir, const char *name, const char *value);
__printf(3, 4) int igt_sysfs_printf(int dir, const char *name, const char *fmt, ...);
__scanf(3, 4) int igt_sysfs_scanf(int dir, const char *name, const char *fmt, ...);
int igt_kmod_load(const char *name, const char *options);
int igt_kmod_unload(const char *name);

/* GEM, PRIME and dma-buf */
void gem_close(int fd, uint32_t handle);
int prime_handle_to_fd(int fd, uint32_t handle);
int prime_handle_to_fd_for_mmap(int fd, uint32_t handle);
uint32_t prime_fd_to_handle(int fd, int dmabuf);
off_t prime_get_size(int dmabuf);
void prime_sync_start(int dmabuf, bool write);
void prime_sync_end(int dmabuf, bool write);
int dmabuf_export_sync_file(int dmabuf, uint32_t flags);
void dmabuf_import_sync_file(int dmabuf, uint32_t flags, int fence);
bool dmabuf_busy(int dmabuf, uint32_t flags);

/* Sync files and syncobjs */
int sync_fence_merge(int first, int second);
int sync_fence_wait(int fence, int timeout_ms);
int sync_fence_status(int fence);
uint64_t sync_fence_timestamp(int fence);
uint32_t syncobj_create(int fd, uint32_t flags);
void syncobj_destroy(int fd, uint32_t handle);
int syncobj_handle_to_fd(int fd, uint32_t handle, uint32_t flags);
uint32_t syncobj_fd_to_handle(int fd, int syncobj_fd, uint32_t flags);
void syncobj_import_sync_file(int fd, uint32_t handle, int fence);
int syncobj_wait_err(int fd, uint32_t *handles, uint32_t count, uint64_t deadline_ns,
		     uint32_t flags);
int syncobj_timeline_wait_err(int fd, uint32_t *handles, uint64_t *points, unsigned int count,
			      int64_t deadline_ns, unsigned int flags);
void syncobj_timeline_query(int fd, uint32_t *handles, uint64_t *points, uint32_t count);
void syncobj_timeline_signal(int fd, uint32_t *handles, uint64_t *points, uint32_t count);
void syncobj_timeline_to_binary(int fd, uint32_t binary, uint32_t timeline, uint64_t point,
				uint32_t flags);
void syncobj_binary_to_timeline(int fd, uint32_t timeline, uint64_t point, uint32_t binary);

/* vgem */
struct vgem_bo {
	uint32_t handle;
	uint32_t width, height, bpp, pitch;
	uint64_t size;
};

void vgem_create(int fd, struct vgem_bo *bo);
void *vgem_mmap(int fd, struct vgem_bo *bo, unsigned int prot);
uint32_t vgem_fence_attach(int fd, struct vgem_bo *bo, unsigned int flags);
void vgem_fence_signal(int fd, uint32_t fence);

#endif /* no igt.h */
#endif /* IGT_STANDIN_H */
